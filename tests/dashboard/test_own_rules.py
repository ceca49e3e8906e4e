"""Editing a finding, and building a rule."""

import math

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import load_analysis
from corrviz.dashboard.findings import own_rules
from corrviz.dashboard.findings.draft import Draft, comparisons, first_condition
from corrviz.encoding import encode
from corrviz.formula import Condition, Formula
from tests.dashboard.tables import customers


def shown_rows(visitor):
    return visitor.table("Matching rows").index.to_numpy() - 1


def own_rules_view(visitor, table):
    visitor.load(table, "left").open("findings")
    return visitor.set("findings_view", "Your own rules")


@pytest.mark.thorough
def test_an_edited_finding_has_its_own_figures_and_no_p_value(visitor):
    table = customers()
    visitor.load(table, "left").search().open("findings").click("edit_finding")
    assert "It was: plan = basic AND age > 40" in visitor.text
    visitor.set("rule_1_number_0", 55.0).set("rule_0_values", ["basic", "pro"])
    inside = table["plan"].isin(["basic", "pro"]) & (table["age"] > 55)
    rate = (table["left"][inside] == "yes").mean()
    assert f"plan in {{basic, pro}} AND age > 55: {rate:.0%} left" in visitor.text
    assert "Not tested" in visitor.text and "p < " not in visitor.text
    assert shown_rows(visitor).tolist() == np.flatnonzero(inside).tolist()

    visitor.click("rule_0_drop").set("own_name", "older").click("rule_keep")
    assert "older (edited): age > 55" in visitor.text
    saved = visitor.search(top=1).open("export").download("save_analysis")
    [kept] = load_analysis(saved.encode()).choices.own
    assert (kept.name, kept.n_true) == ("older", (table["age"] > 55).sum())
    assert math.isnan(kept.p_adjusted)
    assert not own_rules.kept(visitor.open("findings").click("kept_remove_0").workspace)


@pytest.mark.thorough
def test_a_rule_of_each_type_is_built_from_nothing(visitor):
    table = customers()
    own_rules_view(visitor, table)
    for column in ("age", "plan", "visits"):
        visitor.set("rule_add", column)
    visitor.set("rule_0_number_0", 30.0).set("rule_0_test", "age <= 30")
    visitor.set("rule_1_values", ["plus"]).set("rule_2_number_0", 2.0)
    a, b, c = table["age"] <= 30, table["plan"] == "plus", table["visits"] > 2
    assert shown_rows(visitor).tolist() == np.flatnonzero(a & b & c).tolist()
    assert "allowing only for the number of formulas" in visitor.text

    visitor.set("rule_type", "m_of_n").set("rule_fewest", 2)
    met = a.astype(int) + b + c
    assert shown_rows(visitor).tolist() == np.flatnonzero(met >= 2).tolist()
    true, false = visitor.figure("rule_tallies")["data"][:2]
    rates = (table["left"] == "yes").groupby(met).mean()
    assert false["y"] + true["y"] == pytest.approx(rates.tolist()) and true["x"] == [2, 3]
    assert "at most 3 can" in visitor.set("rule_fewest", 4).text

    visitor.set("rule_type", "or_of_ands").set("rule_2_group", 2)
    assert shown_rows(visitor).tolist() == np.flatnonzero(a & b | c).tolist()
    only, shared = visitor.figure("rule_or_parts")["data"]
    assert only["x"] == [(c & ~(a & b)).sum(), (a & b & ~c).sum()]
    assert shared["x"] == [(a & b & c).sum()] * 2


@pytest.mark.thorough
def test_mistakes_are_named_and_cost_nothing(visitor):
    own_rules_view(visitor, customers()).set("rule_add", "plan")
    assert "at least one value for 'plan'" in visitor.set("rule_0_values", []).text
    visitor.set("rule_0_values", ["pro"]).set("own_name", "age").click("rule_keep")
    assert "'age'" in visitor.at.error[0].value.replace("\\", "")
    assert not own_rules.kept(visitor.workspace)
    visitor.workspace.choices["exclude"] = ["plan"]
    assert "no longer an input" in visitor.run().text
    assert "Add a condition" in visitor.click("rule_clear").text


def test_every_comparison_on_offer_can_be_assessed_and_selects_what_it_says():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "number": np.where(random.random(200) < 0.1, np.nan, random.integers(0, 50, 200)),
            "day": np.datetime64("2024-01-01") + random.integers(0, 90, 200),
            "member": random.choice(["Yes", "No"], 200),
            "sex": random.choice(["f", "m"], 200),
            "city": random.choice(list("ABCD"), 200),
            "band": random.choice(["18-24", "25-34", "35-44", "45-54"], 200),
            "tags": [list(random.choice(list("pqrst"), 2, replace=False)) for _ in range(200)],
        }
    )
    encoded = encode(table)
    offered = [
        again
        for plan in encoded.columns
        for each in comparisons(first_condition(plan), plan)
        for again in comparisons(each, plan)
    ]
    rules = list(dict.fromkeys(offered))
    assert {rule.test for rule in rules} == set(corrviz.formula.TESTS)
    found = corrviz.assess(table.assign(y=np.arange(200) % 2), "y", rules)
    rows_by_text = {}
    for finding in found:
        assert rows_by_text.setdefault(str(finding.formula), finding.n_true) == finding.n_true


def test_a_draft_gives_back_the_formula_that_it_was_made_from():
    a, b, c = (Condition(name, "boolean", "in", (True,)) for name in "abc")
    nested = Formula("or_of_ands", (Formula("and", (a, ~b)), c))
    counted = [Formula("m_of_n", (a, b, c), counts) for counts in ((2, 3), (0, 1), (2, 2))]
    for formula in (Formula("xor", (a, b)), nested, *counted):
        assert Draft.of(formula, None).formula() == formula
