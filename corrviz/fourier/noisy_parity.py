"""Three ways to find a parity of a known order from random examples with some labels flipped.

All three build the parity from two halves. Work is counted in *row operations*: one multiplication
or comparison of two values on one example.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corrviz.bits import Ints
from corrviz.errors import CorrvizError, suggest
from corrviz.fourier.spectra import boolean_rows
from corrviz.fourier.transform import signs

_MAX_CELLS = 4e8  # half-size parities x examples, which bounds the memory
_MARGIN = 3  # standard errors by which the true parity is expected to pass the test
_BLOCKS = 32  # of Valiant's matrix product; it ends with the first that holds the parity
_EXPECTED_HITS = 6  # meet in the middle gives up after this many attempts should have worked

Signs = NDArray[np.float32]


class FoundParity(NamedTuple):
    """The end of a search for a parity.

    Attributes
    ----------
    inputs
        The positions of its inputs, counted from 0, or None if no parity stood out.
    coefficient
        Its Fourier coefficient, estimated on all the examples; 0 if there is none.
    work
        The row operations spent.

    Examples
    --------
    >>> rows = np.random.default_rng(0).integers(2, size=(1000, 8))
    >>> find_parity(rows, rows[:, 2] != rows[:, 5], order=2, noise=0)[:2]
    ((2, 5), -1.0)
    """

    inputs: tuple[int, ...] | None
    coefficient: float
    work: int


def examples_needed(n_inputs: int, order: int, noise: float) -> int:
    """Return how many examples tell the true parity from all the others of its order."""
    return math.ceil(((_critical_z(math.comb(n_inputs, order)) + _MARGIN) / (1 - 2 * noise)) ** 2)


def find_parity(
    inputs: ArrayLike,
    outputs: ArrayLike,
    *,
    order: int,
    noise: float,
    method: str = "valiant",
    random_state: int = 0,
) -> FoundParity:
    """Find the parity of exactly `order` inputs that noisy, uniformly drawn examples follow.

    Parameters
    ----------
    inputs
        0/1 (examples, inputs).
    outputs
        A Boolean for each example, or +1 and -1.
    order
        How many inputs the parity reads, 2 or more.
    noise
        The largest share of flipped outputs to allow for, below a half.
    method
        ``"valiant"`` adds up the half-size parities in random groups, finds a heavy pair of groups
        by one matrix product, and searches inside that pair. The more examples there are, the
        larger its groups. ``"brute_force"`` scores every parity in turn. ``"meet_in_the_middle"``
        looks for two halves that fit a few examples exactly, until it draws some free of noise.
    random_state
        Seeds the groups and the draws.

    Returns
    -------
    FoundParity
        The first parity that is too strong for chance, and the work that it took.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> rows = random.integers(2, size=(3000, 30))
    >>> labels = (rows[:, [3, 11, 17, 28]].sum(axis=1) % 2 == 1) ^ (random.random(3000) < 0.2)
    >>> find_parity(rows, labels, order=4, noise=0.2).inputs
    (3, 11, 17, 28)
    """
    if method not in METHODS:
        raise CorrvizError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    examples = _Examples(inputs, outputs, order, noise)
    for found in METHODS[method](examples, np.random.default_rng(random_state)):
        if found is not None:
            parity = examples.signs[list(found)].prod(axis=0)
            return FoundParity(found, float(np.mean(parity * examples.labels)), examples.work)
    return FoundParity(None, 0.0, examples.work)


class _Examples:
    """The examples as +1 and -1, the two lists of half-size parities, and the work so far."""

    def __init__(self, inputs: ArrayLike, outputs: ArrayLike, order: int, noise: float) -> None:
        rows, labels = boolean_rows(inputs), signs(outputs, "outputs")
        n_rows, n = rows.shape
        if len(labels) != n_rows or not (np.abs(labels) == 1).all():
            raise CorrvizError("Give one output for each example: a Boolean, or +1 or -1.")
        if not (isinstance(order, int | np.integer) and 2 <= order <= n):
            raise CorrvizError(f"order must be a whole number from 2 to {n}, not {order!r}.")
        if not (isinstance(noise, int | float | np.number) and 0 <= noise < 0.5):
            raise CorrvizError(f"noise must be from 0 to below 0.5, not {noise!r}.")
        self.n_tested: int = examples_needed(n, order, noise)
        if n_rows < self.n_tested:
            raise CorrvizError(
                f"A parity of {order} among {n} inputs with {noise:.0%} noise takes "
                f"{self.n_tested:,} examples, and there are {n_rows:,}. Draw more."
            )
        if (halves := math.comb(n, order - order // 2)) * self.n_tested > _MAX_CELLS:
            raise CorrvizError(
                f"{n} inputs have {halves:,} half-size parities, too many to hold at this noise. "
                "Use fewer inputs or a lower order."
            )
        self.signs = np.where(rows.T, -1, 1).astype(np.int8, order="C")
        self.labels, self.noise = labels.astype(np.float32), float(noise)
        self.work = 0
        sizes = order // 2, order - order // 2
        self.left, self.right = (np.array([*combinations(range(n), size)]) for size in sizes)
        self.threshold = _critical_z(math.comb(n, order)) * math.sqrt(self.n_tested)

    def expand(self, subsets: Ints, rows: slice | Ints) -> Signs:
        """Return the values of some parities on some examples, as (parities, examples)."""
        values = self.signs[:, rows][subsets].prod(axis=1, dtype=np.int8)
        self.work += values.size
        return values.astype(np.float32)

    def correlate(self, left: Signs, right: Signs) -> Signs:
        """Return the size of each left row's sum with each right row and the first labels."""
        self.work += left.size * len(right)
        return np.abs((left * self.labels[: left.shape[1]]) @ right.T)

    def passing(self, sums: Signs, subsets: Callable[[int], Ints]) -> tuple[int, ...] | None:
        """Return the strongest parity that passes the test, if its halves share no input."""
        order = self.left.shape[1] + self.right.shape[1]
        places = np.flatnonzero(sums >= self.threshold)
        for place in places[np.argsort(-sums.ravel()[places])].tolist():
            if len(members := set(subsets(place).tolist())) == order:
                return tuple(sorted(members))
        return None

    def best_pair(self, left: Ints, right: Ints, sums: Signs) -> tuple[int, ...] | None:
        """Apply `passing` to the sums of every left half with every right half."""
        return self.passing(
            sums, lambda at: np.append(left[at // len(right)], right[at % len(right)])
        )


Attempts = Iterator[tuple[int, ...] | None]


def _brute_force(examples: _Examples, _: np.random.Generator) -> Attempts:
    """Score each parity once, as its first inputs times its last."""
    rows = slice(examples.n_tested)
    right_values = examples.expand(examples.right, rows)
    for last in np.unique(examples.left[:, -1]):
        left = examples.left[examples.left[:, -1] == last]
        later = slice(np.searchsorted(examples.right[:, 0], last, side="right"), None)
        sums = examples.correlate(examples.expand(left, rows), right_values[later])
        yield examples.best_pair(left, examples.right[later], sums)


def _valiant(examples: _Examples, random: np.random.Generator) -> Attempts:
    """Expand, aggregate, multiply, and search inside each heavy pair of groups.

    Groups of g make the product g^2 times smaller, but add g^2 terms of noise to each entry, which
    takes g^2 times the examples. So only a faster way to multiply matrices would save any work.
    """
    size = min(math.isqrt(len(examples.labels) // examples.n_tested), len(examples.left))
    size = max(min(size, int(_MAX_CELLS / 4 / len(examples.right) / examples.n_tested)), 1)
    rows, tested = slice(size**2 * examples.n_tested), slice(examples.n_tested)

    def grouped(halves: Ints) -> list[Ints]:
        return np.array_split(random.permutation(halves), -(-len(halves) // size))

    def aggregated(groups: list[Ints]) -> Signs:
        # Random signs keep the many pairs that make one shorter parity from adding up.
        flips = random.choice(np.array([-1, 1], np.float32), (len(groups), size))
        parts = zip(flips, groups, strict=True)
        return np.array([flip[: len(x)] @ examples.expand(x, rows) for flip, x in parts])

    lefts, rights = grouped(examples.left), grouped(examples.right)
    right_sums, step = aggregated(rights), -(-len(lefts) // _BLOCKS)
    for start in range(0, len(lefts), step):
        product = examples.correlate(aggregated(lefts[start : start + step]), right_sums)
        for first, second in np.argwhere(product >= size**2 * examples.threshold):
            left, right = lefts[start + first], rights[second]
            sums = examples.correlate(examples.expand(left, tested), examples.expand(right, tested))
            yield examples.best_pair(left, right, sums)


def _meet_in_the_middle(examples: _Examples, random: np.random.Generator) -> Attempts:
    """Match halves by their values on a few examples, and test the pairs that match."""
    left, right, tested = examples.left, examples.right, slice(examples.n_tested)
    left_values, right_values = (
        np.packbits(examples.expand(halves, tested) * factor < 0, axis=1)
        for halves, factor in ((left, examples.labels[tested]), (right, 1))
    )

    def expected_work(n_rows: int) -> float:
        matches = len(left) * len(right) / 2 ** (n_rows - 1)
        attempt = (len(left) + len(right)) * n_rows + matches * examples.n_tested
        return attempt / (1 - examples.noise) ** n_rows

    # A match must be rare enough that an attempt's pairs fit in memory.
    n_rows = min(range(len(left).bit_length(), 50), key=expected_work)
    n_rows = min(n_rows, len(examples.labels))
    places = 2.0 ** np.arange(n_rows)
    for _ in range(math.ceil(_EXPECTED_HITS / (1 - examples.noise) ** n_rows)):
        rows = random.choice(len(examples.labels), n_rows, replace=False)
        values = examples.expand(left, rows) * examples.labels[rows], examples.expand(right, rows)
        # Signs are taken relative to the first example, so a parity's opposite matches as well.
        first, second = _equal_pairs(*((x != x[:, :1]) @ places for x in values))
        wrong = np.unpackbits(left_values[first] ^ right_values[second], axis=1).sum(
            axis=1, dtype=int
        )
        examples.work += len(first) * examples.n_tested
        pairs = np.hstack([left[first], right[second]])
        yield examples.passing(np.abs(examples.n_tested - 2 * wrong), pairs.__getitem__)


def _equal_pairs(left: NDArray, right: NDArray) -> tuple[Ints, Ints]:
    """Return the positions of every pair of equal keys, one from each list."""
    ranked = np.argsort(right)
    starts, stops = right[ranked].searchsorted(left), right[ranked].searchsorted(left, "right")
    first = np.repeat(np.arange(len(left)), stops - starts)
    return first, ranked[np.arange(len(first)) + (stops - np.cumsum(stops - starts))[first]]


def _critical_z(n_parities: int) -> float:
    """Return the standard errors that none of so many chance sums reaches, 999 times in 1,000."""
    return math.sqrt(2 * math.log(2000 * n_parities))


METHODS = {
    "valiant": _valiant,
    "brute_force": _brute_force,
    "meet_in_the_middle": _meet_in_the_middle,
}
