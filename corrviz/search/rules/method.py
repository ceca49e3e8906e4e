"""What the searches for both types share: the stages of the local search, and proof by orders."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from corrviz.bits import Floats
from corrviz.formula import FormulaType
from corrviz.search.rules.archive import Archive
from corrviz.search.rules.kernels import Choices
from corrviz.search.rules.rule import Rule
from corrviz.search.rules.run import JOB_COST, Job, RuleRun, Scan
from corrviz.search.task import TypeProgress

_WIDTHS = (1, 4, 16, 64, 256)  # formulas improved at each order, stage by stage
_BATCH = 400  # formulas whose moves are listed at once, so that a stop is prompt
_MOST_CONDITIONS = 128  # in a formula of the local search, whatever the task allows
# From these widths on, a stage that finds nothing better is the last.
_LEAST_WIDTH, _LEAST_FRUGAL_WIDTH = 16, 4


class RuleMethod(ABC):
    """The search for one type. Orders up to `order` are proven, and none above `max_order` exist.

    The local search goes no further than `longest`, nor than `slack` past the last useful order.
    """

    type: FormulaType
    plural: str

    def __init__(self, run: RuleRun, max_order: int, longest: int, slack: int) -> None:
        self.run, self.order, self.max_order = run, 1, max_order
        self.archive = Archive(
            run, min(max_order, run.task.max_order or longest, _MOST_CONDITIONS), slack
        )

    @property
    def complete(self) -> bool:
        """Whether nothing unsearched can rank."""
        return self.order >= self.max_order or self.run.ranking.is_settled(self.order)

    def progress(self) -> TypeProgress:
        """Return how far the proof has come. There is no bound but the score of a perfect fit."""
        ranking = self.run.ranking
        perfect = ranking.value(ranking.ceilings[ranking.objective])
        return TypeProgress(self.order, self.complete, 0.0 if self.complete else perfect)

    def explore(self, seeds: list[Rule]) -> None:
        """Find good formulas, starting also from the best ones of the simpler types."""
        run, archive = self.run, self.archive
        run.stage = f"Growing {self.plural}"
        archive.widen(4)
        self.start(seeds)
        archive.offer(self.type)
        run.stage = f"Swapping the conditions of {self.plural}"
        least_width = _LEAST_FRUGAL_WIDTH if run.task.frugal else _LEAST_WIDTH
        for width in _WIDTHS:
            before, improved = self._progress(), set[Rule]()
            archive.widen(max(4 * width, min(run.task.top, _WIDTHS[-1])))
            self.restart()
            self.descend()
            while run.left and (
                fresh := [x for x in archive.promising(width) if x not in improved]
            ):
                improved.update(fresh)
                for start in range(0, len(fresh), _BATCH):
                    if run.left:
                        self.improve(fresh[start : start + _BATCH])
            archive.offer(self.type)
            if not run.left or (width >= least_width and self._progress() == before):
                break

    def descend(self) -> None:
        """Improve just the formulas with most evidence, until no move adds to it."""
        before = None
        while self.run.left and before != (strongest := self.archive.strongest()):
            before = strongest
            self.improve([rule for rule, _ in strongest])

    def proof_cost(self) -> float:
        """Return about how many operations `prove` needs."""
        order = self.order + 1
        scan, (n_jobs, n_tries) = (
            self.scan(order, self.run.choices(0, exact=True)),
            self.count(order),
        )
        row_cost = self.run.row_cost(scan)
        return (
            n_jobs * (self.run.job_cost(scan, ((0,) * order, len(scan.choices.bits))))
            + n_tries * row_cost
        )

    def prove(self) -> None:
        """Score every formula of the next order exactly, if the budget lasts."""
        run, order = self.run, self.order + 1
        run.stage = f"Trying all {self.plural} of {order} conditions"
        scan = self.scan(order, run.choices(0, exact=True))
        every = self.scan(order, run.choices(np.arange(2 * run.n_conditions), exact=True))
        # A scan gives only each job's best literal. Where that one ranks, others may as well.
        for jobs, best in run.scan(scan, self.every_job(order)):
            tops = self.wanted(best.keys, order).max(axis=(1, 3))
            least = run.ranking.thresholds(self.type, order)
            hits = np.flatnonzero((tops >= least).any(axis=1))
            for hit in hits[np.argsort(-tops[hits, run.ranking.objective], kind="stable")]:
                if run.left and (tops[hit] >= least).any():
                    least = self._offer_all(every, jobs[hit], order)
        if run.left:
            self.order = order

    def _offer_all(self, every: Scan, job: Job, order: int) -> Floats:
        """Offer each way to complete one job that may rank; return the thresholds after that."""
        run, ranking = self.run, self.run.ranking
        keys = self.wanted(run.scan_now(every, [job], run.layout).keys, order)[0].max(axis=2)
        least = ranking.thresholds(self.type, order)
        slots = np.flatnonzero((keys >= least).any(axis=1))
        for slot in slots[np.argsort(-keys[slots, ranking.objective], kind="stable")].tolist():
            if (
                run.left
                and (keys[slot] >= least).any()
                and (rule := self.completed(job, slot, order))
            ):
                ranking.offer(rule)
                run.spend(JOB_COST)
                least = ranking.thresholds(self.type, order)
        return least

    def _progress(self) -> object:
        if self.run.task.keep == "by_order":
            return self.archive.evidence
        return [(ranked.minus_key, ranked.order) for ranked in self.run.ranking.leaders()]

    @abstractmethod
    def start(self, seeds: list[Rule]) -> None:
        """Fill the archive with a first formula of each useful order."""

    @abstractmethod
    def restart(self) -> None:
        """Prepare a stage of the local search."""

    @abstractmethod
    def improve(self, rules: list[Rule]) -> None:
        """Add to the archive the best formulas that are one move from these."""

    @abstractmethod
    def scan(self, order: int, choices: Choices) -> Scan:
        """Return the scan that completes formulas of an order."""

    @abstractmethod
    def wanted(self, keys: Floats, order: int) -> Floats:
        """Set to -1 the keys whose sign the task rules out, or that other keys repeat."""

    @abstractmethod
    def count(self, order: int) -> tuple[float, float]:
        """Return about how many jobs `every_job` yields, and how many conditions they try."""

    @abstractmethod
    def every_job(self, order: int) -> Iterable[Job]:
        """Yield jobs that between them reach every formula of an order."""

    @abstractmethod
    def completed(self, job: Job, slot: int, order: int) -> Rule | None:
        """Return the formula in a slot of a scan that has a group for each literal."""
