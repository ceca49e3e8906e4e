"""Rows rearranged so that a weighted sum is a popcount per word.

Weights become integers, so sums are exact, and ties do not depend on the order of addition. Rows
are then sorted by weight and each word gets one weight. Where the rows of a word differ, the sum
of their deviations is a margin that every bound allows for, and survivors are scored again from
the rows' own weights.
"""

import math
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search.compiling import helper, kernel
from corrviz.search.repacking import pick_rows
from corrviz.search.task import Task
from corrviz.search.vectors import WORDS, keep, load, lowest_bit, popcount, splat, total

# Sums stay below 2**51, so twice a sum is still exact as a float64.
_SUM_BITS = 50
_FEW_ROWS = 8  # of a word: so few are quicker to add one by one

Span = tuple[int, int]  # the start and stop of a range of words


class Weighting(NamedTuple):
    """One integer per row, and its stand-in per word."""

    rows: Ints  # (words * 64,), zero for padding
    words: Ints  # (words,)
    uneven: Ints  # (words,), 1 where the word's rows differ
    margin: float  # no set of rows is misjudged by more
    total: float


class RowLayout(NamedTuple):
    """Words are int64, since numba turns a mix of signed and unsigned into floats.

    Words before `split` hold the rows of negative weight. Both parts fill whole vectors, and
    padding bits are zero in `bits` and `valid`.
    """

    bits: Ints  # (conditions, words)
    valid: Ints  # (words,)
    split: int
    weight: Weighting
    sample_weight: Weighting


def to_integers(values: Floats) -> tuple[Ints, float]:
    """Return small integers and the unit that they count; exact for multiples of one unit."""
    size = float(np.abs(values).sum())
    if size == 0:
        return np.zeros(len(values), np.int64), 1.0
    shift = _SUM_BITS - math.frexp(size)[1]
    integers = np.rint(np.ldexp(values, shift)).astype(np.int64)
    # A few values usually settle the divisor, and dividing by one number is far quicker than gcd.
    divisor = int(np.gcd.reduce(integers[:: len(integers) // 256 + 1])) or int(
        np.abs(integers).max()
    )
    if divisor > 1:
        divisor = int(
            np.gcd.reduce(integers[integers // divisor * divisor != integers], initial=divisor)
        )
    return integers // divisor, math.ldexp(divisor, -shift)


def arrange(task: Task) -> tuple[RowLayout, float, Ints]:
    """Return the dense conditions' layout, the unit of its weights, and each bit's row or -1."""
    weights, unit = to_integers(np.asarray(task.weights, np.float64))
    if task.sample_weight is None:
        sample_weight = np.ones(len(weights), np.int64)
    else:
        sample_weight = np.maximum(to_integers(np.asarray(task.sample_weight, np.float64))[0], 1)
    order, ascending = _sort(weights)
    slots, split = _place(ascending)
    rows = np.full(_whole_vectors(int(slots[-1]) // 64 + 1) * 64, -1, np.int64)
    rows[slots] = order
    layout = RowLayout(
        bits=pick_rows(np.require(task.bits, np.uint64, ["C", "W"]).view(np.int64), rows),
        valid=np.packbits(rows >= 0, bitorder="little").view(np.int64),
        split=min(split, len(rows) // 64),
        weight=_weighting(weights, rows),
        sample_weight=_weighting(sample_weight, rows),
    )
    return layout, unit, rows


def _sort(weights: Ints) -> tuple[Ints, Ints]:
    """Return the stable order of the weights, and the weights in it."""
    shift = len(weights).bit_length()
    if int(np.abs(weights).max()).bit_length() + shift > 62:
        order = np.argsort(weights, kind="stable")
        return order, weights[order]
    # Sorting values is several times quicker than sorting positions, so each value carries its own.
    both = np.sort(weights << shift | np.arange(len(weights)))
    return both & ((1 << shift) - 1), both >> shift


def _whole_vectors(words: int) -> int:
    return -(-words // WORDS) * WORDS


def _place(weights: Ints) -> tuple[Ints, int]:
    """Give sorted weights their bit positions: words as even as a little padding allows."""
    slots = np.empty(len(weights), np.int64)
    allowed = _whole_vectors(int(len(weights) / 64 * 1.1) + 2 * WORDS)
    split = _fill_words(weights, 0, slots)
    if slots[-1] >= allowed * 64:
        too_fine, enough = -1, _SUM_BITS + 2
        while enough - too_fine > 1:
            middle = (too_fine + enough) // 2
            _fill_words(weights, 2**middle, slots)
            too_fine, enough = (middle, enough) if slots[-1] >= allowed * 64 else (too_fine, middle)
        split = _fill_words(weights, 2**enough, slots)
    return slots, split


def _weighting(values: Ints, rows: Ints) -> Weighting:
    placed = np.zeros(len(rows), np.int64)
    means, excess = np.empty((2, len(rows) // 64), np.int64)
    _average_words(values, rows, placed, means, excess)
    return Weighting(placed, means, np.sign(excess), float(excess.sum()), float(values.sum()))


@kernel
def _average_words(values: Ints, rows: Ints, placed: Ints, means: Ints, excess: Ints) -> None:
    """Place the values, and give each word its mean and the sum of its deviations above that.

    Means are rounded down, so the deviations above them outweigh those below.
    """
    for word in range(len(means)):
        summed = count = above = 0
        for slot in range(64 * word, 64 * word + 64):
            if rows[slot] >= 0:
                placed[slot] = values[rows[slot]]
                summed, count = summed + placed[slot], count + 1
        means[word] = summed // max(count, 1)
        for slot in range(64 * word, 64 * word + 64):
            if rows[slot] >= 0:
                above += max(placed[slot] - means[word], 0)
        excess[word] = above


@kernel
def _fill_words(weights: Ints, spread: int, slots: Ints) -> int:
    """Start a word where the weight leaves `spread` or changes sign; return the split."""
    slot, split, first = 0, 0, weights[0]
    for row in range(len(weights)):
        weight = weights[row]
        if first < 0 <= weight:
            slot = -(-slot // (64 * WORDS)) * 64 * WORDS
            split = slot // 64
        elif weight - first > spread or first == 0 < weight:
            slot = -(-slot // 64) * 64
        if slot % 64 == 0:
            first = weight
        slots[row] = slot
        slot += 1
    return split if first >= 0 else slot + 64 * WORDS


@helper
def weigh_word(weighting: Weighting, word: int, rows: int) -> int:
    """Return the exact sum over the set bits `rows` of one word."""
    if not weighting.uneven[word]:
        return popcount(rows) * weighting.words[word]
    if popcount(rows) > _FEW_ROWS:
        sums = splat(weighting.rows, 0)
        for bit in range(0, 64, WORDS):
            sums = sums + keep(load(weighting.rows, word * 64 + bit), rows >> bit)
        return total(sums)
    weight = 0
    while rows:
        weight += weighting.rows[word * 64 + lowest_bit(rows)]
        rows &= rows - 1
    return weight
