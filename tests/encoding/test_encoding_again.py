"""An encoding that takes the unchanged columns from an earlier one equals a fresh one."""

import threading

import numpy as np
import pandas as pd
import pytest

from corrviz.discovery.problem import prepare, prepare_again
from corrviz.encoding import sparse
from corrviz.encoding import table as encoding_table
from corrviz.encoding.deriving import Deriving
from corrviz.errors import CorrvizError
from corrviz.options import Options

# Each edit turns a setting on, or off again.
EDITS = [
    *[("exclude", name) for name in ("age", "many", "box 2", "day", "flag 3", "weekday of day")],
    *[("nominal", name) for name in ("visits", "flag 1")],
    ("encoding", "age", "cuts:30,500"),
    ("encoding", "visits", "best"),
    ("encoding", "stray", "number"),
    ("encoding", "items", "categories"),
    ("encoding", "day", "quantiles:3"),
    ("encoding", "boxes", "skip"),
    ("encoding", "*", "paper"),
    ("missing_codes", "age", [20, -9]),
    ("missing_codes", "visits", [77]),
    ("missing_codes", "kind", ["c"]),
    ("pool", "boxes", ["box 1", "box 2"]),
    ("hierarchy", "items", {"milk": "dairy"}),
    ("hierarchy", "plan", {"pro": "paid", "plus": "paid"}),
    ("negation", False),
    ("weights", "weight"),
    ("positive", "b"),
    ("target", "y"),
    ("target", "items has milk"),
]


def mixed(random, n_rows=300):
    def pick(*values):
        return random.choice(values, n_rows)

    return pd.DataFrame(
        {
            "age": pick(20, 30, 40, 50),
            "many": pick(*[f"town {letter}{n}" for letter in "abc" for n in range(20)]),
            **{f"flag {n}": random.binomial(1, 0.05, n_rows) for n in range(1, 5)},
            "visits": pick(0, 1, 2, 3),
            "kind": pick("a", "b", "c"),
            "stray": pick(*map(str, range(20)), "n.k."),
            "items": pick("milk;egg", "egg", "tea;milk", "tea;egg;jam"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(pick(*range(40)), "D"),
            "box 1": pick("x", "y"),
            "box 2": pick("y", "z"),
            "plan": pick("basic", "plus", "pro"),
            "constant": 1,
            "weight": pick(1.0, 2.5),
            "y": pick(0, 1),
        }
    )


def toggle(options, option, name, *value):
    if option in ("exclude", "nominal"):
        options[option] = sorted(set(options.get(option, ())) ^ {name})
    elif value:
        held = dict(options.pop(option, {}))
        if held.pop(name, None) is None:
            held[name] = value[0]
        options |= {option: held} if held else {}
    elif options.pop(option, None) != name:
        options[option] = name


def contents(problem):
    return [
        (
            *(positive, it.columns, it.conditions, it.warnings, it.notes, it.bits.tolist()),
            it.rare and (it.rare.starts.tolist(), it.rare.rows.tolist()),
        )
        for positive, it in problem.encodings.items()
    ]


@pytest.mark.slow
@pytest.mark.parametrize("few_lists", [12, 64])
def test_any_series_of_edits_gives_what_a_fresh_encoding_does(few_lists, monkeypatch):
    monkeypatch.setattr(sparse, "WIDE", 10)
    monkeypatch.setattr(sparse, "FEW_LISTS", few_lists)
    random = np.random.default_rng(few_lists)
    table, options, earlier, compared = mixed(random), {}, None, 0
    for at in random.permutation(len(EDITS)):
        for _ in range(2):  # so that a setting is undone too, or else stays for the later ones
            edited = dict(options)
            toggle(edited, *EDITS[at])
            given = {name: it for name, it in edited.items() if name != "target"}
            asked = table, edited.get("target", "kind"), Options(**given)
            try:
                fresh = prepare(*asked)
            except CorrvizError:
                break
            options, earlier, compared = edited, prepare_again(*asked, earlier), compared + 1
            assert contents(earlier) == contents(fresh), options
            if random.random() < 0.4:
                break
    assert compared >= len(EDITS)


def test_only_the_columns_that_changed_are_read_again(monkeypatch):
    table = mixed(np.random.default_rng(0)).drop(columns=["day", "many", "items"])
    earlier, read, fit = prepare(table, "y", Options()), [], encoding_table.fit_column

    def noting(name, *more, **options):
        read.append(name)
        return fit(name, *more, **options)

    monkeypatch.setattr(encoding_table, "fit_column", noting)
    edited = prepare_again(table, "y", Options(encoding={"age": "best"}), earlier)
    prepare_again(table, "box 1", Options(encoding={"age": "best"}), edited)
    assert read == ["age", "age", "y"]  # age is cut afresh for the new target


def test_columns_read_on_threads_give_what_one_thread_does(monkeypatch):
    monkeypatch.setattr(encoding_table, "_TALL", 0)
    table = mixed(np.random.default_rng(1))
    table["later"], second_is_met = table["day"] + pd.Timedelta(days=3), threading.Event()
    alone, meet = prepare(table, "y", Options(n_jobs=1)), Deriving.meet

    def out_of_order(self, column):
        assert column.name != "day" or second_is_met.wait(30)
        meet(self, column)
        if column.name == "later":
            second_is_met.set()

    monkeypatch.setattr(Deriving, "meet", out_of_order)
    assert contents(prepare(table, "y", Options(n_jobs=3))) == contents(alone)
