"""The layout whose every label names its variable, `Cold(No)` or `Cold=No`: pgmpy's, and that of textbooks."""

from collections.abc import Sequence

from jointdb.errors import InputError
from jointdb.formats.clutter import fill_merged
from jointdb.formats.draft import Draft
from jointdb.formats.grid import Grid
from jointdb.formats.headings import assignment, formula, is_number, is_total

_Row = Sequence[str]
_MOST_HEADER_ROWS = 100


def read(grid: Grid, rows: list[_Row], numbers: list[int]) -> Draft | None:
    """The draft, or None if the rows have another layout."""
    starts = (
        at
        for at, row in enumerate(rows[:_MOST_HEADER_ROWS])
        if assignment(row[0], grid.name) and any(map(is_number, row))
    )
    start = next(starts, None)
    if start is None:
        return None
    depth = next(at for at, cell in enumerate(rows[start]) if is_number(cell) or not assignment(cell, grid.name))
    top = start
    while top and _is_header(rows[top - 1], depth):
        top -= 1
    count = len(rows[start]) - depth
    # With no such header, this is a prior; unless an ordinary header is above, and these are just odd states.
    if top == start and (count > 1 or (top and sum(map(bool, set(rows[top - 1]))) > 1)):
        return None
    body = rows[start:]
    across = [
        _axis(grid, fill_merged(rows[at][depth:]), [numbers[at]] * count, rows[at][depth - 1])
        for at in range(top, start)
    ]
    down = [_axis(grid, fill_merged([row[at] for row in body]), numbers[start:], grid.name) for at in range(depth)]
    labels = [states * len(body) for _, states in across]
    labels += [[state for state in states for _ in range(count)] for _, states in down]
    return Draft(
        grid.source,
        grid.name,
        "transposed",
        tuple(variable for variable, _ in across + down),
        labels,
        [cell for row in body for cell in row[depth:]],
        [number for number in numbers[start:] for _ in range(count)],
    )


def _is_header(row: _Row, depth: int) -> bool:
    cells = [cell for cell in row[depth:] if cell and not is_total(cell)]
    if not cells or not all(assignment(cell, row[depth - 1]) for cell in cells):
        return False
    # `P(yes)` is a wide table's heading, unless the row says that it is about a variable `P`.
    return not any(map(formula, cells)) or all(cell.startswith(f"{row[0]}(") for cell in cells)


def _axis(grid: Grid, cells: Sequence[str], rows: Sequence[int], likely: str | None) -> tuple[str, list[str]]:
    """The one variable that a line of labels names, and the state in each."""
    first = assignment(cells[0], likely)
    variable = first[0] if first else ""
    states = []
    for cell, row in zip(cells, rows, strict=True):
        pair = assignment(cell, variable)
        if is_total(cell):
            states.append(cell)
        elif pair and pair[0].casefold() == variable.casefold():
            states.append(pair[1])
        else:
            raise InputError(
                f'{grid.source}, row {row}: found "{cell}" among the labels of {variable or "a variable"}; '
                f'write each like "{variable or "X"}=state".'
            )
    return variable, states
