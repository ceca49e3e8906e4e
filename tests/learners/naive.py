"""The papers' learners written straight from their formulas. Nothing here uses corrviz."""

from itertools import combinations

import numpy as np


def characters(bits, degree):
    """Eq. 1 for every subset up to a degree: +1 where the parity is even."""
    return {
        subset: 1 - 2 * (bits[:, subset].sum(axis=1) % 2)
        for size in range(degree + 1)
        for subset in combinations(range(bits.shape[1]), size)
    }


def coefficients(bits, signs, degree, weights):
    """Eq. 4."""
    return {
        s: np.average(signs * chi, weights=weights) for s, chi in characters(bits, degree).items()
    }


def delta_rule(values, signs, start, rate, epochs):
    weights = start.copy()
    for _ in range(epochs):
        for row, sign in zip(values, signs, strict=True):
            weights += rate * (sign - row @ weights) * row
    return weights


def adaboost(bits, signs, degree, weights, rounds):
    """The slides' Algorithm 1: returns each round's error and the running vote."""
    hypotheses = [sign * chi for chi in characters(bits, degree).values() for sign in (1, -1)]
    distribution, vote, errors, votes = weights / weights.sum(), 0, [], []
    for _ in range(rounds):
        best = max(hypotheses, key=lambda h: distribution @ (signs * h))
        edge = distribution @ (signs * best)
        alpha = np.log((1 + edge) / (1 - edge)) / 2
        distribution = distribution * np.exp(-alpha * signs * best)
        distribution /= distribution.sum()
        vote = vote + alpha * best
        errors.append((1 - edge) / 2)
        votes.append(vote)
    return errors, votes
