"""The default selection tells a combination from effects that only add up."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.separate_effects import ACTING, PLANTED, TARGETS, planted, separate
from corrviz import CorrvizError, assess, discover, load_analysis, load_features, load_sample
from tests.discovery.tables import coins

QUICK = {"budget": 1e8, "n_jobs": 1}


def of_kind(found, kind):
    return [finding for finding in found if finding.kind == kind]


@pytest.mark.parametrize("target", TARGETS)
def test_separate_effects_are_each_listed_once_and_none_is_a_combination(target):
    table, options = separate(target, seed=1000)
    found = discover(table, "y", **options, budget=1e9)
    assert found[0].kind == "summary" and found.n_combinations == 0
    assert sorted(each.formula.columns[0] for each in found[1:]) == sorted(ACTING)
    assert list(found.to_frame().kind) == ["summary", *["column"] * len(ACTING)]
    for each in found[1:]:
        assert each.significant and each.adds * each.effect > 0
        assert 2 <= len(each.steps) <= 6 and sum(step.rows for step in each.steps) == len(table)


@pytest.mark.thorough
@pytest.mark.parametrize("name", PLANTED)
def test_a_formula_among_separate_effects_comes_out_whole(name):
    table = planted(name, 2.5, seed=1000).table
    found = discover(table, "y", **QUICK)
    [combination] = of_kind(found, "combination")
    columns, rule = PLANTED[name]
    assert sorted(condition.column for condition in combination.formula.conditions) == sorted(
        columns
    )
    truth = found.features.transform(table)[combination.name]
    assert abs(np.corrcoef(truth, rule(table))[0, 1]) > 0.9
    assert {each.formula.columns[0] for each in of_kind(found, "column")} >= set(ACTING)
    assert (combination.excess is None) == (name == "OR of 8 rare")


@pytest.mark.parametrize(
    "link", [expit, lambda eta: 0.5 + eta / 7, lambda eta: (0.6 + eta / 8) ** 2]
)
def test_an_excess_on_one_scale_only_is_no_combination_even_on_many_rows(link):
    table, random = coins(60_000, 3)
    table["y"] = random.random(len(table)) < link(2 * (table.c0 + table.c1) - 3.0)
    found = discover(table, "y", **QUICK)
    assert not of_kind(found, "combination")
    assert sorted(each.formula.columns[0] for each in of_kind(found, "column")) == ["c0", "c1"]


def rare_cases(n_rows, *rates):
    """Return a table in which each pair of four rare flags raises a rate of 0.05%."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((n_rows, 4)) < 0.1, columns=list("abcd"))
    chance = np.select([table.a & table.b, table.c & table.d], rates, 0.0005)
    return table.assign(y=random.random(n_rows) < chance), random


@pytest.mark.parametrize("sizes", [(10_000, 0.7, 0.5), (500_000, 0.03, 0.02)])
def test_a_second_and_of_rare_flags_is_neither_too_small_nor_hidden_by_their_or(sizes):
    found = discover(rare_cases(*sizes)[0], "y", **QUICK)
    assert [(str(it.formula), it.kind) for it in found] == [
        ("a AND b", "combination"),
        ("c AND d", "combination"),
    ]


def test_a_column_that_doubles_a_rare_risk_is_listed_where_effects_add_in_points():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((600_000, 3)) < 0.1, columns=list("abc"))
    table["y"] = random.random(len(table)) < 0.0005 + table @ [0.01, 0.01, 0.0025]
    found = discover(table, "y", **QUICK)
    assert "c" in [str(it.formula) for it in of_kind(found, "column")]


@pytest.mark.parametrize("role", ["groups", "weights"])
def test_a_column_that_catches_the_same_rare_cases_does_not_lead_its_combination(role):
    table, random = rare_cases(30_000, 0.1, 0.0005)
    table["role"] = random.integers(500, 1200, len(table))
    found = discover(table, "y", **{role: "role"}, **QUICK)
    assert [(str(it.formula), it.kind) for it in found] == [("a AND b", "combination")]


