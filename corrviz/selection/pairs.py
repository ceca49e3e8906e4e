"""The pairs of conditions with the largest excess, from two matrix products.

A search ranks by a formula's plain sum of residuals, in which a small, sharp pair is lost among
large ones that lean a little by chance. Here each pair is judged by its own four cells.
"""

import numpy as np

from corrviz.bits import Floats, unpack
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.candidate import Candidate
from corrviz.statistics.regression import Fit

_MOST_CONDITIONS = 300  # the cost grows with their square; the model's own columns come first
_PROPOSED = 6


def best_pairs(model: AdditiveModel, fit: Fit) -> list[Candidate]:
    """Return the best pair of conditions for each of a few pairs of columns, the best first."""
    encoded, fitted = model.encoded, set(model.sources)
    sources = list(map(model.source_of, encoded.conditions[: len(encoded.bits)]))
    chosen = sorted(range(len(sources)), key=lambda at: sources[at] not in fitted)
    chosen = chosen[:_MOST_CONDITIONS]
    truths = unpack(encoded.bits[chosen], encoded.n_rows).astype(np.float32)

    def cells(amounts: Floats) -> Floats:
        """Return (4, conditions, conditions): sums where both hold, one, the other, and neither."""
        both = ((truths * amounts.astype(np.float32)) @ truths.T).astype(float)
        one = both.diagonal()[:, None] - both
        return np.array([both, one, one.T, amounts.sum() - both - one - one.T])

    # Each cell is given two more rows with a large residual, so that a few cannot decide it.
    squares = fit.pull**2 / model.copies
    large = (squares**2 / model.copies).sum() / max(squares.sum(), 1e-300)
    information = np.maximum(cells(fit.information), 0) + 2 * large / fit.dispersion + 1e-12
    means = cells(fit.pull) / information
    evidence = (means[0] - means[1] - means[2] + means[3]) ** 2 / (1 / information).sum(axis=0)
    owners = np.unique([str(sources[at]) for at in chosen], return_inverse=True)[1]
    evidence = np.triu(evidence * (owners[:, None] != owners) / fit.dispersion, 1).round(2)
    pairs: list[Candidate] = []
    while len(pairs) < _PROPOSED and evidence.max(initial=0) > 0:
        one, other = np.unravel_index(np.argmax(evidence), evidence.shape)
        first, second = (Candidate.single(chosen[at], encoded) for at in (one, other))
        pairs.append(first.joined("and", second))
        of_both = np.outer(owners == owners[one], owners == owners[other])
        evidence[of_both | of_both.T] = 0
    return pairs
