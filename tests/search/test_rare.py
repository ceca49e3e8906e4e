"""Searches over conditions given as lists of rows, against brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.bits import pack
from corrviz.search import policy, search
from corrviz.search.paper import search_paper
from corrviz.search.rare import catalogue
from corrviz.search.task import RowLists, Subset, Task
from tests.search.brute_force import truth_of
from tests.search.test_exact import check, expected_ranking, random_case


def as_lists(columns):
    starts = np.concatenate([[0], np.cumsum(columns.sum(axis=1))])
    return RowLists(starts.astype(np.int64), np.nonzero(columns)[1].astype(np.int32))


def rare_task(columns, weights, **options):
    return Task(pack(columns[:0]), weights, rare=as_lists(columns), **options)


def rare_case(seed, **fixed):
    """A case of the dense tests, with all but the first few conditions given as lists."""
    task, twin = random_case(seed, **fixed)
    n_dense = min(seed % 3, len(twin.columns) - 1)
    return replace(task, bits=task.bits[:n_dense], rare=as_lists(twin.columns[n_dense:])), twin


def ranks(twin, subsets):
    return [(-twin.key(truth_of(twin.columns, *s[:3])), len(s.members)) for s in subsets]


@pytest.fixture
def small_core(monkeypatch):
    """Leave most conditions without bits, as a large vocabulary does."""
    monkeypatch.setattr(catalogue, "_WHOLE_CORE", 0)
    monkeypatch.setattr(catalogue, "_CORE_PICKS", 1)


def test_a_few_rare_conditions_are_proven_in_every_type():
    for seed in range(5000, 5050):
        task, twin = rare_case(seed)
        outcome = search(task, budget=None)
        assert outcome.exact, seed
        check(task, twin, outcome.subsets)


@pytest.mark.thorough
@pytest.mark.parametrize("n_shards", [1, 3])
def test_ors_and_ands_are_proven_from_lists_alone(small_core, monkeypatch, n_shards):
    monkeypatch.setattr(policy, "shard_count", lambda cost: n_shards)
    if n_shards > 1:  # with no head start, and interrupted at every step
        monkeypatch.setattr("corrviz.search.planner.grow_rare_ors", lambda *_: None)
        monkeypatch.setattr(policy, "CORE_SHARES", (0, 0))
        monkeypatch.setattr(policy, "FIRST_TURN", 1)
    for seed in range(6000 + 100 * n_shards, 6060 + 100 * n_shards):
        types = [("or",), ("or",), ("and",), ("and", "or")][seed % 4]
        task, twin = rare_case(seed, types=types)
        outcome = search(task, budget=None)
        assert outcome.exact, seed
        check(task, twin, outcome.subsets)


@pytest.mark.thorough
@pytest.mark.parametrize("direction", ["positive", "negative"])
@pytest.mark.parametrize("real", [False, True])
def test_the_bound_keeps_the_best_or_of_each_order_limit(monkeypatch, direction, real):
    monkeypatch.setattr("corrviz.search.planner.grow_rare_ors", lambda *_: None)
    for seed in range(6):
        random = np.random.default_rng(seed)
        columns = random.random((18, 300)) < random.uniform(0.01, 0.25, (18, 1))
        columns[:4] |= columns[4] & (random.random((4, 300)) < 0.7)  # overlap misleads greed
        columns[-1] = columns[0]
        weights = random.normal(size=300) if real else random.choice([-1.0, 2.0], 300, p=[0.7, 0.3])
        sign, best = 1 if direction == "positive" else -1, 0
        for order in range(1, 5):
            unions = (columns[list(s)].any(axis=0) for s in combinations(range(18), order))
            best = max(best, *(sign * (2 * weights[u].sum() - weights.sum()) for u in unions))
            options = {"max_order": order, "direction": direction, "keep": "distinct"}
            outcome = search(rare_task(columns, weights, types=("or",), **options), budget=None)
            assert outcome.exact
            assert [sign * s.value for s in outcome.subsets] == pytest.approx(
                [best][: int(best > 0)]
            )


@pytest.mark.thorough
def test_nothing_is_claimed_beyond_what_was_covered(small_core):
    claims = set()
    for seed in range(7000, 7060):
        task, twin = rare_case(seed, n_columns=5, keep="by_order", min_support=0, max_order=None)
        outcome = search(task, budget=[None, 3e5, 3e7][seed % 3])
        claims.add((outcome.stopped, outcome.proven_orders.get("xor")))
        got = ranks(twin, outcome.subsets)
        for type in task.types:
            expected = expected_ranking(replace(task, types=(type,)), twin)
            for order in range(1, outcome.proven_orders.get(type, 5) + 1):
                best = [min((k for k, d in r if d <= order), default=0) for r in (got, expected)]
                assert best[0] <= best[1], seed
    assert {("scope", 1), ("budget", None), (None, None)} <= claims


def planted_codes(n_rows=6000, n_codes=1500, n_causes=20):
    random = np.random.default_rng(0)
    columns = random.random((n_codes, n_rows)) < 0.3 / np.arange(1, n_codes + 1)[:, None] ** 0.7
    causes = np.sort(random.choice(np.arange(50, 300), n_causes, replace=False))
    y = random.random(n_rows) < np.where(columns[causes].any(axis=0), 0.9, 0.03)
    return columns, y - y.mean(), tuple(causes.tolist())


def test_a_search_by_order_reaches_a_planted_or_of_twenty_on_any_number_of_threads():
    columns, weights, causes = planted_codes()
    task = rare_task(columns, weights, keep="by_order", negation=True)
    outcome = search(task, budget=5e8)
    assert ("or", causes, (False,) * 20) in [subset[:3] for subset in outcome.subsets]
    assert {len(subset.members) for subset in outcome.subsets} >= set(range(1, 21))
    assert outcome.proven_orders["or"] >= 2 and outcome.proven_orders["xor"] == 1
    for subset in outcome.subsets:
        truth = truth_of(columns, *subset[:3])
        assert (subset.truth(task.bits, len(weights), task.rare) == truth).all()
        assert subset.value == pytest.approx(weights @ (2.0 * truth - 1))
    assert search(task, budget=5e8, n_jobs=2) == outcome


def test_a_frugal_or_stops_growing_soon_after_its_causes():
    columns, weights, causes = planted_codes()
    task = rare_task(columns, weights, types=("or",), keep="by_order", direction="positive")
    longest = []
    for frugal in (True, False):
        found = [s.members for s in search(replace(task, frugal=frugal), budget=2e8).subsets]
        assert causes in found
        longest.append(max(map(len, found)))
    assert longest[0] < 30 < longest[1]


def test_an_or_is_also_grown_for_correlation():
    # Four pure conditions give the sharpest OR. Four broad ones give a larger value at each order.
    y = np.arange(4000) < 400
    columns = np.zeros((8, 4000), bool)
    for index in range(4):
        columns[index, 50 * index : 50 * index + 50] = True
        columns[4 + index, 100 * index : 100 * index + 100] = True
        columns[4 + index, 400 + 350 * index : 750 + 350 * index] = True
    task = rare_task(columns, y - y.mean(), types=("or",), keep="by_order", direction="positive")
    assert (0, 1, 2, 3) in [subset.members for subset in search(task, budget=None).subsets]


def test_a_watcher_sees_the_tasks_own_condition_numbers(small_core, monkeypatch):
    monkeypatch.setattr("corrviz.search.run._WATCH_SECONDS", 0)
    columns, weights, _ = planted_codes(1000, 400, 3)
    columns[:50], drawn = False, set()  # empty conditions are never searched
    task = rare_task(columns, weights, keep="distinct", max_order=3, top=5)
    search(task, budget=1e8, watch=lambda s: drawn.update(node.condition for node in s.tree()))
    assert len(drawn) > 5 and min(drawn - {-1}) >= 50


def test_the_papers_engine_refuses_lists_of_rows():
    with pytest.raises(CorrvizError, match="rare conditions"):
        search_paper(rare_task(np.eye(3, dtype=bool), np.array([1.0, -1, 1])), budget=None)


def test_subsets_with_counts_or_groups_select_their_rows():
    a, b, c = columns = np.random.default_rng(0).random((3, 70)) < 0.5
    bits, lists, negated = pack(columns[:1]), as_lists(columns[1:]), (False, True, False)
    exactly_two = Subset("m_of_n", (0, 1, 2), negated, 0.0, counts=(2, 2))
    assert (exactly_two.truth(bits, 70, lists) == (1 * a + ~b + c == 2)).all()
    nested = Subset("or_of_ands", (0, 1, 2), negated, 0.0, groups=(2, 1))
    assert (nested.truth(bits, 70, lists) == (a & ~b | c)).all()
