"""Each row's main reasons: the terms that move its score furthest from the average row's."""

from dataclasses import replace

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula, as_formula
from corrviz.formula.tree import join
from corrviz.learners.scorecard import CELLS_AT_ONCE, Scorecard
from corrviz.selection.candidate import with_conditions


def main_reasons(
    card: Scorecard, table: pd.DataFrame, top: int, towards: Ints | None
) -> pd.DataFrame:
    """Return ``reason_N`` and ``points_N`` for the `top` terms of each row.

    A term counts for what it adds on the row, less what it adds on average, so a false formula can
    be a reason too. `towards` has the class that each row's reasons must favour. Without it, the
    largest count whatever their sign. Whole points are ranked in the same way, but shown as the
    card has them. `card` is in the coding ``"points"``.
    """
    truth = card.features.transform(table, warn=False).to_numpy(bool)
    terms = np.full((len(table), top), -1)
    points = np.full((len(table), top), np.nan)
    step = max(1, CELLS_AT_ONCE // max(1, truth.shape[1]))
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        gains = _gains(card.weights[1:], None if towards is None else towards[rows])
        pushes = (truth[rows] - card.shares()) * gains
        sizes = (np.abs(pushes) if towards is None else pushes).round(10)
        best = np.argsort(-sizes, axis=1, kind="stable")[:, :top]
        counts = np.take_along_axis(sizes, best, axis=1) > 0
        if card.scale and towards is not None:
            scores = towards[rows] % card.weights.shape[1]  # two classes share one
            pushes = np.abs(card.weights[1:].T)[scores]
        terms[rows, : best.shape[1]] = np.where(counts, best, -1)
        points[rows, : best.shape[1]] = np.where(
            counts, np.take_along_axis(pushes, best, 1), np.nan
        )

    texts = np.full(terms.shape, None, object)
    formulas = card.formulas
    for term in np.unique(terms[terms >= 0]):
        positions, ranks = np.nonzero(terms == term)
        for holds, formula in ((True, formulas[term]), (False, ~formulas[term])):
            if (side := truth[positions, term] == holds).any():
                texts[positions[side], ranks[side]] = _why(formula, card, table)[positions[side]]
    columns: dict[str, object] = {}
    for rank in range(top):
        columns[f"reason_{rank + 1}"] = pd.array(texts[:, rank], dtype="string")
        columns[f"points_{rank + 1}"] = (
            pd.array(points[:, rank], "Int64") if card.scale else points[:, rank]
        )
    return pd.DataFrame(columns, index=table.index)


def _gains(weights: Floats, towards: Ints | None) -> Floats:
    """Return what each term, when true, does for each row's class against the average other."""
    if towards is None:
        return weights.T
    if weights.shape[1] == 1:
        return np.outer(2 * towards - 1, weights)
    n_classes = weights.shape[1]
    return (weights.T - weights.mean(axis=1))[towards] * n_classes / (n_classes - 1)


def _why(formula: Formula, card: Scorecard, table: pd.DataFrame) -> np.ndarray:
    """Return, for each row on which a formula is true, what makes it so."""
    asked = list(dict.fromkeys([*formula.parts, *map(_is_missing, formula.conditions)]))
    named = {str(number): as_formula(part) for number, part in enumerate(asked)}
    truth = FeatureSet(named, encoder=card.features.encoder).transform(table, warn=False)
    patterns, which = np.unique(truth.to_numpy(bool), axis=0, return_inverse=True)
    texts = [str(_as_met(formula, dict(zip(asked, own, strict=True)))) for own in patterns]
    return np.array(texts, object)[which.ravel()]


def _as_met(formula: Formula, holds: dict[Condition | Formula, bool]) -> Formula:
    """Word a formula for one row: only the parts of an OR that hold, and a blank as a blank.

    A NOT is true of a blank, but where training had none, its text does not say so.
    """

    def marked(condition: Condition) -> Condition:
        is_blank = bool(holds[_is_missing(condition)])
        return replace(condition, blanks=is_blank) if condition.negated else condition

    def worded(part: Condition | Formula) -> Condition | Formula:
        if isinstance(part, Condition):
            return _is_missing(part) if holds[_is_missing(part)] else marked(part)
        if part.operator.symbol == "&":
            return join("and", *dict.fromkeys(map(worded, part.parts)))
        return with_conditions(part, list(map(marked, part.conditions)))

    if formula.operator.symbol == "|" or (len(formula.parts) == 1 and 1 in formula.accepted):
        formula = Formula("and", (part for part in formula.parts if holds[part]))
    return as_formula(worded(formula))


def _is_missing(condition: Condition) -> Condition:
    return Condition(condition.column, condition.kind, "missing")
