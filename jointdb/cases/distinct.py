"""The distinct rows of a case table, as codes. Everything after this works on those, once each."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from jointdb.cases.table import CaseTable
from jointdb.engines.protocol import Engine
from jointdb.errors import InputError
from jointdb.model.catalog import Variable
from jointdb.sql.cases.coding import SPELLED_OTHERWISE, UNKNOWN, CaseColumn, Holds, code, code_columns, words
from jointdb.sql.cases.sums import Grouping, sums_by
from jointdb.sql.dialect import Dialect
from jointdb.text import names

_ASSUMED_CASES, _ASSUMED_BLANKS = 1_000_000, 0.2
_MOST_PROBLEMS = 10
_NO_STATE = " has no state "

Observed = Mapping[int, tuple[CaseColumn, Variable]]
"""By the variable's position, which also numbers its column of codes: `f7` holds variable 7."""


class UnknownStatesError(InputError):
    """Some cells are neither blank nor a state."""


@dataclass(frozen=True)
class Distinct:
    """A table of `id`, `n` (how often the row occurs) and the codes."""

    engine: Engine
    dialect: Dialect
    table: str
    rows: int
    total: float
    shares: Mapping[int, Sequence[float]]
    """For each column, the share of the distinct rows that has each code."""
    as_spelled: bool = False
    """Whether every cell of text was a state as the model spells it, or NULL."""
    blanked: Mapping[int, float] = field(default_factory=dict)
    """The columns in which cells that are no state were taken as blanks, with how many."""

    @property
    def sizes(self) -> dict[int, int]:
        return {column: len(shares) - 1 for column, shares in self.shares.items()}

    @property
    def blanks(self) -> frozenset[int]:
        """The columns in which some row has a blank."""
        return frozenset(column for column, shares in self.shares.items() if shares[0])

    @property
    def patterns(self) -> dict[int, float]:
        """For each column, its number of different values, with rare ones counting for less."""
        return {column: max(1, sum(map(math.sqrt, shares)) ** 2) for column, shares in self.shares.items()}

    def cases_by_code(self) -> dict[int, dict[int, float]]:
        """For each column, the number of cases that have each code that occurs."""
        return _by_code(self.engine, self.table, self.rows, self.shares, "n")

    def where(self, condition: str, columns: Collection[int]) -> Distinct:
        """The rows (known as `d`) that meet a condition, with only these columns."""
        sizes = {column: size for column, size in self.sizes.items() if column in columns}
        rows = f"SELECT id, n, {code_columns(sorted(sizes))} FROM {self.table} AS d WHERE {condition}"
        return described(self.engine, self.engine.keep(rows), sizes)


def coded(observed: Observed, dialect: Dialect, strict: bool = False, forgiven: Collection[int] = ()) -> str:
    """Select items for the codes. An unknown state is a blank if `forgiven`; or if `strict`, stops the statement."""
    items = []
    for position, (column, variable) in observed.items():
        message = f"concat({dialect.string(variable.name + _NO_STATE)}, {column.text(dialect)})"
        unknown = f"CAST({dialect.fail}({message}) AS INTEGER)" if strict else str(UNKNOWN)
        items.append(f"{code(column, variable, dialect, '0' if position in forgiven else unknown)} AS f{position}")
    return ", ".join(items)


def distinct_sql(
    source: str,
    observed: Observed,
    dialect: Dialect,
    count: str = "1e0",
    strict: bool = False,
    forgiven: Collection[int] = (),
) -> str:
    rows = f"SELECT {count} AS weight, {coded(observed, dialect, strict, forgiven)} FROM {source}"
    return _grouped(rows, _sizes(observed), dialect)


def _grouped(rows: str, sizes: Mapping[int, int], dialect: Dialect) -> str:
    """The distinct rows of a SELECT of `weight` and codes."""
    codes = code_columns(sorted(sizes))
    return (
        f"SELECT {_id(dialect, sizes)} AS id, * FROM (\n"
        f"  SELECT sum(weight) AS n, {codes}\n"
        f"  FROM ({rows}) AS coded\n"
        f"  GROUP BY {codes}\n) AS counted"
    )


def distinct_cases(
    cases: CaseTable,
    observed: Observed,
    count: CaseColumn | None = None,
    forgiven: Collection[int] = (),
    guessed: bool = False,
) -> Distinct:
    """One scan of the cases. A count that is no count is an error, as is a cell that is no state unless `forgiven`.

    If the states were only `guessed`, that error comes at the first such cell, and spends no time on finding its place.
    """
    engine, weight = cases.engine, weight_sql(count, cases.engine.dialect, otherwise="CAST('NaN' AS DOUBLE)")
    table, as_spelled = _counted(cases, observed, weight, guessed)
    distinct = replace(described(engine, table, _sizes(observed)), as_spelled=as_spelled)
    unknown = [position for position, shares in distinct.shares.items() if not shares]
    if refused := [position for position in unknown if position not in forgiven]:
        raise UnknownStatesError([_unknown_state(cases, *observed[position]) for position in refused[:_MOST_PROBLEMS]])
    if unknown:
        distinct = _with_blanks(engine, table, _sizes(observed), unknown)
    if count and math.isnan(distinct.total):
        place, value = _first(cases, count, f"isnan({weight})")
        raise InputError(f'{place}: the count "{value or ""}" in {count.name} is not a number that is 0 or more.')
    return distinct