def test_rows_that_only_spread_a_formula_over_more_groups_are_not_taken_in():
    random = np.random.default_rng(0)
    day = random.integers(0, 200, 20_000)
    stormy = random.random(len(day)) < (random.random(200) ** 8)[day]
    table = pd.DataFrame(random.random((len(day), 2)).round(3), columns=["a", "b"])
    table = table.mask(stormy[:, None] & (random.random(table.shape) < 0.3))
    table["y"] = stormy | (random.random(len(day)) < random.random(200)[day] / 3)
    found = discover(table.assign(day=day), "y", groups="day", top=1, **QUICK)
    assert str(found[0].formula) == "a is missing OR b is missing"


@pytest.mark.parametrize("inside", [1.0, 0.7])
def test_a_rule_without_exceptions_is_a_combination_though_log_odds_can_mimic_it(inside):
    table, random = coins(1000, 6)
    table["y"] = (table.c1 & table.c4).astype(bool) & (random.random(1000) < inside)
    found = discover(table, "y", **QUICK)
    assert [(str(each.formula), each.kind) for each in found] == [("c1 AND c4", "combination")]


def test_observed_and_expected_rates_are_those_of_the_cells_and_of_an_additive_fit():
    table, random = coins(4000, 4)
    table["y"] = 10 + table.c0 + 3 * (table.c0 & table.c1) + random.normal(0, 4, 4000) - 20
    [first] = of_kind(discover(table, "y", **QUICK), "combination")
    design = np.column_stack([np.ones(4000), table.c0, table.c1])
    fitted = pd.Series(design @ np.linalg.lstsq(design, table.y)[0])
    assert str(first.formula) == "c0 AND c1" and len(first.excess.cells) == 4
    for cell in first.excess.cells:
        rows = (table.c0 == cell.answers[0]) & (table.c1 == cell.answers[1])
        assert (cell.rows, cell.true) == (rows.sum(), all(cell.answers))
        assert (cell.rate, cell.expected) == pytest.approx(
            (table.y[rows].mean(), fitted[rows].mean())
        )
    full = np.column_stack([table.c0 & table.c1, design])
    assert first.excess.value == pytest.approx(np.linalg.lstsq(full, table.y)[0][0])
    assert first.excess.low < 3 < first.excess.high


def test_steps_follow_a_columns_own_shape_and_keep_its_blanks_apart():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.integers(0, 100, 8000).astype(float)})
    table["other"] = random.random(8000) < 0.5
    rate = np.select([table.age <= 25, table.age <= 75], [0.8, 0.2], 0.5)
    table["y"] = random.random(8000) < rate
    table.loc[:399, "age"] = np.nan
    [age] = discover(table, "y", **QUICK)
    assert age.kind == "column" and age.steps[-1][:2] == ("age is missing", 400)
    assert [step.rate for step in age.steps[:-1]] == pytest.approx([0.8, 0.2, 0.5], abs=0.04)
    assert age.steps[0][:3] == (
        "age <= 25",
        (table.age <= 25).sum(),
        table.y[table.age <= 25].mean(),
    )


def test_categories_that_differ_only_by_chance_are_one_step_and_are_not_named():
    random = np.random.default_rng(0)
    mail = np.where(random.random(1500) < 0.6, "walk-in", random.integers(0, 70, 1500).astype(str))
    table = pd.DataFrame({"mail": np.char.add(mail, "@x.org")})
    table["y"] = random.random(1500) < np.where(mail == "walk-in", 0.7, 0.2)
    [finding] = discover(table, "y", **QUICK)
    labels = [step.label for step in finding.steps]
    assert labels == ["mail = walk-in@x.org", "70 further values of mail"]


