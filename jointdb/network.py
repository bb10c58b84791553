"""A model in memory: variables with their states, and tables of weights over them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    """What a table's weights mean."""

    CONDITIONAL = "conditional"
    """P(last variable | the others), normalised for each parent combination. A prior has no parents."""
    JOINT = "joint"
    """The distribution of all its variables together, normalised over the whole table."""
    POTENTIAL = "potential"
    """A factor of a Markov network, not normalised."""


@dataclass(frozen=True)
class Table:
    """Weights over some variables, exactly as typed and not yet normalised.

    `weights` maps a row's index to text that `Fraction` reads ("0.86", "1e-5", "1/30000", "97"), and leaves out the
    rows of weight zero. The index counts through the combinations of states with the last variable varying fastest.
    """

    kind: Kind
    variables: tuple[str, ...]
    weights: Mapping[int, str]


@dataclass
class Network:
    """Variables with their states, both in declared order, and the tables over them."""

    states: dict[str, tuple[str, ...]] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
