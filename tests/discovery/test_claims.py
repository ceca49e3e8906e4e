"""A result claims what was done, and no more."""

import numpy as np
import pandas as pd
import pytest

from corrviz import discover, load_sample
from corrviz.tables.samples import planted_or, pure_noise
from corrviz.views import evidence, wording

QUICK = {"budget": 3e8, "n_jobs": 1}


@pytest.mark.parametrize("selection", ["standalone", "diverse", "distinct"])
def test_the_proof_names_the_order_limit(selection):
    table = planted_or(600, 20, order=12, noise=0, density=0.05)
    found = discover(
        table,
        "y",
        max_order=8,
        selection=selection,
        top=1,
        types=["or"],
        negation=False,
        budget=None,
    )
    assert "all ORs up to order 8" in found.proof
    assert "any order" not in found.proof


def test_the_proof_says_that_it_covers_the_encodings_cuts():
    found = discover(load_sample("pima"), "class", max_order=2, selection="distinct")
    assert found.exact and found[0].proven
    assert "the encoding's cuts" in found.proof
    assert "the encoding's conditions and cuts" in evidence.proof(found[0], found)


@pytest.mark.parametrize("selection", ["standalone", "diverse"])
def test_a_finding_that_another_outscores_is_not_proven(selection):
    table = load_sample("spect")
    best = discover(table, "OVERALL_DIAGNOSIS", selection="distinct", top=1)[0]
    found = discover(table, "OVERALL_DIAGNOSIS", selection=selection, budget=1e10)
    assert found.exact and abs(found[0].score) < abs(best.score)
    assert not any(finding.proven for finding in found)


def test_a_finding_with_the_top_score_is_proven():
    [finding] = discover(planted_or(2000, 12, order=3), "y")
    assert finding.proven


@pytest.mark.parametrize("selection", ["standalone", "diverse"])
def test_a_code_that_all_but_decides_the_target_may_be_a_leak(selection):
    random = np.random.default_rng(0)
    severity = random.choice(list("abcdef"), 20_000, p=[0.4, 0.3, 0.2, 0.08, 0.01, 0.01])
    died = random.random(20_000) < np.where(np.isin(severity, ["e", "f"]), 0.97, 0.004)
    table = pd.DataFrame({"severity": severity, "age": random.integers(90, size=20_000), "y": died})
    [warning] = discover(table, "y", selection=selection, **QUICK).warnings
    assert "'severity'" in warning and "leak" in warning


def test_a_number_sorted_by_outcome_may_be_a_leak_and_a_strong_honest_column_is_not():
    y = np.repeat([0, 1, 0], [200, 150, 250])
    table = pd.DataFrame({"serial": np.arange(600) * 3, "coin": np.arange(600) % 2, "y": y})
    assert "'serial' alone all but restates" in discover(table, "y", **QUICK).warnings[0]
    assert discover(load_sample("voting"), "party", **QUICK).warnings == []


def test_shuffles_are_claimed_only_when_enough_have_run():
    table = planted_or(300, 6, order=2)

    def stop_at_the_shuffles(update):
        if update.stage.startswith("Shuffle"):
            update.stop()

    for options in ({"permutations": 100, "progress": stop_at_the_shuffles}, {"permutations": 1}):
        found = discover(table, "y", **options)
        assert found.chance_level is None and wording.chance(found) is None
        assert "shuffled" not in evidence.significance(found[0], found)
        assert any("shuffles" in warning for warning in found.warnings)
    found = discover(table, "y", permutations=19)
    assert "repeated on 19 shuffled targets" in evidence.significance(found[0], found)


@pytest.mark.thorough
def test_the_chance_level_is_of_the_first_findings_score():
    table = pure_noise(300, 6)
    level = discover(table, "y", permutations=40).chance_level
    random = np.random.default_rng(1)
    firsts = [discover(table.assign(y=random.permutation(table.y)), "y")[0] for _ in range(40)]
    scores = np.abs([finding.score for finding in firsts])
    assert np.median(scores) < level and np.mean(scores > level) <= 0.2


def test_what_may_be_chance_is_never_called_stable():
    found = discover(pure_noise(300, 1), "y", bootstrap=5)
    assert not found[0].significant and found[0].stability >= 0.5
    assert "stable" not in evidence.stability(found[0]).lower()


def test_a_holdout_says_which_rows_the_figures_are_of():
    found = discover(planted_or(400, 6, order=2), "y", holdout=0.25)
    assert "of the 300 rows searched, not those kept aside" in wording.figures(found)


@pytest.mark.parametrize("selection", ["standalone", "diverse"])
def test_the_later_rounds_proof_is_given_only_where_they_chose_the_findings(selection):
    found = discover(load_sample("pima"), "class", selection=selection, budget=2e7)
    assert ", for the first finding" in found.proof
    assert (" after it" in found.proof) == (selection == "diverse")
