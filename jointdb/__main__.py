"""The command as a whole process. A small question is mostly starting and stopping, so those are kept short."""

import gc


def run() -> None:
    gc.set_threshold(50_000)  # Imports and loading make many objects, and almost no garbage.
    from jointdb.store.instance import start_one_early

    start_one_early()
    from jointdb.cli import main

    try:
        main(prog_name="jointdb")
    finally:
        gc.freeze()  # Otherwise every module's objects are collected on the way out.


if __name__ == "__main__":
    run()
