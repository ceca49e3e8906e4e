"""What the estimators share: options, predicting from a scorecard, printing and saving."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError
from corrviz.export.features import FeatureSet
from corrviz.export.schema import document_text
from corrviz.files.write import FilePath, write_whole
from corrviz.learners.inputs import Training, new_rows, seed_of
from corrviz.learners.scorecard import Scorecard, Term
from corrviz.options.search import Options

FORMAT = "corrviz-model"
VERSION = 2
MAX_TERMS = 20_000
MAX_CLASSES = 200
_PRINTED_TERMS = 50


class TableEstimator(BaseEstimator):
    """An estimator that encodes a raw table itself."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _options(self, **fixed: Any) -> Options:
        """Return, checked, those of the estimator's parameters that `discover` has too."""
        given = self.get_params(deep=False)
        shared = {name: given[name] for name in Options.__dataclass_fields__ if name in given}
        shared["random_state"] = seed_of(given.get("random_state", 0))
        shared["n_jobs"] = 1 if given["n_jobs"] is None else given["n_jobs"]
        return Options(**shared | fixed)


class ScorecardModel(TableEstimator):
    """A predictor whose whole fitted state is a `Scorecard`."""

    _card: Scorecard

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_card")

    @property
    def terms_(self) -> list[Term]:
        """Each term's ``formula`` and ``weight``, in the order they were added."""
        return self._fitted().terms

    @property
    def intercept_(self) -> float | Floats:
        """The score before any term; with three or more classes, one for each."""
        start = self._fitted().weights[0]
        return float(start[0]) if len(start) == 1 else start.copy()

    @property
    def features_(self) -> FeatureSet:
        """The terms' formulas as features, which can be added to a table or exported as SQL."""
        return self._fitted().features

    @property
    def stage_sizes_(self) -> list[int]:
        """How many terms each model of ``staged_predict`` has."""
        return self._fitted().sizes

    def to_frame(self) -> pd.DataFrame:
        """Return a row per term, with the points that it adds where its formula is true."""
        return self._fitted().to_frame(getattr(self, "classes_", ()))

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        card = self._fitted()
        # A user's subclass is saved as the estimator of ours that it extends.
        ours = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("corrviz."))
        parameters = {name: getattr(self, name) for name in ours().get_params()}
        if isinstance(parameters.get("random_state"), np.random.RandomState):
            parameters["random_state"] = None
        document = {
            "format": FORMAT,
            "version": VERSION,
            "estimator": ours.__name__,
            "parameters": parameters,
            "columns": self._columns,
            "named": self._named,
            "classes": list(self.classes_) if isinstance(self, ScorecardClassifier) else None,
            "terms": card.features.to_dict(),
            "weights": card.weights,
            "stages": card.stages,
        }
        return document_text(document, indent=1, default=_plain)

    def save(self, path: FilePath) -> None:
        """Write the fitted model as JSON, which `corrviz.load_model` reads."""
        write_whole(path, self.to_json())

    def how_to_read(self) -> str:
        """Return a sentence or two on how the points make a prediction."""
        adding = "Add the points of each formula that is true"
        if self._fitted().coding != "points":
            adding += ", and subtract those of each that is false"
        return f"{adding}. {self._meaning()}"

    def __str__(self) -> str:
        return "\n".join(self.lines()) if self.__sklearn_is_fitted__() else repr(self)

    def lines(self) -> list[str]:
        """Return the lines that ``print`` shows: the points of each term, and how to read them."""
        card = self._fitted()
        points = np.vstack([card.weights[:1], card.outcomes()[0][:_PRINTED_TERMS]])
        # Enough decimals for four figures of the largest, so that the points line up.
        decimals = max(0, 3 - int(np.floor(np.log10(np.abs(points).max() or 1))))
        cells = [[f"{value:+,.{decimals}f}" for value in row] for row in points]
        names = ["to start with", *map(str, card.formulas[:_PRINTED_TERMS])]
        if points.shape[1] > 1:
            cells, names = [list(map(str, self.classes_)), *cells], ["", *names]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            f"{'  '.join(map(str.rjust, row, widths))}  {name}".rstrip()
            for row, name in zip(cells, names, strict=True)
        ]
        if (hidden := len(card.features) - _PRINTED_TERMS) > 0:
            lines.append(f"... and {hidden:,} more terms, which to_frame() lists")
        return [self.how_to_read(), *lines]

    def _meaning(self) -> str:
        return "The total is the prediction."

    def _fitted(self) -> Scorecard:
        check_is_fitted(self)
        return self._card

    def _scores(self, X: Any) -> Floats:
        card = self._fitted()
        return card.scores(new_rows(self, X, card.features))

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        card = self._fitted()
        return card.staged_scores(new_rows(self, X, card.features))


