"""The models compared. Each takes a training table and its 0/1 target, and returns a `Model`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import corrviz

MAX_ITEMS = 8
TARGET = "__target__"


class Model(NamedTuple):
    """A fitted rule: what it predicts for a table, and how many conditions it has."""

    predict: Callable[[pd.DataFrame], np.ndarray]
    conditions: int


def first_finding(X: pd.DataFrame, y: np.ndarray, **options: Any) -> Model:
    """Predict the class on the side of the first finding where it is commoner."""
    found = corrviz.discover(X.assign(**{TARGET: y}), TARGET, top=1, **options)
    is_positive = found[0].rate_true > found[0].rate_false
    return Model(
        lambda table: found.features.transform(table).to_numpy(bool)[:, 0] == is_positive,
        found[0].formula.order,
    )


def ripper(X: pd.DataFrame, y: np.ndarray) -> Model:
    """RIPPER with its defaults, learning the rarer class as Cohen's does."""
    from wittgenstein import RIPPER

    def filled(table: pd.DataFrame) -> pd.DataFrame:
        numbers = X.select_dtypes("number")
        text = table.drop(columns=numbers.columns).astype(object).fillna("missing")
        return pd.concat([table[numbers.columns].fillna(numbers.median()), text], axis=1)

    rarer = int(y.mean() <= 0.5)
    model = RIPPER(random_state=0)
    model.fit(filled(X), y, pos_class=rarer)
    return Model(
        lambda table: np.array(model.predict(filled(table)), bool) == rarer,
        model.ruleset_.count_conds(),
    )


def tree(X: pd.DataFrame, y: np.ndarray) -> Model:
    """A tree of depth 3 with balanced classes. Splits whose leaves all agree are not counted."""
    columns = pd.get_dummies(X).columns
    model = DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0)
    nodes = model.fit(pd.get_dummies(X), y).tree_

    def walk(node: int) -> tuple[set[int], int]:
        if nodes.children_left[node] < 0:
            return {int(nodes.value[node].argmax())}, 0
        (left, below_left), (right, below_right) = map(
            walk, (nodes.children_left[node], nodes.children_right[node])
        )
        return left | right, below_left + below_right + (len(left | right) > 1)

    return Model(
        lambda table: model.predict(pd.get_dummies(table).reindex(columns=columns, fill_value=0)),
        walk(0)[1],
    )


# These options were fixed on generated tables. The budgets, below the default, keep the run short.
_CHECKLIST: dict[str, Any] = {"types": ["m_of_n"], "max_order": MAX_ITEMS, "budget": 1e9}
MODELS: dict[str, Callable[[pd.DataFrame, np.ndarray], Model]] = {
    "Best checklist": partial(first_finding, selection="distinct", **_CHECKLIST),
    "Checklist": partial(first_finding, **_CHECKLIST),
    "OR of ANDs": partial(first_finding, types=["or_of_ands"], budget=2e9),
    "RIPPER": ripper,
    "Tree": tree,
}
