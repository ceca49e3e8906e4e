import re
import time

import pytest

import corrviz
from corrviz.dashboard.search import live, player
from corrviz.views import replay
from tests.dashboard.tables import customers, endless
from tests.dashboard.visitor import PATIENCE


def under_way(visitor, **choices):
    """Start a search that cannot end, and wait until it has something to show."""
    visitor.load(endless(), "y", effort="Until proven", top=1000, **choices)
    job = visitor.open("search").click("search").workspace.jobs["search"]
    deadline = time.monotonic() + PATIENCE
    while not (job.partial and job.partial.tree and job.partial.findings):
        assert job.running and time.monotonic() < deadline, job.error
        time.sleep(0.02)
    return visitor.run()


def test_the_preset_reaches_spects_or_of_eight_in_two_clicks(visitor):
    visitor.click("paper").click("search").finish("search")
    assert "1. F7 OR F10 OR F13 OR F16 OR F17 OR F20 OR F21 OR F22:" in visitor.text
    first = visitor.found.findings[0]
    assert first.proven and first.score == pytest.approx(201 / 267)
    # It set only controls that the user can see and change.
    assert visitor.at.selectbox(key="score").value == "coefficient"
    assert visitor.at.selectbox(key="selection").value == "distinct"
    assert visitor.at.toggle(key="negation").value is False
    assert visitor.open("encoding").at.selectbox(key="encoding_default").value == "paper"


def test_the_preset_keeps_a_table_that_is_loaded(visitor):
    visitor.load(customers(), "left").click("paper")
    assert visitor.workspace.target == "left"
    assert visitor.at.selectbox(key="score").value == "coefficient"


def test_the_controls_give_what_the_library_gives(visitor):
    visitor.load(customers(), "left").open("search")
    chosen = {"max_order": 2, "score": "phi", "top": 4, "selection": "distinct", "negation": False}
    for key, value in (chosen | {"types": ["and"], "min_support": 10.0}).items():
        visitor.set(key, value)
    visitor.click("search").finish("search")
    expected = corrviz.discover(customers(), "left", types="and", min_support=0.1, **chosen)
    assert visitor.found.findings == expected.findings
    visitor.set(player.STEP, replay.n_steps(visitor.found) - 1)
    assert "**AND**: :green[:material/check:] all checked" in visitor.text


@pytest.mark.thorough
@pytest.mark.parametrize("choices", [{"selection": "distinct"}, {"engine": "paper"}])
def test_a_running_search_shows_its_tree_and_stop_keeps_the_best(visitor, choices, monkeypatch):
    monkeypatch.setattr(live, "TREE_AFTER", 0)
    under_way(visitor, **choices)
    assert [button.label for button in visitor.at.button] == ["Stop"]
    [labels] = [it["text"] for it in visitor.figure("tree")["data"] if it.get("name") == "labels"]
    assert any(re.search(r"c\d+", label) for label in labels)
    so_far = max(map(float, re.findall(r"[+-](\d\.\d{3})  ", visitor.text)))

    visitor.click("stop_search").finish("search")
    assert visitor.found.stopped and not visitor.found.exact
    assert abs(visitor.found.findings[0].score) >= so_far - 1e-3
    assert "with the best so far" in visitor.text


def test_a_bad_combination_is_explained_and_costs_no_results(visitor):
    found = visitor.load(customers(), "left").search().found
    visitor.set("types", []).click("search")
    assert "at least one" in visitor.text and visitor.found is found
    visitor.set("types", ["or"]).set("engine", "paper").set("score", "phi").click("search")
    assert "“Score: Correlation”" in visitor.text and visitor.found is found


@pytest.mark.thorough
@pytest.mark.parametrize("choices", [{}, {"engine": "paper", "encoding": "paper", "top": 3}])
def test_the_replay_steps_scrubs_plays_and_pauses(visitor, monkeypatch, choices):
    found = visitor.load(customers(), "left").search(**choices).found

    def shows(number):
        now = replay.moment(found, number)
        assert f"Step {number} of {replay.n_steps(found)}. " in visitor.text
        assert now.stage in visitor.text and "The replay holds" in visitor.text

    shows(1)
    visitor.click("step").click("step").click("back")
    shows(2)
    visitor.set(player.STEP, 5)
    shows(5)
    now = replay.moment(found, 5)
    visitor.workspace.choices[player.NODE] = 5, len(now.tree) - 1
    assert replay.details(found, now, len(now.tree) - 1)[-1] in visitor.run().text
    monkeypatch.setattr(player, "SECONDS_PER_STEP", 1e-9)
    playing_from = visitor.click("play").workspace.choices[player.STEP]
    visitor.run()
    shows(playing_from + 1)
    visitor.click("pause").run()
    shows(playing_from + 1)


def test_a_checklist_is_one_more_choice_of_type(visitor):
    table = endless(600, 7).drop(columns="y")
    visitor.load(table.assign(y=table.iloc[:, :5].sum(axis=1) >= 3), "y").open("search")
    assert visitor.at.pills(key="types").options == ["OR", "AND", "XOR", "m of n", "OR of ANDs"]
    visitor.set("types", ["or", "m_of_n", "or_of_ands"]).set("effort", "Quick")
    assert "1. at least 3 of (c0, c1, c2, c3, c4)" in visitor.click("search").finish("search").text
    assert visitor.open("export").table("The new columns")["feature_1"].any()


def test_a_running_search_says_how_far_each_type_is_checked(visitor):
    under_way(visitor, selection="distinct")
    assert re.search(r"\*\*XOR\*\*: .*; .* could score up to \d\.\d{3}", visitor.text)
    assert "99.9%" not in visitor.text + str(visitor.metrics)
