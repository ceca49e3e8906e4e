"""What only the user knows is asked on the spot, kept, and can be changed."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrviz.dashboard.shared import settings
from corrviz.errors import AmbiguityError, Mention
from tests.dashboard.tables import as_csv, customers, experiment, uplift
from tests.dashboard.visitor import unescaped

INPUTS = Path(__file__).parents[1] / "inputs"


def answer(visitor, part, key="question_0"):
    """Choose the one answer that holds `part`."""
    [text] = [text for text in visitor.at.get_by_key(key).options if part in text]
    return visitor.set(key, unescaped(text))


@pytest.mark.thorough
@pytest.mark.parametrize("page", ["data", "encoding", "search", "spectrum"])
def test_the_control_arm_is_asked_for_on_whichever_page_needs_it(visitor, page):
    visitor.load(experiment(), "bought", treatment="arm").open(page)
    assert not visitor.at.error and visitor.at.radio(key="question_0").value is None
    answer(visitor, "A")
    assert not visitor.at.radio and visitor.workspace.data_options()["baseline"] == "A"


def test_an_answer_can_be_changed_and_goes_with_its_column(visitor):
    table = experiment()
    answer(visitor.load(table, "bought", treatment="arm"), "A")
    expected = uplift(table[table["visitor"] == "new"]) - uplift(table[table["visitor"] != "new"])
    for control, sign in (("A", 1), ("B", -1)):
        first = answer(visitor, control, "answered_0").search().found[0]
        sign *= 1 if str(first.formula) == "visitor = new" else -1
        assert first.effect == pytest.approx(sign * expected, abs=0.01)
    assert visitor.open("data").at.selectbox(key="baseline").value == "B"
    visitor.set("treatment", "phone")
    assert not visitor.at.error and not visitor.at.sidebar.selectbox
    assert visitor.set("baseline", 0).workspace.data_options()["baseline"] == 0


def test_the_event_is_not_shown_as_chosen_until_it_is(visitor):
    table = customers().assign(left=lambda rows: rows["left"].map({"yes": "red", "no": "blue"}))
    visitor.load(table, "left", duration="age")
    assert visitor.at.selectbox(key="interest").value is None
    assert answer(visitor, "blue").at.selectbox(key="interest").value == "left = blue"


def test_a_new_answer_takes_back_the_old_one_and_nothing_else(visitor):
    table = customers().assign(left=np.resize([0, 1] * 20 + [9], 600))
    visitor.load(table, "left", missing_codes={"age": ["20"]}, encoding="auto")
    assert len(answer(visitor, "missing").workspace.problem().rows) == (table["left"] != 9).sum()
    assert answer(visitor, "amount", "answered_0").workspace.problem().questions[0].numeric
    assert visitor.workspace.data_options()["missing_codes"] == {"age": ["20"]}
    visitor.open("encoding").click("encoding_reset")
    assert len(answer(visitor, "class", "answered_0").workspace.problem().questions) == 3


def test_a_question_from_a_background_job_is_a_control_too(visitor):
    def work(job):
        raise AmbiguityError("How many?", {"few": Mention("top", 1), "many": Mention("top", 50)})

    workspace = visitor.load(customers(), "left").open("search").workspace
    workspace.start("search", work, settings=settings.chosen(workspace), searches=False)
    assert answer(visitor.finish("search"), "many").at.number_input(key="top").value == 50


def test_a_repeated_id_is_used_as_groups_unless_that_is_declined(visitor):
    visitor.upload("upload", "visits.csv", (INPUTS / "repeated_id.csv").read_bytes())
    assert (
        "patient_id" in visitor.text and visitor.workspace.problem().questions[0].groups is not None
    )
    assert visitor.click("offer_0_0").at.selectbox(key="groups").value == "none"
    assert visitor.workspace.problem().questions[0].groups is None
    assert visitor.set("groups", None).workspace.problem().questions[0].groups is not None


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("typed", "cuts"),
    [("12,500", [12500]), ("$42,500", [42500]), ("2,5", [2.5]), ("-10, 0", [-10, 0])],
)
def test_typed_cuts_are_what_was_meant_or_asked_about(visitor, typed, cuts):
    table = pd.DataFrame({"x": np.linspace(-50, 60_000, 2000), "y": [0, 1] * 1000})
    visitor.load(table, "y").open("encoding").edit("encoding_rows", {0: {"Setting": typed}})
    if visitor.at.radio:
        visitor.set("question_0", unescaped(visitor.at.radio[0].options[0]))
    assert sorted({c.values[0] for c in visitor.workspace.problem().encoded.conditions}) == cuts


def test_a_mistyped_category_in_an_order_is_named(visitor):
    table = pd.DataFrame({"tier": ["bronze", "silver", "gold", "platinum"] * 30, "y": [0, 1] * 60})
    visitor.load(table, "y").open("encoding")
    visitor.edit("encoding_rows", {0: {"Setting": "bronze, silver, Gold, platnum"}})
    assert "platnum" in visitor.at.error[0].value


@pytest.mark.thorough
def test_the_order_of_day_and_month_is_asked_of_the_new_file_that_leaves_it_open(visitor):
    days = [f"{day:02}/{month:02}/2024" for day in range(1, 13) for month in range(1, 13)]
    table = pd.DataFrame({"when": days, "late": np.tile(np.arange(12) > 5, 12) * 1})
    visitor.load(table.assign(when=pd.to_datetime(table["when"], dayfirst=True)), "late")
    visitor.search(top=1).open("export").upload("apply_file", "new.csv", as_csv(table))
    applied = pd.read_csv(io.BytesIO(answer(visitor, "day first").download("applied_csv")))
    assert applied["feature_1"].tolist() == table["late"].tolist()

    visitor.load(table, "late").search(top=1).open("export")  # the searched table needs no answer
    visitor.upload("apply_file", "new.csv", as_csv(customers()))
    assert not visitor.at.radio and visitor.download("download_csv")
