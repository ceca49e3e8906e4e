"""Beam search for long formulas. It proves nothing, but raises the exact search's threshold.

It cannot see a true parity, of which no part correlates. But where single conditions do, the best
XORs are mostly good conditions with corrections, and those it finds.
"""

import math

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search import costs
from corrviz.search.compiling import kernel
from corrviz.search.conjunctions import AndFamily, type_of, weigh_and, weigh_cover
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Criteria, Leaderboard, signed_key
from corrviz.search.shard import LONGEST_GROWN, SHOWN_SIBLINGS, Shard, paths_tree
from corrviz.search.task import Node
from corrviz.search.vectors import aligned

_PATIENCE = 2  # orders without a better formula before the beam ends
_PARENT, _LITERAL, _SIGNATURE = range(3)  # columns of `picks`, the best extensions so far


def step_cost(layout: RowLayout, xor: bool) -> int:
    """Return the operations that trying every extension of one formula takes."""
    return len(layout.bits) * ((1 + xor) * len(layout.valid) + 4 * costs.FORMULA)


class BeamShard(Shard):
    """Grows the `width` best ANDs, or XORs, by one literal a step. A sign of 0 takes either.

    It ends when longer ones have stopped beating the best by the factor `growth`, and by `gain` in
    the square of the key.
    """

    method = "beam"

    def __init__(
        self,
        layout: RowLayout,
        family: AndFamily,
        width: int,
        xor: bool = False,
        growth: float = 1,
        gain: float = 0,
    ) -> None:
        self.family, self.width, self.xor = family, width, xor
        self.growth, self.gain = growth, gain
        self.formulas = np.empty((1, 0), np.int64)
        self.covers = layout.valid[None, :] * (not xor)
        self.best, self.best_order = -math.inf, 0

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        parents, order = len(self.formulas), self.formulas.shape[1] + 1
        formulas, keys = np.empty((self.width, order), np.int64), np.empty(self.width)
        covers, picks = aligned(self.width, len(layout.valid)), np.empty((self.width, 3), np.int64)
        known = (layout, leaders.criteria, self.family, self.xor, self.formulas, self.covers)
        size = _grow(*known, formulas, covers, keys, picks)
        self.formulas, self.covers = formulas[:size], covers[:size]
        enough = self.best
        if enough > 0:
            enough = max(enough * self.growth, math.sqrt(enough**2 + self.gain))
        if size and keys[0] > enough:
            self.best, self.best_order = keys[0], order
        longest = min(leaders.max_order, LONGEST_GROWN, self.best_order + _PATIENCE)
        self.done = not size or order >= longest
        self.nodes += parents * len(self.family.literals)
        work = parents * step_cost(layout, self.xor)
        if order > 1:
            best = self.formulas[keys[:size] >= 0][: 4 if leaders.keep == "by_order" else None]
            work += leaders.offer(layout, best, xor=self.xor)
        self.note(leaders)
        return work

    def tree(self, leaders: Leaderboard) -> list[Node]:
        type = "xor" if self.xor else type_of(self.family, leaders)
        paths = self.formulas[: SHOWN_SIBLINGS + 1] ^ (type == "or")
        return paths_tree(type, paths.tolist(), len(self.family.literals))


@kernel
def _grow(
    layout: RowLayout,
    criteria: Criteria,
    family: AndFamily,
    xor: bool,
    parents: Ints,
    before: Ints,
    children: Ints,
    covers: Ints,
    keys: Floats,
    picks: Ints,
) -> int:
    """Fill `children`, `covers` and `keys` with the best extensions, best first; count them.

    `before` holds the rows that each of `parents` covers.
    """
    bits, n_words, order = layout.bits, len(layout.valid), parents.shape[1]
    weights, supports, span = layout.weight.words, layout.sample_weight.words, (0, n_words)
    by_support, size = criteria.phi or criteria.least_support > 0, 0
    for parent in range(len(parents)):
        all_weight = weigh_cover(before, parent, weights, span)
        all_support = weigh_cover(before, parent, supports, span)
        weight = support = 0
        for index in range(len(family.literals)):
            literal = family.literals[index]
            if index and family.literals[index - 1] == literal ^ 1:
                weight, support = all_weight - weight, all_support - support
            else:
                weight = weigh_and(before, parent, bits, literal, weights, span)
                if by_support:
                    support = weigh_and(before, parent, bits, literal, supports, span)
            if xor:  # the rows of either, less twice those of both
                own_weight = weigh_cover(bits, literal >> 1, weights, span)
                weight = all_weight + own_weight - 2 * weight
                if by_support:
                    own_support = weigh_cover(bits, literal >> 1, supports, span)
                    support = all_support + own_support - 2 * support
            key = signed_key(layout, criteria.phi, weight, support)
            key = family.sign * key if family.sign else abs(key)
            full = size == len(keys)
            if (full and key <= keys[size - 1]) or support < criteria.least_support:
                continue
            # The same set of literals, reached in another order, has the same signature.
            signature, repeated = (literal + 1) ** 3 * 0x2545F491 ^ literal, weight == all_weight
            for step in range(order):
                earlier = parents[parent, step]
                signature += (earlier + 1) ** 3 * 0x2545F491 ^ earlier
                repeated |= earlier >> 1 == literal >> 1
            for rank in range(size):
                repeated |= picks[rank, _SIGNATURE] == signature and keys[rank] == key
            if repeated:
                continue
            size += not full
            rank = size - 1
            while rank and keys[rank - 1] < key:
                keys[rank] = keys[rank - 1]
                for field in range(3):
                    picks[rank, field] = picks[rank - 1, field]
                rank -= 1
            keys[rank] = key
            picks[rank, _PARENT], picks[rank, _LITERAL] = parent, literal
            picks[rank, _SIGNATURE] = signature
    for rank in range(size):
        parent, literal = picks[rank, _PARENT], picks[rank, _LITERAL]
        for step in range(order):
            children[rank, step] = parents[parent, step]
        children[rank, order] = literal
        for word in range(n_words):
            rows = bits[literal >> 1, word] ^ -(literal & 1)
            covers[rank, word] = before[parent, word] ^ rows if xor else before[parent, word] & rows
    return size
