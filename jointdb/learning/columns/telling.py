"""Saying what became of each column of a raw table."""

import math
from collections.abc import Mapping, Sequence

from jointdb.cases.states import OFTEN_STATES
from jointdb.cases.table import CaseTable
from jointdb.errors import listing, option
from jointdb.learning.columns.survey import Survey
from jointdb.learning.columns.uses import Kept, Ruling, Use, strays
from jointdb.results.learning import ColumnUse

_RARE = 5


def use(name: str, ruling: Ruling, kept: Kept | None, remarks: Sequence[str]) -> ColumnUse:
    states = len(kept.variable.states) if kept else None
    return ColumnUse(name, ruling.use.value, states, "; ".join(filter(None, [ruling.reason, *remarks])))


def notes(kept: Kept, found: Survey, cases_by_code: Mapping[int, float], total: float) -> list[str]:
    remarks, blanks = [], cases_by_code.get(0, 0)
    if kept.is_binned:
        remarks.append(f"from {found.lowest:.12g} to {found.highest:.12g}")
    elif rare := sum(cases < _RARE for state, cases in cases_by_code.items() if state):
        remarks.append(f"{rare:,} with under {_RARE} cases")
    if not math.isclose(total - blanks, total):
        remarks.append(f"{blanks:,.12g} blank")
    return remarks


def notices(
    cases: CaseTable, judged: Mapping[str, Ruling], surveys: Mapping[str, Survey], kept: Mapping[str, Kept]
) -> list[str]:
    """The judgements that the user did not ask for and might not expect."""
    said = []
    left_out = [f"{name} ({ruling.reason})" for name, ruling in judged.items() if ruling.use is Use.LEFT_OUT]
    left_out += [f"column {at} (no heading)" for at, column in enumerate(cases.columns, 1) if not column.name.strip()]
    if left_out:
        said.append(f"left out {listing(left_out)}. To keep one, use {option('categorical')} or {option('bins')}.")
    if codes := [name for name, ruling in judged.items() if ruling.use is Use.CATEGORIES and ruling.reason]:
        said.append(f"the numbers in {listing(codes)} are taken as codes. For amounts, use {option('bins')}.")
    if binned := [name for name, ruling in judged.items() if ruling.use is Use.BINNED]:
        said.append(f"binned {listing(binned)}. If any holds codes, not amounts, use {option('categorical')}.")
    of_text = [name for name, each in kept.items() if not each.scale and not each.column.declared]
    for word in OFTEN_STATES:
        if marked := [name for name in of_text if _is_a_blank_in(surveys[name], word)]:
            remedy = option("not_blank", word)
            said.append(f"{word} is read as a blank in {listing(marked)}. If it is a state, use {remedy}.")
    for name, each in kept.items():
        states = each.variable.states
        if each.is_binned and surveys[name].texts:
            words = listing(f'"{word}"' for word in strays(surveys[name]))
            said.append(
                f"among the numbers of {name}, {words} is read as a blank. To score such cases, use "
                f"{option('unknown', 'blank')}."
            )
        elif len({state.lower() for state in states}) < len(states):
            said.append(f"{name} has states that differ only in letter case. They are kept apart.")
    return [f"{cases.label}: {notice}" for notice in said]


def _is_a_blank_in(found: Survey, word: str) -> bool:
    return word.lower() in found.blanks and word in map(str.strip, found.cells)
