"""Factors: the relations that a question multiplies."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from jointdb.model.catalog import StoredTable
from jointdb.model.packing import Field, bit_mask, fields_of
from jointdb.planning.plan import Shape

UNIT_TABLE = -1
"""The `table_id` of the one cell that holds the constant 1."""


@dataclass(frozen=True)
class Weights:
    """A weight for some states of one variable: a likelihood, or a finding that leaves several states open."""

    variable: int
    weights: Mapping[int, Fraction]


@dataclass(frozen=True)
class Expression:
    """A `--where` condition, or the definition of the derived variable `result`. Every row has weight 1."""

    sql: str
    variables: tuple[int, ...]
    result: int | None
    relation: str
    """The table that holds its cells."""


@dataclass(frozen=True, eq=False)
class Computed:
    """Cells that are worked out while a question is answered, and so are asked for only when a plan is run."""

    cells: Callable[[], str]
    """Gives a SELECT of `table_id`, `cell`, `p` and `log_p`, which other factors may share."""
    exact: Callable[[], Mapping[int, Fraction]] | None = None
    """Gives each cell's exact weight."""


Origin = StoredTable | Weights | Expression | Computed


class Factor(NamedTuple):
    """The cells with this `table_id` for which `cell & mask = value`."""

    table_id: int
    fields: tuple[Field, ...]
    """The variables that are left open."""
    mask: int
    value: int
    density: float
    origin: Origin

    @property
    def shape(self) -> Shape:
        return Shape(frozenset([field.variable for field in self.fields]), self.density)

    def holding(self, fixed: Mapping[int, int], sizes: Sequence[int]) -> Factor:
        """This factor with the variables in `fixed` held at their states."""
        fields, mask, value = [], self.mask, self.value
        for field in self.fields:
            if field.variable in fixed:
                mask |= bit_mask(sizes[field.variable], field.shift)
                value |= fixed[field.variable] << field.shift
            else:
                fields.append(field)
        return Factor(self.table_id, tuple(fields), mask, value, self.density, self.origin)


UNIT = Factor(UNIT_TABLE, (), 0, 0, 1.0, Weights(-1, {0: Fraction(1)}))


def whole_factor(table_id: int, scope: Sequence[int], sizes: Sequence[int], rows: int, origin: Origin) -> Factor:
    """A factor with all of its variables open."""
    density = max(rows, 1) / math.prod([sizes[variable] for variable in scope])
    return Factor(table_id, fields_of(scope, sizes), 0, 0, density, origin)
