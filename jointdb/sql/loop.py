"""Many small steps as one recursive SELECT.

A statement costs far more than a small step, so the steps go in as data, and each turn of the recursion runs one level
of the tree. The text does not depend on the plan, so an engine can prepare it once.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

from jointdb.planning.plan import Plan
from jointdb.sql.arithmetic import Arithmetic
from jointdb.sql.layout import Layout
from jointdb.sql.program import Relation

_RESTING = -1


def loop(
    name: str,
    steps: Sequence[int],
    wanted: Collection[int],
    inputs: tuple[str, tuple[str, ...]],
    plan: Plan,
    layout: Layout,
    arithmetic: Arithmetic,
) -> Relation:
    """Run `steps` on `inputs` (a SELECT of earlier nodes, and what it reads), and yield the rows of the `wanted` ones.

    An operand is *moving* when the level before yields it, and *resting* when it is an input. A step with two inputs
    has its larger one fed in as a *seed*. Nodes that nobody wants afterwards go under negative labels.
    """
    levels, masks = _levels(steps, plan), layout.masks
    uses, routes = [], []
    late_seeds = meetings = False

    def label(step: int) -> int:
        return step if step in wanted else -2 * step - 1

    for step, level in levels.items():
        left, right = plan.nodes[step].left, plan.nodes[step].right
        if left not in levels and right in levels:
            left, right = right, left
        target, shared = label(step), masks[left] & masks[right]
        if left in levels:
            routes.append([label(left), target, 0, shared, masks[step], level])
        else:
            uses.append([left, -2 * step - 2, 0, level])
            routes.append([-2 * step - 2, target, 0, shared, masks[step], level])
            late_seeds |= level > 0
        if right in levels:
            routes.append([label(right), target, 1, shared, masks[step], level])
            meetings = True
        else:
            uses.append([right, target, shared, _RESTING])
    sql = _text(name, inputs[0], arithmetic, late_seeds or meetings)
    data = {f"{name}_uses": str(uses), f"{name}_routes": str(routes)}
    return Relation(name, sql, inputs[1], data, cost=sum(plan.nodes[step].cost for step in steps))


def _levels(steps: Sequence[int], plan: Plan) -> dict[int, int]:
    """Levels from 0 such that an operand among `steps` is exactly one level before the step that reads it."""
    operands = {step: (plan.nodes[step].left, plan.nodes[step].right) for step in steps}
    readers = Counter(operand for pair in operands.values() for operand in pair if operand in operands)
    levels: dict[int, int] = {}
    if any(count > 1 for count in readers.values()):  # A backward pass fans out, and never joins two of its own.
        for step, (left, right) in operands.items():
            levels[step] = max(levels.get(left, -1), levels.get(right, -1)) + 1
        return levels
    for step in reversed(steps):
        level = levels.setdefault(step, 0)
        for operand in operands[step]:
            if operand in readers:
                levels[operand] = level - 1
    first = min(levels.values())
    return {step: level - first for step, level in levels.items()}


def rows_of(parameter: str, columns: Sequence[str]) -> str:
    """A SELECT of the whole numbers that a parameter lists, row by row."""
    picked = ", ".join(f"r[{at}] AS {column}" for at, column in enumerate(columns, 1))
    return f"SELECT {picked} FROM (SELECT unnest(CAST(CAST(${parameter} AS VARCHAR) AS BIGINT[][])) AS r)"


@cache
def _text(name: str, inputs: str, arithmetic: Arithmetic, branching: bool) -> str:
    batch = "".join(f"{key}, " for key in arithmetic.batch)
    product = (
        f"SELECT l.level + 1 AS level, l.step AS node, {''.join(f'l.{key}, ' for key in arithmetic.batch)}"
        f"(l.key | r.key) & l.kept AS key, {arithmetic.times('l.w', 'r.w')} AS w"
    )
    matching = " AND ".join(f"l.{key} = r.{key}" for key in ("step", "shared", *arithmetic.batch))
    products = f"{product} FROM moving AS l JOIN (FROM inputs WHERE level = {_RESTING}) AS r ON {matching}"
    seeds = f"SELECT level, step AS node, {batch}key, w FROM inputs WHERE level"
    later = ""
    if branching:
        products += (
            f"\n      UNION ALL {product}"
            f" FROM (FROM moving WHERE side = 0) AS l JOIN (FROM moving WHERE side = 1) AS r ON {matching}"
        )
        later = (
            "\n    UNION ALL SELECT seeds.* FROM (SELECT max(level) + 1 AS next FROM walk)"
            f" JOIN ({seeds} > 0) AS seeds ON level = next"
        )
    return f"""WITH RECURSIVE
inputs AS MATERIALIZED (
  SELECT step, level, {batch}key, key & mask AS shared, w
  FROM ({inputs}) JOIN ({rows_of(name + "_uses", ["node", "step", "mask", "level"])}) USING (node)
),
routes AS MATERIALIZED ({rows_of(name + "_routes", ["node", "step", "side", "mask", "kept", "level"])}),
walk AS (
  {seeds} = 0
  UNION ALL (
    WITH moving AS {"" if branching else "NOT "}MATERIALIZED (
      SELECT routes.level, step, side, kept, {batch}key, key & mask AS shared, w FROM walk JOIN routes USING (node)
    )
    {arithmetic.total(["level", "node", *arithmetic.batch, "key"], f"({products})")}{later}
  )
)
SELECT node, {batch}key, w FROM walk WHERE node >= 0"""
