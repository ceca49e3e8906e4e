"""Putting the rows of packed conditions in another order."""

import numpy as np

from corrviz.bits import Ints
from corrviz.search.compiling import helper, kernel
from corrviz.search.vectors import WORDS, aligned, load, splat, store

_FEW_BITS = 2**19  # so few move faster than a kernel loads
_CHUNK_BITS = 2**22
_TILE = 64 * WORDS  # a vector of words from each of 64 conditions


def pick_rows(bits: Ints, rows: Ints) -> Ints:
    """Repack `bits` with the given rows, whole vectors of them; -1 gives a zero bit."""
    picked = aligned(len(bits), len(rows) // 64)
    if len(bits) * len(rows) > _FEW_BITS and len(rows) > 16 * bits.shape[1]:
        by_row = aligned(-(-bits.shape[1] // WORDS) * _TILE)
        _pick_by_transposing(bits, rows, by_row, aligned(_TILE), picked)
        return picked
    # With few rows, reading only their bytes beats transposing them all.
    places, masks = rows >> 3, np.where(rows < 0, 0, 1 << (rows & 7)).astype(np.uint8)
    step = _CHUNK_BITS // len(rows) + 1
    for first in range(0, len(bits), step):
        truth = bits[first : first + step].view(np.uint8).take(places, axis=1) & masks
        picked[first : first + step] = np.packbits(truth, axis=1, bitorder="little").view(np.int64)
    return picked


@helper
def _transpose(cells: Ints, start: int) -> None:
    """Transpose the tile at `start`: a square of 64 by 64 bits in each lane of 64 vectors.

    Swap the two off-diagonal blocks of 32 by 32, then those within each block, and so on.
    """
    size, low = 32, 0xFFFFFFFF
    while size:
        shift, mask = splat(cells, size), splat(cells, low)
        for block in range(0, 64, 2 * size):
            for at in range(start + block * WORDS, start + (block + size) * WORDS, WORDS):
                upper, lower = load(cells, at), load(cells, at + size * WORDS)
                change = (upper >> shift ^ lower) & mask
                store(cells, at, upper ^ change << shift)
                store(cells, at + size * WORDS, lower ^ change)
        size >>= 1
        low ^= low << size


@kernel
def _pick_by_transposing(bits: Ints, rows: Ints, by_row: Ints, tile: Ints, picked: Ints) -> None:
    """Take 64 conditions at a time, so that moving a row moves one word and not 64 bits."""
    n_words = bits.shape[1]
    for first in range(0, len(bits), 64):
        count = min(64, len(bits) - first)
        for word in range(0, n_words, WORDS):
            for condition in range(count):
                for lane in range(min(WORDS, n_words - word)):
                    by_row[64 * word + condition * WORDS + lane] = bits[
                        first + condition, word + lane
                    ]
            _transpose(by_row, 64 * word)
        for word in range(0, picked.shape[1], WORDS):
            for lane in range(WORDS):
                for bit in range(64):
                    row = rows[np.uint64(64 * (word + lane) + bit)]
                    place = (row & -_TILE) + (row & 63) * WORDS + (row >> 6) % WORDS
                    tile[bit * WORDS + lane] = by_row[np.uint64(place)] if row >= 0 else 0
            _transpose(tile, 0)
            for condition in range(count):
                at = (first + condition) * picked.shape[1] + word
                store(picked, at, load(tile, condition * WORDS))
