"""New names for variables and states."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from jointdb.model.network import Network
from jointdb.model.table import Table


class Rename(NamedTuple):
    """A new name for a variable or a utility table or, if it is `of` a variable, for one of its states."""

    old: str
    new: str
    of: str | None = None

    def undone(self) -> Rename:
        return Rename(self.new, self.old, self.of)


def renamed(network: Network, renames: Iterable[Rename]) -> tuple[Network, list[Rename]]:
    """The network after each rename in turn, and those that applied: the old name must be there, and the new not.

    >>> renamed(Network({"A": ("x", "y")}), [Rename("A", "B"), Rename("x", "y", "B"), Rename("x", "z", "B")])[0].states
    {'B': ('z', 'y')}
    """
    states, applied = dict(network.states) | dict.fromkeys(network.utilities, ()), []
    origins = {name: name for name in states}
    for old, new, of in renames:
        if of is None and old in states and new not in states:
            states[new], origins[new] = states.pop(old), origins.pop(old)
        elif of in states and old in states[of] and new not in states[of]:
            states[of] = tuple(new if state == old else state for state in states[of])
        else:
            continue
        applied.append(Rename(old, new, of))
    names = {origin: name for name, origin in origins.items()}
    return with_names(network, names, states), applied


def with_names(network: Network, names: Mapping[str, str], states: Mapping[str, tuple[str, ...]]) -> Network:
    """The network with these new `names` for its variables and utility tables. `states` go by the new names."""

    def retitled(table: Table) -> Table:
        return replace(table, variables=tuple(names[name] for name in table.variables))

    return Network(
        {names[name]: states[names[name]] for name in network.states},
        list(map(retitled, network.tables)),
        {names[name] for name in network.ordered},
        {names[name]: decision.renamed(names) for name, decision in network.decisions.items()},
        {names[name]: retitled(table) for name, table in network.utilities.items()},
    )
