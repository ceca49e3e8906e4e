"""The Learn page's values."""

import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from corrviz import load_model, load_sample
from corrviz.dashboard.learn import learning
from corrviz.plots.points import MOST_TERMS
from corrviz.studies.cross_validation import cross_validate
from corrviz.studies.learner_registry import LEARNERS

NAME = "<b>$x$</b>"


@pytest.fixture
def table():
    bits = np.random.default_rng(0).integers(0, 2, (120, 4))
    table = pd.DataFrame(bits, columns=[NAME, "b", "c", "d"])
    return table.assign(y=np.where(table[NAME] ^ table.b, "go", "stay"))


def compared(visitor, table, **choices):
    choices = {"learn_folds": 2, "learn_baselines": ["majority", "logistic"]} | choices
    return visitor.load(table, "y", **choices).open("learn").click("learn_start").finish("learn")


def frames(visitor):
    return [frame.value for frame in visitor.at.dataframe]


def test_it_says_what_to_do_first(visitor, table):
    assert "Data page" in visitor.open("learn").text
    assert "Press Compare" in visitor.load(table, "y").text
    assert "at least one learner" in visitor.set("learn_learners", []).click("learn_start").text


@pytest.mark.thorough
def test_a_parity_is_compared_read_saved_and_used_on_a_new_file(visitor, table):
    compared(visitor, table, learn_features=True, learn_learners=["formula", "low-degree"])
    assert visitor.metrics["Formula model"] == "100.0%"
    assert visitor.metrics["Better of the two"] == "Formula model"
    results, terms, helped = frames(visitor)
    assert results["Model"].tolist() == [
        "Formula model",
        "Low degree (LMN)",
        "Majority class",
        "Logistic regression",
    ]
    assert terms["Formula"].tolist() == ["To start with", f"{NAME} XOR b"]
    assert helped[["Model", "Verdict"]].values.tolist() == [["Logistic regression", "better"]]
    curve = visitor.figure("learn_curves")["data"][0]
    assert (curve["x"], curve["y"]) == ([1], [1])
    assert min(visitor.figure("learn_margins")["data"][0]["x"]) > 0
    ticks = visitor.figure("learn_scorecard")["layout"]["yaxis"]["ticktext"]
    assert ticks == ["To start with", "&lt;b&gt;&#36;x&#36;&lt;/b&gt; XOR b"]
    assert load_model(visitor.download("learn_save").encode()).score(table, table.y) == 1

    visitor.upload("learn_new_file", "new.2026.q1.csv", f"id,b,{NAME}\n007,1,0\n008,1,1\n".encode())
    visitor.open("data").open("learn")
    out = pd.read_csv(io.BytesIO(visitor.download("learn_download_csv")), dtype=str)
    assert out[["id", "prediction"]].values.tolist() == [["007", "go"], ["008", "stay"]]
    assert (
        "no column 'b'"
        in visitor.upload("learn_new_file", "x.csv", f"{NAME},c\n1,0\n".encode()).text
    )

    assert len(frames(visitor.set("learn_model", "Low degree (LMN)"))[1]) == 1 + 4 + 6
    assert "stale" not in visitor.text and "stale" in visitor.set("learn_folds", 3).text
    assert "stale" not in visitor.set("learn_folds", 2).text
    assert "stale" in visitor.load(table[:100], "y").text


@pytest.mark.thorough
def test_the_model_is_offered_in_whole_points_as_sql_and_with_reasons(visitor, table):
    compared(visitor, table).set("learn_whole", True)
    assert visitor.table("Totals")["Prediction"].tolist() == ["go", "stay"]  # points are for "stay"
    assert all(cell.lstrip("+-").isdecimal() for cell in frames(visitor)[2]["Points"])
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("new_rows", database, index=False)
        visitor.set("sql_schema", "main").set("sql_keep", ["d"])
        query = visitor.download("learn_sql")
        predicted = pd.read_sql(query, database)
    assert '"main"."new_rows"' in query.replace("`", '"')
    assert predicted[["d", "prediction"]].values.tolist() == table[["d", "y"]].values.tolist()
    assert "A total of 0 or more predicts stay" in visitor.text
    visitor.upload("learn_new_file", "new.csv", f"b,{NAME}\n1,0\n".encode())
    out = pd.read_csv(io.BytesIO(visitor.set("learn_reasons", True).download("learn_download_csv")))
    assert out[["prediction", "reason_1"]].values.tolist() == [["go", f"{NAME} XOR b"]]
    assert out["points_1"].dtype.kind == "i" and "on the card" in visitor.text


