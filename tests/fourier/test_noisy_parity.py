from itertools import combinations

import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.fourier import find_parity
from corrviz.fourier.noisy_parity import METHODS, examples_needed

N_INPUTS, NOISE = 14, 0.15


def examples(order, seed, group_size=3):
    random = np.random.default_rng(seed)
    n_rows = group_size**2 * examples_needed(N_INPUTS, order, NOISE)
    rows = random.integers(2, size=(n_rows, N_INPUTS))
    hidden = random.choice(N_INPUTS, order, replace=False)
    return rows, (rows[:, hidden].sum(axis=1) % 2 == seed % 2) ^ (random.random(n_rows) < NOISE)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("order", "group_size"), [(2, 1), (3, 2), (4, 3), (5, 3)])
def test_each_method_finds_the_largest_coefficient(method, order, group_size):
    rows, labels = examples(order, order, group_size)
    every = {
        subset: np.mean((-1.0) ** rows[:, subset].sum(axis=1) * np.where(labels, 1, -1))
        for subset in combinations(range(N_INPUTS), order)
    }
    largest = max(every, key=lambda subset: abs(every[subset]))
    found = find_parity(rows, labels, order=order, noise=NOISE, method=method)
    assert found.inputs == largest and found.coefficient == pytest.approx(every[largest])


@pytest.mark.parametrize("method", METHODS)
def test_random_labels_have_no_parity(method):
    rows, labels = examples(4, 0)
    shuffled = np.random.default_rng(1).permutation(labels)
    found = find_parity(rows, shuffled, order=4, noise=NOISE, method=method)
    assert found.inputs is None and found.work > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 1}, "from 2 to 14"),
        ({"noise": 0.5}, "below 0.5"),
        ({"noise": 0.45}, "Draw more"),
        ({"method": "valliant"}, "valiant"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(CorrvizError, match=message):
        find_parity(*examples(4, 0), **{"order": 4, "noise": NOISE} | options)
