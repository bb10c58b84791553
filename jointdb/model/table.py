"""A table of weights, and the numbering of its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction

from jointdb.errors import TooLargeError
from jointdb.limits import MAX_KEY_BITS, MAX_TABLE_ROWS
from jointdb.model.packing import width
from jointdb.text.names import combination

States = Mapping[str, tuple[str, ...]]
"""Each variable's states, in declared order."""


class Kind(StrEnum):
    """What a table's weights mean."""

    CONDITIONAL = "conditional"
    """P(last variable | the others), normalised for each parent combination. A prior has no parents."""
    JOINT = "joint"
    """The distribution of all its variables together, normalised over the whole table."""
    POTENTIAL = "potential"
    """A factor of a Markov network, not normalised."""
    NOISY = "noisy-max"
    """P(last variable | the others), as what each state of each parent does alone: see `model.noisy`."""
    UTILITY = "utility"
    """What each combination of its variables is worth."""

    @property
    def has_child(self) -> bool:
        """Whether such a table is about its last variable, given the others."""
        return self in (Kind.CONDITIONAL, Kind.NOISY)

    def axes(self, sizes: Sequence[int]) -> Sequence[int]:
        """The sizes that such a table's index counts through, if its variables have these."""
        return [sum(sizes[:-1]) + 1, sizes[-1]] if self is Kind.NOISY else sizes


@dataclass(frozen=True)
class Table:
    """Weights over some variables, exactly as typed and not yet normalised.

    `weights` maps a row's index to text that `Fraction` reads ("0.86", "1e-5", "1/30000", "97"), and leaves out the
    rows of weight zero. The index counts through the combinations of states with the last variable varying fastest.
    A noisy table has an index of its own.
    """

    kind: Kind
    variables: tuple[str, ...]
    weights: Mapping[int, str]
    details: str | None = None
    """JSON with whatever more its kind needs. The store keeps it as it is."""
    counts: Mapping[int, float] | None = field(default=None, compare=False, repr=False)
    """If it was fitted: how many cases had each row."""

    @property
    def parents(self) -> tuple[str, ...]:
        """The variables that the table is conditional on."""
        return self.variables[:-1] if self.kind.has_child else ()

    @property
    def defines(self) -> tuple[str, ...]:
        """The variables that are not parents."""
        return self.variables[len(self.parents) :]

    def is_same_as(self, other: Table) -> bool:
        """Whether the two differ at most in how their numbers are written, as 1/2 and 0.50 do."""
        if replace(self, weights={}) != replace(other, weights={}) or self.weights.keys() != other.weights.keys():
            return False
        pairs = {(weight, other.weights[index]) for index, weight in self.weights.items()}
        return all(own == others or Fraction(own) == Fraction(others) for own, others in pairs)


def strides(sizes: Sequence[int]) -> list[int]:
    """How far a row's index moves for one state of each variable.

    >>> strides([2, 3, 4])
    [12, 4, 1]
    """
    steps = [1] * len(sizes)
    for position in range(len(sizes) - 1, 0, -1):
        steps[position - 1] = steps[position] * sizes[position]
    return steps


def reindexed(indexes: Iterable[int], before: States, after: States) -> list[int]:
    """Rows' indexes in a table over the variables `before`, for one over those `after`.

    Variables and states may change places. A state must still be there, and a variable that is not is ignored.

    >>> reindexed([0, 1, 2], {"A": ("x", "y"), "B": ("0", "1")}, {"B": ("1", "0"), "A": ("x", "y")})
    [2, 0, 3]
    """
    old = list(indexes)
    new = [0] * len(old)
    old_steps = dict(zip(before, strides([len(states) for states in before.values()]), strict=True))
    for (name, states), step in zip(after.items(), strides([len(states) for states in after.values()]), strict=True):
        places = {state: at * step for at, state in enumerate(states)}
        moved, old_step = [places[state] for state in before[name]], old_steps[name]
        new = [total + moved[index // old_step % len(moved)] for total, index in zip(new, old, strict=True)]
    return new


def row_states(index: int, scope: States) -> dict[str, str]:
    """Each variable's state in this row of a table over `scope`."""
    steps = strides([len(states) for states in scope.values()])
    return {name: own[index // step % len(own)] for (name, own), step in zip(scope.items(), steps, strict=True)}


def describe_row(index: int, variables: Sequence[str], states: States) -> str:
    """A combination of states, for a message.

    >>> describe_row(2, ["A", "B"], {"A": ("x", "y"), "B": ("0", "1")})
    'A=y, B=0'
    """
    return combination(row_states(index, {variable: states[variable] for variable in variables}).items())


def check_size(what: str, sizes: Sequence[int], rows: int | None = None) -> None:
    """Refuse a table over variables of these sizes that is past the limits. It is full unless `rows` is given."""
    bits = width(sizes)
    if bits > MAX_KEY_BITS:
        raise TooLargeError(
            f"{what} is too large: a row of its {len(sizes):,} variables takes {bits:,} bits, and the limit is "
            f"{MAX_KEY_BITS}. Split it, by putting some of its variables behind a new one."
        )
    if rows is None:
        rows = strides([1, *sizes])[0]
    if rows > MAX_TABLE_ROWS:
        raise TooLargeError(
            f"{what} is too large: it has {rows:,} rows, and the limit is {MAX_TABLE_ROWS:,}. "
            "Split it, by putting some of its variables behind a new one."
        )
