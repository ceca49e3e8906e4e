"""The default selection: each finding is true as it reads."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from corrviz import CorrelationFeatures, discover, load_sample, read_table
from corrviz.formula import Formula

INPUTS = Path(__file__).parents[1] / "inputs"
QUICK = {"budget": 3e8, "n_jobs": 1}


def texts(found):
    return [str(finding.formula) for finding in found]


def outcome_of(found):
    target, positive = found.table[found.target].to_numpy(), found[0].positive
    return 1.0 * (target if positive is None else target == positive)


def rows_of(formula, found):
    parts = found.features.encoder.evaluate(formula.conditions, found.table)
    return {"and": parts.all(axis=0), "or": parts.any(axis=0), "xor": parts.sum(axis=0) % 2 == 1}[
        formula.type
    ]


@cache
def searched(name):
    table = load_sample(name)
    return discover(table, table.columns[-1], **QUICK)


def segment(seed, n=5000):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "city": random.choice([f"c{at:02}" for at in range(30)], n),
            "age": random.integers(18, 80, n),
            "income": random.lognormal(10, 0.5, n).round(),
        }
    )
    cities = sorted(random.choice(table.city.unique(), 5, replace=False))
    inside = table.city.isin(cities) & (table.age > 30) & (table.age <= 50)
    return table.assign(y=random.random(n) < np.where(inside, 0.7, 0.1)), cities


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["telco_churn", "pima", "chess", "voting"])
def test_each_finding_holds_alone_and_adds_in_the_same_direction(name):
    found = searched(name)
    y = outcome_of(found)
    truths = np.array([rows_of(finding.formula, found) for finding in found])
    assert len(found) > 1
    for finding, truth in zip(found, truths, strict=True):
        assert finding.significant and (finding is found[0] or finding.adds * finding.effect > 0)
        if not finding.hidden_by:
            assert finding.effect == pytest.approx(y[truth].mean() - y[~truth].mean())
            assert fisher_exact(pd.crosstab(truth, y)).pvalue <= finding.p_adjusted + 1e-300


@pytest.mark.parametrize("name", ["telco_churn", "pima", "chess"])
def test_each_condition_of_the_first_raises_the_correlation_and_matters_where_it_decides(name):
    found = searched(name)
    y, formula = outcome_of(found), found[0].formula
    type, conditions, truth = formula.type, formula.conditions, rows_of(formula, found)
    assert formula.order > 1
    for at in range(len(conditions)):
        rest = rows_of(Formula(type, conditions[:at] + conditions[at + 1 :]), found)
        assert abs(np.corrcoef(rest, y)[0, 1]) < abs(np.corrcoef(truth, y)[0, 1])
        decided = rest == (type == "and")
        assert fisher_exact(pd.crosstab(truth[decided], y[decided])).pvalue < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_set_of_cities_and_a_range_of_ages_are_one_condition_each(seed):
    table, cities = segment(seed)
    found = discover(table, "y", **QUICK)
    assert texts(found) == [f"city in {{{', '.join(cities)}}} AND 30 < age <= 50"]
    assert found[0].formula.order == 2
    assert found.warnings == []


def test_a_range_of_dates_and_the_rows_outside_a_range():
    days = pd.date_range("2024-01-01", "2024-12-31")
    summer = (days > "2024-06-01") & (days <= "2024-09-01")
    table = pd.DataFrame({"day": days, "other": np.arange(366) % 7 == 0, "y": summer})
    [finding] = discover(table, "y", **QUICK)
    assert (finding.formula.conditions[0].test, finding.n_true) == ("between", summer.sum())
    found = discover(table.assign(y=~summer | table.other), "y", **QUICK)
    assert (len(found), found[0].formula.order, abs(found[0].score)) == (1, 2, 1)


def test_the_score_only_sets_the_score_shown():
    table = load_sample("pima")
    lists = [discover(table, "class", score=s, **QUICK) for s in ("phi", "coefficient")]
    assert texts(lists[0]) == texts(lists[1]) == texts(searched("pima"))
    assert lists[0][0].score == pytest.approx(lists[1][0].phi)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        {"types": ["and"], "direction": "positive"},
        {"types": ["or"], "negation": False, "direction": "negative"},
        {"max_order": 1, "min_support": 0.3},
        {"encoding": {"age": "cuts:25,55"}},
    ],
    ids=str,
)
def test_growing_keeps_to_the_options(options):
    found = discover(segment(0)[0], "y", **options, **QUICK)
    sign = {"positive": 1, "negative": -1}.get(options.get("direction"))
    assert found[0].significant
    for finding in found:
        formula = finding.formula
        assert formula.type in options.get("types", [formula.type])
        assert formula.order <= options.get("max_order", 99)
        assert min(finding.support, 1 - finding.support) >= options.get("min_support", 0)
        assert sign in (None, np.sign(finding.score))
        assert options.get("negation", True) or not any(c.negated for c in formula.conditions)
        ends = {end for c in formula.conditions if c.column == "age" for end in c.values}
        assert "encoding" not in options or ends <= {25, 55}


def test_fifty_levels_of_noise_make_no_significant_set():
    alarms = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        table = pd.DataFrame({"code": random.choice([f"k{at}" for at in range(50)], 1000)})
        table = table.assign(x=random.normal(size=1000), y=random.random(1000) < 0.3)
        alarms += discover(table, "y", budget=1e6, n_jobs=1)[0].significant
    assert alarms <= 1


def test_special_values_ordered_labels_and_codes_read_as_people_say_them():
    def first(table):
        return discover(table, table.columns[-1], **QUICK)[0]

    special = first(read_table(INPUTS / "special_codes.csv"))
    assert (str(special.formula), special.n_true) == ("months = -8", 20)
    assert str(first(read_table(INPUTS / "number_ranges.csv")).formula) == "score_band >= 700-704"
    sizes = pd.Categorical(["S", "M", "L", "XL"] * 25, ["S", "M", "L", "XL"], ordered=True)
    assert str(first(pd.DataFrame({"size": sizes, "y": sizes > "M"})).formula) == "size >= L"
    codes = np.arange(700) % 7 + 1
    assert str(first(pd.DataFrame({"code": codes, "y": codes == 4})).formula) == "code = 4"


def test_features_for_a_pipeline_stay_diverse():
    table = load_sample("heart_statlog")
    step = CorrelationFeatures(budget=1e7).fit(table.iloc[:, :-1], table.iloc[:, -1])
    assert step.discovery_.options.selects.name == "diverse"
