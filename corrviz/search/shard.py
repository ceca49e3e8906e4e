"""A resumable piece of a search."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from typing import NamedTuple, cast

from corrviz.formula import FormulaType
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard, Ranked
from corrviz.search.task import Choice, Node, NodeState

SCRATCH_WORDS = 2**22  # that a step may allocate beyond what the table itself takes
LONGEST_GROWN = 64  # conditions in a formula that a heuristic grows; nobody reads a longer one
SHOWN_SIBLINGS = 3  # beside the current node of a tree; `summaries` stand for the others
_SHOWN_LEADERS = 100  # among which a frame looks for newcomers


def summaries(parent: int, type: FormulaType, **sizes: int) -> list[Node]:
    """Return a node for the siblings in each state, of which there are so many."""
    states = cast("dict[NodeState, int]", sizes)
    return [Node(parent, type, -1, "", state, math.nan, n) for state, n in states.items() if n > 0]


def paths_tree(type: FormulaType, paths: list[list[int]], tried: int = 0) -> list[Node]:
    """Return the tree of formulas that were grown literal by literal, from `tried` each time."""
    nodes, places = [Node(-1, type, -1, "", "expanded")], {}
    for path in paths:
        parent = 0
        for order, literal in enumerate(path, 1):
            if (parent, literal) not in places:
                places[parent, literal] = len(nodes)
                choice: Choice = "negated" if literal & 1 else "with"
                state: NodeState = "expanded" if order < len(path) else "waiting"
                nodes.append(Node(parent, type, literal >> 1, choice, state))
            parent = places[parent, literal]
    for parent, shown in Counter(parent for parent, _ in places).items():
        if (parent, paths[0][-1]) in places:  # where the best was just grown
            nodes += summaries(parent, type, scored=tried - shown)
    return nodes


class Glimpse(NamedTuple):
    """What a shard had in hand after scoring so many `nodes`."""

    nodes: int
    tree: list[Node]
    leaders: list[Ranked]
    sign: int = 0  # of the values that the tree's bounds are on; 0 for either


class Shard(ABC):
    """All state is in plain arrays, so a shard can move to another machine between steps."""

    method: str  # its name in a trace
    glimpses: list[Glimpse] | None = None  # of the present turn, if it is traced
    done = False
    nodes = 0
    draws_core = True  # whether `tree` numbers conditions as the layout does, or as the task does

    @abstractmethod
    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        """Work for about `quota` operations or less, offer what is found, and return the cost."""

    def tree(self, leaders: Leaderboard) -> list[Node]:
        """Return the nodes in hand, with bounds as keys. The first is the root."""
        return []

    def glimpse(self, leaders: Leaderboard) -> Glimpse:
        """Return how things stand."""
        return Glimpse(self.nodes, self.tree(leaders), leaders.entries[:_SHOWN_LEADERS])

    def note(self, leaders: Leaderboard) -> None:
        """Keep a glimpse from within a turn, if that is traced."""
        if self.glimpses is not None:
            self.glimpses.append(self.glimpse(leaders))
