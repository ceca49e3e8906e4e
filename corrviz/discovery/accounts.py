"""The figures that show what kind of finding a formula is: a column's steps, or an excess."""

import math

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.discovery import hidden
from corrviz.discovery.class_search import ClassSearch
from corrviz.formula import Formula
from corrviz.record.kinds import Account, Excess, Expectation, Label, Step
from corrviz.selection import steps
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.candidate import Candidate
from corrviz.selection.excess import Proof, spans_columns

_MOST_TABULATED = 3  # conditions, up to which each combination of answers is shown


def plain_account(search: ClassSearch, formula: Formula) -> Account:
    """Return what can be said of the first finding before any fit: at most, its two sides."""
    if spans_columns(formula):
        return Account("summary")
    truth = Candidate.read(formula, search.encoded).truth
    sides = (Label.of(formula), truth), (str(~formula), ~truth)
    rates = ((label, *search.question.rows_and_rate(rows)) for label, rows in sides)
    return Account("column", tuple(Step(*each, adjusted=math.nan) for each in rates))


class Accountant:
    """Describes formulas on all the rows of `search`, by a `model` of those at `rows`."""

    def __init__(self, search: ClassSearch, model: AdditiveModel, rows: Ints) -> None:
        self._search, self._model, self._rows = search, model, rows

    def of_column(self, formula: Formula) -> Account:
        """Return the steps of a formula's one column."""
        search, model, fit = self._search, self._model, self._model.best_fit
        own = {model.source_of(condition) for condition in formula.conditions}
        column = formula.variables[0]
        own |= {s for s in model.sources if getattr(s, "column", s) == column}
        part, weight = fit.contribution(model.positions(own)), fit.regression.units.weight
        amounts = np.zeros((2, search.encoded.n_rows))
        amounts[:, self._rows] = fit.pull_without(part)

        def step(label: str, rows: Mask) -> Step:
            fitted, adjusted = rows[self._rows], math.nan
            if fitted.any():
                adjusted = fit.scale.standardise(fit.eta, part, fitted, weight)
            return Step(label, *search.question.rows_and_rate(rows), adjusted)

        shown = Candidate.read(formula, search.encoded)
        bands = steps.steps_of(model, search.encoded, shown, amounts)
        return Account("column", tuple(step(*band) for band in bands))

    def of_combination(self, formula: Formula, proof: Proof | None) -> Account:
        """Return a formula's excess and its cells; or, with no proof, that it is "any of these"."""
        if proof is None:
            return Account("combination")
        question, best = self._search.question, self._model.best_fit.scale
        fit = next((fit for fit in proof.fits if fit.scale is best), proof.fits[0])
        observed = question.scales()[0].observed()
        weight = fit.regression.units.weight
        expected = fit.scale.expected(fit.eta, weight)
        shown = Candidate.read(formula, self._search.encoded)
        truths = np.array([shown.holds(at) for at in range(formula.order)])
        is_short, n_met = formula.order <= _MOST_TABULATED, truths.sum(axis=0)
        codes = 2 * n_met + shown.truth
        if is_short:
            codes = np.ravel_multi_index(tuple(truths), (2,) * formula.order)
        cells = []
        for code in np.flatnonzero(np.bincount(codes)):
            rows = codes == code
            one = int(np.argmax(rows))
            cells.append(
                Expectation(
                    answers=tuple(truths[:, one].tolist()) if is_short else (),
                    n_met=int(n_met[one]),
                    true=bool(shown.truth[one]),
                    rows=question.rows_and_rate(rows)[0],
                    rate=_mean(observed, question.weight, rows),
                    expected=_mean(expected, weight, rows[self._rows]),
                )
            )
        value, low, high = hidden.beside(proof.fits[0], shown.truth[self._rows]).effect
        cells.sort(key=lambda cell: cell.n_met)
        return Account("combination", excess=Excess(value, low, high, tuple(cells)))


def _mean(values: Floats, weight: Floats, rows: Mask) -> float:
    return float(np.average(values[rows], weights=weight[rows])) if rows.any() else math.nan
