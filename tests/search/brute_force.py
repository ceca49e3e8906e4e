"""The slow twin of the tuned engine: every formula on plain Booleans, in exact fractions."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


def truth_of(columns, type, members, negated):
    parts = [columns[m] != flip for m, flip in zip(members, negated, strict=True)]
    count = sum(parts, np.zeros(columns.shape[1], int))
    return {"and": count == len(parts), "or": count > 0, "xor": count % 2 == 1}[type]


class BruteForce:
    """Ranks formulas as (key, order) pairs. Integer weights make every tie exact."""

    def __init__(self, columns, weights, mass, *, phi, min_support, direction):
        self.columns, self.weights, self.mass = columns, weights, mass
        self.phi, self.min_support, self.direction = phi, min_support, direction

    def value(self, truth):
        """The signed value; for phi, its square with the sign kept, up to a factor."""
        value = int(self.weights[truth].sum()) - int(self.weights[~truth].sum())
        if not self.phi:
            return value
        spread = int(self.mass[truth].sum()) * int(self.mass[~truth].sum())
        return Fraction(value * abs(value), spread) if spread else 0

    def key(self, truth):
        value = self.value(truth)
        return {"both": abs(value), "positive": value, "negative": -value}[self.direction]

    def supported(self, truth):
        smaller = min(self.mass[truth].sum(), self.mass[~truth].sum())
        return smaller / self.mass.sum() >= self.min_support

    def beaten(self, type, members, negated):
        if type == "xor" or len(members) < 2:
            return False
        own = self.key(truth_of(self.columns, type, members, negated))
        for i in range(len(members)):
            rest = members[:i] + members[i + 1 :], negated[:i] + negated[i + 1 :]
            shorter = truth_of(self.columns, type, *rest)
            if self.supported(shorter) and self.key(shorter) >= own:
                return True
        return False

    def ranking(self, *, types, max_order, negation, distinct):
        found = {}
        for order in range(min(max_order or 99, len(self.columns)) + 1):
            for type, members, negated in product(
                types if order > 1 else types[:1],
                combinations(range(len(self.columns)), order),
                product([False, True] if negation else [False], repeat=order),
            ):
                if type == "xor" and any(negated[1:]):
                    continue
                truth = truth_of(self.columns, type, members, negated)
                key = self.key(truth)
                if not self.supported(truth) or (self.direction != "both" and key <= 0):
                    continue
                if distinct:
                    if truth.all() or not truth.any() or self.beaten(type, members, negated):
                        continue
                    name = (truth ^ truth[0]).tobytes()
                elif not negation:
                    name = type, members
                elif type == "xor" or order < 2:
                    name = "xor", members
                else:
                    name = members, tuple(flip != (type == "or") for flip in negated)
                found.setdefault(name, (-key, order))
        return sorted(found.values())
