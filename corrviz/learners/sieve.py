"""Jackson's harmonic sieve: boosting, with the Kushilevitz-Mansour search as the weak learner."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from corrviz.errors import CorrvizError
from corrviz.fourier.membership import Oracle, heavy_labels, probes, queries_per_level
from corrviz.fourier.spectra import Spectrum, estimate, parities

_GROUP_SIZE = 64
_WIDTH = 8  # buckets kept at each level; a round needs one good parity, not all of them
_MIN_Z = 4  # standard errors by which an edge must beat a coin
_MAX_EDGE = 1 - 1e-9  # an edge of 1 would have infinite weight


def harmonic_sieve(
    oracle: Any,
    n_inputs: int | None = None,
    *,
    n_rounds: int = 60,
    max_queries: int = 100_000,
    vectorized: bool = True,
    random_state: int = 0,
    progress: Callable[[int, float], object] | None = None,
) -> Spectrum:
    """Learn a Boolean function from queries, as a weighted vote of parities.

    Each round weights the inputs by how badly the vote so far does on them, and searches the
    function times those weights for its largest coefficient. A short DNF always has a useful one,
    however thinly its own spectrum is spread. Weights are capped at 1, as in MadaBoost, since
    uniform queries cannot measure a distribution with spikes. Where the search looks does not
    depend on the answers, so all rounds share one set of queries.

    Parameters
    ----------
    oracle, n_inputs, vectorized, random_state
        As in `corrviz.fourier.kushilevitz_mansour`. An answer above 0 is true.
    n_rounds, max_queries
        The most rounds of boosting, and the most queries for all of them together.
    progress
        Called after each round with its number and the share of the queries now voted wrongly.

    Returns
    -------
    Spectrum
        Its coefficients are votes, not Fourier coefficients; use ``predict``.

    Examples
    --------
    >>> from corrviz.fourier import parse_function
    >>> dnf = parse_function("x1 & x2 | x3 & ~x4")
    >>> vote = harmonic_sieve(dnf, max_queries=5000)
    >>> vote.predict([[1, 1, 0, 0], [0, 0, 1, 1]]).tolist()
    [True, False]
    """
    if not isinstance(n_rounds, Integral) or n_rounds < 1:
        raise CorrvizError(f"n_rounds must be a whole number, 1 or more, not {n_rounds!r}.")
    ask = Oracle(oracle, n_inputs, vectorized)
    each = queries_per_level(max_queries, ask.n_inputs)
    generator = np.random.default_rng(random_state)
    levels = list(probes(ask, each, _GROUP_SIZE, generator))
    uniform = generator.integers(2, size=(each, ask.n_inputs), dtype=bool)
    rows = np.concatenate([*(probe.rows for probe in levels), uniform])
    answers = np.concatenate([*(probe.answers for probe in levels), ask(uniform)])
    truth = np.where(answers > 0, 1.0, -1.0)

    votes: dict[tuple[bool, ...], float] = {}
    margins = np.zeros(len(rows))
    for turn in range(1, n_rounds + 1):
        weights = np.exp(-np.maximum(margins, 0))
        target = truth * weights / weights.mean()
        pieces = np.split(target[:-each], len(levels))
        reweighted = (p._replace(answers=piece) for p, piece in zip(levels, pieces, strict=True))
        labels = heavy_labels(reweighted, -math.inf, _WIDTH)
        edges = estimate(rows, target, labels)
        best = np.argmax(np.abs(edges))
        if votes and edges[best] ** 2 < _MIN_Z**2 * np.mean(target**2) / len(rows):
            break  # what is left is noise
        vote = math.atanh(np.clip(edges[best], -_MAX_EDGE, _MAX_EDGE))
        label = tuple(labels[best].tolist())
        votes[label] = votes.get(label, 0) + vote
        [(_, parity)] = parities(rows, labels[best][None])
        margins += vote * parity[0] * truth
        if progress:
            progress(turn, float(np.mean(margins <= 0)))
        if margins.min() > 0:
            break
    return Spectrum(np.array(list(votes)), np.array(list(votes.values())), ask.queries)
