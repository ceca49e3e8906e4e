"""Three further checks of findings: shuffled targets, rows kept aside, and resampled rows."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from corrviz.bits import Floats, combine
from corrviz.discovery.inquiry import Inquiry
from corrviz.discovery.monitor import Brake, Monitor
from corrviz.discovery.problem import Problem
from corrviz.discovery.procedure import bonferroni, inquire
from corrviz.discovery.result import ALPHA
from corrviz.discovery.target import Target
from corrviz.encoding import evaluate
from corrviz.errors import CorrvizError
from corrviz.search.workers import run_each
from corrviz.statistics.scores import score_interval
from corrviz.statistics.strata import Strata

Result = TypeVar("Result")
ColumnSets = list[tuple[Any, frozenset[str]]]  # each finding's class and columns

_SHUFFLE, _HOLDOUT, _BOOTSTRAP = range(3)  # independent streams of random numbers


@dataclass(frozen=True)
class Chance:
    """The best that the search found on each shuffled target."""

    log_ps: Floats
    scores: Floats

    def judge(self, log_p: float) -> float:
        """Return Westfall and Young's p-value.

        Shuffles cannot resolve less than 1 / (shuffles + 1). Below that, the bound takes over.
        """
        as_good = int(np.count_nonzero(self.log_ps <= log_p + 1e-9))
        p = (1 + as_good) / (1 + len(self.log_ps))
        return p if as_good else min(p, bonferroni(log_p))

    @property
    def level(self) -> float | None:
        """The absolute score that chance exceeds one time in twenty."""
        if not len(self.scores):
            return None
        return float(np.quantile(self.scores, 1 - ALPHA, method="higher"))


def shuffle(problem: Problem, inquiries: Sequence[Inquiry], monitor: Monitor) -> Chance:
    """Search shuffled targets, as far as the caller allows."""
    count = problem.options.permutations
    bests = _repeat(_one_shuffle, count, "Shuffle", problem, inquiries, monitor)
    return Chance(*np.array(bests).reshape(-1, 2).T)


def resample(problem: Problem, inquiries: Sequence[Inquiry], monitor: Monitor) -> list[ColumnSets]:
    """Search rows drawn with replacement, as far as the caller allows."""
    count = problem.options.bootstrap
    return _repeat(_one_resample, count, "Resample", problem, inquiries, monitor)


def stability(positive: Any, columns: Sequence[str], resamples: list[ColumnSets]) -> float:
    """Return the share of resamples in which one finding for the class has all these columns."""
    returns = [
        any(other == positive and found.issuperset(columns) for other, found in resample)
        for resample in resamples
    ]
    return sum(returns) / len(returns) if returns else math.nan


def _repeat(
    once: Callable[[Problem, Brake, int], Result],
    count: int,
    name: str,
    problem: Problem,
    inquiries: Sequence[Inquiry],
    monitor: Monitor,
) -> list[Result]:
    found = [(pick.formula, pick.score) for inquiry in inquiries for pick in inquiry.picks]
    results: list[Result] = []

    def tick() -> bool:
        stage = f"{name} {min(len(results) + 1, count):,} of {count:,}"
        return monitor.resampling(stage, len(results) / count, found)

    if tick():
        return results
    alone = replace(problem, options=replace(problem.options, n_jobs=1))
    monitor.brake.shared = True
    work = partial(once, alone, monitor.brake)
    with closing(run_each(work, range(count), n_jobs=problem.options.n_jobs, tick=tick)) as runs:
        try:
            for result in runs:
                if monitor.brake():  # this one may have been cut short
                    break
                results.append(result)
                tick()
        except BaseException:
            monitor.brake.pull()  # or closing would wait for the searches under way
            raise
    return results


def _one_shuffle(problem: Problem, brake: Brake, index: int) -> tuple[float, float]:
    random = np.random.default_rng([problem.options.random_state, _SHUFFLE, index])
    shuffled = problem.shuffled(random.permutation(len(problem.rows)))
    # Only the first round matters: no later one is run unless the first is significant.
    inquiries = inquire(shuffled, Monitor(brake), first_only=True)
    picks = [pick for inquiry in inquiries for pick in inquiry.picks]
    least = min((pick.log_p for pick in picks), default=math.inf)
    return least, max((abs(pick.score) for pick in picks), default=0.0)


def _one_resample(problem: Problem, brake: Brake, index: int) -> ColumnSets:
    random = np.random.default_rng([problem.options.random_state, _BOOTSTRAP, index])
    n = len(problem.rows)
    # Repeats become weights, so that a row drawn twice is not taken for two witnesses.
    drawn = problem.take(*np.unique(random.integers(n, size=n), return_counts=True))
    varying = tuple(target for target in drawn.targets if _varies(target))
    try:
        inquiries = inquire(replace(drawn, targets=varying), Monitor(brake)) if varying else []
    except CorrvizError:  # no column varies on these rows
        return []
    return [
        (inquiry.target.positive, frozenset(pick.formula.columns))
        for inquiry in inquiries
        for pick in inquiry.picks
    ]


def split(problem: Problem) -> tuple[Problem, Problem]:
    """Return the rows to search and the rows kept aside, each with its share of every class."""
    options, n = problem.options, len(problem.rows)
    order = np.random.default_rng([options.random_state, _HOLDOUT]).permutation(n)
    order = order[np.lexsort([target.values[order] for target in problem.targets])]
    aside = np.diff(np.floor(np.arange(n + 1) * options.holdout + 0.5)) > 0
    searched, kept = (problem.take(np.sort(order[part])) for part in (~aside, aside))
    if not aside.any() or not all(map(_varies, searched.targets)):
        raise CorrvizError(
            f"holdout={options.holdout} leaves too few rows on one side: the table has {n:,}, and "
            "the search needs every class. Choose another share, or none."
        )
    return searched, kept


def confirm(inquiry: Inquiry, kept: Problem, index: int, n_findings: int) -> list[dict[str, float]]:
    """Score and test one class's findings on the rows kept aside.

    The test is the one behind `p_adjusted`, corrected only for the number of findings.
    """
    options, target = kept.options, kept.targets[index]
    conditions = list({c for pick in inquiry.picks for c in pick.formula.conditions})
    truths = dict(zip(conditions, evaluate(conditions, kept.table), strict=True))
    strata, rows = Strata.single(len(kept.rows)), []
    for pick in inquiry.picks:
        parts = np.array([truths[c] for c in pick.formula.conditions], bool)
        truth = combine(pick.formula.type, parts.reshape(-1, len(kept.rows)))
        score, low, high = score_interval(
            truth, target.values, kept.row_mass, options.score, target.numeric, options.random_state
        )
        test = strata.test(target.values, target.numeric)
        agrees = test.evidence(truth) * (pick.side or pick.phi) > 0
        p = bonferroni(test.log_p(truth) + math.log(n_findings)) if agrees else 1.0
        rows.append(
            {"holdout_score": score, "holdout_low": low, "holdout_high": high, "holdout_p": p}
        )
        if options.selects == "diverse":
            strata = strata.split(truth)
    return rows


def _varies(target: Target) -> bool:
    return len(target.values) > 0 and target.values.min() < target.values.max()
