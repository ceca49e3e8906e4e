"""The sweep over a column's cuts, against trying each cut on plain arrays."""

import numpy as np
import pandas as pd
import pytest

from corrviz.bits import pack
from corrviz.encoding import encode
from corrviz.formula import Condition, Formula
from corrviz.selection.candidate import Candidate
from corrviz.selection.thresholds import Thresholds


@pytest.mark.parametrize("seed", range(24))
def test_the_best_cut_is_the_best_of_trying_them_all(seed):
    random = np.random.default_rng(seed)
    x = np.where(random.random(65) < 0.1, np.nan, random.integers(0, 40, 65))
    other = random.random(65) < 0.5
    gradient, hessian = random.normal(size=65), random.uniform(0.1, 1, 65)
    type, test, negated = ("or", "and", "xor")[seed % 3], (">", "<=")[seed % 2], seed % 12 >= 6
    operator = {"or": np.logical_or, "and": np.logical_and, "xor": np.logical_xor}[type]

    def holds(cut):
        return (x > cut if test == ">" else x <= cut) != negated

    def gain(pull, covered):
        return pull**2 / (covered - covered**2 / hessian.sum() + 2)

    def gain_at(cut):
        truth = operator(holds(cut), other)
        return gain(gradient[truth].sum(), hessian[truth].sum())

    conditions = (
        Condition("x", "number", test, (20.0,), negated),
        Condition("other", "boolean", "in", (True,)),
    )
    start = Candidate(Formula(type, conditions), pack(np.array([holds(20), other])), 65)
    thresholds = Thresholds(encode(pd.DataFrame({"x": x, "other": other})))
    moved = thresholds.best_cut(start, 0, (gradient, hessian), gain)
    [cut] = moved.formula.conditions[0].values
    np.testing.assert_array_equal(moved.truth, operator(holds(cut), other))
    assert gain_at(cut) == pytest.approx(max(map(gain_at, np.unique(x[~np.isnan(x)])[:-1])))
    unmoved = thresholds.best_cut(start, 0, (gradient,), lambda pull: pull - np.inf)
    assert unmoved is start
