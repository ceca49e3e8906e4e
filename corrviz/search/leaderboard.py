"""The best formulas so far, and the threshold that another must reach to join them.

Every method is only a filter: it proposes formulas that might reach the threshold. Exact scores,
the rules of ``"distinct"``, the spelling of NOTs and the breaking of ties are all settled here.

A *literal* is ``2 * condition + negated``. A *batch* has a row of literals per formula, padded
with -1. ORs travel as the AND of the opposite literals (De Morgan). A *key* is what is ranked: the
absolute value, over ``sqrt(support true * support false)`` for phi. A *support* is a sum of sample
weights. Checklists and ORs of ANDs are steered by two *objectives* at once, each with a key of its
own: the absolute value, and a multiple of phi squared.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import groupby
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.formula import FormulaType
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout, weigh_word
from corrviz.search.task import Subset, Task

VALUE, PHI = 0, 1  # the objectives
# Between formulas of one score and order, the simpler type wins. Types up to XOR are *flat*.
COMPLEXITY = {"or": 0, "and": 0, "xor": 1, "m_of_n": 2, "or_of_ands": 3}
_XOR = COMPLEXITY["xor"]
PER_ORDER = 3  # formulas kept under "by_order", of each order, complexity and objective
_LONGEST_RARE = 1000  # thresholds are copied often, so a million conditions cannot have one each
_LONG_LIST = 4096  # entries, beyond which ranking is done in portions, to keep Stop prompt


class Criteria(NamedTuple):
    """The part of a task that kernels need."""

    phi: bool
    least_support: float
    distinct: bool
    directed: bool  # whether only one sign is wanted
    strict: bool  # refuse an AND that does no better than with a condition dropped


class Ranked(NamedTuple):
    """A formula as it is reported. Sorting ranks these, so the fields in turn break ties."""

    minus_key: float
    order: int
    complexity: int
    nots: int
    negative: bool
    literals: tuple[int, ...]
    type: FormulaType
    counts: tuple[int, int] | None  # as in a `Subset`
    groups: tuple[int, ...]
    rows: tuple[int, int]  # 128-bit hash of the rows selected, the same for their complement
    keys: tuple[float, ...]  # by objective

    def subset(self, unit: float) -> Subset:
        """Return the formula with its signed value, where a key of 1 is worth `unit`."""
        members = tuple([literal >> 1 for literal in self.literals])
        negated = tuple([literal & 1 == 1 for literal in self.literals])
        value = unit * (self.minus_key if self.negative else -self.minus_key)
        return Subset(self.type, members, negated, value, self.counts, self.groups)


def as_batch(formulas: Sequence[Sequence[int] | Ints]) -> Ints:
    """Return lists of literals as a batch."""
    batch = np.full((len(formulas), max(map(len, formulas), default=0)), -1, np.int64)
    for row, literals in zip(batch, formulas, strict=True):
        row[: len(literals)] = literals
    return batch


class Leaderboard:
    """Ranked entries. Merging leaderboards gives the same result in any order."""

    def __init__(self, task: Task, layout: RowLayout, core: Ints) -> None:
        """`core` has the task's number for each condition of the layout."""
        self.literals = 2 * core
        # The flat types to search. Checklists and ORs of ANDs include ORs and ANDs.
        self.types = tuple(type for type in task.types if COMPLEXITY[type] <= _XOR)
        if self.types != tuple(task.types):
            self.types = tuple(dict.fromkeys([*self.types, "or", "and"]))
        self.negation, self.keep, self.top = task.negation, task.keep, int(task.top)
        self.objective = PHI if task.phi else VALUE
        self.keeps_both_objectives = False  # under "by_order"
        self.max_order = min(task.max_order or task.n_conditions, task.n_conditions)
        self.max_order = min(self.max_order, max(len(core), _LONGEST_RARE))
        self.sign = task.sign
        self.criteria = Criteria(
            phi=bool(task.phi),
            # A support of exactly the share asked for passes, however the product rounds.
            least_support=float(task.min_support * layout.sample_weight.total * (1 - 1e-12)),
            distinct=task.keep != "all",
            directed=self.sign != 0,
            strict=task.keep == "distinct",
        )
        self.entries: list[Ranked] = []
        self.added: list[Ranked] = []  # since the fork; some may have dropped out again
        # For each order, the least key with which a flat formula can rank. It rises with the order.
        self.threshold = np.full(self.max_order + 2, math.ulp(0) if self.sign else 0.0)
        self.threshold[-1] = math.inf
        # The least key that is kept, by [is XOR, order]. It is the threshold, except under
        # "by_order", which also keeps runners-up that the exact methods need not look for.
        self._floors = np.array([self.threshold, self.threshold])

    @property
    def batch_size(self) -> int:
        """How many proposals a kernel gathers before the threshold is raised."""
        return 64 + 2 * min(self.top, _LONG_LIST)

    @property
    def best(self) -> float:
        """The highest key so far."""
        return -self.entries[0].minus_key if self.entries else 0.0

    def fork(self) -> "Leaderboard":
        """Return a copy that can grow apart from this one; nothing is ever changed in place."""
        fork = copy(self)
        fork.added = []
        return fork

    def offer(
        self, layout: RowLayout, batch: Ints, *, xor: bool, literals: Ints | None = None
    ) -> int:
        """Score a batch exactly and keep what ranks; return the operations spent.

        If `layout` is not the search's own, `literals` says what each row of its bits stands for.
        """
        literals = self.literals if literals is None else literals
        if not len(batch):
            return 0
        keys, hashes = np.empty((len(batch), 3)), np.empty((len(batch), 2), np.int64)
        scratch, floor = np.empty((2, len(layout.valid)), np.int64), self._floors[int(xor)]
        work = _score(layout, self.criteria, batch, xor, floor, scratch, keys, hashes)
        waiting, portion = (~np.isnan(keys[:, 0])).nonzero()[0], self.top + 16
        if len(waiting) > portion:
            # Rank the strongest first: they raise the floor, so most of the rest need no spelling.
            sizes = np.abs(keys[:, 0])
            orders = np.minimum((batch >= 0).sum(axis=1), self.max_order + 1)
            waiting = np.lexsort((orders, -sizes))[: len(waiting)]  # NaN sorts last
        while len(waiting):
            kept, waiting, portion = waiting[:portion], waiting[portion:], 2 * portion
            named = _rename(batch[kept], literals)
            named.sort()
            columns = (named.tolist(), keys[kept].tolist(), hashes[kept].tolist())
            spelt = [self._spell(*row, xor) for row in zip(*columns, strict=True)]
            self.merge([entry for entry in spelt if entry])
            work += costs.RANKING * len(kept)
            work += costs.MERGING * max(len(self.entries) - _LONG_LIST, 0)
            if len(waiting):
                waiting = waiting[sizes[waiting] >= self._floors[int(xor), orders[waiting]]]
        return work + costs.RESCORE * len(batch)

    def merge(self, entries: list[Ranked]) -> None:
        """Add entries, dropping repeats and whatever no longer ranks."""
        if not entries:
            return
        self.added = self.added + entries
        ranked = sorted(self.entries + entries)
        if self.criteria.distinct:
            best = {entry.rows: entry for entry in reversed(ranked)}
            ranked = [entry for entry in ranked if best.pop(entry.rows, None)]
        else:
            ranked = [entry for entry, _ in groupby(ranked)]
        self.threshold = self.threshold.copy()
        if self.keep == "by_order":
            self.entries, self._floors = [], self._floors.copy()
            for entry, place in _best_of_each_order(ranked):
                self.entries.append(entry)
                if entry.complexity > _XOR:
                    continue
                if place == PER_ORDER:
                    self._floors[entry.complexity, entry.order] = -entry.minus_key
                if place == 1 and -entry.minus_key > self.threshold[entry.order]:
                    self._raise_threshold(entry, entry.order)
            if self.keeps_both_objectives:
                ranked.sort(key=lambda entry: -entry.keys[1 - self.objective])
                self.entries = sorted({*self.entries, *dict(_best_of_each_order(ranked))})
        else:
            self.entries = ranked[: self.top]
            if len(self.entries) == self.top:
                self._raise_threshold(self.entries[-1], 0)
                self._floors = np.array([self.threshold, self.threshold])

    def _raise_threshold(self, rival: Ranked, first_order: int) -> None:
        """Formulas from `first_order` up must match `rival`, and longer ones must beat it."""
        key = -rival.minus_key
        for order, least in ((first_order, key), (rival.order + 1, math.nextafter(key, math.inf))):
            np.maximum(self.threshold[order:], least, out=self.threshold[order:])

    def _spell(
        self, row: list[int], keys: list[float], rows: list[int], xor: bool
    ) -> Ranked | None:
        """Choose between a formula and its complement: fewest NOTs, then a positive value."""
        literals = tuple(row[row.count(-1) :])
        order, key, rest = len(literals), keys[0], (None, (), (rows[0], rows[1]), tuple(keys[1:]))
        if xor or order < 2:
            type = "xor" if xor else self.types[0]
            key = -key if order == 0 and type != "and" else key
            nots = literals[0] & 1 if order else 0
            if self.sign and key * self.sign <= 0:
                if not (self.negation and order and key):
                    return None
                literals, key, nots = (*literals[:-1], literals[-1] ^ 1), -key, 1 - nots
            return Ranked(-abs(key), order, int(xor), nots, key < 0, literals, type, *rest)
        nots = sum([x & 1 for x in literals])
        allowed: list[tuple[int, bool, tuple[int, ...], FormulaType]] = []
        if self._allows("and", nots, key):
            allowed.append((nots, key < 0, literals, "and"))
        if self._allows("or", order - nots, -key):
            allowed.append((order - nots, key > 0, tuple([x ^ 1 for x in literals]), "or"))
        return Ranked(-abs(key), order, 0, *min(allowed), *rest) if allowed else None

    def _allows(self, type: FormulaType, nots: int, value: float) -> bool:
        is_directed = not self.sign or value * self.sign > 0
        return type in self.types and (self.negation or not nots) and is_directed


