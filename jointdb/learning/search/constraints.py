"""What the user knows about the graph before the cases are read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from jointdb.errors import InputError, listing, option
from jointdb.model.graph import topological_order
from jointdb.text import names

Edge = tuple[str, str]
"""A parent and its child."""


@dataclass(frozen=True)
class Constraints:
    required: Sequence[Edge] = ()
    forbidden: Sequence[Edge] = ()
    tiers: Sequence[Sequence[str]] = ()
    """Earliest first. No edge goes from a later tier to an earlier; a variable that is in none is free."""
    max_parents: int | None = None

    def checked(self, variables: Collection[str], owner: str) -> Constraints:
        """The same, with each name as it is spelled among the `variables` of `owner`. Every conflict is an error."""

        def spelled(name: str) -> str:
            return names.resolve(name, variables, owner, "variable")

        def edges(given: Sequence[Edge]) -> list[Edge]:
            return list(dict.fromkeys((spelled(parent), spelled(child)) for parent, child in given))

        tiers = [list(dict.fromkeys(map(spelled, tier))) for tier in self.tiers]
        resolved = Constraints(edges(self.required), edges(self.forbidden), tiers, self.max_parents)
        if conflicts := [*resolved._faults(), *resolved._conflicts()]:
            raise InputError(conflicts)
        return resolved

    def allows(self, parent: str, child: str) -> bool:
        return parent != child and (parent, child) not in self._forbidden and not self._goes_back(parent, child)

    def required_parents(self, child: str) -> list[str]:
        return self._required_parents.get(child, [])

    def has_room(self, parents: int) -> bool:
        """Whether one variable may have so many parents."""
        return self.max_parents is None or parents <= self.max_parents

    @cached_property
    def _forbidden(self) -> frozenset[Edge]:
        return frozenset(self.forbidden)

    @cached_property
    def _tier_of(self) -> dict[str, int]:
        return {name: number for number, tier in enumerate(self.tiers, 1) for name in tier}

    @cached_property
    def _required_parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {}
        for parent, child in self.required:
            parents.setdefault(child, []).append(parent)
        return parents

    def _goes_back(self, parent: str, child: str) -> bool:
        return parent in self._tier_of and child in self._tier_of and self._tier_of[parent] > self._tier_of[child]

    def _faults(self) -> Iterator[str]:
        """What is wrong with each kind of constraint by itself."""
        if not self.has_room(0):
            yield f"{option('max_parents', self.max_parents)} is out of range; give a number that is 0 or more."
        for number, tier in enumerate(self.tiers, 1):
            for name in tier:
                if self._tier_of[name] != number:
                    yield f"{name} is in tiers {number} and {self._tier_of[name]}; list it in one {option('tier')}."
        try:
            topological_order(self._required_parents)
        except InputError as cycle:
            yield f"The edges in {option('require')} cannot all hold. {cycle}"

    def _conflicts(self) -> Iterator[str]:
        """The required edges that another constraint rules out."""
        for parent, child in self.required:
            if (parent, child) in self._forbidden:
                yield f"{parent} -> {child} is in both {option('require')} and {option('forbid')}; remove it from one."
            if self._goes_back(parent, child):
                yield (
                    f"{parent} -> {child} is required, but goes from tier {self._tier_of[parent]} back to tier "
                    f"{self._tier_of[child]}; remove it from {option('require')}, or change {option('tier')}."
                )
        for child, parents in self._required_parents.items():
            if not self.has_room(len(parents)):
                yield (
                    f"{child} must have the parents {listing(parents)}, which is more than "
                    f"{option('max_parents', self.max_parents)} allows; raise that, or require fewer edges."
                )
