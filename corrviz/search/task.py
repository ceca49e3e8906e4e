"""What a search is asked, what it reports on the way, and what it returns. Both engines use it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask, Words, combine, unpack
from corrviz.formula import TYPES, FormulaType

Direction = Literal["both", "positive", "negative"]
Choice = Literal["with", "negated", "without", ""]
NodeState = Literal["expanded", "waiting", "pruned", "found"]
StopReason = Literal["budget", "caller", "memory"]


@dataclass(frozen=True)
class Task:
    """Find the subsets of conditions that maximise ``|sum_i weights[i] * f(row i)|``.

    ``f`` is +1 where the formula is true and -1 where it is false.

    Attributes
    ----------
    bits
        ``(conditions, words)``, as `corrviz.bits.pack` makes them.
    weights
        One signed weight per row.
    keep
        ``"all"`` and ``"distinct"`` return the `top` best. ``"by_order"`` returns a few strong
        distinct formulas of each type and order, among them the best up to each proven order.
    sample_weight
        What each row counts for in `min_support` and `phi`; positive. None counts each row once.
    phi
        Rank by Pearson correlation. `weights` must then be `sample_weight` times the centred,
        standardised target, up to a positive factor.
    min_support
        Least share of the sample weight on either side of a formula.
    """

    bits: Words
    weights: Floats
    types: tuple[FormulaType, ...] = TYPES
    top: int = 1
    max_order: int | None = None
    direction: Direction = "both"
    negation: bool = False
    keep: Literal["all", "distinct", "by_order"] = "all"
    sample_weight: Floats | None = None
    phi: bool = False
    min_support: float = 0.0

    @property
    def sign(self) -> int:
        """The sign of the values wanted, or 0 for both."""
        return {"both": 0, "positive": 1, "negative": -1}[self.direction]


class Subset(NamedTuple):
    """A formula over row numbers of `Task.bits`, with its signed value."""

    type: FormulaType
    members: tuple[int, ...]
    negated: tuple[bool, ...]
    value: float

    def truth(self, bits: Words, n_rows: int) -> Mask:
        """Return the rows on which the formula is true."""
        parts = unpack(bits[list(self.members)], n_rows)
        return combine(self.type, parts ^ np.array(self.negated, bool)[:, None])


class Node(NamedTuple):
    """One real node of a search tree, or a summary of `size` siblings.

    `parent` is a position in the same list, or -1 for the root of a type's tree. `choice` says
    what the step from the parent did with `condition`, which is -1 for roots and summaries.
    `bound` is the most that a formula below can reach; NaN where the method has no bound.
    """

    parent: int
    type: FormulaType
    condition: int
    choice: Choice
    state: NodeState
    bound: float = math.nan
    size: int = 1


class Step(NamedTuple):
    """One node taken from the queue of the paper's engine.

    `label` has a ``0``, ``1`` or ``*`` per condition. `digit` is the one set next, or -1 at a
    leaf. `parent` is the position of the step that made this node, or -1. `children` holds the
    bounds of the 0 and the 1 child (NaN for one not made), and `queue_size` counts them in.
    """

    type: FormulaType
    label: str
    bound: float
    running_count: float
    rows_left: int
    queue_size: int
    digit: int
    parent: int
    children: tuple[float, float]


@dataclass(frozen=True)
class Status:
    """A search in progress. Call `subsets` and `tree` only while the watcher runs."""

    stage: str
    nodes: int
    work: int
    best: float  # absolute value of the best formula so far
    bound: float  # the most that a formula not yet ruled out could reach
    ruled_out: float  # share of all formulas scored or safely pruned
    subsets: Callable[[], list[Subset]]
    tree: Callable[[], list[Node]]


# Called about every 0.1 s on the thread that started the search; returns True to stop it.
Watcher = Callable[[Status], bool]


@dataclass(frozen=True)
class Outcome:
    """The end of a search.

    Attributes
    ----------
    subsets
        Best first.
    exact
        Whether everything asked for was scored or safely pruned.
    proven
        How many leading `subsets` no unsearched formula can beat.
    proven_orders
        For each type that is not finished, the order up to which it is.
    work
        Operations spent; one is about the cost of combining and counting a 64-row word.
    """

    subsets: list[Subset]
    exact: bool
    proven: int
    nodes: int
    work: int
    stopped: StopReason | None = None
    proven_orders: dict[FormulaType, int] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
