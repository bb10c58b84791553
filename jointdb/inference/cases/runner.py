"""The one way to run a pass over cases: plan it, work out what all cases share, and take the cases block by block.

A pass runs in doubles, and again in logs for cases too unlikely for those. What to read from it is the caller's part:
see `posteriors` and `counts`.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from jointdb.engines.duck import DuckEngine
from jointdb.errors import TooLargeError, option
from jointdb.inference.cases.choice import plan_pass
from jointdb.inference.cases.forms import Job
from jointdb.sql.arithmetic import DOUBLES, LOGS, Arithmetic
from jointdb.sql.cases.coding import code_columns
from jointdb.sql.cases.columns import ColumnCompiler
from jointdb.sql.cases.copied import CopiedCompiler
from jointdb.sql.cases.keyed import KeyedCompiler
from jointdb.sql.cases.plan import CasePlan, Form
from jointdb.sql.compiler import Compiler
from jointdb.sql.dialect import Dialect
from jointdb.sql.text import double

NODE_COLUMNS = {"node": "BIGINT", "key": "BIGINT", "w": "DOUBLE"}
_MOST_PRINTED_WEIGHTS = 500_000

Compiled = ColumnCompiler | KeyedCompiler | CopiedCompiler


@dataclass(frozen=True)
class Reading[Found]:
    """What was read from a pass."""

    found: Found
    complete: bool
    """Whether every case was weighed safely."""
    weighed: str | None = None
    """A FROM item with the `id` of each case that was, if `found` keeps them apart. Only the rest then go again."""


class Runner:
    """A job, which is planned once and may be run with many sets of weights."""

    def __init__(self, engine: DuckEngine, job: Job, repeats: int = 1) -> None:
        self.engine, self.job, self.repeats = engine, job, repeats
        self._use(DOUBLES)

    def run[Found](self, cells: str, read: Callable[[Pass], Reading[Found]]) -> list[Found]:
        """What `read` finds with the weights in the table `cells`, in parts that hold no case twice."""
        reading = read(Pass(self.engine, self.job, self.planned, self.arithmetic, cells))
        if reading.complete or self.arithmetic is LOGS:
            return [reading.found]
        if reading.weighed is None:
            self._use(LOGS)  # For good: the next weights are unlikely to be kinder.
            return self.run(cells, read)
        cases = self.job.cases
        condition = f"NOT EXISTS (SELECT 1 FROM {reading.weighed} AS done WHERE done.id = d.id)"
        rest = replace(self.job, cases=cases.where(condition, cases.shares))
        return [reading.found, read(Pass(self.engine, rest, plan_pass(rest, LOGS), LOGS, cells)).found]

    def _use(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.planned = arithmetic, plan_pass(self.job, arithmetic, self.repeats)


class Pass:
    """One run of a plan. What is the same for every case is worked out once, by `engine`, beside the model."""

    def __init__(self, engine: DuckEngine, job: Job, planned: CasePlan, arithmetic: Arithmetic, cells: str) -> None:
        self.engine, self.job, self.planned, self.arithmetic = engine, job, planned, arithmetic
        self._cells = job.problem.cells(cells)

    @cached_property
    def shared(self) -> str:
        """A table of the `node`, `key` and `w` of the plan's shared nodes."""
        plan, wanted = self.planned.plan, self.planned.shared
        compiler = Compiler(plan, self.planned.layout, self.arithmetic)
        compiler.leaves(self.planned.factors, self._cells)
        compiler.steps([step for step in plan.forward if not plan.nodes[step].observed], wanted)
        return self.engine.keep(compiler.program(compiler.rows(wanted or {plan.unit})))

    def compiled(self, prefix: str = "") -> Iterator[Compiled]:
        """For each block of the cases, a compiler that has been through all the steps. Read it before the next."""
        cases = self.job.cases
        if self.planned.form is Form.COPIED:
            yield CopiedCompiler(self.planned, self.arithmetic, cases.table, cases.rows, self._cells)
            return
        shared = self.shared
        if self.planned.form is Form.COLUMNS:
            yield self._through(ColumnCompiler(self.planned, cases.table, self._constants()))
            return
        if cases.engine is not self.engine:
            shared = cases.engine.upload(NODE_COLUMNS, self.engine.fetch(f"SELECT node, key, w FROM {shared}"))

        def constant(node: int) -> str:
            return f"(SELECT key, w FROM {shared} WHERE node = {node})"

        for block in self._blocks():
            keyed = KeyedCompiler(self.planned, self.arithmetic, block, constant, prefix)
            yield self._topped(keyed) if self.planned.top else self._through(keyed)

    def self_contained(self, prefix: str) -> Compiled:
        """Like `compiled`, for SQL that is printed: it has one block, and the weights are written into it."""
        cases, constants = self.job.cases, self._constants()
        if (count := sum(map(len, constants.values()))) > _MOST_PRINTED_WEIGHTS:
            raise TooLargeError(
                f"The statement would hold {count:,} weights, too many to print. Score without {option('sql', True)}."
            )
        if self.planned.form is Form.COLUMNS:
            return self._through(ColumnCompiler(self.planned, cases.table, constants))

        def constant(node: int) -> str:
            return _written_out(constants[node], cases.dialect)

        return self._through(KeyedCompiler(self.planned, self.arithmetic, cases.table, constant, prefix))

    def _through(self, compiler: ColumnCompiler | KeyedCompiler) -> Compiled:
        compiler.steps(self.planned.plan.forward)
        if backward := self.planned.plan.backward:
            compiler.seed()
            compiler.steps(backward)
        return compiler

    def _topped(self, keyed: KeyedCompiler) -> ColumnCompiler:
        plan, top = self.planned.plan, self.planned.top
        keyed.steps(step for step in plan.forward if step not in top)
        columns = ColumnCompiler(self.planned, keyed.cases, self._constants(plan.operands(top)), keyed)
        columns.steps(top)
        return columns

    def _constants(self, among: set[int] | None = None) -> dict[int, dict[int, float]]:
        nodes = self.planned.constants if among is None else self.planned.constants & among
        weights: dict[int, dict[int, float]] = {node: {} for node in nodes}
        rows = f"SELECT node, key, w FROM {self.shared} WHERE node IN (SELECT unnest({list(nodes)})) ORDER BY node, key"
        for node, key, weight in self.engine.fetch(rows) if nodes else ():
            weights[node][key] = weight
        return weights

    def _blocks(self) -> Iterator[str]:
        """Tables that divide the cases, so that the steps for each fit in memory."""
        engine, blocks, rows, table = self.engine, self.planned.blocks, self.job.cases.rows, self.job.cases.table
        if not blocks:
            yield table
            return
        groups, start = [rows], 0
        if order := code_columns(blocks.columns):
            table = engine.keep(f"FROM {table} ORDER BY {order}")
            groups = [
                size for (size,) in engine.fetch(f"SELECT count(*) FROM {table} GROUP BY {order} ORDER BY {order}")
            ]
        for stop in itertools.accumulate(blocks.cut(groups)):
            block = engine.keep(f"FROM {table} WHERE rowid >= {start} AND rowid < {stop}")
            with engine.part(start / rows, stop / rows):
                yield block
            engine.drop([block])
            start = stop


def _written_out(weights: Mapping[int, float], dialect: Dialect) -> str:
    """A FROM item of `key` and `w`."""
    if not weights:
        return "(SELECT CAST(0 AS BIGINT) AS key, 0e0 AS w WHERE false)"
    rows = dialect.spread({"key": list(map(str, weights)), "w": list(map(double, weights.values()))})
    return f"(SELECT CAST(key AS BIGINT) AS key, w FROM (SELECT {rows}) AS listed)"
