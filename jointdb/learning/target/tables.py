"""Rewriting the target's score as conditional tables that give the same posterior.

Children first, each table takes the terms that mention its variable, and is normalised; the logs of its rows' totals
go on as a term over its parents, so nothing is lost. That leaves one freedom: a table may be multiplied by anything
that does not mention the target. It is used to keep each variable's distribution, and the target's, near the cases'.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import add, sub, truediv

from jointdb.engines.protocol import Engine
from jointdb.learning.target.descent import plus
from jointdb.learning.target.layout import Parents
from jointdb.learning.target.margins import Rows, conditionals, in_rows, shares
from jointdb.learning.target.terms import Axes, Column, Term, cell_count
from jointdb.model.table import strides

_SCALINGS = 12
_MOST_TILTS = 30
_LARGEST_TILT = 1.5
_NEAR_THE_PRIOR = 2e-5
_LEAST_LOG = -300


@dataclass(frozen=True)
class _Logs:
    axes: Axes
    values: Sequence[float]

    def over(self, family: Sequence[Column]) -> list[float]:
        """Its value in each cell of a table that has its variables, and perhaps others."""
        steps = dict(zip(self.axes, strides([axis.groups for axis in self.axes]), strict=True))
        places = [0]
        for column in family:
            axis = next((axis for axis in self.axes if axis.variable == column.variable), None)
            moves = [axis.group(state) * steps[axis] if axis else 0 for state in range(column.size)]
            places = [place + move for place in places for move in moves]
        return [self.values[place] for place in places]


def families_of(parents: Parents, columns: Sequence[Column], target: int) -> dict[int, list[Column]]:
    """The columns of each variable's table: its parents, of which the target is the last, and then itself."""
    return {
        child: [columns[variable] for variable in (*sorted(own, key=lambda parent: parent == target), child)]
        for child, own in parents.items()
    }


class Tables:
    def __init__(self, engine: Engine, coded: str, families: Mapping[int, Sequence[Column]], target: Column) -> None:
        """`families` has children before parents."""
        self._families, self._target = families, target
        self._children = [child for child, family in families.items() if target in family[:-1]]
        wanted = {}
        for child, family in families.items():
            others = [column for column in family[:-1] if column is not target]
            if child != target.variable:
                wanted["own", child] = [*others, family[-1]]
            if child in self._children:
                wanted["classes", child], wanted["given it", child] = [*others, target], [family[-1], target]
        found = conditionals(engine, coded, list(wanted.values())) if wanted else []
        self._margins = dict(zip(wanted, found, strict=True))
        self._balances: dict[int, list[float]] = {}

    def logs(self, terms: Sequence[Term], weights: Sequence[float]) -> dict[int, Sequence[float]]:
        """The log of each probability of each table."""
        scores = _scores(terms, weights, self._target)
        tilt = [0.0] * self._target.size
        tables = best = self._normalised(scores, tilt)
        if len(self._families[self._target.variable]) > 1 or not self._children:
            return tables
        gap, rate = self._gap(tables), 1.0
        for _ in range(_MOST_TILTS):  # Steps as long as the last one suggests (Barzilai and Borwein).
            if self._distance(best) < _NEAR_THE_PRIOR:
                break
            moved = [max(-_LARGEST_TILT, min(each, _LARGEST_TILT)) for each in plus(tilt, rate, gap)]
            tables = self._normalised(scores, moved)
            best = min(best, tables, key=self._distance)
            step, closed = list(map(sub, moved, tilt, strict=True)), list(map(sub, gap, self._gap(tables), strict=True))
            if math.sumprod(step, closed) <= 0:
                break
            tilt, gap, rate = moved, self._gap(tables), math.sumprod(step, closed) / math.sumprod(closed, closed)
        return best

    def _gap(self, tables: Mapping[int, Sequence[float]]) -> list[float]:
        """How far the log of the target's prior in the cases is above that in the tables, less the mean of that."""
        gaps = list(map(sub, map(math.log, shares(self._target.counts)), tables[self._target.variable], strict=True))
        return [gap - sum(gaps) / len(gaps) for gap in gaps]

    def _distance(self, tables: Mapping[int, Sequence[float]]) -> float:
        return math.dist(shares(self._target.counts), list(map(math.exp, tables[self._target.variable])))

    def _normalised(self, scores: Sequence[_Logs], tilt: Sequence[float]) -> dict[int, Sequence[float]]:
        """The tables, in which the states that go with each class are favoured by its `tilt`."""
        tables: dict[int, Sequence[float]] = {}
        for child, family in self._families.items():
            axes, size = tuple(column.axis for column in family), family[-1].size
            if child != self._target.variable and child not in self._children:
                tables[child] = [math.log(share) for row in self._margins["own", child] for share in row]
                continue
            taken = [score for score in scores if any(axis.variable == child for axis in score.axes)]
            logs = [0.0] * cell_count(axes)
            for score in taken:
                logs = list(map(add, logs, score.over(family), strict=True))
            if child in self._children:
                if child not in self._balances:
                    self._balances[child] = self._balance(child, logs)
                favour = [math.sumprod(tilt, row) for row in self._margins["given it", child]]
                logs = list(
                    map(
                        add,
                        map(add, logs, self._balances[child], strict=True),
                        favour * (len(logs) // size),
                        strict=True,
                    )
                )
            rows = in_rows(logs, size)
            totals = list(map(_log_total, rows))
            tables[child] = [each - total for row, total in zip(rows, totals, strict=True) for each in row]
            scores = [score for score in scores if all(score is not other for other in taken)]
            if taken and child != self._target.variable:
                scores = [*scores, _Logs(axes[:-1], totals)]
        return tables

    def _balance(self, child: int, logs: Sequence[float]) -> list[float]:
        """What to add to a child's logs so that, over all the classes, its states are as common as in the cases."""
        size, classes = self._families[child][-1].size, self._target.size
        blocks = in_rows(logs, size * classes)
        balance = []
        for block, own, mix in zip(blocks, self._margins["own", child], self._margins["classes", child], strict=True):
            rows = [[math.exp(max(each - max(row), _LEAST_LOG)) for each in row] for row in in_rows(block, size)]
            balance += list(map(math.log, _scaling(rows, mix, own))) * classes
        return balance


def _scaling(rows: Rows, mix: Sequence[float], wanted: Sequence[float]) -> Sequence[float]:
    """Factors for the columns, after which the rows, normalised and mixed, give the wanted shares (Sinkhorn)."""
    columns, factors = list(zip(*rows, strict=True)), wanted
    for _ in range(_SCALINGS):
        weights = list(map(truediv, mix, [math.sumprod(row, factors) for row in rows], strict=True))
        factors = list(map(truediv, wanted, [math.sumprod(column, weights) for column in columns], strict=True))
    return factors


def _scores(terms: Sequence[Term], weights: Sequence[float], target: Column) -> list[_Logs]:
    """Each term as a table over its axes and the target."""
    of_shapes = iter(in_rows(weights, target.size))
    scores = []
    for term in terms:
        cells = [[0.0] * target.size for _ in range(cell_count(term.axes))]
        for _, shape in term.shapes:
            own = next(of_shapes)
            for cell, value in shape.items():
                cells[cell] = plus(cells[cell], value, own)
        scores.append(_Logs((*term.axes, target.axis), [score for cell in cells for score in cell]))
    return scores


def _log_total(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(each - top) for each in logs))
