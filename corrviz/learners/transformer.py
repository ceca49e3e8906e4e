"""Found formulas as a step of a scikit-learn pipeline."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from corrviz.api import discover
from corrviz.errors import CorrvizError
from corrviz.learners.base import TableEstimator
from corrviz.learners.inputs import new_rows, require_one_of, training_rows
from corrviz.learners.parameters import SearchParameters
from corrviz.selection.candidate import with_conditions

_TARGET_TYPES = ("auto", "classes", "numeric")
_MOST_CLASSES = 20  # whole numbers with more values than this are taken for a quantity


@dataclass(kw_only=True, eq=False, repr=False)
class CorrelationFeatures(TransformerMixin, TableEstimator, SearchParameters):
    """Runs `corrviz.discover` in ``fit``, and transforms a table into a 0/1 column per finding.

    Parameters
    ----------
    scoring
        ``discover``'s ``score``; scikit-learn keeps that name for a method.
    selection
        None is ``"diverse"``, whose findings together make the best inputs for a model.
    target_type
        ``"classes"``, ``"numeric"``, or ``"auto"``, which takes up to 20 whole numbers as classes.
    top, types, max_order, direction, positive, min_support, negation, encoding, \
nominal, exclude, missing_codes, pool, hierarchy, budget, n_jobs, random_state
        As in `corrviz.discover`.

    Attributes
    ----------
    discovery_
        The findings with their evidence.
    features_
        Their formulas, which can be saved or exported.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10})
    >>> step = CorrelationFeatures().fit(X, X["a"] ^ X["b"])
    >>> step.get_feature_names_out().tolist()
    ['a XOR b']
    """

    top: int = 10
    scoring: str = "balanced"
    selection: str | None = None
    direction: str = "both"
    positive: Any = None
    target_type: str = "auto"
    min_support: float = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search `X` for the formulas that best explain `y`."""
        require_one_of("target_type", self.target_type, _TARGET_TYPES)
        options = self._options(score=self.scoring, selection=self.selection or "diverse")
        rows = training_rows(self, X, y, sample_weight)
        target = "y"
        while target in rows.table.columns:
            target += "_"
        table = rows.table.assign(**{target: rows.y})
        given = dict(vars(options))
        given["weights"] = None if sample_weight is None else rows.sample_weight
        if self._has_numbered_classes(table[target]):
            given["nominal"] = (*options.nominal, target)
        self.discovery_ = discover(table, target, **given)
        self.features_ = self.discovery_.features
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a 0/1 column per finding; ``set_output`` makes it a DataFrame."""
        check_is_fitted(self, "features_")
        table = new_rows(self, X, self.features_)
        return self.features_.transform(table, warn=False).to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the formulas as text. One that two classes share gets a number the second time.

        `input_features` names the columns of an array, such as an earlier step of a pipeline gave.
        """
        check_is_fitted(self, "features_")
        given = self._columns if input_features is None else list(map(str, input_features))
        if self._named and given != self._columns:
            raise CorrvizError("input_features is not equal to feature_names_in_. Leave it out.")
        if len(given) != self.n_features_in_:
            raise CorrvizError(
                f"input_features should have length equal to the {self.n_features_in_} columns "
                f"that were fitted, not {len(given)}."
            )
        called = dict(zip(self._columns, given, strict=True))
        renamed = (
            with_conditions(
                f, [replace(c, column=called.get(c.column, c.column)) for c in f.conditions]
            )
            for f in self.features_.formulas.values()
        )
        names = pd.Series(map(str, renamed), dtype=object)
        repeat = names.groupby(names).cumcount()
        return np.array(
            [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeat, strict=True)],
            dtype=object,
        )

    def __str__(self) -> str:
        return repr(getattr(self, "discovery_", self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _has_numbered_classes(self, y: pd.Series) -> bool:
        if y.dtype.kind not in "iuf" or y.nunique() <= 2 or self.target_type == "numeric":
            return False
        few_whole_numbers = y.nunique() <= _MOST_CLASSES and (y == y.round()).all()
        return self.target_type == "classes" or bool(few_whole_numbers)
