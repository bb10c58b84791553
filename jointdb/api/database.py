"""A store of models."""

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from jointdb import formats
from jointdb.api import editing
from jointdb.api.arguments import at_most_one, checked, checked_methods
from jointdb.api.examples import example
from jointdb.api.model import Model
from jointdb.api.origin import Origin
from jointdb.api.rows import Rows
from jointdb.api.session import Session
from jointdb.errors import ArgumentError, InputError, Notify, option
from jointdb.keeping import describe, storing
from jointdb.model.evidence import Evidence, as_list
from jointdb.model.network import Network
from jointdb.results.fitting import FitReport
from jointdb.results.result import Listing
from jointdb.store import reader
from jointdb.text import names
from jointdb.text.identifiers import check_model_name, fold

if TYPE_CHECKING:
    import sqlalchemy as sa

    from jointdb.learning.prior import Prior
    from jointdb.results.editing import Diff


@checked
def connect(
    path: str | os.PathLike[str] | None = None,
    *,
    read_only: bool = False,
    create: bool = True,
    memory_limit: str | None = None,
    threads: int | None = None,
    notify: Notify | None = None,
) -> Database:
    """Open the store at `path`, making it if need be (unless `create` is false); with no path, a store in memory.

    Many processes can open a file with `read_only`, or one without. Work beyond `memory_limit` (as in "4GB") spills to
    disk. Notices go to `notify`, or else to the logger "jointdb".
    """
    session = Session(path, read_only, create, notify or log_notice)
    try:
        session.store.configure(memory_limit, threads)
    except BaseException:
        session.close()
        raise
    return Database(session)


def log_notice(notice: str) -> None:
    import logging

    logging.getLogger("jointdb").warning("%s", notice)


@checked
def check(
    *sources: Any,
    joint: bool = False,
    uniform_priors: bool = False,
    encoding: str | None = None,
    notify: Notify | None = None,
) -> formats.Reading:
    """Read and validate a model without storing it. The result says how each file was read."""
    return formats.read(
        _flat(sources), joint=joint, uniform_priors=uniform_priors, encoding=encoding, notify=notify or log_notice
    )


def _flat(sources: tuple[Any, ...]) -> list[Any]:
    return [item for source in sources for item in (source if isinstance(source, list | tuple) else [source])]


