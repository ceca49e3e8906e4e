"""The paper's search as it stood at any one of its recorded steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import TYPES, Condition, Formula, FormulaType
from corrviz.record import Analysis
from corrviz.search.task import Step

_MOST_DIGITS = 32  # a longer label is summarised
_MOST_PLACES = 6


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


def entries(found: Analysis) -> list[TreeNode]:
    """Return every node that the recorded steps made or took, parents first."""
    steps = found.steps
    if not steps:
        raise CorrvizError(Message("Only ", Mention("engine", "paper"), " records steps."))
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
            if label.count("1") == found.options.max_order:
                label = label.replace("*", "0")  # as the engine does: nothing more can go in
            when = taken.get((step.type, label))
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


def short(label: str) -> str:
    """Return a label, or for a long one the places of its digits, counted from 1.

    >>> short("01**"), short("*1" + "*" * 180 + "01")
    ('01**', '1 at 2, 184; 0 at 183; * elsewhere')
    """
    if len(label) <= _MOST_DIGITS:
        return label
    usual, parts = max("0*", key=label.count), []
    for digit in "10*".replace(usual, ""):
        if places := [str(at) for at, each in enumerate(label, 1) if each == digit]:
            shown = places if digit == "1" else places[:_MOST_PLACES]
            more = f" and {len(places) - len(shown)} more" if shown != places else ""
            parts.append(f"{digit} at {', '.join(shown)}{more}")
    return "; ".join([*parts, f"{usual} {'elsewhere' if parts else 'everywhere'}"])


def reason(found: Analysis, nodes: Sequence[TreeNode], at: int) -> str:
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
        is_full = step.label.count("1") == found.options.max_order
        done = "It has the most conditions allowed" if is_full else "Every digit is set"
        return (
            f"{why} {done}, so the bound is the size of the real score of "
            f"“{formula(step, found.conditions)}”, and nothing left in the queue can beat it."
        )
    children = "; ".join(
        f"{word} it, nothing can meet the options, so that child is dropped"
        if math.isnan(child)
        else f"{word} it, the bound becomes {child:.3f}"
        for word, child in zip(("Without", "with"), step.children, strict=True)
    )
    return (
        f"{why} It is split on “{found.conditions[step.digit]}” (digit {step.digit + 1}), as no "
        f"other digit lowers a child's bound more. {children}."
    )
