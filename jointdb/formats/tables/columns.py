"""Telling a sheet's columns apart: variables, numbers, and clutter such as an index or notes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from jointdb.errors import InputError, Notify
from jointdb.formats.grids.grid import SAMPLE, Grid
from jointdb.formats.tables.cells import rough_value
from jointdb.formats.tables.clutter import Body, fill_merged
from jointdb.formats.tables.draft import place
from jointdb.formats.tables.headings import (
    STATE_NAMES,
    is_notes,
    is_number,
    is_number_heading,
    is_total,
    is_unnamed,
    is_vacant,
    named_variable,
)
from jointdb.formats.tables.wildcards import ANY
from jointdb.model.table import States
from jointdb.text.lookup import Lookup

_MOST_COLUMNS = 200


@dataclass(frozen=True)
class GridColumn:
    """A column, and what the rest of the model says about it."""

    position: int
    heading: str
    cells: Sequence[str]
    has_table: bool
    """It is a variable that has a table."""
    is_namesake: bool
    """The file or sheet is named after it."""
    is_numeric: bool
    """Most of its cells are numbers."""

    @property
    def is_free(self) -> bool:
        """Nothing says that it is a variable."""
        return not self.has_table and not self.is_namesake

    def as_variable(self) -> GridColumn:
        """The column, known to be a variable because a heading names it."""
        return replace(self, has_table=True)

    @property
    def is_vacant(self) -> bool:
        """It has nothing but blanks and dashes."""
        return all(map(is_vacant, self.cells))

    @property
    def has_chances(self) -> bool:
        """It has numbers strictly between 0 and 1."""
        return self.is_numeric and any(0 < rough_value(cell) < 1 for cell in self.cells[:SAMPLE])


def describe(body: Body, name: str | None, known: States, names: Lookup) -> list[GridColumn]:
    """The sheet's columns."""
    namesake = find_namesake(name, body.header)
    columns = []
    for position, variable in enumerate(names.find_each(body.header)):
        heading, cells = body.header[position], body.columns[position]
        sample = [cell for cell in cells[:SAMPLE] if not is_vacant(cell)]
        is_numeric = 2 * sum(map(is_number, sample)) >= len(sample) > 0
        has_table = variable is not None
        if variable is not None and is_number_heading(heading) and is_numeric:
            # Beside a variable `p`, other tables still have a number column `p`: the cells tell which this is.
            has_table = set(sample) <= {*known[variable], ANY}
        columns.append(GridColumn(position, heading, cells, has_table, heading == namesake, is_numeric))
    return columns


def find_namesake(name: str | None, headings: Sequence[str]) -> str | None:
    """The heading that a file or sheet is named after."""
    if not name:
        return None
    lookup = Lookup(headings)
    return lookup.find(name.strip()) or lookup.find(named_variable(name))


def identify_rows(columns: Sequence[GridColumn], count: int) -> bool:
    """Whether no two of the `count` rows agree on all these columns, rows of totals aside."""
    if not columns:
        return count == 1
    filled = [fill_merged(column.cells) if "" in column.cells else column.cells for column in columns]
    repeated = (key for key, times in Counter(zip(*filled, strict=True)).items() if times > 1)
    return all(any(map(is_total, key)) for key in repeated)


def counts_rows(column: GridColumn) -> bool:
    """Whether the cells count 0, 1, 2, ... or 1, 2, 3, ..., apart from a last one in a row of totals."""
    cells = column.cells
    if cells and (not cells[-1] or is_total(cells[-1])):
        cells = cells[:-1]
    return len(cells) > 1 and cells[0] in ("0", "1") and all(c == str(n) for n, c in enumerate(cells, int(cells[0])))


def others(columns: Iterable[GridColumn], excluded: Iterable[GridColumn]) -> list[GridColumn]:
    """The columns that are not among `excluded`."""
    positions = {column.position for column in excluded}
    return [column for column in columns if column.position not in positions]


def variable_columns(
    grid: Grid, body: Body, rest: list[GridColumn], numbers: Sequence[GridColumn], needs_child: bool, notify: Notify
) -> list[GridColumn]:
    """Of the columns that hold no probabilities, the variables.

    A column is clutter only if something marks it as such and the others identify the rows without it. `needs_child`
    says that the child is among these columns, so that the last one which could be the child must stay.
    """
    if len(rest) > _MOST_COLUMNS:
        return rest  # No table has this many, so the sheet will be refused; trying each column would only be slow.
    kept = list(rest)
    first_number = min(column.position for column in numbers)
    for column in reversed(rest):
        if not column.is_free or column.heading.casefold() in STATE_NAMES:
            continue
        if is_unnamed(column.heading) and column.position > first_number:
            _refuse_spilled_numbers(grid, body, column)
        remaining = others(kept, [column])
        trails = column.position > first_number > rest[0].position
        is_marked = is_unnamed(column.heading) or is_notes(column.heading) or not any(column.cells)
        may_be_child = needs_child and all(other.has_table and not other.is_namesake for other in remaining)
        is_spare = column.is_numeric and (is_number_heading(column.heading) or is_total(column.heading))
        is_suspect = is_spare or (not may_be_child and (trails or counts_rows(column)))
        if (is_marked or is_suspect) and (remaining or not needs_child) and identify_rows(remaining, len(column.cells)):
            kept = remaining
            if not is_unnamed(column.heading):
                notify(f'{grid.source}: skipped the column "{column.heading}", which is not needed to identify a row.')
    return kept


def _refuse_spilled_numbers(grid: Grid, body: Body, column: GridColumn) -> None:
    """Digits with no heading, just after the numbers, are what is left of `0,25` or `1,000` split at its comma."""
    spilled = [
        row for row, cell in zip(body.numbers, column.cells, strict=True) if cell[:1].isdigit() and is_number(cell)
    ]
    if spilled:
        raise InputError(
            f"{place(grid.source, spilled)}: found a number in a column with no heading; name the column or, if a "
            "comma split a number in two, write it without the comma."
        )
