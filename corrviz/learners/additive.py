"""The recommended learners: a short sum of formulas, all of whose weights are fitted together."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sklearn.base import RegressorMixin

from corrviz.bits import Floats
from corrviz.encoding import uses_target
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.learners.base import ScorecardClassifier, ScorecardModel, codes_of, commonest
from corrviz.learners.finder import FormulaFinder
from corrviz.learners.greedy import grow
from corrviz.learners.inputs import as_numbers, require_count, require_positive, training_rows
from corrviz.learners.logistic import probabilities
from corrviz.learners.losses import Logistic, Loss, Squared
from corrviz.learners.parameters import SearchParameters
from corrviz.learners.points import points_table, rounded
from corrviz.learners.printing import table_lines
from corrviz.learners.scorecard import Scorecard
from corrviz.learners.weights import ClassWeight, WeightType, as_evidence, class_factors, row_counts
from corrviz.options.search import Options
from corrviz.statistics.blas import one_blas_thread

_MOST_TERMS = 500  # every term refits all the others
_MOST_POINTS = 1_000


@dataclass(kw_only=True, eq=False, repr=False)
class _AdditiveModel(ScorecardModel, SearchParameters):
    max_terms: int = 20
    max_order: int | None = 4
    ridge: float = 3.0
    weight_type: WeightType = "auto"

    def _checked(self) -> Options:
        require_count("max_terms", self.max_terms, 1, _MOST_TERMS)
        require_positive("ridge", self.ridge, 1e9)
        return self._options()

    @one_blas_thread()
    def _grow(self, finder: FormulaFinder, loss: Loss, counts: Floats) -> Self:
        formulas, path, coverage = grow(finder, loss, counts, self.max_terms, self.ridge)
        if isinstance(loss, Squared):
            path = list(map(loss.in_target_units, path))
        columns = finder.encoded.columns
        self._card = Scorecard.of(formulas, columns, path[-1], "points", coverage, path[1:-1])
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaClassifier(ScorecardClassifier, _AdditiveModel):
    """A logistic model of a few formulas, each the best for what the earlier ones leave.

    With three or more classes the model is multinomial, and the classes share the formulas.

    Parameters
    ----------
    max_terms
        The most formulas in the model. It stops sooner when none would add enough.
    ridge
        How strongly the weights are pulled towards 0, relative to their own mean square.
    class_weight
        ``"balanced"``, which gives every class the same total weight, or a dict from class to
        weight. The probabilities are then those of a table with the classes so weighted.
    weight_type
        What `sample_weight` holds: ``"counts"`` of repeated rows, or ``"importance"``, of which
        only the ratios matter. ``"auto"`` takes small whole numbers as counts and fractions as
        importance, and asks about whole numbers that average more than 10.
    types, max_order, negation, encoding, nominal, exclude, missing_codes, pool, hierarchy, \
