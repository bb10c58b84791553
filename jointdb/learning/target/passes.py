"""The passes over the cases that fit the weights. Each is one statement for all the trials."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from jointdb.learning.target.folds import Folds, on_a_grid
from jointdb.learning.target.terms import Term, cell_count, cell_sql
from jointdb.sql.text import balanced, double

_LARGEST_SCORE = 10_000

Weights = Sequence[float]
"""Of one trial: for each shape of each of its terms in turn, a number for each class."""


@dataclass(frozen=True)
class HeldOut:
    """Sums over the held-out cases."""

    cases: float
    loss: float
    right: float


class Passes:
    """Its working tables last as long as the scope that it is made in. The first term of each trial is the constant.

    Shapes and cells are numbered through all the trials. `entries` says which cells each case falls in, and `basis`
    what value each shape has in each cell.
    """

    def __init__(self, folds: Folds, terms: Sequence[Sequence[Term]]) -> None:
        self._folds, self._engine, self._classes = folds, folds.engine, range(folds.classes)
        self._first_shapes = [0, *accumulate(sum(len(term.shapes) for term in own) for own in terms)]
        basis: list[tuple[int, int, float]] = []
        entries, first_cell, number = [], 0, 0
        for trial, own in enumerate(terms):
            cells = []
            for term in own:
                for _, shape in term.shapes:
                    basis += [(number, first_cell + cell, value) for cell, value in shape.items()]
                    number += 1
                cells.append(cell_sql(term.axes, first_cell))
                first_cell += cell_count(term.axes)
            spread = self._engine.dialect.spread({"cell": cells})
            entries.append(f"SELECT slot, {spread} FROM {folds.table} WHERE trial = {trial}")
        self._basis = self._engine.upload({"shape": "INTEGER", "cell": "INTEGER", "v": "DOUBLE"}, basis)
        self._entries = self._engine.keep(
            f"SELECT * FROM ({' UNION ALL '.join(entries)}) AS entries WHERE cell IS NOT NULL"
        )

    def slopes(self, weights: Sequence[Weights]) -> list[tuple[float, list[float]]]:
        """Each trial's log loss on the cases that it fits, and the gradient of that."""
        by_class = [f"n * (p{k} - {_is_class(k)})" for k in self._classes]
        sums = self._by_shape(weights, ["n * loss", *by_class], "v")
        # The constant is 1 for every case, so its sum of the losses is the whole.
        return [(own[0][0], [slope for row in own for slope in row[1:]]) for own in sums]

    def curvatures(self, weights: Sequence[Weights]) -> list[list[float]]:
        """The second derivative of each trial's log loss by each weight."""
        sums = self._by_shape(weights, [f"n * p{k} * (1 - p{k})" for k in self._classes], "v * v")
        return [[curvature for row in own for curvature in row] for own in sums]

    def residuals(self, weights: Sequence[Weights]) -> str:
        """A SELECT of the fitted cases with `r0`, `r1`, ...: whether it is of each class, less the probability."""
        residuals = self._each(lambda k: f"{_is_class(k)} - p{k} AS r{k}")
        return f"SELECT *, {residuals} FROM ({self._posteriors(self._scores(weights))}) AS fitted WHERE n > 0"

    def held_out(
        self, weights: Sequence[Weights], prior: Sequence[float], sharpnesses: Sequence[float], cases: str = "held"
    ) -> Mapping[float, HeldOut]:
        """How the held-out cases fare when their scores' distance from the log of the prior is multiplied.

        `cases` is SQL for how many of a row's cases to judge on.
        """
        exact = self._folds.exact
        with self._engine.scope():
            spread = self._engine.dialect.spread({"sharpness": list(map(double, sharpnesses))})
            scaled = self._each(lambda k: f"sharpness * s{k} + (1 - sharpness) * {double(math.log(prior[k]))} AS s{k}")
            repeated = f"SELECT *, {spread} FROM ({self._scores(weights)}) AS scored WHERE {cases} > 0"
            scores = f"SELECT y, {cases} AS held, sharpness, {scaled} FROM ({repeated}) AS repeated"
            best = f"CASE {' '.join(f'WHEN s{k} = top THEN {k}' for k in self._classes)} END"
            rows = self._engine.fetch(
                f"SELECT sharpness, sum({exact('held')}), sum({exact('held * loss')}), "
                f"sum({exact(f'CASE WHEN y = {best} THEN held ELSE 0e0 END')}) "
                f"FROM ({self._posteriors(scores)}) AS judged GROUP BY sharpness ORDER BY sharpness"
            )
        return {sharpness: HeldOut(cases, loss, right) for sharpness, cases, loss, right in rows}

    def _by_shape(self, weights: Sequence[Weights], terms: Sequence[str], factor: str) -> list[list[Sequence[float]]]:
        """For each trial and shape, the sums over the cases of each term times a factor made of the shape's value."""
        exact, numbers = self._folds.exact, range(len(terms))
        with self._engine.scope():
            of_cases = ", ".join(f"{exact(term)} AS t{at}" for at, term in enumerate(terms))
            of_shapes = ", ".join(f"sum({exact(f'{factor} * t{at}')})" for at in numbers)
            rows = self._engine.fetch(
                f"SELECT shape, {of_shapes} "
                f"FROM (SELECT cell, {', '.join(f'sum(t{at}) AS t{at}' for at in numbers)} FROM {self._entries} AS e "
                f"JOIN (SELECT slot, {of_cases} FROM ({self._posteriors(self._scores(weights))}) AS fitted) AS cases "
                f"USING (slot) GROUP BY cell) AS cells JOIN {self._basis} AS b USING (cell) GROUP BY shape"
            )
        sums: list[Sequence[float]] = [[0.0] * len(terms)] * self._first_shapes[-1]
        for row in rows:
            sums[row[0]] = row[1:]
        return [sums[first:after] for first, after in pairwise(self._first_shapes)]

    def _scores(self, weights: Sequence[Weights]) -> str:
        """A SELECT of the folds' rows with each class's score: `s0`, `s1`, ..."""
        flat, classes = [weight for own in weights for weight in own], len(self._classes)
        table = self._engine.upload(
            {"shape": "INTEGER"} | {f"w{k}": "DOUBLE" for k in self._classes},
            list(zip(range(len(flat) // classes), *(flat[k::classes] for k in self._classes), strict=True)),
        )
        of_cells = self._each(lambda k: f"sum({on_a_grid(f'v * w{k}', _LARGEST_SCORE)}) AS s{k}")
        return (
            f"SELECT * FROM (SELECT slot, {self._each(lambda k: f'sum(s{k}) AS s{k}')} FROM {self._entries} AS e JOIN "
            f"(SELECT cell, {of_cells} FROM {self._basis} AS b JOIN {table} AS w USING (shape) GROUP BY cell) AS cells "
            f"USING (cell) GROUP BY slot) AS scores JOIN {self._folds.table} AS folds USING (slot)"
        )

    def _posteriors(self, scores: str) -> str:
        """The same rows with each class's probability `p0`, `p1`, ..., the `top` score and the `loss`."""
        topped = f"SELECT *, greatest({self._each(lambda k: f's{k}')}) AS top FROM ({scores}) AS scores"
        raised = f"SELECT *, {self._each(lambda k: f'exp(s{k} - top) AS e{k}')} FROM ({topped}) AS topped"
        summed = f"SELECT *, {balanced([f'e{k}' for k in self._classes], '+')} AS total FROM ({raised}) AS raised"
        own_score = f"CASE y {' '.join(f'WHEN {k} THEN s{k}' for k in self._classes)} END"
        shares = self._each(lambda k: f"e{k} / total AS p{k}")
        return f"SELECT *, {shares}, ln(total) + top - {own_score} AS loss FROM ({summed}) AS summed"

    def _each(self, item: Callable[[int], str]) -> str:
        return ", ".join(map(item, self._classes))


def _is_class(k: int) -> str:
    return f"CASE WHEN y = {k} THEN 1e0 ELSE 0e0 END"
