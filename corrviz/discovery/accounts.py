"""From the additive model to the list: each part as a finding, with the figures of its kind."""

import math
import time
from dataclasses import replace
from functools import partial

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.discovery import hidden
from corrviz.discovery.class_search import ClassSearch, Listing, Pick
from corrviz.discovery.hidden import Adjusted
from corrviz.formula import ITEM_KINDS, Formula
from corrviz.record.kinds import Account, Excess, Expectation, Step
from corrviz.selection import any_of, columns
from corrviz.selection.additive import NEGLIGIBLE, AdditiveModel, Source
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import in_table_order
from corrviz.selection.excess import Proof, cell_codes, prove_excess, spans_columns
from corrviz.statistics.robust import Effect

_MOST_TABULATED = 3  # conditions, up to which each combination of answers is shown
_NEARLY = 0.6  # of another condition's evidence
_GRACE_SECONDS = 0.3  # after Stop, for making findings of the model so far


def plain_account(search: ClassSearch, best: Candidate) -> Account:
    """Return what can be said of the first finding before any fit: at most, its two sides."""
    formula = best.formula
    if len(formula.columns) > 1 or (formula.order > 1 and formula.conditions[0].kind in ITEM_KINDS):
        return Account("summary")
    sides = (str(formula), best.truth), (str(~formula), ~best.truth)
    rates = ((label, *search.question.rows_and_rate(rows)) for label, rows in sides)
    return Account("column", tuple(Step(*each, adjusted=np.nan) for each in rates))


