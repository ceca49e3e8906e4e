"""The move of a mean or a rate between two periods, as a whole."""

from typing import NamedTuple


class Move(NamedTuple):
    """The target's rate or mean in each period, and the part of the move that all rows share.

    `ratio` is the factor by which they moved, if that is more alike in percent than in points.
    """

    before: float
    after: float
    shared: float
    ratio: float | None = None
