"""Grow an additive model: add the best formula for what is left, then refit every weight.

A formula is judged by what it adds to the terms already there, so terms do not repeat each other.
It also pays for the number of formulas as long as itself, so a long one has to be much better.
Gains and charges are in units of log-likelihood. The constants were chosen on tables other than
the nine of docs/reproduction.md.
"""

from collections.abc import Iterator
from math import comb, log
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.formula import Formula
from corrviz.learners.cuts import best_cut
from corrviz.learners.losses import Fit, Loss
from corrviz.learners.pool import Pool

_LEAST_MERIT = 0.3
_CHARGE = 0.6  # times the log of how many more formulas there are than single conditions
# A parity is hard to read, and often only mimics a few thresholds. It pays for each condition,
# and only a share of its gain counts; a real one has no rival that comes near even that.
_XOR_CHARGE = 1.0
_XOR_SHARE = 0.6
_LONG_HURDLE = 1.5  # several types and orders each get a chance at the test against noise
_LEAST_NEW = 0.05  # share of a formula's variation that the present terms must leave unexplained


class Candidate(NamedTuple):
    """A formula, the rows where it is true, and its gain less its charges."""

    formula: Formula
    truth: Mask
    merit: float


def grow(
    pool: Pool, loss: Loss, max_terms: int, ridge: float
) -> tuple[list[Formula], list[Floats]]:
    """Return the formulas, and the weights of the model with none, one, ... and all of them."""
    formulas: list[Formula] = []
    design, penalty = np.ones((pool.encoded.n_rows, 1)), ridge
    fit = loss.fit(design, penalty)
    path = [fit.weights]
    promise = np.full(fit.weights.shape[1], np.inf)
    while len(formulas) < max_terms and not fit.perfect:
        judge = _Judge(pool, loss.mass, design, penalty, fit)
        best = _best_for_any_score(judge, promise)
        if best is None:
            break
        best = judge.sharpened(best)
        formulas.append(best.formula)
        design = np.column_stack([design, best.truth])
        # The penalty follows the size of the weights, as if two more had size 1. It becomes
        # heavy on a noisy table and light where the rules are exact.
        squares = loss.fit(design, penalty).weights[1:] ** 2
        penalty = ridge * (len(squares) + 2) / (squares.sum() + 2)
        fit = loss.fit(design, penalty)
        path.append(fit.weights)
    return formulas, path


def _best_for_any_score(judge: "_Judge", promise: Floats) -> Candidate | None:
    """Search class after class, most promising first, while one might still hold the best.

    `promise` is each class's best merit when it was last searched, and is updated. Merits mostly
    fall as terms are added, so with many classes this saves most of the searches.
    """
    best = None
    for score in np.argsort(-promise, kind="stable"):
        if best is not None and best.merit >= promise[score]:
            break
        found = max(judge.candidates(score), key=lambda c: c.merit, default=None)
        promise[score] = -np.inf if found is None else found.merit
        if found is not None and (best is None or found.merit > best.merit):
            best = found
    return best


class _Judge:
    """Says what a formula would add to one fitted model."""

    def __init__(self, pool: Pool, mass: Floats, design: Floats, penalty: float, fit: Fit) -> None:
        self._pool, self._mass, self._design = pool, mass, design
        self._penalty, self._fit = penalty, fit
        prior = np.diag([0] + [penalty] * (design.shape[1] - 1))
        hessians = np.array([(design.T * column) @ design + prior for column in fit.curvature.T])
        self._inverse_hessians = np.linalg.pinv(hessians, hermitian=True)
        self._inverse_gram = np.linalg.pinv((design.T * mass) @ design, hermitian=True)
        # How widely the residuals really scatter, as a share of what the model expects.
        self._dispersion = (fit.slope**2 / mass[:, None]).sum() / fit.curvature.sum()
        # The k-th term has to stand out as the k-th best of the columns would by chance.
        n_columns = sum(plan.reason is None for plan in pool.encoded.columns)
        self._chance = log(max(1, n_columns / design.shape[1]))

    def candidates(self, score: int) -> Iterator[Candidate]:
        """Yield the worthwhile formulas for one score's residuals, shortest first."""
        found = self._pool.best(self._fit.slope[:, score], keep="by_order")
        for subset in sorted(found, key=lambda subset: len(subset.members)):
            formula, truth = self._pool.formula(subset), self._pool.truth(subset)
            if (merit := self._merit(formula, truth)) >= _LEAST_MERIT:
                yield Candidate(formula, truth, merit)

    def sharpened(self, best: Candidate) -> Candidate:
        """Move each threshold to its best cut, where that pays for having tried them all."""
        score = np.argmax(np.abs(best.truth @ self._fit.slope).round(8))
        slope, curvature = self._fit.slope[:, score], self._fit.curvature[:, score]
        encoded = self._pool.encoded

        def moved(start: Candidate, place: int) -> Candidate:
            formula, truth = best_cut(
                start.formula, place, encoded, slope, curvature, self._penalty
            )
            return Candidate(formula, truth, self._merit(formula, truth))

        freely = best  # with every threshold moved, whatever that costs
        for place, condition in enumerate(best.formula.conditions):
            plan = encoded.plan(condition)
            if plan.movable and condition.test in (">", "<="):
                trial = moved(best, place)
                freely = trial if freely.formula == best.formula else moved(freely, place)
                if trial.merit > best.merit + max(1, log(plan.n_candidates / len(plan.conditions))):
                    best = trial
        # An exact rule is worth its last few rows, which would otherwise cost further terms.
        agrees = freely.truth == (slope > 0)
        return freely if agrees.all() or not agrees.any() else best

    def _merit(self, formula: Formula, truth: Mask) -> float:
        """Return the gain of one Newton step on all weights, less the charges; or -inf."""
        inside = self._design[truth]
        if self._repeats(inside, self._mass[truth]):
            return -np.inf
        shared = self._fit.curvature[truth].T @ inside
        explained = np.einsum("ki,kij,kj->k", shared, self._inverse_hessians, shared)
        own = np.maximum(shared[:, 0] - explained, 1e-12)
        # The probabilities of many classes sum to 1, which ties one of their scores.
        n_scores = len(own)
        squares = self._fit.slope[truth].sum(axis=0) ** 2 / 2 * (1 - (n_scores > 1) / n_scores)
        spare = max(n_scores - 2, 0) / 2  # what chance gains from each further class

        order, n_conditions = formula.order, len(self._pool.encoded.conditions)
        is_xor = formula.type == "xor" and order > 1
        signs = 2**order if order > 1 and not is_xor else 1
        rivals = log(signs * comb(n_conditions, order)) - log(n_conditions)
        hurdle = rivals + self._chance + spare + _LONG_HURDLE * (order > 1)
        if (squares / own).sum() < hurdle * self._dispersion:  # the score test, unpenalised
            return -np.inf
        gain = (squares / (own + self._penalty)).sum() * (_XOR_SHARE if is_xor else 1)
        merit = gain - _CHARGE * max(rivals, 0) - _XOR_CHARGE * order * is_xor
        return float(f"{merit:.7g}")  # so that equal formulas tie, and the shorter one wins

    def _repeats(self, inside: Floats, mass: Floats) -> bool:
        """Whether a sum of the present terms says nearly all that a formula on these rows would."""
        overlap = mass @ inside
        covered = overlap[0]
        variation = covered * (1 - covered / self._mass.sum())
        return covered - overlap @ self._inverse_gram @ overlap <= _LEAST_NEW * variation + 1e-9
