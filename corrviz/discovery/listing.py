"""From the additive model to the list: each of its parts that holds beside the rest."""

import math
import time
from dataclasses import replace

from corrviz.bits import Ints
from corrviz.discovery import hidden
from corrviz.discovery.accounts import Accountant
from corrviz.discovery.class_search import ClassSearch, Listing, Pick
from corrviz.discovery.hidden import Adjusted
from corrviz.formula import Formula
from corrviz.selection import any_of
from corrviz.selection.additive import NEGLIGIBLE, AdditiveModel, Source
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import in_table_order
from corrviz.selection.columns import best_condition
from corrviz.selection.excess import Proof, prove_excess, spans_columns

_NEARLY = 0.6  # of another condition's evidence
_GRACE_SECONDS = 0.3  # after Stop, for making findings of the model so far


class Lister:
    """Lists the parts of a `model`, which `fitted` built on some `rows` of `search`.

    A finding is significant if its log p-value, once corrected, is at most `threshold`.
    """

    def __init__(
        self,
        search: ClassSearch,
        fitted: ClassSearch,
        rows: Ints,
        model: AdditiveModel,
        threshold: float,
    ) -> None:
        self._search, self._fitted, self._model, self._threshold = search, fitted, model, threshold
        self._accountant, self._plain = Accountant(search, model, rows), search.question.test()
        # What a part adds pays for the whole search. The effect shown is then tested only for the
        # parts of the model, and pays for their number.
        n_parts = (len(set(model.sources)) + 1) * len(search.problem.questions)
        self._log_choices = math.log(2 * n_parts)

    def complete(self, listing: Listing, is_complete: bool) -> Listing:
        """Return the listing with the first finding's kind, and the other findings after it."""
        monitor, model, top = self._search.monitor, self._model, self._search.options.top
        picks, deadline, has_minor = [self._first(listing.picks[0])], math.inf, False
        for source in model.ranking() if top > 1 else ():
            if monitor.tick("Testing each finding"):
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            if time.monotonic() > deadline:
                break
            listed = [pick.formula.variables for pick in picks if pick.account.kind == "column"]
            is_column = not isinstance(source, Formula)
            # Past the top, one more column is enough to know that the list goes on.
            is_needless = is_column and (len(picks) > top or model.columns_of(source) in listed)
            if source in model.kept or is_needless:
                continue
            if model.share_of(source) < NEGLIGIBLE:
                has_minor = True
            elif isinstance(source, Formula):
                picks += filter(None, [self._combination(source, picks[0].formula)])
            else:
                picks += filter(None, [self._column(source)])
        n_combinations = sum(pick.account.kind == "combination" for pick in picks)
        is_open = monitor.stop()
        return replace(
            listing,
            picks=tuple(picks[:top]),
            ending=None if is_open or top == 1 else self._ending(picks[top:], has_minor),
            n_combinations=n_combinations if is_complete or n_combinations else None,
            is_open=is_open,
        )

    def _ending(self, beyond: list[Pick], has_minor: bool) -> str:
        if beyond:
            has_combination = any(pick.account.kind == "combination" for pick in beyond)
            reason = "more that explain less" + ", combinations among them" * has_combination
            reason = f"there are {reason}"
        elif self._model.fits[0].is_exact:
            reason = "nothing is left to explain"
        elif self._model.is_full:
            reason = "the table has more effects than can be fitted together"
        elif has_minor:
            reason = f"nothing more is significant and explains {NEGLIGIBLE:.2%} of the target"
        else:
            reason = "nothing more is significant"
        if self._fitted is not self._search:
            n_rows = self._fitted.question.n_rows
            reason += f" (by a fit on a sample of {n_rows:,} rows; the rates are of all rows)"
        return reason

    def _first(self, pick: Pick) -> Pick:
        formula = pick.formula
        if not spans_columns(formula):
            return replace(pick, account=self._accountant.of_column(formula))
        same = (each for each in self._model.formulas.values() if self._is_same(each, formula))
        if (candidate := next(same, None)) is None:
            return pick
        proof = self._prove(candidate)
        if proof is None and any_of.rare_side(self._model, candidate) is None:
            return pick
        return replace(pick, account=self._accountant.of_combination(formula, proof))

    def _column(self, source: Source) -> Pick | None:
        fitted, model = self._fitted, self._model
        if not model.holds_on_every_scale(positions := model.positions([source])):
            return None
        means = fitted.price, fitted.thresholds, fitted.options
        if (candidate := best_condition(model, source, *means)) is None:
            return None
        others = model.fits[0].changed(minus=positions)
        added = hidden.beside(others, candidate.truth)
        if added.log_p > self._most_log_p(candidate):
            return None
        pick = self._plain_pick(candidate, added)
        # Where another condition says nearly as much and needs no footnote, show that one.
        if pick is None and (plain := best_condition(model, source, *means, plain=True)):
            also = hidden.beside(others, plain.truth)
            if also.log_p <= min(_NEARLY * added.log_p, self._most_log_p(plain)):
                pick = self._plain_pick(plain, also)
        if not (pick := pick or self._hidden_pick(candidate, added)):
            return None
        steps = self._accountant.of_column(pick.formula).steps
        return replace(pick, account=pick.account._replace(kind="column", steps=steps))

    def _combination(self, formula: Formula, first: Formula) -> Pick | None:
        model, candidate = self._model, self._model.formulas[formula]
        if self._is_same(candidate, first):
            return None
        if not ((proof := self._prove(candidate)) or any_of.rare_side(model, candidate)):
            return None
        others = model.fits[0].changed(minus=model.positions([formula]))
        added = hidden.beside(others, candidate.truth)
        if proof and proof.estimate.value * added.effect.value > 0:
            added = added._replace(log_p=proof.log_p)
        elif proof or added.log_p > self._most_log_p(candidate):
            return None
        if not (pick := self._plain_pick(candidate, added) or self._hidden_pick(candidate, added)):
            return None
        excess = self._accountant.of_combination(pick.formula, proof).excess
        return replace(pick, account=pick.account._replace(kind="combination", excess=excess))

    def _plain_pick(self, candidate: Candidate, added: Adjusted) -> Pick | None:
        """Return a finding, if its own effect is significant and agrees with what it adds."""
        whole = Candidate.read(candidate.formula, self._search.encoded)
        if self._plain.evidence(whole.truth) * added.effect.value <= 0:
            return None
        return self._pick(whole, added, self._plain.log_p(whole.truth))

    def _hidden_pick(self, candidate: Candidate, added: Adjusted) -> Pick | None:
        """Return a finding, if it shows beside a few other columns."""
        question, encoded = self._search.question, self._search.encoded
        most = self._threshold - self._log_choices
        if not (columns := hidden.find_hiding(self._model, candidate, added.effect.value, most)):
            return None
        whole = Candidate.read(candidate.formula, encoded)
        if not (pick := self._pick(whole, added, -math.inf)):
            return None
        truth = whole.truth if pick.sign == added.effect.value else ~whole.truth
        pick, log_p = hidden.with_hiding(pick, question, encoded, columns, truth)
        is_sound = log_p <= most and pick.size.effect * pick.sign > 0
        return replace(pick, log_p=max(pick.log_p, log_p + self._log_choices)) if is_sound else None

    def _pick(self, whole: Candidate, added: Adjusted, own_log_p: float) -> Pick | None:
        search, own_log_p = self._search, own_log_p + self._log_choices
        if own_log_p > self._threshold:
            return None
        if not (pick := search.pick(whole, added.log_p, sign=added.effect.value)):
            return None
        if (
            min(pick.measures.support, 1 - pick.measures.support)
            < search.options.min_support - 1e-12
        ):
            return None  # which it may have reached in a sample
        return replace(
            pick,
            formula=in_table_order(pick.formula, search.encoded),
            size=pick.size._replace(adds=pick.sign),
            log_p=max(pick.log_p, own_log_p),
        )

    def _is_same(self, candidate: Candidate, formula: Formula) -> bool:
        """Tell whether two formulas select the same rows, or the opposite ones."""
        differs = candidate.truth != Candidate.read(formula, self._model.encoded).truth
        return bool(differs.all() == differs.any())

    def _prove(self, candidate: Candidate) -> Proof | None:
        return prove_excess(self._model, candidate, self._most_log_p(candidate))

    def _most_log_p(self, candidate: Candidate) -> float:
        return self._threshold - self._search.price.of_formula(candidate.formula)
