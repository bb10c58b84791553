"""Fitting the target's score in rounds, each richer than the last, and choosing among them on held-out cases.

A round fits the weights of the shapes under a normal prior. Between rounds, the prior's variance moves towards what
the weights turned out to need, and some rounds add interactions. Each trial does this from its own cases alone.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from operator import truediv

from jointdb.learning.target import screening
from jointdb.learning.target.descent import Descent, plus
from jointdb.learning.target.folds import Folds
from jointdb.learning.target.layout import MOST_TABLE_CELLS, Layout
from jointdb.learning.target.passes import HeldOut, Passes, Weights
from jointdb.learning.target.screening import Scope
from jointdb.learning.target.terms import CONSTANT, Column, Family, Term, interaction

_ROUNDS = 5
_ROUNDS_THAT_ADD = (1, 2)
_STEPS = 11
_MOST_ADDED = 10
_MOST_TRIED = 40
_OWN_SHARE_OF_CURVATURE = 0.15
"""Shapes overlap, so the cases say less about any one weight than its curvature suggests."""
_PULL_TO_FAMILY = 6
_MOST_VARIANCE = 100
_SHARPNESSES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.4, 1.6, 2.0, 2.5)
_DOUBT_OF_SHARPENING = 5
_BLENDING = 2
"""A round whose held-out loss is higher by this much counts for 1/e as much."""

Part = Callable[[float, float], AbstractContextManager[None]]


@dataclass
class _Group:
    """The weights of one family of shapes in one term, which share a variance."""

    family: Family
    variables: Scope
    weights: slice
    variance: float


@dataclass
class _Trial:
    classes: int
    terms: list[Term] = field(default_factory=list)
    groups: list[_Group] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    def add(self, term: Term) -> None:
        self.terms.append(term)
        families = [family for family, _ in term.shapes]
        for family in dict.fromkeys(families):
            start = len(self.weights)
            self.weights = self.weights + [0.0] * (families.count(family) * self.classes)
            self.groups.append(_Group(family, term.variables, slice(start, len(self.weights)), family.value))

    def variances(self) -> list[float]:
        return [group.variance for group in self.groups for _ in self.weights[group.weights]]

    def square(self, group: _Group) -> float:
        return math.sumprod(self.weights[group.weights], self.weights[group.weights])

    def revise_variances(self, curvatures: Sequence[float]) -> None:
        """MacKay's rule: the weights' sum of squares, over the number of them that the cases determine."""
        free_share = (self.classes - 1) / self.classes
        families: dict[Family, list[tuple[_Group, float]]] = defaultdict(list)
        for group in self.groups[1:]:
            scale = _OWN_SHARE_OF_CURVATURE * group.variance / free_share
            ratios = [scale * curvature for curvature in curvatures[group.weights]]
            families[group.family].append((group, free_share * sum(ratio / (1 + ratio) for ratio in ratios)))
        for family, members in families.items():
            squares = sum(self.square(group) for group, _ in members)
            usual = (squares + family.value) / (sum(determined for _, determined in members) + 1)
            for group, determined in members:
                variance = (self.square(group) + _PULL_TO_FAMILY * usual) / (determined + _PULL_TO_FAMILY)
                group.variance = min(variance, _MOST_VARIANCE)

    def ranked(self) -> list[int]:
        """Its variables, those with the largest weights first."""
        squares: dict[int, float] = defaultdict(float)
        for group in self.groups:
            for variable in group.variables:
                squares[variable] += self.square(group)
        return sorted(squares, key=squares.__getitem__, reverse=True)


@dataclass(frozen=True)
class _Candidate:
    weights: Sequence[Weights]
    """Of each trial."""
    loss: float


@dataclass(frozen=True)
class Trained:
    terms: Sequence[Term]
    weights: Weights
    ranked: Sequence[int]
    """The variables of the terms, the most telling first."""
    held_out: HeldOut | None
    checked: HeldOut | None
    """The same sums over the folds' `checked` cases, which it was fitted to."""


def train(
    folds: Folds,
    columns: Mapping[int, Column],
    prior: Sequence[float],
    layout: Layout,
    part: Part,
) -> Trained:
    """Each of `columns` gets a term of its own. They must fit the layout. `part` marks out the progress."""
    trials = [_Trial(folds.classes) for _ in range(folds.trials)]
    for term in (CONSTANT, *(column.term() for column in columns.values())):
        for trial in trials:
            trial.add(term)
    for trial in trials:
        trial.weights[: folds.classes] = map(math.log, prior)
    rounds = _ROUNDS if folds.trials > 1 and columns else 1
    passes, candidates = Passes(folds, [trial.terms for trial in trials]), []
    for number in range(rounds):
        with part(number / rounds, (number + 1) / rounds):
            _descend(passes, trials, part)
        weights = [trial.weights for trial in trials]
        candidates.append(_sharpened(passes, weights, prior))
        if number == rounds - 1:
            break
        for trial, curvatures in zip(trials, passes.curvatures(weights), strict=True):
            trial.revise_variances(curvatures)
        if number in _ROUNDS_THAT_ADD and _add_interactions(folds, passes, trials, columns, layout):
            passes = Passes(folds, [trial.terms for trial in trials])
    blend = _blended(candidates)
    held_out = passes.held_out(blend, prior, [1.0]).get(1.0)
    checked = passes.held_out(blend, prior, [1.0], folds.checked).get(1.0)
    return Trained(trials[-1].terms, blend[-1], trials[-1].ranked(), held_out, checked)


