"""Each kernel's best literals against the same jobs worked out on plain Booleans."""

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.search.rules.checklists import ChecklistProver
from corrviz.search.rules.covering import gap_after
from corrviz.search.rules.rule_sets import RuleSetProver
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.run import SearchRun
from corrviz.search.task import Task
from tests.rules import brute_force as slow

N_COLUMNS = 6


def setup(n_rows, is_even):
    random = np.random.default_rng(n_rows)
    columns = random.random((N_COLUMNS, n_rows)) < 0.5
    weights = random.choice([-2, 3], n_rows) if is_even else random.integers(-999, 999, n_rows)
    mass = np.ones(n_rows, int) if is_even else random.integers(1, 9, n_rows)
    task = Task(
        pack(columns), weights * 1.0, negation=True, sample_weight=mass * 1.0, min_support=0.1
    )
    return RuleScorer(SearchRun(task, None, 1, 0, None)), columns, weights, mass


def pairs(literals):
    return [divmod(literal, 2) for literal in literals]


def check(run, keys, literals, truths, weights, mass):
    """`truths` is by literal; `keys` and `literals` are by question and sign."""
    allowed = {x: t for x, t in truths.items() if min(mass @ t, mass @ ~t) >= 0.1 * mass.sum()}
    scores = (lambda t: slow.value(t, weights), lambda t: slow.signed_phi_squared(t, weights, mass))
    units = run.unit, 1 / run.phi_ceiling
    for question, is_negative in np.ndindex(2, 2):
        every = {x: scores[question](truth) for x, truth in allowed.items()}
        sizes = {x: abs(score) for x, score in every.items() if (score < 0) == is_negative}
        key = keys[question, is_negative]
        if sizes:
            assert key * units[question] == pytest.approx(max(sizes.values()))
            assert sizes[literals[question, is_negative]] == pytest.approx(max(sizes.values()))
        else:
            assert key == -1


SIZES = [(63, True), (64, False), (65, True), (700, True), (700, False)]


@pytest.mark.parametrize(("n_rows", "is_even"), SIZES)
@pytest.mark.parametrize("members", [(), (3,), (0, 5, 11)])
def test_the_best_addition_to_a_checklist(n_rows, is_even, members):
    scorer, columns, weights, mass = setup(n_rows, is_even)
    n = len(members) + 1
    scan = ChecklistProver(scorer, 1).scan(n, scorer.choices(0, exact=True))
    best = scan.at_once(scorer.run, [(members, 1)])
    new = [x for x in range(2, 2 * N_COLUMNS) if x not in members and x ^ 1 not in members]
    windows = [(m, n) for m in range(1, n + 1)] + [(m, m) for m in range(1, n)]
    for slot, window in enumerate(windows):
        truths = {x: slow.checklist_truth(columns, pairs([*members, x]), *window) for x in new}
        check(scorer.run, best.keys[0, slot], best.literals[0, slot], truths, weights, mass)


@pytest.mark.parametrize(("n_rows", "is_even"), SIZES)
@pytest.mark.parametrize("terms", [[()], [(1, 4), ()], [(0,), (3, 5, 6), (2, 9)]])
def test_the_best_addition_to_an_or_of_ands(n_rows, is_even, terms):
    scorer, columns, weights, mass = setup(n_rows, is_even)
    *finished, last = terms
    scan = RuleSetProver(scorer, 1).scan(0, scorer.choices(0, exact=True))
    best = scan.at_once(scorer.run, [(gap_after(finished, last), 1)])
    truths = {
        x: slow.or_of_ands_truth(columns, [pairs(term) for term in (*finished, (*last, x))])
        for x in range(2, 2 * N_COLUMNS)
    }
    check(scorer.run, best.keys[0, 0], best.literals[0, 0], truths, weights, mass)
