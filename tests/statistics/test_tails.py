"""The tests of association, against enumeration and SciPy."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression, LogisticRegression

from corrviz.statistics.counts import CountTest
from corrviz.statistics.multiplicity import Multiplicity
from corrviz.statistics.scores import rank_correlation, score_interval
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import Units


def slow_log_p(labels, truth, strata):
    """Twice the smaller tail of the sum of hypergeometrics, in whole numbers."""
    ways = {0: 1}
    for stratum in set(strata):
        rows = strata == stratum
        n, positive, true = int(rows.sum()), int(labels[rows].sum()), int(truth[rows].sum())
        terms = [
            math.comb(positive, k) * math.comb(n - positive, true - k) for k in range(true + 1)
        ]
        joined = {}
        for (before, count), (k, term) in product(ways.items(), enumerate(terms)):
            joined[before + k] = joined.get(before + k, 0) + count * term
        ways = joined
    seen = int((labels & truth).sum())
    tails = [sum(count for k, count in ways.items() if side * k >= side * seen) for side in (1, -1)]
    p = min(Fraction(2 * min(tails), sum(ways.values())), 1)
    return math.log(p.numerator) - math.log(p.denominator)


@pytest.mark.parametrize("seed", range(40))
def test_the_stratified_tail_is_exact(seed):
    random = np.random.default_rng(seed)
    n = random.choice([6, 40, 400, 1500])
    strata = random.integers(random.choice([1, 1, 3, 12]), size=n)
    truth = random.random(n) < random.uniform(0.02, 0.9)
    labels = truth ^ (random.random(n) < random.choice([0, 0.1, 0.45, 0.5, 0.95]))
    expected = slow_log_p(labels, truth, strata)
    assert CountTest(labels, strata).log_p(truth) == pytest.approx(expected, abs=1e-7)


def test_evidence_is_half_the_g_statistic_with_the_sign_of_the_effect():
    truth, labels = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [30, 10, 15, 45], axis=1).astype(bool)
    g = stats.chi2_contingency([[30, 10], [15, 45]], False, lambda_="log-likelihood").statistic
    test = CountTest(labels, np.zeros(100, int))
    assert (test.evidence(truth), test.evidence(~truth)) == pytest.approx((g / 2, -g / 2))
    assert test.evidence(truth, among=truth) == 0


def test_the_shares_of_all_formulas_of_an_order_add_up():
    columns = [1, 1, 3, 5]
    conditions = [count for count in columns for _ in range(count)]
    for order in (1, 2, 4):
        factors = [
            Multiplicity(columns).log_factor(np.log(c), 1) for c in combinations(conditions, order)
        ]
        assert np.exp(-np.array(factors)).sum() == pytest.approx(1 / (order * (order + 1)))


def test_with_one_condition_a_column_the_factor_counts_formulas():
    factor = math.exp(Multiplicity([1] * 100).log_factor([0] * 20, 3))
    assert factor == pytest.approx(math.comb(100, 20) * 3 * 20 * 21)


@pytest.mark.parametrize("numeric", [False, True])
def test_the_fit_on_strata_is_the_fit_on_rows(numeric):
    random = np.random.default_rng(1)
    x, mass = random.random((500, 3)) < 0.4, random.uniform(0.5, 2, 500)
    y = x @ [1.0, -2.0, 0.5] + random.logistic(size=500)
    strata = Strata.single(500)
    for truth in x.T:
        strata = strata.split(truth)
    if numeric:
        expected = LinearRegression().fit(x, y, mass).predict(x)
    else:
        y = (y > 0) * 1.0
        expected = LogisticRegression(C=1e6, tol=1e-8).fit(x, y, mass).predict_proba(x)[:, 1]
    # The tolerance allows for the slight ridge.
    fit = strata.linear_fit if numeric else strata.logistic_fit
    assert fit(y, mass)[strata.rows] == pytest.approx(expected, abs=1e-3)


def test_the_interval_covers_the_true_score_about_19_times_in_20():
    random, covered = np.random.default_rng(2), 0
    for seed in range(200):
        y = random.random(120) < 0.3
        truth = random.random(120) < np.where(y, 0.7, 0.2)
        _, low, high = score_interval(truth, y * 1.0, Units(np.ones(120)), "balanced", False, seed)
        covered += low <= 0.5 <= high
    assert 180 <= covered <= 198


def test_the_rank_correlation_is_spearmans_with_ties_and_blanks():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 80)).astype(float)
    first[:7], second = np.nan, second + first
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first[7:], second[7:])[0])
    assert np.isnan(rank_correlation(first, np.ones(80)))