def _best_of_each_order(ranked: Iterable[Ranked]) -> Iterator[tuple[Ranked, int]]:
    """Yield the first few entries of each complexity and order, with their places from 1.

    A checklist or an OR of ANDs is left out if a shorter one, or a shorter AND or OR, is as good.
    """
    places: dict[tuple[int, int], int] = {}
    shortest = [math.inf] * len(COMPLEXITY)
    for entry in ranked:
        group = order, complexity = entry[1:3]
        places[group] = place = places.get(group, 0) + 1
        if place <= PER_ORDER:
            if order < shortest[complexity]:
                shortest[complexity] = order
            if complexity <= _XOR or order <= min(shortest[0], shortest[complexity]):
                yield entry, place


def _rename(batch: Ints, literals: Ints) -> Ints:
    """Turn literals of a layout into those of the task."""
    if not len(literals):  # the batch is the constant
        return batch
    return np.where(batch < 0, -1, literals[batch >> 1] ^ batch & 1)


@helper
def signed_key(layout: RowLayout, phi: bool, weight: float, support: float) -> float:
    """Return the key, with the sign of the value, of a formula true on this weight and support."""
    value = 2.0 * weight - layout.weight.total
    if not phi:
        return value
    spread = support * (layout.sample_weight.total - support)
    return value / math.sqrt(spread) if spread > 0 else 0.0


