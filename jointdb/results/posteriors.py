"""Posteriors: of some variables together, and of each on its own."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby, islice
from typing import Any, NamedTuple

from jointdb.drawing.sheets import Entry, Sheet, abbreviated, amount_text, evidence_line
from jointdb.errors import UnknownNameError
from jointdb.model.numbers import numbers_in
from jointdb.results.moments import Moments, moments
from jointdb.results.result import Result
from jointdb.text import names
from jointdb.text.identifiers import distinct_names
from jointdb.text.magnitude import digits, from_log

Probability = float | Fraction

TIE = 2e-15
"""Doubles that differ by less than this share of their size may be one number, reached by two roads."""
_MOST_VARIABLES_ACROSS = 8


class Row(NamedTuple):
    states: tuple[str, ...]
    p: float
    log_p: float
    """Still right when `p` is too small for a double."""
    fraction: Fraction | None = None
    weight: int | None = None
    """The smallest whole weights that are in the same proportion as the distribution's rows."""


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result, Mapping[Any, Probability]):
    """Probabilities by state: `posterior["Yes"]`, or `posterior["Yes", "No"]` for several variables.

    The values are `Fraction`s if the question was exact. With `by`, those variables come first, and each combination
    of them has a distribution of its own.
    """

    variables: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    """Each variable's states."""
    rows: Sequence[Row]
    log_evidence: float
    by: tuple[str, ...] = ()
    complete: bool = True
    """Whether a combination with no row has probability 0. Not so for a list of the best explanations."""
    markov: bool = False
    """Whether `evidence` is a Markov network's total weight, rather than a probability."""
    numeric: bool = False
    """Whether it has one target, which is not text."""

    @property
    def exact(self) -> bool:
        return self.rows[0].fraction is not None

    @property
    def evidence(self) -> float:
        """The probability of the evidence."""
        return math.exp(self.log_evidence) if self.log_evidence < 700 else math.inf

    @property
    def best(self) -> dict[str, str]:
        """The most probable row, by variable. Of rows that tie, the first."""
        if not self.complete:
            row = self.rows[0]
        elif self.exact:
            row = max(self.rows, key=lambda row: row.fraction or 0)
        else:
            enough = max(row.p for row in self.rows) * (1 - TIE)
            row = next(row for row in self.rows if row.p >= enough)
        return dict(zip(self.variables, row.states, strict=True))

    @property
    def mean(self) -> Any:
        """That of one numeric target, or else None. With `by`, a dict with one for each group."""
        return self._for_each_group({group: found.mean for group, found in self._moments.items()})

    @property
    def sd(self) -> Any:
        """The standard deviation, like `mean`."""
        return self._for_each_group({group: found.sd for group, found in self._moments.items()})

    def _for_each_group(self, numbers: Mapping[tuple[str, ...], Probability]) -> Any:
        if not (self.by and numbers):
            return numbers.get(())
        return {group[0] if len(self.by) == 1 else group: number for group, number in numbers.items()}

    @cached_property
    def _moments(self) -> dict[tuple[str, ...], Moments]:
        """By group. There are none if the target can be anything but a finite number, such as NULL."""
        possible = [row for row in self.rows if row.log_p > -math.inf] if self.numeric else []
        states = list({row.states[-1] for row in possible})
        if not (numbers := numbers_in(states)):
            return {}
        value_of, found = dict(zip(states, numbers, strict=True)), {}
        for group, rows in groupby(possible, lambda row: row.states[:-1]):
            values, shares = zip(*((value_of[row.states[-1]], self._values[row.states]) for row in rows), strict=True)
            found[group] = moments(values, shares)
        return found

    @cached_property
    def _values(self) -> dict[tuple[str, ...], Probability]:
        return {row.states: row.p if row.fraction is None else row.fraction for row in self.rows}

    @cached_property
    def _conditions(self) -> set[tuple[str, ...]]:
        return {row.states[: len(self.by)] for row in self.rows}

    def __getitem__(self, key: Any) -> Probability:
        wanted = key if isinstance(key, tuple) else (key,)
        if wanted in self._values:
            return self._values[wanted]
        if len(wanted) != len(self.variables):
            raise UnknownNameError(f"Give one state for each of {', '.join(self.variables)}.")
        states = tuple(map(names.resolve_state, wanted, self.states, self.variables, strict=True))
        if states not in self._values and not (self.complete and states[: len(self.by)] in self._conditions):
            raise UnknownNameError(f"This result has no row for {', '.join(states)}.")
        return self._values.get(states, Fraction() if self.exact else 0.0)

    def __iter__(self) -> Iterator[Any]:
        return (row.states[0] if len(self.variables) == 1 else row.states for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        shown = [f"{key!r}: {_shown(row)}" for key, row in zip(self, self.rows[:20], strict=False)]
        if len(self) > len(shown):
            shown.append("...")
        return f"Posterior({', '.join(self.variables)}: {{{', '.join(shown)}}})"

    def table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        numbers = _number_columns(self.exact)
        records = [(*row.states, row.p, *_exactly(row).values()) for row in self.rows]
        return [*distinct_names(self.variables, numbers), *numbers], records

    def to_dict(self) -> dict[str, Any]:
        rows = [{"states": list(row.states), "p": row.p, **_tiny(row), **_exactly(row)} for row in self.rows]
        by = {"by": list(self.by)} if self.by else {}
        means = {group: {"mean": float(mean), "sd": sd} for group, (mean, sd) in self._moments.items()}
        groups = [{"states": list(group), **numbers} for group, numbers in means.items()]
        summary: dict[str, Any] = {"groups": groups} if self.by and groups else means.get((), {})
        return {"variables": list(self.variables), **by, "rows": rows, **summary, "log_evidence": self.log_evidence}

    def sheets(self, most: int | None = None) -> list[Sheet]:
        footing, numbers = evidence_line(self.log_evidence, self.markov), _number_header(self.exact)
        if len(self.variables) > max(_MOST_VARIABLES_ACROSS, len(self.rows)):
            ranks = [Entry(f"#{rank}") for rank in range(1, len(self.rows) + 1)]
            return [Sheet([Entry(""), *ranks], self._downwards(numbers), footing=footing)]
        shown = self.rows[:most]
        rows = [[*map(Entry, row.states), *_numbers(row)] for row in shown]
        header, bars = [*map(Entry, self.variables), *numbers], [row.p for row in shown]
        distribution = Sheet(header, rows, bars, left_out=len(self) - len(shown))
        says_more = self._moments and set(self.states[-1]) != {"0", "1"}  # Otherwise the mean is a p that is shown.
        *first, last = [distribution, self._means(most)] if says_more else [distribution]
        return [*first, replace(last, footing=footing)]

    def _means(self, most: int | None) -> Sheet:
        rows = [
            [*map(Entry, group), *(Entry(amount_text(float(number)), number=True) for number in found)]
            for group, found in islice(self._moments.items(), most)
        ]
        header = [*map(Entry, self.by), *(Entry(name, number=True) for name in Moments._fields)]
        return Sheet(header, rows, left_out=len(self._moments) - len(rows))

    def _downwards(self, numbers: Sequence[Entry]) -> list[list[Entry]]:
        """A few rows over many variables, turned on their side. States that differ from the first row's stand out."""
        totals = [[Entry(one.text) for one in line] for line in zip(numbers, *map(_numbers, self.rows), strict=True)]
        return totals + [
            [Entry(name), *(Entry(state, marked=state != states[0]) for state in states)]
            for name, *states in zip(self.variables, *(row.states for row in self.rows), strict=True)
        ]


def _number_columns(exact: bool) -> list[str]:
    return ["p", "fraction", "weight"] if exact else ["p"]


def _number_header(exact: bool) -> list[Entry]:
    return [Entry(name, number=True) for name in _number_columns(exact)]


def _numbers(row: Row) -> list[Entry]:
    texts = [from_log(row.log_p), *(abbreviated(n) for n in (row.fraction, row.weight) if n is not None)]
    return [Entry(text, number=True) for text in texts]


def _exactly(row: Row) -> dict[str, str]:
    if row.fraction is None or row.weight is None:
        return {}
    return {"fraction": digits(row.fraction), "weight": digits(row.weight)}


def _tiny(row: Row) -> dict[str, float]:
    return {"log_p": row.log_p} if row.p < 1e-300 and math.isfinite(row.log_p) else {}


def _shown(row: Row) -> str:
    return digits(row.fraction) if row.fraction is not None and row.fraction.denominator < 10**12 else f"{row.p:.6g}"


@dataclass(frozen=True, eq=False)
class Marginals(Result, Mapping[str, Posterior]):
    """Each variable's own posterior: `marginals["Cold"]["Yes"]`."""

    posteriors: Mapping[str, Posterior]
    log_evidence: float
    markov: bool = False

    def __getitem__(self, variable: str) -> Posterior:
        return self.posteriors[names.resolve(str(variable), self.posteriors, "This result", "variable")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.posteriors)

    def __len__(self) -> int:
        return len(self.posteriors)

    @property
    def exact(self) -> bool:
        return next(iter(self.posteriors.values())).exact

    def table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        records = [(name, *record) for name, posterior in self.posteriors.items() for record in posterior.table()[1]]
        return ["variable", "state", *_number_columns(self.exact)], records

    def to_dict(self) -> dict[str, Any]:
        rows = {name: posterior.rows for name, posterior in self.posteriors.items()}
        result: dict[str, Any] = {"marginals": {name: {r.states[0]: r.p for r in rows[name]} for name in rows}}
        for key in ("fraction", "weight") if self.exact else ():
            result[f"{key}s"] = {name: {r.states[0]: _exactly(r)[key] for r in rows[name]} for name in rows}
        return {**result, "log_evidence": self.log_evidence}

    def sheets(self, most: int | None = None) -> list[Sheet]:
        named = [("" if at else name, row) for name, own in self.items() for at, row in enumerate(own.rows)]
        rows = [[Entry(name), Entry(row.states[0]), *_numbers(row)] for name, row in named]
        header, bars = [Entry("variable"), Entry("state"), *_number_header(self.exact)], [row.p for _, row in named]
        return [Sheet(header, rows, bars, footing=evidence_line(self.log_evidence, self.markov))]

    def _repr_html_(self) -> str:
        """Cards with bars; but fractions need a table."""
        from jointdb.drawing.content import Node
        from jointdb.drawing.notebook import marginals_html

        if self.exact:
            return super()._repr_html_()
        nodes = [Node(name, own.states[0], [row.log_p for row in own.rows]) for name, own in self.items()]
        return marginals_html(nodes, evidence_line(self.log_evidence, self.markov))
