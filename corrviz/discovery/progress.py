"""What a `progress` callback of `discover` is shown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from corrviz.formula import Condition, Formula, FormulaType
from corrviz.search.task import Node, TypeProgress


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback receives, about ten times a second.

    Call `findings`, `tree` and `stop` inside the callback.

    Attributes
    ----------
    stage
        What is being done, in words.
    fraction
        Share of the work allowed that is spent; None without a budget.
    best, bound
        The best absolute score of the running search, and the most that a formula not yet ruled
        out could reach. After the first round of ``"diverse"`` they are scores against what the
        earlier findings leave unexplained.
    ruled_out
        Share of the least advanced type's formulas that are scored or safely pruned.
    by_type
        For each function type, the order up to which it is searched, and its bound.
    round
        Counts the searches of this call from 0; `best`, `bound` and `ruled_out` restart with each.
    findings
        Returns the best so far, as (formula, score) pairs.
    tree
        Returns the nodes being explored. Their `condition` is a position in `conditions`.
    stop
        Ends the search, which returns the best so far.
    """

    stage: str
    fraction: float | None
    nodes: int
    best: float
    bound: float
    ruled_out: float
    by_type: Mapping[FormulaType, TypeProgress]
    round: int
    conditions: tuple[Condition, ...]
    findings: Callable[[], list[tuple[Formula, float]]]
    tree: Callable[[], list[Node]]
    stop: Callable[[], None]
