"""Sums over conditions, ranges, sets and their prices, against trying each on plain arrays."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from corrviz.bits import pack
from corrviz.encoding import encode
from corrviz.formula import Formula
from corrviz.selection.candidate import Candidate
from corrviz.selection.gain import Gain
from corrviz.selection.price import Price
from corrviz.selection.reshape import Reshaper
from corrviz.selection.sums import condition_sums, packed_sums, padded
from corrviz.selection.thresholds import Thresholds


@pytest.mark.parametrize("n_rows", [63, 64, 65, 4200])
def test_every_conditions_sums_are_those_of_its_rows(n_rows):
    random = np.random.default_rng(n_rows)
    tags = [[f"t{at}" for at in random.choice(90, 12, replace=False)] for _ in range(n_rows)]
    table = pd.DataFrame({"x": random.integers(9, size=n_rows), "tags": tags})
    encoded, amounts = encode(table), random.normal(size=(3, n_rows))
    within = random.random(n_rows) < 0.6
    assert encoded.rare is not None
    truths = [
        table.x > c.values[0] if c.test == ">" else table.x == c.values[0]
        if c.column == "x" else [c.values[0] in cell for cell in tags]
        for c in encoded.conditions
    ]  # fmt: skip
    expected = [[each[np.array(truth) & within].sum() for truth in truths] for each in amounts]
    np.testing.assert_allclose(
        condition_sums(encoded, padded(amounts * within)), expected, atol=1e-9
    )
    opposite = [[each[~np.array(truth)].sum() for truth in truths] for each in amounts]
    negated = ~pack(np.array(truths))  # which sets the padding too
    np.testing.assert_allclose(packed_sums(negated, padded(amounts)), opposite, atol=1e-9)


def reshaped(table, y, type):
    """Return the shapes for x in ``x <type> flag``, and a function that gives any truth's gain."""
    encoded = encode(table)
    gain = Gain(y - y.mean(), y - y.mean(), np.ones(len(y)), len(y), 0)
    flag = Candidate.single(len(encoded.conditions) - 1, encoded)
    start = Candidate.single(0, encoded).joined(type, flag)
    reshaper = Reshaper(Thresholds(encoded), gain, negation=True, compound=True)
    join = {"and": np.logical_and, "or": np.logical_or}[type]

    def gain_of(holds):
        """Half the chi-square, with the variance of two further rows."""
        truth, centred = join(holds, table.flag.to_numpy()), y - y.mean()
        if truth.all() or not truth.any():
            return -math.inf
        further = 2 * (centred**4).mean() / y.var() ** 2 / len(y)
        z = centred[truth].sum() / math.sqrt(len(y) * y.var() * (truth.var() + further))
        return z * abs(z) / 2

    shapes = reshaper.shapes(start, 0, 1)
    for shape in shapes:  # what is claimed of a shape is true of the condition that it prints
        holds = encoded.encoder.evaluate([shape.condition], table)[0]
        np.testing.assert_array_equal(reshaper.with_shape(start, 0, shape).holds(0), holds)
        assert shape.gain == pytest.approx(gain_of(holds), abs=1e-5)
    return max(shape.gain for shape in shapes), gain_of


@pytest.mark.parametrize("seed", range(16))
def test_the_best_threshold_or_range_is_the_best_of_trying_them_all(seed):
    random, type = np.random.default_rng(seed), ("and", "or")[seed % 2]
    x = np.where(
        random.random(300) < 0.1 * (seed % 4 > 1), np.nan, random.integers(15, size=300) * 2.5
    )
    table = pd.DataFrame({"x": x, "flag": random.random(300) < 0.5})
    low, high = np.sort(random.uniform(-5, 40, 2))
    y = random.random(300) < np.where(((low < x) & (x <= high)) != (seed >= 8), 0.8, 0.2)
    best, gain_of = reshaped(table, y * 1.0, type)
    ends = [-math.inf, *np.unique(x[~np.isnan(x)])[:-1], math.inf]
    inside = [
        (a < x) & (x <= b) for a, b in combinations(ends, 2) if (a, b) != (-math.inf, math.inf)
    ]
    assert best == pytest.approx(max(gain_of(rows != flip) for rows in inside for flip in (0, 1)))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(8))
def test_a_long_column_gets_a_round_cut_that_is_as_good_as_the_best(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 100, 1500)
    table = pd.DataFrame({"x": x, "flag": random.random(1500) < 0.7})
    y = random.random(1500) < np.where(x > 40, 0.9, 0.1)
    best, gain_of = reshaped(table, y * 1.0, "and")
    assert best >= max(gain_of(x > cut) for cut in x) - 0.9  # the tolerance for a rounder cut


@pytest.mark.parametrize("seed", range(12))
def test_the_best_set_is_the_best_of_trying_them_all(seed):
    random, type = np.random.default_rng(seed), ("and", "or")[seed % 2]
    x = random.choice(list("abcdefg"), 1400)
    table = pd.DataFrame({"x": x, "flag": random.random(1400) < 0.5})
    chosen = random.choice(list("abcdefg"), seed % 5 + 1, replace=False)
    y = random.random(1400) < np.where(np.isin(x, chosen), 0.8, 0.2)
    best, gain_of = reshaped(table, y * 1.0, type)
    sets = (members for size in range(1, 7) for members in combinations("abcdefg", size))
    # The optimum may add a category by luck, which is left out for not standing out.
    optimum = max(gain_of(np.isin(x, members)) for members in sets)
    assert max(gain_of(np.isin(x, chosen)), 0.98 * optimum) - 1e-6 <= best <= optimum + 1e-6


@pytest.mark.parametrize("order", [1, 2])
def test_the_correction_pays_for_every_set_and_range(order):
    """Bonferroni's bound holds if the reciprocal factors of order d sum to 1 / (d (d + 1))."""
    numbers = [0.5, 1.5, 2.5, 3.5, 4.5, None]
    table = pd.DataFrame({"city": list("abcdea") * 5, "x": numbers * 5, "flag": [0, 1] * 15})
    encoded = encode(table)
    city, cuts = encoded.conditions[0], [c for c in encoded.conditions if c.is_threshold]
    conditions = [
        *encoded.conditions,
        *(replace(city, values=s) for k in range(2, 5) for s in combinations("abcde", k)),
        *(replace(cut, test="<=") for cut in cuts),
        *(encoded.span("x", a.values[0], b.values[0]) for a, b in combinations(cuts, 2)),
    ]
    price = Price(encoded, ["and"], False, 1, compound=True)
    formulas = (Formula("and", parts) for parts in combinations(conditions, order))
    spent = sum(math.exp(-price.of_formula(formula)) for formula in formulas)
    assert 0.8 < spent * order * (order + 1) <= 1
