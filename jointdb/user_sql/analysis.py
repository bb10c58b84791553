"""Finding what a query needs of each joint that it names.

Merging the rows of a joint that agree on every mentioned variable, and adding up their `p`, changes no grouping in
which every aggregate is linear in `p`. So a joint's rows are followed through joins, filters and projections until
such a grouping takes them. Whatever else they meet on the way is an obstacle.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from jointdb.model.catalog import Variable
from jointdb.sql import syntax
from jointdb.sql.functions import Behaviour
from jointdb.sql.syntax import Fetch, Tree
from jointdb.text.identifiers import fold
from jointdb.user_sql import interventions, linear, trees
from jointdb.user_sql.comparisons import Comparisons
from jointdb.user_sql.directory import Directory, ModelView
from jointdb.user_sql.joins import joined, starred
from jointdb.user_sql.reading import UNSUMMED, ExpressionReader
from jointdb.user_sql.scope import (
    UNKNOWN,
    UNNAMED,
    ColumnOrigin,
    Condition,
    JointUse,
    RowSet,
    Scope,
    SQLColumn,
    path_of,
)

_EDITS = {"UPDATE_QUERY_NODE", "DELETE_QUERY_NODE"}
_MODIFIERS = {"ORDER_MODIFIER": "an ORDER BY", "DISTINCT_MODIFIER": "DISTINCT"}


def analyse(fetch: Fetch, directory: Directory, statement: Tree, outer_ctes: Sequence[str]) -> Analysis:
    """The query's tree is edited so that each joint can be replaced: views over them are inlined."""
    trees.pin_names(fetch, statement)
    analysis = Analysis(fetch, directory, statement["node"])
    analysis.query(statement["node"], Scope(ctes=dict.fromkeys(outer_ctes, UNKNOWN))).obstruct(UNSUMMED)
    if analysis.uses and (hidden := directory.functions.users & linear.RELIED_ON):
        calls = [fold(node["function_name"]) for node in syntax.walk(statement) if "function_name" in node]
        for name in hidden.intersection(inner for call in calls for inner in directory.functions.called(call)):
            for use in analysis.uses:
                use.obstruct(f"it calls a macro of yours that hides DuckDB's {name}")
    return analysis


