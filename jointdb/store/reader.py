"""Reading models back, as plain SQL text. A store of format 1 is read as it is."""

from collections import defaultdict
from collections.abc import Collection

from jointdb.model.catalog import Catalog, Home, StoredTable, Variable
from jointdb.model.network import Kind, Network, Table
from jointdb.model.packing import to_indexes
from jointdb.sql.syntax import Fetch
from jointdb.store.diagrams import Parts, from_rows
from jointdb.text import names

_FORMAT_1_VARIABLES = "(SELECT *, false AS ordered FROM _jointdb.variables)"
_FORMAT_1_TABLES = "(SELECT *, id AS position, NULL AS details FROM _jointdb.tables)"


def format_of(fetch: Fetch) -> int:
    return int(fetch("FROM _jointdb.alembic_version")[0][0])


def model_ids(fetch: Fetch) -> dict[str, int]:
    return dict(fetch("SELECT name, id FROM _jointdb.models ORDER BY name ASC"))


def has_model(fetch: Fetch, name: str) -> bool:
    return names.match(name, model_ids(fetch)) is not None


def read_catalog(fetch: Fetch, name: str) -> Catalog:
    """The newest version of a model."""
    ids = model_ids(fetch)
    name = names.resolve(name, ids, "The store", "model")
    mine = f"WHERE model_id = {ids[name]}"
    if format_of(fetch) == 1:
        variables, tables, newest = _FORMAT_1_VARIABLES, _FORMAT_1_TABLES, "1"
    else:
        variables, tables = "_jointdb.variables", "_jointdb.tables"
        newest = f"SELECT max(version) FROM _jointdb.versions {mine}"
    parts = read_parts(fetch, f"{variables} {mine}", f"{tables} {mine}")
    [(plan, version)] = fetch(f"SELECT plan, ({newest}) FROM _jointdb.models WHERE id = {ids[name]}")
    # An order from 0.1.1 may use a node twice (see `planning.order._padded`). Questions then search for their own.
    order = list(zip(plan[::2], plan[1::2], strict=True)) if sorted(plan) == list(range(len(plan))) else []
    return Catalog(name, order=order, home=Home.STORE, id=ids[name], version=version, **parts._asdict())


def read_parts(fetch: Fetch, variables: str, tables: str) -> Parts:
    """One model's variables and tables, from the rows that these FROM clauses give."""
    described = fetch(f"SELECT name, states, sql_name, sql_type, ordered FROM {variables} ORDER BY position ASC")
    listed = fetch(
        "SELECT id, kind, view_name, variables, row_count, log_total, log_least, details "
        f"FROM {tables} ORDER BY position ASC"
    )
    return from_rows(
        tuple(Variable(name, tuple(states), *rest) for name, states, *rest in described),
        tuple(StoredTable(id_, Kind(kind), view, tuple(scope), *rest) for id_, kind, view, scope, *rest in listed),
    )


def among(tables: Collection[StoredTable]) -> str:
    """The condition for these tables' cells, in a form that lets DuckDB skip the blocks that hold only others."""
    ids = sorted({table.id for table in tables})
    if ids and ids[-1] - ids[0] < len(ids):
        return f"table_id BETWEEN {ids[0]} AND {ids[-1]}"
    return f"table_id IN ({', '.join(map(str, ids)) or 'NULL'})"


def typed_weights(
    fetch: Fetch, tables: Collection[StoredTable], cells: str = "_jointdb.cells"
) -> dict[int, dict[int, str]]:
    """For each table's id, each cell's weight as it was typed."""
    weights: dict[int, dict[int, str]] = defaultdict(dict)
    query = f"SELECT table_id, cell, weight FROM {cells} WHERE {among(tables)} ORDER BY table_id ASC, cell ASC"
    for table_id, cell, weight in fetch(query):
        weights[table_id][cell] = weight
    return weights


def read_tables(fetch: Fetch, catalog: Catalog, tables: Collection[StoredTable], cells: str) -> list[Table]:
    """Some of a model's tables as they were typed, from the relation that holds its cells."""
    weights = typed_weights(fetch, tables, cells)
    counts: dict[int, dict[int, float]] = defaultdict(dict)
    # Format 1 has no such column.
    with_cases = f"(FROM {cells} UNION ALL BY NAME SELECT CAST(NULL AS DOUBLE) AS cases)"
    for table_id, cell, cases in fetch(
        f"SELECT table_id, cell, cases FROM {with_cases} WHERE {among(tables)} AND cases >= 0"
    ):
        counts[table_id][cell] = cases
    found = []
    for table in tables:
        typed, counted = weights[table.id], counts.get(table.id)
        indexes = to_indexes(list(typed), table.kind.axes([catalog.sizes[variable] for variable in table.variables]))
        found.append(
            Table(
                table.kind,
                tuple(catalog.variables[variable].name for variable in table.variables),
                dict(zip(indexes, typed.values(), strict=True)),
                table.details,
                dict(zip(indexes, map(counted.__getitem__, typed), strict=True)) if counted else None,
            )
        )
    return found


def read_utilities(fetch: Fetch, catalog: Catalog, cells: str) -> dict[str, Table]:
    if not catalog.utilities:
        return {}
    return dict(zip(catalog.utilities, read_tables(fetch, catalog, catalog.utilities.values(), cells), strict=True))


def read_network(fetch: Fetch, catalog: Catalog, cells: str) -> Network:
    return Network(
        {variable.name: variable.states for variable in catalog.variables},
        read_tables(fetch, catalog, catalog.tables, cells),
        {variable.name for variable in catalog.variables if variable.ordered},
        dict(catalog.decisions),
        read_utilities(fetch, catalog, cells),
    )
