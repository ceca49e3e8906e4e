"""The compiled inner loops: the best literal to add to each of many formulas.

Both kernels take a list of *jobs*, each a formula that lacks one literal, and try every literal in
the gap. Only the best of each job is kept, so their output does not grow with the conditions.
"""

from typing import NamedTuple

from corrviz.bits import Floats, Ints
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout, weigh_word
from corrviz.search.leaderboard import Criteria, hash_rows, objective_keys, signed_key
from corrviz.search.vectors import WORDS, load, popcount, splat, store, total

END_OF_TERM = -1


class Jobs(NamedTuple):
    """Job ``j`` has the literals ``literals[starts[j]:starts[j + 1]]``."""

    literals: Ints
    starts: Ints
    first: Ints  # (jobs,): the first row of `Choices.bits` to try


class Choices(NamedTuple):
    """What may fill the gap, and how it is judged."""

    bits: Ints  # (rows, words): conditions, or whole terms
    groups: Ints  # (2 * rows,): each literal competes within its group; -1 leaves it out
    min_support: float  # the least sample weight on either side of a formula
    exact: bool  # use each row's own weight, not its word's


class Best(NamedTuple):
    """By [job, slot, objective, is negative]: the largest key, or -1, and the literal with it."""

    keys: Floats
    literals: Ints


@helper
def _weigh(
    layout: RowLayout, masks: Ints, mask: int, bits: Ints, row: int, exact: bool
) -> tuple[int, int]:
    """Return the weight and the sample weight of the rows in both `masks[mask]` and `bits[row]`."""
    n_words = len(layout.valid)
    if exact:
        weight = support = 0
        for word in range(n_words):
            both = masks[mask, word] & bits[row, word]
            weight += weigh_word(layout.weight, word, both)
            support += weigh_word(layout.sample_weight, word, both)
        return weight, support
    weights = supports = splat(masks, 0)
    for word in range(0, n_words, WORDS):
        counts = popcount(load(masks, mask * n_words + word) & load(bits, row * n_words + word))
        weights = weights + counts * load(layout.weight.words, word)
        supports = supports + counts * load(layout.sample_weight.words, word)
    return total(weights), total(supports)


@helper
def _record(
    layout: RowLayout,
    choices: Choices,
    best: Best,
    place: tuple[int, int],
    literal: int,
    weight: int,
    support: int,
) -> None:
    if choices.min_support <= support <= layout.sample_weight.total - choices.min_support:
        job, slot = place
        value, correlation = objective_keys(layout, weight, support)
        for objective in range(2):
            key = correlation if objective else value
            is_negative = int(key < 0)
            if abs(key) > best.keys[job, slot, objective, is_negative]:
                best.keys[job, slot, objective, is_negative] = abs(key)
                best.literals[job, slot, objective, is_negative] = literal


@kernel
def score_rows(
    layout: RowLayout, criteria: Criteria, rows: Ints
) -> tuple[float, tuple[float, float], int, tuple[int, int]]:
    """Do as `RuleScorer.score`, for a formula that is true on ``rows[0]``."""
    weight, support = _weigh(layout, rows, 0, rows, 0, True)
    key = signed_key(layout, criteria.phi, weight, support)
    keys = objective_keys(layout, weight, support)
    return key, keys, support, hash_rows(layout, criteria, rows[0])


