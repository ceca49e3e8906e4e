import numpy as np
import pandas as pd
import pytest

from corrviz.tables.samples import noisy_parity, planted_or, pure_noise
from tests.dashboard.tables import at_risk, customers


def cell_texts(figure):
    return [note["text"] for note in figure["layout"]["annotations"]]


def test_the_first_finding_is_told_in_the_tables_own_words_and_numbers(visitor):
    table = customers()
    visitor.load(table, "left").search().open("findings")
    inside, left = at_risk(table), table["left"] == "yes"
    first = visitor.table("ranked").iloc[0]
    assert first["Finding"] == "plan = basic AND age > 40"
    assert first[["Rows", "Evidence"]].tolist() == [inside.sum(), "significant"]
    assert first["Kind"] == "combination" and "more than its parts give" in visitor.text
    rate, otherwise = left[inside].mean(), left[~inside].mean()
    assert first.index[3:8].tolist() == ["Where true", "Otherwise", "Effect", "Lift", "Recall"]
    assert first["Effect"].startswith(f"{100 * (rate - otherwise):+.0f} points (")
    assert first["Lift"] == f"{rate / left.mean():.2f}×" and "optimistic" in visitor.text
    assert first["Recall"] == f"{inside[left].mean():.0%}"
    dots = [trace["x"][0] for trace in visitor.figure("effects")["data"][:3]]
    assert dots == pytest.approx([left.mean(), otherwise, rate])
    assert (
        f"plan = basic AND age > 40: {left[inside].mean():.0%} left against "
        f"{left[~inside].mean():.1%} otherwise, {inside.sum()} rows"
    ) in visitor.text

    counts = pd.crosstab(~inside, ~left).to_numpy().ravel()
    for text, count in zip(cell_texts(visitor.figure("two_by_two")), counts, strict=True):
        assert text.startswith(f"<b>{count}</b>")
    matching = visitor.table("Matching rows")
    assert matching["code"].tolist() == table["code"][inside].tolist()
    assert visitor.figure("overlap")["layout"]["xaxis"]["ticktext"] == ["plan", "age"]


def test_an_xors_truth_table_alternates(visitor):
    visitor.load(noisy_parity(800, 8), "y").search().open("findings")
    true, false = visitor.figure("truth_table")["data"][:2]
    assert len(true["y"]) == len(false["y"]) == 4
    assert min(true["y"]) > 0.8 and max(false["y"]) < 0.2
    assert "an odd number of these 3 conditions" in visitor.text


@pytest.mark.thorough
def test_selecting_a_row_explains_that_finding(visitor):
    visitor.load(customers(), "left").search(selection="distinct").open("findings")
    visitor.select("ranked", 3)
    assert "Finding 4" in visitor.text
    assert len(visitor.table("Matching rows")) == visitor.found.findings[3].n_true
    assert "Finding 4" in visitor.open("data").open("findings").text
    assert "Finding 1" in visitor.search(top=2).open("findings").text
    assert "Finding 1" in visitor.select("ranked", 3).text  # a click on the list from before


def test_noise_is_marked_as_possibly_chance(visitor):
    visitor.load(pure_noise(200, 8), "y").search().open("findings")
    assert visitor.table("ranked")["Evidence"].tolist() == ["possibly chance"]
    assert "luck alone could produce" in visitor.text


@pytest.mark.thorough
def test_shuffles_holdout_and_resamples_are_explained(visitor):
    visitor.load(customers(), "left").open("search").set("max_order", 2)
    visitor.set("permutations", 39).set("holdout", 25).set("bootstrap", 5)
    visitor.click("search").finish("search").open("findings")
    first = visitor.found.findings[0]
    assert visitor.table("ranked").loc[0, ["Unseen rows", "Comes back"]].tolist() == [
        "confirmed",
        "100%",
    ]
    for words in (
        "shuffled targets",
        f"interval {first.holdout_low:.2f} to {first.holdout_high:.2f}",
        "came back in 100%",
        f"passes {visitor.found.chance_level:.3f} only one time in twenty",
    ):
        assert words in visitor.text
    lines = {trace["name"]: trace for trace in visitor.figure("scores")["data"]}
    assert lines["Chance level"]["x"][0] == visitor.found.chance_level
    assert len(visitor.table("Matching rows")) == at_risk(customers()).sum() > first.n_true
    assert "of the 450 rows searched" in visitor.text


