"""Runs shards in rounds, keeps the accounts, and tells the watcher.

Each shard of a round starts from the same pool and gets the same quota, and pools merge only
between rounds. So findings and node counts do not depend on the number of workers.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

import numpy as np

from corrviz.search.layout import Layout, arrange
from corrviz.search.pool import Pool
from corrviz.search.shard import Shard
from corrviz.search.task import Node, Status, Subset, Task, Watcher
from corrviz.search.workers import Workers

_FIRST_QUOTA = 25_000_000  # short at first, while the bar still rises fast
_LAST_QUOTA = 400_000_000  # under 0.1 s, so that Stop is prompt
_WATCH_SECONDS = 0.1

SomeShard = TypeVar("SomeShard", bound=Shard)
Turn = tuple[Shard, Pool, int]


def lanes_for(cost: float) -> int:
    """Return how many shards to cut work of this cost into."""
    return 1 if cost < 1e8 else 8 if cost < 1e11 else 32


def _take_turn(layout: Layout, turn: Turn) -> Turn:
    """Return the shard and its pool after the quota, with the operations spent."""
    shard, pool, quota = turn
    work = 0
    while work < quota and not shard.done:
        work += shard.step(layout, pool, quota - work)
    return shard, pool, work


class Run:
    """The state that one search's methods share."""

    def __init__(
        self, task: Task, budget: float | None, n_jobs: int, seed: int, watch: Watcher | None
    ) -> None:
        self.seed = seed
        self.layout, self.unit = arrange(task)
        self.pool = Pool(task, self.layout)
        self.budget = math.inf if budget is None else budget
        self.work = self.nodes = 0
        self.stopped = False
        weights, masses = self.layout.weight.rows, self.layout.mass.rows
        self.ceiling = float(np.abs(weights).sum())  # no key is larger
        if task.phi:
            norm = math.sqrt((weights * (weights / np.maximum(masses, 1))).sum())
            self.ceiling = 2 * norm / math.sqrt(self.layout.mass.total)
            self.unit = 1 / self.ceiling if norm else 0.0
        # Returns the bound on what is left, and the share ruled out.
        self.outlook: Callable[[], tuple[float, float]] = lambda: (self.ceiling, 0.0)
        self._workers = Workers(partial(_take_turn, self.layout), n_jobs)
        self._watch, self._watched = watch, -math.inf
        self._trees: dict[str, list[Node]] = {}

    @property
    def left(self) -> float:
        """Operations that may still be spent."""
        return 0 if self.stopped else max(self.budget - self.work, 0)

    def close(self) -> None:
        """Free the workers."""
        self._workers.close()

    def finish(self, shards: list[SomeShard], stage: str, allowance: float = math.inf) -> bool:
        """Run `shards`, replacing each by its later state; tell whether all came to their end."""
        limit, quota = self.work + min(allowance, self.left), _FIRST_QUOTA
        while active := [index for index, shard in enumerate(shards) if not shard.done]:
            if self.stopped or self.work >= limit:
                return False
            share = int(min(quota, (limit - self.work) / len(active))) + 1
            counted = [shards[index].nodes for index in active]
            turns: Sequence[Turn] = [(shards[index], self.pool.fork(), share) for index in active]
            with closing(self._workers.map(turns)) as results:
                for index, before, (shard, pool, work) in zip(
                    active, counted, results, strict=True
                ):
                    shards[index] = shard  # type: ignore[assignment]
                    self.work += work
                    self.nodes += shard.nodes - before
                    if len(active) == 1:
                        self.pool = pool
                    else:
                        self.pool.merge(pool.added)
                    self.report(stage, shard)
                    if self.stopped:
                        return False
            quota = min(2 * quota, _LAST_QUOTA)
        return True

    def report(self, stage: str, shard: Shard | None = None, *, force: bool = False) -> None:
        """Call the watcher, if it is time to."""
        if not self._watch:
            return
        due = force or time.monotonic() - self._watched >= _WATCH_SECONDS
        if shard and (due or shard.done) and (tree := shard.tree(self.pool)):
            self._trees[tree[0].type] = tree
        if due:
            best = -self.pool.entries[0].minus_key if self.pool.entries else 0.0
            bound, ruled_out = self.outlook()
            status = Status(
                stage,
                self.nodes,
                self.work,
                best * self.unit,
                min(bound, self.ceiling) * self.unit,
                ruled_out,
                self.subsets,
                self._tree,
            )
            self.stopped |= bool(self._watch(status))
            self._watched = time.monotonic()

    def subsets(self) -> list[Subset]:
        """Return the pool in the task's units."""
        return [
            Subset(
                entry.type,
                tuple([literal >> 1 for literal in entry.literals]),
                tuple([literal & 1 == 1 for literal in entry.literals]),
                self.unit * (entry.minus_key if entry.negative else -entry.minus_key),
            )
            for entry in self.pool.entries
        ]

    def _tree(self) -> list[Node]:
        """Join each type's latest nodes, and the paths to the best formulas."""
        nodes: list[Node] = []
        for tree in self._trees.values():
            first = len(nodes)
            nodes += [
                node._replace(
                    parent=node.parent + first if node.parent >= 0 else -1,
                    bound=min(node.bound, self.ceiling) * self.unit,
                )
                for node in tree
            ]
        places = {node[:4]: index for index, node in enumerate(nodes)}
        for subset in self.subsets()[:10]:
            steps = zip(subset.members, subset.negated, strict=True)
            place = -1
            for condition, negated in [(-1, False), *steps]:
                choice = "" if condition < 0 else "negated" if negated else "with"
                node = Node(place, subset.type, condition, choice, "expanded", math.nan)  # type: ignore[arg-type]
                place = places.setdefault(node[:4], len(nodes))
                if place == len(nodes):
                    nodes.append(node)
            nodes[place] = nodes[place]._replace(state="found", bound=abs(subset.value))
        return nodes
