"""A progress bar on standard error, for work that turns out to be long."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import jointdb
from jointdb.cli.printing.terminal import SCREEN, bar

_PATIENCE_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


@contextmanager
def progress_bar(database: jointdb.Database) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(database.watch(), done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        SCREEN.status("")


def _watch(progress: Callable[[], tuple[str, float]], done: threading.Event) -> None:
    furthest: dict[str, float] = {}
    wait = _PATIENCE_SECONDS
    while not done.wait(wait):
        activity, share = progress()
        share = furthest[activity] = min(max(share, furthest.get(activity, 0)), 1)
        width = max(5, min(30, shutil.get_terminal_size().columns - len(activity) - 12))
        SCREEN.status(f"{activity} [{bar(share, width):<{width}}] {share:4.0%}")
        wait = _REFRESH_SECONDS
