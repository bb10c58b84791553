"""The few variables that the search tries as each variable's parents, out of perhaps hundreds."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

from jointdb.learning.search.bits import members
from jointdb.learning.search.families import Families
from jointdb.learning.search.orders import Order
from jointdb.learning.search.scores import Family, Scores
from jointdb.learning.search.screening import Gain, Screening, Trial

FIRST_CANDIDATES, MORE_CANDIDATES = 5, 2
"""How many a variable gets from the pairs alone, and from each screening."""
PROMISING = 0.4
"""The share of its penalty that a variable must earn to be a candidate."""
LARGE_FAMILY, SCREENED_SHARE = 10, 1 / 5
"""Where cases are many, a family of so many free numbers is screened on this share of them. A variable must earn
that share of its penalty there, as one that pays for itself on all the cases can be expected to."""
DEAR_FAMILY = 1_000
"""Where cases are many, a family of so many free numbers is slow to count and seldom pays. It must first pay on that
share, whose fewer cases flatter it."""


class Step(NamedTuple):
    """From a family to the same with one parent more or fewer."""

    before: Family
    after: Family

    @property
    def adds(self) -> bool:
        return self.after > self.before


class Candidates:
    def __init__(self, families: Families) -> None:
        self.families, self.scores, self.allowed = families, families.scores, families.rules.allowed
        self.columns = families.scores.columns
        self._sets = [0 for _ in self.columns.variables]
        self._screening = self._on_a_sample = Screening(self.columns)
        self._rough_scores: Scores | None = None
        if self.columns.are_many:
            sample = self.columns.sample(self.columns.total * SCREENED_SHARE)
            self._on_a_sample, self._rough_scores = Screening(sample), Scores(sample, self.scores.penalty)
        self._screened: set[int] = set()
        """The members of each family that has been screened. Which of them is the child matters little."""

    def screen_pairs(self) -> None:
        """Try every variable as the only parent of every other, and admit the best."""
        self._screened.update(1 << variable for variable in self.columns.variables)
        both_ways = (
            (child, variable, gain)
            for one, other, gain in self._screening.pairs()
            for child, variable in ((one, other), (other, one))
        )
        bars = [self._bar(child, 0, PROMISING) for child in self.columns.variables]
        for child, promising in self._promising(both_ways, bars).items():
            self._admit(child, heapq.nlargest(FIRST_CANDIDATES, promising))

    @property
    def has_screened(self) -> bool:
        return bool(self._screened)

    def of(self, child: int) -> int:
        return self._sets[child] & self.allowed[child]

    def follow(self, order: Order) -> None:
        """The members of a family in use become candidates for each other, as turning an edge may link them."""
        for child, parents in enumerate(order.parents):
            for variable in members(family := parents | 1 << child):
                self._sets[variable] |= family

    def screen(self, order: Order) -> None:
        """Try every variable as one more parent in each new family in use, and admit the best."""
        parents, descendants = order.parents, order.descendants()
        new = [(child, own) for child, own in enumerate(parents) if own | 1 << child not in self._screened]
        self._screened.update(own | 1 << child for child, own in new)
        trials: dict[Screening, list[Trial]] = defaultdict(list)
        bars = [0.0 for _ in parents]
        for child, own in new:
            is_sampled = self.columns.are_many and self.scores.numbers(child, own) >= LARGE_FAMILY
            screening = self._on_a_sample if is_sampled else self._screening
            trials[screening].append(Trial(child, own, self.families.most_states(child, own)))
            bars[child] = self._bar(child, own, SCREENED_SHARE if is_sampled else PROMISING)
        gains = (gain for screening, own in trials.items() for gain in screening.families(own))
        for child, promising in self._promising(gains, bars).items():
            # Descendants tell most about a variable, and would crowd out the parents that it can have at once.
            free = [(margin, variable) for margin, variable in promising if not descendants[child] >> variable & 1]
            self._admit(child, heapq.nlargest(MORE_CANDIDATES, promising) + heapq.nlargest(MORE_CANDIDATES, free))

    def without_hopeless(self, steps: Sequence[Step]) -> list[Family]:
        """The families that these steps lead to, less the dear ones that a sample shows to be no better."""
        hopeless = set()
        if self._rough_scores:
            dear = [step for step in steps if step.adds and self.scores.numbers(*step.after) >= DEAR_FAMILY]
            pairs = batched(self._rough_scores.of([each for step in dear for each in step]), 2, strict=True)
            hopeless = {step for step, (before, after) in zip(dear, pairs, strict=True) if after <= before}
        return [step.after for step in steps if step not in hopeless]

    def _bar(self, child: int, parents: int, share: float) -> float:
        """This share of the penalty for giving the family one more parent, of two states."""
        return share * self.scores.penalty * self.scores.numbers(child, parents)

    def _promising(self, gains: Iterable[Gain], bars: Sequence[float]) -> dict[int, list[tuple[float, int]]]:
        """For each child, the variables that clear the bar, each after the margin by which it does."""
        promising = defaultdict(list)
        for child, variable, gain in gains:
            margin = gain - bars[child] * (self.columns.sizes[variable] - 1)
            if margin > 0 and self.allowed[child] >> variable & 1:
                promising[child].append((margin, variable))
        return promising

    def _admit(self, child: int, best: Iterable[tuple[float, int]]) -> None:
        for _, variable in best:
            self._sets[child] |= 1 << variable
            self._sets[variable] |= 1 << child
