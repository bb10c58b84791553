"""Finding a variable's states in its column. Neither the order of the rows nor the kind of table plays a part."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from jointdb.cases.table import CaseTable
from jointdb.errors import InputError, Notify, TooLargeError, listing, option
from jointdb.formats.io.output import from_text
from jointdb.sql.cases.coding import FOLDED_BLANKS, SPACES, CaseColumn, Holds
from jointdb.sql.text import is_plain_number
from jointdb.text.values import time_or_interval_in, usual_spellings

MOST_STATES = 1_000
_MOST_SPELLINGS = 5 * MOST_STATES
OFTEN_STATES = ("NA", "N/A")
"""The words for a blank that are often meant as a state."""


@dataclass(frozen=True)
class FoundStates:
    states: tuple[str, ...]
    column: CaseColumn
    """It knows only the cells that were seen, so no later cell is taken for a state that merely resembles it."""


def states_in(
    cases: CaseTable, columns: Mapping[str, CaseColumn], rows: int | None, notify: Notify
) -> dict[str, FoundStates]:
    """Each column's declared states, or else those that it holds (in its first `rows`), sorted."""
    cells = _cells(cases, {name: column for name, column in columns.items() if not column.declared}, rows)
    if marked := [name for name in cells if any(cell.strip() in OFTEN_STATES for cell in cells[name])]:
        notify(f"{cases.label}: NA is read as a blank in {listing(marked)}. If it is a state, use {option('states')}.")
    found = {}
    for name, column in columns.items():
        found[name] = states_of(column, cells.get(name, ()))
        if len(found[name].states) > MOST_STATES:
            raise TooLargeError(
                f"{cases.label}: {name} has over {MOST_STATES:,} different values; group them into bands first."
            )
        if not column.declared:
            _check_letter_case(cases.label, name, found[name].states)
    return found


def _cells(cases: CaseTable, columns: Mapping[str, CaseColumn], rows: int | None) -> dict[str, list[str]]:
    """The different cells of each column, as text."""
    names, dialect = list(columns), cases.dialect
    cells: dict[str, list[str]] = {name: [] for name in names}
    if not names:
        return cells
    texts = [column.text(dialect) + dialect.exactly for column in columns.values()]
    spread = dialect.spread({"col": list(map(str, range(len(names)))), "cell": texts})
    source = cases.head(rows).source
    for at, cell in cases.engine.fetch(
        "SELECT col, cell FROM (SELECT *, row_number() OVER (PARTITION BY col ORDER BY cell) AS place FROM "
        f"(SELECT DISTINCT col, cell FROM (SELECT {spread} FROM {source}) AS cells WHERE cell IS NOT NULL) AS seen"
        f") AS placed WHERE place <= {_MOST_SPELLINGS}"
    ):
        cells[names[at]].append(cell)
    return cells


def states_of(column: CaseColumn, cells: Collection[str], blanks: Collection[str] = FOLDED_BLANKS) -> FoundStates:
    """A column's declared states, or else those of these different cells."""
    if column.declared:
        return FoundStates(column.declared, column)
    texts = {cell: from_text(cell.strip(SPACES)) for cell in cells}
    named = _names(column, {text for text in texts.values() if text.lower() not in blanks})
    states = sorted(set(named.values()))
    if all(map(is_plain_number, states)):
        states.sort(key=Decimal)
    if column.holds not in (Holds.INTEGERS, Holds.BOOLEANS):  # These have just one spelling for each value.
        column = replace(column, spellings={cell: named.get(text, "") for cell, text in texts.items()})
    return FoundStates(tuple(states), column)


def _names(column: CaseColumn, texts: Collection[str]) -> dict[str, str]:
    """The state of each text. Spellings of one value share a state, except that `1.1` and `1.10` may be two names."""
    if column.holds is Holds.BOOLEANS:
        return {text: text.capitalize() for text in texts}
    names = {text: text for text in texts}
    if column.holds is Holds.DECIMAL_COMMAS and all(is_plain_number(text.replace(",", ".")) for text in texts):
        names = {text: text.replace(",", ".") for text in texts}
    names = {text: name[1:] if re.fullmatch(r"-0(\.0+)?", name) else name for text, name in names.items()}
    seen = set(names.values())
    all_whole = all(is_plain_number(name) and not name.partition(".")[2].strip("0") for name in seen)
    first_spelling: dict[object, str] = {}
    for text, name in sorted(names.items(), key=lambda pair: (len(pair[1]), pair[1])):
        if all_whole or (is_plain_number(name) and name.endswith(".0") and name[:-2] in seen):
            names[text] = name.partition(".")[0]  # Whole numbers beside blanks get saved as 1.0.
        elif (composed := unicodedata.normalize("NFC", name)) != name and composed in seen:
            names[text] = composed  # An accent may be saved apart from its letter.
        elif (value := time_or_interval_in(name)) is not None:
            shortest = usual_spellings(name)[0]
            names[text] = first_spelling.setdefault(value, shortest if name.startswith(shortest) else name)
    return names


def _check_letter_case(label: str, name: str, states: Collection[str]) -> None:
    spellings = defaultdict(list)
    for state in states:
        spellings[state.lower()].append(state)
    if alike := next((group for group in spellings.values() if len(group) > 1), None):
        distinct = [group[0] for group in spellings.values()]
        example = option("states", {name: distinct}, f"{name}={','.join(distinct)}")
        raise InputError(
            f"{label}: {name} holds {listing(alike)}, which may be one state or several. List its states with {example}"
        )
