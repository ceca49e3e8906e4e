"""Shuffle, resample and split a question's rows as its design demands.

Groups move whole. The copies of a counted row move one by one, though they are never laid out.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import factorial

from corrviz.bits import Floats, Ints
from corrviz.questions.base import Question
from corrviz.statistics.units import cross

MOST_COPIES = 10**9 - 1  # that NumPy draws from without replacement
_FEWEST_ALIKE = 5  # groups of one size that are enough to shuffle among themselves
_MOST_LISTED = 30  # copies to a row, up to which it is quicker to shuffle a list of them
_MOST_REPEATS = 15  # of one copy in a resample; more come once in 1e13


class Stream(IntEnum):
    """What random numbers are for. Beside the seed, it keeps each use independent of the others."""

    SHUFFLE, HOLDOUT, BOOTSTRAP, TALL, FOLDS = range(5)


class Draw(NamedTuple):
    """Some rows, with the arguments that `Question.take` and `Study.take` need."""

    rows: Ints
    repeats: Ints | None = None
    counts: Floats | None = None


def shuffle(classes: Sequence[Question], random: np.random.Generator) -> tuple[Ints | None, Draw]:
    """Return rows of the inputs (None for all, in order), and the outcomes to put beside them.

    A row's weight, group, arm and so on move with its outcome. Weights often depend on the class:
    left in place they would make the search on a shuffle clumsier than the real one, and the
    p-values too small.
    """
    question = classes[0]
    units = question.units
    if units.groups is not None:
        places, outcomes = (_by_group(units.groups, random) for _ in range(2))
        return None, Draw(outcomes[np.argsort(places)])
    if question.counts is not None:
        kinds = reduce(cross, (each.kinds for each in classes))
        inputs, outcomes, counts = _deal(question.counts.astype(np.int64), kinds, random)
        return inputs, Draw(outcomes, counts=counts.astype(float))
    outcomes = random.permutation(len(question.values))
    if (blocks := question.blocks) is not None:
        outcomes[np.argsort(blocks)] = outcomes[np.argsort(blocks[outcomes], kind="stable")]
    return None, Draw(outcomes)


def _by_group(groups: Ints, random: np.random.Generator) -> Ints:
    """Return the rows group by group, in a random order that keeps groups of one size together.

    Two such orders pair whole groups. Only those of a rare size straddle their partners.
    """
    sizes = np.bincount(groups)
    kinds = np.where(np.bincount(sizes)[sizes] >= _FEWEST_ALIKE, sizes, 0)
    places = random.permutation(len(sizes))
    return np.lexsort((random.permutation(len(groups)), places[groups], kinds[groups]))


def _deal(counts: Ints, kinds: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Pair the copies' inputs and outcomes at random; return the pairs, and how often each came."""
    first = np.unique(kinds, return_index=True)[1]  # a row to stand for each kind of outcome
    if counts.sum() <= len(counts) * min(len(first), _MOST_LISTED):
        rows = np.repeat(np.arange(len(counts)), counts)
        pairs = rows * len(first) + kinds[random.permutation(rows)]
        pairs, times = np.unique(pairs, return_counts=True)
        return pairs // len(first), first[pairs % len(first)], times
    dealt = []
    for row, total in zip(first, np.bincount(kinds, counts), strict=True):
        drawn = random.multivariate_hypergeometric(counts, int(total))
        counts, at = counts - drawn, np.flatnonzero(drawn)
        dealt.append(np.array([at, np.full(len(at), row), drawn[at]]))
    inputs, outcomes, times = np.hstack(dealt)
    return inputs, outcomes, times


def resample(question: Question, random: np.random.Generator) -> Draw:
    """Draw units with replacement.

    Repeats become weights, so that a unit drawn twice is not taken for two witnesses.
    """
    units = question.units
    if units.copies is not None:  # each copy comes a Poisson number of times
        chances = 1 / factorial(np.arange(_MOST_REPEATS + 1))
        copies = random.multinomial(units.copies.astype(np.int64), chances / chances.sum())[:, 1:]
        rows, more = np.nonzero(copies)
        return Draw(rows, more + 1, copies[rows, more].astype(float))
    size = int(units.size)
    repeats = np.bincount(random.integers(size, size=size), minlength=size)
    repeats = repeats if units.groups is None else repeats[units.groups]
    return Draw(np.flatnonzero(repeats), repeats[repeats > 0])


def hold_out(
    classes: Sequence[Question], share: float, random: np.random.Generator
) -> tuple[Draw, Draw]:
    """Return the rows to search and those kept aside: that share of each class's units."""
    units = classes[0].units
    if units.copies is not None:
        aside, labels = np.zeros(len(units.copies)), np.zeros(len(units.copies), np.int64)
        for question in classes:
            labels = cross(labels, (question.values > 0) * int(not question.numeric))
        for label in range(labels.max() + 1):
            counts = units.copies[labels == label].astype(np.int64)
            wanted = int(counts.sum() * share + 0.5)
            aside[labels == label] = random.multivariate_hypergeometric(counts, wanted)
        searched, kept = (
            Draw(np.flatnonzero(part), counts=part[part > 0])
            for part in (units.copies - aside, aside)
        )
        return searched, kept
    size, rows = int(units.size), units.each(np.ones(len(units.weight)))
    order = random.permutation(size)
    order = order[np.lexsort([(units.each(each.values) / rows)[order] for each in classes])]
    is_aside = np.empty(size, bool)
    is_aside[order] = np.diff(np.floor(np.arange(size + 1) * share + 0.5)) > 0
    is_aside = is_aside if units.groups is None else is_aside[units.groups]
    return Draw(np.flatnonzero(~is_aside)), Draw(np.flatnonzero(is_aside))
