"""From a question to the factors that answer it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import duckdb

from jointdb.errors import ImpossibleEvidenceError, QuestionError, TooLargeError, listing, option
from jointdb.inference.context import Context
from jointdb.inference.expressions import Formula, read_conditions, read_target
from jointdb.limits import MAX_KEY_BITS, MAX_RESULT_ROWS
from jointdb.model.catalog import Catalog, StoredTable, Variable
from jointdb.model.evidence import Findings
from jointdb.model.links import implied
from jointdb.model.packing import bits, shifts, width
from jointdb.planning.order import restricted
from jointdb.planning.plan import Shape
from jointdb.planning.tree import Pairs
from jointdb.sql.arithmetic import LEAST_SAFE_LOG
from jointdb.sql.factors import UNIT_TABLE, Computed, Expression, Factor, Weights, whole_factor
from jointdb.sql.program import Relation
from jointdb.sql.text import identifier, state_list
from jointdb.text.identifiers import RESERVED_COLUMNS, distinct_names
from jointdb.text.magnitude import count, log

_WORTH_THE_STORED_ORDER = 0.5


@dataclass(frozen=True)
class Problem:
    """Factors whose product, times `exp(log_scale)`, is the weight of the evidence with each state of the rest."""

    variables: Sequence[Variable]
    """The model's, then the auxiliaries of its noisy tables, and then one for each expression target."""
    targets: tuple[int, ...]
    fixed: Mapping[int, int]
    """Variables that are held at one state, and so are in no factor's scope."""
    factors: Sequence[Factor]
    log_scale: float
    certain: bool
    """There is no evidence, so the total weight is exactly 1."""

    @cached_property
    def sizes(self) -> list[int]:
        return [len(variable.states) for variable in self.variables]

    @cached_property
    def markov(self) -> bool:
        return any(isinstance(f.origin, StoredTable) and not f.origin.defines for f in self.factors)

    @property
    def shapes(self) -> list[Shape]:
        return [factor.shape for factor in self.factors]

    @property
    def open_targets(self) -> frozenset[int]:
        return frozenset(self.targets).difference(self.fixed)

    @property
    def cannot_underflow(self) -> bool:
        """Whether even the product of every factor's smallest weight is safe in a double. The bound is loose."""
        least = sum(factor.origin.log_least for factor in self.factors if isinstance(factor.origin, StoredTable))
        for origin in (factor.origin for factor in self.factors if isinstance(factor.origin, Weights)):
            least += log(min(origin.weights.values(), default=Fraction(1)))
        return least > LEAST_SAFE_LOG

    def known_order(self, catalog: Catalog) -> Pairs:
        """The model's stored order, for these factors. It is little use once most tables have been pruned."""
        if not catalog.decomposed.order:
            return ()
        places = [catalog.places[f.origin.id] for f in self.factors if isinstance(f.origin, StoredTable)]
        if len(places) < _WORTH_THE_STORED_ORDER * len(catalog.tables):
            return ()
        return restricted(catalog.order, places, self.shapes)

    def holding(self, states: Mapping[int, int]) -> Problem:
        """The problem with these variables observed as well."""
        factors = [factor.holding(states, self.sizes) for factor in self.factors]
        return replace(self, fixed={**self.fixed, **states}, factors=factors, certain=False)

    def cells(self, stored: str) -> Relation:
        """The cells of all the factors, given the table of the model's."""
        parts, inline = [f"FROM {stored}"], []
        for factor in self.factors:
            if isinstance(factor.origin, Expression):
                parts.append(f"SELECT {factor.table_id}, cell, 1, 0 FROM {factor.origin.relation}")
            elif isinstance(factor.origin, Weights):
                inline += [[factor.table_id, at, float(w), log(w)] for at, w in factor.origin.weights.items()]
        parts += dict.fromkeys(f.origin.cells() for f in self.factors if isinstance(f.origin, Computed))
        if inline:
            rows = "SELECT unnest(CAST(CAST($weights AS VARCHAR) AS DOUBLE[][])) AS r"
            parts.append(f"SELECT CAST(r[1] AS INTEGER), CAST(r[2] AS BIGINT), r[3], r[4] FROM ({rows})")
        return Relation("cells", " UNION ALL ".join(parts), data={"weights": str(inline)} if inline else {})


