"""FormulaClassifier and FormulaRegressor: short, right, and honest about noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from sklearn.model_selection import train_test_split

from corrviz import FormulaClassifier, FormulaRegressor, load_sample
from corrviz.errors import AmbiguityError
from corrviz.learners.evidence import log_p_value
from corrviz.tables.generated import diagnoses
from tests.learners.tables import customers, fair_bits, flipped


def texts(model):
    return [str(term.formula) for term in model.terms_]


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_three_way_xor_is_learnt(seed):
    X = fair_bits(12_000, 30, seed)
    y = flipped(X.b3 ^ X.b11 ^ X.b27, 0.1, seed + 100)
    model = FormulaClassifier().fit(X[:2000], y[:2000])
    assert texts(model)[0] == "b3 XOR b11 XOR b27"
    assert model.score(X[2000:], y[2000:]) >= 0.88
    assert model.predict_proba(X[2000:]).max(axis=1).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.thorough
def test_chess_is_not_sunk_by_terms_that_repeat_each_other():
    table = load_sample("chess")
    X, new, y, answers = train_test_split(table.iloc[:, :-1], table["class"], random_state=0)
    model = FormulaClassifier().fit(X, y)
    assert len(model.terms_) <= 20
    assert model.score(new, answers) >= 0.975


def test_a_threshold_between_quantiles_is_found_as_one_term():
    X = pd.DataFrame(
        {"income": np.random.default_rng(0).integers(0, 1000, 3000), "flag": [0, 1] * 1500}
    )
    assert texts(FormulaClassifier().fit(X, X.income > 437)) == ["income > 437"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (FormulaClassifier(), lambda chance: chance < 0.5),
        (FormulaClassifier(), lambda chance: chance < 0.03),
        (FormulaClassifier(class_weight="balanced"), lambda chance: chance < 0.03),
        (FormulaClassifier(encoding="best"), lambda chance: chance < 0.5),
        (FormulaClassifier(), lambda chance: (5 * chance).astype(int)),
        (FormulaRegressor(), lambda chance: chance),
        (FormulaRegressor(), lambda chance: 1 / chance),
    ],
    ids=["even", "rare", "balanced", "best cuts", "five classes", "number", "outliers"],
)
def test_noise_gets_no_terms(model, target):
    randoms = map(np.random.default_rng, range(100, 110))
    sizes = [len(model.fit(r.normal(size=(800, 6)), target(r.random(800))).terms_) for r in randoms]
    assert sizes.count(0) >= 9


def test_one_real_column_does_not_fill_the_model_with_noise():
    sizes = []
    for random in map(np.random.default_rng, range(100, 105)):
        X = random.normal(size=(800, 6))
        model = FormulaClassifier().fit(X, random.random(800) < 0.3 + 0.4 * (X[:, 0] > 0))
        assert "x0" in model.terms_[0].formula.columns
        sizes.append(len(model.terms_))
    assert np.median(sizes) <= 7


@pytest.mark.parametrize(("share", "size"), [(0.5, 200), (0.03, 40), (0.03, 5)])
def test_the_first_terms_p_value_is_near_the_exact_one(share, size):
    y = np.arange(800) < 800 * share
    hits = int(hypergeom.isf(1e-4, 800, y.sum(), size)) + 1
    truth = (np.arange(800) < hits) | (np.arange(800) >= 800 - size + hits)
    found = log_p_value(truth, (y - share)[:, None], np.ones(800))
    # Within a factor of five; the normal tail is out by a million on the last of these.
    assert found == pytest.approx(hypergeom.logsf(hits - 1, 800, y.sum(), size), abs=np.log(5))


@pytest.mark.parametrize("learner", [FormulaClassifier, FormulaRegressor])
def test_large_whole_weights_are_asked_about(learner):
    X, y = fair_bits(800, 6), flipped(np.zeros(800), 0.5)
    weights = np.random.default_rng(2).integers(500, 3001, 800)
    with pytest.raises(AmbiguityError, match=r"weight_type='counts'.*weight_type='importance'"):
        learner().fit(X, y, weights)
    assert learner(weight_type="importance").fit(X, y, weights).terms_ == []
    cells, answers, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], [300, 200, 200, 300]
    counted = learner(weight_type="counts").fit(cells, answers, counts)
    repeated = learner().fit(np.repeat(cells, counts, axis=0), np.repeat(answers, counts))
    assert counted.lines() == repeated.lines() and texts(counted) == ["x0"]


def test_a_column_of_many_tags_gives_noise_no_more_terms_than_many_columns_would():
    table = diagnoses(2000)
    y = np.random.default_rng(0).permutation(table.pop("readmitted"))
    assert FormulaClassifier().fit(table, y).terms_ == []


def test_probabilities_come_near_the_true_ones():
    X = fair_bits(6000, 10)
    chance = 1 / (1 + np.exp(1 - 2 * (X.b0 & X.b1) + 1.5 * (X.b2 ^ X.b3) - X.b4))
    model = FormulaClassifier().fit(X, np.random.default_rng(1).random(len(X)) < chance)
    assert np.abs(model.predict_proba(X)[:, 1] - chance).mean() < 0.025


def test_the_printed_points_add_up_to_the_prediction_and_are_a_ridge_optimum():
    X, y = customers(noise=0.15)
    model = FormulaClassifier().fit(X, y)
    truth = model.features_.transform(X).to_numpy(float)
    weights = np.array([term.weight for term in model.terms_])
    chance = 1 / (1 + np.exp(-model.intercept_ - truth @ weights))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], chance)
    assert (y - chance).sum() == pytest.approx(0, abs=1e-5)
    penalties = (y - chance) @ truth / weights
    assert len(weights) > 1 and penalties.min() > 0
    np.testing.assert_allclose(penalties, penalties[0], rtol=1e-4)
    assert model.lines()[2].split("  ", 1) == [f"{weights[0]:+.3f}", texts(model)[0]]


def test_a_stage_is_the_model_that_fewer_terms_would_give():
    table = load_sample("heart_statlog")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    stages = list(FormulaClassifier(max_terms=5).fit(X, y).staged_predict_proba(X))
    assert len(stages) == 5
    np.testing.assert_allclose(stages[2], FormulaClassifier(max_terms=3).fit(X, y).predict_proba(X))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e200, 0), (1, 1e9)])
def test_the_regressor_recovers_a_sum_of_formulas_in_any_unit(scale, shift):
    X = fair_bits(1000, 10)
    y = 5.0 + 3 * (X.b0 & X.b1 & X.b2) - 2 * (X.b3 ^ X.b4)
    model = FormulaRegressor().fit(X, y * scale + shift)
    assert {tuple(term.formula.columns) for term in model.terms_} == {
        ("b0", "b1", "b2"),
        ("b3", "b4"),
    }
    np.testing.assert_allclose((model.predict(X) - shift) / scale, y, atol=1e-4)


def test_a_constant_target_gives_a_constant_regressor():
    model = FormulaRegressor().fit(fair_bits(50, 3), np.full(50, 0.1))
    assert (model.terms_, model.intercept_) == ([], 0.1)
