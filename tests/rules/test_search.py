"""The searches for checklists and ORs of ANDs, past the orders that can be proven."""

from dataclasses import replace

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.search import search
from corrviz.search.rules.rule import or_of_ands, simplest
from corrviz.search.task import RowLists, Subset, Task
from tests.rules.brute_force import subset_truth

FIVE = ("or", "and", "xor", "m_of_n", "or_of_ands")
BUDGET = 4e8
X = np.random.default_rng(0).random((30, 2000)) < 0.5
PLANTED = {
    "at least 5 of 10": ("m_of_n", 10, X[:10].sum(axis=0) >= 5),
    "exactly 2 of 6": ("m_of_n", 6, X[:6].sum(axis=0) == 2),
    "three ANDs": ("or_of_ands", 8, X[0] & X[1] | X[2] & ~X[3] & X[4] | ~X[0] & X[5] & X[6]),
    "an OR": ("or", 3, X[0] | X[1] | X[2]),
    "an AND": ("and", 3, X[0] & X[1] & X[2]),
    "an XOR": ("xor", 2, X[0] ^ X[1]),
}


def task_for(truth, noise=1.0, **options):
    y = truth + noise * np.random.default_rng(1).normal(0, 0.5, len(truth))
    return Task(
        pack(X), y - y.mean(), **{"types": FIVE, "negation": True, "keep": "by_order"} | options
    )


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_formula_is_found_from_real_weights_as_its_simplest_type(name):
    type, order, truth = PLANTED[name]
    outcome = search(task_for(truth, types=FIVE[3:]), budget=BUDGET)
    same = [s for s in outcome.subsets if len(set(subset_truth(X, s) ^ truth)) == 1]
    assert [(subset.type, len(subset.members)) for subset in same] == [(type, order)]
    assert not outcome.exact and outcome.stopped == "budget" and outcome.proven == 0
    assert set(outcome.proven_orders) == set(FIVE[3:]) and outcome.work < 1.1 * BUDGET


def test_at_most_stands_in_for_negation():
    task = task_for(X[:5].sum(axis=0) <= 2, 0, types=("m_of_n",), negation=False, keep="distinct")
    [best] = search(replace(task, direction="positive"), budget=BUDGET).subsets
    assert (best.members, best.counts) == ((0, 1, 2, 3, 4), (0, 2)) and best.value > 0
    [best] = search(task, budget=BUDGET).subsets
    assert best.counts == (0, 2) and best.value > 0


def rule_truth(rule):
    members, negated = np.divmod(rule.literals, 2)
    return subset_truth(X, Subset(rule.type, members, negated, 0, rule.counts, rule.groups))


@pytest.mark.parametrize(
    ("terms", "checklists", "expected"),
    [
        ([(0, 3), (1, 2)], False, ("xor", 2, None)),
        ([(0,), (1, 2)], False, ("or", 2, None)),
        ([(0, 2, 4), (0, 2, 5)], False, ("and", 2, None)),
        ([(0, 2), (0, 4), (2, 4)], True, ("m_of_n", 3, (2, 3))),
        ([(0, 2), (0, 4), (2, 4)], False, ("or_of_ands", 6, None)),
        ([(0, 2), (1, 4)], True, ("or_of_ands", 4, None)),
    ],
)
def test_an_or_of_ands_that_a_flat_formula_can_say(terms, checklists, expected):
    rule = or_of_ands(terms)
    flat = simplest(rule, checklists=checklists)
    assert (flat.type, len(flat.literals), flat.counts) == expected
    assert (rule_truth(flat) == rule_truth(rule)).all()


def test_threads_and_a_watcher_change_nothing():
    task, seen = task_for(PLANTED["three ANDs"][2]), []

    def watch(status):
        seen.append((status.work, set(status.by_type), status.subsets(), status.tree()))

    alone = search(task, budget=BUDGET)
    assert search(task, budget=BUDGET, n_jobs=3, watch=watch) == alone
    works, types, subsets, _ = zip(*seen, strict=True)
    assert list(works) == sorted(works) and subsets[-1] == alone.subsets
    assert all(listed == set(FIVE) for listed in types)


def test_a_watcher_hears_only_of_the_types_asked_for_and_of_no_early_proof(monkeypatch):
    monkeypatch.setattr("corrviz.search.run._WATCH_SECONDS", 0)
    task, seen = task_for(PLANTED["an AND"][2], types=("m_of_n",)), []
    search(task, budget=1e8, watch=seen.append)
    assert {"Growing promising ANDs and ORs", "Growing checklists"} <= {x.stage for x in seen}
    for status in seen:
        assert list(status.by_type) == ["m_of_n"] and status.ruled_out == 0
        assert status.bound == pytest.approx(np.abs(task.weights).sum())


@pytest.mark.thorough
def test_a_long_list_is_merged_in_portions_and_loses_nothing():
    task = task_for(X[0], types=("m_of_n",), keep="distinct", max_order=4, top=5000)
    task = replace(task, bits=pack(X[:9]))
    everything = search(task, budget=None).subsets
    assert 300 < len(everything) < 5000
    assert search(replace(task, top=300), budget=None).subsets == everything[:300]


def test_a_watcher_can_stop_a_search_that_has_no_budget():
    task = task_for(PLANTED["three ANDs"][2], types=("or_of_ands",), max_order=12)
    outcome = search(
        replace(task, bits=pack(X[:8])),
        budget=None,
        watch=lambda status: "ORs of ANDs" in status.stage,
    )
    assert outcome.stopped == "caller" and not outcome.exact and outcome.subsets


def test_a_perfect_formula_is_proven_once_all_shorter_ones_are_tried():
    task = replace(
        task_for(X[:4].sum(axis=0) >= 2, 0, types=("m_of_n",), keep="all"), bits=pack(X[:12])
    )
    outcome = search(task, budget=None)
    assert outcome.exact and outcome.proven == 1 and outcome.subsets[0].counts == (2, 4)


@pytest.mark.parametrize("n_rare", [40, 400])
def test_rare_conditions_can_be_members(n_rare):
    rare = np.random.default_rng(2).random((n_rare, X.shape[1])) < 0.04
    truth = X[0] & rare[-1] | X[1] & rare[7]
    lists = RowLists(np.append(0, rare.sum(axis=1).cumsum()), np.nonzero(rare)[1].astype(np.int32))
    task = task_for(truth, 0, types=("or_of_ands",), rare=lists, keep="distinct")
    outcome = search(task, budget=2 * BUDGET)
    assert outcome.subsets[0].members == (0, len(X) + n_rare - 1, 1, len(X) + 7)
    assert outcome.stopped == ("budget" if n_rare == 40 else "scope")


@pytest.mark.parametrize("n_conditions", [1, 2, 3])
@pytest.mark.parametrize("keep", ["all", "distinct", "by_order"])
def test_hardly_any_conditions_or_no_signal(n_conditions, keep):
    task = replace(task_for(X[0], keep=keep, top=5), bits=pack(X[:n_conditions]))
    assert search(task, budget=1e8).subsets[0].members[0] == 0
    flat = search(replace(task, weights=np.zeros(X.shape[1])), budget=1e8)
    assert all(subset.value == 0 for subset in flat.subsets)
