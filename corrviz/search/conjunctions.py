"""Exact depth-first search for the ANDs of one sign. ORs are ANDs of the opposite literals.

Adding a literal can only remove rows, so the weight of the wanted sign that a node still covers
bounds everything below it. Each node hands its children only the literals that survived that
bound, weakest first, which leaves the strong literals with the fewest companions to try.

numba's cache does not notice edits to the helpers in layout.py, pool.py and siblings.py.
"""

import math
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.formula import FormulaType
from corrviz.search.layout import Layout, weigh_word
from corrviz.search.pool import Pool, Rules, key_ceiling
from corrviz.search.shard import FORMULA_COST, Shard
from corrviz.search.siblings import (
    LEAST_BYTES,
    SIBLINGS,
    Siblings,
    make_siblings,
    weigh_siblings,
)
from corrviz.search.task import Node
from corrviz.search.vectors import (
    WORDS,
    aligned,
    helper,
    kernel,
    load,
    popcount,
    splat,
    store,
    total,
)


class Side(NamedTuple):
    """Which ANDs are searched: over which literals, and for which sign of the value."""

    literals: Ints
    sign: int
    start: int  # the words of the wanted sign
    stop: int
    other_start: int
    other_stop: int
    densest: float  # most wanted weight per unit of mass in any row
    other_densest: float


def make_side(layout: Layout, literals: Ints, sign: int, phi: bool) -> Side:
    """Describe the search for ANDs of `literals` whose value has this sign."""
    parts = [(0, layout.split), (layout.split, len(layout.valid))]
    wanted, other = parts[sign > 0], parts[sign < 0]
    density = sign * layout.weight.rows / np.maximum(layout.mass.rows, 1) if phi else np.zeros(1)
    return Side(literals, sign, *wanted, *other, float(density.max()), float(-density.min()))


class _Limits(NamedTuple):
    min_order: int  # shorter formulas are already proven
    max_order: int
    lane: int  # this shard expands the nodes of order `shared` whose hash is `lane` mod `lanes`
    lanes: int
    shared: int


class _Stack(NamedTuple):
    """Level ``k`` holds the children of the node of order ``k`` on the current path."""

    covers: Ints  # (levels, words)
    literals: Ints  # (levels, literals)
    bounds: Floats
    gains: Floats
    sizes: Ints  # (levels,) children that survived
    tried: Ints  # children that were scored
    cursors: Ints  # children already entered
    scored: Ints  # formulas scored at each level so far
    level: Ints  # (1,)
    beyond: Floats  # (2,) the best bound past max_order, and the share of formulas left there
    memo: Ints  # (conditions, 3) a stamp, and the wanted and other weight that a literal covers
    siblings: Siblings  # of no conditions, where the last level is weighed node by node


