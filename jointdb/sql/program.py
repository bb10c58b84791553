"""A program: named SELECTs, each reading earlier ones, and a last that gives the result."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from jointdb.sql.text import comment

MOST_CHAINED = 250
"""Relations in one statement. DuckDB's `max_expression_depth` bounds a chain of CTEs, and raising it can crash."""
_CHEAP = 5e6
_MOST_GATHERED = 24
"""Relations fused into one that reads many. Each join of a statement holds some memory, however few its rows."""


@dataclass(frozen=True, slots=True)
class Relation:
    name: str
    sql: str
    reads: tuple[str, ...] = ()
    data: Mapping[str, str] = field(default_factory=dict)
    """Text for the `$name` parameters in `sql`."""
    note: str = ""
    cost: float = 0


@dataclass(frozen=True)
class Program:
    relations: Sequence[Relation]
    """The last is the result."""
    light: bool = False
    """Small enough to run as one statement, which keeps every relation until it ends."""

    @property
    def data(self) -> dict[str, str]:
        return {name: text for relation in self.relations for name, text in relation.data.items()}

    def statement(self, keyword: str = "MATERIALIZED ") -> str:
        """The whole program as one SELECT."""
        *steps, result = self.relations
        parts = [f"{_noted(step)}{step.name} AS {keyword}(\n{step.sql}\n)" for step in steps]
        return ("WITH\n" + ",\n".join(parts) + "\n" if parts else "") + _noted(result) + result.sql

    def script(self, keyword: str = "MATERIALIZED ", kind: str = "TEMP TABLE") -> str:
        """The program for a person to run: one statement, or several when one would nest too deeply."""
        if len(self.relations) <= MOST_CHAINED:
            return self.statement(keyword) + ";"
        *steps, result = self.relations
        parts = [f"{_noted(step)}CREATE OR REPLACE {kind} {step.name} AS\n{step.sql};" for step in steps]
        return "\n".join([*parts, _noted(result) + result.sql + ";"])

    def fused(self, most: int, keyword: str = "") -> Program:
        """Fewer statements: a cheap relation with one reader becomes part of it, up to about `most` at a time."""
        readers = Counter(name for relation in self.relations for name in set(relation.reads))
        with_data = {name for relation in self.relations if relation.data for name in relation.reads}
        waiting: dict[str, list[Relation]] = {}
        kept = []
        for relation in self.relations:
            parts: list[Relation] = []
            for inputs in (waiting.pop(name) for name in relation.reads if name in waiting):
                if len(parts) < _MOST_GATHERED:
                    parts += inputs
                else:
                    kept.append(_as_one(inputs, keyword))
            parts.append(relation)
            cost = sum(part.cost for part in parts)
            alone = readers[relation.name] != 1 or relation.name in with_data or relation.data or not relation.cost
            if not alone and cost < _CHEAP and len(parts) <= most // 2:
                waiting[relation.name] = parts
            else:
                kept.append(_as_one(parts, keyword))
        return Program(kept, self.light)

    def in_turn(self) -> Iterator[tuple[Relation, list[str]]]:
        """Each relation, with the names of those that nothing reads after it."""
        last = {relation.name: at for at, relation in enumerate(self.relations[:-1])}
        last |= {name: at for at, relation in enumerate(self.relations) for name in relation.reads if name in last}
        done: list[list[str]] = [[] for _ in self.relations]
        for name, at in last.items():
            done[at].append(name)
        return zip(self.relations, done, strict=True)


def _as_one(parts: Sequence[Relation], keyword: str) -> Relation:
    """The last of these relations, with the others inside it."""
    if len(parts) == 1:
        return parts[0]
    sql = f"SELECT * FROM ({Program(parts).statement(keyword)}) AS fused"
    reads = tuple(name for part in parts for name in part.reads)
    return Relation(parts[-1].name, sql, reads, cost=sum(part.cost for part in parts))


def rows_of(parameter: str, columns: Sequence[str]) -> str:
    """A SELECT of the whole numbers that a parameter lists, row by row."""
    picked = ", ".join(f"r[{at}] AS {column}" for at, column in enumerate(columns, 1))
    return f"SELECT {picked} FROM (SELECT unnest(CAST(CAST(${parameter} AS VARCHAR) AS BIGINT[][])) AS r)"


def _noted(relation: Relation) -> str:
    return "".join(comment(line) + "\n" for line in relation.note.split("\n") if line)
