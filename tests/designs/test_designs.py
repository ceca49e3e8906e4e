"""Groups, known factors, treatments and durations: what each finds, ignores and refuses."""

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, assess, col, discover, load_sample
from corrviz.discovery.problem import prepare
from corrviz.options import Options
from corrviz.questions import sampling
from corrviz.studies import cross_validation
from corrviz.studies.cross_validation import ComparisonPlan, cross_validate
from corrviz.studies.dataset import Dataset

QUICK = {"budget": 3e6, "max_order": 3, "n_jobs": 1}


def coins(n, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((n, 5)) < 0.5, columns=list("abcde")), random


def significant(table, **options):
    found = discover(table, "y", **QUICK | options)
    return ["".join(each.formula.columns) for each in found if each.significant]


def people(seed=0, n=80):
    """Return 3 to 15 rows for each person, who has one set of inputs and one chance of y."""
    table, random = coins(n, seed)
    table = table.assign(who=range(n), y=random.beta(0.3, 0.3, n))
    table = table.loc[table.index.repeat(random.integers(3, 16, n))].reset_index(drop=True)
    return table.assign(y=random.random(len(table)) < table.y)


def test_rows_of_one_person_are_not_separate_witnesses():
    table = people()
    assert significant(table.drop(columns="who")) and not significant(table, groups="who")
    assert significant(table.assign(y=table.y | (table.a & table.b)), groups="who") == ["ab"]


def test_holdouts_resamples_and_shuffles_move_whole_groups():
    table, random = people(n=300), np.random.default_rng(0)
    who = table.who.to_numpy()
    (question,) = prepare(table, "y", Options(groups="who")).questions
    searched, kept = (set(who[part.rows]) for part in sampling.hold_out([question], 0.3, random))
    assert (len(searched), len(kept)) == (210, 90)
    rows, repeats, _ = sampling.resample(question, random)
    assert np.isin(who, who[rows]).sum() == len(rows)
    assert pd.Series(repeats).groupby(who[rows]).first().sum() == 300
    moved = who[sampling.shuffle([question], random)[1].rows]
    assert len(set(zip(who, moved, strict=True))) == 300 and (moved != who).mean() > 0.85


def test_groups_of_unlike_sizes_are_shuffled_too():
    who = np.repeat(np.arange(30), np.arange(1, 31))
    table = pd.DataFrame({"who": who, "x": who % 2, "y": who % 2})
    found = discover(table, "y", groups="who", permutations=39, **QUICK)
    assert found[0].p_adjusted < 1e-4


def test_folds_keep_groups_whole_so_that_no_model_can_recognise_a_person():
    table = people()
    table["height"] = np.random.default_rng(1).random(80)[table.who]
    plan = ComparisonPlan(baselines=["tree"], folds=3, parameters={"max_terms": 1, "budget": 1e5})
    grouped, plain = Dataset.of(table, "y", groups="who"), Dataset.of(table, "y", exclude="who")
    tests, _, _ = cross_validation._test_rows(grouped, plan)
    assert sorted(who for test in tests for who in set(table.who[test])) == list(range(80))
    honest, fooled = (cross_validate(d, plan, n_jobs=1).results["tree"] for d in (grouped, plain))
    assert honest.score < 0.6 < fooled.score


def test_models_of_a_table_of_counts_are_those_of_the_expanded_table():
    table = pd.DataFrame({"a": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [40, 10, 15, 35]})
    plan = ComparisonPlan(baselines=["tree"], folds=3, parameters={"max_terms": 1, "budget": 1e5})
    counted, plain = (
        cross_validate(data, plan, n_jobs=1)
        for data in (
            Dataset.of(table, "y", counts="n"),
            Dataset.of(table.loc[table.index.repeat(table.n), ["a", "y"]], "y"),
        )
    )
    assert counted.results["tree"].score == plain.results["tree"].score > 0.7
    huge = Dataset.of(table.assign(n=table.n * 10**8), "y", counts="n")
    assert len(huge.y) <= 50_004 and huge.sample_weight.sum() == pytest.approx(huge.n_cases)
    with pytest.raises(CorrvizError, match="treatment changes what a search asks"):
        Dataset.of(table, "y", treatment="a")


@pytest.mark.parametrize(
    "shape",
    [
        lambda age, sex: ((age - 50) / 12) ** 2,
        lambda age, sex: 2 * np.sin(age / 4),
        lambda age, sex: 4.0 * (age > 64.3),
        lambda age, sex: sex * ((age - 40) / 15) ** 2,
    ],
    ids=["bowl", "wave", "step", "by sex"],
)
def test_proxies_of_a_known_factor_find_nothing_whatever_its_shape(shape):
    table, random = coins(1500)
    age, sex = random.uniform(20, 80, 1500), random.random(1500) < 0.5
    table = table.assign(age=age, sex=sex, bones=age + random.normal(0, 2, 1500), old=age > 64.3)
    table["tall"], table["y"] = sex ^ (random.random(1500) < 0.05), shape(age, sex)
    table["y"] += random.normal(size=1500)
    assert not significant(table, adjust_for=["age", "sex"])
    table["y"] += table.a & table.b
    assert significant(table, adjust_for=["age", "sex"]) == ["ab"]


