"""Planning a pass over cases, in whichever form is cheaper: columns or keyed joins."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from jointdb.catalog import StoredTable
from jointdb.errors import TooLargeError
from jointdb.planning.backward import add_beliefs
from jointdb.planning.order import plan_sum
from jointdb.planning.plan import NOTHING, Plan, Shape, Space
from jointdb.sql.arithmetic import DOUBLES, Arithmetic
from jointdb.sql.compiler import Compiler
from jointdb.sql.dialect import DUCKDB
from jointdb.sql.factors import Factor
from jointdb.sql.keyed import CasePlan
from jointdb.sql.layout import Layout
from jointdb.sql.program import Relation
from jointdb.tasks.cases.distinct import Distinct
from jointdb.tasks.context import Context
from jointdb.tasks.problem import Problem
from jointdb.tasks.solving import check_size

NODE_COLUMNS = {"node": "BIGINT", "key": "BIGINT", "w": "DOUBLE"}

_BLOCK_CASES = 1_000_000
_BLOCK_ROWS = 12e6
_TERM_COST, _TERM_PLANNING_COST = 1.0, 30_000
_STATEMENT_COST = {"duckdb": 2.5e6, "spark": 5e8}
_OUT_OF_CACHE = 4
"""How much more than its estimate a join over many cases costs, since its hash tables outgrow the cache."""
_MOST_LAYERS = 120
_LEAST_THINNING = 0.35
"""An observed variable counts as at least its size to this power, because it still takes its bits in a key."""


@dataclass(frozen=True)
class Pass:
    """A plan over cases, with the factors that are its first leaves."""

    cased: CasePlan
    factors: Sequence[Factor]
    seed: int
    beliefs: dict[int, int]
    """With a backward pass: for each factor, the node that holds its expected counts."""


def plan_pass(
    problem: Problem, distinct: Distinct, arithmetic: Arithmetic, backward: bool = False, repeats: int = 1
) -> Pass:
    """The cheaper form for these cases. `repeats` is how often the pass may be run."""
    dialect, cases = distinct.dialect, max(1, min(distinct.rows, _BLOCK_CASES))
    blocks = max(1, distinct.rows / cases)
    columns, cost = None, 0.0
    if arithmetic is DOUBLES:
        columns = _in_columns(problem, distinct, backward)
    if columns:
        cost = _terms(columns.cased) * (_TERM_COST * distinct.rows + _TERM_PLANNING_COST * blocks)
        if cost < _STATEMENT_COST[dialect.name] * len(columns.cased.per_case(columns.cased.plan.forward)):
            return columns
    space = Space(problem.sizes, cases, distinct.patterns, lists=dialect.lists and arithmetic.lists)
    keyed = _build(
        problem, distinct, space, backward, _OUT_OF_CACHE * blocks * repeats * (3 if backward else 1), in_columns=False
    )
    plan = keyed.cased.plan
    statements = len(keyed.cased.per_case([*plan.forward, *plan.backward]))
    if columns and cost < blocks * (plan.seconds * 1e9 * _OUT_OF_CACHE + _STATEMENT_COST[dialect.name] * statements):
        return columns
    check_size(plan, 1 / cases, "Use fewer evidence columns, or fill in blanks on variables that lie on many loops.")
    return keyed


def _in_columns(problem: Problem, distinct: Distinct, backward: bool) -> Pass | None:
    """The plan for the column form, unless its statement would be too long or too deep."""
    space = Space(problem.sizes, 1000, dict.fromkeys(distinct.shares, 1000), lists=False)
    most = distinct.dialect.most_terms
    try:
        rough = _build(problem, distinct, space, backward, 0, in_columns=True)
        if _terms(rough.cased) > 4 * most:
            return None
        found = _build(problem, distinct, space, backward, min(distinct.rows / 2e4, 20), in_columns=True)
    except TooLargeError:
        return None
    plan = found.cased.plan
    depths: dict[int, int] = {}
    for step in found.cased.per_case(plan.forward):
        depths[step] = 1 + max(depths.get(plan.nodes[step].left, 0), depths.get(plan.nodes[step].right, 0))
    return found if _terms(found.cased) <= most and max(depths.values()) * (1 + backward) <= _MOST_LAYERS else None


def _terms(cased: CasePlan) -> float:
    plan = cased.plan
    return sum(plan.nodes[step].joined for step in cased.per_case([*plan.forward, *plan.backward])) / plan.space.cases


def _build(problem: Problem, distinct: Distinct, space: Space, backward: bool, passes: float, in_columns: bool) -> Pass:
    """Give each table a leaf with the findings on its variables.

    In columns, each finding is applied once, to its variable's own table. For joins it is applied to every table that
    holds the variable, so that each of a case's tables is as small as its findings make it; and a variable that is
    never blank then links no tables at all, so each table gets a copy of its own.
    """
    sizes, weights, thinned = list(problem.sizes), list(map(float, problem.sizes)), set()
    blanks = frozenset(column for column, shares in distinct.shares.items() if shares[0] or not distinct.rows)
    factors, leaves, applied = list(problem.factors), {}, set()
    defined = {v for factor in factors if isinstance(factor.origin, StoredTable) for v in factor.origin.defines}
    for at, factor in enumerate(factors):
        assert isinstance(factor.origin, StoredTable)
        observed, renamed = [], {}
        for column in (v for v in factor.origin.variables if v in distinct.shares and v not in problem.fixed):
            if not in_columns:
                if column not in blanks:
                    renamed[column] = len(sizes)
                    sizes.append(sizes[column])
                    weights.append(1.0)
                else:
                    open_states = 1 + distinct.shares[column][0] * (sizes[column] - 1)
                    weights[column] = max(open_states, sizes[column] ** _LEAST_THINNING)
                thinned.add(renamed.get(column, column))
            elif column in applied or (column in factor.origin.parents and column in defined):
                continue
            applied.add(column)
            observed.append((column, renamed.get(column, column)))
        factors[at] = factor._replace(fields=tuple((renamed.get(v, v), start) for v, start in factor.fields))
        if observed:
            leaves[at] = observed
    shapes = [factor.shape for factor in factors]
    findings = {len(shapes) + number: observed for number, observed in enumerate(leaves.values())}
    first = list(zip(leaves, findings, strict=True))
    shapes += [Shape(frozenset(v for _, v in o), 1.0, frozenset(c for c, _ in o)) for o in findings.values()]
    if idle := frozenset(distinct.shares) - applied:  # A column whose variable has one state says nothing.
        findings[len(shapes)] = []
        shapes.append(Shape(NOTHING, 1.0, idle))
    plan = plan_sum(
        shapes, replace(space, sizes=weights, thinned=frozenset(thinned)), problem.open_targets, first, passes
    )
    seed = plan.leaf(Shape(NOTHING, 1.0, frozenset(distinct.shares)))
    beliefs = add_beliefs(plan, range(len(factors)), seed) if backward else {}
    return Pass(
        CasePlan(plan, Layout(plan, sizes), findings, distinct.sizes, blanks, in_columns), factors, seed, beliefs
    )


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
    """FROM items that divide the cases, so that the largest step for each part fits in memory."""
    size = distinct.rows if cased.in_columns else _block_size(cased.plan)
    if distinct.dialect is not DUCKDB or distinct.rows <= size:
        yield distinct.table
        return
    for start in range(0, distinct.rows, size):
        with _block(context, distinct, start, size) as table:
            yield table


@contextmanager
def _block(context: Context, distinct: Distinct, start: int, size: int) -> Iterator[str]:
    table = context.engine.keep(f"FROM {distinct.table} WHERE rowid >= {start} AND rowid < {start + size}")
    with context.engine.part(start / distinct.rows, min(1, (start + size) / distinct.rows)):
        yield table
    context.engine.drop([table])


def _block_size(plan: Plan) -> int:
    space = plan.space
    each = [
        (node.rows / space.copies(node.findings), space.copies(node.findings)) for node in plan.nodes if node.findings
    ]
    hold = (lambda rows: sum(rows) / 3) if plan.backward else max
    size = int(space.cases)
    while size > 1 and hold([rows * min(size, copies) for rows, copies in each]) > _BLOCK_ROWS:
        size = size * 2 // 3
    return size
