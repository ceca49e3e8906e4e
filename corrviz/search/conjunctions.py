"""Exact depth-first search for the ANDs of one sign. ORs are ANDs of the opposite literals.

Adding a literal can only remove rows, so the weight of the wanted sign that a node still covers
bounds everything below it. Each node hands its children only the literals that survived that
bound, weakest first, which leaves the strong literals with the fewest others to combine with.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.formula import FormulaType
from corrviz.search import batched_counts, costs
from corrviz.search.batched_counts import FIRST, N_SIGNS, PARENT, SIBLINGS, Siblings, weigh_siblings
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout, Span, weigh_word
from corrviz.search.leaderboard import Criteria, Leaderboard, key_ceiling
from corrviz.search.shard import SHOWN_SIBLINGS, Glimpse, Shard, summaries
from corrviz.search.task import Choice, Node, NodeState
from corrviz.search.vectors import WORDS, aligned, load, popcount, splat, store, total

# Slots of `_Stack.beyond`, on the formulas longer than this pass goes: their highest bound, and
# the share of all formulas that they make up.
_BOUND, _SHARE = range(2)
# Columns of `_Stack.memo`, which lets a literal's weights give those of its negation. The stamp
# names the node that they were summed under, and turns negative if the literal survived there.
_STAMP, _WANTED, _OTHER = range(3)
_PAUSE_GROWTH = 8  # of the work from one glimpse of a traced pass to the next


class AndFamily(NamedTuple):
    """Which ANDs are searched: over which literals, and for which sign of the value."""

    literals: Ints
    sign: int
    wanted: Span  # the span of words that have the wanted sign
    other: Span
    densest: float  # most wanted weight per unit of support in any row
    other_densest: float


def type_of(family: AndFamily, leaders: Leaderboard) -> FormulaType:
    """Tell whether a family is drawn as ANDs, or as the ORs of its opposite literals."""
    is_or = "and" not in leaders.types or (not leaders.negation and family.literals[0] % 2)
    return "or" if is_or else "and"


def make_family(layout: RowLayout, literals: Ints, sign: int, phi: bool) -> AndFamily:
    """Describe the search for ANDs of `literals` whose value has this sign."""
    parts = [(0, layout.split), (layout.split, len(layout.valid))]
    wanted, other = parts[sign > 0], parts[sign < 0]
    weights, sample_weights = layout.weight.rows, layout.sample_weight.rows
    density = sign * weights / np.maximum(sample_weights, 1) if phi else np.zeros(1)
    return AndFamily(literals, sign, wanted, other, float(density.max()), float(-density.min()))


class Limits(NamedTuple):
    """One shard's part of one depth-first pass."""

    min_order: int  # shorter formulas are already proven
    max_order: int
    shard: int
    n_shards: int
    shared: int  # the nodes of this order are dealt out among the shards, by their hash


class _Stack(NamedTuple):
    """Level ``k`` holds the children of the node of order ``k`` on the current path."""

    covers: Ints  # (levels, words)
    literals: Ints  # (levels, literals)
    bounds: Floats
    gains: Floats  # each child's covered weight, times the wanted sign
    sizes: Ints  # (levels,) children that survived
    tried: Ints  # children that were scored
    cursors: Ints  # children already entered
    scored: Ints  # formulas scored at each level so far
    level: Ints  # (1,) the top of the stack; -1 before the root is expanded
    beyond: Floats
    missed: Floats  # (levels, 3): the pruned child that came closest, its bound, and that needed
    memo: Ints  # (conditions, 3)
    siblings: Siblings  # of no conditions, where the last level is weighed node by node


