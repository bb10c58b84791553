"""Blocks hold every case, fit in memory, and keep the steps that cases share."""

from hypothesis import given

from jointdb.planning.blocks import divide
from jointdb.planning.cost import ROWS_IN_MEMORY
from jointdb.planning.plan import Plan, Shape, Space
from tests.strategies import chances

CASES = 50_000


def two_halves(rows):
    """Columns 0 and 1 lie under a step with this many rows for each of its 100 patterns; 2 comes in later."""
    shapes = [Shape(frozenset([0, 1]), 1.0, frozenset([0])), Shape(frozenset([0]), 1.0, frozenset([1]))]
    shapes.append(Shape(frozenset([1]), 1.0, frozenset([2])))
    plan = Plan(shapes, Space([rows / 10, 10], CASES, {0: 10, 1: 10, 2: 1000}))
    large = plan.step(0, 1, frozenset([0, 1]))
    plan.root = plan.step(plan.step(large, plan.unit, frozenset([1])), 2, frozenset())
    return plan


def test_a_plan_that_fits_is_not_divided():
    assert divide(two_halves(1000), 1e5).count == 1


def test_cases_are_sorted_so_that_a_large_step_is_not_repeated():
    plan = two_halves(1e6)
    blocks = divide(plan, 1e5)
    assert blocks.columns in ((0,), (1,))
    assert max(node.rows for node in plan.resized(blocks.space).nodes) <= ROWS_IN_MEMORY
    assert blocks.cost < 2 * plan.seconds * 1e9


def test_a_step_that_fits_only_one_pattern_at_a_time_gets_all_its_columns():
    assert sorted(divide(two_halves(ROWS_IN_MEMORY * 0.9), 1e5).columns) == [0, 1]


@given(chances)
def test_blocks_cover_the_groups_and_fit(chance):
    groups = [chance.choice([1, 2, 5, 40, 3_000_000]) for _ in range(chance.randint(1, 10))]
    sizes = list(divide(two_halves(1e6), 1e5).cut(groups))
    assert sum(sizes) == sum(groups)
    assert min(sizes) >= 1
    assert max(sizes) <= 1_000_000
