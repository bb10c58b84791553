"""What to do, and what it is worth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import groupby, islice
from typing import Any, NamedTuple

from jointdb.drawing.sheets import Entry, Sheet, abbreviated
from jointdb.errors import UnknownNameError
from jointdb.model.catalog import Variable
from jointdb.model.packing import bit_mask, bits, shifts
from jointdb.results.result import Result
from jointdb.text import names
from jointdb.text.identifiers import distinct_names
from jointdb.text.magnitude import digits

Amount = float | Fraction
"""A utility: a fraction if the question was exact."""

_MOST_ROWS_SHOWN = 200
_MOST_OPTIONS_ACROSS = 6
_ROUNDING = 1e-11


class Valuation(NamedTuple):
    """A decision's options, as cells over what it needs to know and then itself."""

    utilities: Sequence[tuple[int, Amount]]
    best: Sequence[int]
    """The cells that its policy takes. Their situations include all those of `utilities`."""


class Situation(NamedTuple):
    """One row of a policy."""

    given: tuple[str, ...]
    best: str
    options: dict[str, Amount]
    """The total expected utility of each option that is open."""

    @property
    def next_best(self) -> str | None:
        return max((name for name in self.options if name != self.best), key=self.options.__getitem__, default=None)

    @property
    def gain(self) -> Amount | None:
        """What the best option brings over the next best, if there is one."""
        if (runner_up := self.next_best) is None:
            return None
        gain = self.options[self.best] - self.options[runner_up]
        return gain if isinstance(gain, Fraction) or gain > _ROUNDING * abs(float(self.options[self.best])) else 0.0


class Policy:
    """What to choose in each situation that can arise. Index it by the states of `knowing` for that situation."""

    def __init__(self, decision: Variable, knowing: Sequence[Variable], valuation: Valuation) -> None:
        self.decision, self.options = decision.name, decision.states
        self.knowing = tuple(variable.name for variable in knowing)
        self._states = [variable.states for variable in knowing]
        self._valuation = valuation

    def __repr__(self) -> str:
        return f"<jointdb.Policy for {self.decision}, knowing {', '.join(self.knowing) or 'nothing'}>"

    def __len__(self) -> int:
        width = bits(len(self.options))
        return len({cell >> width for cell, _ in self._valuation.utilities})

    def __iter__(self) -> Iterator[Situation]:
        """The situations, in the order of the states."""
        width, mask = bits(len(self.options)), bit_mask(len(self.options))
        best = {cell >> width: self.options[cell & mask] for cell in self._valuation.best}
        sizes = [len(states) for states in self._states]
        fields = list(zip(self._states, shifts(sizes), map(bit_mask, sizes), strict=True))
        for situation, own in groupby(sorted(self._valuation.utilities), lambda pair: pair[0] >> width):
            given = tuple([states[situation >> shift & own_mask] for states, shift, own_mask in fields])
            yield Situation(given, best[situation], {self.options[cell & mask]: utility for cell, utility in own})

    @cached_property
    def rows(self) -> list[Situation]:
        return list(self)

    @cached_property
    def _by_states(self) -> dict[tuple[str, ...], Situation]:
        return {row.given: row for row in self.rows}

    def __getitem__(self, key: Any) -> Situation:
        wanted = key if isinstance(key, tuple) else (key,)
        if len(wanted) != len(self.knowing):
            raise UnknownNameError(f"Give one state for each of ({', '.join(self.knowing)}).")
        given = tuple(map(names.resolve_state, wanted, self._states, self.knowing, strict=True))
        if given not in self._by_states:
            raise UnknownNameError(f"{self.described(given)} cannot arise, so {self.decision} has no row.")
        return self._by_states[given]

    def described(self, given: Sequence[str]) -> str:
        return names.combination(zip(self.knowing, given, strict=True))


