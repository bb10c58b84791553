"""Choosing the order of the forward pass."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import cotengrust

from jointdb.planning.anneal import anneal, total_cost
from jointdb.planning.depth import shallower
from jointdb.planning.elimination import by_elimination
from jointdb.planning.plan import NOTHING, Plan, Shape, Space
from jointdb.planning.sweep import by_sweep
from jointdb.planning.tree import Pairs, is_affordable

_SEARCH_COST_PER_FACTOR = 150_000
"""Below this cost for each factor, a plan runs in less time than a better one would take to find."""
_PRODUCT_COST = 15
_MOST_PRODUCT_COST = 200
"""What a product costs at worst, with its share of a backward pass."""
_HOPELESS = 1e40
"""No search brings a plan of this cost within the limits, so its refusal need not wait for one."""
_SWEEP_MARGIN = 10
_TRIALS = 8
_POLISH = 0.15
"""How much of the usual annealing a stored order still gets."""
_RUNS_IN_A_LIFETIME = 100
_MOVES_AT_LOAD, _MORE_FOR_EACH_SECOND, _MOST_MOVES_AT_LOAD = 120_000, 100_000, 500_000

_Priced = tuple[float, list[tuple[int, int]]]


def plan_sum(
    shapes: Sequence[Shape], space: Space, keep: Iterable[int], first: Pairs = (), runs: float = 1, known: Pairs = ()
) -> Plan:
    """Multiply all the factors, and sum out every variable but `keep`.

    The factors paired in `first` are multiplied before all else. `runs` says how many times over the plan will be
    run, and so how much search is worth while. `known` is an order of these factors that was found earlier.
    """
    builder = _Builder(shapes, space, frozenset(keep), runs)
    paired = {factor for pair in first for factor in pair}
    nodes = [builder.join(*pair) for pair in first]
    nodes += [builder.reduce(factor) for factor in range(len(shapes)) if factor not in paired]
    return builder.finish(builder.contract(nodes, known))


def plan_max(shapes: Sequence[Shape], space: Space, maximised: frozenset[int], known: Pairs = ()) -> Plan:
    """Sum out every variable but `maximised`, and only then maximise over those."""
    builder = _Builder(shapes, space, maximised, runs=1)
    nodes = [builder.contract([builder.reduce(factor) for factor in group]) for group in _linked(shapes, maximised)]
    builder.plan.first_max = len(builder.plan.nodes)
    builder.plan.space = Space(space.sizes, lists=False)
    builder.keep = NOTHING
    root = builder.contract([builder.reduce(node) for node in nodes], known if len(nodes) == len(shapes) else ())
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

    def __init__(self, shapes: Sequence[Shape], space: Space, keep: frozenset[int], runs: float) -> None:
        self.plan = Plan(shapes, space)
        self.keep = keep
        self.runs = runs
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

    def contract(self, nodes: list[int], known: Pairs = ()) -> int:
        """Multiply these nodes into one."""
        if len(nodes) < 2:
            return nodes[0] if nodes else self.plan.unit
        shapes = [self.plan.nodes[node].shape for node in nodes]
        inside = Counter(variable for shape in shapes for variable in shape.scope)
        outputs = frozenset(v for v, count in inside.items() if v in self.keep or self.holders[v] > count)
        nodes = list(nodes)
        self.plan.order = _search(shapes, self.plan.space, outputs, self.runs, known)
        if self.plan.space.shallow:
            self.plan.order = shallower(shapes, self.plan.space, outputs, self.plan.order)
        for left, right in self.plan.order:
            nodes.append(self.join(nodes[left], nodes[right]))
        return nodes[-1]

    def finish(self, root: int) -> Plan:
        self.plan.root = root if root > self.plan.unit else self.join(root, self.plan.unit)
        return self.plan


def _search(shapes: Sequence[Shape], space: Space, outputs: frozenset[int], runs: float, known: Pairs) -> Pairs:
    """A good order, after a search whose length follows the plan's cost. It is seeded, and so repeatable."""
    if len(shapes) == 2:
        return [(0, 1)]
    found = [known] if known else []
    settled = bool(known) and not space.patterns
    if outputs or not settled:
        pairs, products = _greedy(shapes, space, outputs, trials=1)
        if _PRODUCT_COST * products * space.cases * runs < _SEARCH_COST_PER_FACTOR * len(shapes):
            return pairs
        if not is_affordable(shapes, space):
            return pairs
        found.append(_or_sweep(shapes, space, outputs, pairs))
    cost, pairs = min((total_cost(shapes, space, outputs, pairs), list(pairs)) for pairs in found)
    if settled and pairs == list(known):
        return anneal(shapes, space, outputs, pairs, cost, runs * _POLISH)
    cost, pairs = _best_start(shapes, space, outputs, (cost, pairs), runs)
    return pairs if cost > _HOPELESS else anneal(shapes, space, outputs, pairs, cost, runs)


def _or_sweep(shapes: Sequence[Shape], space: Space, outputs: frozenset[int], pairs: Pairs) -> Pairs:
    """This order, unless a sweep is far cheaper. Annealing does less for one long product than for a tree."""
    sweep = by_sweep(shapes)
    is_cheaper = _SWEEP_MARGIN * total_cost(shapes, space, outputs, sweep) < total_cost(shapes, space, outputs, pairs)
    return sweep if is_cheaper else pairs


def rough_seconds(shapes: Sequence[Shape], space: Space) -> float:
    """About how long summing out every variable takes, in the better of two orders that need no search."""
    if len(shapes) < 2:
        return 0
    if not is_affordable(shapes, space):
        return plan_sum(shapes, space, ()).seconds
    orders = (_greedy(shapes, space, NOTHING, trials=1)[0], by_sweep(shapes))
    return min(total_cost(shapes, space, NOTHING, pairs) for pairs in orders) / 1e9


