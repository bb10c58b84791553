"""The stores that this process has open: one for each file, shared by all who name it, and made if need be."""

import os
import tempfile
import threading
from collections import Counter
from pathlib import Path

from jointdb.errors import StoreError, option
from jointdb.store.file import Store, identity_of, log_of

_users: Counter[Store] = Counter()
"""The open stores, each with the number of its users."""
_guard = threading.RLock()


def open_store(path: str | os.PathLike[str] | None, read_only: bool, create: bool) -> Store:
    """The store at `path`, which `create` makes if need be, unless `read_only`; with no path, a new one in memory."""
    if path is None or path == ":memory:":
        return _used(Store(None, read_only=False, create=create or not read_only))
    file = Path(path).expanduser().resolve()
    with _guard:
        store = _already_open(file)
        if store is None:
            if not file.exists() and (read_only or not create):
                raise StoreError(
                    f"There is no store at {path}. Make one with `jointdb load`, or name another with {option('path')}."
                )
            if not file.exists():
                _create(file)
            store = Store(file, read_only, create)
        elif store.read_only and not read_only:
            raise StoreError(f"{file} is open read-only in this process. Close that before opening it to write.")
        store.check_usable()
        return _used(store)


def nothing_needs_closing() -> bool:
    """Whether the process may end as it is, and neither lose a change nor leave a temporary file."""
    return all(store.read_only and not store.has_spilled for store in _users)


def _used(store: Store) -> Store:
    with _guard:
        _users[store] += 1
    return store


def release(store: Store) -> None:
    """Close a store once its last user lets go."""
    with _guard:
        _users[store] -= 1
        if _users[store] <= 0:
            del _users[store]
            store.close()


def _already_open(file: Path) -> Store | None:
    """The open store of this file. One that has left this path, or has been moved to it, is closed first.

    Otherwise it would go on using the `.wal` file of its old path, which another store may now need.
    """
    identity = identity_of(file)
    for store in [store for store in _users if store.path and (store.path == file or store.identity == identity)]:
        if store.in_place:
            return store
        del _users[store]
        store.close(f"{store.path} was removed, moved or replaced while it was open. Connect again.")
    return None


def _create(file: Path) -> None:
    """Build the empty store aside and then link it in, so that no process ever sees half of one."""
    try:
        with tempfile.TemporaryDirectory(prefix=".jointdb-", dir=file.parent) as folder:
            draft = Path(folder) / file.name
            Store(draft, read_only=False).close()
            if log_of(draft).exists():
                raise StoreError(f"Cannot create {file}: the disk may be full.")
            if log_of(file).exists() and not file.exists():  # It belongs to a store that was here before.
                log_of(file).replace(f"{log_of(file)}.old")
            try:
                os.link(draft, file)
            except OSError:  # Another process was first, or the file system has no links.
                if not file.exists():
                    draft.rename(file)
    except OSError as error:
        raise StoreError(f"Cannot create {file}: {error.strerror}.") from None


def _after_fork() -> None:
    global _guard
    _guard = threading.RLock()
    for store in _users:
        store.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
