"""Parts of dates, pools, families, durations and scales, against plain pandas and Python."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import corrviz
from benchmarks.derived import alarms, coded_table, stormy_table
from corrviz import CorrvizError, assess, col, discover, load_features, read_table
from corrviz.bits import unpack
from corrviz.cli import main
from corrviz.encoding import encode
from corrviz.encoding.scales import scale_of
from corrviz.export.features import FeatureSet
from corrviz.formula import Formula

INPUTS = Path(__file__).parents[1] / "inputs"


def truths(table, **options):
    """Return each condition's rows by its text, having checked that a saved file gives the same."""
    encoded = encode(table, **options)
    rows = unpack(encoded.packed(range(len(encoded.conditions))), len(table))
    formulas = {f"f{at}": Formula("or", [it]) for at, it in enumerate(encoded.conditions)}
    saved = load_features(FeatureSet.from_formulas(formulas, encoded.columns).to_json().encode())
    assert np.array_equal(saved.transform(table).to_numpy().T, rows)
    assert list(map(str, saved.formulas.values())) == list(map(str, encoded.conditions))
    return dict(zip(map(str, encoded.conditions), rows.tolist(), strict=True))


def derived(table, **options):
    plans = encode(table, **options).columns
    return [plan.name for plan in plans if plan.conditions and plan.reader.sources]


def noisy(holds, seed=0):
    return np.random.default_rng(seed).random(len(holds)) < np.where(holds, 0.7, 0.1)


def moments(n_rows, n_days=800, zone=None):
    seconds = np.random.default_rng(0).integers(0, n_days * 86_400, n_rows)
    return pd.Series(pd.Timestamp("2022-01-01", tz=zone) + pd.to_timedelta(seconds, "s"))


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("file", "target", "first"),
    [
        ("dx_columns", "died", "dx has Z51"),
        ("clock_durations", "hung_up", "wait > 00:10:00"),
        ("likert", "would_stay", "remote = yes"),
    ],
)
def test_files_as_people_have_them_give_their_planted_finding(file, target, first, tmp_path):
    found = discover(read_table(INPUTS / f"{file}.csv"), target)
    assert str(found.findings[0].formula) == first and found.warnings == []
    found.report(tmp_path / "report.html")
    found.save(tmp_path / "saved.json")
    assert str(corrviz.load_analysis(tmp_path / "saved.json").findings[0].formula) == first


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/St_Johns"])
def test_the_parts_of_a_date_are_those_of_its_own_clocks(zone):
    sent = moments(400, zone=zone).mask(np.arange(400) == 7)
    found = truths(pd.DataFrame({"sent": sent}))
    assert found["weekday of sent in {Sat, Sun}"] == (sent.dt.day_of_week >= 5).tolist()
    assert found["hour of sent > 1"] == (sent.dt.hour > 1).tolist()
    assert found["month of sent = Mar"] == (sent.dt.month == 3).tolist()


def test_another_zone_or_text_gives_the_searched_hours():
    sent = moments(600, zone="Europe/Berlin")
    table = pd.DataFrame({"sent": sent, "y": sent.dt.hour > 21})
    features = assess(table, "y", col("hour of sent") > 21).features
    assert features.columns == ["sent"]
    for cells in (sent.dt.tz_convert("Asia/Tokyo"), sent.astype(str)):
        assert features.transform(pd.DataFrame({"sent": cells})).iloc[:, 0].eq(table.y).all()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (lambda t: t.day_of_week >= 5, "weekday of sent in {Sat, Sun}"),
        (lambda t: (t.hour >= 22) | (t.hour < 5), "hour of sent <= 4 or > 21"),
        (lambda t: t.month.isin([12, 1, 2]), "month of sent in {Jan, Feb, Dec}"),
    ],
)
def test_weekends_nights_and_winters_are_found(rule, text, tmp_path):
    sent = moments(4000)
    found = discover(pd.DataFrame({"sent": sent, "y": noisy(rule(sent.dt))}), "y")
    assert [str(it.formula) for it in found] == [text]
    assert found.findings[0].formula.columns == ["sent"]
    found.report(tmp_path / "report.html")


def test_only_parts_that_recur_are_derived_and_each_can_be_turned_off():
    days = pd.DataFrame({"t": moments(300, 200).dt.normalize()})
    assert derived(days) == ["weekday of t"]
    assert derived(days, encoding={"weekday of t": "skip"}) == derived(days, encoding=4) == []
    quarters = pd.DataFrame({"t": ["2024-03-31", "2024-06-30", "2024-09-30", "2024-12-31"] * 9})
    assert derived(quarters) == [] and "t = 2024-06-30" in truths(quarters)


@pytest.mark.thorough
def test_days_with_rates_of_their_own_are_no_pattern():
    tables = [stormy_table(seed, 60, 40, 1.0) for seed in range(3)]
    assert not any(map(alarms, tables))
    assert any(alarms(table, groups="none") for table in tables)


