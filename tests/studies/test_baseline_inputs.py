"""The usual models see tags and words one by one, as corrviz's learners do."""

import numpy as np
import pandas as pd
import pytest

from corrviz.studies.cross_validation import ComparisonPlan, cross_validate
from corrviz.studies.dataset import Dataset
from corrviz.studies.learner_registry import preparation


@pytest.mark.parametrize(
    ("encoding", "join"), [("tags:|", "|".join), ("tags", list), ("words", " ".join)]
)
def test_each_item_gets_a_column(encoding, join):
    has = np.random.default_rng(0).random((120, 4)) < 0.4
    has[:, 3] |= ~has.any(axis=1)
    cells = [join(np.array(["ant", "bee", "cat", "dog"])[row].tolist()) for row in has]
    table = pd.DataFrame({"seen": cells, "y": np.arange(120) % 2})
    data = Dataset.of(table, "y", encoding={"seen": encoding}).for_folds()
    step = preparation(data.inputs, data.options["encoding"])
    assert (step.fit_transform(data.inputs) == has).all()


def test_a_baseline_learns_from_one_tag_among_many():
    has = np.random.default_rng(0).random((200, 12)) < 0.5
    cells = [[f"t{at}" for at in np.flatnonzero(row)] for row in has]
    data = Dataset.of(pd.DataFrame({"seen": cells, "y": has[:, 0]}), "y")
    plan = ComparisonPlan(baselines=["tree"], folds=2, parameters={"max_terms": 1})
    assert cross_validate(data, plan, n_jobs=1).results["tree"].score > 0.95
