"""Shrink a search tree to an outline: one line for each node that matters, children indented."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from corrviz.search.task import Node

_HEAD, _TAIL = 3, 8  # levels that are shown at each end of a long path
_FOUND = 12  # formulas of the list that are always shown


class Line(NamedTuple):
    """One node, at position `at` of the tree; or with `at` of -1, the `hidden` ones by state.

    `parent` is an earlier line or -1, and `skipped` counts the nodes between the two.
    """

    at: int
    parent: int
    depth: int
    skipped: int = 0
    hidden: Counter[str] | None = None


def ancestry(nodes: Sequence[Node], ends: Sequence[int]) -> set[int]:
    """Return some nodes with all those above them."""
    found: set[int] = set()
    for at in ends:
        while at >= 0 and at not in found:
            found.add(at)
            at = nodes[at].parent
    return found


def outline(nodes: Sequence[Node], most: int, focus: int | None = None) -> list[Line]:
    """Return lines for about `most` of a method's nodes, and for its finds; count the others.

    The paths to `focus` and to the best formulas come first, and then the branches nearest their
    ends. By default the focus is the deepest node that was opened. Parents must come before their
    children.
    """
    children: dict[int, list[int]] = {at: [] for at in range(-1, len(nodes))}
    depths = {-1: -1}
    for at, node in enumerate(nodes):
        children[node.parent].append(at)
        depths[at] = depths[node.parent] + 1
    real = [at for at, node in enumerate(nodes) if node.choice or node.parent < 0]
    if focus is None:
        opened = (at for at in real if nodes[at].state == "expanded")
        focus = max(opened, key=depths.__getitem__, default=-1)
    ends = [focus, *(at for at in real if nodes[at].state == "best")]
    listed = [at for at in real if nodes[at].state == "found" and nodes[at].choice]
    # A whole formula takes one line, and one at the end of a path takes many.
    ends += [at for at in listed if nodes[at].choice == "whole"][:_FOUND] or listed[:1]
    paths = ancestry(nodes, [*children[-1], *ends])
    kept = _without_middles(nodes, paths, depths, ends)
    most += sum(nodes[at].state == "part" or nodes[at].choice == "whole" for at in kept)

    def priority(at: int) -> tuple[int, bool, float, int]:
        node = nodes[at]
        bound = 0 if math.isnan(node.bound) else node.bound
        return -depths[at] * (node.parent in near), node.state != "pruned", -bound, at

    near = ancestry(nodes, [focus])
    queue = sorted(priority(at) for at in real if at not in paths and nodes[at].parent in kept)
    while queue and len(kept) < most:
        kept.add(at := heapq.heappop(queue)[-1])
        for child in (child for child in children[at] if nodes[child].choice):
            heapq.heappush(queue, priority(child))

    for parent in list(kept):  # a lone leaf takes no more room than its count would
        rest = [at for at in children[parent] if at not in kept]
        if len(rest) == 1 and nodes[rest[0]].choice and not children[rest[0]]:
            kept.add(rest[0])

    below: dict[int, list[tuple[int, int]]] = {at: [] for at in (-1, *kept)}
    hidden: dict[int, Counter[str]] = {at: Counter() for at in kept}
    above = {-1: -1}  # each node's nearest kept ancestor, or itself
    for at, node in enumerate(nodes):
        parent = above[node.parent]
        above[at] = at if at in kept else parent
        if at in kept:
            below[parent].append((at, depths[at] - depths[parent] - 1))
        elif at not in paths:
            hidden[parent][node.state] += node.size

    lines: list[Line] = []

    def add(at: int, parent: int, depth: int, skipped: int) -> None:
        lines.append(Line(at, parent, depth, skipped))
        own = len(lines) - 1
        for child, between in below[at]:
            add(child, own, depth + 1, between)
        if hidden[at]:
            lines.append(Line(-1, own, depth + 1, hidden=hidden[at]))

    for root, _ in below[-1]:
        add(root, -1, 0, 0)
    return lines


def _without_middles(
    nodes: Sequence[Node], paths: set[int], depths: dict[int, int], ends: list[int]
) -> set[int]:
    """Leave out the middle of each long path."""
    kept = {at for at in paths if depths[at] <= _HEAD}
    for at in ends:
        for _ in range(_TAIL):
            if at >= 0:
                kept.add(at)
                at = nodes[at].parent
    return kept
