"""The picture of the bound: against brute force, and against the paper's engine."""

from itertools import product

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.fourier.bound import descend
from corrviz.plots.cancelling import cancelling
from corrviz.search.paper import search_paper
from corrviz.search.task import Task

each_type = pytest.mark.parametrize("type", ["xor", "and", "or"])


def tables():
    for random in map(np.random.default_rng, range(12)):
        n_rows = random.integers(3, 30)
        yield random.random((n_rows, 4)) < 0.4, random.random(n_rows) < 0.5


def score(X, y, type, label):
    verdict = {"xor": lambda cells: sum(cells) % 2 == 1, "and": all, "or": any}[type]
    said = [verdict([bool(x) for x, d in zip(row, label, strict=True) if d == "1"]) for row in X]
    return abs(sum(1 if one == other else -1 for one, other in zip(said, y, strict=True)))


@each_type
def test_no_formula_beats_a_bound_above_it_and_a_leaf_has_its_score(type):
    for (X, y), label in product(tables(), map("".join, product("01", repeat=4))):
        bounds = [stage.bound for stage in descend(X, y, type, label)]
        assert bounds == sorted(bounds, reverse=True) and bounds[-1] == score(X, y, type, label)


@each_type
def test_the_stages_are_the_nodes_of_the_papers_engine(type):
    for X, y in tables():
        task = Task(pack(np.ascontiguousarray(X.T)), np.where(y, 1.0, -1.0), (type,), top=16)
        steps = search_paper(task, budget=None, trace=100).steps
        assert len(steps) == 31
        for step in steps[1:]:  # the engine's root is not yet rid of rows that contradict
            order, above = [], step
            while above.parent >= 0:
                above = steps[above.parent]
                order.insert(0, above.digit)
            columns = order + [digit for digit in range(4) if digit not in order]
            *_, stage = descend(X[:, columns], y, type, "".join(step.label[at] for at in order))
            assert (stage.bound, stage.decided) == (step.bound, step.running_count)
            assert stage.left == step.rows_left


@each_type
def test_the_picture_accounts_for_every_row(type):
    X = np.array(list(product([False, True], repeat=3)))
    stages = descend(X, X.sum(axis=1) >= 2, type, "101")
    figure = cancelling(stages, ["a", "b", "c"])
    drawn = [
        (trace.name, x, int(text or 0))
        for trace in figure.data
        if trace.text
        for x, text in zip(trace.x, trace.text, strict=True)
    ]
    for at, (stage, sums) in enumerate(zip(stages, figure.layout.xaxis.ticktext, strict=True)):
        assert sum(abs(weight) for _, x, weight in drawn if x == at) == stage.left
        assert sum(w for name, x, w in drawn if name == "Decided" and x < at) == stage.decided
        assert sums.endswith(f" {stage.bound}</b>")
