"""What every variable would add to every family, as one more parent.

This is the one step whose work grows with the square of the number of variables. So they are packed into bundles: the
cases are counted by a family and a whole bundle, and each variable is then summed out of the small result.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jointdb.learning.search.bits import members, union
from jointdb.learning.search.columns import KEY_BITS, Columns, Key
from jointdb.learning.search.counting import CELLS_TO_A_STATEMENT, n_log_n

ROWS_TO_A_CELL = 4
"""Bundles are as large as leaves about this many rows for each combination of two."""
MOST_BUNDLE_CELLS = 90
"""Beyond this, the counts of one family with all the bundles no longer stay in the CPU's cache."""

ROWS_TO_A_SHARED_CELL, MOST_SHARED_CELLS = 20, 300
"""Small families share a key, while that leaves so many rows for each of its combinations with a bundle."""

_OPEN_KEYS = 8
_LABEL = -1 << KEY_BITS
_MOST_BRANCHES = 32

Gain = tuple[int, int, int]
"""A child, another variable, and the log-likelihood that it adds, in `UNITS`, in the rows that show them all."""


class Trial(NamedTuple):
    """A family to try every variable in."""

    child: int
    parents: int
    most_states: float
    """That one more parent could usefully have."""


class _Child(NamedTuple):
    """Where a family lies in a key."""

    label: int
    child: int
    family_mask: int
    parents_mask: int
    blanks: int


class _Branch(NamedTuple):
    """One key of families, to count with some bundles."""

    key: Key
    label: int
    children: Sequence[_Child]
    bundles: range


