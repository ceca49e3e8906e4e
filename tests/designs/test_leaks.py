"""Columns that are the outcome under another name are warned of, and strong honest ones are not."""

import numpy as np
import pandas as pd
import pytest

from corrviz import discover

QUICK = {"budget": 3e6, "n_jobs": 1}


def leaks(table):
    return [warning for warning in discover(table, "y", **QUICK).warnings if "leak" in warning]


@pytest.mark.parametrize("is_rare", [True, False])
def test_the_causes_of_a_failure_restate_it_together(is_rare):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((4000, 6)) < 0.01, columns=list("abcdef"))
    failed = table[list("abcd")].any(axis=1) | (random.random(4000) < 0.001)
    (warning,) = leaks(table.assign(y=failed == is_rare))
    assert "Together, 'a', 'b', 'c', 'd' all but restate" in warning


@pytest.mark.parametrize(("sure", "n_warnings"), [(1.0, 1), (0.85, 0)])
def test_a_tag_that_always_comes_with_the_outcome(sure, n_warnings):
    random = np.random.default_rng(0)
    names = np.array(["refund", "gift", "sale", "web", "bulk"])
    held = random.random((1500, 5)) < [0.05, 0.3, 0.3, 0.3, 0.3]
    y = random.random(1500) < np.where(held[:, 0], sure, 0.1 + 0.15 * held[:, 1] * held[:, 2])
    found = leaks(pd.DataFrame({"tags": [list(names[row]) for row in held], "y": y}))
    assert ["tags has refund all but" in warning for warning in found] == [True] * n_warnings
