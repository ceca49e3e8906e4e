"""The searches for one class, and the values in which a selection hands back what they found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from corrviz.bits import Floats, Mask
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.discovery.size import Size, size_of
from corrviz.discovery.tracing import CLIMBING
from corrviz.encoding import Encoded
from corrviz.formula import TYPES, Formula
from corrviz.options.search import Options
from corrviz.questions.base import Measures, Question
from corrviz.record.kinds import NO_ACCOUNT, Account
from corrviz.search import search
from corrviz.search.task import Outcome, Status, Step
from corrviz.selection.candidate import Candidate, formula_of
from corrviz.selection.canonical import canonical_form
from corrviz.selection.climb import Climb
from corrviz.selection.judge import Judge
from corrviz.selection.price import Price
from corrviz.selection.thresholds import Thresholds
from corrviz.statistics.scores import Score
from corrviz.statistics.strata import Strata

_TRACED_STEPS = 500
_LEADERS = 50  # shown to a progress callback
_RESERVE = 0.25  # of the budget counts as left even after a long climb, so that no look starves
_STRONG = 0.25  # of a perfect fit: a first finding that no long, hidden formula is likely to beat
_WORTH_GROWING = 0.5  # of the evidence that the best of all conditions adds by chance
_LONG = 8  # conditions
_CLIMBING = 0.08  # of the budget that is left
_LEAST_CLIMBING = 2e8  # operations, however small the budget: enough for a small table

AdjustP = Callable[[float], float]  # from a Pick's log_p to its p_adjusted


def bonferroni(log_p: float) -> float:
    """Return the p-value that needs no shuffles."""
    return math.exp(min(log_p, 0.0))


@dataclass(frozen=True)
class Pick:
    """A finding before it has a name. `log_p` is corrected for the search, and may pass 0."""

    formula: Formula
    measures: Measures
    size: Size
    log_p: float
    proven: bool = False
    sign: float = 0.0  # of what it adds to the earlier ones, where that is what was tested
    account: Account = NO_ACCOUNT


@dataclass(frozen=True)
class Listing:
    """One class's findings so far, with all that is needed to carry on.

    Attributes
    ----------
    outcomes
        The searches whose proofs stand.
    strata
        The groups of rows that the findings cannot tell apart.
    runner_up
        The best formula that was not significant, with its rows.
    ending
        Why the list is shorter than asked, or what lies beyond it.
    n_combinations
        How many there are, listed or not; None unless they were looked for to the end.
    is_open
        Whether rounds were still to be run when the list was handed back.
    """

    picks: tuple[Pick, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    strata: Strata | None = None
    runner_up: tuple[Pick, Mask] | None = None
    ending: str | None = None
    n_combinations: int | None = None
    is_open: bool = False
    steps: tuple[Step, ...] = field(default=(), repr=False)

    @property
    def interrupted(self) -> bool:
        """Whether the caller or the time limit cut the search short."""
        return self.is_open or any(outcome.stopped == "caller" for outcome in self.outcomes)


@dataclass(frozen=True, eq=False)
class ClassSearch:
    """Runs searches for one question under the monitor's eye, and weighs what they propose."""

    problem: Problem
    question: Question
    budget: float | None
    monitor: Monitor

    @property
    def options(self) -> Options:
        """The options of the call."""
        return self.problem.options

    @cached_property
    def encoded(self) -> Encoded:
        """The conditions and their bits."""
        return self.problem.encoded_for(self.question)

    @cached_property
    def price(self) -> Price:
        """The correction for the size of the search."""
        options = self.options
        return Price(
            self.encoded,
            options.types,
            options.negates,
            len(self.problem.questions),
            compound=options.selects.compound,
        )

    @cached_property
    def thresholds(self) -> Thresholds:
        """The sorted columns, which all rounds share."""
        return Thresholds(self.encoded)

    def allowance(self, share: float) -> float | None:
        """Return a share of the budget that is left; None if there is no limit."""
        if not self.budget:
            return self.budget
        return max(self.budget - self.monitor.work[self], self.budget * _RESERVE) * share

    def run(
        self, signal: tuple[Floats, float], share: float, listing: Listing, phi: bool | None = None
    ) -> tuple[Outcome, float]:
        """Run the search that follows `listing`; return it, and what makes its values scores.

        `phi` says whether to rank by correlation, if that is not up to the options.
        """
        options, (weights, scale) = self.options, signal
        task, budget = self.problem.task(self.question, weights), self.allowance(share)
        # Where the budget is ours to choose, it is not spent on proofs that find nothing new.
        is_frugal = options.budget == "auto" and options.selects.stands_alone
        task = replace(task, phi=task.phi if phi is None else phi, frugal=is_frugal)
        scale = 1.0 if task.phi else scale
        if is_frugal and listing.picks:
            # A score's square is about twice a formula's evidence for each row.
            evidence = _WORTH_GROWING * math.log(task.n_conditions)
            gain = 2 * evidence / self.question.n_rows / scale**2
            task = replace(task, lean_from=0, least_gain=gain)
        elif is_frugal:
            task = replace(task, lean_from=_STRONG)
        heading = f"Round {len(listing.outcomes) + 1}: " if task.keep == "by_order" else ""
        if len(self.problem.questions) > 1:
            positive, arm = self.question.key
            names = [f"Class {positive}"] * (positive is not None) + [str(arm)] * (arm is not None)
            heading = f"{', '.join(names)}: {heading}"
        so_far = partial(self._so_far, listing.picks, scale)
        watch = self.monitor.watcher(heading, self.encoded.conditions, scale, so_far)
        recorder = self.monitor.recorder
        if options.engine == "paper":
            from corrviz.search.paper import search_paper

            outcome = search_paper(task, budget=budget, watch=watch, trace=_TRACED_STEPS)
        else:
            seed = options.random_state + self.monitor.round  # another for each search
            trace = recorder.room(len(weights)) if recorder else 0
            outcome = search(
                task, budget=budget, n_jobs=options.n_jobs, seed=seed, watch=watch, trace=trace
            )
        if recorder:
            searched = self.question, self.encoded, task, outcome
            recorder.add_search(heading, *searched, scale, self.monitor.nodes)
        self.monitor.nodes += outcome.nodes
        self.monitor.work[self] += outcome.work
        return outcome, scale

    def proposals(self, outcome: Outcome) -> list[Candidate]:
        """Return a search's formulas with their rows. A long one must beat all shorter ones."""
        shortest, proposed = math.inf, []
        for subset in outcome.subsets:  # the best first
            shortest = min(shortest, order := len(subset.members))
            if order <= max(shortest, _LONG) or subset.type not in TYPES:
                proposed.append(Candidate.of(subset, self.encoded))
        return proposed

    def grow(self, judge: Judge, proposed: list[Candidate]) -> list[Candidate]:
        """Climb from some of these formulas; return those reached, the best first."""
        climb = Climb(judge, self.thresholds)
        allowance = max(self.allowance(_CLIMBING) or math.inf, _LEAST_CLIMBING)
        grown = climb.best(
            proposed, spent=lambda: self.monitor.tick(CLIMBING) or climb.work > allowance
        )
        self.monitor.work[self] += climb.work
        if self.monitor.recorder:
            evidence = {formula: verdict.net for formula, verdict in judge.verdicts.items()}
            self.monitor.recorder.add_climb(self.question, climb.paths, evidence, grown)
        return grown

    def pick(
        self,
        candidate: Candidate,
        log_p: float,
        earlier: Strata | None = None,
        sign: float = 0.0,
    ) -> Pick | None:
        """Spell and measure a formula, and correct its p-value for the search.

        `sign` is that of the effect tested, if that is not the formula's own. Returns None if the
        options allow no form of it.
        """
        options = self.options
        measures = self.question.measure(candidate.truth, options.score)
        if options.selects.stands_alone:
            direction, support = sign or measures.phi, measures.support
        else:
            direction, support = measures.score, None
        form = canonical_form(candidate.formula, direction, self.encoded, options, support)
        if form is None:
            return None
        formula, is_complement = form
        if is_complement:
            measures, sign = self.question.measure(~candidate.truth, options.score), -sign
        log_p += self.price.of_formula(candidate.formula)
        size = size_of(self.question, candidate.truth != is_complement, measures, earlier)
        return Pick(formula, measures, size, float(log_p), sign=sign)

    def is_proven_best(self, pick: Pick, outcome: Outcome, scale: float, score: Score) -> bool:
        """Tell whether a pick is proven to have the highest score, given a search by `score`."""
        if abs(pick.measures.phi) > 1 - 1e-12 and self.options.score != "coefficient":
            return not self.question.numeric or self.options.score == "phi"
        best = max((abs(subset.value) for subset in outcome.subsets), default=0.0) * scale
        is_searched = outcome.exact and score == self.options.score
        return is_searched and abs(pick.measures.score) >= best * (1 - 1e-9)

    def _so_far(
        self, picks: Sequence[Pick], scale: float, status: Status
    ) -> list[tuple[Formula, float]]:
        if picks:  # a later round's leaders have no score against the target yet
            return [(pick.formula, pick.measures.score) for pick in picks]
        leaders = []
        for subset in status.subsets()[:_LEADERS]:
            formula, score = formula_of(subset, self.encoded), subset.value * scale
            if form := canonical_form(formula, score, self.encoded, self.options):
                leaders.append((form[0], -score if form[1] else score))
        return leaders
