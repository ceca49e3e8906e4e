"""A function as a weighted sum of parities, and the LMN algorithm, which estimates one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError
from corrviz.fourier.transform import digits, signs, walsh_transform

MAX_TERMS = 1_000_000
_BLOCK_CELLS = 2**21
_ROUNDING = 1e-12  # relative to the largest coefficient; anything smaller counts as zero


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """Parities and their coefficients, largest first and then shortest first.

    Attributes
    ----------
    labels
        Boolean (terms, inputs): which inputs each parity reads.
    coefficients
        One for each term.
    queries
        How many values of the function were read to find them.

    Examples
    --------
    >>> majority = Spectrum.of([False, False, False, True, False, True, True, True])
    >>> majority.to_dict()
    {(0,): -0.5, (1,): -0.5, (2,): -0.5, (0, 1, 2): 0.5}
    >>> majority.energy_by_order().tolist()
    [0.0, 0.75, 0.0, 0.25]
    """

    labels: Mask
    coefficients: Floats
    queries: int = 0

    def __post_init__(self) -> None:
        labels, values = np.asarray(self.labels, bool), np.asarray(self.coefficients, np.float64)
        if labels.ndim != 2 or values.shape != labels.shape[:1]:
            raise CorrvizError("A spectrum needs one row of labels for each coefficient.")
        ranked = np.lexsort((*~labels.T[::-1], labels.sum(axis=1), -np.abs(values)))
        object.__setattr__(self, "labels", labels[ranked])
        object.__setattr__(self, "coefficients", values[ranked])

    @classmethod
    def of(cls, values: ArrayLike) -> "Spectrum":
        """Return the terms of a truth table whose coefficients are not zero.

        Parameters
        ----------
        values
            The function on all 2^n inputs, in counting order. Booleans count as +1 and -1.

        Returns
        -------
        Spectrum
            The exact terms.

        Examples
        --------
        >>> Spectrum.of([False, True, True, False]).to_dict()
        {(0, 1): -1.0}
        """
        every = walsh_transform(values)
        kept = np.flatnonzero(np.abs(every) > _ROUNDING * np.abs(every).max())
        return cls(digits(kept, len(every).bit_length() - 1), every[kept], len(every))

    def __len__(self) -> int:
        return len(self.coefficients)

    def __repr__(self) -> str:
        return f"<Spectrum of {len(self):,} terms on {self.labels.shape[1]} inputs: {self.text()}>"

    def to_dict(self) -> dict[tuple[int, ...], float]:
        """Return the coefficients by the positions of their parities' inputs, counted from 0.

        Returns
        -------
        dict
            From a tuple of inputs to its coefficient, largest first.

        Examples
        --------
        >>> Spectrum.of([False, True]).to_dict()
        {(0,): -1.0}
        """
        subsets = (tuple(np.flatnonzero(label).tolist()) for label in self.labels)
        return dict(zip(subsets, self.coefficients.tolist(), strict=True))

    def text(self, names: Sequence[str] | None = None, *, most: int = 8) -> str:
        """Return the first `most` terms as a sum, such as ``-0.5 χ(x1) + 0.5 χ(x1, x2)``.

        Parameters
        ----------
        names
            The inputs' names, if not x1, x2, ...
        most
            How many terms to write before ``+ ...``.

        Returns
        -------
        str
            The sum.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> both.text(["a", "b"], most=2)
        '-0.5 - 0.5 χ(a) + ...'
        """
        terms = []
        for subset, value in self.top(most).to_dict().items():
            inputs = ", ".join(names[at] if names else f"x{at + 1}" for at in subset)
            parity = f" χ({inputs})" if subset else ""
            terms.append(f"{'-' if value < 0 else '+'} {abs(value):.4g}{parity}")
        whole = " ".join(terms + ["+ ..."] * (len(self) > most)) or "+ 0"
        return whole[0].strip("+") + whole[2:]

    def top(self, n_terms: int) -> "Spectrum":
        """Return the `n_terms` largest terms.

        Parameters
        ----------
        n_terms
            How many to keep, at most.

        Returns
        -------
        Spectrum
            Those terms, with the same coefficients.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> len(both), len(both.top(3))
        (4, 3)
        """
        return Spectrum(self.labels[:n_terms], self.coefficients[:n_terms], self.queries)

    def energy_by_order(self) -> Floats:
        """Return the sum of the squared coefficients of order 0, 1, ..., n.

        Returns
        -------
        numpy.ndarray
            One number for each order. Those of a whole Boolean function sum to 1.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> both.energy_by_order().tolist()
        [0.25, 0.5, 0.25]
        """
        orders, n_inputs = self.labels.sum(axis=1), self.labels.shape[1]
        return np.bincount(orders, self.coefficients**2, n_inputs + 1).astype(np.float64)

    def influence(self) -> Floats:
        """Return, for each input, the sum of the squared coefficients of the parities it is in.

        For a whole Boolean function it is the chance that flipping the input flips the output.

        Returns
        -------
        numpy.ndarray
            One number for each input.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> both.influence().tolist()
        [0.5, 0.5]
        """
        return self.coefficients**2 @ self.labels

    def evaluate(self, inputs: ArrayLike) -> Floats:
        """Return the sum (Eq. 3) on each row of 0/1 `inputs`.

        Parameters
        ----------
        inputs
            0/1 (rows, inputs).

        Returns
        -------
        numpy.ndarray
            One number for each row.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> both.top(3).evaluate([[0, 0], [1, 1]]).tolist()
        [-1.5, 0.5]
        """
        rows = boolean_rows(inputs, self.labels.shape[1])
        total = np.zeros(len(rows))
        for block, values in parities(rows, self.labels):
            total += self.coefficients[block] @ values
        return total

    def predict(self, inputs: ArrayLike) -> Mask:
        """Return the weighted vote (Eq. 7) on each row: true where the sum is 0 or more.

        Parameters
        ----------
        inputs
            0/1 (rows, inputs).

        Returns
        -------
        numpy.ndarray
            One Boolean for each row.

        Examples
        --------
        >>> both = Spectrum.of([False, False, False, True])
        >>> both.top(3).predict([[0, 0], [1, 1]]).tolist()
        [False, True]
        """
        return self.evaluate(inputs) >= -_ROUNDING * np.abs(self.coefficients).max(initial=0)


def low_degree(inputs: ArrayLike, outputs: ArrayLike, *, degree: int) -> Spectrum:
    """Estimate every coefficient up to `degree` from examples (Eq. 4): the LMN algorithm.

    The estimates are right for examples drawn uniformly.

    Parameters
    ----------
    inputs
        0/1 (examples, inputs).
    outputs
        The function's value on each example. Booleans count as +1 and -1.
    degree
        The highest order estimated.

    Returns
    -------
    Spectrum
        Every parity up to `degree`, with its estimate.

    Examples
    --------
    >>> low_degree([[0, 0], [0, 1], [1, 0], [1, 1]], [False, True, True, True], degree=1).text()
    '0.5 - 0.5 χ(x1) - 0.5 χ(x2)'
    """
    rows, values = boolean_rows(inputs), signs(outputs, "outputs")
    n_inputs = rows.shape[1]
    if not 0 < len(rows) == len(values):
        raise CorrvizError(
            f"There are {len(rows):,} rows of inputs and {len(values):,} outputs. "
            "Give at least one example, and one output for each."
        )
    if not isinstance(degree, Integral) or degree < 0:
        raise CorrvizError(f"degree must be a whole number, 0 or more, not {degree!r}.")
    orders = range(min(degree, n_inputs) + 1)
    if (n_terms := sum(comb(n_inputs, order) for order in orders)) > MAX_TERMS:
        raise CorrvizError(
            f"{n_inputs} inputs have {n_terms:,} parities up to degree {degree}, and the limit "
            f"is {MAX_TERMS:,}. Lower the degree."
        )
    labels = np.zeros((n_terms, n_inputs), bool)
    subsets = (subset for order in orders for subset in combinations(range(n_inputs), order))
    for label, subset in zip(labels, subsets, strict=True):
        label[list(subset)] = True
    return Spectrum(labels, estimate(rows, values, labels), len(rows))


def estimate(rows: Mask, values: Floats, labels: Mask) -> Floats:
    """Return the mean of `values` times each parity (Eq. 4)."""
    sums = np.zeros(len(labels))
    for block, parity in parities(rows, labels):
        sums[block] = parity @ values
    return sums / len(rows)


def parities(rows: Mask, labels: Mask) -> Iterator[tuple[slice, Floats]]:
    """Yield a block of `labels` at a time, with their +1/-1 parities (Eq. 1) as (block, rows)."""
    ones = rows.T.astype(np.float32)
    step = max(1, _BLOCK_CELLS // max(1, len(rows)))
    for start in range(0, len(labels), step):
        block = slice(start, start + step)
        counts = (labels[block].astype(np.float32) @ ones).astype(np.int32)
        yield block, (1 - 2 * (counts & 1)).astype(np.float64)


def boolean_rows(inputs: ArrayLike, n_inputs: int | None = None) -> Mask:
    """Return `inputs` as Boolean (rows, inputs), or say what is wrong with them."""
    rows = np.asarray(inputs)
    if rows.ndim != 2 or (rows.dtype != bool and not ((rows == 0) | (rows == 1)).all()):
        raise CorrvizError("inputs must be a table of 0s and 1s, with a row for each example.")
    if n_inputs is not None and rows.shape[1] != n_inputs:
        raise CorrvizError(f"inputs has {rows.shape[1]} columns. Give all {n_inputs}, in order.")
    return rows.astype(bool, copy=False)
