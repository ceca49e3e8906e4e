"""Every XOR of every order, by a Walsh transform in blocks that fit the cache.

A mask has three parts. Its high bits are fixed for a block, and sign each row. Its lowest few
pick a lane of a vector. The rows are scattered into buckets by the bits between, and only those
are transformed, so memory does not grow with the number of conditions.

This module calls helpers in pool.py, whose edits numba's cache does not notice.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints
from corrviz.search.codes import Basis, Codes, MaskShard
from corrviz.search.layout import Layout
from corrviz.search.parities import parity_sign
from corrviz.search.pool import Pool, key_ceiling
from corrviz.search.task import Node
from corrviz.search.vectors import (
    aligned,
    any_reaches,
    helper,
    kernel,
    load,
    popcount,
    splat,
    store,
)

# Cells are 16 bits wide where rounding to that loses little, else 32. The loss becomes a margin.
Narrow = NDArray[np.int16] | NDArray[np.int32]


class _Rounded(NamedTuple):
    values: Narrow
    unit: float
    margin: float


class _Blocks(NamedTuple):
    codes: Ints
    weight: _Rounded
    mass: _Rounded
    signs: Narrow  # (lanes, lanes): the transform of the bits that pick a lane
    n_bits: int
    low_bits: int  # lane bits, and an even number of bucket bits, which butterflies take in pairs


def _round(values: Ints, dtype: type[np.signedinteger]) -> _Rounded:
    """Round towards zero, so that no signed sum can overflow."""
    unit = int(np.abs(values).sum()) // np.iinfo(dtype).max + 1
    rounded = np.sign(values) * (np.abs(values) // unit)
    margin = np.abs(values - rounded * unit).sum()
    return _Rounded(rounded.astype(dtype), float(unit), float(margin))


def _shape(layout: Layout, n_bits: int) -> tuple[int, int, int]:
    """Return the lane bits, the lane and bucket bits together, and the cost of a block."""
    weights = layout.weight.rows
    chance = np.linalg.norm(weights)  # the size of a typical value
    lane_bits = 5 if _round(weights, np.int16).margin <= chance / 2 else 4
    n_rows = min(int(np.count_nonzero(layout.mass.rows)), 2**n_bits)
    # With a third as many buckets as rows, scattering and transforming cost about the same.
    wanted = max(min(max(n_rows // 6, 64).bit_length(), n_bits - lane_bits, 16), 0)
    bucket_bits = wanted + wanted % 2
    return lane_bits, lane_bits + bucket_bits, 6 * n_rows + (3 * bucket_bits + 6) * 2**bucket_bits


def walsh_cost(layout: Layout, n_bits: int) -> int:
    """Return the operations that the whole transform takes."""
    _, low_bits, cost = _shape(layout, n_bits)
    return cost << max(n_bits - low_bits, 0)


def walsh_shards(
    layout: Layout, basis: Basis, rows: Codes, min_order: int, lanes: int
) -> list["WalshShard"]:
    """Cut the transform into at most `lanes` runs of blocks."""
    n_bits = len(basis.conditions)
    lane_bits, low_bits, cost = _shape(layout, n_bits)
    dtype, lane = np.int16 if lane_bits == 5 else np.int32, np.arange(1 << lane_bits)
    signs = aligned(len(lane), len(lane), dtype=dtype)
    signs[:] = np.where(np.bitwise_count(lane[:, None] & lane) % 2, -1, 1)
    weight, mass = _round(rows.weights, dtype), _round(rows.masses, dtype)
    blocks = _Blocks(rows.codes, weight, mass, signs, n_bits, low_bits)
    count = 1 << max(n_bits - low_bits, 0)
    ends = sorted({count * part // lanes for part in range(lanes + 1)})
    return [WalshShard(basis, blocks, cost, min_order, span) for span in pairwise(ends)]


class WalshShard(MaskShard):
    """The blocks of a `span`, each of which takes `cost` operations."""

    def __init__(
        self, basis: Basis, blocks: _Blocks, cost: int, min_order: int, span: tuple[int, int]
    ) -> None:
        super().__init__(basis, min_order)
        self.blocks, self.cost = blocks, cost
        self.block, self.stop = span

    def propose(self, layout: Layout, pool: Pool, quota: int) -> tuple[Ints, Floats, int, bool]:
        blocks, phi, size = self.blocks, pool.rules.phi, 1 << self.blocks.low_bits
        cost = self.cost * (1 + phi) + 20 * size * phi
        masks = np.empty(8 * pool.batch_size + size, np.int64)
        sizes = np.empty(len(masks))
        count, reached = _transform_blocks(
            layout,
            blocks,
            (self.block, min(self.stop, self.block + quota // cost + 1)),
            parity_sign(pool),
            self.bar_by_bits(pool),
            aligned(1 + phi, size, dtype=blocks.signs.dtype.type),
            masks,
            sizes,
        )
        done, self.block = reached - self.block, reached
        self.nodes += done * min(size, 1 << blocks.n_bits)
        return masks[:count], sizes[:count], done * cost, reached == self.stop

    def tree(self, pool: Pool) -> list[Node]:
        nodes, parent = [Node(-1, "xor", -1, "", "expanded", math.nan)], 0
        fixed = self.basis.conditions[self.blocks.low_bits :].tolist()
        for bit, condition in reversed(list(enumerate(fixed))):
            taken = min(self.block, self.stop - 1) >> bit & 1
            nodes += [
                Node(parent, "xor", condition, "without", "expanded", math.nan),
                Node(
                    parent, "xor", condition, "with", "expanded" if taken else "waiting", math.nan
                ),
            ]
            parent = len(nodes) - 2 + taken
        return nodes


@helper
def _transform(blocks: _Blocks, values: Narrow, block: int, cells: Narrow) -> None:
    """Set ``cells[low]`` to the sum of ``values * (-1)**parity`` for the mask (block, low)."""
    size, high, lanes = len(cells), block << blocks.low_bits, 64 // cells.itemsize
    for at in range(0, size, lanes):
        store(cells, at, splat(cells, 0))
    for row in range(len(values)):
        code, value = blocks.codes[row], np.int64(values[row])
        value = -value if popcount(code & high) & 1 else value
        signed = load(blocks.signs, (code & (lanes - 1)) * lanes) * splat(cells, value)
        at = code & (size - lanes)
        store(cells, at, load(cells, at) + signed)
    gap = lanes
    while gap < size:
        for start in range(0, size, 4 * gap):
            for at in range(start, start + gap, lanes):
                a, b = load(cells, at), load(cells, at + gap)
                c, d = load(cells, at + 2 * gap), load(cells, at + 3 * gap)
                a, b, c, d = a + b, a - b, c + d, c - d
                store(cells, at, a + c)
                store(cells, at + gap, b + d)
                store(cells, at + 2 * gap, a - c)
                store(cells, at + 3 * gap, b - d)
        gap *= 4


@kernel
def _transform_blocks(
    layout: Layout,
    blocks: _Blocks,
    span: tuple[int, int],
    sign: int,
    bar: Floats,
    cells: Narrow,
    masks: Ints,
    sizes: Floats,
) -> tuple[int, int]:
    """Return how many masks may rank, and the first block not done. Phi has two rows of cells."""
    weight, mass, phi, size = blocks.weight, blocks.mass, len(cells) == 2, cells.shape[1]
    count, lanes = 0, 64 // cells.itemsize
    for block in range(span[0], span[1]):
        least = bar[popcount(block)]
        if least == math.inf:
            continue
        if count + size > len(masks):
            return count, block
        for kind in range(len(cells)):
            _transform(blocks, mass.values if kind else weight.values, block, cells[kind])
        limit = splat(cells, 0 if phi else int(max(least - weight.margin, 0) / weight.unit))
        for at in range(0, size, lanes):
            if not any_reaches(load(cells, at), limit):
                continue
            for low in range(at, at + lanes):
                mask = block * size + low
                value = -cells[0, low] * weight.unit  # the transform counts an even parity as +1
                key = (sign * value if sign else abs(value)) + weight.margin
                if phi:
                    key = key_ceiling(layout, key, abs(cells[1, low]) * mass.unit + mass.margin)
                if key >= bar[popcount(mask)] and mask >> blocks.n_bits == 0:
                    masks[count], sizes[count] = mask, key
                    count += 1
    return count, span[1]
