"""Running users' statements on a connection of their own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import duckdb

from jointdb.engines.duck import DuckEngine
from jointdb.engines.interrupts import interruptibly
from jointdb.errors import InputError, Notify, SQLError, listing
from jointdb.inference.context import Context
from jointdb.model.catalog import Catalog
from jointdb.model.table import Table
from jointdb.store import reader
from jointdb.store.file import Store
from jointdb.text.identifiers import fold
from jointdb.user_sql import changes, results, tokens
from jointdb.user_sql.directory import Directory, FunctionList, ModelView
from jointdb.user_sql.results import KeptResult, Reply
from jointdb.user_sql.rewrite import Rewriting, rewrite

if TYPE_CHECKING:
    from jointdb.keeping.versions import Change
    from jointdb.user_sql.edits import SQLDraft

Parameters = Sequence[object] | Mapping[str, object] | None

_WRITING = {
    ("insert", "into"), ("insert", "or"), ("(", "update"), ("delete", "from"), ("merge", "into"), ("nextval", "("),
}  # fmt: skip
_POINTER = re.compile(r"\n\nLINE (\d+):(.*)\n( *\^+)\s*$")
_READ_ONLY = "BEGIN TRANSACTION READ ONLY"
_OPEN_TO_WRITE = (
    "The store is open read-only. To change it, use `jointdb sql --write`, or connect without read_only=True."
)
_CHANGE_NO_FUNCTION = {"select", "from", "with", "insert", "update", "delete", "merge", "copy", "begin", "commit"}


@dataclass(frozen=True)
class Models:
    """The way to the stored models, on the engine that answers questions."""

    engine: DuckEngine
    catalog: Callable[[str], Catalog]
    context: Callable[[Catalog], Context]
    changing: Callable[[duckdb.DuckDBPyConnection | None], AbstractContextManager[Change]]
    notify: Notify


class UserConnection:
    """Keeps a user's temporary tables, settings and transaction from one statement to the next."""

    def __init__(self, store: Store, read_only: bool) -> None:
        self._store, self._read_only = store, read_only
        self._engine = DuckEngine(store.cursor())
        self._functions = FunctionList(partial(self._fetch, {}))
        self._drafts: dict[str, SQLDraft] = {}
        """The models' tables that the open transaction has edited, by the names of their views."""
        # Otherwise a missing table would be looked for among this package's own Python variables.
        self._engine.fetch("SET SESSION python_enable_replacements = false")

    def close(self) -> None:
        self._engine.connection.close()

    def run(self, models: Models, script: str, parameters: Parameters) -> KeptResult:
        """Run each statement, and give the last one's result. Call it inside a scope of the models' engine."""
        statements = tokens.statements(script)
        if not statements:
            raise SQLError("There is no statement to run.")
        if parameters and len(statements) > 1:
            raise SQLError("Parameters go with one statement at a time; run the statements separately.")
        return [self._statement(models, statement, _by_name(parameters)) for statement in statements][-1]

    def in_transaction(self) -> bool:
        with suppress(SQLError):  # Only a transaction that has failed refuses the question.
            first, second = (self._fetch({}, "SELECT system.main.current_transaction_id()") for _ in range(2))
            return first == second
        return True

    def _statement(self, models: Models, typed: str, values: dict[str, object]) -> KeptResult:
        with self._reporting(lines_added=0) as connection:
            parsed = connection.extract_statements(typed)[-1]
        written = tokens.tokenise(typed)
        if written[0].word != "prepare":
            _check_parameters({fold(name) for name in parsed.named_parameters}, values)
        if parsed.type == duckdb.StatementType.TRANSACTION:
            self._steer_transaction(models, typed, written[0].word)
            return results.nothing(models.engine)
        in_transaction = self.in_transaction()
        if not in_transaction:
            self._drafts.clear()
        rewriting = self._rewriting(models, values, in_transaction)
        changes.check_definitions(rewriting.directory, written)
        if edited := changes.edited_views(rewriting.directory, written):
            return self._edit(models, typed, values, edited, in_transaction)
        return self._rewrite_and_run(models.engine, rewriting, typed, values, parsed.type.name)

    def _rewriting(self, models: Models, values: dict[str, object], in_transaction: bool) -> Rewriting:
        fetch, model_names = partial(self._fetch, values), partial(reader.model_ids, models.engine.fetch)
        directory = Directory(fetch, model_names, models.catalog, self._functions.current)
        directory.stand_ins |= self._draft_views()
        return Rewriting(
            fetch=fetch,
            directory=directory,
            context=models.context,
            notify=cache(models.notify),  # Each notice is given once.
            in_transaction=in_transaction,
            texts=[value for value in values.values() if isinstance(value, str)],
            is_of_format_1=cache(lambda: reader.format_of(models.engine.fetch) == 1),
            edited=[draft.view for draft in self._drafts.values()],
        )

    def _draft_views(self) -> dict[tokens.NamePath, ModelView]:
        return {("temp", "main", draft.name): draft.view for draft in self._drafts.values()}

    def _rewrite_and_run(
        self, engine: DuckEngine, rewriting: Rewriting, typed: str, values: dict[str, object], kind: str
    ) -> KeptResult:
        words = [token.word for token in tokens.tokenise(typed)]
        numbered = tokens.numbered(typed) if values else typed
        sql = rewrite(rewriting, numbered)
        only_reads = _WRITING.isdisjoint(pairwise(words))
        if kind == "SELECT" and words[0] in tokens.QUERY_STARTS and only_reads:
            if rewriting.in_transaction:
                return results.carried(engine, rewriting.fetch, sql)
            return self._keep(engine, sql, values, as_typed=sql == numbered)
        # A PIVOT first runs statements of its own, to find its columns.
        is_pivot = kind == "MULTI" and words[0] in (*tokens.QUERY_STARTS, *tokens.PIVOTS) and only_reads
        try:
            with self._may_write(rewriting.in_transaction):
                reply = self._execute(sql, values, lines_added=0 if sql == numbered else None)
        finally:
            if words[0] not in _CHANGE_NO_FUNCTION and changes.kind_defined(words) not in ("table", "view"):
                self._functions.forget()
        return results.copied(engine, reply, gives_rows=kind == "SELECT" or is_pivot or "returning" in words)

    def _keep(self, engine: DuckEngine, sql: str, values: dict[str, object], as_typed: bool) -> KeptResult:
        """Run a query straight into a working table. A transaction writes to one database, so not to the store."""
        table = engine.keep("SELECT NULL")
        self._execute(f"CREATE OR REPLACE TABLE {table} AS\n{sql}", values, 1 if as_typed else None)
        columns = [name for name, *_ in engine.fetch(f"DESCRIBE {table}")]
        if any(fold(name.rpartition("_")[0]) in map(fold, columns) for name in columns):  # A name may be repeated.
            columns = [name for name, *_ in self._fetch(values, f"DESCRIBE {sql}")]
        return KeptResult(table, columns)

    @contextmanager
    def _may_write(self, in_transaction: bool) -> Iterator[None]:
        """Around a statement that may change things. A reader is kept from a store that others here can write to."""
        if not self._read_only:
            self._store.check_in_place()
        is_guarded = self._read_only and not (self._store.read_only or in_transaction)
        if is_guarded:
            self._fetch({}, _READ_ONLY)
        try:
            yield
        finally:
            if is_guarded and self.in_transaction():
                self._fetch({}, "COMMIT")

    def _steer_transaction(self, models: Models, typed: str, verb: str) -> None:
        if verb in ("commit", "end"):
            self._commit(models)
        else:
            self._execute(_READ_ONLY if self._read_only and verb in ("begin", "start") else typed, {}, lines_added=0)
            self._drafts.clear()
            self._functions.forget()

    def _edit(
        self, models: Models, typed: str, values: dict[str, object], edited: list[ModelView], in_transaction: bool
    ) -> KeptResult:
        """Run a statement on drafts of the models' tables that it changes."""
        from jointdb.user_sql import edits

        if self._read_only:
            raise SQLError(_OPEN_TO_WRITE)
        if not in_transaction:
            self._fetch({}, "BEGIN")
            with self._undone_on_failure():
                result = self._edit(models, typed, values, edited, in_transaction=True)
            self._commit(models)
            return result
        rewriting = self._rewriting(models, values, in_transaction)
        for view in edited:
            rewriting.check_intact(view)
        for view in edited:
            if str(view) not in self._drafts and view.table:
                self._drafts[str(view)] = edits.start(
                    partial(self._fetch, {}), models.context(view.catalog), view.table
                )
        rewriting.directory.stand_ins |= self._draft_views()
        return self._rewrite_and_run(models.engine, rewriting, typed, values, "EDIT")

    def _commit(self, models: Models) -> None:
        """End the transaction. Its edits of models become versions, or else all of it is undone."""
        with self._undone_on_failure():
            if not self._read_only:
                self._store.check_in_place()
            if not (self._drafts and self.in_transaction()):
                self._fetch({}, "COMMIT")
                return
            try:
                self._fetch({}, "SELECT 1")
            except SQLError:
                raise SQLError("A statement of this transaction failed, so all of it was undone.") from None
            self._commit_edits(models, self._finish_drafts(models))

    def _commit_edits(self, models: Models, edited: Mapping[str, Mapping[str, Table]]) -> None:
        """Write the versions in the user's own transaction, so that it is kept whole or not at all.

        A macro that hides one of DuckDB's functions could spoil that writing. Then it gets a transaction of its own,
        which is committed straight after the user's.
        """
        from jointdb.user_sql import edits

        newest = {model: models.catalog(model) for model in edited}
        within = None if self._functions.current(()).hidden else self._engine.connection
        with models.changing(within) as change:
            for model, tables in edited.items():
                if (catalog := change.catalog(model)).version != newest[model].version:
                    raise edits.overtaken(catalog)
                if not change.commit_tables(catalog, tables, f"Edited {listing(tables)} in SQL"):
                    models.notify(f"No number of {model} changed, so it has no new version.")
            self._fetch({}, "COMMIT")
        self._store.checkpoint()

    def _finish_drafts(self, models: Models) -> dict[str, dict[str, Table]]:
        from jointdb.user_sql import edits

        edited: dict[str, dict[str, Table]] = defaultdict(dict)
        while self._drafts:
            draft = self._drafts.pop(next(iter(self._drafts)))
            catalog = models.catalog(draft.catalog.name)
            if (catalog.id, catalog.version) != (draft.catalog.id, draft.catalog.version):
                raise edits.overtaken(catalog)
            edited[catalog.name][draft.table.view] = edits.finish(
                partial(self._fetch, {}), models.context(catalog), draft
            )
            self._fetch({}, f"DROP TABLE {draft.source}")
        return edited

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._drafts.clear()
            self._functions.forget()
            with suppress(SQLError):
                self._fetch({}, "ROLLBACK")
            if isinstance(error, InputError):
                raise SQLError(str(error)) from None
            raise

    def _fetch(self, values: dict[str, object], sql: str) -> list[Any]:
        named = tokens.parameter_names(tokens.tokenise(sql)) if values else set()
        return self._execute(sql, {name: values[name] for name in named}, lines_added=None).rows

    def _execute(self, sql: str, values: dict[str, object], lines_added: int | None) -> Reply:
        def execute() -> Reply:
            description = connection.execute(sql, values or None).description or []
            names, types = [name for name, *_ in description], [str(kind) for _, kind, *_ in description]
            return Reply(names, types, connection.fetchall(), connection.rowcount if connection.rowcount >= 0 else None)

        with self._reporting(lines_added) as connection:
            return interruptibly(connection, execute)

    @contextmanager
    def _reporting(self, lines_added: int | None) -> Iterator[duckdb.DuckDBPyConnection]:
        """The connection, with DuckDB's errors as the user's.

        `lines_added` stand before the user's text; None says that the text is not theirs, and is not to be quoted.
        """
        try:
            with self._engine.guarded() as connection:
                yield connection
        except duckdb.Error as error:
            raise SQLError(self._message(str(error), lines_added)) from None

    def _message(self, text: str, lines_added: int | None) -> str:
        if pointer := _POINTER.search(text):
            text, (line, quoted, carets) = text[: pointer.start()], pointer.groups()
            if lines_added is not None:
                text += f"\n\nLINE {int(line) - lines_added:{len(line)}}:{quoted}\n{carets}"
        if self._read_only and ("read-only mode" in text or "can only write to a single" in text):
            text += f"\n{_OPEN_TO_WRITE}"
        return text


def _by_name(parameters: Parameters) -> dict[str, object]:
    if isinstance(parameters, Mapping):
        return {fold(str(name)): value for name, value in parameters.items()}
    if parameters is not None and (isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence)):
        raise SQLError("Parameters are a list, for ? or $1, or a mapping, for $name.")
    return {str(number): value for number, value in enumerate(parameters or (), 1)}


def _check_parameters(named: set[str], values: Mapping[str, object]) -> None:
    if missing := named - values.keys():
        raise SQLError(f"No value was given for the parameter ${min(missing)}.")
    if spare := values.keys() - named:
        raise SQLError(f"A value was given for ${min(spare)}, and the statement has no such parameter.")
