"""A resumable piece of a search."""

from abc import ABC, abstractmethod

from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.task import Node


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
