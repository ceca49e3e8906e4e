"""What the searches for both types share: the stages of the local search, and proof by orders."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np

from corrviz.bits import Floats
from corrviz.formula import FormulaType
from corrviz.search import costs, policy
from corrviz.search.prover import Prover
from corrviz.search.rules.archive import Archive
from corrviz.search.rules.kernels import Choices
from corrviz.search.rules.rule import Rule
from corrviz.search.rules.scans import Job, Scan
from corrviz.search.rules.scorer import RuleScorer

GROUPS = 2  # literals compete in this many groups, so that a job also yields a runner-up
_WIDTHS = (1, 4, 16, 64, 256)  # formulas improved at each order, stage by stage
_BATCH = 400  # formulas whose moves are listed at once, so that a stop is prompt
_MOST_CONDITIONS = 128  # in a formula of the local search, whatever the task allows
# From these widths on, a stage that finds nothing better is the last.
_LEAST_WIDTH, _LEAST_FRUGAL_WIDTH = 16, 4


class RuleProver(Prover):
    """The search for one type, of which no formula is over `longest`. It has no bound.

    The local search gets a `share` of what is left. Unless the task sets a limit it goes up to
    `usual_limit` conditions, and never more than `slack` past the last useful order.
    """

    type: FormulaType
    plural: str
    usual_limit: int
    slack: int
    is_anytime = False

    def __init__(self, scorer: RuleScorer, share: float) -> None:
        super().__init__(scorer.run, (self.type,))
        self.scorer, self.layout, self._share = scorer, scorer.layout, share
        limit, longest = scorer.task.max_order, self.longest_of(scorer.n_conditions)
        self.longest = min(limit or longest, longest)
        reach = min(self.longest, limit or self.usual_limit, _MOST_CONDITIONS)
        self.archive = Archive(scorer, reach, self.slack)
        self.literals = scorer.choices(np.arange(2 * scorer.n_conditions) // 2 % GROUPS)

    @property
    def complete(self) -> bool:
        return self.order >= self.longest or self.run.is_settled(self.order)

    @property
    def ruled_out(self) -> float:
        return 0.0  # the formulas of the orders proven are a vanishing share of all

    @property
    def allowance(self) -> float:
        return min(self.run.left, self.run.step_limit)

    def explore(self) -> None:
        run = self.run
        share = self._share * run.left if run.budget < math.inf else policy.WITHOUT_BUDGET
        if run.left:
            with run.within(share):
                self.search_locally()
            self.scorer.merge()
        if self.scorer.n_conditions < run.task.n_conditions:
            self.gave_up = "scope"

    def search_locally(self) -> None:
        """Find good formulas, in stages that each improve more of them at a time."""
        run, archive = self.run, self.archive
        run.stage = f"Growing {self.plural}"
        archive.widen(4)
        self.start(self.scorer.seeds)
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

    def next_cost(self) -> float:
        order = self.order + 1
        scan = self.scan(order, self.scorer.choices(0, exact=True))
        n_jobs, n_tries = self.count_jobs(order)
        return (
            n_jobs * scan.job_cost(((0,) * order, len(scan.choices.bits))) + n_tries * scan.row_cost
        )

    def advance(self) -> None:
        run, scorer, order = self.run, self.scorer, self.order + 1
        run.stage = f"Trying all {self.plural} of {order} conditions"
        scan = self.scan(order, scorer.choices(0, exact=True))
        every = self.scan(order, scorer.choices(np.arange(2 * scorer.n_conditions), exact=True))
        # A scan gives only each job's best literal. Where that one ranks, others may as well.
        for jobs, best in scan.each(run, self.every_job(order)):
            for job in self._may_rank(self.wanted(best.keys, order).max(axis=(1, 3)), order):
                keys = self.wanted(every.at_once(run, [jobs[job]]).keys, order)
                for slot in self._may_rank(keys[0].max(axis=2), order):
                    if rule := self.completed(jobs[job], slot, order):
                        scorer.offer(rule)
                        run.spend(costs.CALL)
        scorer.merge()
        if run.left:
            self.order = order

    def _may_rank(self, keys: Floats, order: int) -> Iterator[int]:
        """Yield the rows of `keys` that reach the thresholds as they then stand, best first."""
        least = self.scorer.thresholds(self.type, order)
        hits = np.flatnonzero((keys >= least).any(axis=1))
        for hit in hits[np.argsort(-keys[hits, self.run.leaders.objective], kind="stable")]:
            if self.run.left and (keys[hit] >= least).any():
                yield int(hit)
                least = self.scorer.thresholds(self.type, order)

    def _progress(self) -> object:
        if self.run.task.keep == "by_order":
            return self.archive.evidence
        return [(entry.minus_key, entry.order) for entry in self.run.leaders.entries]

    @abstractmethod
    def longest_of(self, n_conditions: int) -> int:
        """Return the highest order that a formula over so many conditions can have."""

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
    def count_jobs(self, order: int) -> tuple[float, float]:
        """Return about how many jobs `every_job` yields, and how many conditions they try."""

    @abstractmethod
    def every_job(self, order: int) -> Iterable[Job]:
        """Yield jobs that between them reach every formula of an order."""

    @abstractmethod
    def completed(self, job: Job, slot: int, order: int) -> Rule | None:
        """Return the formula in a slot of a scan that has a group for each literal."""