class Analysis:
    """A query's uses of joints, and its comparisons of variables."""

    def __init__(self, fetch: Fetch, directory: Directory, root: Tree) -> None:
        self.fetch, self.directory, self.root = fetch, directory, root
        self.uses: list[JointUse] = []
        self.comparisons = Comparisons()
        self.reader = ExpressionReader(directory, self.comparisons, self._nested)

    def query(self, node: Tree, scope: Scope) -> RowSet:
        for cte in node["cte_map"]["map"]:
            name, body = fold(cte["key"]), cte["value"]["query_node"]
            recursive = {name: UNKNOWN} if body["type"] == "RECURSIVE_CTE_NODE" else {}
            result = self.query(body, replace(scope, ctes={**scope.ctes, **recursive}))
            ctes = {**scope.ctes, name: result.renamed(cte["value"]["aliases"])}
            scope = replace(scope, ctes=ctes, definitions=(*scope.definitions, cte))
        if node["type"] == "SELECT_NODE":
            return self._select(node, scope.inside(self._table(node["from_table"], scope)))
        if node["type"] == "SET_OPERATION_NODE" and node["setop_type"] != "UNION_BY_NAME":
            results = [self.query(child, scope) for child in node["children"]]
            for result in results:
                result.obstruct("it puts rows through a set operation before summing them")
            self.reader.read(node["modifiers"], scope.inside(UNKNOWN), ordering=True)
            return RowSet(tuple(SQLColumn(column.name) for column in results[0].columns), results[0].complete)
        edited = self._table(node["table"], scope) if node["type"] in _EDITS else UNKNOWN
        rest = [value for key, value in node.items() if key not in ("cte_map", "table")]
        self.reader.read(rest, scope.inside(replace(edited, complete=False)))
        return UNKNOWN

    def _nested(self, part: Tree, scope: Scope) -> RowSet:
        return self.query(part, scope) if trees.is_query(part) else self._table(part, scope)

    def _table(self, reference: Tree, scope: Scope) -> RowSet:
        if reference["type"] == "EMPTY":
            return RowSet()
        if reference["type"] == "JOIN":
            rows = self._join(reference, scope)
        else:
            written = (fold(reference["alias"]),) if reference["alias"] else None
            name, rows = self._source(reference, scope)
            rows = rows.renamed(reference.get("column_name_alias", ()))
            rows = rows if rows.use else _with_origins(rows, reference, scope)
            rows = replace(rows, tables=((written or name, rows),))
        if reference["sample"]:
            rows.obstruct("it samples rows")
        return rows

    def _source(self, reference: Tree, scope: Scope) -> tuple[tuple[str, ...], RowSet]:
        """A FROM item's own name, and its rows."""
        match reference["type"]:
            case "BASE_TABLE":
                return self._named(reference, scope)
            case "SUBQUERY":
                return (UNNAMED,), self.query(reference["subquery"]["node"], scope)
            case "TABLE_FUNCTION" if reach := self.directory.joint_do(path_of(reference["function"]), scope.home):
                cut = interventions.intervened(reach.view.catalog, reference["function"])
                interventions.as_table(self.fetch, reference, reach.path)
                return (*reach.path[:-1], interventions.JOINT_DO), self._of_model(reach.view, reference, cut)
            case "PIVOT":
                self._pivot(reference, scope)
                return ("",), UNKNOWN
            case "SHOW_REF" if reference["show_type"] == "DESCRIBE" and reference["query"]:
                described = Analysis(self.fetch, self.directory, {})
                described.query(reference["query"], Scope(ctes=dict.fromkeys(scope.ctes, UNKNOWN), home=scope.home))
                self.uses += [JointUse(use.catalog, use.reference) for use in described.uses]
                return ("",), UNKNOWN
        self.reader.read(reference, scope)
        if reference["type"] == "EXPRESSION_LIST":
            return ("",), RowSet(tuple(SQLColumn(f"col{at}") for at in range(len(reference["values"][0]))))
        if reference["type"] != "TABLE_FUNCTION":
            return ("",), UNKNOWN
        lateral = any(node.get("class") in ("COLUMN_REF", "SUBQUERY") for node in syntax.walk(_values(reference)))
        alone = not (lateral or self.reader.ctes_read(reference["function"], scope))
        return path_of(reference["function"])[-1:], self._described(reference) if alone else UNKNOWN

    def _pivot(self, pivot: Tree, scope: Scope) -> None:
        """A PIVOT is a grouping. With no GROUP BY, it groups by every column that it does not name."""
        source = self._table(pivot["source"], scope)
        inner = scope.inside(source)
        self.reader.read([pivot["pivots"], pivot["aggregates"]], inner)
        self.comparisons.note_keys(trees.expressions(pivot["pivots"]), inner)
        named = {path_of(node)[-1] for node in syntax.walk(pivot["aggregates"]) if "column_names" in node}
        groups = set(map(fold, pivot["groups"])) or {column.name for column in source.columns} - named
        for column in source.columns:
            if column.name in groups:
                column.read()
        if not pivot["aggregates"]:
            source.obstruct("its PIVOT or UNPIVOT does not sum p")
        elif source.use and not pivot["groups"] and (pivot["source"] is source.use.reference or not source.complete):
            source.obstruct("its PIVOT has no GROUP BY, and so groups by every other variable")
        if source.use:
            source.use.readings.append(source.conditions)

    def _named(self, reference: Tree, scope: Scope) -> tuple[tuple[str, ...], RowSet]:
        path = path_of(reference)
        if len(path) == 1 and path[0] in scope.ctes:
            return path, scope.ctes[path[0]]
        if (found := self.directory.find(path, scope.home)) is None:
            return path, self._described(reference)
        if scope.home:
            trees.point_at(reference, found.path)  # Or a CTE of the statement around the view could capture the name.
        if view := self.directory.model_view(found.path):
            return found.path, self._of_model(view, reference)
        if found.is_users_view and self.directory.reached(found.definition, found.path):
            trees.inline_view(self.fetch, reference, found.definition)
            return found.path, self.query(reference["subquery"]["node"], Scope(home=found.path))
        return found.path, self._described(reference, self.directory.variables_asked(found))

    def _of_model(self, view: ModelView, reference: Tree, cut: frozenset[int] = frozenset()) -> RowSet:
        variables = view.catalog.variables
        if view.table:
            columns = [SQLColumn(fold(variables[at].column), variable=variables[at]) for at in view.table.variables]
            return RowSet((*columns, SQLColumn("p")))
        self.uses.append(use := JointUse(view.catalog, reference, cut))
        columns = [
            SQLColumn(fold(variable.column), use, at, variable=variable) for at, variable in enumerate(variables)
        ]
        return RowSet((*columns, SQLColumn("p", use)), use=use)

    def _described(self, reference: Tree, variables: Sequence[Variable] = ()) -> RowSet:
        """The columns that DuckDB lists. Those named like one of the `variables` hold its states."""
        held = {fold(variable.column): variable for variable in variables}
        rows = self.fetch(f"DESCRIBE {trees.select_sql(self.fetch, table=reference)}")
        return RowSet(tuple(SQLColumn(fold(name), variable=held.get(fold(name))) for name, *_ in rows))

    def _join(self, reference: Tree, scope: Scope) -> RowSet:
        left = self._table(reference["left"], scope)
        right = self._table(reference["right"], scope.inside(left))
        both = scope.inside(RowSet(left.columns + right.columns, tables=left.tables + right.tables))
        both = replace(both, source=replace(both.source, use=left.use or right.use))
        rows = joined(reference, left, right)
        self.reader.read([reference["ranking_expression"]], both)
        if reference["join_type"] not in ("SEMI", "ANTI"):
            self.comparisons.note_matches(reference["condition"], both)
            shared = [fold(name) for name in reference["using_columns"]]
            for name in [column.name for column in left.columns] if reference["ref_type"] == "NATURAL" else shared:
                for pair in product(left.find((name,)), right.find((name,))):
                    self.comparisons.note_match(*pair)
        if reference["join_type"] != "INNER":
            self.reader.read([reference["condition"]], both)
            return rows
        return replace(rows, conditions=rows.conditions + self.reader.conditions(reference["condition"], both))

    def _select(self, node: Tree, scope: Scope) -> RowSet:
        source, items, above = scope.source, node["select_list"], [node["having"], node["qualify"], node["modifiers"]]
        inside = list(trees.expressions([items, above]))
        behaviours = {self.reader.behaviour(part) for part in inside}
        grouped = Behaviour.AGGREGATE in behaviours or node["aggregate_handling"] == "FORCE_AGGREGATES"
        grouped = grouped or any(node[clause] for clause in ("group_expressions", "group_sets", "having"))
        windowed = any(part["class"] == "WINDOW" for part in inside)
        if not (grouped or windowed) and _is_distinct(node):
            grouped = True
            self.reader.read([key for key in _order_keys(node) if key["class"] != "STAR"], scope)
        results = [self._item(item, scope, grouped) for item in items]
        columns = tuple(column for result in results for column in result.columns)
        complete = all(result.complete for result in results) and Behaviour.UNNESTING not in behaviours
        own = self.reader.conditions(node["where_clause"], scope)
        self.comparisons.note_matches(node["where_clause"], scope)
        self.reader.read(node["group_expressions"], scope)
        if grouped:
            self.comparisons.note_keys([*items, *node["group_expressions"]], scope)
        self.reader.read(above, scope, ordering=True)
        if source.use and node["aggregate_handling"] == "FORCE_AGGREGATES":
            self._group_by_all(node, scope, aggregated=Behaviour.AGGREGATE in behaviours)
        if node["sample"]:
            source.obstruct("it samples rows")
        if not complete:
            source.obstruct("it uses unnest, or * on columns that cannot be told in advance")
        if source.use and grouped:
            source.use.readings.append(source.conditions + own)
        elif source.use:
            if windowed:
                source.obstruct("it runs a window over rows that are not grouped")
            elif node is self.root and node["from_table"] is source.use.reference:
                _note_listing(node, source.use, own, scope)
            for modifier in node["modifiers"] if node is not self.root else ():
                source.obstruct(f"it has {_MODIFIERS.get(modifier['type'], 'a LIMIT')} on rows that are not grouped")
            return RowSet(columns, complete, source.use, source.conditions + own)
        return RowSet(columns, complete)

    def _group_by_all(self, node: Tree, scope: Scope, aggregated: bool) -> None:
        """ALL takes in the columns of HAVING too; and with nothing to group by or to add up, it groups nothing."""
        for part in self.reader.outside_aggregates([node["having"]]):
            if (column := scope.own(part)) and not (len(path_of(part)) == 1 and column.name in scope.aliases):
                column.read()
        keyed = any(_reads(part, scope.source) for part in trees.expressions(node["select_list"]))
        if not (keyed or aggregated or node["having"]):
            scope.source.obstruct("its GROUP BY ALL has no column to group by")

    def _item(self, item: Tree, scope: Scope, grouped: bool) -> RowSet:
        """The columns of one select item."""
        if item["class"] == "STAR":
            result = starred(item, scope)
            self.reader.read(item, scope)
            for column in result.columns if grouped else ():
                column.read()
            return replace(result, columns=tuple(column.detached() for column in result.columns)) if grouped else result
        name = fold(item["alias"] or item.get("column_names", [""])[-1])
        column = SQLColumn(name, variable=scope.variable(item))
        if not grouped and (plain := scope.own(item)):
            self.reader.shorten(item, scope)
            column = replace(plain, name=name)
        elif not grouped and (factors := linear.factors(item, scope)) is not None:
            self.reader.read_linear(item, factors, scope)
            column = SQLColumn(name or fold(trees.expression_sql(self.fetch, item)), scope.source.use, scaled=True)
        else:
            self.reader.read([item], scope)
        if item["alias"]:
            scope.aliases[name] = column
        return RowSet((column,), not any(part["class"] == "STAR" for part in trees.expressions(item)))


