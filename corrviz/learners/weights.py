"""Class weights, and how much evidence weighted rows are worth."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.cells.text import spell
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message, suggest
from corrviz.learners.inputs import require_one_of

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
WeightType = Literal["auto", "counts", "importance"]

# Whole weights with a larger mean are as likely to be a survey's, which scale rows to a population.
_MOST_MEAN_COUNT = 10


def class_factors(
    class_weight: ClassWeight, classes: np.ndarray, codes: Ints, sample_weight: Floats
) -> Floats:
    """Return each row's class weight. A class is named by its value, or by that as text."""
    if class_weight is None:
        return np.ones(len(codes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, sample_weight)
        return (totals.mean() / totals)[codes]
    if not isinstance(class_weight, Mapping):
        wanted = f" must be 'balanced', or a dict from class to weight, not {class_weight!r}."
        raise CorrvizError(Message(Mention("class_weight"), wanted))
    labels, factors = classes.tolist(), np.ones(len(classes))
    places = {key: at for at, label in enumerate(labels) for key in (spell(label), label)}
    for label, weight in class_weight.items():
        if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            fault = f" needs a number above 0 for the class {label!r}, not {weight!r}."
            raise CorrvizError(Message(Mention("class_weight"), fault))
        if label in places:
            factors[places[label]] = weight
    # A training fold may lack a rare class, so an extra name is a mistake only beside a gap.
    unknown = [label for label in class_weight if label not in places]
    if unknown and len(class_weight) - len(unknown) < len(labels):
        fault = f" names {unknown[0]!r}, which is not a class. {suggest(unknown[0], labels)}"
        raise CorrvizError(Message(Mention("class_weight"), fault))
    return factors[codes]


def row_counts(weight_type: WeightType, sample_weight: Floats, codes: Ints | None = None) -> Floats:
    """Return how many cases each row stands for: its weight if that is a count, and otherwise 1.

    Whole numbers that merely tell the classes (`codes`) apart, such as 1 and 50, are no counts.
    """
    require_one_of("weight_type", weight_type, get_args(WeightType))
    if weight_type == "counts":
        return sample_weight
    is_whole = np.array_equal(sample_weight, np.rint(sample_weight))
    by_class = codes is not None and _follow_classes(sample_weight, codes)
    if weight_type == "importance" or not is_whole or by_class:
        return np.ones(len(sample_weight))
    if sample_weight.mean() > _MOST_MEAN_COUNT:
        raise AmbiguityError(
            f"The weights are whole numbers that add up to {sample_weight.sum():,.0f} on "
            f"{len(sample_weight):,} rows. Were that many cases observed?",
            {
                "rows that each stand for so many observed cases": Mention("weight_type", "counts"),
                "survey weights or costs": Mention("weight_type", "importance"),
            },
        )
    return sample_weight


def as_evidence(weights: Floats, counts: Floats) -> Floats:
    """Return weights scaled to add up to the rows that they are worth.

    What a weight has beyond its row's count only shifts importance, which adds no evidence and
    wastes some: the sum becomes Kish's effective sample size.
    """
    importance = weights / counts
    importance = importance / importance.max()  # so that its squares cannot overflow
    return counts * importance * ((counts @ importance) / (counts @ importance**2))


def _follow_classes(sample_weight: Floats, codes: Ints) -> bool:
    by_class = np.empty(codes.max() + 1)
    by_class[codes] = sample_weight
    return bool(np.ptp(by_class)) and np.array_equal(by_class[codes], sample_weight)
