"""Decisions: what is known when each is taken, which options are open, and the order in which they come."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jointdb.errors import InputError, listing
from jointdb.model.graph import topological_order
from jointdb.model.table import States, reindexed, strides

Arrows = Mapping[str, Sequence[str]]
"""Each variable's parents. A decision's are what it is declared to know."""


@dataclass(frozen=True)
class Decision:
    """A variable that is chosen. Its states are its options."""

    knows: tuple[str, ...] = ()
    """Its parents. It also knows every earlier decision, and all that those knew."""
    limited_by: tuple[str, ...] = ()
    """The parents that settle which options are open."""
    barred: frozenset[int] = frozenset()
    """The rows whose option is not open, numbered as in a table over `limited_by` and then the decision.

    A situation that cannot arise need have no option.
    """

    def open_rows(self, name: str, states: States) -> list[int]:
        """The rows of that table whose option is open."""
        count = math.prod(len(states[variable]) for variable in (*self.limited_by, name))
        return [row for row in range(count) if row not in self.barred]

    def renamed(self, names: Mapping[str, str]) -> Decision:
        return Decision(tuple(names[n] for n in self.knows), tuple(names[n] for n in self.limited_by), self.barred)

    def laid_out(self, name: str, old: States, new: States) -> Decision:
        """The same decision, for states that are listed in another order."""
        before, after = ({variable: states[variable] for variable in (*self.limited_by, name)} for states in (old, new))
        return Decision(self.knows, self.limited_by, frozenset(reindexed(self.barred, before, after)))


def with_options(knows: Sequence[str], scope: States, open_rows: Collection[int]) -> Decision:
    """The decision that is last in `scope`, given the open rows of a table over that. Idle parents limit nothing.

    >>> with_options(["A", "B"], {"A": ("x", "y"), "B": ("x", "y"), "D": ("go", "stop")}, {0, 1, 2, 3, 5, 7})
    Decision(knows=('A', 'B'), limited_by=('A',), barred=frozenset({2}))
    """
    *parents, name = scope
    sizes = [len(states) for states in scope.values()]
    barred = set(range(math.prod(sizes))).difference(open_rows)

    def is_idle(at: int) -> bool:
        size, step = sizes[at], strides(sizes)[at]
        return len({row - row // step % size * step for row in barred}) * size == len(barred)

    limiting = tuple(parent for at, parent in enumerate(parents) if not is_idle(at))
    kept = {variable: scope[variable] for variable in (*limiting, name)}
    return Decision(tuple(knows), limiting, frozenset(reindexed(barred, scope, kept)))


def decision_problems(name: str, decision: Decision, states: States) -> list[str]:
    """What is wrong with one decision."""
    if unknown := [str(variable) for variable in (name, *decision.knows) if not states.get(variable)]:
        return [f"The decision {name}: the network has no states for {listing(unknown)}; declare them."]
    if len(set(decision.knows)) < len(decision.knows) or not set(decision.limited_by) <= set(decision.knows):
        return [f"The decision {name}: list each thing that it knows once, with all that limit its options."]
    if closed := set(range(len(states[name]))) - {row % len(states[name]) for row in decision.open_rows(name, states)}:
        return [f"The decision {name}: its option {states[name][min(closed)]} is never open; remove it."]
    return []


class Stage(NamedTuple):
    """Decisions that are taken together, and all that is known by then."""

    decisions: tuple[str, ...]
    known: frozenset[str]


def stages(arrows: Arrows, decisions: Collection[str]) -> list[Stage]:
    """The decisions in the order of the arrows. Two with no order between them must know the same.

    >>> [stage.decisions for stage in stages({"Result": ["Test"], "Drill": ["Result"]}, ["Drill", "Test"])]
    [('Test',), ('Drill',)]
    """
    earlier: dict[str, frozenset[str]] = {}
    """For each variable, the decisions from which arrows lead to it."""
    known: dict[str, frozenset[str]] = {}
    for name in topological_order({**dict.fromkeys(decisions, ()), **arrows}):
        parents = arrows.get(name, ())
        earlier[name] = frozenset(parent for parent in parents if parent in decisions).union(
            *(earlier[parent] for parent in parents)
        )
        if name in decisions:
            known[name] = earlier[name].union(parents, *(known[decision] for decision in earlier[name]))
    if problems := list(_unordered(known)):
        raise InputError(problems)
    together: dict[frozenset[str], list[str]] = {}
    for name in sorted(decisions, key=lambda decision: len(known[decision])):
        together.setdefault(known[name], []).append(name)
    return [Stage(tuple(names), knowledge) for knowledge, names in together.items()]


def _unordered(known: Mapping[str, frozenset[str]]) -> Iterator[str]:
    for pair in itertools.combinations(known, 2):
        first, second = sorted(pair, key=lambda decision: len(known[decision]))
        if first not in known[second] and known[first] != known[second]:
            yield (
                f"The decisions {first} and {second} have no order between them, and only {second} knows "
                f"{listing(sorted(known[second] - known[first]))}. Add the earlier one to what the later one knows "
                "or, to take them together, have both know the same."
            )
