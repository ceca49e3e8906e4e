"""The comparison of learners, against scikit-learn's own cross-validation where it has one."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from corrviz import CorrvizError, FormulaClassifier
from corrviz.studies.cross_validation import ComparisonPlan, cross_validate
from corrviz.studies.dataset import Dataset
from corrviz.studies.paired import paired_p_value
from tests.learners.tables import customers, fair_bits, flipped

QUICK = {"max_terms": 3, "n_rounds": 3, "n_terms": 5, "budget": 2e6}


def compare(table, *, data=None, n_jobs=1, progress=None, **plan):
    plan = ComparisonPlan(**{"baselines": ["majority"], "folds": 3, "parameters": QUICK} | plan)
    return cross_validate(
        Dataset.of(table, "y", **data or {}), plan, n_jobs=n_jobs, progress=progress
    )


@pytest.fixture(scope="module")
def table():
    X, y = customers(240, noise=0.15)
    return X.assign(y=y)


@pytest.mark.thorough
def test_scores_are_those_of_scikit_learns_cross_validation(table):
    ours = compare(table, repeats=2).results["formula"]
    model = FormulaClassifier(max_terms=3, budget=2e6)
    theirs = [
        cross_val_score(
            model, table.iloc[:, :-1], table.y, cv=StratifiedKFold(3, shuffle=True, random_state=s)
        )
        for s in (0, 1)
    ]
    assert ours.score == pytest.approx(np.mean(theirs)) == ours.curve.scores[-1]
    assert ours.error == pytest.approx(np.std(theirs, ddof=1) / 3**0.5)
    assert np.mean(ours.margins > 0) == pytest.approx(theirs[0].mean())


@pytest.mark.thorough
def test_every_model_runs_on_a_raw_table_and_threads_change_nothing(table):
    learners = ["formula", "boosted", "fourier", "enhanced", "low-degree"]
    baselines = ["majority", "logistic", "tree", "adaboost", "gradient-boosting"]
    one, two = (
        compare(table, learners=learners, baselines=baselines, folds=2, n_jobs=n).to_frame()
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.drop(columns="seconds"), two.drop(columns="seconds"))
    assert one["name"].tolist() == learners + baselines
    majority = one.set_index("name").loc["majority"]
    assert (majority.score, majority.balanced) == pytest.approx((1 - table.y.mean(), 0.5))
    assert majority.difference == pytest.approx(majority.score - one.score[0])


@pytest.mark.thorough
def test_features_help_on_a_parity_and_leak_nothing_on_noise():
    X = fair_bits(200, 30)
    options = {"baselines": ["logistic"], "features": {"budget": 2e7, "max_order": 3}}
    helped = compare(X.assign(y=X.b1 ^ X.b2), **options).results["logistic+features"]
    assert (helped.score > 0.95, helped.against, helped.verdict) == (True, "logistic", "better")
    options["features"]["selection"] = "distinct"
    noise = compare(X.assign(y=flipped(np.zeros(200), 0.5)), **options)
    # Ten features found on all rows would score about 70%.
    assert noise.results["logistic+features"].score < 0.6


def test_two_positives_get_two_folds_and_one_gets_an_error():
    X = fair_bits(60, 3)
    found = compare(X.assign(y=X.index < 2), folds=10, baselines=["logistic", "gradient-boosting"])
    assert (found.folds, found.stopped) == (2, False)
    assert "only 2 rows, so there are 2 folds instead of 10" in found.warnings[-1]
    with pytest.raises(CorrvizError, match="only 1 row, too few"):
        compare(X.assign(y=X.index < 1))


def test_values_and_classes_that_only_one_fold_has_do_no_harm():
    X = fair_bits(90, 3)
    rooms = (X.b1 + 1).astype(str).mask(X.index == 5, "4+")
    y = pd.Series(np.where(X.b0 & X.b1, "a", "b")).mask(X.index.isin([7, 8]), "rare")
    table = X.assign(b0=X.b0.mask(X.index == 3, 2), b1=rooms, y=y)
    found = compare(table, baselines=["tree", "gradient-boosting"])
    assert found.results["formula"].score > 0.95
    assert "fewer rows than there are folds ('rare')" in found.warnings[-1]


def test_a_numeric_target_is_scored_by_r_squared():
    X = fair_bits(300, 5)
    table = X.assign(y=3.0 * (X.b0 ^ X.b1) + np.random.default_rng(0).normal(0, 0.5, 300))
    found = compare(table, baselines=["majority", "logistic"])
    formula, mean, ridge = found.results.values()
    assert formula.score == pytest.approx(2.25 / 2.5, abs=0.03)
    assert (mean.title, mean.score) == ("Mean", pytest.approx(0, abs=0.03))
    assert (ridge.title, ridge.verdict) == ("Ridge regression", "worse")
    with pytest.raises(CorrvizError, match="'boosted' predicts classes"):
        compare(table, learners=["boosted"])


def test_weights_count_in_fitting_and_in_scoring(table):
    weighted = table.assign(w=np.where(table.y, 9, 1))
    majority = compare(weighted, data={"weights": "w"}).results["majority"]
    assert majority.score == pytest.approx(np.average(table.y, weights=weighted.w), abs=0.001)


def test_one_class_of_many_is_predicted_under_its_own_name():
    X = fair_bits(90, 3)
    data = Dataset.of(
        X.assign(y=np.select([X.b0 == 1, X.b1 == 1], ["a", "b"], "c")), "y", positive="a"
    )
    assert ComparisonPlan().fitted("formula", data).predict(X).tolist() == [
        "a" if b else "not a" for b in X.b0
    ]


def test_a_stop_keeps_the_folds_that_every_model_finished(table):
    found = compare(table, folds=5, progress=lambda stage, fraction: fraction >= 0.5)
    assert (found.folds_done, found.stopped) == (2, True)
    assert "Stopped after 2 of 5 folds" in found.describe()
    assert len(found.results["formula"].margins) == 2 * 240 / 5


@pytest.mark.parametrize("seed", range(3))
def test_the_permutation_test_agrees_with_trying_every_swap(seed):
    differences = np.random.default_rng(seed).choice([-1, 0, 0.1, 0.1, 1, 2], 12)
    totals = np.abs(np.array(list(product((1, -1), repeat=12))) @ differences)
    exact = np.mean(totals >= abs(differences.sum()) - 1e-9)
    assert paired_p_value(differences) == pytest.approx(exact, abs=0.006)  # four standard errors


def test_the_permutation_test_on_many_real_differences():
    noise = np.random.default_rng(0).normal(size=5000)
    assert paired_p_value(noise - noise.mean()) == paired_p_value(np.zeros(9)) == 1
    # A mean of two standard errors.
    assert paired_p_value(noise - noise.mean() + 2 / 5000**0.5) == pytest.approx(0.05, abs=0.03)


def test_whole_weights_are_no_counts_unless_they_are_given_as_counts():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (400, 5)), columns=[*"abcdy"])
    table["n"] = random.integers(500, 3001, 400)
    plan = ComparisonPlan(parameters={"max_terms": 2})
    assert plan.fitted("formula", Dataset.of(table, "y", weights="n")).terms_ == []
    assert len(plan.fitted("formula", Dataset.of(table, "y", counts="n")).terms_) == 2


def test_a_repeated_id_keeps_its_rows_in_one_fold_and_says_so():
    random = np.random.default_rng(0)
    patients = pd.DataFrame({"age": random.normal(size=60), "y": random.integers(0, 2, 60)})
    table = patients.assign(patient_id=range(60)).loc[np.repeat(range(60), 10)]
    data = Dataset.of(table, "y")
    assert len(set(data.groups)) == 60 and "groups='none'" in " ".join(data.warnings)