@pytest.mark.thorough
def test_a_tall_table_is_fitted_on_a_sample_but_its_figures_are_of_all_rows():
    table = planted("AND of 3", 2.5, seed=0, n=50_000).table
    table["tags"] = [["a"], [], ["b", "c"], [], []] * 10_000
    table.loc[table.tags.map(len).eq(2) & table.coin4, "y"] = True
    found = discover(table, "y", budget=1e9)
    assert "a sample of" in found.notes[-1]
    truths = found.features.transform(table)
    for each in found:
        assert each.rate_true == pytest.approx(table.y[truths[each.name] == 1].mean())
        assert not each.steps or sum(step.rows for step in each.steps) == len(table)
    cells = {str(each.formula): each.excess.cells for each in of_kind(found, "combination")}
    assert cells.keys() == {"flag AND coin0 AND NOT coin1", "coin4 AND tags has b"}
    assert all(sum(cell.rows for cell in own) == len(table) for own in cells.values())


def test_near_copies_are_one_finding_but_a_difference_of_two_is_not_lost():
    random, n = np.random.default_rng(0), 5000
    size, other = random.normal(size=(2, n))
    table = pd.DataFrame({name: size + random.normal(0, 0.15, n) for name in ("a", "b", "c")})
    table["band"] = np.array(list("pqrstuvw"))[pd.qcut(size, 8, labels=False)]
    table["other"] = other
    found = discover(table.assign(y=3 * size + other + random.normal(size=n)), "y", **QUICK)
    listed = [each.formula.columns[0] for each in of_kind(found, "column")]
    assert len(listed) == 2 and "other" in listed

    found = discover(table.assign(y=4 * (table.a - table.b) + other), "y", **QUICK)
    assert {each.formula.columns[0] for each in of_kind(found, "column")} == {"a", "b", "other"}


def test_rare_tags_are_summed_up_only_where_their_effects_are_alike():
    random, n = np.random.default_rng(0), 12_000
    has = random.random((n, 200)) < 0.02
    age = random.uniform(20, 80, n)
    odds = 0.08 * (age - 50) - 2 + 1.5 * has[:, :5].any(axis=1) + 6 * has[:, 9]
    table = pd.DataFrame({"age": age.round(), "y": random.logistic(size=n) < odds})
    table["codes"] = [[f"t{at:03}" for at in np.flatnonzero(row)] for row in has]
    found = discover(table, "y", **QUICK)
    [group] = of_kind(found, "combination")
    assert sorted(c.values[0] for c in group.formula.conditions) == [f"t00{at}" for at in range(5)]
    assert group.excess is None
    assert {str(each.formula) for each in of_kind(found, "column")} >= {"codes has t009"}


def test_each_class_and_each_design_has_its_kinds():
    table, random = coins(12_000, 6)
    pair, noise = table.c0 & table.c1, random.normal(size=12_000)
    known, arm = random.normal(size=12_000), random.random(12_000) < 0.5
    effect = 1.5 * pair + 0.8 * table.c2
    cases = [
        (
            {"adjust_for": ["known"]},
            {
                "known": known,
                "c3": known + random.normal(0, 0.1, 12_000) > 0,
                "y": effect + 3 * known + noise,
            },
        ),
        ({"treatment": "arm"}, {"arm": arm, "y": arm * effect + 2 * table.c3 + noise}),
        (
            {"groups": "ward"},
            {"ward": np.arange(12_000) // 20, "y": effect + noise + np.repeat(known[:600], 20)},
        ),
        ({"duration": "time"}, {"time": random.exponential(np.exp(-effect)), "y": noise < 1}),
        (
            {},
            {
                "y": np.where(
                    random.logistic(size=12_000) < 2 * effect - 2, "hit", np.where(arm, "p", "q")
                )
            },
        ),
    ]
    for options, columns in cases:
        found = discover(table.assign(**columns), "y", **options, **QUICK)
        own = [each for each in found if each.positive not in ("p", "q") and each.kind != "summary"]
        listed = {(each.kind, str(each.formula)) for each in own}
        assert listed == {("combination", "c0 AND c1"), ("column", "c2")}, options


@pytest.mark.parametrize("seed", range(2))
def test_a_class_between_two_others_has_no_combination_where_effects_add(seed):
    table, random = coins(6000, 5, seed)
    table["x"] = random.normal(size=6000).round(2)
    level = 1.5 * (table.c0 + table.c1 + table.c2) + table.x + random.logistic(size=6000)
    table["y"] = np.array(["low", "middle", "high"])[np.digitize(level, [1.2, 3.3])]
    assert not of_kind(discover(table, "y", budget=1e9), "combination")


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(2))
def test_the_known_combinations_of_the_churn_sample_are_listed(seed):
    found = discover(load_sample("mlc_churn"), "churn", random_state=seed)
    listed = {str(each.formula): each for each in of_kind(found, "combination")}
    few_calls = listed["international_plan = yes AND total_intl_calls <= 2"]
    assert (few_calls.n_true, few_calls.rate_true) == (89, 1.0)
    assert any("total_day_" in text and "service_calls > 3" in text for text in listed)


