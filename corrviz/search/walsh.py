"""Every XOR of every order, by a Walsh transform in blocks that fit the cache.

A mask has three parts. Its high bits are fixed for a block, and sign each row. Its lowest few
pick a lane of a vector. The rows are added into buckets by the bits between, and only those
are transformed, so memory does not grow with the number of conditions.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints
from corrviz.search.codes import Basis, Codes, MaskShard, Proposals
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard, key_ceiling
from corrviz.search.parities import parity_sign
from corrviz.search.task import Node
from corrviz.search.vectors import (
    aligned,
    any_reaches,
    larger,
    load,
    popcount,
    size_of,
    splat,
    store,
)

# Cells are 16 bits wide where rounding to that loses little, else 32. The loss becomes a margin.
Narrow = NDArray[np.int16] | NDArray[np.int32]
_PART_BITS = 15


class _Rounded(NamedTuple):
    values: Narrow  # padded with zeros to whole vectors
    unit: float
    margin: float


class _Blocks(NamedTuple):
    """The rows, sorted by bucket."""

    ends: NDArray[np.uint32]  # (buckets,) the row after each bucket's last
    places: NDArray[np.uint32]  # (rows,) where each row's lane bits have their row of `signs`
    high: Narrow  # (parts, rows): the codes' high bits, cut into parts that fit a cell
    weight: _Rounded
    sample_weight: _Rounded
    signs: Narrow  # (lanes, lanes): the transform of the bits that pick a lane
    n_bits: int
    low_bits: int  # lane bits, and an even number of bucket bits, which butterflies take in pairs


def _round(values: Ints, dtype: type[np.signedinteger]) -> _Rounded:
    """Round towards zero, so that no signed sum can overflow."""
    unit = int(np.abs(values).sum()) // np.iinfo(dtype).max + 1
    rounded = np.sign(values) * (np.abs(values) // unit)
    margin = np.abs(values - rounded * unit).sum()
    return _Rounded(_padded(rounded, dtype), float(unit), float(margin))


def _padded(values: Ints, dtype: type[np.signedinteger]) -> Narrow:
    padded = np.zeros((*values.shape[:-1], -(-values.shape[-1] // 32) * 32), dtype)
    padded[..., : values.shape[-1]] = values
    return padded


def _shape(layout: RowLayout, n_bits: int) -> tuple[int, int, int]:
    """Return the lane bits, the lane and bucket bits together, and the cost of a block."""
    weights = layout.weight.rows
    chance = np.linalg.norm(weights)  # the size of a typical value
    lane_bits = 5 if _round(weights, np.int16).margin <= chance / 2 else 4
    n_rows = min(int(np.count_nonzero(layout.sample_weight.rows)), 2**n_bits)
    # With a third as many buckets as rows, adding them and transforming cost about the same.
    wanted = max(min(max(n_rows // 6, 64).bit_length(), n_bits - lane_bits, 16), 0)
    bucket_bits = wanted + wanted % 2
    return lane_bits, lane_bits + bucket_bits, 6 * n_rows + (3 * bucket_bits + 6) * 2**bucket_bits


def walsh_cost(layout: RowLayout, n_bits: int) -> int:
    """Return the operations that the whole transform takes."""
    _, low_bits, cost = _shape(layout, n_bits)
    return cost << max(n_bits - low_bits, 0)


def walsh_shards(
    layout: RowLayout, basis: Basis, rows: Codes, min_order: int, n_shards: int
) -> list["WalshShard"]:
    """Cut the transform into at most `n_shards` runs of blocks."""
    n_bits = len(basis.conditions)
    lane_bits, low_bits, cost = _shape(layout, n_bits)
    dtype, lane = np.int16 if lane_bits == 5 else np.int32, np.arange(1 << lane_bits)
    signs = aligned(len(lane), len(lane), dtype=dtype)
    signs[:] = np.where(np.bitwise_count(lane[:, None] & lane) % 2, -1, 1)
    buckets = (rows.codes & (1 << low_bits) - 1) >> lane_bits
    by_bucket = np.argsort(buckets.astype(np.uint16), kind="stable")
    codes, weights, sample_weights = (values[by_bucket] for values in rows)
    parts = codes >> np.arange(low_bits, n_bits, _PART_BITS)[:, None] & (1 << _PART_BITS) - 1
    sizes = np.bincount(buckets, minlength=1 << (low_bits - lane_bits))
    blocks = _Blocks(
        ends=np.cumsum(sizes, dtype=np.uint32),
        places=(codes % len(lane) * len(lane)).astype(np.uint32),
        high=_padded(parts, dtype),
        weight=_round(weights, dtype),
        sample_weight=_round(sample_weights, dtype),
        signs=signs,
        n_bits=n_bits,
        low_bits=low_bits,
    )
    count = 1 << max(n_bits - low_bits, 0)
    ends = sorted({count * part // n_shards for part in range(n_shards + 1)})
    return [WalshShard(basis, blocks, cost, min_order, span) for span in pairwise(ends)]


class WalshShard(MaskShard):
    """The blocks of a `span`, each of which takes `cost` operations."""

    method = "Walsh"

    def __init__(
        self, basis: Basis, blocks: _Blocks, cost: int, min_order: int, span: tuple[int, int]
    ) -> None:
        super().__init__(basis, min_order)
        self.blocks, self.cost = blocks, cost
        self.block, self.stop = span

    def propose(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> Proposals:
        blocks, phi, size = self.blocks, leaders.criteria.phi, 1 << self.blocks.low_bits
        cost = self.cost * (1 + phi) + 20 * size * phi
        masks = np.empty(8 * leaders.batch_size + size, np.int64)
        sizes = np.empty(len(masks))
        count, reached = _transform_blocks(
            layout,
            blocks,
            (self.block, min(self.stop, self.block + quota // cost + 1)),
            parity_sign(leaders),
            self.threshold_by_bits(leaders),
            aligned(1 + phi, size, dtype=blocks.signs.dtype.type),
            np.empty_like(blocks.weight.values),
            masks,
            sizes,
        )
        done, self.block = reached - self.block, reached
        self.nodes += done * min(size, 1 << blocks.n_bits)
        return masks[:count], sizes[:count], done * cost, reached == self.stop

    def tree(self, leaders: Leaderboard) -> list[Node]:
        nodes, parent = [Node(-1, "xor", -1, "", "expanded")], 0
        fixed = self.basis.conditions[self.blocks.low_bits :].tolist()
        for bit, condition in reversed(list(enumerate(fixed))):
            taken = min(self.block, self.stop - 1) >> bit & 1
            nodes += [
                Node(parent, "xor", condition, "without", "expanded"),
                Node(parent, "xor", condition, "with", "expanded" if taken else "waiting"),
            ]
            parent = len(nodes) - 2 + taken
        return nodes


@helper
def _fill_buckets(
    blocks: _Blocks, values: Narrow, block: int, signed: Narrow, cells: Narrow
) -> None:
    """Sign each row by the block's bits, transform its lane bits, and add it to its bucket."""
    lanes, high, one = 64 // cells.itemsize, blocks.high, splat(cells, 1)
    for at in range(0, len(values), lanes):
        shared = splat(cells, 0)
        for part in range(len(high)):
            own = splat(cells, block >> _PART_BITS * part & (1 << _PART_BITS) - 1)
            shared = shared ^ load(high, part * len(values) + at) & own
        odd = popcount(shared) & one
        store(signed, at, load(values, at) * (one - odd - odd))
    row = np.uint64(0)  # unsigned, so that numba need not allow for negative positions
    for bucket in range(len(blocks.ends)):
        sums = splat(cells, 0)
        while row < blocks.ends[bucket]:
            sums = sums + load(blocks.signs, blocks.places[row]) * splat(cells, signed[row])
            row += np.uint64(1)
        store(cells, bucket * lanes, sums)


