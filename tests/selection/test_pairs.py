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
