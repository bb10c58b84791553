"""The views that make a store readable in any DuckDB client.

A view's body names only tables of the schema `_jointdb`. That works whatever the file is called and however it is
attached, and no temporary table of a client's can stand in for them. It calls functions and operators by their names in
`system`, which no macro hides, and says which way it sorts.
"""

from collections.abc import Sequence
from functools import lru_cache

from jointdb.limits import MAX_JOINT_VIEW_TABLES
from jointdb.model.catalog import Catalog, StoredTable, Variable
from jointdb.model.packing import shifts
from jointdb.model.table import Kind
from jointdb.sql.text import built_in, identifier, label, string
from jointdb.store import noisy_views
from jointdb.text.identifiers import distinct_names

CELLS = "_jointdb.cells"
LOG_P = "CASE WHEN c.log_p IS NULL THEN ln(c.p) ELSE c.log_p END"
_OF_MODEL = "JOIN _jointdb.models AS m ON m.id = model_id"
_KNOWS = "CAST(system.json_extract(details, '$.knows') AS INTEGER[])"
"""For the row of a decision's policy, the decision's own parents: see `store.diagrams`."""
_STATE_IN_CELL = built_in(
    "&",
    built_in(">>", "cell", "system.list_extract(shifts, place)"),
    built_in("-", built_in("<<", "1::BIGINT", "system.list_extract(widths, place)"), "1"),
)
"""The position of the state that a `cell` has for the variable at a `place` of its table."""

CATALOGUE = {
    "models": """
        SELECT name AS model,
          (SELECT system.count(*) FROM _jointdb.variables WHERE model_id = m.id) AS variables,
          (SELECT system.count(*) FROM _jointdb.tables WHERE model_id = m.id) AS tables,
          (SELECT CAST(system.sum(row_count) AS BIGINT) FROM _jointdb.tables WHERE model_id = m.id) AS stored_rows,
          log10_joint_size
        FROM _jointdb.models AS m ORDER BY name""",
    "variables": f"""
        SELECT m.name AS model, v.name AS variable, position, system.len(states) AS states,
          sql_name, sql_type, ordered
        FROM _jointdb.variables AS v {_OF_MODEL} ORDER BY model, position""",
    "states": f"""
        SELECT m.name AS model, v.name AS variable, unnest(states) AS state,
          unnest(system.range(system.len(states))) AS position
        FROM _jointdb.variables AS v {_OF_MODEL} ORDER BY model, v.position, 4""",
    "edges": f"""
        SELECT m.name AS model, parent.name AS parent, child.name AS child
        FROM (
          SELECT model_id, unnest(coalesce({_KNOWS}, system.list_slice(variables, 1, -2))) AS parent_at,
            system.list_extract(variables, -1) AS child_at
          FROM _jointdb.tables WHERE kind NOT IN ('joint', 'potential', 'utility')
        ) AS t {_OF_MODEL}
        JOIN _jointdb.variables AS parent ON parent.model_id = m.id AND parent.position = parent_at
        JOIN _jointdb.variables AS child ON child.model_id = m.id AND child.position = child_at
        ORDER BY model, child_at, parent_at""",
    "model_tables": f"""
        SELECT m.name AS model, view_name, CASE WHEN {_KNOWS} IS NULL THEN kind ELSE 'decision' END AS kind,
          (SELECT system.list(v.name ORDER BY system.list_position(t.variables, v.position) ASC)
           FROM _jointdb.variables AS v
           WHERE v.model_id = m.id AND system.list_contains(t.variables, v.position)) AS variables,
          row_count AS stored_rows
        FROM _jointdb.tables AS t {_OF_MODEL} ORDER BY model, t.position""",
    "saved_questions": f"""
        SELECT m.name AS model, view_name, question FROM _jointdb.questions {_OF_MODEL} ORDER BY model, view_name""",
    "versions": f"""
        SELECT m.name AS model, version, changed_at, summary
        FROM _jointdb.versions {_OF_MODEL} ORDER BY model, version""",
    "fitted_counts": f"""
        SELECT model, view_name,
          system.map(names, system.list_transform(states, lambda own, place:
            system.list_extract(own, {built_in("+", _STATE_IN_CELL, "1")}))) AS states,
          cases
        FROM (
          SELECT model, id, view_name,
            system.list(name ORDER BY held_at ASC) AS names, system.list(states ORDER BY held_at ASC) AS states,
            system.list(width ORDER BY held_at ASC) AS widths, system.list(shift ORDER BY held_at ASC) AS shifts
          FROM (
            SELECT m.name AS model, t.id, view_name, v.name, states, held_at,
              CAST(system.ceil(system.log2(system.len(states))) AS BIGINT) AS width,
              CAST(coalesce(system.main.sum(width) OVER later, 0) AS BIGINT) AS shift
            FROM (
              SELECT *, unnest(variables) AS held, unnest(system.range(system.len(variables))) AS held_at
              FROM _jointdb.tables
            ) AS t {_OF_MODEL}
            JOIN _jointdb.variables AS v ON v.model_id = m.id AND v.position = held
            WINDOW later AS (PARTITION BY t.id ORDER BY held_at ASC ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
          ) GROUP BY model, id, view_name
        ) JOIN _jointdb.cells ON table_id = id WHERE cases IS NOT NULL ORDER BY model, id, cell""",
}


