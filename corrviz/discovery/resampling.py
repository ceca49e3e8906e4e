"""Three further checks of findings: shuffled targets, rows kept aside, and resampled rows."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from corrviz.bits import Floats
from corrviz.discovery import hidden
from corrviz.discovery.class_search import Listing, bonferroni
from corrviz.discovery.monitor import Monitor, StopToken
from corrviz.discovery.problem import Problem, Stop
from corrviz.discovery.procedure import Listings, search_classes
from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions import sampling
from corrviz.questions.asking import Study
from corrviz.questions.sampling import Stream
from corrviz.search.workers import run_each
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.strata import Strata

Result = TypeVar("Result")
ColumnSets = list[tuple[Any, frozenset[str]]]  # each finding's class and columns


@dataclass(frozen=True)
class Chance:
    """The best that the search found on each shuffled target."""

    log_ps: Floats
    scores: Floats

    def adjust_p(self, log_p: float) -> float:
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


def shuffle(problem: Problem, listings: Listings, monitor: Monitor) -> Chance:
    """Search shuffled targets, as far as the caller allows."""
    count = problem.options.permutations
    bests = _repeat(_one_shuffle, count, "Shuffle", problem, listings, monitor)
    return Chance(*np.array(bests).reshape(-1, 2).T)


def resample(problem: Problem, listings: Listings, monitor: Monitor) -> list[ColumnSets]:
    """Search rows drawn with replacement, as far as the caller allows."""
    count = problem.options.bootstrap
    return _repeat(_one_resample, count, "Resample", problem, listings, monitor)


def stability(key: Any, columns: Sequence[str], resamples: list[ColumnSets]) -> float:
    """Return the share of resamples in which one finding for the class has all these columns."""
    returns = [
        any(other == key and found.issuperset(columns) for other, found in resample)
        for resample in resamples
    ]
    return sum(returns) / len(returns) if returns else math.nan


def _repeat(
    once: Callable[[Problem, StopToken, int], Result],
    count: int,
    name: str,
    problem: Problem,
    listings: Listings,
    monitor: Monitor,
) -> list[Result]:
    found = [(p.formula, p.measures.score) for listing in listings.values() for p in listing.picks]
    results: list[Result] = []

    def tick() -> bool:
        stage = f"{name} {min(len(results) + 1, count):,} of {count:,}"
        return monitor.resampling(stage, len(results) / count, found)

    if tick():
        return results
    alone = replace(problem, options=replace(problem.options, n_jobs=1))
    monitor.stop.shared = True
    work = partial(once, alone, monitor.stop)
    with closing(run_each(work, range(count), n_jobs=problem.options.n_jobs, tick=tick)) as runs:
        try:
            for result in runs:
                if monitor.stop():  # this one may have been cut short
                    break
                results.append(result)
                tick()
        except BaseException:
            monitor.stop.request()  # or closing would wait for the searches under way
            raise
    return results


def _one_shuffle(problem: Problem, stop: StopToken, index: int) -> tuple[float, float]:
    random = np.random.default_rng([problem.options.random_state, Stream.SHUFFLE, index])
    # Only the first round matters: no later one is run unless the first is significant.
    listings = search_classes(problem.shuffled(random, stop), Monitor(stop), lambda log_p: 1.0)
    picks = [pick for listing in listings.values() for pick in listing.picks]
    least = min((pick.log_p for pick in picks), default=math.inf)
    return least, max((abs(pick.measures.score) for pick in picks), default=0.0)


def _one_resample(problem: Problem, stop: StopToken, index: int) -> ColumnSets:
    random = np.random.default_rng([problem.options.random_state, Stream.BOOTSTRAP, index])
    drawn = problem.take(*sampling.resample(problem.questions[0], random))
    drawn = replace(drawn, questions=tuple(each for each in drawn.questions if each.varies))
    try:
        listings = search_classes(problem.on(drawn, stop), Monitor(stop)) if drawn.questions else {}
    except CorrvizError:  # no column varies on these rows
        return []
    return [
        (search.question.key, frozenset(pick.formula.columns))
        for search, listing in listings.items()
        for pick in listing.picks
    ]


def split(problem: Problem, stop: Stop = None) -> tuple[Problem, Study]:
    """Return the rows to search and the rows kept aside."""
    options = problem.options
    random = np.random.default_rng([options.random_state, Stream.HOLDOUT])
    parts = sampling.hold_out(problem.questions, options.holdout, random)
    searched, kept = (problem.take(*part) for part in parts)
    for question in searched.questions:
        question.fit(stop or bool)
    if not len(kept.rows) or not all(question.varies for question in searched.questions):
        units = problem.questions[0].units
        what = "rows" if units.groups is None else "groups"
        raise CorrvizError(
            Message(
                Mention("holdout", options.holdout),
                f" leaves too few {what} on one side: the table has {units.size:,.0f}, and the "
                "search needs every class. Choose another share, or none.",
            )
        )
    return problem.on(searched, stop), kept


def confirm(
    listing: Listing, encoder: Encoder, kept: Study, index: int, n_findings: int
) -> list[dict[str, float]]:
    """Score and test one class's findings on the rows kept aside.

    The test is the one behind `p_adjusted`, corrected only for the number of findings: of what a
    finding adds under ``"diverse"``, and otherwise of its own effect. One that reverses gets 1.
    """
    options, question = kept.options, kept.questions[index]
    strata, rows = Strata.single(len(kept.rows)), []
    for pick in listing.picks:
        truth = encoder.truth(pick.formula, kept.table)
        score, low, high = question.score_interval(truth, options.score, options.random_state)
        test, hiding = question.test(strata), pick.account.hidden_by
        adds = options.selects.tests_what_it_adds
        if hiding:
            again = hidden.measured_again(pick, kept, question, hiding, truth, 1)
            agreement, log_p = again.size.effect * pick.size.effect, again.log_p
        else:
            agreement = test.evidence(truth) * ((adds and pick.sign) or pick.measures.phi)
            log_p = test.log_p(truth)
        p = bonferroni(log_p + math.log(n_findings)) if agreement > 0 else 1.0
        rows.append(
            {"holdout_score": score, "holdout_low": low, "holdout_high": high, "holdout_p": p}
        )
        if adds:
            strata = strata.split(truth)
    return rows
