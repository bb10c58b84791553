"""A model in memory: variables with their states, and tables of weights over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from jointdb.errors import InputError, Notify
from jointdb.model.decisions import Decision
from jointdb.model.table import Kind, Table

if TYPE_CHECKING:
    from jointdb.model.noisy import NoisyMax, NoisyOr

__all__ = ["Kind", "Network", "Table"]


@dataclass
class Network:
    """Variables with their states, both in declared order, and the tables over them."""

    states: dict[str, tuple[str, ...]] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    ordered: set[str] = field(default_factory=set)
    """The variables whose states are listed from the lowest up."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    """The variables that are chosen. One may have its policy in `tables`, which storing it works out afresh."""
    utilities: dict[str, Table] = field(default_factory=dict)

    @property
    def every_table(self) -> list[Table]:
        return [*self.tables, *self.utilities.values()]

    @property
    def arrows(self) -> dict[str, tuple[str, ...]]:
        """The parents of each variable that has any. A decision's are declared, and not its policy's."""
        tabled = {table.variables[-1]: table.parents for table in self.tables if table.parents}
        return tabled | {name: decision.knows for name, decision in self.decisions.items()}

    def without_policies(self) -> Network:
        """The model as it was stated, with no table for a decision."""
        return replace(self, tables=[table for table in self.tables if self.decisions.keys().isdisjoint(table.defines)])

    def is_same_as(self, other: Network) -> bool:
        """Whether the two differ at most in how their numbers are written."""
        return (
            self._outline() == other._outline()
            and all(map(Table.is_same_as, self.tables, other.tables, strict=True))
            and all(table.is_same_as(other.utilities[name]) for name, table in self.utilities.items())
        )

    def _outline(self) -> tuple[object, ...]:
        variables = [(name, tuple(states)) for name, states in self.states.items()]
        return variables, set(self.ordered), self.decisions, len(self.tables), self.utilities.keys()

    def add(
        self,
        name: str,
        table: "Mapping[Any, Any] | Callable[..., Any] | NoisyOr | NoisyMax",
        parents: Sequence[str] = (),
        *,
        weights: bool = False,
        notify: Notify | None = None,
    ) -> None:
        """Add a variable after its parents. A refusal leaves the network as it was.

        `table` is a prior (state to number); a mapping from a parent's state, or a tuple of the parents' states, to
        such a distribution; a function of the parents' states (as text) that returns one; or a NoisyOr or NoisyMax.
        One state in place of a distribution is certain. States become text, in order of first appearance.

        Whole numbers are weights, and so is a table with a number above 1. Others are probabilities and must total 1,
        unless `weights` is true. `notify` hears of rounding that is rescaled.

        >>> network = Network()
        >>> network.add("Die", {face: 1 for face in range(1, 7)})
        >>> network.add("High", lambda die: int(die) > 4, parents=["Die"])
        >>> network.states["High"]
        ('False', 'True')
        """
        from jointdb.model.building import build  # Only building needs it, and read-only commands must start quickly.

        name = self._new_name(name)
        self.states[name], built = build(name, table, _listed(parents), self.states, weights, notify)
        self.tables.append(built)

    def add_decision(
        self, name: str, options: Sequence[Any] | Mapping[Any, Any] | Callable[..., Any], knowing: Sequence[str] = ()
    ) -> None:
        """Add a decision after what is known when it is taken. It also knows all that earlier decisions knew.

        `options` is a list or, if they depend on the situation, a mapping or a function from the states of `knowing`
        to a list.
        """
        from jointdb.model.building import build_decision

        name = self._new_name(name)
        self.states[name], self.decisions[name] = build_decision(name, options, _listed(knowing), self.states)

    def add_utility(self, name: str, table: Mapping[Any, Any] | Callable[..., Any], parents: Sequence[str]) -> None:
        """Add a utility table: a mapping or a function from the parents' states to a number. Utilities add up.

        >>> network = Network()
        >>> network.add_decision("Insure", ["yes", "no"])
        >>> network.add_utility("Premium", {"yes": -120, "no": 0}, ["Insure"])
        """
        from jointdb.model.building import build_utility

        name = self._new_name(name)
        self.utilities[name] = build_utility(name, table, _listed(parents), self.states)

    def _new_name(self, name: str) -> str:
        name = str(name).strip()
        if name in self.states or name in self.utilities:
            what = "variable" if name in self.states else "utility table"
            raise InputError(f"The network already has a {what} {name}; give the new one another name.")
        return name

    def validate(self) -> None:
        """Raise InputError with every problem, or TooLargeError, unless the network is sound.

        Each variable has one conditional or joint table, or else some potentials; there is no cycle; every weight is
        positive, and every parent combination has one. Decisions have an order, and no utility is missing.
        """
        from jointdb.model.validation import validate

        validate(self.states, self.without_policies().tables, self.decisions, self.utilities)
        if unknown := sorted(map(str, set(self.ordered) - self.states.keys())):
            raise InputError(f"The network has no variable {unknown[0]}; take it out of `ordered`.")


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