def test_the_sql_says_which_numbers_to_convert(visitor, table):
    table = table.assign(fee=np.where(table.y == "go", "$2,062.15", "$15.00"))
    assert "'fee' holds more than plain numbers" in compared(visitor, table).text.replace("\\", "")


@pytest.mark.thorough
def test_every_learners_chart_shows_the_points_of_its_table(visitor):
    spect = load_sample("spect").iloc[:, -9:].rename(columns={"OVERALL_DIAGNOSIS": "y"})
    compared(visitor, spect, learn_learners=list(LEARNERS), learn_baselines=[], learn_rounds=20)
    for title in LEARNERS.values():
        start, *bars = visitor.set("learn_model", title).figure("learn_scorecard")["data"]
        drawn = [
            row for bar in bars for row in zip(bar["hovertext"], bar["text"], bar["x"], strict=True)
        ]
        first, *listed = frames(visitor)[1].values.tolist()[: 1 + MOST_TERMS]
        assert start["text"][0].strip() == first[1]
        assert sorted([formula, text] for formula, text, _ in drawn) == sorted(listed)
        assert [x for *_, x in drawn] == pytest.approx([float(t) for _, t, _ in drawn], abs=1e-3)
        assert not any("constant" in formula for formula, _ in listed)


def test_a_saved_model_predicts_without_a_comparison(visitor, table):
    from corrviz import FormulaClassifier

    saved = FormulaClassifier().fit(table.drop(columns="y"), table.y).to_json().encode()
    visitor.open("learn")
    visitor.upload("learn_new_file", "new.csv", table.to_csv(index=False).encode())
    assert "not valid JSON" in visitor.upload("learn_saved_model", "m.json", b"{").text
    (preview,) = frames(visitor.upload("learn_saved_model", "m.json", saved))
    assert preview["prediction"].tolist() == table.y.tolist()


@pytest.mark.thorough
def test_a_numeric_target_and_many_classes(visitor, table):
    compared(visitor, table.assign(y=10 * table.b + table.c))
    assert visitor.metrics["Formula model"] == "1.000"
    assert frames(visitor)[1]["Points"].astype(float).round(2).tolist() == [0, 10, 1]
    compared(visitor, table.assign(y=np.select([table.b == 1, table.c == 1], ["p", "q"], "r")))
    assert visitor.figure("learn_scorecard")["layout"]["xaxis"]["ticktext"] == ["p", "q", "r"]


def test_counts_weights_and_groups_reach_the_comparison(visitor, table):
    # 60% of the rows say "go", but "stay" weighs more once counts and weights are multiplied.
    table = table.assign(y=np.where(table.index % 5 < 3, "go", "stay"), who=table.index // 5)
    table = table.assign(n=np.where(table.y == "go", 1, 2), w=np.where(table.y == "go", 1, 3))
    compared(visitor, table, counts="n", weights="w", groups="who", treatment="c")
    assert frames(visitor)[0].set_index("Model")["Accuracy"]["Majority class"] == "80.0% ±0.0"
    assert "168 rows" in visitor.text and "ordinary inputs here" in visitor.text


@pytest.mark.thorough
def test_features_are_tried_after_a_search_within_a_capacity(visitor, table):
    choices = {"learn_folds": 2, "learn_baselines": ["logistic"], "learn_features": True}
    visitor.load(table, "y", capacity=0.3, **choices).search()
    visitor.open("learn").click("learn_start").finish("learn")
    assert frames(visitor)[-1]["With"].tolist() == ["100.0% ±0.0"]


def test_stop_ends_a_long_run(visitor, table):
    visitor.load(table, "y", learn_folds=20, learn_repeats=30).open("learn").click("learn_start")
    assert "Stopped" in visitor.click("stop_learn").finish("learn").text


@pytest.mark.thorough
@pytest.mark.parametrize(("fits", "said"), [(1, "results from before"), (6, "the run before")])
def test_stopping_a_second_comparison_keeps_the_model(visitor, table, monkeypatch, fits, said):
    saved = compared(visitor, table).download("learn_save")

    def stopped(data, plan, progress):
        reports = iter(range(1, 99))

        def report(*status):
            if next(reports) == fits:
                progress.__self__.stop()
            return progress(*status)

        return cross_validate(data, plan, progress=report)

    monkeypatch.setattr(learning, "cross_validate", stopped)
    visitor.set("learn_folds", 3).click("learn_start").finish("learn")
    assert visitor.download("learn_save") == saved and said in visitor.text
