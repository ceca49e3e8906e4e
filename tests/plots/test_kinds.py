"""Every view says which findings are combinations, and shows no hidden effect plainly alone."""

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import plots
from corrviz.cli.findings import print_findings
from corrviz.plots.panels import panels
from corrviz.views import kinds, wording

N = 4000


def texts(found, capsys):
    print_findings(found)
    printed = " ".join(capsys.readouterr().out.split())
    return [printed, repr(found), found._repr_html_(), found.report().replace("&#39;", "'")]


@pytest.fixture(scope="module")
def draws():
    return np.random.default_rng(0).random((4, N))


def test_separate_effects_are_a_summary_with_its_parts_and_then_columns(draws, capsys):
    table = pd.DataFrame({"a": draws[0] < 0.3, "b": draws[1] < 0.3})
    table["y"] = draws[2] < 0.1 + 0.35 * table.a + 0.35 * table.b
    found = corrviz.discover(table, "y", max_order=2)
    alone = wording.percent(table.y[table.a].mean())
    for text in texts(found, capsys):
        assert "No combination was found" in text and "Finding 1 is a summary" in text
        assert f"{alone} where a" in text
    assert [next(panels(*found.explain(it.name))).key for it in found] == [
        "summary",
        "steps",
        "steps",
    ]
    [column] = found[1].formula.columns
    rates = table.groupby(column).y.mean()
    assert sorted(plots.column_steps(found).data[0].x) == pytest.approx(rates.tolist())
    with pytest.raises(corrviz.CorrvizError, match="more than its parts"):
        plots.excess(found)


def test_a_combination_shows_its_rates_beside_those_of_the_separate_effects(draws, capsys):
    table = pd.DataFrame({"a": draws[0] < 0.5, "b": draws[1] < 0.5})
    table["y"] = draws[2] < 0.2 + 0.6 * (table.a & table.b)
    found = corrviz.discover(table, "y", max_order=2)
    seen, expected = plots.excess(found).data
    rates = table.groupby(["a", "b"]).y.mean()
    assert sorted(seen.x) == pytest.approx(sorted(rates)) and seen.x[-1] > expected.x[-1] + 0.05
    for text in texts(found, capsys):
        assert "more than its parts give" in text and "No combination" not in text
        assert f"which is {expected.text[-1]}" in text
    assert "(combination)" in found.plot().layout.annotations[0].text


@pytest.mark.thorough
def test_no_view_shows_the_plain_rates_of_a_hidden_effect_alone(draws, capsys):
    table = pd.DataFrame({"old": draws[0] > 0.5})
    table["treated"] = draws[1] < 0.2 + 0.6 * table.old
    table["died"] = draws[2] < 0.25 + 0.5 * table.old - 0.2 * table.treated
    found = corrviz.discover(table, "died", max_order=1)
    for shown in (
        corrviz.load_analysis(found.to_json().encode()),
        corrviz.assess(table, "died", found),
    ):
        [finding] = [it for it in shown if it.hidden_by]
        figures = [plots.effects(shown), plots.findings(shown)]
        figures += [draw(shown, name=finding.name) for draw in (plots.two_by_two, plots.coverage)]
        for text in (repr(finding), wording.headline(finding), *(it.to_json() for it in figures)):
            assert "points allowing for old" in text
        for text in texts(shown, capsys):
            assert "point the other way" in text and "alike in old" in text
        inside, outside = plots.hidden_effect(shown).data
        gaps = np.subtract(inside.x, outside.x) * finding.effect
        assert gaps[0] < 0 < gaps[1:].min() and len(gaps) == 3


@pytest.mark.parametrize(
    "design", [{"treatment": "arm"}, {"duration": "time"}, {"adjust_for": "b"}]
)
def test_steps_are_of_what_the_design_tests(draws, design):
    table = pd.DataFrame({"a": draws[0] < 0.5, "b": draws[1] < 0.5, "arm": np.arange(N) % 2})
    table["y"] = draws[2] < 0.2 + 0.5 * table.a * table.arm
    table["time"] = draws[3] / (1 + 3 * table.a)
    found = corrviz.discover(table[["a", "y", *design.values()]], "y", max_order=1, **design)
    adjusted = plots.column_steps(found).data[-1]
    assert adjusted.x == tuple(step.adjusted for step in found[0].steps)
    assert all(text in kinds.sentence(found[0], found) for text in adjusted.text)
    assert adjusted.text[0].endswith(
        {"arm": "points", "time": "×", "b": "%"}[next(iter(design.values()))]
    )


def test_parts_are_not_said_to_give_a_rate_over_100_percent(draws, capsys):
    table = pd.DataFrame(draws[:2].T < 0.4, columns=["a", "b"]).mul(draws[2] < 0.2, axis=0)
    table["y"] = (draws[2] < 0.2) | (draws[3] < 0.1)
    for text in texts(corrviz.discover(table, "y", max_order=2), capsys):
        assert "less than its parts give, which add up to over 100%" in text


def test_every_view_says_whether_the_rows_kept_aside_confirm(draws, capsys):
    table = pd.DataFrame({"a": draws[0] < 0.3, "y": draws[0] + draws[1] < 0.6})
    for text in texts(corrviz.discover(table, "y", holdout=0.3), capsys):
        assert "confirmed" in text