@helper
def _butterflies(cells: Narrow, gap: int) -> None:
    """Transform the two bits of a cell's position that are worth `gap` and twice that."""
    for start in range(0, len(cells), 4 * gap):
        for at in range(start, start + gap, 64 // cells.itemsize):
            a, b = load(cells, at), load(cells, at + gap)
            c, d = load(cells, at + 2 * gap), load(cells, at + 3 * gap)
            a, b, c, d = a + b, a - b, c + d, c - d
            store(cells, at, a + c)
            store(cells, at + gap, b + d)
            store(cells, at + 2 * gap, a - c)
            store(cells, at + 3 * gap, b - d)


@helper
def _would_reach(cells: Narrow, limit: int) -> bool:
    """Tell whether the last butterflies would give any cell this size. Mostly they need not run.

    The larger of ``|x + y|`` and ``|x - y|`` is ``|x| + |y|``.
    """
    gap, highest = len(cells) // 4, splat(cells, 0)
    for at in range(0, gap, 64 // cells.itemsize):
        a, b = load(cells, at), load(cells, at + gap)
        c, d = load(cells, at + 2 * gap), load(cells, at + 3 * gap)
        own = larger(size_of(a + b) + size_of(c + d), size_of(a - b) + size_of(c - d))
        highest = larger(highest, own)
    return any_reaches(highest, splat(cells, limit))


@kernel
def _transform_blocks(
    layout: RowLayout,
    blocks: _Blocks,
    span: tuple[int, int],
    sign: int,
    threshold: Floats,
    cells: Narrow,
    signed: Narrow,
    masks: Ints,
    sizes: Floats,
) -> tuple[int, int]:
    """Return how many masks may rank, and the first block not done. Phi has two rows of cells."""
    weight, support, phi = blocks.weight, blocks.sample_weight, len(cells) == 2
    count, size, lanes = 0, cells.shape[1], 64 // cells.itemsize
    for block in range(span[0], span[1]):
        least = threshold[popcount(block)]
        if least == math.inf:
            continue
        if count + size > len(masks):
            return count, block
        smallest = 0 if phi else int(max(least - weight.margin, 0) / weight.unit)
        gap = lanes
        for kind in range(len(cells)):
            _fill_buckets(
                blocks, support.values if kind else weight.values, block, signed, cells[kind]
            )
            gap = lanes
            while gap < size and (4 * gap < size or _would_reach(cells[kind], smallest)):
                _butterflies(cells[kind], gap)
                gap *= 4
        # Now cells[0, low] is the sum of weight * (-1)**parity for the mask (block, low).
        limit = splat(cells, smallest)
        for at in range(0, size if gap == size else 0, lanes):
            if not any_reaches(load(cells, at), limit):
                continue
            for low in range(at, at + lanes):
                mask = block * size + low
                value = -cells[0, low] * weight.unit  # the transform counts an even parity as +1
                key = (sign * value if sign else abs(value)) + weight.margin
                if phi:
                    imbalance = abs(cells[1, low]) * support.unit + support.margin
                    key = key_ceiling(layout, key, imbalance)
                if key >= threshold[popcount(mask)] and mask >> blocks.n_bits == 0:
                    masks[count], sizes[count] = mask, key
                    count += 1
    return count, span[1]
