"""From the command line to an open store or model."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import jointdb
from jointdb import formats
from jointdb.api.origin import DEFAULT_STORE as DEFAULT_STORE
from jointdb.api.origin import Origin
from jointdb.cli.printing.progress import progress_bar
from jointdb.cli.printing.terminal import notice
from jointdb.errors import StoreError, UnknownNameError
from jointdb.store import sharing

type Command = Callable[..., Any]

WHOLE_PROCESS = object()
"""The context's `obj` when the process ends with the command, as it does not in the shell."""


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    """Keep a setting for `open_store` and `open_model`. One before the command's name beats the environment."""
    typed = context.get_parameter_source(parameter.name or "") is click.core.ParameterSource.COMMANDLINE
    if value is not None and (typed or parameter.name not in context.meta):
        context.meta[parameter.name or ""] = value


def _setting(*names: str, **details: Any) -> Callable[[Any], Any]:
    return click.option(*names, expose_value=False, callback=_remember, is_eager=True, **details)


store_options = stacked(
    _setting(
        "--db", type=click.Path(), envvar="JOINTDB_DB", help=f"The store. [default: $JOINTDB_DB or {DEFAULT_STORE}]"
    ),
    _setting("--memory-limit", metavar="SIZE", help="Spill to disk beyond this much memory, as in 4GB."),
    _setting("--threads", type=click.IntRange(1), metavar="N", help="Threads to use. [default: every core]"),
)

encoding_option = _setting(
    "--encoding", metavar="NAME", help="Of text files, as in windows-1251. [default: UTF-8, UTF-16 or Windows-1252]"
)

reading_options = stacked(
    _setting("--joint", is_flag=True, help="Read a table of weights over several variables as their joint."),
    _setting("--uniform-priors", is_flag=True, help="Give equal weights to a parent that has no table."),
    encoding_option,
)


def reading_settings() -> dict[str, Any]:
    meta = click.get_current_context().meta
    return {name: bool(meta.get(name)) for name in ("joint", "uniform_priors")} | {"encoding": meta.get("encoding")}


def store_exists() -> bool:
    return Path(store_path()).expanduser().exists()


def store_path() -> str:
    return str(click.get_current_context().meta.get("db", DEFAULT_STORE))


def limit_settings() -> dict[str, Any]:
    meta = click.get_current_context().meta
    return {name: meta[name] for name in ("memory_limit", "threads") if name in meta}


def open_store(write: bool = False, create: bool = False, in_memory: bool = False) -> jointdb.Database:
    """The store that the command line names. Only `create` makes one that is missing."""
    path = None if in_memory else store_path()
    return jointdb.connect(path, read_only=not (write or create), create=create, notify=notice, **limit_settings())


@contextmanager
def open_model(name: str, write: bool = False) -> Iterator[jointdb.Model]:
    """A stored model, or one read into memory from a path. Long work on it shows a progress bar."""
    from_path = is_path(name)
    if from_path and write:
        raise StoreError(f"{name} is a path, and is read with nothing stored. Run `jointdb load {name}` first.")
    with _hinting_at_folder(name, not from_path):
        if not (from_path or write) and click.get_current_context().obj is WHOLE_PROCESS:
            _hold_store_to_the_end()
        with open_store(write, in_memory=from_path) as database:
            model = model_in(database, name, from_path)
            with progress_bar(database):
                yield model


def _hold_store_to_the_end() -> None:
    """Open the store for reading. DuckDB loads every model's views, so the rest of jointdb is imported meanwhile."""
    importing = threading.Thread(target=import_module, args=["jointdb.api.database"])
    importing.start()
    try:
        sharing.open_store(store_path(), read_only=True, create=False)
    finally:
        importing.join()


@contextmanager
def open_to_make(name: str, replace: bool) -> Iterator[jointdb.Database]:
    """The store, to make a model in. One that is missing is made only once there is a model for it."""
    missing = not store_exists()
    with open_store(create=True, in_memory=missing) as database, progress_bar(database):
        yield database
        if missing:
            with open_store(create=True) as made:
                made.save(name, database[name], replace=replace)


def is_path(name: str) -> bool:
    """Whether a MODEL argument is a path. Ask before the store is opened."""
    return formats.looks_like_path(name) and (Path(name).exists() or "/" in name or not _is_stored(name))


def model_in(database: jointdb.Database, name: str, from_path: bool) -> jointdb.Model:
    if not from_path:
        return database[name]
    model = database.read(jointdb.check(name, notify=notice, **reading_settings()))
    model.origin = Origin.of_path(name, reading_settings())
    return model


def _is_stored(name: str) -> bool:
    try:
        with open_store() as database:
            return name in database
    except StoreError:
        return False


@contextmanager
def _hinting_at_folder(name: str, applies: bool) -> Iterator[None]:
    try:
        yield
    except (StoreError, UnknownNameError) as error:
        if applies and Path(name).is_dir() and str(error).startswith(("There is no store", "The store has no model")):
            raise type(error)(f"{error} To read the folder without storing it, write ./{name}") from None
        raise
