"""What a search is asked, what it reports on the way, and what it returns. Both engines use it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Mask, Words, combine, unpack
from corrviz.formula import TYPES, FormulaType

Direction = Literal["both", "positive", "negative"]
Choice = Literal["with", "negated", "without", "whole", ""]
NodeState = Literal["expanded", "waiting", "scored", "pruned", "found", "best", "part"]
StopReason = Literal["budget", "caller", "memory", "scope"]


class RowLists(NamedTuple):
    """Conditions as lists of rows: condition ``c`` holds on ``rows[starts[c] : starts[c + 1]]``.

    Each list is sorted, and has no row twice.
    """

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]


def rows_of(conditions: Sequence[int], bits: Words, rare: RowLists | None, n_rows: int) -> Mask:
    """Return a row of Booleans for each condition, numbered through `bits` and then `rare`."""
    if rare is None:
        return unpack(bits[list(conditions)], n_rows)
    truths = np.zeros((len(conditions), n_rows), bool)
    for truth, condition in zip(truths, conditions, strict=True):
        if (own := condition - len(bits)) < 0:
            truth[:] = unpack(bits[condition], n_rows)
        else:
            truth[rare.rows[rare.starts[own] : rare.starts[own + 1]]] = True
    return truths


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
    rare
        More conditions, numbered after those of `bits`, which may then have no rows. ORs are
        searched over all of them; the other types only over a few of the most promising.
    frugal
        Spend only what the table rewards. Without an order limit, take a costly step of proof
        only if the last one found something that the heuristics had missed.
    lean_from
        A frugal search spends only in proportion to the table's size once its best formula has
        this share of a perfect fit: there is then something to report, whatever else it finds.
    least_gain
        By how much further conditions must raise the square of a formula's value, for a heuristic
        to go on growing it. Proofs pay it no heed.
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
    rare: RowLists | None = None
    frugal: bool = False
    lean_from: float = math.inf
    least_gain: float = 0.0

    @property
    def n_conditions(self) -> int:
        """How many conditions there are, dense and rare."""
        return len(self.bits) + (0 if self.rare is None else len(self.rare.starts) - 1)

    @property
    def sign(self) -> int:
        """The sign of the values wanted, or 0 for both."""
        return {"both": 0, "positive": 1, "negative": -1}[self.direction]


class Subset(NamedTuple):
    """A formula over the numbers of a task's conditions, with its signed value.

    An m-of-n formula is true where the number of true members is within `counts`, both ends
    included. In an OR of ANDs, `groups` has the sizes of the ANDs, which follow each other in
    `members`.
    """

    type: FormulaType
    members: tuple[int, ...]
    negated: tuple[bool, ...]
    value: float
    counts: tuple[int, int] | None = None
    groups: tuple[int, ...] = ()

    def truth(self, bits: Words, n_rows: int, rare: RowLists | None = None) -> Mask:
        """Return the rows on which the formula is true."""
        parts = rows_of(self.members, bits, rare, n_rows) ^ np.array(self.negated, bool)[:, None]
        if self.counts:
            return np.isin(parts.sum(axis=0), range(self.counts[0], self.counts[1] + 1))
        if self.groups:
            ands = np.split(parts, np.cumsum(self.groups)[:-1])
            return combine("or", np.array([combine("and", own) for own in ands]))
        return combine(self.type, parts)


class Node(NamedTuple):
    """One real node of a search tree, or a summary of `size` siblings.

    Attributes
    ----------
    parent
        A position in the same list, or -1 for a root.
    condition, choice
        What the step from the parent added, negated or left out; -1 for roots and summaries. A
        ``"whole"`` node names a formula that does not follow from its parent's.
    state
        Besides the plain ones: ``"scored"`` was looked at and not followed, ``"found"`` is on the
        list, and ``"part"`` is on the way to the ``"best"`` so far but not in the method's tree.
    bound, needed
        The most that a formula below can reach, and the least that it had to. NaN if not known.
    score
        That of its own formula, with its sign. NaN if not known.
    """

    parent: int
    type: FormulaType
    condition: int
    choice: Choice
    state: NodeState
    bound: float = math.nan
    size: int = 1
    needed: float = math.nan
    score: float = math.nan

    def scaled(self, unit: float) -> "Node":
        """Return the node with its figures multiplied by `unit`."""
        return Node(*self[:5], self.bound * unit, self.size, self.needed * unit, self.score * unit)


def with_best(tree: list[Node], best: Subset) -> list[Node]:
    """Mark a flat formula in a tree as the best so far, or else add a path to it."""
    choices: list[Choice] = ["negated" if negated else "with" for negated in best.negated]
    wanted = set(zip(best.members, choices, strict=True))
    held: list[set] = []  # by each node's formula
    for at, node in enumerate(tree):
        own = {(node.condition, node.choice)} if node.choice in ("with", "negated") else set()
        held.append(own | held[node.parent] if node.parent >= 0 else own)
        if own and held[at] == wanted and (node.type == best.type or len(wanted) == 1):
            return [*tree[:at], node._replace(state="best", score=best.value), *tree[at + 1 :]]
    path = [Node(-1, best.type, -1, "", "part")]
    for at, (member, choice) in enumerate(zip(best.members, choices, strict=True), len(tree)):
        path.append(Node(at, best.type, member, choice, "part"))
    return [*tree, *path[:-1], path[-1]._replace(state="best", score=best.value)]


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


class TypeProgress(NamedTuple):
    """How far the proof for one function type has come."""

    order: int  # every formula up to this order is scored or safely pruned
    finished: bool  # and so is every longer one that the task allows
    bound: float  # the most that one of the others could reach; 0 once finished


class Frame(NamedTuple):
    """A moment of a search, after `nodes` formulas were scored.

    The bounds of `tree` are on values of one `sign`, or of either if that is 0. `leaders` has the
    best formula so far, and then a few that have just joined the list.
    """

    stage: str
    method: str
    nodes: int
    tree: list[Node]
    sign: int
    leaders: list[Subset]
    by_type: dict[FormulaType, TypeProgress]


@dataclass(frozen=True)
class Status:
    """A search in progress. Call `subsets` and `tree` only while the watcher runs."""

    stage: str
    nodes: int
    work: int
    best: float  # absolute value of the best formula so far
    bound: float  # the most that a formula not yet ruled out could reach
    ruled_out: float  # share of formulas scored or safely pruned, in the least advanced type
    subsets: Callable[[], list[Subset]]
    tree: Callable[[], list[Node]]
    by_type: dict[FormulaType, TypeProgress] = field(default_factory=dict)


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
    stopped
        Why the search is not exact. ``"scope"`` means that it did all that it takes on with rare
        conditions, and more budget would not make it exact.
    proven_orders
        For each type that is not finished, the order up to which it is.
    work
        Operations spent; one is about the cost of combining and counting a 64-row word.
    steps, frames
        If a trace was asked for: the paper's engine's first steps, or the tuned one's moments.
    """

    subsets: list[Subset]
    exact: bool
    proven: int
    nodes: int
    work: int
    stopped: StopReason | None = None
    proven_orders: dict[FormulaType, int] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    frames: tuple[Frame, ...] = ()
