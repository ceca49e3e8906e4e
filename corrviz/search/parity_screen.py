"""Every XOR of one order on a few hundred rows, and on all rows only those that stand out.

A formula passes two screens, each on rows of its own, before it is scored exactly. One that is
only just strong enough can fail them by chance, so this proves nothing. But its cost does not
grow with the rows, and unlike decoding it needs none of them to be free of noise.
"""

import math
from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.parities import next_prefix
from corrviz.search.sampling import Sample
from corrviz.search.shard import Shard
from corrviz.search.vectors import WORDS, any_reaches, load, popcount, splat, store, total

SIZES = (4, 8, 16, 32)  # words of the first screen
_SECOND_WORDS = 64
# In standard errors: how far from zero a formula must be to pass each screen, and how far it may
# fall short of the leaders' threshold.
_FIRST_CUT, _FIRST_SLACK = 2.75, 2.0
_SECOND_CUT, _SECOND_SLACK = 4.5, 3.0


def screen_cost(n_conditions: int, order: int, n_words: int) -> int:
    """Return about the operations that screening every XOR of this order takes."""
    formulas, prefixes = math.comb(n_conditions, order), math.comb(n_conditions, order - 1)
    return (formulas + WORDS * prefixes) * n_words + formulas  # the last for those that pass


def enough_words(effect: float) -> int:
    """Return the smallest screen that a correlation this strong passes 49 times in 50."""
    enough = (size for size in SIZES if effect * math.sqrt(64 * size) >= _FIRST_CUT + 2.05)
    return next(enough, SIZES[-1])


class Screens(NamedTuple):
    """The rows of both screens. The last condition of each is the signs of the weights."""

    first: Ints  # (words, conditions), so that a vector holds a word of eight conditions
    second: Ints  # (conditions, words)


def make_screens(sample: Sample, n_words: int) -> Screens:
    """Lay out a sample for a first screen of so many words."""
    both = np.vstack([sample.bits, sample.signs])
    first = np.zeros((n_words, len(both) + WORDS), np.int64)  # a last vector may overhang
    first[:, : len(both)] = both[:, :n_words].T
    return Screens(first, np.ascontiguousarray(both[:, -_SECOND_WORDS:]))


class ScreenShard(Shard):
    """The XORs whose last condition but one is `shard` modulo `n_shards`."""

    method = "sample"

    def __init__(
        self, sample: Sample, screens: Screens, order: int, share: tuple[int, int], ceiling: float
    ) -> None:
        self.conditions, self.screens = sample.conditions, screens
        self.share, self.ceiling = share, ceiling
        self.prefix = np.arange(order - 1)  # all conditions but the last

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        order, n_words = len(self.prefix) + 1, len(self.screens.first)
        effect = min(leaders.threshold[order] / self.ceiling, 1.0)
        cuts = (
            _cut(effect, n_words, _FIRST_CUT, _FIRST_SLACK),
            _cut(effect, _SECOND_WORDS, _SECOND_CUT, _SECOND_SLACK),
        )
        batch = np.empty((leaders.batch_size + len(self.conditions), order), np.int64)
        scratch = np.empty(n_words + WORDS, np.int64)
        known = self.screens, cuts, self.prefix, self.share
        count, scored, work, self.done = _screen(*known, quota, scratch, batch)
        self.nodes += scored
        return work + leaders.offer(layout, 2 * self.conditions[batch[:count]], xor=True)


def _cut(effect: float, n_words: int, least: float, slack: float) -> int:
    """Return how far from half of the rows a count must be."""
    error = math.sqrt(64 * n_words)
    return math.ceil(max(least * error, effect * error**2 - slack * error) / 2)


@helper
def _second_count(second: Ints, prefix: Ints, last: int) -> int:
    counts = splat(second, 0)
    for word in range(0, _SECOND_WORDS, WORDS):
        rows = load(second, (len(second) - 1) * _SECOND_WORDS + word)
        for position in range(len(prefix)):
            rows = rows ^ load(second, prefix[position] * _SECOND_WORDS + word)
        counts = counts + popcount(rows ^ load(second, last * _SECOND_WORDS + word))
    return total(counts)


@kernel
def _screen(
    screens: Screens,
    cuts: tuple[int, int],
    prefix: Ints,
    share: tuple[int, int],
    quota: int,
    scratch: Ints,
    batch: Ints,
) -> tuple[int, int, int, bool]:
    """Return the batch's size, the formulas screened, the operations spent, and whether done.

    `scratch` holds the signs XOR the prefix, and then one vector of counts.
    """
    (first, second), (shard, n_shards), end = screens, share, len(prefix) - 1
    n, (n_words, width) = len(second) - 1, first.shape
    start, limits = splat(first, -32 * n_words), splat(first, cuts[0])
    count = scored = work = 0
    prefix[end] += (shard - prefix[end]) % n_shards
    while work < quota and count + n <= len(batch):
        if prefix[end] >= n - 1:
            if not next_prefix(prefix, end, n):
                return count, scored, work, True
            prefix[end] += (shard - prefix[end]) % n_shards
            work += costs.FORMULA
            continue
        for word in range(n_words):
            rows = first[word, n]
            for position in range(end + 1):
                rows ^= first[word, prefix[position]]
            scratch[word] = rows
        a, b = splat(first, scratch[0]), splat(first, scratch[1])
        c, d = splat(first, scratch[2]), splat(first, scratch[3])
        for at in range(prefix[end] + 1, n, WORDS):
            # The first four words stay in registers, and are often all that there is.
            counts = start + popcount(load(first, at) ^ a) + popcount(load(first, width + at) ^ b)
            counts = counts + popcount(load(first, 2 * width + at) ^ c)
            counts = counts + popcount(load(first, 3 * width + at) ^ d)
            for word in range(4, n_words):
                own = splat(first, scratch[np.uint64(word)])
                counts = counts + popcount(load(first, word * width + at) ^ own)
            if not any_reaches(counts, limits):
                continue
            store(scratch, n_words, counts)
            for last in range(at, min(at + WORDS, n)):
                if abs(scratch[n_words + last - at]) < cuts[0]:
                    continue
                work += costs.RESCORE
                if abs(_second_count(second, prefix, last) - 32 * _SECOND_WORDS) >= cuts[1]:
                    for position in range(end + 1):
                        batch[count, position] = prefix[position]
                    batch[count, end + 1] = last
                    count += 1
        scored += n - 1 - prefix[end]
        work += (n - 1 - prefix[end] + WORDS) * n_words
        prefix[end] += n_shards
    return count, scored, work, False
