"""XORs of every order by the paper's bound, depth first and in bounded memory.

Rows that agree on all undecided conditions get the same sign from here on, so they merge, and
weights of opposite sign cancel; what is left bounds the subtree. The paper chooses the next
condition anew at each node. Fixing the order instead lets the merges be listed once, so a node
costs one pass of additions. It pays on tables whose rows cluster, and only there.
"""

from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search.codes import Basis, Codes, MaskShard, Proposals, merge_rows
from corrviz.search.compiling import kernel
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.parities import parity_sign
from corrviz.search.task import Choice, Node, NodeState
from corrviz.search.vectors import popcount

MOST_ROWS = 50_000  # the merge lists take 32 bytes per row and condition
_LEVEL, _MASK = range(2)  # slots of `_Path.state`: how many bits are decided, and how


class _Merges(NamedTuple):
    """Level ``k`` has decided ``k`` bits, and owns ``starts[k]:starts[k + 1]`` of the arrays.

    The last cell of each level stays zero, for a group that has no partner.
    """

    starts: Ints
    without: Ints  # the group one level up whose decided bit is 0
    having: Ints  # and 1


class _Path(NamedTuple):
    weights: Ints  # (2, cells): each level's two children
    bounds: Ints  # (levels, 2)
    visits: Ints  # (levels,) children entered
    state: Ints


