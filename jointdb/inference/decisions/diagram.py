"""An influence diagram as one question sees it: the decisions that are still open, and what each will know."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from jointdb.errors import QuestionError, listing, option
from jointdb.inference.context import Context
from jointdb.inference.expressions import read_conditions
from jointdb.inference.problem import Problem, pose
from jointdb.model.catalog import Catalog
from jointdb.model.decisions import Decision, Stage, stages
from jointdb.model.evidence import Findings
from jointdb.model.table import Kind, row_states
from jointdb.text.names import combination


class OpenStage(NamedTuple):
    """A `Stage` by positions, without the decisions that are fixed."""

    decisions: tuple[int, ...]
    known: frozenset[int]


class Options(NamedTuple):
    """The open rows of a table over the variables that limit a decision, and then the decision."""

    variables: tuple[int, ...]
    rows: Sequence[int]


@dataclass(frozen=True)
class Diagram:
    context: Context
    findings: Findings
    """In these, a decision that is fixed is an intervention."""
    stages: Sequence[OpenStage]
    options: Mapping[int, Options]
    """For each open decision."""

    @property
    def catalog(self) -> Catalog:
        return self.context.catalog

    def names(self, variables: Iterable[int]) -> list[str]:
        return [self.catalog.variables[variable].name for variable in variables]

    def pose(self, variables: Iterable[int]) -> Problem:
        """The factors of these variables' ancestors and the evidence's, as far back as the decisions."""
        return pose(self.context, sorted(set(variables)), self.findings, cut=self.options)

    @cached_property
    def effects(self) -> dict[int, set[int]]:
        """For each open decision, itself and the chance variables that it affects, other than through a decision."""
        children, cut = defaultdict(list), self.options.keys() | self.findings.interventions.keys()
        for table in (table for table in self.catalog.tables if cut.isdisjoint(table.defines)):
            for parent in table.parents:
                children[parent].append(table.variables[-1])
        effects = {}
        for decision in self.options:
            found, waiting = {decision}, [decision]
            while waiting:
                fresh = set(children[waiting.pop()]) - found
                found |= fresh
                waiting += fresh
            effects[decision] = found
        return effects

    def causes(self, variable: int) -> list[int]:
        """The open decisions on which a variable depends, earliest first."""
        return [each for stage in self.stages for each in stage.decisions if variable in self.effects[each]]

    def knowing(self, variable: int) -> Diagram:
        """The diagram in which a variable is known from the first decision that it does not depend on."""
        [name], causes = self.names([variable]), self.causes(variable)
        if variable in self.options:
            raise QuestionError(f"{name} is a decision; {option('value_of')} takes a variable that is left to chance.")
        first = max((at + 1 for at, stage in enumerate(self.stages) if set(causes) & set(stage.decisions)), default=0)
        if causes and first == len(self.stages):
            raise QuestionError(
                f"{name} depends on the last decision, {self.names(causes)[-1]}, so it cannot be known before any. "
                "Ask for the value of one of its causes."
            )
        later = [stage._replace(known=stage.known | {variable}) for stage in self.stages[first:]]
        return replace(self, stages=[*self.stages[:first], *later])


def state_diagram(context: Context, findings: Findings, chosen: Iterable[int] = ()) -> Diagram:
    """The diagram under some evidence. The `chosen` variables become decisions, taken before anything is seen."""
    catalog = context.catalog
    added = _chosen_names(catalog, chosen)
    decisions = {**dict.fromkeys(added, Decision()), **catalog.decisions}
    places = {catalog.positions[name]: decision for name, decision in decisions.items()}
    fixed = {at: 0 for at in places if catalog.sizes[at] == 1} | {
        at: state for at, state in findings.observed.items() if at in places
    }
    options = {
        at: _options(catalog, at, own, findings) for at, own in places.items() if at not in findings.interventions
    }
    # A finding that agrees with an intervention says no more; one that does not stays, and is impossible.
    allowed = {at: states for at, states in findings.allowed.items() if at not in options}
    open_stages = []
    for stage in _with_first(stages(catalog.arrows, catalog.decisions), added):
        if still_open := sorted({catalog.positions[name] for name in stage.decisions} - fixed.keys()):
            open_stages.append(OpenStage(tuple(still_open), frozenset(catalog.positions[n] for n in stage.known)))
    diagram = Diagram(
        context,
        replace(findings, allowed=allowed, interventions={**findings.interventions, **fixed}),
        open_stages,
        {at: own for at, own in options.items() if at not in fixed},
    )
    _check_evidence(diagram)
    return diagram


def _chosen_names(catalog: Catalog, chosen: Iterable[int]) -> list[str]:
    names = []
    for variable in dict.fromkeys(chosen):
        name, table = catalog.variables[variable].name, catalog.owners.get(variable)
        if name in catalog.decisions:
            continue
        if table is None or table.kind is Kind.JOINT:
            raise QuestionError(
                f"{option('choose')} makes no sense for {name}: it belongs to "
                f"{'a joint table' if table else 'a Markov network'}, which does not say what causes what."
            )
        names.append(name)
    return names


def _with_first(declared: Sequence[Stage], added: Sequence[str]) -> list[Stage]:
    """The stages, after one for the `added` decisions. Declared ones that know nothing else are taken with those."""
    if not added:
        return list(declared)
    first, later = Stage(tuple(added), frozenset()), list(declared)
    if later and not later[0].known:
        first = Stage((*added, *later.pop(0).decisions), frozenset())
    return [first, *(Stage(stage.decisions, stage.known.union(added)) for stage in later)]


def _options(catalog: Catalog, position: int, decision: Decision, findings: Findings) -> Options:
    """A decision's options, less those that a finding rules out. Every situation must keep one."""
    name, width = catalog.variables[position].name, catalog.sizes[position]
    variables = (*(catalog.positions[each] for each in decision.limited_by), position)
    states = {catalog.variables[at].name: catalog.variables[at].states for at in variables}
    rows = decision.open_rows(name, states)
    if (allowed := findings.allowed.get(position)) is None:
        return Options(variables, rows)
    kept = [row for row in rows if row % width in allowed]
    observed = findings.observed
    seen = {catalog.variables[at].name: catalog.variables[at].states[observed[at]] for at in observed}
    for situation in sorted({row // width for row in rows} - {row // width for row in kept}):
        given = row_states(situation, {limit: states[limit] for limit in decision.limited_by})
        if all(seen.get(limit, state) == state for limit, state in given.items()):
            where = f" for {combination(given.items())}" if given else ""
            raise QuestionError(
                f"The finding on {name} leaves it no open option{where}. Drop the finding, give another that rules "
                f"that situation out, or force an option with {option('do')}."
            )
    return Options(variables, kept)


def _check_evidence(diagram: Diagram) -> None:
    """Evidence is known from the start, so none of it may wait on a decision."""
    findings, catalog = diagram.findings, diagram.catalog
    fetch = diagram.context.engine.fetch
    conditions = [condition for text in findings.where for condition in read_conditions(fetch, catalog, text, {})]
    for variable in (*findings.allowed, *findings.likelihoods, *(v for c in conditions for v in c.variables)):
        if causes := diagram.names(diagram.causes(variable)):
            [name], state = diagram.names([variable]), catalog.variables[catalog.positions[causes[0]]].states[0]
            example = option("given", {causes[0]: state}, f"{causes[0]}={state}")
            finding = (
                "is a decision that is still open"
                if variable in diagram.options
                else (f"depends on {listing(causes)}, which {'is' if len(causes) == 1 else 'are'} still to be decided")
            )
            raise QuestionError(
                f"{name} {finding}, so it cannot be known from the start. Say what was decided, as in {example}, or "
                "drop that evidence."
            )
