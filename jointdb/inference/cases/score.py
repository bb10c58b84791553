"""Scoring: each case's posterior for each target, and how likely its findings are."""

from collections.abc import Sequence
from dataclasses import replace

from jointdb.cases.distinct import assumed, distinct_sql
from jointdb.cases.output import Output
from jointdb.cases.table import CaseTable
from jointdb.inference.cases.interventions import findings_among, switch_codes, switched
from jointdb.inference.cases.posteriors import posterior, posterior_relations
from jointdb.inference.cases.reading import Read, columns_of, read
from jointdb.inference.cases.scored import IMPOSSIBLE, scores_sql, with_scores
from jointdb.inference.context import Context
from jointdb.sql.program import Program, Relation


def score(context: Context, cases: CaseTable, targets: Sequence[str], unknown_as_blank: bool = False) -> Output:
    positions = _positions(context, targets)
    observed, own = columns_of(context, cases, positions)
    found = read(context, cases, observed, unknown_as_blank)
    context.engine.activity = "Scoring"
    posed, passes, posteriors = switched(context, observed, found.distinct), _passes(positions), []
    for at, target in enumerate(passes):
        with context.engine.part(at / len(passes), (at + 1) / len(passes)):
            posteriors.append(posterior(*posed, target))
    scores = cases.engine.keep(scores_sql(context, positions, found.distinct, posteriors))
    [(impossible,)] = cases.engine.fetch(f"SELECT coalesce(sum(n), 0) FROM {scores} WHERE log_evidence = {IMPOSSIBLE}")
    if impossible:
        empty = "their probabilities are empty, and " if positions else ""
        context.notify(
            f"{impossible:,.0f} of {found.distinct.total:,.0f} rows are impossible in the model: {empty}their "
            "log_evidence is -inf."
        )
    context.engine.activity = "Writing"
    return with_scores(context, found, positions, own, scores)


def score_sql(context: Context, cases: CaseTable, targets: Sequence[str], unknown_as_blank: bool = False) -> str:
    """SQL that scores a table with these columns. The weights are written into it, so it needs no store."""
    catalog, dialect, positions = context.catalog, cases.dialect, _positions(context, targets)
    observed, own = columns_of(context, cases, positions)
    forgiven = findings_among(catalog, observed) if unknown_as_blank else []
    distinct = replace(assumed(cases, "distinct_cases", observed), blanked=dict.fromkeys(forgiven, 0.0))
    counted = distinct_sql(cases.source, observed, dialect, strict=True, forgiven=forgiven)
    note = "The distinct findings. A code is 0 for a blank, 1 for the variable's first state, and so on"
    relations = [Relation(distinct.table, counted, note=note)]
    posed = switched(context, observed, distinct, printed_as="scenarios")
    if posed.cases is not distinct:
        note = "An intervention's code is 1 where nothing is set, 2 for the first state, and so on"
        relations.append(Relation(posed.cases.table, switch_codes(catalog, distinct), note=note))
    posteriors = []
    for target in _passes(positions):
        relations += posterior_relations(*posed, target)
        posteriors.append(relations[-1].name)
    relations.append(Relation("scores", scores_sql(context, positions, distinct, posteriors)))
    result = with_scores(context, Read(cases, observed, distinct), positions, own, "scores", printed=True)
    program = Program([*relations, Relation("result", result.sql(), note="Every case, with its scores")])
    return program.script(dialect.materialized, dialect.temporary)


def _positions(context: Context, targets: Sequence[str]) -> list[int]:
    return list(dict.fromkeys(map(context.catalog.position, targets)))


def _passes(targets: Sequence[int]) -> Sequence[int | None]:
    """The target of each pass. With none, there is one pass for the evidence alone."""
    return targets or [None]
