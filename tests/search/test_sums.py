"""The kernels' weighted sums, against sums over plain Booleans.

Searches use some of them only as filters, where a sum that is too large would go unnoticed.
"""

import numpy as np
from numba import njit

from corrviz.bits import pack
from corrviz.search.layout import Weighting, weigh_word
from corrviz.search.parities import _stretches, _tile


@njit
def tile(four, bits, weights, edges):
    sums = np.full(8, 99, np.int64)
    _tile(four, bits, (0, 1), weights, edges, sums)
    return sums


@njit
def weigh(weighting, word, rows):
    return weigh_word(weighting, word, rows)


def as_words(truth):
    return pack(truth).view(np.int64)


def test_xors_are_weighed_exactly_across_stretches_of_even_and_mixed_weights():
    even_stretches = set()
    for seed in range(100):
        random = np.random.default_rng(seed)
        lengths = random.choice([1, 3, 8, 63, 64, 65, 72, 150], random.integers(1, 7))
        weights = np.repeat(random.integers(-(2**34), 2**34, len(lengths)), lengths)
        weights = np.pad(weights, (0, -len(weights) % 8))
        rows = random.random((6, 64 * len(weights))) < 0.5
        expected = [np.repeat(weights, 64)[a != b].sum() for a in rows[:4] for b in rows[4:]]
        edges = _stretches(weights)
        assert tile(as_words(rows[:4]), as_words(rows[4:]), weights, edges).tolist() == expected
        even_stretches.add(len(edges) // 2 - 1)
    assert even_stretches >= {0, 1, 2, 3}


def test_a_word_of_uneven_weights_is_weighed_exactly_with_any_number_of_rows():
    random = np.random.default_rng(0)
    weights = random.integers(-(2**43), 2**43, (3, 64))
    weighting = Weighting(weights.ravel(), np.zeros(3, np.int64), np.ones(3, np.int64), 0.0, 0.0)
    for count in range(65):
        for word in range(3):
            rows = random.permutation(64) < count
            assert weigh(weighting, word, as_words(rows)[0]) == weights[word, rows].sum()
