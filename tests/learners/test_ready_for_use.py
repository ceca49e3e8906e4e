"""Class weights, printed cards, whole points, reasons, and whole models as SQL and Python."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import corrviz
from corrviz import BoostedFormulaClassifier, CorrvizError, FormulaClassifier, load_model
from corrviz.learners.logistic import fit_logistic
from tests.learners.tables import fair_bits, fitted_models

INPUTS = Path(__file__).parents[1] / "inputs"


def read(name):
    table = pd.read_csv(INPUTS / name)
    return table.drop(columns="y"), table["y"]


@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 5), (3, 4), (40, 9)])
def test_the_logistic_fit_is_what_a_general_optimiser_finds(n_classes, n_columns):
    random = np.random.default_rng(n_classes)
    design = np.column_stack([np.ones(30), random.integers(0, 2, (30, n_columns - 1))])
    counts = random.poisson(random.gamma(1, 3, (30, n_classes))).astype(float)
    shape = (n_columns, 1 if n_classes == 2 else n_classes)

    def cost(flat):
        scores = design @ flat.reshape(shape)
        scores = np.hstack([np.zeros((30, n_classes - shape[1])), scores])
        logs = scores - logsumexp(scores, axis=1, keepdims=True)
        errors = (np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts)[:, -shape[1] :]
        shrunk = 0.7 * np.vstack([np.zeros(shape[1]), flat.reshape(shape)[1:]])
        return (shrunk**2).sum() / 1.4 - (counts * logs).sum(), (design.T @ errors + shrunk).ravel()

    options = {"ftol": 1e-15, "gtol": 1e-9}
    best = minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    found = fit_logistic(design, counts, 0.7, np.zeros(shape))
    np.testing.assert_allclose(found.ravel(), best.x, atol=1e-4)


def test_balancing_a_rare_class_adds_no_evidence():
    X, y = read("rare_noise.csv")
    shares = y.map(y.value_counts(normalize=True))
    whole = np.where(y == 1, round(1 / y.mean()), 1)
    models = [FormulaClassifier().fit(X, y, weights) for weights in (None, 0.5 / shares, whole)]
    models.append(FormulaClassifier(class_weight="balanced").fit(X, y))
    assert max(len(model.terms_) for model in models) == 0
    np.testing.assert_allclose(models[1].predict_proba(X), models[3].predict_proba(X), atol=1e-6)


def test_class_weights_bring_out_a_rare_class():
    X = fair_bits(1500, 4)
    y = np.where(np.random.default_rng(1).random(1500) < 0.005 + 0.2 * X.b0 * X.b1, "ill", "well")
    assert "ill" not in FormulaClassifier().fit(X, y).predict(X)
    for class_weight in ("balanced", {"ill": 15}):
        model = FormulaClassifier(class_weight=class_weight).fit(X, y)
        assert ((model.predict(X) == "ill") == (X.b0 & X.b1)).all()


def test_class_weights_survive_saving():
    X, y = fair_bits(60, 2), np.arange(60) % 3 == 0
    model = FormulaClassifier(class_weight={np.True_: 2}).fit(X, y)
    again = load_model(model.to_json().encode()).fit(X, y)
    assert again.intercept_ == model.intercept_ == pytest.approx(0)


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [({"yess": 2}, "Did you mean 'yes'"), ({"yes": 0}, "above 0"), ("even", "'balanced'")],
)
def test_wrong_class_weights_are_named(class_weight, message):
    with pytest.raises(CorrvizError, match=message):
        FormulaClassifier(class_weight=class_weight).fit([[0], [1]], ["no", "yes"])


def by_hand(model, X):
    """Add up the printed card: return each row's totals."""
    truths = {
        str(formula): model.features_.transform(X)[name].to_numpy(bool)
        for name, formula in model.features_.formulas.items()
    }
    subtracts = "subtract" in model.how_to_read()
    totals = 0
    for line in str(model).split("\n\n")[0].splitlines():
        if found := re.fullmatch(r"((?: *[-+][\d,.]+)+)  (.+)", line):
            points = np.array(found[1].replace(",", "").split(), float)
            true = np.ones(len(X), bool) if found[2] == "to start with" else truths[found[2]]
            totals = totals + np.where(true[:, None], points, -points * subtracts)
    return totals


@pytest.mark.parametrize("name", ["two", "three", "number", "boosted"])
def test_following_the_printed_card_gives_the_score(name):
    X, models = fitted_models()
    model = models[name]
    scores = model.predict(X) if name == "number" else model.decision_function(X)
    # Each printed number has three decimals or more, even beside a start of 1,234,567.
    np.testing.assert_allclose(by_hand(model, X).squeeze(), scores, rtol=0, atol=0.005)


def test_boosting_prints_each_formula_once_and_keeps_its_stages():
    X, y = read("boosted_repeats.csv")
    model = BoostedFormulaClassifier().fit(X, y)
    formulas = model.to_frame()["formula"]
    assert formulas.is_unique and len(formulas) <= 8 and "always false" not in str(model)
    assert len(model.lines()) <= 2 + 7
    assert len(list(model.staged_predict(X))) == len(model.errors_) == 100
    np.testing.assert_allclose(by_hand(model, X)[:, 0], model.decision_function(X), atol=0.005)


