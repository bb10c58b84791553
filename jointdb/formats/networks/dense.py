"""A network as the full, normalised conditional tables that other tools' formats hold."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from itertools import batched

from jointdb.errors import InputError, Notify, TooLargeError, listing
from jointdb.limits import MAX_NETWORK_ROWS, MAX_TABLE_ROWS
from jointdb.model.graph import topological_order
from jointdb.model.network import Network
from jointdb.model.noisy import expanded
from jointdb.model.table import Kind, States, Table, check_size
from jointdb.model.weights import ZERO
from jointdb.text.magnitude import count

_SUMS = Context(prec=40)
_DOUBLE = Context(prec=17)


@dataclass(frozen=True)
class Conditional:
    """The child's distribution for each parent combination, the last parent varying fastest. A decision has none."""

    child: str
    parents: tuple[str, ...]
    rows: list[list[str]]


def held_by(network: Network, title: str, has_diagrams: bool, notify: Notify) -> Network:
    """A diagram as it was stated, for a format that `has_diagrams`; for any other, the network under its policies."""
    if not has_diagrams:
        if network.decisions or network.utilities:
            notify(
                f"{title} has no decisions or utilities, so each decision is written as its best policy, and the "
                "utilities are left out. XDSL, XMLBIF, NET and Netica keep both."
            )
        return replace(network, decisions={}, utilities={})
    if limited := [name for name, decision in network.decisions.items() if decision.barred]:
        raise InputError(
            f"{title} cannot say that the options of {listing(limited)} depend on the situation; export to a folder "
            "or a workbook."
        )
    return network.without_policies()


def utility_rows(table: Table, states: States) -> Conditional:
    """A utility table's numbers, laid out as if its last variable were a child."""
    numbers = [spell(_DOUBLE.plus(to_decimal(table.weights[row]))) for row in range(len(table.weights))]
    *parents, last = table.variables or ("",)
    width = len(states[last]) if last else 1
    return Conditional(last, tuple(parents), [numbers[at : at + width] for at in range(0, len(numbers), width)])


def conditionals(network: Network, title: str, notify: Notify) -> Iterator[Conditional]:
    """One table for each variable, parents first. Joint tables are factored, and noisy ones listed in full."""
    tables = tables_in_order(network, title, notify)
    announce_in_full([table for table in network.tables if table.kind is Kind.NOISY], network.states, title, notify)
    return (conditional(network, table, name) for name, table in tables.items())


def announce_in_full(noisy: Sequence[Table], states: States, title: str, notify: Notify) -> None:
    """Say that these noisy tables are written in full, or refuse if that would be too large."""
    children = [table.variables[-1] for table in noisy]
    rows = [math.prod(len(states[name]) for name in table.variables) for table in noisy]
    if rows and (max(rows) > MAX_TABLE_ROWS or sum(rows) > MAX_NETWORK_ROWS):
        raise TooLargeError(
            f"{title} cannot hold the noisy table of {children[rows.index(max(rows))]} as it is, and the model's noisy "
            f"tables have {count(sum(rows))} rows in full, too many to write. Export to a folder or a workbook."
        )
    if noisy:
        notify(f"{title} cannot hold the noisy table of {listing(children)} as it is, so every row is written out.")


def tables_in_order(network: Network, title: str, notify: Notify) -> dict[str, Table]:
    """Each variable's table, parents first. Potentials are refused."""
    if any(table.kind is Kind.POTENTIAL for table in network.tables):
        raise InputError(
            f"{title} cannot hold the potentials of a Markov network; export to .uai, or to a folder of CSVs."
        )
    owners = {name: table for table in network.tables for name in table.defines}
    for name, decision in network.decisions.items():
        owners[name] = Table(Kind.CONDITIONAL, (*decision.knows, name), {})
    parents = {name: owners[name].variables[: owners[name].variables.index(name)] for name in network.states}
    tables = {name: owners[name] for name in topological_order(parents)}
    for name, table in tables.items():
        if len(table.defines) > 1 and not parents[name]:
            notify(f"{title} has no joint tables, so the one over {listing(table.variables)} is written as a chain.")
    return tables


def conditional(network: Network, table: Table, child: str) -> Conditional:
    """P(child | the table's earlier variables), with its later ones summed out.

    A condition that a joint table makes impossible gets equal probabilities, which no answer depends on.
    """
    if child in network.decisions:
        return Conditional(child, table.parents, [])
    table = expanded(table, network.states)
    sizes = [len(network.states[name]) for name in table.variables]
    position = table.variables.index(child)
    check_size(f"The full table of {child}", sizes[: position + 1])
    width, later = sizes[position], math.prod(sizes[position + 1 :])
    values = {weight: to_decimal(weight) for weight in set(table.weights.values())}
    cells: dict[int, dict[int, Decimal]] = defaultdict(dict)
    for index, weight in table.weights.items():
        combination, state = divmod(index // later, width)
        cells[combination][state] = _SUMS.add(cells[combination].get(state, 0), values[weight])
    even = dict.fromkeys(range(width), Decimal(1))
    rows = [_normalised(cells.get(index, even), width) for index in range(math.prod(sizes[:position]))]
    return Conditional(child, table.variables[:position], rows)


def distribution(weights: Sequence[str]) -> list[str]:
    """Weights as probabilities that other tools read."""
    return _normalised({at: to_decimal(weight) for at, weight in enumerate(weights) if weight != ZERO}, len(weights))


def _normalised(cells: dict[int, Decimal], width: int) -> list[str]:
    total = Decimal(0)
    for value in cells.values():
        total = _SUMS.add(total, value)
    row = ["0.0"] * width
    for state, value in cells.items():
        row[state] = spell(_DOUBLE.divide(value, total))
    return row


def to_decimal(weight: str) -> Decimal:
    """A weight's value: exact, except that a fraction is cut to more digits than any other tool keeps."""
    numerator, _, denominator = weight.partition("/")
    return _SUMS.divide(Decimal(numerator), Decimal(denominator)) if denominator else Decimal(weight)


def spell(value: Decimal) -> str:
    """A number in the form that every tool reads: always with a point, and any exponent after it.

    >>> spell(Decimal(1)), spell(Decimal("1e-400"))
    ('1.0', '1.0e-400')
    """
    digits, mark, exponent = str(value).lower().partition("e")
    return f"{digits if '.' in digits else digits + '.0'}{mark}{exponent}"


def flat(rows: Sequence[Sequence[str]]) -> str:
    """All the numbers, apart by spaces."""
    return " ".join(" ".join(row) for row in rows)


def nested(table: Conditional, states: States, comma: str) -> str:
    """The numbers in brackets, one level for each variable, and a row to a line. `comma` may be empty."""
    parts = [f"({f'{comma} '.join(row)})" for row in table.rows]
    between = f"{comma}\n    "
    for parent in reversed(table.parents):
        parts = [f"({between.join(group)})" for group in batched(parts, len(states[parent]), strict=True)]
    return parts[0]
