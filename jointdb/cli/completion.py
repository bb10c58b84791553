"""Shell completion of models, variables and states."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import click
from click.shell_completion import CompletionItem

import jointdb
from jointdb.cli.opening import DEFAULT_STORE
from jointdb.formats import looks_like_path


def models(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    if looks_like_path(typed) or typed.startswith("."):
        return [CompletionItem(typed, type="file")]
    try:
        with _store(context) as database:
            return _starting(database.list(), typed)
    except jointdb.JointDBError:
        return []


def variables(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _starting(_states(context), typed)


def findings(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """VAR=STATE."""
    sign = "!=" if "!=" in typed else "="
    return _starting((f"{name}{sign}{state}" for name, states in _states(context).items() for state in states), typed)


def _store(context: click.Context) -> jointdb.Database:
    return jointdb.connect(context.meta.get("db", DEFAULT_STORE), read_only=True)


def _states(context: click.Context) -> Mapping[str, tuple[str, ...]]:
    # While an option's value is being completed, Click leaves the arguments before it unassigned.
    model = context.params.get("model") or next(iter(context.args), "")
    try:
        if looks_like_path(model) and Path(model).exists():
            return jointdb.check(model, uniform_priors=True, notify=lambda _: None).network.states
        with _store(context) as database:
            return database[model].states
    except jointdb.JointDBError:
        return {}


def _starting(names: Iterable[str], typed: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names if name.isprintable() and name.lower().startswith(typed.lower())]
