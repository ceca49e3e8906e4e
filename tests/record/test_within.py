"""A search inside a rule or a finding: its rows, its features, and the way through a file."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import CorrvizError, assess, col, discover, load_analysis

QUICK = {"max_order": 2, "top": 1}


@pytest.fixture(scope="module")
def table():
    """In the north most leave, and by `a`; elsewhere few do, and by `b`."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (1200, 2)), columns=["a", "b"])
    table["region"] = random.choice(["north", "south", "east", "west"], 1200)
    north = table.region == "north"
    table["visits"] = np.where(north, random.integers(0, 2, 1200), random.integers(0, 9, 1200))
    risk = np.where(north, 0.55 + 0.4 * table.a, 0.02 + 0.2 * table.b)
    return table.assign(y=np.where(random.random(1200) < risk, "left", "stayed"))


@pytest.mark.parametrize(
    "rule", [col("region") == "north", col("region").isin(["north"]) | (col("visits") > 7)]
)
def test_only_the_rules_rows_are_searched_and_features_include_it(table, rule):
    found = discover(table, "y", within=rule, max_order=1, top=1, exclude=["region", "visits"])
    inside = (table.region == "north") | (table.visits > 7) & ("visits" in str(rule))
    [finding] = found
    assert (str(finding.formula), finding.positive) == ("a", "left")  # the rarer class of all rows
    assert found.n_rows == inside.sum() and found.rows.tolist() == np.flatnonzero(inside).tolist()
    assert finding.rate_false == pytest.approx((table.y == "left")[inside & (table.a == 0)].mean())
    expected = (inside & (table.a == 1)).astype(int).tolist()
    again = load_analysis(found.to_json().encode())
    assert repr(again) == repr(found) and "rows where region = north" in repr(found)
    assert again.features.transform(table).feature_1.tolist() == expected
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database)
    assert [row[0] for row in database.execute(again.features.to_sql("t"))] == expected
    saved = corrviz.load_features(found.features.to_json().encode())
    for route in (found, again, found[0], saved):
        checked = assess(table, "y", route)
        assert (checked[0].n_false, checked[0].effect) == (finding.n_false, finding.effect)
        assert str(checked[0].formula) == "a" and checked.features.formulas == saved.formulas
    assert again.with_table(table).rows.tolist() == found.rows.tolist()


def test_a_finding_brings_its_question_and_its_own_rule(table):
    counted = table.assign(n=2)
    [outer] = discover(counted[["region", "n", "y"]], "y", counts="n", **QUICK)
    inner = discover(counted, "y", within=outer, **QUICK)
    assert inner.n_rows == outer.n_true and not any("constant" in it for it in inner.warnings)
    innermost = discover(counted, "y", within=inner[0], **QUICK)
    assert innermost.n_rows == inner[0].n_true
    assert str(innermost.within) == "region = north AND a"
    assert "--within SAVED:NAME" in innermost.report()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (col("visits") > 99, "leaves no row"),
        (col("y") == "left", "not an input"),
        (col("regin") == "north", "Did you mean 'region'"),
        ("region = north", "one finding, one feature or a rule"),
    ],
)
def test_mistakes_name_their_cause(table, rule, message):
    with pytest.raises(CorrvizError, match=message):
        discover(table, "y", within=rule)


def test_rows_with_one_outcome_are_refused_by_their_rule(table):
    pure = table.assign(y=np.where(table.a == 1, "left", table.y))
    with pytest.raises(CorrvizError, match=r"rows where a: .*only one value"):
        discover(pure, "y", within=col("a") == 1)


def test_the_target_may_be_a_rule_too(table):
    found = discover(table, col("y") == "left", within=col("region") == "north", **QUICK)
    assert (found.n_rows, found[0].formula.columns) == ((table.region == "north").sum(), ["a"])
