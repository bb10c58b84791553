"""Where a model's cells come from: the store, its history, or a network that was never stored."""

import copy
from collections import defaultdict
from collections.abc import Collection
from fractions import Fraction

from jointdb.engines.duck import DuckEngine
from jointdb.model.catalog import Catalog, StoredTable
from jointdb.model.links import Link
from jointdb.model.network import Network, Table
from jointdb.sql.factors import UNIT_TABLE
from jointdb.sql.links import link_cells, terms
from jointdb.store import reader
from jointdb.store.views import LOG_P


class Source:
    """The cells of a model, in a relation with the columns of the store's `cells`."""

    def __init__(self, engine: DuckEngine, relation: str, catalog: Catalog) -> None:
        self._engine, self._relation, self._catalog = engine, relation, catalog
        self._copy: str | None = None

    def cells(self) -> str:
        """A copy in memory, with the unit and any links, which programs can scan without a filter or decompression."""
        if self._copy is None:
            parts = [self._of(self._catalog.every_table), f"SELECT {UNIT_TABLE}, 0, 1, 0"]
            if links := [table for table in self._catalog.decomposed.tables if isinstance(table, Link)]:
                parts.append(link_cells(links, f"({self._of(self._catalog.noisy)})"))
            self._copy = self._engine.keep(" UNION ALL ".join(parts), brief=True)
            self._engine.disown([self._copy])
        return self._copy

    def read_from(self, cells: str) -> Source:
        """The same source, with this table as its `cells`. The table is the caller's to drop."""
        other = copy.copy(self)
        other._copy = cells
        return other

    def _of(self, tables: Collection[StoredTable]) -> str:
        return f"SELECT table_id, cell, p, {LOG_P} AS log_p FROM {self._relation} AS c WHERE {reader.among(tables)}"

    def typed(self, tables: Collection[StoredTable]) -> dict[int, dict[int, str]]:
        """For each table's id, each cell's weight as it was typed; for a link, the sum of those that it is made of."""
        stored = [table for table in tables if not isinstance(table, Link)]
        weights = reader.typed_weights(self._engine.fetch, stored, self._relation)
        if links := [table for table in tables if isinstance(table, Link)]:
            sums: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
            typed = f"(FROM {self._relation} WHERE {reader.among(self._catalog.noisy)})"
            for link, cell, weight in self._engine.fetch(
                f"SELECT link_id, link_cell, weight FROM ({terms(links, typed)})"
            ):
                sums[link, cell] += Fraction(weight)
            for (link, cell), total in sums.items():
                weights.setdefault(link, {})[cell] = str(total)
        return weights

    def network(self, catalog: Catalog) -> Network:
        return reader.read_network(self._engine.fetch, catalog, self._relation)

    def utilities(self, catalog: Catalog) -> dict[str, Table]:
        return reader.read_utilities(self._engine.fetch, catalog, self._relation)

    def release(self) -> None:
        if self._copy is not None:
            self._engine.drop([self._copy])
            self._copy = None
