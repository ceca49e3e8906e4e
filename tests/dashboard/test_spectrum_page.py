import numpy as np
import pandas as pd
import pytest

from corrviz import load_sample
from corrviz.plots.theme import literal
from tests.dashboard.tables import HOSTILE, endless, hostile


def measure(visitor):
    return visitor.click("measure_spectrum").finish("spectrum")


def test_with_nothing_loaded_it_says_what_to_do(visitor):
    assert "Data page" in visitor.open("spectrum").text


@pytest.mark.thorough
def test_spect_has_a_whole_spectrum_led_by_the_or_of_eight(visitor):
    visitor.load(load_sample("spect"), "OVERALL_DIAGNOSIS").open("spectrum")
    measure(visitor.set("spectrum_score", "coefficient"))

    assert "The whole spectrum" in visitor.text
    assert visitor.metrics["Strongest OR"] == f"{201 / 267:.3f}"
    assert visitor.metrics["Strongest XOR"] == f"{-157 / 267:.3f}"
    assert visitor.text.count("it goes against OVERALL_DIAGNOSIS") == 1
    ors, _, _ = visitor.figure("by_rank")["data"]
    assert ors["x"][-1] == 2**22 and ors["y"] == sorted(ors["y"], reverse=True)
    best = visitor.figure("by_order")["data"][0]
    assert best["x"][np.argmax(best["y"])] == 8
    levels = [shape["y0"] for shape in visitor.figure("by_rank")["layout"]["shapes"]]
    assert len(levels) == 3 and 157 / 267 - 1e-9 <= levels[0] < 201 / 267
    totals = [sum(trace["y"]) for trace in visitor.figure("energy")["data"]]
    assert totals == pytest.approx([1, 1, 1])
    first = visitor.at.dataframe[0].value.iloc[0]
    assert first["Formula"] == "F7 OR F10 OR F13 OR F16 OR F17 OR F20 OR F21 OR F22"


@pytest.mark.thorough
def test_a_wide_table_gets_the_top_of_each_type_and_goes_stale(visitor):
    visitor.load(endless(300, 30), "y").open("spectrum")
    measure(visitor.set("spectrum_top", 20).set("spectrum_order", 2))
    assert "The top 20 of each type" in visitor.text and "466 formulas" in visitor.text
    assert visitor.at.dataframe[0].value.iloc[0]["Formula"] == "c0 AND c1"
    assert set(visitor.figure("influence")["layout"]["yaxis"]["ticktext"][:2]) == {"c0", "c1"}
    assert "stale" not in visitor.text and "stale" in visitor.set("spectrum_order", 3).text
    assert "stale" not in visitor.set("spectrum_order", 2).text
    assert "stale" in visitor.load(hostile(), HOSTILE[2]).text


def test_under_a_treatment_it_says_that_the_effect_was_scored(visitor):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 4)), columns=list("abcy"))
    measure(visitor.load(table, "y", treatment="c").open("spectrum"))
    assert "the effect of c = 1 against c = 0 on y" in visitor.text


def test_names_that_look_like_markup_appear_as_typed(visitor):
    measure(visitor.load(hostile(), HOSTILE[2]).open("spectrum"))
    assert HOSTILE[2] in visitor.text and visitor.metrics["Strongest XOR"].lstrip("-") == "1.000"
    ticks = visitor.figure("influence")["layout"]["yaxis"]["ticktext"]
    assert set(ticks) == {literal(name) for name in HOSTILE[:2]}
    assert "<b>" not in "".join(visitor.figure("by_rank")["data"][2]["hovertext"])


@pytest.mark.thorough
def test_many_classes_and_numbers(visitor):
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 9, "b": [0, 1, 0, 1] * 9})
    visitor.load(table.assign(y=["one", "two", "two", "six"] * 9), "y").open("spectrum")
    measure(visitor.set("spectrum_class", "two"))
    assert visitor.metrics["Strongest XOR"] == "1.000" != visitor.metrics["Strongest AND"]
    measure(visitor.load(table.assign(y=4 * table.a + table.b), "y"))
    assert visitor.at.dataframe[0].value.iloc[0]["Formula"] == "a"


def test_tags_are_part_of_the_spectrum(visitor):
    tags = [f"t{row % 70};u{row % 5}" for row in range(700)]
    table = pd.DataFrame({"tags": tags, "a": np.arange(700) % 2, "y": np.arange(700) % 5 == 3})
    visitor.load(table, "y", encoding={"tags": "tags"}).open("spectrum")
    assert visitor.workspace.problem().encoded.rare is not None
    measure(visitor.set("spectrum_top", 20).set("spectrum_order", 1))
    assert visitor.at.dataframe[0].value.iloc[0]["Formula"] == "tags has u3"


def test_one_condition_that_says_nothing(visitor):
    table = pd.DataFrame({"a": [0, 0, 1, 1], "y": [0, 1, 0, 1]})
    measure(visitor.load(table, "y").open("spectrum"))
    assert set(visitor.metrics.values()) == {"0.000"} and "0 above the chance" in visitor.text
