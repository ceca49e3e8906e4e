"""Share out the move between two periods among some segments, so that it all adds up."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.questions.asking import Study
from corrviz.questions.comparison import Comparison
from corrviz.record import Finding, Move

_MOST_COUNTED = 50  # segments of each cause, since each is a term of one fit


def share_out(
    question: Comparison, causes: Sequence[str], truths: Sequence[Mask]
) -> tuple[Floats, Move]:
    """Return each segment's contribution, and the move as a whole.

    A row counts for the first segment of each cause that holds it. One of rate contributes its
    later share times its move beyond the shared one. One of mix contributes its change in share
    times its distance from the earlier mean, once the moves are taken out of its later rows.
    """
    later, weight = question.later, question.weight
    before, after = (weight * rows / weight[rows].sum() for rows in (~later, later))
    free = {cause: np.ones(len(later), bool) for cause in ("rate", "mix")}
    claims: dict[str, dict[int, Mask]] = {cause: {} for cause in free}
    for at, (cause, truth) in enumerate(zip(causes, truths, strict=True)):
        if (rows := truth & free[cause]).any() and len(claims[cause]) < _MOST_COUNTED:
            claims[cause][at], free[cause] = rows, free[cause] & ~truth
    has_past = np.ones(len(later), bool)
    for rows in claims["mix"].values():
        if later[rows].all():  # a new segment has not moved: all of it is mix
            has_past &= ~rows
    rates = {at: it for at, it in claims["rate"].items() if later[it].any() and not later[it].all()}
    moves = question.moves(np.array([*rates.values()], float))
    moved, contributions = moves.shared * has_past, np.zeros(len(truths))
    shared = float(after @ moved)
    for (at, rows), own in zip(rates.items(), moves.own, strict=True):
        contributions[at] = own * (after @ (rows & has_past))
        moved += own * (rows & has_past)
    first, last = (question.rows_and_rate(rows)[1] for rows in (~later, later))
    distance = question.values - later * moved - first
    for at, rows in claims["mix"].items():
        change = (after - before) @ rows
        contributions[at] = change * np.average(distance[rows], weights=weight[rows])
    return contributions, Move(first, last, shared, moves.ratio())


def with_contributions(
    findings: Sequence[Finding], study: Study, searched: bool
) -> tuple[tuple[Finding, ...], Move | None]:
    """Give the findings of two periods their contributions; return any others as they are.

    Of a search's, only the significant ones count, and the two causes are merged by size.
    """
    question = study.questions[0]
    if not (isinstance(question, Comparison) and question.is_fitted):
        return tuple(findings), None
    counted = [finding for finding in findings if finding.significant or not searched]
    truths = [it.encoder.truth(it.formula, study.table) for it in counted]
    amounts, move = share_out(question, [it.arm for it in counted], truths)
    by_name = dict(zip((it.name for it in counted), amounts.tolist(), strict=True))
    whole = [
        replace(it, details=it.details | {"contribution": by_name.get(it.name, 0.0)})
        for it in findings
    ]
    if searched:
        lists = ([it for it in whole if it.arm == each.arm] for each in study.questions)
        merged = heapq.merge(*lists, key=lambda it: -abs(it.details["contribution"]))
        whole = [replace(it, name=f"feature_{number}") for number, it in enumerate(merged, 1)]
    return tuple(whole), move
