"""From a plan to probabilities: solve it, make the weights exact if asked, and normalise them."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from jointdb.inference.context import Context
from jointdb.inference.problem import Problem, pose
from jointdb.inference.solving import plan_for, solve
from jointdb.model.evidence import Findings
from jointdb.planning.plan import Plan
from jointdb.results.posteriors import Posterior, Row
from jointdb.sql.arithmetic import LOGS


class Answer:
    """The weights of a plan's root, and of some `more` nodes. Impossible evidence is an error."""

    def __init__(self, context: Context, problem: Problem, plan: Plan, exact: bool, more: Collection[int] = ()) -> None:
        wanted = {plan.root, *more}
        self.problem, self.root = problem, plan.root
        self.solution = solve(context, problem, plan, wanted)
        _, self.log_total = self._shares(self.solution.weights[plan.root])
        """The log of the root's total weight, without the problem's scale."""
        self.log_evidence = 0.0 if problem.certain else self.log_total + problem.log_scale
        self.whole = None
        if exact:
            from jointdb.inference.exact import whole_weights

            self.whole = whole_weights(context, problem, plan, wanted, self.log_evidence)

    @property
    def exact_total(self) -> Fraction:
        assert self.whole
        return sum(self.whole.weights[self.root].values()) * self.whole.scale

    def posterior(self, node: int, targets: Sequence[int], conditions: int = 0) -> Posterior:
        """A node's weights by label, normalised for each combination of the first `conditions` targets."""
        layout, fixed = self.solution.layout, self.problem.fixed
        labels = tuple(self.problem.variables[target].states for target in targets)
        condition = layout.mask(target for target in targets[:conditions] if target not in fixed)
        groups: dict[int, dict[int, float]] = defaultdict(dict)
        for key, weight in self.solution.weights[node].items():
            groups[key & condition][key] = weight

        def labelled(states: Sequence[int]) -> tuple[str, ...]:
            return tuple(map(tuple.__getitem__, labels, states, strict=True))

        rows: dict[tuple[int, ...], Row] = {}
        for group in groups.values():
            shares, log_total = self._shares(group)
            wholes = {key: self.whole.weights[node][key] for key in group} if self.whole else {}
            total, common = sum(wholes.values()), math.gcd(*wholes.values())
            for key, weight in group.items():
                states = tuple([fixed[target] if target in fixed else layout.state(key, target) for target in targets])
                log_p = self.solution.arithmetic.to_log(weight) - log_total
                if wholes:
                    fraction = Fraction(wholes[key], total)
                    rows[states] = Row(labelled(states), float(fraction), log_p, fraction, wholes[key] // common)
                else:
                    rows[states] = Row(labelled(states), shares[key], log_p)
        if len(targets) == conditions + 1:  # One variable's distribution lists its impossible states too.
            zero = Row((), 0.0, -math.inf, Fraction(), 0) if self.whole else Row((), 0.0, -math.inf)
            starts = {states[:-1] for states in rows}
            every = {(*start, last) for start in starts for last in range(len(labels[-1]))}
            rows |= {states: zero._replace(states=labelled(states)) for states in every.difference(rows)}
        names = tuple(self.problem.variables[target].name for target in targets)
        ordered = [rows[states] for states in sorted(rows)]
        numeric = len(targets) == conditions + 1 and self.problem.variables[targets[-1]].sql_type != "VARCHAR"
        by, markov = names[:conditions], self.problem.markov
        return Posterior(names, labels, ordered, self.log_evidence, by, markov=markov, numeric=numeric)

    def _shares(self, weights: Mapping[int, float]) -> tuple[dict[int, float], float]:
        """Each key's share of these weights, and the log of their total."""
        top = 0.0
        if self.solution.arithmetic is LOGS:
            top = max(weights.values())
            weights = {key: math.exp(weight - top) for key, weight in weights.items()}
        total = math.fsum(weights.values())
        return {key: weight / total for key, weight in weights.items()}, top + math.log(total)


def weigh_evidence(context: Context, findings: Findings, exact: bool = False) -> Answer:
    """The answer to a question with no target."""
    problem = pose(context, [], findings)
    return Answer(context, problem, plan_for(context, problem, (), exact), exact)
