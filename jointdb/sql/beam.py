"""The best explanations: a beam that walks down the maximising steps of a plan.

A partial explanation's *regret* is how far its best completion falls short of the best explanation. The forward pass
gives that exactly, so keeping the k least regrets at each step loses nothing. Each row carries a stack with the key and
weight that it has promised for each step still to be visited.
"""

from collections.abc import Sequence

from jointdb.planning.plan import Plan
from jointdb.sql.compiler import Compiler
from jointdb.sql.loop import rows_of
from jointdb.sql.program import Program

_TURNS = ["turn", "first", "second", "kept", "first_mask", "second_mask", "first_open", "second_open"]

_BEAM = """FROM (WITH RECURSIVE
turns AS MATERIALIZED ({turns}),
beam AS (
  SELECT 0::BIGINT AS turn, 1::BIGINT AS place, 0::BIGINT AS parent, key, 0e0 AS regret, w AS best,
    [{{key: key, w: w}}] AS stack
  FROM {root}
  UNION ALL (
    SELECT turn, row_number() OVER (ORDER BY parent, key), parent, key, lost, best, stack FROM (
      SELECT beam.turn + 1 AS turn, place AS parent, best, l.key | r.key AS key,
        beam.regret + (beam.stack[1].w - (l.w + r.w)) AS lost,
        list_concat(
          [{{key: l.key, w: l.w}}][1:t.first_open], [{{key: r.key, w: r.w}}][1:t.second_open], beam.stack[2:]
        ) AS stack
      FROM beam JOIN turns AS t ON t.turn = beam.turn
      JOIN (SELECT turn, key, w, key & kept AS known FROM ({rows}) JOIN turns ON node = first) AS l
        ON l.turn = beam.turn AND l.known = (beam.stack[1].key & t.first_mask)
      JOIN (SELECT turn, key, w, key & (kept | first_mask) AS known FROM ({rows}) JOIN turns ON node = second) AS r
        ON r.turn = beam.turn AND r.known = ((beam.stack[1].key | l.key) & t.second_mask)
      ORDER BY round(lost, 9), parent, key LIMIT {top}
    )
  )
)
SELECT turn, place, parent, key, best - regret FROM beam)"""


def visiting_order(plan: Plan) -> list[tuple[int, int, int]]:
    """Each maximising step with its two operands, parents first and the smaller subtree next, for a short stack."""
    sizes: dict[int, int] = {}
    for step in range(plan.first_max, plan.root + 1):
        sizes[step] = 1 + sizes.get(plan.nodes[step].left, 0) + sizes.get(plan.nodes[step].right, 0)
    order, waiting = [], [plan.root]
    while waiting:
        step = waiting.pop()
        first, second = sorted((plan.nodes[step].left, plan.nodes[step].right), key=lambda node: sizes.get(node, 0))
        order.append((step, first, second))
        waiting += [node for node in (second, first) if node in sizes]
    return order


def beam_program(compiler: Compiler, order: Sequence[tuple[int, int, int]], top: int) -> Program:
    """Rows of turn, place, the place at the turn before, the key chosen for that turn's step, and the log weight."""
    plan, masks = compiler.plan, compiler.layout.masks
    turns = [
        [turn, a, b, masks[step], masks[a], masks[b], int(a >= plan.first_max), int(b >= plan.first_max)]
        for turn, (step, a, b) in enumerate(order)
    ]
    rows, reads = compiler.rows({node for _, *operands in order for node in operands}, only=False)
    sql = _BEAM.format(turns=rows_of("turns", _TURNS), root=compiler.source(plan.root), rows=rows, top=int(top))
    return compiler.program(sql, (*reads, compiler.homes[plan.root]), {"turns": str(turns)})
