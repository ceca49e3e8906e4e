"""What only the user knows is plain from the table or asked for, and never guessed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corrviz import CorrvizError, assess, col, discover, read_table
from corrviz.discovery.problem import prepare
from corrviz.errors import AmbiguityError
from corrviz.options import Options

INPUTS = Path(__file__).parents[1] / "inputs"
QUICK = {"budget": 3e6, "max_order": 2, "n_jobs": 1}
DTYPES = [None, object, "category", "arrow"]


def column_of(labels, shares, dtype=None, n=60):
    column = pd.Series(np.repeat(np.array(labels, object), (np.array(shares) * n).astype(int)))
    column = column.infer_objects().sample(frac=1, random_state=0).reset_index(drop=True)
    if dtype == "arrow":
        return column.convert_dtypes(dtype_backend="pyarrow")
    return column if dtype is None else column.astype(dtype)


def asked(table, target, **options):
    table = table.assign(x=np.arange(len(table)) % 3 == 0)
    return prepare(table, target, Options(**options)).asked


def answers(table, target, **options):
    with pytest.raises(AmbiguityError) as caught:
        asked(table, target, **options)
    return list(caught.value.answers.values())


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        *[(0, 1), (False, True), ("no", "yes"), ("Nein", "Ja"), (0, 2), ("censored", "anything")],
        *[("0:LIVING", "1:DECEASED"), ("0:DiseaseFree", "1:Recurred"), ("Alive", "Dead")],
        *[("Active", "Churned"), ("vivant", "Décédé"), ("No recurrence", "Recurrence")],
    ],
)
def test_a_plain_event_is_known_however_common_it_is(censored, event):
    for share, dtype in zip((0.2, 0.8, 0.2, 0.8), DTYPES, strict=True):
        table = pd.DataFrame({"y": column_of([censored, event], [1 - share, share], dtype)})
        assert asked(table.assign(t=range(len(table))), "y", duration="t")["positive"] == event


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *[("y", [1, 2]), ("y", ["A", "D"]), ("y", ["active", "pending"]), ("y", [0, 1, 2])],
        *[("y", ["alive", "not alive"]), ("is_censored", [0, 1]), ("Alive", ["no", "yes"])],
        *[(name, [0, 1]) for name in ("right_censored", "stillCustomer", "no_relapse", "Censuré")],
    ],
)
def test_any_other_event_is_asked_for(name, labels):
    table = pd.DataFrame({name: labels * 20}).assign(t=lambda rows: rows.index)
    offered = answers(table, name, duration="t")
    assert offered == [("positive", label) for label in labels]
    assert asked(table, name, duration="t", positive=labels[0])["positive"] == labels[0]


def test_most_patients_died_and_the_marker_is_found():
    found = discover(
        read_table(INPUTS / "status_labels.csv"), "OS_STATUS", duration="OS_MONTHS", **QUICK
    )
    first = found.to_frame().iloc[0]
    assert (first.formula, first.positive) == ("MARKER = pos", "1:DECEASED")
    assert first.hazard_ratio == pytest.approx(2.59, abs=0.005)


@pytest.mark.parametrize("codes", [None, {"OS_MONTHS": ["-Inf"]}, {"OS_MONTHS": [-np.inf]}])
def test_a_follow_up_of_minus_infinity_is_missing(codes):
    table = read_table(INPUTS / "followup_minus_inf.csv")
    found = discover(table, "OS_STATUS", duration="OS_MONTHS", missing_codes=codes, **QUICK)
    assert (found.n_rows, str(found[0].formula)) == (len(table) - 3, "MARKER = pos")
    assert "3 rows have no value for the duration" in found.warnings[0]


@pytest.mark.parametrize("cell", [-1.0, np.inf])
def test_the_remedy_for_an_impossible_duration_works(cell):
    table = pd.DataFrame({"y": [0, 1] * 10, "x": [0, 0, 1, 1] * 5, "t": [cell, *range(19)]})
    with pytest.raises(CorrvizError, match="missing_codes"):
        prepare(table, "y", Options(duration="t"))
    assert len(prepare(table, "y", Options(duration="t", missing_codes={"t": [cell]})).rows) == 19


@pytest.mark.parametrize(
    "arms",
    [
        *[[0, 1], [False, True], ["no", "yes"], [5, 10, 20], ["2023-01-01", "2024-01-01"]],
        *[["Control group", "B"], ["placebo", "drug", "none"], ["old_page", "new_page"]],
        *[["no email", "email"], ["No E-Mail", "Mens E-Mail", "Womens E-Mail"]],
        *[["Témoin", "Traitement"], ["对照组", "实验组"], ["none", "coupon"]],
    ],
    ids=str,
)
def test_a_plain_control_is_the_baseline_however_large_it_is(arms):
    for share, dtype in zip((0.2, 0.6, 0.2, 0.6), DTYPES, strict=True):
        table = pd.DataFrame({"arm": column_of(arms, [share, *[0.4] * len(arms[1:])], dtype)})
        assert asked(table.assign(y=table.index % 2), "y", treatment="arm")["baseline"] == arms[0]


@pytest.mark.parametrize(
    ("name", "arms"),
    [
        *[("arm", ["A", "B"]), ("arm", ["A", "B", "C"]), ("arm", ["control", "placebo"])],
        *[("arm", ["birth control", "diet"]), ("arm", ["banner", "no fee"]), ("holdout", [0, 1])],
        *[(name, [0, 1]) for name in ("in_holdout", "GlobalControl", "no_email", "got usual care")],
    ],
)
def test_any_other_baseline_is_asked_for(name, arms):
    table = pd.DataFrame({name: arms * 20}).assign(y=lambda rows: rows.index % 5 == 0)
    assert answers(table, "y", treatment=name) == [("baseline", arm) for arm in arms]


def test_the_baseline_sets_the_sign():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"arm": ["A"] * 980 + ["B"] * 1020, "new": random.random(2000) < 0.4})
    table["y"] = random.random(2000) < 0.2 + 0.3 * (table.new & (table.arm == "B"))
    a, b = (assess(table, "y", col("new") == 1, treatment="arm", baseline=x)[0] for x in "AB")
    assert a.effect == pytest.approx(-b.effect) == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("units", [{}, {"weights": "w", "groups": "g"}, {"counts": "w"}])
def test_each_arm_is_measured_as_if_the_others_were_not_there(units):
    table = read_table(INPUTS / "three_arms.csv")
    table = table.assign(w=1 + table.index % 3, g=table.index // 2)
    options, truth = Options(treatment="arm", **units), (table.visitor == "new").to_numpy(bool)
    questions = prepare(table, "bought", options).questions
    assert [question.arm for question in questions] == ["coupon", "email"]
    for question in questions:
        rows = table.arm.isin(["control", question.arm]).to_numpy(bool)
        (alone,) = prepare(table[rows], "bought", options).questions
        assert question.effect(truth) == pytest.approx(alone.effect(truth[rows]))
        assert question.details(truth) == pytest.approx(alone.details(truth[rows]))
        assert question.test().log_p(truth) == pytest.approx(alone.test().log_p(truth[rows]))
        assert question.y[rows] == pytest.approx(alone.y) and not question.y[~rows].any()


def test_three_arms_take_every_further_check():
    checks = {"holdout": 0.3, "permutations": 2, "bootstrap": 2}
    table = read_table(INPUTS / "three_arms.csv")
    first = discover(table, "bought", treatment="arm", **checks, **QUICK)[0]
    assert str(first.formula) == "visitor = new" and first.holdout_p < 0.01 and first.stability == 1


def patients(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((60, 7)) < 0.5, columns=[*"abcdef", "y"])
    return table.assign(patient_id=range(60)).loc[np.repeat(range(60), 10)].reset_index(drop=True)


def test_a_repeated_id_gives_the_groups_unless_that_is_declined():
    for seed in range(4):
        table = patients(seed)
        found, named, excluded = (
            discover(table, "y", **options, **QUICK)
            for options in ({}, {"groups": "patient_id"}, {"exclude": "patient_id"})
        )
        assert found[0].p_adjusted == named[0].p_adjusted == excluded[0].p_adjusted > 0.05
    assert "'patient_id'" in found.notes[0] and "groups='none'" in found.notes[0]
    assert asked(table, "y")["groups"] == "patient_id"
    for no in ("none", False):
        declined = discover(table, "y", groups=no, **QUICK)
        assert declined[0].significant and "patient_id" not in declined[0].formula.columns
        assert asked(table, "y", groups=no)["groups"] == "none"


def test_of_several_ids_the_one_that_ties_the_target_gives_the_groups():
    table = patients(0)
    table.insert(0, "nurse_id", table.index % 23)
    assert asked(table, "y")["groups"] == "patient_id"


def test_a_skewed_count_is_not_taken_for_an_id():
    random = np.random.default_rng(0)
    pupils = [0] * 170 + [*random.choice(np.arange(1, 9000), 50, replace=False)]
    table = pd.DataFrame({"pupils": pupils})
    table["y"] = np.where(table.pupils > 0, random.lognormal(2, 1, 220), random.random(220))
    assert "groups" not in asked(table, "y")


def test_arms_that_are_dates_are_named_plainly():
    random = np.random.default_rng(0)
    years = pd.to_datetime(random.choice(["2022", "2023", "2024"], 600))
    table = pd.DataFrame({"arm": years, "x": random.random(600) < 0.5})
    table["y"] = random.normal(3.0 * (table.x & (years.year == 2024)))
    notes = discover(table, "y", treatment="arm", **QUICK).notes
    assert any(note.startswith("The list for '2024-01-01' ends") for note in notes)


def test_rows_without_the_recognised_id_are_kept_and_stand_alone():
    table = patients(0)
    table["patient_id"] = table.patient_id.where(table.patient_id >= 5)
    (question,) = prepare(table, "y", Options()).questions
    assert (question.n_rows, question.units.size) == (600, 55 + 50)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *[([0, 1], [9] * 4), ([0, 1], [9]), ([1, 2], [8, 9]), ([1, 2], [7, 8, 9])],
        *[([0, 1], [-1] * 3), (range(5), [99] * 3)],
    ],
)
@pytest.mark.parametrize("dtype", [float, str, "Int64"])
def test_a_target_with_a_few_codes_is_asked_about_and_each_answer_works(usual, odd, dtype):
    table = pd.DataFrame({"y": [*usual] * 30 + odd}).astype(dtype)
    table["x"] = table.index % 3 == 0
    missing, amount, own = (
        prepare(table, "y", Options(**{option: value})) for option, value in answers(table, "y")
    )
    assert len(missing.rows) == len(table) - len(odd)
    assert amount.questions[0].numeric and not own.questions[0].numeric
    for problem in (missing, amount, own):
        again = prepare(table, "y", Options(**problem.asked))
        assert [q.overall for q in again.questions] == [q.overall for q in problem.questions]


@pytest.mark.parametrize(
    "numbers", [[0, 1] * 30 + [2, 2, 3], [-1, 0, 1] * 20, [*range(85), 99, 99]]
)
def test_counts_and_scales_are_not_asked_about(numbers):
    assert "positive" not in asked(pd.DataFrame({"y": numbers}), "y")


def test_counts_are_not_advised_for_a_target_that_may_be_an_average():
    table = pd.DataFrame({"x": [0, 1] * 10, "holders": range(1, 21), "y": np.arange(20) / 50})
    options = Options(weights="holders")
    assert "counts" not in str(prepare(table, "y", options).notes)
    assert "counts='holders'" in prepare(table.assign(y=table.y > 0.2), "y", options).notes[0]


@pytest.mark.parametrize("role", ["target", "groups", "treatment", "adjust_for", "weights"])
@pytest.mark.parametrize(
    ("kind", "cells"), [("lists", [["a"], ["a", "b"]]), ("records", [{"a": 1}, {"a": 2}])]
)
def test_a_column_of_lists_or_records_is_refused_by_name(role, kind, cells):
    columns = {"tags": cells * 5, "y": [0, 1] * 5, "x": range(10)}
    for table in (pd.DataFrame(columns), pa.table(columns)):
        with pytest.raises(CorrvizError, match=f"The {role} column 'tags' holds {kind}"):
            discover(table, **{"target": "y", role: "tags"})
