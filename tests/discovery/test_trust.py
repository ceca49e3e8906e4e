"""False alarms stay rare, and shuffles, holdout and bootstrap say what they claim."""

import numpy as np
import pandas as pd
import pytest

from corrviz import discover, load_sample
from corrviz.discovery import problem
from tests.discovery.tables import coins, customers, flipped

SMALL = 2e7


@pytest.mark.parametrize("kind", ["auto", "paper", "skewed", "rare", "classes", "weighted"])
def test_shuffled_targets_rarely_give_a_significant_finding(kind):
    table, alarms = load_sample("pima")[:300], 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        y = {
            "skewed": random.lognormal(0, 2, 300) * (random.random(300) < 0.3),
            "rare": np.arange(300) < 8,
            "classes": random.choice(["a", "b", "c"], 300),
        }.get(kind, table["class"].to_numpy())
        found = discover(
            table.assign(**{"class": random.permutation(y)}),
            "class",
            encoding="paper" if kind == "paper" else "auto",
            weights=random.lognormal(size=300) if kind == "weighted" else None,
            budget=SMALL,
        )
        alarms += any(finding.significant for finding in found.findings)
    assert alarms <= 2  # at a true rate of 5%, three or more come 8% of the time


def test_permutation_p_values_are_uniform_on_noise_and_sharper_than_the_bound():
    p_values, bounds = [], []
    for seed in range(16):
        table, random = coins(120, 6, seed)
        table["y"] = random.random(120) < 0.4
        options = {"selection": "distinct", "max_order": 2, "top": 2, "random_state": seed}
        p_values.append(discover(table, "y", permutations=19, **options).findings[0].p_adjusted)
        bounds.append(discover(table, "y", **options).findings[0].p_adjusted)
    assert 0.3 < np.mean(p_values) < 0.72  # 0.525 give or take three standard errors
    assert np.mean(p_values) < np.mean(bounds)


def test_shuffles_give_a_chance_level_and_repeat_on_any_threads():
    table, _ = customers()
    runs = [discover(table, "y", permutations=20, budget=SMALL, n_jobs=n) for n in (1, 2)]
    assert 0.03 < runs[0].chance_level == runs[1].chance_level < 0.2 < runs[0].findings[0].score
    assert runs[0].findings[0].p_adjusted < 1e-20


def test_thresholds_chosen_on_the_target_are_chosen_again_in_each_shuffle(monkeypatch):
    seen, encode = [], problem.encode

    def spy(inputs, **options):
        seen.append(options["labels"].tobytes())
        return encode(inputs, **options)

    monkeypatch.setattr(problem, "encode", spy)
    discover(customers()[0], "y", encoding="paper", permutations=4, budget=SMALL)
    assert len(set(seen)) == 5


def test_holdout_confirms_a_real_finding_on_rows_that_were_not_searched():
    table, _ = customers(1500)
    found = discover(table, "y", holdout=0.3, budget=SMALL)
    first, aside = found.findings[0], table.drop(index=found.rows)
    assert (found.n_rows, first.n_true + first.n_false) == (1050, 1050)
    column = found.features.transform(aside).feature_1
    assert first.holdout_score == pytest.approx(column.groupby(aside.y).mean().diff().iloc[1])
    assert first.holdout_low < first.holdout_score < first.holdout_high < first.holdout_low + 0.25
    assert first.holdout_p < 1e-10


def test_holdout_does_not_confirm_what_chance_put_on_top():
    table, random = coins(400, 25)
    table["y"] = random.random(400) < 0.5
    frame = discover(table, "y", holdout=0.5, selection="distinct", budget=SMALL).to_frame()
    assert frame.holdout_p.min() > 0.05
    assert frame.holdout_score.abs().mean() < frame.score.abs().mean() / 2


def test_real_columns_come_back_and_lucky_ones_do_not():
    table, random = coins(600, 25)
    real = table.assign(y=flipped(table.c1 ^ table.c2, 0.2, random))
    noise = table.assign(y=random.random(600) < 0.5)
    kept, lucky = (discover(t, "y", bootstrap=12, budget=SMALL).findings[0] for t in (real, noise))
    assert kept.stability == 1 and lucky.stability < 0.6


def test_a_stopped_search_lists_only_the_head_of_a_very_long_list():
    table = pd.DataFrame(np.random.default_rng(0).random((200, 60)) < 0.5).add_prefix("x")

    def watch(update):
        if update.nodes > 50_000:
            update.stop()

    found = discover(table, "x0", top=100_000, selection="all", budget=None, progress=watch)
    sizes = found.to_frame().score.abs()
    assert found.stopped and 0 < len(found) <= 1000
    assert (sizes.diff().dropna() < 1e-12).all()


def test_stopping_the_shuffles_keeps_the_findings_and_says_so():
    table, _ = customers()

    def watch(update):
        if update.stage.startswith("Shuffle 3 "):
            update.stop()

    found = discover(table, "y", permutations=1000, budget=SMALL, progress=watch)
    assert found.stopped and found.warnings[-1] == "Only 2 of 1,000 shuffles were run."
    expected = discover(table, "y", budget=SMALL).to_frame()
    pd.testing.assert_frame_equal(found.to_frame(), expected)
