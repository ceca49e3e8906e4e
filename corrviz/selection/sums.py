"""Weigh many conditions or formulas at once, from their packed rows."""

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Mask, Words, pack
from corrviz.encoding import Encoded
from corrviz.search.compiling import kernel
from corrviz.search.vectors import lowest_bit


def condition_sums(encoded: Encoded, within: Mask, amounts: Floats) -> Floats:
    """Return (3, conditions): three amounts, added over the rows `within` where each holds."""
    by_row, sums = np.ascontiguousarray(amounts.T), np.zeros((len(encoded.conditions), 3))
    bits = np.require(encoded.bits, np.uint64, ["C", "W"]).view(np.int64)
    _add_packed(bits, pack(within).view(np.int64), by_row, sums)
    if encoded.rare is not None:
        _add_listed(*encoded.rare, by_row * within[:, None], sums[len(bits) :])
    return sums.T


def packed_sums(truths: Words, n_rows: int, amounts: Floats) -> Floats:
    """Return (3, formulas): three amounts, added over the rows where each packed truth holds."""
    sums, every_row = np.zeros((len(truths), 3)), pack(np.ones(n_rows, bool)).view(np.int64)
    _add_packed(truths.view(np.int64), every_row, np.ascontiguousarray(amounts.T), sums)
    return sums.T


def sums_cost(encoded: Encoded) -> int:
    """Return about how many operations `condition_sums` takes."""
    listed = 0 if encoded.rare is None else len(encoded.rare.rows)
    return 100 * encoded.bits.size + 20 * listed + 100 * len(encoded.conditions)


@kernel
def _add_packed(bits: Ints, within: Ints, by_row: Floats, sums: Floats) -> None:
    """`bits` is (conditions, words), `within` has zero padding, and `by_row` is (rows, 3)."""
    # A stretch of rows at a time, so that their amounts stay in the cache for every condition.
    for first in range(0, len(within), 64):
        for condition in range(len(bits)):
            a = b = c = 0.0
            for word in range(first, min(first + 64, len(within))):
                rows = bits[condition, word] & within[word]
                while rows:
                    row = 64 * word + lowest_bit(rows)
                    a, b, c = a + by_row[row, 0], b + by_row[row, 1], c + by_row[row, 2]
                    rows &= rows - 1
            sums[condition, 0] += a
            sums[condition, 1] += b
            sums[condition, 2] += c


@kernel
def _add_listed(starts: Ints, rows: NDArray[np.int32], by_row: Floats, sums: Floats) -> None:
    for condition in range(len(sums)):
        a = b = c = 0.0
        for at in range(starts[condition], starts[condition + 1]):
            row = rows[at]
            a, b, c = a + by_row[row, 0], b + by_row[row, 1], c + by_row[row, 2]
        sums[condition, 0], sums[condition, 1], sums[condition, 2] = a, b, c