@helper
def objective_keys(layout: RowLayout, weight: int, support: int) -> tuple[float, float]:
    """Return each objective's key, with its sign. A complement has exactly the opposite ones."""
    other_weight, other_support = layout.weight.total - weight, layout.sample_weight.total - support
    covariance, spread = weight * other_support - other_weight * support, support * other_support
    return weight - other_weight, covariance * abs(covariance) / spread if spread > 0 else 0.0


@helper
def key_ceiling(layout: RowLayout, size: float, imbalance: float) -> float:
    """Bound phi's key from bounds on the absolute value and on |support true - support false|."""
    spread = (layout.sample_weight.total - imbalance) * (layout.sample_weight.total + imbalance) / 4
    return size / math.sqrt(spread) * (1 + 1e-9) if spread > 0 else math.inf


@helper
def _mix(state: int, word: int, multiplier: int) -> int:
    state = (state ^ word) * multiplier
    state ^= state >> 32 & 0xFFFFFFFF
    return state * multiplier ^ state >> 29 & 0x7FFFFFFFF


@helper
def mix_hashes(first: int, second: int, word: int) -> tuple[int, int]:
    """Take one more word into a 128-bit hash."""
    return _mix(first + 1, word, 0x2545F4914F6CDD1D), _mix(second + 1, word, 0x5851F42D4C957F2D)


