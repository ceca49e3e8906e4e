"""The selection ``"diverse"``: each finding is the best for what the earlier ones leave."""

from corrviz.bits import Floats, Mask
from corrviz.discovery.inquiry import Inquiry, Judge, Pick
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.polish import Polisher, SortedColumns
from corrviz.discovery.problem import Problem
from corrviz.discovery.result import ALPHA
from corrviz.discovery.target import Target
from corrviz.statistics.strata import Strata

# Shares of the budget that is left. Most later findings are easy, so a round looks quickly, and
# hard only before the list would end.
_FIRST_ROUND = 0.4
_QUICK_ROUND = 0.06
_LAST_CHANCE = 0.5

Candidate = tuple[Pick, Mask]  # with its rows


class Diverse(Inquiry):
    """Rounds of searches on the residuals of a fit on the findings so far."""

    def __init__(
        self, problem: Problem, target: Target, budget: float | None, monitor: Monitor
    ) -> None:
        super().__init__(problem, target, budget, monitor)
        self._strata = Strata.single(len(self.y))
        self._sorted: SortedColumns = {}
        self._next: Candidate | None = None  # the best that was not significant

    @property
    def interrupted(self) -> bool:
        rounds_left = 0 < len(self.picks) < self.options.top and not self.ending
        return rounds_left or super().interrupted

    def run(self, judge: Judge) -> None:
        if not self.outcomes:
            first = self._round(None, _FIRST_ROUND if self.options.top > 1 else 1.0, judge)
            if first:
                self._accept(first)
        while self.picks and len(self.picks) < self.options.top and not self.monitor.brake():
            self.ending = None
            if judge(self.picks[0].log_p) >= ALPHA:
                self.ending = "nothing is significant"
            elif self._strata.explain(self.y):
                self.ending = "nothing is left to explain"
            elif _passes(best := self._next or self._look(judge), judge) and best:
                self._accept(best)
                continue
            elif not self.monitor.brake():
                self._next, self.ending = best, "nothing more is significant"
            return

    def _look(self, judge: Judge) -> Candidate | None:
        strata = self._strata
        best = self._round(strata.fit(self.y, self.mass, self.target.numeric), _QUICK_ROUND, judge)
        # The fit's residuals can be mostly interactions of earlier findings, which the test
        # rightly ignores. The strata's own means leave none, and so uncover what lies beneath.
        is_additive = len(strata.patterns) <= len(self.picks) + 1
        if _passes(best, judge) or self.monitor.brake():
            return best
        if is_additive and self.outcomes[-1].exact:
            return best
        self.outcomes.pop()  # what is proven is what the harder look proves
        again = self._round(strata.means(self.y, self.mass), _LAST_CHANCE, judge)
        return min(filter(None, (best, again)), key=lambda found: found[0].log_p, default=None)

    def _round(self, fitted: Floats | None, share: float, judge: Judge) -> Candidate | None:
        """Search the residuals of `fitted`, which has a value per stratum."""
        signal = self.problem.signal(
            self.target, None if fitted is None else fitted[self._strata.rows]
        )
        budget = self.budget and max((self.budget - self.work) * share, 1)
        outcome = self.search(signal, budget, f"Finding {len(self.picks) + 1}: ")
        test = self._strata.test(self.y, self.target.numeric)
        candidates = []
        for draft in Polisher(self, test, signal[0], self._sorted).best(outcome.subsets):
            if pick := self.pick(draft, test, outcome.exact, test.evidence(draft.truth)):
                backwards = self.picks and self.options.direction != "both"
                if backwards and pick.side * pick.score <= 0:
                    continue
                candidates.append((pick, draft.truth))
                if _passes(candidates[-1], judge):
                    return candidates[-1]
        return min(candidates, key=lambda found: found[0].log_p, default=None)

    def _accept(self, candidate: Candidate) -> None:
        self.picks.append(candidate[0])
        self._strata, self._next = self._strata.split(candidate[1]), None


def _passes(candidate: Candidate | None, judge: Judge) -> bool:
    return candidate is not None and judge(candidate[0].log_p) < ALPHA
