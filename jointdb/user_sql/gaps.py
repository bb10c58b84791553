"""Gaps in a table that is joined to a joint. SQL drops their probability without a word."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jointdb.errors import listing
from jointdb.inference.context import Context
from jointdb.model.catalog import Catalog, Variable
from jointdb.sql.text import identifier, state_at, string
from jointdb.text.identifiers import fold
from jointdb.user_sql import joint
from jointdb.user_sql.analysis import Analysis
from jointdb.user_sql.comparisons import Match
from jointdb.user_sql.conditions import narrow, states_left

_MOST_STRAYS = 200
_MOST_GAPS = 1_000
_LOSS = "so sums over its columns leave out that probability."


class Join(NamedTuple):
    """How a query uses one table of the user's."""

    matches: list[Match]
    keys: list[str]
    """Its other columns that the query groups by or picks a value of."""


def joins_of(analysis: Analysis) -> Iterator[Join]:
    by_table: dict[int, dict[Variable, Match]] = defaultdict(dict)
    for match in analysis.comparisons.matches:
        by_table[id(match.origin.reference)][match.variable] = match
    for table, matches in by_table.items():
        keys = {key.column for key in analysis.comparisons.keys if id(key.reference) == table}
        yield Join(list(matches.values()), sorted(keys - {match.origin.column for match in matches.values()}))


def notices(analysis: Analysis, context: Callable[[Catalog], Context], join: Join, other_side: str) -> Iterator[str]:
    """Name what the `other_side` of a join, a SELECT, has no row for, though the query wants it."""
    for match in join.matches:
        yield from _missing_states(analysis, match, other_side)
    if len(join.matches) + len(join.keys) > 1:
        yield from _missing_combinations(analysis, context, join, other_side)


def _missing_states(analysis: Analysis, match: Match, other_side: str) -> Iterator[str]:
    variable, origin = match
    theirs = f"SELECT DISTINCT {identifier(origin.column)} AS theirs FROM ({other_side})"
    rows = analysis.fetch(
        f"SELECT n, CAST(theirs AS VARCHAR) FROM ({_states(variable)}) FULL JOIN ({theirs}) ON ours = theirs "
        f"WHERE n IS NULL OR theirs IS NULL ORDER BY n NULLS LAST, 2 ASC LIMIT {len(variable.states) + _MOST_STRAYS}"
    )
    unmatched = {position for position, _ in rows if position is not None}
    wanted = _wanted(analysis, variable) if unmatched else []
    if lost := [string(variable.states[position]) for position in wanted if position in unmatched]:
        strays = [string(value) for _, value in rows if value is not None]
        remark = f" It has {listing(strays, 3)}, which {variable.name} does not." if strays else ""
        yield f"The join finds no row of {origin.table} for {variable.name} = {listing(lost)}, {_LOSS}{remark}"


def _missing_combinations(
    analysis: Analysis, context: Callable[[Catalog], Context], join: Join, other_side: str
) -> Iterator[str]:
    variables = [match.variable for match in join.matches]
    if not (gaps := analysis.fetch(_gaps_sql(join, other_side))):
        return
    wanted = [_wanted(analysis, variable) for variable in variables]
    possible = _possible(analysis, context, variables)
    lost = []
    for gap in gaps:
        positions, keys = gap[: len(variables)], gap[len(variables) :]
        if all(position in own for position, own in zip(positions, wanted, strict=True)) and possible(positions):
            parts = [f"{key} = {string(str(value))}" for key, value in zip(join.keys, keys, strict=True)]
            parts += [f"{v.name} = {string(v.states[at])}" for v, at in zip(variables, positions, strict=True)]
            lost.append(f"({', '.join(parts)})")
    if lost:
        yield f"The join finds no row of {join.matches[0].origin.table} for {listing(lost, 3)}, {_LOSS}"


def _gaps_sql(join: Join, other_side: str) -> str:
    """The combinations of its own values that a table lacks: the states' positions, and then the keys.

    A table that has most of them is taken to need them all. One of cases, or one that sorts states into groups, has
    at most half, and gives no rows here.
    """
    columns, source = [], f"({other_side}) AS theirs"
    for at, (variable, origin) in enumerate(join.matches):
        columns.append(f"s{at}.n")
        source += f" JOIN ({_states(variable)}) AS s{at} ON s{at}.ours = theirs.{identifier(origin.column)}"
    columns += [f"theirs.{identifier(key)}" for key in join.keys]
    names = [f"c{at}" for at in range(len(columns))]
    states, keys = names[: len(join.matches)], ", ".join(names[len(join.matches) :])
    axes = [f"(SELECT DISTINCT {axis} FROM _present)" for axis in filter(None, [*states, keys])]
    size = " * ".join(f"(SELECT CAST(count(*) AS DOUBLE) FROM {axis})" for axis in axes)
    is_mostly_full = f"2 * (SELECT count(*) FROM _present) > {size}"
    # The test is on each axis, so that a sparse table's combinations are never listed.
    every = ", ".join(f"(FROM {axis} WHERE {is_mostly_full})" for axis in axes)
    return (
        f"WITH _present({', '.join(names)}) AS MATERIALIZED (SELECT DISTINCT {', '.join(columns)} FROM {source}) "
        f"FROM {every} EXCEPT FROM _present ORDER BY ALL LIMIT {_MOST_GAPS}"
    )


def _states(variable: Variable) -> str:
    return f"SELECT n, {state_at(variable, 'n')} AS ours FROM system.main.range({len(variable.states)}) AS t(n)"


def _wanted(analysis: Analysis, variable: Variable) -> list[int]:
    """The positions of the states that the query's conditions let through."""
    tests = [test for tested, test in analysis.comparisons.filters if tested == variable]
    return states_left(analysis.fetch, variable, analysis.uses, tests)


def _possible(
    analysis: Analysis, context: Callable[[Catalog], Context], variables: Sequence[Variable]
) -> Callable[[tuple[int, ...]], bool]:
    """Whether states, by position, occur together in a joint that the query reads."""
    uses = [use for use in analysis.uses if set(variables) <= set(use.catalog.variables)]
    found = set()
    for use in uses:
        own, kept = context(use.catalog), [use.catalog.positions[variable.name] for variable in variables]
        stand_in = joint.reduced(own, sorted(kept), narrow(analysis.fetch, use)[1], use.cut)
        columns = [variable.column for variable in variables]
        rows = f"SELECT {', '.join(map(identifier, columns))} FROM ({stand_in.sql(set(map(fold, columns)))})"
        found |= {tuple(map(Variable.position, variables, row, strict=True)) for row in own.engine.fetch(rows)}
    return lambda positions: positions in found or not uses
