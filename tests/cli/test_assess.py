"""`corrviz assess`, the sizes of effects, and the flags for a study's design."""

import json
from pathlib import Path

import numpy as np
import pytest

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


def test_notes_are_not_warnings(run, customers):
    result = run(*SEARCH)
    assert "The list ends" in result.stdout and "Warning" not in result.stderr
    printed = json.loads(run(*SEARCH, "--json").stdout)
    assert printed["warnings"] == [] and "The list ends" in printed["notes"][-1]
