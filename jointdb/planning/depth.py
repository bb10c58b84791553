"""Making an order of small steps shallow: each level of the tree costs a loop as much as a couple of thousand rows."""

from collections.abc import Sequence

from jointdb.planning.plan import NOTHING, Shape, Space
from jointdb.planning.tree import Pairs, Tree, size_of

_SMALL_STEP = 600
"""The products in a step that a rotation may make."""
_FEWEST_STEPS = 12
"""A shorter chain runs in less time than a tree, whose loop needs more joins."""
_MOST_VARIABLES = 4_000
"""Every node of a tree takes some bits for each."""


def shallower(shapes: Sequence[Shape], space: Space, outputs: frozenset[int], pairs: Pairs) -> Pairs:
    """Where (A x B) x C waits on a deep A, have B x C done meanwhile. A chain of n steps ends up log n deep."""
    if len(pairs) < _FEWEST_STEPS or len(NOTHING.union(*[shape.scope for shape in shapes])) > _MOST_VARIABLES:
        return pairs
    tree = Tree(shapes, space, outputs, pairs)
    children, scope, depth = tree.children, tree.scope, [0] * len(tree.children)
    for top in range(len(shapes), len(children)):
        path = [top]
        while True:
            deep, c = _deeper_first(children[node := path[-1]], depth)
            if depth[deep] < depth[c] + 2:
                break
            a, b = _deeper_first(children[deep], depth)
            joint = (scope[b] | scope[c]) & (scope[a] | scope[node])
            if depth[a] == depth[b] or max(size_of(scope[b] | scope[c]), size_of(scope[a] | joint)) > _SMALL_STEP:
                break
            children[node], children[deep], scope[deep] = (a, deep), (b, c), joint
            path.append(deep)
        for node in reversed(path):
            depth[node] = 1 + max(depth[children[node][0]], depth[children[node][1]])
    return tree.pairs()


def _deeper_first(pair: tuple[int, int], depth: Sequence[int]) -> tuple[int, int]:
    return pair if depth[pair[0]] >= depth[pair[1]] else (pair[1], pair[0])
