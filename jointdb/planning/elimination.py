"""Orders from variable elimination, which on tangled models beat greedy pairing by orders of magnitude."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from jointdb.planning.plan import Shape, Space

_CROWDED = 64
"""With more neighbours than this a variable waits, unscored, which keeps a hub from taking quadratic time."""


def by_elimination(
    shapes: Sequence[Shape], space: Space, outputs: frozenset[int], least_fill: bool
) -> list[tuple[int, int]]:
    """Sum out next the variable that makes the smallest table; or, with `least_fill`, the fewest new links."""
    merger = _Merger(shapes, space)
    neighbours: dict[int, set[int]] = defaultdict(set)
    for shape in shapes:
        for variable in shape.scope:
            neighbours[variable] |= shape.scope - {variable}

    def score(variable: int) -> tuple[float, float, int]:
        near = neighbours[variable]
        if len(near) > _CROWDED:
            return math.inf, len(near), variable
        fill = sum([len(near - neighbours[other]) - 1 for other in near]) if least_fill else 0
        return fill, space.size(near) * space.sizes[variable], variable

    scores = {variable: score(variable) for variable in neighbours if variable not in outputs}
    waiting = sorted(scores.values())
    while waiting:
        best = heapq.heappop(waiting)
        if scores.get(variable := best[2]) == best:
            del scores[variable]
            merger.eliminate(variable)
            for other in (near := neighbours.pop(variable)):
                neighbours[other] |= near
                neighbours[other] -= {other, variable}
            for other in near.difference(outputs):
                scores[other] = score(other)
                heapq.heappush(waiting, scores[other])
    merger.merge(list(merger.scopes))
    return merger.pairs


class _Merger:
    """Records the pairs that multiply groups of nodes."""

    def __init__(self, shapes: Sequence[Shape], space: Space) -> None:
        self.space, self.count = space, len(shapes)
        self.pairs: list[tuple[int, int]] = []
        self.scopes = {node: shape.scope for node, shape in enumerate(shapes)}
        self.holders: dict[int, list[int]] = defaultdict(list)
        for node, shape in enumerate(shapes):
            for variable in shape.scope:
                self.holders[variable].append(node)

    def eliminate(self, variable: int) -> None:
        holders = [node for node in self.holders.pop(variable) if node in self.scopes]
        product = self.merge(holders)
        self.scopes[product] -= {variable}
        for other in self.scopes[product] if len(holders) > 1 else ():
            self.holders[other].append(product)

    def merge(self, nodes: Collection[int]) -> int:
        """The two smallest go first, which among equals makes a balanced tree."""
        waiting = sorted((self.space.size(self.scopes[node]), node) for node in nodes)
        while len(waiting) > 1:
            (_, left), (_, right) = heapq.heappop(waiting), heapq.heappop(waiting)
            product = self.count + len(self.pairs)
            self.pairs.append((left, right))
            self.scopes[product] = self.scopes.pop(left) | self.scopes.pop(right)
            heapq.heappush(waiting, (self.space.size(self.scopes[product]), product))
        return waiting[0][1]