def _with_origins(rows: RowSet, reference: Tree, scope: Scope) -> RowSet:
    """Note, on the columns that come from no model, which FROM item they are in."""
    columns = [
        c if c.use or c.variable else replace(c, origin=ColumnOrigin(c.name, reference, scope.definitions))
        for c in rows.columns
    ]
    return replace(rows, columns=tuple(columns))


def _is_distinct(node: Tree) -> bool:
    """Whether a SELECT has a plain DISTINCT, which is a grouping by all of its items."""
    return any(m["type"] == "DISTINCT_MODIFIER" and not m["distinct_on_targets"] for m in node["modifiers"])


def _order_keys(node: Tree) -> list[Tree]:
    return [key["expression"] for modifier in node["modifiers"] for key in modifier.get("orders", ())]


def _note_listing(node: Tree, use: JointUse, conditions: tuple[Condition, ...], scope: Scope) -> None:
    """Recognise a statement that any few rows will do for."""
    tests = syntax.conjuncts(node["where_clause"]) if node["where_clause"] else []
    tests = [test for test in tests if not linear.tests_sign(test, scope)]
    if len(node["modifiers"]) != 1 or len(tests) > len(conditions) or node["sample"] or use.reference["sample"]:
        return
    [last] = node["modifiers"]
    if last.get("limit_type") == "ROW_COUNT" and last["limit"] and not last["offset"]:
        use.limit = last["limit"] if last["limit"]["class"] in ("CONSTANT", "PARAMETER") else None
        use.readings.append(conditions)


def _reads(node: Tree, source: RowSet) -> bool:
    """Whether an expression, apart from its operands, names columns of this FROM clause."""
    if node["class"] not in ("COLUMN_REF", "FUNCTION"):
        return bool(node["class"] == "STAR")
    path = path_of(node) if node["class"] == "COLUMN_REF" else path_of(node)[:-1]
    return any(source.find(path[:end]) or not source.complete for end in range(1, len(path) + 1))


def _values(reference: Tree) -> list[Tree]:
    """A table function's arguments, without the names of those written as `name = value`."""
    return [
        operand["right"] if operand["type"] == "COMPARE_EQUAL" else operand
        for operand in syntax.arguments(reference["function"])
    ]
