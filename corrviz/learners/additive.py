"""The recommended learners: a short sum of formulas, all of whose weights are fitted together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import RegressorMixin

from corrviz.bits import Floats
from corrviz.encoding import uses_target
from corrviz.errors import CorrvizError
from corrviz.formula import Formula
from corrviz.learners.base import ScorecardClassifier, ScorecardModel, commonest, probabilities
from corrviz.learners.finder import FormulaFinder
from corrviz.learners.greedy import grow
from corrviz.learners.inputs import as_numbers, require_count, require_positive, training_rows
from corrviz.learners.losses import Logistic, Squared
from corrviz.learners.parameters import SearchParameters
from corrviz.learners.scorecard import Scorecard
from corrviz.options.search import Options

_MOST_TERMS = 500  # every term refits all the others


@dataclass(kw_only=True, eq=False, repr=False)
class _AdditiveModel(ScorecardModel, SearchParameters):
    max_terms: int = 20
    max_order: int | None = 4
    ridge: float = 3.0

    def _checked(self) -> Options:
        require_count("max_terms", self.max_terms, 1, _MOST_TERMS)
        require_positive("ridge", self.ridge, 1e9)
        return self._options()

    def _keep(self, finder: FormulaFinder, formulas: list[Formula], path: list[Floats]) -> Self:
        self._card = Scorecard.of(formulas, finder.encoded.columns, path[-1], "points", path[1:-1])
        return self


class FormulaClassifier(ScorecardClassifier, _AdditiveModel):
    """A logistic model of a few formulas, each the best for what the earlier ones leave.

    With three or more classes the model is multinomial, and the classes share the formulas.

    Parameters
    ----------
    max_terms
        The most formulas in the model. It stops sooner when none would add enough.
    ridge
        How strongly the weights are pulled towards 0, relative to their own mean square.
    types, max_order, negation, encoding, nominal, exclude, n_jobs, random_state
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and grow the model. A weight of 2 acts as a repeated row."""
        options = self._checked()
        rows = training_rows(self, X, y, sample_weight)
        membership = self._note_classes(rows)
        finder = FormulaFinder(rows, options, commonest(membership, rows.sample_weight))
        loss = Logistic(membership, rows.sample_weight)
        return self._keep(finder, *grow(finder, loss, self.max_terms, self.ridge))

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each of `classes_`."""
        return probabilities(self._scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield the probabilities of the models with one, two, ... terms."""
        yield from map(probabilities, self._staged_scores(X))

    def _meaning(self) -> str:
        if len(self.classes_) > 2:
            return f"{super()._meaning()} The probabilities are in proportion to exp(total)."
        return f"The total is the log-odds of {self.classes_[1]}: 0 is 50%, +1 is 73%, -1 is 27%."


class FormulaRegressor(RegressorMixin, _AdditiveModel):
    """A linear model of a few formulas, each the best for what the earlier ones leave.

    The parameters are those of `FormulaClassifier`. A term's weight is in the target's units.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"plan": ["basic", "pro"] * 500})
    >>> model = FormulaRegressor().fit(X, X["plan"].map({"basic": 10, "pro": 30}))
    >>> model.predict(X[:2]).round().tolist()
    [10.0, 30.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Encode `X` and grow the model. A weight of 2 acts as a repeated row."""
        options = self._checked()
        if uses_target(options.encoding):
            raise CorrvizError(
                "The encodings 'paper' and 'best' choose thresholds that separate two classes, "
                "and a numeric target has none. Use encoding='auto'."
            )
        rows = training_rows(self, X, y, sample_weight)
        loss = Squared(as_numbers(rows.y), rows.sample_weight)
        finder = FormulaFinder(rows, options, None)
        formulas, path = grow(finder, loss, self.max_terms, self.ridge)
        return self._keep(finder, formulas, [loss.in_target_units(weights) for weights in path])

    def predict(self, X: Any) -> Floats:
        """Return each row's total."""
        return self._scores(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield the predictions of the models with one, two, ... terms."""
        for scores in self._staged_scores(X):
            yield scores[:, 0]