def _with_blanks(engine: Engine, table: str, sizes: Mapping[int, int], unknown: Sequence[int]) -> Distinct:
    """The distinct rows once the unknown states in these columns are blanks."""
    sums = ", ".join(f"sum(CASE WHEN f{column} = {UNKNOWN} THEN n END)" for column in unknown)
    [counts] = engine.fetch(f"SELECT {sums} FROM {table}")
    codes = ", ".join(f"greatest(f{c}, CAST(0 AS TINYINT)) AS f{c}" if c in unknown else f"f{c}" for c in sizes)
    merged = engine.keep(_grouped(f"SELECT n AS weight, {codes} FROM {table}", sizes, engine.dialect))
    return replace(described(engine, merged, sizes), blanked=dict(zip(unknown, counts, strict=True)))


def weight_sql(count: CaseColumn | None, dialect: Dialect, otherwise: str = "0e0") -> str:
    """How many cases a row stands for; `otherwise` if its count is no count."""
    if count is None:
        return "1e0"
    number = count.number(dialect)
    return f"CASE WHEN {number} >= 0 AND {number} < 1e300 THEN {number} ELSE {otherwise} END"


def taken_as_states(observed: Observed) -> Observed:
    return {
        position: (replace(column, holds=Holds.STATES) if column.is_text and not column.spellings else column, variable)
        for position, (column, variable) in observed.items()
    }


def _counted(cases: CaseTable, observed: Observed, weight: str, guessed: bool) -> tuple[str, bool]:
    """The table of distinct rows, and whether the plain reading was enough. That stops at the first odd cell."""
    if guessed and cases.dialect.ordered:  # A cluster makes no attempts.
        strictly = distinct_sql(cases.source, observed, cases.dialect, weight, strict=True)
        if table := cases.engine.attempt(strictly, _NO_STATE):
            return table, False
        raise UnknownStatesError(f"{cases.label} has more states than its first rows show.")
    plain = distinct_sql(cases.source, taken_as_states(observed), cases.dialect, weight)
    if table := cases.engine.attempt(plain, SPELLED_OTHERWISE):
        return table, True
    return cases.engine.keep(distinct_sql(cases.source, observed, cases.dialect, weight)), False


def assumed(cases: CaseTable, table: str, observed: Observed) -> Distinct:
    """A typical case table, for SQL that is printed rather than run."""
    shares = {
        position: [_ASSUMED_BLANKS, *[(1 - _ASSUMED_BLANKS) / size] * size]
        for position, size in _sizes(observed).items()
    }
    guess = Distinct(cases.engine, cases.dialect, table, _ASSUMED_CASES, _ASSUMED_CASES, shares)
    return replace(guess, rows=round(min(_ASSUMED_CASES, math.prod(guess.patterns.values()))))


def _sizes(observed: Observed) -> dict[int, int]:
    return {position: len(variable.states) for position, (_, variable) in observed.items()}


def _id(dialect: Dialect, sizes: Mapping[int, int]) -> str:
    """Numbering the rows holds a statement to one thread, and a cluster may number them differently each time."""
    if len(packed := words(sizes)) == 1:
        return packed[0]
    return "row_number() OVER ()" if dialect.ordered else f"concat_ws(' ', {', '.join(packed)})"


def described(engine: Engine, table: str, sizes: Mapping[int, int]) -> Distinct:
    """A column that holds an unknown state gets no shares."""
    [(rows, total)] = engine.fetch(f"SELECT count(*), coalesce(sum(n), 0e0) FROM {table}")
    counts = _by_code(engine, table, rows, sizes, "1")
    shares = {
        column: [] if UNKNOWN in counts[column] else [counts[column].get(at, 0) / (rows or 1) for at in range(size + 1)]
        for column, size in sizes.items()
    }
    return Distinct(engine, engine.dialect, table, rows, total, shares)


def _by_code(engine: Engine, table: str, rows: int, columns: Iterable[int], weight: str) -> dict[int, dict[int, float]]:
    """For each column and each of its codes, the sum of a weight."""
    sums: dict[int, dict[int, float]] = defaultdict(dict)
    groupings = {column: Grouping([f"f{column}"], f"f{column}") for column in columns}
    for column, value, found in engine.fetch(sums_by(engine.dialect, table, rows, groupings, [weight])):
        sums[column][value] = found
    return sums


def _unknown_state(cases: CaseTable, column: CaseColumn, variable: Variable) -> str:
    place, value = _first(cases, column, f"{code(column, variable, cases.dialect)} = {UNKNOWN}")
    hint = names.hint(value, variable.states)
    return f'{place}: "{value}" in the column {column.name} is no state of {variable.name}. {hint}'


def _first(cases: CaseTable, column: CaseColumn, condition: str) -> tuple[str, str]:
    """The place and value of the first cell that meets a condition. Rows in a cluster have no order, so no place."""
    dialect = cases.dialect
    number = "row_number() OVER ()" if dialect.ordered else "0"
    cells = f"SELECT {number} AS place, {column.text(dialect)} AS cell, {condition} AS bad FROM {cases.source}"
    [(row, value)] = cases.engine.fetch(f"SELECT place, cell FROM ({cells}) AS cells WHERE bad ORDER BY 1, 2 LIMIT 1")
    return (f"{cases.label}, data row {row:,}" if row else cases.label), value
