"""Every XOR of every order, by a Walsh transform in blocks that fit the cache.

A mask has three parts. Its high bits are fixed for a block, and sign each row. Its lowest four
pick a lane of a vector. The rows are scattered into buckets by the bits between, and only those
are transformed, so memory does not grow with the number of conditions.

This module calls helpers in pool.py, whose edits numba's cache does not notice.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints
from corrviz.search.codes import Basis, Codes, bar_by_bits, offer_masks
from corrviz.search.layout import Layout
from corrviz.search.parities import parity_sign
from corrviz.search.pool import Pool, key_ceiling
from corrviz.search.shard import Shard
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

Narrow = NDArray[np.int32]  # sixteen to a vector; what rounding to them loses becomes a margin

_LANE_BITS = 4
_LANES = 1 << _LANE_BITS
_SIGNS = np.array([[(-1) ** (a & b).bit_count() for b in range(16)] for a in range(16)], np.int32)


class _Rounded(NamedTuple):
    values: Narrow
    unit: float
    margin: float


class _Blocks(NamedTuple):
    codes: Ints
    weight: _Rounded
    mass: _Rounded
    n_bits: int
    bucket_bits: int  # even, since butterflies take two bits at a time


def _bucket_bits(n_bits: int, n_rows: int) -> int:
    """Have about as many buckets as a third of the rows: both halves of the work then match."""
    wanted = min(max(n_rows // 6, 64).bit_length(), n_bits - _LANE_BITS, 16)
    return max(wanted + wanted % 2, 0)


def _block_cost(bucket_bits: int, n_rows: int) -> int:
    return 6 * n_rows + (3 * bucket_bits + 6) * 2**bucket_bits


def walsh_cost(n_bits: int, n_rows: int) -> int:
    """Return the operations that the whole transform takes."""
    n_rows = min(n_rows, 2**n_bits)
    bucket_bits = _bucket_bits(n_bits, n_rows)
    return _block_cost(bucket_bits, n_rows) << max(n_bits - bucket_bits - _LANE_BITS, 0)


def _round(values: Ints) -> _Rounded:
    unit = 1 << max(int(np.abs(values).sum()).bit_length() - 29, 0)
    rounded = (values + unit // 2) // unit
    margin = np.abs(values - rounded * unit).sum()
    return _Rounded(rounded.astype(np.int32), float(unit), float(margin))


def walsh_shards(basis: Basis, rows: Codes, min_order: int, lanes: int) -> list["WalshShard"]:
    """Cut the transform into at most `lanes` runs of blocks."""
    n_bits = len(basis.conditions)
    bucket_bits = _bucket_bits(n_bits, len(rows.codes))
    blocks = _Blocks(rows.codes, _round(rows.weights), _round(rows.masses), n_bits, bucket_bits)
    count = 1 << max(n_bits - bucket_bits - _LANE_BITS, 0)
    lanes = min(lanes, count)
    return [
        WalshShard(basis, blocks, min_order, count * lane // lanes, count * (lane + 1) // lanes)
        for lane in range(lanes)
    ]


class WalshShard(Shard):
    """The blocks from `block` up to `stop`."""

    def __init__(self, basis: Basis, blocks: _Blocks, min_order: int, block: int, stop: int):
        self.basis, self.blocks, self.min_order = basis, blocks, min_order
        self.block, self.stop = block, stop

    def step(self, layout: Layout, pool: Pool, quota: int) -> int:
        blocks, phi = self.blocks, pool.rules.phi
        size = _LANES << blocks.bucket_bits
        cost = _block_cost(blocks.bucket_bits, len(blocks.codes)) * (1 + phi) + 20 * size * phi
        masks = np.empty(2 * pool.batch_size + size, np.int64)
        sizes = np.empty(len(masks))
        count, reached = _transform_blocks(
            layout,
            blocks,
            (self.block, min(self.stop, self.block + quota // cost + 1)),
            parity_sign(pool),
            bar_by_bits(pool, self.basis, self.min_order),
            _SIGNS,
            aligned(1 + phi, size, dtype=np.int32),
            masks,
            sizes,
        )
        done, self.block, self.done = reached - self.block, reached, reached == self.stop
        self.nodes += done * min(size, 1 << blocks.n_bits)
        return done * cost + offer_masks(
            layout, pool, self.basis, masks[:count], sizes[:count], self.min_order
        )

    def tree(self, pool: Pool) -> list[Node]:
        nodes, parent = [Node(-1, "xor", -1, "", "expanded", math.nan)], 0
        fixed = self.basis.conditions[self.blocks.bucket_bits + _LANE_BITS :].tolist()
        for bit, condition in reversed(list(enumerate(fixed))):
            taken = (self.block - self.done) >> bit & 1
            nodes += [
                Node(parent, "xor", condition, "without", "expanded", math.nan),
                Node(
                    parent, "xor", condition, "with", "expanded" if taken else "waiting", math.nan
                ),
            ]
            parent = len(nodes) - 2 + taken
        return nodes


@helper
def _transform(blocks: _Blocks, values: Narrow, block: int, signs: Narrow, cells: Narrow) -> None:
    """Set ``cells[low]`` to the sum of ``values * (-1)**parity`` for the mask (block, low)."""
    size, high = len(cells), block << (blocks.bucket_bits + _LANE_BITS)
    for at in range(0, size, _LANES):
        store(cells, at, splat(cells, 0))
    for row in range(len(values)):
        code = blocks.codes[row]
        value = values[row] * (1 - 2 * (popcount(code & high) & 1))
        at = code & (size - _LANES)
        signed = load(signs, (code & (_LANES - 1)) * _LANES) * splat(cells, value)
        store(cells, at, load(cells, at) + signed)
    gap = _LANES
    while gap < size:
        for start in range(0, size, 4 * gap):
            for at in range(start, start + gap, _LANES):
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
    signs: Narrow,
    cells: Narrow,
    masks: Ints,
    sizes: Floats,
) -> tuple[int, int]:
    """Return how many masks may rank, and the first block not done. Phi has two rows of cells."""
    weight, mass, phi, size = blocks.weight, blocks.mass, len(cells) == 2, cells.shape[1]
    count = 0
    for block in range(span[0], span[1]):
        least = bar[popcount(block)]
        if least == math.inf:
            continue
        if count + size > len(masks):
            return count, block
        for kind in range(len(cells)):
            _transform(blocks, mass.values if kind else weight.values, block, signs, cells[kind])
        limit = splat(cells, 0 if phi else int((least - weight.margin) / weight.unit))
        for at in range(0, size, _LANES):
            if not any_reaches(load(cells, at), limit):
                continue
            for low in range(at, at + _LANES):
                mask = block * size + low
                value = -cells[0, low] * weight.unit  # the transform counts an even parity as +1
                key = (sign * value if sign else abs(value)) + weight.margin
                if phi:
                    key = key_ceiling(layout, key, abs(cells[1, low]) * mass.unit + mass.margin)
                if key >= bar[popcount(mask)] and mask >> blocks.n_bits == 0:
                    masks[count], sizes[count] = mask, key
                    count += 1
    return count, span[1]