class ConjunctionShard(Shard):
    """One shard of the search for ANDs of orders `min_order` to `max_order`."""

    method = "depth first"

    def __init__(self, layout: RowLayout, family: AndFamily, limits: Limits) -> None:
        self.family, self.limits = family, limits
        self._spent = self._pause = 0  # operations so far, and at the next glimpse
        levels, width = limits.max_order, len(family.literals)
        # Siblings at the shared level belong to different shards, so they cannot be batched.
        in_fours = layout.bits.nbytes >= batched_counts.LEAST_BYTES and levels > limits.shared + 1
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
            missed=np.full((levels, 3), -1.0),
            memo=np.zeros((len(layout.bits), 3), np.int64),
            siblings=batched_counts.make_siblings(len(layout.bits) * in_fours),
        )

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        room = leaders.batch_size + len(self.family.literals)
        batch = np.empty((room, self.limits.max_order), np.int64)
        known = layout, leaders.criteria, self.family, self.limits, self.stack, leaders.threshold
        count = work = 0
        # A traced pass pauses to show its stack, and then carries on just as it would have.
        is_traced = self.glimpses is not None and self.limits.shard == 0
        while not self.done and work < quota and count <= leaders.batch_size:
            part = min(quota - work, max(self._pause - self._spent, 1) if is_traced else quota)
            more, cost, self.done = descend(*known, part, batch[count:])
            count, work, self._spent = count + more, work + cost, self._spent + cost
            self.nodes = int(self.stack.scored.sum())
            if is_traced and (self._spent >= self._pause or self.done):
                self._pause = _PAUSE_GROWTH * self._spent
                self.note(leaders)
        return work + leaders.offer(layout, batch[:count], xor=False)

    def glimpse(self, leaders: Leaderboard) -> Glimpse:
        flip = -1 if type_of(self.family, leaders) == "or" else 1
        return super().glimpse(leaders)._replace(sign=flip * self.family.sign)

    def tree(self, leaders: Leaderboard) -> list[Node]:
        stack, limits, type = self.stack, self.limits, type_of(self.family, leaders)
        nodes, parent, top = [Node(-1, type, -1, "", "expanded")], 0, max(stack.level[0], 0)

        def add(literal: int, state: NodeState, bound: float, needed: float) -> None:
            choice: Choice = "negated" if literal % 2 != (type == "or") else "with"
            nodes.append(Node(parent, type, literal >> 1, choice, state, bound, needed=needed))

        for level in range(top + 1):
            size, entered = int(stack.sizes[level]), int(stack.cursors[level]) - 1
            bounds, needed = stack.bounds[level, :size].tolist(), math.nan
            states: list[NodeState] = ["scored"] * size  # where the pass goes no deeper
            if level + 1 < limits.max_order:
                needed = float(leaders.threshold[max(level + 2, limits.min_order)])
                states = [
                    "pruned" if bound < needed else "expanded" if at <= entered else "waiting"
                    for at, bound in enumerate(bounds)
                ]
            strongest = sorted(range(size), key=bounds.__getitem__, reverse=True)[:SHOWN_SIBLINGS]
            shown = list(dict.fromkeys(strongest + [entered] * int(level < top)))
            for index in shown:
                state = "expanded" if level < top and index == entered else states[index]
                add(int(stack.literals[level, index]), state, bounds[index], needed)
            below = len(nodes) - len(shown) + (shown.index(entered) if level < top else 0)
            rest = Counter[str](states)
            rest.subtract([states[index] for index in shown])
            rest["pruned"] += int(stack.tried[level]) - size
            literal, bound, needed = stack.missed[level].tolist()
            if literal >= 0:
                add(int(literal), "pruned", bound, needed)
                rest["pruned"] -= 1
            nodes += summaries(parent, type, **rest)
            parent = below
        return nodes


@helper
def weigh_and(covers: Ints, cover: int, bits: Ints, literal: int, weights: Ints, span: Span) -> int:
    """Sum the words' weights over the rows of ``covers[cover]`` where `literal` holds."""
    n_words, flip, sums = bits.shape[1], splat(bits, -(literal & 1)), splat(bits, 0)
    left, right = cover * n_words, (literal >> 1) * n_words
    for word in range(span[0], span[1], WORDS):
        rows = load(covers, left + word) & (load(bits, right + word) ^ flip)
        sums = sums + popcount(rows) * load(weights, word)
    return total(sums)


@helper
def weigh_cover(covers: Ints, cover: int, weights: Ints, span: Span) -> int:
    """Sum the words' weights over the rows of ``covers[cover]``."""
    sums = splat(covers, 0)
    for word in range(span[0], span[1], WORDS):
        sums = sums + popcount(load(covers, cover * covers.shape[1] + word)) * load(weights, word)
    return total(sums)


@helper
def _phi_ceiling(layout: RowLayout, weight: float, support: float) -> float:
    if weight <= 0:
        return 0.0
    return key_ceiling(layout, 2 * weight, abs(2 * support - layout.sample_weight.total))


