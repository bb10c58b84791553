"""Storing whole models: new ones, replacements, and earlier versions."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jointdb.errors import StoreError, option
from jointdb.model.network import Network
from jointdb.store import history
from jointdb.store.history import Version

if TYPE_CHECKING:
    from jointdb.keeping.versions import Change


def save(
    change: Change,
    name: str,
    network: Network,
    action: str,
    replace: bool,
    fit_report: Mapping[str, Any] | None = None,
) -> Version | None:
    """Store a valid network. `action` begins the version's summary."""
    if not replace and (stored := change.stored_name(name)) is not None:
        raise already_stored(stored)
    return change.commit_network(name, network, action, fit_report=fit_report)


def already_stored(name: str) -> StoreError:
    return StoreError(
        f"The store already has a model called {name}. Use {option('replace', True)} to swap it, "
        f"or choose another {option('name')}."
    )


def still_ordered(base: Network, updated: Network) -> Network:
    """The updated network, in which each variable that was ordered still is, if its old states are still in order."""
    ordered = set(updated.ordered)
    for name in base.ordered:
        before, after = base.states[name], updated.states[name]
        if [state for state in before if state in after] == [state for state in after if state in before]:
            ordered.add(name)
    return dataclasses.replace(updated, ordered=ordered)


def revert(change: Change, model: str, number: int | None) -> Version | None:
    """Make a new version that equals an earlier one, by default the one before."""
    newest = change.catalog(model)
    if number is None and newest.version == 1:
        raise StoreError(f"{newest.name} has not been changed, so there is nothing to revert.")
    past = history.read_version(change.fetch, newest, newest.version - 1 if number is None else number)
    version = change.commit_network(
        newest.name,
        change.network(past),
        f"Reverted to version {past.version}",
        history.renames_between(change.fetch, newest, past),
        history.version_of(change.fetch, past).fit_report,
    )
    change.restore_questions(past)
    return version
