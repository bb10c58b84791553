"""Running users' statements, and printing their rows as a table, CSV or JSON."""

import io
import json
import math
import sys
from decimal import Decimal

import jointdb
from jointdb.cli.printing.output import emit
from jointdb.cli.printing.terminal import Cell, grid, notice, printable, say
from jointdb.text.identifiers import distinct_names
from jointdb.user_sql.tokens import statements

MOST_TABLE_ROWS = 1_000
_PLAN_COLUMNS = ["explain_key", "explain_value"]


def run_script(database: jointdb.Database, script: str, form: str) -> None:
    """Print the result of each statement that has one. The first error ends the script."""
    printed = False
    for statement in statements(script):
        rows = database.sql(statement)
        if rows.columns:
            if printed and form != "json":
                emit("\n")
            {"table": _table, "csv": _csv, "json": _json}[form](rows)
            printed = True


def _table(rows: jointdb.Rows) -> None:
    records = rows.head(MOST_TABLE_ROWS + 1)
    if rows.columns == _PLAN_COLUMNS:
        say("\n".join(printable(str(plan), lines=True) for _, plan in records))
        return
    shown = records[:MOST_TABLE_ROWS]
    right = [any(_is_number(record[at]) for record in shown) for at in range(len(rows.columns))]
    cells = [list(map(Cell, map(_text, record), right, strict=True)) for record in shown]
    say(grid(list(map(Cell, rows.columns, right, strict=True)), cells))
    if len(records) > len(shown):
        notice(f"These are the first {len(shown):,} of {len(rows):,} rows. The formats csv and json print them all.")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    """
    >>> _text(0.1 + 0.2), _text(3e-200), _text(None), _text([True, "a"])
    ('0.3', '3e-200', 'NULL', '[true, "a"]')
    """
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, bool | list | tuple | dict):
        return _json_value(value)
    return "NULL" if value is None else str(value)


def _csv(rows: jointdb.Rows) -> None:
    if sys.stdout.isatty():
        rows.write(buffer := io.BytesIO())
        emit(buffer.getvalue().decode())
    else:
        sys.stdout.flush()
        rows.write(sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _json(rows: jointdb.Rows) -> None:
    names = distinct_names(rows.columns)
    emit(f'{{"columns": {_json_value(names)}, "rows": [')
    for at, batch in enumerate(rows.batches()):
        records = ", ".join(_json_value(dict(zip(names, record, strict=True))) for record in batch)
        emit(f", {records}" if at else records)
    emit("]}\n")


def _json_value(value: object) -> str:
    """JSON in which a decimal keeps all its digits, and whatever JSON has no form for is a string.

    >>> _json_value({"a": [Decimal("0.10"), math.inf, None]})
    '{"a": [0.10, "inf", null]}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json_value(str(key))}: {_json_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_json_value, value)) + "]"
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else f'"{value}"'
    return json.dumps(value, ensure_ascii=False, default=str)
