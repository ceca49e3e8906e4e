"""The picture of all findings shows what is tested, under every kind of question."""

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import col, plots
from corrviz.plots.panels import panels
from corrviz.report import render_report
from corrviz.views.table import findings_table

RULE = {"mine": (col("a") == 1) & (col("b") == 1)}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (600, 4)), columns=["a", "b", "c", "arm"])
    inside = table.a & table.b
    table["y"] = (random.random(600) < 0.2 + 0.5 * inside * table.arm + 0.1 * table.c) * 1
    table["months"] = random.exponential(12 / (1 + 2 * inside)).round() + 1
    table["n"] = random.integers(1, 4, 600)
    return table.assign(cost=random.lognormal(3 + inside, 1.5), inside=inside == 1)


def dots(found):
    return {trace.name: trace for trace in plots.effects(found).data if trace.type == "scatter"}


def keys(found):
    return [panel.key for panel in panels(*found.explain())]


def test_rates_intervals_and_sizes(table):
    found = corrviz.assess(table, "y", RULE)
    drawn, rates = dots(found), table.groupby("inside").y.mean()
    assert drawn[f"All rows: {table.y.mean():.0%}"].x == pytest.approx([table.y.mean()])
    for name, side in (("Where true", True), ("Otherwise", False)):
        assert drawn[name].x == pytest.approx([rates[side]])
        error = 1.96 * table.y[table.inside == side].sem()
        # The drawn interval is not symmetric, but is as wide as the textbook one.
        width = drawn[name].error_x.array + drawn[name].error_x.arrayminus
        assert width == pytest.approx([2 * error], rel=0.1)
    assert plots.effects(found).data[-1].x == pytest.approx([table.inside.mean()])


def test_a_long_formula_is_written_out_and_each_class_gets_its_share(table):
    wide = table.join(pd.DataFrame(np.eye(600, 20, dtype=int)).add_prefix("a_long_name_"))
    rule = corrviz.at_least(1, *(col(f"a_long_name_{at}") == 1 for at in range(20)))
    found = corrviz.assess(wide, "y", rule)
    heading = plots.effects(found).layout.annotations[0].text
    assert heading.replace("<br>\u2003", " ").startswith(f"1. {found[0].formula}")
    rules = [col(name) == 1 for name in "abc"]
    found = corrviz.assess(table, "n", rules, nominal=["n"])
    headings = [note.text[:8] for note in plots.effects(found, most=3).layout.annotations[:3]]
    assert headings == ["1. For 1", "4. For 2", "7. For 3"]


def test_a_skewed_target_shows_its_medians(table):
    found = corrviz.assess(table, "cost", RULE)
    medians = table.groupby("inside").cost.median().tolist()
    assert dots(found)["Medians"].x == pytest.approx(medians, rel=0.02)
    assert "against" in findings_table(found)["medians"].entries[0].text


def test_a_treatment_shows_its_effect_on_each_side(table):
    found = corrviz.assess(table, "y", RULE, treatment="arm")
    rates = table.groupby(["inside", "arm"]).y.mean().unstack()[::-1]
    gains = 100 * (rates[1] - rates[0])
    drawn = dots(found)
    assert drawn["Where true"].x + drawn["Otherwise"].x == pytest.approx(gains.tolist())
    assert findings_table(found)["true"].entries[0].text == f"{gains[True]:+.1f} points"
    assert np.array([bars.y for bars in plots.arms(found).data]) == pytest.approx(rates.T.values)
    labels = sorted(plots.arms(found).layout.annotations, key=lambda label: label.x)
    assert [label.text for label in labels] == [f"{rate:.0%}" for rate in rates.values.flat]
    assert keys(found) == ["arms", "contributions"]
    assert "effect of arm = 1 against arm = 0" in render_report(
        found
    ) and "lift" not in findings_table(found)


def test_a_duration_shows_the_hazard_ratio_and_two_curves(table):
    found = corrviz.assess(table, "y", RULE, duration="months")
    assert np.exp(dots(found)["Where true"].x) == pytest.approx([found[0].details["hazard_ratio"]])
    for curve, side in zip(plots.survival(found).data, (True, False), strict=True):
        rows = table[table.inside == side]
        at_risk = rows.months.value_counts().sort_index(ascending=False).cumsum()
        by_hand = (1 - rows.groupby("months").y.sum() / at_risk).sort_index().cumprod()
        assert list(curve.y[1:]) == pytest.approx(by_hand[list(curve.x[1:])].tolist())
    assert keys(found)[0] == "survival" and "Hazard ratio" in render_report(found)
    with pytest.raises(corrviz.CorrvizError, match="treatment"):
        plots.arms(found)


def test_an_adjusted_finding_shows_the_adjusted_effect_and_says_which_rates_are_plain(table):
    found = corrviz.assess(table, "y", RULE, adjust_for=["c"])
    assert dots(found)["Where true"].x == pytest.approx([100 * found[0].effect])
    assert "Otherwise" not in dots(found)
    assert "plain rates" in next(panels(*found.explain())).caption


def test_counts_give_the_figures_of_the_expanded_table(table):
    rule = (col("a") == 1) | (col("b") == 1) | (col("c") == 1)
    short = corrviz.assess(table, "y", rule, counts="n")
    long = corrviz.assess(table.loc[table.index.repeat(table.n)], "y", rule)
    assert short.explain()[1].cases == long.explain()[1].cases
    pd.testing.assert_frame_equal(*(corrviz.coverage(found).to_frame() for found in (short, long)))
    for first, second in zip(plots.coverage(short).data, plots.coverage(long).data, strict=True):
        assert first.z == pytest.approx(second.z, abs=1e-5)


def test_dropping_a_condition_from_a_nested_formula(table):
    a, b, c = (col(name) == 1 for name in "abc")
    for rule, expected in (
        (a & b | c, [table.b | table.c, table.a | table.c, table.a & table.b]),
        (corrviz.at_least(2, a, b, c), [table.b & table.c, table.a & table.c, table.a & table.b]),
    ):
        without = corrviz.assess(table, "y", rule).explain()[1].without
        assert [group.rows for group in without] == [rows.sum() for rows in expected]
