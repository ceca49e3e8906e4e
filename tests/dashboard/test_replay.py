"""Every score, rate and bound that a replay shows, against plain Booleans."""

import json
import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import plots
from corrviz.discovery.tracing import Recorder
from corrviz.formula import as_formula
from corrviz.views import replay

N = 300
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((N, 6)) < 0.6, columns=list("abcdef"))
Y = (X.a & X.b | X.c & ~X.d) ^ (RANDOM.random(N) < 0.1)
WEIGHTS = RANDOM.uniform(1, 3, N)
PAPER = {"engine": "paper", "top": 12}


def search(**options):
    return corrviz.discover(X.assign(y=Y), "y", **{"positive": True} | options)


def moments(found):
    return [replay.moment(found, step) for step in range(1, replay.n_steps(found) + 1)]


def rows_of(formula):
    return formula.fold(
        lambda it: X[it.column].to_numpy() == (it.values[0] != it.negated),
        lambda node, parts: {
            "and": lambda met: met == len(parts),
            "xor": lambda met: met % 2 == 1,
            "m_of_n": lambda met: (node.counts[0] <= met) & (met <= node.counts[1]),
        }.get(node.type, lambda met: met > 0)(np.sum(parts, axis=0)),
    )


def score(rows, name, weights):
    if name == "phi":
        spread = np.cov(rows, Y, aweights=weights)
        return spread[0, 1] / (np.sqrt(np.diag(spread).prod()) or 1)
    if name == "coefficient":
        return np.average(np.where(rows == Y, 1, -1), weights=weights)
    return np.average(rows[Y], weights=weights[Y]) - np.average(rows[~Y], weights=weights[~Y])


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"selection": "distinct", "score": "phi", "weights": WEIGHTS},
        {
            "selection": "all",
            "score": "coefficient",
            "types": ["m_of_n", "or_of_ands"],
            "max_order": 4,
        },
        PAPER,
        PAPER | {"max_order": 2, "direction": "negative", "min_support": 0.2},
    ],
)
def test_each_score_rate_and_bound_is_true_and_the_last_step_is_the_result(options):
    found, weights = search(**options), options.get("weights", np.ones(N))
    name, n_bounds = options.get("score", "balanced"), 0
    for step, now in enumerate(moments(found), 1):
        assert replay.story(found, step, now)
        for at, (node, rates) in enumerate(zip(now.tree, now.rates, strict=False)):
            if (formula := replay.formula(now.tree, found.trace.rules, at)) is None:
                continue
            rows = rows_of(formula)
            assert rates.support == pytest.approx(np.average(rows, weights=weights))
            for side, rate in ((rows, rates.rate_true), (~rows, rates.rate_false)):
                expected = (
                    np.average(Y[side], weights=weights[side]) if side.sum() > 4 else math.nan
                )
                assert rate == pytest.approx(expected, nan_ok=True)
            assert replay.details(found, now, at)[0].startswith(str(formula))
            if now.method == "findings" or (now.search == 0 and now.method != "climb"):
                assert node.score == pytest.approx(score(rows, name, weights), abs=1e-7)
            if now.method == "depth first" and now.search == 0 and not math.isnan(node.bound):
                n_bounds += 1
                for more in combinations([*X.to_numpy().T, *~X.to_numpy().T, rows, rows], 2):
                    below = (np.all if node.type == "and" else np.any)([rows, *more], axis=0)
                    assert now.sign * score(below, name, weights) <= node.bound + 1e-7
    assert n_bounds or found.steps
    listed = [replay.formula(now.tree, found.trace.rules, at) for at in range(1, len(now.tree))]
    assert listed == [finding.formula for finding in found]


@pytest.mark.parametrize("options", [{}, {"max_order": 2}, {"direction": "positive"}])
def test_the_papers_steps_are_replayed_as_its_queue_took_them(options):
    found = search(**PAPER | options)
    every = moments(found)
    assert len(every) == len(found.steps) + 1 > 12
    for number, (step, now) in enumerate(zip(found.steps, every, strict=False), 1):
        formula = replay.formula(now.tree, found.trace.rules, now.focus)
        columns = {
            c.column for c, digit in zip(found.conditions, step.label, strict=True) if digit == "1"
        }
        assert set(() if formula is None else formula.columns) == columns
        waiting = [node for node in now.tree if node.state == "waiting"]
        assert len(waiting) == step.queue_size and now.tree[now.focus].bound == step.bound
        assert all(node.bound <= step.bound + 1e-12 for node in waiting)
        assert step.label in replay.story(found, number, now)
    assert every[-2].best == pytest.approx(abs(found[0].score))


def test_the_climb_ends_on_the_first_finding():
    found = search(top=1)
    climbs = [now for now in moments(found) if now.method == "climb"]
    climb, at = next(
        (now, at) for now in climbs for at, x in enumerate(now.tree) if x.state == "best"
    )
    reached = rows_of(replay.formula(climb.tree, found.trace.rules, at))
    assert len(set(reached ^ rows_of(found[0].formula))) == 1
    assert climb.tree[at].score == climb.best > 0


def test_recording_changes_no_finding_and_says_what_it_leaves_out(monkeypatch):
    traced = search(selection="diverse")
    monkeypatch.setattr(Recorder, "room", lambda self, n_rows: 0)
    plain = search(selection="diverse")
    assert (plain.findings, plain.nodes) == (traced.findings, traced.nodes)
    assert "leaves out" in replay.left_out(plain) and "leaves out" not in replay.left_out(traced)


def test_a_saved_trace_masks_the_categories_and_tags_that_no_finding_names(tmp_path):
    who = RANDOM.choice([f"secret{at}" for at in range(6)], N)
    tags = ["; ".join(RANDOM.choice([f"private{at}" for at in range(40)], 3)) for _ in range(N)]
    table = X.assign(who=np.where(Y & X.e, "walk-in", who), tags=tags, y=Y)
    found = corrviz.discover(
        table, "y", top=1, max_order=2, types=["and", "or"], exclude=list("abcd")
    )
    named = str(found[0].formula)
    live = {
        value
        for rule in found.trace.rules
        for it in as_formula(rule).conditions
        for value in it.values
    }
    hidden = {it for it in live if isinstance(it, str) and it not in named}
    assert "walk-in" in named and {it[:6] for it in hidden} == {"secret", "privat"}
    found.save(tmp_path / "found.json")
    text, again = (
        (tmp_path / "found.json").read_text(),
        corrviz.load_analysis(tmp_path / "found.json"),
    )
    assert not any(f'"{value}"' in text for value in hidden)
    first, second = (json.loads(it)["analysis"]["trace"] for it in (text, again.to_json()))
    assert first == second and len(first["moments"]) == replay.n_steps(found)
    drawn = [str(plots.replay(again, step).data) for step in (1, 2, 3)]
    assert "walk-in" in drawn[0] and "(value " in "".join(drawn)


def test_the_axis_ends_at_the_highest_bound_and_a_tree_of_ands_is_said_to_hold_the_ors():
    found = search()
    step, now = next(it for it in enumerate(moments(found), 1) if it[1].method == "beam")
    assert "one tree serves both" in replay.story(found, step, now)
    for step in range(1, replay.n_steps(found) + 1):
        figure = plots.replay(found, step)
        if any(it.name == "bounds" and it.x for it in figure.data):
            assert max(figure.layout.xaxis2.tickvals) <= 1
            return
    pytest.fail("No step has bounds")
