"""The best formulas so far, and the bar that another must reach to join them.

Every method is only a filter: it proposes formulas that might reach the bar. Exact scores, the
rules of ``"distinct"``, the spelling of NOTs and the breaking of ties are all settled here.

A *literal* is ``2 * condition + negated``. A *batch* has a row of literals per formula, padded
with -1. ORs travel as the AND of the opposite literals (De Morgan). A *key* is what is ranked: the
absolute value, over ``sqrt(mass true * mass false)`` for phi.
"""

import math
from collections import Counter
from copy import copy
from itertools import groupby
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.formula import FormulaType
from corrviz.search.layout import Layout, weigh_word
from corrviz.search.task import Task
from corrviz.search.vectors import helper, kernel

_PER_ORDER = 3  # formulas kept of each order under "by_order", for XOR and for the rest
_RESCORE_COST = 200  # operations per formula, besides its words
ENTRY_COST = 15_000  # and for each that comes as far as Python


class Rules(NamedTuple):
    """The part of a task that kernels need."""

    phi: bool
    min_mass: float
    distinct: bool
    directed: bool
    strict: bool  # refuse an AND that does no better than with a condition dropped


class Entry(NamedTuple):
    """A spelt formula. Entries sort into rank order, so the fields are the rule for ties."""

    minus_key: float
    order: int
    is_xor: bool
    nots: int
    negative: bool
    literals: tuple[int, ...]
    type: FormulaType
    rows: tuple[int, int]  # 128-bit hash of the rows selected, the same for their complement


class Pool:
    """Ranked entries. Merging pools gives the same result in any order."""

    def __init__(self, task: Task, layout: Layout) -> None:
        self.types, self.negation, self.keep = task.types, task.negation, task.keep
        self.top = int(task.top)
        self.max_order = min(task.max_order or len(task.bits), len(task.bits))
        self.sign = {"both": 0, "positive": 1, "negative": -1}[task.direction]
        self.rules = Rules(
            phi=bool(task.phi),
            # A support of exactly the share asked for passes, however the product rounds.
            min_mass=float(task.min_support * layout.mass.total * (1 - 1e-12)),
            distinct=task.keep != "all",
            directed=self.sign != 0,
            strict=task.keep == "distinct",
        )
        self.entries: list[Entry] = []
        self.added: list[Entry] = []  # since the fork; some may have dropped out again
        # For each order, the least key that can still rank. It never falls as the order grows.
        self.bar = np.full(self.max_order + 2, math.ulp(0) if self.sign else 0.0)
        self.bar[-1] = math.inf
        # The least key that is kept, by [is XOR, order]. Only "by_order" keeps less than the bar.
        self._floors = np.array([self.bar, self.bar])

    @property
    def batch_size(self) -> int:
        """How many proposals a kernel gathers before the bar is raised."""
        return 64 + 2 * self.top

    def fork(self) -> "Pool":
        """Return a pool that can grow apart from this one; nothing is ever changed in place."""
        fork = copy(self)
        fork.added = []
        return fork

    def offer(self, layout: Layout, batch: Ints, *, xor: bool) -> int:
        """Score a batch exactly and keep what ranks; return the operations spent."""
        if not len(batch):
            return 0
        keys, hashes = np.empty(len(batch)), np.empty((len(batch), 2), np.int64)
        scratch, floor = np.empty((2, len(layout.valid)), np.int64), self._floors[int(xor)]
        work = _score(layout, self.rules, batch, xor, floor, scratch, keys, hashes)
        # Strongest first, in growing portions: the floor that they raise spares most of the rest.
        sizes, orders = np.abs(keys), np.minimum((batch >= 0).sum(axis=1), self.max_order + 1)
        waiting, portion = np.lexsort((orders, -sizes)), self.top + 16
        while len(waiting := waiting[sizes[waiting] >= self._floors[int(xor), orders[waiting]]]):
            kept, waiting, portion = waiting[:portion], waiting[portion:], 2 * portion
            columns = (np.sort(batch[kept]).tolist(), keys[kept].tolist(), hashes[kept].tolist())
            spelt = [self._spell(*row, xor) for row in zip(*columns, strict=True)]
            self.merge([entry for entry in spelt if entry])
            work += ENTRY_COST * len(kept)
        return work + _RESCORE_COST * len(batch)

    def merge(self, entries: list[Entry]) -> None:
        """Add entries, dropping repeats and whatever no longer ranks."""
        if not entries:
            return
        self.added = self.added + entries
        ranked = sorted(self.entries + entries)
        if self.rules.distinct:
            best = {entry.rows: entry for entry in reversed(ranked)}
            ranked = [entry for entry in ranked if best.pop(entry.rows, None)]
        else:
            ranked = [entry for entry, _ in groupby(ranked)]
        self.bar = self.bar.copy()
        if self.keep == "by_order":
            self.entries, self._floors, counts = [], self._floors.copy(), Counter[tuple[int, int]]()
            for entry in ranked:
                group = int(entry.is_xor), entry.order
                counts[group] += 1
                if counts[group] <= _PER_ORDER:
                    self.entries.append(entry)
                if counts[group] == _PER_ORDER:
                    self._floors[group] = -entry.minus_key
                if counts[group] == 1 and -entry.minus_key > self.bar[entry.order]:
                    self._raise_bar(entry, entry.order)
        else:
            self.entries = ranked[: self.top]
            if len(self.entries) == self.top:
                self._raise_bar(self.entries[-1], 0)
                self._floors = np.array([self.bar, self.bar])

    def _raise_bar(self, rival: Entry, first_order: int) -> None:
        """Formulas from `first_order` up must match `rival`, and longer ones must beat it."""
        key = -rival.minus_key
        for order, least in ((first_order, key), (rival.order + 1, math.nextafter(key, math.inf))):
            np.maximum(self.bar[order:], least, out=self.bar[order:])

    def _spell(self, row: list[int], key: float, rows: list[int], xor: bool) -> Entry | None:
        """Choose between a formula and its complement: fewest NOTs, then a positive value."""
        literals = tuple(row[row.count(-1) :])
        order, hashed = len(literals), (rows[0], rows[1])
        if xor or order < 2:
            type = "xor" if xor else self.types[0]
            key = -key if order == 0 and type != "and" else key
            nots = literals[0] & 1 if order else 0
            if self.sign and key * self.sign <= 0:
                if not (self.negation and order and key):
                    return None
                literals, key, nots = (*literals[:-1], literals[-1] ^ 1), -key, 1 - nots
            return Entry(-abs(key), order, xor, nots, key < 0, literals, type, hashed)
        nots, opposite = sum([x & 1 for x in literals]), tuple([x ^ 1 for x in literals])
        spellings = (
            (key, Entry(-abs(key), order, False, nots, key < 0, literals, "and", hashed)),
            (-key, Entry(-abs(key), order, False, order - nots, key > 0, opposite, "or", hashed)),
        )
        allowed = [
            entry
            for value, entry in spellings
            if entry.type in self.types
            and (self.negation or not entry.nots)
            and (not self.sign or value * self.sign > 0)
        ]
        return min(allowed, default=None)