class Lister:
    """Tests each part of a model beside the rest. A corrected log p-value must meet `threshold`."""

    def __init__(self, search: ClassSearch, model: AdditiveModel, threshold: float) -> None:
        self._search, self._model, self._threshold = search, model, threshold
        self._question, self._fit, self._plain = (
            search.question,
            model.best_fit,
            search.question.test(),
        )
        # What a part adds pays for the whole search. The effect shown is then tested only for the
        # parts of the model, and pays for their number.
        self._log_choices = math.log(
            2 * len(set(model.sources)) * len(search.problem.questions) + 2
        )

    def complete(self, listing: Listing, best: Candidate, is_complete: bool) -> Listing:
        """Return the listing with the first finding's kind, and the other findings after it."""
        search, model, top = self._search, self._model, self._search.options.top
        picks = [self._first(listing.picks[0], best)]
        listed = set(best.formula.columns if picks[0].account.kind == "column" else ())
        beyond: list[Pick] = []
        deadline, has_minor = np.inf, False
        for source in model.ranking() if top > 1 else ():
            if search.monitor.tick("Testing each finding"):
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            if time.monotonic() > deadline:
                break
            is_column = not isinstance(source, Formula)
            if source in model.kept or (
                is_column and (beyond or model.columns_of(source)[0] in listed)
            ):
                continue
            if model.share_of(source) < NEGLIGIBLE:
                has_minor = True
            elif (
                pick := self._combination(source, best)
                if isinstance(source, Formula)
                else self._column(source)
            ):
                listed.update(pick.formula.columns if is_column else ())
                (picks if len(picks) < top else beyond).append(pick)
        n_beyond = sum(pick.account.kind == "combination" for pick in beyond)
        n_combinations = n_beyond + sum(pick.account.kind == "combination" for pick in picks)
        is_open = search.monitor.stop()
        if is_open or top == 1:
            ending = None
        elif beyond:
            some = f", {n_beyond} or more of them combinations" * (n_beyond > 0)
            ending = f"there are more that explain less{some}"
        elif model.fits[0].is_exact:
            ending = "nothing is left to explain"
        elif model.is_full:
            ending = "the table has more effects than can be fitted together"
        elif has_minor:
            ending = f"nothing more is significant and explains over {NEGLIGIBLE:.2%} of the target"
        else:
            ending = "nothing more is significant"
        return replace(
            listing,
            picks=tuple(picks),
            ending=ending,
            n_combinations=n_combinations if is_complete or n_combinations else None,
            is_open=is_open,
        )

    def _first(self, pick: Pick, best: Candidate) -> Pick:
        model = self._model
        if not spans_columns(model, best.formula):
            source = model.source_of(best.formula.conditions[0])
            return replace(pick, account=Account("column", self._steps(source, best)))
        if best.formula not in model.formulas:
            return pick
        proof = prove_excess(model, best, self._most_log_p(best))
        if proof is None and any_of.rare_side(model, best) is None:
            return pick
        return replace(
            pick, account=Account("combination", excess=proof and self._excess(proof, best))
        )

    def _column(self, source: Source) -> Pick | None:
        search, model = self._search, self._model
        if not model.holds_on_every_scale(positions := model.positions([source])):
            return None
        best = partial(
            columns.best_condition, model, source, search.price, search.thresholds, search.options
        )
        if (candidate := best()) is None:
            return None
        others = model.fits[0].changed(minus=positions)
        added = hidden.beside(others, candidate.truth)
        if added.log_p > self._most_log_p(candidate):
            return None
        # Where another condition says nearly as much and needs no footnote, show that one.
        if not self._shows(candidate, added) and (plain := best(plain=True)):
            also = hidden.beside(others, plain.truth)
            if also.log_p <= min(_NEARLY * added.log_p, self._most_log_p(plain)) and self._shows(
                plain, also
            ):
                candidate, added = plain, also
        if not (pick := self._pick(candidate, added)):
            return None
        account = pick.account._replace(kind="column", steps=self._steps(source, candidate))
        return replace(pick, account=account)

    def _combination(self, formula: Formula, best: Candidate) -> Pick | None:
        model, candidate = self._model, self._model.formulas[formula]
        if (candidate.truth != best.truth).all() or (candidate.truth == best.truth).all():
            return None
        proof = prove_excess(model, candidate, self._most_log_p(candidate))
        if proof is None and any_of.rare_side(model, candidate) is None:
            return None
        added = hidden.beside(
            model.fits[0].changed(minus=model.positions([formula])), candidate.truth
        )
        if proof and proof.estimate.value * added.effect.value > 0:
            added = added._replace(log_p=proof.log_p)
        elif proof or added.log_p > self._most_log_p(candidate):
            return None
        if not (pick := self._pick(candidate, added)):
            return None
        excess = proof and self._excess(proof, Candidate.read(pick.formula, model.encoded))
        return replace(pick, account=pick.account._replace(kind="combination", excess=excess))

    def _pick(self, candidate: Candidate, added: Adjusted) -> Pick | None:
        """Return a finding for what adds to the rest, if it shows plainly or beside others."""
        search, model, truth, adds = self._search, self._model, candidate.truth, added.effect.value
        hiding, own_log_p = None, self._plain_log_p(candidate, added)
        if own_log_p > (most := self._threshold - self._log_choices):
            if not (hiding := hidden.find_hiding(model, candidate, adds, most)):
                return None
            own_log_p = hiding[1].log_p
        if not (pick := search.pick(candidate, added.log_p, sign=adds)):
            return None
        pick = replace(
            pick,
            formula=in_table_order(pick.formula, search.encoded),
            size=pick.size._replace(adds=pick.sign),
            log_p=max(pick.log_p, own_log_p + self._log_choices),
        )
        if hiding is None:
            return pick
        names, (effect, _) = hiding
        if pick.sign != adds:
            truth, effect = ~truth, Effect(-effect.value, -effect.high, -effect.low)
        return hidden.with_hiding(pick, self._question, search.encoded, names, truth, effect)

    def _shows(self, candidate: Candidate, added: Adjusted) -> bool:
        return self._plain_log_p(candidate, added) + self._log_choices <= self._threshold

    def _plain_log_p(self, candidate: Candidate, added: Adjusted) -> float:
        """Return the log p-value of a formula's own effect, if it agrees with what it adds."""
        agrees = self._plain.evidence(candidate.truth) * added.effect.value > 0
        return self._plain.log_p(candidate.truth) if agrees else math.inf

    def _most_log_p(self, candidate: Candidate) -> float:
        return self._threshold - self._search.price.of_formula(candidate.formula)

    def _steps(self, source: Source, candidate: Candidate) -> tuple[Step, ...]:
        model, fit = self._model, self._fit
        own = [
            s
            for s in model.sources
            if not isinstance(s, Formula) and model.columns_of(s) == model.columns_of(source)
        ]
        part = fit.contribution(model.positions(own))
        weight = fit.regression.units.weight
        return tuple(
            Step(
                label,
                *self._question.rows_and_rate(rows),
                fit.scale.standardise(fit.eta, part, rows, weight),
            )
            for label, rows in columns.steps(
                model, candidate, fit.pull_without(part), self._search.thresholds
            )
        )

    def _excess(self, proof: Proof, shown: Candidate) -> Excess:
        """Return the excess of a formula as it is shown, and its cells."""
        scales = [fit.scale for fit in proof.fits]
        fit = proof.fits[scales.index(self._fit.scale) if self._fit.scale in scales else 0]
        weight, order = fit.regression.units.weight, shown.formula.order
        truths = np.array([shown.holds(at) for at in range(order)])
        is_short, n_met = order <= _MOST_TABULATED, truths.sum(axis=0)
        codes = cell_codes(truths) if is_short else 2 * n_met + shown.truth

        def mean(values: Floats, rows: Mask) -> float:
            return float(np.average(values[rows], weights=weight[rows]))

        observed, expected = fit.scale.observed(), fit.scale.expected(fit.eta, weight)
        cells = []
        for code in np.flatnonzero(np.bincount(codes)):
            rows = codes == code
            one = int(np.argmax(rows))
            answers = tuple(truths[:, one].tolist()) if is_short else ()
            size = int(self._model.copies @ rows)
            rates = mean(observed, rows), mean(expected, rows)
            cells.append(
                Expectation(answers, int(n_met[one]), bool(shown.truth[one]), size, *rates)
            )
        value, low, high = hidden.beside(proof.fits[0], shown.truth).effect
        return Excess(value, low, high, tuple(sorted(cells, key=lambda cell: cell.n_met)))