class Screening:
    """Holds the cases in bundles, until the engine's innermost scope ends."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.engine = columns, columns.engine
        self._bundles = columns.runs(KEY_BITS, min(math.sqrt(columns.rows / ROWS_TO_A_CELL), MOST_BUNDLE_CELLS))
        self._keys = [Key(columns, bundle) for bundle in self._bundles]
        self._bundle_cells = [columns.cells(bundle) for bundle in self._bundles]
        self._bundle_bits = bits = max(map(columns.bits, self._bundles))
        """A bundle's label lies above these."""
        # One stored list is spread into rows up to twice as fast as a column for each bundle.
        bundles = [_narrowed(key.sql(at << bits), len(self._keys) << bits) for at, key in enumerate(self._keys)]
        fields = [f"{_narrowed(f'v{v}', 1 << columns.width(v))} AS v{v}" for v in columns.variables]
        self._packed = self.engine.keep(
            f"SELECT n, {', '.join(fields)}, {self.engine.dialect.list_of(bundles)} AS bundles "
            f"FROM ({columns.fields()}) AS fields"
        )
        self._contents = self.engine.upload(
            {"label": "BIGINT", "variable": "INTEGER", "mask": "BIGINT", "blank": "BIGINT"},
            [
                (at << bits, variable, mask, key.blanks[variable])
                for at, key in enumerate(self._keys)
                for variable, mask in key.masks.items()
            ],
        )

    def pairs(self) -> Iterator[Gain]:
        """The gains for children with no parents. They are the same either way round, so each pair comes once."""
        branches = []
        for at, key in enumerate(self._keys):
            children = [_placed(key, at << KEY_BITS, child, parents=0) for child in key.masks]
            branches.append(_Branch(key, at << KEY_BITS, children, range(at, len(self._keys))))
        return (gain for gain in self._gains(branches) if gain[0] < gain[1])

    def families(self, trials: Sequence[Trial]) -> Iterator[Gain]:
        """The gains for children with these parents."""
        # Variables are numbered from the fewest states up.
        fewest_states = [self.columns.sizes[bundle[0]] for bundle in self._bundles]
        with_room = [trial for trial in trials if trial.most_states > 0]
        branches = []
        for number, sharing in enumerate(self._sharing_keys(with_room)):
            key, label = Key(self.columns, _members_of(sharing)), number << KEY_BITS
            children = [_placed(key, label, trial.child, trial.parents) for trial in sharing]
            if bundles := range(bisect.bisect_right(fewest_states, max(trial.most_states for trial in sharing))):
                branches.append(_Branch(key, label, children, bundles))
        return self._gains(branches)

    def _sharing_keys(self, trials: Sequence[Trial]) -> list[list[Trial]]:
        """The trials in groups. Each joins the first of the latest groups that has room for it."""
        most_cells = min(self.columns.rows / ROWS_TO_A_SHARED_CELL / max(self._bundle_cells), MOST_SHARED_CELLS)
        groups: list[list[Trial]] = []
        for trial in trials:
            for group in groups[-_OPEN_KEYS:]:
                if self.columns.fit_in(_members_of([*group, trial]), KEY_BITS, most_cells):
                    group.append(trial)
                    break
            else:
                groups.append([trial])
        return groups

    def _gains(self, branches: Sequence[_Branch]) -> Iterator[Gain]:
        kinds = dict.fromkeys(_Child._fields, "BIGINT")
        for batch in self._batches(branches):
            with self.engine.scope():
                counted = self.engine.keep(" UNION ALL ".join(map(self._counts, batch)))
                children = self.engine.upload(kinds, [tuple(child) for branch in batch for child in branch.children])
                gains = self.engine.fetch(self._summed_out(counted, children))
            yield from gains

    def _batches(self, branches: Sequence[_Branch]) -> Iterator[list[_Branch]]:
        """Runs whose counts fit in one statement."""
        batch: list[_Branch] = []
        cells = 0.0
        for branch in branches:
            batch.append(branch)
            key_cells = self.columns.cells(branch.key.masks)
            cells += sum(min(self.columns.rows, key_cells * self._bundle_cells[at]) for at in branch.bundles)
            if cells >= CELLS_TO_A_STATEMENT or len(batch) == _MOST_BRANCHES or branch is branches[-1]:
                yield batch
                batch, cells = [], 0.0

    def _counts(self, branch: _Branch) -> str:
        """A SELECT of the count `n` of each cell of the key, `one`, with each cell of each bundle, `other`."""
        bundles = self.engine.dialect.items("bundles", branch.bundles)
        key = _narrowed(branch.key.sql(), 1 << self.columns.bits(branch.key.masks))
        # Beside the bundles, the key would be worked out again for each of them.
        keyed = f"SELECT n, {key} AS one, bundles FROM {self._packed}"
        cells = f"SELECT n, one, {bundles} AS other FROM ({keyed}) AS keyed"
        counts = f"SELECT one, other, sum(n) AS n FROM ({cells}) AS cells GROUP BY one, other"
        return f"SELECT one + CAST({branch.label} AS BIGINT) AS one, other, n FROM ({counts}) AS counts"

    def _summed_out(self, counted: str, children: str) -> str:
        """The gain is the sum of n * ln(n) by family and variable, less those without the child and without the
        variable, plus that with neither.
        """
        by_variable = (
            f"SELECT one, variable, other & mask AS state, sum(n) AS n FROM {counted} AS counted "
            f"JOIN {self._contents} AS contents ON (other & {-1 << self._bundle_bits}) = label "
            f"WHERE (other & blank) = 0 GROUP BY one, variable, other & mask"
        )
        by_child = (
            f"SELECT child, one & family_mask AS family, parents_mask, variable, state, sum(n) AS n "
            f"FROM ({by_variable}) AS by_variable JOIN {children} AS children ON (one & {_LABEL}) = label "
            f"WHERE (one & blanks) = 0 GROUP BY child, one & family_mask, parents_mask, variable, state"
        )
        parts = self.engine.dialect.spread(
            {
                "sign": ["1", "-1", "-1", "1"],
                "family_part": ["family", "family & parents_mask", "family", "family & parents_mask"],
                "state_part": ["state", "state", "-1", "-1"],
            }
        )
        sums = (
            f"SELECT child, variable, sign, sum(n) AS n "
            f"FROM (SELECT child, variable, n, {parts} FROM ({by_child}) AS by_child) AS parts "
            f"GROUP BY child, variable, sign, family_part, state_part"
        )
        gain = f"sum(sign * {n_log_n('n', self.columns.total)})"
        return f"SELECT child, variable, {gain} FROM ({sums}) AS sums GROUP BY child, variable"


def _narrowed(number: str, limit: int) -> str:
    """A whole number below `limit`, in the smallest type that holds it. Those are grouped up to twice as fast."""
    return f"CAST({number} AS {'SMALLINT' if limit <= 2**15 else 'INTEGER' if limit <= 2**31 else 'BIGINT'})"


def _members_of(trials: Sequence[Trial]) -> list[int]:
    return members(union(trial.parents | 1 << trial.child for trial in trials))


def _placed(key: Key, label: int, child: int, parents: int) -> _Child:
    parents_mask = sum(key.masks[parent] for parent in members(parents))
    blanks = sum(key.blanks[member] for member in [child, *members(parents)])
    return _Child(label, child, parents_mask | key.masks[child], parents_mask, blanks)
