"""Plans are checked by evaluating them naively, and their cost against what a good order must reach."""

import itertools
import math
import random
import tracemalloc

from hypothesis import given

from jointdb.planning.anneal import anneal, total_cost
from jointdb.planning.order import _greedy, lasting_order, plan_max, plan_sum
from jointdb.planning.plan import Shape, Space
from tests.strategies import chances


def evaluate(plan, tables):
    """Each node as {assignment: weight}, where an assignment is a sorted tuple of (variable, state)."""
    values = [*tables, {(): 1}]
    for step in plan.forward:
        node, result = plan.nodes[step], {}
        combine = max if plan.first_max and step >= plan.first_max else sum
        for (a, x), (b, y) in itertools.product(values[node.left].items(), values[node.right].items()):
            if len(both := dict(a + b)) == len(set(a + b)):
                key = tuple(sorted((v, s) for v, s in both.items() if v in node.scope))
                result[key] = combine([result.get(key, 0), x * y])
        values.append(result)
    return values[plan.root]


@given(chances)
def test_any_plan_equals_the_naive_sum_or_maximum(chance):
    sizes = [chance.randint(2, 3) for _ in range(6)]
    scopes = [sorted(chance.sample(range(6), chance.randint(0, 3))) for _ in range(chance.randint(1, 8))]
    assignments = lambda scope: itertools.product(*([(v, s) for s in range(sizes[v])] for v in scope))  # noqa: E731
    tables = [{key: chance.randint(1, 9) for key in assignments(scope)} for scope in scopes]
    used = sorted({v for scope in scopes for v in scope})
    keep, expected = frozenset(v for v in used if chance.random() < 0.4), {}
    for world in assignments(used):
        weight = math.prod(t[tuple(p for p in world if p[0] in scope)] for t, scope in zip(tables, scopes, strict=True))
        key = tuple(pair for pair in world if pair[0] in keep)
        expected[key] = expected.get(key, 0) + weight
    shapes, runs = [Shape(frozenset(scope)) for scope in scopes], chance.choice([1, 1e4])
    assert evaluate(plan_sum(shapes, Space(sizes), keep, runs=runs), tables) == expected
    assert evaluate(plan_max(shapes, Space(sizes), keep), tables) == {(): max(expected.values())}


def ladder(rungs):
    pairs = [(2 * r, 2 * r + 1) for r in range(rungs)] + [(v, v + 2) for v in range(2 * rungs - 2)]
    return [Shape(frozenset(pair)) for pair in pairs]


def test_a_ladder_never_needs_a_wide_table():
    assert plan_sum(ladder(200), Space([4] * 400), [0]).largest <= 4**4


def test_annealing_mends_a_bad_order():
    shapes, space = ladder(7), Space([4] * 14)
    random.Random(1).shuffle(shapes)
    bad = [(len(shapes) + at - 2 if at > 1 else 0, at) for at in range(1, len(shapes))]
    cost = total_cost(shapes, space, frozenset(), bad)
    assert total_cost(shapes, space, frozenset(), anneal(shapes, space, frozenset(), bad, cost, 100)) < cost / 100


def test_a_shallow_plan_of_a_chain_has_few_levels_and_the_same_value():
    chance, links = random.Random(1), 200
    shapes = [Shape(frozenset([v, v + 1])) for v in range(links)]
    tables = [{((v, a), (v + 1, b)): chance.randint(1, 9) for a in (0, 1) for b in (0, 1)} for v in range(links)]
    plain, shallow = (plan_sum(shapes, Space([2] * (links + 1), shallow=flag), [0]) for flag in (False, True))
    assert evaluate(shallow, tables) == evaluate(plain, tables)
    depths = {}
    for step in shallow.forward:
        depths[step] = 1 + max(depths.get(shallow.nodes[step].left, 0), depths.get(shallow.nodes[step].right, 0))
    assert depths[shallow.root] <= 2 * math.log2(links)


def test_a_very_long_chain_is_planned_in_little_memory():
    length = 6_000
    shapes = [Shape(frozenset({at, at + 1})) for at in range(length)]
    space = Space([1_000] * (length + 1))
    tracemalloc.start()
    try:
        lasting_order(shapes, space)
        plan = plan_sum(shapes, space, [0])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 100e6
    assert plan.largest <= 1_000**2


def test_an_order_uses_every_node_once_where_most_tables_are_summed_alone():
    """With 64 to 127 tables, the nodes then outnumber what a byte holds."""
    for seed in range(60):
        chance = random.Random(seed)
        tables, causes = chance.randint(64, 127), chance.randint(2, 9)
        scopes = [{at, *chance.sample(range(min(at, causes)), min(at, causes, 2))} for at in range(tables)]
        pairs, _ = _greedy([Shape(frozenset(scope)) for scope in scopes], Space([2] * tables), frozenset(), trials=1)
        assert sorted(node for pair in pairs for node in pair) == list(range(2 * tables - 2)), seed
