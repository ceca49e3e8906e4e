"""Runs the kernels on batches of jobs, keeps the accounts, and tells the watcher.

Jobs are cut into chunks by their cost alone, and results are read in order, so the answer does not
depend on the number of workers.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints
from corrviz.formula import FormulaType
from corrviz.search.layout import RowLayout, arrange
from corrviz.search.rules.kernels import Best, Choices, Jobs
from corrviz.search.rules.ranking import RuleRanking
from corrviz.search.rules.rule import Literals, Rule
from corrviz.search.task import Node, Outcome, Status, Subset, Task, TypeProgress, Watcher
from corrviz.search.workers import Workers

_CHUNK_COST = 30_000_000  # operations in one call of a kernel
_CHUNKS_AT_ONCE = 8
_CALL_COST = 400_000  # the Python around a call
JOB_COST = 10_000  # and around each job
_SLOT_COST = 150  # and around each slot of its results
_EXACT_FACTOR = 15  # how much slower it is to weigh words whose rows differ
_WATCH_SECONDS = 0.1

Job = tuple[Literals, int]  # a formula with a gap, and the first row of bits to try in it


class Scan(NamedTuple):
    """One way to fill the gaps of jobs: a kernel with its choices, and the size of a job.

    `call` takes a layout, jobs, choices and the `Best` to fill. `masks` is how many sets of rows a
    job weighs against each choice.
    """

    call: Callable[[RowLayout, Jobs, Choices, Best], None]
    choices: Choices
    slots: int
    masks: int = 1


def scan_jobs(layout: RowLayout, chunk: tuple[Scan, list[Job]]) -> Best:
    """Run a scan on some jobs."""
    scan, jobs = chunk
    formulas, first = zip(*jobs, strict=True)
    literals = np.fromiter(chain.from_iterable(formulas), np.int64)
    starts = np.cumsum([0, *map(len, formulas)], dtype=np.int64)
    shape = (len(jobs), scan.slots, 2, 2)
    best = Best(np.full(shape, -1.0), np.zeros(shape, np.int64))
    scan.call(layout, Jobs(literals, starts, np.array(first, np.int64)), scan.choices, best)
    return best


def _renumbered(subset: Subset, numbers: list[int] | dict[int, int]) -> Subset:
    return subset._replace(members=tuple(numbers[member] for member in subset.members))


class RuleRun:
    """The state that the searches for checklists and for ORs of ANDs share.

    Only the task's `conditions` are searched. Literals count positions in that rising list.
    """

    def __init__(
        self, task: Task, conditions: list[int], n_jobs: int, watch: Watcher | None
    ) -> None:
        self.has_every_condition = len(conditions) == task.n_conditions
        if task.rare is not None:
            extra = [task.dense([condition]) for condition in conditions[len(task.bits) :]]
            task = replace(task, bits=np.concatenate([task.bits, *extra]), rare=None)
        self.task, self._conditions = task, conditions
        self.layout, unit = arrange(task)
        self.ranking = RuleRanking(task, self.layout, unit)
        self.n_conditions, self.n_words = self.layout.bits.shape
        self.is_allowed = np.tile([True, task.negation], self.n_conditions)  # by literal
        self.limit = math.inf  # the work at which the present stage must end
        self.nodes, self.stopped, self.stage = 0, False, ""
        self.tree: Callable[[], list[Node]] = list
        self.by_type: Callable[[], dict[FormulaType, TypeProgress]] = dict
        self._work = 0
        self._workers = Workers(partial(scan_jobs, self.layout), n_jobs)
        self._watch, self._watched = watch, -math.inf

    @property
    def work(self) -> int:
        """Operations spent so far."""
        return self._work + self.ranking.work

    @property
    def left(self) -> float:
        """Operations that the present stage may still spend."""
        return 0 if self.stopped else max(self.limit - self.work, 0)

    def spend(self, work: float) -> None:
        """Count some work, and call the watcher if it is time to."""
        self._work += int(work)
        if time.monotonic() - self._watched >= _WATCH_SECONDS:
            self.report()

    def adopt(self, simple: Outcome) -> list[Rule]:
        """Start from the outcome of the search for the simple types, and return its formulas."""
        places = {condition: place for place, condition in enumerate(self._conditions)}
        rules = [Rule.of(_renumbered(subset, places)) for subset in simple.subsets]
        for rule in rules:
            self.ranking.adopt(rule)
        self.nodes, self._work = simple.nodes, simple.work
        return [rule for rule in rules if rule.literals]

    def subsets(self) -> list[Subset]:
        """Return the result so far."""
        return [_renumbered(subset, self._conditions) for subset in self.ranking.subsets()]

    def close(self) -> None:
        """Free the workers."""
        self._workers.close()

    def choices(self, groups: Ints | int, *, exact: bool = False) -> Choices:
        """Return the task's literals as choices, in these groups."""
        is_uneven = bool(self.layout.weight.margin or self.layout.sample_weight.margin)
        groups = np.where(self.is_allowed, groups, -1).astype(np.int64)
        return Choices(self.layout.bits, groups, self.ranking.min_support, exact and is_uneven)

    def row_cost(self, scan: Scan) -> int:
        """Return the operations that trying one row of bits in one job takes."""
        weighing = 2 * self.n_words * (_EXACT_FACTOR if scan.choices.exact else 1)
        return scan.masks * (weighing + 60)

    def job_cost(self, scan: Scan, job: Job) -> int:
        """Return the operations that one job takes."""
        rows = len(scan.choices.bits) - job[1] + 2 + len(job[0]) // 4
        return JOB_COST + _SLOT_COST * scan.slots + rows * self.row_cost(scan)

    def scan(self, scan: Scan, jobs: Iterable[Job]) -> Iterator[tuple[list[Job], Best]]:
        """Yield chunks of the jobs with their results, until they or the budget end."""
        chunks = self._chunks(scan, jobs)
        while self.left and (batch := list(islice(chunks, _CHUNKS_AT_ONCE))):
            with closing(self._workers.map((scan, chunk) for chunk, _ in batch)) as results:
                for (chunk, cost), best in zip(batch, results, strict=True):
                    self.nodes += sum(len(scan.choices.bits) - first for _, first in chunk)
                    self.spend(cost)
                    yield chunk, best
                    if not self.left:
                        return

    def scan_now(self, scan: Scan, jobs: list[Job], layout: RowLayout) -> Best:
        """Run a few jobs on this thread, whatever is left of the budget."""
        self.nodes += len(jobs) * len(scan.choices.bits)
        self.spend(_CALL_COST + sum(self.job_cost(scan, job) for job in jobs))
        return scan_jobs(layout, (scan, jobs))

    def report(self) -> None:
        """Call the watcher."""
        if self._watch:
            by_type = self.by_type()
            status = Status(
                self.stage,
                self.nodes,
                self.work,
                best=self.ranking.value(self.ranking.best_key),
                bound=max((progress.bound for progress in by_type.values()), default=0.0),
                ruled_out=float(all(progress.finished for progress in by_type.values())),
                subsets=self.subsets,
                tree=self.tree,
                by_type=by_type,
            )
            self.stopped |= bool(self._watch(status))
        self._watched = time.monotonic()

    def _chunks(self, scan: Scan, jobs: Iterable[Job]) -> Iterator[tuple[list[Job], int]]:
        chunk, cost = [], _CALL_COST
        for job in jobs:
            chunk.append(job)
            cost += self.job_cost(scan, job)
            if cost >= min(_CHUNK_COST, self.left):
                yield chunk, cost
                chunk, cost = [], _CALL_COST
        if chunk:
            yield chunk, cost
