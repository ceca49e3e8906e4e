"""Read an OR part by part: the rows that each covers, alone and with others, and its stand-ins."""

from dataclasses import replace

import numpy as np

from corrviz.bits import Floats, Ints, Mask, truth_of
from corrviz.discovery.problem import Problem
from corrviz.discovery.stand_ins import find_stand_ins
from corrviz.formula import TESTS, Condition, Formula
from corrviz.questions import Question
from corrviz.questions.asking import Study
from corrviz.record import Band, Finding, Part, StandIn
from corrviz.record.breakdown import MOST_STRIPS, is_union

_MOST_BANDS = 250  # for each class; no screen shows more
_FEWEST_ROWS = 5  # in a band of a numeric target, whose mean must be no row's own value


def cover(
    finding: Finding, study: Study, question: Question, truth: Mask, repeats: Ints
) -> tuple[tuple[Part, ...], tuple[tuple[Band, ...], ...]]:
    """Return a finding's parts in order of size, and the bands of rows that they cover.

    The parts have stand-ins if the study has its inputs' bits.
    """
    rules = items_of(finding.formula)
    conditions = Formula("or", tuple(rules)).conditions
    holds = finding.encoder.evaluate(conditions, study.table)
    place = {condition: at for at, condition in enumerate(conditions)}
    covers = np.zeros((len(rules), len(truth)), bool)
    for row, rule in zip(covers, rules, strict=True):
        whole = Formula("or", (rule,))
        row[:] = truth_of(whole, holds[[place[condition] for condition in whole.conditions]])
    once, parts = covers.sum(axis=0) == 1, []
    for rule, row in zip(rules, covers, strict=True):
        every, only = (question.measure(rows, "phi") for rows in (row, row & once))
        others: tuple[StandIn, ...] = ()
        if isinstance(rule, Condition) and isinstance(study, Problem):
            others = find_stand_ins(study.encoded, rule, row, repeats, conditions)
        parts.append(Part(rule, every.n_true, every.rate_true, only.n_true, only.rate_true, others))
    order = sorted(range(len(parts)), key=lambda at: -parts[at].rows)
    strips = np.vstack([covers[order[:MOST_STRIPS]], truth])
    return tuple(parts[at] for at in order), _bands(question, strips, repeats)


def items_of(formula: Formula) -> list[Condition | Formula]:
    """Return a formula's parts; in a union, a condition on several values gives one for each."""
    listed: list[Condition | Formula] = []
    for part in formula.parts:
        if isinstance(part, Condition) and is_union(formula) and _is_any_of(part):
            listed += [replace(part, values=(value,)) for value in part.values]
        else:
            listed.append(part)
    return listed


def _is_any_of(condition: Condition) -> bool:
    return TESTS[condition.test].n_values is None and not condition.negated


def _bands(question: Question, strips: Mask, repeats: Ints) -> tuple[tuple[Band, ...], ...]:
    values = question.values
    # Among rows with one target, those of the first part come first, and so on: a staircase.
    order = np.lexsort((*~strips[-2::-1], ~strips[-1], -values))
    blocks = [order] if question.numeric else [order[values[order] == it] for it in (1, 0)]
    bands = []
    for rows in blocks:
        ends = np.concatenate([[0], np.cumsum(repeats[rows])])
        changes = 1 + np.flatnonzero(np.diff(strips[:, rows]).any(axis=0))
        edges = np.unique(ends[[0, *changes[:_MOST_BANDS], -1]])
        if question.numeric or len(changes) >= _MOST_BANDS:
            edges = np.linspace(0, ends[-1], np.clip(ends[-1] // _FEWEST_ROWS, 1, _MOST_BANDS) + 1)
        rates = _means(values[rows], ends, edges).tolist()
        shares = np.array([_means(strip[rows], ends, edges) for strip in strips]).round(6)
        bands.append(
            tuple(map(Band, np.diff(edges).tolist(), rates, map(tuple, shares.T.tolist())))
        )
    return tuple(bands)


def _means(values: np.ndarray, ends: Ints, edges: Floats) -> Floats:
    """Return the mean between each two `edges`, where row ``i`` lies from ``ends[i]`` on."""
    sums = np.concatenate([[0], np.cumsum(values * np.diff(ends))])
    return np.diff(np.interp(edges, ends, sums)) / np.diff(edges)
