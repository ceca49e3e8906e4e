"""Saving an analysis with the user's choices, and opening it with or without its table."""

import io

import pandas as pd
import pytest

import corrviz
from corrviz.dashboard.findings import own_rules
from corrviz.formula import as_formula
from tests.dashboard.tables import as_csv, at_risk, customers, experiment
from tests.designs.test_capacity import machines
from tests.designs.test_compare import sales
from tests.designs.test_exposure import policies

PAGES = ("data", "encoding", "search", "findings", "export", "spectrum", "scaling", "learn")
REGULAR = as_formula(corrviz.col("visits") > 2)


def save(visitor):
    return visitor.open("export").download("save_analysis").encode()


@pytest.fixture
def first(visit):
    """Has changed an encoding and an option, named and dropped findings, and edited a rule."""
    visitor = visit().load(customers(), "left", encoding={"age": "cuts:45"}, exclude=["country"])
    visitor.search(selection="distinct", top=3, effort="Quick")
    own_rules.keep(visitor.workspace, "regular", REGULAR, visitor.found[0].formula)
    return visitor.open("export").edit("picked", {0: {"Column name": "risk"}, 1: {"Use": False}})


@pytest.mark.thorough
def test_without_its_table_it_shows_and_exports_the_same_and_asks_for_rows(first, visit):
    saved = save(first)
    assert corrviz.load_analysis(saved).features.names == ["risk", "feature_3", "regular"]
    assert b"00017" not in saved
    later = visit().upload("upload", "saved.json", saved)
    for page in PAGES:
        assert not later.open(page).at.error and "stale" not in later.text
    assert "the table that was searched, table.csv" in later.open("encoding").text
    assert later.open("export").table("picked").equals(first.table("picked"))
    for key in ("download_json", "download_sql", "download_python", "download_findings"):
        assert later.download(key) == first.download(key)
    assert "visits &gt; 2" in later.download("download_report")
    assert later.at.code[-2].value == first.at.code[-2].value  # the command
    assert corrviz.load_analysis(save(later)).features == corrviz.load_analysis(saved).features
    assert later.open("findings").table("ranked").equals(first.open("findings").table("ranked"))
    assert later.figure("effects") == first.figure("effects")
    later.set("findings_view", "Your own rules")
    assert later.at.dataframe[0].value["Evidence"].tolist() == ["not tested"]


@pytest.mark.thorough
def test_another_table_is_noticed_and_its_own_brings_back_every_choice(first, visit):
    later = visit().upload("upload", "saved.json", save(first))
    later.open("export").edit("picked", {2: {"Column name": "third"}}).open("data")
    later.upload("upload", "table.csv", as_csv(customers(seed=1)))
    assert "table.csv is not the table of saved.json" in later.text
    assert "stale" in later.open("export").text

    later.upload("upload_searched", "again.csv", as_csv(customers(), sep=";"))
    assert "with its table" in later.text and "stale" not in later.text
    assert later.workspace.data_options() == first.workspace.data_options()
    added = pd.read_csv(io.BytesIO(later.download("download_csv")), sep=";").iloc[:, 6:]
    assert list(added) == ["risk", "third", "regular"]
    assert added["risk"].tolist() == at_risk(customers()).tolist()
    assert later.open("search").at.selectbox(key="effort").value == "Quick"
    assert later.search().found.to_frame().equals(first.found.to_frame())


@pytest.mark.thorough
def test_a_table_that_is_at_hand_is_used_and_read_as_it_was(visit):
    data = b"a title,of,sorts,x,y,z\n" + as_csv(customers())
    first = visit().upload("upload", "titled.csv", data).set("read_header", "Line 2")
    saved = save(first.set("target", "left").search(top=1))
    later = visit().upload("upload", "titled.csv", data).set("read_header", "Line 1")
    later.upload("upload", "saved.json", saved)
    assert later.workspace.source.read_options == {"header": 2}
    assert len(later.open("findings").table("Matching rows")) == at_risk(customers()).sum()


def test_a_sample_comes_with_its_analysis(visit):
    saved = save(visit().click("sample_spect").search(max_order=1, top=1))
    assert len(visit().upload("upload", "saved.json", saved).workspace.table) == 267


def test_answers_are_saved_and_can_still_be_changed(visit):
    first = visit().load(experiment(), "bought", treatment="arm")
    first.set("question_0", "A").search(top=1)
    later = visit().upload("upload", "saved.json", save(first))
    later.upload("upload", "table.csv", as_csv(experiment()))
    assert later.at.selectbox(key="answered_0").value == "A"
    assert "stale" in later.set("answered_0", "B").open("findings").text


def test_rules_alone_can_be_saved_and_remember_their_question(visit):
    first = visit().load(customers(), "left", positive="no")
    own_rules.keep(first.workspace, "regular", REGULAR, None)
    saved = save(first)
    assert corrviz.assess(customers(), "left", corrviz.load_analysis(saved))[0].positive == "no"
    later = visit().upload("upload", "saved.json", saved).open("export")
    assert later.table("picked")["Column name"].tolist() == ["regular"]
    later.upload("upload_searched", "table.csv", as_csv(customers()))
    assert own_rules.kept(later.workspace) == {"regular": REGULAR}


def test_an_analysis_from_python_opens_and_a_damaged_one_costs_nothing(visitor):
    saved = corrviz.discover(customers(), "plan", max_order=1, top=1).to_json().encode()
    visitor.load(customers(), "left").upload("upload", "saved.json", saved[:-40])
    assert "saved" in visitor.at.error[0].value and visitor.workspace.target == "left"
    visitor.upload("upload", "saved.json", saved)
    assert visitor.open("findings").table("ranked")["Class"].nunique() == 3


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("table", "target", "asked", "rule"),
    [
        (policies(ratio=3, n=800), "y", {"exposure": "years"}, corrviz.col("a") == 1),
        (sales("rate", n=1500), "y", {"compare": "year"}, corrviz.col("region") == "south"),
        (machines(600), "fails", {"capacity": 0.09}, corrviz.col("wear") > 240),
    ],
    ids=["exposure", "compare", "capacity"],
)
def test_a_further_question_comes_back_with_its_rules(visit, table, target, asked, rule):
    first = visit().load(table, target, **asked).search(max_order=2)
    own_rules.keep(first.workspace, "mine", as_formula(rule), None)
    later = visit().upload("upload", "saved.json", save(first)).open("export")
    assert not later.at.error and later.table("picked").equals(first.table("picked"))
    assert later.table("picked")["Column name"].iloc[-1] == "mine"
    later.upload("upload_searched", "table.csv", as_csv(table))
    assert "stale" not in later.text and later.download("download_csv") == first.download(
        "download_csv"
    )
    assert later.open("data").at.selectbox(key="goal").value in asked
