"""Derived columns, a rule as the target and the files of the trade, from upload to export."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.dashboard.tables import as_csv, customers
from tests.dashboard.visitor import unescaped

INPUTS = Path(__file__).parents[1] / "inputs"


def upload(visitor, name):
    return visitor.upload("upload", name, (INPUTS / name).read_bytes())


def searched(visitor):
    return {plan.name for plan in visitor.workspace.problem().encoded.columns if plan.conditions}


@pytest.mark.thorough
def test_date_parts_are_shown_turned_off_edited_and_exported(visitor):
    sent = pd.Series(pd.date_range("2024-01-01", periods=600, freq="5h"))
    table = pd.DataFrame({"sent": sent, "late": (sent.dt.weekday > 4) * 1})
    assert "weekday of sent" in visitor.load(table, "late").text
    assert "is searched too" not in visitor.text  # one quiet line stands for those remarks
    visitor.open("encoding").set("histogram_column", "weekday of sent")
    assert sum(visitor.figure("histogram")["data"][0]["x"]) == 600
    assert searched(visitor.set("derived", ["weekday of sent"])) == {"sent", "weekday of sent"}
    visitor.set("histogram_column", "hour of sent").edit("encoding_rows", {1: {"Kind": "Number"}})
    assert "is derived" in visitor.text

    visitor.search(top=1).open("findings").click("edit_finding").click("rule_keep").open("export")
    added = pd.read_csv(io.BytesIO(visitor.download("download_csv")))
    assert added["feature_1"].equals(table["late"]) and added["rule_1"].equals(table["late"])


@pytest.mark.thorough
def test_a_recognised_pool_can_be_undone_and_another_made(visitor):
    assert searched(upload(visitor, "dx_columns.csv").open("encoding")) == {"dx"}
    assert visitor.metrics["Columns used"] == "10 of 10"
    assert visitor.table("encoding_rows")["Column"][0] == "dx"
    assert "dx1" in searched(visitor.set("derived", []))
    visitor.set("pool_columns", ["dx1", "dx2"]).set("pool_name", "first").click("pool_add")
    assert {"first", "dx1", "dx3"} & searched(visitor) == {"first", "dx3"}
    assert "dx1" in searched(visitor.click("pool_remove_0"))


def test_families_can_be_turned_off_and_codes_given_their_groups(visitor):
    random = np.random.default_rng(0)
    codes = [f"{stem}.{digit}" for stem in ("E11", "I10", "J45", "K21") for digit in range(6)]
    drawn = random.choice(codes, (600, 2))
    ill = np.isin(drawn, ["E11.1", "J45.2", "K21.3"]).any(axis=1)
    visitor.load(pd.DataFrame({"codes": map(";".join, drawn), "ill": ill * 1}), "ill").open(
        "encoding"
    )

    def conditions():
        return set(map(str, visitor.workspace.problem().encoded.conditions))

    assert "codes has E11*" in conditions()
    visitor.set("derived", []).set("hierarchy_column", "codes")
    assert "codes has E11*" not in conditions()
    groups = b"code,group\nE11.1,risky\nJ45.2,risky\nK21.3,risky\nI10.0,other\nI10.1,other\n"
    visitor.upload("hierarchy_file", "groups.csv", groups).click("hierarchy_add")
    assert str(visitor.search(top=1).found[0].formula) == "codes has risky"


def test_a_typed_rule_is_the_target_on_every_page_and_of_a_new_file(visitor):
    assert upload(visitor, "ragged_baskets.csv").at.error
    baskets = visitor.workspace.table["items"]
    visitor.workspace.choices["target"] = "items has milk"  # AppTest cannot type into a list
    counts = visitor.run().figure("balance")["data"][0]["x"]
    assert not visitor.at.error and sum("milk" in it for it in baskets) in counts
    assert not visitor.open("encoding").at.error
    assert not visitor.search(top=1).open("findings").at.error
    lines = (INPUTS / "ragged_baskets.csv").read_bytes().splitlines(keepends=True)
    visitor.set("findings_view", "Check on a new file")
    visitor.upload("check_file", "new.csv", b"".join(lines[: len(lines) // 2]))
    assert visitor.table("Figures on the new file")["Evidence"].tolist() == ["significant"]
    assert not visitor.open("export").at.error and visitor.download("download_csv")


@pytest.mark.parametrize(
    ("name", "target"), [("likert", "would_stay"), ("clock_durations", "wait")]
)
def test_a_scale_or_a_duration_is_an_amount(visitor, name, target):
    upload(visitor, f"{name}.csv").set("target", target)
    assert visitor.at.selectbox(key="interest").value == "High or low values"
    assert visitor.workspace.problem().questions[0].numeric


def test_a_duration_is_drawn_in_seconds(visitor):
    upload(visitor, "clock_durations.csv").open("encoding").set("histogram_column", "wait")
    assert (
        sum(visitor.figure("histogram")["data"][0]["y"]) == visitor.workspace.table["wait"].count()
    )


def test_a_zip_of_two_tables_asks_which_and_json_lines_are_no_analysis(visitor):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("old.csv", as_csv(customers(50)))
        zipped.writestr("new.csv", as_csv(customers(80)))
    visitor.upload("upload", "both.zip", archive.getvalue())
    [answer] = [it for it in visitor.at.radio(key="question_file").options if "new" in it]
    assert len(visitor.set("question_file", unescaped(answer)).workspace.table) == 80
    assert len(visitor.set("read_sheet", "old.csv").workspace.table) == 50
    lines = customers(30).to_json(orient="records", lines=True).encode()
    assert len(visitor.upload("upload", "rows.json", lines).workspace.table) == 30
    assert "read_separator" not in [box.key for box in visitor.at.selectbox]
