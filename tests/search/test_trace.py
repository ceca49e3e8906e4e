"""Recording frames changes nothing, and what they show of the search is true."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.search import policy, search
from corrviz.search.task import Task
from tests.rules.test_search import PLANTED, task_for
from tests.search.brute_force import truth_of
from tests.search.test_exact import random_case
from tests.search.test_rare import planted_codes, rare_task


def literals_of(tree, at):
    node, literals = tree[at], {}
    while node.parent >= 0:
        literals[node.condition] = {"with": False, "negated": True, "without": None}[node.choice]
        node = tree[node.parent]
    return literals


def formulas_below(columns, type, literals, negation):
    """Yield the rows of every formula that keeps these decisions, on plain Booleans."""
    free = [at for at in range(len(columns)) if at not in literals]
    for more in product([None, False, True][: 2 + negation], repeat=len(free)):
        own = {
            at: it
            for at, it in (literals | dict(zip(free, more, strict=True))).items()
            if it is not None
        }
        yield truth_of(columns, type, list(own), list(own.values()))


def value(task, columns, truth):
    if not task.phi:
        return task.weights @ (2.0 * truth - 1)
    if truth.all() or not truth.any() or not task.weights.any():
        return 0.0
    spread = np.cov(truth, task.weights / task.sample_weight, aweights=task.sample_weight)
    return spread[0, 1] / np.sqrt(np.diag(spread).prod())


def test_no_formula_below_a_node_passes_its_bound(monkeypatch):
    monkeypatch.setattr(policy, "HEURISTIC_LIMIT", 0)  # a pass for each order
    states = set()
    for seed in range(8000, 8030):
        task, twin = random_case(seed, n_columns=4, types=[("and", "or"), ("or",)][seed % 2])
        for frame in search(task, budget=None, trace=100).frames:
            for at, node in enumerate(frame.tree):
                if node.choice and not np.isnan(node.bound):
                    below = formulas_below(
                        twin.columns, node.type, literals_of(frame.tree, at), task.negation
                    )
                    most = max(frame.sign * value(task, twin.columns, rows) for rows in below)
                    assert most <= node.bound + 1e-9 * abs(most) + 1e-12, seed
                    assert node.state != "pruned" or node.bound <= node.needed, seed
                    states.add(node.state)
    assert states == {"expanded", "waiting", "scored", "pruned"}


def cases():
    random = np.random.default_rng(0)
    columns, weights = random.random((60, 3000)) < 0.7, random.normal(size=3000)
    yield {"beam", "depth first"}, Task(pack(columns), weights, ("and",), top=30, negation=True)
    yield {"enumeration", "randomised"}, Task(pack(columns), weights, ("xor",), keep="by_order")
    yield {"scan"}, task_for(PLANTED["three ANDs"][2])
    yield {"greedy", "rare ORs"}, rare_task(*planted_codes(1000, 400, 3)[:2], keep="by_order")


@pytest.mark.thorough
@pytest.mark.parametrize(("methods", "task"), list(cases()))
def test_recording_changes_nothing_and_ends_on_the_result(methods, task):
    plain, traced = (search(task, budget=3e8, trace=most) for most in (0, 500))
    assert replace(traced, frames=()) == plain and not plain.frames
    assert methods <= {frame.method for frame in traced.frames}
    first, *_, last = traced.frames
    assert (first.method, last.method) == ("singles", "end")
    assert (last.leaders[0], last.nodes) == (plain.subsets[0], plain.nodes)
    sizes = [abs(frame.leaders[0].value) for frame in traced.frames]
    nodes = [frame.nodes for frame in traced.frames]
    assert sizes == sorted(sizes) and nodes == sorted(nodes)
    few = search(task, budget=3e8, trace=12, n_jobs=2).frames
    assert len(few) == min(12, len(traced.frames)) and few[-1].leaders[0] == last.leaders[0]
    assert {repr(frame[:5]) for frame in few} <= {repr(frame[:5]) for frame in traced.frames}
