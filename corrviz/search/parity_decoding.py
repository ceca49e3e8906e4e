"""Two randomised methods for an XOR that enumeration cannot reach. Neither proves anything.

No part of a parity correlates with the target, so it cannot be grown step by step. Both methods
rely instead on drawing a few rows that are free of noise. They sample rows in proportion to their
weight, look only at its sign, and propose each XOR that fits the sample better than all before it.
"""

import math

import numpy as np

from corrviz.bits import Ints
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard, as_batch
from corrviz.search.repacking import pick_rows
from corrviz.search.sampling import SAMPLE_WORDS, Sample
from corrviz.search.shard import Shard
from corrviz.search.vectors import WORDS, aligned, load, lowest_bit, popcount, splat, store, total

MOST_DECODED = 2_000  # conditions; past them one elimination outlasts a step
_ATTEMPT = 20_000_000  # operations spent on one sample of rows
_ROUNDS_TO_RENEW = 4  # each round of decoding swaps a quarter of its rows
_RECORDS = 4  # the best XORs of an attempt that are offered
_MOST_HALVES = 600_000  # XORs of one half, so that their table stays within a few megabytes
_MOST_IN_HALF = 1023  # conditions, since the table packs three into 30 bits


class _RandomisedShard(Shard):
    """Attempts on fresh rows of a sample, until the planner stops asking."""

    method = "randomised"

    def __init__(self, sample: Sample, seed: tuple[int, ...]) -> None:
        self.sample, self.random = sample, np.random.default_rng(seed)

    def _draw(self, n_words: int) -> tuple[Ints, Ints]:
        """Return the conditions' bits on some rows, and the rows of positive weight."""
        rows = self.random.choice(64 * SAMPLE_WORDS, 64 * n_words, replace=False)
        return pick_rows(self.sample.bits, rows), pick_rows(self.sample.signs[None], rows)[0]

    def _offer(self, layout: RowLayout, leaders: Leaderboard, found: list[list[int]]) -> int:
        found = [members for members in found if 2 <= len(members) <= leaders.max_order]
        batch = as_batch([2 * self.sample.conditions[members] for members in found])
        return leaders.offer(layout, batch, xor=True)


