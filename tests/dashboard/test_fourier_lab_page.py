import pytest

from corrviz.dashboard.lab import algorithms, parities
from corrviz.studies.lab import ALGORITHMS, SET_PROBLEMS
from corrviz.studies.weak_learners import compare_weak_learners


@pytest.fixture
def lab(visitor):
    return visitor.open("fourier_lab")


def rows_shown(lab):
    stages = [t for t in lab.figure("butterfly")["data"] if t.get("name", "").startswith("Stage")]
    return [[int(cell) for cell in stage["text"]] for stage in stages if "text" in stage]


def test_stepping_through_the_transform_of_a_majority(lab):
    assert rows_shown(lab) == [[-1, -1, -1, 1, -1, 1, 1, 1]]
    for _ in range(3):
        lab.click("lab_stage_next")
    assert rows_shown(lab)[-1] == [0, -4, -4, 0, -4, 0, 0, 4]
    assert lab.at.button(key="lab_stage_next").disabled
    assert lab.figure("terms")["data"][0]["y"] == [-0.5, -0.5, -0.5, 0.5]
    assert lab.metrics["Sum of squares (Parseval)"] == "1"
    assert lab.metrics["Difference from the definition"] == "0"
    assert len(rows_shown(lab.set("lab_text", "0110"))) == 3  # the stage gives way


def test_picking_and_typing_follow_each_other(lab):
    lab.set("lab_pick", "Parity of 4")
    assert lab.at.text_input(key="lab_text").value == "x1 XOR x2 XOR x3 XOR x4"
    assert lab.figure("energy")["data"][0]["y"] == [0, 0, 0, 0, 1]
    lab.set("lab_text", "rain and not hat")
    assert lab.at.selectbox(key="lab_pick").value is None
    assert lab.figure("influence")["data"][0]["x"] == ["hat", "rain"]


def test_a_mistyped_or_long_function_gets_a_message(lab):
    assert "found '*'" in lab.set("lab_text", "x1 * x2").text
    assert "up to 10 inputs" in lab.set("lab_text", "x1 | x30").text


def test_rebuilding_term_by_term(lab):
    lab.set("lab_view", "Rebuild")
    assert lab.metrics["Inputs with the wrong sign"] == "2 of 8" and "f ≈ -0.5 χ(x1)" in lab.text
    lab.set("lab_terms", 3)
    assert lab.metrics["Inputs with the wrong sign"] == "0 of 8"
    assert lab.metrics["Energy captured"] == "75.0%"


def test_the_newest_of_many_terms_stays_in_view(lab):
    lab.set("lab_view", "Rebuild").set("lab_pick", "OR of 4").set("lab_terms", 16)
    assert lab.at.code[0].value.endswith("+ ... - 0.125 χ(x1, x2, x3, x4)")


def test_a_half_typed_function_blocks_only_the_views_that_use_it(lab):
    assert "ends too soon" in lab.set("lab_text", "x1 AND").text
    for view in ("Who wins where", "Noisy parities"):
        assert not lab.set("lab_view", view).at.error and lab.at.button
    assert "ends too soon" in lab.set("lab_view", "Weak learners").text
    assert not lab.set("lab_data", "spect").at.error and lab.at.button(key="lab_boost")


def test_stopped_weak_learners_are_marked_as_partial(lab, monkeypatch):
    def stop_before_the_trees(split, *, report, **options):
        def stopping(text, fraction):
            return "trees" in text and (report.__self__.stop() or True)

        return compare_weak_learners(split, report=stopping, **options)

    monkeypatch.setattr(algorithms, "compare_weak_learners", stop_before_the_trees)
    lab.set("lab_view", "Weak learners").set("lab_rounds", 25).click("lab_boost").finish("lab_weak")
    assert list(lab.at.table[0].value)[2:] == ["Stumps"] and "partial" in lab.text


def test_three_methods_for_a_noisy_parity(lab, monkeypatch):
    monkeypatch.setattr(parities, "_INPUTS", (12, 24))
    monkeypatch.setattr(parities, "_NOISES", (0.0, 0.1))
    lab.set("lab_view", "Noisy parities").click("lab_run_parities").finish("lab_parities")
    valiant, brute_force, meeting = lab.figure("parity_n_inputs")["data"]
    assert valiant["x"] == [12, 24] and valiant["y"][1] > brute_force["y"][1] > meeting["y"][1]
    assert "least in 0 of 4" in lab.text


def test_noise_and_sample_size_move_the_estimates(lab):
    lab.set("lab_view", "Noise and samples").set("lab_flipped", 25).set("lab_drawn", 100_000)
    _, shrunk, estimated = lab.figure("estimates")["data"]
    assert shrunk["y"] == [0, -0.25, -0.25, -0.25, 0, 0, 0, 0.25]
    assert estimated["y"] == pytest.approx(shrunk["y"], abs=0.013)  # 4 standard errors
    assert lab.click("lab_draw").figure("estimates")["data"][2]["y"] != estimated["y"]


@pytest.mark.thorough
def test_the_set_problems_and_opening_one(lab):
    lab.set("lab_view", "Who wins where").click("lab_run_set_problems").finish("lab_set_problems")
    board = lab.figure("scoreboard")["data"][0]
    assert (board["x"], board["y"]) == (list(ALGORITHMS), list(SET_PROBLEMS))

    lab.click("lab_open_1").finish("lab_comparison")
    errors = lab.figure("comparison")["data"][0]["x"]
    assert [f"{error:.1%}" for error in errors] == board["text"][1]
    assert errors[0] > 0.4 and errors[1:] == [0, 0, 0]
    assert "stale" not in lab.text
    assert "stale" in lab.set("lab_degree", 3).text


@pytest.mark.thorough
def test_seven_properties_of_three_weak_learners(lab):
    lab.set("lab_view", "Weak learners").set("lab_pick", "Parity of 4").set("lab_order", 4)
    lab.set("lab_rounds", 25).set("lab_weak_noise", 0).click("lab_boost").finish("lab_weak")
    table = lab.at.table[0].value
    assert table.shape == (7, 5)
    assert table.loc["Richness", "Parities up to 4"] == "0.0% / 0.0%"
    assert table.loc["Coverage", "Parities up to 4"] == "20%"
    assert lab.figure("test_errors")["data"][0]["y"][-1] > 0.4

    assert "stale" not in lab.text and "stale" in lab.set("lab_weak_noise", 5).text

    lab.set("lab_data", "heart_statlog").click("lab_boost").finish("lab_weak")
    assert [len(curve["y"]) for curve in lab.figure("errors")["data"]] == [25] * 3


@pytest.mark.thorough
@pytest.mark.parametrize(("text", "terms"), [("x1", 1), ("a & ~a", 1), ("x1 & x10", 4)])
def test_the_smallest_and_largest_functions(lab, text, terms):
    lab.set("lab_text", text).click("lab_stage_next")
    assert len(lab.figure("terms")["data"][0]["y"]) == terms
    assert lab.set("lab_view", "Rebuild").metrics["Terms"] == f"1 of {terms}"
    assert float(lab.set("lab_view", "Noise and samples").metrics["Error measured"]) < 0.2
    lab.set("lab_view", "Four algorithms").set("lab_n_inputs", 1).set("lab_queries", 2000)
    assert (
        lab.click("lab_run").finish("lab_comparison").figure("comparison")["data"][0]["x"]
        == [0] * 4
    )
