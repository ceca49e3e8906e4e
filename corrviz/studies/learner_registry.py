"""The learners that a comparison can hold, and the usual models that they are set beside."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import TYPES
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
    model = FormulaRegressor() if numeric else _CLASSIFIERS[name]()
    own = model.get_params()
    if name in ("fourier", "enhanced"):
        del own["types"]  # the two differ only in their types, which must not be overridden
    return model.set_params(**{key: value for key, value in parameters.items() if key in own})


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


def preparation(inputs: pd.DataFrame) -> ColumnTransformer:
    """Return the step that gives the baselines numbers: scaled, filled in, and one-hot."""
    texts = [name for name, dtype in inputs.dtypes.items() if dtype.kind == "O"]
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
    return ColumnTransformer([("numbers", scaled, numbers), ("texts", one_hot, texts)])


def _finite_numbers(table: pd.DataFrame) -> Floats:
    numbers = np.column_stack(
        [
            values.read(c, "date" if c.dtype.kind == "M" else "number").values
            for _, c in table.items()
        ]
    )
    return np.where(np.isfinite(numbers), numbers, np.nan)
