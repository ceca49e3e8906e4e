"""Add up amounts over packed rows: those of conditions, of formulas, of levels and of cells."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Words
from corrviz.encoding import Encoded
from corrviz.search.compiling import kernel
from corrviz.search.vectors import WORDS, keep, load, lowest_bit, splat, total

_STRETCH = 16  # words of rows whose amounts stay in the cache for every condition


def padded(amounts: Sequence[Floats] | Floats) -> Floats:
    """Return up to three amounts for each row as the sums here take them.

    Zeros fill up the last word, so whatever its padding bits say adds nothing.
    """
    n_rows = len(amounts[0])
    filled = np.zeros((3, -(-n_rows // 64) * 64))
    for row, amount in zip(filled, amounts, strict=False):
        row[:n_rows] = amount
    return filled


def packed_sums(truths: Words, amounts: Floats) -> Floats:
    """Return (3, formulas): `padded` amounts, added over the rows where each truth holds."""
    sums = np.zeros((3, len(truths)))
    _add_packed(truths.view(np.int64), amounts, sums)
    return sums


def condition_sums(encoded: Encoded, amounts: Floats) -> Floats:
    """Return (3, conditions): `padded` amounts, added over the rows where each holds."""
    sums = np.zeros((3, len(encoded.conditions)))
    _add_packed(np.require(encoded.bits, np.uint64, ["C", "W"]).view(np.int64), amounts, sums)
    if encoded.rare is not None:
        _add_listed(*encoded.rare, amounts, sums)
    return sums


def change_sums(before: Words, after: Words, levels: Ints, count: int, amounts: Floats) -> Floats:
    """Return (3, count): by level, the amounts of the rows that are gained, less those lost."""
    sums = np.zeros((3, count))
    _add_changes(before.view(np.int64), after.view(np.int64), levels, amounts, sums)
    return sums


def sums_cost(encoded: Encoded) -> int:
    """Return about how many operations `condition_sums` takes."""
    listed = 0 if encoded.rare is None else len(encoded.rare.rows)
    return 100 * encoded.bits.size + 20 * listed + 100 * len(encoded.conditions)


@kernel
def _add_packed(bits: Ints, amounts: Floats, sums: Floats) -> None:
    n_words, width = bits.shape[1], amounts.shape[1]
    for first in range(0, n_words, _STRETCH):
        for condition in range(len(bits)):
            a = b = c = splat(amounts, 0.0)
            for word in range(first, min(first + _STRETCH, n_words)):
                rows = bits[condition, word]
                for bit in range(0, 64, WORDS):
                    row, flags = 64 * word + bit, rows >> bit
                    a = a + keep(load(amounts, row), flags)
                    b = b + keep(load(amounts, width + row), flags)
                    c = c + keep(load(amounts, 2 * width + row), flags)
            sums[0, condition] += total(a)
            sums[1, condition] += total(b)
            sums[2, condition] += total(c)


@kernel
def _add_listed(starts: Ints, rows: NDArray[np.int32], amounts: Floats, sums: Floats) -> None:
    """The listed conditions are the last of `sums`."""
    for condition in range(len(starts) - 1):
        a = b = c = 0.0
        for at in range(starts[condition], starts[condition + 1]):
            row = rows[at]
            a, b, c = a + amounts[0, row], b + amounts[1, row], c + amounts[2, row]
        place = sums.shape[1] - len(starts) + 1 + condition
        sums[0, place], sums[1, place], sums[2, place] = a, b, c


@kernel
def _add_changes(before: Ints, after: Ints, levels: Ints, amounts: Floats, sums: Floats) -> None:
    for word in range(len(before)):
        rows = before[word] ^ after[word]
        while rows:
            bit = lowest_bit(rows)
            row, sign = 64 * word + bit, 2.0 * (after[word] >> bit & 1) - 1
            if row < len(levels):
                for amount in range(3):
                    sums[amount, np.uint64(levels[row])] += sign * amounts[amount, np.uint64(row)]
            rows &= rows - 1