def test_pooled_codes_and_ticked_boxes_are_tags():
    table = read_table(INPUTS / "dx_columns.csv").drop(columns="died")
    assert truths(table)["dx has Z51"] == table.eq("Z51").any(axis=1).tolist()
    assert "dx1 = I27" in truths(table, encoding={"dx": "skip"})
    ticked = np.random.default_rng(0).random((40, 3)) < 0.4
    labels = pd.DataFrame(np.where(ticked, ["Bus", "Tram", "Bike"], None)).add_prefix("Q5_")
    assert truths(labels)["Q5 has Tram"] == ticked[:, 1].tolist()
    for cells in (ticked, ticked * 1, np.where(ticked, "x", None), np.where(ticked, "Yes", "No")):
        boxes = pd.DataFrame(cells, columns=["bus", "tram", "bike"])
        assert truths(boxes, pool={"by": list(boxes)})["by has tram"] == ticked[:, 1].tolist()


@pytest.mark.parametrize("answers", [list("ACGT"), list("ACDEFGHIKLMNPQRSTVWY"), ["Yes", "No"]])
def test_numbered_questions_and_sequences_are_not_pooled(answers):
    cells = np.random.default_rng(0).choice(answers, (200, 4))
    assert derived(pd.DataFrame(cells).add_prefix("q")) == []


def test_a_pool_names_its_mistakes():
    table = pd.DataFrame({"a": list("xyxy"), "b": list("yzzx")})
    with pytest.raises(CorrvizError, match="pool names 'c'"):
        encode(table, pool={"both": ["a", "c"]})
    with pytest.raises(CorrvizError, match="a name that no column has"):
        encode(table, pool={"a": ["a", "b"]})


CODES = ["E11", "E11.9", "E11.65", "E11.64", "E1.1", "E1.2", "I10", "J45.0", "J45.1", "K21.9"]


def test_a_family_is_every_code_that_starts_as_it_prints():
    lists = [np.random.default_rng(row).choice(CODES, 2).tolist() for row in range(80)]
    found = truths(pd.DataFrame({"x": lists}))
    families = [text.split()[-1] for text in found if text.endswith("*")]
    assert families == ["E1.*", "E11*", "E11.6*", "J45*"]
    for name in families:
        wanted = [any(code.startswith(name[:-1]) for code in row) for row in lists]
        assert found[f"x has {name}"] == wanted
    assert len(truths(pd.DataFrame({"x": lists}), encoding={"x": "tags"})) == len(CODES)


def test_a_column_of_one_path_each_keeps_its_categories_and_gains_families():
    paths = [f"{a}/{b}/{c}" for a in ("shoes", "coats") for b in ("boots", "low") for c in "xy"]
    table = pd.DataFrame({"x": paths * 5, "y": [0, 1] * 20})
    found = truths(table[["x"]])
    assert found["x has shoes/boots*"] == table.x.str.startswith("shoes/boots").tolist()
    assert "x = shoes/boots/x" in found
    features = assess(table, "y", col("x").has("shoes*")).features
    new = pd.DataFrame({"x": ["Shoes/new/z", "coats/low/x", None]})
    assert features.transform(new).iloc[:, 0].tolist() == [1, 0, 0]


def test_a_family_needs_no_search_to_be_applied():
    table = pd.DataFrame({"x": [["E11.9"], ["I10"], ["E11.2", "A"], ["AB"]] * 3, "y": [0, 1] * 6})
    bare = FeatureSet({"f": col("x").has("E11*")})
    assert bare.transform(table)["f"].tolist() == [1, 0, 1, 0] * 3
    assert assess(table, "y", col("x").has("A*")).findings[0].n_true == 6
    starred = table.assign(x=[["A*"], ["AB"]] * 6)  # here it is a tag as it stands
    assert assess(starred, "y", col("x").has("A*")).findings[0].n_true == 6


@pytest.mark.thorough
def test_the_search_picks_each_level():
    table, planted = coded_table(0, 12_000, 1000)
    first = discover(table, "y").findings[0].formula
    assert {value for it in first.conditions for value in it.values} == planted


