"""The searches for one class, and the values in which a selection hands back what they found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from corrviz.bits import Floats, Mask
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.encoding import Encoded
from corrviz.formula import Formula
from corrviz.objectives.base import AssociationTest, Measures, Objective
from corrviz.options.search import Options
from corrviz.search import search
from corrviz.search.task import Outcome, Status, Step
from corrviz.selection.candidate import Candidate, formula_of
from corrviz.selection.canonical import canonical_form
from corrviz.selection.price import Price
from corrviz.selection.thresholds import Thresholds
from corrviz.statistics.strata import Strata

_TRACED_STEPS = 500
_LEADERS = 50  # shown to a progress callback

AdjustP = Callable[[float], float]  # from a Pick's log_p to its p_adjusted


@dataclass(frozen=True)
class Pick:
    """A finding before it has a name. `log_p` is corrected for the search, and may pass 0."""

    formula: Formula
    measures: Measures
    log_p: float
    proven: bool
    sign: float = 0.0  # of what it adds to the earlier ones, where that is what was tested


@dataclass(frozen=True)
class Listing:
    """One class's findings so far, with all that is needed to carry on.

    Attributes
    ----------
    outcomes, work
        The searches whose proofs stand, and the operations that all searches took.
    strata
        The groups of rows that the findings cannot tell apart.
    runner_up
        The best formula that was not significant, with its rows.
    ending
        Why the list is shorter than asked.
    is_open
        Whether rounds were still to be run when the list was handed back.
    """

    picks: tuple[Pick, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    work: int = 0
    strata: Strata | None = None
    runner_up: tuple[Pick, Mask] | None = None
    ending: str | None = None
    is_open: bool = False
    steps: tuple[Step, ...] = field(default=(), repr=False)

    @property
    def interrupted(self) -> bool:
        """Whether the caller or the time limit cut the search short."""
        return self.is_open or any(outcome.stopped == "caller" for outcome in self.outcomes)


@dataclass(frozen=True, eq=False)
class ClassSearch:
    """Runs searches for one objective under the monitor's eye, and weighs what they propose."""

    problem: Problem
    objective: Objective
    budget: float | None
    monitor: Monitor

    @property
    def options(self) -> Options:
        """The options of the call."""
        return self.problem.options

    @property
    def encoded(self) -> Encoded:
        """The conditions and their bits."""
        return self.problem.encoded_for(self.objective)

    @cached_property
    def price(self) -> Price:
        """The correction for the size of the search."""
        options = self.options
        return Price(self.encoded, options.types, options.negates, len(self.problem.objectives))

    @cached_property
    def thresholds(self) -> Thresholds:
        """The sorted columns, which all rounds share."""
        return Thresholds(self.encoded)

    def run(
        self,
        signal: tuple[Floats, float],
        budget: float | None,
        listing: Listing,
        heading: str = "",
    ) -> tuple[Outcome, float]:
        """Run the search that follows `listing`; return it, and what makes its values scores."""
        options, (weights, scale) = self.options, signal
        task = self.problem.task(self.objective, weights)
        if len(self.problem.objectives) > 1:
            heading = f"Class {self.objective.positive}: {heading}"
        scale = 1.0 if task.phi else scale
        so_far = partial(self._so_far, listing.picks, scale)
        watch = self.monitor.watcher(heading, self.encoded.conditions, scale, so_far)
        if options.engine == "paper":
            from corrviz.search.paper import search_paper

            outcome = search_paper(task, budget=budget, watch=watch, trace=_TRACED_STEPS)
        else:
            seed = options.random_state + listing.work  # another for each round
            outcome = search(task, budget=budget, n_jobs=options.n_jobs, seed=seed, watch=watch)
        self.monitor.nodes += outcome.nodes
        self.monitor.work += outcome.work
        return outcome, scale

    def pick(
        self, candidate: Candidate, test: AssociationTest, proven: bool, sign: float = 0.0
    ) -> Pick | None:
        """Spell, measure and test a formula; None if the options allow no form of it."""
        measures = self.objective.measure(candidate.truth, self.options.score)
        form = canonical_form(candidate.formula, measures.score, self.encoded, self.options)
        if form is None:
            return None
        formula, is_complement = form
        if is_complement:
            measures, sign = self.objective.measure(~candidate.truth, self.options.score), -sign
        log_p = float(test.log_p(candidate.truth) + self.price.of_formula(formula))
        return Pick(formula, measures, log_p, proven, sign)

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
