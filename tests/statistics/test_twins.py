"""For a given formula, effects, intervals and tests against statsmodels.

Ours may be more cautious: they scale residuals up for leverage, take fewer degrees of freedom, and
report the larger of two p-values. The tolerances are for that, and allow little the other way.
"""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from corrviz.questions.adjusted import Adjusted
from corrviz.questions.adjusted_survival import AdjustedSurvival
from corrviz.questions.plain import ClassRate, Mean
from corrviz.questions.survival import Survival
from corrviz.questions.treatment import Treatment
from corrviz.statistics.hazards import kaplan_meier
from corrviz.statistics.strata import Strata

N = 1500
UNITS = ["plain", "weights", "groups", "both"]
NO_NUMBERS, NO_CATEGORIES = np.empty((N, 0)), np.empty((N, 0), int)


class Study:
    """A formula that partly follows the groups, an earlier formula, and noise that does too."""

    def __init__(self, units, seed=0):
        self.random = random = np.random.default_rng([UNITS.index(units), seed])
        person = random.integers(300, size=N)
        self.weights = random.uniform(0.3, 3, N) if units in ("weights", "both") else None
        self.groups = person if units in ("groups", "both") else None
        self.z = random.random(300)[person] + random.random(N) / 2 > 0.9
        self.earlier = random.random(N) < 0.3 + 0.3 * self.z
        shared = random.normal(size=300)[person] * (self.groups is not None)
        self.noise = random.normal(size=N) * (1 + self.z / 2) + shared / 2
        self.fields = {"sample_weight": self.weights, "groups": self.groups}

    def regress(self, y, *columns):
        """Return the first column's coefficient, its interval and its log p."""
        x = np.column_stack([*columns, np.ones(N)]).astype(float)
        model = sm.WLS(y, x, weights=1.0 if self.weights is None else self.weights)
        if self.groups is None:
            fit = model.fit(cov_type="HC1", use_t=True)
        else:
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": self.groups}, use_t=True)
        return fit.params[0], *fit.conf_int()[0], math.log(fit.pvalues[0])


def agree(question, truth, expected, strata=None, wider=1.06):
    value, low, high, log_p = expected
    effect, test = question.effect(truth, strata), question.test(strata)
    assert effect.value == pytest.approx(value, rel=1e-6)
    assert 0.98 < (effect.high - effect.low) / (high - low) < wider
    assert log_p < -5 and 0.7 < test.log_p(truth) / log_p < 1.02
    assert 0.55 < test.evidence(truth) / math.copysign(log_p, value) < 1.02
    assert test.evidence(~truth) == pytest.approx(-test.evidence(truth))


@pytest.mark.parametrize("units", UNITS)
def test_a_difference_in_means_is_a_robust_regression(units):
    study = Study(units)
    y = 100 + 7 * (study.noise - 0.7 * study.z + study.earlier / 4)
    question = Mean(None, y, **study.fields)
    agree(question, study.z, study.regress(y, study.z))
    strata = Strata.single(N).split(study.earlier)
    agree(question, study.z, study.regress(y, study.z, study.earlier), strata)


@pytest.mark.parametrize("units", UNITS[1:])
def test_a_weighted_or_grouped_difference_in_rates_is_a_robust_regression(units):
    study = Study(units)
    y = (study.noise + 0.4 * study.z > 0.5) * 1.0
    agree(ClassRate(1, y, **study.fields), study.z, study.regress(y, study.z))


def test_plain_rates_have_wilsons_and_newcombes_intervals_and_means_students():
    truth, y = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [12, 0, 15, 45], axis=1)
    question, truth = ClassRate(1, y * 1.0), truth > 0
    assert question.rate_interval(~truth) == pytest.approx(
        proportion_confint(15, 60, method="wilson")
    )
    assert question.effect(truth)[1:] == pytest.approx(confint_proportions_2indep(12, 12, 15, 60))
    numbers = np.random.default_rng(0).normal(size=72)
    expected = sm.stats.DescrStatsW(numbers[truth]).tconfint_mean()
    assert Mean(None, numbers).rate_interval(truth) == pytest.approx(expected)


