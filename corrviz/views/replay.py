"""A search as it stood at any recorded step, and what to say of the step and of each node."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from corrviz.errors import CorrvizError
from corrviz.formula import Condition, Formula, FormulaType, as_formula, operator_of
from corrviz.record import Analysis
from corrviz.record.trace import Moment, tree_of_steps
from corrviz.search.task import Node, TypeProgress
from corrviz.views import wording

Rules = Sequence[Condition | Formula]

_MOST_DIGITS = 32  # a longer label is left out

_METHODS = {
    "singles": "Every condition is scored alone.",
    "beam": "A beam keeps the best few formulas, and tries each with every further condition. "
    "It is quick and proves nothing, but it sets a score for the proofs to beat.",
    "depth first": "A depth-first pass. A further condition can only take rows from an AND, or add "
    "rows to an OR, so a node's rows bound the score of every formula below it.",
    "rare ORs": "A depth-first pass over ORs of rare conditions. It skips any that could not catch "
    "up with the best in the conditions that it has left.",
    "greedy": "One OR is grown by the condition that adds most, and its members are swapped for "
    "better ones. This proves nothing.",
    "enumeration": "Every XOR of this order is scored. A part of an XOR says nothing of the whole, "
    "so none can be skipped.",
    "Walsh": "A Walsh transform scores the XORs of every order at once, block by block.",
    "XOR bound": "Rows that agree on every undecided condition merge, and those of opposite "
    "classes cancel. What is left bounds every XOR below a node.",
    "sample": "There are too many to prove, so formulas are tried on a sample of rows, and those "
    "that stand out are scored on all rows.",
    "randomised": "There are too many to prove, so XORs are solved for on a few random rows, in "
    "the hope that those are free of noise.",
    "scan": "Formulas with a gap are tried with every condition in the gap.",
    "end": "This search has proved all that it was asked to, or all that it could afford.",
    "climb": "The search's best formulas are improved one change at a time: a threshold moves, or "
    "a condition goes or comes. A change stays if it adds more evidence than it costs.",
    "findings": "The formulas that made the list, with their scores against the target.",
}
_DUAL = " An OR is the opposite of the AND of its opposites, so one tree serves both."
_LATER = " Scores are now against what the earlier findings leave unexplained."


def n_steps(found: Analysis) -> int:
    """Return how many steps the replay has."""
    return len(found.trace.moments) + max(len(found.steps) - 1, 0)


def moment(found: Analysis, step: int) -> Moment:
    """Return how the search stood after `step` steps, from 1."""
    if not found.trace.moments:
        raise CorrvizError("These formulas were given, so there is no search to replay.")
    if not 1 <= step <= n_steps(found):
        raise CorrvizError(f"step must be from 1 to {n_steps(found)}, not {step!r}.")
    if step > len(found.steps):
        return found.trace.moments[step - 1 - n_steps(found)]
    whole, steps = found.trace.moments[0], found.steps[:step]
    made, taken = tree_of_steps(steps, found.options.types)
    tree, least = list(whole.tree[: len(made)]), found.options.min_support
    for at, own in zip(taken, steps, strict=True):
        tree[at] = tree[at]._replace(state="found" if own.digit < 0 else "expanded")
    # The engine scores each formula as its node is made, long before it reaches the front.
    scores = [
        node.score * whole.sign if whole.sign else abs(node.score)
        for node, rates in zip(tree, whole.rates, strict=False)
        if least <= rates.support <= 1 - least
    ]
    nodes, best = sum(own.digit >= 0 for own in steps), max([0.0, *scores])
    return replace(whole, nodes=nodes, best=best, tree=tuple(tree), focus=taken[-1])


def story(found: Analysis, step: int, now: Moment) -> str:
    """Say what the search was doing at a step."""
    if now.method != "queue":
        firsts = (it.search for it in found.trace.moments if it.subject == now.subject)
        is_later = now.search > next(firsts) and now.method not in ("climb", "findings")
        is_dual = now.method in ("beam", "depth first") and {"and", "or"} <= {*found.options.types}
        return _METHODS[now.method] + _DUAL * is_dual + _LATER * is_later
    own, taken = found.steps[step - 1], now.tree[now.focus or 0]
    label = f" {own.label}" * (len(own.label) <= _MOST_DIGITS)
    text = f"The node{label} comes next because no bound in the queue is above its {own.bound:.3f}."
    if own.digit < 0:
        return f"{text} Nothing more can go in, so that is its real score, and it is a finding."
    children = {it.choice: it for it in now.tree if it.parent == now.focus}
    names = [f"“{found.trace.rules[it.condition]}”" for it in children.values()]
    bounds = "; ".join(
        f"{choice} it, the bound becomes {children[choice].bound:.3f}"
        if choice in children
        else f"{choice} it, nothing can meet the options"
        for choice in ("without", "with")
    )
    left = f"{wording.counted(own.rows_left, 'row')} had not cancelled"
    return (
        f"{text} In this {operator_of(taken.type).word}, {left}. It is split on "
        f"{names[0] if names else 'a condition'}, which lowers a child's bound most: {bounds}. "
        f"The queue then holds {wording.counted(own.queue_size, 'node')}."
    )


def left_out(found: Analysis) -> str:
    """Say how much of the work the replay does not show."""
    if found.steps:
        shown = sum(step.digit >= 0 for step in found.steps)
        said = f"The replay holds the first {shown:,} of {found.nodes:,} nodes that were expanded."
    else:
        moments = wording.counted(len(found.trace.moments), "moment")
        scored = wording.count(found.nodes)
        said = f"The replay holds {moments} of a search that scored {scored} formulas."
    later = found.trace.unrecorded
    return said + f" It leaves out {later:,} of the later rounds and climbs." * (later > 0)


def proof(by_type: Mapping[FormulaType, TypeProgress]) -> dict[str, str]:
    """Say how far each function type is proven.

    A share of the formulas would mislead: nearly all are very long, so it can pass 99.9% while
    the bound has not moved.
    """
    lines = {}
    for type, (order, finished, bound) in by_type.items():
        done = f"checked up to {wording.counted(order, 'condition')}" if order else "not checked"
        rest = f"{'longer ones' if order else 'they'} could score up to {bound:.3f}"
        lines[operator_of(type).word] = "all checked" if finished else f"{done}; {rest}"
    return lines


def formula(tree: Sequence[Node], rules: Rules, at: int) -> Formula | None:
    """Return a node's formula; None for a summary, or if it has no condition yet."""
    node, parts = tree[at], []
    if node.choice == "whole":
        return as_formula(rules[node.condition])
    while node.choice:
        if node.choice != "without":
            rule = rules[node.condition]
            parts.append(~rule if node.choice == "negated" else rule)
        node = tree[node.parent]
    return Formula(node.type, reversed(parts)) if parts else None


