"""Votes of the largest or of the lowest-degree coefficients: Drake & Ventura's and LMN's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, Self

import numpy as np
from sklearn.linear_model import SGDRegressor

from corrviz.bits import Floats, Words, pack, unpack
from corrviz.encoding import ColumnPlan, uses_target
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import OPERATORS, Formula
from corrviz.learners.base import MAX_TERMS, ScorecardClassifier
from corrviz.learners.finder import FormulaFinder
from corrviz.learners.inputs import Training, require_count, require_positive, training_rows
from corrviz.learners.parameters import EncodingParameters, SearchParameters
from corrviz.learners.scorecard import CELLS_AT_ONCE, Scorecard
from corrviz.options.search import Options
from corrviz.search.task import Subset

_STAGES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
_EFFORT = 10  # times the automatic budget, shared by the classes: one search gives a whole vote


class _SpectralClassifier(ScorecardClassifier):
    """Eq. 7's vote. With three or more classes, each has a vote of its own against the rest."""

    def _fit(self, X: Any, y: Any, sample_weight: Any, options: Options) -> Self:
        rows = training_rows(self, X, y, sample_weight)
        membership = self._note_classes(rows)
        columns: list[ColumnPlan] = []
        finder, votes, shares = None, [], dict[Formula, float]()
        for labels in membership.T:
            if finder is None or uses_target(options.encoding):
                finder = FormulaFinder(rows, options, labels, _EFFORT / membership.shape[1])
                columns += finder.encoded.columns
            signs = np.where(labels, 1.0, -1.0)
            subsets = self._choose(finder, signs * rows.sample_weight)
            formulas = [finder.formula(subset) for subset in subsets]
            shares.update(zip(formulas, map(finder.coverage, subsets), strict=True))
            votes.append((formulas, self._weigh(finder, subsets, signs, rows)))
        formulas, (*stages, weights) = _side_by_side(votes)
        coverage = np.array([shares[formula] for formula in formulas])
        self._card = Scorecard.of(formulas, columns, weights, "paper", coverage, stages)
        return self

    def _choose(self, finder: FormulaFinder, weights: Floats) -> list[Subset]:
        raise NotImplementedError

    def _weigh(
        self, finder: FormulaFinder, subsets: list[Subset], signs: Floats, rows: Training
    ) -> list[Floats]:
        """Return the coefficients of ever longer votes; here just Eq. 4's, for the whole vote."""
        return [np.array([_sign(s) * s.value for s in subsets]) / rows.sample_weight.sum()]


