"""Following a joint's columns through a statement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from jointdb.model.catalog import Catalog, Variable
from jointdb.sql.syntax import Tree
from jointdb.text.identifiers import fold
from jointdb.user_sql.tokens import NamePath

UNNAMED = "unnamed_subquery"


@dataclass(frozen=True, eq=False)
class Condition:
    """An expression that depends on nothing but one variable."""

    position: int
    tree: Tree


@dataclass(eq=False)
class JointUse:
    """One place where a statement names a joint, and what the statement needs of it there."""

    catalog: Catalog
    reference: Tree
    cut: frozenset[int] = frozenset()
    """The variables whose tables `joint_do` leaves out."""
    mentioned: set[int] = field(default_factory=set)
    """The variables that are read by anything but the conditions in `readings`."""
    readings: list[tuple[Condition, ...]] = field(default_factory=list)
    """For each grouping of its rows, the conditions that they must meet first. A CTE can have several."""
    obstacle: str = ""
    """The first reason found why only the whole joint will do."""
    misspelt: bool = False
    """A name near it matched no column, so an error should be able to suggest any of its variables."""
    limit: Tree | None = None
    """The LIMIT, if the statement only lists that many rows which meet the one reading's conditions."""

    def obstruct(self, reason: str) -> None:
        self.obstacle = self.obstacle or reason


@dataclass(frozen=True, eq=False)
class ColumnOrigin:
    """A column of a FROM item."""

    column: str
    reference: Tree
    ctes: tuple[Tree, ...]
    """The definitions that the item can see."""

    @property
    def table(self) -> str:
        return str(self.reference.get("table_name") or self.reference["alias"] or "the other side")


@dataclass(frozen=True, slots=True)
class SQLColumn:
    """With a `use`, this is one of that joint's variables, or else a weight: something linear in its `p`."""

    name: str
    """Folded."""
    use: JointUse | None = None
    position: int | None = None
    padded: bool = False
    """An outer join may have made it NULL, so a condition on it is no condition on the joint."""
    scaled: bool = False
    """It is a weight other than the joint's plain `p`."""
    variable: Variable | None = None
    """The variable whose states it holds. This outlasts a grouping, and holds for a model's tables too."""
    origin: ColumnOrigin | None = None
    """Where it comes from, if that is no model."""

    def detached(self) -> SQLColumn:
        """The same values, in rows that are no longer the joint's."""
        return SQLColumn(self.name, variable=self.variable)

    @property
    def is_weight(self) -> bool:
        return self.use is not None and self.position is None

    def read(self) -> None:
        """Note that the column's own values matter, row by row."""
        if self.use and self.position is not None:
            self.use.mentioned.add(self.position)
        elif self.use:
            self.use.obstruct("it uses p other than in a sum of p, or of p times an expression")


@dataclass(frozen=True)
class RowSet:
    """A FROM clause, or a query's result."""

    columns: tuple[SQLColumn, ...] = ()
    """As `*` lists them."""
    complete: bool = True
    """Whether it is known to have no other columns."""
    use: JointUse | None = None
    """The joint whose rows are still unsummed in it."""
    conditions: tuple[Condition, ...] = ()
    tables: tuple[tuple[NamePath, RowSet], ...] = ()
    """Its named parts: the name last, and before it what may qualify the name."""

    def obstruct(self, reason: str) -> None:
        if self.use:
            self.use.obstruct(reason)

    def find(self, path: NamePath) -> list[SQLColumn]:
        """The columns that a reference names."""
        if len(path) == 1:
            return [column for column in self.columns if column.name == path[0]]
        return [column for table in self.named(path[:-1]) for column in table.find(path[-1:])]

    def certainly_has(self, path: NamePath) -> bool:
        """A select item that unnests a struct gives the fields' names and not its own, so its name proves nothing."""
        return any(self.complete or column.use for column in self.find(path))

    def named(self, path: NamePath) -> list[RowSet]:
        """The parts that a name may mean. DuckDB numbers the subqueries that have no alias, and any may be meant."""
        wanted = {path[-1], UNNAMED} if path[-1].rstrip("0123456789") == UNNAMED else {path[-1]}
        return [table for name, table in self.tables if name[-1] in wanted and set(path[:-1]) <= set(name[:-1])]

    def renamed(self, aliases: Sequence[str]) -> RowSet:
        """As a subquery shows it: the first columns under these names, and repeated names made distinct."""
        names = [*map(fold, aliases), *(column.name for column in self.columns[len(aliases) :])]
        known = self.columns if self.complete else tuple(SQLColumn(name) for name in names)
        columns: dict[str, SQLColumn] = {}
        for wanted, column in zip(names, known, strict=False):
            name, suffix = wanted, 0
            while name in columns:
                suffix += 1
                name = f"{wanted}_{suffix}"
            columns[name] = column if column.name == name else replace(column, name=name)
        return replace(self, columns=tuple(columns.values()))

    def padded(self) -> RowSet:
        if self.use is None:
            return self
        columns = tuple(replace(column, padded=True) for column in self.columns)
        return replace(self, columns=columns, tables=tuple((name, table.padded()) for name, table in self.tables))


UNKNOWN = RowSet(complete=False)


@dataclass(frozen=True)
class Scope:
    """What an expression can name: its own FROM clause, its block's aliases, and then those of the blocks around."""

    source: RowSet = RowSet()
    outer: Scope | None = None
    ctes: Mapping[str, RowSet] = field(default_factory=dict)
    home: NamePath = ()
    """The view that this is the body of."""
    definitions: tuple[Tree, ...] = ()
    """Those of `ctes` that the statement itself holds."""
    aliases: dict[str, SQLColumn] = field(default_factory=dict)

    def inside(self, source: RowSet) -> Scope:
        return Scope(source, self, self.ctes, self.home, self.definitions)

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def obstruct_all(self, reason: str) -> None:
        for scope in self.chain():
            scope.source.obstruct(reason)

    def own(self, reference: Tree) -> SQLColumn | None:
        """The column of this block's FROM clause that an expression is certain to be."""
        found = self.source.find(path_of(reference)) if reference["class"] == "COLUMN_REF" else []
        return found[0] if len(found) == 1 else None

    def variable(self, reference: Tree) -> Variable | None:
        """The variable whose states an expression is, in this block or one around it."""
        found = self.candidates(path_of(reference)) if reference["class"] == "COLUMN_REF" else []
        return found[0].variable if found and found[0].name == path_of(reference)[-1] else None

    def candidates(self, path: NamePath) -> list[SQLColumn]:
        """Every column that a reference might read."""
        found: list[SQLColumn] = []
        for scope in self.chain():
            found += scope.source.find(path)
            if scope.source.certainly_has(path):
                return found
            found += [scope.aliases[name] for name in path if name in scope.aliases]
            found += [column for table in scope.source.named(path) for column in table.columns]  # A row as a struct.
        return found + (self.candidates(path[:-1]) if len(path) > 1 and not self._names_a_table(path[:-1]) else [])

    def _names_a_table(self, path: NamePath) -> bool:
        return any(scope.source.named(path) for scope in self.chain())


def path_of(node: Tree) -> NamePath:
    """The name of a column, a table or a function."""
    return tuple(map(fold, node["column_names"] if "column_names" in node else node["qualified_name"]["path"]))