class XorBoundShard(MaskShard):
    """The whole tree, as one shard."""

    method = "XOR bound"

    def __init__(self, basis: Basis, rows: Codes, min_order: int) -> None:
        n_bits = len(basis.conditions)
        order, codes = np.empty(n_bits, np.int64), np.zeros_like(rows.codes)
        _order_bits(rows.codes, order, codes, tuple(np.empty((5, 2 * len(codes) + 64), np.int64)))
        super().__init__(basis._replace(conditions=basis.conditions[order]), min_order)
        rows = merge_rows(rows._replace(codes=codes))
        cells = (n_bits + 1) * (len(codes) + 1)
        self.merges = _Merges(np.zeros(n_bits + 2, np.int64), *np.empty((2, cells), np.int64))
        _list_merges(rows.codes, self.merges)
        self.path = _Path(
            np.zeros((2, self.merges.starts[-1]), np.int64),
            np.full((n_bits + 1, 2), -1, np.int64),
            np.zeros(n_bits + 1, np.int64),
            np.zeros(2, np.int64),
        )
        self.path.weights[0, : len(codes)] = rows.weights
        self.path.bounds[0, 0] = np.abs(rows.weights).sum()

    def propose(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> Proposals:
        masks, sizes = np.empty(8 * leaders.batch_size, np.int64), np.empty(8 * leaders.batch_size)
        threshold = self.threshold_by_bits(leaders)
        count, nodes, work, done = _descend(
            self.merges, self.path, parity_sign(leaders), threshold, quota, masks, sizes
        )
        self.nodes += nodes
        return masks[:count], sizes[:count], work, done

    def tree(self, leaders: Leaderboard) -> list[Node]:
        bounds, (depth, mask) = self.path.bounds, self.path.state.tolist()
        nodes, parent = [Node(-1, "xor", -1, "", "expanded", float(bounds[0, 0]))], 0
        needed = float(leaders.threshold[self.min_order])
        for level in range(1, depth + 1):
            condition = int(self.basis.conditions[level - 1])
            first = int(bounds[level, 1] > bounds[level, 0])
            for bit, bound in enumerate(bounds[level].tolist()):
                entered = (bit != first) < self.path.visits[level]
                state: NodeState = "expanded" if entered else "waiting"
                state = "pruned" if bound < needed else state
                choice: Choice = "with" if bit else "without"
                nodes.append(Node(parent, "xor", condition, choice, state, float(bound), 1, needed))
            parent = len(nodes) - 2 + (mask >> (level - 1) & 1)
        return nodes


@kernel
def _order_bits(codes: Ints, order: Ints, reordered: Ints, scratch: tuple[Ints, ...]) -> None:
    """Decide last the bits that tell the fewest rows apart, so that rows merge early."""
    # Rows form groups that agree on the bits placed so far. `some` and `every` hold the OR and
    # the AND of each group's codes, so they differ in the bits that would split it.
    groups, some, every, renamed, splits = scratch
    for row in range(len(codes)):
        groups[row] = 0
    n_groups, placed = 1, 0
    for position in range(len(order) - 1, -1, -1):
        for group in range(n_groups):
            some[group], every[group] = 0, -1
            renamed[2 * group] = renamed[2 * group + 1] = -1
        for row in range(len(codes)):
            some[groups[row]] |= codes[row]
            every[groups[row]] &= codes[row]
        for bit in range(len(order)):
            splits[bit] = 0
        for row in range(len(codes)):
            mixed = some[groups[row]] ^ every[groups[row]]
            for bit in range(len(order)):
                splits[bit] += mixed >> bit & 1
        best = -1
        for bit in range(len(order)):
            if not placed >> bit & 1 and (best < 0 or splits[bit] < splits[best]):
                best = bit
        order[position], placed, n_groups = best, placed | 1 << best, 0
        for row in range(len(codes)):
            bit = codes[row] >> best & 1
            reordered[row] |= bit << position
            half = 2 * groups[row] + bit
            if renamed[half] < 0:
                renamed[half] = n_groups
                n_groups += 1
            groups[row] = renamed[half]


@kernel
def _list_merges(codes: Ints, merges: _Merges) -> None:
    """Pair off sorted `codes`, lowest bit first. Overwrites them."""
    starts, size = merges.starts, len(codes)
    starts[1] = size + 1
    for level in range(1, len(starts) - 1):
        above, here, merged = starts[level - 1], starts[level], 0
        for group in range(size):
            code = codes[group]
            if merged == 0 or codes[merged - 1] != code >> 1:
                merges.without[here + merged] = merges.having[here + merged] = here - 1
                codes[merged] = code >> 1
                merged += 1
            (merges.having if code & 1 else merges.without)[here + merged - 1] = above + group
        size = merged
        starts[level + 1] = here + size + 1


@kernel
def _descend(
    merges: _Merges,
    path: _Path,
    sign: int,
    threshold: Floats,
    quota: int,
    masks: Ints,
    sizes: Floats,
) -> tuple[int, int, int, bool]:
    """Return how many masks may rank, the nodes expanded, the cost, and done."""
    weights, bounds, last = path.weights, path.bounds, len(path.visits) - 1
    level, mask = path.state[_LEVEL], path.state[_MASK]
    count = nodes = work = 0
    while level >= 0 and work < quota and count < len(masks):
        if path.visits[level] == 2:
            level -= 1
            continue
        bit = path.visits[level] ^ (bounds[level, 1] > bounds[level, 0])  # the better child first
        path.visits[level] += 1
        if level:
            mask = mask & ((1 << (level - 1)) - 1) | bit << (level - 1)
        if bounds[level, bit] < threshold[popcount(mask)]:
            continue
        if level == last:
            # The weight counts an even parity as +1, the value as -1.
            if sign * weights[bit, merges.starts[level]] <= 0:
                masks[count], sizes[count] = mask, bounds[level, bit]
                count += 1
            continue
        level += 1
        start, stop, above = merges.starts[level], merges.starts[level + 1] - 1, weights[bit]
        kept = flipped = 0
        for cell in range(np.uint64(start), np.uint64(stop)):
            even = above[np.uint64(merges.without[cell])]
            odd = above[np.uint64(merges.having[cell])]
            weights[0, cell], weights[1, cell] = even + odd, even - odd
            kept += abs(even + odd)
            flipped += abs(even - odd)
        bounds[level, 0], bounds[level, 1], path.visits[level] = kept, flipped, 0
        nodes += 1
        work += 6 * (stop - start) + 100
    path.state[_LEVEL], path.state[_MASK] = level, mask
    return count, nodes, work, level < 0
