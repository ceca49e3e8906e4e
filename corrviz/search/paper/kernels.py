"""The compiled steps of the paper's search. They call each other, so they share one module.

Weights are int64 whose absolute values sum to less than 2**61, so bounds and ties are exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Words
from corrviz.search.compiling import kernel
from corrviz.search.vectors import lowest_bit

Records = NDArray[Any]

OR, AND, XOR = range(3)  # positions in corrviz.formula.TYPES
# A GLIMPSED node is outside the tree: a record-breaking formula met while choosing a digit.
EXPANDED, WAITING, PRUNED, FOUND, GLIMPSED = range(5)

NODE = np.dtype(
    [
        ("bound", np.int64),
        ("settled", np.int64),  # what the rows already decided add to every formula below
        ("value", np.int64),  # of the formula that the label gives if every * becomes 0
        ("parent", np.int32),
        ("digit", np.int32),  # the digit that the step from the parent set, to `choice`
        ("depth", np.int32),  # digits set; a leaf has them all
        ("order", np.int32),
        ("type", np.int8),
        ("choice", np.int8),
        ("state", np.int8),
        ("allowed", np.bool_),  # whether direction and support admit that formula
    ]
)
COUNTERS = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("nodes", "queued", "expanded", "found", "work", "steps", "best"),
            *("current", "rows", "cursor"),  # whose rows are held, how many, how many scanned
        )
    ]
)
# Columns of `Rows.sums`: the weight and the absolute weight of the rows where a digit is true, and
# the weight that would cancel in its 0 child and in a parity's 1 child.
NET, SIZE, CANCELS_WITHOUT, CANCELS_WITH = range(4)

# Costs in the operations of `Outcome.work`, measured against the clock.
ROW_COST, WORD_COST, DIGIT_COST, NODE_COST = 50, 8, 30, 3000
LOOKUP_COST, FAR_LOOKUP_COST, PAIR_COST = 18, 80, 120  # far: the table outgrows the cache
ONE = np.uint64(1)
# Widening every index to int64 compiles each kernel once. Typed Any, so that it passes as an int.
_int: Any = np.int64


class Inputs(NamedTuple):
    """What never changes during a search."""

    patterns: Words  # (rows, words): each row's conditions, packed, with zero padding
    multipliers: Words  # (words,): odd numbers, for hashing a pattern
    rows: Ints  # the distinct rows of `patterns`
    weights: Ints  # and their summed weights
    bits: Words  # (conditions, words), for support
    sample_weight: Floats
    least_support: float
    most_support: float
    max_order: int
    sign: int  # of the values wanted; 0 for both
    floor: int  # the lowest rank that counts


class Rows(NamedTuple):
    """The examples of the current node, with a hash table on their unset digits."""

    row: Ints
    weight: Ints
    key: Words
    slot: Ints
    table: NDArray[np.int32]  # positions in `row`, or -1; its size is 2 ** (64 - shift)
    shift: np.uint64
    unset: Words  # (words,): the label's stars
    ones: Words  # (words,): the label's ones that are still to be applied
    sums: Ints  # (conditions, 4)


class Tree(NamedTuple):
    """Every node made, and the priority queue over those that wait."""

    nodes: Records
    queue: NDArray[np.int32]  # a binary heap of positions in `nodes`
    counters: Records  # one record
    steps: Ints  # (trace, 5): node, queue size, digit, 0 child, 1 child


@kernel
def advance(
    inputs: Inputs, rows: Rows, tree: Tree, work: int, wanted: int, cut: int, cut_order: int
) -> bool:
    """Run Figure 1 until `work` is spent or `tree` is full; return whether it ended before.

    It ends when `wanted` leaves are found or no bound reaches `cut`. Nodes whose bound equals
    `cut` are dropped unless they can hold a new formula shorter than `cut_order`.
    """
    nodes, count = tree.nodes, tree.counters[0]
    while count.queued > 0 and count.found < wanted and nodes[tree.queue[0]].bound >= cut:
        if count.work >= work or count.nodes + 3 > len(nodes):
            return False
        index = _int(tree.queue[0])
        node = nodes[index]
        digit = zero = one = _int(-1)
        if node.bound == cut and node.order + 1 >= cut_order:
            _pop(tree)
            node.state = PRUNED
        elif node.depth == len(inputs.bits):
            _pop(tree)
            node.state = FOUND
            count.found += 1
        else:
            if count.current != index:
                _load(inputs, rows, tree, index)
            # A large table takes several calls a node, which stays at the front meanwhile.
            if not _scan(inputs, rows, tree.counters, work):
                return False
            _pop(tree)
            node.state = EXPANDED
            count.expanded += 1
            digit, zero, one = _branch(inputs, rows, tree, index)
        count.work += NODE_COST
        if count.steps < len(tree.steps):
            for column, value in enumerate((index, count.queued, digit, zero, one)):
                tree.steps[count.steps, column] = value
            count.steps += 1
    return True


@kernel
def _load(inputs: Inputs, rows: Rows, tree: Tree, index: int) -> None:
    """Make a node's examples, from its parent's if those are at hand and else from the root's."""
    nodes, count = tree.nodes, tree.counters[0]
    node = nodes[index]
    from_parent = node.parent >= 0 and node.parent == count.current
    for word in range(len(rows.ones)):
        rows.ones[word] = 0
        if not from_parent:
            rows.unset[word] = ~np.uint64(0)
    while node.parent >= 0:
        bit = ONE << np.uint64(node.digit & 63)
        rows.unset[node.digit >> 6] &= ~bit
        if node.choice:
            rows.ones[node.digit >> 6] |= bit
        if from_parent:
            break
        node = nodes[node.parent]
    for position in range(count.rows):
        rows.table[rows.slot[position]] = -1
    source, weights, size = inputs.rows, inputs.weights, len(inputs.rows)
    if from_parent:
        source, weights, size = rows.row, rows.weight, count.rows
    count.rows = gather(inputs, rows, source, weights, size, _int(node.type))
    count.current, count.cursor = index, 0
    for digit in range(len(rows.sums)):
        for column in range(4):
            rows.sums[digit, column] = 0
    count.work += size * (ROW_COST + WORD_COST * len(rows.ones))
    count.work += len(rows.sums) * DIGIT_COST