@dataclass(kw_only=True, eq=False, repr=False)
class FourierClassifier(_SpectralClassifier, SearchParameters):
    """Drake & Ventura's learner: a weighted vote of the formulas most correlated with the target.

    The default is their "Standard" learner, and ``types=("or", "and", "xor")`` their "Enhanced".
    A term's weight has the paper's sign: a parity counts as +1 where it is even.

    Parameters
    ----------
    n_terms
        Formulas in the vote; with three or more classes, for each class.
    epochs
        Passes of incremental gradient descent on the squared error. With 0 the weights are the
        coefficients themselves, and the vote is the paper's Eq. 7.
    learning_rate
        The share of a row's error that one step of the descent corrects.
    types, max_order, negation, encoding, nominal, exclude, missing_codes, pool, hierarchy, \
n_jobs, random_state
        As in `corrviz.discover`.
    budget
        Operations for each search. With None, the formulas are proven the best.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    >>> print(FourierClassifier(n_terms=1, epochs=0).fit(X, [0, 1, 1, 0]).terms_[0])
    -1  a XOR b
    """

    n_terms: int = 1_000
    types: Sequence[str] = ("xor",)
    epochs: int = 20
    learning_rate: float = 0.01
    negation: bool = False
    encoding: str | Mapping[str, Any] = "paper"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X`, find the largest coefficients and adjust them."""
        require_count("n_terms", self.n_terms, 1, MAX_TERMS)
        require_count("epochs", self.epochs, 0, 100_000)
        require_positive("learning_rate", self.learning_rate, 1)
        return self._fit(X, y, sample_weight, self._options())

    def _choose(self, finder: FormulaFinder, weights: Floats) -> list[Subset]:
        return finder.best(weights, top=self.n_terms)

    def _weigh(
        self, finder: FormulaFinder, subsets: list[Subset], signs: Floats, rows: Training
    ) -> list[Floats]:
        (coefficients,) = super()._weigh(finder, subsets, signs, rows)
        sizes = [*(size for size in _STAGES if size < self.n_terms), self.n_terms]
        if not self.epochs:
            return [coefficients[:size] for size in sizes]
        # Shuffled once, so that a table sorted by class is not taken class by class.
        seed = finder.options.random_state % 2**32
        order = np.random.default_rng(seed).permutation(len(signs))
        plus = np.array([pack(finder.truth(s)[order] ^ (_sign(s) < 0)) for s in subsets])
        trained = {
            size: self._descend(
                plus[:size], coefficients[:size], signs[order], rows.sample_weight[order]
            )
            for size in {min(size, len(subsets)) for size in sizes}
        }
        return [trained[min(size, len(subsets))] for size in sizes]

    def _descend(
        self, plus: Words, coefficients: Floats, signs: Floats, sample_weight: Floats
    ) -> Floats:
        """Run the delta rule from the coefficients; `plus` has the rows where each term is +1."""
        step = 64 * max(1, CELLS_AT_ONCE // (64 * len(plus)))
        batches = [slice(at, min(at + step, len(signs))) for at in range(0, len(signs), step)]

        def values(batch: slice) -> Floats:
            words = plus[:, batch.start // 64 : -(-batch.stop // 64)]
            return np.ascontiguousarray(unpack(words, batch.stop - batch.start).T) * 2.0 - 1.0

        # Terms that repeat each other sum to far more than 1. Scaling them changes no vote,
        # and saves the descent from spending its steps on that.
        total = np.concatenate([values(batch) @ coefficients for batch in batches])
        scale = (sample_weight * signs) @ total / ((sample_weight * total) @ total or 1)
        errors = signs - scale * total
        # Each row's terms have squared length len(plus), so no step overshoots its row's target.
        descent = SGDRegressor(
            penalty=None,
            fit_intercept=False,
            learning_rate="constant",
            eta0=self.learning_rate / len(plus),
            max_iter=self.epochs,
            tol=None,
            shuffle=False,
        )
        share = np.minimum(sample_weight / sample_weight.mean(), 1 / self.learning_rate)
        if len(batches) == 1:
            descent.fit(values(batches[0]), errors, sample_weight=share)
        else:
            for batch in batches * self.epochs:
                descent.partial_fit(values(batch), errors[batch], sample_weight=share[batch])
        return scale * coefficients + descent.coef_


@dataclass(kw_only=True, eq=False, repr=False)
class LowDegreeClassifier(_SpectralClassifier, EncodingParameters):
    """Linial, Mansour and Nisan's learner: the vote of every parity up to a degree.

    Each is weighted by its estimated coefficient, with a parity counting as +1 where it is even.
    The guarantee needs independent, fair bits; on correlated columns the terms repeat each other.

    Parameters
    ----------
    max_order
        The degree.
    encoding, nominal, exclude, missing_codes, pool, hierarchy, \
n_jobs
        As in `corrviz.discover`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    >>> [term.weight for term in LowDegreeClassifier().fit(X, [0, 0, 0, 1]).terms_]
    [-0.5, -0.5, -0.5, 0.5]
    """

    max_order: int = 2
    encoding: str | Mapping[str, Any] = "paper"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and estimate every coefficient up to the degree."""
        require_count("max_order", self.max_order, 1, 64)
        options = self._options(types=("xor",), negation=False, budget=None)
        return self._fit(X, y, sample_weight, options)

    def _choose(self, finder: FormulaFinder, weights: Floats) -> list[Subset]:
        n_conditions = len(finder.encoded.conditions)
        count = sum(comb(n_conditions, order) for order in range(self.max_order + 1))
        if count > MAX_TERMS:
            fault = (
                f"{n_conditions:,} conditions have {count:,} parities up to order "
                f"{self.max_order}, and the limit is {MAX_TERMS:,}. Lower "
            )
            remedy = (
                ", leave out columns, or use the Fourier learner, which keeps only the largest."
            )
            raise CorrvizError(Message(fault, Mention("max_order"), remedy))
        return finder.best(weights, top=count)


def _sign(subset: Subset) -> int:
    """What a formula is where it is true: Eq. 1 makes an odd parity -1."""
    return -1 if OPERATORS[subset.type].is_parity else 1


def _side_by_side(
    votes: list[tuple[list[Formula], list[Floats]]],
) -> tuple[list[Formula], list[Floats]]:
    """Merge the classes' votes into one list of formulas, and a weight matrix for each stage."""
    ranked = sorted(
        ((rank, formula) for formulas, _ in votes for rank, formula in enumerate(formulas)),
        key=lambda pair: pair[0],
    )
    row = {formula: n for n, formula in enumerate(dict.fromkeys(f for _, f in ranked), 1)}
    places = [np.array([row[formula] for formula in formulas]) for formulas, _ in votes]
    by_size = {}
    for stage in zip(*(stages for _, stages in votes), strict=True):
        used = [rows[: len(weights)] for rows, weights in zip(places, stage, strict=True)]
        matrix = np.zeros((1 + max(rows.max() for rows in used), len(votes)))
        for score, (rows, weights) in enumerate(zip(used, stage, strict=True)):
            matrix[rows, score] = weights
        by_size[len(matrix)] = matrix
    return list(row), list(by_size.values())
