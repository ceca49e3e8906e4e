"""Exact depth-first search for the ORs of one sign, with a bound that uses the order limit.

A literal newly covers some *wanted* weight, of the sign sought, and some *unwanted*. At each node
the candidates are sorted by their unwanted weight, and a child may go on only with those before
it. So each OR is reached once, through the member that brings most unwanted weight. That member's
gain is known, and the others can add at most their wanted weights. With ``r`` places left, the
bound is that gain plus the ``r - 1`` largest wanted weights before it.

A literal is held as the words of the layout in which it has rows. A rare one then takes a word
per row at most, and a common one is counted 64 rows at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout, Weighting
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.rare.catalogue import Catalogue
from corrviz.search.shard import SCRATCH_WORDS, SHOWN_SIBLINGS, Shard, summaries
from corrviz.search.task import Choice, Node, RowLists
from corrviz.search.vectors import aligned, lowest_bit, popcount

_CANDIDATE, _WANTED, _UNWANTED = range(3)  # columns of `_Stack.children`
# Columns of `_Stack.nodes`: how many children a node has, how many were visited, its own gain, and
# the wanted weight that it leaves uncovered.
_SIZE, _CURSOR, _GAIN, _UNCOVERED = range(4)


class SparseWords(NamedTuple):
    """Candidate ``c`` has its wanted rows from ``starts[2 * c]``, and the rest from the next."""

    starts: Ints
    words: NDArray[np.int32]
    masks: Ints


def count_words(catalogue: Catalogue, literals: Ints) -> int:
    """Return the most words that `sparse_words` can need."""
    n_words, own = len(catalogue.layout.valid), (literals >> 1) - catalogue.n_dense
    listed = own[(own >= 0) & (literals & 1 == 0)]
    sizes = np.minimum(np.diff(catalogue.lists.starts)[listed], n_words)
    return int(sizes.sum()) + (len(literals) - len(listed)) * n_words


def sparse_words(catalogue: Catalogue, literals: Ints, sign: int) -> SparseWords:
    """Return the rows of each literal, parted by whether their weight has this sign."""
    size, layout = count_words(catalogue, literals), catalogue.layout
    held = SparseWords(
        np.zeros(2 * len(literals) + 1, np.int64),
        np.empty(size, np.int32),
        np.empty(size, np.int64),
    )
    scratch = np.zeros(len(layout.valid), np.int64)
    _collect_words(layout, catalogue.lists, catalogue.slots, literals, sign, scratch, held)
    return held


class OrPass(NamedTuple):
    """One shard's part of one depth-first pass."""

    min_order: int  # shorter formulas are already proven
    max_order: int
    shard: int
    n_shards: int
    irreducible: bool  # whether only ORs in which every member raises the gain can rank


class _Stack(NamedTuple):
    """Level ``k`` holds the node of order ``k`` on the current path."""

    children: Ints  # (levels, candidates, 3), by unwanted weight
    nodes: Ints  # (levels, 4)
    largest: Ints  # (levels, max_order): the largest wanted weights of the children visited
    covered: Ints  # (words,)
    added: Ints  # (levels, words): the rows that each node covers and its parent does not
    level: Ints  # (1,) the top of the stack


class OrSpace(NamedTuple):
    """The candidates of one pass, sorted by their unwanted weight."""

    literals: Ints
    held: SparseWords
    root: Ints  # (candidates, 3), as the children of a node
    all_wanted: int
    least_gains: Callable[[Floats], Ints]  # thresholds on the key, as wanted less unwanted weight


