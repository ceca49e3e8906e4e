"""The paper's search as it stood at any one of its recorded steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from corrviz.discovery.result import Discovery
from corrviz.errors import CorrvizError
from corrviz.formula import TYPES, Condition, Formula, FormulaType
from corrviz.search.task import Step


class TreeNode(NamedTuple):
    """A node of the paper's tree.

    `parent` is a position in the same list, or -1. `digit` is the one its parent set. `made` and
    `taken` are positions in the steps: -1 for a root, and None for a node not taken in them.
    """

    type: FormulaType
    label: str
    bound: float
    parent: int
    digit: int
    made: int
    taken: int | None

    def waits_at(self, step: int) -> bool:
        """Whether it is in the queue just before `step` is taken."""
        return self.made < step and (self.taken is None or self.taken >= step)


def entries(found: Discovery) -> list[TreeNode]:
    """Return every node that the recorded steps made or took, parents first."""
    steps = found.steps
    if not steps:
        raise CorrvizError("Only the paper's engine records steps. Search with engine='paper'.")
    taken = {(step.type, step.label): at for at, step in enumerate(steps)}
    blank = "*" * len(steps[0].label)
    listed = []
    for type in (type for type in TYPES if type in found.options.types):
        at = taken.get((type, blank))
        # Every root starts from all the rows, so the roots share one bound.
        listed.append(TreeNode(type, blank, steps[at or 0].bound, -1, -1, -1, at))
    places = {node.taken: place for place, node in enumerate(listed)}
    for at, step in enumerate(steps):
        for value, bound in enumerate(step.children):
            if step.digit < 0 or math.isnan(bound):
                continue
            label = f"{step.label[: step.digit]}{value}{step.label[step.digit + 1 :]}"
            # At the order limit the engine fills the open digits with zeros at once.
            when = taken.get((step.type, label), taken.get((step.type, label.replace("*", "0"))))
            if when is not None and steps[when].parent != at:
                when = None
            places[when] = len(listed)
            listed.append(TreeNode(step.type, label, bound, places[at], step.digit, at, when))
    return listed


def queue(nodes: Sequence[TreeNode], step: int) -> list[TreeNode]:
    """Return the queue just before `step`, front first."""

    def priority(node: TreeNode) -> tuple[float, int, float]:
        return (
            -node.bound,
            node.label.count("*"),
            math.inf if node.taken is None else node.taken,
        )

    waiting = [node for node in nodes if node.waits_at(step)]
    return sorted(waiting, key=lambda node: (node.taken != step, priority(node)))


def formula(node: TreeNode | Step, conditions: Sequence[Condition]) -> Formula:
    """Return the formula of the conditions whose digit is 1."""
    chosen = (c for c, digit in zip(conditions, node.label, strict=True) if digit == "1")
    return Formula(node.type, tuple(chosen))


def reason(found: Discovery, nodes: Sequence[TreeNode], at: int) -> str:
    """Say why step `at` took this node, and what came of it."""
    step, others = found.steps[at], queue(nodes, at)[1:]
    bound = f"{step.bound:.3f}"
    if not others:
        why = "This node comes next because it is the only one in the queue."
    elif math.isclose(others[0].bound, step.bound):
        why = (
            f"This node comes next because no node in the queue has a bound above its {bound}; "
            "among equals, the one with the most digits set goes first."
        )
    else:
        why = (
            f"This node comes next because its bound, {bound}, is the highest in the queue; "
            f"the runner-up has {others[0].bound:.3f}."
        )
    if step.digit < 0:
        return (
            f"{why} Every digit is set, so the bound is the real score of "
            f"“{formula(step, found.conditions)}”, and nothing left in the queue can beat it."
        )
    children = " and ".join(
        f"{bound:.3f} {word} it"
        for word, bound in zip(("without", "with"), step.children, strict=True)
        if not math.isnan(bound)
    )
    return (
        f"{why} It is split on “{found.conditions[step.digit]}” (digit {step.digit + 1}), as no "
        f"other digit lowers a child's bound more: the bound becomes {children}."
    )
