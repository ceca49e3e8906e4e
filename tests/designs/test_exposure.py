"""Counts over time at risk."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from corrviz import CorrvizError, assess, col, discover, plots

QUICK = {"budget": 3e6, "max_order": 3, "n_jobs": 1}


def policies(ratio=1.0, n=3000, seed=0):
    """Overdispersed claims, with four times the years where c is true."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((n, 4)) < 0.5, columns=list("abcd"))
    table["years"] = random.uniform(0.1, 2, n) * (1 + 3 * table.c)
    rate = 0.3 * random.gamma(1, 1, n) * np.where(table.a & table.b, ratio, 1)
    return table.assign(y=random.poisson(rate * table.years))


def poisson(table, *columns, **how):
    x = np.column_stack([*columns, np.ones(len(table))]).astype(float)
    return sm.GLM(table.y, x, sm.families.Poisson(), exposure=table.years).fit(**how)


def test_a_longer_exposure_is_no_finding_and_a_higher_rate_is():
    assert discover(policies(), "y", exclude="years", **QUICK)[0].formula.columns == ["c"]
    assert not discover(policies(), "y", exposure="years", **QUICK)[0].significant
    table = policies(3)
    found = discover(table, "y", exposure="years", **QUICK)
    (row,), inside = found.to_frame().itertuples(), table[table.a & table.b]
    assert (row.formula, row.kind) == ("a AND b", "combination")
    assert row.rate_true == pytest.approx(inside.y.sum() / inside.years.sum())
    assert row.rate_ratio == pytest.approx(row.rate_true / row.rate_false)
    assert row.rate_ratio_low < 3 < row.rate_ratio_high
    assert "y per unit of years" in repr(found) and "weighted" not in repr(found)
    assert plots.two_by_two(found).data[0].x == pytest.approx((row.rate_true, row.rate_false))


@pytest.mark.parametrize("grouped", [False, True])
def test_rate_ratios_are_those_of_a_poisson_regression_with_robust_errors(grouped):
    table = policies(2).assign(g=np.arange(3000) // 5)
    rule, groups = (col("a") == 1) & (col("b") == 1), "g" if grouped else "none"
    mine = assess(table, "y", rule, exposure="years", groups=groups)[0]
    how = {"cov_type": "cluster", "cov_kwds": {"groups": table.g}} if grouped else {}
    fit = poisson(table, table.a & table.b, **{"cov_type": "HC0"} | how)
    assert mine.effect == pytest.approx(fit.params.iloc[0])
    # Ours is a t interval, with residuals scaled up for leverage.
    assert (mine.effect_low, mine.effect_high) == pytest.approx(fit.conf_int().iloc[0], abs=0.003)
    assert (
        mine.effect_high - mine.effect > 1.2 * 1.96 * poisson(table, table.a & table.b).bse.iloc[0]
    )


def test_what_a_finding_adds_is_its_coefficient_beside_the_earlier_ones():
    table = policies(3).assign(y=lambda t: t.y + t.d * t.y[::-1].to_numpy())
    found = discover(table, "y", exposure="years", selection="diverse", top=2, **QUICK)
    first, second = found.features.transform(table).to_numpy().T
    assert found[1].adds == pytest.approx(poisson(table, second, first).params.iloc[0])


def test_a_few_large_totals_show_each_factor_as_a_poisson_regression_does():
    random = np.random.default_rng(0)
    table = pd.DataFrame(np.argwhere(np.ones((4, 4, 4))), columns=["age", "size", "area"])
    table["years"] = 20 * 3.0**table.age * random.lognormal(0, 0.7, 64)
    table["y"] = random.poisson(
        0.2 * table.years * 0.6 ** (table.age > 1) * 1.5 ** (table["size"] > 1)
    )
    found = discover(table, "y", exposure="years", **QUICK)
    assert sorted(it.formula.columns[0] for it in found if it.significant) == ["age", "size"]


def test_a_side_without_events_has_a_finite_ratio_and_an_upper_bound():
    table = policies().assign(y=lambda t: t.y * t.a)
    mine = assess(table, "y", col("a") == 0, exposure="years")[0]
    assert -np.inf < mine.effect_low < mine.effect < mine.effect_high < 0 and mine.significant
    bound = 3.689 / table.years[~table.a].sum()
    assert mine.rate_true_interval == pytest.approx((0, bound), rel=1e-3)


def test_counts_of_one_at_most_stay_counts_in_the_next_table():
    table = policies(3)
    found = discover(table.assign(y=table.y.clip(0, 1)), "y", exposure="years", **QUICK)
    again = assess(table, "y", found)[0]
    assert again.subject.overall == pytest.approx(table.y.sum() / table.years.sum())
    words = table.assign(y=np.where(table.y, "yes", "no"))
    assert assess(words, "y", found)[0].effect == pytest.approx(found[0].effect)


def test_the_unit_of_exposure_changes_no_ratio_and_rows_without_any_are_left_out():
    table = policies(3)
    days = table.assign(years=pd.to_timedelta(table.years * 365, "D"))
    one, other = (discover(it, "y", exposure="years", **QUICK)[0] for it in (table, days))
    assert (one.effect, one.p_adjusted) == pytest.approx((other.effect, other.p_adjusted))
    table.loc[:2, "years"] = 0, 0, np.nan
    found = assess(table, "y", col("a") == 1, exposure="years")
    assert found.n_rows == 2997 and "2 rows have an exposure of 0" in found.warnings[1]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"years": -1}, {}, "exposure must be finite and not negative, but row 1 has -1"),
        ({"years": 0}, {}, "exposure is 0 in every row"),
        ({"y": np.arange(60) - 1}, {}, "the target is a count, but 'y' has -1"),
        ({"y": list("pqr") * 20}, {}, "Which value of 'y' is the event to count"),
        ({}, {"adjust_for": "a"}, "adjust_for and exposure cannot be used together"),
    ],
)
def test_what_is_no_count_over_an_exposure_is_refused(change, options, message):
    with pytest.raises(CorrvizError, match=message):
        discover(policies(n=60).assign(**change), "y", exposure="years", **options)
