"""AdaBoost with the weighted search as its weak learner, as in Reyzin's slides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from corrviz.bits import Floats
from corrviz.learners.base import MAX_TERMS, ScorecardClassifier, commonest
from corrviz.learners.finder import FormulaFinder
from corrviz.learners.inputs import require_count, training_rows
from corrviz.learners.logistic import probabilities
from corrviz.learners.parameters import SearchParameters
from corrviz.learners.scorecard import Scorecard
from corrviz.search.task import Subset

_EFFORT = 0.2  # of the automatic budget for a round, whose formula need only beat a coin
_NO_EDGE = 1e-9  # also how near 1 an edge may come, since a perfect one has infinite weight


@dataclass(kw_only=True, eq=False, repr=False)
class BoostedFormulaClassifier(ScorecardClassifier, SearchParameters):
    """AdaBoost whose weak learner is the formula that best fits the reweighted rows.

    With three or more classes it is AdaBoost.MH: each round still adds one formula, which votes
    for or against each class.

    Parameters
    ----------
    n_rounds
        Rounds, each of which adds a term. Boosting ends early on a perfect formula, or when
        none is better than a coin. `terms_` has every round, while printing and ``to_frame`` give
        each formula once.
    types, max_order
        The weak learners. The default is Reyzin's 3-parities, and ``max_order=1`` gives stumps.
    negation, encoding, nominal, exclude, missing_codes, pool, hierarchy, \
n_jobs, random_state
        As in `corrviz.discover`.
    budget
        Operations for each search. With None, each round's formula is proven the best.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    >>> model = BoostedFormulaClassifier().fit(X, ["same", "differ", "differ", "same"])
    >>> [str(term.formula) for term in model.terms_]
    ['a XOR b']
    """

    n_rounds: int = 100
    types: Sequence[str] = ("xor",)
    max_order: int | None = 3
    _log_odds = 2.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and boost; `sample_weight` is the first round's distribution."""
        require_count("n_rounds", self.n_rounds, 1, MAX_TERMS)
        options = self._options()
        rows = training_rows(self, X, y, sample_weight)
        membership = self._note_classes(rows)
        finder = FormulaFinder(rows, options, commonest(membership, rows.sample_weight), _EFFORT)
        signs = np.where(membership, 1.0, -1.0)
        rounds = list(_boost(finder, signs, rows.sample_weight, self.n_rounds))
        weights = np.array([np.zeros(membership.shape[1]), *(votes for _, votes in rounds)])
        formulas = [finder.formula(subset) for subset, _ in rounds]
        coverage = np.array([finder.coverage(subset) for subset, _ in rounds])
        self._card = Scorecard.of(formulas, finder.encoded.columns, weights, "votes", coverage)
        return self

    @property
    def errors_(self) -> Floats:
        """Each round's weighted error, ``(1 - edge) / 2``."""
        return expit(-2 * np.abs(self._fitted().weights[1:, 0]))

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities that minimise the exponential loss; they tend to be too sure."""
        return probabilities(self._log_odds * self._scores(X))


def _boost(
    finder: FormulaFinder, signs: Floats, sample_weight: Floats, n_rounds: int
) -> Iterator[tuple[Subset, Floats]]:
    """Yield each round's formula with its signed alpha for each score."""
    distribution = np.broadcast_to(sample_weight[:, None], signs.shape)
    for turn in range(n_rounds):
        distribution = distribution / distribution.sum()
        edge, subset, votes = _weak_learner(finder, distribution * signs, turn)
        if subset is None:
            return
        alpha = np.arctanh(min(edge, 1 - _NO_EDGE))  # ln((1 + edge) / (1 - edge)) / 2
        yield subset, alpha * votes
        if edge >= 1 - _NO_EDGE:
            return
        guesses = np.outer(np.where(finder.truth(subset), 1.0, -1.0), votes)
        distribution = distribution * np.exp(-alpha * signs * guesses)


def _weak_learner(
    finder: FormulaFinder, signed: Floats, turn: int
) -> tuple[float, Subset | None, Floats]:
    """Return the best edge found, its formula, and how that votes on each score.

    The best formula for given votes is one search, and the best votes for a given formula are
    the signs of its edges. With many classes the two alternate, from one class against the rest.
    """
    n_scores = signed.shape[1]
    best: tuple[float, Subset | None, Floats] = (_NO_EDGE, None, np.ones(n_scores))
    for start in range(turn, turn + n_scores):
        votes = np.where(np.arange(n_scores) == start % n_scores, 1.0, -1.0)
        for _ in range(3):
            found = finder.best(signed @ votes)
            if not found:
                break
            edges = np.round(np.where(finder.truth(found[0]), 1.0, -1.0) @ signed, 12)
            before, votes = votes, np.where(edges < 0, -1.0, 1.0)
            if np.abs(edges).sum() > best[0]:
                best = (np.abs(edges).sum(), found[0], votes)
            if abs(before @ votes) == n_scores:
                break
        if best[1] is not None:
            break
    return best
