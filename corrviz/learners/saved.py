"""Load a saved model. Its file is only ever read as data, and each field is checked."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from corrviz.export.features import FeatureSet
from corrviz.export.schema import (
    VERSION,
    Saved,
    Source,
    check_envelope,
    checked,
    damaged,
    read_document,
)
from corrviz.learners.additive import FormulaClassifier, FormulaRegressor
from corrviz.learners.base import FORMAT, ScorecardClassifier, ScorecardModel
from corrviz.learners.boosted import BoostedFormulaClassifier
from corrviz.learners.inputs import set_columns
from corrviz.learners.scorecard import Coding, Scale, Scorecard
from corrviz.learners.spectral import FourierClassifier, LowDegreeClassifier

_CODINGS: dict[type[ScorecardModel], Coding] = {
    FormulaClassifier: "points",
    FormulaRegressor: "points",
    BoostedFormulaClassifier: "votes",
    FourierClassifier: "paper",
    LowDegreeClassifier: "paper",
}
_MOST_POINTS = 10**6

_Weight = Annotated[float, Meta(ge=-1.4e154, le=1.4e154)]  # no sum of these overflows
_Weights = Annotated[list[list[_Weight]], Meta(min_length=1)]


class _Scale(Saved, frozen=True):
    unit: Annotated[float, Meta(gt=0, le=1.4e154)]
    offset: _Weight


class _Model(Saved, frozen=True):
    """The file in every version. Its `terms` are a features file, which migrates itself."""

    format: str
    version: int
    estimator: str
    parameters: dict[str, Any]
    columns: list[str]
    named: bool
    classes: list[str | bool | int | float] | None
    terms: dict[str, Any]
    weights: _Weights
    stages: list[_Weights]
    coverage: list[Annotated[float, Meta(ge=0, le=1 + 1e-9)]] | None = None
    scale: _Scale | None = None


def load_model(source: Source) -> Any:
    """Return the fitted estimator that its ``save`` wrote.

    Parameters
    ----------
    source
        A path, the file's bytes, or an open file.

    Examples
    --------
    >>> model = FormulaClassifier().fit([[0], [1]] * 10, ["no", "yes"] * 10)
    >>> load_model(model.to_json().encode()).predict([[1]]).tolist()
    ['yes']
    """
    data = read_document(source)
    check_envelope(data, FORMAT, VERSION)
    saved = checked(data, _Model)
    model, features = _unfitted(saved), FeatureSet.from_dict(saved.terms)
    _check_fit(saved, model, features)
    set_columns(model, saved.columns, named=saved.named)
    if saved.classes:
        model.classes_ = np.array(saved.classes, object if type(saved.classes[0]) is str else None)
    model._card = Scorecard(
        features,
        np.array(saved.weights),
        _CODINGS[type(model)],
        tuple(map(np.array, saved.stages)),
        None if saved.coverage is None else np.array(saved.coverage),
        Scale(saved.scale.unit, saved.scale.offset) if saved.scale else None,
    )
    return model


def _unfitted(saved: _Model) -> Any:
    kinds = {kind.__name__: kind for kind in _CODINGS}
    if (kind := kinds.get(saved.estimator)) is None:
        raise damaged(f"`estimator` must be one of {', '.join(kinds)}")
    for name in saved.parameters.keys() - kind().get_params():
        raise damaged(f"`parameters` has the unknown field `{name}`")
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.parameters.items()})


def _check_fit(saved: _Model, model: Any, features: FeatureSet) -> None:
    """Refuse fields that are each of the right type, but do not fit together."""
    classes, matrices = saved.classes or [], [*saved.stages, saved.weights]
    width, lengths = len(classes) if len(classes) > 2 else 1, list(map(len, matrices))
    if not set(features.columns) <= set(saved.columns):
        raise damaged("`columns` must have all that the terms use")
    if not isinstance(model, ScorecardClassifier):
        if saved.classes is not None:
            raise damaged("`classes` of a regressor must be null")
    elif not 2 <= len(set(classes)) == len(classes) or len(set(map(type, classes))) > 1:
        raise damaged("`classes` must be two or more different values of one kind")
    if any(len(row) != width for matrix in matrices for row in matrix):
        raise damaged(f"`weights` and `stages` must have rows of {width} number(s)")
    if lengths[-1] != len(features) + 1 or lengths != sorted(set(lengths)):
        raise damaged(f"`stages` and `weights` must have ever more rows, up to {len(features) + 1}")
    if saved.coverage is not None and len(saved.coverage) != len(features):
        raise damaged("`coverage` must have a share for each term")
    is_whole = all(it % 1 == 0 and abs(it) <= _MOST_POINTS for row in saved.weights for it in row)
    if saved.scale and (saved.stages or not is_whole or not isinstance(model, FormulaClassifier)):
        raise damaged("`scale` is only for a model in whole points")
