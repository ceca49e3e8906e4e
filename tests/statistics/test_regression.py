"""Fits of separate effects, against statsmodels and against trying every function in turn."""

import numpy as np
import pytest
import statsmodels.api as sm

from corrviz.statistics.bins import Design, Term
from corrviz.statistics.curvature import Curvature
from corrviz.statistics.curves import Curve, ForwardSelection
from corrviz.statistics.regression import Fit, Known, Regression
from corrviz.statistics.scales import LogHazard, LogMean, LogOdds, Scale
from corrviz.statistics.units import Units

FAMILIES = {
    Scale: sm.families.Gaussian,
    LogOdds: sm.families.Binomial,
    LogMean: sm.families.Poisson,
}


def term(values):
    points, codes = np.unique(values, return_inverse=True)
    assert len(points) <= 256
    return Term(codes.astype(np.uint8), points)


def problem(seed, kind, n=600):
    random = np.random.default_rng(seed)
    x, cells = random.normal(size=(3, n)).round(1), random.integers(0, 1 + 3 * (seed % 2), n)
    eta = 0.5 * x[0] - 0.4 * x[1] + 0.3 * cells - 0.5
    y = {
        Scale: eta + random.normal(size=n),
        LogOdds: random.logistic(size=n) < eta,
        LogMean: random.poisson(np.exp(eta)),
    }[kind].astype(float)
    weight = random.uniform(0.5, 2, n) if seed % 3 else np.ones(n)
    return x, cells, y, weight / weight.mean(), random


@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize("seed", range(4))
def test_coefficients_and_the_score_of_a_further_term_are_those_of_statsmodels(kind, seed):
    x, cells, y, weight, random = problem(seed, kind)
    regression = Regression.of(kind(y), Units(7 * weight), Known(cells, x[:1]))
    idle = random.normal(size=len(y)).round(1)
    fit = Fit(regression, [term(x[1]), term(idle)]).changed([term(x[2])], minus=[1])
    design = np.column_stack([*x, np.eye(cells.max() + 1)[cells]])
    model = sm.GLM(y, design, FAMILIES[kind](), var_weights=weight).fit()
    # The fit stops a small part of a standard error short, and has a very weak prior.
    np.testing.assert_allclose(fit.coefficients, model.params[1:3], atol=0.02)

    truth = (x[0] > 0) & (x[1] > 0)
    variance = FAMILIES[kind]().variance(model.fittedvalues)
    working = (y - model.fittedvalues) / variance
    step = sm.WLS(working, np.column_stack([truth, design]), weight * variance).fit(cov_type="HC1")
    value, low, high = fit.estimate(truth).interval()
    assert value == pytest.approx(step.params[0], abs=0.02)
    assert (high - low) / 2 == pytest.approx(1.96 * step.bse[0], rel=0.06)
    assert fit.changed([truth]).estimate(truth) is None


@pytest.mark.parametrize("seed", range(3))
def test_log_hazards_are_those_of_coxs_regression(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(2, 500)).round(1)
    times = np.ceil(20 * random.exponential(np.exp(-0.6 * x[0])))
    events = (random.random(500) < 0.7).astype(float)
    scale = LogHazard(events, ranks=np.unique(times, return_inverse=True)[1])
    fit = Fit(
        Regression.of(scale, Units(np.ones(500)), Known(np.zeros(500, int))), list(map(term, x))
    )
    expected = sm.PHReg(times, x.T, events, ties="breslow").fit().params
    np.testing.assert_allclose(fit.coefficients, expected, atol=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_forward_selection_takes_what_refitting_with_each_function_would(seed):
    random, n = np.random.default_rng(seed), 400
    x = np.where(random.random(n) < 0.1, np.nan, random.normal(size=n))
    kinds, other = random.integers(0, 5, n), random.normal(size=n).round(1)
    half = np.nan_to_num(x, nan=2) ** 2 + (kinds == 3) - 2 * (kinds == 1) + other
    y = half + random.normal(0, 0.3, n)
    fit = Fit(Regression.of(Scale(y), Units(np.ones(n)), Known(np.zeros(n, int))), [term(other)])
    fit._skew = 0.0  # so that evidence is the plain fall in the sum of squares
    points, ranks = np.unique(x, return_inverse=True)  # NaN comes last, and once
    curves = [Curve.of_numbers(points[:-1], ranks, np.ones(n)), Curve.of_categories(kinds)]
    selection, design = ForwardSelection(fit, curves), [np.ones(n), other]

    def left(term):
        terms = np.column_stack([*design, term])
        return np.sum((y - terms @ np.linalg.lstsq(terms, y)[0]) ** 2)

    for index, curve in enumerate(curves):
        taken = list(selection.take(index, least=0, room=3))
        assert taken
        for _, function in taken:
            best = min(left(each[curve.codes]) for each in curve.functions)
            assert left(function[curve.codes]) == pytest.approx(best)
            design.append(function[curve.codes])


@pytest.mark.parametrize("seed", range(8))
def test_binned_terms_have_the_products_of_their_matrix(seed):
    random = np.random.default_rng(seed)
    n, n_cells = int(random.integers(50, 2500)), 1 + 4 * (seed % 2)
    sizes = random.integers(2, 257, 4)
    columns = [(random.integers(0, size, n).astype(np.uint8), size) for size in sizes]
    chosen = [columns[at] for at in random.integers(0, 4, random.integers(3, 20))]
    terms = [Term(codes, random.normal(size=size)) for codes, size in chosen]
    known, cells = random.normal(size=(seed % 3, n)), np.arange(n) % n_cells
    matrix = np.array([*known, *(values[codes] for codes, values in terms)])
    design, weight = Design(known, terms), random.random(n)
    beta = random.normal(size=len(matrix))
    np.testing.assert_allclose(design.times(beta), beta @ matrix, atol=1e-9)
    np.testing.assert_allclose(design.products(weight), matrix @ weight, atol=1e-9)

    centred = matrix.copy()
    for cell in range(n_cells):
        own = cells == cell
        centred[:, own] -= np.average(matrix[:, own], axis=1, weights=weight[own])[:, None]
    gram = centred * weight @ centred.T
    np.testing.assert_allclose(
        Curvature.of(design, weight, cells, n_cells, 0).gram, gram, atol=1e-7
    )
    # The same from that of other terms, of which one goes and two are missing.
    other = Curvature.of(Design(known, [terms[-1], *terms[:-2]]), weight, cells, n_cells, 0)
    kept = [at for at in range(len(matrix) - 1) if at != len(known)]
    np.testing.assert_allclose(other.changed(design, kept).gram, gram, atol=1e-7)