def test_weighted_figures_say_so(visitor):
    table = customers().assign(weight=lambda table: table["visits"] + 1)
    visitor.load(table, "left", weights="weight").search().open("findings")
    assert "are weighted; counts of rows are not" in visitor.text
    assert visitor.figure("effects")["layout"]["xaxis"]["title"]["text"].startswith("Weighted")
    assert "weighted" in visitor.figure("two_by_two")["layout"]["xaxis"]["title"]["text"]


def test_notes_are_quiet_and_many_warnings_are_summarised(visitor):
    visitor.load(customers().drop(columns=["code", "country"]), "left").search().open("findings")
    assert not visitor.at.warning and visitor.found.notes[0] in visitor.text
    visitor.found.warnings.extend(f"Doubt {n}. {'Long. ' * 60}Remedy" for n in range(8))
    assert visitor.run().at.warning[0].value.count("Remedy") == 3
    assert visitor.at.expander[0].label == "Read 8 warnings in full" and "Doubt 7." in visitor.text


def test_a_long_or_is_read_part_by_part(visitor):
    table = planted_or(1500, 12, order=5, density=0.1, noise=0)
    planted = table.attrs["planted"]
    table["near"] = table[planted[0]].where(table.index % 10 > 0, 0)
    visitor.load(table, "y").search().open("findings")
    parts = visitor.table("Parts").set_index("Part")
    assert parts["Rows"].to_dict() == table[planted].sum().to_dict()
    near = f"near ({table['near'].sum() / table[planted[0]].sum():.0%} overlap)"
    assert parts["Stand-ins"][lambda names: names != ""].to_dict() == {planted[0]: near}
    assert visitor.figure("coverage")["layout"]["yaxis"]["ticktext"][:-1] == parts.index.tolist()


def test_many_classes_are_listed_class_by_class(visitor):
    visitor.load(customers(), "plan").search(max_order=2).open("findings")
    assert set(visitor.table("ranked")["Class"]) == {"basic", "plus", "pro"}


def test_a_numeric_target_is_told_in_means(visitor):
    table = customers().drop(columns="left")
    table["spend"] = 100 * at_risk(table) + np.random.default_rng(0).normal(50, 5, len(table))
    visitor.load(table, "spend").search().open("findings")
    means = table["spend"].groupby(~at_risk(table)).mean().tolist()
    assert f"mean spend {means[0]:.4g} against {means[1]:.4g} otherwise" in visitor.text
    boxes = visitor.figure("two_by_two")["data"]
    assert [box["mean"][0] for box in boxes] == pytest.approx(means)


def test_a_formula_without_conditions_can_be_looked_at(visitor):
    visitor.click("sample_spect").click("paper").search(engine="paper", types=["xor"], top=1)
    [shown] = visitor.open("findings").table("ranked")["Finding"]
    assert shown == "a constant (always false)"
    assert not visitor.open("export").at.error


@pytest.mark.thorough
def test_a_complete_search_is_not_said_to_have_left_formulas_out(visitor):
    visitor.click("sample_heart_statlog").search(max_order=2).open("findings")
    assert visitor.found.exact and not all(finding.proven for finding in visitor.found)
    for row in range(len(visitor.found)):
        assert "not ruled out" not in visitor.select("ranked", row).text


@pytest.mark.thorough
def test_looking_inside_a_finding_and_coming_back(visitor):
    table = customers(1500)
    table.loc[at_risk(table) & (table["visits"] == 4), "left"] = "no"
    visitor.load(table, "left").search(max_order=2).open("findings")
    outer = visitor.found
    visitor.click("look_inside").finish("search")
    assert visitor.found.n_rows == outer[0].n_true
    assert f"Only the rows where {outer[0].formula}" in visitor.text
    assert "visits" in visitor.table("ranked")["Finding"][0]
    assert len(visitor.table("Matching rows")) == visitor.found[0].n_true
    assert "--within" in visitor.open("export").text and "within=" in visitor.text
    visitor.open("findings").click("look_back")
    assert visitor.found is outer and "Only the rows" not in visitor.text
    visitor.workspace.choices["max_order"] = 1
    assert visitor.run().at.button(key="look_inside").disabled  # while the results are stale
