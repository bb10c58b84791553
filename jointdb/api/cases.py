"""Where the cases are, and where the rows go: the wiring behind `score`, `fit` and `sample`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from jointdb.api.session import Session
from jointdb.catalog import Catalog
from jointdb.engines.rows import Out, Rows, check_out, write_rows
from jointdb.network import Network
from jointdb.question import Evidence, resolve
from jointdb.results import FitReport
from jointdb.tasks import sample as sampling
from jointdb.tasks.cases import fit as fitting
from jointdb.tasks.cases import score as scoring
from jointdb.tasks.cases.distinct import reading_errors
from jointdb.tasks.cases.sources import open_cases
from jointdb.tasks.cases.table import CaseTable


def score(session: Session, model: str, cases: Any, targets: Sequence[str], out: Out | None) -> Any:
    if out is not None:
        check_out(out, [cases, session.store.path])
    with session.asking(model) as context, _opened(session, cases, context.catalog.positions) as table:
        scored = scoring.score(context, table, targets)
        with reading_errors(table):
            if out is not None:
                return write_rows(context.engine, scored.sql, scored.header, out)
            kept = context.engine.keep(scored.sql)
        return Rows(session.working, f"FROM {kept}", scored.header, [kept])


def score_sql(session: Session, model: str, cases: Any, targets: Sequence[str], dialect: str) -> str:
    with session.asking(model) as context:
        table = open_cases(context.engine, cases, context.catalog.positions, session.notify, tidy=False)
        return scoring.score_sql(context, table, targets)


def fit(
    session: Session, cases: Any, structure: Network, name: str, settings: fitting.Settings
) -> tuple[Network, FitReport]:
    settings.check()
    with session.working(), _opened(session, cases, structure.states) as table:
        return fitting.fit(session.context(Catalog(name, (), ())), table, structure, settings)


def sample(
    session: Session, model: str, count: int, seed: int | None, evidence: Evidence, out: Out | None
) -> Rows | None:
    if out is not None:
        check_out(out, [session.store.path])
    with session.asking(model) as context:
        sql, tables = sampling.sample(context, int(count), seed, resolve(context.catalog, evidence))
        header = list(context.catalog.positions)
        if out is None:
            return Rows(session.working, sql, header, tables)
        write_rows(context.engine, sql, header, out)
        return None


@contextmanager
def _opened(session: Session, cases: Any, variables: Collection[str]) -> Iterator[CaseTable]:
    yield open_cases(session.engine, cases, variables, session.notify)
