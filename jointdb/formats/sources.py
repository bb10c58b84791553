"""Opening what the user named (folders, files, workbooks, frames) and reading one model from it all."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from jointdb.errors import InputError, Notify, TooLargeError, listing
from jointdb.formats.grids.files import folder_files, is_plainly_no_table, read_grids
from jointdb.formats.grids.frames import declared_orders, frame_grid
from jointdb.formats.io import endings
from jointdb.formats.io.text import check_encoding, is_folder, read_bytes, to_text
from jointdb.formats.reading import Reading, Source, TableSummary, summarise, summarise_decision
from jointdb.formats.tables import decisions, edges, marked, utilities
from jointdb.formats.tables.assembly import Assembly
from jointdb.formats.tables.clutter import without_remarks
from jointdb.formats.tables.diagram import encode_utilities
from jointdb.formats.tables.draft import Draft
from jointdb.formats.tables.headings import named_variable
from jointdb.formats.tables.interpretation import Found, interpret
from jointdb.formats.tables.regions import tables_in
from jointdb.model.network import Network
from jointdb.model.reordering import with_states
from jointdb.model.table import Kind, States, Table
from jointdb.text.lookup import Lookup


def read(
    sources: Sequence[Source],
    *,
    joint: bool = False,
    uniform_priors: bool = False,
    encoding: str | None = None,
    base: Network | None = None,
    notify: Notify,
) -> Reading:
    """Read one valid model from all the sources, or raise InputError with every problem, or TooLargeError.

    With `base`, the tables swap or add to its tables, and the merged network comes back; `base` is not changed.
    """
    opened = _Opened(sources, encoding, notify)
    name = _default_name(sources)
    if len(opened.networks) == 1 and not (opened.grids or opened.problems or base):
        source, title, network = opened.networks[0]
        return Reading(network, name, tuple(_summaries(network, source, title)))
    finished = [draft for source, title, network in opened.networks for draft in _drafts(network, source, title)]
    found = interpret(opened.grids, finished, base, joint, notify)
    problems = opened.problems + found.problems
    if not found.drafts and not problems:
        where = listing(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
        raise InputError(f"Found no probability tables in {where or 'what was given'}; name a table or a network file.")
    try:
        network, summaries = Assembly(base, uniform_priors, notify).run(found.drafts, opened.unread + found.unread)
    except InputError as error:
        raise InputError(problems + error.problems) from None
    return Reading(_in_order(network, opened.orders), name, tuple(summaries))


def _summaries(network: Network, source: str, title: str) -> list[TableSummary]:
    return [
        *(summarise_decision(source, name, own.knows, network.states) for name, own in network.decisions.items()),
        *(summarise(source, title, table, network.states) for table in network.every_table),
    ]


def _drafts(network: Network, source: str, title: str) -> list[Draft]:
    return [
        *(marked.to_draft(table, network.states, source, title) for table in network.tables),
        *(decisions.to_draft(name, own, network.states, source) for name, own in network.decisions.items()),
        *(utilities.to_draft(name, table, network.states, source) for name, table in network.utilities.items()),
    ]


def read_utilities(
    sources: Sequence[Source], states: States, earlier: Iterable[str], *, encoding: str | None = None, notify: Notify
) -> dict[str, Table]:
    """Utility tables over a model's variables, by name. One that is named like an `earlier` one is spelled so."""
    opened, drafts = _Opened(sources, encoding, notify), []
    problems = opened.problems + [
        f"{source}: it is a network, and no table of utilities." for source, *_ in opened.networks
    ]
    for grid, optional in ((found.grid, found.optional) for found in opened.grids):
        try:
            draft = marked.read(grid)
            if draft is None and (table := without_remarks(grid, notify))[0]:
                draft = utilities.read(grid, *table, states, Lookup(states), notify, assume=not optional)
        except InputError as error:
            problems += error.problems
            continue
        if draft and draft.kind is Kind.UTILITY:
            drafts.append(draft)
        elif optional:
            notify(f"Skipped {grid.source}, which holds no utilities.")
        else:
            problems.append(f'{grid.source}: found no column of utilities; give it the heading "utility", or "cost".')
    if problems or not drafts:
        raise InputError(problems or 'Found no table with a column headed "utility" or "cost"; name one.')
    # These tables are never stored, so one may be named like a variable.
    drafts = [replace(draft, name=f"{draft.name} (utility)") if draft.name in states else draft for draft in drafts]
    return {name: table for name, (_, table) in encode_utilities(drafts, states, earlier).items()}


