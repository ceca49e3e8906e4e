"""Rows as packed bits: row ``i`` is bit ``i % 64`` of word ``i // 64``, and padding is zero."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrviz.formula import Formula, FormulaType, operator_of
from corrviz.formula.operators import Counts

Words = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Rows = NDArray[Any]  # a Mask or Words


def pack(truth: Mask) -> Words:
    """Pack the last axis of a Boolean array, which runs over rows."""
    packed = np.packbits(truth, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def pack_lists(starts: Ints, rows: NDArray[Any], which: Ints, n_rows: int) -> Words:
    """Pack some lists of true rows, of which list ``k`` is ``rows[starts[k]:starts[k + 1]]``."""
    counts = starts[which + 1] - starts[which]
    owners = np.repeat(np.arange(len(which)), counts)
    true = rows[np.arange(len(owners)) + (starts[which + 1] - np.cumsum(counts))[owners]]
    words = np.zeros((len(which), -(-n_rows // 64)), np.uint64)
    np.bitwise_or.at(words, (owners, true // 64), np.uint64(1) << (true % 64).astype(np.uint64))
    return words


def unpack(words: Words, n_rows: int) -> Mask:
    """Undo `pack`."""
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=n_rows, bitorder="little").view(np.bool_)


def combine(type: FormulaType, parts: Rows, counts: Counts | None = None) -> Rows:
    """Combine down the first axis of a (conditions, rows) array of Booleans or packed bits."""
    operator = operator_of(type)
    if operator.join and len(parts):
        return reduce(operator.join, parts) if len(parts) > 1 else parts[0].copy()
    if parts.dtype != bool:
        return pack(combine(type, unpack(parts, 64 * parts.shape[1]), counts))
    return np.isin(parts.sum(axis=0), operator.accepted(len(parts), counts))


def truth_of(formula: Formula, conditions: Rows) -> Rows:
    """Return where a formula is true, given a row of Booleans or packed bits for each condition.

    The padding of a packed result may be set.
    """
    if formula.is_flat:
        return combine(formula.type, conditions, formula.counts)
    rows = iter(conditions)
    return formula.fold(
        lambda _: next(rows),
        lambda node, parts: combine(
            node.type, np.array(parts) if parts else conditions[:0], node.counts
        ),
    )
