"""The learners that a comparison can hold, and the usual models that they are set beside."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.items import split_tags, split_words
from corrviz.encoding.choices import Choice, split_encoding
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS, TYPES
from corrviz.learners.additive import FormulaClassifier, FormulaRegressor
from corrviz.learners.boosted import BoostedFormulaClassifier
from corrviz.learners.spectral import FourierClassifier, LowDegreeClassifier
from corrviz.studies.comparison import WITH_FEATURES

LEARNERS = {
    "formula": "Formula model",
    "boosted": "Boosted formulas",
    "fourier": "Fourier, standard",
    "enhanced": "Fourier, enhanced",
    "low-degree": "Low degree (LMN)",
}
BASELINES = {
    "majority": "Majority class",
    "logistic": "Logistic regression",
    "tree": "Decision tree",
    "adaboost": "AdaBoost on CART-16",
    "gradient-boosting": "Gradient boosting",
}
# Baselines that can be tried again with found features as extra columns.
TAKE_FEATURES = ("logistic", "tree", "gradient-boosting")

_MOST_ITEM_CELLS = 20_000_000  # rows x items of one column, since the baselines take dense arrays
_FOR_NUMBERS = {"majority": "Mean", "logistic": "Ridge regression"}
_CLASSIFIERS: dict[str, Any] = {
    "formula": FormulaClassifier,
    "boosted": BoostedFormulaClassifier,
    "fourier": FourierClassifier,
    "enhanced": partial(FourierClassifier, types=TYPES),
    "low-degree": LowDegreeClassifier,
}


def title(name: str, numeric: bool) -> str:
    """Return what a learner or baseline is called in tables and figures."""
    plain = name.removesuffix(WITH_FEATURES)
    text = (LEARNERS | BASELINES | (_FOR_NUMBERS if numeric else {}))[plain]
    return text if plain == name else f"{text} + features"


def learner(name: str, numeric: bool, parameters: Mapping[str, Any]) -> Any:
    """Return one of `LEARNERS`, unfitted, with those of `parameters` that it has."""
    if numeric and name != "formula":
        raise CorrvizError(
            Message(
                f"The learner {name!r} predicts classes, and this target is a number. Use "
                "'formula', or choose a class with ",
                Mention("positive"),
                ".",
            )
        )
    if name in ("fourier", "enhanced"):  # the two differ only in their types, which must stay
        parameters = {key: value for key, value in parameters.items() if key != "types"}
    return configured(FormulaRegressor() if numeric else _CLASSIFIERS[name](), parameters)


def configured(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    """Return an estimator with those of `parameters` set that it has."""
    own = estimator.get_params()
    return estimator.set_params(**{key: value for key, value in parameters.items() if key in own})


def baseline(name: str, numeric: bool, seed: int) -> Any:
    """Return one of `BASELINES`, unfitted. It takes what `preparation` gives."""
    tree = DecisionTreeRegressor if numeric else DecisionTreeClassifier
    if name == "majority":
        return DummyRegressor() if numeric else DummyClassifier()
    if name == "logistic":
        return Ridge() if numeric else LogisticRegression(max_iter=1000)
    if name == "tree":
        return tree(min_samples_leaf=5, random_state=seed)
    if name == "adaboost":
        boost = AdaBoostRegressor if numeric else AdaBoostClassifier
        return boost(tree(max_leaf_nodes=16), n_estimators=100, random_state=seed)
    trees = HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier
    # Early stopping would set rows aside by class, which fails on a class of one row.
    return trees(early_stopping=False, random_state=seed)


def training_matrix(name: str, numbers: Floats) -> Floats | sparse.csc_matrix:
    """Return `numbers` in the form that the baseline `name` fits soonest.

    A decision tree sorts every cell of a dense array, but only the nonzero cells of a sparse one.
    """
    is_mostly_zero = np.count_nonzero(numbers) < 0.05 * numbers.size
    is_tree = name in ("tree", "adaboost")
    return sparse.csc_matrix(numbers) if is_tree and is_mostly_zero else numbers


def preparation(inputs: pd.DataFrame, encoding: object = "auto") -> ColumnTransformer:
    """Return the step that gives the baselines numbers: scaled, filled in, and one-hot.

    A column that `encoding` names as tags or words gives a 0/1 column for each of its commonest.
    """
    most = int(np.clip(_MOST_ITEM_CELLS // max(len(inputs), 1), 50, 2000))
    items = [
        (f"items_{at}", _item_columns(choice, most), name)
        for at, (name, choice) in enumerate(split_encoding(encoding)[1].items())
        if choice.method in ITEM_KINDS
    ]
    taken = {column for _, _, column in items}
    texts = [
        name for name, dtype in inputs.dtypes.items() if dtype.kind == "O" and name not in taken
    ]
    numbers = [name for name, dtype in inputs.dtypes.items() if dtype.kind != "O"]
    scaled = make_pipeline(
        FunctionTransformer(_finite_numbers),
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
    )
    one_hot = OneHotEncoder(
        drop="if_binary",
        max_categories=51,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    steps = [("numbers", scaled, numbers), ("texts", one_hot, texts), *items]
    return ColumnTransformer(steps, sparse_threshold=0)


def _item_columns(choice: Choice, most: int) -> Pipeline:
    def split(cells: pd.Series) -> list[list[str]]:
        is_words = choice.method == "words"
        items = split_words(cells) if is_words else split_tags(cells, choice.separator)
        by_row: list[list[str]] = [[] for _ in range(len(cells))]
        for row, code in zip(items.rows.tolist(), items.codes.tolist(), strict=True):
            by_row[row].append(items.names[code])
        return by_row

    counter = CountVectorizer(analyzer=list, binary=True, max_features=most)
    return make_pipeline(FunctionTransformer(split), counter)


def _finite_numbers(table: pd.DataFrame) -> Floats:
    numbers = np.column_stack(
        [
            values.read(c, "date" if c.dtype.kind == "M" else "number").values
            for _, c in table.items()
        ]
    )
    return np.where(np.isfinite(numbers), numbers, np.nan)
