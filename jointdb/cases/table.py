"""A table of cases, wherever it lives, and which of its columns are a model's variables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import duckdb

from jointdb.engines.protocol import Engine
from jointdb.errors import InputError, Notify, listing
from jointdb.formats.io.output import from_text
from jointdb.sql.cases.coding import CaseColumn
from jointdb.sql.dialect import Dialect
from jointdb.text import names

if TYPE_CHECKING:
    from jointdb.cases.frames import CaseFrame

_NEAR_MISS = 0.8
_UNREADABLE = (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException)


class UnreadableError(InputError):
    """The engine failed to scan the cases."""


@dataclass(frozen=True)
class CaseTable:
    engine: Engine
    dialect: Dialect
    """The engine's, except when SQL is printed for another."""
    label: str
    """What to call it in a message."""
    source: str
    """A FROM item."""
    columns: Sequence[CaseColumn]
    tidied: Callable[[], CaseTable] | None = None
    """For a CSV file that is read as it is: the same cases from a tidied copy, should that fail."""
    place: str = "row_number() OVER ()"
    """What puts the rows in order, where they have one. Numbering them like this holds the scan to one thread."""
    frame: CaseFrame | None = None
    """The data frame that the cases were copied from."""

    def head(self, rows: int | None) -> CaseTable:
        """Its first rows, or with None all of them."""
        return replace(self, source=f"(SELECT * FROM {self.source} LIMIT {rows}) AS head") if rows else self


@contextmanager
def reading_errors(label: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise UnreadableError(f"{label} cannot be read: {str(error).splitlines()[0]}") from None


def read_through[Value](cases: CaseTable, work: Callable[[CaseTable], Value]) -> tuple[CaseTable, Value]:
    """Do work that scans the cases, and again on a tidied copy if DuckDB cannot read their file as it is."""
    if cases.tidied:
        with suppress(UnreadableError), reading_errors(cases.label):
            return cases, work(cases)
        cases = cases.tidied()
    with reading_errors(cases.label):
        return cases, work(cases)


def match_columns(cases: CaseTable, variables: Collection[str], notify: Notify) -> dict[str, CaseColumn]:
    """The column of each variable that has one. A column that nearly has a variable's name gets a notice."""
    candidates: dict[str, list[CaseColumn]] = defaultdict(list)
    others: list[CaseColumn] = []
    for column in cases.columns:
        name = names.match(from_text(column.name), variables)
        (others if name is None else candidates[name]).append(column)
    matched = {}
    for name, columns in candidates.items():
        exact = [column for column in columns if column.name.strip() == name] or columns
        if len(exact) > 1:
            raise InputError(
                f"{cases.label}: the columns {listing(column.name for column in exact)} all stand for {name}; keep one."
            )
        matched[name] = exact[0]
    free = [name for name in variables if name not in matched]
    for column in others[:200]:
        if near := names.near_matches(column.name.strip(), free, _NEAR_MISS):
            notify(f'{cases.label}: the column "{column.name}" is not used. Did you mean {near[0]}?')
    return matched
