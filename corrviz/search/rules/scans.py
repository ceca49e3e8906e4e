"""Scans: trying every literal in the gap of each of many formulas.

Jobs are cut into shards by their cost alone, and results are read in order, so the answer does not
depend on the number of workers.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from corrviz.search import costs
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.rules.kernels import Best, Choices, Jobs
from corrviz.search.rules.rule import Literals
from corrviz.search.run import SearchRun
from corrviz.search.shard import Shard

_SHARD_COST = 30_000_000  # operations: small, since each result may raise the threshold
_SHARDS_AT_ONCE = 8
_RECORDING = 60  # operations to compare the keys of one set of rows with the best so far

Job = tuple[Literals, int]  # a formula with a gap, and the first row of bits to try in it


class Scan(NamedTuple):
    """One way to fill the gaps of jobs: a kernel with its choices, and the size of a job.

    `call` takes a layout, jobs, choices and the `Best` to fill. `masks` is how many sets of rows a
    job weighs against each choice.
    """

    call: Callable[[RowLayout, Jobs, Choices, Best], None]
    layout: RowLayout
    choices: Choices
    slots: int
    masks: int = 1

    @property
    def row_cost(self) -> int:
        """The operations that trying one row of bits in one job takes."""
        weighing = 2 * len(self.layout.valid) * (costs.UNEVEN_FACTOR if self.choices.exact else 1)
        return self.masks * (weighing + _RECORDING)

    def job_cost(self, job: Job) -> int:
        """Return the operations that one job takes."""
        rows = len(self.choices.bits) - job[1] + 2 + len(job[0]) // 4
        return costs.CALL + costs.SLOT * self.slots + rows * self.row_cost

    def each(self, run: SearchRun, jobs: Iterable[Job]) -> Iterator[tuple[list[Job], Best]]:
        """Yield some of the jobs at a time with their results, until they or the budget end."""
        shards = self._shards(run, jobs)
        while run.left and (some := list(islice(shards, _SHARDS_AT_ONCE))):
            with closing(run.take_turns(some)) as finished:
                for shard in finished:
                    yield shard.jobs, shard.best
                    if not run.left:
                        return

    def at_once(self, run: SearchRun, jobs: list[Job]) -> Best:
        """Return the results of a few jobs, whatever is left of the budget."""
        cost = costs.NUMPY_CALLS + sum(map(self.job_cost, jobs))
        [shard] = run.take_turns([ScanShard(self, jobs, cost, run)])
        return shard.best

    def _shards(self, run: SearchRun, jobs: Iterable[Job]) -> Iterator["ScanShard"]:
        own, cost = [], costs.NUMPY_CALLS
        for job in jobs:
            own.append(job)
            cost += self.job_cost(job)
            if cost >= min(_SHARD_COST, run.left):
                yield ScanShard(self, own, cost, run)
                own, cost = [], costs.NUMPY_CALLS
        if own:
            yield ScanShard(self, own, cost, run)


class ScanShard(Shard):
    """Some jobs of a scan. One step does them all, and leaves their results in `best`."""

    method = "scan"
    best: Best

    def __init__(self, scan: Scan, jobs: list[Job], cost: int, run: SearchRun) -> None:
        self.jobs, self._cost = jobs, cost
        self._call, self._choices, self._slots = scan.call, scan.choices, scan.slots
        # A cluster has the run's layout already.
        self._layout = None if scan.layout is run.layout else scan.layout

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        formulas, first = zip(*self.jobs, strict=True)
        literals = np.fromiter(chain.from_iterable(formulas), np.int64)
        starts = np.cumsum([0, *map(len, formulas)], dtype=np.int64)
        jobs, shape = Jobs(literals, starts, np.array(first)), (len(first), self._slots, 2, 2)
        self.best = Best(np.full(shape, -1.0), np.zeros(shape, np.int64))
        self._call(self._layout or layout, jobs, self._choices, self.best)
        self.nodes, self.done = len(first) * len(self._choices.bits) - sum(first), True
        del self._choices, self._layout  # or a cluster would send them back
        return self._cost