def impossible(catalog: Catalog, problem: Problem) -> ImpossibleEvidenceError:
    """The error for a problem whose weights are all 0."""
    tables = [factor.origin for factor in problem.factors if isinstance(factor.origin, StoredTable)]
    followed = [name for name in catalog.decisions if catalog.owners.get(catalog.positions[name]) in tables]
    message = f"The evidence is impossible: it has probability 0 in the model {catalog.name}. "
    if followed:
        message += f"That takes the best option for {listing(followed)}; to try another, use {option('do')}. "
    return ImpossibleEvidenceError(f"{message}Check the findings, or drop one.")


def read_targets(context: Context, texts: Iterable[str]) -> list[int | Formula]:
    return [read_target(context.engine.fetch, context.catalog, text) for text in texts]


def pose(context: Context, targets: Sequence[int | Formula], findings: Findings, cut: Iterable[int] = ()) -> Problem:
    """The factors of the targets' and the evidence's ancestors, with the evidence applied.

    The variables in `cut` stay open and have no table, as do decisions that are yet to be taken.
    """
    catalog, observed = context.catalog, findings.observed
    builder = _Factors(context, observed)
    positions = tuple(builder.derive(target) if isinstance(target, Formula) else target for target in targets)
    _check_distinct([builder.variables[position].name for position in positions])
    derived = {
        t.name: (t, builder.variables[at]) for t, at in zip(targets, positions, strict=True) if isinstance(t, Formula)
    }
    conditions = [c for text in findings.where for c in read_conditions(context.engine.fetch, catalog, text, derived)]
    for condition in conditions:
        builder.require(condition)
    for variable, states in findings.allowed.items():
        if states != {observed.get(variable)}:
            builder.weigh(variable, dict.fromkeys(sorted(states), Fraction(1)))
    for variable, weights in findings.likelihoods.items():
        builder.weigh(variable, {state: weight for state, weight in enumerate(weights) if weight})
    evidence = {*findings.allowed, *findings.likelihoods, *(v for c in conditions for v in c.variables)}
    asked = [v for target in targets for v in (target.variables if isinstance(target, Formula) else [target])]
    tables = catalog.decomposed.ancestry([*asked, *evidence], cut=[*findings.interventions, *cut])
    factors = [builder.factor(table.id, table.variables, table.rows, table) for table in tables]
    log_scale = builder.log_scale + sum(table.log_total for table in catalog.potentials)
    certain = not (evidence or conditions or catalog.potentials)
    return Problem(builder.variables, positions, builder.fixed, factors + builder.extra, log_scale, certain)


def _check_distinct(targets: list[str]) -> None:
    if len(set(targets)) < len(targets):
        twice = next(name for at, name in enumerate(targets) if name in targets[:at])
        raise QuestionError(f"{twice} is named twice in the question; name it once.")


