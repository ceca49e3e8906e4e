"""Every XOR of one order: a running XOR of all but two conditions, then popcounts of the pairs."""

import math
from typing import Any

import numpy as np

from corrviz.bits import Ints
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout, Span
from corrviz.search.leaderboard import Leaderboard, key_ceiling
from corrviz.search.shard import SHOWN_SIBLINGS, Shard, summaries
from corrviz.search.task import Node
from corrviz.search.vectors import WORDS, aligned, load, popcount, splat, store, total

_LEAST_EVEN = 64  # words: a shorter stretch of one weight is not worth a loop of its own
# A cursor lists the conditions of the prefix, and then has two slots: the first of the next four
# conditions, and how many pieces of work the shards have been dealt.
_NEXT, _DEALT = -2, -1

_Vectors = tuple[Any, Any]


def enumeration_cost(layout: RowLayout, order: int) -> int:
    """Return the operations that scoring every XOR of this order takes."""
    return math.comb(len(layout.bits), order) * (len(layout.valid) + costs.FORMULA)


def parity_sign(leaders: Leaderboard) -> int:
    """Return the sign that an XOR's value needs, or 0 for either: one NOT flips it."""
    return 0 if leaders.negation else leaders.sign


class ParityShard(Shard):
    """One shard of the XORs of one order, 2 or more."""

    method = "enumeration"

    def __init__(self, layout: RowLayout, order: int, shard: int, n_shards: int) -> None:
        self.shard, self.n_shards, self.n_conditions = shard, n_shards, len(layout.bits)
        self.edges = _stretches(layout.weight.words), _stretches(layout.sample_weight.words)
        self.cursor = np.array([*range(order - 1), 0], np.int64)

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        order = len(self.cursor)
        batch = np.empty((leaders.batch_size + 4 * len(layout.bits), order), np.int64)
        count, scored, self.done = _enumerate(
            layout,
            self.edges,
            leaders.criteria.phi,
            parity_sign(leaders),
            leaders.threshold[order],
            self.cursor,
            (self.shard, self.n_shards),
            quota // (len(layout.valid) + costs.FORMULA) + 1,
            aligned(4, len(layout.valid)),
            np.empty((2, 8), np.int64),
            batch,
        )
        self.nodes += scored
        work = scored * (len(layout.valid) + costs.FORMULA) * (1 + leaders.criteria.phi)
        return work + leaders.offer(layout, batch[:count], xor=True)

    def tree(self, leaders: Leaderboard) -> list[Node]:
        nodes = [Node(-1, "xor", -1, "", "expanded")]
        parent, first = 0, 0
        for current in np.minimum(self.cursor[:_DEALT], self.n_conditions - 1).tolist():
            stop = min(current + SHOWN_SIBLINGS, self.n_conditions)
            shown = range(max(first, current - SHOWN_SIBLINGS), stop)
            here = len(nodes) + current - shown.start
            nodes += [
                Node(parent, "xor", c, "with", "expanded" if c <= current else "waiting")
                for c in shown
            ]
            waiting = self.n_conditions - stop
            nodes += summaries(parent, "xor", expanded=shown.start - first, waiting=waiting)
            parent, first = here, min(current + 1, self.n_conditions - 1)
        return nodes


