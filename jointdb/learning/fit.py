"""Fitting tables to cases: by counting, and by EM for the tables that blanks touch."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import batched

from jointdb.cases.distinct import Distinct
from jointdb.cases.table import CaseTable, read_through
from jointdb.engines.duck import DuckEngine
from jointdb.errors import InputError, Notify, option
from jointdb.learning import noisy
from jointdb.learning.em import Cell, Outcome, run_em
from jointdb.learning.prior import Earlier
from jointdb.learning.reading import Reading, Settings
from jointdb.model.catalog import Catalog, StoredTable
from jointdb.model.network import Kind, Network, Table
from jointdb.model.packing import combinations, fields_of
from jointdb.results.fitting import FitReport
from jointdb.sql.cases.sums import Grouping, sums_by
from jointdb.sql.text import balanced

_MOST_UNSEEN = 10
_NEARLY_NOTHING = 1e-9
"""Where EM starts a cell that the prior rules out. It can never raise a 0, and the new cases may need it to."""

Counts = Mapping[int, Mapping[int, float]]
"""By table and cell."""


def fit(
    engine: DuckEngine, notify: Notify, name: str, cases: CaseTable, structure: Network, settings: Settings
) -> tuple[Network, FitReport]:
    """The structure with fitted weights."""
    engine.activity = "Counting"
    _, (catalog, distinct) = read_through(cases, Reading(notify, name, cases, structure, settings))
    if not distinct.total:
        raise InputError(f"{cases.label} holds no cases.")
    earlier = settings.prior.tables_for(catalog, notify) if settings.prior else {}
    return fit_distinct(engine, catalog, distinct, structure, settings, earlier)


def fit_distinct(
    engine: DuckEngine,
    catalog: Catalog,
    distinct: Distinct,
    structure: Network,
    settings: Settings,
    earlier: Mapping[int, Earlier] | None = None,
) -> tuple[Network, FitReport]:
    """The same from cases that are already counted, with their columns numbered as the catalogue's variables.

    `earlier` has what the tables of a prior count for, by id.
    """
    earlier = earlier or {}
    added = {table.id: _added(catalog, table, settings.smoothing, earlier.get(table.id)) for table in catalog.tables}
    hidden = set(range(len(catalog.variables))).difference(c for c, shares in distinct.shares.items() if shares[0] < 1)
    gappy = hidden | distinct.blanks
    live = [table for table in catalog.tables if table.kind is Kind.NOISY or gappy.intersection(table.variables)]
    complete = balanced([f"f{column} > 0" for column in sorted(gappy)], "AND") or "true"
    if hidden or catalog.noisy:  # No case shows which cause had which effect.
        complete = "false"
    seen, in_complete = _counts(catalog, distinct, complete)
    outcome = Outcome([], 0.0, 0, True)
    if live:
        chance = random.Random(settings.seed)
        cells: list[Cell] = []
        for table in live:
            extra, known, counts = added[table.id], in_complete[table.id], seen[table.id]
            if table.id in earlier and table.kind is not Kind.NOISY:
                starts = {cell: counts.get(cell, 0) + float(extra[cell]) + _NEARLY_NOTHING for cell in extra}
            else:
                starts = _starts(catalog, table, structure, counts, hidden, chance)
            cells += [Cell(table.id, c, known.get(c, 0.0), float(extra[c]), start) for c, start in starts.items()]
        columns = {variable for table in live for variable in table.variables} - hidden
        rows = distinct.where(f"n > 0 AND NOT ({complete})", columns or set(distinct.shares))
        outcome = run_em(engine, catalog, live, rows, cells, settings.stopping, distinct.total)
    weights: dict[int, dict[int, str]] = {table.id: {} for table in live}
    expected: dict[int, dict[int, float]] = {table.id: {} for table in live}
    for table_id, cell, weight in outcome.weights:
        weights[table_id][cell] = repr(weight)
        expected[table_id][cell] = max(weight - float(added[table_id][cell]), 0.0)
    log_likelihood = outcome.log_likelihood
    for table in catalog.tables:
        if table.id not in weights:
            weights[table.id], own = _smoothed(catalog, table, seen[table.id], added[table.id])
            log_likelihood += own
    report = FitReport(distinct.total, distinct.rows, log_likelihood, outcome.iterations, outcome.converged)
    network = _network(catalog, structure, weights, {**seen, **expected})
    for table_id, (_, counts_before) in earlier.items():
        network.tables[table_id] = _with_counts(network.tables[table_id], counts_before)
    return network, report


def _with_counts(table: Table, before: Mapping[int, float]) -> Table:
    """The table, with the cases that its prior was fitted to among its own."""
    if table.counts is None:
        return table
    return replace(table, counts={index: count + before.get(index, 0) for index, count in table.counts.items()})


def _counts(catalog: Catalog, distinct: Distinct, complete: str) -> tuple[Counts, Counts]:
    """Each cell's count among the cases that show it, and among those that have no blank at all."""
    groupings = {}
    plain = (table for table in catalog.tables if table.kind is not Kind.NOISY)
    for table in (table for table in plain if distinct.shares.keys() >= set(table.variables)):
        fields = fields_of(table.variables, catalog.sizes)
        terms = [f"(nullif(f{variable}, 0) - 1) * CAST({1 << shift} AS BIGINT)" for variable, shift in fields]
        groupings[table.id] = Grouping([f"f{variable}" for variable in table.variables], balanced(terms, "+"))
    seen: dict[int, dict[int, float]] = defaultdict(dict)
    in_complete: dict[int, dict[int, float]] = defaultdict(dict)
    weights = ["n", f"CASE WHEN {complete} THEN n ELSE 0e0 END"]
    query = sums_by(distinct.dialect, distinct.table, distinct.rows, groupings, weights) if groupings else None
    for table_id, cell, count, whole in distinct.engine.fetch(query) if query else ():
        if cell is not None and count:
            seen[table_id][cell], in_complete[table_id][cell] = count, whole
    return seen, in_complete


