"""Many conditions, with fine thresholds and sets, whose sums over any rows come of one product.

Each row falls in some bins: one for each ordered column, and one for each other condition that it
meets. A condition is a choice of bins, so its sums are those of its bins.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from corrviz.bits import Floats, Ints, Mask, unpack
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import Condition, Value
from corrviz.selection.levels import Levels
from corrviz.selection.sums import condition_sums, padded

_MOST_INPUTS = 150  # ordered columns and other conditions; a wider table keeps its strongest
_MOST_CUTS = 80  # of a column
_MOST_MEMBERS = 5  # of a set
_MEMBER_LENGTH = 0.5  # what each further member of a set adds to a rule's length


class _Input(NamedTuple):
    """Row ``i`` is at ``codes[i]``: 1 where `condition` holds, or else its level among `cuts`."""

    codes: np.ndarray
    condition: Condition
    cuts: tuple[Value, ...] = ()


class Pool:
    """The conditions of which rules are made. `signal` is centred, and ranks a wide table's."""

    def __init__(self, encoded: Encoded, signal: Floats, weight: Floats, negation: bool) -> None:
        self._encoded, self._negation, self._weight = encoded, negation, weight
        self._inputs = list(_strongest(encoded, signal, weight))
        self._truths: dict[int, Mask] = {}
        self._firsts: list[int] = []  # each input's first bin
        self.conditions: list[Condition] = []
        self._chosen: list[range | list[int]] = []
        rows, bins, n_bins = [], [], 0
        for codes, condition, cuts in self._inputs:
            self._firsts.append(n_bins)
            inside = np.flatnonzero(codes <= len(cuts) if cuts else codes)
            rows.append(inside.astype(np.int32))
            bins.append(n_bins + codes[inside].astype(np.int32) * bool(cuts))
            end = n_bins + len(cuts) + 1
            for edge, cut in enumerate(cuts, n_bins + 1):
                self._add(replace(condition, test=">", values=(cut,)), range(edge, end))
                self._add(replace(condition, test="<=", values=(cut,)), range(n_bins, edge))
            if not cuts:
                self._add(condition, [n_bins])
            n_bins = end
        places = np.concatenate(rows), np.concatenate(bins)
        self._bins = sparse.csr_array((np.ones(len(places[0])), places), (len(weight), n_bins))

    def inputs(self) -> Floats:
        """Return (rows, inputs): levels and answers for a model to be fitted to. Blanks are NaN."""
        columns = [
            np.where(codes > max(len(cuts), 1), np.nan, codes) for codes, _, cuts in self._inputs
        ]
        return np.array(columns).T

    def add_sets(self, signal: Floats) -> None:
        """Offer the few categories of each column that stand out most in `signal`, either way."""
        by_column: dict[str, dict[int, Condition]] = {}
        for (_, condition, cuts), first in zip(self._inputs, self._firsts, strict=True):
            if not cuts and condition.test == "in" and self._encoded.plan(condition).set_members:
                by_column.setdefault(condition.column, {})[first] = condition
        # Shrunk, so that a category of a few rows does not lead.
        means = (signal @ self._bins) / (self._weight @ self._bins + 20 * self._weight.mean())
        for singles in by_column.values():
            ranked = sorted(singles, key=means.__getitem__)
            for size in range(2, min(_MOST_MEMBERS + 1, len(ranked))):
                for chosen in (ranked[:size], ranked[-size:]):
                    values = tuple(sorted(singles[at].values[0] for at in chosen))
                    self._add(replace(singles[chosen[0]], values=values), chosen)

    @cached_property
    def lengths(self) -> Floats:
        """How much each condition adds to a rule's length. A NOT loses a tie."""
        members = np.array([len(it.values) if it.test == "in" else 1 for it in self.conditions])
        return 1 + _MEMBER_LENGTH * (members - 1) + 0.05 * self._is_negated

    @cached_property
    def starts(self) -> Ints:
        """Where each column's run of conditions starts, and where the last one ends."""
        columns = np.array([condition.column for condition in self.conditions], object)
        return np.flatnonzero([True, *(columns[1:] != columns[:-1]), True])

    def holds(self, index: int) -> Mask:
        """Return the rows on which a condition is true."""
        if index not in self._truths:
            self._truths[index] = self._encoded.holds(self.conditions[index])
        return self._truths[index]

    def sums(self, among: Mask, amounts: Floats) -> Floats:
        """Return (amounts, conditions) from (rows, amounts), over the rows `among` of each."""
        rows: Ints = np.flatnonzero(among)
        own = amounts[rows]
        sums = (self._passing @ (self._bins[rows].T @ own)).T
        return np.where(self._is_negated, own.sum(axis=0)[:, None] - sums, sums)

    def _add(self, condition: Condition, bins: range | list[int]) -> None:
        has_opposite = condition.is_threshold and not condition.blanks
        for each in (condition, ~condition)[: 1 + (self._negation and not has_opposite)]:
            self.conditions.append(each)
            self._chosen.append(bins)

    @cached_property
    def _is_negated(self) -> Mask:
        return np.array([condition.negated for condition in self.conditions])

    @cached_property
    def _passing(self) -> sparse.csr_array:
        bins, starts = np.concatenate(self._chosen), np.cumsum([0, *map(len, self._chosen)])
        shape = len(self._chosen), self._bins.shape[1]
        return sparse.csr_array((np.ones(len(bins)), bins, starts), shape)


def _strongest(encoded: Encoded, signal: Floats, weight: Floats) -> Iterator[_Input]:
    """Yield the inputs in the table's order: all, or those with the strongest conditions."""
    own, share, _ = condition_sums(encoded, padded([signal, weight / weight.sum()]))
    strength = np.abs(own) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    kept: dict[object, int] = {}
    for index in np.argsort(-strength, kind="stable").tolist():
        condition = encoded.conditions[index]
        kept.setdefault(condition.column if condition.is_threshold else index, index)
        if len(kept) == _MOST_INPUTS:
            break
    for index in sorted(kept.values()):
        condition = encoded.conditions[index]
        if condition.is_threshold:
            codes, cuts = _levels(encoded, encoded.plan(condition), weight)
            yield _Input(codes, condition, cuts)
        else:
            yield _Input(unpack(encoded.packed([index])[0], len(weight)), condition)


def _levels(encoded: Encoded, plan: ColumnPlan, weight: Floats) -> tuple[Ints, tuple[Value, ...]]:
    """Return a column's round cuts, and each row's level among them. Blanks come last."""
    levels = Levels.of(encoded, plan)
    if (points := levels.points) is None:
        return levels.codes, levels.cuts
    edges = np.arange(len(points))
    if len(points) > _MOST_CUTS:
        # Half by weight and half by distinct values, so that a column of mostly zeros has cuts
        # among its others; and closest at the two ends, where a small share of rows is flagged.
        sizes = np.bincount(levels.codes, weight)[: len(points)]
        below = np.cumsum(sizes / sizes.sum() + 1 / len(points)) / 2
        wanted = (1 - np.cos(np.linspace(0, np.pi, _MOST_CUTS + 1))) / 2
        edges = np.unique(np.searchsorted(below[:-1], wanted))
    cuts = tuple(plan.threshold(low, high) for low, high in pairwise(points[edges]))
    codes = np.searchsorted([encoded.point(plan.name, cut) for cut in cuts], points)
    return np.append(codes, len(cuts) + 1)[levels.codes], cuts
