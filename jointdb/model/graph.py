"""Graphs of variables: putting parents first, and leaving out loops."""

from collections.abc import Hashable, Iterable, Mapping

from jointdb.errors import InputError


def topological_order[Node: Hashable](parents: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """The variables, each after its parents and otherwise in the given order. A cycle is an InputError that shows it.

    A parent that is not a key has no parents of its own.

    >>> topological_order({"Wet": ["Rain", "Hose"], "Hose": ["Rain"]})
    ['Rain', 'Hose', 'Wet']
    """
    done: dict[Node, None] = {}
    for start in parents:
        # The path from `start` up to the variable in hand, each with the parents still to visit.
        path = {start: iter(parents[start])}
        stack = [start]
        while stack:
            parent = next(path[stack[-1]], None)
            if parent is None:
                del path[stack[-1]]
                done[stack.pop()] = None
            elif parent in path:
                raise InputError(
                    _cycle_message([str(node) for node in (parent, *reversed(stack[stack.index(parent) :]))])
                )
            elif parent not in done:
                path[parent] = iter(parents.get(parent, ()))
                stack.append(parent)
    return list(done)


def without_loops[Node: Hashable](links: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """The links that close no loop with earlier ones, whichever way they point.

    >>> without_loops([(1, 2), (3, 2), (1, 3), (3, 4)])
    [(1, 2), (3, 2), (3, 4)]
    """
    parts: dict[Node, set[Node]] = {}
    kept = []
    for one, other in links:
        if other not in (part := parts.get(one, {one})):
            kept.append((one, other))
            part |= parts.get(other, {other})
            parts |= dict.fromkeys(part, part)
    return kept


def _cycle_message(cycle: list[str]) -> str:
    shown = cycle if len(cycle) <= 30 else [*cycle[:15], "...", *cycle[-14:]]
    return f"The variables form a cycle: {' -> '.join(shown)}. Remove one of these dependencies."
