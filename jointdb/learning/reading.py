"""What a fit is asked to do, and its first pass over the cases."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from jointdb.cases.distinct import Distinct, UnknownStatesError, distinct_cases, weight_sql
from jointdb.cases.states import FoundStates, states_in
from jointdb.cases.table import CaseTable, match_columns
from jointdb.errors import InputError, Notify, listing, option
from jointdb.learning.columns import bins
from jointdb.learning.em import Stopping
from jointdb.learning.prior import Prior, with_new_states
from jointdb.learning.structure import outline
from jointdb.limits import MAX_ADDED_COUNT
from jointdb.model.catalog import Catalog, Variable
from jointdb.model.network import Network
from jointdb.sql.cases.coding import CaseColumn
from jointdb.text import names

_ROWS_TO_GUESS_STATES = 20_000


@dataclass(frozen=True)
class Settings:
    smoothing: float
    count: str | None
    seed: int
    stopping: Stopping
    states: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bins: Mapping[str, object] = field(default_factory=dict)
    prior: Prior | None = None

    def check(self) -> None:
        if not 0 <= self.smoothing <= MAX_ADDED_COUNT:
            raise InputError(
                f"{option('smoothing', self.smoothing)} is out of range; give a number from 0 to {MAX_ADDED_COUNT:.0e}."
            )
        if self.prior:
            self.prior.check()
        if self.stopping.max_iterations < 1 or not self.stopping.tolerance >= 0:
            raise InputError("EM needs at least 1 iteration, and a tolerance that is 0 or more.")


class Reading:
    """The first pass over the cases: find any states that are not given, and count the distinct rows."""

    def __init__(self, notify: Notify, name: str, cases: CaseTable, structure: Network, settings: Settings) -> None:
        self.name, self.structure, self.count = name, structure, settings.count
        self.notify = cache(notify)  # The cases may be read twice; say each thing once.
        self.prior, self.ordered = settings.prior, set(structure.ordered)
        self.given = self.prior.states_for(structure) if self.prior else dict(structure.states)
        if self.prior:
            known = self.prior.network
            self.ordered |= {name for name in known.ordered if self.given.get(name) == known.states[name]}
        for name, states in settings.states.items():
            name = names.resolve(name, self.given, "The structure", "variable")
            if self.given[name] or len(set(states)) < max(len(states), 1) or not all(states):
                raise InputError(
                    f"{option('states')} lists the different states of a variable in an edge list; check {name}."
                )
            self.given[name] = tuple(states)
        self.columns = match_columns(cases, self.given, notify)
        self.weight = self._count_column(cases)
        self.bins = bins.wishes(settings.bins, self.given, "The structure")
        if fixed := [name for name in self.bins if self.given[name] or name not in self.columns]:
            raise InputError(
                f"{option('bins')} is for a column of {cases.label} whose states are not given; check {listing(fixed)}."
            )
        if not self.columns:
            raise InputError(f"{cases.label} has no column for any of the variables {listing(self.given)}.")
        if hidden := [name for name, states in self.given.items() if states and name not in self.columns]:
            notify(f"{cases.label} has no column for {listing(hidden)}, which EM fits as hidden.")

    def _count_column(self, cases: CaseTable) -> CaseColumn | None:
        if self.count is None:
            return None
        columns = {column.name.strip(): column for column in cases.columns}
        column = columns[names.resolve(self.count, columns, cases.label, "column")]
        if column in self.columns.values():
            raise InputError(
                f"{column.name} is a variable of the structure, so it cannot be the {option('count')} column."
            )
        return column

    def __call__(self, cases: CaseTable) -> tuple[Catalog, Distinct]:
        told = bins.cut(cases, self.columns, self.bins, weight_sql(self.weight, cases.dialect))
        self.given |= {name: each.states for name, each in told.items()}
        if unknown := self._unbinned(cases, _ROWS_TO_GUESS_STATES):
            # Most tables show every state early on, which saves a whole scan.
            guess = states_in(cases, unknown, _ROWS_TO_GUESS_STATES, self.notify)
            if all(found.states for found in guess.values()):
                with suppress(UnknownStatesError):
                    return self._count(cases, guess, guessed=True)
        found = states_in(cases, self._unbinned(cases, None), None, self.notify)
        try:
            return self._count(cases, found)
        except UnknownStatesError:
            if not (widened := self._with_new_states(cases)):
                raise
        self.given |= widened
        return self._count(cases, found)

    def _with_new_states(self, cases: CaseTable) -> dict[str, tuple[str, ...]]:
        """The states of those variables of the prior for which the cases have more."""
        if not self.prior:
            return {}
        observed = {
            name: (column, Variable(name, self.given[name], name, ordered=name in self.ordered))
            for name, column in self.columns.items()
            if name in self.prior.network.states
        }
        return with_new_states(cases, observed, self.notify)

    def _unbinned(self, cases: CaseTable, rows: int | None) -> dict[str, CaseColumn]:
        """Give ranges to the columns whose first `rows` call for them, and return those that still have no states."""
        unknown = {name: column for name, column in self.columns.items() if not self.given[name]}
        self.given |= bins.for_fit(cases, unknown, weight_sql(self.weight, cases.dialect), rows, self.notify)
        return {name: column for name, column in unknown.items() if not self.given[name]}

    def _count(
        self, cases: CaseTable, found: Mapping[str, FoundStates], guessed: bool = False
    ) -> tuple[Catalog, Distinct]:
        states = self.given | {name: each.states for name, each in found.items()}
        columns = self.columns | {name: each.column for name, each in found.items()}
        if missing := [name for name in states if not states[name]]:
            raise InputError(
                f"{cases.label} has no values for {listing(missing)}, so the states are unknown. Check the columns' "
                f"names, or give a hidden variable its states: "
                + option("states", {missing[0]: ["a", "b"]}, f"{missing[0]}=a,b")
            )
        ordered = {name for name, column in columns.items() if column.ordered and column.declared == states[name]}
        catalog = outline(self.name, Network(states, self.structure.tables, ordered | self.ordered))
        observed = {(at := catalog.positions[name]): (c, catalog.variables[at]) for name, c in columns.items()}
        return catalog, distinct_cases(cases, observed, self.weight, guessed=guessed)
