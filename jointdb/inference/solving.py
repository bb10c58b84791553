"""Running a plan: in doubles, and again in logs when the result shows that doubles were not enough."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jointdb.errors import TooLargeError
from jointdb.inference.context import Context
from jointdb.inference.problem import Problem, impossible
from jointdb.limits import MAX_PLAN_SECONDS, MAX_STEP_ROWS, plan_seconds
from jointdb.planning.layout import KeyLayout
from jointdb.planning.order import plan_sum
from jointdb.planning.plan import Plan, Space
from jointdb.sql.arithmetic import DOUBLES, LEAST_SAFE_LOG, LOGS, Arithmetic
from jointdb.sql.compiler import Compiler
from jointdb.sql.factors import Factor
from jointdb.sql.program import Program, Relation

_EXACT_RUNS = 30


@dataclass(frozen=True)
class Solution[Weights]:
    weights: Weights
    least: float
    """The smallest of the weights."""
    arithmetic: Arithmetic
    layout: KeyLayout


class Attempt(NamedTuple):
    """A program for the `node`, `key` and `w` of some nodes, with what it takes to read those."""

    program: Program
    arithmetic: Arithmetic
    layout: KeyLayout


def plan_for(
    context: Context,
    problem: Problem,
    keep: Iterable[int],
    exact: bool = False,
    both_ways: bool = False,
    shallow: bool = True,
) -> Plan:
    """The forward pass that sums out all but `keep`."""
    space = Space(problem.sizes, lists=not exact, both_ways=both_ways, shallow=shallow and not exact)
    return plan_sum(
        problem.shapes, space, keep, runs=_EXACT_RUNS if exact else 1, known=problem.known_order(context.catalog)
    )


def check_size(plan: Plan, copies: float = 1, remedy: str = "") -> None:
    """Refuse a plan that cannot fit, before any of it runs."""
    if plan.largest > MAX_STEP_ROWS or plan.seconds * copies > MAX_PLAN_SECONDS:
        products = sum(node.joined for node in plan.nodes) * copies
        raise TooLargeError(
            f"This question is too large to answer exactly: its plan has about {products:.1e} products, and its "
            f"largest step about {plan.largest:.1e} rows. "
            + (remedy or "Ask about fewer variables at once, or give findings on variables that lie on many loops.")
        )
    if plan.seconds * copies > plan_seconds.get():
        raise TooLargeError(
            f"This question would take about {plan.seconds * copies:,.4g} seconds, and this server's limit is "
            f"{plan_seconds.get():g}. Ask it from the command line, or serve with a higher --time-limit."
        )


def node_program(
    factors: Sequence[Factor],
    cells: Relation,
    plan: Plan,
    layout: KeyLayout,
    wanted: Collection[int],
    arithmetic: Arithmetic,
    copies: int = 1,
) -> Program:
    """A program for the `node`, `key` and `w` of the wanted nodes. It goes as far through the plan as they need."""
    compiler, last = Compiler(plan, layout, arithmetic, copies), max(wanted)
    compiler.leaves(factors, cells)
    backward = plan.backward
    compiler.steps(range(plan.unit + 1, min(last, plan.root) + 1), plan.operands(backward).union(wanted))
    compiler.steps(backward, wanted)
    return compiler.program(compiler.rows(wanted))


def solve(
    context: Context, problem: Problem, plan: Plan, wanted: Collection[int]
) -> Solution[Mapping[int, Mapping[int, float]]]:
    """For each wanted node, the weight of each key that has any. Evidence that leaves none is an error."""

    def fetch(attempt: Attempt) -> tuple[Mapping[int, Mapping[int, float]], float | None]:
        weights: dict[int, dict[int, float]] = {node: {} for node in wanted}
        for node, key, weight in context.engine.run(attempt.program):
            weights[node][key] = weight
        return weights, min(min(own.values()) for own in weights.values()) if all(weights.values()) else None

    return in_doubles_or_logs(context, problem, plan, wanted, fetch)


def solve_in_table(context: Context, problem: Problem, plan: Plan) -> Solution[str]:
    """Like `solve` for the root, but its `key` and `w` stay in a working table."""

    def keep(attempt: Attempt) -> tuple[str, float | None]:
        table = context.engine.keep(attempt.program)
        [(least,)] = context.engine.fetch(f"SELECT min(w) FROM {table}")
        return table, least

    return in_doubles_or_logs(context, problem, plan, [plan.root], keep)


def in_doubles_or_logs[Weights](
    context: Context,
    problem: Problem,
    plan: Plan,
    wanted: Collection[int],
    run: Callable[[Attempt], tuple[Weights, float | None]],
) -> Solution[Weights]:
    """`run` gives an attempt's weights and the least of them, which is None if some node has no row."""
    check_size(plan)
    layout, cells = KeyLayout(plan, problem.sizes), problem.cells(context.cells())
    for arithmetic in (DOUBLES, LOGS):
        program = node_program(problem.factors, cells, plan, layout, wanted, arithmetic)
        weights, least = run(Attempt(program, arithmetic, layout))
        if least is None:
            break  # A weight that underflowed still has its row, so a missing row is a true zero.
        if arithmetic is LOGS or DOUBLES.to_log(least) > LEAST_SAFE_LOG:
            return Solution(weights, least, arithmetic, layout)
    raise impossible(context.catalog, problem)
