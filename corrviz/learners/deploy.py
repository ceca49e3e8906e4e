"""A whole model as SQL and as Python: its score, its probabilities and its prediction.

Both give the columns ``prediction``, then ``probability_CLASS`` if the model has probabilities,
then the total of its points: ``score``, or with three or more classes ``score_CLASS``.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from corrviz.cells.text import spell
from corrviz.errors import CorrvizError
from corrviz.export.python import literal, render_python
from corrviz.export.sql.dialect import Dialect
from corrviz.export.sql.statement import (
    Lines,
    Statement,
    check_outputs,
    indented,
    joined,
    listed,
)
from corrviz.formula import Formula, show_value
from corrviz.learners.scorecard import Scale, Scorecard

MAX_SQL_TERMS = 1_500  # each is a column of the inner SELECT, and PostgreSQL allows 1,664
_TIE = 5e-11  # scores this close are equal, as in `predict`, which rounds them to ten places
_LARGEST_EXPONENT = 700  # beyond, EXP is an error in PostgreSQL and MySQL

_PREDICT = '''\
def predict(table):
    """Return the prediction and the score, with any probabilities, on the table's index."""
    scores = transform(table).astype("float64") @ POINTS + START
{steps}
    return pd.concat([prediction.rename("prediction"), {more}scores], axis=1)'''


@dataclass(frozen=True)
class Deployment:
    """What a model's predictions are made from.

    Attributes
    ----------
    card
        In the coding ``"points"``.
    classes
        Empty for a numeric target.
    log_odds
        How many one unit of the card's score is worth; None if the model gives no probabilities.
    """

    card: Scorecard
    classes: list[Any]
    log_odds: float | None

    @property
    def score_names(self) -> list[str]:
        many = len(self.classes) > 2
        return [f"score_{spell(label)}" for label in self.classes] if many else ["score"]

    @property
    def probability_names(self) -> list[str]:
        return [f"probability_{spell(it)}" for it in self.classes] if self.log_odds else []

    @property
    def scale(self) -> Scale:
        return self.card.scale or Scale(1.0, 0.0)

    def to_python(self) -> str:
        """Return a module that defines ``predict(table)``."""
        features, (start, *points) = self.card.features, self.card.weights.tolist()
        rows = [
            f"        {literal(n)}: {literal(it)},"
            for n, it in zip(features.names, points, strict=True)
        ]
        constants = [
            f"START = {literal(start)}",
            "POINTS = pd.DataFrame.from_dict(\n    {",
            *rows,
            '    },\n    orient="index",\n    dtype="float64",',
            f"    columns={literal(self.score_names)},\n)",
        ]
        if self.classes:
            labels = [it if isinstance(it, str | int | float) else spell(it) for it in self.classes]
            constants.append(f"CLASSES = {labels!r}")
        steps = textwrap.indent("\n".join(self._python_steps()), "    ")
        predict = _PREDICT.format(steps=steps, more="chances, " if self.log_odds else "")
        summary = (
            "A model fitted by corrviz. Call predict(table) with a DataFrame or a file's path."
        )
        return render_python(
            features.formulas, features.encoder, summary, ["\n".join(constants), predict]
        )

    def _python_steps(self) -> list[str]:
        if not self.classes:
            return ['prediction = scores["score"]']
        unit, offset = map(literal, self.scale)
        steps = [f"support = scores * {unit} + {offset}" if self.card.scale else "support = scores"]
        if len(self.classes) == 2:  # the second class wins a tie
            steps.append('support = support.assign(other=0.0)[["other", "score"]]')
            steps.append('winners = (support["score"].round(10) >= 0).astype(int).to_numpy()')
        else:
            steps.append("winners = support.round(10).to_numpy().argmax(axis=1)")
        steps.append("prediction = pd.Series(CLASSES).take(winners).set_axis(scores.index)")
        if self.log_odds:
            steps += [
                f"odds = {math.exp(self.log_odds)!r} ** support.sub(support.max(axis=1), axis=0)",
                "chances = odds.div(odds.sum(axis=1), axis=0)",
                f"chances.columns = {literal(self.probability_names)}",
            ]
        return steps

    def to_sql(
        self,
        table: Sequence[str],
        dialect_name: str | None,
        keep: Sequence[str],
        types: Any,
        *,
        check: bool,
    ) -> str:
        """Return a SELECT in layers: the terms, their totals, and what follows from those."""
        features = self.card.features
        if len(features) > MAX_SQL_TERMS:
            raise CorrvizError(
                f"The model has {len(features):,} terms, and SQL can take {MAX_SQL_TERMS:,}. "
                "Fit a shorter model, or export it as Python."
            )
        outputs = ["prediction", *self.probability_names, *self.score_names]
        if clash := [name for name in keep if name in outputs]:
            raise CorrvizError(f"The model adds a column {clash[0]!r}, so leave that out of keep.")
        terms = {f"corrviz_{name}": formula for name, formula in features.formulas.items()}
        formulas = terms or {"corrviz_start": Formula("and")}
        statement = Statement(formulas, features.encoder, table, dialect_name, types)
        dialect = statement.dialect
        check_outputs(keep, outputs, dialect)
        query = statement.lines(keep, check=check)

        kept = [[f"t.{dialect.name(name)}"] for name in keep]
        values = [f"t.{dialect.name(name)}" for name in terms]
        totals = [
            _named(_total(dialect, own[0], own[1:], values), name, dialect)
            for name, own in zip(self.score_names, self.card.weights.T.tolist(), strict=True)
        ]
        # Each class uses every term and every total, which a planner would work out anew each time.
        fence = dialect.fence if len(totals) > 1 else ""
        query = _select([*kept, *totals], query, fence)
        scores = [f"t.{dialect.name(name)}" for name in self.score_names]
        if len(scores) > 1:
            top = [f"{dialect.greatest}({', '.join(scores)}) AS corrviz_top"]
            query = _select([["t.*"], top], query, fence)
        if len(scores) > 1 and self.log_odds:
            odds = " + ".join(self._odds(dialect, score) for score in scores)
            query = _select([["t.*"], [f"{odds} AS corrviz_sum"]], query, fence)
        results = [self._prediction(dialect, scores), *self._chances(dialect, scores), *scores]
        named = [_named([it], name, dialect) for it, name in zip(results, outputs, strict=True)]
        return "\n".join(_select([*kept, *named], query, fence))

    def _support(self, dialect: Dialect, score: str) -> str:
        """Return the score of two classes on the scale where 0 is a tie."""
        unit, offset = map(_weight, self.scale)
        return f"({score} * {unit} + {offset})" if self.card.scale else score

    def _prediction(self, dialect: Dialect, scores: list[str]) -> str:
        labels = [_label(label, dialect) for label in self.classes]
        if not labels:
            return scores[0]
        if len(labels) == 2:
            support = self._support(dialect, scores[0])
            return f"CASE WHEN {support} >= -{_TIE} THEN {labels[1]} ELSE {labels[0]} END"
        pairs = zip(scores, labels, strict=True)
        cases = (f"WHEN {score} >= t.corrviz_top - {_TIE} THEN {label}" for score, label in pairs)
        return f"CASE {' '.join(cases)} END"

    def _chances(self, dialect: Dialect, scores: list[str]) -> list[str]:
        if not self.log_odds:
            return []
        if len(scores) > 1:
            return [f"{self._odds(dialect, score)} / t.corrviz_sum" for score in scores]
        support = self._support(dialect, scores[0])
        signs = (self.log_odds, -self.log_odds)
        return [f"1 / (1 + {_exp(dialect, sign, support)})" for sign in signs]

    def _odds(self, dialect: Dialect, score: str) -> str:
        """Return a class's odds against the likeliest."""
        return _exp(dialect, (self.log_odds or 1) * self.scale.unit, f"({score} - t.corrviz_top)")


def _total(dialect: Dialect, start: float, points: list[float], terms: list[str]) -> Lines:
    addends = [[f"{_weight(it)} * {term}"] for it, term in zip(points, terms, strict=True)]
    return ["CAST(", *joined("+", [[_weight(start)], *addends]), f"AS {dialect.double_type})"]


def _weight(value: float) -> str:
    """Write a number plainly. Unlike a threshold, it may lose its last bit unnoticed."""
    text = show_value(value)
    return f"{text}e0" if "." in text and "e" not in text else text  # a double, not a DECIMAL


def _exp(dialect: Dialect, factor: float, value: str) -> str:
    power = value if factor == 1 else f"{_weight(factor)} * {value}"
    bounded = f"{dialect.least}({power}, {_LARGEST_EXPONENT})"
    return f"EXP({dialect.greatest}({bounded}, -{_LARGEST_EXPONENT}))"


def _label(label: Any, dialect: Dialect) -> str:
    if isinstance(label, int):  # True is TRUE
        return str(label).upper()
    return (
        dialect.number_literal(label) if isinstance(label, float) else dialect.string(spell(label))
    )


def _named(lines: Lines, name: str, dialect: Dialect) -> Lines:
    return [*lines[:-1], f"{lines[-1]} AS {dialect.name(name)}"]


def _select(items: list[Lines], source: Lines, fence: str) -> Lines:
    inner = indented([*source, fence] if fence else source)
    return ["SELECT", *indented(listed(items)), "FROM (", *inner, ") AS t"]
