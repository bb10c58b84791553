"""New in-memory DuckDB instances, and jointdb's settings for them and for its own connections."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# DuckDB's compiled part is enough here, so a store can be opened while the far slower Python part is imported.
import _duckdb as duckdb

ALIAS = "jointdb"
"""The file's name inside SQL. Under its own name, `cold.joint` would be ambiguous in cold.duckdb."""

_MEGABYTES_PER_THREAD = 650

_PINNED = {
    "default_order": "ASCENDING",
    "default_null_order": "NULLS_LAST",
    "default_collation": "",
    "preserve_insertion_order": "true",
    "integer_division": "false",
    "ieee_floating_point_ops": "true",
    "scalar_subquery_error_on_multiple_rows": "true",
    "disable_timestamptz_casts": "false",
    "preserve_identifier_case": "preserve_case",
    "dialect_compatibility_mode": "NONE",
    "max_expression_depth": "1000",
    "errors_as_json": "false",
    "file_search_path": "",
    "binary_as_string": "false",
}
"""DuckDB's defaults for the settings that change what a statement means. A user can set them for the whole instance."""

_starting: list[threading.Thread] = []
_spare: list[duckdb.DuckDBPyConnection] = []


def start_one_early() -> None:
    """Have the next instance made on another core. The imports that follow hide the time that it takes."""

    def start() -> None:
        with suppress(duckdb.Error, OSError):  # Whoever needs the instance will meet the same failure, and report it.
            _spare.append(_started())

    _starting.append(thread := threading.Thread(target=start))
    thread.start()


def new_instance() -> duckdb.DuckDBPyConnection:
    while _starting:
        _starting.pop().join()
    return _spare.pop() if _spare else _started()


def isolate(connection: duckdb.DuckDBPyConnection, schema: str) -> None:
    """Put a connection out of reach of users' settings and macros. `schema` is the store's internal one.

    The store stays the default database, but DuckDB's own functions are now found before any in its `main`.
    """
    settings = {**_PINNED, "search_path": f"{schema},system.main"}
    connection.execute("; ".join(f"SET SESSION {name} = '{value}'" for name, value in settings.items())).fetchall()


@contextmanager
def searching(connection: duckdb.DuckDBPyConnection, schema: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """For a while, have a user's connection look names up as an isolated one does."""
    [(path,)] = connection.execute("SELECT system.current_setting('search_path')").fetchall()
    connection.execute(f"SET SESSION search_path = '{schema},system.main'").fetchall()
    try:
        yield connection
    finally:
        with suppress(duckdb.TransactionException):  # A transaction that has failed takes no statement.
            connection.execute("SET SESSION search_path = ?", [path]).fetchall()


def spill_apart(instance: duckdb.DuckDBPyConnection) -> None:
    """Give a forked copy of an instance a folder of its own to spill to."""
    instance.execute("SET temp_directory = ?", [_spill_folder()]).fetchall()


def _spill_folder() -> str:
    return str(Path(tempfile.gettempdir()) / f"jointdb-{os.urandom(8).hex()}")


def _started() -> duckdb.DuckDBPyConnection:
    instance = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": _spill_folder()})
    [(threads, default)] = instance.execute(
        "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    ).fetchall()
    instance.execute(
        f"SET memory_limit = '{min(default, max(threads, 2) * _MEGABYTES_PER_THREAD * 10**6)}B'"
    ).fetchall()
    return instance
