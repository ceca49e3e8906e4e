"""Baselines fitted on a sparse matrix, against the same on a dense one."""

import numpy as np
import pytest
from scipy import sparse

from corrviz.studies.learner_registry import BASELINES, baseline, training_matrix


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_predicts_the_same_from_its_training_matrix(name, numeric):
    tags = (np.random.default_rng(0).random((600, 20)) < 0.03).astype(float)
    y = tags[:, :3].any(axis=1).astype(int)
    matrix = training_matrix(name, tags)
    assert sparse.issparse(matrix) == (name in ("tree", "adaboost"))
    assert not sparse.issparse(training_matrix(name, 1 - tags))
    fast, plain = (
        baseline(name, numeric, 0).fit(numbers, y, sample_weight=np.ones(600)).predict(tags)
        for numbers in (matrix, tags)
    )
    assert fast == pytest.approx(plain)
