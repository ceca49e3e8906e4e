"""What the search does where proof is out of reach, and what it declines to spend."""

from contextlib import closing
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from corrviz.bits import pack, unpack
from corrviz.search import costs, parity_decoding, parity_screen, policy, search
from corrviz.search.run import SearchRun
from corrviz.search.sampling import independent_conditions
from corrviz.search.task import Task


def noisy_parity(n_rows, n_columns, order, noise, seed=0):
    random = np.random.default_rng(seed)
    columns = random.integers(2, size=(n_columns, n_rows), dtype=bool)
    members = np.sort(random.choice(n_columns, order, replace=False))
    y = columns[members].sum(axis=0) % 2 ^ (random.random(n_rows) < noise)
    return Task(pack(columns), y - y.mean(), keep="by_order"), tuple(members.tolist())


@pytest.mark.parametrize(("order", "n_words", "n_shards"), [(2, 4, 3), (3, 8, 1), (4, 4, 3)])
def test_the_screen_passes_the_xors_that_plain_counts_pass(order, n_words, n_shards):
    random = np.random.default_rng(order)
    columns = random.random((19, 9000)) < random.uniform(0.05, 0.5, (19, 1))
    weights = columns[:9].sum(axis=0) - 1.5 + random.normal(size=9000)
    task = Task(pack(columns), weights, ("xor",), top=5000)
    with closing(SearchRun(task, None, 1, 0, None)) as run:
        screens = parity_screen.make_screens(run.sample, n_words)
        shards = [
            parity_screen.ScreenShard(run.sample, screens, order, (shard, n_shards), run.ceiling)
            for shard in range(n_shards)
        ]
        assert run.finish(shards, "")
    rows = unpack(run.sample.bits.view(np.uint64), 8192)
    signs = unpack(run.sample.signs.view(np.uint64), 8192)
    expected, everything = set(), list(combinations(range(19), order))
    for members in everything:
        agreement = np.where(rows[list(members)].sum(axis=0) % 2 == signs, 1, -1)
        first, second = agreement[: 64 * n_words], agreement[-4096:]
        if abs(first.sum()) >= 2.75 * len(first) ** 0.5 and abs(second.sum()) >= 4.5 * 64:
            expected.add(members)
    assert {subset.members for subset in run.subsets()} == expected
    assert 0 < len(expected) < len(everything) == run.nodes


def test_a_very_noisy_xor_is_found_on_a_sample_and_not_called_proven():
    task, members = noisy_parity(20_000, 120, 4, 0.35)
    outcome = search(task, budget=2e8)
    assert outcome.subsets[0][:2] == ("xor", members)
    truth = unpack(task.bits[list(members)], 20_000).sum(axis=0) % 2
    assert outcome.subsets[0].value == pytest.approx(task.weights @ (2 * truth - 1))
    assert not outcome.exact and not outcome.proven and outcome.proven_orders["xor"] < 4
    assert search(task, budget=2e8, n_jobs=2) == outcome


def test_an_and_that_misleads_the_beam_is_found_on_a_sample(monkeypatch):
    random = np.random.default_rng(0)
    columns = random.random((80, 100_000)) < 0.5
    planted = columns[:3].all(axis=0)
    y = planted ^ (random.random(100_000) < 0.3)
    # Each decoy says more about y than any of the three does, and all decoys say the same.
    columns[40:] = planted & (random.random(100_000) < 0.7) | (random.random(100_000) < 0.02)
    task = Task(pack(columns), y - y.mean(), ("and",), keep="by_order", direction="positive")
    outcome = search(task, budget=6e7)
    assert outcome.subsets[0].members == (0, 1, 2) and outcome.proven_orders["and"] < 3
    monkeypatch.setattr(policy, "TALL", 1000)
    assert search(task, budget=6e7).subsets[0].members != (0, 1, 2)


def test_one_threshold_stands_for_its_column_and_rare_conditions_for_nothing():
    random = np.random.default_rng(0)
    values = random.random((3, 5000))
    columns = np.array([own > cut for own in values for cut in (0.3, 0.5, 0.7, 0.98)])
    with closing(SearchRun(Task(pack(columns), random.normal(size=5000)), None, 1, 0, None)) as run:
        assert independent_conditions(run.sample, 0.25).tolist() == [1, 5, 9]


def test_a_frugal_search_leaves_noise_early_and_still_finds_a_long_parity():
    noise, _ = noisy_parity(1000, 30, 3, 0.5)
    thorough, frugal = (search(replace(noise, frugal=f), budget=1e9) for f in (False, True))
    assert frugal.work < thorough.work / 2
    task, members = noisy_parity(1000, 30, 15, 0.15)
    assert search(replace(task, frugal=True), budget=1e9).subsets[0].members == members


def test_random_draws_follow_the_seed_and_not_the_costs(monkeypatch):
    task, drawn, draw = noisy_parity(1000, 60, 3, 0.5)[0], {}, parity_decoding.DecodingShard._draw

    def record(shard, n_words):
        bits, signs = draw(shard, n_words)
        drawn.setdefault("first", signs.tobytes())
        return bits, signs

    def first_draw(seed):
        return search(task, budget=2e8, seed=seed).work, drawn.pop("first")

    monkeypatch.setattr(parity_decoding.DecodingShard, "_draw", record)
    (work, rows), (_, other_rows) = first_draw(0), first_draw(1)
    monkeypatch.setattr(costs, "RANKING", 2 * costs.RANKING)
    later_work, same_rows = first_draw(0)
    assert later_work != work and same_rows == rows != other_rows


def test_a_frugal_search_still_proves_up_to_an_order_limit():
    task, _ = noisy_parity(1000, 60, 3, 0.5)
    assert search(replace(task, frugal=True, max_order=4), budget=3e8).exact


def test_progress_is_told_by_type():
    random = np.random.default_rng(0)
    columns = random.random((80, 2000)) < 0.5
    y = columns[:2].all(axis=0) ^ (random.random(2000) < 0.01)
    seen = []
    outcome = search(
        Task(pack(columns), y - y.mean(), negation=True), budget=1e8, watch=seen.append
    )
    last = seen[-1]
    assert last.by_type["and"].finished and last.by_type["or"].finished
    assert last.by_type["xor"] == (outcome.proven_orders["xor"], False, last.bound)
    assert last.bound > last.best and last.ruled_out < 0.01  # though most formulas are ANDs
