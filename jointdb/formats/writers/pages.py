"""A table laid out for a file or a sheet. A new kind of table needs only a function here that makes its page."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

from jointdb.formats.grids.grid import Row
from jointdb.formats.tables import decisions, marked, noisy, utilities
from jointdb.formats.tables.draft import DECISION, UTILITY
from jointdb.model.network import Network
from jointdb.model.noisy import Cause, does_nothing, effects_of, levels_of
from jointdb.model.table import Kind, States, Table
from jointdb.model.totals import totals_of
from jointdb.model.weights import ZERO
from jointdb.text.lookup import loosely


@dataclass(frozen=True)
class Page:
    """Rows of text. Each row of the body is some labels and then some numbers."""

    name: str
    """What to call the file or sheet, where that can be."""
    marks: list[Row]
    """The `# jointdb:` lines."""
    header: list[Row]
    labels: list[Row]
    numbers: list[Row]
    is_wide: bool = False
    """Each row's numbers are one distribution."""
    has_probabilities: bool = False

    def blank(self) -> Page:
        """The page with its numbers left to fill in."""
        return replace(self, numbers=[[""] * len(row) for row in self.numbers])


def long_page(table: Table, network: Network, is_marked: bool) -> Page:
    """One row for each number, unless the table is noisy."""
    if table.kind is Kind.NOISY:
        return _noisy_page(table, network, is_marked)
    draft = marked.to_draft(table, network.states, "", "")
    headings = (
        ("p", "probability", "prob") if _has_probabilities(table, network.states) else ("weight", "count", "freq")
    )
    taken = {name.casefold() for name in table.variables}
    heading = next((each for each in headings if each not in taken), headings[0])
    return Page(
        "_".join(table.defines if table.kind is Kind.CONDITIONAL else (table.kind, *table.variables)),
        _marks(table, network, table.kind if is_marked else None),
        [(*table.variables, heading)],
        list(zip(*draft.labels, strict=True)),
        [(number,) for number in draft.numbers],
    )


def wide_page(table: Table, network: Network, is_marked: bool) -> Page:
    """A conditional table with one row for each parent combination. Weights are always marked as such."""
    if table.kind is Kind.NOISY:
        return _noisy_page(table, network, is_marked)
    child, states = table.variables[-1], network.states[table.variables[-1]]
    has_probabilities = _has_probabilities(table, network.states)
    if is_marked or not has_probabilities or len(states) == 1:
        word = marked.WIDE_PROBABILITIES if has_probabilities else marked.WIDE_WEIGHTS
        header: list[Row] = [[""] * len(table.parents) + [child] * len(states), (*table.parents, *states)]
    else:
        word, header = None, [(*table.parents, *(f"{child}={state}" for state in states))]
    labels: list[Row] = list(product(*(network.states[parent] for parent in table.parents)))
    numbers: list[Row] = [
        [table.weights.get(row * len(states) + state, ZERO) for state in range(len(states))]
        for row in range(len(labels))
    ]
    return Page(child, _marks(table, network, word), header, labels, numbers, True, has_probabilities)


def _noisy_page(table: Table, network: Network, is_marked: bool) -> Page:
    """A row for the leak and for each state that does something. A cause that never does still gets one."""
    child, states = table.variables[-1], network.states[table.variables[-1]]
    levels, effects = levels_of(table, network.states), effects_of(table, network.states)
    acting = {cause for cause, own in effects.items() if cause and (is_marked or not does_nothing(own, levels))}
    idle = set(table.parents).difference(cause.variable for cause in acting)
    listed = {None, *acting, *(Cause(parent, network.states[parent][0]) for parent in idle)}
    rows = {cause: own for cause, own in effects.items() if cause in listed}
    marks = _marks(table, network, noisy.NOISY_OR if len(states) == 2 else noisy.NOISY_MAX)
    looks_reversed = Fraction(effects[None][levels[-1]]) > Fraction(effects[None][levels[0]])
    if is_marked or looks_reversed or tuple(levels) != tuple(states):
        marks[0] = (*marks[0], *levels)
    header: list[Row] = [(*noisy.HEADINGS, *(f"{child}={state}" for state in states))]
    labels: list[Row] = [cause or (noisy.LEAK, "") for cause in rows]
    numbers: list[Row] = [list(own.values()) for own in rows.values()]
    return Page(child, marks, header, labels, numbers, True, _has_probabilities(table, network.states))


def diagram_pages(network: Network, is_marked: bool) -> Iterator[Page]:
    """A page for each decision, which is always marked, and for each utility table."""
    for name, decision in network.decisions.items():
        draft = decisions.to_draft(name, decision, network.states, "")
        marks: list[Row] = [(marked.mark(DECISION), name) if is_marked else (marked.mark(DECISION),)]
        marks += [(marked.mark(marked.ORDERED),)] if name in network.ordered else []
        if is_marked:  # With one column, nothing else shows a CSV file's delimiter.
            marks[0] = (*marks[0], "")
        labels: list[Row] = list(zip(*draft.labels, strict=True))
        yield Page(name, marks, [draft.variables], labels, [()] * len(labels))
    for name, table in network.utilities.items():
        draft = utilities.to_draft(name, table, network.states, "")
        marks, labels = [(marked.mark(UTILITY), name)], list(zip(*draft.labels, strict=True)) or [()]
        numbers: list[Row] = [(number,) for number in draft.numbers]
        yield Page(name, marks if is_marked else [], [(*table.variables, UTILITY)], labels, numbers)


def wide_cells(table: Table, states: States) -> int:
    """How many numbers a wide page would have, zeros included."""
    return math.prod(table.kind.axes([len(states[name]) for name in table.variables]))


def _marks(table: Table, network: Network, word: str | None) -> list[Row]:
    marks: list[Row] = [(marked.mark(word),)] if word else []
    if ordered := [name for name in table.defines if name in network.ordered]:
        names = ordered if len(table.defines) > 1 else []
        marks.append((marked.mark(marked.ORDERED), *names))
    return marks


def _has_probabilities(table: Table, states: States) -> bool:
    totals = totals_of(table, states).values()
    return table.kind is not Kind.POTENTIAL and all(abs(total - 1) <= 0.001 for total in totals)


def distinct_names(pages: Iterable[Page], safe: Callable[[str, str], str]) -> Iterator[str]:
    """A name for each page, distinct even where letter case is ignored. `safe` makes one from a name and a suffix."""
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for page in pages:
        name = plain = safe(page.name, "")
        while loosely(name) in taken:
            repeats[loosely(plain)] += 1
            name = safe(page.name, f"_{repeats[loosely(plain)] + 1}")
        taken.add(loosely(name))
        yield name