@kernel
def extend_checklists(
    layout: RowLayout, jobs: Jobs, choices: Choices, levels: Ints, sums: Ints, best: Best
) -> None:
    """Add a literal to sets of ``n - 1``, and score "at least m" and "exactly m" for every m.

    `levels` (n, words) and `sums` (4, n) are scratch. Each group of literals has ``2 n - 1`` slots:
    at least 1, ..., n, and then exactly 1, ..., n - 1.
    """
    n, bits = len(levels), choices.bits
    for job in range(len(jobs.first)):
        members = jobs.literals[jobs.starts[job] : jobs.starts[job + 1]]
        _count_members(layout, members, levels)
        for m in range(n):
            sums[0, m], sums[1, m] = _weigh(layout, levels, m, levels, m, choices.exact)
        for condition in range(jobs.first[job], len(bits)):
            if _holds(members, condition):
                continue
            for m in range(n):
                sums[2, m], sums[3, m] = _weigh(layout, levels, m, bits, condition, choices.exact)
            for literal in range(2 * condition, 2 * condition + 2):
                if choices.groups[literal] < 0:
                    continue
                slots = choices.groups[literal] * (2 * n - 1)
                # Of the rows at level m, those that the literal holds on rise to level m + 1.
                above_weight = above_support = stay_weight = stay_support = 0
                for m in range(n - 1, -1, -1):
                    weight, support = sums[2, m], sums[3, m]
                    if literal & 1:
                        weight, support = sums[0, m] - weight, sums[1, m] - support
                    least = above_weight + weight, above_support + support
                    _record(layout, choices, best, (job, slots + m), literal, least[0], least[1])
                    if m < n - 1:
                        just = stay_weight + weight, stay_support + support
                        _record(
                            layout, choices, best, (job, slots + n + m), literal, just[0], just[1]
                        )
                    stay_weight, stay_support = sums[0, m] - weight, sums[1, m] - support
                    above_weight, above_support = (
                        above_weight + sums[0, m],
                        above_support + sums[1, m],
                    )


@helper
def _count_members(layout: RowLayout, members: Ints, levels: Ints) -> None:
    """Set `levels[m]` to the rows on which exactly m of the members are true."""
    n_words = len(layout.valid)
    for word in range(0, n_words, WORDS):
        store(levels, word, load(layout.valid, word))
        for seen in range(len(members)):
            flip = splat(levels, -(members[seen] & 1))
            true = load(layout.bits, (members[seen] >> 1) * n_words + word) ^ flip
            risen = splat(levels, 0)
            for m in range(seen + 1):
                level = load(levels, m * n_words + word)
                store(levels, m * n_words + word, level ^ (level & true) ^ risen)
                risen = level & true
            store(levels, (seen + 1) * n_words + word, risen)


@helper
def _holds(literals: Ints, condition: int) -> bool:
    found = False
    for place in range(len(literals)):
        found |= literals[place] >> 1 == condition
    return found


@kernel
def extend_terms(layout: RowLayout, jobs: Jobs, choices: Choices, masks: Ints, best: Best) -> None:
    """Add a literal to the last term of ORs of ANDs. Each group of literals has one slot.

    `END_OF_TERM` follows every term but the last, which may be empty. `masks` (2, words) is
    scratch: the rows that the other terms cover, and those that only the last one covers.
    """
    n_words = len(layout.valid)
    for job in range(len(jobs.first)):
        literals = jobs.literals[jobs.starts[job] : jobs.starts[job + 1]]
        for word in range(0, n_words, WORDS):
            # `rest` is what no finished term covers, so each term gets only the rows new to it.
            rest = term = load(layout.valid, word)
            for place in range(len(literals)):
                literal = literals[place]
                if literal == END_OF_TERM:
                    rest = term = rest ^ term
                else:
                    flip = splat(masks, -(literal & 1))
                    term = term & (load(layout.bits, (literal >> 1) * n_words + word) ^ flip)
            store(masks, word, rest ^ load(layout.valid, word))
            store(masks, n_words + word, term)
        base_weight, base_support = _weigh(layout, masks, 0, masks, 0, choices.exact)
        own_weight, own_support = _weigh(layout, masks, 1, masks, 1, choices.exact)
        for row in range(jobs.first[job], len(choices.bits)):
            weight, support = _weigh(layout, masks, 1, choices.bits, row, choices.exact)
            for literal in range(2 * row, 2 * row + 2):
                if literal & 1:
                    weight, support = own_weight - weight, own_support - support
                if choices.groups[literal] >= 0:
                    slot, sums = (
                        (job, choices.groups[literal]),
                        (base_weight + weight, base_support + support),
                    )
                    _record(layout, choices, best, slot, literal, sums[0], sums[1])
