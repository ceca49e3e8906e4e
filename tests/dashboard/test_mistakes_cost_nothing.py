"""A mistake never costs the user their table, choices, names or results."""

import io
import re
from datetime import date

import pandas as pd
import pytest

from corrviz.dashboard.search import searching
from tests.dashboard.tables import as_csv, customers, hostile
from tests.dashboard.test_search_page import under_way

AGE = 1  # its row on the Encoding page, once `plan` is the target


@pytest.fixture
def worked(visitor):
    """A visitor with a target, an encoding, a search and a name that are all their own."""
    visitor.upload("upload", "customers.csv", as_csv(customers()))
    visitor.set("target", "plan").set("interest", "plan = basic")
    visitor.open("encoding").edit("encoding_rows", {AGE: {"Setting": "45"}})
    visitor.search(max_order=2).open("export").edit("picked", {0: {"Column name": "mine"}})
    return visitor.open("data")


def assert_intact(visitor):
    assert (visitor.workspace.source.name, visitor.workspace.target) == ("customers.csv", "plan")
    assert visitor.workspace.data_options()["encoding"] == {"age": "cuts:45"}
    assert visitor.workspace.data_options()["positive"] == "basic"
    assert visitor.open("export").table("picked")["Column name"][0] == "mine"
    assert "stale" not in visitor.text
    visitor.open("data")


def test_each_kind_of_slip_can_be_undone(worked):
    worked.set("read_separator", "Semicolon").set("read_separator", "Automatic")
    assert_intact(worked)
    assert len(worked.set("read_header", "No header").workspace.table) == 601
    assert_intact(worked.set("read_header", "Automatic"))
    assert worked.upload("upload", "empty.csv", b"").at.error
    assert_intact(worked)
    assert not worked.click("dismiss").at.error
    assert worked.upload("upload", "other.csv", as_csv(hostile())).workspace.target != "plan"
    assert_intact(worked.click("go_back"))
    assert_intact(worked.click("sample_spect").click("go_back"))


def test_names_reach_the_report_and_the_findings_file_and_outlast_a_new_search(worked):
    worked.search(top=5).open("export")
    assert pd.read_csv(io.BytesIO(worked.download("download_findings")))["name"][0] == "mine"
    report = worked.download("download_report")
    assert (
        re.search(r"\bmine\b", re.sub(r"(?s)<script.*?</script>", "", report))
        and "feature_1" not in report
    )


def test_a_search_that_fails_leaves_the_last_results(visitor):
    visitor.load(customers(), "age").search(max_order=1).search(score="coefficient")
    assert "“Score: Paper's coefficient” needs classes" in visitor.text
    assert "results from before" in visitor.text and "Finished in" in visitor.text


def test_a_changed_setting_marks_the_results_on_every_page(visitor):
    visitor.load(customers(), "left").search().set("max_order", 1)
    assert all("a setting has changed" in visitor.open(page).text for page in ("export", "search"))
    assert "stale" not in visitor.set("max_order", "").text


def test_a_search_is_marked_when_its_target_changes_and_when_it_is_stopped(visitor):
    under_way(visitor, selection="distinct").open("data").set("target", "c5").open("search")
    assert visitor.workspace.jobs[searching.JOB].running and "stale" in visitor.text
    visitor.click("stop_search").finish("search")
    assert "Stopped early" in visitor.open("export").text


@pytest.mark.parametrize("button", ["defaults", "reset"])
def test_the_papers_options_on_a_numeric_target_leave_a_way_on(visitor, button):
    visitor.load(customers(), "age").click("paper").open("search")
    assert "needs classes" in visitor.text
    assert visitor.click(button).click("search").finish("search").found.target == "age"


def test_an_address_that_is_no_longer_kept_is_explained_once(visit):
    late = visit("from-before-the-restart")
    assert "no longer kept" in late.text and "no longer kept" not in late.run().text


def test_dates_show_no_midnight_and_one_row_is_one_row(visitor):
    table = pd.DataFrame({"when": [date(2024, 1, 31)], "y": [1]})
    visitor.upload("upload", "one.csv", as_csv(table))
    assert visitor.table("Preview")["when"].tolist() == ["2024-01-31"]
    assert "1 row and 2 columns" in visitor.text
