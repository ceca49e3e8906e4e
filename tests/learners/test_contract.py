"""What every estimator promises: scikit-learn's checks, and the cases that all share."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from corrviz import (
    BoostedFormulaClassifier,
    CorrelationFeatures,
    CorrvizError,
    FormulaClassifier,
    FormulaRegressor,
    FourierClassifier,
    LowDegreeClassifier,
)
from tests.learners.tables import customers, fair_bits, flipped

SMALL = 2e6  # operations a search; the checks fit hundreds of times
ESTIMATORS = [
    FormulaClassifier(max_terms=3, budget=SMALL),
    FormulaRegressor(max_terms=3, budget=SMALL),
    BoostedFormulaClassifier(n_rounds=5, budget=SMALL),
    FourierClassifier(n_terms=10, budget=SMALL),
    LowDegreeClassifier(),
    CorrelationFeatures(top=2, max_order=2, budget=SMALL),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)


def formulas(fitted):
    return list(fitted.features_.formulas.values())


def output(fitted, X):
    method = next(m for m in ("decision_function", "predict", "transform") if hasattr(fitted, m))
    return getattr(fitted, method)(X)


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
    ],
)
def test_scikit_learn_checks_of_feature_names(check):
    getattr(estimator_checks, check)("CorrelationFeatures", ESTIMATORS[-1])


def test_features_after_a_scaler_are_named_by_the_tables_columns():
    X = fair_bits(200, 4).set_axis(["x1", "x0", "age", "fee"], axis=1)
    pipeline = make_pipeline(StandardScaler(), CorrelationFeatures(top=1, budget=SMALL))
    (name,) = pipeline.fit(X, X["x1"] & X["age"]).get_feature_names_out()
    assert [part.split()[0] for part in name.split(" AND ")] == ["x1", "age"]


def test_importing_the_package_does_not_load_scikit_learn():
    code = "import sys, corrviz.learners; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each
def test_a_raw_table_prints_in_its_own_words_and_is_matched_by_name(estimator):
    X, y = customers()
    fitted = clone(estimator).fit(X, y)
    assert "age (years)" in str(fitted)
    assert list(fitted.feature_names_in_) == list(X.columns)
    reordered = X[X.columns[::-1]].assign(extra=1)
    np.testing.assert_array_equal(output(fitted, reordered), output(fitted, X))
    with pytest.raises(CorrvizError, match=r"no column 'age \(years\)'"):
        output(fitted, X.drop(columns="age (years)"))


@each
def test_max_order_and_negation_hold(estimator):
    X = fair_bits(300, 6)
    y = X.b2 & X.b3 & (X.b1 | (1 - X.b0)) | X.b4 & (1 - X.b5) & X.b1
    limits = {"max_order": 2, "negation": False}
    fitted = clone(estimator)
    fitted.set_params(**{k: v for k, v in limits.items() if k in fitted.get_params()}).fit(X, y)
    assert max(formula.order for formula in formulas(fitted)) == 2
    assert not any(c.negated for formula in formulas(fitted) for c in formula.conditions)


@pytest.mark.parametrize("estimator", ESTIMATORS[:5], ids=lambda e: type(e).__name__)
def test_weights_act_as_deleted_and_repeated_rows(estimator):
    X, y = customers(300)
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    model = clone(estimator)
    if isinstance(model, FourierClassifier):
        model.set_params(epochs=0)  # the descent takes one long step for several short ones
    weighted = clone(model).fit(X, y, sample_weight=counts)
    rows = np.random.default_rng(2).permutation(np.repeat(np.arange(len(y)), counts))
    repeated = clone(model).fit(X.iloc[rows], y.iloc[rows])
    assert formulas(weighted) == formulas(repeated) != formulas(model.fit(X, y))
    # The search sees weights rounded to 28 bits.
    np.testing.assert_allclose(output(weighted, X), output(repeated, X), atol=1e-6)


def test_weights_that_sum_to_one_are_not_taken_for_a_single_row():
    X, y = customers()
    shares = FormulaClassifier().fit(X, y, sample_weight=np.full(len(y), 1 / len(y)))
    assert formulas(shares) == formulas(FormulaClassifier().fit(X, y)) != []


@pytest.mark.thorough
@each
def test_the_answer_does_not_depend_on_n_jobs(estimator):
    X = fair_bits(1500, 70)
    y = flipped(X.b0 & X.b1 | X.b2 ^ X.b3, 0.2)
    model = clone(estimator)
    if "budget" in model.get_params():
        model.set_params(budget=1.5e8, max_order=5)  # enough to be cut into several shards
    one, two = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 2))
    assert formulas(one) == formulas(two)
    np.testing.assert_array_equal(output(one, X), output(two, X))


@pytest.mark.parametrize(
    "model",
    [
        FormulaClassifier(),
        BoostedFormulaClassifier(n_rounds=20),
        FourierClassifier(n_terms=16),
        LowDegreeClassifier(max_order=3),
    ],
    ids=lambda e: type(e).__name__,
)
def test_many_classes_are_learnt_and_printed(model):
    X, new = fair_bits(800, 6), fair_bits(300, 6, seed=1)

    def label(T):
        return np.select([T.b0 == 1, T.b1 != T.b2], ["red", "green"], "blue")

    model.fit(X, label(X))
    assert model.score(new, label(new)) == 1
    assert model.decision_function(new).shape == (300, 3)
    assert all(len(term.weight) == 3 for term in model.terms_)
    assert model.lines()[1].split() == ["blue", "green", "red"]
    *_, last = model.staged_predict(new)
    np.testing.assert_array_equal(last, label(new))
    assert 0 < model.margins(new, label(new)).min() <= model.margins(new, label(new)).max() <= 1


def test_rows_without_a_target_are_left_out_with_a_warning():
    X, y = customers()
    labels = y.map({0: "stay", 1: "go"}).mask(X.index < 30)
    with pytest.warns(UserWarning, match="30 rows have no target"):
        model = FormulaClassifier().fit(X, labels)
    assert model.terms_ == FormulaClassifier().fit(X[30:], labels[30:]).terms_


def test_values_that_training_never_saw_are_predicted_with_a_warning():
    X = pd.DataFrame({"claims": [0, 1, 0, 0] * 20, "plan": ["a", "a", "b", "c"] * 20})
    model = FormulaClassifier().fit(X, [0, 1, 1, 0] * 20)
    new = pd.DataFrame({"claims": [3, 0], "plan": ["a", "z"]})
    with pytest.warns(UserWarning) as caught:
        assert model.predict(new)[0] == 1
    assert ["only 0 and 1" in str(caught[0].message), "'z'" in str(caught[1].message)] == [1, 1]
    assert new["claims"].tolist() == [3, 0]


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (FormulaClassifier(max_terms=0), [0, 1], "max_terms must be a whole number"),
        (FormulaRegressor(weight_type="count"), [0, 1], "Did you mean 'counts'"),
        (FormulaClassifier(ridge=-1), [0, 1], "ridge must be a number above 0"),
        (FormulaClassifier(types=["nand"]), [0, 1], "types cannot hold 'nand'"),
        (FormulaClassifier(exclude=["plna"]), [0, 1], "Did you mean 'plan'"),
        (FormulaClassifier(), [1, 1], "only one class"),
        (FormulaClassifier(), [0.5, 1.7], "use FormulaRegressor"),
        (FormulaRegressor(), ["a", "b"], "use FormulaClassifier"),
        (FormulaRegressor(encoding="paper"), [0.5, 1.7], "Use encoding='auto'"),
        (LowDegreeClassifier(max_order=9, encoding="auto"), [0, 1], "Lower max_order"),
        (CorrelationFeatures(target_type="class"), [0, 1], "Did you mean 'classes'"),
    ],
)
def test_mistakes_name_their_remedy(model, y, message):
    with pytest.raises(CorrvizError, match=message):
        model.fit(customers(100)[0], y * 50)


def test_a_grid_search_picks_the_order_that_the_rule_needs():
    X = fair_bits(300, 8)
    grid = GridSearchCV(
        Pipeline([("model", FormulaClassifier(max_terms=2))]), {"model__max_order": [1, 3]}, cv=3
    )
    assert grid.fit(X, X.b0 ^ X.b1 ^ X.b2).best_params_ == {"model__max_order": 3}
    assert grid.best_score_ == 1


def test_found_features_let_a_linear_model_learn_a_parity():
    X = fair_bits(400, 10).set_axis(range(1000, 1400))
    y = X.b2 ^ X.b7
    pipeline = make_pipeline(CorrelationFeatures(budget=SMALL), LogisticRegression())
    grid = GridSearchCV(pipeline, {"correlationfeatures__types": [("or",), ("xor",)]}, cv=2)
    assert grid.fit(X, y).cv_results_["mean_test_score"][1] == 1
    step = CorrelationFeatures(budget=SMALL).set_output(transform="pandas")
    pd.testing.assert_frame_equal(step.fit_transform(X, y), y.astype("int8").to_frame("b2 XOR b7"))


def test_the_transformer_takes_a_few_whole_numbers_for_classes():
    X = fair_bits(400, 4).rename(columns={"b3": "y"})
    y = np.select([X.b0 == 1, X.y == 1], [1, 2], 0)
    found = CorrelationFeatures(top=1, budget=SMALL).fit(X, y).discovery_
    assert [finding.positive for finding in found.findings] == [0, 1, 2]
    found = CorrelationFeatures(top=1, target_type="numeric", budget=SMALL).fit(X, y).discovery_
    assert [finding.positive for finding in found.findings] == [None]
