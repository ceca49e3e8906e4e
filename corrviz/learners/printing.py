"""A scorecard as lines of text that can be followed by hand."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats
from corrviz.learners.scorecard import Scorecard

_PRINTED_TERMS = 50


def card_lines(card: Scorecard, classes: Sequence[Any]) -> list[str]:
    """Return the starting points, then those of each formula where it is true."""
    card = card.merged()
    points = np.vstack([card.weights[:1], card.outcomes()[0][:_PRINTED_TERMS]])
    decimals = 0 if card.scale else _decimals(points)
    cells = [[f"{value:+z,.{decimals}f}" for value in row] for row in points]
    names = ["to start with", *map(str, card.formulas[:_PRINTED_TERMS])]
    if points.shape[1] > 1:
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


def _decimals(points: Floats) -> int:
    """Return enough for four figures of the largest term, whatever the size of the start."""
    largest = np.abs(points[1:]).max(initial=0) or np.abs(points).max() or 1
    return max(0, 3 - math.floor(math.log10(largest)))


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in cells]