class _Factors:
    """Collects the factors that the question itself brings."""

    def __init__(self, context: Context, observed: Mapping[int, int]) -> None:
        self.engine = context.engine
        catalog = context.catalog.decomposed
        self.variables = list(catalog.variables)
        self.sizes = list(catalog.sizes)
        self.fixed = {variable: 0 for variable, size in enumerate(self.sizes) if size == 1} | dict(observed)
        self.fixed |= implied(catalog.owners, observed)
        self.extra: list[Factor] = []
        self.log_scale = 0.0

    def factor(
        self, table_id: int, scope: Sequence[int], rows: int, origin: StoredTable | Weights | Expression
    ) -> Factor:
        return whole_factor(table_id, scope, self.sizes, rows, origin).holding(self.fixed, self.sizes)

    def _add(self, scope: Sequence[int], rows: int, origin: Weights | Expression) -> None:
        self.extra.append(self.factor(UNIT_TABLE - 1 - len(self.extra), scope, rows, origin))

    def weigh(self, variable: int, weights: Mapping[int, Fraction]) -> None:
        top = max(weights.values(), default=Fraction(1))
        self.log_scale += log(top)
        self._add([variable], len(weights), Weights(variable, {at: weight / top for at, weight in weights.items()}))

    def require(self, condition: Formula) -> None:
        """Add the combinations of states that meet a condition."""
        table = self._evaluate(condition, f"SELECT {self._cell(condition)} AS cell", condition.sql)
        [(rows,)] = self.engine.fetch(f"SELECT count(*) FROM {table}")
        self._add(condition.variables, rows, Expression(condition.sql, condition.variables, None, table))

    def derive(self, formula: Formula) -> int:
        """Add a variable whose states are the values that an expression takes."""
        # The WHERE makes DuckDB refuse aggregates and unnest, which would change the number of rows.
        table = self._evaluate(
            formula,
            f"SELECT {self._cell(formula)} AS cell, {formula.sql} AS value",
            f"({formula.sql}) IS NULL OR true",
        )
        values = self.engine.fetch(
            f"SELECT CAST(value AS VARCHAR), count(*), typeof(value) FROM {table} GROUP BY value ORDER BY value"
        )
        texts = [text for text, _, _ in values if text is not None]
        blank = distinct_names(["NULL"], texts) if len(texts) < len(values) else []
        position, states = len(self.variables), (*texts, *blank)
        [column] = distinct_names([formula.name], [*RESERVED_COLUMNS, *(v.column for v in self.variables)])
        self.variables.append(Variable(formula.name, states, column, values[0][2]))
        self.sizes.append(len(states))
        scope = (*formula.variables, position)
        if width(self.sizes[variable] for variable in scope) > MAX_KEY_BITS:
            raise TooLargeError(f'"{formula.text}" ranges over too many variables; split it into several targets.')
        cells = self.engine.keep(
            f"SELECT (cell << {bits(len(states))}) | (dense_rank() OVER (ORDER BY value) - 1) AS cell FROM {table}"
        )
        self._add(
            scope, sum(rows for _, rows, _ in values), Expression(formula.sql, formula.variables, position, cells)
        )
        return position

    def _cell(self, formula: Formula) -> str:
        starts = shifts([self.sizes[variable] for variable in formula.variables])
        return " | ".join(["CAST(0 AS BIGINT)", *(f"(v{at}.p << {start})" for at, start in enumerate(starts))])

    def _evaluate(self, formula: Formula, select: str, where: str) -> str:
        """A table made from every combination of the formula's variables that the findings leave open."""
        combinations = math.prod(self.sizes[v] for v in formula.variables if v not in self.fixed)
        if combinations > MAX_RESULT_ROWS or width(self.sizes[v] for v in formula.variables) > MAX_KEY_BITS:
            raise TooLargeError(
                f'"{formula.text[:200]}" ranges over {count(combinations)} combinations of '
                f"{listing(self.variables[v].name for v in formula.variables)}, and the limit is {MAX_RESULT_ROWS:,}. "
                "Split it into conditions joined by AND, or add the parts to the model as variables."
            )
        sources = ["(SELECT 0 AS p)"]  # No variable's column is called p, so that name is free for positions.
        for at, position in enumerate(formula.variables):
            variable, only = self.variables[position], self.fixed.get(position)
            positions = f"range({len(variable.states)})" if only is None else f"range({only}, {only + 1})"
            state = f"{state_list(variable)}[p + 1] AS {identifier(variable.column)}"
            sources.append(f"(SELECT p, {state} FROM {positions} AS positions(p)) AS v{at}")
        try:
            return self.engine.keep(f"{select} FROM {' CROSS JOIN '.join(sources)} WHERE {where}")
        except duckdb.Error as error:
            raise QuestionError(f'"{formula.text}" cannot be evaluated: {str(error).splitlines()[0]}') from None
