"""What reading takes, and what it gives back."""

from dataclasses import dataclass

from jointdb.model.network import Network
from jointdb.model.table import Kind, States, Table

type Source = object
"""A path; a pandas, Polars or Arrow frame; a result with `columns` and `fetchall()`; or a mapping of names to those."""


@dataclass(frozen=True)
class TableSummary:
    """How one table was read, so that a user can see a wrong guess."""

    source: str
    layout: str
    kind: Kind
    child: str | None
    """None for a joint table, a potential or a utility table."""
    parents: tuple[str, ...]
    states: dict[str, tuple[str, ...]]
    """The states of the child, or of each variable of a joint table or a potential."""


@dataclass(frozen=True)
class Reading:
    """A valid network, its default name if the sources suggest one, and how each table was read."""

    network: Network
    name: str | None
    tables: tuple[TableSummary, ...]


def summarise_decision(source: str, name: str, knows: tuple[str, ...], states: States) -> TableSummary:
    return TableSummary(source, "decision", Kind.CONDITIONAL, name, knows, {name: states[name]})


def summarise(source: str, layout: str, table: Table, states: States) -> TableSummary:
    """The summary of a finished table."""
    if table.kind is Kind.UTILITY:
        return TableSummary(source, layout, table.kind, None, table.variables, {})
    child = table.variables[-1] if table.kind.has_child else None
    return TableSummary(
        source, layout, table.kind, child, table.parents, {name: states[name] for name in table.defines}
    )
