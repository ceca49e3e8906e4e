import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.bits import pack
from corrviz.search.paper import engine, search_paper, state
from corrviz.search.task import Task
from tests.paper import naive

TYPE_SETS = [("or",), ("and",), ("xor",), ("xor", "or"), ("or", "and", "xor")]


def task_of(X, weights, **options):
    return Task(pack(np.ascontiguousarray(X.T)), np.asarray(weights, float), **options)


def table(rng, n_rows, n_columns):
    """Rows drawn from a small pool, so that duplicates and contradictions are common."""
    pool = rng.random((rng.integers(2, 80), n_columns)) < rng.choice([0.2, 0.5, 0.8])
    X = pool[rng.integers(len(pool), size=n_rows)]
    if n_columns > 2 and rng.random() < 0.4:
        X[:, 1], X[:, 2] = X[:, 0], rng.random() < 0.5
    return X


def noise(n_rows, n_columns, **options):
    rng = np.random.default_rng(0)
    X, weights = rng.random((n_rows, n_columns)) < 0.5, rng.choice([-1.0, 1.0], n_rows)
    return task_of(X, weights, **options)


def value_of(subset, task):
    return np.where(subset.truth(task.bits, len(task.weights)), 1, -1) @ task.weights


@pytest.mark.parametrize("seed", range(200))
def test_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([1, 5, 63, 64, 65, 130])
    X = table(rng, n_rows, rng.integers(0, 8))
    weights = [
        rng.choice([-1.0, 1.0], n_rows),
        rng.integers(-3, 4, n_rows).astype(float),
        rng.choice([-0.1, 0.1, 0.7], n_rows).astype(np.float32).astype(float),
        rng.normal(size=n_rows).astype(np.float32).astype(float) * 2.0 ** rng.integers(-200, 200),
    ][seed % 4]
    options = {
        "types": TYPE_SETS[rng.integers(len(TYPE_SETS))],
        "max_order": [None, None, 1, 2, 3][rng.integers(5)],
        "direction": ["both", "positive", "negative"][rng.integers(3)],
        "min_support": [0, 0, 0.125, 0.5][rng.integers(4)],
        "sample_weight": [None, rng.integers(1, 5, n_rows).astype(float)][rng.integers(2)],
    }
    top = int(rng.choice([1, 3, 20, 1000]))
    outcome = search_paper(task_of(X, weights, top=top, **options), budget=None)

    known = naive.every_formula(X, weights, **options)
    best = sorted((-abs(value), len(members)) for (_, members), value in known.items())[:top]
    keys = [(subset.type, subset.members) for subset in outcome.subsets]
    assert [(-abs(known[key]), len(key[1])) for key in keys] == best
    assert [subset.value for subset in outcome.subsets] == [float(known[key]) for key in keys]
    assert len(set(keys)) == len(keys) == outcome.proven
    assert outcome.exact and outcome.stopped is None


@pytest.mark.parametrize("seed", range(25))
def test_takes_the_same_steps_as_the_figures(seed):
    rng = np.random.default_rng(seed)
    X, y = table(rng, 40, 6), rng.choice([-1, 1], 40)
    types, top = TYPE_SETS[seed % 5], int(rng.choice([1, 12]))
    outcome = search_paper(task_of(X, y, types=types, top=top), budget=None, trace=1000)

    expected = naive.figure_1(X, y, types, top)
    assert [tuple(step[:6]) for step in outcome.steps] == expected
    assert outcome.nodes == sum("*" in step[1] for step in expected)
    for step in outcome.steps[len(types) :]:
        if step.parent >= 0:
            parent = outcome.steps[step.parent]
            assert parent.children[int(step.label[parent.digit])] == step.bound


@pytest.mark.thorough
@pytest.mark.parametrize("type", ["or", "and", "xor"])
def test_conditions_past_one_word(type):
    rng = np.random.default_rng(1)
    X = np.zeros((40, 130), bool)
    # The last digits of two words are where the row hashes collide.
    X[:, [0, 62, 63, 64, 126, 127, 128, 129]] = rng.random((40, 8)) < 0.5
    weights = rng.integers(-5, 6, 40)
    outcome = search_paper(task_of(X, weights, types=(type,), top=400, max_order=2), budget=None)
    known = naive.every_formula(X, weights, (type,), 2)
    assert [abs(s.value) for s in outcome.subsets] == sorted(map(abs, known.values()))[::-1][:400]
    assert all(known[s.type, s.members] == s.value for s in outcome.subsets)