@helper
def _phi_bounds(
    layout: RowLayout, family: AndFamily, wanted: float, gain: float, support: float
) -> tuple[float, float]:
    """Bound phi's key for a node, and for all below it.

    Subsets of the node's rows lie in a polygon of (support, weight), and phi is quasi-convex there,
    so it peaks at a corner: the wanted rows at their densest, the node less the other rows at
    their densest, or the node itself.
    """
    slack, error = layout.weight.margin + abs(layout.weight.total), layout.sample_weight.margin
    wanted, gain, most = wanted + slack, gain + slack, support + error
    own = max(_phi_ceiling(layout, gain, most), _phi_ceiling(layout, gain, support - error))
    if family.densest <= 0 or family.other_densest <= 0:
        return own, own
    pure = _phi_ceiling(layout, wanted, wanted / family.densest)
    cleared = _phi_ceiling(layout, wanted, most - (wanted - gain) / family.other_densest)
    return own, max(own, pure, cleared)


@helper
def _sort_children(stack: _Stack, level: int, size: int) -> None:
    """Shell sort by bound, then literal: every shard must agree on the order."""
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
def _weigh_ahead(
    layout: RowLayout, family: AndFamily, stack: _Stack, level: int
) -> tuple[int, int]:
    """Return the top node's place among the siblings weighed, and for how many signs they were."""
    state, above = stack.siblings.state, level - 1
    position = stack.cursors[above] - 1
    if state[PARENT] != stack.scored[above] or position >= state[FIRST] + SIBLINGS:
        # Only children that survive need the other sign. Sum it too if many of the last node's did.
        signs = 2 if 4 * stack.sizes[level] > stack.tried[level] else 1
        state[PARENT], state[FIRST], state[N_SIGNS] = stack.scored[above], position, signs
        literals = stack.literals[above, position : stack.sizes[above]]
        for sign in range(signs):
            span = family.other if sign else family.wanted
            weigh_siblings(layout, stack.covers[above], literals, span, sign, stack.siblings)
    return position - state[FIRST], state[N_SIGNS]


@helper
def _expand(
    layout: RowLayout,
    criteria: Criteria,
    family: AndFamily,
    limits: Limits,
    stack: _Stack,
    threshold: Floats,
    batch: Ints,
    count: int,
) -> tuple[int, int]:
    """Score the children of the node at the top of the stack; return the batch's size and cost."""
    level, bits, covers, weights = stack.level[0], layout.bits, stack.covers, layout.weight.words
    n_words, sign, margin, order = bits.shape[1], family.sign, layout.weight.margin, level + 1
    by_support = criteria.phi or criteria.least_support > 0
    base = 2 * margin - sign * layout.weight.total  # key <= 2 * gain + base
    needed = threshold[max(order, limits.min_order)]
    above = max(level - 1, 0)
    source = stack.literals[above] if level else family.literals
    first, stop = (stack.cursors[above], stack.sizes[above]) if level else (0, len(source))
    entered = source[first - 1] >> 1 if level else -1

    n_wanted, supports = family.wanted[1] - family.wanted[0], layout.sample_weight.words
    all_wanted = weigh_cover(covers, level, weights, family.wanted)
    all_other = weigh_cover(covers, level, weights, family.other)
    all_support = weigh_cover(covers, level, supports, (0, n_words)) if by_support else 0
    sums, sibling, signs_known = stack.siblings.sums, 0, 0
    if order == limits.max_order and sums.shape[1]:
        sibling, signs_known = _weigh_ahead(layout, family, stack, level)
    stamp = (stack.scored[level] + 1) * len(stack.sizes) + level
    size, pairs, work, best_bound = 0, 0, 3 * n_words + 8 * costs.FORMULA, -math.inf
    missed, missed_bound = -1, -math.inf
    for index in range(first, stop):
        literal = source[index]
        condition = literal >> 1
        if condition == entered:
            continue
        work += costs.FORMULA
        if abs(stack.memo[condition, _STAMP]) == stamp:
            wanted = all_wanted - stack.memo[condition, _WANTED]
        else:
            if signs_known:
                wanted = sums[0, condition, sibling]
                wanted = all_wanted - wanted if literal & 1 else wanted
            else:
                wanted = weigh_and(covers, level, bits, literal, weights, family.wanted)
            stack.memo[condition, _STAMP], stack.memo[condition, _WANTED] = stamp, wanted
            work += n_wanted
        bound = 2.0 * sign * wanted + base
        if bound < needed and not criteria.phi:
            if bound > missed_bound:
                missed, missed_bound = literal, bound
            continue
        work += costs.FORMULA
        if stack.memo[condition, _STAMP] == -stamp:
            other = all_other - stack.memo[condition, _OTHER]
        else:
            if signs_known == 2:
                other = sums[1, condition, sibling]
                other = all_other - other if literal & 1 else other
            else:
                other = weigh_and(covers, level, bits, literal, weights, family.other)
            stack.memo[condition, _OTHER] = other
            work += n_words - n_wanted
        gain = float(sign * (wanted + other))
        key = 2 * gain + base
        # "distinct" rejects a literal that removes no rows here, as it removes none further down.
        if by_support:
            support = weigh_and(covers, level, bits, literal, supports, (0, n_words))
            work += n_words + 4 * costs.FORMULA
            if criteria.phi:
                key, bound = _phi_bounds(layout, family, sign * wanted, gain, support)
            too_few = support + layout.sample_weight.margin < criteria.least_support
            redundant = support == all_support or support == 0
            if missed_bound < bound < needed:
                missed, missed_bound = literal, bound
            if bound < needed or too_few or (criteria.distinct and redundant):
                continue
        elif criteria.distinct:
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
        pairs += stack.memo[condition, _STAMP] == -stamp
        stack.memo[condition, _STAMP] = -stamp
        stack.literals[level, size], stack.bounds[level, size] = literal, bound
        stack.gains[level, size] = gain
        best_bound = max(best_bound, bound)
        size += 1

    stack.missed[level, 0], stack.missed[level, 1] = missed, missed_bound
    stack.missed[level, 2] = needed
    stack.scored[level] += stop - first
    stack.sizes[level], stack.tried[level] = size, stop - first
    stack.cursors[level] = 0 if order < limits.max_order else size
    if order < limits.max_order:
        _sort_children(stack, level, size)
        work += 3 * costs.FORMULA * size
    elif size > 1 and best_bound >= threshold[order + 1]:
        stack.beyond[_BOUND] = max(stack.beyond[_BOUND], best_bound)
        below = (size - 2 * pairs) * math.log(2) + pairs * math.log(3)
        ways = math.log(1 + len(family.literals) / len(bits)) * len(bits)
        stack.beyond[_SHARE] += math.exp(below - ways)
    return count, work