class RareOrShard(Shard):
    """Searches below every `n_shards`-th child of the root."""

    method, draws_core = "rare ORs", False

    def __init__(self, layout: RowLayout, space: OrSpace, limits: OrPass) -> None:
        self.space, self.literals, self.limits = space, space.literals, limits
        levels, n_words = limits.max_order, len(layout.valid)
        self.stack = _Stack(
            np.empty((levels, len(space.root), 3), np.int64),
            np.zeros((levels, 4), np.int64),
            np.zeros((levels, levels), np.int64),
            np.zeros(n_words, np.int64),
            np.zeros((levels, n_words), np.int64),
            np.zeros(1, np.int64),
        )
        self.stack.children[0] = space.root
        self.stack.nodes[0, [_SIZE, _UNCOVERED]] = len(space.root), space.all_wanted

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        order = self.limits.max_order
        room = min(leaders.batch_size, SCRATCH_WORDS // (order * len(layout.valid)) + 1)
        batch = np.empty((room, order), np.int64)
        least = self.space.least_gains(leaders.threshold[: order + 1])
        known = layout.weight, self.space.held, self.limits, self.stack, least
        count, nodes, work, self.done = _descend(*known, quota, batch)
        self.nodes += nodes
        return work + (self._offer(layout, leaders, batch[:count]) if count else 0)

    def _offer(self, layout: RowLayout, leaders: Leaderboard, batch: Ints) -> int:
        # A condition beside its own negation makes no formula.
        conditions = np.sort(np.where(batch < 0, -1, self.literals[batch] >> 1))
        batch = batch[~((np.diff(conditions) == 0) & (conditions[:, 1:] >= 0)).any(axis=1)]
        used = np.unique(batch[batch >= 0])
        bits, (starts, words, masks) = aligned(len(used), len(layout.valid)), self.space.held
        for row, candidate in zip(bits, used.tolist(), strict=True):
            own = slice(starts[2 * candidate], starts[2 * candidate + 2])
            row[words[own]] = masks[own]
        opposites = np.where(batch < 0, -1, 2 * np.searchsorted(used, batch) + 1)
        own_layout, literals = layout._replace(bits=bits), self.literals[used]
        work = leaders.offer(own_layout, opposites, xor=False, literals=literals)
        return work + costs.CALL * (20 + len(used))

    def tree(self, leaders: Leaderboard) -> list[Node]:
        type = "or" if "or" in leaders.types else "and"
        nodes, parent = [Node(-1, type, -1, "", "expanded")], 0
        for level in range(max(self.stack.level[0], 0) + 1):
            size, cursor = self.stack.nodes[level, [_SIZE, _CURSOR]].tolist()
            shown = range(max(cursor - SHOWN_SIBLINGS, 0), cursor)
            for literal in self.literals[self.stack.children[level, shown, _CANDIDATE]].tolist():
                choice: Choice = "negated" if literal % 2 == (type == "or") else "with"
                nodes.append(Node(parent, type, literal >> 1, choice, "expanded"))
            rest = summaries(parent, type, expanded=shown.start, waiting=size - cursor)
            parent = len(nodes) - 1
            nodes += rest
        return nodes


@kernel
def _collect_words(
    layout: RowLayout,
    lists: RowLists,
    slots: Ints,
    literals: Ints,
    sign: int,
    scratch: Ints,
    held: SparseWords,
) -> None:
    """Fill `held`. `scratch` has a zero per word, before and after."""
    n_dense, n_words, size = len(layout.bits), len(scratch), 0
    for index in range(len(literals)):
        condition, flip = literals[index] >> 1, -(literals[index] & 1)
        first = last = 0
        if condition >= n_dense:
            first, last = lists.starts[condition - n_dense], lists.starts[condition - n_dense + 1]
        for cell in range(first, last):
            slot = slots[lists.rows[cell]]
            scratch[slot >> 6] |= 1 << (slot & 63)
        is_short = condition >= n_dense and not flip and last - first < n_words
        for word in range(0 if is_short else n_words):
            rows = layout.bits[condition, word] if condition < n_dense else scratch[word]
            scratch[word] = (rows ^ flip) & layout.valid[word]
        for part in range(2):
            for step in range(last - first if is_short else n_words):
                word = slots[lists.rows[first + step]] >> 6 if is_short else step
                is_wanted = (word >= layout.split) == (sign > 0)
                if scratch[word] and is_wanted != part:
                    held.words[size], held.masks[size] = word, scratch[word]
                    scratch[word] = 0
                    size += 1
            held.starts[2 * index + part + 1] = size


@helper
def _overlap(weight: Weighting, held: SparseWords, part: int, added: Ints) -> tuple[int, int]:
    """Return the absolute weight that a candidate's part shares with `added`, and the cost."""
    shared = steps = 0
    for at in range(np.uint64(held.starts[part]), np.uint64(held.starts[part + 1])):
        word = np.uint64(held.words[at])
        rows = held.masks[at] & added[word]
        steps += 1
        if not weight.margin or not weight.uneven[word]:
            shared += popcount(rows) * weight.words[word]
            continue
        while rows:
            shared += weight.rows[np.uint64(64 * np.int64(word) + lowest_bit(rows))]
            rows &= rows - 1
            steps += 4
    return abs(shared), costs.SPARSE_WORD * steps + costs.FORMULA


@helper
def _note(largest: Ints, count: int, value: int) -> None:
    """Keep the `count` largest values, in descending order."""
    if count and value > largest[count - 1]:
        place = count - 1
        while place and largest[place - 1] < value:
            largest[place] = largest[place - 1]
            place -= 1
        largest[place] = value


@helper
def _sum_first(values: Ints, count: int) -> int:
    summed = 0
    for index in range(count):
        summed += values[index]
    return summed


@helper
def _sort_by_unwanted(children: Ints, size: int) -> None:
    """Shell sort. The rows come in their parent's order, which is nearly right."""
    gap = 1
    while gap < size // 9:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            at = start
            while at >= gap and children[at - gap, _UNWANTED] > children[at, _UNWANTED]:
                for column in range(3):
                    moved = children[at, column]
                    children[at, column] = children[at - gap, column]
                    children[at - gap, column] = moved
                at -= gap
        gap //= 3


@helper
def _expand(
    weight: Weighting, held: SparseWords, limits: OrPass, stack: _Stack, level: int, needed: int
) -> tuple[int, int]:
    """List the children of the node at `level`, whose OR must gain `needed` more to rank.

    Return how many candidates were weighed, and the operations spent.
    """
    earlier, children = stack.children[level - 1], stack.children[level]
    largest, added, places = stack.largest[level], stack.added[level], limits.max_order - level
    # Wanted weights only fall on the way down, so the parent's figures can already rule some out.
    least = needed - _sum_first(stack.largest[level - 1], places - 1)
    for place in range(places):
        largest[place] = 0
    size = weighed = 0
    n_earlier = stack.nodes[level - 1, _CURSOR] - 1
    work = 3 * n_earlier
    for index in range(n_earlier):
        if earlier[index, _WANTED] < least:
            continue
        shared, cost = _overlap(weight, held, 2 * earlier[index, _CANDIDATE], added)
        wanted, work, weighed = earlier[index, _WANTED] - shared, work + cost, weighed + 1
        if wanted >= least and (wanted or not limits.irreducible):
            children[size, _CANDIDATE], children[size, _WANTED] = earlier[index, _CANDIDATE], wanted
            children[size, _UNWANTED] = earlier[index, _UNWANTED]
            _note(largest, places, wanted)
            size += 1
    others, uncovered = _sum_first(largest, places - 1), stack.nodes[level, _UNCOVERED]
    kept = 0
    for index in range(size if others + largest[places - 1] >= needed else 0):
        wanted = children[index, _WANTED]
        most = min(wanted + min(others, others + largest[places - 1] - wanted), uncovered)
        if most < needed:
            continue
        shared, cost = _overlap(weight, held, 2 * children[index, _CANDIDATE] + 1, added)
        unwanted, work = children[index, _UNWANTED] - shared, work + cost
        if most - unwanted >= needed:
            children[kept, _CANDIDATE] = children[index, _CANDIDATE]
            children[kept, _WANTED], children[kept, _UNWANTED] = wanted, unwanted
            kept += 1
    _sort_by_unwanted(children, kept)
    for place in range(places):
        largest[place] = 0
    stack.nodes[level, _SIZE], stack.nodes[level, _CURSOR] = kept, 0
    return weighed, work + 8 * costs.FORMULA * kept


@kernel
def _descend(
    weight: Weighting,
    held: SparseWords,
    limits: OrPass,
    stack: _Stack,
    least: Ints,
    quota: int,
    batch: Ints,
) -> tuple[int, int, int, bool]:
    """Return the batch's size, the formulas weighed, the operations spent, and whether done."""
    children, nodes, level = stack.children, stack.nodes, stack.level[0]
    count = scored = work = 0
    while work < quota and count < len(batch):
        cursor, places = nodes[level, _CURSOR], limits.max_order - level
        if cursor == nodes[level, _SIZE]:
            if level == 0:
                break
            level -= 1
            cursor, places = nodes[level, _CURSOR] - 1, places + 1
            candidate = children[level, cursor, _CANDIDATE]
            for at in range(held.starts[2 * candidate], held.starts[2 * candidate + 2]):
                stack.covered[held.words[at]] ^= stack.added[level + 1, held.words[at]]
                stack.added[level + 1, held.words[at]] = 0
            _note(stack.largest[level], places - 1, children[level, cursor, _WANTED])
            continue
        nodes[level, _CURSOR] += 1
        work += costs.FORMULA
        wanted, unwanted = children[level, cursor, _WANTED], children[level, cursor, _UNWANTED]
        gain, order = nodes[level, _GAIN] + wanted - unwanted, level + 1
        is_mine = level > 0 or cursor % limits.n_shards == limits.shard
        helps = wanted > unwanted or not limits.irreducible
        if is_mine and order >= limits.min_order and gain >= least[order] and helps:
            for step in range(limits.max_order):
                on_path = step <= level
                place = nodes[step, _CURSOR] - 1 if on_path else 0
                batch[count, step] = children[step, place, _CANDIDATE] if on_path else -1
            count += 1
        uncovered = nodes[level, _UNCOVERED] - wanted
        needed = least[min(max(order + 1, limits.min_order), limits.max_order)] - gain
        most = min(_sum_first(stack.largest[level], places - 1), uncovered)
        if not is_mine or places == 1 or most < needed:
            _note(stack.largest[level], places - 1, wanted)
            continue
        candidate = children[level, cursor, _CANDIDATE]
        first, last = held.starts[2 * candidate], held.starts[2 * candidate + 2]
        for at in range(first, last):
            stack.added[order, held.words[at]] = held.masks[at] & ~stack.covered[held.words[at]]
            stack.covered[held.words[at]] |= held.masks[at]
        level = order
        nodes[level, _GAIN], nodes[level, _UNCOVERED] = gain, uncovered
        weighed, cost = _expand(weight, held, limits, stack, level, needed)
        scored += weighed
        work += cost + 3 * costs.SPARSE_WORD * (last - first) + 4 * costs.FORMULA
    stack.level[0] = level
    return count, scored, work, level == 0 and nodes[0, _CURSOR] == nodes[0, _SIZE]