def _stretches(weights: Ints) -> Ints:
    """Return the edges of stretches of whole vectors: mixed weights, then one weight, in turn.

    Counts of one weight are multiplied once at the end, since AVX2 and NEON have no 64-bit product.
    """
    if len(weights) < _LEAST_EVEN:
        return np.array([0, len(weights)], np.int64)
    changes = np.concatenate(([0], np.flatnonzero(np.diff(weights)) + 1, [len(weights)]))
    even = np.column_stack((-(-changes[:-1] // WORDS), changes[1:] // WORDS)) * WORDS
    even[:, 1] -= (even[:, 1] - even[:, 0]) % (2 * WORDS)  # they are read two vectors at a time
    even = even[even[:, 1] - even[:, 0] >= _LEAST_EVEN]
    return np.concatenate(([0], even.ravel(), [len(weights)]))


@helper
def _add_mixed(
    four: Ints, bits: Ints, pair: tuple[int, int], weights: Ints, span: Span, sums: Ints
) -> None:
    """Seven loads serve eight formulas."""
    n, (left, right) = bits.shape[1], pair
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(bits, 0)
    for word in range(span[0], span[1], WORDS):
        x, y, w = load(bits, left * n + word), load(bits, right * n + word), load(weights, word)
        a, b = load(four, word), load(four, n + word)
        c, d = load(four, 2 * n + word), load(four, 3 * n + word)
        a0, a1 = a0 + popcount(a ^ x) * w, a1 + popcount(a ^ y) * w
        b0, b1 = b0 + popcount(b ^ x) * w, b1 + popcount(b ^ y) * w
        c0, c1 = c0 + popcount(c ^ x) * w, c1 + popcount(c ^ y) * w
        d0, d1 = d0 + popcount(d ^ x) * w, d1 + popcount(d ^ y) * w
    counts = total(a0), total(a1), total(b0), total(b1), total(c0), total(c1), total(d0), total(d1)
    for cell in range(8):
        sums[cell] += counts[cell]


@helper
def _load_two(rows: Ints, at: int) -> _Vectors:
    """Return a vector, and where the next one differs from it."""
    first = load(rows, at)
    return first, first ^ load(rows, at + WORDS)


@helper
def _count_two(tally: _Vectors, left: _Vectors, right: _Vectors) -> _Vectors:
    """Add two vectors of ``left XOR right`` to a tally, with one popcount.

    This is a carry-save adder. The tally has a vector of bits worth one each, and counts of twos.
    """
    (ones, twos), first, differ = tally, left[0] ^ right[0], left[1] ^ right[1]
    return ones ^ differ, twos + popcount(first ^ differ & (ones ^ first))


@helper
def _counted(tally: _Vectors) -> int:
    return total(popcount(tally[0]) + tally[1] + tally[1])


@helper
def _add_even(
    four: Ints, bits: Ints, pair: tuple[int, int], weight: int, span: Span, sums: Ints
) -> None:
    """Do as `_add_mixed`, where all words have one weight."""
    n, (left, right) = bits.shape[1], pair
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(bits, 0), splat(bits, 0)
    for word in range(span[0], span[1], 2 * WORDS):
        x, y = _load_two(bits, left * n + word), _load_two(bits, right * n + word)
        a, b = _load_two(four, word), _load_two(four, n + word)
        c, d = _load_two(four, 2 * n + word), _load_two(four, 3 * n + word)
        a0, a1 = _count_two(a0, a, x), _count_two(a1, a, y)
        b0, b1 = _count_two(b0, b, x), _count_two(b1, b, y)
        c0, c1 = _count_two(c0, c, x), _count_two(c1, c, y)
        d0, d1 = _count_two(d0, d, x), _count_two(d1, d, y)
    for cell, tally in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
        sums[cell] += weight * _counted(tally)


@helper
def _tile(
    four: Ints, bits: Ints, pair: tuple[int, int], weights: Ints, edges: Ints, sums: Ints
) -> None:
    """Weigh four prefixes XOR two conditions."""
    for cell in range(8):
        sums[cell] = 0
    for stretch in range(len(edges) - 1):
        span = edges[stretch], edges[stretch + 1]
        if stretch & 1:
            _add_even(four, bits, pair, weights[span[0]], span, sums)
        elif span[0] < span[1]:
            _add_mixed(four, bits, pair, weights, span, sums)


@helper
def next_prefix(conditions: Ints, length: int, n_conditions: int) -> bool:
    """Move the first `length` conditions to their next combination; False after the last.

    The place after them restarts. Two more conditions always fit.
    """
    for position in range(length - 1, -1, -1):
        if conditions[position] < n_conditions - 2 - (length - position):
            conditions[position] += 1
            for later in range(position + 1, length + 1):
                conditions[later] = conditions[later - 1] + 1
            return True
    return False


@kernel
def _enumerate(
    layout: RowLayout,
    edges: tuple[Ints, Ints],
    phi: bool,
    sign: int,
    threshold: float,
    cursor: Ints,
    share: tuple[int, int],
    quota: int,
    four: Ints,
    sums: Ints,
    batch: Ints,
) -> tuple[int, int, bool]:
    """Score about `quota` formulas; return the batch's size, the number scored, and done."""
    bits, (shard, n_shards), length = layout.bits, share, len(cursor) - 2
    n, n_words = bits.shape
    margin, count, scored = 2 * layout.weight.margin, 0, 0
    while scored < quota and count + 4 * n <= len(batch):
        first = cursor[_NEXT]
        # Shards take turns: by prefix, or for pairs, which have none, by block of four.
        mine = cursor[_DEALT] % n_shards == shard
        if first >= n - 1 or (length and not mine):
            cursor[_DEALT] += 1
            if not next_prefix(cursor, length, n):
                return count, scored, True
            continue
        cursor[_NEXT] += 4
        cursor[_DEALT] += length == 0
        if not mine:
            continue
        for word in range(0, n_words, WORDS):
            prefix = splat(bits, 0)
            for position in range(length):
                prefix = prefix ^ load(bits, cursor[position] * n_words + word)
            for row in range(4):
                rows = prefix ^ load(bits, min(first + row, n - 1) * n_words + word)
                store(four, row * n_words + word, rows)
        for row in range(4):
            scored += max(n - 1 - first - row, 0)
        for last in range(first + 1, n, 2):
            for kind in range(1 + phi):
                weights = layout.sample_weight.words if kind else layout.weight.words
                _tile(four, bits, (last, min(last + 1, n - 1)), weights, edges[kind], sums[kind])
            for cell in range(8):
                value = 2.0 * sums[0, cell] - layout.weight.total
                key = (sign * value if sign else abs(value)) + margin
                if phi:
                    imbalance = abs(2.0 * sums[1, cell] - layout.sample_weight.total)
                    key = key_ceiling(layout, key, imbalance + 2 * layout.sample_weight.margin)
                if key >= threshold and first + (cell >> 1) < last + (cell & 1) < n:
                    for position in range(length):
                        batch[count, position] = 2 * cursor[position]
                    batch[count, length] = 2 * (first + (cell >> 1))
                    batch[count, length + 1] = 2 * (last + (cell & 1))
                    count += 1
    return count, scored, False
