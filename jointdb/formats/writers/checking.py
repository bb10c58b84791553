"""Making sure that what is written loads back as the same model, by reading it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from jointdb.errors import InputError, Notify, ignore
from jointdb.formats.grids.grid import Grid
from jointdb.formats.tables.assembly import Assembly
from jointdb.formats.tables.interpretation import Found, interpret
from jointdb.formats.tables.regions import tables_in
from jointdb.formats.writers.pages import Page, diagram_pages
from jointdb.model.network import Network
from jointdb.model.table import Kind, Table


def plainest[Content](
    network: Network,
    lay_out: Callable[[Table, Network, bool], Page],
    encode: Callable[[Sequence[Page]], Content],
    decode: Callable[[Content], list[Grid]],
    notify: Notify,
) -> tuple[list[Page], Content]:
    """The network's pages and their encoding: plain if those read back the same, and else each marked with what it is.

    A state `Total`, a variable `value` and uneven weights are among the things that a plain table would not keep.
    """
    network = network.without_policies()
    for is_marked in (False, True):
        pages = [lay_out(table, network, is_marked) for table in network.tables]
        pages += diagram_pages(network, is_marked)
        content = encode(pages)
        try:
            again = _read(decode(content))
        except InputError:
            continue
        if _sorted(network).is_same_as(_sorted(again)):
            if is_marked:
                notify('Each table starts with a "# jointdb:" line, which it needs in order to load back exactly.')
            return pages, content
    raise InputError("Tables cannot hold this model's names exactly; shorten them, or remove their control characters.")


def _read(grids: Sequence[Grid]) -> Network:
    found = [Found(table, optional=False) for grid in grids for table in tables_in(grid, ignore)]
    read = interpret(found, [], None, False, ignore)
    if read.problems:
        raise InputError(read.problems)
    return Assembly(None, False, ignore).run(read.drafts, read.unread)[0]


def _sorted(network: Network) -> Network:
    """Variables and tables may come back in another order, even potentials over the same variables."""
    return replace(network, states=dict(sorted(network.states.items())), tables=sorted(network.tables, key=_rank))


def _rank(table: Table) -> tuple[tuple[str, ...], list[tuple[int, Fraction]]]:
    if table.kind is not Kind.POTENTIAL:
        return table.variables, []
    return table.variables, sorted((index, Fraction(weight)) for index, weight in table.weights.items())
