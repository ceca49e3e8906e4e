import numpy as np
import pandas as pd
import pytest

from tests.dashboard.tables import customers

CODE, PLAN, AGE, VISITS, COUNTRY = range(5)


@pytest.fixture
def encoding(visitor):
    return visitor.load(customers(), "left").open("encoding")


def row(visitor, number):
    return visitor.table("encoding_rows").iloc[number]


def cut_lines(visitor):
    return sorted(set(visitor.figure("histogram")["data"][1]["x"]))


def test_each_column_shows_its_conditions_or_why_it_has_none(encoding):
    assert encoding.table("encoding_rows")["Conditions"].tolist() == [0, 3, 5, 7, 0]
    assert row(encoding, AGE)["Yields"].startswith("> 20;  > 30")
    assert row(encoding, COUNTRY)["Yields"] == "Left out: it is constant."
    assert encoding.metrics["Columns used"] == "3 of 5"
    assert encoding.metrics["Conditions"] == "15"
    assert cut_lines(encoding) == [21, 31, 41, 51, 61]  # at the right edge of each bar


def test_the_formulas_are_counted_for_the_search_options(encoding):
    encoding.workspace.choices.update(types=["and"], max_order=2, negation=False, encoding="paper")
    encoding.run()
    # Two bits for the plan and a threshold for each number: none, one or two of four conditions.
    assert (encoding.metrics["Conditions"], encoding.metrics["Formulas"]) == ("4", f"{1 + 4 + 6}")


def test_edits_reach_the_conditions_and_outlast_a_page_switch(encoding):
    encoding.edit("encoding_rows", {VISITS: {"Kind": "Category"}})
    encoding.edit("encoding_rows", {PLAN: {"Encoding": "Leave out"}})
    encoding.edit("encoding_rows", {AGE: {"Setting": "33, 47"}})
    encoding.open("data").open("encoding")
    assert row(encoding, AGE)[["Encoding", "Yields"]].tolist() == [
        "Cut points",
        "> 33;  > 47",
    ]
    assert "= 0" in row(encoding, VISITS)["Yields"]
    assert encoding.metrics["Conditions"] == "7"
    assert cut_lines(encoding) == [33, 47]
    assert encoding.click("encoding_reset").metrics["Conditions"] == "15"


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({AGE: {"Setting": "old"}}, "old"),
        ({PLAN: {"Encoding": "Quantiles"}}, "plan"),
        ({PLAN: {"Kind": "Date"}}, "plan"),
    ],
)
def test_a_bad_edit_is_explained_and_not_made(encoding, edit, named):
    before = encoding.table("encoding_rows")
    encoding.edit("encoding_rows", edit)
    assert named in encoding.at.error[0].value
    assert encoding.table("encoding_rows").equals(before)


def test_an_encoding_that_the_target_refuses_can_be_undone(visitor):
    visitor.load(customers(), "age", encoding="paper").open("encoding")
    assert visitor.at.error
    assert not visitor.set("encoding_default", "auto").at.error


def test_an_edited_column_can_become_the_target(encoding):
    encoding.edit("encoding_rows", {AGE: {"Setting": "33"}})
    assert not encoding.open("data").set("target", "age").at.error


def test_missing_codes_numbers_and_orders_are_set_in_the_table(visitor):
    table = pd.DataFrame(
        {
            "months": [1, 2, 3, 4, 5, -9] * 20,
            "age": ["20", "30", "n.k.", "refused"] * 30,
            "size": ["S", "M", "L"] * 40,
            "y": [0, 1] * 60,
        }
    )
    visitor.load(table, "y").open("encoding")
    visitor.edit("encoding_rows", {0: {"Missing codes": "-9, 5"}})
    visitor.edit("encoding_rows", {1: {"Kind": "Number"}})
    visitor.edit("encoding_rows", {2: {"Encoding": "Ordered categories"}})
    assert row(visitor, 2)["Setting"] == "L,M,S"
    visitor.edit("encoding_rows", {2: {"Setting": "S, M, L"}})
    months, age, size = visitor.table("encoding_rows")["Yields"]
    assert "is missing" in months and "-9" not in months and "> 4" not in months
    assert "is missing" in age and "refused" not in age
    assert size.startswith(">= M;  >= L")
    visitor.edit("encoding_rows", {0: {"Missing codes": ""}})
    assert "-9" in row(visitor, 0)["Yields"]


def test_tags_and_words_can_be_asked_for(visitor):
    table = pd.DataFrame({"a": ["x/y", "y/z", "x"] * 20, "b": ["red fox", "red", "fox"] * 20})
    visitor.load(table.assign(y=[0, 1] * 30), "y").open("encoding")
    visitor.edit("encoding_rows", {0: {"Encoding": "Tags", "Setting": "/"}, 1: {"Kind": "Words"}})
    assert row(visitor, 0)["Kind"] == "Tags" and "has z" in row(visitor, 0)["Yields"]
    assert 'has "fox"' in row(visitor, 1)["Yields"]


def test_a_cut_outside_the_data_is_pointed_out_at_once(encoding):
    encoding.edit("encoding_rows", {AGE: {"Setting": "45; 25,000"}})
    assert "25000" in encoding.at.warning[0].value.replace("\\,", "")


@pytest.mark.thorough
def test_a_wide_table_is_searched_and_paged(visitor):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (30, 1200))).add_prefix("c")
    visitor.load(table, "c0")
    assert len(visitor.at.selectbox(key="target").options) == 1000
    visitor.set("find_target", "C1199").set("target", "c1199")
    assert len(visitor.open("encoding").table("encoding_rows")) == 100
    assert row(visitor.set("encoding_page", 3), 0)["Column"] == "c200"
    visitor.set("encoding_find", "c115").edit("encoding_rows", {1: {"Encoding": "Leave out"}})
    assert visitor.workspace.data_options()["exclude"] == ("c1150",)
    assert visitor.set("encoding_find", "nothing").table("encoding_rows").empty


def test_reset_leaves_the_missing_codes_of_the_target(encoding):
    encoding.workspace.choices["missing_codes"] = {"left": ["unknown"], "age": ["20"]}
    encoding.click("encoding_reset")
    assert encoding.workspace.data_options()["missing_codes"] == {"left": ["unknown"]}