def test_a_zero_made_of_rounded_weights_is_neither_positive_nor_negative():
    weights = np.array([1 / 3] * 3 + [-1 / 7] * 7)
    for direction in ("positive", "negative"):
        task = task_of(np.zeros((10, 2), bool), weights, direction=direction)
        assert search_paper(task, budget=None).subsets == []


def test_pausing_and_growing_change_nothing(monkeypatch):
    task = noise(200, 10, top=30)
    whole = search_paper(task, budget=None, trace=50)
    monkeypatch.setattr(engine, "_SLICE", 5000)  # less than one node's work
    monkeypatch.setattr(state, "_FIRST_NODES", 2)
    pieces = search_paper(task, budget=None, trace=50)
    assert (pieces.subsets, pieces.nodes) == (whole.subsets, whole.nodes)
    assert pieces.steps == whole.steps


@pytest.mark.parametrize("budget", [1, 1e5, 3e5, 1e6, 3e6])
def test_an_early_stop_claims_only_what_is_true(budget):
    rng = np.random.default_rng(2)
    X = rng.random((100, 10)) < 0.5
    weights = np.where(X[:, 0] & X[:, 1] ^ (rng.random(100) < 0.1), 1, -1)
    task = task_of(X, weights, top=200)
    outcome = search_paper(task, budget=budget)
    final = search_paper(task, budget=None)

    assert (outcome.stopped, outcome.exact) == ("budget", False)
    assert outcome.subsets and all(s.value == value_of(s, task) for s in outcome.subsets)
    ranks = [abs(s.value) for s in outcome.subsets]
    assert ranks[: outcome.proven] == [abs(s.value) for s in final.subsets[: outcome.proven]]
    last = ranks[-1] if len(ranks) == task.top else -1
    missed = [s for s in final.subsets if s not in outcome.subsets and abs(s.value) > last]
    assert all(len(s.members) > outcome.proven_orders[s.type] for s in missed)


def test_an_early_stop_is_no_worse_than_the_best_single_condition():
    task = noise(300, 200, types=("xor",))
    task.bits[150] = pack(task.weights > 0) ^ pack(np.arange(300) < 30)
    outcome = search_paper(task, budget=2e6)
    assert outcome.subsets[0].members == (150,) and outcome.proven == 0


def test_stops_at_the_memory_cap():
    outcome = search_paper(noise(200, 60, top=5), budget=None, memory=100_000)
    assert (outcome.stopped, outcome.exact, len(outcome.subsets)) == ("memory", False, 5)
    assert 900 < outcome.nodes <= 100_000 / state.NODE_BYTES / 2


def test_a_watcher_sees_the_real_tree_and_can_stop():
    seen = []

    def watch(status):
        seen.append((status, status.tree(), status.subsets()))
        return True

    task = noise(100, 60, types=("xor",), top=3)
    outcome = search_paper(task, budget=None, watch=watch)
    [(status, tree, subsets)] = seen
    assert outcome.stopped == "caller" and subsets == outcome.subsets
    assert status.best == abs(subsets[0].value) < status.bound
    assert len(tree) < 8000 < status.nodes == outcome.nodes
    assert sum(node.size for node in tree if node.state == "expanded") == outcome.nodes
    assert sum(node.size for node in tree) == 2 * outcome.nodes + 1
    for place, node in enumerate(tree[1:], 1):
        assert 0 <= node.parent < place and node.bound <= tree[node.parent].bound


@pytest.mark.parametrize("max_order", [None, 3])
def test_the_share_ruled_out_rises_to_one(monkeypatch, max_order):
    monkeypatch.setattr(engine, "_SLICE", 1_000_000)
    shares = []
    task = noise(200, 12, max_order=max_order)
    search_paper(task, budget=None, watch=lambda status: shares.append(status.ruled_out))
    assert shares == sorted(shares) and 0 < shares[0] < 0.5 and shares[-1] == 1


@pytest.mark.parametrize("option", [{"negation": True}, {"phi": True}, {"keep": "distinct"}])
def test_refuses_what_it_cannot_honour(option):
    with pytest.raises(CorrvizError, match="engine='auto'"):
        search_paper(noise(10, 3, **option), budget=None)
