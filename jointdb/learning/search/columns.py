"""The cases as the search sees them: variables are numbered in an order that the data decide.

Every tie in the search goes to the lower number, so neither the columns' order nor their names can change the graph.
"""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jointdb.cases.distinct import Distinct
from jointdb.engines.protocol import Engine
from jointdb.learning.search.bits import mask_of
from jointdb.sql.cases.coding import code_columns
from jointdb.sql.text import balanced

KEY_BITS = 48
"""The widest key of a family. The bits above are for a label."""

ROWS_WORTH_A_SAMPLE = 300_000

_PRIME = 2**31 - 1


@dataclass(frozen=True)
class Columns:
    engine: Engine
    table: str
    rows: int
    total: float
    positions: Sequence[int]
    """For each variable, the number of its column in `table`."""
    sizes: Sequence[int]
    variety: Sequence[float]
    """For each variable, its number of different values, with rare ones counting for less."""
    gappy: int
    """The set of variables that have blanks."""

    @classmethod
    def of(cls, distinct: Distinct, names: Mapping[int, str]) -> Columns:
        positions = data_order(distinct, names)
        sizes, patterns, blanks = distinct.sizes, distinct.patterns, distinct.blanks
        return cls(
            distinct.engine,
            distinct.table,
            distinct.rows,
            distinct.total,
            positions,
            sizes=[sizes[position] for position in positions],
            variety=[patterns[position] for position in positions],
            gappy=mask_of(variable for variable, position in enumerate(positions) if position in blanks),
        )

    @property
    def are_many(self) -> bool:
        """Whether some work is better done on a sample."""
        return min(self.rows, self.total) >= ROWS_WORTH_A_SAMPLE

    def sample(self, cases: float) -> Columns:
        """About so many of the cases, until the engine's innermost scope ends. What a row holds decides its luck."""
        numbers = {position: variable for variable, position in enumerate(self.positions)}
        hashed = f"SELECT *, {_row_hash(numbers)} AS luck FROM {self.table}"
        drawn = f"floor(n * {cases / self.total:.12e} + {_scrambled('luck')} / {_PRIME:.12e})"
        rows = f"SELECT CAST({drawn} AS DOUBLE) AS n, {code_columns(self.positions)} FROM ({hashed}) AS hashed"
        table = self.engine.keep(f"SELECT * FROM ({rows}) AS drawn WHERE n > 0")
        [(count, total)] = self.engine.fetch(f"SELECT count(*), sum(n) FROM {table}")
        return replace(self, table=table, rows=count, total=total)

    @property
    def variables(self) -> range:
        return range(len(self.positions))

    def width(self, variable: int) -> int:
        """The bits of a variable's field in a key. If it has blanks, the top one is set for those alone."""
        return (self.sizes[variable] - 1).bit_length() + (self.gappy >> variable & 1)

    def bits(self, variables: Iterable[int]) -> int:
        """The bits of a key of these variables."""
        return sum(map(self.width, variables))

    def cells(self, variables: Iterable[int]) -> float:
        """About how many combinations these variables have, with rare ones counting for less."""
        return math.prod([self.variety[variable] for variable in variables])

    def fit_in(self, variables: Sequence[int], most_bits: int, most_cells: float) -> bool:
        return self.cells(variables) <= most_cells and self.bits(variables) <= most_bits

    def runs(self, most_bits: int, most_cells: float = math.inf) -> list[list[int]]:
        """All the variables in order, cut into the longest runs that keep within these limits."""
        runs = [[0]]
        for variable in self.variables[1:]:
            longer = [*runs[-1], variable]
            if self.fit_in(longer, most_bits, most_cells):
                runs[-1] = longer
            else:
                runs.append([variable])
        return runs

    def fields(self) -> str:
        """A SELECT of the weight `n`, and of what each variable puts in its field: `v7` for variable 7."""
        items = ["n"]
        for variable in self.variables:
            field = f"CAST(f{self.positions[variable]} AS BIGINT) - 1"
            if self.gappy >> variable & 1:
                field = f"coalesce(nullif({field}, -1), {1 << self.width(variable) - 1})"
            items.append(f"{field} AS v{variable}")
        return f"SELECT {', '.join(items)} FROM {self.table} WHERE n > 0"


class Key:
    """Some variables side by side in one whole number, so that a mask picks out any of them."""

    def __init__(self, columns: Columns, variables: Iterable[int]) -> None:
        self.starts: dict[int, int] = {}
        self.masks: dict[int, int] = {}
        self.blanks: dict[int, int] = {}
        """For each variable, the bit that is set where it is blank, or 0 if it never is."""
        start = 0
        for variable in variables:
            end = start + columns.width(variable)
            self.starts[variable] = start
            self.masks[variable] = (1 << end) - (1 << start)
            self.blanks[variable] = 1 << (end - 1) if columns.gappy >> variable & 1 else 0
            start = end

    def sql(self, label: int = 0) -> str:
        """The key of the fields that `Columns.fields` names, plus a label that lies above its bits."""
        terms = [f"CAST(v{v} AS BIGINT) * {1 << start}" for v, start in self.starts.items() if self.masks[v]]
        return " + ".join([*terms, f"CAST({label} AS BIGINT)"])


def data_order(distinct: Distinct, names: Mapping[int, str]) -> list[int]:
    """The columns' positions, in an order that follows from what they hold. Names only decide between twins.

    Columns with the same counts are told apart by the rows in which they have each value, and so on while that helps.
    """
    ranks = _ranks({position: (len(shares), *shares) for position, shares in distinct.shares.items()})
    while tied := _tied(ranks):
        prints = [
            f"sum({_scrambled(f'((luck + f{position}) * (luck + f{position}) % {_PRIME})')})" for position in tied
        ]
        hashed = f"SELECT *, {_row_hash(ranks)} AS luck FROM {distinct.table}"
        [found] = distinct.engine.fetch(f"SELECT {', '.join(prints)} FROM ({hashed}) AS hashed")
        fingerprints = dict(zip(tied, found, strict=True))
        finer = _ranks({position: (rank, fingerprints.get(position)) for position, rank in ranks.items()})
        if finer == ranks:
            break
        ranks = finer
    return sorted(ranks, key=lambda position: (ranks[position], names[position]))


def _ranks(marks: Mapping[int, tuple[Any, ...]]) -> dict[int, int]:
    """Columns with equal marks get equal ranks."""
    rank_of = {mark: rank for rank, mark in enumerate(sorted(set(marks.values())))}
    return {position: rank_of[mark] for position, mark in marks.items()}


def _tied(ranks: Mapping[int, int]) -> list[int]:
    holders: dict[int, list[int]] = {}
    for position, rank in ranks.items():
        holders.setdefault(rank, []).append(position)
    return [position for positions in holders.values() if len(positions) > 1 for position in positions]


def _row_hash(ranks: Mapping[int, int]) -> str:
    """A number below `_PRIME` for each row, the same on every engine. Columns of one rank count alike."""
    chance = random.Random(0)
    factors = [chance.randrange(1, _PRIME) for _ in ranks]
    terms = [f"CAST(f{position} AS BIGINT) * {factors[rank]}" for position, rank in ranks.items()]
    weight = "CAST(round(ln(n + 1) * 1e3) AS BIGINT)"
    return f"({balanced([*terms, weight], '+')}) % {_PRIME}"


def _scrambled(number: str) -> str:
    """A square, after which sums of hashes no longer cancel."""
    return f"({number} * {number} % {_PRIME})"