def test_adjusting_a_rate_for_categories_is_mantel_and_haenszels_test():
    study = Study("plain")
    site = study.random.integers(5, size=N) + 2 * study.z
    y = (study.random.random(N) < 0.1 + 0.08 * site + 0.13 * study.z) * 1.0
    question = Adjusted(1, y, numbers=NO_NUMBERS, categories=site[:, None])
    tables = [
        np.histogram2d(~study.z[site == s], 1 - y[site == s], 2, [[0, 1]] * 2)[0]
        for s in range(2, 5)
    ]
    expected = sm.stats.StratifiedTable(tables).test_null_odds(correction=True)
    # Ours is the exact test that theirs approximates.
    assert question.test().log_p(study.z) == pytest.approx(math.log(expected.pvalue), rel=0.03)
    value, low, high, _ = study.regress(y, study.z, *(site == s for s in range(1, 7)))
    assert question.effect(study.z) == pytest.approx((value, low, high), abs=0.001)


@pytest.mark.parametrize("units", UNITS)
def test_adjusting_for_a_number_is_a_regression_on_its_true_curve(units):
    study = Study(units)
    age = study.random.uniform(20, 70, N) + 10 * study.z
    curve = 3 * np.sin(age / 8)
    y = curve + study.noise + 0.6 * study.z
    question = Adjusted(None, y, **study.fields, numbers=age[:, None], categories=NO_CATEGORIES)
    value, low, high, log_p = study.regress(y, study.z, curve, age, age**2, age**3, age**4)
    # The twin is told the curve, which ours must learn.
    assert question.effect(study.z) == pytest.approx((value, low, high), abs=(high - low) / 8)
    assert 0.7 < question.test().log_p(study.z) / log_p < 1.1


@pytest.mark.parametrize("units", UNITS)
def test_a_difference_in_treatment_effects_is_an_interaction(units):
    study = Study(units)
    treated = study.random.random(N) < 0.3
    y = study.noise + 3 * study.z + treated * (0.5 + study.z)
    question = Treatment(None, y, **study.fields, assigned=treated * 1, arms=("a", "b"))
    agree(question, study.z, study.regress(y, treated & study.z, treated, study.z))
    details = question.details(study.z)
    for side, other in (("true", ~study.z), ("false", study.z)):
        shown = [details[f"effect_{side}{end}"] for end in ("", "_low", "_high")]
        assert shown == pytest.approx(
            study.regress(y, treated, treated & other, other)[:3], abs=0.02
        )


def lifetimes(study):
    hazard = np.exp(0.45 * study.z + study.earlier / 2 + study.noise / 4)
    ends, lost = study.random.exponential(20 / hazard), study.random.exponential(20 + 20 * study.z)
    return np.minimum(ends, lost).round(), (ends <= lost) * 1.0  # rounded, for ties and zeros


@pytest.mark.parametrize("stratified", [False, True])
def test_hazards_are_compared_by_the_log_rank_test_and_coxs_model(stratified):
    study = Study("plain")
    times, seen = lifetimes(study)
    question, by = Survival(1, seen, times=times), study.earlier * 1 if stratified else None
    strata = Strata.single(N).split(study.earlier) if stratified else None
    fit = sm.PHReg(times, study.z * 1.0, seen, strata=by).fit()
    assert question.effect(study.z, strata) == pytest.approx((fit.params[0], *fit.conf_int()[0]))
    log_p = stats.chi2.logsf(sm.duration.survdiff(times, seen, study.z * 1, strata=by)[0], 1)
    assert 0.85 < question.test(strata).log_p(study.z) / log_p <= 1 + 1e-9
    gain = fit.llf - fit.model.loglike(np.zeros(1))
    assert question.test(strata).evidence(study.z) == pytest.approx(gain, rel=0.01)


def adjusted_survival(study):
    """Return the question beside a number and a category, and statsmodels' arguments."""
    times, seen = lifetimes(study)
    known = {"numbers": np.c_[study.noise + study.z], "categories": np.c_[study.earlier * 1]}
    question = AdjustedSurvival(1, seen, **study.fields, times=times, **known)
    return question, (times, np.c_[study.z, question.known().terms.T * 40], seen)