def table_view(catalog: Catalog, table: StoredTable, weight: str = "c.p", cells: str = CELLS) -> str:
    """One stored table by its labels, with `weight` (of the cell `c`) as its `p`. A noisy table is listed in full."""
    if table.kind is not Kind.NOISY:
        return f"{labelled(catalog, table, weight)} FROM {cells} AS c WHERE c.table_id = {table.id}"
    if noisy_views.is_listable(catalog, table):
        return f"{labelled(catalog, table)} FROM ({noisy_views.full_cells(catalog, table, cells)}) AS c"
    return _refusing(
        [catalog.variables[position] for position in table.variables], noisy_views.too_large(catalog, table)
    )


def _refusing(variables: Sequence[Variable], message: str) -> str:
    """A SELECT with these variables' columns and `p`, which raises the message whatever is asked of it."""
    error = "system.main.error(refusal.message)"
    columns = "".join(f"CAST({error} AS {v.sql_type}) AS {identifier(v.column)}, " for v in variables)
    source = f"(SELECT {string(message)} AS message) AS refusal"
    return f"SELECT {columns}CAST({error} AS DOUBLE) AS p FROM {source} WHERE CAST({error} AS BOOLEAN)"


def labelled(catalog: Catalog, table: StoredTable, weight: str = "c.p") -> str:
    """The SELECT clause that turns a table's cell `c` into labels."""
    variables = [catalog.variables[position] for position in table.variables]
    starts = shifts([len(variable.states) for variable in variables])
    columns = [*map(_column, variables, starts, strict=True), f"{weight} AS {number_column(catalog, table)}"]
    return f"SELECT {', '.join(columns)}"


def number_column(catalog: Catalog, table: StoredTable) -> str:
    """The last column of a table's view."""
    if table.kind is not Kind.UTILITY:
        return "p"
    return distinct_names(["utility"], (catalog.variables[position].column for position in table.variables))[0]


@lru_cache(maxsize=4096)
def _column(variable: Variable, shift: int) -> str:
    return f"{label(variable, 'c.cell', shift)} AS {identifier(variable.column)}"


def joint_view(catalog: Catalog) -> str:
    """The JOIN of all the tables."""
    if len(catalog.tables) > MAX_JOINT_VIEW_TABLES:
        message = (
            f"The joint of {catalog.name} joins {len(catalog.tables):,} tables, too many for a plain view. "
            "Sum p over it in `jointdb sql`, or save a question with `jointdb query --save-as`."
        )
        return _refusing((), message)
    if unlisted := [table for table in catalog.noisy if not noisy_views.is_listable(catalog, table)]:
        return _refusing(catalog.variables, noisy_views.too_large(catalog, unlisted[0]))
    joins: list[str] = []
    seen: set[int] = set()
    for table in catalog.parents_first():
        shared = ", ".join(identifier(catalog.variables[v].column) for v in table.variables if v in seen)
        view = f"({table_view(catalog, table)}) AS {identifier(table.view)}"
        joins.append(f"JOIN {view} USING ({shared})" if shared else f"CROSS JOIN {view}" if joins else f"FROM {view}")
        seen.update(table.variables)
    weight = _product([f"{identifier(table.view)}.p" for table in catalog.tables])
    if catalog.potentials:
        weight = built_in("/", weight, f"system.main.sum({weight}) OVER ()")
    columns = ", ".join(identifier(variable.column) for variable in catalog.variables)
    return f"SELECT {columns}, {weight} AS p\n" + "\n".join(joins)


def _product(terms: list[str]) -> str:
    middle = len(terms) // 2
    return built_in("*", _product(terms[:middle]), _product(terms[middle:])) if middle else terms[0]
