"""Models as JSON: they come back the same, old files open, and damaged ones are refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import CorrvizError, load_model
from tests.learners.tables import customers

FIXTURE = Path(__file__).with_name("model_v1.json")
MODELS = {
    "FormulaClassifier": {"encoding": {"age (years)": [30, 50]}},
    "BoostedFormulaClassifier": {"n_rounds": 4},
    "FourierClassifier": {"n_terms": 6, "types": ("xor", "and")},
    "LowDegreeClassifier": {},
}
LABELS = [["no", "sí"], [False, True], [3, 1, 2], [0.0, 1.0]]


@pytest.mark.thorough
@pytest.mark.parametrize("labels", LABELS, ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_a_classifier_comes_back_the_same(tmp_path, name, labels):
    X, y = customers(200)
    y = np.array(labels)[(y + (len(labels) - 2) * X["flag"])]
    model = getattr(corrviz, name)(**MODELS[name]).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert (type(loaded), str(loaded)) == (type(model), str(model))
    assert loaded.get_params() == model.get_params()
    assert list(map(repr, loaded.predict(X).tolist())) == list(map(repr, model.predict(X).tolist()))
    stages = (list(m.staged_decision_function(X)) for m in (loaded, model))
    np.testing.assert_array_equal(*stages)


def test_a_regressor_fitted_on_an_array_comes_back_the_same():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = corrviz.FormulaRegressor(max_terms=4).fit(X, X[:, 1] ** 2)
    loaded = load_model(model.to_json().encode())
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert not hasattr(loaded, "feature_names_in_")


def test_a_version_1_file_opens():
    model = load_model(FIXTURE)
    rows = pd.DataFrame({"plan": ["basic", "basic", "pro", "basic"], "age": [40, 41, 20, None]})
    assert model.decision_function(rows).tolist() == [1.5, -1, -1.5, 1.5]
    assert model.predict(rows).tolist() == ["yes", "no", "no", "yes"]
    assert next(model.staged_decision_function(rows)).tolist() == [1.75, -1.25, -1.25, 1.75]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "Upgrade corrviz"),
        ({"format": "corrviz-features"}, "not a 'corrviz-model' file"),
        ({"estimator": "Ridge"}, "`estimator` must be one of"),
        ({"estimator": "FormulaRegressor"}, "`classes` of a regressor"),
        ({"parameters": {"depth": 3}}, "unknown field `depth`"),
        ({"columns": ["age"]}, "all that the terms use"),
        ({"named": "yes"}, "Expected `bool`.*named"),
        ({"classes": ["no", "no"]}, "different values"),
        ({"classes": ["no", 1]}, "of one kind"),
        ({"classes": ["a", "b", "c"]}, "rows of 3"),
        ({"weights": [[-1.0], [2.5]]}, "up to 3"),
        ({"weights": [[-1.0], [float("nan")], [0]]}, r"weights\[1\]"),
        ({"weights": [[-1.0], ["2.5"], [0]]}, r"weights\[1\]"),
        ({"stages": [[[0]] * 4]}, "ever more rows"),
        ({"terms": {}}, "corrviz-features"),
        ({"colour": 1}, "unknown field `colour`"),
    ],
)
def test_a_damaged_file_is_refused(change, message):
    with pytest.raises(CorrvizError, match=message):
        load_model(json.dumps(json.loads(FIXTURE.read_text()) | change).encode())
