"""Results that the papers, other tools or a planted formula fix in advance."""

import numpy as np
import pandas as pd
import pytest

from corrviz import discover, load_sample
from corrviz.tables.samples import noisy_parity, planted_or
from tests.discovery.tables import QUICK, coins, flipped

DIAGNOSIS = "OVERALL_DIAGNOSIS"
SPECT_OR = ["F7", "F10", "F13", "F16", "F17", "F20", "F21", "F22"]


def spect(**options):
    return discover(load_sample("spect"), DIAGNOSIS, negation=False, **options)


def test_spect_has_the_papers_or_of_eight_and_fifteen_supersets_tie():
    distinct = spect(types=["or"], score="coefficient", selection="distinct")
    assert distinct.exact
    assert distinct.findings[0].formula.columns == SPECT_OR
    assert distinct.findings[0].score == 201 / 267 > distinct.findings[1].score
    tied = spect(types=["or"], score="coefficient", selection="all", top=17).findings
    assert [finding.score == 201 / 267 for finding in tied] == [True] * 16 + [False]
    assert all(set(finding.formula.columns) >= set(SPECT_OR) for finding in tied[:16])


def test_spects_best_balanced_or_has_six_and_diverse_prefers_fewer():
    best = spect(types=["or"], selection="distinct").findings[0]
    assert best.formula.columns == ["F11", "F13", "F16", "F17", "F18", "F21"]
    assert best.score == pytest.approx(182 / 212 - 13 / 55)
    assert (best.n_true, best.rate_true) == (195, pytest.approx(182 / 195))
    assert spect(types=["or"]).findings[0].formula.order < 6


@pytest.mark.parametrize("engine", ["auto", "paper"])
def test_spects_best_parity_is_the_empty_one(engine):
    best = spect(types=["xor"], score="coefficient", selection="all", top=1, engine=engine)
    assert (best.findings[0].formula.order, best.findings[0].score) == (0, -157 / 267)


@pytest.mark.parametrize(("order", "wracc"), [(3, 0.155771), (4, 0.157078), (5, 0.157241)])
def test_chess_ands_match_pysubgroup_and_pyfim(order, wracc):
    options = {"selection": "all", "negation": False, "direction": "positive"}
    found = discover(
        load_sample("chess"), "class", positive="won", types=["and"], max_order=order, **options
    )
    assert found.exact
    assert found.findings[0].score * 1669 * 1527 / 3196**2 == pytest.approx(wracc, abs=5e-7)


@pytest.mark.thorough
@pytest.mark.parametrize(("top", "nodes"), [(1, 209), (1000, 2010)])
def test_chess_takes_the_published_nodes_and_both_engines_agree(top, nodes):
    options = {"types": ["xor"], "score": "coefficient", "encoding": "paper", "top": top}
    paper = discover(load_sample("chess"), "class", engine="paper", **options)
    tuned = discover(load_sample("chess"), "class", selection="all", negation=False, **options)
    assert (paper.nodes, paper.exact, tuned.exact) == (nodes, True, True)
    assert list(paper.to_frame().score.abs()) == list(tuned.to_frame().score.abs())


def only_finding(found):
    assert [finding.significant for finding in found.findings] == [True]
    return found.findings[0].formula


def test_a_planted_or_of_eight_is_the_only_finding():
    table = planted_or(seed=1)
    formula = only_finding(discover(table, "y", budget=QUICK))
    assert (formula.type, formula.columns) == ("or", table.attrs["planted"])
    assert not any(condition.negated for condition in formula.conditions)


def test_a_planted_and_of_four_is_the_only_finding():
    table, random = coins(2000, 30)
    table["y"] = flipped(table.c3 & table.c7 & table.c8 & (1 - table.c20), 0.1, random)
    formula = only_finding(discover(table, "y", budget=QUICK))
    assert str(formula) == "c3 AND c7 AND c8 AND NOT c20"


@pytest.mark.thorough
@pytest.mark.parametrize(("n_columns", "order"), [(30, 3), (100, 20), (1000, 4)])
def test_a_planted_xor_is_the_first_finding(n_columns, order):
    table = noisy_parity(2000, n_columns, order=order)
    formula = discover(table, "y", top=1, budget=6e9).findings[0].formula
    assert (formula.type, formula.columns) == ("xor", table.attrs["planted"])


