"""Rows as packed bits: row ``i`` is bit ``i % 64`` of word ``i // 64``, and padding is zero."""

import numpy as np
from numpy.typing import NDArray

from corrviz.formula import FormulaType

Words = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def pack(truth: Mask) -> Words:
    """Pack the last axis of a Boolean array, which runs over rows."""
    packed = np.packbits(truth, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def unpack(words: Words, n_rows: int) -> Mask:
    """Undo `pack`."""
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=n_rows, bitorder="little").view(np.bool_)


def combine(type: FormulaType, parts: Mask) -> Mask:
    """Return the OR, AND or XOR down the first axis of a (conditions, rows) array."""
    operator = {"or": np.logical_or, "and": np.logical_and, "xor": np.logical_xor}[type]
    return operator.reduce(parts, axis=0)
