"""The command as a whole process. A small question is mostly starting and stopping, so those are kept short."""

import atexit
import gc
import os
import sys


def run() -> None:
    gc.set_threshold(200_000)  # Imports and loading make many objects, and almost no garbage.
    atexit.register(_leave_at_once)  # It runs after the handlers that are registered later.
    from jointdb.store.instance import start_one_early

    start_one_early()
    from jointdb.cli import main
    from jointdb.cli.opening import WHOLE_PROCESS

    succeeded = False
    try:
        main(prog_name="jointdb", obj=WHOLE_PROCESS)
    except SystemExit as end:
        succeeded = not end.code
        raise
    finally:
        gc.freeze()  # Otherwise every module's objects are collected on the way out.
        if not succeeded:
            atexit.unregister(_leave_at_once)


def _leave_at_once() -> None:
    """To close a store that was only read, DuckDB would do nothing but free its views, one by one."""
    from jointdb.store.sharing import nothing_needs_closing

    if nothing_needs_closing():
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(0)


if __name__ == "__main__":
    run()
