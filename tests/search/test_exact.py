"""The tuned engine, and each of its exact methods alone, against brute force."""

from contextlib import closing
from itertools import combinations

import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.bits import pack
from corrviz.search import codes, policy, provers, search
from corrviz.search.paper import search_paper
from corrviz.search.planner import _score_singles
from corrviz.search.run import SearchRun
from corrviz.search.task import Task
from corrviz.search.walsh import walsh_shards
from corrviz.search.xor_bound import XorBoundShard
from tests.search.brute_force import BruteForce, truth_of

TYPE_SETS = [
    ("or",),
    ("and",),
    ("xor",),
    ("and", "or"),
    ("xor", "and"),
    ("or", "xor"),
    ("or", "and", "xor"),
]


def random_case(seed, *, n_columns=None, **fixed):
    """A small task with ties, copied columns, and duplicate and contradictory rows."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    n_rows, n = pick(1, 5, 20, 63, 64, 65, 130, 700, 3000), n_columns or pick(1, 3, 5, 6, 6)
    columns = random.random((n, n_rows)) < random.uniform(0.1, 0.9, (n, 1))
    if n > 3 and pick(True, False):
        columns[-1] = pick(
            columns[0], ~columns[0], columns[0] ^ columns[1], columns[1] & columns[2]
        )
    signal = truth_of(columns, pick("and", "or", "xor"), range(min(n, 3)), [False] * min(n, 3))
    labels = np.where(signal ^ (random.random(n_rows) < pick(0, 0.1, 0.5)), 1, -1)
    target = labels * pick(
        1,
        1,
        random.integers(0, 3, n_rows),
        random.integers(1, 10**5, n_rows),
        (random.lognormal(4, 2, n_rows)).astype(int),
    )
    mass = pick(np.ones(n_rows, int), random.integers(1, 40, n_rows))
    options = {
        "types": pick(*TYPE_SETS),
        "top": pick(1, 3, 10, 200),
        "max_order": pick(None, None, 1, 2, 3),
        "direction": pick("both", "both", "positive", "negative"),
        "negation": pick(True, False),
        "keep": pick("all", "distinct"),
        "phi": pick(False, False, True),
        "min_support": pick(0, 0, 0.2),
    } | fixed
    centred = options["phi"] or pick(True, False)
    weights = mass * (target * mass.sum() - target @ mass if centred else target)
    if np.abs(weights).sum() >= 2**49:  # keep the sums exact, so that ties are too
        weights = mass * (labels * mass.sum() - labels @ mass)
    task = Task(pack(columns), weights / 8, sample_weight=mass / 4, **options)
    twin = BruteForce(
        columns,
        weights,
        mass,
        **{name: options[name] for name in ("phi", "min_support", "direction")},
    )
    return task, twin


def expected_ranking(task, twin):
    return twin.ranking(
        types=task.types,
        max_order=task.max_order,
        negation=task.negation,
        distinct=task.keep != "all",
    )


def check(task, twin, subsets):
    truths = [truth_of(twin.columns, *subset[:3]) for subset in subsets]
    got = [(-twin.key(t), len(s.members)) for t, s in zip(truths, subsets, strict=True)]
    expected = expected_ranking(task, twin)[: task.top]
    if task.phi:  # a square root can split a tie, so only the keys must agree
        assert sorted(key for key, _ in got) == [key for key, _ in expected]
    else:
        assert got == expected
    assert len({subset[:3] for subset in subsets}) == len(subsets)
    for subset, truth in zip(subsets, truths, strict=True):
        assert subset.type in task.types
        assert task.negation or not any(subset.negated)
        assert len(set(subset.members)) == len(subset.members)
        if not task.phi:
            assert subset.value == twin.value(truth) / 8
        elif twin.value(truth):
            spread = np.cov(truth, twin.weights / twin.mass, aweights=twin.mass)
            assert subset.value == pytest.approx(spread[0, 1] / np.sqrt(np.diag(spread).prod()))


@pytest.mark.thorough
@pytest.mark.parametrize("block", range(8))
def test_the_planner_returns_the_brute_force_ranking(block):
    for seed in range(60 * block, 60 * block + 60):
        task, twin = random_case(seed)
        outcome = search(task, budget=None)
        assert outcome.exact and outcome.proven == len(outcome.subsets), seed
        check(task, twin, outcome.subsets)


@pytest.mark.thorough
@pytest.mark.parametrize("block", range(3))
def test_lanes_and_single_order_passes_lose_nothing(block, monkeypatch):
    monkeypatch.setattr(policy, "shard_count", lambda cost: 3)
    monkeypatch.setattr(policy, "HEURISTIC_LIMIT", 0)
    monkeypatch.setattr(provers.ConjunctionProver, "beams", lambda self: [])
    monkeypatch.setattr(policy, "FIRST_TURN", 1)
    for seed in range(1000 + 50 * block, 1050 + 50 * block):
        task, twin = random_case(seed, n_columns=6)
        check(task, twin, search(task, budget=None).subsets)


@pytest.mark.thorough
@pytest.mark.parametrize("lanes", [1, 3])
def test_weighing_siblings_in_fours_loses_nothing(lanes, monkeypatch):
    monkeypatch.setattr("corrviz.search.batched_counts.LEAST_BYTES", 0)
    monkeypatch.setattr(policy, "shard_count", lambda cost: lanes)
    monkeypatch.setattr(policy, "HEURISTIC_LIMIT", 0)
    monkeypatch.setattr(provers.ConjunctionProver, "beams", lambda self: [])
    for seed in range(4000, 4060):
        task, twin = random_case(seed, n_columns=6, types=("and", "or"), max_order=3 + seed % 3)
        check(task, twin, search(task, budget=None).subsets)


@pytest.mark.thorough
def test_a_table_larger_than_the_cache_gets_the_best_ands_of_three():
    random = np.random.default_rng(0)
    columns, weights = random.random((24, 200_000)) < 0.8, random.integers(-1, 2, 200_000)
    task = Task(pack(columns), 1.0 * weights, ("and",), top=20, max_order=3)
    subsets = [list(s) for order in range(4) for s in combinations(range(24), order)]
    sizes = [abs(2 * weights[columns[s].all(axis=0)].sum() - weights.sum()) for s in subsets]
    found = search(task, budget=None).subsets
    assert [abs(subset.value) for subset in found] == sorted(sizes, reverse=True)[:20]


def test_xors_are_grown_where_the_budget_cannot_try_every_pair():
    random = np.random.default_rng(0)
    columns = random.random((3000, 800)) < 0.1
    labels = columns[[5, 1700, 2900]].sum(axis=0) % 2 ^ (random.random(800) < 0.05)
    weights = (labels - labels.mean()) * random.uniform(0.5, 1.5, 800)
    outcome = search(Task(pack(columns), weights, ("xor",), max_order=3), budget=5e7)
    assert outcome.subsets[0].members == (5, 1700, 2900)
    assert outcome.proven_orders == {"xor": 1} and not outcome.exact


@pytest.mark.thorough
@pytest.mark.parametrize("method", ["walsh", "xor_bound"])
def test_whole_spectrum_methods_return_the_brute_force_ranking(method):
    for seed in range(120):
        fixed = {"phi": False} if method == "xor_bound" else {}
        n = 11 if seed % 20 == 0 else 3 + seed % 5
        task, twin = random_case(seed, n_columns=n, types=("xor",), negation=n == 4, **fixed)
        with closing(SearchRun(task, None, 1, 0, None)) as run:
            _score_singles(run)
            basis = codes.find_basis(run.layout)
            rows = codes.encode_rows(run.layout, basis.conditions)
            walsh = method == "walsh"
            shards = (
                walsh_shards(run.layout, basis, rows, 2, 3)
                if walsh
                else [XorBoundShard(basis, rows, 2)]
            )
            assert run.finish(shards, "")
            check(task, twin, run.subsets())


@pytest.mark.parametrize("real", [False, True])
def test_the_transform_finds_a_parity_of_its_highest_bits(real):
    # With 30 conditions and few rows, the bits that are fixed for a block fill two parts.
    random = np.random.default_rng(0)
    columns, members = random.random((30, 150)) < 0.5, (0, 7, 13, 26, 28, 29)
    weights = np.where(columns[list(members)].sum(axis=0) % 2, 1.0, -1.0)
    weights *= random.uniform(1, 2, 150) if real else 1
    with closing(SearchRun(Task(pack(columns), weights, ("xor",)), None, 1, 0, None)) as run:
        run.leaders.threshold[:-1] = 0.9 * run.ceiling
        basis = codes.find_basis(run.layout)
        rows = codes.encode_rows(run.layout, basis.conditions)
        shards = walsh_shards(run.layout, basis, rows, 2, 64)
        assert run.finish([shards[0b110100]], "")  # the one with conditions 29, 28 and 26
    [best] = run.subsets()
    assert best.members == members and best.value == pytest.approx(np.abs(weights).sum())


@pytest.mark.thorough
def test_by_order_holds_the_best_formula_up_to_each_order():
    for seed in range(2000, 2100):
        task, twin = random_case(seed, keep="by_order", min_support=0)
        outcome = search(task, budget=None)
        got = [
            (-twin.key(truth_of(twin.columns, *subset[:3])), len(subset.members))
            for subset in outcome.subsets
        ]
        expected = expected_ranking(task, twin)
        for order in range(1, 7):
            best = [
                min((k for k, d in pairs if d <= order), default=0) for pairs in (got, expected)
            ]
            assert best[0] <= best[1], seed


def test_copies_of_few_columns_are_proven_without_trying_every_xor_of_them():
    random = np.random.default_rng(0)
    columns, weights = random.random((2, 100)) < 0.5, random.normal(size=100)
    task = Task(pack(np.tile(columns, (40, 1))), weights, ("xor",), top=10, keep="distinct")
    outcome = search(task, budget=1e9)
    assert outcome.exact
    assert sorted(subset.members for subset in outcome.subsets) == [(0,), (0, 1), (1,)]


def test_dependent_columns_do_not_flood_a_search_by_order():
    random = np.random.default_rng(0)
    columns = random.random((24, 200)) < 0.5
    columns = np.vstack([columns, columns[:3], np.zeros((3, 200), bool)])
    task = Task(pack(columns), random.normal(size=200), ("xor",), keep="by_order")
    assert search(task, budget=2e8).exact


@pytest.mark.parametrize("engine", [search, search_paper])
def test_an_unknown_function_type_is_refused_by_name(engine):
    task = Task(pack(np.eye(3, dtype=bool)), np.array([1.0, -1, 1]), ("or", "nand"))
    with pytest.raises(CorrvizError, match="'nand'"):
        engine(task, budget=None)


@pytest.mark.thorough
def test_what_a_short_budget_calls_proven_is_true():
    unfinished = 0
    for seed in range(3000, 3080):
        task, twin = random_case(seed, n_columns=6, phi=False, max_order=None)
        outcome = search(task, budget=300 * 2 ** (seed % 12))
        unfinished += not outcome.exact
        got = [
            (-twin.key(truth_of(twin.columns, *subset[:3])), len(subset.members))
            for subset in outcome.subsets
        ]
        expected = expected_ranking(task, twin)[: task.top]
        assert got[: outcome.proven] == expected[: outcome.proven], seed
        assert not outcome.exact or got == expected, seed
    assert 10 < unfinished < 80
