"""The search for one class: what the two ways of selecting findings have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.discovery.draft import Draft, formula_of, spell
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.discovery.target import Target
from corrviz.formula import Formula
from corrviz.formula.operators import count_variants
from corrviz.search import search
from corrviz.search.task import Outcome, Status, Step
from corrviz.statistics.multiplicity import Multiplicity
from corrviz.statistics.scores import score_from_sums
from corrviz.statistics.strata import Strata, Test

_TRACED_STEPS = 500
_LEADERS = 50  # shown to a progress callback

Judge = Callable[[float], float]  # from a Pick's log_p to its p_adjusted


@dataclass(frozen=True)
class Pick:
    """A finding before it has a name. `log_p` is corrected for the search, and may pass 0."""

    formula: Formula
    score: float
    phi: float
    support: float
    n_true: int
    rate_true: float
    rate_false: float
    log_p: float
    proven: bool
    side: float = 0.0  # under "diverse", the sign of what it adds to the earlier ones


class Inquiry(ABC):
    """`picks` and `outcomes` grow as `run` works."""

    def __init__(
        self, problem: Problem, target: Target, budget: float | None, monitor: Monitor
    ) -> None:
        self.problem, self.target, self.monitor = problem, target, monitor
        self.options, self.encoded = problem.options, problem.encoded_for(target)
        self.budget, self.work = budget, 0
        self.multiplicity = Multiplicity(plan.n_candidates for plan in self.encoded.columns)
        self.picks: list[Pick] = []
        self.outcomes: list[Outcome] = []
        self.steps: tuple[Step, ...] = ()
        self.ending: str | None = None  # why the list is shorter than asked
        self.mass, self.y = problem.row_mass, problem.centred(target)
        self._terms = np.array([self.mass, self.mass * self.y, self.mass * target.values])
        self._sums, self._squares = self._terms.sum(axis=1), self._terms[1] @ self.y

    @property
    def interrupted(self) -> bool:
        """Whether the caller or the time limit cut the search short."""
        return any(outcome.stopped == "caller" for outcome in self.outcomes)

    @abstractmethod
    def run(self, judge: Judge) -> None:
        """Search. Called again with a sharper `judge`, it may carry on."""

    def search(
        self, signal: tuple[Floats, float], budget: float | None, heading: str = ""
    ) -> Outcome:
        """Run one search with the engine asked for, under the monitor's eye."""
        options, (weights, scale) = self.options, signal
        task = self.problem.task(self.target, weights)
        if len(self.problem.targets) > 1:
            heading = f"Class {self.target.positive}: {heading}"
        scale = 1.0 if task.phi else scale
        so_far = partial(self._so_far, scale)
        watch = self.monitor.watcher(heading, self.encoded.conditions, scale, so_far)
        if options.engine == "paper":
            from corrviz.search.paper import search_paper

            outcome = search_paper(task, budget=budget, watch=watch, trace=_TRACED_STEPS)
            self.steps = tuple(_scaled(step, scale) for step in outcome.steps)
        else:
            seed = options.random_state + self.work  # another for each round
            outcome = search(task, budget=budget, n_jobs=options.n_jobs, seed=seed, watch=watch)
        self.outcomes.append(outcome)
        self.work += outcome.work
        self.monitor.nodes += outcome.nodes
        self.monitor.work += outcome.work
        return outcome

    def log_factor(self, formula: Formula) -> float:
        """Return the log of what this formula's p-value is multiplied by."""
        ways = count_variants(self.options.types, self.options.negates, formula.order)
        candidates = [self.encoded.plan(c).n_candidates for c in formula.conditions]
        return self.multiplicity.log_factor(candidates, ways * len(self.problem.targets))

    def pick(self, draft: Draft, test: Test, proven: bool, side: float = 0.0) -> Pick | None:
        """Spell, score and test a formula; None if the options allow no spelling."""
        truth, n_rows = draft.truth, len(self.y)
        n_true = int(np.count_nonzero(truth))
        inside = self._terms @ truth if n_true < n_rows else self._sums
        outside = self._sums - inside
        spelt = spell(draft.formula, self._scores(inside)[0], self.encoded, self.options)
        if spelt is None:
            return None
        formula, complement = spelt
        if complement:
            inside, outside, n_true, side = outside, inside, n_rows - n_true, -side
        score, phi = self._scores(inside)
        return Pick(
            formula,
            score,
            phi,
            support=float(inside[0] / self._sums[0]),
            n_true=n_true,
            rate_true=self._rate(inside),
            rate_false=self._rate(outside),
            log_p=float(test.log_p(truth) + self.log_factor(formula)),
            proven=proven,
            side=side,
        )

    def supports(self, truth: Mask) -> bool:
        """Tell whether a formula has rows on both sides, and as many as `min_support` asks."""
        share = float(self.mass @ truth / self._sums[0])
        enough = min(share, 1 - share) >= self.options.min_support - 1e-12
        return enough and bool(truth.any()) and not truth.all()

    def _so_far(self, scale: float, status: Status) -> list[tuple[Formula, float]]:
        if self.picks:  # a later round's leaders have no score against the target yet
            return [(pick.formula, pick.score) for pick in self.picks]
        leaders = []
        for subset in status.subsets()[:_LEADERS]:
            score = subset.value * scale
            if spelt := spell(formula_of(subset, self.encoded), score, self.encoded, self.options):
                leaders.append((spelt[0], -score if spelt[1] else score))
        return leaders

    def _scores(self, inside: Floats) -> tuple[float, float]:
        """Return the score asked for, and phi."""
        sums = np.array([self._sums[0], inside[0], self._sums[1], inside[1], self._squares])
        score = score_from_sums(sums, self.options.score, self.target.numeric)
        return float(score), float(score_from_sums(sums, "phi", self.target.numeric))

    def _rate(self, sums: Floats) -> float:
        rate = float(sums[2] / sums[0]) if sums[0] > 0 else math.nan
        return rate if self.target.numeric or math.isnan(rate) else min(max(rate, 0.0), 1.0)


class Ranking(Inquiry):
    """The selections ``"all"`` and ``"distinct"``: one search, and its top formulas."""

    def run(self, judge: Judge) -> None:
        if self.outcomes:
            return
        outcome = self.search(self.problem.signal(self.target), self.budget)
        test = Strata.single(len(self.y)).test(self.y, self.target.numeric)
        picks = (
            self.pick(Draft.of(subset, self.encoded), test, rank < outcome.proven)
            for rank, subset in enumerate(outcome.subsets)
        )
        self.picks = [pick for pick in picks if pick]


def _scaled(step: Step, scale: float) -> Step:
    return step._replace(
        bound=step.bound * scale,
        running_count=step.running_count * scale,
        children=(step.children[0] * scale, step.children[1] * scale),
    )