@kernel
def gather(inputs: Inputs, rows: Rows, source: Ints, weights: Ints, size: int, type: int) -> int:
    """Apply Figure 3 for each of `rows.ones`, then Figure 2. Return the number of rows left.

    `source` may be `rows.row` itself, since writing never overtakes reading.
    """
    patterns, ones, unset, table = inputs.patterns, rows.ones, rows.unset, rows.table
    kept = 0
    for position in range(size):
        row, weight = source[position], weights[position]
        true = false = odd = key = np.uint64(0)
        for word in range(len(ones)):
            pattern = patterns[row, word]
            true |= pattern & ones[word]
            false |= ~pattern & ones[word]
            odd ^= pattern & ones[word]
            key += (pattern & unset[word]) * inputs.multipliers[word]
        if weight == 0 or (type == OR and true) or (type == AND and false):
            continue
        if type == XOR:
            for half in range(6):
                odd ^= odd >> np.uint64(32 >> half)
            weight *= 1 - 2 * _int(odd & ONE)
        slot = _int(key >> rows.shift)
        while table[slot] >= 0:
            other = table[slot]
            if rows.key[other] == key and _differences(patterns, unset, row, rows.row[other]) == 0:
                rows.weight[other] += weight
                break
            slot = (slot + 1) & (len(table) - 1)
        else:
            table[slot] = kept
            rows.row[kept], rows.weight[kept] = row, weight
            rows.key[kept], rows.slot[kept] = key, slot
            kept += 1
    return kept


@kernel
def _differences(patterns: Words, unset: Words, first: int, second: int) -> int:
    """Count the words in which two rows differ on an unset digit."""
    found = 0
    for word in range(len(unset)):
        found += (patterns[first, word] ^ patterns[second, word]) & unset[word] != 0
    return found


