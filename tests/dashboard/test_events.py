"""Gathering a row per event into a row per case, and applying its findings to a new log."""

import io

import numpy as np
import pandas as pd
import pytest

from corrviz.tables import read_table
from tests.dashboard.tables import as_csv

EVENTS = b"id,code\n007,250.1\n007,E11\n8,250.10\n9,250.1\n"


def choose(visitor, events=EVENTS):
    visitor.upload("upload", "events.csv", events)
    return visitor.set("gather_by", "id").set("gather_item", "code")


@pytest.mark.thorough
def test_events_are_gathered_with_their_outcomes_and_codes_stay_apart(visitor):
    choose(visitor).upload("gather_outcomes", "o.csv", b"id,died\n007,1\n8,0\n9,1\n10,0\n").click(
        "gather"
    )
    assert visitor.table("Preview").to_dict("list") == {
        "died": [1, 0, 1, 0],
        "id": ["007", "8", "9", "10"],
        "code": ["250.1; E11", "250.10", "250.1", ""],
    }
    assert visitor.click("go_back").workspace.source.name == "events.csv"


@pytest.mark.thorough
def test_the_gathered_table_comes_in_each_format_and_as_it_was_typed(visit):
    outcomes = b'id,cost,share,died\n007,"$3,857.66",33%,1\n8,$12.50,5%,0\n9,$7.00,40%,1\n'
    joined = choose(visit()).upload("gather_outcomes", "o.csv", outcomes).click("gather")
    log = pd.read_csv(io.BytesIO(EVENTS), dtype=str).merge(
        pd.read_csv(io.BytesIO(outcomes), dtype=str)
    )
    for visitor in (joined, choose(visit(), as_csv(log)).click("gather")):
        assert visitor.workspace.table["cost"][0] == 3857.66
        lines = visitor.download("gathered_csv").decode().splitlines()
        assert lines[:2] == ["id,cost,share,died,code", '007,"$3,857.66",33%,1,250.1;E11']
        assert read_table(visitor.download("gathered_xlsx")).shape == (3, 5)
        assert list(
            pd.read_parquet(io.BytesIO(visitor.download("gathered_parquet")))["code"][1]
        ) == ["250.10"]


@pytest.mark.thorough
def test_outcomes_may_be_on_a_second_sheet_with_the_id_under_another_name(visitor):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        pd.DataFrame({"a": [1, 2], "b": [3, 4]}).to_excel(writer, sheet_name="About", index=False)
        cases = pd.DataFrame({"patient": ["007", "8", "9"], "died": [1, 0, 1]})
        cases.to_excel(writer, sheet_name="Cases", index=False)
    choose(visitor).upload("gather_outcomes", "book.xlsx", book.getvalue())
    assert "no column 'id'" in visitor.set("gather_outcomes_read_sheet", "Cases").text
    visitor.set("gather_outcomes_by", "patient").click("gather")
    assert visitor.table("Preview")["code"].tolist() == ["250.1; E11", "250.10", "250.1"]
    assert visitor.workspace.data_options()["exclude"] == ("patient",)


def log_and_cases(seed):
    """A case died if it has the code c0. Costs are typed with their unit."""
    random = np.random.default_rng(seed)
    codes = random.choice([f"c{number}" for number in range(8)], 600)
    log = pd.DataFrame({"id": np.repeat(np.arange(200), 3), "code": codes})
    died = (log["code"] == "c0").groupby(log["id"]).any() * 1
    return log, pd.DataFrame({"id": died.index, "cost": "$1,000.50", "died": died})


@pytest.mark.thorough
def test_findings_about_cases_meet_a_new_log_case_by_case(visitor):
    log, cases = log_and_cases(0)
    choose(visitor, as_csv(log)).upload("gather_outcomes", "o.csv", as_csv(cases)).click("gather")
    visitor.search(top=1).open("export")
    downloaded = pd.read_csv(io.BytesIO(visitor.download("download_csv")))
    assert downloaded["feature_1"].equals(cases["died"]) and set(downloaded["cost"]) == {
        "$1,000.50"
    }

    log, cases = log_and_cases(1)
    visitor.upload("apply_file", "new.csv", as_csv(log))
    applied = pd.read_csv(io.BytesIO(visitor.download("applied_csv")))
    assert applied[["id", "feature_1"]].values.tolist() == cases[["id", "died"]].values.tolist()

    visitor.open("findings").set("findings_view", "Check on a new file")
    visitor.upload("check_file", "new.csv", as_csv(log))
    visitor.upload("check_outcomes", "o.csv", as_csv(cases))
    assert visitor.table("Figures on the new file")["Rows"].tolist() == [cases["died"].sum()]


def test_events_without_outcomes_start_from_a_rule_as_the_target(visitor):
    assert not choose(visitor, as_csv(log_and_cases(0)[0])).click("gather").at.error
    assert visitor.workspace.target.startswith("code has c")


@pytest.mark.thorough
def test_only_events_before_the_cut_off_count_here_and_for_saved_files(visit):
    def files(seed):
        """As before, 10 days ahead of the cut-off; and afterwards, every case has c0."""
        log, cases = log_and_cases(seed)
        late = pd.DataFrame({"id": cases["id"], "code": "c0", "day": "2024-04-01"})
        return pd.concat([log.assign(day="2024-03-22"), late]), cases.assign(seen="2024-04-01")

    log, cases = files(0)
    first = choose(visit(), as_csv(log)).set("gather_time", "day")
    first.upload("gather_outcomes", "o.csv", as_csv(cases)).set("gather_before", "seen")
    table = first.set("gather_windows", ["7"]).click("gather").workspace.table
    assert set(table["n_events"]) == {3} and not table["code_7d"].map(len).any()
    assert first.workspace.target == "died"
    saved = first.search(top=1).open("export").download("save_analysis").encode()

    later = visit().upload("upload", "saved.json", saved).upload("upload", "log.csv", as_csv(log))
    assert "gather these events" in later.text
    later.upload("gather_outcomes", "o.csv", as_csv(cases)).click("gather")
    assert later.workspace.opened is None and later.found.table is not None

    log, cases = files(1)
    other = visit().open("export").upload("apply_features", "saved.json", saved)
    other.upload("apply_file", "new.csv", as_csv(log)).upload(
        "apply_outcomes", "o.csv", as_csv(cases)
    )
    assert pd.read_csv(io.BytesIO(other.download("applied_csv")))["feature_1"].equals(cases["died"])
