"""The formulas that a learner can draw on: a table, encoded once and searched many times."""

from typing import Literal

import numpy as np

from corrviz.bits import Floats, Ints, Mask, Words, pack, unpack
from corrviz.encoding import encode
from corrviz.formula import TYPES, Formula
from corrviz.learners.inputs import Training
from corrviz.options.search import Options, auto_budget
from corrviz.search import search
from corrviz.search.task import Subset, Task
from corrviz.selection.candidate import formula_of
from corrviz.selection.canonical import without_nots

_WEIGHT_BITS = 28
# A learner searches many times, so on a small table each search gets far less than `discover`'s.
_LEAST_BUDGET = 1e8
_LEAST_RULES_BUDGET = 1e9  # with less, checklists and ORs of ANDs are found only in fragments


class FormulaFinder:
    """Encodes `rows` as `options` say, and finds the best formulas for any row weights.

    The search sees each pattern of bits once, in sorted order, with the sum of its rows'
    weights. So neither the order of the rows, nor whether a row is repeated or weighted, can
    change what a search finds within its budget. A table with many tags or words is searched row
    by row instead.

    Parameters
    ----------
    labels
        A two-class truth, for encodings that choose thresholds on the target.
    effort
        What ``budget="auto"`` allows each search, as a multiple of `auto_budget`.
    """

    def __init__(
        self, rows: Training, options: Options, labels: Mask | None, effort: float = 0.5
    ) -> None:
        self.options, self._sample_weight = options, rows.sample_weight
        self.encoded = encode(
            rows.table,
            **options.for_encoding(),
            negation=options.negates,
            weights=None if (rows.sample_weight == 1).all() else rows.sample_weight,
            labels=labels,
        )
        if self.encoded.rare is None:
            self._bits, self._pattern = _distinct_rows(self.encoded.bits, len(rows.table))
        else:  # with many tags or words, hardly any two rows are alike
            self._bits, self._pattern = self.encoded.bits, np.arange(len(rows.table))
        least = _LEAST_BUDGET if set(options.types) <= set(TYPES) else _LEAST_RULES_BUDGET
        auto = effort * auto_budget(self._bits.size, least=least)
        self._budget = auto if options.budget == "auto" else options.budget
        self._searches = 0

    def best(
        self, weights: Floats, *, top: int = 1, keep: Literal["all", "by_order"] = "all"
    ) -> list[Subset]:
        """Return the formulas with the largest ``|sum_i weights[i] * f(row i)|``, ``f`` = +-1."""
        merged = np.bincount(self._pattern, weights)
        # Rounded to a power of two, sums are exact, so that equal formulas tie and are not told
        # apart by the order of additions. Whole numbers stay as they are.
        unit = 2.0 ** (np.frexp(np.abs(merged).max())[1] - _WEIGHT_BITS)
        task = Task(
            self._bits,
            np.round(merged / unit) * unit,
            types=self.options.types,
            top=top,
            max_order=self.options.max_order,
            negation=self.options.negates,
            keep=keep,
            rare=self.encoded.rare,
        )
        self._searches += 1
        seed = self.options.random_state + self._searches
        return search(task, budget=self._budget, n_jobs=self.options.n_jobs, seed=seed).subsets

    def truth(self, subset: Subset) -> Mask:
        """Return the training rows on which a formula is true."""
        return subset.truth(self.encoded.bits, self.encoded.n_rows, self.encoded.rare)

    def coverage(self, subset: Subset) -> float:
        """Return the share of the training rows' weight on which a formula is true."""
        return float(np.average(self.truth(subset), weights=self._sample_weight))

    def formula(self, subset: Subset) -> Formula:
        """Return a formula in the table's own words."""
        return without_nots(formula_of(subset, self.encoded), self.encoded)


def _distinct_rows(bits: Words, n_rows: int) -> tuple[Words, Ints]:
    """Return the bits of the distinct rows, sorted, and each row's position among them."""
    eights = range(0, len(bits), 8)
    keys = np.empty((n_rows, len(eights)), np.uint8)
    for place, start in enumerate(eights):
        keys[:, place] = np.packbits(unpack(bits[start : start + 8], n_rows), axis=0)[0]
    whole_rows = keys.view(f"V{len(eights)}").ravel()
    _, first, pattern = np.unique(whole_rows, return_index=True, return_inverse=True)
    kept = [pack(unpack(bits[start : start + 8], n_rows)[:, first]) for start in eights]
    return np.concatenate(kept), pattern