def _best_start(shapes: Sequence[Shape], space: Space, outputs: frozenset[int], best: _Priced, runs: float) -> _Priced:
    """The cheapest of an order, given with its cost, and some more, each tried only if the best so far is costly."""
    searches: list[tuple[float, Callable[[], list[tuple[int, int]]]]] = [
        (1, lambda: by_elimination(shapes, space, outputs, least_fill=False)),
        (3, lambda: by_elimination(shapes, space, outputs, least_fill=True)),
        (5, lambda: _greedy(shapes, space, outputs, _TRIALS, columns_apart=True)[0]),
    ]
    for effort, search in searches:
        if best[0] * runs > effort * _SEARCH_COST_PER_FACTOR * len(shapes):
            pairs = search()
            best = min(best, (total_cost(shapes, space, outputs, pairs), pairs))
            if best[0] > _HOPELESS:
                break
    return best


def lasting_order(shapes: Sequence[Shape], space: Space) -> Pairs:
    """An order of a whole model that is worth storing with it, or none if any order would do."""
    if len(shapes) < 3:
        return ()
    pairs, products = _greedy(shapes, space, NOTHING, 1)
    negligible = _SEARCH_COST_PER_FACTOR * len(shapes) / 10
    if products * _MOST_PRODUCT_COST < negligible or not is_affordable(shapes, space):
        return ()
    start = (total_cost(shapes, space, NOTHING, pairs), pairs)
    cost, pairs = _best_start(shapes, space, NOTHING, start, _RUNS_IN_A_LIFETIME / 10)
    if cost < negligible:
        return ()
    moves = min(_MOVES_AT_LOAD + _MORE_FOR_EACH_SECOND * cost / 1e9, _MOST_MOVES_AT_LOAD)
    return anneal(shapes, space, NOTHING, pairs, cost, _RUNS_IN_A_LIFETIME, moves)


def restricted(order: Pairs, places: Sequence[int], shapes: Sequence[Shape]) -> Pairs:
    """A whole model's order, cut down to the tables at these `places`, which are the first `shapes`.

    Each further shape joins the table with which it shares most.
    """
    nodes: dict[int, int] = {place: node for node, place in enumerate(places)}
    pairs: list[tuple[int, int]] = []
    holders = defaultdict(list)
    for node, place in enumerate(places if len(shapes) > len(places) else ()):
        for variable in shapes[node].scope:
            holders[variable].append(place)
    for extra in range(len(places), len(shapes)):
        shared = Counter(place for variable in sorted(shapes[extra].scope) for place in holders[variable])
        host = max(shared, key=shared.__getitem__, default=places[0])
        pairs.append((nodes[host], extra))
        nodes[host] = len(shapes) + len(pairs) - 1
    for product, (left, right) in enumerate(order, len(order) + 1):
        if left in nodes and right in nodes:
            pairs.append((nodes[left], nodes[right]))
            nodes[product] = len(shapes) + len(pairs) - 1
        elif left in nodes or right in nodes:
            nodes[product] = nodes[left if left in nodes else right]
    return pairs


def _greedy(
    shapes: Sequence[Shape], space: Space, outputs: frozenset[int], trials: int, columns_apart: bool = False
) -> tuple[list[tuple[int, int]], float]:
    """The best of some randomised greedy orders, and its number of products if every table were full.

    With `columns_apart`, each observed column counts as a dimension, which favours bringing them together late.
    """
    sizes = {_letter(v): space.sizes[v] for shape in shapes for v in shape.scope}
    inputs = [[_letter(v) for v in sorted(shape.scope)] for shape in shapes]
    output = [_letter(v) for v in sorted(outputs)]
    if columns_apart:
        letters = {column: _letter(len(space.sizes) + column) for shape in shapes for column in shape.observed}
        sizes |= {letter: space.patterns[column] ** 0.5 for column, letter in letters.items()}
        output += letters.values()
        for letters_in, shape in zip(inputs, shapes, strict=True):
            letters_in += [letters[column] for column in sorted(shape.observed)]
    plain: dict[str, Any] = {"costmod": (1.0, 1.0), "temperature": (1e-3, 1e-3)} if trials == 1 else {}
    path, log_products = cotengrust.optimize_random_greedy_track_flops(
        inputs, output, _padded(sizes, len(inputs)), ntrials=trials, seed=trials, use_ssa=True, **plain
    )
    nodes, pairs = list(range(len(shapes))), []
    for operands in path:
        result = nodes[operands[0]]
        for operand in operands[1:]:
            pairs.append((result, nodes[operand]))
            result = len(shapes) + len(pairs) - 1
        nodes.append(result)
    return pairs, 10 ** min(log_products, 100)


def _padded(sizes: Mapping[str, float], tables: int) -> dict[str, float]:
    """The sizes, with enough unused dimensions that cotengrust 0.2.1 numbers its nodes in a type that holds them.

    It takes the smallest type that holds the dimensions and twice the tables. But summing a table alone makes a node
    too, so there can be up to four times as many, and their numbers would wrap round.
    """
    dimensions = max((limit for limit in (2**8, 2**16) if 4 * tables >= limit), default=0)
    return {**sizes, **{chr(sys.maxunicode - unused): 1 for unused in range(dimensions - len(sizes))}}


def _letter(variable: int) -> str:
    """cotengrust names each dimension by one character; these lie above the surrogates."""
    return chr(0xE000 + variable)
