"""Runs shards in rounds, keeps the accounts, and tells the watcher.

Each shard of a round starts from the same leaderboard and gets the same quota, and leaderboards
merge only between rounds. So findings and node counts do not depend on the number of workers.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import TypeVar, cast

import numpy as np

from corrviz.formula import FormulaType
from corrviz.search import costs, policy
from corrviz.search.layout import RowLayout, arrange
from corrviz.search.leaderboard import PHI, VALUE, Leaderboard, Ranked
from corrviz.search.rare.catalogue import Catalogue
from corrviz.search.sampling import SAMPLE_WORDS, Sample, draw_sample
from corrviz.search.shard import Glimpse, Shard
from corrviz.search.task import Node, Status, Subset, Task, TypeProgress, Watcher, with_best
from corrviz.search.trace import Tracer
from corrviz.search.workers import Workers

_WATCH_SECONDS = 0.1
MOST_SHOWN = 1000  # leaders that a watcher can list, and that a stopped search returns

SomeShard = TypeVar("SomeShard", bound=Shard)
Turn = tuple[Shard, Leaderboard, int]


def _take_turn(layout: RowLayout, turn: Turn) -> tuple[Shard, Leaderboard, int, int]:
    """Return the shard and its leaderboard after the quota, with the operations and nodes spent."""
    shard, leaders, quota = turn
    work, nodes = 0, shard.nodes
    while work < quota and not shard.done:
        work += shard.step(layout, leaders, quota - work)
    return shard, leaders, work, shard.nodes - nodes


class SearchRun:
    """The state that one search's methods share."""

    def __init__(
        self,
        task: Task,
        budget: float | None,
        n_jobs: int,
        seed: int,
        watch: Watcher | None,
        trace: int = 0,
    ) -> None:
        self.task, self.n_jobs, self.seed = task, n_jobs, seed
        self.layout, self.unit, rows = arrange(task)
        self.core = np.arange(len(task.bits))  # the conditions that the layout has bits for
        self.catalogue: Catalogue | None = None
        if task.n_conditions > len(task.bits):
            self.catalogue = Catalogue(task, self.layout, rows)
            self.core = self.catalogue.core()
            self.layout = self.catalogue.with_bits(self.core)
        self.leaders = Leaderboard(task, self.layout, self.core)
        self._set_aside: list[Ranked] = []
        self.budget = math.inf if budget is None else budget
        self.work, self.nodes = self.catalogue.cost if self.catalogue else 0, 0
        self.stopped, self.stage = False, ""
        weights, sample_weights = self.layout.weight.rows, self.layout.sample_weight.rows
        self.ceiling = float(np.abs(weights).sum())  # no formula's key is larger
        # The standard deviation of a key by chance, for a formula that is true on half the rows.
        self.chance = math.sqrt(np.square(weights, dtype=np.float64).sum())
        if task.phi:
            self.chance /= max(self.ceiling, 1)
            norm = math.sqrt((weights * (weights / np.maximum(sample_weights, 1))).sum())
            self.ceiling = 2 * norm / math.sqrt(self.layout.sample_weight.total)
            self.unit = 1 / self.ceiling if norm else 0.0
            self.chance *= self.ceiling
        # The most that a step may cost, unless the last step of its kind was rewarded.
        self.step_limit = math.inf
        if task.frugal and task.max_order is None:
            self.step_limit = self.budget * policy.FRUGAL_SHARE
        # Set by the planner: each type's proof, with bounds as keys, and the share ruled out.
        self.progress: Callable[[], dict[FormulaType, TypeProgress]] = dict
        self.ruled_out: Callable[[], float] = float
        self._workers = Workers(partial(_take_turn, self.layout), n_jobs)
        self.close = self._workers.close
        self._watch, self._watched = watch, -math.inf
        self.tracer = Tracer(trace, self.core, self.unit, self._by_type)

    @property
    def left(self) -> float:
        """Operations that may still be spent."""
        return 0 if self.stopped else max(self.budget - self.work, 0)

    @property
    def is_lean(self) -> bool:
        """Whether the search has come to spend only in proportion to the table."""
        is_good = self.leaders.best >= self.task.lean_from * self.ceiling
        return is_good and self.step_limit < math.inf

    @property
    def proof_limit(self) -> float:
        """`step_limit` for all but the beams. A lean search can still afford every pair."""
        if not self.is_lean:
            return self.step_limit
        n, n_words = self.layout.bits.shape
        passes = max(policy.LEAN_PASSES * n_words, 3 * n * (n_words + 2 * costs.FORMULA))
        return min(self.step_limit, max(n * passes, policy.LEAST_LEAN_STEP))

    @cached_property
    def sample(self) -> Sample:
        """Some rows of the layout, drawn once for all the methods that screen."""
        self.work += costs.SAMPLED_CELL * 64 * SAMPLE_WORDS * len(self.core)
        return draw_sample(self.layout, self.seed)

    @cached_property
    def phi_ceiling(self) -> float:
        """The key of a perfect fit under the objective `PHI`."""
        weight, support = self.layout.weight, self.layout.sample_weight
        centred = weight.rows - support.rows * (weight.total / support.total)
        return float(centred @ (centred / np.maximum(support.rows, 1))) * support.total

    def is_unbeatable(self, entry: Ranked, order: int) -> bool:
        """Tell whether an entry fits perfectly, and so ranks above all that are over `order`."""
        if not self.task.phi:
            return entry.order <= order and entry.keys[VALUE] >= self.ceiling
        return entry.order <= order and entry.keys[PHI] >= self.phi_ceiling * (1 - 1e-13)

    def is_settled(self, order: int) -> bool:
        """Tell whether perfect fits leave no room for a formula that is longer than `order`."""
        place = 0 if self.task.keep == "by_order" else self.leaders.top - 1
        return any(self.is_unbeatable(x, order) for x in self.leaders.entries[place : place + 1])

    @property
    def core_is_whole(self) -> bool:
        """Whether the layout has bits for every condition that matters."""
        rare = self.catalogue.kept_rare if self.catalogue else ()
        return len(self.core) == len(self.task.bits) + len(rare)

    @property
    def entries(self) -> list[Ranked]:
        """All that the search returns, best first."""
        if not self._set_aside:
            return self.leaders.entries
        ranked = sorted(self.leaders.entries + self._set_aside)
        return sorted({entry.rows: entry for entry in reversed(ranked)}.values())

    @contextmanager
    def within(self, allowance: float) -> Iterator[None]:
        """Let the code inside plan as if only `allowance` were left."""
        budget, self.budget = self.budget, min(self.budget, self.work + allowance)
        yield
        self.budget = budget

    @contextmanager
    def share_of_budget(self, share: float) -> Iterator[None]:
        """Let the code inside plan as if the whole budget were only a share of what it is."""
        whole = self.budget, self.step_limit
        self.budget, self.step_limit = share * self.budget, share * self.step_limit
        yield
        self.budget, self.step_limit = whole

    def keep_both_objectives(self) -> None:
        """Keep the best of each order by either objective from now on, so nothing is set aside."""
        self.leaders.keeps_both_objectives = True
        self.leaders.merge(self._set_aside)
        self._set_aside = []

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keep what the code inside offers, even where the leaders would crowd it out."""
        leaders, earlier = self.leaders, self._set_aside
        self.leaders = Leaderboard(self.task, self.layout, self.core)
        self._set_aside = earlier + leaders.entries
        yield
        self.leaders, self._set_aside = leaders, earlier + self.leaders.entries

    def finish(self, shards: list[SomeShard], stage: str, allowance: float = math.inf) -> bool:
        """Run `shards`, replacing each by its later state; tell whether all came to their end."""
        limit, quota = self.work + min(allowance, self.left), policy.FIRST_TURN
        while active := [index for index, shard in enumerate(shards) if not shard.done]:
            if self.stopped or self.work >= limit:
                return False
            self.stage, share = stage, int(min(quota, (limit - self.work) / len(active))) + 1
            with closing(self.take_turns([shards[index] for index in active], share)) as later:
                for index, shard in zip(active, later, strict=True):
                    shards[index] = shard
                    if self.stopped:
                        return False
            quota = min(2 * quota, policy.LONGEST_TURN)
        return True

    def take_turns(
        self, shards: list[SomeShard], quota: int = 1
    ) -> Generator[SomeShard, None, None]:
        """Run one round, and yield each shard's later state. Every method's steps pass here."""
        for shard in shards:
            shard.glimpses = [] if self.tracer.looks_within_turns else None
        turns: list[Turn] = [(shard, self.leaders.fork(), quota) for shard in shards]
        with closing(self._workers.map(turns)) as results:
            for later, leaders, work, nodes in results:
                if len(shards) == 1:
                    self.leaders = leaders
                else:
                    self.leaders.merge(leaders.added)
                self.work, self.nodes = self.work + work, self.nodes + nodes
                is_watched = self._is_due()
                self.tracer.after_turn(
                    self.stage, later, self.leaders, self.nodes, is_watched=is_watched
                )
                self.report()
                yield cast(SomeShard, later)

    def spend(self, work: float) -> None:
        """Count work that was done between turns, and call the watcher if it is time to."""
        self.work += int(work)
        self.report()

    def milestone(self, stage: str, method: str) -> None:
        """Tell the trace and the watcher of a stage that has no shards."""
        self.stage = stage
        self.tracer.add(stage, method, Glimpse(self.nodes, [], self.entries[:1]))
        self._watched = -math.inf
        self.report()

    def report(self) -> None:
        """Call the watcher, if it is time to."""
        if self._watch and self._is_due():
            best = max([-entry.minus_key for entry in self.entries[:1]], default=0.0) * self.unit
            by_type = self._by_type()
            bound = max((own.bound for own in by_type.values()), default=self.ceiling * self.unit)
            figures = self.nodes, self.work, best, bound, self.ruled_out()
            views = partial(self.subsets, MOST_SHOWN), self._tree
            self.stopped |= bool(self._watch(Status(self.stage, *figures, *views, by_type)))
            self._watched = time.monotonic()

    def subsets(self, count: int | None = None) -> list[Subset]:
        """Return the leaders in the task's units."""
        return [entry.subset(self.unit) for entry in self.entries[:count]]

    def _is_due(self) -> bool:
        return bool(self._watch) and time.monotonic() - self._watched >= _WATCH_SECONDS

    def _by_type(self) -> dict[FormulaType, TypeProgress]:
        return {
            type: own._replace(bound=min(own.bound, self.ceiling) * self.unit)
            for type, own in self.progress().items()
        }

    def _tree(self) -> list[Node]:
        """Return the latest nodes, with the best formula if it is flat."""
        flat = [x for x in self.subsets(1) if not (x.counts or x.groups)]
        return with_best(self.tracer.tree(), flat[0]) if flat else self.tracer.tree()
