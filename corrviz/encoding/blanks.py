"""The rows on which blank cells leave a formula open."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from corrviz.bits import Mask
from corrviz.encoding.encoder import Encoder
from corrviz.formula import ITEM_KINDS, Condition, Formula


def blank_conditions(conditions: Iterable[Condition]) -> list[Condition]:
    """Return "is missing" for the columns of some conditions.

    A blank cell of tags or words is no gap: it holds none of them.
    """
    kinds = {it.column: it.kind for it in conditions if it.kind not in ITEM_KINDS}
    return [Condition(name, kind, "missing") for name, kind in kinds.items()]


def blank_cells(
    formulas: Sequence[Formula], encoder: Encoder, table: pd.DataFrame
) -> dict[str, Mask]:
    """Return the blank rows of those of the formulas' columns that have any."""
    asked = blank_conditions(it for formula in formulas for it in formula.conditions)
    masks = encoder.evaluate(asked, table)
    return {it.column: mask for it, mask in zip(asked, masks, strict=True) if mask.any()}


def undecided(formula: Formula, truths: Mask, blanks: Mapping[str, Mask]) -> Mask:
    """Return the rows on which filling in the blanks could give either answer.

    `truths` has a row for each of the formula's conditions.

    >>> a, b = (Condition(name, "boolean", "in", (True,)) for name in "ab")
    >>> truths = np.array([[True, False], [False, False]])
    >>> undecided(a | b, truths, {"b": np.array([True, True])}).tolist()
    [False, True]
    """
    rows, none = iter(truths), np.zeros(truths.shape[1], np.int64)

    def leaf(condition: Condition) -> tuple[Mask, Mask]:
        """Return where it surely holds, and where it may."""
        truth = next(rows)
        if condition.test == "missing" or (blank := blanks.get(condition.column)) is None:
            return truth, truth
        return truth & ~blank, truth | blank

    def branch(node: Formula, parts: list[tuple[Mask, Mask]]) -> tuple[Mask, Mask]:
        fewest, most = (sum((part[end] for part in parts), none) for end in (0, 1))
        below = np.searchsorted(node.accepted, np.arange(len(parts) + 2))
        accepted = below[most + 1] - below[fewest]  # of the counts that are still possible
        return accepted == most - fewest + 1, accepted > 0

    surely, maybe = formula.fold(leaf, branch)
    return np.asarray(maybe & ~surely)
