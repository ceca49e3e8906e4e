"""A resumable piece of a search."""

from abc import ABC, abstractmethod

from corrviz.search.layout import Layout
from corrviz.search.pool import Pool
from corrviz.search.task import Node

FORMULA_COST = 24  # operations that scoring any formula takes, besides its words


class Shard(ABC):
    """All state is in plain arrays, so a shard can move to another machine between steps."""

    done = False
    nodes = 0

    @abstractmethod
    def step(self, layout: Layout, pool: Pool, quota: int) -> int:
        """Work for about `quota` operations or less, offer what is found, and return the cost."""

    def tree(self, pool: Pool) -> list[Node]:
        """Return the nodes in hand, with bounds as keys. The first is the root."""
        return []
