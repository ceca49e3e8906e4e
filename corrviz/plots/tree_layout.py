"""Shrink a search tree to a size that can be drawn, and lay it out."""

import heapq
import math
from collections.abc import Sequence

from corrviz.formula import OPERATORS
from corrviz.search.task import Node

_LEAST_ROOM = 4  # width in leaves of a node with children, so a lone path is not crowded


def summarise(nodes: Sequence[Node], most: int) -> list[Node]:
    """Keep about `most` nodes, and count the others by state under their nearest kept ancestor.

    Paths to formulas found are kept first, then the nodes with the highest bounds. Parents must
    come before their children.
    """
    if len(nodes) <= most:
        return list(nodes)
    leads_to_find = [node.state == "found" and node.size == 1 for node in nodes]
    children: list[list[int]] = [[] for _ in nodes]
    for at in reversed(range(len(nodes))):
        if (parent := nodes[at].parent) >= 0:
            leads_to_find[parent] |= leads_to_find[at]
            children[parent].append(at)

    def priority(at: int) -> tuple[bool, bool, float, int]:
        node = nodes[at]
        bound = math.inf if math.isnan(node.bound) else node.bound
        return node.parent >= 0, not leads_to_find[at], -bound, at

    queue = sorted(priority(at) for at, node in enumerate(nodes) if node.parent < 0)
    kept: set[int] = set()
    while queue and len(kept) < most:
        at = heapq.heappop(queue)[-1]
        kept.add(at)
        for child in children[at]:
            heapq.heappush(queue, priority(child))

    listed: list[Node] = []
    places, summaries = {-1: -1}, {}
    for at, node in enumerate(nodes):
        parent = places[node.parent]
        if at in kept and (node.condition >= 0 or parent < 0 or children[at]):
            places[at] = len(listed)
            listed.append(node._replace(parent=parent))
            continue
        places[at] = parent
        if (parent, node.state) not in summaries:
            summaries[parent, node.state] = len(listed)
            listed.append(Node(parent, node.type, -1, "", node.state, node.bound, 0))
        summary = listed[place := summaries[parent, node.state]]
        listed[place] = summary._replace(
            size=summary.size + node.size, bound=max(summary.bound, node.bound)
        )
    return listed


def lay_out(nodes: Sequence[Node]) -> tuple[list[float], list[int]]:
    """Return each node's place across, from 0 to 1, and its depth. Parents come first.

    Siblings share their parent's width by a power of their sizes, so that a small subtree beside
    a huge one stays visible. The types' trees always stand in the same order.
    """
    parents, types = [node.parent for node in nodes], list(OPERATORS)
    ranks = [types.index(node.type) if node.parent < 0 else len(types) for node in nodes]
    leaves = [0.0] * len(parents)
    for at in reversed(range(len(parents))):
        leaves[at] = max(leaves[at], _LEAST_ROOM) if leaves[at] else 1.0
        if parents[at] >= 0:
            leaves[parents[at]] += leaves[at]
    shares = [n ** (0.5 if parent < 0 else 0.9) for n, parent in zip(leaves, parents, strict=True)]
    shared_out: dict[int, float] = {}
    for parent, share in zip(parents, shares, strict=True):
        shared_out[parent] = shared_out.get(parent, 0) + share
    free, width, depth = {-1: 0.0}, {-1: 1.0}, {-1: -1}
    across = [0.0] * len(parents)
    for at in sorted(range(len(parents)), key=ranks.__getitem__):
        parent = parents[at]
        free[at], width[at] = free[parent], width[parent] * shares[at] / shared_out[parent]
        free[parent] += width[at]
        depth[at] = depth[parent] + 1
        across[at] = free[at] + width[at] / 2
    return across, [depth[at] for at in range(len(parents))]