def test_adjusting_for_a_models_predictions_shows_where_it_is_wrong():
    table, random = coins(3000)
    table["risk"] = 1 / (1 + np.exp(2 - 2 * table.c - random.normal(size=3000)))
    table["y"] = random.random(3000) < table.risk
    assert significant(table, exclude="risk")[0] == "c" and not significant(
        table, adjust_for="risk"
    )
    table["y"] |= table.a & table.b & (random.random(3000) < 0.4)
    assert significant(table, adjust_for="risk") == ["ab"]


def experiment(extra):
    table, random = coins(3000)
    table["arm"] = np.where(random.random(3000) < 0.8, "new", "control")
    effect = (1 + extra * (table.a & table.b)) * (table.arm == "new")
    return table.assign(y=random.normal(size=3000) + 3 * table.c + 2 * table.d + effect)


def test_a_treatment_finds_where_its_effect_differs_and_not_what_predicts_the_target():
    assert not significant(experiment(0), treatment="arm")
    found = discover(experiment(2), "y", treatment="arm", holdout=0.3, **QUICK)
    (row,) = found.to_frame().itertuples()
    assert row.formula == "a AND b" and row.holdout_p < 0.01
    assert row.effect == pytest.approx(row.effect_true - row.effect_false)
    assert row.effect_true_low < 3 < row.effect_true_high
    assert row.effect_false_low < 1 < row.effect_false_high
    assert "arm = new against arm = control" in found.notes[0] and "random" in found.notes[0]
    assert found.warnings == []


def test_columns_that_predict_the_arm_are_warned_of():
    table = experiment(0)
    table.loc[table.e & (table.index % 4 == 0), "arm"] = "control"
    assert (
        "The columns predict the arm" in discover(table, "y", treatment="arm", **QUICK).warnings[0]
    )


def test_a_duration_tells_a_higher_hazard_from_a_longer_watch():
    table, random = coins(1500)
    ends = random.exponential(1 / (1 + (table.a & table.b)))
    lost = random.exponential(0.3 + 3 * table.c)
    table = table.assign(time=np.minimum(ends, lost), y=ends <= lost)
    assert "c" in significant(table, exclude="time")[0]
    (row,) = discover(table, "y", duration="time", **QUICK).to_frame().itertuples()
    assert row.formula == "a AND b" and row.hazard_ratio_low < 2 < row.hazard_ratio_high
    assert row.effect == pytest.approx(np.log(row.hazard_ratio))


def test_a_column_that_hastens_the_event_only_through_a_known_factor_is_no_finding():
    table, random = coins(1500)
    age = random.uniform(20, 80, 1500)
    table = table.assign(age=age, bones=age + random.normal(0, 3, 1500), old=age > 65)

    def lives(ratio):
        hazard = np.exp(((age - 40) / 25) ** 2) * np.where(table.a & table.b, ratio, 1)
        ends, lost = random.exponential(1 / hazard), random.exponential(1, 1500)
        return table.assign(time=np.minimum(ends, lost), y=ends <= lost)

    assert significant(lives(1), duration="time", exclude="age")
    assert not significant(lives(1), duration="time", adjust_for="age")
    (row,) = discover(lives(2), "y", duration="time", adjust_for="age", **QUICK).findings
    assert (str(row.formula), row.kind) == ("a AND b", "combination")
    assert row.ratio.low < 2 < row.ratio.high and row.sentence.startswith("Allowing for age, at")


@pytest.mark.parametrize("more", [{}, {"duration": "time"}, {"holdout": 0.3}])
def test_a_fit_of_known_factors_that_runs_out_of_time_gives_no_findings(more):
    table, random = coins(400)
    table = table.assign(x=random.random(400), time=random.random(400), y=table.a | table.b)
    found = discover(table, "y", adjust_for="x", time_limit=1e-9, **more, **QUICK)
    assert found.stopped and not len(found) and "was being fitted" in " ".join(found.warnings)


def test_slow_fits_beside_known_factors_are_abandoned_soon_after_stop(monkeypatch):
    table, random = coins(600)
    table = table.assign(x=random.random(600), y=2 * table.a + table.b + random.normal(size=600))
    monkeypatch.setattr("corrviz.discovery.monitor._TICK_SECONDS", 0)
    monkeypatch.setattr("corrviz.selection.additive._GRACE_SECONDS", -1)

    def progress(update):
        if update.stage.startswith("Fitting"):
            update.stop()

    found = discover(table, "y", adjust_for="x", progress=progress, **QUICK)
    assert found.stopped and len(found) == 1 and found[0].significant
    assert np.isnan([step.adjusted for step in found[0].steps]).all()  # no fit came to an end


def test_a_side_without_events_has_a_finite_hazard_ratio():
    table = pd.DataFrame({"a": np.arange(60) < 30, "time": np.arange(60) % 30})
    mine = assess(table.assign(y=~table.a), "y", col("a") == 1, duration="time")[0]
    assert -np.inf < mine.effect_low < mine.effect < mine.effect_high < 0 and mine.significant


