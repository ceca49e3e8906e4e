"""Load a saved model. Its file is only ever read as data, and each field is checked."""

import math
import sys
from typing import Any

import numpy as np

from corrviz.bits import Floats
from corrviz.export.features import FeatureSet
from corrviz.export.schema import Source, check_envelope, invalid, read_document, require_fields
from corrviz.learners.additive import FormulaClassifier, FormulaRegressor
from corrviz.learners.base import FORMAT, VERSION, ScorecardClassifier, ScorecardModel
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
_FIELDS = (
    "format",
    "version",
    "estimator",
    "parameters",
    "columns",
    "named",
    "classes",
    "terms",
    "weights",
    "stages",
)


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
    fields = require_fields(data, "the file", _FIELDS, ("coverage", "scale"))
    model = _unfitted(fields["estimator"], fields["parameters"])
    features = FeatureSet.from_dict(fields["terms"])
    columns = fields["columns"]
    if not _is_list_of(columns, str) or not set(features.columns) <= set(columns):
        raise invalid("'columns'", "a list of names with all that the terms use", columns)
    if not isinstance(fields["named"], bool):
        raise invalid("'named'", "true or false", fields["named"])
    set_columns(model, columns, named=fields["named"])

    n_scores = 1
    if isinstance(model, ScorecardClassifier):
        model.classes_ = _classes(fields["classes"])
        n_scores = len(model.classes_) if len(model.classes_) > 2 else 1
    elif fields["classes"] is not None:
        raise invalid("'classes' of a regressor", "null", fields["classes"])
    weights = _matrix(fields["weights"], "'weights'", n_scores)
    if len(weights) != len(features) + 1:
        raise invalid("the rows of 'weights'", f"{len(features) + 1} in number", len(weights))
    if not isinstance(fields["stages"], list):
        raise invalid("'stages'", "a list", fields["stages"])
    stages = tuple(_matrix(stage, "a stage", n_scores) for stage in fields["stages"])
    lengths = [len(matrix) for matrix in (*stages, weights)]
    if lengths != sorted(set(lengths)):
        raise invalid("the lengths of the stages and the weights", "rising", lengths)
    coverage = _coverage(fields.get("coverage"), len(features))
    scale = _scale(fields.get("scale"), model, weights, stages)
    model._card = Scorecard(features, weights, _CODINGS[type(model)], stages, coverage, scale)
    return model


def _coverage(shares: Any, n_terms: int) -> Floats | None:
    if shares is None:
        return None
    are_shares = _is_list_of(shares, int, float) and all(0 <= it <= 1 + 1e-9 for it in shares)
    if not are_shares or len(shares) != n_terms:
        raise invalid("'coverage'", f"a list of {n_terms} numbers from 0 to 1", shares)
    return np.array(shares, float)


def _scale(data: Any, model: Any, weights: Floats, stages: tuple[Floats, ...]) -> Scale | None:
    if data is None:
        return None
    fields = require_fields(data, "'scale'", Scale._fields)
    scale = Scale(*_matrix([[fields[name] for name in Scale._fields]], "'scale'", 2)[0].tolist())
    are_points = np.array_equal(weights, weights.round()) and np.abs(weights).max() <= 10**6
    if scale.unit <= 0 or stages or not are_points or not isinstance(model, FormulaClassifier):
        raise invalid("'scale'", "null, or a positive unit for a model in whole points", data)
    return scale


def _unfitted(name: object, parameters: object) -> Any:
    kind = next((kind for kind in _CODINGS if kind.__name__ == name), None)
    if kind is None:
        raise invalid("'estimator'", f"one of {[kind.__name__ for kind in _CODINGS]}", name)
    given = require_fields(parameters, "'parameters'", (), kind().get_params())
    return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in given.items()})


def _is_list_of(values: Any, *kinds: type) -> bool:
    return isinstance(values, list) and all(type(value) in kinds for value in values)


def _classes(labels: Any) -> np.ndarray:
    alike = any(_is_list_of(labels, kind) for kind in (str, bool, int, float))
    if not alike or not 2 <= len(set(labels)) == len(labels):
        raise invalid("'classes'", "two or more different values of one kind", labels)
    return np.array(labels, dtype=object if isinstance(labels[0], str) else None)


def _matrix(rows: Any, what: str, width: int) -> Floats:
    def is_row(row: Any) -> bool:
        return (
            _is_list_of(row, int, float)
            and len(row) == width
            and all(abs(value) <= math.sqrt(sys.float_info.max) for value in row)
        )

    if not (isinstance(rows, list) and rows and all(map(is_row, rows))):
        raise invalid(what, f"rows of {width} finite number(s) each", rows)
    return np.array(rows, dtype=float)