def with_sharpness(weights: Weights, prior: Sequence[float], sharpness: float) -> Weights:
    """Weights whose scores lie so many times as far from the log of the prior."""
    scaled = [sharpness * weight for weight in weights]
    scaled[: len(prior)] = plus(scaled[: len(prior)], 1 - sharpness, list(map(math.log, prior)))
    return scaled


def _descend(passes: Passes, trials: Sequence[_Trial], part: Part) -> None:
    """Move each trial's weights towards the most probable ones."""
    variances = [trial.variances() for trial in trials]
    descents = [
        Descent(trial.weights, [1 / (curvature + 1 / v) for curvature, v in zip(curvatures, own, strict=True)])
        for trial, own, curvatures in zip(
            trials, variances, passes.curvatures([trial.weights for trial in trials]), strict=True
        )
    ]
    for step in range(_STEPS):
        with part(step / _STEPS, (step + 1) / _STEPS):
            slopes = passes.slopes([descent.proposal for descent in descents])
        for descent, own, (loss, gradient) in zip(descents, variances, slopes, strict=True):
            pull = list(map(truediv, descent.proposal, own, strict=True))
            descent.tell(loss + math.sumprod(pull, descent.proposal) / 2, plus(gradient, 1, pull))
        if all(descent.has_settled for descent in descents):
            break
    for trial, descent in zip(trials, descents, strict=True):
        trial.weights = descent.point


def _sharpened(passes: Passes, weights: Sequence[Weights], prior: Sequence[float]) -> _Candidate:
    """The weights made bolder or more cautious, as the held-out cases ask."""
    judged = passes.held_out(weights, prior, _SHARPNESSES) or {1.0: HeldOut(0, 0, 0)}
    loss, sharpness = min((held.loss + _DOUBT_OF_SHARPENING * math.log(by) ** 2, by) for by, held in judged.items())
    return _Candidate([with_sharpness(own, prior, sharpness) for own in weights], loss)


def _blended(candidates: Sequence[_Candidate]) -> list[Weights]:
    """The best candidate, mixed with any that the held-out cases hardly tell from it."""
    least = min(candidate.loss for candidate in candidates)
    votes = [math.exp((least - candidate.loss) / _BLENDING) for candidate in candidates]
    blend = [[0.0] * len(own) for own in candidates[-1].weights]
    for candidate, vote in zip(candidates, votes, strict=True):
        for total, own in zip(blend, candidate.weights, strict=True):
            total[: len(own)] = plus(total[: len(own)], vote / sum(votes), own)
    return list(blend)


def _add_interactions(
    folds: Folds, passes: Passes, trials: Sequence[_Trial], columns: Mapping[int, Column], layout: Layout
) -> bool:
    """Give each trial the clearest interactions that fit the layout, and say whether any got one."""
    ranked = trials[-1].ranked()
    pairs = dict.fromkeys(term.variables for trial in reversed(trials) for term in trial.terms if len(term.axes) == 2)
    triples = [tuple(sorted({*pair, third})) for third in ranked for pair in pairs if third not in pair]

    def small(scopes: Sequence[Scope]) -> list[Scope]:
        return [scope for scope in dict.fromkeys(scopes) if layout.cells([*scope, layout.target]) <= MOST_TABLE_CELLS]

    # Only so many are tested, so pairs and triples take turns.
    in_turn = sorted([*enumerate(small(screening.pairs_of(ranked))), *enumerate(small(triples))])
    with folds.engine.scope():
        residuals = passes.residuals([trial.weights for trial in trials])
        found = screening.interactions(folds, residuals, columns, [scope for _, scope in in_turn])
    before = sum(len(trial.terms) for trial in trials)
    for trial, scopes in zip(trials, found, strict=True):
        present = [term.variables for term in trial.terms]
        new = [scope for scope in scopes if scope not in present and _builds_on(scope, present)][:_MOST_TRIED]
        with_target = [(*scope, layout.target) for scope in (*present, *new)]
        for place in layout.extended(with_target[: len(present)], with_target[len(present) :], _MOST_ADDED):
            trial.add(interaction([columns[variable] for variable in new[place]]))
    return sum(len(trial.terms) for trial in trials) > before


def _builds_on(scope: Scope, present: Sequence[Scope]) -> bool:
    """Whether it is a term's variables and one more. Another trial's finds must not guide this one."""
    return any(len(other) == len(scope) - 1 and set(other) < set(scope) for other in present)
