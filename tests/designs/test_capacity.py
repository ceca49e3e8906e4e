"""A few rules that flag at most a share of the rows, and catch the most cases."""

import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import corrviz
from corrviz import CorrvizError, col
from corrviz.cli import main
from corrviz.discovery import flagging, tall
from corrviz.export.repeat import python_call
from corrviz.options import Options
from corrviz.questions.asking import ask

SO_FAR = ["cumulative_support", "cumulative_precision", "cumulative_recall"]


def machines(n=1500, seed=0):
    """Two small pockets fail nine times in ten, and the other rows once in a hundred."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "heat": random.normal(size=n).round(2),
            "wear": random.integers(250, size=n),
            "load": np.where(random.random(n) < 0.1, np.nan, random.random(n).round(2)),
            "site": random.choice(list("abcdef"), n),
        }
    )
    pockets = (table.heat > 1) & table.site.isin(["b", "e"]) | (table.wear > 242)
    return table.assign(fails=(random.random(n) < np.where(pockets, 0.9, 0.01)).astype(int))


def slow_catches(found, table, weight=None):
    """The cumulative figures, row by row."""
    truths = found.features.transform(table, warn=False).to_numpy().tolist()
    weight = [1] * len(table) if weight is None else list(weight)
    rows, catches = list(zip(truths, table.fails, weight, strict=True)), []
    for n_rules in range(1, len(found) + 1):
        flagged = sum(w for holds, _, w in rows if any(holds[:n_rules]))
        caught = sum(w for holds, y, w in rows if y and any(holds[:n_rules]))
        cases = sum(w for _, y, w in rows if y)
        catches.append([flagged / sum(weight), caught / flagged, caught / cases])
    return np.array(catches)


@pytest.fixture(scope="module")
def found():
    return corrviz.discover(machines(), "fails", capacity=0.09)


@pytest.mark.thorough
def test_the_pockets_are_caught_within_the_capacity_and_the_folds_foretell_new_rows(found):
    frame, new = found.to_frame(), machines(6000, seed=1)
    assert frame[SO_FAR].to_numpy() == pytest.approx(slow_catches(found, machines()))
    assert frame.cumulative_support.iloc[-1] <= 0.09
    assert frame.cumulative_recall.is_monotonic_increasing
    assert {frozenset(it.formula.columns) for it in found[:2]} == {
        frozenset(["heat", "site"]),
        frozenset(["wear"]),
    }
    _, precision, recall = slow_catches(found, new)[-1]
    assert recall > 0.8
    assert found.gains.precision_interval[0] < precision < found.gains.precision_interval[1]
    assert found.gains.recall_interval[0] < recall < found.gains.recall_interval[1]
    assert (found.options.top, found.exact, found.gains.n_folds) == (8, False, 5)


@pytest.mark.thorough
def test_on_noise_the_folds_show_what_the_searched_rows_hide():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 8))).add_prefix("x")
    found = corrviz.discover(table.assign(y=random.random(600) < 0.2), "y", capacity=0.1, top=4)
    assert found.to_frame().cumulative_precision.iloc[-1] > 0.5
    assert found.gains.precision < 0.33
    assert any("No finding is significant" in it for it in found.warnings)


def test_the_flag_is_one_column_and_the_same_in_sql_and_python(found):
    new = machines(400, seed=2)
    wanted = [int(any(row)) for row in found.features.transform(new).to_numpy().tolist()]
    assert 0 < sum(wanted) < 100
    assert found.flag.transform(new).to_dict("list") == {"flag": wanted}
    with sqlite3.connect(":memory:") as database:
        new.to_sql("t", database)
        assert database.execute(found.flag.to_sql("t")).fetchall() == [(it,) for it in wanted]
    database.close()
    module = {}
    exec(found.flag.to_python(), module)
    assert module["transform"](new)["flag"].tolist() == wanted
    [whole] = corrviz.assess(new, "fails", found.flag)
    assert whole.details["cumulative_support"] == pytest.approx(np.mean(wanted))


def test_it_is_saved_assessed_and_shown_with_the_folds_first(found):
    again, new = corrviz.load_analysis(found.to_json().encode()), machines(seed=3)
    assert (again.gains, again.flag, repr(again)) == (found.gains, found.flag, repr(found))
    lead = f"Cross-validated (5 folds): precision {found.gains.precision:.0%}"
    assert repr(again).splitlines()[1].startswith(lead)
    page = again.report()
    assert page.index(lead) < page.index("Recall so far")
    *_, own, unseen, bars = again.plot().data
    assert (own.y[-1], unseen.y[-1]) == (found[-1].details[SO_FAR[2]], found.gains.recall)
    assert sum(bars.x) == pytest.approx(own.y[-1])
    checked, wanted = corrviz.assess(new, "fails", again), slow_catches(found, new)
    assert checked.to_frame()[SO_FAR].to_numpy() == pytest.approx(wanted)
    assert checked.gains.curve[-1] == pytest.approx(wanted[-1])
    assert "Cross-validated" not in repr(checked) + checked.report()
    assert "over the capacity" in repr(corrviz.assess(new, "fails", again, capacity=0.02))
    assert "top" not in python_call("t.csv", "fails", vars(found.options))
    assert "top=10" in python_call("t.csv", "fails", {"capacity": 0.1, "top": 10})


@pytest.mark.thorough
def test_the_capacity_is_a_share_of_the_weight():
    table = machines(800)
    weight = np.where(table.heat > 1, 3.0, 0.5)
    found = corrviz.discover(table, "fails", capacity=0.06, weights=weight, top=3, max_order=2)
    wanted = slow_catches(found, table, weight)
    assert found.to_frame()[SO_FAR].to_numpy() == pytest.approx(wanted)
    assert 0.045 < wanted[-1, 0] <= 0.06
    assert len(found) <= 3
    assert max(it.formula.order for it in found) <= 2


@pytest.mark.thorough
def test_counts_give_the_rules_of_repeated_rows():
    table = machines(500).assign(n=np.random.default_rng(0).integers(1, 4, 500))
    repeated = table.loc[table.index.repeat(table.n)].drop(columns="n")
    found = corrviz.discover(table, "fails", capacity=0.07, counts="n", top=3)
    plain = corrviz.discover(repeated, "fails", capacity=0.07, top=3)
    assert found.features.formulas == plain.features.formulas
    assert found.to_frame()[SO_FAR].to_numpy() == pytest.approx(slow_catches(found, repeated))


@pytest.mark.parametrize(
    "role", [{}, {"counts": "n"}, {"groups": "id"}, {"groups": "id", "counts": "n"}]
)
def test_each_row_is_tried_once_and_never_beside_its_group(role):
    table = machines(300).assign(id=np.arange(300) // 3, n=np.arange(300) % 4 + 1)
    [question] = ask(table, "fails", Options(capacity=0.1, **{"groups": "none"} | role)).questions
    copies, total = table.n.to_numpy() if "counts" in role else np.ones(300), np.zeros(300)
    for fitted, tried in question.folds(np.random.default_rng(0)):
        old, new = (np.bincount(it.rows, it.counts, 300) for it in (fitted, tried))
        assert (old + new == copies).all()
        assert new @ table.fails > 0
        assert "groups" not in role or set(table.id[old > 0]).isdisjoint(table.id[new > 0])
        total += new
    assert (total == copies).all()


@pytest.mark.thorough
def test_rules_from_a_sample_keep_to_the_capacity_on_all_rows(monkeypatch):
    monkeypatch.setattr(tall, "_TALL", 1000)
    monkeypatch.setattr(tall, "_DRAWN", 500)
    monkeypatch.setattr(flagging, "cross_validate", lambda *_: None)
    for seed in range(4):
        table = machines(3000, seed)
        found = corrviz.discover(table, "fails", capacity=0.05, negation=False)
        assert 0.035 < found.flag.transform(table).flag.mean() <= 0.05
        assert not any(c.negated for it in found for c in it.formula.conditions)


def test_a_stopped_search_keeps_to_the_capacity_and_claims_no_folds():
    found = corrviz.discover(machines(), "fails", capacity=0.05, time_limit=1e-6)
    assert found.stopped
    assert found.gains is None
    assert 0 < found.to_frame().cumulative_support.iloc[-1] <= 0.05
    assert "Not cross-validated" in repr(found)


def test_it_says_when_no_rule_is_small_enough():
    table = pd.DataFrame({"a": [0, 1] * 50, "y": [0, 1, 0, 0] * 25})
    found = corrviz.discover(table, "y", capacity=0.05)
    assert not len(found)
    assert "Try a larger capacity" in found.warnings[0]
    assert "No findings" in found.report()


@pytest.mark.thorough
def test_inside_a_rule_the_flag_stays_inside():
    table = machines(900)
    found = corrviz.discover(table, "fails", capacity=0.1, top=2, within=col("heat") > 0)
    flag = found.flag.transform(table).flag
    assert not flag[table.heat <= 0].any()
    assert flag[table.heat > 0].mean() == pytest.approx(found[-1].details[SO_FAR[0]])


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ("fails", {"capacity": 5}, "capacity must be a share"),
        ("fails", {"adjust_for": "site"}, "adjust_for and capacity cannot"),
        ("fails", {"types": ["xor"]}, "types cannot be used with capacity"),
        ("fails", {"holdout": 0.3}, "holdout cannot be used with capacity"),
        ("heat", {}, "is numeric.*positive"),
        ("site", {}, "has 6 classes.*positive"),
    ],
)
def test_what_does_not_go_with_it_is_refused_by_name(target, options, said):
    with pytest.raises(CorrvizError, match=said):
        corrviz.discover(machines(200), target, **{"capacity": 0.05} | options)


@pytest.mark.thorough
def test_the_commands_write_the_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machines(600).assign(flag=0).to_csv("t.csv", index=False)

    def run(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    shown = run("search t.csv --target fails --capacity 0.08 --save-analysis a.json --output a.csv")
    assert shown.startswith("Cross-validated")
    run("apply a.json t.csv --flag visit --output b.csv")
    first, second = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    assert second.columns[-2:].tolist() == ["flag", "visit"]
    assert first.flag_.tolist() == second.visit.tolist()
    gains = json.loads(run("assess a.json t.csv --json"))["gains"]
    assert gains["precision"] == pytest.approx(first.fails[first.flag_ > 0].mean())