@dataclass(frozen=True, eq=False)
class Advice(Result, Mapping[str, Policy]):
    """Each open decision's best policy, earliest first, and what following them all is worth."""

    expected_utility: Amount
    policies: Mapping[str, Policy]
    value_of: Mapping[str, Amount] = field(default_factory=dict)
    """How much more could be expected if each of these variables were known."""

    def __getitem__(self, decision: str) -> Policy:
        return self.policies[names.resolve(str(decision), self.policies, "This result", "open decision")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    @property
    def exact(self) -> bool:
        return isinstance(self.expected_utility, Fraction)

    def table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        """A row for the whole, one for each option in each situation, and one for each value of information."""
        rows: list[tuple[Any, ...]] = [("expected utility", None, None, None, None, self.expected_utility)]
        rows += [
            ("option", name, policy.described(row.given), option, option == row.best, utility)
            for name, policy in self.policies.items()
            for row in policy
            for option, utility in row.options.items()
        ]
        rows += [("value of", name, None, None, None, value) for name, value in self.value_of.items()]
        columns = ["what", "variable", "given", "option", "best", "utility"]
        if self.exact:
            return [*columns, "fraction"], [(*start, float(amount), digits(amount)) for *start, amount in rows]
        return columns, rows

    def to_dict(self) -> dict[str, Any]:
        decisions = {
            name: {"knowing": list(policy.knowing), "rows": list(map(self._row_dict, policy))}
            for name, policy in self.policies.items()
        }
        whole = {"expected_utility": float(self.expected_utility), "value_of": _floats(self.value_of)}
        if isinstance(self.expected_utility, Fraction):
            whole["exact"] = {"expected_utility": digits(self.expected_utility), "value_of": _texts(self.value_of)}
        return whole | {"decisions": decisions}

    def _row_dict(self, row: Situation) -> dict[str, Any]:
        gain = None if (own := row.gain) is None else float(own)
        plain = {"given": list(row.given), "best": row.best, "options": _floats(row.options), "gain": gain}
        return plain | {"exact": _texts(row.options)} if self.exact else plain

    def sheets(self, most: int | None = None) -> list[Sheet]:
        sheets = [_policy_sheet(policy, most) for policy in self.policies.values()]
        sheets.append(Sheet([], [], heading=f"Expected utility: {_amount(self.expected_utility).text}"))
        if self.value_of:
            rows = [[Entry(name), _amount(value)] for name, value in self.value_of.items()]
            sheets.append(Sheet([Entry("knowing"), Entry("would add", number=True)], rows))
        return sheets


def _policy_sheet(policy: Policy, most: int | None) -> Sheet:
    """The best option with its gain, and beside those each option's expected utility, or with many the best's."""
    is_across = len(policy.options) <= _MOST_OPTIONS_ACROSS
    words = ["best"] if is_across else ["best", "next best"]
    numbers = [f"if {option}" for option in policy.options] if is_across else ["utility"]
    known = distinct_names(policy.knowing, [*words, "gain", *numbers])
    header = [*map(Entry, (*known, *words)), *(Entry(name, number=True) for name in ("gain", *numbers))]
    rows = []
    for row in islice(policy, most or _MOST_ROWS_SHOWN):
        start = [*map(Entry, row.given), Entry(row.best, marked=True)]
        if is_across:
            rows.append([*start, _amount(row.gain), *(_amount(row.options.get(option)) for option in policy.options)])
        else:
            rows.append([*start, Entry(row.next_best or "-"), _amount(row.gain), _amount(row.options[row.best])])
    knowing = f", knowing {', '.join(policy.knowing)}" if policy.knowing else ""
    left_out = len(policy) - len(rows)
    footing = f"... and {left_out:,} more situations. CSV and JSON list them all." if left_out and not most else ""
    return Sheet(header, rows, heading=f"Decide {policy.decision}{knowing}:", footing=footing, left_out=left_out)


def _amount(amount: Amount | None) -> Entry:
    """
    >>> [_amount(amount).text for amount in (77.5, -1234567.891, 0.012345, 0.0, Fraction(-45, 2), None)]
    ['77.50', '-1,234,567.89', '0.01235', '0', '-45/2', '-']
    """
    if amount is None:
        return Entry("-", number=True)
    if isinstance(amount, Fraction):
        return Entry(abbreviated(amount), number=True)
    return Entry(utility_text(amount), number=True)


def utility_text(amount: Amount) -> str:
    number = float(amount)
    return f"{number:,.2f}" if 1 <= abs(number) < 1e15 else f"{number:.4g}"


def _floats(amounts: Mapping[str, Amount]) -> dict[str, float]:
    return {name: float(amount) for name, amount in amounts.items()}


def _texts(amounts: Mapping[str, Amount]) -> dict[str, str]:
    return {name: digits(Fraction(amount)) for name, amount in amounts.items()}