@kernel
def _scan(inputs: Inputs, rows: Rows, counters: Records, work: int) -> bool:
    """Add up, for every unset digit, what its children's bounds need. Return whether done.

    Only two rows that differ in that digit alone can cancel.
    """
    patterns, unset, table, sums = inputs.patterns, rows.unset, rows.table, rows.sums
    count = counters[0]
    lookup_cost = LOOKUP_COST if count.rows < 2**15 else FAR_LOOKUP_COST
    for position in range(count.cursor, count.rows):
        if count.work >= work:
            count.cursor = position
            return False
        row, weight = rows.row[position], rows.weight[position]
        if weight == 0:
            continue
        lookups = pairs = 0
        for word in range(len(unset)):
            digits = patterns[row, word] & unset[word]
            while digits:
                place = np.uint64(lowest_bit(digits))
                digits &= digits - ONE
                digit = 64 * word + _int(place)
                sums[digit, NET] += weight
                sums[digit, SIZE] += abs(weight)
                lookups += 1
                key = rows.key[position] - (inputs.multipliers[word] << place)
                slot = _int(key >> rows.shift)
                while table[slot] >= 0:
                    other = table[slot]
                    if rows.key[other] == key:
                        # Keys can collide, so check that this digit is the one difference.
                        twin, partner = rows.row[other], rows.weight[other]
                        gap = (patterns[row, word] ^ patterns[twin, word]) & unset[word]
                        if gap == ONE << place and _differences(patterns, unset, row, twin) == 1:
                            apart = abs(weight) + abs(partner)
                            sums[digit, CANCELS_WITHOUT] += apart - abs(partner + weight)
                            sums[digit, CANCELS_WITH] += apart - abs(partner - weight)
                            pairs += 1
                            break
                    slot = (slot + 1) & (len(table) - 1)
        count.work += ROW_COST + lookups * lookup_cost + pairs * PAIR_COST + len(unset) * WORD_COST
    count.cursor = count.rows
    return True


@kernel
def _rank(value: int, sign: int) -> int:
    return abs(value) if sign == 0 else sign * value


@kernel
def _branch(inputs: Inputs, rows: Rows, tree: Tree, index: int) -> tuple[int, int, int]:
    """Choose the digit whose weaker child has the lowest bound, and queue both children."""
    node, count, sign = tree.nodes[index], tree.counters[0], inputs.sign
    net = left = 0
    for position in range(count.rows):
        net += rows.weight[position]
        left += abs(rows.weight[position])
    lowest, record = 1 << 62, count.best
    chosen = glimpse = _int(-1)
    zero_bound = one_bound = one_settled = one_value = glimpse_value = _int(0)
    for digit in range(len(rows.sums)):
        if not (rows.unset[digit >> 6] >> np.uint64(digit & 63)) & ONE:
            continue
        net_true, left_true = rows.sums[digit, NET], rows.sums[digit, SIZE]
        if node.type == OR:
            settled, rest = node.settled + net_true, left - left_true
        elif node.type == AND:
            settled, rest = node.settled - (net - net_true), left_true
        else:
            settled, rest = node.settled, left - rows.sums[digit, CANCELS_WITH]
        # Whatever the type, the rows still held now get the verdict of this digit.
        value = node.settled + 2 * net_true - net
        without = _rank(node.settled, sign) + left - rows.sums[digit, CANCELS_WITHOUT]
        within = _rank(settled, sign) + rest
        if min(without, within) < lowest:  # ties go to the lowest digit
            lowest, chosen = min(without, within), digit
            zero_bound, one_bound, one_settled, one_value = without, within, settled, value
        if _rank(value, sign) > record:
            record, glimpse, glimpse_value = _rank(value, sign), digit, value
    zero = _add(inputs, tree, index, chosen, False, zero_bound, node.settled, node.value, True)
    one = _add(inputs, tree, index, chosen, True, one_bound, one_settled, one_value, True)
    if glimpse >= 0 and record > count.best:
        _add(inputs, tree, index, glimpse, True, record, node.settled, glimpse_value, False)
    return chosen, zero, one