class ConjunctionShard(Shard):
    """One lane of the search for ANDs of orders `min_order` to `max_order`."""

    def __init__(
        self, layout: Layout, side: Side, orders: tuple[int, int], lane: int, lanes: int
    ) -> None:
        self.side = side
        self.limits = _Limits(*orders, lane, lanes, 1 if orders[1] <= 3 else 2)
        levels, width = orders[1], len(side.literals)
        # Siblings at the shared level belong to different lanes.
        in_fours = layout.bits.nbytes >= LEAST_BYTES and levels > self.limits.shared + 1
        self.stack = _Stack(
            aligned(levels, len(layout.valid)),
            np.zeros((levels, width), np.int64),
            bounds=np.zeros((levels, width)),
            gains=np.zeros((levels, width)),
            sizes=np.zeros(levels, np.int64),
            tried=np.zeros(levels, np.int64),
            cursors=np.zeros(levels, np.int64),
            scored=np.zeros(levels, np.int64),
            level=np.full(1, -1, np.int64),
            beyond=np.array([-math.inf, 0.0]),
            memo=np.zeros((len(layout.bits), 3), np.int64),
            siblings=make_siblings(len(layout.bits) * in_fours),
        )

    def step(self, layout: Layout, pool: Pool, quota: int) -> int:
        room = pool.batch_size + len(self.side.literals)
        batch = np.empty((room, self.limits.max_order), np.int64)
        count, work, self.done = _descend(
            layout, pool.rules, self.side, self.limits, self.stack, pool.bar, quota, batch
        )
        self.nodes = int(self.stack.scored.sum())
        return work + pool.offer(layout, batch[:count], xor=False)

    def tree(self, pool: Pool) -> list[Node]:
        stack = self.stack
        as_or = "and" not in pool.types or not (pool.negation or self.side.literals[0] % 2 == 0)
        type: FormulaType = "or" if as_or else "and"
        nodes = [Node(-1, type, -1, "", "expanded", float(stack.bounds[0].max()))]
        parent = 0
        for level in range(max(stack.level[0], 0) + 1):
            size, cursor, first = int(stack.sizes[level]), int(stack.cursors[level]), len(nodes)
            shown = range(max(cursor - 60, 0), min(cursor + 60, size))
            for index in shown:
                literal, bound = int(stack.literals[level, index]), stack.bounds[level, index]
                nodes.append(
                    Node(
                        parent,
                        type,
                        literal >> 1,
                        "negated" if literal % 2 != as_or else "with",
                        "pruned"
                        if bound < pool.bar[level + 1]
                        else "expanded"
                        if index < cursor
                        else "waiting",
                        float(bound),
                    )
                )
            rest = [
                Node(parent, type, -1, "", "expanded", math.nan, shown.start),
                Node(parent, type, -1, "", "waiting", math.nan, size - shown.stop),
                Node(parent, type, -1, "", "pruned", math.nan, int(stack.tried[level]) - size),
            ]
            nodes += [node for node in rest if node.size > 0]
            parent = first + cursor - 1 - shown.start
        return nodes


@helper
def weigh_and(
    covers: Ints, cover: int, bits: Ints, literal: int, weights: Ints, start: int, stop: int
) -> int:
    """Sum the words' weights over the rows of ``covers[cover]`` where `literal` holds."""
    n_words, flip, sums = bits.shape[1], splat(bits, -(literal & 1)), splat(bits, 0)
    left, right = cover * n_words, (literal >> 1) * n_words
    for word in range(start, stop, WORDS):
        rows = load(covers, left + word) & (load(bits, right + word) ^ flip)
        sums = sums + popcount(rows) * load(weights, word)
    return total(sums)


@helper
def weigh_cover(covers: Ints, cover: int, weights: Ints, start: int, stop: int) -> int:
    """Sum the words' weights over the rows of ``covers[cover]``."""
    sums = splat(covers, 0)
    for word in range(start, stop, WORDS):
        sums = sums + popcount(load(covers, cover * covers.shape[1] + word)) * load(weights, word)
    return total(sums)


@helper
def _phi_ceiling(layout: Layout, weight: float, mass: float) -> float:
    if weight <= 0:
        return 0.0
    return key_ceiling(layout, 2 * weight, abs(2 * mass - layout.mass.total))


@helper
def _phi_bounds(
    layout: Layout, side: Side, wanted: float, gain: float, mass: float
) -> tuple[float, float]:
    """Bound phi's key for a node, and for all below it.

    Subsets of the node's rows lie in a polygon of (mass, weight), and phi is quasi-convex there,
    so it peaks at a corner: the wanted rows at their densest, the node less the other rows at
    their densest, or the node itself.
    """
    slack = layout.weight.margin + abs(layout.weight.total)
    wanted, gain, most = wanted + slack, gain + slack, mass + layout.mass.margin
    own = max(
        _phi_ceiling(layout, gain, most), _phi_ceiling(layout, gain, mass - layout.mass.margin)
    )
    if side.densest <= 0 or side.other_densest <= 0:
        return own, own
    pure = _phi_ceiling(layout, wanted, wanted / side.densest)
    cleared = _phi_ceiling(layout, wanted, most - (wanted - gain) / side.other_densest)
    return own, max(own, pure, cleared)


