"""What a pass says of all the cases together: each cell's expected count, and their log-likelihood."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from jointdb.engines.protocol import Engine
from jointdb.inference.cases.runner import NODE_COLUMNS, Pass, Reading, Runner
from jointdb.sql.arithmetic import DOUBLES, Arithmetic
from jointdb.sql.cases.columns import ColumnCompiler
from jointdb.sql.cases.copied import CopiedCompiler
from jointdb.sql.cases.keyed import KeyedCompiler
from jointdb.sql.compiler import Compiler
from jointdb.sql.leaves import as_cells
from jointdb.sql.program import Program, Relation
from jointdb.sql.text import balanced

_SUMMARY, _LOG_LIKELIHOOD, _WEIGHED = -1, 0, 1
"""A node that is in no plan, and its two keys, under which a block's summary travels with its sums."""
_SUMS_AT_A_TIME = 12
"""Cheap steps become part of the statement that reads them, which would nest too deeply if it read them all."""


class Expected(NamedTuple):
    counts: str
    """A table of `table_id`, `cell` and `w`."""
    log_likelihood: float


class _Sum(NamedTuple):
    node: int
    key: int
    w: float | None


class _Sums(NamedTuple):
    """The backward pass, down to the steps whose results are no longer for each case."""

    run: Pass
    rows: Sequence[_Sum]
    log_likelihood: float


def expected_counts(runner: Runner, cells: str) -> Expected:
    """Run a job for `counts`, with the weights in the table `cells`."""
    [(run, rows, log_likelihood)] = runner.run(cells, _read)
    planned, plan, arithmetic = run.planned, run.planned.plan, run.arithmetic
    blocks = run.engine.upload(NODE_COLUMNS, rows)
    compiler = Compiler(plan, planned.layout, arithmetic)
    if by_all_cases := sorted(set(plan.backward).difference(planned.steps)):
        compiler.adopt(run.shared, planned.shared)
    compiler.add(Relation("added_up", arithmetic.total(["node", "key"], blocks)), _added_up(run))
    factors = {node: planned.factors[factor] for factor, node in planned.counts.items()}
    compiler.steps(by_all_cases, factors)
    result = as_cells(factors, compiler.rows(factors, only=False), planned.layout, arithmetic)
    return Expected(run.engine.keep(compiler.program(result)), log_likelihood)


def _added_up(run: Pass) -> list[int]:
    return [step for step in run.planned.steps if not run.planned.plan.nodes[step].observed]


def _read(run: Pass) -> Reading[_Sums]:
    engine, rows, summary = run.job.cases.engine, [], {_LOG_LIKELIHOOD: 0.0, _WEIGHED: 0.0}
    for block in run.compiled():
        if isinstance(block, ColumnCompiler):
            sums = _from_columns(engine, block)
        elif isinstance(block, CopiedCompiler):
            sums = _from_copies(engine, block)
        else:
            sums = _from_keyed(engine, block, _added_up(run))
        for row in sums:
            if row.node == _SUMMARY:
                summary[row.key] += row.w or 0
            elif row.w is not None:
                rows.append(row)
    return Reading(_Sums(run, rows, summary[_LOG_LIKELIHOOD]), complete=summary[_WEIGHED] == run.job.cases.rows)


def _from_columns(engine: Engine, compiler: ColumnCompiler) -> list[_Sum]:
    total = compiler.column(compiler.planned.plan.root, 0)
    sums = {place: f"sum({column})" for place, column in compiler.totals.items()}
    sums |= {(_SUMMARY, key): sql for key, sql in _summary(total, DOUBLES).items()}
    source = compiler.select(["n", total, *compiler.totals.values()])
    [row] = engine.run(Program([Relation("result", f"SELECT {', '.join(sums.values())} FROM ({source}) AS cells")]))
    return [_Sum(node, key, w) for (node, key), w in zip(sums, row, strict=True)]


def _from_keyed(engine: Engine, compiler: KeyedCompiler, added_up: Sequence[int]) -> list[_Sum]:
    batches: list[Relation] = []
    for steps in batched(added_up, _SUMS_AT_A_TIME, strict=False):
        names = {step: compiler.name(step) for step in steps}
        sql = " UNION ALL ".join(f"SELECT {step} AS node, key, w FROM {name}" for step, name in names.items())
        batches.append(Relation(f"sums_{len(batches)}", sql, tuple(names.values())))
    return _with_summary(engine, compiler, batches)


def _from_copies(engine: Engine, compiler: CopiedCompiler) -> list[_Sum]:
    counts = compiler.rows(set(compiler.planned.counts.values()))
    sums = Relation("sums", compiler.arithmetic.total(["node", "key"], f"({counts.sql})"), counts.reads)
    return _with_summary(engine, compiler, [sums])


def _with_summary(engine: Engine, compiler: KeyedCompiler | CopiedCompiler, sums: Sequence[Relation]) -> list[_Sum]:
    root, names = compiler.source(compiler.planned.plan.root), [relation.name for relation in sums]
    parts = [f"SELECT node, key, w FROM {name}" for name in names]
    for key, sql in _summary("w", compiler.arithmetic).items():
        parts.append(f"SELECT {_SUMMARY}, {key}, {sql} FROM {root.sql} JOIN {compiler.cases} ON id = pattern")
    result = Relation("result", balanced(parts, "UNION ALL"), (*root.reads, *names))
    return list(map(_Sum._make, engine.run(compiler.program(*sums, result))))


def _summary(total: str, arithmetic: Arithmetic) -> Mapping[int, str]:
    safe = arithmetic.is_safe(total)
    return {
        _LOG_LIKELIHOOD: f"sum(CASE WHEN {safe} THEN n * {arithmetic.log(total)} END)",
        _WEIGHED: f"sum(CASE WHEN {safe} THEN 1e0 END)",
    }
