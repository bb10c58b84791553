"""What is known of a model without reading its weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from jointdb.model.decisions import Decision
from jointdb.model.graph import topological_order
from jointdb.model.links import decompose
from jointdb.model.parts import StoredTable, Variable
from jointdb.model.table import Kind
from jointdb.text import names

__all__ = ["Catalog", "Home", "StoredTable", "Variable"]


class Home(Enum):
    """Where a model's cells are."""

    STORE = auto()
    """It is a stored model's newest version, the only one that has views."""
    HISTORY = auto()
    MEMORY = auto()


@dataclass(frozen=True)
class Catalog:
    """A model's variables and tables. Variables are referred to by position."""

    name: str
    variables: tuple[Variable, ...]
    tables: tuple[StoredTable, ...]
    order: Sequence[tuple[int, int]] = ()
    """For a tangled model, a good order in which to multiply all its tables: see `planning.tree.Pairs`."""
    home: Home = Home.MEMORY
    id: int = 0
    """The model's id in the store."""
    version: int = 0
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    """By name. A decision's policy is among `tables`, unless the model is held only to be solved."""
    utilities: Mapping[str, StoredTable] = field(default_factory=dict)
    """By name. They are no part of the joint, and a cell's `p` is its utility."""

    @property
    def every_table(self) -> tuple[StoredTable, ...]:
        """All that have cells and a view."""
        return (*self.tables, *self.utilities.values())

    @cached_property
    def arrows(self) -> dict[str, tuple[str, ...]]:
        """The parents of each variable that has any, by name. A decision's are declared, and not its policy's."""
        names = list(self.positions)
        tabled = {names[t.variables[-1]]: tuple(names[at] for at in t.parents) for t in self.tables if t.parents}
        return tabled | {name: decision.knows for name, decision in self.decisions.items()}

    @property
    def label(self) -> str:
        """Its name, with its version if that is an old one."""
        return f"{self.name}@{self.version}" if self.home is Home.HISTORY else self.name

    def has_shape_of(self, other: Catalog) -> bool:
        """Whether a plan for one suits the other."""
        return self.sizes == other.sizes and [t.variables for t in self.tables] == [t.variables for t in other.tables]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {variable.name: position for position, variable in enumerate(self.variables)}

    @cached_property
    def places(self) -> dict[int, int]:
        """Each table's place in `tables`, by its id."""
        return {table.id: place for place, table in enumerate(self.tables)}

    @cached_property
    def sizes(self) -> list[int]:
        return [len(variable.states) for variable in self.variables]

    @cached_property
    def owners(self) -> dict[int, StoredTable]:
        """The table that defines each variable. A Markov network's variables have none."""
        return {variable: table for table in self.tables for variable in table.defines}

    @cached_property
    def potentials(self) -> list[StoredTable]:
        return [table for table in self.tables if table.kind is Kind.POTENTIAL]

    @cached_property
    def noisy(self) -> list[StoredTable]:
        return [table for table in self.tables if table.kind is Kind.NOISY]

    @property
    def decomposed(self) -> Catalog:
        """The model that plans are made for: each noisy table is a chain of links, and auxiliary variables follow."""
        return self._with_links if self.noisy else self

    @cached_property
    def _with_links(self) -> Catalog:
        variables, tables = decompose(self.variables, self.tables)
        return replace(self, variables=variables, tables=tables, order=())

    @property
    def joint_size(self) -> int:
        return math.prod(self.sizes)

    def position(self, name: str) -> int:
        """The position of the variable that a user's name stands for."""
        return self.positions[names.resolve(str(name), self.positions, f"The model {self.label}", "variable")]

    def ancestry(self, variables: Iterable[int], cut: Iterable[int] = ()) -> list[StoredTable]:
        """The tables that a question on `variables` needs, in stored order; all others sum to 1.

        The tables of the variables in `cut` are left out, and so are ancestors that only they need.
        """
        found = {table.id: table for table in self.potentials}
        waiting = [*variables, *(variable for table in self.potentials for variable in table.variables)]
        seen = set(cut)
        while waiting:
            variable = waiting.pop()
            if variable not in seen:
                seen.add(variable)
                if table := self.owners.get(variable):
                    found[table.id] = table
                    waiting.extend(table.variables)
        return [found[id_] for id_ in sorted(found, key=self.places.__getitem__)]

    def parents_first(self) -> list[StoredTable]:
        """Every table, each after the tables of its parents."""
        needs = {
            table.id: [self.owners[parent].id for parent in table.parents if parent in self.owners]
            for table in self.tables
        }
        ordered = (self.tables[self.places[id_]] for id_ in topological_order(needs))
        return [*self.potentials, *(table for table in ordered if table.defines)]
