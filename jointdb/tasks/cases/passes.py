"""What running a pass over cases needs: the nodes that all cases share, and the cases in blocks."""

from collections.abc import Callable, Iterator, Sequence

from jointdb.sql.arithmetic import Arithmetic
from jointdb.sql.compiler import Compiler
from jointdb.sql.dialect import DUCKDB
from jointdb.sql.keyed import CasePlan
from jointdb.sql.program import Relation
from jointdb.tasks.cases.distinct import Distinct
from jointdb.tasks.cases.forms import Pass, block_size
from jointdb.tasks.context import Context

NODE_COLUMNS = {"node": "BIGINT", "key": "BIGINT", "w": "DOUBLE"}


def shared_nodes(context: Context, found: Pass, cells: str, arithmetic: Arithmetic, also: Sequence[int] = ()) -> str:
    """A table of what is the same for every case. It is worked out once, beside the store."""
    cased = found.cased
    wanted = cased.constants.union(also)
    compiler = Compiler(cased.plan, cased.layout, arithmetic)
    compiler.leaves(found.factors, Relation("cells", f"FROM {cells}"))
    compiler.steps([step for step in cased.plan.forward if not cased.plan.nodes[step].findings], wanted)
    return context.engine.keep(compiler.program(*compiler.rows(wanted or {cased.plan.unit})))


def fetch_nodes(context: Context, table: str, nodes: set[int]) -> dict[int, dict[int, float]]:
    weights: dict[int, dict[int, float]] = {node: {} for node in nodes}
    for node, key, weight in context.engine.fetch(f"SELECT node, key, w FROM {table} ORDER BY node, key"):
        weights.get(node, {})[key] = weight
    return weights


def constant_source(context: Context, distinct: Distinct, table: str) -> Callable[[int], str]:
    """FROM items for the shared nodes, in the engine that holds the cases."""
    if distinct.engine is not context.engine:
        table = distinct.engine.upload(NODE_COLUMNS, context.engine.fetch(f"SELECT node, key, w FROM {table}"))
    return lambda node: f"(SELECT key, w FROM {table} WHERE node = {node})"


def blocks(context: Context, distinct: Distinct, cased: CasePlan) -> Iterator[str]:
    """FROM items that divide the cases, so that the steps for each part fit in memory."""
    size = distinct.rows if cased.in_columns else block_size(cased.plan)
    if distinct.dialect is not DUCKDB or distinct.rows <= size:
        yield distinct.table
        return
    for start in range(0, distinct.rows, size):
        table = context.engine.keep(f"FROM {distinct.table} WHERE rowid >= {start} AND rowid < {start + size}")
        with context.engine.part(start / distinct.rows, min(1, (start + size) / distinct.rows)):
            yield table
        context.engine.drop([table])
