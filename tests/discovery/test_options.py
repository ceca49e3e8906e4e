"""Each option of `discover` means what the manual says, and each mistake is named."""

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, discover
from tests.discovery.tables import QUICK, coins, customers, flipped
from tests.search.brute_force import BruteForce


@pytest.mark.parametrize("selection", ["diverse", "distinct", "all"])
@pytest.mark.parametrize(
    ("score", "numeric"),
    [
        ("balanced", False),
        ("coefficient", False),
        ("phi", False),
        ("balanced", True),
        ("phi", True),
    ],
)
def test_every_figure_follows_from_the_exported_column(selection, score, numeric):
    table, random = customers()
    mass = random.uniform(0.2, 3, len(table))
    if numeric:
        table["y"] = 1e9 + 3 * table.y + random.lognormal(size=len(table))
    found = discover(table, "y", score=score, selection=selection, weights=mass, max_order=3)
    y, columns = table.y.to_numpy(), found.features.transform(table)
    assert found.exact and found.findings[0].significant
    for finding in found.findings:
        f = columns[finding.name].to_numpy() == 1
        spread = np.cov(f, y, aweights=mass, ddof=0)
        expected = {
            "coefficient": np.average(np.where(f == y, 1, -1), weights=mass),
            "phi": spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]),
            "balanced": spread[0, 1] / (np.sqrt(spread[1, 1]) if numeric else spread[1, 1]),
        }[score]
        assert finding.score == pytest.approx(expected)
        assert (finding.n_true, finding.n_false) == (f.sum(), (~f).sum())
        assert finding.support == pytest.approx(np.average(f, weights=mass))
        rates = [np.average(y[rows], weights=mass[rows]) for rows in (f, ~f)]
        assert [finding.rate_true, finding.rate_false] == pytest.approx(rates, rel=1e-12)


@pytest.mark.parametrize("seed", range(36))
def test_rankings_match_brute_force_end_to_end(seed):
    table, random = coins([63, 64, 65][seed % 3], 5, seed, chance=0.4)
    y = flipped(table.c0 | table.c1, 0.25, random)
    score = ["balanced", "coefficient"][seed % 2]
    options = {
        "types": tuple(random.permutation(["or", "and", "xor"])[: random.integers(1, 4)]),
        "negation": bool(random.integers(2)),
        "max_order": [None, 2][random.integers(2)],
    }
    direction, distinct = random.choice(["both", "positive", "negative"]), seed % 4 < 2
    found = discover(
        table.assign(y=y),
        "y",
        score=score,
        direction=direction,
        selection="distinct" if distinct else "all",
        **options,
    )
    weights = 2 * y - 1 if score == "coefficient" else np.where(y, (1 - y).sum(), -y.sum())
    twin = BruteForce(
        table.to_numpy(bool).T, weights, y * 0 + 1, phi=False, min_support=0, direction=direction
    )
    keys, orders = np.array(twin.ranking(distinct=distinct, **options)[:10]).reshape(-1, 2).T
    frame = found.to_frame()
    assert list(frame.score.abs()) == pytest.approx(-keys / np.abs(weights).sum())
    assert list(frame.order) == list(orders)
    assert set(frame.type) <= set(options["types"])


