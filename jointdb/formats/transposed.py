"""The layout whose every label names its variable, `Cold(No)` or `Cold=No`: pgmpy's, and that of textbooks."""

from collections.abc import Sequence

from jointdb.errors import InputError, Notify
from jointdb.formats.clutter import fill_merged
from jointdb.formats.draft import Draft
from jointdb.formats.grid import Grid
from jointdb.formats.headings import assignment, formula, is_number, is_total

_Row = Sequence[str]
_MOST_HEADER_ROWS = 100


def read(grid: Grid, rows: list[_Row], numbers: list[int], notify: Notify) -> Draft | None:
    """The draft, or None if the rows have another layout."""
    last = rows[-1]
    if is_number(last[0]) and assignment(last[-1], grid.name) and _is_header(rows[0][::-1], 1):
        rows = [row[::-1] for row in rows]  # The labels are on the right.
    sample = enumerate(rows[:_MOST_HEADER_ROWS])
    start = next((at for at, row in sample if assignment(row[0], grid.name) and any(map(is_number, row))), None)
    if start is None:
        return None
    depth = next(at for at, cell in enumerate(rows[start]) if is_number(cell) or not assignment(cell, grid.name))
    has_notes = _ends_with_notes(rows, start, depth)
    if has_notes:
        rows = [row[:-1] for row in rows]
    top = start
    while top and _is_header(rows[top - 1], depth):
        top -= 1
    count = len(rows[start]) - depth
    # With no such header, this is a prior; unless an ordinary header is above, and these are just odd states.
    if top == start and (count > 1 or (top and sum(map(bool, set(rows[top - 1]))) > 1)):
        return None
    body = rows[start:]
    if top == start - 1 and _has_own_states(rows[start - 1], body, depth):
        return None
    if has_notes:
        notify(f"{grid.source}: skipped the last column, which holds no numbers.")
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


def _ends_with_notes(rows: Sequence[_Row], start: int, depth: int) -> bool:
    """Whether the last column, one of several after the labels, has no label above it and no number in it."""
    above, below = [row[-1] for row in rows[:start]], [row[-1] for row in rows[start:]]
    return len(rows[0]) > depth + 1 and not any(map(assignment, above)) and not any(map(is_number, below))


def _is_header(row: _Row, depth: int) -> bool:
    cells = [cell for cell in row[depth:] if cell and not is_total(cell)]
    # Most will do, so that a mistyped label is reported as such.
    if 2 * sum(assignment(cell, row[depth - 1]) is not None for cell in cells) <= len(cells):
        return False
    # `P(yes)` is a wide table's heading, unless the row says that it is about a variable `P`.
    return not any(map(formula, cells)) or all(cell.startswith(f"{row[0]}(") for cell in cells)


def _has_own_states(header: _Row, body: Sequence[_Row], depth: int) -> bool:
    """Whether the first column is an ordinary parent, whose states such as `young (0-18)` only look like labels."""
    corner = header[0].casefold()
    if not corner or header[depth].casefold().startswith(corner) or body[0][0].casefold().startswith(corner):
        return False
    variables = {row[0].partition("=")[0] for row in body if row[0] and not is_total(row[0])}
    return "=" not in body[0][0] or len(variables) > 1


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
