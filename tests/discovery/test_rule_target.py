"""A rule as the target asks what a column made from it would, and never finds itself."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from corrviz import (
    CorrvizError,
    assess,
    at_least,
    col,
    discover,
    gather,
    load_analysis,
    load_features,
    read_table,
)
from corrviz.cli.assess import assess as assess_command
from corrviz.cli.evaluate import evaluate
from corrviz.cli.search import search
from corrviz.export.repeat import command_line
from corrviz.formula.conditions import WEEKDAYS
from corrviz.formula.text import parse_rule, write_rule
from corrviz.options import Options
from corrviz.questions.asking import ask

BASKETS = Path(__file__).parents[1] / "inputs" / "ragged_baskets.csv"
LATE = col("delay") > 15


def flights(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"storm": random.random(400) < 0.3, "gate": random.choice([*"ABC"], 400)})
    table["delay"] = random.normal(5 + 20 * table["storm"], 6).round()
    table.loc[:9, "delay"] = np.nan
    return table


@pytest.mark.parametrize("target", [LATE, "delay > 15", "Delay>15"])
def test_the_findings_are_those_for_a_column_made_by_hand(target):
    table = flights(0)
    known = table.dropna()
    by_hand = discover(known.assign(late=known["delay"] > 15).drop(columns="delay"), "late")
    found = discover(table, target)
    pd.testing.assert_frame_equal(found.to_frame(), by_hand.to_frame())
    assert (str(found[0].formula), found.n_rows) == ("storm", 390)
    assert "10 rows have no value for the target" in " ".join(found.warnings)
    assert list(table) == list(found.table) == ["storm", "gate", "delay"]


def test_only_rows_that_blanks_leave_open_are_left_out():
    table = flights(0)
    study = ask(table, LATE | (col("gate") == "A"), Options(missing_codes={"delay": [5]}))
    is_open = (table["delay"].isna() | (table["delay"] == 5)) & (table["gate"] != "A")
    assert study.rows.tolist() == np.flatnonzero(~is_open).tolist()
    assert study.not_inputs == ("delay > 15 OR gate = A", "delay", "gate")


def test_it_is_saved_and_asked_again():
    found, later = discover(flights(0), LATE), flights(1)
    opened = load_analysis(found.to_json().encode())
    assert opened.target == "delay > 15"
    assert opened.with_table(flights(0)).rows.tolist() == found.rows.tolist()
    known = later.dropna()
    rate = (known["delay"][known["storm"]] > 15).mean()
    for saved in (opened, load_features(found.features.to_json().encode())):
        assert assess(later, LATE, saved)[0].rate_true == pytest.approx(rate)
    with pytest.raises(CorrvizError, match="no input column 'delay'"):
        assess(later, LATE, col("delay") > 10)


def baskets_as(form):
    lists = read_table(BASKETS)["items"]
    spell = {"lists": list, "joined": ";".join, "printed": str, "words": " and then ".join}[form]
    return lists, pd.DataFrame({"items": lists.map(spell)})


@pytest.mark.parametrize("form", ["lists", "joined", "printed", "words"])
def test_the_other_items_of_a_basket_are_still_inputs(form):
    lists, table = baskets_as(form)
    encoding = {"items": "words"} if form == "words" else "auto"
    found = discover(table, col("items").has("tea"), encoding=encoding)
    has_milk, has_tea = (lists.map(lambda items, it=it: it in items) for it in ("milk", "tea"))
    assert found.features.transform(table).iloc[:, 0].tolist() == has_milk.tolist()
    assert found[0].rate_true == pytest.approx(has_tea[has_milk].mean())
    assert not any(it.test == "missing" or "tea" in it.values for it in found.conditions)


@pytest.mark.filterwarnings("ignore:With no cut-off")
@pytest.mark.parametrize("is_from_csv", [False, True])
def test_no_window_or_count_gives_away_an_item(is_from_csv):
    random = np.random.default_rng(0)
    events = pd.DataFrame({"id": random.integers(0, 200, 600), "day": random.integers(0, 20, 600)})
    events["code"] = random.choice([*"abcde"], 600)
    table = gather(events, by="id", item="code", time="day", windows=[15])
    table = read_table(table.to_csv(index=False).encode()) if is_from_csv else table
    found = discover(table, "code has a", exclude=["id"])
    assert {it.column for it in found.conditions} == {"code", "code_15d"}
    assert not any("a" in it.values for it in found.conditions)


def test_a_family_of_codes_or_a_derived_column_as_the_target():
    random = np.random.default_rng(0)
    codes = [f"{family}.{at}" for family in ("E11", "I10", "J45", "K21") for at in range(4)]
    lists = [random.choice(codes, 3, replace=False).tolist() for _ in range(200)]
    table = pd.DataFrame({"codes": lists, "day": pd.date_range("2024-01-01", periods=200)})
    has_family = [any(code.startswith("E11") for code in it) for it in lists]
    study = ask(table, "codes has E11*", Options())
    assert study.table[study.target].tolist() == has_family
    assert not any("E11" in str(it) for it in discover(table, "codes has E11*").conditions)
    spread = pd.DataFrame(lists, columns=["dx1", "dx2", "dx3"]).assign(day=table["day"])
    study = ask(spread, "dx has E11*", Options(pool={"dx": ["dx1", "dx2", "dx3"]}))
    assert study.table[study.target].tolist() == has_family
    assert study.not_inputs[1:] == ("dx1", "dx2", "dx3")
    study = ask(table, "weekday of day = " + WEEKDAYS[0], Options())
    assert study.table[study.target].tolist() == (table["day"].dt.weekday == 0).tolist()
    assert study.not_inputs[1:] == ("day",)


def run(command, words):
    result = CliRunner().invoke(command, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.thorough
def test_the_commands_take_it_as_text(tmp_path):
    saved = str(tmp_path / "saved.json")
    repeat = shlex.split(command_line(str(BASKETS), "items has tea", {}))[2:]
    assert "items has milk" in run(search, [*repeat, "--save", saved])
    assert "items has tea" in run(assess_command, [saved, str(BASKETS)])
    assert "Predicting items has tea" in run(evaluate, [*repeat, "--folds", "2"])


@pytest.mark.parametrize("seed", range(30))
def test_a_rules_text_selects_the_same_rows(seed):
    random = np.random.default_rng(seed)
    names = ["n", "a > b", 'it\'s "x" (cm)', "NOT", "has tags"]
    labels = ["007", "1.10", "1.1", "a, b", "x AND y", "'q'", "is missing", "{é}", "True?"]
    cells = [
        random.integers(-3, 4, 60) / 2,
        random.random(60) < 0.5,
        random.permutation((labels * 7)[:60]),
    ]
    cells += [
        pd.to_datetime(random.integers(0, 4, 60), unit="D"),
        [labels[at % 9 :] for at in range(60)],
    ]
    table = pd.DataFrame(dict(zip(names, cells, strict=True)))
    number, flag, label, day, tags = map(col, names)

    def rule(depth):
        text = str(random.choice(labels))
        leaves = [number > -0.5, number.between(-1, 1), flag == 1, label == text, label != text]
        leaves += [
            label.isin([text, "007"]),
            day <= "1970-01-02",
            tags.has(text),
            ~day.is_missing(),
        ]
        if not depth:
            return leaves[random.integers(len(leaves))]
        a, b, c = (rule(random.integers(depth)) for _ in range(3))
        return [a & b, a | b | c, a ^ b, ~(a & b), at_least(2, a, b, c)][random.integers(5)]

    mine = rule(2)
    both = {"mine": mine, "read": parse_rule(write_rule(mine))}
    rows = assess(table.assign(y=np.arange(60) % 2), "y", both).features.transform(table)
    assert rows["read"].tolist() == rows["mine"].tolist()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("dealy > 15", "Did you mean 'delay'"),
        ("delay >", "needs a value at its end"),
        ("(delay > 15", r"needs '\)' at its end"),
        ("delay > 15 > 3", "needs AND, OR or XOR before '>'"),
        ("gate = D", "has no category 'D'"),
        ("delay > 1000", "has only one value"),
        ("(" * 500 + "delay > 1", "fewer brackets"),
        ("delay (min)", "no target column"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes(target, message):
    with pytest.raises(CorrvizError, match=message):
        discover(flights(0), target)


def test_a_column_whose_name_looks_like_a_rule_is_that_column():
    table = flights(0).assign(**{"delay > 15": lambda table: table["gate"] == "B"})
    assert str(discover(table, "delay > 15")[0].formula) == "gate = B"
