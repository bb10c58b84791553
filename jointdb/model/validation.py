"""Checking that variables and tables make a sound model."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from jointdb.errors import InputError, listing
from jointdb.model.decisions import Decision, decision_problems, stages
from jointdb.model.noisy import check_noisy_size, levels_in
from jointdb.model.table import Kind, States, Table, check_size
from jointdb.model.totals import empty_combinations
from jointdb.model.utilities import utility_problems
from jointdb.model.weights import ZERO, parse_all

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def validate(
    states: States, tables: Sequence[Table], decisions: Mapping[str, Decision], utilities: Mapping[str, Table]
) -> None:
    """Raise InputError with every problem found, or TooLargeError, unless the model is sound."""
    if not states:
        raise InputError("The network has no variables; add at least one.")
    problems = [f"{problem}." for name, own in states.items() for problem in name_problems(name, own)]
    problems += [problem for table in tables for problem in table_problems(table, states)]
    problems += [f"The utility table {name!r} {fault}." for name in utilities if (fault := _name_fault(name))]
    problems += utility_problems(utilities, states) + structure_problems(states, tables, decisions)
    if problems:
        raise InputError(problems)


def name_problems(variable: str, states: Sequence[str]) -> Iterator[str]:
    """What is wrong with the names of a variable and its states."""
    if fault := _name_fault(variable):
        yield f"the variable name {variable!r} {fault}"
    if not states:
        yield f"{variable} has no states; give it at least one"
    for state in states:
        if fault := _name_fault(state):
            yield f"the state {state!r} of {variable} {fault}"
    if len(set(states)) < len(states):
        repeated = [str(state) for state, count in Counter(states).items() if count > 1]
        yield f"{variable} lists the state {listing(repeated)} twice; give each state its own name"


def _name_fault(name: object) -> str | None:
    if not isinstance(name, str):
        return "is not text; pass a str"
    if not name.strip():
        return "is blank; give it a name"
    if name != name.strip():
        return "has spaces around it; remove them"
    return "holds a NUL or a broken character; remove it" if _UNSTORABLE.search(name) else None


def structure_problems(
    states: States, tables: Sequence[Table], decisions: Mapping[str, Decision] | None = None
) -> list[str]:
    """Variables with no table or with two, cycles, and decisions with no option or no order."""
    decisions = decisions or {}
    owners = Counter(name for table in tables if table.kind is not Kind.POTENTIAL for name in table.defines)
    owners.update({name for table in tables if table.kind is Kind.POTENTIAL for name in table.variables})
    owners.update(decisions.keys())
    problems = [
        f"{name} has more than one table; keep one." if owners[name] else f"{name} has no table; add one."
        for name in states
        if owners[name] != 1
    ]
    problems += [problem for name, own in decisions.items() for problem in decision_problems(name, own, states)]
    arrows = {table.variables[-1]: table.parents for table in tables if table.parents}
    try:
        stages(arrows | {name: decision.knows for name, decision in decisions.items()}, decisions)
    except InputError as disorder:
        problems += disorder.problems
    return problems


def table_problems(table: Table, states: States) -> list[str]:
    """What is wrong with one table."""
    title = f"The table over {listing(map(str, table.variables)) or 'no variables'}"
    return [f"{title}: {fault}." for fault in _table_faults(title, table, states)]


def _table_faults(title: str, table: Table, states: States) -> list[str]:
    if unknown := [str(name) for name in table.variables if not states.get(name)]:
        return [f"the network has no states for {listing(unknown)}; declare them"]
    if not table.variables or len(set(table.variables)) < len(table.variables):
        return ["a table needs at least one variable, and each only once"]
    if table.kind is Kind.UTILITY:
        return ["a utility table belongs in the network's `utilities`"]
    sizes = [len(states[name]) for name in table.variables]
    if table.kind is Kind.NOISY:
        check_noisy_size(title, sizes)
        sizes = list(table.kind.axes(sizes))
    check_size(title, sizes, len(table.weights))
    if set(map(type, table.weights)) - {int} or set(map(type, table.weights.values())) - {str}:
        return ["its weights must map row numbers to text"]
    if table.weights and not 0 <= min(table.weights) <= max(table.weights) < math.prod(sizes):
        return [f"its rows must be numbered from 0 to {math.prod(sizes) - 1:,}"]
    good, bad = parse_all(table.weights.values())
    problems = list(bad.values())
    problems += [
        f'the weight "{text}" is not a positive decimal or fraction; leave zero rows out'
        for text, weight in good.items()
        if weight != text or weight == ZERO
    ]
    if table.kind is Kind.NOISY:
        return problems + _noisy_faults(table, *sizes)
    width = math.prod(sizes[len(table.parents) :])
    return problems + [fault for _, fault in empty_combinations(table, states, {row // width for row in table.weights})]


def _noisy_faults(table: Table, rows: int, width: int) -> list[str]:
    try:
        has_levels = sorted(levels_in(table.details)) == list(range(width))
    except ValueError, TypeError, KeyError:
        has_levels = False
    if has_levels and table.parents and len({index // width for index in table.weights}) == rows:
        return []
    return ["a noisy table needs causes, levels and a weight in every row; make it with NoisyOr or NoisyMax"]
