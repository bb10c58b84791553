"""Users' SQL as a tree, by DuckDB's own parser."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from jointdb.errors import SQLError
from jointdb.sql.text import string

Tree = dict[str, Any]
Fetch = Callable[[str], list[Any]]


def parse(fetch: Fetch, sql: str) -> list[Tree]:
    """The tree of each SELECT statement in `sql`. Anything else is an error."""
    if "\0" in sql:
        raise SQLError("the text holds a NUL character")
    [(text,)] = fetch(f"SELECT json_serialize_sql({string(sql)})")
    try:
        parsed = json.loads(text)
    except RecursionError:
        raise SQLError("it is nested too deeply") from None
    if parsed["error"]:
        raise SQLError(parsed["error_message"].splitlines()[0])
    statements: list[Tree] = parsed["statements"]
    return statements


def unparse(fetch: Fetch, statement: Tree) -> str:
    [(sql,)] = fetch(f"SELECT json_deserialize_sql({string(json.dumps({'error': False, 'statements': [statement]}))})")
    return str(sql)


def walk(tree: object) -> Iterator[Tree]:
    """Every node, each before its children and in written order. A node may be changed as it is yielded."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(reversed(item.values()))
        elif isinstance(item, list):
            waiting.extend(reversed(item))


def conjuncts(condition: Tree) -> list[Tree]:
    """The parts of a condition that are joined by AND."""
    if condition["type"] != "CONJUNCTION_AND":
        return [condition]
    return [part for child in condition["children"] for part in conjuncts(child)]


def arguments(call: Tree) -> list[Tree]:
    """The arguments of a function, or the operands of an operator."""
    return [*(argument["expression"] for argument in call.get("arguments", ())), *call.get("children", ())]
