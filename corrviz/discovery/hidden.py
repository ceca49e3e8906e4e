"""Effects that show, or turn round, only beside other columns.

The other columns' curves are fixed before the target is seen, so their names are all that it takes
to measure such an effect again on other rows.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corrviz.bits import Mask
from corrviz.cells.text import quote
from corrviz.discovery.class_search import Pick
from corrviz.discovery.problem import Problem
from corrviz.encoding import Encoded
from corrviz.errors import CorrvizError
from corrviz.formula import ITEM_KINDS
from corrviz.questions import Question
from corrviz.questions.asking import Study
from corrviz.record.kinds import Layer
from corrviz.selection.additive import AdditiveModel, curve_of
from corrviz.selection.candidate import Candidate
from corrviz.selection.steps import layers_of
from corrviz.statistics.bins import Term
from corrviz.statistics.regression import Fit, Regression
from corrviz.statistics.robust import UNKNOWN, Effect

_MOST_HIDING = 12  # columns
_OFFSETS = 0.25  # of the effect: a column that works against this much of it is tried first
_SAME_BINS = 0.995  # the correlation between the bins of one quantity in two units
_SHOWN = 0.5  # of the effect beside all columns, which must show beside those named


class Adjusted(NamedTuple):
    """An effect beside some terms, and the log of its p-value."""

    effect: Effect
    log_p: float


def beside(fit: Fit, truth: Mask) -> Adjusted:
    """Return a formula's effect beside the terms of a fit, in the question's own unit."""
    if (estimate := fit.estimate(truth)) is None:
        return Adjusted(UNKNOWN, 0.0)
    if fit.scale.is_linear:
        return Adjusted(estimate.interval().times(fit.scale.unit), estimate.log_p())
    # One step from 0 falls short of a large ratio, so the interval is taken about the best one.
    full = fit.changed([truth])
    value, (_, low, high) = float(full.coefficients[-1]), estimate.interval()
    reach = max((high - low) / 2, 1.96 * math.sqrt(full.covariance()[-1, -1]))
    return Adjusted(Effect(value, value - reach, value + reach), estimate.log_p())


def beside_columns(
    question: Question, encoded: Encoded, columns: Sequence[str], truth: Mask
) -> Adjusted:
    """Return a formula's effect beside some columns."""
    regression = Regression.of(question.scales()[0], question.units, question.known())
    plans = [plan for plan in map(encoded.plan, columns) if plan.conditions]
    curves = [curve_of(encoded, plan, question.copies) for plan in plans]
    terms = [Term(curve.codes, shape) for curve in curves for shape in curve.fixed]
    return beside(Fit(regression, terms), truth)


def with_hiding(
    pick: Pick, question: Question, encoded: Encoded, columns: tuple[str, ...], truth: Mask
) -> tuple[Pick, float]:
    """Give a finding its effect beside some columns, and its sides within bands of the first.

    Also returns the log of that effect's p-value.
    """
    effect, log_p = beside_columns(question, encoded, columns, truth)
    plan = encoded.plan(columns[0])
    layers = tuple(
        Layer(label, *question.rows_and_rate(rows & truth), *question.rows_and_rate(rows & ~truth))
        for label, rows in (layers_of(encoded, plan, question.weight) if plan.conditions else ())
    )
    value, low, high = effect
    size = pick.size._replace(effect=value, effect_low=low, effect_high=high)
    account = pick.account._replace(hidden_by=columns, layers=layers)
    return replace(pick, size=size, account=account), log_p


def measured_again(
    pick: Pick,
    study: Study,
    question: Question,
    columns: tuple[str, ...],
    truth: Mask,
    n_formulas: int,
) -> Pick:
    """Return a hidden effect on the rows of another study, as one of so many formulas."""
    if not (columns := tuple(name for name in columns if name not in study.not_inputs)):
        return pick
    encoded = Problem.of(study).encoded_for(question)
    if absent := sorted(set(columns) - {plan.name for plan in encoded.columns}):
        raise CorrvizError(
            f"The effect of {pick.formula} shows only beside {quote(columns)}, but this table has "
            f"no column {absent[0]!r}. Add it, or assess the formula alone for its plain effect."
        )
    pick, log_p = with_hiding(pick, question, encoded, columns, truth)
    return replace(pick, log_p=log_p + math.log(n_formulas))


def find_hiding(
    model: AdditiveModel, candidate: Candidate, effect: float, log_p: float
) -> tuple[str, ...]:
    """Return the few columns beside which an effect reaches this log p-value; or none.

    `effect` is what the formula has beside the whole model.
    """
    fit, truth, weight = model.fits[0], candidate.truth, model.question.weight
    ranked = []
    for source in dict.fromkeys(map(model.leader, model.sources)):
        positions = model.positions([source])
        part = fit.contribution(positions) * fit.scale.unit
        inside, outside = (np.average(part[at], weights=weight[at]) for at in (truth, ~truth))
        offset = round((outside - inside) / effect, 6)
        rank = offset * (offset >= _OFFSETS), round(fit.variance_of(positions), 6)
        ranked += [(rank, column) for column in model.columns_of(source)]
    own = candidate.formula.variables

    def can_hide(column: str) -> bool:
        """Tags have no curve, and a column is not hidden by itself under another name."""
        if model.encoded.plan(column).kind in ITEM_KINDS or column in columns:
            return False
        plain = (name for name in own if model.encoded.plan(name).kind not in ITEM_KINDS)
        with np.errstate(invalid="ignore"):  # a column may be constant in a sample
            bins = [np.corrcoef(model.curve(n).codes, model.curve(column).codes) for n in plain]
        is_copy = any(abs(each[0, 1]) > _SAME_BINS for each in bins)
        return not is_copy and model.leader(column) not in map(model.leader, own)

    columns: list[str] = []
    for _, column in sorted(ranked, key=lambda each: each[0], reverse=True):
        if can_hide(column):
            columns.append(column)
            found = beside_columns(model.question, model.encoded, columns, truth)
            if found.log_p <= log_p and found.effect.value / effect >= _SHOWN:
                return tuple(columns)
            if len(columns) == _MOST_HIDING:
                break
    return ()