def _cells(catalog: Catalog, table: StoredTable) -> list[int]:
    """Every cell of a table, in the order of its rows' indexes."""
    axes = table.kind.axes([catalog.sizes[variable] for variable in table.variables])
    return combinations(fields_of(range(len(axes)), axes), axes)


def _rows(catalog: Catalog, table: StoredTable) -> list[list[int]]:
    """The table's cells, one list for each parent combination."""
    cells, size = _cells(catalog, table), math.prod(catalog.sizes[variable] for variable in table.defines)
    return list(map(list, batched(cells, size, strict=True)))


def _starts(
    catalog: Catalog,
    table: StoredTable,
    structure: Network,
    seen: Mapping[int, float],
    hidden: set[int],
    chance: random.Random,
) -> dict[int, float]:
    """Where EM starts: at the counts, or for a hidden variable at random near the structure's own numbers, if any."""
    if table.kind is Kind.NOISY:
        return noisy.starts(structure.tables[table.id], _rows(catalog, table))
    if not hidden.intersection(table.variables):
        return {cell: seen.get(cell, 0) + 1 for cell in _cells(catalog, table)}
    typed = structure.tables[table.id].weights
    starts: dict[int, float] = {}
    for row in _rows(catalog, table):
        given = [Fraction(typed.get(index, 0)) for index in range(len(starts), len(starts) + len(row))]
        total = sum(given) or 1
        starts |= {
            c: (float(g / total) + 0.1 / len(row)) * chance.uniform(0.5, 1.5) for c, g in zip(row, given, strict=True)
        }
    return starts


def _added(catalog: Catalog, table: StoredTable, smoothing: float, earlier: Earlier | None) -> dict[int, Decimal]:
    """What is added to each cell's count: its weight in the prior, or else the smoothing."""
    cells = _cells(catalog, table)
    added = dict.fromkeys(cells, Decimal(repr(smoothing)))
    if earlier:
        added |= {cells[index]: weight for index, weight in earlier.weights.items()}
    return added


def _smoothed(
    catalog: Catalog, table: StoredTable, counts: Mapping[int, float], added: Mapping[int, Decimal]
) -> tuple[dict[int, str], float]:
    """Counts plus what is added, as exact text, and the log-likelihood of the counts under them."""
    weights, log_likelihood = {}, 0.0
    for row in _rows(catalog, table):
        own = [Decimal(repr(counts.get(cell, 0))) + added[cell] for cell in row]
        total = float(sum(own))
        for cell, weight in zip(row, own, strict=True):
            if count := counts.get(cell, 0):
                log_likelihood += count * math.log(float(weight) / total)
            if weight:
                weights[cell] = format(weight.normalize(), "f")
    return weights, log_likelihood


def _network(catalog: Catalog, structure: Network, weights: Mapping[int, Mapping[int, str]], counts: Counts) -> Network:
    tables = []
    unseen: list[str] = []
    for table in catalog.tables:
        own, variables = weights[table.id], [catalog.variables[variable] for variable in table.variables]
        if table.kind is Kind.NOISY:
            tables.append(noisy.fitted(structure.tables[table.id], _rows(catalog, table), own))
            continue
        parents = itertools.product(*(variable.states for variable in variables[: len(table.parents)]))
        for row, states in zip(_rows(catalog, table), parents, strict=True):
            if len(unseen) < _MOST_UNSEEN and not any(cell in own for cell in row):
                where = ", ".join(f"{v.name}={state}" for v, state in zip(variables, states, strict=False))
                unseen.append(
                    f"No case has {where}, so {table.view} has no counts there. Set {option('smoothing')} above 0."
                )
        cells = {index: cell for index, cell in enumerate(_cells(catalog, table)) if cell in own}
        indexed = {index: own[cell] for index, cell in cells.items()}
        counted = {index: counts[table.id].get(cell, 0.0) for index, cell in cells.items()}
        tables.append(Table(table.kind, tuple(variable.name for variable in variables), indexed, counts=counted))
    if unseen:
        raise InputError(unseen)
    ordered = {variable.name for variable in catalog.variables if variable.ordered}
    return Network({variable.name: variable.states for variable in catalog.variables}, tables, ordered)
