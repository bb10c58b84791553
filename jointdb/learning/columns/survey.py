"""What each column of a case table holds, from one scan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from jointdb.cases.table import CaseTable
from jointdb.sql.cases.coding import FOLDED_BLANKS, CaseColumn, Holds

MOST_LISTED = 2_000


@dataclass(frozen=True)
class Survey:
    """One column. Blanks count in none of the figures but the first."""

    rows: int
    cases: float
    """How many cases have a value here."""
    texts: int
    """Different cells that are not numbers."""
    numbers: int
    """Different numbers, by value."""
    fractions: int
    """Different cells that are numbers, but not whole."""
    padded: int
    """Different cells that are digits with a leading zero."""
    lowest: float
    highest: float
    cells: Sequence[str]
    """Its different cells, blank ones too. Beyond `MOST_LISTED`, texts come first."""
    blanks: Collection[str]
    """The cells, in lower case, that were taken for blanks."""

    @property
    def values(self) -> int:
        return self.texts + self.numbers


def survey(
    cases: CaseTable, columns: Mapping[str, CaseColumn], weight: str, blanks: Collection[str] = FOLDED_BLANKS
) -> dict[str, Survey]:
    """`weight` is the number of cases that a row stands for."""
    with cases.engine.scope():
        table = cases.engine.keep(_cells_sql(cases, list(columns.values()), weight, blanks))
        [(rows,)] = cases.engine.fetch(f"SELECT coalesce(sum(times), 0) FROM {table} WHERE col = 0")
        figures = cases.engine.fetch(
            "SELECT col, sum(n), count(CASE WHEN x IS NULL THEN 1 END), "
            "count(DISTINCT x), count(CASE WHEN x % 1 <> 0 THEN 1 END), count(CASE WHEN padded THEN 1 END), "
            f"coalesce(min(x), 0e0), coalesce(max(x), 0e0) FROM {table} WHERE NOT blank GROUP BY col"
        )
        listed = cases.engine.fetch(
            "SELECT col, cell FROM (SELECT *, row_number() OVER (PARTITION BY col ORDER BY x NULLS FIRST, cell) "
            f"AS place FROM {table} WHERE cell IS NOT NULL) AS placed "
            f"WHERE place <= {MOST_LISTED} ORDER BY col, place"
        )
    cells: list[list[str]] = [[] for _ in columns]
    for at, cell in listed:
        cells[at].append(cell)
    surveys = [Survey(rows, 0, 0, 0, 0, 0, 0, 0, own, blanks) for own in cells]
    for at, filled, texts, numbers, fractions, padded, lowest, highest in figures:
        surveys[at] = Survey(rows, filled, texts, numbers, fractions, padded, lowest, highest, cells[at], blanks)
    return dict(zip(columns, surveys, strict=True))


def finite(number: str) -> str:
    """A condition that rules out NaN, the infinities, and numbers so large that adding two would overflow."""
    return f"abs({number}) < 1e300"


def _cells_sql(cases: CaseTable, columns: list[CaseColumn], weight: str, blanks: Collection[str]) -> str:
    """A SELECT of each column's different cells: its cases `n`, its rows, and its number `x` if it is one."""
    dialect = cases.dialect
    texts = [column.text(dialect) + dialect.exactly for column in columns]
    spread = dialect.spread({"col": list(map(str, range(len(columns)))), "cell": texts})
    has_commas = any(column.holds is Holds.DECIMAL_COMMAS for column in columns)
    cell = CaseColumn("", "cell", Holds.DECIMAL_COMMAS if has_commas else Holds.TEXT)
    trimmed, listed = cell.trimmed(dialect), ", ".join(map(dialect.string, blanks))
    number, is_blank = cell.number(dialect), f"lower({trimmed}) IN ({listed})"
    if declared := [str(at) for at, column in enumerate(columns) if column.declared]:
        is_blank += f" AND col NOT IN ({', '.join(declared)})"  # A declared category is a state, even one called NA.
    return (
        f"SELECT col, cell, n, times, CASE WHEN {finite(number)} THEN {number} + 0e0 END AS x, "
        f"cell IS NULL OR {is_blank} AS blank, "
        f"regexp_extract({trimmed}, '^0[0-9]+', 0) = {trimmed} AS padded FROM ("
        "SELECT col, cell, sum(weight) AS n, count(*) AS times "
        f"FROM (SELECT {weight} AS weight, {spread} FROM {cases.source}) AS cells GROUP BY col, cell) AS counted"
    )
