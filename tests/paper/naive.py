"""Slow, obvious twins of the paper's engine. They share no code with it."""

import heapq
from fractions import Fraction
from itertools import combinations, count


def truth(type, members, row):
    cells = [bool(row[member]) for member in members]
    return {"or": any(cells), "and": all(cells), "xor": sum(cells) % 2 == 1}[type]


def every_formula(
    X, weights, types, max_order=None, direction="both", min_support=0, sample_weight=None
):
    """Return {(type, members): exact value} for each formula that the options allow."""
    weights = [Fraction(weight) for weight in weights]
    unit = max(weight.denominator for weight in weights)
    whole = [int(weight * unit) for weight in weights]
    sample_weight = [1] * len(X) if sample_weight is None else list(sample_weight)
    rows, n = X.tolist(), X.shape[1]
    found = {}
    for type in types:
        for order in range(n + 1 if max_order is None else max_order + 1):
            for members in combinations(range(n), order):
                true = [truth(type, members, row) for row in rows]
                value = sum(w if t else -w for w, t in zip(whole, true, strict=True))
                inside = sum(m for m, t in zip(sample_weight, true, strict=True) if t)
                wanted = {"both": True, "positive": value > 0, "negative": value < 0}[direction]
                if wanted and min(inside, sum(sample_weight) - inside) >= min_support * sum(
                    sample_weight
                ):
                    found[type, members] = Fraction(value, unit)
    return found


def _child(type, node, digit, choice):
    """Figures 2 and 3, with examples as a list of (x, f(x)) and pairs removed one by one."""
    label, examples, running = node
    label = label[:digit] + choice + label[digit + 1 :]
    if choice == "1" and type == "xor":
        examples = [(x, -f if x[digit] else f) for x, f in examples]
    elif choice == "1":
        decided = type == "or"
        running += sum(f for x, f in examples if x[digit] == decided)
        examples = [(x, f) for x, f in examples if x[digit] != decided]
    left = []
    for x, f in examples:
        x = tuple(cell if mark == "*" else None for cell, mark in zip(x, label, strict=True))
        if (x, -f) in left:
            left.remove((x, -f))
        else:
            left.append((x, f))
    return label, left, running


def _bound(node):
    label, examples, running = node
    if "*" in label:
        return abs(running) + len(examples)
    return abs(running - sum(f for _, f in examples))


def figure_1(X, y, types, top):
    """Return (type, label, bound, count, examples left, queue size) for each node taken."""
    queue, age, taken, found = [], count(), [], 0

    def insert(type, node):
        rank = (-_bound(node), node[0].count("*"), node[0].count("1"), next(age))
        heapq.heappush(queue, (rank, type, node))

    for type in types:
        examples = [(tuple(x), int(f)) for x, f in zip(X.tolist(), y, strict=True)]
        insert(type, ("*" * X.shape[1], examples, 0))
    while queue and found < top:
        _, type, node = heapq.heappop(queue)
        stars = [digit for digit, mark in enumerate(node[0]) if mark == "*"]
        found += not stars
        pairs = [[_child(type, node, digit, choice) for choice in "01"] for digit in stars]
        for child in min(pairs, key=lambda pair: min(map(_bound, pair)), default=[]):
            insert(type, child)
        taken.append((type, node[0], _bound(node), node[2], len(node[1]), len(queue)))
    return taken