@helper
def _sort_children(stack: _Stack, level: int, size: int) -> None:
    """Shell sort by bound, then literal: every lane must agree on the order."""
    literals, bounds, gains = stack.literals[level], stack.bounds[level], stack.gains[level]
    gap = 1
    while gap < size // 9:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            literal, bound, gain, at = literals[start], bounds[start], gains[start], start
            while at >= gap and (
                bounds[at - gap] > bound
                or (bounds[at - gap] == bound and literals[at - gap] > literal)
            ):
                literals[at], bounds[at] = literals[at - gap], bounds[at - gap]
                gains[at] = gains[at - gap]
                at -= gap
            literals[at], bounds[at], gains[at] = literal, bound, gain
        gap //= 3


@helper
def _weigh_ahead(layout: Layout, side: Side, stack: _Stack, level: int) -> tuple[int, int]:
    """Return the top node's place among the siblings weighed, and for how many signs they were."""
    state, above = stack.siblings.state, level - 1
    position = stack.cursors[above] - 1
    if state[0] != stack.scored[above] or position >= state[1] + SIBLINGS:
        # The other sign is needed only of children that survive, which the last node's foretell.
        signs = 2 if 4 * stack.sizes[level] > stack.tried[level] else 1
        state[0], state[1], state[2] = stack.scored[above], position, signs
        literals = stack.literals[above, position : stack.sizes[above]]
        for sign in range(signs):
            start, stop = (side.other_start, side.other_stop) if sign else (side.start, side.stop)
            weigh_siblings(layout, stack.covers[above], literals, start, stop, sign, stack.siblings)
    return position - state[1], state[2]


@helper
def _expand(
    layout: Layout,
    rules: Rules,
    side: Side,
    limits: _Limits,
    stack: _Stack,
    bar: Floats,
    batch: Ints,
    count: int,
) -> tuple[int, int]:
    """Score the children of the node at the top of the stack; return the batch's size and cost."""
    level, bits, covers, weights = stack.level[0], layout.bits, stack.covers, layout.weight.words
    n_words, sign, margin, order = bits.shape[1], side.sign, layout.weight.margin, level + 1
    by_mass = rules.phi or rules.min_mass > 0
    base = 2 * margin - sign * layout.weight.total  # key <= 2 * gain + base
    needed = bar[max(order, limits.min_order)]
    above = max(level - 1, 0)
    source = stack.literals[above] if level else side.literals
    first, stop = (stack.cursors[above], stack.sizes[above]) if level else (0, len(source))
    entered = source[first - 1] >> 1 if level else -1

    all_wanted = weigh_cover(covers, level, weights, side.start, side.stop)
    all_other = weigh_cover(covers, level, weights, side.other_start, side.other_stop)
    all_mass = weigh_cover(covers, level, layout.mass.words, 0, n_words) if by_mass else 0
    sums, sibling, signs_known = stack.siblings.sums, 0, 0
    if order == limits.max_order and sums.shape[1]:
        sibling, signs_known = _weigh_ahead(layout, side, stack, level)
    stamp = (stack.scored[level] + 1) * len(stack.sizes) + level
    size, pairs, work, best_bound = 0, 0, 3 * n_words + 8 * FORMULA_COST, -math.inf
    for index in range(first, stop):
        literal = source[index]
        condition = literal >> 1
        if condition == entered:
            continue
        work += FORMULA_COST
        has_twin = abs(stack.memo[condition, 0]) == stamp  # negative once the twin has survived
        if has_twin:
            wanted = all_wanted - stack.memo[condition, 1]
        else:
            if signs_known:
                wanted = sums[0, condition, sibling]
                wanted = all_wanted - wanted if literal & 1 else wanted
            else:
                wanted = weigh_and(covers, level, bits, literal, weights, side.start, side.stop)
            stack.memo[condition, 0], stack.memo[condition, 1] = stamp, wanted
            work += side.stop - side.start
        bound = 2.0 * sign * wanted + base
        if bound < needed and not rules.phi:
            continue
        work += FORMULA_COST
        if stack.memo[condition, 0] == -stamp:
            other = all_other - stack.memo[condition, 2]
        else:
            start, end = side.other_start, side.other_stop
            if signs_known == 2:
                other = sums[1, condition, sibling]
                other = all_other - other if literal & 1 else other
            else:
                other = weigh_and(covers, level, bits, literal, weights, start, end)
            stack.memo[condition, 2] = other
            work += end - start
        gain = float(sign * (wanted + other))
        key = 2 * gain + base
        # An idle literal stays idle further down, where "distinct" would reject the formula.
        if by_mass:
            mass = weigh_and(covers, level, bits, literal, layout.mass.words, 0, n_words)
            work += n_words + 4 * FORMULA_COST
            if rules.phi:
                key, bound = _phi_bounds(layout, side, sign * wanted, gain, mass)
            too_few = mass + layout.mass.margin < rules.min_mass
            if bound < needed or too_few or (rules.distinct and (mass == all_mass or mass == 0)):
                continue
        elif rules.distinct:
            if other == all_other:
                continue
            if level and key >= needed:
                rival = max(float(sign * (all_wanted + all_other)), stack.gains[above, index])
                key = key if gain + 2 * margin > rival else -math.inf
        if key >= needed and order >= limits.min_order:
            for step in range(batch.shape[1]):
                batch[count, step] = (
                    stack.literals[step, stack.cursors[step] - 1] if step < level else -1
                )
            batch[count, level] = literal
            count += 1
        pairs += stack.memo[condition, 0] == -stamp
        stack.memo[condition, 0] = -stamp
        stack.literals[level, size], stack.bounds[level, size] = literal, bound
        stack.gains[level, size] = gain
        best_bound = max(best_bound, bound)
        size += 1

    stack.scored[level] += stop - first
    stack.sizes[level], stack.tried[level] = size, stop - first
    stack.cursors[level] = 0 if order < limits.max_order else size
    if order < limits.max_order:
        _sort_children(stack, level, size)
        work += 3 * FORMULA_COST * size
    elif size > 1 and best_bound >= bar[order + 1]:
        stack.beyond[0] = max(stack.beyond[0], best_bound)
        ways = math.log(1 + len(side.literals) / len(bits)) * len(bits)
        stack.beyond[1] += math.exp((size - 2 * pairs) * math.log(2) + pairs * math.log(3) - ways)
    return count, work