@cache
def vaccination(seed=0, n=30_000):
    """The old are likelier both to be vaccinated and to die, which turns the effect round."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"age": random.integers(10, 90, n), "town": random.choice(list("abc"), n)})
    table["vaccinated"] = random.random(n) < expit((table.age - 50) / 10)
    odds = (table.age - 80) / 12 - 0.8 * table.vaccinated
    return table.assign(died=random.logistic(size=n) < odds)


def test_an_effect_that_another_column_turns_round_is_found_and_says_which():
    table = vaccination()
    age, jab = discover(table, "died", **QUICK)
    assert (age.formula.columns, age.hidden_by) == (["age"], ())
    assert (str(jab.formula), jab.kind, jab.hidden_by) == ("vaccinated", "column", ("age",))
    plain = table.groupby("vaccinated").died.mean()
    assert (jab.rate_true, jab.rate_false) == pytest.approx((plain[True], plain[False]))
    assert jab.rate_true > jab.rate_false and jab.effect_high < 0 and jab.significant
    design = np.column_stack([table.vaccinated, pd.get_dummies(table.age)]).astype(float)
    assert jab.effect == pytest.approx(np.linalg.lstsq(design, table.died * 1.0)[0][0], rel=0.03)
    assert sum(layer.rows_true + layer.rows_false for layer in jab.layers) == len(table)
    assert jab.layers[-1].rate_true < jab.layers[-1].rate_false


def test_a_hidden_effect_is_assessed_and_held_out_beside_the_same_columns(tmp_path):
    table = vaccination()
    found = discover(table, "died", **QUICK)
    found.save(tmp_path / "analysis.json")
    found.features.save(tmp_path / "features.json")
    saved = load_analysis(tmp_path / "analysis.json")
    assert saved.findings == found.findings
    for given in (found, found[1], saved, load_features(tmp_path / "features.json")):
        again = assess(table, "died", given)["feature_2"]
        assert (again.effect, again.hidden_by) == (pytest.approx(found[1].effect), ("age",))
    later = assess(vaccination(1), "died", found)["feature_2"]
    assert later.significant and later.effect < 0 and not later.has_reversed
    with pytest.raises(CorrvizError, match="shows only beside 'age'"):
        assess(table.drop(columns="age"), "died", found[1])
    assert discover(table, "died", holdout=0.4, **QUICK)[1].holdout_p < 1e-3


def test_the_side_shown_points_to_the_outcome_unless_the_other_is_smaller_and_plainer():
    random, n = np.random.default_rng(0), 4000
    table = pd.DataFrame({"term": random.choice(list("abcd"), n), "flag": random.random(n) < 0.8})
    protected = random.random(n) < np.where(table.term == "a", 0.05, 0.4)
    assert str(discover(table.assign(y=protected), "y", **QUICK)[0].formula) == "term = a"
    exposed = random.random(n) < np.where(table.flag, 0.05, 0.4)
    assert str(discover(table.assign(y=exposed), "y", **QUICK)[0].formula) == "NOT flag"


@pytest.mark.thorough
def test_the_note_at_the_end_of_the_list_is_true():
    table = planted("AND of 3", 2.5, seed=1000).table
    whole, head = (discover(table, "y", top=top, budget=1e9) for top in (20, 3))
    assert "nothing more is significant" in whole.notes[-1] and whole.n_combinations == 1
    assert "there are more" in head.notes[-1] and head.findings == whole.findings[:3]
    assert discover(separate("A duration", 1).table, "line", top=1, **QUICK).n_combinations is None


@pytest.mark.parametrize("exceptions", [0, 1])
def test_an_and_of_numbers_that_all_but_decides_the_class_is_one_combination(exceptions):
    numbers = np.random.default_rng(1).normal(size=(2000, 4)).round(3)
    table = pd.DataFrame(numbers, columns=list("abcd"))
    table["y"] = (numbers[:, :3] > 0).all(axis=1) ^ (table.index < exceptions)
    found = discover(table, "y", budget=1e8, n_jobs=1)
    assert [(each.kind, each.formula.variables) for each in found] == [("combination", list("abc"))]


def test_far_tails_are_summed_up_wherever_they_begin_among_a_curves_bins():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((4000, 7)).round(3), columns=list("abcdefz"))
    table["y"] = 2 * (table[list("abcdef")] > 0.97).any(axis=1) + 4 * table.z
    table["y"] += random.normal(size=4000)
    found = discover(table, "y", budget=1e8, n_jobs=1)
    assert [each.formula.variables for each in of_kind(found, "combination")] == [list("abcdef")]
    assert [each.formula.variables for each in of_kind(found, "column")] == [["z"]]


def test_a_rare_flag_is_in_only_one_any_of_these():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.random((3000, 3)) < 0.1, columns=list("abc"))
    table["y"] = 3 * table.a + 2 * table.b + table.c + random.normal(size=3000)
    found = discover(table, "y", budget=1e8, n_jobs=1)
    members = [name for each in of_kind(found, "combination") for name in each.formula.variables]
    assert len(members) == len(set(members))
    assert {name for each in found for name in each.formula.variables} == set("abc")


@pytest.mark.parametrize("slope", [0, 3])
def test_rare_flags_that_add_neither_pass_for_an_and_nor_hide_one(slope):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((3000, 4)) < 0.1, columns=list("abcd"))
    noise = random.normal(size=3000)
    table[["u", "v", "z"]] = random.random((3000, 3))
    both = (table.u > 0.5) & (table.v > 0.5)
    table["y"] = 2 * table[list("abcd")].sum(axis=1) + 0.8 * both + slope * 3 * table.z + noise
    found = of_kind(discover(table, "y", budget=1e8, n_jobs=1), "combination")
    claims = {"".join(each.formula.variables): each.excess is not None for each in found}
    assert claims == {"abcd": False, "uv": True}


def test_a_count_that_is_zero_outside_an_and_is_one_combination():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 3)).round(3), columns=list("abc"))
    table["y"] = ((table.a > 0) & (table.b > 0)) * random.poisson(5, 3000)
    assert [each.kind for each in discover(table, "y", budget=1e8, n_jobs=1)] == ["combination"]


def test_the_members_of_any_of_these_are_not_listed_again_for_adding_up():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((3000, 4)) < 0.12, columns=list("abcd"))
    table["y"] = random.random(3000) < expit(2 * table.sum(axis=1) - 3)
    found = discover(table, "y", budget=1e8, n_jobs=1)
    listed = [name for each in found if each.kind != "summary" for name in each.formula.variables]
    assert sorted(listed) == list("abcd")
