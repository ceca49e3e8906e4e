"""From the formulas that one round of ``"diverse"`` turns up to those with the most evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corrviz.bits import Floats
from corrviz.formula import Formula
from corrviz.options.search import Options
from corrviz.questions.base import AssociationTest
from corrviz.selection.candidate import Candidate
from corrviz.selection.price import Price
from corrviz.selection.thresholds import Thresholds

_REFINED = 4  # candidates of a round that are worth the work
# On a table with few distinct rows some long XOR fits almost anything, and explains nothing to a
# reader. So an XOR gives way to a shorter AND or OR that has this share of its evidence.
_NEARLY = 0.8
_SWEEPS = 3  # over a formula's thresholds, each of which shifts the others' best cuts


@dataclass(frozen=True)
class Refiner:
    """Weighs formulas by `test`, and moves thresholds to suit the round's `residuals`."""

    test: AssociationTest
    residuals: Floats
    sample_weight: Floats
    price: Price
    thresholds: Thresholds
    options: Options
    spent: Callable[[], bool]  # whether there is no time left to move thresholds

    def best(self, candidates: list[Candidate]) -> list[Candidate]:
        """Return a few refined formulas, the most evidence first."""
        ranked = sorted(candidates, key=lambda c: (-self._net_evidence(c), c.formula.order))
        # The best single condition and the best AND or OR always compete: a cut or a dropped
        # condition may be all that they lack.
        single = [c for c in ranked if c.formula.order == 1][:1]
        plain = [c for c in ranked if not c.formula.operator.is_parity][:1]
        refined = map(self._refine, dict.fromkeys(ranked[:_REFINED] + single + plain))
        unique = {c.formula: c for c in refined if self._has_support(c)}
        nets = {formula: round(self._net_evidence(c), 6) for formula, c in unique.items()}
        formulas = sorted(unique, key=lambda f: (-nets[f], f.order, is_xor(f)))
        if formulas and is_xor(first := formulas[0]):
            shorter = [f for f in formulas if not is_xor(f) and f.order < first.order]
            if shorter and nets[shorter[0]] > _NEARLY * nets[first] > 0:
                formulas.sort(key=lambda formula: formula != shorter[0])
        return [unique[formula] for formula in formulas]

    def _net_evidence(self, candidate: Candidate) -> float:
        """Return the evidence that is left after paying for the search."""
        return abs(self.test.evidence(candidate.truth)) - self.price.of_formula(candidate.formula)

    def _has_support(self, candidate: Candidate) -> bool:
        share = float(self.sample_weight @ candidate.truth / self.sample_weight.sum())
        enough = min(share, 1 - share) >= self.options.min_support - 1e-12
        return enough and bool(candidate.truth.any()) and not candidate.truth.all()

    def _refine(self, candidate: Candidate) -> Candidate:
        while True:
            candidate = self._move_thresholds(candidate)
            if candidate.formula.order <= 1:
                return candidate
            sign = math.copysign(1, self.test.evidence(candidate.truth))
            margins = [
                condition_evidence(candidate, at, self.test, sign) - self.price.of_condition(c)
                for at, c in enumerate(candidate.formula.conditions)
            ]
            if min(margins) > 0:
                return candidate
            candidate = max(candidate.shortened(int(np.argmin(margins))), key=self._net_evidence)

    def _move_thresholds(self, candidate: Candidate) -> Candidate:
        movable = self.thresholds.movable(candidate)
        for _ in range(_SWEEPS if len(movable) > 1 else len(movable)):
            before = candidate
            for position in movable:
                if self.spent():
                    return candidate
                moved = self._best_cut(candidate, position)
                if self._net_evidence(moved) > self._net_evidence(candidate):
                    candidate = moved
            if candidate is before:
                break
        return candidate

    def _best_cut(self, candidate: Candidate, position: int) -> Candidate:
        centre = self.residuals.sum() / 2
        sign = math.copysign(1, self.residuals @ candidate.truth - centre)

        def score(residual: Floats, weight: Floats) -> Floats:
            share = weight / self.sample_weight.sum()
            allowed = np.minimum(share, 1 - share) >= max(self.options.min_support, 1e-12)
            scores = (residual - centre) * sign
            if self.options.score == "phi":
                scores /= np.sqrt(np.where(allowed, share * (1 - share), 1))
            return np.where(allowed, scores, -np.inf)

        amounts = self.residuals, self.sample_weight
        return self.thresholds.best_cut(candidate, position, amounts, score)


def condition_evidence(
    candidate: Candidate, position: int, test: AssociationTest, sign: float
) -> float:
    """Return the evidence, in the direction `sign`, on the rows that one condition decides.

    An XOR must hold up both where the condition is true and where it is false; otherwise an AND
    says the same more simply.
    """
    if is_xor(candidate.formula):
        groups = [candidate.holds(position), ~candidate.holds(position)]
    else:
        groups = [candidate.decided_by(position)]
    return min(sign * test.evidence(candidate.truth, among) for among in groups)


def is_xor(formula: Formula) -> bool:
    """Tell whether a formula is a parity of two or more conditions."""
    return formula.operator.is_parity and formula.order > 1
