import pandas as pd
import pytest

from corrviz.dashboard import scaling as scaling_view
from corrviz.plots import growth
from corrviz.studies import scaling
from tests.dashboard.tables import HOSTILE, endless, hostile


def trace(figure, name):
    [found] = [trace for trace in figure["data"] if trace["name"].startswith(name)]
    return found


@pytest.mark.thorough
def test_the_papers_tables_stand_beside_the_published_counts(visitor):
    visitor.open("scaling")
    assert "Press Measure" in visitor.text
    visitor.click("measure_samples").finish("scaling_samples")

    chess = visitor.at.dataframe[0].value.set_index("Table").loc["Chess"]
    assert chess["Nodes here"] == chess["Nodes published"] == "209"
    assert chess["Transform here"].startswith("about")
    measured = trace(visitor.figure("figure_4"), "Measured")
    power, _ = scaling.fit_growth(measured["x"], measured["y"])
    assert visitor.metrics["Exponent of the power law"] == f"{power.rate:.1f}"
    assert visitor.metrics["Published exponent"] == "1.9"
    assert len(measured["x"]) == len(trace(visitor.figure("figure_4"), "Published")["x"]) == 9

    table = visitor.set("lab_scaling_wanted", 1000).at.dataframe[0].value.set_index("Table")
    assert table.loc["Chess", "Nodes here"] == "2,010" and table.loc["Pima", "Nodes here"] == ""


@pytest.mark.thorough
def test_a_sample_needs_no_table_loaded(visitor):
    visitor.open("scaling").set("lab_scaling_view", "One table").set("scaling_table", "chess")
    visitor.click("measure_table").finish("scaling_table")
    assert trace(visitor.figure("by_inputs"), "Measured")["y"][-1] == 209
    assert trace(visitor.figure("by_rows"), "Measured")["x"][-1] == 3196
    assert trace(visitor.figure("by_wanted"), "Measured")["y"][-1] == 2010
    by_rows = trace(visitor.figure("by_rows"), "Measured")
    fewest = f"{by_rows['y'][0]:,} nodes on {by_rows['x'][0]} rows"
    assert f"The search took {fewest}, and 209 nodes on 3,196 rows." in visitor.text
    assert "stale" not in visitor.text and "stale" in visitor.set("scaling_types", "OR").text


def test_a_stopped_sweep_says_that_it_is_partial(visitor, monkeypatch):
    def stop_after_one(sizes, known):
        visitor.workspace.jobs["scaling_table"].stop()
        return dict.fromkeys(sizes, 0.001)

    monkeypatch.setattr(scaling, "walsh_seconds", stop_after_one)
    visitor.open("scaling").set("lab_scaling_view", "One table")
    visitor.click("measure_table").finish("scaling_table")
    assert len(trace(visitor.figure("by_inputs"), "Measured")["x"]) == 1
    assert "these results are partial" in visitor.text


def test_the_users_own_table(visitor):
    visitor.load(hostile(), HOSTILE[2], name="*a* <b>.csv").open("scaling")
    visitor.set("lab_scaling_view", "One table").click("measure_table").finish("scaling_table")
    assert "*a* <b>.csv, XOR: the best of 2 conditions took 2 nodes" in visitor.text


def test_a_search_that_outgrows_its_allowance_is_marked(visitor, monkeypatch):
    monkeypatch.setitem(scaling_view._EFFORTS, "About 1 s", 1e8)
    visitor.load(endless(60, 200), "y").open("scaling").set("lab_scaling_view", "One table")
    visitor.click("measure_table").finish("scaling_table")
    assert "had not finished" in visitor.text
    *finished, last = trace(visitor.figure("by_inputs"), "Measured")["marker"]["symbol"]
    assert set(finished) == {"circle"} != {last}


def test_one_condition_and_a_numeric_target(visitor):
    visitor.load(pd.DataFrame({"a": [0, 0, 1, 1], "y": [1.5, 2, 7, 9]}), "y").open("scaling")
    visitor.set("lab_scaling_view", "One table").set("scaling_types", "All three")
    visitor.click("measure_table").finish("scaling_table")
    assert trace(visitor.figure("by_wanted"), "Measured")["x"] == [1, 3] and not visitor.metrics


def test_a_flat_curve_has_an_exponent_of_plain_zero():
    runs = [scaling.Measurement(n, 100, 1, 1000 - n, 0.1, True) for n in (2, 4, 8, 16)]
    names = [trace.name for trace in growth.nodes_against_inputs(runs).data]
    assert "Power law n<sup>0.0</sup>" in names
