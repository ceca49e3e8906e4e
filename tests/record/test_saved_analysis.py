"""An analysis that is saved and opened again shows the same, and holds nothing else."""

import json
import os
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import CorrvizError, assess, col, discover, load_analysis, plots
from corrviz.cli.findings import print_findings
from corrviz.plots.panels import panels
from corrviz.record import Choices, NeedsTable, OwnRule, Source

N = 500


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (N, 3)), columns=["a", "b", "c"])
    inside = table.a & table.b
    table["arm"] = random.choice(["control", "coupon", "letter"], N)
    table["y"] = (random.random(N) < 0.1 + 0.8 * inside * (table.arm != "control")) * 1
    return table.assign(
        age=np.where(random.random(N) < 0.2, np.nan, random.integers(20, 70, N) + 30 * table.y),
        referrer=np.where(table.y & table.c, "walk-in", [f"p{i % 25}@mail.org" for i in range(N)]),
        who=[f"person-{i}" for i in range(N)],
        months=random.exponential(12 / (1 + 3 * inside)) + 0.01,
        cost=random.lognormal(3 + inside, 1.0),
        n=random.integers(1, 4, N),
        shop=np.arange(N) // 10,
        day=pd.to_datetime("2024-01-01") + pd.to_timedelta(inside, "D"),
    )


def search(table, target="y", **options):
    roles = [it for it in options.values() if isinstance(it, str) and it in table]
    columns = dict.fromkeys(["a", "b", "c", "age", "referrer", "who", target, *roles])
    return discover(table[list(columns)], target, **{"max_order": 2, "top": 2} | options)


def reopened(found):
    return load_analysis(found.to_json().encode())


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        {"holdout": 0.3, "bootstrap": 2},
        {"target": "cost", "weights": "n"},
        {"target": "n", "nominal": "n", "top": 1},
        {"target": "day", "top": 1},
        {"counts": "n", "groups": "shop", "top": 1},
        {"adjust_for": "c", "top": 1},
        {"treatment": "arm", "top": 1},
        {"duration": "months", "top": 1},
        {"duration": "months", "adjust_for": "age", "top": 1},
        {"compare": "c", "target": "cost"},
        {"exposure": "months", "top": 1},
        {"engine": "paper", "exclude": ["age", "referrer"], "top": 1},
    ],
    ids=str,
)
def test_a_reopened_analysis_shows_what_the_live_one_does(table, options, capsys):
    found = search(table, **options)
    again = reopened(found)
    assert len(found) and again.table is None
    frames = [it.to_frame() for it in (found, again)]
    if found.target == "day":  # a class that is a date comes back as its text
        frames[0]["positive"] = frames[0]["positive"].map(str)
    pd.testing.assert_frame_equal(*frames)
    assert (repr(again), again._repr_html_()) == (repr(found), found._repr_html_())
    assert again.report() == found.report()  # which holds every figure's data
    assert again.features == found.features
    printed = [print_findings(it) or capsys.readouterr().out for it in (found, again)]
    assert printed[0] == printed[1]
    if found.steps:
        assert plots.replay(again, 3).to_json() == plots.replay(found, 3).to_json()
    assert reopened(again).to_json() == again.to_json()
    checked = assess(found.table, found.target, again)
    assert [it.name for it in checked] == [it.name for it in found]
    if "holdout" not in options:
        assert [it.effect for it in checked] == pytest.approx([it.effect for it in found])


@pytest.mark.parametrize(
    "options",
    [{}, {"engine": "paper", "exclude": "age"}, {"target": "cost"}, {"duration": "months"}],
    ids=str,
)
def test_the_file_holds_no_value_that_no_view_shows(table, options):
    weights = np.random.default_rng(1).random(N) + 1
    text = search(table, weights=weights, max_order=1, top=1, **options).to_json()
    assert "@mail.org" not in text and "person-" not in text
    own = [str(value)[:9] in text for value in (*weights, *table.cost, *table.months)]
    assert sum(own) <= 12  # the quantiles of two box plots are some rows' values


def test_the_papers_steps_keep_the_values_that_findings_name(table):
    found = search(table, engine="paper", exclude="age", max_order=1, top=1)
    assert str(found[0].formula) == "referrer = walk-in"
    shown = list(map(str, reopened(found).conditions))
    assert len(shown) == len(found.steps[0].label) and "referrer = walk-in" in shown


def test_pictures_past_the_leading_findings_need_the_right_table(table):
    found = search(table, selection="all", top=20, holdout=0.2)
    again, searched = reopened(found), found.table
    assert list(panels(*again.explain("feature_12")))
    with pytest.raises(NeedsTable, match="needs the table"):
        plots.truth_table(again, name="feature_20")
    resaved = searched.astype(
        {"a": "int8", "b": float, "c": object, "age": "Float64", "referrer": "category"}
    ).assign(more=1)
    assert again.with_table(resaved).explain("feature_20")[1] == found.explain("feature_20")[1]
    assert plots.two_by_two(again, searched, "feature_20").data
    for other, fault in (
        (searched[:-1], "499 rows, not 500"),
        (searched.drop(columns="c"), "lacks 'c'"),
        (searched.assign(age=searched.age + 1), "other cells in 'age'"),
    ):
        with pytest.raises(CorrvizError, match=fault):
            again.with_table(other)


def test_later_changes_to_the_table_do_not_reach_the_analysis(table):
    given = table[["a", "b", "y"]].copy()
    found = discover(given, "y", max_order=2)
    given["a"] = 0
    assert reopened(pickle.loads(pickle.dumps(found))).differences(table) is None


@pytest.mark.thorough
def test_the_users_choices_come_back_and_shape_the_features(table):
    found = search(table)
    own = assess(found.table, "y", {"old": col("age") > 60})
    rules = (OwnRule("old", own[0].formula, found[0].formula),)
    choices = Choices(("feature_2", "old"), {"feature_2": "second"}, rules, own, {"tab": [1]})
    found = replace(found, choices=choices, source=Source("t.csv", reading={"separator": ";"}))
    again = reopened(found)
    assert replace(again.choices, own=None) == replace(choices, own=None)
    assert again.features.names == ["second", "old"] and again.report() == found.report()
    assert again.features.transform(table)["old"].tolist() == (table.age > 60).tolist()
    assert [it.name for it in assess(table, "y", again)] == ["second", "old"]


def test_damaged_and_newer_files_are_refused_plainly(table):
    text = search(table).to_json()
    document = json.loads(text)
    for broken, message in (
        (text[:-200], "not valid JSON"),
        (text.replace('"n_rows":500', '"n_rows":501'), "damaged or edited"),
        (json.dumps(document | {"analysis": None}), "damaged or edited"),
        (json.dumps(document | {"version": 2}), "newer corrviz"),
        (corrviz.FeatureSet({}).to_json(), "corrviz-features"),
    ):
        with pytest.raises(CorrvizError, match=message):
            load_analysis(broken.encode())
    assert len(load_analysis(json.dumps(document, indent=4).encode())) == 2


def test_a_write_that_is_cut_short_leaves_the_old_file(table, tmp_path, monkeypatch):
    path = tmp_path / "analysis.json"
    search(table, top=1).save(path)
    found = search(table)

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        found.save(path)
    assert len(load_analysis(path)) == 1 and os.listdir(tmp_path) == [path.name]
