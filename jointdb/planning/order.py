"""Choosing the order of the forward pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import cotengrust

from jointdb.planning.anneal import Pairs, anneal, total_cost
from jointdb.planning.plan import NOTHING, Plan, Shape, Space

_TRIAL_COST_PER_FACTOR = 8_000
_SEARCH_SHARE = 0.08
"""The share of a plan's estimated time that is spent on greedy trials."""
_MOST_TRIALS = 128
_MOST_SEARCH = 1e9


def plan_sum(shapes: Sequence[Shape], space: Space, keep: Iterable[int], first: Pairs = (), passes: float = 1) -> Plan:
    """Multiply all the factors, and sum out every variable but `keep`.

    The factors paired in `first` are multiplied before all else. `passes` says how many times over the plan will be
    run, and so how much search is worth while.
    """
    builder = _Builder(shapes, space, frozenset(keep), passes)
    paired = {factor for pair in first for factor in pair}
    nodes = [builder.join(*pair) for pair in first]
    nodes += [builder.reduce(factor) for factor in range(len(shapes)) if factor not in paired]
    return builder.finish(builder.contract(nodes))


def plan_max(shapes: Sequence[Shape], space: Space, maximised: frozenset[int]) -> Plan:
    """Sum out every variable but `maximised`, and only then maximise over those."""
    builder = _Builder(shapes, space, maximised, passes=1)
    nodes = [builder.contract([builder.reduce(factor) for factor in group]) for group in _linked(shapes, maximised)]
    builder.plan.first_max = len(builder.plan.nodes)
    builder.plan.space = Space(space.sizes, lists=False)
    builder.keep = NOTHING
    root = builder.contract([builder.reduce(node) for node in nodes])
    return builder.finish(root if root >= builder.plan.first_max else builder.join(root, builder.plan.unit))


def _linked(shapes: Sequence[Shape], ignored: frozenset[int]) -> list[list[int]]:
    """The groups of factors that share variables other than `ignored`."""
    holders = defaultdict(list)
    for factor, shape in enumerate(shapes):
        for variable in shape.scope - ignored:
            holders[variable].append(factor)
    groups, seen = [], set()
    for start in range(len(shapes)):
        if start not in seen:
            seen.add(start)
            group = [start]
            for factor in group:
                for variable in sorted(shapes[factor].scope):
                    fresh = [other for other in holders.pop(variable, ()) if other not in seen]
                    seen.update(fresh)
                    group.extend(fresh)
            groups.append(group)
    return groups


class _Builder:
    """Adds steps to a plan, summing each variable out as soon as no other factor holds it."""

    def __init__(self, shapes: Sequence[Shape], space: Space, keep: frozenset[int], passes: float) -> None:
        self.plan = Plan(shapes, space)
        self.keep = keep
        self.passes = passes
        self.holders = Counter(variable for shape in shapes for variable in shape.scope)

    def join(self, left: int, right: int) -> int:
        a, b, holders = self.plan.nodes[left].scope, self.plan.nodes[right].scope, self.holders
        for variable in a & b:
            holders[variable] -= 1
        return self.plan.step(left, right, frozenset([v for v in a | b if holders[v] > 1 or v in self.keep]))

    def reduce(self, node: int) -> int:
        """Sum out the variables that only this node holds."""
        private = any(self.holders[v] == 1 and v not in self.keep for v in self.plan.nodes[node].scope)
        return self.join(node, self.plan.unit) if private else node

    def contract(self, nodes: list[int]) -> int:
        """Multiply these nodes into one."""
        if len(nodes) < 2:
            return nodes[0] if nodes else self.plan.unit
        shapes = [Shape(*self.plan.nodes[node][:3]) for node in nodes]
        inside = Counter(variable for shape in shapes for variable in shape.scope)
        outputs = frozenset(v for v, count in inside.items() if v in self.keep or self.holders[v] > count)
        nodes = list(nodes)
        for left, right in _search(shapes, self.plan.space, outputs, self.passes):
            nodes.append(self.join(nodes[left], nodes[right]))
        return nodes[-1]

    def finish(self, root: int) -> Plan:
        self.plan.root = root if root > self.plan.unit else self.join(root, self.plan.unit)
        return self.plan


def _search(shapes: Sequence[Shape], space: Space, outputs: frozenset[int], passes: float) -> Pairs:
    """A good order, after a search whose length follows the plan's cost. It is seeded, and so repeatable."""
    if len(shapes) == 2:
        return [(0, 1)]
    pairs, products = _greedy(shapes, space, outputs, trials=1)
    trial_cost = _TRIAL_COST_PER_FACTOR * len(shapes)
    if 20 * products * space.cases * passes * _SEARCH_SHARE < 2 * trial_cost:
        return pairs
    cost = total_cost(shapes, space, outputs, pairs)
    tried, trials = 1, 2
    while trials <= _MOST_TRIALS and (tried + trials) * trial_cost < min(cost * passes * _SEARCH_SHARE, _MOST_SEARCH):
        for apart in {False, bool(space.patterns)}:
            other, _ = _greedy(shapes, space, outputs, trials, apart)
            cost, pairs = min((cost, pairs), (total_cost(shapes, space, outputs, other), other))
        tried, trials = tried + trials, trials * 4
    return anneal(shapes, space, outputs, pairs, cost, passes)


def _greedy(
    shapes: Sequence[Shape], space: Space, outputs: frozenset[int], trials: int, findings_apart: bool = False
) -> tuple[list[tuple[int, int]], float]:
    """The best of some randomised greedy orders, and its number of products if every table were full.

    With `findings_apart`, each column of findings counts as a dimension, which favours bringing them together late.
    """
    sizes = {_letter(v): space.sizes[v] for shape in shapes for v in shape.scope}
    inputs = [[_letter(v) for v in sorted(shape.scope)] for shape in shapes]
    output = [_letter(v) for v in sorted(outputs)]
    if findings_apart:
        letters = {column: _letter(len(space.sizes) + column) for shape in shapes for column in shape.findings}
        sizes |= {letter: space.patterns[column] ** 0.5 for column, letter in letters.items()}
        output += letters.values()
        for letters_in, shape in zip(inputs, shapes, strict=True):
            letters_in += [letters[column] for column in sorted(shape.findings)]
    plain: dict[str, Any] = {"costmod": (1.0, 1.0), "temperature": (1e-3, 1e-3)} if trials == 1 else {}
    path, log_products = cotengrust.optimize_random_greedy_track_flops(
        inputs, output, sizes, ntrials=trials, seed=trials, use_ssa=True, **plain
    )
    nodes, pairs = list(range(len(shapes))), []
    for operands in path:
        result = nodes[operands[0]]
        for operand in operands[1:]:
            pairs.append((result, nodes[operand]))
            result = len(shapes) + len(pairs) - 1
        nodes.append(result)
    return pairs, 10 ** min(log_products, 100)


def _letter(variable: int) -> str:
    """cotengrust names each dimension by one character; these lie above the surrogates."""
    return chr(0xE000 + variable)
