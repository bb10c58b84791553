"""Checking the arguments of the public functions, so that a wrong type or a wrong pair gets a plain message."""

import functools
import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, NamedTuple, cast, get_args, get_origin

from jointdb.errors import ArgumentError, option
from jointdb.text.values import is_several


class _Expected(NamedTuple):
    words: str
    fits: Callable[[Any], bool]
    plain: Callable[[Any], Any] = lambda value: value
    """Makes the annotated type of a value that fits, such as a NumPy integer."""


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


_EXPECTED: dict[Any, _Expected] = {
    NoneType: _Expected("None", lambda value: value is None),
    bool: _Expected("True or False", lambda value: not is_several(value) and value in (None, False, True), bool),
    int: _Expected("a whole number", lambda value: _is_number(value) and value % 1 == 0, int),
    float: _Expected("a number", _is_number),
    str: _Expected("text", lambda value: isinstance(value, str)),
    os.PathLike: _Expected("a path", lambda value: isinstance(value, os.PathLike)),
    Mapping: _Expected("a mapping", lambda value: hasattr(value, "items")),
    Iterable: _Expected("a list", is_several),
    Callable: _Expected("a function", callable),
}
_NAME = _Expected("text", lambda value: isinstance(value, numbers.Integral) and not isinstance(value, bool), str)
"""A whole number will do for a name, as the variables of a UAI file are numbered."""


def checked[Function: Callable[..., Any]](function: Function) -> Function:
    """Check each argument whose annotation is made of the types above. Others are left to the function."""
    expectations = functools.cache(lambda: _expectations(function))
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]

    @functools.wraps(function)
    def call(*values: Any, **keywords: Any) -> Any:
        def plain(name: str, value: Any) -> Any:
            choices = expectations().get(name)
            return _plain(function.__name__, name, value, choices) if choices else value

        named = map(plain, positional, values, strict=False)
        return function(*named, *values[len(positional) :], **{name: plain(name, v) for name, v in keywords.items()})

    return cast(Function, call)


def checked_methods[Class: type](owner: Class) -> Class:
    """Apply `checked` to each public method."""
    for name, member in list(vars(owner).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(owner, name, checked(member))
    return owner


def at_most_one(**given: object) -> None:
    """Refuse options that exclude each other. One that is None or False was not given."""
    if len(chosen := [name for name, value in given.items() if value is not None and value is not False]) > 1:
        spelled = [option(name, given[name] is True or None) for name in chosen]
        raise ArgumentError(f"{' and '.join(spelled)} do not go together; choose one.")


def _expectations(function: Callable[..., Any]) -> dict[str, list[_Expected]]:
    found = {}
    for name, annotation in function.__annotations__.items():
        members = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        kinds = [get_origin(member) or member for member in members]
        if all(kind in _EXPECTED for kind in kinds):
            found[name] = [_EXPECTED[kind] for kind in kinds]
            if str in kinds and os.PathLike not in kinds:
                found[name].append(_NAME)
    return found


def _plain(function: str, name: str, value: Any, choices: list[_Expected]) -> Any:
    for choice in choices:
        if choice.fits(value):
            return choice.plain(value)
    wanted = " or ".join(dict.fromkeys(choice.words for choice in choices if choice.words != "None"))
    shown = repr(value) if isinstance(value, str | numbers.Number | None) else f"a {type(value).__name__}"
    raise ArgumentError(f"{function}() needs {wanted} for {name}, and was given {shown:.60}.")