@helper
def signed_key(layout: Layout, phi: bool, weight: float, mass: float) -> float:
    """Return the key, with the sign of the value, of a formula true on this weight and mass."""
    value = 2.0 * weight - layout.weight.total
    if not phi:
        return value
    spread = mass * (layout.mass.total - mass)
    return value / math.sqrt(spread) if spread > 0 else 0.0


@helper
def key_ceiling(layout: Layout, size: float, imbalance: float) -> float:
    """Bound phi's key from bounds on the absolute value and on |mass true - mass false|."""
    spread = (layout.mass.total - imbalance) * (layout.mass.total + imbalance) / 4
    return size / math.sqrt(spread) * (1 + 1e-9) if spread > 0 else math.inf


@helper
def _mix(state: int, word: int, multiplier: int) -> int:
    state = (state ^ word) * multiplier
    state ^= state >> 32 & 0xFFFFFFFF
    return state * multiplier ^ state >> 29 & 0x7FFFFFFFF


@kernel
def _score(
    layout: Layout,
    rules: Rules,
    batch: Ints,
    xor: bool,
    bar: Floats,
    scratch: Ints,
    keys: Floats,
    hashes: Ints,
) -> int:
    """Fill in each formula's signed key, or NaN if it cannot rank; return the operations spent."""
    bits, valid, n_words = layout.bits, layout.valid, len(layout.valid)
    true, near = scratch[0], scratch[1]  # near: rows on which at most one literal is false
    most_mass, work = layout.mass.total - rules.min_mass, 0
    exact_cost = n_words * (200 if layout.weight.margin else 6)
    for index in range(len(batch)):
        keys[index] = np.nan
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
        weight = mass = 0
        for word in range(n_words):
            weight += weigh_word(layout.weight, word, true[word])
            mass += weigh_word(layout.mass, word, true[word])
        work += exact_cost + 2 * order * n_words
        key = signed_key(layout, rules.phi, weight, mass)
        if abs(key) < bar[min(order, len(bar) - 1)] or not rules.min_mass <= mass <= most_mass:
            continue
        if rules.distinct and (mass == 0 or mass == layout.mass.total):
            continue
        beaten = False
        for dropped in range(order if rules.strict and not xor and order > 1 else 0):
            condition, flip = batch[index, dropped] >> 1, -(batch[index, dropped] & 1)
            wider_weight, wider_mass = weight, mass
            for word in range(n_words):
                gained = near[word] & ~(bits[condition, word] ^ flip)
                wider_weight += weigh_word(layout.weight, word, gained)
                wider_mass += weigh_word(layout.mass, word, gained)
            work += exact_cost
            rival = signed_key(layout, rules.phi, wider_weight, wider_mass)
            rival = rival * math.copysign(1.0, key) if rules.directed else abs(rival)
            if rival >= abs(key) and wider_mass <= most_mass:
                beaten = True
                break
        if beaten:
            continue
        keys[index] = key
        first = second = 0
        flip = -(true[0] & 1)  # bit 0 of word 0 is always a row
        for word in range(n_words if rules.distinct else 0):
            rows = (true[word] ^ flip) & valid[word]
            first = _mix(first + 1, rows, 0x2545F4914F6CDD1D)
            second = _mix(second + 1, rows, 0x5851F42D4C957F2D)
        hashes[index, 0], hashes[index, 1] = first, second
    return work