@pytest.mark.thorough
def test_a_hierarchy_gives_groups_and_only_those_used_are_saved(tmp_path):
    random = np.random.default_rng(0)
    genes = [[f"g{n}" for n in random.integers(0, 120, 3)] for _ in range(900)]
    groups = {f"g{n}": f"pathway {n // 12}" for n in range(120)}
    holds = [any(groups[gene] == "pathway 3" for gene in row) for row in genes]
    table = pd.DataFrame({"genes": map(";".join, genes), "y": noisy(holds)})
    found = discover(table, "y", hierarchy={"genes": groups}, holdout=0.3)
    assert str(found.findings[0].formula) == "genes has pathway 3"
    assert found.features.transform(table).iloc[:, 0].tolist() == holds
    with pytest.raises(CorrvizError, match="names a group"):
        assess(table, "y", found.findings[0].formula)
    assert assess(table, "y", found.findings[0]).findings[0].n_true == sum(holds)
    model = corrviz.FormulaClassifier(hierarchy={"genes": groups}, max_terms=1)
    for saved in (found.features, model.fit(table[["genes"]], table.y)):
        assert "g40" in saved.to_json() and "g77" not in saved.to_json()
    table.to_csv(tmp_path / "table.csv", index=False)
    pd.Series(groups).to_csv(tmp_path / "groups.csv")
    flags = ["--target", "y", "--json", "--hierarchy", f"genes={tmp_path / 'groups.csv'}"]
    result = CliRunner().invoke(main, ["search", str(tmp_path / "table.csv"), *flags])
    assert "genes has pathway 3" in result.output
    with pytest.raises(CorrvizError, match="hierarchy of 'genes' has none of its items"):
        discover(table, "y", hierarchy={"genes": {"pathway 3": "g1"}})


@pytest.mark.thorough
def test_models_are_compared_on_pooled_columns():
    flags = ["--target", "died", "--folds", "2", "--pool", "codes=dx1,dx2,dx3"]
    result = CliRunner().invoke(main, ["evaluate", str(INPUTS / "dx_columns.csv"), *flags])
    assert result.exit_code == 0, result.output
    assert "majority" in result.output.lower()


@pytest.mark.parametrize(
    ("write", "text"),
    [
        (lambda s: f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}", "x > 0:30:00"),
        (lambda s: f"{s // 60}:{s % 60:02}", "x > 30:00"),
        (lambda s: f"{s // 3600:02}:{s // 60 % 60:02}", "x > 00:30"),
        (lambda s: dt.timedelta(seconds=s), "x > 00:30:00"),
        (lambda s: dt.time(s // 3600, s // 60 % 60), "x > 00:30:00"),
        (lambda s: str(pd.Timedelta(seconds=s)), "x > 00:30:00"),
    ],
)
def test_durations_are_cut_and_printed_as_they_were_typed(write, text):
    seconds = range(60, 7260, 60)
    found = truths(pd.DataFrame({"x": [*map(write, seconds), None]}))
    assert found[text] == [*(each > 1800 for each in seconds), False]


def test_cut_points_of_a_duration_are_typed_as_its_cells_are():
    table = read_table(INPUTS / "clock_durations.csv")[["wait"]]
    found = truths(table, encoding={"wait": "cuts:0:05:00, 0:12:30"})
    assert list(found) == ["wait > 00:05:00", "wait > 00:12:30"]


@pytest.mark.thorough
def test_a_pool_is_one_column_and_two_parts_of_a_date_can_combine():
    found = discover(read_table(INPUTS / "dx_columns.csv"), "died")
    assert [(it.kind, str(it.formula)) for it in found] == [("column", "dx has Z51")]
    sent = moments(4000)
    holds = (sent.dt.day_of_week >= 5) & (sent.dt.hour > 17)
    (finding,) = discover(pd.DataFrame({"sent": sent, "y": noisy(holds)}), "y")
    assert (finding.kind, finding.n_true) == ("combination", holds.sum())


def test_a_duration_can_be_a_target_or_part_of_a_rule():
    table = read_table(INPUTS / "clock_durations.csv")
    seconds = pd.to_timedelta(table.wait).dt.total_seconds()
    (finding,) = assess(table, "wait", col("hung_up") == "yes").findings
    assert finding.rate_true == pytest.approx(seconds[table.hung_up == "yes"].mean())
    for limit in ("0:15:00", dt.timedelta(minutes=15)):
        (finding,) = assess(table, "hung_up", col("wait") > limit).findings
        assert (str(finding.formula), finding.n_true) == ("wait > 00:15:00", (seconds > 900).sum())


@pytest.mark.parametrize(
    "scale",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["1 - Very dissatisfied", "2 - Somewhat dissatisfied", "3 - Satisfied"],
        ["Not at all important", "Not very important", "Somewhat important", "Very important"],
        ["never", "rarely", "sometimes", "often", "always"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
    ],
)
def test_worded_scales_have_their_order(scale):
    assert scale_of(sorted([*scale, "Don't know", "Not applicable"])) == tuple(scale)


def test_an_ordered_target_is_one_list_unless_it_is_called_nominal():
    table = read_table(INPUTS / "likert.csv")
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    ranks = table.would_stay.map(scale.index) + 1
    (finding,) = assess(table, "would_stay", col("remote") == "yes").findings
    assert finding.rate_true == pytest.approx(ranks[table.remote == "yes"].mean())
    assert len(assess(table, "would_stay", col("remote") == "yes", nominal="would_stay")) == 5