@kernel
def _descend(
    layout: Layout,
    rules: Rules,
    side: Side,
    limits: _Limits,
    stack: _Stack,
    bar: Floats,
    quota: int,
    batch: Ints,
) -> tuple[int, int, bool]:
    """Carry on until the quota or the batch runs out; return the batch's size, the cost, done."""
    bits, covers, n_words = layout.bits, stack.covers, len(layout.valid)
    count = work = 0
    while work < quota and count + len(side.literals) <= len(batch):
        level = stack.level[0]
        if level < 0:
            for word in range(n_words):
                covers[0, word] = layout.valid[word]
        else:
            cursor = stack.cursors[level]
            if cursor >= stack.sizes[level] - 1:  # the last child has no companion left
                stack.cursors[level] = stack.sizes[level]
                if level == 0:
                    return count, work, True
                stack.level[0] -= 1
                continue
            stack.cursors[level] += 1
            literal, bound = stack.literals[level, cursor], stack.bounds[level, cursor]
            needed = bar[max(level + 2, limits.min_order)]
            if bound < needed:
                continue
            if level + 1 == limits.shared:
                path = literal * 7919 + stack.literals[0, stack.cursors[0] - 1] * 104729 * level
                if (path * 2654435761 >> 16) % limits.lanes != limits.lane:
                    continue
            flip = splat(bits, -(literal & 1))
            for word in range(0, n_words, WORDS):
                rows = load(bits, (literal >> 1) * n_words + word) ^ flip
                rows = rows & load(covers, level * n_words + word)
                store(covers, (level + 1) * n_words + word, rows)
            if not rules.phi and bound - 4 * layout.weight.margin < needed:
                # Too close for the words' weights to call.
                wanted = 0
                for word in range(side.start, side.stop):
                    wanted += weigh_word(layout.weight, word, covers[level + 1, word])
                work += 100 * (side.stop - side.start)
                if side.sign * (2.0 * wanted - layout.weight.total) < needed:
                    continue
        stack.level[0] += 1
        count, cost = _expand(layout, rules, side, limits, stack, bar, batch, count)
        work += cost
    return count, work, False
