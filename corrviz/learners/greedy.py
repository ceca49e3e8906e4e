"""Grow an additive model: add the best formula for what is left, then refit every weight.

A formula is judged by what it adds to the terms already there, so terms do not repeat each other.
It also pays for the number of formulas as long as itself, so a long one has to be much better.
A model is begun only if some formula is significant; later terms need only predict. Gains and
charges are in units of log-likelihood. The constants were chosen on tables other than the nine of
benchmarks/reproduction.md.
"""

from collections.abc import Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats
from corrviz.encoding import uses_target
from corrviz.formula import ITEM_KINDS, Formula
from corrviz.learners.evidence import log_p_value
from corrviz.learners.finder import FormulaFinder
from corrviz.learners.losses import Fit, Loss
from corrviz.selection.candidate import Candidate, is_xor
from corrviz.selection.canonical import without_nots
from corrviz.selection.price import log_rivals
from corrviz.selection.readability import OF_AN_XOR_IN_A_MODEL
from corrviz.selection.thresholds import Thresholds
from corrviz.statistics.multiplicity import ALPHA

_LEAST_GAIN = 0.3
_CHARGE = 0.6  # times the log of how many more formulas there are than single conditions
_XOR_CHARGE = 1.0  # for each condition of a parity, beside the discount on its gain
_LONG_HURDLE = 1.5  # several types and orders each get a chance at the test against noise
# Of more than so many classes, only a few are searched for each term, unless they give none.
_MANY_CLASSES, _CLASSES_SEARCHED = 10, 4
_LEAST_NEW = 0.05  # share of a formula's variation that the present terms must leave unexplained


class _Term(NamedTuple):
    """A possible next term, and its gain less its charges."""

    candidate: Candidate
    penalised_gain: float


def grow(
    finder: FormulaFinder, loss: Loss, counts: Floats, max_terms: int, ridge: float
) -> tuple[list[Formula], list[Floats], Floats]:
    """Return the formulas, the weights with none, one, ... and all of them, and their coverage.

    `counts` is how many cases each row stands for.
    """
    formulas: list[Formula] = []
    design, penalty = np.ones((finder.encoded.n_rows, 1)), ridge
    fit = loss.fit(design, penalty)
    path, thresholds = [fit.weights], Thresholds(finder.encoded)
    promise = np.full(fit.weights.shape[1], np.inf)
    while len(formulas) < max_terms and not fit.perfect:
        scorer = _TermScorer(finder, loss.sample_weight, counts, formulas, design, penalty, fit)
        best = _best_for_any_score(scorer, promise)
        if best is None:
            break
        chosen = scorer.sharpened(best, thresholds)
        formulas.append(without_nots(chosen.formula, finder.encoded))
        design = np.column_stack([design, chosen.truth])
        # The penalty follows the size of the weights, as if two more had size 1. It becomes
        # heavy on a noisy table and light where the rules are exact.
        trial = loss.fit(design, penalty, fit.weights).weights
        squares = trial[1:] ** 2
        penalty = ridge * (len(squares) + 2) / (squares.sum() + 2)
        fit = loss.fit(design, penalty, trial)
        path.append(fit.weights)
    return formulas, path, loss.sample_weight @ design[:, 1:] / loss.sample_weight.sum()


def _best_for_any_score(scorer: "_TermScorer", promise: Floats) -> _Term | None:
    """Search class after class, most promising first, while one might still hold the best.

    `promise` is each class's best gain when it was last searched, and is updated. Gains mostly
    fall as terms are added, so this saves most of the searches. With very many classes, each term
    is the best from a few of them, and the others get their turn with later terms.
    """
    best, most = None, _CLASSES_SEARCHED if len(promise) > _MANY_CLASSES else len(promise)
    for turn, score in enumerate(np.argsort(-promise, kind="stable")):
        if best is not None and (best.penalised_gain >= promise[score] or turn >= most):
            break
        found = max(scorer.candidates(score), key=lambda c: c.penalised_gain, default=None)
        promise[score] = -np.inf if found is None else found.penalised_gain
        if found is not None and (best is None or found.penalised_gain > best.penalised_gain):
            best = found
    return best