def reason(node: Node, method: str = "") -> str:
    """Say why a node was kept or dropped."""
    bound, needed = f"{node.bound:.3f}", f"{node.needed:.3f}"
    if method == "climb":
        return {
            "expanded": "A change to it gave more evidence, so the climb went on.",
            "scored": "Dropped: it adds too little, or an earlier climb has been here.",
            "found": "No change improves it, but another climb got higher.",
            "best": "No change improves it, and no other climb got higher.",
        }[node.state]
    if node.state == "pruned" and not math.isnan(node.needed):
        return f"Pruned: nothing from here on can pass {bound}, and it takes {needed} to rank."
    if node.state in ("expanded", "waiting") and not math.isnan(node.bound):
        fate = "Opened" if node.state == "expanded" else "Waiting for its turn"
        rival = "" if math.isnan(node.needed) else f", and it takes {needed} to rank"
        return f"{fate}: a formula below it could score up to {bound}{rival}."
    if method == "beam" and node.state in ("expanded", "waiting"):
        return "Kept: it was among the best formulas of its length."
    return {
        "expanded": "Opened: longer formulas were tried from it.",
        "waiting": "Waiting for its turn.",
        "scored": "Scored, and not followed: this pass goes no deeper.",
        "pruned": "Pruned: nothing below it can rank.",
        "found": "Kept: it is on the list.",
        "best": "The best formula so far.",
        "part": "A part of the best formula so far.",
    }[node.state]


def details(found: Analysis, now: Moment, at: int) -> list[str]:
    """Return lines on one node: its formula, its figures, and why it was kept or dropped."""
    node, rates, subject = now.tree[at], now.rates[at], found.subjects[now.subject]
    own = formula(now.tree, found.trace.rules, at)
    lines = ["No condition yet" if own is None else str(own)]
    if node.choice == "without":
        lines[0] += f", leaving out {found.trace.rules[node.condition]}"
    if own is not None:
        inside, outside = (
            "not shown for so few rows" if math.isnan(it) else wording.rate(it, subject.positive)
            for it in rates[1:]
        )
        measure = "Evidence" if now.method == "climb" else "Score"
        lines.append(
            f"True on {wording.percent(rates.support)} of rows. The {subject.measured} is {inside} "
            f"there, and {outside} elsewhere."
            + f" {measure}: {node.score:.3f}."
            * (not math.isnan(node.score))
        )
    way = {1: "higher", -1: "lower"}.get(now.sign) if not math.isnan(node.bound) else None
    aim = f" This tree looks for rows where the target is {way}." if way else ""
    return [*lines, reason(node, now.method) + aim]