def test_whole_points_and_their_table_give_the_probabilities():
    X, models = fitted_models()
    exact, model = models["two"], models["points"]
    points = model.to_frame()["points"]
    assert points.dtype.kind == "i" and 0 < points.abs().min() <= points.abs().max() <= 10
    looked_up = model.points_table().set_index("total").loc[by_hand(model, X)[:, 0].astype(int)]
    np.testing.assert_allclose(looked_up["probability"], model.predict_proba(X)[:, 1])
    assert looked_up["prediction"].tolist() == model.predict(X).tolist()
    # A point is worth up to 0.05 of probability here, and 14 rounded terms may add up to two.
    moved = np.abs(model.predict_proba(X) - exact.predict_proba(X))
    assert moved.max() < 0.1 and moved.mean() < 0.02
    loaded = load_model(model.to_json().encode())
    assert str(loaded) == str(model) and loaded.reasons(X).equals(model.reasons(X))
    with pytest.raises(CorrvizError, match="to_points"):
        exact.points_table()


@pytest.mark.parametrize("name", ["two", "three", "number"])
def test_the_first_reason_is_the_term_that_sets_the_row_furthest_from_the_average(name):
    X, models = fitted_models()
    model = models[name]
    truth = model.features_.transform(X).to_numpy()
    reasons = model.reasons(X, top=30)
    for row, label in enumerate(model.predict(X[:40])):
        pushes = []
        for term, column in zip(model.terms_, truth.T, strict=True):
            if name == "three":
                own = term.weight[list(model.classes_).index(label)]
                gain = own - (sum(term.weight) - own) / 2
            else:
                gain = -term.weight if name == "two" and label == model.classes_[0] else term.weight
            pushes.append(gain * (column[row] - column.mean()))
        wanted = sorted((it for it in pushes if it > 0 or name == "number"), key=abs, reverse=True)
        np.testing.assert_allclose(reasons.filter(like="points_").iloc[row].dropna(), wanted)


def test_a_reason_names_only_the_parts_that_hold():
    X = fair_bits(200, 3)
    model = FormulaClassifier().fit(X, X.b0 | X.b1)
    rows = pd.DataFrame({"b0": [1, 1, 0], "b1": [0, 1, 0]}, index=[7, 7, 2])
    assert model.reasons(rows)["reason_1"].tolist() == ["b0", "b0 AND b1", "NOT b0 AND NOT b1"]
    assert model.reasons(rows, towards=1)["reason_1"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (lambda X: X.tenure <= 3, "tenure is missing"),
        (lambda X: (X.tenure <= 3) | (X.b0 == 1), "tenure is missing AND NOT b0"),
    ],
)
def test_a_blank_is_given_as_the_reason_that_it_is(rule, reason):
    X = fair_bits(400, 1).assign(tenure=np.arange(400) % 10)
    # Either class may be the one that the term's formula describes.
    models = [FormulaClassifier(types=["or"]).fit(X, y) for y in (rule(X), ~rule(X))]
    with pytest.warns(UserWarning, match="tenure"):
        given = [m.reasons(pd.DataFrame({"tenure": [np.nan], "b0": [0]})) for m in models]
    assert all("tenure is missing" in each["reason_1"][0] for each in given)
    assert any(
        set(each["reason_1"][0].split(" AND ")) == set(reason.split(" AND ")) for each in given
    )


def test_whole_points_state_their_cut_off_and_give_whole_reasons():
    X, models = fitted_models()
    model = models["points"]
    least = int(re.search(r"A total of (-?\d+) or more predicts no,", model.how_to_read())[1])
    assert ((by_hand(model, X)[:, 0] >= least) == (model.predict(X) == "no")).all()
    for model in (models["points"], models["three in points"]):
        points = model.reasons(X)["points_1"].dropna()
        assert points.dtype == "Int64"
        assert set(points) <= set(model.to_frame().filter(like="points").abs().to_numpy().flat)


@pytest.mark.parametrize("name", ["boosted", "vote"])
def test_a_votes_card_gives_its_scores_and_knows_the_average_row(name):
    X, models = fitted_models()
    card = models[name].card_
    np.testing.assert_allclose(card.coverage, card.features.transform(X).mean())
    np.testing.assert_allclose(
        card.scores(X).squeeze(), models[name].decision_function(X), atol=1e-9
    )


def test_many_classes_raise_no_warning():
    X = pd.DataFrame({"x": np.arange(150) // 2})
    with warnings.catch_warnings(action="error"):
        model = FormulaClassifier(max_terms=3, max_order=1).fit(X, X["x"] + 1000)
    assert model.predict_proba(X).shape == (150, 75)


def test_missing_codes_and_rare_tags_reach_the_model():
    random = np.random.default_rng(0)
    tags = [[f"t{n}" for n in random.choice(100, 4, replace=False)] for _ in range(600)]
    X = pd.DataFrame({"tags": tags, "age": random.choice([-9, 20, 30, 40], 600)})
    y = ["t7" in own or "t42" in own for own in tags]
    assert FormulaClassifier().fit(X, y).score(X, y) == 1
    model = corrviz.FormulaClassifier(missing_codes={"age": [-9]}).fit(X, X["age"] == -9)
    assert [str(term.formula) for term in model.terms_] == ["age is missing"]
