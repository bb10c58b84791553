"""From distinct cases to a network that predicts its target."""

import math
from collections.abc import Mapping, Sequence

from jointdb.engines.duck import DuckEngine
from jointdb.errors import InputError, Notify, TooLargeError, listing, option
from jointdb.learning.columns.preparing import Prepared
from jointdb.learning.search.answerable import is_answerable
from jointdb.learning.search.columns import data_order
from jointdb.learning.search.constraints import Constraints
from jointdb.learning.target import blanks, margins, screening
from jointdb.learning.target.folds import Folds, make_folds
from jointdb.learning.target.layout import Layout, Parents
from jointdb.learning.target.passes import Weights
from jointdb.learning.target.tables import Tables, families_of
from jointdb.learning.target.terms import Axis, Column
from jointdb.learning.target.training import Trained, train, with_sharpness
from jointdb.limits import MAX_CLASSES
from jointdb.model.graph import without_loops
from jointdb.model.network import Kind, Network, Table
from jointdb.results.learning import Estimate

_FEWEST_BINS, _MOST_BINS = 12, 32
_BINS_OF_A_PARENT = 5
_MOST_CELLS_OF_A_PAIR = 4_000
_LEAST_LOG = -690
_TOLERATED_LOSS, _CAUTIONS = 0.02, (0.8, 0.6, 0.45, 0.3, 0.2, 0.1)
"""If blanks cost the network so much more a case than they cost the fit, it is made less sharp while that helps."""


def bin_count(cases: float, classes: int, may_be_a_child: bool) -> int:
    """Fine bins cost little, since neighbours' weights are held together. But the target's parents share one table."""
    if not may_be_a_child:
        return _BINS_OF_A_PARENT
    return int(min(max(math.sqrt(cases), _FEWEST_BINS), _MOST_BINS, math.sqrt(_MOST_CELLS_OF_A_PAIR / classes)))


def for_target(
    watched: DuckEngine, notify: Notify, prepared: Prepared, target_name: str, constraints: Constraints, seed: int
) -> tuple[Network, Estimate | None]:
    """The network, and how it did on held-out cases. Variables are numbered in an order that the data decide."""
    distinct, engine = prepared.distinct, prepared.distinct.engine
    positions = data_order(distinct, {at: kept.variable.name for at, kept in enumerate(prepared.kept)})
    variables = [prepared.kept[position].variable for position in positions]
    names, sizes = [variable.name for variable in variables], [len(variable.states) for variable in variables]
    layout = Layout(names, sizes, names.index(target_name), constraints, distinct.total)
    _check(layout)
    codes = ", ".join(f"CAST(f{position} AS INTEGER) AS f{at}" for at, position in enumerate(positions))
    coded = f"(SELECT n, {codes} FROM {distinct.table}) AS coded"
    counts = margins.count_cells(engine, coded, [Axis(at, size, size).sql() for at, size in enumerate(sizes)], sizes)
    columns = [Column(at, counts[at], prepared.kept[position].scale) for at, position in enumerate(positions)]
    target = columns[layout.target]
    prior = margins.shares(target.counts)

    watched.activity = f"Learning to predict {target_name}"
    folds = make_folds(engine, coded, dict(enumerate(sizes)), layout.target, seed)
    used = _usable(coded, folds, columns, layout)
    if unused := [name for at, name in enumerate(names) if at not in used and at != layout.target and sizes[at] > 1]:
        notify(f"Under the constraints, the prediction of {target_name} has no room for {listing(sorted(unused))}.")
    trained = train(folds, used, prior, layout, watched.part)
    families = families_of(_graph(folds, used, trained, layout), columns, layout.target)

    def network_of(weights: Weights) -> Network:
        logs, network = Tables(engine, coded, families, target).logs(trained.terms, weights), Network()
        for child, family in reversed(families.items()):
            network.states[names[child]] = variables[child].states
            texts = {cell: f"{math.exp(max(log, _LEAST_LOG)):.8g}" for cell, log in enumerate(logs[child])}
            network.tables.append(Table(Kind.CONDITIONAL, tuple(names[column.variable] for column in family), texts))
        return network

    network, held = network_of(trained.weights), trained.held_out
    if held is None:
        return network, None
    if (fit := trained.checked) and distinct.blanks.intersection(positions[at] for at in used):
        judged = blanks.judge(watched, network, names, layout.target, folds)
        if judged.loss > fit.loss + _TOLERATED_LOSS * fit.cases:
            for sharpness in _CAUTIONS:
                cautious = network_of(with_sharpness(trained.weights, prior, sharpness))
                other = blanks.judge(watched, cautious, names, layout.target, folds)
                if other.loss >= judged.loss:
                    break
                network, judged = cautious, other
        held = blanks.corrected(held, fit, judged)
    baseline = -sum(share * math.log(share) for share in prior)
    return network, Estimate(target_name, held.cases, held.right / held.cases, held.loss / held.cases, baseline)


def _check(layout: Layout) -> None:
    name, classes = layout.names[layout.target], layout.sizes[layout.target]
    if classes < 2:
        raise InputError(f"{name} has only one state, so there is nothing to predict. Check {option('target')}.")
    if classes > MAX_CLASSES:
        raise TooLargeError(f"{name} has {classes:,} states, and the limit for a target is {MAX_CLASSES}; group them.")
    _answerable(layout.parents([]), layout)


def _answerable(parents: Parents | None, layout: Layout) -> Parents:
    if parents is None or not is_answerable(parents, dict(enumerate(layout.sizes))):
        raise TooLargeError(f"The edges in {option('require')} make the model too large to answer; require fewer.")
    return parents


def _usable(coded: str, folds: Folds, columns: Sequence[Column], layout: Layout) -> dict[int, Column]:
    """The columns that get a term: all, unless the constraints leave room for only the most telling."""
    target = columns[layout.target]
    others = [column for column in columns if column is not target and column.size > 1]
    if layout.parents([(column.variable, layout.target) for column in others]) is None:
        given = margins.conditionals(folds.engine, coded, [[column, target] for column in others])
        worth = {column.variable: _worth(column, rows, target) for column, rows in zip(others, given, strict=True)}
        others.sort(key=lambda column: worth[column.variable], reverse=True)
        scopes = [(column.variable, layout.target) for column in others]
        others = [others[place] for place in layout.extended([], scopes, len(scopes))]
    return {column.variable: column for column in others}


def _worth(column: Column, given: margins.Rows, target: Column) -> float:
    """What a column tells about the target, for the room that it takes in a table."""
    prior = margins.shares(target.counts)
    information = sum(
        count * share * math.log(share / usual)
        for count, row in zip(column.counts, given, strict=True)
        for share, usual in zip(row, prior, strict=True)
    )
    return information / math.log(column.size)


def _graph(folds: Folds, used: Mapping[int, Column], trained: Trained, layout: Layout) -> Parents:
    """A graph for the terms, with links between the variables that depend most on each other.

    The links do not move a prediction from a whole row. They let the rest of a row stand in for a blank.
    """
    scopes: list[Sequence[int]] = [(*term.variables, layout.target) for term in trained.terms]
    strongest_first = screening.dependences(folds, used, screening.pairs_of(trained.ranked))
    links = without_loops((one, other) for one, other in strongest_first)
    scopes += [links[place] for place in layout.extended(scopes, links, len(links))]
    return _answerable(layout.parents(scopes), layout)
