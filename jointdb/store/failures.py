"""DuckDB's failures on a store, in words for its user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import _duckdb as duckdb  # As in `instance.py`, and for the same reason.

from jointdb.errors import JointDBError, StoreError, option


@contextmanager
def reported(path: Path | None) -> Iterator[None]:
    """Report a failure of the file or the disk as an error that names the store."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, RuntimeError | duckdb.InterruptException) and "nterrupted" in str(cause):
            raise KeyboardInterrupt from None
        if not isinstance(cause, duckdb.Error):
            raise
        if isinstance(cause, duckdb.ProgrammingError | duckdb.DataError | duckdb.NotSupportedError):
            raise JointDBError(f"DuckDB refused the work: {str(cause).splitlines()[0]}") from error
        raise StoreError(explain(path, str(cause))) from error


def explain(path: Path | None, message: str) -> str:
    """What one of DuckDB's messages means for the store at `path`."""
    place, detail = path or "The in-memory store", message.splitlines()[0]
    if is_lock_conflict(message):
        holder = re.search(r"(?:held|open) in\s+(.*?\(PID [1-9]\d*\))", message)
        return f"{place} is in use by {holder[1] if holder else 'another process'}. Close that, and try again."
    if "file handle conflict" in message:
        return f"{place} is open through duckdb.connect() in this process. Close that, and try again."
    if "not a valid DuckDB database" in message or (path and path.is_dir()):
        return f"{place} is not a jointdb store, and was left as it is. Name another with {option('path')}."
    if "version number" in message or "newer" in message:
        return f"{place} was written by a newer release of DuckDB; upgrade jointdb to open it."
    if "invalidated because checkpointing failed" in message:
        cause = detail.rpartition("Original error: ")[2]
        return (
            f"{place} has no room to grow. The last change is saved, in the .wal file beside it; keep the two "
            f"together. Free some space, and open the store again. ({cause})"
        )
    if re.search("Corrupt|checksum|Serialization|Could not read (all|enough) bytes", message):
        return f"{place} is damaged; restore it from a backup, or load the models into a new store. ({detail})"
    return f"{place} cannot be read or written; no model is left half changed. ({detail})"


def is_lock_conflict(message: str) -> bool:
    """These are DuckDB's own words, on POSIX and on Windows. The system's, beside them, are in the user's language."""
    return "Could not set lock" in message or "already open in" in message
