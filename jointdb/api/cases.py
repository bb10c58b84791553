"""Where the cases are, and where the rows go: the wiring behind every task on cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from jointdb.api.rows import Rows
from jointdb.api.session import Session
from jointdb.cases import parquet
from jointdb.cases.backend import Backend
from jointdb.cases.cluster import for_a_warehouse, on_cluster
from jointdb.cases.local import Local, Selected
from jointdb.cases.output import Output
from jointdb.cases.table import CaseTable
from jointdb.cases.writing import Out, check_out, write_rows
from jointdb.engines.spark import is_spark_frame
from jointdb.errors import ArgumentError, option
from jointdb.formats.io.output import as_text
from jointdb.inference.cases import score as scoring
from jointdb.inference.cases.interventions import heading_for
from jointdb.inference.context import Context
from jointdb.model.catalog import Catalog
from jointdb.model.evidence import Evidence, resolve
from jointdb.model.network import Network
from jointdb.results.fitting import FitReport
from jointdb.sql.cases.coding import number_type
from jointdb.sql.dialect import DIALECTS, SPARK
from jointdb.sql.text import identifier
from jointdb.text import names
from jointdb.text.identifiers import distinct_names

if TYPE_CHECKING:
    from jointdb.learning.reading import Settings
    from jointdb.results.evaluation import Evaluation


class Given(NamedTuple):
    """Cases for a model to work on, and how to read them."""

    cases: Any
    unknown: str
    spark: Any
    encoding: str | None

    @property
    def unknown_as_blank(self) -> bool:
        if self.unknown not in ("error", "blank"):
            raise ArgumentError(f"{option('unknown', self.unknown)} is neither error nor blank.")
        return self.unknown == "blank"


def score(session: Session, model: str, given: Given, targets: Sequence[str], out: Out | None) -> Any:
    with _opened(session, model, given, out, returns_rows=out is None) as (context, backend, table):
        return backend.deliver(scoring.score(context, table, targets, given.unknown_as_blank))


def impute(session: Session, model: str, given: Given, out: Out | None) -> Any:
    from jointdb.inference.cases import impute as imputing

    with _opened(session, model, given, out, returns_rows=out is None) as (context, backend, table):
        return backend.deliver(imputing.impute(context, table, given.unknown_as_blank))


def evaluate(session: Session, model: str, given: Given, target: str) -> Evaluation:
    from jointdb.inference.cases import evaluate as evaluating

    with _opened(session, model, given, None, returns_rows=False) as (context, _, table):
        return evaluating.evaluate(context, table, target, given.unknown_as_blank)


@contextmanager
def _opened(
    session: Session, model: str, given: Given, out: Out | None, returns_rows: bool
) -> Iterator[tuple[Context, Backend, CaseTable]]:
    with (
        session.asking(model) as context,
        on_backend(session, given.cases, given.spark, given.encoding, out, returns_rows) as (backend, source),
    ):
        yield context, backend, backend.open(source, _states(context.catalog))


def score_sql(session: Session, model: str, given: Given, targets: Sequence[str], dialect: str) -> str:
    cases, _, spark, encoding = given
    wanted = DIALECTS[names.resolve(dialect, DIALECTS, "jointdb", "dialect")]
    with session.asking(model) as context, on_backend(session, cases, spark, encoding) as (backend, source):
        states = _states(context.catalog)
        table = (
            for_a_warehouse(backend.open(source, states), cases)
            if wanted is SPARK
            else backend.printable(source, states)
        )
        return scoring.score_sql(context, table, targets, given.unknown_as_blank)


def _states(catalog: Catalog) -> dict[str, Sequence[str]]:
    """By the heading of each column that the model can use."""
    states: dict[str, Sequence[str]] = {heading_for(variable.name): variable.states for variable in catalog.variables}
    return states | {variable.name: variable.states for variable in catalog.variables}


def fit(
    session: Session, cases: Any, structure: Network, name: str, settings: Settings, spark: Any, encoding: str | None
) -> tuple[Network, FitReport]:
    from jointdb.learning import fit as fitting

    settings.check()
    listed = {names.match(variable, structure.states): given for variable, given in settings.states.items()}
    given = settings.prior.states_for(structure) if settings.prior else structure.states
    states = {variable: known or listed.get(variable, ()) for variable, known in given.items()}
    with session.working(), on_backend(session, cases, spark, encoding) as (backend, source):
        table = backend.open(source, states)
        return fitting.fit(session.engine, session.notify, name, table, structure, settings)


def sample(
    session: Session, model: str, count: int, seed: int | None, evidence: Evidence, out: Out | None
) -> Rows | None:
    from jointdb.inference import sample as sampling

    if out is not None:
        check_out(out, [session.store.path])
    with session.asking(model) as context:
        sql, tables = sampling.sample(context, int(count), seed, resolve(context.catalog, evidence))
        header = list(context.catalog.positions)
        if out is None or check_out(out) == ".parquet":
            sql = _with_numbers(sql, context.catalog)
        if out is None:
            return Rows(session.working, sql, header, tables)
        states = {state for variable in context.catalog.variables for state in variable.states}
        write_rows(context.engine, sql, header, out, harmless=all(as_text(state) == state for state in states))
        return None


def _with_numbers(draws: str, catalog: Catalog) -> str:
    """The SELECT of draws, with numeric variables as numbers. CSV does without, and keeps their spelling."""
    columns = map(identifier, distinct_names(list(catalog.positions)))
    kinds = map(number_type, catalog.variables)
    items = [f"CAST({name} AS {kind}) AS {name}" if kind else name for name, kind in zip(columns, kinds, strict=True)]
    return f"SELECT {', '.join(items)} FROM ({draws})"


@contextmanager
def on_backend(
    session: Session, cases: Any, spark: Any, encoding: str | None, out: Out | None = None, returns_rows: bool = False
) -> Iterator[tuple[Backend, Any]]:
    """The back end for these cases, and the cases as it opens them. This is the one place that chooses."""
    if is_spark_frame(cases) or spark is not None:
        with on_cluster(cases.sparkSession if is_spark_frame(cases) else spark, out, encoding, returns_rows) as cluster:
            yield cluster, cases
        return
    if out is not None:
        check_out(out, [cases, session.store.path])

    def result(table: str, output: Output) -> Rows:
        return Rows(session.working, f"FROM {table}", output.header, [table], output)

    local = Local(session.engine, out, encoding, session.notify, result)
    yield local, _selected(session, cases) if isinstance(cases, Rows) else cases


def _selected(session: Session, rows: Rows) -> Selected:
    if rows.engine is session.engine:
        return Selected(f"({rows.sql})", rows.columns, lasts=True)
    rows.write(copy := session.engine.scratch_file(".parquet"))
    return Selected(parquet.file_scan(copy), rows.columns, lasts=False)
