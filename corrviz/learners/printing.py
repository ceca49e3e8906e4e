"""A scorecard as lines of text that can be followed by hand."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz.learners.scorecard import Scorecard

_PRINTED_TERMS = 50


def card_lines(card: Scorecard, classes: Sequence[Any]) -> list[str]:
    """Return the starting points, then those of each formula where it is true."""
    cells = written_points(card)[: 1 + _PRINTED_TERMS].tolist()
    names = ["to start with", *map(str, card.formulas[:_PRINTED_TERMS])]
    if card.weights.shape[1] > 1:
        cells, names = [list(map(str, classes)), *cells], ["", *names]
    lines = [f"{row}  {name}".rstrip() for row, name in zip(_aligned(cells), names, strict=True)]
    if (hidden := len(card.features) - _PRINTED_TERMS) > 0:
        lines.append(f"... and {hidden:,} more terms, which to_frame() lists")
    return lines


def table_lines(table: pd.DataFrame) -> list[str]:
    """Return a table from total to probability."""
    rows = [
        [str(total), f"{chance:.1%}", str(label)] for total, chance, label in table.to_numpy(object)
    ]
    return _aligned([list(table.columns), *rows])


def written_points(card: Scorecard) -> np.ndarray:
    """Return the weights as text, to one precision: that which gives the largest term four figures.

    The start does not set it, since a target near a million may still move by fractions.
    """
    largest = np.abs(card.weights[1:]).max(initial=0) or np.abs(card.weights).max() or 1
    decimals = 0 if card.scale else max(0, 3 - math.floor(math.log10(largest)))
    return np.vectorize(lambda value: f"{value:+z,.{decimals}f}")(card.weights)


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in cells]
