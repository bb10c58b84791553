"""A plan: the order in which factors are multiplied and variables summed out, with estimated sizes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jointdb.planning.cost import price

NOTHING: frozenset[int] = frozenset()
_HUGE = 1e100


class Shape(NamedTuple):
    """All that the planner sees of a factor."""

    scope: frozenset[int]
    density: float = 1.0
    """The share of its combinations that have a row."""
    observed: frozenset[int] = NOTHING
    """The columns of a case table that it depends on."""


@dataclass(frozen=True)
class Space:
    """The sizes that a plan is priced with."""

    sizes: Sequence[float]
    """The number of states of each variable; for one in `thinned`, the mean number that a case leaves open."""
    cases: float = 1
    patterns: Mapping[int, float] = field(default_factory=dict)
    """Roughly how many different values each column of the case table holds."""
    thinned: frozenset[int] = NOTHING
    lists: bool = True
    """Whether a dense step may run as inner products of lists."""
    both_ways: bool = False
    """Whether the order should suit a backward pass as well. Not for cases."""
    shallow: bool = False
    """Whether a few more rows are worth fewer levels, as they are in a loop."""
    blocks: float = 1
    """How many times the steps over cases are run, each time for `cases` more."""

    def size(self, scope: Iterable[int]) -> float:
        return min(_HUGE, math.prod(map(self.sizes.__getitem__, scope), start=1.0))

    def copies(self, observed: frozenset[int]) -> float:
        """How many distinct combinations of these columns the cases have: a step runs once for each."""
        return min(self.cases, math.prod(map(self.patterns.__getitem__, observed), start=1.0)) if observed else 1


class PlanNode(NamedTuple):
    """A factor, or a step: the product of `left` and `right`, summed over whatever is not in `scope`."""

    scope: frozenset[int]
    density: float
    observed: frozenset[int]
    rows: float
    left: int = -1
    right: int = -1
    joined: float = 0
    """The rows of the product, before summing."""
    cost: float = 0
    """Nanoseconds, roughly."""
    dense: bool = False

    @property
    def shape(self) -> Shape:
        return Shape(self.scope, self.density, self.observed)


class Plan:
    """A growing list of nodes, each after its operands. It starts with the factors and `unit`, the constant 1."""

    def __init__(self, shapes: Sequence[Shape], space: Space) -> None:
        self.space = space
        self.nodes: list[PlanNode] = []
        for shape in shapes:
            self.leaf(shape)
        self.unit = self.leaf(Shape(NOTHING))
        self.root = self.unit
        """The end of the forward pass."""
        self.order: Sequence[tuple[int, int]] = ()
        """What the search found, from which another search over the same factors can start."""
        self.first_max = 0
        """In a plan for explanations, the steps from here on maximise rather than sum."""

    def leaf(self, shape: Shape) -> int:
        rows = self.space.copies(shape.observed) * self.space.size(shape.scope) * shape.density
        self.nodes.append(PlanNode(*shape, rows))
        return len(self.nodes) - 1

    def step(self, left: int, right: int, scope: frozenset[int], observed: frozenset[int] | None = None) -> int:
        """Add a step. Its result depends on all its operands' columns, unless it adds cases up to fewer `observed`."""
        space, a, b = self.space, self.nodes[left], self.nodes[right]
        if a.rows < b.rows:
            left, right, a, b = right, left, b, a  # The right operand is the one that a join holds in memory.
        together, involved = a.scope | b.scope, a.observed | b.observed
        copies, size, whole = space.copies(involved), space.size(scope), space.size(together)
        cost, density, dense = price(a.rows, a.density, b.rows, b.density, copies * size, whole / size, space.lists)
        if dense and not together - scope <= (a.scope & b.scope) - space.thinned:
            cost, density, dense = price(a.rows, a.density, b.rows, b.density, copies * size, whole / size, False)
        observed = involved if observed is None else observed
        rows, joined = space.copies(observed) * size * density, copies * whole * a.density * b.density
        self.nodes.append(PlanNode(scope, density, observed, rows, left, right, joined, cost, dense))
        return len(self.nodes) - 1

    def resized(self, space: Space) -> Plan:
        """The same steps, priced for other cases."""
        plan = Plan([node.shape for node in self.nodes[: self.unit]], space)
        for node in self.nodes[self.unit + 1 :]:
            if node.left < 0:
                plan.leaf(node.shape)
            else:
                plan.step(node.left, node.right, node.scope, node.observed)
        plan.root, plan.order = self.root, self.order
        return plan

    def cost_in(self, space: Space, step: PlanNode) -> float:
        """What one step would cost for other cases."""
        plan = Plan([self.nodes[operand].shape for operand in (step.left, step.right)], space)
        return plan.nodes[plan.step(0, 1, step.scope)].cost

    def summed(self, step: int) -> frozenset[int]:
        """The variables that a step sums out."""
        node = self.nodes[step]
        return (self.nodes[node.left].scope | self.nodes[node.right].scope) - node.scope

    def operands(self, steps: Iterable[int]) -> set[int]:
        return {operand for step in steps for operand in (self.nodes[step].left, self.nodes[step].right)}

    def per_case(self, steps: Iterable[int]) -> list[int]:
        """Those of these steps that read the cases."""
        nodes = self.nodes
        return [step for step in steps if nodes[nodes[step].left].observed or nodes[nodes[step].right].observed]

    @property
    def forward(self) -> range:
        return range(self.unit + 1, self.root + 1)

    @property
    def backward(self) -> list[int]:
        return [step for step in range(self.root + 1, len(self.nodes)) if self.nodes[step].left >= 0]

    @property
    def seconds(self) -> float:
        return sum(node.cost for node in self.nodes) / 1e9

    @property
    def largest(self) -> float:
        """The rows of the largest node, for one case."""
        return max(node.rows / self.space.copies(node.observed) for node in self.nodes)
