"""A table in long form, whatever its layout was, before it is known how it fits with the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jointdb.errors import InputError, listing
from jointdb.model.table import Kind
from jointdb.model.totals import Rule

LONG = "long"
WIDE = "wide"
ONE_STATE = "only P(true)"
TRANSPOSED = "transposed"
PASTED = "pasted"
RULES = "rules"
NOISY = "noisy"
DECISION = "decision"
UTILITY = "utility"
COST = "cost"

MOST_PROBLEMS = 20
"""How many problems of one kind are listed for one table."""

_DESCRIPTIONS = {
    LONG: "a long table, with one number to a row, over {variables}",
    WIDE: "a wide table, with a column for each state of {last}: {states}",
    ONE_STATE: "a table that gives only the probability of one state of {last}",
    TRANSPOSED: "a transposed table, whose labels name {variables}",
    PASTED: "a pasted grid, with a row for each state of {last}: {states}",
    RULES: "a table of rules for {last}",
}


@dataclass(frozen=True)
class NoisyRows:
    """What the rows of a noisy table are about."""

    levels: tuple[str, ...]
    """The child's states, from absent to strongest."""
    causes: Sequence[tuple[int, str] | None]
    """For each row, its cause's place among the variables, with a state. The leak has None."""


@dataclass(frozen=True)
class Draft:
    """One entry for each number in a table: the variables' states as spelled there, the number, and its row."""

    source: str
    name: str | None
    layout: str
    variables: tuple[str, ...]
    labels: Sequence[Sequence[str]]
    """A column of states for each variable."""
    numbers: Sequence[str]
    rows: Sequence[int]
    rule: Rule = Rule.PROBABILITIES
    child: str | None = None
    """The child, where the headings settle it."""
    kind: Kind | None = None
    """The kind, where the headings settle it."""
    other_remedy: str = ""
    """What to suggest, besides correcting them, for probabilities with a wrong total."""
    parents_guessed: bool = False
    """It is taken as conditional although no heading says so."""
    is_literal: bool = False
    """Its labels are exactly its states: none is a total, a merged cell or a misspelling."""
    ordered: tuple[str, ...] | None = None
    """The variables that it says are ordered. With none named, that is all those that it defines."""
    may_be_pasted: bool = False
    """It is read as wide, but its one parent's states could be the headings, and the child's the rows' labels."""
    noisy: NoisyRows | None = None
    """For a noisy table, whose `numbers` go row by row, and whose `labels` only list the states that it names."""

    def refusal(self, problems: Sequence[str]) -> InputError:
        """The error for some problems. The first says how the table was read, since that may be the cause."""
        if self.layout not in _DESCRIPTIONS or self.is_literal:
            return InputError(problems)
        states = listing((state[:40] for state in dict.fromkeys(self.labels[-1])), 6)
        how = _DESCRIPTIONS[self.layout].format(
            variables=listing(self.variables), last=self.variables[-1], states=states
        )
        return InputError([f"{problems[0]} It was read as {how}.", *problems[1:]])

    def only(self, entries: Sequence[int]) -> Draft:
        """The draft with just these entries."""
        return replace(
            self,
            labels=[[column[at] for at in entries] for column in self.labels],
            numbers=[self.numbers[at] for at in entries],
            rows=[self.rows[at] for at in entries],
        )

    def place(self, entries: Sequence[int]) -> str:
        """The source and the rows of some entries, for a message."""
        return place(self.source, [self.rows[at] for at in entries])


def place(source: str, rows: Sequence[int]) -> str:
    """A source with some of its rows, for a message.

    >>> place("A.csv", [4, 5]), place("A.csv", [2, 7]), place("A.csv", [3, 3]), place("A.csv", [])
    ('A.csv, rows 4-5', 'A.csv, rows 2, 7', 'A.csv, row 3', 'A.csv')
    """
    rows = sorted(set(rows))
    if len(rows) < 2:
        return f"{source}, row {rows[0]}" if rows else source
    if rows[-1] - rows[0] == len(rows) - 1:
        return f"{source}, rows {rows[0]}-{rows[-1]}"
    return f"{source}, rows {', '.join(map(str, rows[:6]))}{', ...' if rows[6:] else ''}"
