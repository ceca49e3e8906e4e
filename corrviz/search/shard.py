"""A resumable piece of a search."""

from abc import ABC, abstractmethod
from typing import cast

from corrviz.formula import FormulaType
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.task import Node, NodeState

SCRATCH_WORDS = 2**22  # that a step may allocate beyond what the table itself takes
LONGEST_GROWN = 64  # conditions in a formula that a heuristic grows; nobody reads a longer one
SHOWN_SIBLINGS = 60  # on each side of the current node of a tree; `summaries` stand for the others


def summaries(parent: int, type: FormulaType, **sizes: int) -> list[Node]:
    """Return a node for the siblings in each state, of which there are so many."""
    nodes = (Node(parent, type, -1, "", cast(NodeState, x), size=n) for x, n in sizes.items())
    return [node for node in nodes if node.size > 0]


class Shard(ABC):
    """All state is in plain arrays, so a shard can move to another machine between steps."""

    done = False
    nodes = 0
    draws_core = True  # whether `tree` numbers conditions as the layout does, or as the task does

    @abstractmethod
    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        """Work for about `quota` operations or less, offer what is found, and return the cost."""

    def tree(self, leaders: Leaderboard) -> list[Node]:
        """Return the nodes in hand, with bounds as keys. The first is the root."""
        return []
