"""Ridge logistic regression on counts, by Newton's method.

scikit-learn's takes a row for each class of each pattern, which is slow with many classes, and is
no quicker for being started near the answer, as each fit of a growing model is.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logsumexp, softmax

from corrviz.bits import Floats

_MOST_STEPS = 200
_TOLERANCE = 1e-10  # on the log-likelihood that one more step would gain, for each row


def probabilities(log_odds: Floats) -> Floats:
    """Return (rows, classes) from (rows, scores)."""
    if log_odds.shape[1] == 1:
        return expit(np.hstack([-log_odds, log_odds]))
    return softmax(log_odds, axis=1)


def fit_logistic(design: Floats, counts: Floats, penalty: float, start: Floats) -> Floats:
    """Return the weights, (columns, scores), that maximise the penalised likelihood.

    `counts` is (rows, classes). The design's first column is ones, and its weights go unpenalised.
    Two classes have one score. With more, each column's weights add up to 0, in `start` too.
    """
    n_scores, totals = start.shape[1], counts.sum(axis=1, keepdims=True)
    ridge = np.append(0, np.full(design.shape[1] - 1, penalty))[:, None]

    def cost(weights: Floats) -> float:
        scores = np.pad(design @ weights, ((0, 0), (counts.shape[1] - n_scores, 0)))
        surprise = logsumexp(scores, axis=1, keepdims=True) - scores
        return float((counts * surprise).sum() + (ridge * weights**2).sum() / 2)

    weights, present = start, cost(start)
    for _ in range(_MOST_STEPS):
        chances = probabilities(design @ weights)[:, -n_scores:]
        gradient = design.T @ (counts[:, -n_scores:] - totals * chances) - ridge * weights
        step = _newton_step(design, totals, chances, ridge, gradient)
        if (promise := (gradient * step).sum()) <= _TOLERANCE * totals.sum():
            return weights + step
        size = 1.0
        while (trial := cost(weights + size * step)) > present - 1e-4 * size * promise:
            if (size := size / 2) < 1e-9:  # all that is left is rounding
                return weights
        weights, present = weights + size * step, trial
    return weights


def _newton_step(
    design: Floats, totals: Floats, chances: Floats, ridge: Floats, gradient: Floats
) -> Floats:
    """Solve ``hessian @ step = gradient``; with many classes roughly, by conjugate gradients."""
    (n_columns, n_scores), size = gradient.shape, gradient.size
    expected = totals * chances
    # Each class's own block of the Hessian is a good guide to the whole, and of two it is all.
    blocks = [(design.T * own) @ design for own in (expected * (1 - chances)).T]
    inverses = np.linalg.inv(np.array(blocks) + np.diag(ridge.ravel() + 1e-12))
    if n_scores == 1:
        return inverses[0] @ gradient

    def times_hessian(flat: Floats) -> Floats:
        direction = flat.reshape(gradient.shape)
        change = design @ direction
        change -= np.einsum("ij,ij->i", chances, change)[:, None]
        return (design.T @ (expected * change) + ridge * direction).ravel()

    def precondition(flat: Floats) -> Floats:
        step = (inverses @ flat.reshape(n_columns, n_scores).T[:, :, None])[:, :, 0].T
        return (step - step.mean(axis=1, keepdims=True)).ravel()  # the best weights have mean 0

    hessian_operator, guide = (
        LinearOperator((size, size), it) for it in (times_hessian, precondition)
    )
    step, _ = cg(hessian_operator, gradient.ravel(), rtol=0.05, maxiter=200, M=guide)
    return step.reshape(gradient.shape)
