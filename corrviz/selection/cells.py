"""A formula's cells, the rows that answer its conditions alike, and its excess in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Words
from corrviz.search.compiling import kernel
from corrviz.search.vectors import WORDS, load, splat, store, total
from corrviz.statistics.bins import in_vectors

_Numbers = NDArray[np.uint32]
_AT_ONCE = 4  # conditions by which the cells are split in one pass
# Neighbouring rows add to different copies of a cell's sums, so none waits for the one before.
_COPIES = 4
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(
    np.int64
)  # to bytes


class Cells(NamedTuple):
    """A row of each cell; and (amounts, cells) of sums, with zeros up to `in_vectors`."""

    examples: Ints
    sums: Floats


class Excesses(NamedTuple):
    """On each scale: the signed `evidence`, and by about how much the fit's loss would fall.

    They differ where a cell's residuals vary more than the others', as where a rare class gathers.
    """

    evidence: list[float]
    explained: list[float]


def cell_codes(bits: Words, n_rows: int) -> tuple[_Numbers, Ints]:
    """Number the rows by their answers to some packed conditions; and give a row of each cell."""
    codes, examples = np.zeros(n_rows, np.uint32), np.empty(n_rows, np.int64)
    count, words = 1, np.require(bits, np.uint64, ["C", "W"]).view(np.uint8)
    for first in range(0, len(bits), _AT_ONCE):
        numbers = np.zeros(count << _AT_ONCE, np.uint32)
        count = _split(words[first : first + _AT_ONCE], numbers, codes, examples)
    return codes, examples[:count].copy()


class CellSums:
    """Adds up, in any cells, what `excess` needs to know of the residuals on each scale."""

    def __init__(self, scales: Sequence[tuple[Floats, Floats, Floats]], copies: Floats) -> None:
        """Each scale has a row's pull, its information, and what stands for the pull's variance."""
        amounts = [copies, *(amount for scale in scales for amount in scale)]
        self._by_row = np.zeros((len(copies), in_vectors(len(amounts))))
        self._by_row[:, : len(amounts)] = np.array(amounts).T
        # Those of two rows with a large residual, which a small cell may just happen to lack.
        self._rare_variances = np.array(
            [2 * (own**2 / copies).sum() / max(own.sum(), 1e-300) for *_, own in scales]
        )

    def of(self, bits: Words) -> Cells:
        """Return the cells of some packed conditions."""
        codes, examples = cell_codes(bits, len(self._by_row))
        width = self._by_row.shape[1]
        sums = np.zeros((width, in_vectors(len(examples))))
        _add_by_cell(codes, self._by_row, np.zeros((len(examples), _COPIES, width)), sums)
        return Cells(examples, sums)

    def excess(self, cells: Cells, truths: Words) -> Excesses:
        """Return what the last truth has beside the others. Each must be constant in a cell."""
        basis = np.zeros((len(truths) + 1, cells.sums.shape[1]))
        figures, sizes = np.empty((2, len(self._rare_variances))), np.empty(len(basis))
        is_new = _excess(truths.view(np.int64), *cells, self._rare_variances, basis, sizes, figures)
        return Excesses(*(figures if is_new else np.zeros_like(figures)).tolist())


@kernel
def _split(bits: NDArray[np.uint8], numbers: _Numbers, codes: _Numbers, examples: Ints) -> int:
    """Split the cells by a few conditions; return how many there are then. `numbers` is zeros."""
    count = 0
    for byte in range((len(codes) + 7) >> 3):
        answers = 0  # a byte for each of eight rows, with a bit for each condition
        for at in range(len(bits)):
            answers |= _SPREAD[bits[at, byte]] << at
        for row in range(8 * byte, min(8 * byte + 8, len(codes))):
            key = np.uint64(np.int64(codes[np.uint64(row)]) << _AT_ONCE | answers & 255)
            if not numbers[key]:
                examples[count], numbers[key] = row, count + 1
                count += 1
            codes[np.uint64(row)] = numbers[key] - 1
            answers >>= 8
    return count


@kernel
def _add_by_cell(codes: _Numbers, by_row: Floats, copies: Floats, sums: Floats) -> None:
    width = by_row.shape[1]
    for at in range(0, width, WORDS):
        for row in range(len(codes)):
            place = (np.int64(codes[row]) * _COPIES + (row & _COPIES - 1)) * width + at
            store(copies, place, load(copies, place) + load(by_row, row * width + at))
    for cell in range(len(copies)):
        for copy in range(_COPIES):
            for amount in range(width):
                sums[amount, cell] += copies[cell, copy, amount]


@kernel
def _excess(
    truths: Ints,
    examples: Ints,
    sums: Floats,
    rare_variances: Floats,
    basis: Floats,
    sizes: Floats,
    figures: Floats,
) -> bool:
    """Take a constant and the other truths out of the last one, by Gram and Schmidt's method."""
    width, last = sums.shape[1], len(truths)
    for scale in range(figures.shape[1]):
        pull, information, variance = 3 * scale + 1, 3 * scale + 2, 3 * scale + 3
        for term in range(last + 1):
            for cell in range(len(examples)):
                row = examples[cell]
                basis[term, cell] = truths[term - 1, row >> 6] >> (row & 63) & 1 if term else 1
            for earlier in range(term + 1):
                products = splat(basis, 0.0)
                for at in range(0, width, WORDS):
                    weighted = load(basis, earlier * width + at) * load(
                        sums, information * width + at
                    )
                    products = products + weighted * load(basis, term * width + at)
                if earlier == term:
                    sizes[term] = total(products)
                    break
                slope = splat(basis, total(products) / (sizes[earlier] + 1e-10 * sizes[0] + 1e-300))
                for at in range(0, width, WORDS):
                    along = slope * load(basis, earlier * width + at)
                    store(basis, term * width + at, load(basis, term * width + at) - along)
        if sizes[last] <= 1e-9 * sizes[0]:
            return False
        score = spread = 0.0
        for cell in range(len(examples)):
            new, own = basis[last, cell], sums[pull, cell]
            # Halfway between the variances about 0 and about the cell's mean.
            usual = sums[variance, cell] - own * own / sums[0, cell] / 2
            rare = rare_variances[scale] * new * new * sums[information, cell] / sizes[last]
            score, spread = score + new * own, spread + new * new * (usual + rare)
        figures[0, scale] = score * abs(score) / max(spread, 1e-300) / 2
        figures[1, scale] = score * score / sizes[last] / 2
    return True