@kernel
def descend(
    layout: RowLayout,
    criteria: Criteria,
    family: AndFamily,
    limits: Limits,
    stack: _Stack,
    threshold: Floats,
    quota: int,
    batch: Ints,
) -> tuple[int, int, bool]:
    """Carry on until the quota or the batch runs out; return the batch's size, the cost, done."""
    bits, covers, n_words = layout.bits, stack.covers, len(layout.valid)
    count = work = 0
    while work < quota and count + len(family.literals) <= len(batch):
        level = stack.level[0]
        if level < 0:
            for word in range(n_words):
                covers[0, word] = layout.valid[word]
        else:
            cursor = stack.cursors[level]
            if cursor >= stack.sizes[level] - 1:  # the last child has no later literal to add
                stack.cursors[level] = stack.sizes[level]
                if level == 0:
                    return count, work, True
                stack.level[0] -= 1
                continue
            stack.cursors[level] += 1
            literal, bound = stack.literals[level, cursor], stack.bounds[level, cursor]
            needed = threshold[max(level + 2, limits.min_order)]
            if bound < needed:
                continue
            if level + 1 == limits.shared:
                path = literal * 7919 + stack.literals[0, stack.cursors[0] - 1] * 104729 * level
                if (path * 2654435761 >> 16) % limits.n_shards != limits.shard:
                    continue
            flip = splat(bits, -(literal & 1))
            for word in range(0, n_words, WORDS):
                rows = load(bits, (literal >> 1) * n_words + word) ^ flip
                rows = rows & load(covers, level * n_words + word)
                store(covers, (level + 1) * n_words + word, rows)
            if not criteria.phi and bound - 4 * layout.weight.margin < needed:
                # The bound passed only by its margin, so check it on the rows' own weights.
                wanted = 0
                for word in range(*family.wanted):
                    wanted += weigh_word(layout.weight, word, covers[level + 1, word])
                work += costs.RESCORE // 2 * (family.wanted[1] - family.wanted[0])
                if family.sign * (2.0 * wanted - layout.weight.total) < needed:
                    continue
        stack.level[0] += 1
        count, cost = _expand(layout, criteria, family, limits, stack, threshold, batch, count)
        work += cost
    return count, work, False
