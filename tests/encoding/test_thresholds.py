"""Where numbers are cut, and how the cuts are spelt."""

import numpy as np
import pandas as pd
import pytest

from corrviz.encoding import Encoder, encode
from corrviz.encoding.thresholds import between
from tests.encoding import naive


def cuts(cells, **options):
    return [c.values[0] for c in encode(pd.DataFrame({"x": cells}), **options).conditions]


def test_thresholds_have_the_fewest_places_that_select_the_same_rows():
    random = np.random.default_rng(0)
    for _ in range(300):
        low = int(random.integers(-20_000, 20_000))
        low, high = low / 1000, (low + int(2 ** random.uniform(0, 11))) / 1000
        threshold = between(low, high, "number")
        assert low <= threshold < high
        assert naive.places(threshold) == naive.fewest_places(low, high)


@pytest.mark.parametrize("low", [0.1, -0.1, 1e-310, 1e308, -1e308, 2.0**53, -np.inf, 1 / 3])
def test_neighbouring_floats_are_parted_or_kept_finite(low):
    high = -1e300 if low == -np.inf else np.nextafter(low, np.inf)
    threshold = between(low, high, "number")
    assert np.isfinite(threshold)
    assert low <= threshold < high


def test_auto_cuts_at_round_numbers_into_groups_of_like_size():
    incomes = np.random.default_rng(0).lognormal(10.5, 0.6, 20_000)
    found = cuts(incomes)
    assert 8 <= len(found) <= 16
    assert all(cut % 500 == 0 for cut in found)
    sizes = np.bincount(np.searchsorted(found, incomes))
    assert sizes.max() <= 3 * sizes.min()  # each edge may move by a quarter of a group


def test_mostly_zeros_still_has_cuts_among_the_rest():
    found = cuts([0] * 5000 + list(range(1, 101)))
    assert found[0] == 0
    assert len(found) >= 8


@pytest.mark.parametrize("encoding", ["auto", "paper", "quantiles:4", "quantiles:10"])
@pytest.mark.parametrize("seed", range(3))
def test_weights_act_as_repeated_rows_at_any_scale_and_order(encoding, seed):
    random = np.random.default_rng(seed)
    table = naive.mixed_table(seed, 120)
    labels, counts = random.random(120) < 0.5, random.integers(1, 4, 120)
    rows = random.permutation(np.repeat(np.arange(120), counts))
    repeated = encode(table.iloc[rows], encoding=encoding, labels=labels[rows])
    for scale in (1.0, 0.1):
        weighted = encode(table, encoding=encoding, labels=labels, weights=counts * scale)
        assert weighted.conditions == repeated.conditions


@pytest.mark.parametrize("seed", range(20))
def test_the_best_threshold_is_as_accurate_as_any(seed):
    random = np.random.default_rng(seed)
    cells = np.where(random.random(50) < 0.1, np.nan, random.integers(0, 25, 50) / 4)
    labels, weights = random.random(50) < random.random(), random.integers(1, 5, 50) * 1.0
    (cut,) = cuts(cells, encoding="best", labels=labels, weights=weights)
    wanted = naive.best_accuracy(cells, labels, weights)
    assert naive.accuracy(cells > cut, labels, weights) == wanted


def test_candidates_count_every_cut_that_the_target_could_choose():
    table = pd.DataFrame({"many": range(100), "few": np.arange(100) % 5})
    labels = np.arange(100) > 40

    def summary(**options):
        plans = encode(table, labels=labels, **options).columns
        return [(plan.n_candidates, plan.movable) for plan in plans]

    assert summary() == [(99, True), (7, False)]
    assert summary(negation=False) == [(198, True), (11, False)]
    assert summary(encoding="paper", negation=False) == [(99, False), (4, False)]
    assert summary(encoding="cuts:2,3") == [(2, False), (2, False)]


@pytest.mark.parametrize("name", ["amount", "day", "moment"])
def test_a_threshold_moves_to_any_gap(name):
    table = naive.mixed_table(1, 60)[[name]]
    encoded = encode(table)
    numbers = encoded.numbers(name)
    levels = np.unique(numbers[~np.isnan(numbers)])
    moved = [
        encoded.recut(~encoded.conditions[0], *levels[at : at + 2]) for at in range(len(levels) - 1)
    ]
    wanted = ~(numbers > levels[:-1, None])
    assert np.array_equal(naive.truth(moved, table), wanted)
    assert np.array_equal(Encoder().evaluate(moved, table), wanted)
