"""`corrviz evaluate`, and `corrviz apply` on the model that it saves."""

import json
import signal

import pandas as pd
import pytest

from corrviz.studies import cross_validation

QUICK = ("evaluate", "customers.csv", "--target", "churn", "--folds", "3", "--n-jobs", "1")


def test_it_prints_the_comparison_and_a_model_that_predicts_a_new_file(run, customers):
    printed = run(*QUICK, "--baselines", "majority,tree", "--features", "--save", "m.json").stdout
    rows = {line.split("  ")[0]: line for line in reversed(printed.splitlines())}
    assert "100.0%" in rows["Formula model"]
    assert f"{(customers.churn == 'no').mean():.1%}" in rows["Majority class"]
    assert rows["Majority class"].split()[-2:] == ["<0.001", "worse"]
    assert "Do found features help?" in rows
    assert "age > 40 AND plan = basic" in printed

    pd.DataFrame({"plan": ["basic", "basic"], "age": [50, 20]}).to_csv("new.csv", index=False)
    run("apply", "m.json", "new.csv", "--output", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["prediction"].tolist() == ["yes", "no"]
    assert out["probability_yes"].round().tolist() == [1, 0]


def test_json_holds_the_results_and_the_options_reach_every_learner(run, customers):
    options = ("--learners", "boosted,formula", "--baselines", "none", "--repeats", "2")
    limits = ("--max-order", "1", "--rounds", "4", "--max-terms", "1", "--exclude", "plan")
    document = json.loads(run(*QUICK, *options, *limits, "--json").stdout)
    assert (document["metric"], document["folds"], document["repeats"]) == ("accuracy", 3, 2)
    sizes = [(row["name"], row["terms"], row["against"]) for row in document["results"]]
    assert sizes == [("boosted", 4, None), ("formula", 1, "boosted")]
    assert max(term["order"] for term in document["terms"]) == 1
    assert not any("plan" in term["formula"] for term in document["terms"])


def test_ctrl_c_prints_the_finished_folds_and_saves_nothing(run, customers, monkeypatch, tmp_path):
    real, calls = cross_validation._run, []

    def press_in_the_second_fold(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    monkeypatch.setattr(cross_validation, "_run", press_in_the_second_fold)
    printed = run(*QUICK, "--baselines", "none", "--save", "m.json", status=130).stdout
    assert "Stopped after 2 of 3 folds" in " ".join(printed.split())
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--learners", "boost"], "Did you mean 'boosted'?"),
        (["--learners", "none"], "at least one learner"),
        (["--folds", "1"], "folds must be a whole number"),
        (["--max-terms", "0"], "max_terms must be a whole number"),
        (["--features", "--baselines", "majority"], "choose one of the baselines"),
        (["--positive", "yess"], "Did you mean 'yes'?"),
        (["--save", "customers.csv"], "never overwritten"),
    ],
)
def test_a_mistake_names_its_remedy(run, customers, arguments, message):
    assert message in run(*QUICK, *arguments, status=2).stderr
