import dataclasses
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.cli import findings
from corrviz.cli.search import search
from corrviz.export import repeat
from corrviz.options.search import Options

SEARCH = ("search", "customers.csv", "--target", "churn", "--max-order", "2")


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def as_typed(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_the_table_shows_the_rule_and_its_rates(run, customers):
    shown = run(*SEARCH).stdout
    n_true = (customers["churn"] == "yes").sum()
    assert "churn = yes in 300 rows" in shown
    first = next(line for line in shown.splitlines() if line.split()[:1] == ["1"])
    assert first.split()[-7:-3] == ["+1.000", str(n_true), "100%", "0%"]
    assert "age > 40" in shown and "plan = basic" in shown


@pytest.mark.parametrize(
    ("options", "explained"),
    [((), True), (("--top", "1"), False), (("--selection", "distinct"), False)],
)
def test_an_order_that_is_not_by_score_is_explained(run, options, explained):
    shown = run("search", "--sample", "pima", "--max-order", "1", *options).stdout
    assert ("in order of how much they explain" in " ".join(shown.split())) == explained


def test_json_holds_what_the_library_gives_and_warnings_go_to_stderr(run, customers):
    customers.loc[:2, "churn"] = None
    customers.to_csv("customers.csv", index=False)
    result = run(*SEARCH, "--json")
    printed = strict_json(result.stdout)
    found = corrviz.discover(corrviz.read_table("customers.csv"), "churn", max_order=2)
    frame = found.to_frame().astype(object)
    assert printed["findings"] == frame.where(frame.notna(), None).to_dict("records")
    assert (printed["exact"], printed["nodes"]) == (found.exact, found.nodes)
    assert printed["warnings"] == found.warnings != []
    assert all(warning in result.stderr for warning in found.warnings)


def test_json_has_null_for_the_rate_of_no_rows(run):
    options = shlex.split("--types xor --score coefficient --selection all --no-negation --top 1")
    printed = run("search", "--sample", "spect", *options, "--max-order", "1", "--json").stdout
    (empty,) = strict_json(printed)["findings"]
    assert (empty["order"], empty["rate_true"]) == (0, None)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_saved_features_give_a_new_file_the_columns_that_search_wrote(run, customers, extension):
    run(*SEARCH, "--save", "features.json", "--output", "first.csv")
    first = as_typed("first.csv")
    assert first.iloc[:, :5].equals(as_typed("customers.csv"))
    assert first["feature_1"].tolist() == [str(int(c == "yes")) for c in customers["churn"]]

    new = customers[["plan", "spend", "zip", "age"]].iloc[::-1]
    new.to_csv("new.csv", sep=";", index=False)
    run("apply", "features.json", "new.csv", "--output", f"second.{extension}")
    second = corrviz.read_table(f"second.{extension}")
    assert second["zip"].tolist() == new["zip"].tolist()
    assert second["feature_1"].astype(str).tolist() == first["feature_1"].tolist()[::-1]


def test_apply_warns_of_unseen_categories_and_takes_overrides(run, customers):
    run(*SEARCH, "--top", "1", "--save", "features.json")
    Path("new.txt").write_bytes("plan|age\nзолото|50\nbasic|40,5\n".encode("cp1251"))
    overrides = ["--charset", "cp1251", "--separator", "|", "--decimal", ",", "--header", "1"]
    result = run("apply", "features.json", "new.txt", "--output", "out.csv", *overrides)
    assert "1 row in a category that was not seen before ('золото')" in result.stderr
    assert as_typed("out.csv").to_numpy().tolist() == [
        ["золото", "50", "0"],
        ["basic", "40,5", "1"],
    ]


def test_every_option_of_discover_has_a_flag_and_one_default():
    fields = {field.name: field.default for field in dataclasses.fields(Options)}
    assert fields.keys() <= {parameter.name for parameter in search.params}
    assert fields == {name: option.default for name, option in Options.declared().items()}


def test_the_repeated_command_and_call_ask_for_the_same_search(run, customers, monkeypatch):
    class Asked(Exception):
        pass

    def discover(table, target, progress=None, **options):
        raise Asked(list(table.columns), target, Options(**options))

    monkeypatch.setattr("corrviz.discover", discover)
    monkeypatch.setattr("corrviz.api.discover", discover)
    names = {"churn": "-it's $HOME", "zip": "a,b", "age": "x=y"}
    customers.rename(columns=names).to_csv("-my file.tsv", sep="\t", index=False)
    options = {
        **{"positive": "no", "types": ("xor", "or"), "top": np.int64(3), "max_order": 2},
        **{"score": "phi", "direction": "negative", "selection": "all", "negation": False},
        **{"encoding": {"*": "paper", "x=y": "cuts:18,65"}, "nominal": ("spend", "x=y")},
        **{"exclude": ("a,b",), "min_support": 0.1, "weights": "spend", "budget": None},
        **{"time_limit": 2.5, "permutations": 5, "holdout": 0.25, "bootstrap": 4},
        **{"n_jobs": 1, "random_state": 7},
    }
    reading = {"separator": "\t", "dayfirst": False, "header": 1, "sheet": None}
    given = ("-my file.tsv", names["churn"], options, reading)
    with pytest.raises(Asked) as by_command:
        run(*shlex.split(repeat.command_line(*given))[1:])
    with pytest.raises(Asked) as by_call:
        exec(repeat.python_call(*given), {})
    expected = (list(customers.rename(columns=names)), names["churn"], Options(**options))
    assert by_command.value.args == by_call.value.args == expected


def test_holdout_bootstrap_and_shuffles_fit_in_80_columns(run, customers):
    long = "how the customer described their plan when we last telephoned them about it"
    customers.rename(columns={"plan": long}).to_csv("customers.csv", index=False)
    shown = run(*SEARCH, "--holdout", "0.3", "--bootstrap", "2", "--permutations", "20").stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "…" not in shown
    for words in ("telephoned", "confirmed", "95% interval", "Comes back", "shuffled"):
        assert words in shown


@pytest.mark.parametrize(
    "name", ["a-b", "x AND y", 'it\'s "so"', "<b>", "$x$", "=1+1", "[/red]", "[bold]x", ":smile:"]
)
def test_names_are_shown_as_typed(run, name):
    table = pd.DataFrame({name: [name, "other", "third"] * 20, f"{name}?": [1, 0, 0] * 20})
    table.to_csv("t.csv", index=False)
    shown = run("search", "t.csv", "--target", f"{name}?", "--header", "1", "--top", "1").stdout
    assert f"{name} = {name}" in shown
    assert f"Findings for {name}? = 1" in shown


def test_escape_sequences_in_a_file_never_reach_the_terminal(run):
    title = "\x1b]0;x\x07"  # would retitle the window; click strips only colours by itself
    pd.DataFrame({title: [1, 0] * 20, f"y{title}": ["a", title] * 20}).to_csv("t.csv", index=False)
    shown = run("search", "t.csv", "--target", f"y{title}").output
    assert r"\x1b]0;x\x07" in shown
    assert "\x1b" not in shown + run("search", "t.csv", status=2).output


@pytest.mark.thorough
def test_files_hold_all_1500_findings_though_the_screen_does_not(run, monkeypatch):
    monkeypatch.setattr(findings, "MOST_SHOWN", 50)
    options = shlex.split("--top 1500 --selection all --types xor --no-negation --max-order 3")
    shown = run("search", "--sample", "spect", *options, "--output", "o.csv", "--save", "f.json")
    assert "1,450 more" in shown.stdout
    assert pd.read_csv("o.csv").shape == (267, 23 + 1500)
    formulas = corrviz.load_features("f.json").formulas.values()
    assert len(formulas) == 1500
    assert max(formula.order for formula in formulas) == 3
    assert not any(c.negated for formula in formulas for c in formula.conditions)


def test_numeric_and_many_class_targets_get_their_own_headings(run, customers):
    assert (
        "mean age" in run("search", "customers.csv", "--target", "age", "--max-order", "1").stdout
    )
    shown = run("search", "customers.csv", "--target", "plan", "--max-order", "1").stdout
    assert all(f"Findings for plan = {plan} " in shown for plan in ("basic", "pro", "max"))


def test_samples_are_listed_and_written_out(run):
    assert {"spect", "telco_churn", "noisy_parity"} <= set(run("samples").stdout.split())
    for name in ("voting", "pure_noise"):
        run("samples", name, "--output", "sample.csv")
        written, sample = corrviz.read_table("sample.csv"), corrviz.load_sample(name)
        pd.testing.assert_frame_equal(written, sample, check_dtype=False)


def test_within_takes_a_saved_finding_or_a_columns_value(run, customers):
    run(*SEARCH, "--max-order", "1", "--save-analysis", "a.json")
    first = corrviz.load_analysis("a.json")[0]
    for rule, shown in (("a.json:1", str(first.formula)), ("plan=basic", "plan = basic")):
        assert json.loads(run(*SEARCH, "--within", rule, "--json").stdout)["within"] == shown
    assert "names no saved file" in run(*SEARCH, "--within", "b.json:1", status=2).stderr
    assert (
        "overwritten" in run(*SEARCH, "--within", "a.json:1", "--save", "a.json", status=2).stderr
    )
