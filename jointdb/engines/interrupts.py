"""Making sure that Ctrl-C stops a statement."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import duckdb

_POLL_SECONDS = 0.05


def interruptibly[Value](connection: duckdb.DuckDBPyConnection, work: Callable[[], Value]) -> Value:
    """Do work on a connection from another thread, and stop it if this one is interrupted.

    DuckDB looks for signals only between its tasks, and the calling thread may pick up a task that runs for hours.
    """
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            while not wait([future], _POLL_SECONDS).done:  # A wait with no timeout ignores Ctrl-C on Windows.
                pass
        finally:
            while not future.done():
                with suppress(KeyboardInterrupt):
                    connection.interrupt()
                    wait([future], _POLL_SECONDS)
        return future.result()
