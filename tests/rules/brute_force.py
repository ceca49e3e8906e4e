"""The slow twin of the searches for checklists and ORs of ANDs: every formula, on plain Booleans.

A literal here is a pair (column, is negated). Integer weights make every tie exact.
"""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


def holds(columns, literal):
    return columns[literal[0]] != literal[1]


def checklist_truth(columns, literals, low, high):
    met = sum((holds(columns, x).astype(int) for x in literals), np.zeros(columns.shape[1], int))
    return (low <= met) & (met <= high)


def or_of_ands_truth(columns, terms):
    return np.any([checklist_truth(columns, term, len(term), len(term)) for term in terms], axis=0)


def subset_truth(columns, subset):
    literals, n = list(zip(subset.members, subset.negated, strict=True)), len(subset.members)
    if subset.type == "or_of_ands":
        rest = iter(literals)
        return or_of_ands_truth(columns, [[next(rest) for _ in range(k)] for k in subset.groups])
    if subset.type == "xor":
        return sum(holds(columns, x).astype(int) for x in literals) % 2 == 1
    low, high = {"or": (1, n), "and": (n, n), "m_of_n": subset.counts}[subset.type]
    return checklist_truth(columns, literals, low, high)


def literal_sets(n_columns, size, negation):
    for members in combinations(range(n_columns), size):
        for signs in product([False, True] if negation else [False], repeat=size):
            yield tuple(zip(members, signs, strict=True))


def every_checklist(columns, order, negation):
    """Yield the truth of each; single conditions are only true or, with negation, false."""
    for literals in literal_sets(len(columns), order, negation):
        windows = {(m, order) for m in range(1, order + 1)}
        if order > 1:
            windows |= {(0, m) for m in range(order)} | {(m, m) for m in range(order)}
        for low, high in windows:
            yield checklist_truth(columns, literals, low, high)


def every_or_of_ands(columns, order, negation):
    terms = [t for k in range(1, order + 1) for t in literal_sets(len(columns), k, negation)]
    truths = [or_of_ands_truth(columns, [term]) for term in terms]

    def extend(covered, first, left):
        if not left:
            yield covered
        for place in range(first, len(terms)):
            if len(terms[place]) > left:
                break
            yield from extend(covered | truths[place], place + 1, left - len(terms[place]))

    return extend(np.zeros(columns.shape[1], bool), 0, order)


EVERY = {"m_of_n": every_checklist, "or_of_ands": every_or_of_ands}


def value(truth, weights):
    return int(weights[truth].sum()) - int(weights[~truth].sum())


def signed_phi_squared(truth, weights, mass):
    """For weights that are `mass` times a target, centred or not."""
    inside, everything = int(mass[truth].sum()), int(mass.sum())
    if inside in (0, everything):
        return 0.0
    mean = Fraction(int(weights.sum()), everything)
    covariance = int(weights[truth].sum()) - mean * inside
    variation = float(((weights / mass - float(mean)) ** 2) @ mass)
    return (
        float(covariance * abs(covariance) * everything / (inside * (everything - inside)))
        / variation
    )
