"""An analyst's own rules, and results as a notebook shows them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import corrviz
from corrviz import CorrvizError, assess, at_least, col, discover, load_sample
from corrviz.tables.samples import planted_or

TELCO = load_sample("telco_churn")
NEW = (col("tenure") <= 12) & col("contract").isin(["Month-to-month"])


def test_a_rules_figures_are_those_of_its_rows():
    inside, y = (TELCO.tenure <= 12) & (TELCO.contract == "Month-to-month"), TELCO.churn == "Yes"
    found = assess(TELCO, "churn", {"mine": NEW})
    [row] = found.to_frame().itertuples()
    a, b = y[inside].mean(), y[~inside].mean()
    assert (row.name, row.n_true, row.effect) == ("mine", inside.sum(), pytest.approx(a - b))
    assert (row.lift, row.recall) == pytest.approx((a / y.mean(), y[inside].sum() / y.sum()))
    error = np.sqrt(a * (1 - a) / inside.sum() + b * (1 - b) / (~inside).sum())
    # On 7,000 rows every usual interval agrees to a tenth of a point.
    assert row.effect_low == pytest.approx(a - b - 1.96 * error, abs=1e-3)
    assert row.effect_high == pytest.approx(a - b + 1.96 * error, abs=1e-3)
    wilson = binomtest(y[inside].sum(), inside.sum()).proportion_ci(method="wilson")
    assert found[0].rate_true_interval == pytest.approx(tuple(wilson), abs=1e-3)
    assert found.features.transform(TELCO)["mine"].tolist() == inside.astype(int).tolist()
    assert not found.searched and "same rows look better" in found.notes[-1]


def test_the_correction_is_only_for_the_number_of_formulas():
    weak = col("female") == 1
    alone = assess(TELCO.head(2500), "churn", col("multiple_lines") == "Yes")[0]
    rules = [col("multiple_lines") == "Yes", weak, at_least(2, weak, NEW, col("partner") == 0)]
    among = assess(TELCO.head(2500), "churn", rules)
    assert [finding.name for finding in among] == ["rule_1", "rule_2", "rule_3"]
    assert among[0].p_adjusted == pytest.approx(3 * alone.p_adjusted)


def test_findings_are_checked_on_new_rows_as_they_were_read():
    table = planted_or(1200, 8, order=3)
    found = discover(table[:600], "y")
    saved = corrviz.load_features(found.features.to_json().encode())
    new = table[600:]
    inside = new[table.attrs["planted"]].any(axis=1)
    for formulas, rows in ((found, new), (saved, pl.from_pandas(new.iloc[:, ::-1]))):
        [checked] = assess(rows, "y", formulas)
        assert checked.name == "feature_1"
        assert checked.rate_true == pytest.approx(new.y[inside].mean())


def test_a_discovery_keeps_each_findings_class():
    x = np.arange(300)
    table = pd.DataFrame({"x": x, "kind": np.array(list("abc"))[x // 100]})
    found = discover(table, "kind")
    again = assess(table, "kind", found)
    assert [(f.name, f.positive, f.score) for f in again] == [
        (f.name, f.positive, f.score) for f in found
    ]
    each = assess(table, "kind", {"low": col("x") <= 99})
    assert [finding.name for finding in each] == ["low (a)", "low (b)", "low (c)"]


def test_a_rule_that_selects_no_row_has_no_effect():
    [finding] = assess(TELCO, "churn", col("tenure") > 500)
    assert (finding.n_true, finding.p_adjusted, finding.recall) == (0, 1, 0)
    assert "n/a" in repr(assess(TELCO, "churn", col("tenure") > 500))


@pytest.mark.parametrize(
    ("formulas", "message"),
    [
        ({}, "no formulas"),
        ("tenure <= 12", "is not a rule"),
        (col("tenur") > 1, "Did you mean 'tenure'"),
        (col("churn") == "Yes", "no input column 'churn'"),
    ],
)
def test_mistakes_name_their_cause(formulas, message):
    with pytest.raises(CorrvizError, match=message):
        assess(TELCO, "churn", formulas)


def test_a_result_behaves_as_a_sequence_and_shows_both_rates(tmp_path):
    table = pd.DataFrame({"<b>$x$": [0, 1] * 100, "y": [0, 1] * 80 + [1, 0] * 20})
    found = discover(table, "y")
    assert (len(found), found[-1], found["feature_1"]) == (1, *found[:1] * 2)
    assert found.warnings == [] and "The list ends" in found.notes[0]
    for shown in (repr(found), found._repr_html_(), repr(found[0])):
        assert "80" in shown and "20" in shown
    assert "&lt;b&gt;$x$" in found._repr_html_() and "<b>$x$" in repr(found)
    assert found.plot().data
    found.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == found.report()


def test_many_warnings_are_summarised_with_the_detail_at_hand():
    found = discover(planted_or(300, 6, order=2), "y")
    found.warnings.extend(f"Trouble {number}." for number in range(9))
    assert "Trouble 3." not in repr(found) and "All 9 are in full in .warnings" in repr(found)
    assert "<details><summary>Warnings (9)" in found._repr_html_()
    assert "Trouble 8." in found._repr_html_()
