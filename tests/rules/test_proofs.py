"""What the search calls proven is what brute force finds, under every option."""

from itertools import product

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.search import search
from corrviz.search.rules.prover import RuleProver
from corrviz.search.task import Task
from tests.rules import brute_force as slow

MAX_ORDER = 4
SIGNS = {"both": abs, "positive": lambda x: x, "negative": lambda x: -x}
CASES = list(product(slow.EVERY, [False, True], SIGNS))


@pytest.fixture(params=["with the local search", "by enumeration alone"], autouse=True)
def _method(request, monkeypatch):
    if request.param == "by enumeration alone":  # or a gap in the enumeration could go unseen
        monkeypatch.setattr(RuleProver, "explore", lambda *_: None)


class Case:
    def __init__(self, type, negation, direction, keep):
        seed = CASES.index((type, negation, direction)) + 100 * len(keep)
        random = np.random.default_rng(seed)
        n_rows, self.phi = int(random.choice([40, 130])), bool(random.integers(2))
        self.type, self.negation, self.sign = type, negation, SIGNS[direction]
        self.columns = random.random((4 if negation else 5, n_rows)) < random.uniform(0.3, 0.6)
        self.mass, y = random.integers(1, 4, n_rows), random.integers(-50, 50, n_rows)
        self.weights = self.mass * (y * self.mass.sum() - self.mass @ y if self.phi else y)
        self.min_support = float(random.choice([0, 0.2]))
        self.task = Task(
            pack(self.columns),
            self.weights * 1.0,
            types=(type,),
            top=12,
            max_order=MAX_ORDER,
            direction=direction,
            negation=negation,
            keep=keep,
            sample_weight=self.mass * 1.0,
            phi=self.phi,
            min_support=self.min_support,
        )
        self.outcome = search(self.task, budget=None)

    def value(self, truth):
        if not self.phi:
            return slow.value(truth, self.weights)
        square = slow.signed_phi_squared(truth, self.weights, self.mass)
        return np.sign(square) * abs(square) ** 0.5

    def is_allowed(self, truth):
        smaller = min(self.mass @ truth, self.mass @ ~truth)
        return smaller >= self.min_support * self.mass.sum() and self.sign(self.value(truth)) > 0

    def every(self, order):
        truths = {t.tobytes(): t for t in slow.EVERY[self.type](self.columns, order, self.negation)}
        return [truth for truth in truths.values() if self.is_allowed(truth)]

    def checked_truths(self):
        assert self.outcome.exact and self.outcome.proven == len(self.outcome.subsets)
        truths = [slow.subset_truth(self.columns, subset) for subset in self.outcome.subsets]
        for subset, truth in zip(self.outcome.subsets, truths, strict=True):
            assert subset.value == pytest.approx(self.value(truth))
            assert (subset.truth(self.task.bits, len(truth)) == truth).all()
            assert len(subset.members) <= MAX_ORDER and self.is_allowed(truth)
            assert self.negation or not any(subset.negated)
        return truths


def same_rows(truth):
    return (truth ^ truth[0]).tobytes()


@pytest.mark.parametrize(("type", "negation", "direction"), CASES)
def test_by_order_has_the_best_up_to_each_order_on_both_measures(type, negation, direction):
    case = Case(type, negation, direction, "by_order")
    found = list(zip(case.outcome.subsets, case.checked_truths(), strict=True))
    assert len({same_rows(truth) for _, truth in found}) == len(found)
    measures = [case.value]
    if direction == "both":  # otherwise phi's sign can differ from that of an uncentred value
        measures.append(lambda truth: slow.signed_phi_squared(truth, case.weights, case.mass))
    every = []
    for order in range(1, MAX_ORDER + 1):
        every += [truth for truth in case.every(order) if truth.any() and not truth.all()]
        mine = [truth for subset, truth in found if len(subset.members) <= order]
        for measure in measures[: 1 if order == 1 else 2]:
            best, got = (max((abs(measure(t)) for t in x), default=0) for x in (every, mine))
            assert got == pytest.approx(best)


@pytest.mark.parametrize(("type", "negation", "direction"), CASES)
def test_all_misses_no_set_of_rows_that_beats_its_last(type, negation, direction):
    case = Case(type, negation, direction, "all")
    listed = {same_rows(truth) for truth in case.checked_truths()}
    sizes = [abs(subset.value) for subset in case.outcome.subsets]
    assert sizes == sorted(sizes, reverse=True) and len(set(case.outcome.subsets)) == len(sizes)
    last = sizes[-1] * (1 + 1e-9) if len(sizes) == 12 else 0
    for order in range(1, MAX_ORDER + 1):
        better = [truth for truth in case.every(order) if abs(case.value(truth)) > last]
        assert {same_rows(truth) for truth in better} <= listed


@pytest.mark.parametrize(("type", "negation", "direction"), CASES)
def test_distinct_lists_each_record_once_and_no_idle_condition(type, negation, direction):
    case = Case(type, negation, direction, "distinct")
    truths = case.checked_truths()
    listed = {same_rows(truth): s for truth, s in zip(truths, case.outcome.subsets, strict=True)}
    assert len(listed) == len(truths)
    # A formula that beats all shorter ones has no idle condition, so it is listed if it ranks.
    record, last = 0, abs(case.outcome.subsets[-1].value) if len(truths) == 12 else 0
    for order in range(1, MAX_ORDER + 1):
        sizes = {
            same_rows(t): abs(case.value(t)) for t in case.every(order) if 0 < t.sum() < len(t)
        }
        for rows, size in sizes.items():
            if size > max(record, last) * (1 + 1e-9):
                assert len(listed[rows].members) == order
        record = max([record, *sizes.values()])
    for subset in (s for s in case.outcome.subsets if s.type == "m_of_n" and s.counts[0]):
        literals = list(zip(subset.members, subset.negated, strict=True))
        for dropped in literals:
            rest = [literal for literal in literals if literal != dropped]
            truth = slow.checklist_truth(case.columns, rest, *subset.counts)
            assert not case.is_allowed(truth) or abs(case.value(truth)) < abs(subset.value)
