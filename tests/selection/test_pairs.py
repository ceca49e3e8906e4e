"""The screen of all pairs, against a regression on each pair in turn."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from corrviz.discovery.problem import prepare
from corrviz.options import Options
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.pairs import best_pairs


@pytest.mark.parametrize("seed", range(6))
def test_the_best_pair_is_the_one_whose_product_fits_best(seed):
    random = np.random.default_rng(seed)
    x = random.random((3000, 8)) < random.uniform(0.1, 0.7, 8)
    y = random.normal(size=3000) + x @ random.normal(size=8) + x[:, seed] * x[:, 7]

    def gain(pair):
        mains = np.column_stack([np.ones(3000), x])
        designs = mains, np.column_stack([mains, x[:, pair].all(axis=1)])
        return np.subtract(*(np.linalg.lstsq(design, y)[1][0] for design in designs))

    problem = prepare(pd.DataFrame(x).add_prefix("x").assign(y=y), "y", Options())
    model = AdditiveModel(problem.questions[0], problem.encoded, lambda: False)
    model.select()
    first = best_pairs(model, model.fits[0])[0].formula
    assert sorted(first.columns) == [f"x{at}" for at in max(combinations(range(8), 2), key=gain)]


@pytest.mark.parametrize("seed", range(6))
def test_pairs_of_thresholds_and_categories_rank_as_by_their_four_cells(seed):
    random, n = np.random.default_rng(seed), 700 + seed
    table = pd.DataFrame({"x": random.normal(size=n), "z": random.integers(0, 9, n)})
    table["kind"], table["flag"] = random.choice(list("abc"), n), random.random(n) < 0.8
    table.loc[::7, "x"] = np.nan
    problem = prepare(table.assign(y=random.normal(size=n)), "y", Options())
    model = AdditiveModel(problem.questions[0], problem.encoded, lambda: False)
    fit, conditions = model.fits[0], problem.encoded.conditions
    truths = dict(zip(conditions, problem.encoded.encoder.evaluate(conditions, table), strict=True))
    further = 2 * (fit.pull**4).sum() / (fit.pull**2).sum() / fit.dispersion

    def evidence(pair):
        a, b = map(truths.get, pair)
        cells = a & b, a & ~b, ~a & b, ~a & ~b
        sizes = np.array([cell.sum() + further for cell in cells])
        means = [fit.pull[cell].sum() for cell in cells] / sizes
        return (means @ [1, -1, -1, 1]) ** 2 / (1 / sizes).sum() / fit.dispersion

    best = {}
    for pair in combinations(conditions, 2):
        if len(columns := frozenset(each.column for each in pair)) == 2:
            best[columns] = max(best.get(columns, 0), evidence(pair))
    found = [evidence(each.formula.conditions) for each in best_pairs(model, fit)]
    np.testing.assert_allclose(found, sorted(best.values(), reverse=True), atol=0.011)
