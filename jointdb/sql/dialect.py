"""How each engine spells the few things in which their SQL differs."""

from collections.abc import Mapping, Sequence

from jointdb.sql import text
from jointdb.text import formulas

_MOST_BROADCAST = 250_000


class Dialect:
    """DuckDB's SQL."""

    name = "duckdb"
    text_type = "VARCHAR"
    lists = True
    """Whether it has a fast inner product of lists."""
    loops = True
    """Whether it runs beside the model's cells, and has the recursive statements that loops need."""
    ordered = True
    """Whether the rows of a table have an order, and so keep their numbers from one scan to the next."""
    scans_cheaply = True
    """Whether reading one column of a working table again costs next to nothing."""
    enums = True
    materialized = "MATERIALIZED "
    temporary = "TEMP TABLE"
    fail = "error"
    exactly = ' COLLATE "binary"'
    """After a text, so that it is compared letter for letter whatever its column's collation."""
    most_terms = 30_000
    """Products in one statement, beyond which planning it is too slow."""
    step_cost = 2.5e6
    """Nanoseconds for a join and its grouping, however few the rows."""

    def identifier(self, name: str) -> str:
        return text.identifier(name)

    def string(self, value: str) -> str:
        return text.string(value)

    def position(self, values: Sequence[str], value: str) -> str:
        """The position of a text among `values`, counting from 1, or NULL."""
        return self.position_among(list(map(self.string, values)), value + self.exactly)

    def position_among(self, literals: Sequence[str], value: str) -> str:
        return f"list_position({self.list_of(literals)}, {value})"

    def spread(self, columns: Mapping[str, Sequence[str]]) -> str:
        """Select items that make one row for each position in these lists of expressions."""
        return ", ".join(f"unnest({self.list_of(values)}) AS {name}" for name, values in columns.items())

    def list_of(self, values: Sequence[str]) -> str:
        return f"[{', '.join(values)}]"

    def items(self, listed: str, places: range) -> str:
        """A select item that makes one row for each of these items of a list."""
        return f"unnest(list_slice({listed}, {places.start + 1}, {places.stop}))"

    def join_hint(self, alias: str, rows: int) -> str:
        """After SELECT, to say that the table `alias`, of so many rows, is the small side of the join."""
        return ""

    def as_text(self, cell: str) -> str:
        """The cell, with an apostrophe before it if a spreadsheet would run it as a formula."""
        # Not IN: DuckDB turns a long IN into a join, after which a file's rows no longer keep their order.
        starts = self.position_among([str(ord(start)) for start in formulas.STARTS], f"ascii({cell})")
        is_number = f"regexp_extract({cell}, '{formulas.NUMBER}', 0) = {cell}"
        guarded = f"CASE WHEN {is_number} THEN {cell} ELSE concat(chr(39), {cell}) END"
        return f"CASE WHEN {starts} > 0 THEN {guarded} ELSE {cell} END"


class SparkDialect(Dialect):
    name = "spark"
    text_type = "STRING"
    lists = False
    loops = False
    ordered = False
    scans_cheaply = False
    enums = False
    materialized = ""
    temporary = "TEMPORARY VIEW"
    fail = "raise_error"
    exactly = ""
    most_terms = 8_000
    step_cost = 5e8

    def identifier(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def string(self, value: str) -> str:
        # Spark replaces ${name} anywhere in a statement with a setting, so no dollar sign is written as one.
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"

    def position_among(self, literals: Sequence[str], value: str) -> str:
        return f"nullif(array_position({self.list_of(literals)}, {value}), 0)"

    def spread(self, columns: Mapping[str, Sequence[str]]) -> str:
        arrays = ", ".join(map(self.list_of, columns.values()))
        return f"inline(arrays_zip({arrays})) AS ({', '.join(columns)})"

    def list_of(self, values: Sequence[str]) -> str:
        return f"array({', '.join(values)})"

    def items(self, listed: str, places: range) -> str:
        return f"explode(slice({listed}, {places.start + 1}, {len(places)}))"

    def join_hint(self, alias: str, rows: int) -> str:
        # Left to itself, Spark takes well-compressed cases for the small side, and broadcasts them through the driver.
        return f"/*+ {'BROADCAST' if rows <= _MOST_BROADCAST else 'SHUFFLE_HASH'}({alias}) */ "


DUCKDB, SPARK = Dialect(), SparkDialect()
DIALECTS = {dialect.name: dialect for dialect in (DUCKDB, SPARK)}
