"""An analysis as plain values, with no row of its table. Every view reads only these.

To add a figure or a picture, give `Finding` or `Breakdown` a field with a default, and fill it in
`corrviz.discovery`. Saving and opening follow from the field's type.
"""

from corrviz.record.analysis import Analysis, Choices, NeedsTable, OwnRule, Source
from corrviz.record.breakdown import Band, Box, Breakdown, Cell, Curve, Group, Part, Rate, StandIn
from corrviz.record.finding import Figure, Finding
from corrviz.record.gains import Catch, Gains
from corrviz.record.kinds import Expectation, Step
from corrviz.record.move import Move
from corrviz.record.subject import Subject

__all__ = [
    "Analysis",
    "Band",
    "Box",
    "Breakdown",
    "Catch",
    "Cell",
    "Choices",
    "Curve",
    "Expectation",
    "Figure",
    "Finding",
    "Gains",
    "Group",
    "Move",
    "NeedsTable",
    "OwnRule",
    "Part",
    "Rate",
    "Source",
    "StandIn",
    "Step",
    "Subject",
]