def test_an_adjusted_hazard_ratio_is_that_of_a_stratified_cox_model():
    study = Study("plain")
    question, (times, x, seen) = adjusted_survival(study)
    fit = sm.PHReg(times, x, seen, strata=study.earlier * 1).fit()
    effect = question.effect(study.z)
    assert effect == pytest.approx((fit.params[0], *fit.conf_int()[0]), abs=1e-4)
    assert 0.7 < question.test().log_p(study.z) / math.log(fit.pvalues[0]) < 1.1
    # The number's effect is a straight line, so a model that assumes so says nearly the same.
    line = sm.PHReg(times, np.c_[study.z, question.numbers, study.earlier], seen).fit()
    assert effect == pytest.approx((line.params[0], *line.conf_int()[0]), abs=0.03)


def test_an_adjusted_hazard_ratio_of_weighted_rows_is_that_of_repeated_ones():
    study = Study("plain")
    study.fields["sample_weight"] = weights = study.random.integers(1, 3, N) * 1.0
    question, arguments = adjusted_survival(study)
    *repeated, by = (np.repeat(it, weights.astype(int), 0) for it in (*arguments, study.earlier))
    fit, effect = sm.PHReg(*repeated, strata=by * 1).fit(), question.effect(study.z)
    assert effect.value == pytest.approx(fit.params[0], abs=1e-4)
    kish = math.sqrt(weights @ weights / weights.sum())  # repeats are no new witnesses
    assert effect.high - effect.value == pytest.approx(1.96 * kish * fit.bse[0], rel=0.1)


@pytest.mark.thorough
def test_grouped_hazards_have_the_variance_of_a_jackknife_over_groups():
    study = Study("groups")
    times, seen = lifetimes(study)
    groups, x = study.groups % 40, study.z * 1.0
    fits = [sm.PHReg(times[at], x[at], seen[at]).fit().params[0] for at in groups != np.c_[:41]]
    error = np.std(fits[:40]) * math.sqrt(39)
    reach, log_p = stats.t.ppf(0.975, 39) * error, math.log(2) + stats.t.logsf(fits[40] / error, 39)
    question = Survival(1, seen, groups=groups, times=times)
    assert question.effect(study.z) == pytest.approx(
        fits[40] + np.r_[0, -reach, reach], abs=reach / 15
    )
    assert 0.8 < question.test().log_p(study.z) / log_p < 1.1


def test_weighted_hazards_and_curves_are_those_of_repeated_rows():
    study = Study("plain")
    times, seen = lifetimes(study)
    weights = study.random.integers(1, 4, N)
    question = Survival(1, seen, weights * 1.0, times=times)
    times, seen, z = (np.repeat(each, weights) for each in (times, seen, study.z))
    assert question.effect(study.z).value == pytest.approx(
        sm.PHReg(times, z * 1.0, seen).fit().params[0]
    )
    expected, curve = (
        sm.SurvfuncRight(times[z], seen[z]),
        kaplan_meier(question.times[study.z], question.values[study.z], weights[study.z] * 1.0),
    )
    at = np.searchsorted(curve.times, expected.surv_times)
    assert curve.survival[at] == pytest.approx(expected.surv_prob)
    assert curve.at_risk[at] == pytest.approx(expected.n_risk)


@pytest.mark.parametrize("kind", ["mean", "adjusted", "treatment", "survival"])
def test_evidence_among_some_rows_is_that_of_those_rows_alone(kind):
    study = Study("both")
    times, seen = lifetimes(study)
    y, rows, fields = study.noise + study.z, study.earlier, study.fields
    question = {
        "mean": Mean(None, y, **fields),
        "adjusted": Adjusted(None, y, **fields, numbers=NO_NUMBERS, categories=np.c_[seen > 0]),
        "treatment": Treatment(None, y, **fields, assigned=(seen > 0) * 1, arms=("a", "b")),
        "survival": Survival(1, seen, **fields, times=times),
    }[kind]
    test = question.test()
    for among in (rows, ~rows, rows):
        alone = question.take(np.flatnonzero(among)).test().evidence(study.z[among])
        assert test.evidence(study.z, among) == pytest.approx(alone) != 0
    assert test.evidence(study.z, study.z) == test.evidence(study.z, np.zeros(N, bool)) == 0