@kernel
def _add(
    inputs: Inputs,
    tree: Tree,
    parent: int,
    digit: int,
    choice: bool,
    bound: int,
    settled: int,
    value: int,
    queue: bool,
) -> int:
    """Record a child. Return its position, or -1 if the options rule out all below it."""
    count = tree.counters[0]
    index = count.nodes
    count.nodes += 1
    above, node = tree.nodes[parent], tree.nodes[index]
    node.parent, node.digit, node.choice, node.type = parent, digit, choice, above.type
    node.settled, node.value, node.allowed = settled, value, above.allowed
    node.depth, node.order = above.depth + 1, above.order + choice
    hopeless = False
    if choice:
        node.allowed = _rank(value, inputs.sign) >= inputs.floor
        if inputs.least_support > 0:
            support = _true_support(inputs, tree.nodes, index)
            count.work += (
                4 * len(inputs.sample_weight) + inputs.bits.shape[1] * node.depth * WORD_COST
            )
            too_few, too_many = support < inputs.least_support, support > inputs.most_support
            node.allowed = node.allowed and not (too_few or too_many)
            # More conditions only shrink an AND and only widen an OR.
            hopeless = (node.type == AND and too_few) or (node.type == OR and too_many)
        if node.allowed:
            count.best = max(count.best, _rank(value, inputs.sign))
    if node.order == inputs.max_order or node.depth == len(inputs.bits):
        node.depth, bound = len(inputs.bits), _rank(value, inputs.sign)
        hopeless = not node.allowed
    node.bound = bound
    if hopeless or bound < inputs.floor or not queue:
        node.state = PRUNED if queue else GLIMPSED
        return -1
    node.state = WAITING
    push(tree, index)
    return index


@kernel
def _true_support(inputs: Inputs, nodes: Records, index: int) -> float:
    """Return the support of the rows on which a node's formula, of order 1 or more, is true."""
    support = 0.0
    for word in range(inputs.bits.shape[1]):
        node = nodes[index]
        true = ~np.uint64(0) if node.type == AND else np.uint64(0)
        while node.parent >= 0:
            if node.choice:
                part = inputs.bits[node.digit, word]
                if node.type == XOR:
                    true ^= part
                else:
                    true = true & part if node.type == AND else true | part
            node = nodes[node.parent]
        while true:
            support += inputs.sample_weight[64 * word + _int(lowest_bit(true))]
            true &= true - ONE
    return support


@kernel
def _before(nodes: Records, first: int, second: int) -> bool:
    """The queue's order: highest bound, then deepest, then fewest ones, then oldest."""
    a, b = nodes[first], nodes[second]
    if a.bound != b.bound:
        return a.bound > b.bound
    if a.depth != b.depth:
        return a.depth > b.depth
    if a.order != b.order:
        return a.order < b.order
    return first < second


@kernel
def push(tree: Tree, index: int) -> None:
    """Put a node in the queue."""
    queue, count = tree.queue, tree.counters[0]
    place = count.queued
    count.queued += 1
    while place > 0 and _before(tree.nodes, index, _int(queue[(place - 1) // 2])):
        queue[place] = queue[(place - 1) // 2]
        place = (place - 1) // 2
    queue[place] = index


@kernel
def _pop(tree: Tree) -> None:
    queue, count = tree.queue, tree.counters[0]
    count.queued -= 1
    last, place = _int(queue[count.queued]), 0
    while 2 * place + 1 < count.queued:
        child = 2 * place + 1
        if child + 1 < count.queued:
            child += _before(tree.nodes, _int(queue[child + 1]), _int(queue[child]))
        if not _before(tree.nodes, _int(queue[child]), last):
            break
        queue[place] = queue[child]
        place = child
    queue[place] = last
