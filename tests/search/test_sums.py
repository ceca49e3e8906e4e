"""The kernels' weighted sums, against sums over plain Booleans.

Searches use some of them only as filters, where a sum that is too large would go unnoticed.
"""

import numpy as np
import pytest
from numba import njit

from corrviz.bits import pack, unpack
from corrviz.search.layout import Weighting, arrange, to_integers, weigh_word
from corrviz.search.parities import _stretches, _tile
from corrviz.search.repacking import pick_rows
from corrviz.search.task import Task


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


@pytest.mark.thorough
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


@pytest.mark.parametrize("n_conditions", [0, 1, 63, 64, 65, 130])
@pytest.mark.parametrize("n_rows", [63, 65, 513, 9000])
def test_rows_are_repacked_in_any_order(monkeypatch, n_conditions, n_rows):
    random = np.random.default_rng(n_rows)
    columns = random.random((n_conditions, n_rows)) < 0.5
    rows = random.integers(-1, n_rows, 512 * (n_rows // 512 + 1))
    for few_bits in (0, 2**40):  # by transposing, and byte by byte
        monkeypatch.setattr("corrviz.search.repacking._FEW_BITS", few_bits)
        picked = pick_rows(as_words(columns), rows).view(np.uint64)
        assert (unpack(picked, len(rows)) == columns[:, rows] & (rows >= 0)).all()


def test_the_unit_of_the_weights_divides_even_a_lone_odd_one():
    for weights in ([6.0] * 999 + [9.0], [0.0] * 999 + [-6.0, 9.0]):
        integers, unit = to_integers(np.array([0.0, *weights]))
        assert unit == 3 and (3 * integers[1:]).tolist() == weights


@pytest.mark.parametrize("outlier", [1, 2**45])
def test_rows_are_arranged_by_weight_with_their_own_bits(outlier):
    weights = np.random.default_rng(0).integers(-50, 50, 2**18).astype(float)
    weights[7] = outlier
    layout, unit, _ = arrange(Task(pack(weights[None] % 3 == 0), weights))
    used = layout.sample_weight.rows > 0
    assert (layout.weight.rows[used] * unit == np.sort(weights)).all()
    assert (
        unpack(layout.bits.view(np.uint64), len(used))[0, used] == (np.sort(weights) % 3 == 0)
    ).all()


def test_a_word_of_uneven_weights_is_weighed_exactly_with_any_number_of_rows():
    random = np.random.default_rng(0)
    weights = random.integers(-(2**43), 2**43, (3, 64))
    weighting = Weighting(weights.ravel(), np.zeros(3, np.int64), np.ones(3, np.int64), 0.0, 0.0)
    for count in range(65):
        for word in range(3):
            rows = random.permutation(64) < count
            assert weigh(weighting, word, as_words(rows)[0]) == weights[word, rows].sum()
