import io
from pathlib import Path

import pandas as pd
import pytest

from corrviz.dashboard import launch
from corrviz.dashboard.shared import goals
from corrviz.tables.samples import SAMPLES
from tests.dashboard.tables import as_csv, customers

INPUTS = Path(__file__).parents[1] / "inputs"


def test_an_upload_shows_its_rows_target_and_balance(visitor):
    table = customers()
    visitor.upload("upload", "customers.csv", as_csv(table))
    preview = visitor.table("Preview")
    assert list(preview.columns) == ["left", "code", "plan", "age", "visits", "country"]
    assert preview["code"].tolist() == table["code"][:100].tolist()
    assert visitor.at.selectbox(key="target").value == "left"
    assert visitor.at.selectbox(key="interest").value == "left = yes"
    assert visitor.figure("balance")["data"][0]["x"] == table["left"].value_counts().tolist()
    assert "600 rows and 6 columns" in visitor.text


@pytest.mark.thorough
def test_every_sample_loads_in_one_click_with_its_own_target(visitor):
    for name, sample in SAMPLES.items():
        assert sample.description in visitor.text
        visitor.click(f"sample_{name}")
        assert not visitor.at.error
        assert visitor.at.selectbox(key="interest").value == f"{sample.target} = {sample.positive}"


def test_the_kind_of_target_decides_what_can_be_asked(visitor):
    visitor.upload("upload", "customers.csv", as_csv(customers()))
    visitor.set("interest", "left = no")
    assert visitor.workspace.problem().questions[0].positive == "no"
    visitor.set("target", "plan")
    assert {t.positive for t in visitor.workspace.problem().questions} == {"basic", "plus", "pro"}
    visitor.set("target", "visits")
    assert visitor.workspace.problem().questions[0].numeric
    visitor.set("interest", "Each class against the rest")
    assert len(visitor.workspace.problem().questions) == 5
    visitor.set("target", "left")
    assert visitor.workspace.data_options()["nominal"] == ()


@pytest.mark.parametrize("column", ["country", "code"])
def test_a_useless_target_is_refused_and_can_be_changed(visitor, column):
    visitor.upload("upload", "customers.csv", as_csv(customers())).set("target", column)
    assert column in visitor.at.error[0].value
    assert not visitor.set("target", "left").at.error


def test_an_unreadable_file_gets_a_message(visitor):
    visitor.upload("upload", "empty.csv", b"")
    assert "empty.csv" in visitor.text and visitor.at.error
    assert not visitor.click("sample_spect").at.error


def test_overrides_change_the_reading_and_end_with_the_file(visitor):
    data = b"when;y\n01/02/2024;1\n03/04/2024;0\n05/06/2024;1\n07/08/2024;0\n"
    visitor.upload("upload", "dates.csv", data)
    assert "separator: Semicolon" in visitor.text
    assert "when" in visitor.at.warning[0].value
    for label, month in (("Day first (31/01)", 2), ("Month first (01/31)", 1)):
        visitor.set("read_dayfirst", label)
        assert visitor.workspace.table["when"][0].month == month
        assert not visitor.at.warning
    visitor.set("read_header", "No header")
    assert len(visitor.workspace.table) == 5
    visitor.upload("upload", "customers.csv", as_csv(customers()))
    assert len(visitor.workspace.table) == 600 and visitor.workspace.source.read_options == {}


def test_a_bad_override_can_be_undone(visitor):
    visitor.upload("upload", "customers.csv", as_csv(customers())).set("target", "plan")
    assert visitor.set("read_charset", "UTF-16").at.error
    visitor.set("read_charset", "Automatic")
    assert not visitor.at.error and visitor.workspace.target == "plan"


def test_a_workbook_offers_its_sheets(visitor):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        customers(50).to_excel(writer, sheet_name="2023", index=False)
        customers(80).to_excel(writer, sheet_name="2024", index=False)
    visitor.upload("upload", "book.xlsx", book.getvalue())
    assert len(visitor.workspace.table) == 50
    assert len(visitor.set("read_sheet", "2024").workspace.table) == 80


def test_the_file_given_at_launch_is_loaded(visit, tmp_path, monkeypatch):
    path = tmp_path / "given.csv"
    path.write_bytes(as_csv(customers(70)))
    monkeypatch.setattr(launch, "current", launch.Launch(str(path)))
    assert len(visit().table("Preview")) == 70
    path.unlink()
    assert "given.csv: No such file" in visit().text


def upload(visitor, name):
    return visitor.upload("upload", name, (INPUTS / name).read_bytes())


def test_a_column_of_nearly_numbers_is_noticed_and_mended_in_one_step(visitor):
    assert "65+" in upload(visitor, "nearly_numbers.csv").text
    visitor.click("offer_0_0")
    plans = {plan.name: plan for plan in visitor.workspace.problem().encoded.columns}
    assert plans["age"].kind == "number" and plans["age"].conditions[0].is_threshold


def test_the_design_reaches_the_options_and_a_column_has_one_role(visitor):
    visitor.upload("upload", "customers.csv", as_csv(customers()))
    assert visitor.at.selectbox(key="counts").options == ["age", "visits"]
    visitor.set("weights", "age").set("goal", "adjust_for").set("adjust_for", ["plan"])
    options = visitor.set("counts", "age").workspace.data_options()
    assert [options[it] for it in ("weights", "counts", "adjust_for")] == [None, "age", ("plan",)]
    assert "Counts: age." in visitor.text
    assert visitor.set("target", "plan").workspace.data_options()["adjust_for"] == ()


def shown_controls(visitor):
    at = visitor.at
    return {it.key for it in (*at.selectbox, *at.multiselect, *at.number_input)} & goals.OF_GOALS


def test_a_question_shows_only_its_own_controls_and_is_not_searched_without_them(visitor):
    assert not shown_controls(visitor.load(customers(), "left"))
    for goal in list(goals.GOALS)[1:]:
        assert goal in shown_controls(visitor.set("goal", goal)) <= set(goals.GOALS[goal])
        assert not visitor.at.error
    visitor.set("goal", "duration").set("duration", "age").set("goal", "treatment")
    assert visitor.workspace.data_options()["duration"] is None
    assert "Your question needs “Treatment”" in visitor.open("search").text
    assert "search" not in [button.key for button in visitor.at.button]


def test_a_sample_brings_its_question(visitor):
    assert visitor.click("sample_ab_test").at.selectbox(key="goal").value == "treatment"
    assert visitor.set("goal", goals.PLAIN).workspace.problem().options.treatment is None