@checked_methods
class Database:
    """Made by `connect`. Index it by name for a `Model`. It may be shared between threads."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._session.store.lock:
            if self._session.user:
                self._session.user.close()
            self._session.engine.connection.close()
            self._session.close()

    def __getitem__(self, name: str) -> Model:
        """A stored model, or as MODEL@N one of its versions."""
        catalog = self._session.catalog(str(name))
        is_version = names.match(str(name), [catalog.name]) is None and catalog.version > 0
        return Model(self._session, f"{catalog.name}@{catalog.version}" if is_version else catalog.name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and names.match(name, self.list()) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.list())

    def __repr__(self) -> str:
        return f"<jointdb.Database {self._session.store.path or 'in memory'}>"

    @property
    def engine(self) -> "sa.Engine":
        """A SQLAlchemy engine on the same store. It runs statements as they are, with no virtual joint."""
        with self._session.working():
            return self._session.store.engine

    def sql(self, statement: str, parameters: Sequence[object] | Mapping[str, object] | None = None) -> Rows:
        """Run SQL now, and return its rows. A statement that only sums `p` over `MODEL.joint` does not list the joint.

        `parameters` is a list for `?` or `$1`, or a mapping for `$name`. Of several statements, the last one's rows
        are returned; one that gives no rows has no columns.
        """
        from jointdb.api import user_sql

        return user_sql.sql(self._session, statement, parameters)

    def load(
        self,
        *sources: Any,
        name: str | None = None,
        replace: bool = False,
        update: bool = False,
        joint: bool = False,
        uniform_priors: bool = False,
        encoding: str | None = None,
    ) -> Model:
        """Read a model from paths or data frames, or take one from `check`, and store it, whole or not at all.

        An existing name is refused, unless `replace` swaps the whole model or `update` swaps or adds the given tables.
        """
        from jointdb.api import loading

        self._session.check_writable()
        at_most_one(replace=replace, update=update)
        how = {"joint": joint, "uniform_priors": uniform_priors, "encoding": encoding}
        return Model(self._session, loading.load(self._session, _flat(sources), name, replace, update, **how))

    def read(self, source: Any) -> Model:
        """A model that answers questions and is not stored: from a path, a `Network`, or what `check` returns."""
        if isinstance(source, Network):
            source.validate()
            source = formats.Reading(source, None, ())
        reading = source if isinstance(source, formats.Reading) else self.check(source)
        model = Model(self._session, self._session.hold(reading.name or "model", reading.network))
        if isinstance(source, str | os.PathLike):
            model.origin = Origin.of_path(source, {})
        for notice in describe.sql_names(self._session.catalog(model.name, policies=False)):
            self._session.notify(notice)
        return model

    def save(self, name: str, network: Network | Model, *, replace: bool = False) -> Model:
        """Store a network that was built in Python, or a model of another database."""
        if isinstance(network, Model):
            return self._save(name, network.network(), network.fit_report, replace)
        if not isinstance(network, Network):
            raise InputError("save takes a name and a Network. To store tables from files or frames, use load.")
        network.validate()
        return self._save(name, network, None, replace)

    def _save(self, name: str, network: Network, report: FitReport | None, replace: bool) -> Model:
        action = "Saved"
        if report:
            action = f"{'Learned from' if report.learning else 'Fitted to'} {report.cases:,.15g} cases"
        with self._session.changing() as change:
            storing.save(change, name, network, action, replace, vars(report) if report else None)
        return Model(self._session, name, report)

    def fit(
        self,
        cases: Any,
        structure: Any = None,
        name: str | None = None,
        *,
        prior: Any = None,
        prior_weight: float | None = None,
        smoothing: float = 1,
        count: str | None = None,
        replace: bool = False,
        states: Mapping[str, Iterable[object]] | None = None,
        bins: Mapping[str, int | Iterable[object]] | None = None,
        seed: int = 0,
        max_iterations: int = 500,
        tolerance: float = 1e-8,
        encoding: str | None = None,
        spark: Any = None,
    ) -> Model:
        """Fit a model's tables to cases, and store it. The model's `fit_report` says how it went.

        `structure` is a list of (parent, child) pairs, a graph with `edges`, a path to an edge list or network, a
        `Network`, or a stored model. With an edge list, states come from the cases unless `states` lists them.
        `smoothing` is added to every count, and `count` names a column that says how often each row occurs. Blanks are
        filled by EM. With a `prior` model, which is also the structure unless one is given, the cases are added to its
        counts; a row of probabilities counts as `prior_weight` cases, by default 10.
        `bins` gives a column of numbers so many bins, or these edges.
        `cases`, `encoding` and `spark` are as for `Model.score`.
        """
        from jointdb.api import cases as on_cases
        from jointdb.learning.em import Stopping
        from jointdb.learning.reading import Settings

        if name is None:
            raise ArgumentError(f"fit needs {option('name')}, to store the model under.")
        if prior is None and structure is None:
            raise ArgumentError(f"fit needs {option('structure')} or {option('prior')}.")
        if prior is None and prior_weight is not None:
            raise ArgumentError(f"{option('prior_weight')} goes only with {option('prior')}.")
        self._check_new(name, replace)
        earlier = None if prior is None else self._prior(prior, prior_weight, encoding)
        listed = {variable: as_list(values) for variable, values in (states or {}).items()}
        stopping = Stopping(max_iterations, tolerance)
        settings = Settings(float(smoothing), count, seed, stopping, listed, bins or {}, earlier)
        outline = earlier.network if earlier and structure is None else self._structure(structure, encoding)
        network, report = on_cases.fit(self._session, cases, outline, name, settings, spark, encoding)
        return self._save(name, network, report, replace)

    def learn(
        self,
        cases: Any,
        name: str,
        *,
        target: str | None = None,
        ignore: str | Iterable[str] = (),
        categorical: str | Iterable[str] = (),
        bins: Mapping[str, int | Iterable[object]] | None = None,
        not_blank: str | Iterable[str] = (),
        require: Iterable[Sequence[str]] = (),
        forbid: Iterable[Sequence[str]] = (),
        tier: Iterable[Iterable[str]] = (),
        max_parents: int | None = None,
        count: str | None = None,
        seed: int = 0,
        replace: bool = False,
        encoding: str | None = None,
        spark: Any = None,
    ) -> Model:
        """Learn a structure and its tables from a raw table, and store it. The model's `learn_report` says how.

        With a `target` the model is built to predict it, and otherwise to maximise BIC. `ignore`, `categorical` and
        `bins` overrule what a column is taken for, and `not_blank="NA"` makes that word a state. `require` and
        `forbid` list (parent, child) pairs, and `tier` lists groups of columns, earliest first. The other keywords are
        as for `fit`.
        """
        from jointdb.api import learning
        from jointdb.learning.learn import Request

        self._check_new(name, replace)
        choices = learning.Choices(target, count, as_list(ignore), as_list(categorical), bins or {}, as_list(not_blank))
        request = Request(choices, learning.constraints(require, forbid, tier, max_parents), seed)
        return self._save(name, *learning.learn(self._session, cases, name, request, spark, encoding), replace)

    def _check_new(self, name: str, replace: bool) -> None:
        """Refuse, before any long work, a model that could not be stored."""
        self._session.check_writable()
        check_model_name(name)
        if not replace and (taken := [other for other in self.list() if fold(other) == fold(name)]):
            raise storing.already_stored(taken[0])

    def _prior(self, prior: Any, weight: float | None, encoding: str | None) -> "Prior":
        from jointdb.learning.prior import Prior

        prior = self._stored_if_named(prior)
        report = prior.fit_report if isinstance(prior, Model) else None
        return Prior(self._structure(prior, encoding), weight, is_for_a_target=bool(report and report.is_for_a_target))

    def _stored_if_named(self, given: Any) -> Any:
        return self[given] if isinstance(given, str) and not formats.looks_like_path(given) else given

    def _structure(self, structure: Any, encoding: str | None) -> Network:
        structure = self._stored_if_named(structure)
        if isinstance(structure, Model):
            network = structure.network()
        elif isinstance(structure, Network):
            network = structure
        else:
            network = formats.read_structure(structure, encoding=encoding, notify=self._session.notify)
        if network.decisions or network.utilities:
            raise InputError(
                "That model has decisions or utilities, which would be lost. Give its chance variables' arrows as an "
                "edge list instead."
            )
        return network

    def check(
        self, *sources: Any, joint: bool = False, uniform_priors: bool = False, encoding: str | None = None
    ) -> formats.Reading:
        """Read and validate a model without storing it."""
        return check(
            *sources, joint=joint, uniform_priors=uniform_priors, encoding=encoding, notify=self._session.notify
        )

    def list(self) -> builtins.list[str]:
        """The names of the stored models."""
        with self._session.working() as engine:
            return builtins.list(reader.model_ids(engine.fetch))

    def show(self, model: str | None = None, variable: str | None = None) -> Listing:
        """The stored models with their sizes; or, as `Model.show`, one model or one table."""
        if model is not None:
            return self[model].show(variable)
        with self._session.working() as engine:
            return describe.models(engine.fetch)

    def diff(
        self, old: Any, new: Any = None, *, targets: str | Iterable[str] = (), **evidence: Unpack[Evidence]
    ) -> "Diff":
        """How two models differ: in structure, in probabilities, and in the posteriors of `targets`.

        Each is a model, a stored name, MODEL@N, a path or a `Network`. With no `new`, this is the last change of `old`.
        """
        return editing.diff(self._session, old, new, as_list(targets), evidence)

    def drop(self, model: str) -> None:
        """Remove a model, with its views, its saved questions and its history."""
        with self._session.changing() as change:
            change.drop(model)

    def export(
        self, model: str, out: str | os.PathLike[str], *, safe_names: bool = False, replace: bool = False
    ) -> None:
        """As `Model.export`."""
        self[model].export(out, safe_names=safe_names, replace=replace)

    def template(
        self,
        out: str | os.PathLike[str],
        structure: Any,
        *,
        states: Mapping[str, Iterable[object]] | None = None,
        replace: bool = False,
        encoding: str | None = None,
    ) -> None:
        """Write the empty tables of a new model, as a folder or an .xlsx workbook, ready to fill in and load.

        `structure` is as for `fit`. A variable has the `states` listed for it, or else its model's, or else yes and no.
        """
        listed = {str(name): [str(state).strip() for state in as_list(own)] for name, own in (states or {}).items()}
        network = self._structure(structure, encoding)
        formats.write_template(network, listed, out, replace=replace, notify=self._session.notify)

    def example(self, name: str, folder: str | os.PathLike[str] | None = None) -> Path:
        """Copy a sample into a folder, and return that."""
        return example(name, folder)

    def watch(self) -> Callable[[], tuple[str, float]]:
        """A function for another thread to poll: it gives what is under way, and the share of that which is done."""
        with self._session.working() as engine:
            engine.track_progress()
        return lambda: (engine.activity, engine.progress())