class ScorecardClassifier(ClassifierMixin, ScorecardModel):
    """Predicts the class with the highest score; of two, the second unless the score is below 0."""

    def decision_function(self, X: Any) -> Floats:
        """Return each row's total: for two classes one number, otherwise one per class."""
        return _squeezed(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class."""
        return self._decide(self._scores(X))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield the totals of ever longer models, whose sizes are `stage_sizes_`."""
        yield from map(_squeezed, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the predictions of ever longer models, whose sizes are `stage_sizes_`."""
        yield from map(self._decide, self._staged_scores(X))

    def margins(self, X: Any, y: Any) -> Floats:
        """Return the lead of each row's true class, from -1 to 1; below 0 the model is wrong.

        It is the share of the vote for the true class less that for its nearest rival.
        """
        scores = self._scores(X)
        true = pd.Index(self.classes_).get_indexer(np.ravel(y))
        if len(true) != len(scores):
            raise CorrvizError(f"X has {len(scores):,} rows but y has {len(true):,}. Match them.")
        weights = np.abs(self._card.weights)
        total = weights.max(axis=1).sum() or 1
        if scores.shape[1] == 1:
            scores = np.hstack([-scores, scores])
        own = np.arange(scores.shape[1]) == true[:, None]
        lead = np.where(own, scores, 0).sum(axis=1) - np.where(own, -np.inf, scores).max(axis=1)
        return np.where(true < 0, -1.0, lead / (2 * total))  # a class never seen gets no vote

    def _decide(self, scores: Floats) -> np.ndarray:
        # A tied vote must come out the same however its sum was rounded.
        scores = np.round(scores, 10)
        if scores.shape[1] == 1:
            return self.classes_[(scores[:, 0] >= 0).astype(int)]
        return self.classes_[scores.argmax(axis=1)]

    def _note_classes(self, rows: Training) -> Mask:
        """Set `classes_`, and return (rows, scores): whether each row is of each score's class."""
        y = rows.y
        if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
            raise CorrvizError("y mixes text and other values. Convert it with y.astype(str).")
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise CorrvizError("y holds infinity, which is not a class. Leave those rows out.")
        if (kind := type_of_target(y)) not in ("binary", "multiclass"):
            raise CorrvizError(
                f"Unknown label type: {kind}. A classifier needs classes as text or whole "
                "numbers. For a quantity, use FormulaRegressor."
            )
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise CorrvizError(f"y has only one class, {classes[0]}. Give rows of two or more.")
        if len(classes) > MAX_CLASSES:
            raise CorrvizError(
                f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge the rare "
                "ones, or for a quantity, use FormulaRegressor."
            )
        self.classes_ = classes
        return codes[:, None] == (np.arange(len(classes)) if len(classes) > 2 else 1)

    def _meaning(self) -> str:
        if len(self.classes_) > 2:
            return "The class with the highest total is predicted."
        other, chosen = self.classes_
        return f"A total of 0 or more predicts {chosen}, and a lower one {other}."


def commonest(membership: Mask, sample_weight: Floats) -> Mask:
    """Return the one class against which to choose thresholds that all classes will share."""
    return membership[:, np.argmax(sample_weight @ membership)]


def probabilities(log_odds: Floats) -> Floats:
    """Return (rows, classes) from (rows, scores)."""
    if log_odds.shape[1] == 1:
        return expit(np.hstack([-log_odds, log_odds]))
    return softmax(log_odds, axis=1)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__iter__") and not isinstance(value, bytes):
        return list(value)
    raise CorrvizError(f"Cannot save {value!r}. Use text or numbers for classes and options.")


def _squeezed(scores: Floats) -> Floats:
    return scores[:, 0] if scores.shape[1] == 1 else scores
