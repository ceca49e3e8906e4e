"""Weighs the children of four sibling ANDs in one pass over the conditions.

Once the conditions outgrow the processor's cache, fetching them costs more than counting them, and
the last level of the depth-first search fetches all of them for every node.
"""

from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints
from corrviz.search.compiling import helper
from corrviz.search.layout import RowLayout, Span
from corrviz.search.vectors import WORDS, aligned, load, popcount, splat, store, total

SIBLINGS = 4
LEAST_BYTES = 2**19  # of conditions; fewer stay in the cache anyway
_STRETCH = 512  # words: five rows of them fit the first-level cache
# Slots of `Siblings.state`: a stamp of their parent, the first one's position among its children,
# and whether the sums cover the words of one sign or of both.
PARENT, FIRST, N_SIGNS = range(3)


class Siblings(NamedTuple):
    """The latest four siblings, and what each weighs together with each condition."""

    sums: Ints  # (2, conditions, siblings): over the words of the wanted sign, and of the other
    state: Ints
    needed: Ints  # (conditions,) 1 for those that a sibling may still add
    covers: Ints  # (siblings, words of a stretch)


def make_siblings(n_conditions: int) -> Siblings:
    """Return room for the sums, with no siblings yet."""
    return Siblings(
        np.zeros((2, n_conditions, SIBLINGS), np.int64),
        np.full(3, -1, np.int64),
        np.zeros(n_conditions, np.int64),
        aligned(SIBLINGS, _STRETCH if n_conditions else 0),
    )


@helper
def weigh_siblings(
    layout: RowLayout, parent: Ints, literals: Ints, span: Span, sign: int, into: Siblings
) -> None:
    """Fill ``into.sums[sign]`` over these words, for the conditions of all `literals`.

    The siblings are the rows `parent` with each of the first four `literals`.
    """
    bits, weights, covers, sums = layout.bits, layout.weight.words, into.covers, into.sums[sign]
    n_words, (start, stop) = bits.shape[1], span
    for condition in range(len(bits)):
        into.needed[condition] = 0
        for sibling in range(SIBLINGS):
            sums[condition, sibling] = 0
    for index in range(len(literals)):
        into.needed[literals[index] >> 1] = 1
    for first in range(start, stop, _STRETCH):
        size = min(stop - first, _STRETCH)
        for sibling in range(SIBLINGS):
            literal = literals[min(sibling, len(literals) - 1)]
            flip, own = splat(bits, -(literal & 1)), (literal >> 1) * n_words + first
            for word in range(0, size, WORDS):
                rows = (load(bits, own + word) ^ flip) & load(parent, first + word)
                store(covers, sibling * _STRETCH + word, rows)
        for condition in range(len(bits)):
            if not into.needed[condition]:
                continue
            a = b = c = d = splat(bits, 0)
            for word in range(0, size, WORDS):
                rows = load(bits, condition * n_words + first + word)
                weight = load(weights, first + word)
                a = a + popcount(rows & load(covers, word)) * weight
                b = b + popcount(rows & load(covers, _STRETCH + word)) * weight
                c = c + popcount(rows & load(covers, 2 * _STRETCH + word)) * weight
                d = d + popcount(rows & load(covers, 3 * _STRETCH + word)) * weight
            sums[condition, 0] += total(a)
            sums[condition, 1] += total(b)
            sums[condition, 2] += total(c)
            sums[condition, 3] += total(d)
