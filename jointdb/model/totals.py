"""The rules on what a table's numbers must add up to, wherever the table comes from."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from functools import partial
from itertools import islice

from jointdb.model.table import Kind, States, Table, describe_row
from jointdb.model.weights import approximate, is_whole

_SILENT = 1e-6
_ALWAYS_ALLOWED = 0.001
_MOST_ROUNDING = 0.02
_FLOAT_SLACK = 1e-12
_MOST_REPORTED = 20


class Rule(Enum):
    """What the numbers claim to be."""

    PROBABILITIES = auto()
    """They total 1, or 100 throughout, give or take rounding."""
    WEIGHTS = auto()
    """Any totals, unless they look like probabilities with a typing mistake."""
    UNCHECKED = auto()
    """Any totals."""


@dataclass(frozen=True)
class Verdict:
    """The faults in a table's totals, each with its parent combination's index, and what is worth a notice."""

    faults: list[tuple[int, str]] = field(default_factory=list)
    notice: str | None = None


def totals_of(table: Table, states: States) -> dict[int, float]:
    """The total for each parent combination that has a row. A table with no parents has the one combination 0."""
    width = math.prod(len(states[variable]) for variable in table.defines)
    values = {weight: approximate(weight) for weight in set(table.weights.values())}
    totals: dict[int, float] = defaultdict(float)
    for index, weight in table.weights.items():
        totals[index // width] += values[weight]
    return totals


def is_near(total: float, target: int, typed: Callable[[], Iterable[str]]) -> bool:
    """Whether a total is 1 (or 100) but for what rounding of the `typed` numbers explains.

    >>> is_near(0.99, 1, lambda: ["0.33"] * 3), is_near(0.99, 1, lambda: ["0.330"] * 3)
    (True, False)
    """
    off = abs(total / target - 1) - _FLOAT_SLACK
    if off <= _ALWAYS_ALLOWED or off > _MOST_ROUNDING:
        return off <= _ALWAYS_ALLOWED
    return off <= sum(_rounding(text, target) for text in typed()) / target


def _rounding(text: str, target: int) -> float:
    """Half a unit of the last typed digit. Fractions are exact, and so are a probability's plain 0 and 1."""
    try:
        exponent = int(Decimal(text).as_tuple().exponent)
    except ArithmeticError, ValueError:
        return 0
    return 0.5 * 10.0**exponent if -300 < exponent < (0 if target == 1 else 1) else 0


def empty_combinations(table: Table, states: States, filled: Iterable[int]) -> list[tuple[int, str]]:
    """A fault for each parent combination that is not among `filled`, up to a readable number."""
    filled = set(filled)
    count = math.prod(len(states[parent]) for parent in table.parents)
    if len(filled) == count:
        return []
    if not table.parents:
        return [(0, "every number is 0; give some row a positive one")]
    first = list(islice((index for index in range(count) if index not in filled), _MOST_REPORTED))
    faults = [
        (index, f"no row{_condition(index, table, states)} has a number above 0; add its rows") for index in first
    ]
    return _with_rest(faults, count - len(filled))


def judge(
    table: Table, states: States, rule: Rule, typed: Callable[[int], Iterable[str]], other_remedy: str = ""
) -> Verdict:
    """Check a table's totals. `typed` gives one parent combination's numbers as typed, zeros included."""
    totals = totals_of(table, states)
    faults = empty_combinations(table, states, totals)
    if rule is Rule.UNCHECKED or table.kind is Kind.POTENTIAL:
        return Verdict(faults)

    def off_target(target: int) -> list[int]:
        suspects = (index for index, total in totals.items() if abs(total - target) > _SILENT)
        return [index for index in suspects if not is_near(totals[index], target, partial(typed, index))]

    target, off = 1, off_target(1)
    if rule is Rule.WEIGHTS:
        if len(off) in (0, len(totals)) or all(map(is_whole, table.weights.values())):
            return Verdict(faults)
        other_remedy = ", as the others do, or use whole numbers throughout"
    elif off and len(off_hundred := off_target(100)) < len(off):
        target, off = 100, off_hundred
    wrong = [
        (
            index,
            f"the probabilities{_condition(index, table, states)} total {totals[index]:.10g}; "
            f"make them total {target}{other_remedy}",
        )
        for index in sorted(off)[:_MOST_REPORTED]
    ]
    if faults or wrong:
        return Verdict(faults + _with_rest(wrong, len(off)))
    worst = max(totals, key=lambda index: abs(totals[index] - target))
    if abs(totals[worst] / target - 1) <= _SILENT + _FLOAT_SLACK:
        return Verdict()
    found = f"the probabilities{_condition(worst, table, states)} total {totals[worst]:.10g}"
    return Verdict(notice=f"{found}, which is taken for rounding and rescaled")


def _condition(index: int, table: Table, states: States) -> str:
    return f" for {describe_row(index, table.parents, states)}" if table.parents else ""


def _with_rest(faults: list[tuple[int, str]], count: int) -> list[tuple[int, str]]:
    if count == len(faults):
        return faults
    index, last = faults[-1]
    return [*faults[:-1], (index, f"{last} (and so for {count - len(faults):,} more parent combinations)")]
