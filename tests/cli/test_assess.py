"""`corrviz assess`, the sizes of effects, and the flags for a study's design."""

import errno
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.views import wording

SEARCH = ("search", "customers.csv", "--target", "churn", "--max-order", "2")


def test_saved_findings_are_measured_on_a_new_file(run, customers):
    run(*SEARCH, "--save", "f.json")
    new = customers.assign(churn=np.where(customers["age"] == 60, "yes", "no"))
    new.to_csv("new.csv", index=False)
    command = ("assess", "f.json", "new.csv", "--target", "churn")
    (finding,) = json.loads(run(*command, "--json", "--report", "r.html").stdout)["findings"]
    inside, churned = customers["churn"] == "yes", new["churn"] == "yes"
    assert finding["effect"] == pytest.approx(churned[inside].mean() - churned[~inside].mean())
    assert finding["lift"] == pytest.approx(churned[inside].mean() / churned.mean())
    assert finding["recall"] == pytest.approx(inside[churned].mean())
    assert "age &gt; 40" in Path("r.html").read_text(encoding="utf-8")

    shown = run(*command).stdout
    row = [f"{100 * finding[name]:+.0f}" for name in ("effect", "effect_low", "effect_high")]
    assert "{} points ({} to {})".format(*row) in shown and f"{finding['lift']:.2f}" in shown
    assert "best found" not in shown and "look better" in " ".join(shown.split())
    assert "never overwritten" in run(*command, "--report", "f.json", status=2).stderr
    assert "No such option" in run(*command, "--top", "3", status=2).stderr


@pytest.mark.thorough
def test_a_saved_analysis_is_shown_reported_assessed_and_applied(run, customers):
    first = run(*SEARCH, "--save-analysis", "a.json", "--report", "first.html").stdout
    assert run("show", "a.json", "--report", "again.html", "--save", "f.json").stdout == first
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()
    assert "--save-analysis" in run("show", "f.json", status=2).stderr
    run("apply", "a.json", "customers.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv").feature_1.tolist() == (customers.churn == "yes").tolist()
    assert "Before" in run("assess", "a.json", "customers.csv").stdout


def test_the_class_that_was_searched_stays_and_a_design_can_be_declined(run):
    table = pd.DataFrame({"a": [0, 1] * 100, "n": 2, "y": ["kept", "lost", "kept", "kept"] * 50})
    table.to_csv("t.csv", index=False)
    run("search", "t.csv", "--target", "y", "--counts", "n", "--max-order", "1", "--save", "f.json")
    table.assign(y=["kept", "lost", "lost", "lost"] * 50)[["a", "y"]].to_csv("new.csv", index=False)
    assert "--counts none" in run("assess", "f.json", "new.csv", status=2).stderr
    printed = run("assess", "f.json", "new.csv", "--counts", "none", "--json").stdout
    [finding] = json.loads(printed)["findings"]
    assert (finding["positive"], finding["effect"]) == ("lost", 0.5)


def test_files_are_written_though_the_reader_has_left_as_on_windows(run, customers, monkeypatch):
    streams = []  # click 8.2 closes its captured output once nothing refers to the stream

    def closed(found):
        streams.append(sys.stdout)
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("corrviz.cli.findings.print_findings", closed)
    run(*SEARCH, "--save", "f.json")
    assert len(corrviz.load_features("f.json")) == 1


def test_notes_are_not_warnings(run, customers):
    result = run(*SEARCH)
    assert "The list ends" in result.stdout and "The list ends" not in result.stderr
    printed = json.loads(run(*SEARCH, "--json").stdout)
    assert "The list ends" in printed["notes"][-1] not in printed["warnings"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--counts n --groups shop", {"counts": "n", "groups": "shop"}),
        ("--adjust-for n,arm", {"adjust_for": ["n", "arm"]}),
        ("--treatment arm", {"treatment": "arm"}),
        ("--duration n", {"duration": "n"}),
        ("--missing-codes n=1,2", {"missing_codes": {"n": [1, 2]}}),
    ],
)
def test_design_flags_give_what_the_library_gives(run, flags, options):
    random = np.random.default_rng(0)
    sizes = {"a": 2, "arm": 2, "shop": 60, "n": 6}
    table = pd.DataFrame({name: random.integers(size, size=600) for name, size in sizes.items()})
    table = table.assign(
        n=table["n"] + 1, y=(table["a"] & table["arm"]) ^ (random.random(600) < 0.1)
    )
    table.to_csv("t.csv", index=False)
    expected = corrviz.discover(corrviz.read_table("t.csv"), "y", max_order=2, **options)
    common = ("t.csv", "--target", "y", *flags.split())
    printed = run("search", *common, "--max-order", "2", "--save", "f.json", "--json").stdout
    assert json.loads(printed)["findings"][0]["effect"] == expected[0].effect
    shown = run("assess", "f.json", "t.csv").stdout  # the file remembers the question
    assert wording.effect(expected[0]) in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_evaluate_takes_groups_and_refuses_a_treatment_by_its_flag(run, customers):
    customers.assign(shop=np.arange(300) // 10).to_csv("customers.csv", index=False)
    command = (
        "evaluate",
        "customers.csv",
        "--target",
        "churn",
        "--folds",
        "2",
        "--baselines",
        "none",
    )
    assert "age > 40" in run(*command, "--groups", "shop", "--max-order", "2").stdout
    assert "--treatment" in run(*command, "--treatment", "zip", status=2).stderr