def test_two_planted_formulas_are_the_first_two_findings():
    table, random = coins(3000, 20)
    odds = 2.5 * (table.c1 ^ table.c2 ^ table.c3) + 2.5 * (table.c10 & table.c11) - 2
    table["y"] = odds + random.logistic(size=3000) > 0
    found = discover(table, "y", budget=QUICK)
    assert set(found.to_frame().formula) == {"c1 XOR c2 XOR c3", "c10 AND c11"}
    assert "nothing more is significant" in found.notes[-1]


def test_a_long_xor_gives_way_to_a_short_rule_that_is_nearly_as_good():
    table, random = coins(4000, 2)
    table[["r1", "r2", "r3"]] = (random.random((4000, 3)) < 0.004).astype(int)
    table["y"] = table.c0 ^ table.r1 ^ table.r2 ^ table.r3
    for selection in ("standalone", "diverse"):
        assert str(discover(table, "y", selection=selection)[0].formula) == "c0 OR r1 OR r2 OR r3"
    assert discover(table, "y", selection="distinct").findings[0].formula.order == 4


def test_copies_and_opposites_give_one_finding_and_a_constant_is_left_out():
    a, random = coins(400, 1)
    table = pd.DataFrame({"a": a.c0, "b": a.c0, "c": 1 - a.c0, "d": 1})
    table["y"] = flipped(table.a, 0.1, random)
    for selection in ("diverse", "distinct"):
        found = discover(table, "y", selection=selection)
        assert list(found.to_frame().formula) == ["a"]
        assert "'d' is left out: it is constant" in found.warnings[0]


@pytest.mark.parametrize("seed", range(3))
def test_five_positives_do_not_let_a_near_constant_formula_win(seed):
    table, random = coins(500, 15, seed)
    table["y"] = random.permutation(500) < 5
    found = discover(table, "y", budget=QUICK)
    assert 0.05 < found.findings[0].support < 0.95
    assert not found.findings[0].significant


@pytest.mark.parametrize("decimals", [0, 3])
def test_a_threshold_between_the_quantiles_is_found_as_such(decimals):
    table, random = coins(1000, 5)
    table["age"] = random.uniform(18, 90, 1000).round(decimals)
    table["y"] = table.age > 40
    found = discover(table, "y")
    assert list(found.to_frame().formula) == ["age > 40"]
    assert np.array_equal(found.features.transform(table).feature_1, table.y)


def test_an_interval_and_a_date_are_found_with_their_own_cuts():
    random = np.random.default_rng(0)
    days = pd.to_timedelta(random.integers(-200, 200, 4000), "D")
    table = pd.DataFrame(
        {"age": random.integers(18, 90, 4000), "signup": pd.Timestamp("2024-03") + days}
    )
    table.loc[7, "signup"] = pd.NaT
    table["y"] = (table.age > 31) & (table.age <= 57) & (table.signup > "2024-03-01")
    formulas = list(discover(table, "y", budget=QUICK).to_frame().formula)
    assert formulas == ["31 < age <= 57 AND signup after 2024-03-01"]


def test_noise_stops_at_the_budget_with_nothing_significant():
    table, random = coins(1000, 60)
    table["y"] = random.random(1000) < 0.5
    for selection in ("diverse", "distinct"):
        found = discover(table, "y", selection=selection, budget=QUICK)
        assert not found.exact and "up to order" in found.proof
        assert not any(finding.significant or finding.proven for finding in found.findings)
        assert "No finding is significant" in found.warnings[0]


@pytest.mark.thorough
def test_churn_findings_are_short_and_not_variations_of_one_rule():
    table = load_sample("telco_churn")
    found = discover(table, "churn", budget=10 * QUICK)
    assert found[0].kind == "summary" and {each.kind for each in found[1:]} == {"column"}
    columns = {each.formula.columns[0]: each for each in found[1:]}
    assert len(columns) == 9 and columns.keys() >= {"contract", "tenure", "internet_service"}
    rates = [step.rate for step in columns["tenure"].steps]
    assert len(rates) > 2 and rates == sorted(rates, reverse=True)
    assert all(finding.significant and finding.formula.order <= 4 for finding in found.findings)
    correlations = found.features.transform(table).iloc[:, 1:].corr().abs().to_numpy()
    assert np.triu(correlations, 1).max() < 0.85
