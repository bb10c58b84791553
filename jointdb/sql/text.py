"""Spelling names and values in DuckDB's SQL, so that users' text stays text."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import batched
from typing import TYPE_CHECKING

from jointdb.model.packing import bit_mask

if TYPE_CHECKING:
    from jointdb.model.catalog import Variable

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_BIGINT_DIGITS, _DECIMAL_DIGITS = 18, 38

_MOST_BRANCHES = 8
"""States. A CASE over so few takes half as long to parse and bind as a list, and loading a model is mostly that."""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def double(number: float) -> str:
    """A literal that is DOUBLE, not DECIMAL, in DuckDB and in Spark.

    >>> double(0.1), double(1e-30)
    ('0.1e0', '1e-30')
    """
    text = repr(float(number))
    return text if "e" in text else text + "e0"


def comment(text: str) -> str:
    """A line comment that no character of `text` can end."""
    return "-- " + "".join(character if character.isprintable() else " " for character in text)


def is_plain_number(text: str) -> bool:
    return _PLAIN_NUMBER.fullmatch(text) is not None


def sql_type(states: Sequence[str]) -> str:
    """A number type when the states are plain numbers, distinct by value; otherwise text.

    >>> sql_type(["9", "10"]), sql_type(["0.5", "12"]), sql_type(["01", "02"]), sql_type(["1.1", "1.10"])
    ('BIGINT', 'DECIMAL(18,1)', 'VARCHAR', 'VARCHAR')
    """
    if not all(map(is_plain_number, states)) or len(set(map(Decimal, states))) < len(states):
        return "VARCHAR"
    whole = max(len(state.lstrip("-").partition(".")[0]) for state in states)
    scale = max(len(state.partition(".")[2]) for state in states)
    if whole + scale <= _BIGINT_DIGITS:
        return f"DECIMAL({_BIGINT_DIGITS},{scale})" if scale else "BIGINT"
    return f"DECIMAL({_DECIMAL_DIGITS},{scale})" if whole + scale <= _DECIMAL_DIGITS else "VARCHAR"


def state_literal(variable: Variable, position: int) -> str:
    state = variable.states[position]
    return string(state) if variable.sql_type == "VARCHAR" else state


def state_list(variable: Variable) -> str:
    """The variable's states as a list of its SQL type."""
    listed = "[" + ", ".join(map(string, variable.states)) + "]"
    return listed if variable.sql_type == "VARCHAR" else f"CAST({listed} AS {variable.sql_type}[])"


def field(packed: str, shift: int, size: int) -> str:
    """The position of one variable's state, out of a packed row."""
    mask = bit_mask(size)
    return f"(({packed} >> {shift}) & {mask})" if shift else f"({packed} & {mask})"


def built_in(operator: str, left: str, right: str) -> str:
    """DuckDB's own operator, whatever macros there are. DuckDB 1.4 cannot read the form `OPERATOR(system.+)`."""
    return f'system."{operator}"({left}, {right})'


def label(variable: Variable, packed: str, shift: int) -> str:
    """One variable's state, out of a packed row. Users' connections run this, so it names DuckDB's own functions."""
    size = len(variable.states)
    if not (1 < size <= _MOST_BRANCHES and variable.sql_type in ("VARCHAR", "BIGINT")):
        shifted = built_in(">>", packed, str(shift)) if shift else packed
        return state_at(variable, built_in("&", shifted, str(bit_mask(size))))
    branches = " ".join(f"WHEN {at << shift} THEN {state_literal(variable, at)}" for at in range(size - 1))
    own_bits = built_in("&", packed, str(bit_mask(size, shift)))
    state = f"CASE {own_bits} {branches} ELSE {state_literal(variable, size - 1)} END"
    return _exactly(variable, state) if variable.sql_type == "VARCHAR" else f"CAST({state} AS BIGINT)"


def state_at(variable: Variable, position: str) -> str:
    """The state at a position that counts from 0, whatever macros and collation the connection has."""
    listed = f"system.list_value({', '.join(map(string, variable.states))})"
    if variable.sql_type != "VARCHAR":
        listed = f"CAST({listed} AS {variable.sql_type}[])"
    return _exactly(variable, f"system.list_extract({listed}, {built_in('+', position, '1')})")


def _exactly(variable: Variable, state: str) -> str:
    is_confusable = len(set(map(_plain_letters, variable.states))) < len(variable.states)
    return f'({state} COLLATE "binary")' if is_confusable else state


def _plain_letters(text: str) -> str:
    """Text as the loosest collation reads it, with no case and no accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(letter)
    )


def balanced(terms: Sequence[str], operator: str) -> str:
    """`terms` joined by an associative operator, bracketed in groups so that long lists do not nest deeply."""
    group = 24
    while len(terms) > group:
        terms = ["(" + f" {operator} ".join(some) + ")" for some in batched(terms, group, strict=False)]
    return f" {operator} ".join(terms)


def indented(sql: str, by: str = "  ") -> str:
    """Indent SQL that holds no user text. (A line break inside a quoted name or state must stay as it is.)"""
    return by + sql.replace("\n", "\n" + by)
