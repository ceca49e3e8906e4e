"""From the formulas that one round of ``"diverse"`` turns up to those with the most evidence."""

import math

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.discovery.draft import Draft
from corrviz.discovery.inquiry import Inquiry
from corrviz.discovery.result import ALPHA
from corrviz.formula import Formula
from corrviz.search.task import Subset
from corrviz.statistics.strata import Test

_POLISHED = 4  # candidates of a round that are worth the work
# On a table with few distinct rows some long XOR fits almost anything, and explains nothing to a
# reader. So an XOR gives way to a shorter AND or OR that has this share of its evidence.
_NEARLY = 0.8
_SWEEPS = 3  # over a formula's thresholds, each of which shifts the others' best cuts

SortedColumns = dict[str, tuple[Ints, Floats]]  # the rows with a value, by value, and the values


class Polisher:
    """Weighs formulas by `test`, and moves thresholds to suit the round's row `weights`."""

    def __init__(self, inquiry: Inquiry, test: Test, weights: Floats, columns: SortedColumns):
        self._inquiry, self._test, self._weights, self._columns = inquiry, test, weights, columns

    def best(self, subsets: list[Subset]) -> list[Draft]:
        """Return a few polished formulas, the most evidence first."""
        encoded = self._inquiry.encoded
        ranked = sorted(subsets, key=lambda s: (-self._worth(Draft.of(s, encoded)), len(s.members)))
        # The best single condition and the best AND or OR always compete: a cut or a dropped
        # condition may be all that they lack.
        single = [subset for subset in ranked if len(subset.members) == 1][:1]
        plain = [subset for subset in ranked if subset.type != "xor"][:1]
        chosen = dict.fromkeys(ranked[:_POLISHED] + single + plain)
        drafts = [self._polish(Draft.of(subset, encoded)) for subset in chosen]
        unique = {draft.formula: draft for draft in drafts if self._inquiry.supports(draft.truth)}
        worths = {formula: round(self._worth(draft), 6) for formula, draft in unique.items()}
        formulas = sorted(unique, key=lambda f: (-worths[f], f.order, _is_xor(f)))
        if formulas and _is_xor(first := formulas[0]):
            shorter = [f for f in formulas if not _is_xor(f) and f.order < first.order]
            if shorter and worths[shorter[0]] > _NEARLY * worths[first] > 0:
                formulas.sort(key=lambda formula: formula != shorter[0])
        return [unique[formula] for formula in formulas]

    def _worth(self, draft: Draft) -> float:
        """Return the evidence that is left after paying for the search."""
        return abs(self._test.evidence(draft.truth)) - self._inquiry.log_factor(draft.formula)

    def _polish(self, draft: Draft) -> Draft:
        while True:
            draft = self._move_thresholds(draft)
            if draft.formula.order == 1:
                return draft
            side = math.copysign(1, self._test.evidence(draft.truth))
            margins = [self._margin(draft, at, side) for at in range(draft.formula.order)]
            if min(margins) > 0:
                return draft
            draft = draft.without(int(np.argmin(margins)))

    def _margin(self, draft: Draft, position: int, side: float) -> float:
        """Return by how much a condition does better than the best of many would by chance.

        It is judged on the rows where it decides the formula. An XOR must hold up both where the
        condition is true and where it is false; otherwise an AND says the same more simply.
        """
        inquiry, type = self._inquiry, draft.formula.type
        if type == "xor":
            groups = [draft.part(position), ~draft.part(position)]
        else:
            groups = [draft.without(position).truth == (type == "and")]
        evidence = min(side * self._test.evidence(draft.truth, among) for among in groups)
        plan = inquiry.encoded.plan(draft.formula.conditions[position])
        return evidence - inquiry.multiplicity.log_choices(plan.n_candidates) + math.log(ALPHA)

    def _move_thresholds(self, draft: Draft) -> Draft:
        plan = self._inquiry.encoded.plan
        movable = [
            position
            for position, condition in enumerate(draft.formula.conditions)
            if condition.test in (">", "<=") and plan(condition).movable
        ]
        for _ in range(_SWEEPS if len(movable) > 1 else len(movable)):
            before = draft
            for position in movable:
                moved = self._best_cut(draft, position)
                if moved and self._worth(moved) > self._worth(draft):
                    draft = moved
            if draft is before:
                break
        return draft

    def _best_cut(self, draft: Draft, position: int) -> Draft | None:
        """Return the draft with one threshold at the cut that scores best, if that is another."""
        inquiry, condition = self._inquiry, draft.formula.conditions[position]
        rows, values = self._sorted(condition.column)
        # Start with the cut below every value; raising it past a row flips the condition there.
        part = draft.part(position)
        part[rows] = (condition.test == ">") != condition.negated
        lowest = draft.swapped(position, condition, part).truth
        change = (draft.swapped(position, condition, ~part).truth.astype(np.int8) - lowest)[rows]
        cuts = np.flatnonzero(values[1:] > values[:-1])
        weight, mass = (
            per_row @ lowest + np.cumsum(per_row[rows] * change)[cuts]
            for per_row in (self._weights, inquiry.mass)
        )
        centre, share = self._weights.sum() / 2, mass / inquiry.mass.sum()
        scores = (weight - centre) * math.copysign(1, self._weights @ draft.truth - centre)
        allowed = np.minimum(share, 1 - share) >= max(inquiry.options.min_support, 1e-12)
        if inquiry.options.score == "phi":
            scores /= np.sqrt(np.where(allowed, share * (1 - share), 1))
        if not allowed.any():
            return None
        cut = cuts[np.argmax(np.where(allowed, scores, -np.inf))]
        part[rows[: cut + 1]] ^= True
        if np.array_equal(part, draft.part(position)):
            return None
        moved = inquiry.encoded.recut(condition, values[cut], values[cut + 1])
        return draft.swapped(position, moved, part)

    def _sorted(self, column: str) -> tuple[Ints, Floats]:
        if column not in self._columns:
            numbers = self._inquiry.encoded.numbers(column)
            rows = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
            self._columns[column] = rows, numbers[rows]
        return self._columns[column]


def _is_xor(formula: Formula) -> bool:
    return formula.type == "xor" and formula.order > 1
