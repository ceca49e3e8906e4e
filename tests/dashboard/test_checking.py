"""Checking findings, own rules and saved files on a new file."""

import json

import pytest

from corrviz import col
from corrviz.dashboard.findings import own_rules
from corrviz.formula import as_formula
from tests.dashboard.tables import as_csv, at_risk, customers

NEW = customers(300, seed=1)
EXPECTED = [f"{(NEW['left'][at_risk(NEW)] == 'yes').mean():.0%}", at_risk(NEW).sum()]


@pytest.fixture
def checking(visitor):
    visitor.load(customers(), "left").search(top=1).open("findings")
    return visitor.set("findings_view", "Check on a new file")


def check(visitor, table):
    return visitor.upload("check_file", "new.csv", as_csv(table))


def figures(visitor, number=0):
    return [it.value for it in visitor.at.dataframe if it.proto.alt.startswith("Figures")][number]


def keep(visitor, name, rule, origin=None):
    own_rules.keep(visitor.workspace, name, as_formula(rule), origin)


@pytest.mark.thorough
def test_findings_are_checked_in_this_session_or_from_either_saved_file(checking, visit):
    row = figures(check(checking, NEW)).iloc[0]
    assert row[["Where true", "Rows"]].tolist() == EXPECTED
    assert row["Effect before"] == f"{100 * checking.found[0].effect:+.0f} points"
    second = check(visit().open("findings").set("findings_view", "Check on a new file"), NEW)
    for saved in (checking.found.features, checking.found):
        second.upload("check_saved", "saved.json", saved.to_json().encode())
        assert figures(second).iloc[0][["Where true", "Rows"]].tolist() == EXPECTED


def test_a_reversal_is_marked_in_the_table_and_the_picture(checking):
    check(checking, NEW.assign(left=NEW["left"].map({"yes": "no", "no": "yes"})))
    assert figures(checking)["Evidence"].tolist() == ["reversed"]
    assert "reversed" in json.dumps(checking.figure("check_0_effects")["layout"]["annotations"])


def test_a_target_under_another_name_can_be_chosen(checking):
    assert "Choose the column" in check(checking, NEW.rename(columns={"left": "gone"})).text
    row = figures(checking.set("check_target", "gone")).iloc[0]
    assert row[["Where true", "Rows"]].tolist() == EXPECTED


@pytest.mark.thorough
def test_a_rule_that_no_longer_fits_is_named_and_the_rest_are_checked(checking):
    keep(checking, "older", col("age") > 50)
    keep(checking, "regular", col("visits") > 2)
    check(checking, NEW.drop(columns="visits"))
    assert "lacks 'visits': 'regular'" in checking.text.replace('"', "'")
    assert figures(checking, 1)["Name"].tolist() == ["older"]
    checking.workspace.choices["adjust_for"] = ["visits"]
    assert "Your rule 'regular' is skipped" in check(checking, NEW).text
    assert figures(checking)["Rows"].tolist() == [EXPECTED[1]]
    assert figures(checking, 1)["Rows"].tolist() == [(NEW["age"] > 50).sum()]


@pytest.mark.thorough
def test_an_edited_rule_is_tested_only_on_other_rows(checking):
    keep(
        checking, "edited", (col("plan") == "basic") & (col("age") > 50), checking.found[0].formula
    )
    checking.upload("check_file", "copy.csv", as_csv(customers(), sep=";"))
    assert "the table that was searched" in checking.text
    assert figures(checking, 1)["Evidence"].tolist() == ["not tested"]
    assert figures(check(checking, NEW), 1)["Evidence"].tolist() == ["significant"]