def test_a_total_that_builds_up_over_the_duration_is_left_out_unless_it_is_wanted():
    table = load_sample("telco_churn")
    problem = prepare(table, "churn", Options(duration="tenure"))
    assert problem.left_out == ("total_charges",)
    assert "encoding={'total_charges': 'auto'}" in problem.warnings[0]
    wanted = Options(duration="tenure", encoding={"total_charges": "auto"})
    assert prepare(table, "churn", wanted).left_out == ()


def test_a_risk_factor_that_all_but_fixes_the_time_to_the_event_stays():
    random = np.random.default_rng(0)
    marker = random.normal(size=1000)
    ends, lost = random.exponential(np.exp(-3 * marker)), random.exponential(20, 1000)
    table = pd.DataFrame({"marker": marker, "time": np.minimum(ends, lost), "y": ends <= lost})
    assert table.corr("spearman").marker.time < -0.8
    assert prepare(table, "y", Options(duration="time")).left_out == ()


@pytest.mark.thorough
@pytest.mark.parametrize(
    "design",
    [
        {"adjust_for": "x"},
        {"treatment": "e"},
        {"duration": "x"},
        {"exposure": "x"},
        {"duration": "x", "adjust_for": "z"},
    ],
)
@pytest.mark.parametrize("units", [{"counts": "n"}, {"groups": "g", "weights": "w", "counts": "n"}])
def test_every_design_takes_every_further_check(design, units):
    table, random = coins(900)
    table = table.assign(x=random.random(900), g=np.arange(900) // 2, n=1 + np.arange(900) % 2)
    table["w"], table["z"] = random.uniform(1, 2, 900), np.sin(np.arange(900))
    table["y"] = random.random(900) < 0.1 + 0.85 * (
        table.a & (table.e | ("treatment" not in design))
    )
    checks = {"holdout": 0.3, "permutations": 2, "bootstrap": 2, "top": 1}
    first = discover(table, "y", **design, **units, **checks, **QUICK)[0]
    assert first.formula.columns == ["a"] and first.holdout_p < 0.01 and first.stability == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treatment": "a", "duration": "x"}, "treatment and duration cannot be used together"),
        ({"adjust_for": "a", "treatment": "b"}, "adjust_for and treatment cannot be used together"),
        (
            {"adjust_for": "a", "duration": "x", "exposure": "same"},
            "adjust_for and exposure cannot",
        ),
        ({"groups": "a", "treatment": "a"}, "'a' cannot be both groups and treatment"),
        ({"adjust_for": "y"}, "'y' cannot be both the target and adjust_for"),
        ({"adjust_for": "copy"}, "adjust_for already accounts for all of the target"),
        ({"adjust_for": "name"}, "seldom recur"),
        ({"treatment": "x"}, "needs from 2 to 20 arms, but has 50"),
        ({"baseline": "a"}, "baseline needs treatment or compare"),
        ({"treatment": "same"}, "needs from 2 to 20 arms, but has 1"),
        ({"treatment": "a", "baseline": "maybe"}, "The treatment 'a' has no value 'maybe'"),
        ({"permutations": 10**9}, "permutations must be a whole number from 0 to 100,000"),
        ({"bootstrap": 10**9}, "bootstrap must be a whole number from 0 to 100,000"),
        ({"treatment": "a", "score": "coefficient"}, "cannot be used with treatment"),
        ({"duration": "signed"}, "duration must be finite and not negative, but row 1 has -1"),
        ({"duration": "name"}, "row 1 has 'n0'"),
        ({"counts": "x"}, "counts must be whole numbers"),
        ({"groups": "same"}, "every row in one group"),
        ({"groups": "nmae"}, "no groups column 'nmae'. Did you mean 'name'"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, message):
    table, random = coins(50)
    table = table.assign(y=table.e, copy=table.e, x=random.random(50), same=1, signed=range(-1, 49))
    with pytest.raises(CorrvizError, match=message):
        discover(table.assign(name=[f"n{n}" for n in range(50)]), "y", **options)


def test_forty_known_numbers_make_a_fit_of_bounded_size_that_still_finds_a_step():
    table, random = coins(1500)
    known = pd.DataFrame(random.normal(size=(1500, 40))).add_prefix("x")
    table = table.join(known).assign(proxy=known.x7 > 0.3)
    table["y"] = (known**2).sum(axis=1) / 3 + 5 * table.proxy + random.normal(size=1500)
    (question,) = prepare(table, "y", Options(adjust_for=list(known))).questions
    assert len(question.known().terms) < 300
    assert question.test().log_p(table.proxy.to_numpy()) > np.log(0.01)
    many = pd.DataFrame(random.normal(size=(9, 102))).add_prefix("x")
    with pytest.raises(CorrvizError, match="adjust_for takes up to 100 columns, not 101"):
        discover(many, "x0", adjust_for=list(many)[1:])
