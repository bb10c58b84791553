"""A rectangle of text: what every kind of table file becomes before its meaning is worked out."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jointdb.errors import TooLargeError
from jointdb.limits import MAX_GRID_CELLS, MAX_TABLE_ROWS

Row = Sequence[str]

SAMPLE = 200
"""The rows that are looked at to tell one layout from another."""

_ROOM_FOR_CLUTTER = 1_000


@dataclass(frozen=True)
class Grid:
    """Rows of equal length, whose cells have no spaces around them. No row or column is wholly empty."""

    source: str
    """The file, sheet or frame, for messages."""
    name: str | None
    """The file's name less its endings, or the sheet's."""
    rows: list[Sequence[str]]
    numbers: Sequence[int]
    """Each row's number, as a spreadsheet shows it."""
    column_numbers: Sequence[int]
    """Each column's number, from 1. A jump shows an empty column."""
    delimiter: str | None = None
    typed: bool = False
    """From a frame: the first row is the header, and a blank cell is a missing value, never part of a merged cell."""

    def part(self, rows: slice = slice(None), columns: slice = slice(None)) -> Grid:
        """Some of the rows and columns, less those that are then empty."""
        cells = [row[columns] for row in self.rows[rows]]
        numbers = [number for number, row in zip(self.numbers[rows], cells, strict=True) if any(row)]
        kept = [row for row in cells if any(row)]
        return _without_empty_columns(
            replace(self, rows=kept, numbers=numbers, column_numbers=self.column_numbers[columns])
        )


def make_grid(
    source: str, name: str | None, rows: Sequence[Sequence[str]], delimiter: str | None = None, typed: bool = False
) -> Grid:
    """A grid from rows of stripped cells, which may be ragged. A frame's header is row 0, a file's first row is 1."""
    numbers = [number for number, row in enumerate(rows, 0 if typed else 1) if any(row)]
    kept = [row for row in rows if any(row)]
    width = max(map(len, kept), default=0)
    check_shape(source, len(kept), len(kept) * width)
    kept = [row if len(row) == width else (*row, *[""] * (width - len(row))) for row in kept]
    return _without_empty_columns(Grid(source, name, kept, numbers, range(1, width + 1), delimiter, typed))


def _without_empty_columns(grid: Grid) -> Grid:
    used = [column for column in range(len(grid.column_numbers)) if any(row[column] for row in grid.rows)]
    if len(used) == len(grid.column_numbers):
        return grid
    rows: list[Sequence[str]] = [tuple(row[column] for column in used) for row in grid.rows]
    return replace(grid, rows=rows, column_numbers=[grid.column_numbers[column] for column in used])


def column_name(column: int) -> str:
    """A column's letters.

    >>> column_name(1), column_name(28)
    ('A', 'AB')
    """
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters


def cell_name(row: int, column: int) -> str:
    """A cell as a spreadsheet names it, such as B7."""
    return f"{column_name(column)}{row}"


def check_shape(source: str, rows: int, cells: int) -> None:
    """Refuse a grid that is past the limits."""
    if rows > MAX_TABLE_ROWS + _ROOM_FOR_CLUTTER:
        raise TooLargeError(f"{source} has {rows:,} rows, and the limit for one table is {MAX_TABLE_ROWS:,}.")
    if cells > MAX_GRID_CELLS:
        raise TooLargeError(f"{source} spans {cells:,} cells, and the limit for one table is {MAX_GRID_CELLS:,}.")


def cell_text(value: object) -> str:
    """A typed cell as a person would type it.

    >>> [cell_text(value) for value in (1.0, 0.1, None, float("nan"), True, " a ")]
    ['1', '0.1', '', '', 'True', 'a']
    """
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()