def read_structure(source: object, *, encoding: str | None = None, notify: Notify) -> Network:
    """The network of an edge list, which has no states or weights; or else the model at a path.

    An edge list is a file, a data frame, a query's result, or (parent, child) pairs.
    """
    if not isinstance(source, str | os.PathLike):
        return edges.from_python(source)
    return edges.from_file(source, encoding, notify) or read([source], encoding=encoding, notify=notify).network


def _in_order(network: Network, orders: Mapping[str, Sequence[str]]) -> Network:
    """The network, in which a variable is ordered if a frame gave all its states as ordered categories."""
    states = {
        name: tuple(state for state in orders[name] if state in own)
        for name, own in network.states.items()
        if set(own) <= set(orders.get(name, ()))
    }
    return replace(with_states(network, states), ordered=network.ordered | states.keys())


def _default_name(sources: Sequence[Source]) -> str | None:
    """One file's or folder's name; or, for several files, that of the folder which holds them all."""
    paths = [Path(os.path.normpath(Path(each).absolute())) for each in sources if isinstance(each, str | os.PathLike)]
    if not paths or len(paths) < len(sources):
        return None
    if len(paths) == 1:
        return (paths[0].name if is_folder(paths[0]) else endings.split_ending(paths[0].name)[0]) or None
    if len({path.parent for path in paths}) > 1:
        return None
    return paths[0].parent.name or None


class _Opened:
    """The grids and networks in the sources, and the problems with those that would not open."""

    def __init__(self, sources: Sequence[Source], encoding: str | None, notify: Notify) -> None:
        if encoding is not None:
            check_encoding(encoding)
        self.encoding = encoding
        self.notify = notify
        self.grids: list[Found] = []
        self.networks: list[tuple[str, str, Network]] = []
        self.orders: dict[str, tuple[str, ...]] = {}
        self.problems: list[str] = []
        self.unread: list[str] = []
        for source in sources:
            self.add(source)

    def add(self, source: Source, name: str | None = None, optional: bool = False) -> None:
        try:
            if isinstance(source, str | os.PathLike):
                self._add_path(Path(source), name, optional)
            elif isinstance(source, Mapping) and name is None:
                for key, value in source.items():
                    self.add(value, str(key))
            else:
                self.grids.append(Found(frame_grid(source, name), optional=False))
                self.orders |= declared_orders(source)
        except InputError as error:
            self.problems += error.problems
            stem = endings.split_ending(Path(source).name)[0] if isinstance(source, str | os.PathLike) else ""
            self.unread.append(named_variable(name or stem))

    def _add_path(self, path: Path, name: str | None, optional: bool) -> None:
        ending = endings.split_ending(path.name)[1]
        try:
            path.stat()
        except OSError, ValueError:
            raise InputError(f"{path}: there is no such file or folder, or it cannot be reached.") from None
        if path.is_dir():
            self._add_folder(path)
        elif ending in endings.NETWORKS:
            self._add_network(path, ending)
        elif ending in endings.TABLES:
            self._add_tables(path, name, optional)
        else:
            known = ", ".join([*endings.TABLES, *endings.NETWORKS])
            raise InputError(f"{path}: its ending does not say what it holds; give it one of {known}.")

    def _add_network(self, path: Path, ending: str) -> None:
        module = import_module(f"jointdb.formats.networks.{endings.NETWORKS[ending]}")
        data, source = read_bytes(path), str(path)
        if endings.NETWORKS[ending] in endings.XML_MODULES:
            network = module.read(data, source, self.notify)
        else:
            text = to_text(data, source, self.encoding, self.notify)
            network = module.read(text.replace("\r\n", "\n").replace("\r", "\n"), source, self.notify)
        self.networks.append((source, module.TITLE, network))

    def _add_folder(self, folder: Path) -> None:
        tables, rest = folder_files(folder)
        networks = [path for path in rest if endings.split_ending(path.name)[1] in endings.NETWORKS]
        if not tables and len(networks) == 1:
            rest.remove(networks[0])
            self.add(networks[0])
        if rest:
            self.notify(f"Skipped {listing(path.name for path in rest)} in {folder}: only table files are read there.")
        for path in tables:
            self.add(path, optional=True)

    def _add_tables(self, path: Path, name: str | None, optional: bool) -> None:
        try:
            grids = read_grids(path, self.encoding, self.notify)
        except TooLargeError:
            if not (optional and is_plainly_no_table(path, encoding=self.encoding)):
                raise
            self.notify(f"Skipped {path}, which holds no probabilities.")
            return
        if name is not None and len(grids) == 1:
            grids = [replace(grids[0], name=name)]
        tables = [table for grid in grids for table in tables_in(grid, self.notify)]
        self.grids += [Found(table, optional or len(tables) > 1) for table in tables]