def _decoding_shape(n: int) -> tuple[int, int, int]:
    """Return the words of rows and of a mask for `n` conditions, and the cost of a round."""
    row_words, mask_words = (-(-size // 512) * WORDS for size in (n + 256, n))
    return row_words, mask_words, n * n * (row_words + mask_words) * 3 // 4 + 2000


class DecodingShard(_RandomisedShard):
    """Information-set decoding, for long XORs.

    Solve for the XOR that fits as many rows as there are conditions, try every way of getting up
    to two of those rows wrong, swap some of the rows for others, and repeat.
    """

    @staticmethod
    def expected_cost(n: int, noise: float) -> float:
        """Return the operations until `n` rows have two flipped at most, if `noise` are."""
        chance = sum(math.comb(n, k) * noise**k * (1 - noise) ** (n - k) for k in range(3))
        return _ROUNDS_TO_RENEW * _decoding_shape(n)[2] / max(chance, 1e-100)

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        n = len(self.sample.bits)
        row_words, mask_words, cost = _decoding_shape(n)
        bits, signs = self._draw(row_words)
        # Each line is some rows and the XOR that gives them. After the conditions come the
        # constant, which makes the sign free, a zero, and the errors of the current solution.
        lines = aligned(n + 3, row_words + mask_words)
        lines[:n, :row_words], lines[n, :row_words], lines[-1, :row_words] = bits, -1, signs
        lines[np.arange(n), row_words + np.arange(n) // 64] = 1 << np.arange(n) % 64
        rounds = max(min(quota, _ATTEMPT) // cost, 1)
        records = np.zeros((_RECORDS, mask_words), np.int64)
        seed = int(self.random.integers(1, 2**62))
        _decode(lines, row_words, rounds, seed, records)
        self.nodes += rounds * n * (n + 1) // 2
        members = np.unpackbits(records.view(np.uint8), axis=1, bitorder="little")
        found = [np.flatnonzero(row).tolist() for row in members]
        return (rounds + 4) * cost + self._offer(layout, leaders, found)


def half_order(n_conditions: int) -> int:
    """Return the most conditions that `MeetingShard` takes from each half."""
    return 3 if math.comb(n_conditions // 2, 3) <= _MOST_HALVES else 2


def _meeting_cost(halves: int) -> int:
    """Return the operations of a round: a cache miss or two for each XOR, and the Python."""
    return 50 * halves + 20 * costs.CALL


class MeetingShard(_RandomisedShard):
    """Meet in the middle, for short XORs among very many conditions.

    Deal the conditions into two halves. Index the short XORs of one by their values on about
    twenty rows, and look up the value that each short XOR of the other would need.
    """

    @staticmethod
    def expected_cost(n: int, noise: float) -> float:
        """Return the operations until an XOR is dealt evenly and the indexed rows are clean."""
        size = half_order(n)
        halves = math.comb(min(n // 2, _MOST_IN_HALF) + 1, size)
        chance = math.comb(2 * size, size) / 4**size * (1 - noise) ** (halves.bit_length() + 1)
        return _meeting_cost(halves) / chance

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        n = len(self.sample.bits)
        half, size = min(n // 2, _MOST_IN_HALF), min(half_order(n), (leaders.max_order + 1) // 2)
        halves = sum(math.comb(half, order) for order in range(size + 1))
        table = np.empty(2 ** halves.bit_length(), np.int32)
        bits, signs = self._draw(WORDS)
        lines, cost = aligned(2, half + 1, WORDS), _meeting_cost(halves)
        rounds, found = max(min(quota, _ATTEMPT) // cost, 1), []
        for _ in range(rounds):
            dealt = self.random.permutation(n)[: 2 * half].reshape(2, half)
            lines[:, 1:] = bits[dealt]  # line 0 of each half stays zero: "no condition"
            word = int(self.random.integers(WORDS))
            shift = int(self.random.integers(64 - len(table).bit_length()))
            best = np.zeros((2, 3), np.int64)
            _meet(lines, signs, size, word, shift, table, np.empty((2, half + 1), np.int64), best)
            found.append([int(dealt[side, x - 1]) for side in (0, 1) for x in best[side] if x])
        self.nodes += rounds * 2 * halves
        return rounds * cost + 1500 * n + self._offer(layout, leaders, found)


@helper
def _pivot(lines: Ints, line: int, row_words: int, random: int) -> None:
    """Make a random row of `line` its own: clear that row from every other line."""
    width = lines.shape[1]
    for offset in range(row_words):
        word = ((random >> 8) + offset) % row_words
        rows = lines[line, word]
        if rows == 0:
            continue
        bit = lowest_bit(rows >> (random & 63) << (random & 63) or rows)
        for other in range(len(lines)):
            has = splat(lines, -(lines[other, word] >> bit & 1) if other != line else 0)
            for at in range(0, width, WORDS):
                change = load(lines, line * width + at) & has
                store(lines, other * width + at, load(lines, other * width + at) ^ change)
        return


@kernel
def _decode(lines: Ints, row_words: int, rounds: int, random: int, records: Ints) -> None:
    """Leave in `records` the masks of the last few solutions that set a record."""
    width, zero, errors = lines.shape[1], len(lines) - 2, len(lines) - 1
    fewest, count = 64 * row_words, 0
    for round in range(rounds):
        for swap in range(zero // 4 + 1 if round else zero):
            random = random * 6364136223846793005 + 1442695040888963407
            line = (random >> 44 & 0xFFFFF) % zero if round else swap
            _pivot(lines, line, row_words, random >> 20 & 0xFFFFFF)
        for first in range(zero + 1):
            for second in range(first + (first < zero), zero + 1):
                wrong = splat(lines, 0)
                for at in range(0, row_words, WORDS):
                    rows = load(lines, errors * width + at) ^ load(lines, first * width + at)
                    wrong = wrong + popcount(rows ^ load(lines, second * width + at))
                if total(wrong) < fewest:
                    fewest = total(wrong)
                    for at in range(row_words, width):
                        mask = lines[errors, at] ^ lines[first, at] ^ lines[second, at]
                        records[count % len(records), at - row_words] = mask
                    count += 1


@kernel
def _meet(
    lines: Ints, signs: Ints, size: int, word: int, shift: int, table: Ints, keys: Ints, best: Ints
) -> None:
    """Leave in `best` the lines of each half whose XOR fits the 512 sampled rows best."""
    n, low = lines.shape[1], len(table) - 1
    for side in range(2):
        for line in range(n):
            # Rows count relative to the first, so that an XOR and its opposite both match.
            rows = (lines[side, line, word] ^ (signs[word] if side and not line else 0)) >> shift
            keys[side, line] = (rows >> 1 ^ -(rows & 1)) & low
    wanted, keys[1, 0], strongest = keys[1, 0], 0, 0
    for key in range(len(table)):
        table[key] = 0
    for side in range(2):
        own = keys[side]
        for a in range(n):
            for b in range(max(a, 1) if size > 1 else 1):
                for c in range(max(b, 1) if size > 2 else 1):
                    key = own[a] ^ own[b] ^ own[c]
                    if side == 0:
                        table[key] = a << 20 | b << 10 | c
                        continue
                    match = table[key ^ wanted]
                    d, e, f = match >> 20, match >> 10 & 1023, match & 1023
                    rows = load(signs, 0) ^ load(lines, (n + a) * WORDS)
                    rows = rows ^ load(lines, (n + b) * WORDS) ^ load(lines, (n + c) * WORDS)
                    rows = rows ^ load(lines, d * WORDS) ^ load(lines, e * WORDS)
                    strength = abs(total(popcount(rows ^ load(lines, f * WORDS))) - 32 * WORDS)
                    if strength > strongest:
                        strongest = strength
                        best[0, 0], best[0, 1], best[0, 2] = d, e, f
                        best[1, 0], best[1, 1], best[1, 2] = a, b, c
