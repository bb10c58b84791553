"""How each variable depends on some others in the cases, smoothed."""

from collections.abc import Sequence
from itertools import batched

from jointdb.engines.protocol import Engine
from jointdb.learning.target.terms import Column, cell_count, cell_sql
from jointdb.model.table import strides

_PSEUDO_COUNT = 0.5
_LEAST_EXPECTED = 0.2
_BLURS = 2

Rows = list[list[float]]
"""For each combination of the parents' states, a distribution."""


def count_cells(engine: Engine, coded: str, cells: Sequence[str], sizes: Sequence[int]) -> list[list[float]]:
    """For each expression, the cases that have each of its values, which run from 0 to below its size."""
    counts = [[0.0] * size for size in sizes]
    spread = engine.dialect.spread({"number": list(map(str, range(len(cells)))), "cell": cells})
    for number, cell, count in engine.fetch(
        f"SELECT number, cell, sum(n) FROM (SELECT n, {spread} FROM {coded}) AS cells "
        "WHERE cell IS NOT NULL GROUP BY number, cell"
    ):
        counts[number][cell] = count
    return counts


def shares(counts: Sequence[float]) -> list[float]:
    """A distribution with no zeros that is as good as the counts' own.

    >>> shares([3, 1]), shares([0, 0])
    ([0.75, 0.25], [0.5, 0.5])
    """
    least = _PSEUDO_COUNT * min([1, *filter(None, counts)])
    return _normalised([count or least for count in counts])


def conditionals(engine: Engine, coded: str, families: Sequence[Sequence[Column]]) -> list[Rows]:
    """The distribution of the last column of each family, given the others."""
    axes = [tuple(column.axis for column in family) for family in families]
    counted = count_cells(engine, coded, list(map(cell_sql, axes)), list(map(cell_count, axes)))
    return [_smoothed(family, counts) for family, counts in zip(families, counted, strict=True)]


def _smoothed(family: Sequence[Column], counts: Sequence[float]) -> Rows:
    """Each row's own counts, plus one case for each state, spread as the neighbouring rows and states suggest."""
    usual = shares(family[-1].counts)
    if len(family) == 1:
        return [usual]
    rows = in_rows(counts, len(usual))
    seen, expected = counts, [sum(row) * share for row in rows for share in usual]
    for column, step in zip(family, strides([column.size for column in family]), strict=True):
        for _ in range(_BLURS if column.is_ordered else 0):
            seen, expected = _blurred(seen, step, column.size), _blurred(expected, step, column.size)
    ratios = [(one + _LEAST_EXPECTED) / (other + _LEAST_EXPECTED) for one, other in zip(seen, expected, strict=True)]
    smoothed = []
    for row, own in zip(rows, in_rows(ratios, len(usual)), strict=True):
        guess = _normalised([share * ratio for share, ratio in zip(usual, own, strict=True)])
        smoothed.append(_normalised([count + len(row) * share for count, share in zip(row, guess, strict=True)]))
    return smoothed


def _blurred(values: Sequence[float], step: int, size: int) -> list[float]:
    """Each cell averaged with its neighbours along the axis whose `size` states lie `step` apart."""
    blurred = []
    for cell, value in enumerate(values):
        state = cell // step % size
        below, above = values[cell - step] if state else value, values[cell + step] if state < size - 1 else value
        blurred.append((below + 2 * value + above) / 4)
    return blurred


def in_rows(values: Sequence[float], size: int) -> Rows:
    return list(map(list, batched(values, size, strict=True)))


def _normalised(values: Sequence[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]
