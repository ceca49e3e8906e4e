"""Why a mean or a rate moved between two periods."""

import json

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, assess, col, discover, load_analysis, plots
from corrviz.cli.findings import as_json, print_findings
from corrviz.errors import AmbiguityError

QUICK = {"budget": 3e6, "max_order": 3, "n_jobs": 1}


def sales(*changes, n=6000, seed=0, noise=10):
    """Prices that go by plan and region, with the dear plan dearer still on the web."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((n, 3)) < 0.5, columns=["web", "phone", "member"])
    table["year"], table["dear"] = random.choice([2023, 2024], n), random.random(n) < 0.2
    table["region"] = random.choice(["north", "south", "east", "west"], n)
    later, chance = table.year == 2024, random.random((3, n))
    table["dear"] |= later & table.web & (chance[0] < 0.3) & ("mix" in changes)
    table["member"] |= later & (chance[1] < 0.5) & ("idle" in changes)
    table.loc[later & (chance[2] < 0.1) & ("new" in changes), "region"] = "isles"
    mean = 50 + 40 * table.dear + 30 * (table.dear & table.web)
    mean += table.region.map({"north": 10, "isles": 40}).fillna(0)
    mean += later * (0.2 * mean * ("percent" in changes) + 8 * ("points" in changes))
    mean += later * 15 * ((table.region == "south") & table.phone & ("rate" in changes))
    mean += later * 15 * (table.dear & ("dear" in changes))
    return table.assign(y=mean + noise * random.normal(size=n))


def search(table, **options):
    return discover(table, "y", **{"compare": "year"} | QUICK | options)


def causes(found):
    return [(it.cause, str(it.formula)) for it in found if it.significant]


@pytest.mark.parametrize("noise", [10, 0])
@pytest.mark.parametrize(("change", "ratio"), [("points", None), ("percent", 1.2)])
def test_a_move_that_is_the_same_everywhere_is_reported_as_just_that(change, ratio, noise):
    found = search(sales(change, "idle", noise=noise))
    assert not causes(found) and "moved the same everywhere" in repr(found)
    assert found.move.ratio == pytest.approx(ratio, abs=0.01)
    assert found.unexplained == pytest.approx(found.move.after - found.move.before)
    assert found.move.shared == pytest.approx(12.7 if ratio else 8, abs=0.7)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["mix"], [("mix", "web AND dear")]),
        (["mix", "percent"], [("mix", "web AND dear")]),
        (["new", "points", "idle"], [("mix", "region = isles")]),
        (["rate", "percent"], [("rate", "phone AND region = south")]),
        (["dear"], [("rate", "dear")]),
    ],
)
def test_each_change_is_found_alone_and_with_its_cause(changes, expected):
    assert causes(search(sales(*changes))) == expected


def test_contributions_are_what_was_planted_and_the_waterfall_adds_up():
    table = sales("mix", "new", "rate", "points")
    found, (before, after) = search(table), (rows for _, rows in table.groupby("year"))
    frame = found.to_frame().set_index("formula")
    assert list(frame.index) == ["web AND dear", "region = isles", "phone AND region = south"]
    assert frame.contribution.sum() + found.unexplained == pytest.approx(
        after.y.mean() - before.y.mean()
    )
    grown, new, risen = frame.itertuples()
    inside = before.web & before.dear
    assert (grown.before, grown.share_before) == pytest.approx(
        (before.y[inside].mean(), inside.mean())
    )
    assert grown.effect == pytest.approx(grown.share_after - grown.share_before)
    distance = grown.before - before.y.mean()
    assert grown.contribution == pytest.approx(grown.effect * distance, rel=0.05)
    rows = (after.region == "isles") & ~(after.web & after.dear)  # the others have counted
    assert np.isnan(new.before) and new.share_before == 0
    assert new.contribution == pytest.approx((after.y[rows] - before.y.mean()).sum() / len(after))
    assert risen.contribution == pytest.approx(15 * risen.share_after, rel=0.15)
    assert risen.effect_low < 15 < risen.effect_high

    bars = [it for it in found.plot().data if it.type == "bar"]
    steps = sorted(step for it in bars for step in zip(it.y, it.base, it.x, strict=True))
    ends = [found.move.before, *(base + length for _, base, length in steps)]
    assert ends == pytest.approx([*(base for _, base, _ in steps), after.y.mean()])
    assert len(plots.waterfall(found, most=1).layout.yaxis.ticktext) == 6
    assert len(search(table, top=2)) == 2


def test_a_class_is_compared_in_points():
    table = sales("rate", "mix", n=12_000, noise=20)
    found = search(table.assign(y=table.y > 65))
    assert sorted(causes(found)) == [("mix", "web AND dear"), ("rate", "phone AND region = south")]
    assert "points is a move that all rows share" in repr(found)


def test_rows_that_were_at_the_ceiling_have_not_fallen_behind():
    table = sales("points")
    found = search(table.assign(y=table.y > 70))  # which nearly every dear row is in both years
    assert all(abs(it.details["contribution"]) < 0.05 for it in found)
    assert found.move.shared == pytest.approx(found.move.after - found.move.before, abs=0.05)


def test_a_table_in_which_nothing_moved_and_nothing_is_left_to_chance():
    found = search(sales(noise=0, n=600))
    assert not causes(found) and "Of that, 0 is a move that all rows share" in repr(found)


def test_a_union_is_not_shown_with_a_larger_move_than_all_its_parts():
    table = sales(n=8000)
    later = table.year == 2024
    shifts = later & (table.region == "south") & (table.index % 3 > 0)
    table.loc[shifts, "region"] = "north"
    table["y"] += 10 * shifts + 6 * (later & table.region.isin(["north", "south"]))
    shown = [text for cause, text in causes(search(table)) if cause == "rate"]
    assert shown and not any("north, south" in text for text in shown)


def test_it_is_shown_saved_and_asked_again_of_another_table(capsys):
    table = sales("mix", "rate").assign(paid=lambda t: 2 * t.y)
    found = search(table, exclude="paid")
    again = load_analysis(found.to_json().encode())
    assert (again.move, again.unexplained) == (found.move, found.unexplained)
    print_findings(again)
    assert capsys.readouterr().out.count("Findings for y") == 1
    assert json.loads(as_json(again))["unexplained"] == found.unexplained
    same = assess(table, "y", again.features).to_frame()
    assert same.contribution.tolist() == pytest.approx(found.to_frame().contribution.tolist())
    checked = assess(sales("mix", seed=1), "y", again)
    assert [(it.cause, it.significant) for it in checked] == [("mix", True), ("rate", False)]
    mine = assess(table, "y", {"web": col("web") == 1}, compare="year", exclude="paid")
    assert [(it.name, it.significant) for it in mine] == [
        ("web (rate)", False),
        ("web (mix)", False),
    ]


def test_the_next_two_periods_are_compared_in_their_own_order():
    found = search(sales("rate"))
    for years in ({2023: 2024, 2024: 2025}, {2023: 2022, 2024: 2023}):
        table = sales("rate", seed=1)
        assert assess(table.assign(year=table.year.map(years)), "y", found)[0].effect > 10


@pytest.mark.thorough
@pytest.mark.parametrize("units", [{"counts": "n"}, {"groups": "g", "weights": "w"}])
def test_it_takes_every_further_check(units):
    table = sales("dear", n=1500)
    columns = {"n": 1 + table.index % 2, "g": table.index // 2, "w": 1.5 + np.sin(table.index)}
    table = table.assign(**{name: columns[name] for name in units.values()})
    first = search(table, holdout=0.3, permutations=2, bootstrap=2, **units)[0]
    assert (str(first.formula), first.stability) == ("dear", 1) and first.holdout_p < 0.01


@pytest.mark.parametrize("selection", ["diverse", "all"])
def test_the_other_selections_list_both_causes(selection):
    found = search(sales("rate", "mix"), selection=selection, top=2)
    assert {cause for cause, _ in causes(found)} == {"rate", "mix"}
    assert found.to_frame().groupby("cause").contribution.first().all()


def test_columns_that_give_the_period_away_are_left_out():
    table = sales("rate").sort_values("year")
    table["serial"], table["quarter"] = np.arange(6000) / 7, table.year.astype(str) + table.region
    found = search(table)
    assert causes(found) == [("rate", "phone AND region = south")]
    assert "gives 'year' away: 'serial', 'quarter'" in found.notes[0]


def test_the_earlier_period_is_plain_or_asked_for():
    table = sales("points", n=400)
    words = search(table.assign(year=np.where(table.year == 2023, "before", "after")))
    assert words.subjects[0].periods == ("year = before", "year = after")
    shops = table.assign(year=np.where(table.year == 2023, "Leeds", "York"))
    with pytest.raises(AmbiguityError, match="Which value of 'year' is the earlier"):
        search(shops)
    assert search(shops, baseline="York").move.shared == pytest.approx(-words.move.shared)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compare": "region"}, "needs two periods or groups, but has 4"),
        ({"baseline": 1999}, "The compared column 'year' has no value 1999"),
        ({"treatment": "web"}, "treatment and compare cannot be used together"),
        ({"adjust_for": "web"}, "adjust_for and compare cannot be used together"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(options, message):
    with pytest.raises(CorrvizError, match=message):
        search(sales(n=100), **options)