@helper
def hash_rows(layout: RowLayout, criteria: Criteria, rows: Ints) -> tuple[int, int]:
    """Return `Ranked.rows` for these packed rows; zeros where repeats are kept anyway."""
    first = second = 0
    flip = -(rows[0] & 1)  # bit 0 of word 0 is always a row
    for word in range(len(rows) if criteria.distinct else 0):
        first, second = mix_hashes(first, second, (rows[word] ^ flip) & layout.valid[word])
    return first, second


@kernel
def _score(
    layout: RowLayout,
    criteria: Criteria,
    batch: Ints,
    xor: bool,
    threshold: Floats,
    scratch: Ints,
    keys: Floats,
    hashes: Ints,
) -> int:
    """Fill in `keys` and `hashes`; return the operations spent.

    A row of `keys` has the signed key, or NaN if the formula cannot rank, and then `Ranked.keys`.
    """
    bits, valid, n_words = layout.bits, layout.valid, len(layout.valid)
    true, near = scratch[0], scratch[1]  # near: rows on which at most one literal is false
    most_support, work = layout.sample_weight.total - criteria.least_support, 0
    exact_cost = n_words * (costs.RESCORE if layout.weight.margin else 6)
    for index in range(len(batch)):
        keys[index, 0] = np.nan
        for word in range(n_words):
            true[word], near[word] = 0 if xor else valid[word], valid[word]
        order = 0
        while order < batch.shape[1] and batch[index, order] >= 0:
            condition, flip = batch[index, order] >> 1, -(batch[index, order] & 1)
            for word in range(n_words):
                rows = bits[condition, word] ^ flip
                near[word] = true[word] | near[word] & rows
                true[word] = true[word] ^ rows if xor else true[word] & rows
            order += 1
        weight = support = 0
        for word in range(n_words):
            weight += weigh_word(layout.weight, word, true[word])
        work += exact_cost + 2 * order * n_words
        least = threshold[min(order, len(threshold) - 1)]
        if not criteria.phi and abs(2.0 * weight - layout.weight.total) < least:
            continue
        for word in range(n_words):
            support += weigh_word(layout.sample_weight, word, true[word])
        key = signed_key(layout, criteria.phi, weight, support)
        allowed = criteria.least_support <= support <= most_support
        if abs(key) < least or not allowed:
            continue
        if criteria.distinct and (support == 0 or support == layout.sample_weight.total):
            continue
        beaten = False
        for dropped in range(order if criteria.strict and not xor and order > 1 else 0):
            condition, flip = batch[index, dropped] >> 1, -(batch[index, dropped] & 1)
            wider_weight, wider_support = weight, support
            for word in range(n_words):
                gained = near[word] & ~(bits[condition, word] ^ flip)
                wider_weight += weigh_word(layout.weight, word, gained)
                wider_support += weigh_word(layout.sample_weight, word, gained)
            work += exact_cost
            rival = signed_key(layout, criteria.phi, wider_weight, wider_support)
            rival = rival * math.copysign(1.0, key) if criteria.directed else abs(rival)
            if rival >= abs(key) and wider_support <= most_support:
                beaten = True
                break
        if beaten:
            continue
        value, correlation = objective_keys(layout, weight, support)
        keys[index, 0], keys[index, 1], keys[index, 2] = key, abs(value), abs(correlation)
        hashes[index, 0], hashes[index, 1] = hash_rows(layout, criteria, true)
    return work
