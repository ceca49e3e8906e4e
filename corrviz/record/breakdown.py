"""One finding taken apart: the counts and rates behind each of its pictures.

Rates are weighted, and are means for a numeric target. Counts are of rows and their copies.
"""

from dataclasses import dataclass
from typing import NamedTuple

from corrviz.record.rules import Condition, Formula, Rule
from corrviz.statistics.scores import Score

MOST_CELLS = 16  # of a truth table
MOST_STRIPS = 40  # parts of an OR that are drawn


class Group(NamedTuple):
    """The rows that a formula selects: how many, their rate, and the formula's score."""

    rows: int
    rate: float
    score: float


class Rate(NamedTuple):
    """Some rows: how many, and their rate with its 95% interval."""

    rows: int
    rate: float
    low: float
    high: float


class Cell(NamedTuple):
    """The rows that give the same answers, and whether the formula is true on them."""

    answers: tuple[bool, ...]
    true: bool
    rows: int
    rate: float


class Side(NamedTuple):
    """Some rows: how many, how many of them are of the class, and its rate."""

    rows: int
    cases: int
    rate: float


class Box(NamedTuple):
    """A numeric target's 5%, 25%, 50%, 75% and 95% quantiles on some rows."""

    lowerfence: float
    q1: float
    median: float
    q3: float
    upperfence: float


class Curve(NamedTuple):
    """A Kaplan-Meier curve: the share without an event from each time on, and the rows at risk."""

    times: tuple[float, ...]
    survival: tuple[float, ...]
    at_risk: tuple[float, ...]


class StandIn(NamedTuple):
    """A condition that selects nearly the rows of another.

    `similarity` is the Jaccard index of the two: the rows in both, as a share of those in either.
    Where the other holds on most rows, it is that of the rows left out.
    """

    condition: Condition
    rows: int
    shared_rows: int
    similarity: float


class Part(NamedTuple):
    """One part of a formula. Its `only` rows meet no other part."""

    rule: Rule
    rows: int
    rate: float
    only_rows: int
    only_rate: float
    stand_ins: tuple[StandIn, ...]


class Band(NamedTuple):
    """Rows that lie together when sorted by the target.

    `covered` is the share of them that meets each part, and last the whole formula.
    """

    rows: float
    rate: float
    covered: tuple[float, ...]


@dataclass(frozen=True)
class Breakdown:
    """The figures behind a finding's pictures. A pair is where the formula is true, then false.

    Attributes
    ----------
    score, whole, alone, without
        What conditions are measured by; the formula's own value of it; what each condition selects
        by itself; and what the formula selects with each dropped in turn.
    cells, n_cells
        The commonest combinations of answers to the conditions, and how many occur in all.
    tallies
        The rows by how many of the formula's parts hold, which alone decides it.
    parts
        In order of size.
    bands
        The rows from the highest target to the lowest: those of a class, then the others.
    cases, boxes
        On each side, the rows of the class; or for a numeric target its quantiles.
    apart
        For a class, if blanks leave the formula open: the two sides without those rows, then those.
    curves
        On each side, the time to the event.
    arms
        For the control arm and then the treated one, the rate on each side.
    """

    score: Score
    whole: float
    alone: tuple[Group, ...]
    without: tuple[Group, ...]
    cells: tuple[Cell, ...]
    n_cells: int
    tallies: dict[int, Cell]
    parts: tuple[Part, ...]
    bands: tuple[tuple[Band, ...], ...]
    cases: tuple[int, ...] = ()
    boxes: tuple[Box | None, ...] = ()
    apart: tuple[Side, ...] = ()
    curves: tuple[Curve | None, ...] = ()
    arms: tuple[tuple[Rate, ...], ...] = ()


def is_union(formula: Formula) -> bool:
    """Tell whether a formula is true where any one of its parts is."""
    return formula.accepted == range(1, len(formula.parts) + 1)
