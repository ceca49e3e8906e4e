"""What each condition weighs, which are copies, and which rare ones are also worth having as bits.

The methods that work on bits see only the *core*: the dense conditions and a few rare ones.
"""

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.search import costs
from corrviz.search.compiling import kernel
from corrviz.search.layout import RowLayout, weigh_word
from corrviz.search.leaderboard import mix_hashes
from corrviz.search.task import RowLists, Task
from corrviz.search.vectors import aligned

_WHOLE_CORE = 256  # rare conditions: up to so many, all get bits, and every type can be proven
_CORE_PICKS = 48  # of more: so many of the heaviest, and of the best correlated
# Columns of the table of totals. The hashes make 128 bits, as the leaderboard's do.
_POSITIVE, _NEGATIVE, _SUPPORT, _HASH, _SECOND_HASH = range(5)


class Catalogue:
    """Totals of every condition of a task, dense then rare, in the layout's integer weights.

    Attributes
    ----------
    positive, negative
        The absolute weight of each sign that a condition covers.
    kept
        The conditions to search: unless the task keeps all, only the first of identical ones, and
        no empty one.
    slots
        Each row's bit position in the layout.
    """

    def __init__(self, task: Task, layout: RowLayout, rows: Ints) -> None:
        assert task.rare is not None
        slots, used = np.empty(len(task.weights), np.int64), np.flatnonzero(rows >= 0)
        slots[rows[used]] = used
        self.layout, self.slots, self.n_dense = layout, slots, len(task.bits)
        self.lists = RowLists(
            np.require(task.rare.starts, np.int64, ["C", "W"]),
            np.require(task.rare.rows, np.int32, ["C", "W"]),
        )
        self.row_weights = layout.weight.rows[slots]
        self.row_supports = layout.sample_weight.rows[slots]
        totals = np.empty((task.n_conditions, 5), np.int64)
        _add_up(layout, self.lists, self.row_weights, self.row_supports, totals)
        self.positive, self.negative, self.support = totals.T[:_HASH].copy()
        self.kept = np.arange(task.n_conditions)
        if task.keep != "all":
            self.kept = np.flatnonzero(_is_first(totals) & (self.support > 0))
        self.kept_rare = self.kept[self.kept >= self.n_dense]
        self.cost = costs.LISTED_CELL * len(self.lists.rows) + 12 * layout.bits.size

    def correlations(self, conditions: Ints) -> Floats:
        """Return the size of each condition's correlation with the weights, up to a factor."""
        everything, support = self.layout.sample_weight.total, self.support[conditions]
        net = self.positive[conditions] - self.negative[conditions]
        excess = net - self.layout.weight.total * (support / everything)
        return np.abs(excess) / np.sqrt(np.maximum(support * (everything - support), 1))

    def heaviest(self, conditions: Ints, count: int) -> Ints:
        """Return the `count` conditions that cover most weight of one sign, in their order."""
        return _best(conditions, np.maximum(self.positive, self.negative)[conditions], count)

    def core(self) -> Ints:
        """Return the dense conditions, with all the rare ones or else the most promising."""
        rare = self.kept_rare
        if len(rare) > _WHOLE_CORE:
            strongest = _best(rare, self.correlations(rare), _CORE_PICKS)
            rare = np.union1d(self.heaviest(rare, _CORE_PICKS), strongest)
        return np.concatenate([np.arange(self.n_dense), rare])

    def with_bits(self, conditions: Ints) -> RowLayout:
        """Return the layout with the bits of these conditions in place of its own."""
        bits, dense = aligned(len(conditions), len(self.layout.valid)), conditions < self.n_dense
        bits[dense] = self.layout.bits[conditions[dense]]
        _set_bits(self.lists, self.slots, conditions - self.n_dense, bits)
        return self.layout._replace(bits=bits)


def _best(conditions: Ints, merits: Ints | Floats, count: int) -> Ints:
    if len(conditions) <= count:
        return conditions
    return np.sort(conditions[np.argsort(-merits, kind="stable")[:count]])


def _is_first(totals: Ints) -> Mask:
    """Tell which conditions repeat no earlier one."""
    _, firsts, groups = np.unique(totals[:, _HASH], return_index=True, return_inverse=True)
    first = firsts[groups]
    return (first == np.arange(len(totals))) | (totals[first] != totals).any(axis=1)


@kernel
def _add_up(
    layout: RowLayout, lists: RowLists, weights: Ints, supports: Ints, totals: Ints
) -> None:
    """Fill in a row of `totals` for each condition. `weights` and `supports` are by table row."""
    n_dense = len(layout.bits)
    for condition in range(len(totals)):
        positive = negative = support = first = second = 0
        if condition < n_dense:
            for word in range(len(layout.valid)):
                rows = layout.bits[condition, word]
                weight = weigh_word(layout.weight, word, rows)
                positive, negative = positive + max(weight, 0), negative + max(-weight, 0)
                support += weigh_word(layout.sample_weight, word, rows)
                first, second = mix_hashes(first, second, rows)
        else:
            first = 1  # so that a list cannot hash as the words of a dense condition do
            starts, own = lists.starts, condition - n_dense
            for cell in range(starts[own], starts[own + 1]):
                row = lists.rows[cell]
                weight = weights[row]
                positive, negative = positive + max(weight, 0), negative + max(-weight, 0)
                support += supports[row]
                first, second = mix_hashes(first, second, row)
        for column, value in enumerate((positive, negative, support, first, second)):
            totals[condition, column] = value


@kernel
def _set_bits(lists: RowLists, slots: Ints, chosen: Ints, bits: Ints) -> None:
    """Set each chosen list's rows in its row of `bits`. Skip negative entries of `chosen`."""
    for index in range(len(chosen)):
        if chosen[index] >= 0:
            for cell in range(lists.starts[chosen[index]], lists.starts[chosen[index] + 1]):
                slot = slots[lists.rows[cell]]
                bits[index, slot >> 6] |= 1 << (slot & 63)
