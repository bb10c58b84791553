"""Packing a combination of states into one integer, in which each variable owns a run of bits.

A table's packed row is a *cell*. Its last variable takes the lowest bits, so cells sort as the rows do.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Field(NamedTuple):
    """A variable, and the bit at which its state starts."""

    variable: int
    shift: int


def bits(size: int) -> int:
    """The bits that a variable with `size` states takes."""
    return (size - 1).bit_length()


def width(sizes: Iterable[int]) -> int:
    """The bits that variables of these sizes take together."""
    return sum(map(bits, sizes))


def bit_mask(size: int, shift: int = 0) -> int:
    """The bits of a variable that starts at `shift`."""
    return ((1 << bits(size)) - 1) << shift


def shifts(sizes: Sequence[int]) -> list[int]:
    """Where each variable starts in a cell.

    >>> shifts([2, 3, 5])
    [5, 3, 0]
    """
    starts, used = [], 0
    for size in reversed(sizes):
        starts.append(used)
        used += bits(size)
    return starts[::-1]


def fields_of(variables: Sequence[int], sizes: Sequence[int]) -> tuple[Field, ...]:
    """The fields of a table over these variables. `sizes` has the size of every variable in the model."""
    return tuple(map(Field, variables, shifts([sizes[variable] for variable in variables]), strict=True))


def combinations(fields: Iterable[Field], sizes: Sequence[int]) -> list[int]:
    """Every combination of these fields' states, packed, with the last varying fastest."""
    choices = [[state << shift for state in range(sizes[variable])] for variable, shift in fields]
    return list(map(sum, itertools.product(*choices)))


def to_cells(indexes: list[int], sizes: Sequence[int]) -> list[int]:
    """Rows' indexes as cells. Each size that is no power of two leaves a gap for all that vary more slowly.

    >>> to_cells([0, 2, 3, 5], [2, 3])
    [0, 2, 4, 6]
    """
    cells, stride, shift = indexes, 1, 0
    for size in reversed(sizes[1:]):
        stride *= size
        if gap := ((1 << bits(size)) - size) << shift:
            cells = [cell + index // stride * gap for cell, index in zip(cells, indexes, strict=True)]
        shift += bits(size)
    return cells


def to_indexes(cells: Sequence[int], sizes: Sequence[int]) -> list[int]:
    """The reverse of `to_cells`."""
    indexes = [0] * len(cells)
    for size, shift in zip(sizes, shifts(sizes), strict=True):
        mask = bit_mask(size)
        indexes = [index * size + (cell >> shift & mask) for index, cell in zip(indexes, cells, strict=True)]
    return indexes