class _TermScorer:
    """Says what a formula would add to one fitted model."""

    def __init__(
        self,
        finder: FormulaFinder,
        sample_weight: Floats,
        counts: Floats,
        formulas: Sequence[Formula],
        design: Floats,
        penalty: float,
        fit: Fit,
    ) -> None:
        self._finder, self._sample_weight, self._design = finder, sample_weight, design
        self._counts, self._penalty, self._fit = counts, penalty, fit
        self._columns = {column for formula in formulas for column in formula.variables}
        prior = np.diag([0] + [penalty] * (design.shape[1] - 1))
        hessians = np.array([(design.T * column) @ design + prior for column in fit.hessian.T])
        self._inverse_hessians = np.linalg.pinv(hessians, hermitian=True)
        self._inverse_gram = np.linalg.pinv((design.T * sample_weight) @ design, hermitian=True)
        # How widely the residuals really scatter, as a share of what the model expects.
        self._dispersion = (fit.gradient**2 / sample_weight[:, None]).sum() / fit.hessian.sum()
        # Each tag or word counts as a column, as it would if the table had one for each.
        self._n_columns = sum(
            len(plan.conditions) if plan.kind in ITEM_KINDS else 1
            for plan in finder.encoded.columns
            if plan.reason is None
        )

    def candidates(self, score: int) -> list[_Term]:
        """Return the worthwhile formulas for one score's residuals, shortest first."""
        found = self._finder.best(self._fit.gradient[:, score], keep="by_order")
        terms = []
        for subset in sorted(found, key=lambda subset: len(subset.members)):
            candidate = Candidate.of(subset, self._finder.encoded)
            if (gain := self._penalised_gain(candidate)) >= _LEAST_GAIN:
                terms.append(_Term(candidate, gain))
        is_begun = self._columns or any(self._is_significant(term.candidate) for term in terms)
        return terms if is_begun else []

    def sharpened(self, term: _Term, thresholds: Thresholds) -> Candidate:
        """Move each threshold to its best cut, where that pays for having tried them all."""
        best, best_gain = term
        score = np.argmax(np.abs(best.truth @ self._fit.gradient).round(8))
        gradient, hessian = amounts = self._fit.gradient[:, score], self._fit.hessian[:, score]

        def newton_gain(pull: Floats, covered: Floats) -> Floats:
            return pull**2 / (covered * (1 - covered / hessian.sum()) + self._penalty)

        freely = best  # with every threshold moved, whatever that costs
        for at in thresholds.movable(best):
            plan = self._finder.encoded.plan(best.formula.conditions[at])
            trial = thresholds.best_cut(best, at, amounts, newton_gain)
            freely = thresholds.best_cut(freely, at, amounts, newton_gain)
            gain = self._penalised_gain(trial)
            if gain > best_gain + max(1, log(plan.n_candidates / len(plan.conditions))):
                best, best_gain = trial, gain
        # An exact rule is worth its last few rows, which would otherwise cost further terms.
        agrees = freely.truth == (gradient > 0)
        return freely if agrees.all() or not agrees.any() else best

    def _penalised_gain(self, candidate: Candidate) -> float:
        """Return the gain of one Newton step on all weights, less the charges; or -inf."""
        formula, truth = candidate.formula, candidate.truth
        inside = self._design[truth]
        if self._repeats(inside, self._sample_weight[truth]):
            return -np.inf
        shared = self._fit.hessian[truth].T @ inside
        explained = np.einsum("ki,kij,kj->k", shared, self._inverse_hessians, shared)
        own = np.maximum(shared[:, 0] - explained, 1e-12)
        # The probabilities of many classes sum to 1, which ties one of their scores.
        n_scores = len(own)
        squares = (truth @ self._fit.gradient) ** 2 / 2 * (1 - (n_scores > 1) / n_scores)
        spare = max(n_scores - 2, 0) / 2  # what chance gains from each further class

        order, is_parity = formula.order, is_xor(formula)
        rivals = log_rivals(formula, len(self._finder.encoded.conditions))
        hurdle = rivals + self._chance(formula) + spare + _LONG_HURDLE * (order > 1)
        if (squares / own).sum() < hurdle * self._dispersion:  # the score test, unpenalised
            return -np.inf
        gain = (squares / (own + self._penalty)).sum() * (OF_AN_XOR_IN_A_MODEL if is_parity else 1)
        gain = gain - _CHARGE * max(rivals, 0) - _XOR_CHARGE * order * is_parity
        return float(f"{gain:.7g}")  # so that equal formulas tie, and the shorter one wins

    def _chance(self, formula: Formula) -> float:
        """Return the gain that the k-th best of the columns has by chance, for the k-th term.

        A formula that brings in a new column was free to choose among all its cuts or categories
        too. Those of one column overlap, so they count as the square root of their number.
        """
        n_tries: float = self._n_columns
        if not self._columns.issuperset(formula.variables):
            n_tries *= sqrt(len(self._finder.encoded.conditions) / self._n_columns)
        return log(max(1, n_tries / self._design.shape[1]))

    def _is_significant(self, candidate: Candidate) -> bool:
        """Test a formula alone, with Bonferroni's correction for all that the search could try."""
        formula, encoded = candidate.formula, self._finder.encoded
        n_conditions, order = len(encoded.conditions), formula.order
        # Order d gets 1 / (d (d + 1)) of the level, and these add up to 1.
        tries = log_rivals(formula, n_conditions) + log(n_conditions * order * (order + 1))
        if uses_target(self._finder.options.encoding):  # its thresholds are the best of many
            plans = map(encoded.plan, formula.conditions)
            tries += sum(log(plan.n_candidates / len(plan.conditions)) for plan in plans)
        return log_p_value(candidate.truth, self._fit.gradient, self._counts) + tries < log(ALPHA)

    def _repeats(self, inside: Floats, sample_weight: Floats) -> bool:
        """Whether a sum of the present terms says nearly all that a formula on these rows would."""
        overlap = sample_weight @ inside
        covered = overlap[0]
        variation = covered * (1 - covered / self._sample_weight.sum())
        return covered - overlap @ self._inverse_gram @ overlap <= _LEAST_NEW * variation + 1e-9
