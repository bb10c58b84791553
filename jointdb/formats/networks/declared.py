"""From the variables and tables that a Bayesian network file declares to a valid network."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from jointdb.errors import InputError, Notify, TooLargeError, listing
from jointdb.limits import MAX_NETWORK_ROWS
from jointdb.model.decisions import Decision
from jointdb.model.network import Network
from jointdb.model.table import Kind, States, Table, check_size, describe_row
from jointdb.model.totals import Rule, judge
from jointdb.model.utilities import parse_utility
from jointdb.model.validation import name_problems, structure_problems
from jointdb.model.weights import ZERO, NumberError, parse_all
from jointdb.text.lookup import Lookup

_MOST_BAD_NUMBERS = 10
_MOST_WORDS_REGROUPED = 100


class Role(StrEnum):
    CHANCE = "chance"
    DECISION = "decision"
    UTILITY = "utility"


@dataclass(frozen=True)
class DeclaredVariable:
    """A variable, or a utility node, whose states are not read. `place` is the file, and the line if it is known."""

    place: str
    name: str
    states: tuple[str, ...]
    role: Role = Role.CHANCE


@dataclass(frozen=True)
class DeclaredTable:
    """A declared table: the parents, then the child.

    `numbers` is called once the table is known to be of a fair size. It gets the variables' states, in order, and gives
    every number with the last variable varying fastest, or raises InputError with problems that lack the place.
    For a noisy table it gives the table itself. A utility node counts as having one state, and a
    decision's numbers are never asked for.
    """

    place: str
    variables: tuple[str, ...]
    numbers: Callable[[States], Sequence[str] | Table]
    is_noisy: bool = False


def unsupported(place: str, kind: str, name: str) -> str:
    """The problem with a node that is not a discrete chance node, a decision or a utility."""
    article = "an" if kind.startswith(("a", "e", "i", "o")) else "a"
    return f"{place}: {name} is {article} {kind} node; only discrete nodes can be read, so remove or convert it."


def counted(place: str, name: str, states: Sequence[str], count: int) -> DeclaredVariable:
    """A variable that also declares how many states it has."""
    if len(states) != count:
        raise InputError(f"{place}: {name} declares {count} states and lists {len(states)}; make them agree.")
    return DeclaredVariable(place, name, tuple(states))


def read_each[Part, Read](read: Callable[[Part], Read], parts: Iterable[Part]) -> list[Read]:
    """Read all the parts of a file, or raise one InputError with the problems of all."""
    results, problems = [], []
    for part in parts:
        try:
            results.append(read(part))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return results


def spaced_names(place: str, words: Sequence[str], known: Lookup) -> list[str]:
    """The names in a list that has only spaces between them. pgmpy writes names that hold spaces there too.

    >>> spaced_names("", "Sea depth Sea".split(), Lookup(["Sea", "Sea depth"]))
    ['Sea depth', 'Sea']
    """
    if len(words) > _MOST_WORDS_REGROUPED:
        return list(words)
    readings: list[list[list[str]]] = [[[]]]  # Up to two for the first word, the first two words, and so on.
    for end in range(1, len(words) + 1):
        endings = ((start, " ".join(words[start:end])) for start in range(end) if readings[start])
        longer = [[*names, last] for start, last in endings if known.find(last) for names in readings[start]]
        readings.append(longer[:2])
    if len(readings[-1]) > 1:
        first, second = map(listing, readings[-1])
        raise InputError(f"{place}: the parents may be ({first}) or ({second}); save the network as BIF or XMLBIF.")
    return readings[-1][0] if readings[-1] else list(words)


def build(
    source: str,
    variables: Sequence[DeclaredVariable],
    definitions: Sequence[DeclaredTable],
    notify: Notify,
    rule: Rule = Rule.PROBABILITIES,
) -> Network:
    """The network, or an InputError with all its problems."""
    states = _declare(source, variables)
    names = Lookup(states)
    problems: list[str] = []
    scopes = []
    for definition in definitions:
        found = [names.find(name) for name in definition.variables]
        if unknown := [name for name, known in zip(definition.variables, found, strict=True) if known is None]:
            problems.append(f"{definition.place}: a table names {listing(unknown)}, which is not declared; declare it.")
        elif len(set(found)) < len(found):
            problems.append(f"{definition.place}: the table of {found[-1]} names a variable twice; name each once.")
        else:
            scopes.append((definition, {name: states[name] for name in found if name}))
    resolved = not problems
    decisions = {variable.name: Decision() for variable in variables if variable.role is Role.DECISION}
    utilities = [variable.name for variable in variables if variable.role is Role.UTILITY]
    problems += _diagram_problems(source, [tuple(scope) for _, scope in scopes], decisions, utilities)
    for *knows, name in (scope for _, scope in scopes if list(scope)[-1] in decisions):
        decisions[name] = Decision(tuple(knows))
    scopes = [(definition, scope) for definition, scope in scopes if list(scope)[-1] not in decisions]
    check_sizes(
        source, [(list(scope), [len(own) for own in scope.values()]) for each, scope in scopes if not each.is_noisy]
    )
    tables, worths = [], {}
    notices: list[str] = []
    for definition, scope in scopes:
        child = list(scope)[-1]
        place, kind = f"{definition.place}, table of {child}", Kind.UTILITY if child in utilities else Kind.CONDITIONAL
        try:
            given = definition.numbers(scope)
            table, notice = (given, None) if isinstance(given, Table) else tabulate(kind, scope, given, rule)
            notices += [f"{place}: {notice}"] if notice else []
        except InputError as error:
            problems += [f"{place}: {problem}." for problem in error.problems]
            table = Table(Kind.CONDITIONAL, tuple(scope), {})
        if kind is Kind.UTILITY:
            worths[child] = table
        else:
            tables.append(table)
    states = {name: own for name, own in states.items() if name not in utilities}
    if resolved:
        problems += [f"{source}: {problem}" for problem in structure_problems(states, tables, decisions)]
    if problems:
        raise InputError(problems)
    if notices:
        notify(notices[0] + (f" (as in {len(notices) - 1:,} more tables)." if notices[1:] else "."))
    return Network(states, tables, decisions=decisions, utilities=worths)


def _diagram_problems(
    source: str, scopes: Sequence[tuple[str, ...]], decisions: Iterable[str], utilities: Sequence[str]
) -> list[str]:
    counts = Counter(scope[-1] for scope in scopes)
    problems = [
        f"{source}: {name} has more than one table; keep one." for name in (*decisions, *utilities) if counts[name] > 1
    ]
    problems += [f"{source}: the utility node {name} has no table; add one." for name in utilities if not counts[name]]
    return problems + [
        f"{source}: the utility node {parent} is a parent of {child}; utilities only add up, so remove that link."
        for *parents, child in scopes
        for parent in parents
        if parent in utilities
    ]


def _declare(source: str, variables: Sequence[DeclaredVariable]) -> dict[str, tuple[str, ...]]:
    states: dict[str, tuple[str, ...]] = {}
    problems = []
    if all(variable.role is Role.UTILITY for variable in variables):
        problems.append(f"{source}: the file declares no variables; check that it is a network file.")
    for variable in variables:
        if variable.name in states:
            problems.append(f"{variable.place}: {variable.name} is declared twice; keep one.")
        own = states[variable.name] = (Role.UTILITY,) if variable.role is Role.UTILITY else variable.states
        problems += [f"{variable.place}: {problem}." for problem in name_problems(variable.name, own)]
    if problems:
        raise InputError(problems)
    return states


def check_sizes(source: str, scopes: Sequence[tuple[Sequence[str], Sequence[int]]]) -> None:
    """Refuse full tables (their variables, and those variables' sizes) that are too large, alone or together."""
    for variables, sizes in scopes:
        check_size(f"{source}: the table over {listing(variables)}", sizes)
    rows = sum(math.prod(sizes) for _, sizes in scopes)
    if rows > MAX_NETWORK_ROWS:
        raise TooLargeError(f"{source}: its tables have {rows:,} rows in all, and the limit is {MAX_NETWORK_ROWS:,}.")


def tabulate(kind: Kind, scope: States, numbers: Sequence[str], rule: Rule) -> tuple[Table, str | None]:
    """The table that lists `numbers` over `scope`, and any notice about it. Problems are raised without their place."""
    variables = tuple(scope)
    check_count(numbers, math.prod(map(len, scope.values())))
    if kind is Kind.UTILITY:
        return _utility_table(variables[:-1], scope, numbers), None
    good, bad = parse_all(numbers)
    if bad:
        first = list(bad)[:_MOST_BAD_NUMBERS]
        raise InputError([f"for {describe_row(numbers.index(text), variables, scope)}, {bad[text]}" for text in first])
    positive = {text: weight for text, weight in good.items() if weight != ZERO}
    table = Table(kind, variables, {index: positive[text] for index, text in enumerate(numbers) if text in positive})
    width = len(scope[variables[-1]])
    verdict = judge(table, scope, rule, lambda index: numbers[index * width : (index + 1) * width])
    if verdict.faults:
        raise InputError([fault for _, fault in verdict.faults])
    return table, verdict.notice


def _utility_table(variables: tuple[str, ...], states: States, numbers: Sequence[str]) -> Table:
    parsed = {}
    for text in dict.fromkeys(numbers):
        try:
            parsed[text] = parse_utility(text)
        except NumberError as error:
            raise InputError(f"for {describe_row(numbers.index(text), variables, states)}, {error}") from None
    return Table(Kind.UTILITY, variables, {row: parsed[text] for row, text in enumerate(numbers)})


def check_count(entries: Sequence[str], expected: int, what: str = "numbers") -> None:
    """Refuse a list of the wrong length."""
    if len(entries) != expected:
        raise InputError(f"found {len(entries):,} {what} where the states call for {expected:,}; correct the list")


def split_numbers(text: str) -> list[str]:
    """The numbers in a list, which may have commas and nested brackets."""
    return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


def certain_rows(positions: Iterable[int], width: int) -> list[str]:
    """The numbers of a deterministic table, from the position of the child's state in each row."""
    return ["1" if state == position else ZERO for position in positions for state in range(width)]


def child_fastest(numbers: Sequence[str], scope: States) -> list[str]:
    """Reorder numbers that were listed with the child varying slowest."""
    sizes = [len(states) for states in scope.values()]
    check_count(numbers, math.prod(sizes))
    combinations = math.prod(sizes[:-1])
    return [number for start in range(combinations) for number in numbers[start::combinations]]
