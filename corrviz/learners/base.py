"""What the estimators share: options, predicting from a scorecard, printing and saving."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.text import spell
from corrviz.errors import CorrvizError, suggest
from corrviz.export.features import FeatureSet
from corrviz.export.schema import VERSION, document_text
from corrviz.files.write import FilePath, write_whole
from corrviz.learners.inputs import Training, new_rows, require_count, seed_of
from corrviz.learners.printing import card_lines
from corrviz.learners.reasons import main_reasons
from corrviz.learners.scorecard import Scorecard, Term
from corrviz.options.search import Options

if TYPE_CHECKING:
    from corrviz.learners.deploy import Deployment

FORMAT = "corrviz-model"
MAX_TERMS = 20_000
MAX_CLASSES = 200
MAX_REASONS = 100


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
    _log_odds: ClassVar[float | None] = (
        None  # that a score of 1 is worth, if it gives probabilities
    )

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
    def card_(self) -> Scorecard:
        """The starting points and the terms as they are printed and drawn: each formula once."""
        return self._fitted().merged()

    @property
    def stage_sizes_(self) -> list[int]:
        """How many terms each model of ``staged_predict`` has."""
        return self._fitted().sizes

    def to_frame(self) -> pd.DataFrame:
        """Return a row per term, with the points that it adds where its formula is true.

        A formula that boosting chose in several rounds has one row, with their sum.
        """
        return self._fitted().to_frame(getattr(self, "classes_", ()))

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        card = self._fitted()
        # A user's subclass is saved as the estimator of ours that it extends.
        ours = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("corrviz."))
        parameters = {name: getattr(self, name) for name in ours().get_params()}
        if parameters.get("hierarchy"):  # it lists the table's values; the encoder has those needed
            parameters["hierarchy"] = None
        if isinstance(parameters.get("random_state"), np.random.RandomState):
            parameters["random_state"] = None
        if isinstance(weights := parameters.get("class_weight"), Mapping):  # JSON's keys are text
            parameters["class_weight"] = {spell(label): weights[label] for label in weights}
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
            "coverage": card.coverage,
            "scale": card.scale and card.scale._asdict(),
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
        return [self.how_to_read(), *card_lines(self.card_, getattr(self, "classes_", ()))]

    def reasons(self, X: Any, *, top: int = 3, towards: Any = None) -> pd.DataFrame:
        """Return each row's main reasons: the terms that set it furthest from the average row.

        A false formula can be a reason too, and is then shown as its opposite. Of an OR, only the
        parts that hold on the row are shown, and a blank cell is said to be missing.

        Parameters
        ----------
        X
            The rows, as for ``predict``.
        top
            How many reasons to give at most.
        towards
            The class that the reasons are to favour; by default each row's predicted one. For a
            numeric target the reasons are the largest in either direction.

        Returns
        -------
        pandas.DataFrame
            ``reason_1``, ``points_1``, ``reason_2`` and so on, missing where a row has fewer. The
            points are what the term adds on this row, less its average over the training rows.
            In a model of whole points they are the term's own, as on the card.

        Examples
        --------
        >>> from corrviz import FormulaClassifier
        >>> X = pd.DataFrame({"age": range(18, 78)})
        >>> model = FormulaClassifier().fit(X, X["age"] > 40)
        >>> model.reasons(pd.DataFrame({"age": [30, 50]}), top=1)["reason_1"].tolist()
        ['age <= 40', 'age > 40']
        """
        require_count("top", top, 1, MAX_REASONS)
        card = self.card_.as_points()
        table = new_rows(self, X, card.features)
        return main_reasons(card, table, top, self._favoured(table, towards))

    def to_sql(
        self,
        table: str | Sequence[str],
        *,
        dialect: str | None = None,
        keep: str | Sequence[str] = (),
        types: Any = None,
        check: bool = True,
    ) -> str:
        """Return one SELECT that makes the model's predictions.

        Parameters
        ----------
        table, dialect, keep, types, check
            As in `corrviz.FeatureSet.to_sql`.

        Returns
        -------
        str
            It selects ``prediction``, any ``probability_CLASS``, and the total of the points:
            ``score``, or with three or more classes, ``score_CLASS``.

        Examples
        --------
        >>> import sqlite3
        >>> from corrviz import FormulaClassifier
        >>> model = FormulaClassifier().fit([[0], [1]] * 10, ["no", "yes"] * 10)
        >>> database = sqlite3.connect(":memory:")
        >>> _ = database.execute("CREATE TABLE people AS SELECT 1 AS x0")
        >>> database.execute(model.to_sql("people")).fetchone()[0]
        'yes'
        >>> database.close()
        """
        parts, kept = ([it] if isinstance(it, str) else list(it) for it in (table, keep))
        return self._deployment().to_sql(parts, dialect, kept, types, check=check)

    def to_python(self) -> str:
        """Return a module that needs only pandas and makes the model's predictions.

        Returns
        -------
        str
            Its ``predict(table)`` gives the columns of `to_sql`, ``transform(table)`` the terms.

        Examples
        --------
        >>> from corrviz import FormulaClassifier
        >>> model, module = FormulaClassifier().fit([[0], [1]] * 10, ["no", "yes"] * 10), {}
        >>> exec(model.to_python(), module)
        >>> module["predict"](pd.DataFrame({"x0": [1]}))["prediction"].tolist()
        ['yes']
        """
        return self._deployment().to_python()

    def _deployment(self) -> "Deployment":
        from corrviz.learners.deploy import Deployment  # it loads sqlglot

        card = self.card_.as_points()
        classes = self.classes_.tolist() if isinstance(self, ScorecardClassifier) else []
        return Deployment(card, classes, self._log_odds)

    def _favoured(self, table: pd.DataFrame, towards: Any) -> Ints | None:
        """Return the position of the class that each row's reasons are to favour."""
        if towards is not None:
            raise CorrvizError("A numeric target has no classes, so leave out towards.")
        return None

    def _meaning(self) -> str:
        return "The total is the prediction."

    def _fitted(self) -> Scorecard:
        check_is_fitted(self)
        return self._card

    def _scores(self, X: Any) -> Floats:
        card = self._fitted().unscaled()
        return card.scores(new_rows(self, X, card.features))

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        card = self._fitted().unscaled()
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
        weights = np.abs(self._card.unscaled().weights)
        total = weights.max(axis=1).sum() or 1
        if scores.shape[1] == 1:
            scores = np.hstack([-scores, scores])
        own = np.arange(scores.shape[1]) == true[:, None]
        lead = np.where(own, scores, 0).sum(axis=1) - np.where(own, -np.inf, scores).max(axis=1)
        return np.where(true < 0, -1.0, lead / (2 * total))  # a class never seen gets no vote

    def _decide(self, scores: Floats) -> np.ndarray:
        return self.classes_[_winners(scores)]

    def _favoured(self, table: pd.DataFrame, towards: Any) -> Ints:
        if towards is None:
            return _winners(self._card.unscaled().scores(table))
        if towards not in (labels := self.classes_.tolist()):
            raise CorrvizError(f"There is no class {towards!r}. {suggest(towards, labels)}")
        return np.full(len(table), labels.index(towards))

    def _note_classes(self, rows: Training) -> Mask:
        """Set `classes_`, and return (rows, scores): whether each row is of each score's class."""
        y = rows.y
        if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
            raise CorrvizError("y mixes text and other values. Convert it with y.astype(str).")
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise CorrvizError("y holds infinity, which is not a class. Leave those rows out.")
        is_fractional = y.dtype.kind == "f" and (y != y.round()).any()
        if (
            is_fractional
            or y.dtype.kind == "c"
            or (y.dtype == object and not isinstance(y[0], str))
        ):
            raise CorrvizError(
                f"Unknown label type: {'continuous' if is_fractional else 'unknown'}. A classifier "
                "needs classes as text or whole numbers. For a quantity, use FormulaRegressor."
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


def codes_of(membership: Mask) -> Ints:
    """Return the position of each row's class."""
    return membership.argmax(axis=1) if membership.shape[1] > 1 else membership[:, 0].astype(int)


def _winners(scores: Floats) -> Ints:
    scores = np.round(scores, 10)  # a tied vote must come out the same however its sum was rounded
    return (scores[:, 0] >= 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)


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
