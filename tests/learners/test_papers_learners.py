"""Eq. 7, gradient descent, LMN and AdaBoost against their definitions."""

import numpy as np
import pytest

from corrviz import BoostedFormulaClassifier, FourierClassifier, LowDegreeClassifier
from corrviz.learners import spectral
from tests.learners import naive
from tests.learners.tables import fair_bits, flipped


def case(seed, n_rows=130):
    """Real weights, so that no two formulas tie."""
    X = fair_bits(n_rows, 6, seed)
    y = flipped(X.b0 & X.b1 | X.b2 ^ X.b3, 0.15, seed + 100)
    return X, y, np.random.default_rng(seed).uniform(1, 3, n_rows)


def spectrum(model):
    return {tuple(int(c[1:]) for c in term.formula.columns): term.weight for term in model.terms_}


@pytest.mark.parametrize("seed", range(3))
def test_lmn_votes_with_every_low_coefficient(seed):
    X, y, weights = case(seed)
    model = LowDegreeClassifier(max_order=2).fit(X, y, weights)
    expected = naive.coefficients(X.to_numpy(), 2 * y - 1, 2, weights)
    assert spectrum(model) == pytest.approx(expected, abs=1e-7)
    vote = sum(expected[s] * chi for s, chi in naive.characters(X.to_numpy(), 2).items())
    np.testing.assert_allclose(model.decision_function(X), vote, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_equation_7_votes_with_the_largest_coefficients(seed):
    X, y, weights = case(seed)
    model = FourierClassifier(n_terms=7, epochs=0).fit(X, y, weights)
    every = naive.coefficients(X.to_numpy(), 2 * y - 1, 6, weights)
    largest = sorted(every, key=lambda subset: -abs(every[subset]))[:7]
    assert spectrum(model) == pytest.approx({s: every[s] for s in largest}, abs=1e-7)
    chi = naive.characters(X.to_numpy(), 6)
    assert model.stage_sizes_ == [1, 2, 5, 7]
    for size, predicted in zip(model.stage_sizes_, model.staged_predict(X), strict=True):
        np.testing.assert_array_equal(
            predicted, sum(every[s] * chi[s] for s in largest[:size]) >= 0
        )


@pytest.mark.parametrize("cells", [2**23, 64 * 12], ids=["at once", "in batches"])
def test_the_descent_is_the_delta_rule(monkeypatch, cells):
    monkeypatch.setattr(spectral, "CELLS_AT_ONCE", cells)
    X, y, _ = case(0)
    model = FourierClassifier(n_terms=12, epochs=3, learning_rate=0.1).fit(X, y)
    order = np.random.default_rng(0).permutation(len(y))
    chi, signs = naive.characters(X.to_numpy()[order], 6), 2 * y[order] - 1
    values = np.array([chi[subset] for subset in spectrum(model)]).T
    start = signs @ values / len(y)
    start *= np.polyfit([*values @ start, *-values @ start], [*signs, *-signs], 1)[0]
    expected = naive.delta_rule(values, signs, start, 0.1 / 12, 3)
    assert list(spectrum(model).values()) == pytest.approx(expected)
    assert expected != pytest.approx(start, abs=0.01)


def test_enhanced_learns_an_or_with_one_term_where_standard_cannot():
    X = fair_bits(400, 6)
    y = X.b0 | X.b1 | X.b2
    enhanced = FourierClassifier(n_terms=1, types=("or", "and", "xor"), epochs=0).fit(X, y)
    assert str(enhanced.terms_[0]) == "+1  b0 OR b1 OR b2"
    assert enhanced.score(X, y) == 1 > FourierClassifier(n_terms=1).fit(X, y).score(X, y)


@pytest.mark.parametrize(("seed", "degree"), [(0, 1), (1, 2), (2, 3)])
def test_boosting_is_the_adaboost_of_the_slides(seed, degree):
    X, y, weights = case(seed)
    model = BoostedFormulaClassifier(n_rounds=12, max_order=degree, budget=None).fit(X, y, weights)
    errors, votes = naive.adaboost(X.to_numpy(), 2 * y - 1, degree, weights, 12)
    np.testing.assert_allclose(model.errors_, errors)
    np.testing.assert_allclose(list(model.staged_decision_function(X)), votes, atol=1e-9)
    alphas = np.log((1 - np.array(errors)) / errors) / 2
    np.testing.assert_allclose(model.margins(X, y), (2 * y - 1) * votes[-1] / alphas.sum())


def test_boosting_ends_on_a_perfect_formula_and_on_no_edge():
    X = fair_bits(64, 2).drop_duplicates()
    perfect = BoostedFormulaClassifier(types=("and", "or")).fit(X, X.b0 & X.b1)
    assert [str(term.formula) for term in perfect.terms_] == ["b0 AND b1"]
    assert np.isfinite(perfect.predict_proba(X)).all()
    stumps = BoostedFormulaClassifier(max_order=1).fit(X, X.b0 ^ X.b1)
    assert stumps.terms_ == []
    assert stumps.predict_proba(X).tolist() == [[0.5, 0.5]] * 4
