"""A table of counts gives what the table with each row repeated gives."""

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, assess, col, discover
from corrviz.discovery.problem import prepare
from corrviz.options import Options
from corrviz.questions import sampling

QUICK = {"budget": None, "max_order": 2, "top": 3, "n_jobs": 1}
DESIGNS = [
    {},
    {"adjust_for": ["kind"]},
    {"adjust_for": ["size", "kind"]},
    {"treatment": "arm"},
    {"duration": "time"},
]


@pytest.fixture
def berkeley():
    """Admissions to six departments in 1973 (Bickel, Hammel and O'Connell 1975)."""
    cells = pd.MultiIndex.from_product(
        [list("ABCDEF"), ["male", "female"], ["yes", "no"]], names=["dept", "sex", "admitted"]
    )
    n = [512, 313, 89, 19, 353, 207, 17, 8, 120, 205, 202, 391]
    n += [138, 279, 131, 244, 53, 138, 94, 299, 22, 351, 24, 317]
    return cells.to_frame(index=False).assign(n=n)


def expanded(table):
    return table.loc[table.index.repeat(table.n)].drop(columns="n")


def assert_same(counted, plain):
    ours, theirs = counted.to_frame(), plain.to_frame()
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6, atol=1e-9)
    assert np.log(ours.p_adjusted).tolist() == pytest.approx(np.log(theirs.p_adjusted).tolist())
    assert counted.n_rows == plain.n_rows


def test_berkeleys_counts_give_the_expanded_result_and_its_weights_offer_them(berkeley):
    found = discover(berkeley, "admitted", counts="n", **QUICK)
    assert_same(found, discover(expanded(berkeley), "admitted", **QUICK))
    assert found[0].p_adjusted < 1e-120 and len(found.rows) == 24
    weighted = discover(berkeley, "admitted", weights="n", **QUICK)
    assert not weighted[0].significant and "counts='n'" in weighted.notes[0]


def test_berkeleys_sex_effect_is_lost_within_departments(berkeley):
    crude = assess(berkeley, "admitted", col("sex") == "male", counts="n")[0]
    assert crude.effect == pytest.approx(0.1416, abs=1e-4) and crude.p_adjusted < 1e-20
    within = discover(berkeley, "admitted", counts="n", adjust_for="dept", **QUICK)[0]
    assert within.formula.columns == ["sex"] and not within.significant
    assert within.effect_low < 0 < within.effect_high


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(20))  # every design, with and without weights and groups
def test_counts_equal_the_expanded_table(seed):
    random, n = np.random.default_rng(seed), 150
    table = pd.DataFrame(
        {
            "a": random.random(n) < 0.5,
            "size": random.lognormal(size=n).round(2),
            "price": random.normal(50, 10, n).round(1),
            "kind": random.choice(list("pqrs"), n),
            "arm": random.random(n) < 0.4,
            "time": random.integers(30, size=n),
            "n": random.geometric(0.25, n) - 1,
        }
    )
    options = DESIGNS[seed % 5] | QUICK
    y = random.normal(size=n) + 2 * (table.a & (table.price > 45)) * (1 + table.arm)
    table["y"] = y if seed % 3 == 0 and "duration" not in options else y > 1
    if seed // 5 % 2:
        table["w"], options["weights"] = random.uniform(0.5, 2, n), "w"
    if seed // 10:
        table["g"], options["groups"] = random.integers(60, size=n), "g"
    assert_same(
        discover(table, "y", counts="n", **options), discover(expanded(table), "y", **options)
    )


def test_billions_of_cases_are_tested_without_being_laid_out(berkeley):
    table = berkeley.assign(n=berkeley.n * 10**6)
    found = discover(table, "admitted", counts="n", adjust_for="dept", **QUICK)
    assert found.n_rows == 4526 * 10**6 and found[0].significant
    with pytest.raises(CorrvizError, match="holdout cannot draw from counts"):
        discover(table, "admitted", counts="n", holdout=0.3)


@pytest.mark.thorough
@pytest.mark.parametrize("scale", [0.02, 1])
def test_a_shuffle_deals_out_single_cases(berkeley, scale):
    table = berkeley.assign(n=np.ceil(berkeley.n * scale), y=np.arange(24) % 12 * 1.0)
    problem = prepare(table.drop(columns="admitted"), "y", Options(counts="n"))
    random, cases, means = np.random.default_rng(0), expanded(table), []
    for _ in range(150):
        shuffled = problem.shuffled(random)
        question, men = shuffled.questions[0], (shuffled.table.sex == "male").to_numpy()
        assert np.bincount(shuffled.rows, question.counts).tolist() == table.n.tolist()
        assert question.overall == pytest.approx(cases.y.mean())
        means.append(question.measure(men, "balanced").rate_true)
    n_men = (cases.sex == "male").sum()
    spread = cases.y.std() * np.sqrt(1 / n_men - 1 / len(cases))
    assert np.std(means) == pytest.approx(spread, rel=0.2)  # over three standard errors


def test_holdouts_and_resamples_draw_single_cases(berkeley):
    checks = {"holdout": 0.25, "bootstrap": 3, "permutations": 19}
    found = discover(berkeley, "admitted", counts="n", **checks, **QUICK)
    first = found[0]
    assert found.n_rows == 3394 and first.holdout_p < 1e-20 and first.stability == 1
    assert 0.08 < first.holdout_high - first.holdout_low < 0.14 and found.chance_level < 0.07
    (question,) = prepare(berkeley, "admitted", Options(counts="n")).questions
    drawn = question.take(*sampling.resample(question, np.random.default_rng(0)))
    assert (drawn.n_rows, drawn.weight.sum()) == pytest.approx((0.632 * 4526, 4526), rel=0.05)
