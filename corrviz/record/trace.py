"""Moments of the searches behind an analysis, from which they are replayed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from corrviz.formula import FormulaType
from corrviz.record.rules import Rule
from corrviz.search.task import Choice, Node, Step, TypeProgress


class Rates(NamedTuple):
    """A formula's share of the rows, and the target's plain rate or mean on each side of it."""

    support: float = math.nan
    rate_true: float = math.nan
    rate_false: float = math.nan


@dataclass(frozen=True)
class Moment:
    """How a search stood.

    Attributes
    ----------
    stage, method
        What was being done, in words, and the name of the method that did it.
    search, subject
        Which search of the call this is, from 0, and the position of its subject.
    nodes, best
        The formulas that all searches had scored, and this one's best absolute score.
    tree, rates
        The nodes in hand, whose `condition` is a position in `Trace.rules`, and each one's rates.
    sign
        That of the scores which the tree's bounds are on; 0 for either.
    focus
        The position of the node that was just taken, if the method takes one at a time.
    """

    stage: str
    method: str
    search: int
    subject: int
    nodes: int
    best: float
    tree: tuple[Node, ...]
    rates: tuple[Rates, ...]
    sign: int = 0
    by_type: dict[FormulaType, TypeProgress] = field(default_factory=dict)
    focus: int | None = None


@dataclass(frozen=True)
class Trace:
    """Moments in order, the rules that they name, and how many searches and climbs have none.

    The paper's engine has one moment for all of `Analysis.steps`, with every node that they made.
    """

    moments: tuple[Moment, ...] = ()
    rules: tuple[Rule, ...] = ()
    unrecorded: int = 0


def tree_of_steps(
    steps: Sequence[Step], types: Sequence[FormulaType]
) -> tuple[list[Node], list[int]]:
    """Return the nodes that the paper's steps made, in order, and the one that each step took."""
    # Every root starts from all the rows, so the roots share one bound.
    nodes, taken = [Node(-1, type, -1, "", "waiting", steps[0].bound) for type in types], []
    children: dict[tuple[int, str], int] = {}
    for at, step in enumerate(steps):
        if step.parent < 0:
            taken.append(types.index(step.type))
        else:
            taken.append(children[step.parent, step.label[steps[step.parent].digit]])
        for digit, bound in zip("01", step.children, strict=True):
            if step.digit >= 0 and not math.isnan(bound):
                children[at, digit] = len(nodes)
                choice: Choice = "with" if digit == "1" else "without"
                nodes.append(Node(taken[-1], step.type, step.digit, choice, "waiting", bound))
    return nodes, taken
