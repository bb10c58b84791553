"""The BIC of a family, which is a variable and its parents, as its gain over the variable alone.

A family with blanks is judged on the rows that show all its variables, scaled up to all the cases. A blank is never a
state, since columns that are blank together would then seem to depend on each other.
"""

import math
from collections.abc import Sequence

from jointdb.learning.search.bits import members
from jointdb.learning.search.columns import Columns
from jointdb.learning.search.counting import UNITS, Counts, Term

MOST_CELLS = 1_000_000
"""The largest table that the search gives a variable."""
_CASES_TO_A_CELL = 20
"""With fewer, a test would take real dependence for chance."""

Family = tuple[int, int]
"""A child, and the set of its parents."""


class Scores:
    """Scores are whole numbers: see `UNITS`."""

    def __init__(self, columns: Columns, penalty: int | None = None) -> None:
        """A sample may be given the `penalty` of all the cases, since scores are reckoned for each case."""
        self.columns = columns
        self.counts = Counts(columns)
        self.nat = UNITS / columns.total
        self.penalty = penalty or max(1, round(self.nat * math.log(max(columns.total, 2)) / 2))
        """For each free number in a table."""

    def of(self, families: Sequence[Family]) -> list[int]:
        self.counts.count(
            term
            for child, parents in families
            for term in (*self._terms(child, parents, parents), *self._terms(child, 0, parents))
        )
        return [self._score(child, parents) for child, parents in families]

    def with_idle_parents(self, families: Sequence[Family], required: Sequence[int]) -> set[Family]:
        """The families with blanks that would score as well, on the same rows, without one of their parents.

        Scores from different rows differ by chance, and that alone must not earn an edge.
        """
        trials = [
            (child, parents, parents ^ 1 << parent)
            for child, parents in families
            if parents & self.columns.gappy
            for parent in members(parents & ~required[child])
        ]
        self.counts.count(term for child, parents, fewer in trials for term in self._terms(child, fewer, parents))
        return {
            (child, parents)
            for child, parents, fewer in trials
            if self._net(child, fewer, parents) >= self._net(child, parents, parents)
        }

    def independent(self, trials: Sequence[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
        """The trials, each a child, a set and another variable, in which the other adds no more than chance would."""
        self.counts.count(
            term
            for child, given, other in trials
            for parents in (given | 1 << other, given)
            for term in self._terms(child, parents, given | 1 << other)
        )
        return [trial for trial in trials if self._adds_nothing(*trial)]

    def standard_error(self, child: int, parents: int, score: int) -> float:
        """How far a family's score is likely to be from the one that it would have with no blanks."""
        share = self._share(parents | 1 << child)
        # A log-likelihood ratio has a variance of about twice its mean.
        return math.sqrt(2 * max(score, 0) * self.nat * (1 / share - 1)) if 0 < share < 1 else 0

    def bic(self, parents: Sequence[int]) -> float:
        """Of a whole graph, in nats."""
        self.of(list(enumerate(parents)))
        return sum(self._scaled(self._net(c, own, own), own | 1 << c) for c, own in enumerate(parents)) / self.nat

    def room(self, child: int, parents: int) -> float:
        """The most states that one more parent could have: with more, even a perfect fit would not pay."""
        numbers = self.numbers(child, parents)
        if not numbers:
            return 0
        affordable = 1 + self._entropy_left(child, parents) / (self.penalty * numbers)
        return min(affordable, MOST_CELLS / self._rows(parents) / self.columns.sizes[child])

    def numbers(self, child: int, parents: int) -> int:
        """How many free numbers the family's table has."""
        return self._rows(parents) * max(0, self.columns.sizes[child] - 1)

    def _adds_nothing(self, child: int, given: int, other: int) -> bool:
        """By chance alone, the gain has a mean and a variance of half the numbers that it adds."""
        both = given | 1 << other
        cells = self._rows(both | 1 << child)
        if self._share(both | 1 << child) * self.columns.total < _CASES_TO_A_CELL * cells:
            return False
        chance = (self.numbers(child, both) - self.numbers(child, given)) / 2
        return self._fit(child, both, both) - self._fit(child, given, both) < self.nat * (
            chance + 3 * math.sqrt(chance)
        )

    def _rows(self, parents: int) -> int:
        return math.prod([self.columns.sizes[parent] for parent in members(parents)])

    def _entropy_left(self, child: int, parents: int) -> int:
        return -self._scaled(self._fit(child, parents, parents), parents | 1 << child)

    def _terms(self, child: int, parents: int, among: int) -> tuple[Term, Term]:
        shown = (among | 1 << child) & self.columns.gappy
        return (parents | 1 << child, shown), (parents, shown)

    def _fit(self, child: int, parents: int, among: int) -> int:
        """The log-likelihood of the child given its parents, in the rows that show it and all of `among`."""
        together, apart = self._terms(child, parents, among)
        return self.counts.sums[together] - self.counts.sums[apart]

    def _net(self, child: int, parents: int, among: int) -> int:
        return self._fit(child, parents, among) - self.penalty * self.numbers(child, parents)

    def _share(self, variables: int) -> float:
        """Of the cases, those that show all these variables."""
        shown = variables & self.columns.gappy
        return self.counts.cases.get(shown, 0) / self.columns.total if shown else 1

    def _scaled(self, amount: int, variables: int) -> int:
        share = self._share(variables)
        return round(amount / share) if 0 < share < 1 else amount

    def _score(self, child: int, parents: int) -> int:
        return self._scaled(self._net(child, parents, parents) - self._net(child, 0, parents), parents | 1 << child)