@pytest.mark.thorough
def test_the_answer_does_not_depend_on_the_threads():
    table, random = coins(3000, 45, chance=0.3)
    table["y"] = random.normal(size=3000) + (table.c1 & table.c2)
    for selection in ("diverse", "distinct"):
        runs = [discover(table, "y", selection=selection, budget=2e9, n_jobs=n) for n in (1, 3)]
        pd.testing.assert_frame_equal(runs[0].to_frame(), runs[1].to_frame(), check_exact=True)
        assert runs[0].nodes == runs[1].nodes


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (["no", "yes", "yes"], "yes"),
        ([False, True, True], True),
        ([2, 4, 4], 4),
        (["good", "good", "bad"], "bad"),
        (["b", "a"], "b"),
    ],
)
def test_the_default_positive_class(values, positive):
    table = coins(60, 2)[0].assign(y=values * (60 // len(values)))
    assert discover(table, "y").findings[0].positive == positive


def test_positive_is_matched_however_it_is_spelt():
    table, _ = customers()
    scores = [discover(table, "y", positive=p, max_order=1).findings[0] for p in (0, "0", False, 1)]
    assert [finding.positive for finding in scores] == [0, 0, 0, 1]
    assert scores[0].score == -scores[3].score


@pytest.mark.parametrize("encoding", ["auto", "paper"])
def test_each_of_many_classes_is_searched_against_the_rest(encoding):
    table, random = coins(600, 4)
    table["size"] = random.integers(30, size=600)
    table["y"] = np.select([table["size"] < 7, table["size"] > 22], [1, 3], 2)
    found = discover(table, "y", nominal=["y"], encoding=encoding, top=1).to_frame()
    assert list(found.positive) == [1, 2, 3]
    assert list(found.formula[[0, 2]]) == ["size <= 6", "size > 22"]
    assert discover(table, "y", top=1).findings[0].positive is None


def test_the_spelling_has_the_fewest_nots_that_the_options_allow():
    table, _ = coins(200, 3)
    table["y"] = 1 - (table.c0 | table.c1)

    def first(**options):
        finding = discover(table, "y", **options).findings[0]
        return str(finding.formula), finding.score

    assert first(selection="diverse") == first(direction="negative") == ("c0 OR c1", -1)
    assert first() == first(types=["and"]) == ("NOT c0 AND NOT c1", 1)  # the OR is most rows
    table["y"] = 1 - (table.c0 ^ table.c1)
    assert first(selection="diverse") == ("c0 XOR c1", -1)
    assert first(direction="positive") == ("c0 XOR NOT c1", 1)


@pytest.mark.parametrize("selection", ["diverse", "distinct", "all"])
def test_limits_hold_in_every_selection(selection):
    table, _ = customers()
    limits = {"max_order": 2, "negation": False, "min_support": 0.3, "direction": "negative"}
    found = discover(table, "y", selection=selection, exclude=["sex"], **limits)
    assert len(found.findings) == 10 or (selection == "diverse" and found.findings)
    for finding in found.findings:
        assert finding.formula.order <= 2 and "sex" not in finding.formula.columns
        assert 0.3 <= finding.support <= 0.7 and finding.score < 0
        assert not any(condition.negated for condition in finding.formula.conditions)


def test_weights_act_as_repeated_and_deleted_rows():
    table, random = customers(300)
    repeats = random.integers(3, size=300)
    options = {"selection": "distinct", "max_order": 2}
    weighted = discover(table.assign(w=repeats), "y", weights="w", **options).to_frame()
    repeated = discover(table.loc[table.index.repeat(repeats)], "y", **options).to_frame()
    shared = ["formula", "score", "support", "rate_true", "rate_false"]
    pd.testing.assert_frame_equal(weighted[shared], repeated[shared])
    fives = discover(table, "y", weights=np.full(300, 5), **options).to_frame()
    pd.testing.assert_frame_equal(fives, discover(table, "y", **options).to_frame())


def test_rows_without_a_target_are_left_out_and_counted():
    table, _ = customers()
    holed = table.assign(y=table.y.mask(table.index < 100))
    found = discover(holed, "y", max_order=2)
    assert "100 rows have no value for the target" in found.warnings[0]
    expected = discover(table[100:], "y", max_order=2).to_frame()
    pd.testing.assert_frame_equal(found.to_frame(), expected, check_dtype=False)


@pytest.mark.parametrize("numeric", [False, True])
def test_a_column_that_restates_the_target_is_reported_as_a_possible_leak(numeric):
    table, random = customers()
    assert not any("leak" in warning for warning in discover(table, "y", max_order=2).warnings)
    table["y"] = random.normal(size=len(table)) if numeric else table.y
    found = discover(table.assign(echo=np.exp(table.y)), "y", max_order=2, top=1)
    assert found.findings[0].formula.columns == ["echo"]
    assert any("'echo'" in warning and "leak" in warning for warning in found.warnings)


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["auto", "paper"])
def test_stop_and_the_time_limit_keep_the_best_so_far(engine):
    table, random = coins(1000, 80)
    table["y"] = flipped(table.c5, 0.45, random)
    trees = []

    def watch(update):
        trees.append(update.tree())
        assert update.best <= update.bound <= 1 + 1e-9 and 0 <= update.ruled_out < 1
        if len(trees) == 3:
            assert update.findings()
            update.stop()

    stopped = discover(table, "y", engine=engine, budget=None, progress=watch)
    timed = discover(table, "y", engine=engine, budget=None, time_limit=0.2)
    for found, word in ((stopped, "stopped"), (timed, "time limit")):
        assert found.stopped and not found.exact and found.findings
        assert word in found.warnings[-1]
    assert trees[2] and all(node.parent < at for at, node in enumerate(trees[2]))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "yy"}, "Did you mean 'y'"),
        ({"y": ["churned", "stayed"] * 10}, {"positive": "churnd"}, "Did you mean 'churned'"),
        ({}, {"target": [0, 1]}, "must be a column's name"),
        ({"y": 1}, {}, "only one value"),
        ({"y": np.nan}, {}, "empty in every row"),
        ({"y": [*range(19), np.inf]}, {}, "infinity"),
        ({"c0": 1, "c1": 0}, {}, "No column can be used"),
        ({"y": range(20)}, {"score": "coefficient"}, "is numeric"),
        ({"y": range(20)}, {"encoding": "paper"}, "is numeric"),
        ({}, {"types": ["nand"]}, "types cannot hold"),
        ({}, {"score": "balance"}, "Did you mean 'balanced'"),
        ({}, {"top": 0}, "top must be"),
        ({}, {"top": 10**9}, "100,000"),
        ({}, {"max_order": 1.5}, "max_order must be"),
        ({}, {"budget": "lots"}, "budget must be"),
        ({}, {"min_support": 0.7}, "min_support must be"),
        ({}, {"n_jobs": 0}, "n_jobs must be"),
        ({}, {"holdout": 0.001}, "too few rows"),
        ({}, {"exclude": ["c9"]}, "not an input column"),
        ({}, {"weights": [1, 2]}, "one number per row"),
        ({}, {"weights": [-1] + [1] * 19}, "row 1 has -1"),
        ({}, {"weights": [0] * 20}, "All weights are 0"),
        ({}, {"weights": "y"}, "both the target and the weights"),
        ({}, {"engine": "paper", "score": "phi"}, "cannot honour"),
        ({}, {"engine": "paper", "negation": True}, "cannot honour"),
        ({}, {"engine": "paper", "selection": "diverse"}, "cannot honour"),
    ],
)
def test_mistakes_are_named(change, options, message):
    table = coins(20, 2)[0].assign(y=[0, 1] * 10).assign(**change)
    with pytest.raises(CorrvizError, match=message):
        discover(table, **{"target": "y", "budget": QUICK} | options)
