"""One open store: its DuckDB instance, its hold on the file, and its format."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import _duckdb as duckdb  # As in `instance.py`, and for the same reason.

from jointdb.errors import JointDBError, StoreError, option
from jointdb.sql.text import string
from jointdb.store import locks
from jointdb.store.failures import explain, is_lock_conflict, reported
from jointdb.store.instance import ALIAS, isolate, new_instance, searching, spill_apart

if TYPE_CHECKING:
    import sqlalchemy as sa

    from jointdb.model.catalog import Catalog
    from jointdb.store.statements import Statements

FORMAT = 2
"""The number of the newest revision in `migrations/`."""

LOCK_WAIT_SECONDS = 10.0
_MOST_THREADS = 1024


class Store:
    """An open store, shared by every `Database` of this process that names its file. Hold `lock` to use it."""

    def __init__(self, path: Path | None, read_only: bool, create: bool = True) -> None:
        self.path, self.read_only = path, read_only
        self.lock = threading.RLock()
        self.catalogs: dict[str, Catalog] = {}
        """Models that were read already. No other process can change them while the file is open here."""
        self.refusal: str | None = None
        """Why the store can no longer be used, once that is so."""
        self._descriptor: int | None = None
        self._inherited = False
        self._at_fork: list[int] | None = None
        """In a forked process that has not used the store yet: the file's stamp at the fork."""
        self._instance = new_instance()
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    def _open(self, create: bool) -> None:
        self._attach()
        self.identity = identity_of(self.path) if self.path else None
        with self.failures():
            self._check_format(create and not self.read_only)

    def detach(self) -> None:
        """Leave the file to other processes. Connections stay open, with their temporary tables and settings."""
        with self.lock, self.failures():
            self._instance.execute(f"DETACH DATABASE IF EXISTS {ALIAS}").fetchall()
            self._let_go()
            self.catalogs.clear()

    def reattach(self, path: Path | None, read_only: bool) -> None:
        """After `detach`: go on with whatever store is at `path` now, or with an empty one in memory."""
        with self.lock:
            self.path, self.read_only = path, read_only and path is not None
            try:
                self._open(create=True)
            except BaseException:
                self.detach()
                raise

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A new connection, in which unqualified names mean the store's."""
        cursor = self._instance.cursor()
        cursor.execute(f"USE {ALIAS}").fetchall()
        return cursor

    def own_cursor(self) -> duckdb.DuckDBPyConnection:
        """A new connection for jointdb's own SQL, which no macro or setting of a user's can change."""
        cursor = self.cursor()
        with suppress(duckdb.CatalogException):  # An instance for models that are not stored has no such schema.
            isolate(cursor, f"{ALIAS}._jointdb")
        return cursor

    def _checked_cursor(self) -> duckdb.DuckDBPyConnection:
        self.check_usable()
        return self.cursor()

    @cached_property
    def engine(self) -> sa.Engine:
        from jointdb.store.alchemy import create_engine

        return create_engine(self._checked_cursor, before_commit=self.check_in_place)

    @contextmanager
    def transaction(self, within: duckdb.DuckDBPyConnection | None = None) -> Iterator[Statements]:
        """All of the changes made inside, or none. A store of an older format is migrated first, as one of them.

        `within` is a connection with a transaction open. The changes then join that, which the caller must end, with
        a rollback if this raises.
        """
        from jointdb.store import migrate
        from jointdb.store.alchemy import borrowed
        from jointdb.store.statements import Statements

        with self.lock, self.failures():
            try:
                with (
                    searching(within, f"{ALIAS}._jointdb") if within else self._committing() as raw,
                    borrowed(raw) as connection,
                ):
                    statements = Statements(connection)
                    migrate.bring_to(statements, FORMAT)
                    yield statements
            finally:
                self.catalogs.clear()

    @contextmanager
    def _committing(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self.own_cursor() as cursor:  # Closing it rolls back whatever is not committed.
            cursor.begin()
            yield cursor
            self.check_in_place()
            cursor.commit()
        self.checkpoint()

    def checkpoint(self) -> None:
        """Move what is committed from the `.wal` file into the store, so that a copy or a move of that takes it all."""
        with suppress(duckdb.Error):  # Another transaction is open, or the disk is full; the change is safe as it is.
            self._instance.execute(f"CHECKPOINT {ALIAS}").fetchall()

    @property
    def in_place(self) -> bool:
        """Whether the path still leads to the file that was opened."""
        return self.path is None or identity_of(self.path) == self.identity

    @property
    def has_spilled(self) -> bool:
        """Whether DuckDB has made its folder for what does not fit in memory. Closing removes that."""
        [(folder,)] = self._instance.execute("SELECT system.current_setting('temp_directory')").fetchall()
        return Path(folder).exists()

    def check_in_place(self) -> None:
        """Call this before a change, which would be lost in a file that has been removed."""
        if not self.in_place:
            raise StoreError(f"{self.path} was removed, moved or replaced while it was open. Connect again.")

    def check_usable(self) -> None:
        """Call this before any use."""
        if self._at_fork is not None:
            self._take_up_after_fork()
        if self.refusal:
            raise StoreError(self.refusal)

    def failures(self) -> AbstractContextManager[None]:
        return reported(self.path)

    def configure(self, memory_limit: str | None, threads: int | None) -> None:
        try:
            if memory_limit is not None:
                self._instance.execute(f"SET memory_limit = {string(str(memory_limit))}").fetchall()
            if threads is not None:
                self._instance.execute(f"SET threads = {min(int(threads), _MOST_THREADS)}").fetchall()
        except duckdb.Error as error:
            raise JointDBError(
                f"Cannot apply that limit: {str(error).splitlines()[0]}. Give memory as in 4GB, and 1 thread or more."
            ) from None

    def close(self, refusal: str = "This database is closed.") -> None:
        with self.lock:
            if self.refusal is None:
                self.refusal = refusal
                if not self._inherited:
                    self._instance.close()
                self._let_go()

    def _let_go(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def forked(self) -> None:
        """In a new child process: give up the parent's hold on the file. The child may go on only to read."""
        import ctypes

        # DuckDB must never shut down here: it would write to the parent's file, and wait for threads that are gone.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._instance))
        self._inherited = True
        self.lock = threading.RLock()
        if self.path is None:
            return
        self._let_go()
        self._at_fork = _stamp(self.path) if self.read_only else None
        self.refusal = (
            f"{self.path} was open in the process that this one was forked from. Close it there before forking; or, "
            "if no process writes to it, open it with read_only=True."
        )

    def _take_up_after_fork(self) -> None:
        assert self.path is not None
        before, self._at_fork = self._at_fork, None
        with suppress(OSError, duckdb.Error):
            self._descriptor = locks.hold(self.path, read_only=True)
            if _stamp(self.path) == before:
                spill_apart(self._instance)
                self.refusal = None
        if self.refusal:
            self._let_go()

    def _attach(self) -> None:
        if self.path is None:
            self._instance.execute(f"ATTACH ':memory:' AS {ALIAS}").fetchall()
            return
        # Small blocks keep a store of small models small; the older storage version keeps it open to older clients.
        options = "BLOCK_SIZE 16384, STORAGE_VERSION 'v1.2.0'" if not self.path.exists() else "READ_WRITE"
        options = "READ_ONLY" if self.read_only else options
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self._instance.execute(
                    f"ATTACH {string(str(self.path))} AS {ALIAS} (TYPE duckdb, {options})"
                ).fetchall()
                break
            except duckdb.Error as error:
                if not is_lock_conflict(str(error)) or time.monotonic() > deadline:
                    raise StoreError(explain(self.path, str(error))) from None
                time.sleep(0.05)
        try:
            self._descriptor = locks.hold(self.path, self.read_only)
        except OSError as error:
            raise StoreError(f"{self.path} cannot be locked: {error.strerror}. Try again.") from None

    def _check_format(self, create: bool) -> None:
        try:
            revisions = self._instance.execute(f"FROM {ALIAS}._jointdb.alembic_version").fetchall()
        except duckdb.CatalogException:
            revisions = [("0",)]
        found = int(revisions[0][0]) if len(revisions) == 1 and revisions[0][0].isdecimal() else None
        if found is None or found > FORMAT:
            raise StoreError(f"{self.path} was written by a newer release of jointdb; upgrade jointdb to open it.")
        if self.path is None and not create:  # It serves models that are not stored, and needs no tables.
            return
        if found == 0 and not create:
            raise StoreError(
                f"{self.path} is a DuckDB file, but not a jointdb store. Load a model into it, "
                f"or name another with {option('path')}."
            )
        if found == 0:
            with self.transaction():
                pass  # Like any other, it begins by making the tables.


def identity_of(path: Path) -> tuple[int, int] | None:
    """What tells the file at a path from any other, whatever its names."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def log_of(path: Path) -> Path:
    """Where DuckDB keeps the changes that are not yet in a store's own file."""
    return path.with_name(f"{path.name}.wal")


def _stamp(path: Path) -> list[int]:
    """Numbers that any write to a store changes."""
    statuses = [file.stat() for file in (path, log_of(path)) if file.exists()]
    return [number for status in statuses for number in (status.st_ino, status.st_size, status.st_mtime_ns)]
