"""What a `Database` and its models share: a store, an engine, and the lock around both."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from jointdb.engines.duck import DuckEngine
from jointdb.errors import Notify, StoreError
from jointdb.inference.context import Context, unstored
from jointdb.inference.source import Source
from jointdb.model.catalog import Catalog
from jointdb.model.network import Network
from jointdb.planning.tree import Pairs
from jointdb.store import history
from jointdb.store.sharing import open_store, release
from jointdb.text.identifiers import distinct_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from jointdb.keeping.versions import Change
    from jointdb.user_sql.running import UserConnection


class Session:
    def __init__(self, path: str | os.PathLike[str] | None, read_only: bool, create: bool, notify: Notify) -> None:
        self.store = open_store(path, read_only, create)
        self.close = weakref.finalize(self, release, self.store)
        self.read_only, self.notify = read_only, notify
        self.engine = DuckEngine(self.store.own_cursor())
        self.user: UserConnection | None = None
        """The connection for the user's own SQL, once there has been some."""
        self._stored: dict[str, Context] = {}
        self._unstored: dict[str, Context] = {}
        self._undecided: dict[str, Pairs] = {}
        """The models in memory whose policies nothing has needed yet, each with its order."""

    @contextmanager
    def working(self) -> Iterator[DuckEngine]:
        """The engine, for one thread at a time. Working tables are dropped on leaving."""
        with self.store.lock:
            if not self.close.alive:
                raise StoreError("This database is closed. Use its models and results inside the `with` block.")
            self.store.check_usable()
            with self.store.failures(), self.engine.scope():
                yield self.engine

    @contextmanager
    def asking(self, model: str, policies: bool = True) -> Iterator[Context]:
        """A question that needs no `policies` saves a model in memory from being solved."""
        with self.working():
            catalog = self.catalog(model, policies)
            yield self._unstored.get(model) or self.context(catalog)

    @contextmanager
    def changing(self, within: DuckDBPyConnection | None = None) -> Iterator[Change]:
        """One transaction on the store, or a part of the one that is open on `within`: see `Store.transaction`."""
        from jointdb.keeping.versions import Change

        self.check_writable()
        with self.working(), self.store.transaction(within) as statements:
            change = Change(statements, self.context, self.solved)
            yield change
        for notice in change.notices:
            self.notify(notice)

    def context(self, catalog: Catalog) -> Context:
        """The context of a stored model. Its source is shared by all questions, until the store changes."""
        for label, kept in list(self._stored.items()):
            if self.store.catalogs.get(label) is not kept.catalog:
                self._stored.pop(label).source.release()
        if (known := self._stored.get(catalog.label)) and known.catalog is catalog:
            return known
        source = Source(self.engine, history.cells_of(catalog), catalog)
        context = Context(self.engine, catalog, source, self.notify)
        if self.store.catalogs.get(catalog.label) is catalog:
            self._stored[catalog.label] = context
        return context

    def hold(self, name: str, network: Network, order: Pairs = ()) -> str:
        """Keep a network in memory, with its `Catalog.order` if known. Returns the name to ask it by, like a path."""
        [key] = distinct_names([f"./{name}"], self._unstored)
        with self.working():
            self._hold(key, name, network.without_policies(), () if network.decisions else order)
            if network.decisions:
                self._undecided[key] = order
        return key

    def _hold(self, key: str, name: str, network: Network, order: Pairs) -> None:
        context = unstored(self.engine, name, network, self.notify, lasting=True)
        self._unstored[key] = replace(context, catalog=replace(context.catalog, order=order))

    def _give_policies(self, key: str) -> None:
        from jointdb.inference.decisions.policies import with_policies

        with self.working():
            if key in self._undecided:  # Another thread may have got here first.
                order, context = self._undecided[key], self._unstored[key]
                self._hold(key, context.catalog.name, with_policies(context, context.network()), order)
                del self._undecided[key]
                context.source.release()

    def solved(self, network: Network) -> Network:
        """A valid network, with the best policy for each of its decisions."""
        if not network.decisions:
            return network
        from jointdb.inference.decisions.policies import solved

        with self.working() as engine:
            return solved(engine, network, self.notify)

    def is_stored(self, model: str) -> bool:
        return model not in self._unstored

    def catalog(self, model: str, policies: bool = True) -> Catalog:
        """The catalogue of MODEL, of MODEL@N, or of what is held under this name."""
        if policies and model in self._undecided:
            self._give_policies(model)
        if model in self._unstored:
            return self._unstored[model].catalog
        catalogs = self.store.catalogs
        if (catalog := catalogs.get(model)) is None or not self.close.alive:
            with self.working() as engine:
                catalog = history.read_named(engine.fetch, model)
                catalog = catalogs[model] = catalogs.setdefault(catalog.label, catalog)
        return catalog

    def check_writable(self) -> None:
        if self.read_only:
            raise StoreError("This store is open read-only; connect without read_only=True to change it.")
