"""On every engine, `discover` and `assess` give the figures that they give in memory."""

from dataclasses import replace

import pytest

from corrviz import assess, col, discover
from tests.lazy.tables import SUMS, assert_same, messy, numbers, simple

QUICK = {"budget": 1e7, "n_jobs": 1}


def pictured(breakdown):
    """Return a breakdown's numbers, less the stand-ins and each tally's example of answers."""
    tallies = [cell[1:] for cell in breakdown.tallies.values()]
    return numbers(replace(breakdown, parts=[it[:5] for it in breakdown.parts], tallies=tallies))


@pytest.mark.thorough
def test_a_small_table_gives_the_result_in_memory(lazily):
    table = simple(1500)[["a", "b", "size", "kind", "y"]]
    found, expected = discover(lazily(table), "y", **QUICK), discover(table, "y", **QUICK)
    assert found.findings and repr(found.findings) == repr(expected.findings)
    assert_same(found, expected, (*SUMS, "p_adjusted", "steps", "excess"))
    assert (found.sampled, found.notes, len(found.table)) == (1500, expected.notes, 1500)


@pytest.mark.slow
def test_a_small_table_of_every_type_gives_the_result_in_memory(lazily):
    table, given = messy(2000), {"missing_codes": {"age": -9}} | QUICK
    found, expected = discover(lazily(table), "y", **given), discover(table, "y", **given)
    assert list(map(str, found.conditions)) == list(map(str, expected.conditions))
    assert repr(found.findings) == repr(expected.findings)
    assert_same(found, expected, (*SUMS, "p_adjusted"))


@pytest.mark.slow
def test_a_sample_is_searched_and_all_rows_are_measured(lazily):
    table = messy().drop_columns(["sent", "seen", "born", "logged"])
    native, codes = lazily(table), {"age": -9}
    found = discover(native, "y", sample_size=2500, missing_codes=codes, **QUICK)
    assert {"age", "the.plan"} == set(found[0].formula.columns)
    assert 2200 < found.sampled < 2800 and found.table is None
    expected = assess(table, "y", found)
    assert_same(found, expected, SUMS)
    assert set(expected.warnings) <= set(found.warnings)
    for mine, theirs in zip(found, expected, strict=True):
        ours, wanted = (it.explain(f.name)[1] for it, f in ((found, mine), (expected, theirs)))
        assert pictured(ours) == pytest.approx(pictured(wanted), nan_ok=True)
    assert_same(assess(native, "y", found, sample_size=500), expected, (*SUMS, "p_adjusted"))


@pytest.mark.slow
def test_amounts_and_groups(lazily):
    table = simple(6000).drop(columns=["arm", "year", "weight", "y", "years", "claims"])
    native = lazily(table)
    rules = {"raised": (col("a") == 1) & (col("size") > 5), "other": col("kind") == "p"}
    given = {"counts": "copies", "exclude": ["person"], "groups": "none"}
    found = assess(native, "spend", rules, sample_size=1000, **given)
    assert_same(found, assess(table, "spend", rules, **given))
    found = assess(native, col("spend") > 40, rules, sample_size=2000, groups="person")
    assert "whole groups" in found.notes[0] and found.sampled % 4 == 0
    assert_same(found, assess(table, col("spend") > 40, rules, groups="person"), SUMS[:10])
