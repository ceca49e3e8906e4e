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
    assert encoding.table("encoding_rows")["Conditions"].tolist() == [0, 3, 5, 4, 0]
    assert row(encoding, AGE)["Yields"].startswith("> 20;  > 30")
    assert row(encoding, COUNTRY)["Yields"] == "Left out: it is constant."
    assert encoding.metrics["Columns used"] == "3 of 5"
    assert encoding.metrics["Conditions"] == "12"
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
    assert encoding.click("encoding_reset").metrics["Conditions"] == "12"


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
