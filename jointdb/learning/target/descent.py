"""The search for the lowest point of a convex function, by L-BFGS. The caller works out the function."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul, sub

_MEMORY = 5
_FIRST_STEP = 0.3
_SETTLED = 3e-5


@dataclass(frozen=True)
class _Move:
    step: Sequence[float]
    turn: Sequence[float]
    """How the gradient changed."""
    product: float


class Descent:
    """Evaluate the function at `proposal` and `tell` the outcome, until it `has_settled`. `point` is the best so far.

    >>> descent = Descent([0.0], [0.5])
    >>> while not descent.has_settled:
    ...     [x] = descent.proposal
    ...     descent.tell((x - 3) ** 2 + 1, [2 * (x - 3)])
    >>> round(descent.point[0], 6)
    3.0
    """

    def __init__(self, start: Sequence[float], scales: Sequence[float]) -> None:
        """`scales` are about the inverses of the second derivatives."""
        self.point = self.proposal = list(start)
        self.has_settled = False
        self._scales = scales
        self._value = 0.0
        self._gradient: Sequence[float] = ()
        self._moves: list[_Move] = []

    def tell(self, value: float, gradient: Sequence[float]) -> None:
        if self.has_settled:
            return
        if self._gradient:
            step = list(map(sub, self.proposal, self.point, strict=True))
            promised = -math.sumprod(self._gradient, step)
            self.has_settled = max(promised, abs(self._value - value)) <= _SETTLED * self._value
            if value > self._value - 1e-4 * promised:  # Too far: go back to the bottom of a parabola through both ends.
                share = promised / 2 / ((value - self._value + promised) or 1)
                self.proposal = plus(self.point, min(max(share, 0.1), 0.5), step)
                return
            turn = list(map(sub, gradient, self._gradient, strict=True))
            if (product := math.sumprod(step, turn)) > 1e-12:
                self._moves = [*self._moves, _Move(step, turn, product)][-_MEMORY:]
        self.point, self._value, self._gradient = self.proposal, value, gradient
        self.proposal = plus(self.point, -1, self._uphill())

    def _uphill(self) -> Sequence[float]:
        """The gradient, times the inverse of the curvature that the last moves have shown."""
        direction, shares = self._gradient, []
        for move in reversed(self._moves):
            shares.append(math.sumprod(move.step, direction) / move.product)
            direction = plus(direction, -shares[-1], move.turn)
        length = _FIRST_STEP
        if self._moves:
            last = self._moves[-1]
            length = last.product / math.sumprod(last.turn, map(mul, self._scales, last.turn, strict=True))
        direction = [length * scale * part for scale, part in zip(self._scales, direction, strict=True)]
        for move, share in zip(self._moves, reversed(shares), strict=True):
            direction = plus(direction, share - math.sumprod(move.turn, direction) / move.product, move.step)
        return direction


def plus(start: Sequence[float], times: float, step: Sequence[float]) -> list[float]:
    return [one + times * other for one, other in zip(start, step, strict=True)]
