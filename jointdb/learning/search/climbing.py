"""The search for the graph with the best BIC. Three steps take turns:

1. Screening finds a few more candidates that might be parents of each variable.
2. The families that are in use, or one move from it, are scored with each candidate more and each parent fewer.
3. The order of the variables is improved and shaken, on the scores that are known.

Every amount of effort is a count and never a time, so the result is the same on any machine.
"""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

from jointdb.learning.search.bits import EVERY_VARIABLE, members
from jointdb.learning.search.blanks import charge_doubtful_edges
from jointdb.learning.search.candidates import Candidates, Step
from jointdb.learning.search.families import Families
from jointdb.learning.search.orders import Order
from jointdb.learning.search.scores import Family, Scores
from jointdb.model.graph import topological_order

ROUNDS = (2, 2, 2, 0)
"""The rounds of shaking in each stage. Every stage follows a screening."""
SAMPLE_CASES, MOST_SAMPLED_CELLS = 30_000, 3_000
"""Where cases are many, the search runs on so many first, and then from that result on them all. Not so if three
variables have more combinations than this: a sample cannot afford such tables, and would give a bad start."""
SHAKES = 4
"""For each variable, in one round."""
MOST_SHAKES, ROWS_FOR_ONE_MORE = 300, 10
"""In one round. Where there are few rows to count, shaking would otherwise take most of the time."""
MOST_TURNS = 3
"""Edges that one shake turns."""
FEW_VARIABLES = 16
"""With no more, every two parents are tried together, which finds an effect that neither shows alone."""

_PAIRS_SHARE, _SAMPLES_SHARE = 0.2, 0.25

Part = Callable[[float, float], AbstractContextManager[None]]
"""Marks the work inside as this part of the whole, for a progress bar."""


def best_parents(families: Families, seed: int, part: Part) -> list[int]:
    """Each variable's set of parents."""
    chance, columns = random.Random(seed), families.scores.columns
    if columns.are_many and math.prod(sorted(columns.sizes)[-3:]) <= MOST_SAMPLED_CELLS:
        with part(0, _SAMPLES_SHARE), columns.engine.scope():
            rough = _from_nothing(Families(Scores(columns.sample(SAMPLE_CASES)), families.rules), chance, part)
        with part(_SAMPLES_SHARE, 1):
            families.add(enumerate(rough.parents))
            order = _Search(families, rough.sequence, chance).run(part)
    else:
        order = _from_nothing(families, chance, part)
    families.refund_charges()
    return Order(families, order.sequence).parents


def _from_nothing(families: Families, chance: random.Random, part: Part) -> Order:
    variables, required = families.scores.columns.variables, families.rules.required
    shuffled = chance.sample(variables, len(variables))
    search = _Search(families, topological_order({child: members(required[child]) for child in shuffled}), chance)
    with part(0, _PAIRS_SHARE):
        search.candidates.screen_pairs()
        if len(variables) <= FEW_VARIABLES:
            search.try_all_pairs()
    with part(_PAIRS_SHARE, 1):
        return search.run(part)


class _Search:
    def __init__(self, families: Families, sequence: Sequence[int], chance: random.Random) -> None:
        self.families, self.required, self.chance = families, families.rules.required, chance
        self.variables = families.scores.columns.variables
        self.order = Order(families, sequence)
        self.candidates = Candidates(families)
        self.tried: dict[Family, int] = {}
        """For a family, the candidates that have been added to it."""

    def run(self, part: Part) -> Order:
        for stage, rounds in enumerate(ROUNDS):
            with part(stage / len(ROUNDS), (stage + 1) / len(ROUNDS)):
                if stage or not self.candidates.has_screened:
                    self.candidates.screen(self.order)
                self.settle()
                for _ in range(rounds):
                    self.shake()
        return self.order

    def try_all_pairs(self) -> None:
        families, allowed = self.families, self.families.rules.allowed
        singles = [
            (child, required | 1 << variable)
            for child, required in enumerate(self.required)
            for variable in families.additions(child, required, members(allowed[child] & ~required))
        ]
        grown = families.add(singles)
        grown |= families.add(
            (child, parents | 1 << variable)
            for child, parents in singles
            for variable in families.additions(child, parents, members(allowed[child] & ~parents))
        )
        self.order.refresh(grown)

    def settle(self) -> None:
        """Score the families near the order and improve it, until that finds nothing new."""
        everywhere = True
        while self._explore(self.order.alternatives(everywhere)) or self._doubt():
            everywhere = False

    def shake(self) -> None:
        """One round of shaking, and then scoring of the families that it led to."""
        score = self.order.score
        tried: list[Family] = []
        most = MOST_SHAKES + self.families.scores.columns.rows // ROWS_FOR_ONE_MORE
        for _ in range(min(SHAKES * len(self.variables), most)):
            tried += self.order.shake(self.chance, self.chance.randint(1, MOST_TURNS))
        self._explore(dict.fromkeys(tried, EVERY_VARIABLE))
        if self.order.score > score:
            self.settle()

    def _doubt(self) -> bool:
        """Returns whether any edge was found that blanks may have made."""
        ends = charge_doubtful_edges(self.families, self.order.parents)
        self.order.refresh(ends)
        return bool(ends)

    def _explore(self, families: Mapping[Family, int]) -> bool:
        """Score the neighbours of these families. Returns whether that gave any variable a new choice."""
        self.candidates.follow(self.order)
        steps = [
            Step(family, near) for family in sorted(families) for near in self._neighbours(*family, families[family])
        ]
        grown = self.families.add(self.candidates.without_hopeless(steps))
        self.order.refresh(grown)
        return bool(grown)

    def _neighbours(self, child: int, parents: int, available: int) -> Iterator[Family]:
        """The family with one parent fewer or one of the available candidates more, if that has not been tried."""
        if parents not in self.families.scored[child]:
            return  # The child would come before a parent that it must have.
        if (child, parents) not in self.tried:
            self.tried[child, parents] = parents
            for parent in members(parents & ~self.required[child]):
                yield child, parents ^ 1 << parent
        if new := self.candidates.of(child) & available & ~self.tried[child, parents]:
            self.tried[child, parents] |= new
            for variable in self.families.additions(child, parents, members(new)):
                yield child, parents | 1 << variable
