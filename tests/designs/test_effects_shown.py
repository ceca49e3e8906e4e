"""The p-value is of the effect that is shown beside it, and odd targets are right or refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, assess, col, discover, read_table
from corrviz.discovery.problem import prepare
from corrviz.options import Options

INPUTS = Path(__file__).parents[1] / "inputs"
QUICK = {"budget": 1e6, "n_jobs": 1}


def rows(cells, counts, columns):
    return pd.DataFrame(np.repeat(cells, counts, axis=0), columns=columns)


def test_equal_means_are_no_finding_however_the_ranks_differ():
    table = rows([[0, 0.95], [0, -0.05], [1, 0.7], [1, -0.3]], [50, 950, 300, 700], ["x", "y"])
    assert assess(table, "y", col("x") == 1)[0].p_adjusted == pytest.approx(1)
    found = discover(table, "y", holdout=0.3, **QUICK)
    assert not any(each.significant or each.holdout_p < 0.05 for each in found)


def test_equal_weighted_rates_are_no_finding_however_the_rows_differ():
    cells = [[0, 0, 4], [0, 1, 4], [1, 0, 4], [1, 1, 1]]
    table = rows(cells, [900, 100, 900, 400], ["x", "y", "w"])
    mine = assess(table, "y", col("x") == 1, weights="w")[0]
    assert (mine.rate_true, mine.rate_false, mine.p_adjusted) == pytest.approx((0.1, 0.1, 1))
    for seed in range(4):
        found = discover(table, "y", weights="w", holdout=0.3, random_state=seed, **QUICK)
        assert not any(each.significant or each.holdout_p < 0.05 for each in found)


@pytest.mark.parametrize("selection", ["standalone", "diverse", "distinct"])
def test_a_holdout_that_reverses_never_confirms(selection):
    table = pd.DataFrame({"x": np.arange(400) % 2, "y": np.arange(400) % 2})
    options = {"holdout": 0.4, "selection": selection, **QUICK}
    straight = discover(table, "y", **options)
    table.loc[table.index.difference(straight.rows), "x"] ^= 1
    reversed_ = discover(table, "y", **options)[0]
    assert straight[0].holdout_p < 1e-30 and reversed_.significant and reversed_.holdout_p == 1


def test_a_perfect_separation_of_numbers_is_significant_and_a_few_extreme_rows_are_not():
    x = np.arange(40) < 20
    assert (
        discover(pd.DataFrame({"x": x, "y": 3.5 * x + x.cumsum() / 1e4}), "y")[0].p_adjusted < 1e-9
    )
    y = np.random.default_rng(0).normal(size=1000) + 1e3 * (np.arange(1000) == 0)
    table = pd.DataFrame({"x": np.arange(1000) < 3, "y": y})
    assert assess(table, "y", col("x") == 1)[0].p_adjusted > 0.05


@pytest.mark.parametrize("weighted", [False, True])
def test_a_side_that_lacks_the_rare_values_is_as_likely_as_it_is(weighted):
    """One row in ten wins, so 30 without a win come 4% of the time; their spread is 0."""
    wins = np.append(np.zeros(30), np.arange(170) % 10 == 0)
    y = np.append(wins, np.arange(800) % 10 == 0 if weighted else np.full(800, 0.1))
    table = pd.DataFrame({"x": np.arange(1000) < 30, "y": y})
    weights = np.repeat([10, 1], [200, 800]) if weighted else None
    assert 0.02 < assess(table, "y", col("x") == 1, weights=weights)[0].p_adjusted < 0.2


def test_weights_that_are_equal_or_depend_only_on_the_class_keep_the_exact_test():
    table = rows([[0, 0], [0, 1], [1, 0], [1, 1]], [50, 5, 10, 12], ["x", "y"])
    plain, *weighted = (
        assess(table, "y", col("x") == 1, weights=weights)[0].p_adjusted
        for weights in (None, np.full(77, 5), 1 + 2.5 * table.y)
    )
    assert weighted == [plain, plain]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_target_and_of_the_weights_changes_nothing(scale):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.random(200) < 0.4, "w": random.uniform(1, 3, 200)})
    table["y"] = table.x + random.normal(size=200)
    plain, scaled = (
        discover(table.assign(y=table.y * by, w=table.w * by), "y", weights="w", **QUICK)[0]
        for by in (1, scale)
    )
    assert (scaled.score, scaled.p_adjusted) == pytest.approx((plain.score, plain.p_adjusted))
    assert scaled.effect_low / scale == pytest.approx(plain.effect_low)
    assert np.divide(scaled.rate_true_interval, scale) == pytest.approx(plain.rate_true_interval)


def test_numbers_too_large_to_add_up_are_refused():
    table = pd.DataFrame({"x": [0, 1] * 10, "y": np.arange(20.0)})
    with pytest.raises(CorrvizError, match="weights are too uneven"):
        discover(table, "y", weights=[1e20] + [1] * 19)
    with pytest.raises(CorrvizError, match="next to no weight"):
        discover(table.assign(y=table.y > 2), "y", weights=[1e-30] * 3 + [1] * 17)
    with pytest.raises(CorrvizError, match="too large to add up"):
        discover(table.assign(y=table.y * 9e306), "y")


def test_a_skewed_target_shows_its_medians():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.arange(400) < 200})
    table["y"] = random.lognormal(table.x * 1.0)
    first = discover(table, "y", **QUICK).to_frame().iloc[0]
    assert [first.median_false, first.median_true] == table.groupby("x").y.median().tolist()
    assert "median_true" not in discover(table.assign(y=np.log(table.y)), "y", **QUICK).to_frame()


def test_an_id_is_known_by_its_name_or_by_a_target_that_is_constant_within_it():
    random = np.random.default_rng(0)
    person = np.arange(600) // 6

    def ids(column, y, **options):
        return prepare(
            pd.DataFrame(column | {"other": noise, "y": y}), "y", Options(**options)
        ).left_out

    own, noise = (random.random(100) < 0.5)[person], random.random(600) < 0.5
    assert ids({"who": person}, own) == ids({"who": [f"p{n}" for n in person]}, own) == ("who",)
    assert ids({"SubjectID": person}, noise) == ("SubjectID",)
    assert ids({"who": person}, noise) == ids({"age": person}, person > 40) == ()
    assert ids({"region_id": person % 5}, noise) == ids({"paid": person}, noise) == ()
    bands = [f"{5 * n}-{5 * n + 4}" for n in person]
    tags = [
        ";".join(tag for bit, tag in enumerate("abcdefg") if (n + 1) >> bit & 1) for n in person
    ]
    assert ids({"band": bands}, person > 40) == ids({"codes": tags}, person % 2) == ()
    assert ids({"who": person}, own, exclude="other") == ()
    with pytest.raises(CorrvizError, match=r"'user_id' looks like a repeated id.*no other input"):
        ids({"user_id": person}, own, exclude="other")
    assert ids({"user_id": person}, noise, encoding={"user_id": "auto"}) == ()


def test_a_missing_code_in_the_target_is_asked_about_and_can_be_declared():
    table = read_table(INPUTS / "genotypes.raw")
    with pytest.raises(CorrvizError, match=r"missing_codes={'PHENOTYPE': \[-9\]}"):
        discover(table, "PHENOTYPE")
    found = discover(table, "phenotype", missing_codes={"PHENOTYPE": ["-9"]}, **QUICK)
    assert (found.target, found[0].positive) == ("PHENOTYPE", 2)
    assert found.n_rows == (table.PHENOTYPE != -9).sum()


def test_a_name_in_another_case_is_taken_only_where_one_column_fits():
    table = pd.DataFrame({"churn": [0, 1] * 5, "Size": range(1, 11), "a": [0, 0, 1, 1, 1] * 2})
    assert prepare(table, "CHURN", Options(counts="size")).not_inputs == ("churn", "Size")
    with pytest.raises(CorrvizError, match="Did you mean 'churn' or 'Churn'"):
        discover(table.assign(Churn=1), "CHURN")


def test_a_stray_label_is_left_out_and_named():
    table = pd.DataFrame({"x": [0, 1] * 50, "y": ["No", "Yes"] * 49 + ["No", "Maybe"]})
    found = discover(table, "y", **QUICK)
    assert ([each.positive for each in found], found.n_rows) == (["Yes"], 99)
    assert "'Maybe' in only 1 row" in found.warnings[0]
    assert discover(table, "y", positive="Maybe", **QUICK).n_rows == 100
