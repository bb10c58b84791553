"""Following files: what was read from them is read again once they have changed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from jointdb.errors import JointDBError, StoreError

Stamp = list[tuple[str, int, int, int, int]]


class Watched[Value]:
    """The last good value that was read from some files, and what is wrong with them now."""

    def __init__(self, paths: list[Path], read: Callable[[Value | None], Value]) -> None:
        """`read` is given the last value, so that it can return that again if nothing in it has changed."""
        self._paths, self._read = paths, read
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self.value: Value | None = None
        self.problem: JointDBError | None = None

    def last_good(self) -> Value:
        """If there is none yet, the files are read now, and must be sound."""
        if self.value is None:
            self.refresh()
        if self.value is None:
            assert self.problem is not None
            raise self.problem.with_traceback(None)
        return self.value

    def refresh(self, wait: bool = True) -> None:
        """Read again if need be. Without `wait`, leave it to another thread that is doing so already."""
        known = self.problem
        if not self._lock.acquire(blocking=wait):
            return
        try:
            if self.problem is not known and isinstance(self.problem, StoreError):
                return  # Another thread has just waited for the store in vain.
            # Taken first, so that a save during the reading leads to another reading.
            if (stamp := _stamp(self._paths)) != self._stamp:
                self._try_reading()
                # A store that is in use may become free with no change to its file.
                self._stamp = None if isinstance(self.problem, StoreError) else stamp
        finally:
            self._lock.release()

    def _try_reading(self) -> None:
        try:
            self.value, self.problem = self._read(self.value), None
        except JointDBError as error:
            self.problem = error
        except OSError as error:
            self.problem = JointDBError(f"Cannot read {error.filename}: {error.strerror}.")


def _stamp(paths: list[Path]) -> Stamp:
    """Numbers that any save changes, for these files and for those directly in these folders."""
    stamp = []
    for file in [file for path in paths for file in _files(path)]:
        with suppress(OSError):
            status = file.stat()
            stamp.append((file.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamp


def _files(path: Path) -> list[Path]:
    try:
        return sorted(path.iterdir())
    except OSError:
        return [path]
