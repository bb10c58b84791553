"""Shell completion of models, variables and states."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import click
from click.shell_completion import BashComplete, CompletionItem, add_completion_class, split_arg_string

import jointdb
from jointdb.cli.opening import DEFAULT_STORE
from jointdb.formats import looks_like_path

_BASH = """\
%(complete_func)s() {
    local kind text
    COMPREPLY=()
    while IFS=, read -r kind text; do
        case $kind in
            file) compopt -o default ;;
            dir) compopt -o dirnames ;;
            *) COMPREPLY+=("$text"); [[ $text == *[=:] ]] && compopt -o nospace ;;
        esac
    done < <(env TYPED_LINE="${COMP_LINE:0:COMP_POINT}" TYPED_WORD="$2" %(complete_var)s=bash_complete %(prog_name)s)
    return 0
}
complete -o nosort -F %(complete_func)s %(prog_name)s
"""


@add_completion_class
class _Bash(BashComplete):
    """Bash breaks words at "=" and ":", which defeats Click's own script on VAR=STATE. This one reads the line."""

    source_template = _BASH

    def complete(self) -> str:
        line, word = os.environ.get("TYPED_LINE", ""), os.environ.get("TYPED_WORD", "")
        # The extra letter makes a last word even of nothing.
        *before, last = split_arg_string(f"{line}x")
        typed = last[:-1]
        quote = line.removesuffix(word)[-1:]
        # Bash replaces only `word`, so an answer must leave out what comes before that.
        value = typed.partition("=")[2] if typed.startswith("-") and "=" in typed else typed
        kept = len(value) - len(word if quote == "'" else re.sub(r"\\(.)|['\"]", r"\1", word))
        items = self.get_completions(before[1:], typed)
        return "\n".join(f"{item.type},{_for_bash(item.value[max(kept, 0) :], quote)}" for item in items)


def _for_bash(text: str, quote: str) -> str:
    r"""Text that bash will read back as it is, inside this quote if it is one.

    >>> print(_for_bash("a $(b)", " "), _for_bash("a $(b)", '"'), _for_bash("it's", "'"))
    a\ \$\(b\) a \$(b) it'\''s
    """
    if quote == "'":
        text = text.replace("'", r"'\''")
    elif quote == '"':
        text = re.sub(r'(["$`\\])', r"\\\1", text).replace("!", r'"\!"')
    else:
        return re.sub(r"(?!!=)([^\w=:.,/+%@-])", r"\\\1", text)
    # Bash closes the quote itself, unless the text seems to have done so.
    return text + quote if text.endswith(quote) else text


def models(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    if looks_like_path(typed) or typed.startswith("."):
        return [CompletionItem(typed, type="file")]
    try:
        with _store(context) as database:
            return _starting(database.list(), typed)
    except jointdb.JointDBError:
        return []


def variables(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _starting(_states(context), typed)


def findings(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """VAR=STATE: the variables while several fit, and then the states of the one that does."""
    sign = "!=" if "!=" in typed else "="
    ending = ":" if parameter.name == "likelihood" else ""
    model = _states(context)
    if len(starts := _starting((name + sign for name in model), typed)) > 1:
        return starts
    return _starting((f"{name}{sign}{state}{ending}" for name, states in model.items() for state in states), typed)


def _store(context: click.Context) -> jointdb.Database:
    return jointdb.connect(context.meta.get("db", DEFAULT_STORE), read_only=True)


def _states(context: click.Context) -> Mapping[str, tuple[str, ...]]:
    # While an option's value is being completed, Click leaves the arguments before it unassigned.
    model = context.params.get("model") or next(iter(context.args), "")
    try:
        if looks_like_path(model) and Path(model).exists():
            return jointdb.check(model, uniform_priors=True, notify=lambda _: None).network.states
        with _store(context) as database:
            return database[model].states
    except jointdb.JointDBError:
        return {}


def _starting(names: Iterable[str], typed: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names if name.isprintable() and name.lower().startswith(typed.lower())]
