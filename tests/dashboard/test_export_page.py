import io
import json
import re
import shlex
import sqlite3

import pandas as pd
import pytest
from click.testing import CliRunner

import corrviz
from corrviz.cli import main
from corrviz.dashboard.findings import own_rules
from corrviz.formula import as_formula
from tests.dashboard.tables import as_csv, at_risk, customers, endless
from tests.dashboard.visitor import unescaped
from tests.designs.test_capacity import machines


@pytest.fixture
def export(visitor):
    return visitor.load(customers(), "left").search(selection="distinct", top=3).open("export")


def read_csv(data):
    return pd.read_csv(io.BytesIO(data), dtype=str)


@pytest.mark.thorough
def test_a_capacity_exports_one_flag_or_its_rules_whatever_was_chosen_before(visitor):
    visitor.load(machines(500), "fails", capacity=0.08).search(selection="distinct").open("export")
    assert visitor.found.options.top == 8
    flag = read_csv(visitor.download("download_csv")).iloc[:, 5:].astype(int)
    rules = read_csv(visitor.set("one_column", False).download("download_csv")).iloc[:, 5:]
    assert flag.to_dict("list") == {"flag": rules.astype(int).max(axis=1).tolist()}
    assert rules.columns[0] == "feature_1"


@pytest.mark.thorough
def test_every_download_holds_the_picked_and_renamed_findings(export):
    export.edit("picked", {0: {"Column name": "at risk"}, 1: {"Use": False}})
    export.open("findings").open("export")
    table = customers()
    expected = at_risk(table).astype(int).tolist()
    assert export.table("The new columns")["at risk"].tolist() == expected[:20]

    as_text = read_csv(export.download("download_csv"))
    assert list(as_text.columns) == [*table.columns, "at risk", "feature_3"]
    assert as_text[table.columns].equals(read_csv(as_csv(table)))
    module = {}
    exec(export.download("download_python"), module)
    database = sqlite3.connect(":memory:")
    table.to_sql("table", database)
    for result in (
        as_text,
        pd.read_excel(io.BytesIO(export.download("download_xlsx")), engine="calamine"),
        pd.read_parquet(io.BytesIO(export.download("download_parquet"))),
        corrviz.load_features(export.download("download_json").encode()).transform(table),
        pd.read_sql(export.download("download_sql"), database),
        module["transform"](table),
    ):
        assert result["at risk"].astype(int).tolist() == expected
        assert "feature_2" not in result
    report = " ".join(re.sub(r"<[^<>]*>", "", export.download("download_report")).split())
    assert "plan = basic AND age &gt; 40" in report
    assert f"otherwise, {sum(expected)} rows" in report
    assert len(read_csv(export.download("download_findings"))) == 3


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["age", "feature_2", " "])
def test_a_bad_name_is_refused_before_any_download(export, name):
    export.edit("picked", {0: {"Column name": name}})
    assert export.at.error
    assert "download_csv" not in [button.key for button in export.at.download_button]
    assert not export.edit("picked", {0: {"Column name": "fine"}}).at.error


def test_nothing_ticked_says_what_to_do(export):
    assert "Tick at least one" in export.click("tick_None").text
    assert len(json.loads(export.click("tick_All").download("download_json"))["features"]) == 3


@pytest.mark.thorough
def test_the_download_has_every_finding_however_few_are_on_screen(visitor):
    visitor.load(endless(60, 12), "y").search(selection="all", top=1500, max_order=3)
    visitor.open("findings").open("export")
    assert read_csv(visitor.download("download_csv")).shape == (60, 13 + 1500)


@pytest.mark.thorough
def test_the_command_and_the_call_repeat_the_run(visitor, tmp_path, monkeypatch):
    visitor.load(customers(), "left", encoding={"age": "cuts:45"}, exclude=["visits"])
    visitor.search(selection="distinct", effort="Quick", holdout=0.2).open("export")
    command, call = (block.value for block in visitor.at.code[-2:])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes(as_csv(customers()))
    names = {}
    exec(call, names)
    assert names["found"].findings == visitor.found.findings
    printed = CliRunner().invoke(main, [*shlex.split(command)[1:], "--json"]).stdout
    assert [(row["formula"], row["score"]) for row in json.loads(printed)["findings"]] == [
        (str(finding.formula), finding.score) for finding in visitor.found.findings
    ]


def test_saved_features_apply_to_a_new_file_with_no_table_loaded(export, visit):
    saved = export.download("download_json").encode()
    new = customers(40, seed=1).drop(columns="left")
    new.loc[0, "plan"] = "gold"
    other = visit().open("export").upload("apply_features", "saved.json", saved)
    other.upload("apply_file", "new.csv", as_csv(new)).open("data").open("export")
    assert "gold" in other.at.warning[0].value
    applied = read_csv(other.download("applied_csv"))
    assert applied["feature_1"].astype(int).tolist() == at_risk(new).astype(int).tolist()

    other.upload("apply_file", "new.csv", as_csv(new.drop(columns="age")))
    assert "age" in other.at.error[0].value
    assert other.upload("apply_features", "saved.json", b"[1, 2]").at.error


def test_a_dialect_that_was_never_run_says_so(export):
    assert not export.at.warning
    assert "not been run on Snowflake" in unescaped(
        export.set("sql_dialect", "snowflake").at.warning[0].value
    )


@pytest.mark.thorough
@pytest.mark.parametrize("searched", [False, True])
def test_the_users_own_rules_are_exported_with_or_without_a_search(visitor, searched):
    visitor.load(customers(), "left")
    if searched:
        visitor.search(top=1)
    own_rules.keep(visitor.workspace, "regular", as_formula(corrviz.col("visits") > 2), None)
    assert visitor.open("export").table("picked")["Evidence"].iloc[-1].startswith("your own")
    added = read_csv(visitor.download("download_csv")).iloc[:, 6:]
    assert list(added) == ["feature_1"] * searched + ["regular"]
    assert (added["regular"] == "1").equals(customers()["visits"] > 2)
    assert read_csv(visitor.download("download_findings"))["name"].tolist() == list(added)
    assert "visits &gt; 2" in visitor.download("download_report")


@pytest.mark.thorough
def test_declared_types_give_plain_sql_until_one_is_taken_back(export):
    table, before = customers(), export.download("download_sql")
    plain = export.set("sql_typed", True).download("download_sql")
    assert "GLOB" in before and "GLOB" not in plain
    database = sqlite3.connect(":memory:")
    table.to_sql("table", database)
    assert pd.read_sql(plain, database).equals(pd.read_sql(before, database))
    rows = range(len(export.table("download_sql_types")))
    export.edit("download_sql_types", {at: {"Type": "Any type or spelling"} for at in rows})
    assert export.open("findings").open("export").download("download_sql") == before
