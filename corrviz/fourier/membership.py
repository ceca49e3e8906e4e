"""Kushilevitz and Mansour's search for large coefficients, by asking a function for its values.

A bucket is all parities whose labels start with given digits, and its energy is the sum of their
squared coefficients. The search splits each bucket on the next digit and drops the halves that
have too little energy to hold a large coefficient. By Parseval's identity few can have enough.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError
from corrviz.fourier.spectra import Spectrum, estimate, parities
from corrviz.fourier.transform import signs

MIN_THRESHOLD = 0.02  # at this threshold, each input takes 640,000 queries
# Groups of queries for each input. With this many, a bucket that holds a coefficient at the
# threshold is about five standard errors above the energy at which buckets are dropped.
_GROUPS = 256


class Oracle:
    """A callable or a fitted model as a function of Boolean rows, with its queries counted."""

    def __init__(self, source: Any, n_inputs: int | None, vectorized: bool) -> None:
        if not (hasattr(source, "predict") or callable(source)):
            raise CorrvizError("The oracle must be a function, or a fitted model with `predict`.")
        known = getattr(source, "n_features_in_", getattr(source, "n_inputs", None))
        n_inputs = known if n_inputs is None else n_inputs
        if not isinstance(n_inputs, Integral) or n_inputs < 1:
            raise CorrvizError("Say how many 0/1 inputs the oracle takes, with n_inputs.")
        if len(getattr(source, "classes_", (0, 1))) != 2:
            raise CorrvizError(
                "The oracle must have two classes. For one class against the rest, pass "
                "`lambda rows: model.predict(rows) == that_class`."
            )
        self.source, self.n_inputs, self.vectorized = source, int(n_inputs), vectorized
        self.queries = 0

    def __call__(self, rows: Mask) -> Floats:
        self.queries += len(rows)
        answers = np.asarray(self._ask(rows.copy()))
        if answers.shape != (len(rows),):
            raise CorrvizError(
                f"The oracle was asked about {len(rows):,} rows and gave an answer of shape "
                f"{answers.shape}. It must give one value a row; if it takes one row at a time, "
                "pass vectorized=False."
            )
        return signs(answers, "The oracle's answer")

    def _ask(self, rows: Mask) -> Any:
        model = self.source
        if not hasattr(model, "predict"):
            return model(rows) if self.vectorized else [model(row) for row in rows]
        table: Any = rows.astype(np.int8)
        if hasattr(model, "feature_names_in_"):
            import pandas as pd

            table = pd.DataFrame(table, columns=model.feature_names_in_)
        answers = model.predict(table)
        return answers == model.classes_[1] if hasattr(model, "classes_") else answers


class Probe(NamedTuple):
    """Uniform queries, in groups of `size` that differ only in the first `level` inputs."""

    level: int
    size: int
    rows: Mask
    answers: Floats


def kushilevitz_mansour(
    oracle: Any,
    n_inputs: int | None = None,
    *,
    threshold: float = 0.2,
    max_queries: int | None = None,
    vectorized: bool = True,
    random_state: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Spectrum:
    """Find the large Fourier coefficients of a function from queries alone.

    With high probability the result has every coefficient of size `threshold` or more, whatever
    its order, and none below half of that. It takes ``256 / threshold**2`` queries an input.

    Parameters
    ----------
    oracle
        A function from Boolean (rows, inputs) to their values, or a fitted model of 0/1 columns.
        Booleans count as +1 and -1, as do a classifier's second and first class.
    n_inputs
        Needed unless the oracle is a scikit-learn model or comes from `parse_function`.
    threshold
        A share of the function's root mean square, which is 1 for a Boolean function.
    max_queries
        Ask no more than this, at the price of noisier estimates.
    vectorized
        False if the function takes one row at a time.
    random_state
        Seeds the choice of queries.
    progress
        Called after each input with the number of inputs done and of buckets kept.

    Returns
    -------
    Spectrum
        The large terms, with their estimated coefficients and the number of queries asked.

    Examples
    --------
    >>> found = kushilevitz_mansour(lambda x: x[:, 3] ^ x[:, 17] ^ x[:, 38], 40, threshold=0.5)
    >>> found.to_dict(), found.queries
    ({(3, 17, 38): -1.0}, 41984)
    """
    if not isinstance(threshold, Real) or not MIN_THRESHOLD <= threshold <= 1:
        raise CorrvizError(f"threshold must be from {MIN_THRESHOLD} to 1, not {threshold!r}.")
    ask = Oracle(oracle, n_inputs, vectorized)
    generator = np.random.default_rng(random_state)
    size = max(4, math.ceil(threshold**-2 - 1e-9))
    each = _GROUPS * size
    if max_queries is not None:
        each = min(each, queries_per_level(max_queries, ask.n_inputs))
    rows = generator.integers(2, size=(each, ask.n_inputs), dtype=bool)
    answers = ask(rows)
    least = threshold * math.sqrt(np.mean(answers**2))
    levels = probes(ask, each, size, generator)
    labels = heavy_labels(levels, least**2 / 2, math.ceil(2 / threshold**2), progress)
    coefficients = estimate(rows, answers, labels)
    large = np.abs(coefficients) > 0.75 * least
    return Spectrum(labels[large], coefficients[large], ask.queries)


def queries_per_level(max_queries: int, n_inputs: int) -> int:
    """Split the queries evenly: a share for each input, and one to estimate the coefficients."""
    fewest = 16 * (n_inputs + 1)
    if not isinstance(max_queries, Integral) or max_queries < fewest:
        raise CorrvizError(
            f"max_queries must be a whole number, at least {fewest:,} for {n_inputs} inputs, "
            f"not {max_queries!r}."
        )
    return max_queries // (n_inputs + 1)


def probes(ask: Oracle, each: int, size: int, generator: np.random.Generator) -> Iterator[Probe]:
    """Yield at most `each` queries for each level, in groups of at most `size`."""
    size = min(size, math.isqrt(each))
    for level in range(1, ask.n_inputs + 1):
        groups = generator.integers(2, size=(each // size, size, ask.n_inputs), dtype=bool)
        groups[:, :, level:] = groups[:, :1, level:]
        rows = groups.reshape(-1, ask.n_inputs)
        yield Probe(level, size, rows, ask(rows))


def heavy_labels(
    levels: Iterable[Probe],
    least_energy: float,
    width: int,
    progress: Callable[[int, int], object] | None = None,
) -> Mask:
    """Return the labels left after keeping, at each level, the `width` heaviest of the buckets."""
    buckets = np.zeros((1, 0), bool)
    for probe in levels:
        halves = np.column_stack([buckets.repeat(2, axis=0), np.tile([False, True], len(buckets))])
        energy = bucket_energy(probe, halves)
        heaviest = np.argsort(-energy, kind="stable")[:width]
        buckets = halves[heaviest[energy[heaviest] >= least_energy]]
        if progress:
            progress(probe.level, len(buckets))
    return buckets


def bucket_energy(probe: Probe, buckets: Mask) -> Floats:
    """Estimate each bucket's energy.

    It is the mean of ``f(x z) f(x' z) χ(x) χ(x')`` over independent beginnings x and x' with a
    common end z. Every two different queries of a group are such a pair.
    """
    energy = np.zeros(len(buckets))
    for block, parity in parities(probe.rows[:, : probe.level], buckets):
        sums = (parity * probe.answers).reshape(len(parity), -1, probe.size).sum(axis=2)
        energy[block] = (sums**2).sum(axis=1) - probe.answers @ probe.answers
    return energy / (len(probe.rows) * (probe.size - 1))