n_jobs, random_state
        As in `corrviz.discover`.
    budget
        Operations for each search.

    Attributes
    ----------
    terms_
        Each term's ``formula``, and its ``weight``: the log-odds it adds where it is true.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(18, 78)})
    >>> model = FormulaClassifier().fit(X, X["age"] > 40)
    >>> [str(term.formula) for term in model.terms_]
    ['age > 40']
    """

    class_weight: ClassWeight = None
    _log_odds = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and grow the model. `weight_type` says how `sample_weight` counts."""
        options = self._checked()
        rows = training_rows(self, X, y, sample_weight)
        membership = self._note_classes(rows)
        codes = codes_of(membership)
        factors = class_factors(self.class_weight, self.classes_, codes, rows.sample_weight)
        counts = row_counts(self.weight_type, rows.sample_weight, codes)
        loss = Logistic(membership, as_evidence(rows.sample_weight * factors, counts))
        finder = FormulaFinder(rows, options, commonest(membership, rows.sample_weight))
        return self._grow(finder, loss, counts)

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each of `classes_`."""
        return probabilities(self._scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield the probabilities of the models with one, two, ... terms."""
        yield from map(probabilities, self._staged_scores(X))

    def to_points(self, most: int = 10) -> Self:
        """Return a copy whose terms are worth whole points, to be added up by hand.

        The copy predicts, saves and exports from those points, and prints with its
        `points_table`. A term that rounds to no points is left out.

        Parameters
        ----------
        most
            The most points, for or against, that a term may have.

        Returns
        -------
        FormulaClassifier
            Fitted. Its ``decision_function`` is still the log-odds.

        Examples
        --------
        >>> X = pd.DataFrame({"age": range(18, 78)})
        >>> FormulaClassifier().fit(X, X["age"] > 40).to_points(1).to_frame()["points"].tolist()
        [1]
        """
        require_count("most", most, 1, _MOST_POINTS)
        model = copy(self)
        model._card = rounded(self._fitted().unscaled(), most)
        return model

    def points_table(self) -> pd.DataFrame:
        """Return what each total of whole points stands for, in a model of two classes.

        Returns
        -------
        pandas.DataFrame
            ``total``, the ``probability`` of the second of `classes_`, and the ``prediction``.

        Examples
        --------
        >>> X = pd.DataFrame({"age": range(18, 78)})
        >>> model = FormulaClassifier().fit(X, X["age"] > 40).to_points(1)
        >>> model.points_table()[["total", "prediction"]].to_numpy().tolist()
        [[0, False], [1, True]]
        """
        return points_table(self._fitted(), self.classes_)

    def lines(self) -> list[str]:
        """Return the lines that ``print`` shows, which for whole points end with their table."""
        has_table = self._fitted().scale is not None and len(self.classes_) == 2
        return [*super().lines(), *(["", *table_lines(self.points_table())] if has_table else [])]

    def how_to_read(self) -> str:
        """Return a sentence or two on how the points make a prediction."""
        caveat = " The probabilities are for weighted classes, not for their real shares."
        return super().how_to_read() + caveat * (self.class_weight is not None)

    def _meaning(self) -> str:
        scale = self._fitted().scale
        if len(self.classes_) > 2:
            total = f"{scale.unit:.4g} * total" if scale else "total"
            return f"{super()._meaning()} The probabilities are in proportion to exp({total})."
        if scale:
            label, table = self.classes_[1], self.points_table()
            enough = table["total"][table["prediction"] == label]
            cutoff = f"A total of {enough.min()} or more" if len(enough) else "No total"
            return f"{cutoff} predicts {label}, and the table gives its probability."
        return f"The total is the log-odds of {self.classes_[1]}: 0 is 50%, +1 is 73%, -1 is 27%."


class FormulaRegressor(RegressorMixin, _AdditiveModel):
    """A linear model of a few formulas, each the best for what the earlier ones leave.

    The parameters are those of `FormulaClassifier`, but for `class_weight`. A term's weight is in
    the target's units.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"plan": ["basic", "pro"] * 500})
    >>> model = FormulaRegressor().fit(X, X["plan"].map({"basic": 10, "pro": 30}))
    >>> model.predict(X[:2]).round().tolist()
    [10.0, 30.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and grow the model. `weight_type` says how `sample_weight` counts."""
        options = self._checked()
        if uses_target(options.encoding):
            fault = (
                "The encodings 'paper' and 'best' choose thresholds that separate two classes, "
                "and a numeric target has none. Use "
            )
            raise CorrvizError(Message(fault, Mention("encoding", "auto"), "."))
        rows = training_rows(self, X, y, sample_weight)
        counts = row_counts(self.weight_type, rows.sample_weight)
        loss = Squared(as_numbers(rows.y), as_evidence(rows.sample_weight, counts))
        return self._grow(FormulaFinder(rows, options, None), loss, counts)

    def predict(self, X: Any) -> Floats:
        """Return each row's total."""
        return self._scores(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield the predictions of the models with one, two, ... terms."""
        for scores in self._staged_scores(X):
            yield scores[:, 0]
