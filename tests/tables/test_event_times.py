"""Only what happened before the cut-off reaches a case, and features remember how."""

import datetime as dt
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from corrviz import (
    CorrvizError,
    assess,
    discover,
    gather,
    load_analysis,
    load_features,
    read_table,
)
from corrviz.cli.apply import apply
from corrviz.cli.gather import gather as gather_command
from corrviz.cli.search import search
from corrviz.errors import AmbiguityError
from corrviz.export.gathered import gather_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

START = dt.datetime(2024, 3, 20)
HOW = {"by": "id", "item": "code", "time": "day", "before": "left", "windows": [3, 10]}
FORMS = {
    "numbers": lambda day: day,
    "dates": lambda day: START + dt.timedelta(day),
    "text": lambda day: f"{START + dt.timedelta(day):%d.%m.%Y}",
    "digits": lambda day: int(f"{START + dt.timedelta(day):%Y%m%d}"),
    "zoned": lambda day: (START + dt.timedelta(day)).replace(tzinfo=ZoneInfo("Europe/Berlin")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(6))
def test_against_a_plain_loop(seed, form):
    random = np.random.default_rng(seed)

    def some(choices, n):
        return random.choice([None, *choices], n).tolist()

    def column(days):
        return [None if day is None else FORMS[form](day) for day in days]

    ids, days, who, cuts = (
        some(range(8), 90),
        some(range(20), 90),
        some(range(9), 14),
        some(range(20), 14),
    )
    lists = [sorted(set(some("abcd", 2 - seed % 2)) - {None}) for _ in ids]
    codes = [it[0] if it else None for it in lists] if seed % 2 else lists
    make = pl.DataFrame if seed > 3 else pd.DataFrame
    events = make({"id": ids, "code": codes, "day": column(days)})
    table = gather(events, outcomes=make({"id": who, "left": column(cuts)}), **HOW)
    assert list(table)[2:] == ["code", "code_3d", "code_10d", "n_events", "days_since_last"]
    for (_, row), case, cut in zip(table.iterrows(), who, cuts, strict=True):
        known = [
            (cut - day, items)
            for id, day, items in zip(ids, days, lists, strict=True)
            if None not in (id, day, cut) and id == case and day < cut
        ]
        for name, most in (("code", 99), ("code_3d", 3), ("code_10d", 10)):
            assert row[name] == sorted({it for age, items in known if age <= most for it in items})
        expected = [np.nan if cut is None else len(known), min(known)[0] if known else np.nan]
        np.testing.assert_equal([row["n_events"], row["days_since_last"]], expected)


def log_of(*times):
    return pd.DataFrame({"id": 1, "code": list("abc")[: len(times)], "day": list(times)})


@pytest.mark.parametrize("before", ["2024-03-02", "2 March 2024", dt.date(2024, 3, 2)])
def test_one_date_for_all_leaves_out_that_day(before):
    events = log_of("2024-03-01 23:59", "2024-03-02 00:00", "2024-03-02 08:00")
    assert gather(events, by="id", item="code", time="day", before=before)["code"][0] == ["a"]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("earlier", ["2024-03-01", "2024-03-02 09:00"])
def test_an_event_known_only_by_its_day_may_be_after_a_cut_off_on_that_day(earlier, zone):
    outcomes = pd.DataFrame({"id": [1], "left": [pd.Timestamp("2024-03-02 14:00", tz=zone)]})
    events = log_of(*(pd.Timestamp(it, tz=zone) for it in (earlier, "2024-03-02")))
    assert gather(events, outcomes=outcomes, **HOW)["code"][0] == ["a"]


@pytest.mark.parametrize(
    ("times", "cut"),
    [
        (["2024-03-01T23:30+09:00", "2024-03-02T00:30+09:00"], "2024-03-02"),
        (["2024-03-01T23:30-0500", "2024-03-02T00:30-0500"], "2024-03-02"),
        (["2024-03-01T23:30+01:00", "2024-04-02T00:30+02:00"], "2024-04-02"),
        (["2024-03-01T23:30+09:00", "2024-03-02T00:30+09:00"], "2024-03-01T10:00-05:00"),
        (["2024-03-01 09:30", "2024-03-01 10:30"], "2024-03-01T10:00-05:00"),
    ],
)
def test_offsets_written_as_text_let_no_later_event_in(times, cut):
    events, outcomes = log_of(*times), pd.DataFrame({"id": [1], "left": [cut]})
    log, cases = (it.to_csv(index=False).encode() for it in (events, outcomes))
    for how in (HOW, HOW | {"before": cut}):
        assert gather(events, outcomes=outcomes, **how)["code"][0] == ["a"]
        assert gather_files(log, outcomes=cases, **how).table["code"][0] == ["a"]


@pytest.mark.parametrize("before", ["2024-03-31", "2024-03-30 23:00+00:00"])
@pytest.mark.parametrize("is_column", [True, False])
def test_a_cut_off_without_a_zone_is_in_that_of_the_events(before, is_column):
    events = log_of(*pd.to_datetime(["2024-03-30 23:30", "2024-03-31 00:30"]).tz_localize("CET"))
    outcomes = pd.DataFrame({"id": [1], "left": [pd.Timestamp(before)]})
    how = HOW if is_column else HOW | {"before": before}
    assert gather(events, outcomes=outcomes, **how)["code"][0] == ["a"]


def test_a_later_events_own_cells_do_not_become_the_cases():
    events = log_of(1, 2, 9).assign(left=5, ward="east", cause=[None, None, "sepsis"])
    table = gather(events, **HOW)
    assert list(table)[:4] == ["id", "left", "ward", "code"]
    assert table.iloc[0].tolist()[3:] == [["a", "b"], ["b"], ["a", "b"], 2, 3]


def test_without_a_cut_off_all_events_count_and_that_is_said():
    with pytest.warns(UserWarning, match="no cut-off every event counts"):
        table = gather(log_of(1, 8, 9), by="id", item="code", time="day", windows=3)
    assert table.iloc[0].tolist()[1:] == [["a", "b", "c"], ["b", "c"], 3, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "before needs time"),
        ({"windows": [0]}, "whole numbers of days"),
        ({"before": "lift"}, "Did you mean 'left'"),
        ({"before": 5}, "before must be dates.*not '5'"),
        ({"before": "id"}, "before must be dates"),
        ({"before": "01/02/2024"}, "can be read in two ways"),
        ({"time": "code"}, "must hold dates, or numbers of days"),
        ({"like": 3}, "like must be features"),
        ({"by": None}, "Name a column of the events as by"),
    ],
)
def test_mistakes(options, message):
    outcomes = pd.DataFrame({"id": [1], "left": ["2024-03-02"]})
    with pytest.raises(CorrvizError, match=message):
        gather(log_of("2024-03-01", "2024-02-01"), outcomes=outcomes, **HOW | options)


def test_the_order_of_day_and_month_is_not_guessed_at_a_cut_off():
    events, outcomes = b"id,code,day\n1,a,01/04/2024\n1,b,02/01/2024\n", b"id,left\n1,03/02/2024\n"
    with pytest.raises(AmbiguityError, match="dayfirst=True"):
        gather_files(events, outcomes=outcomes, **HOW)
    cases = gather_files(events, outcomes=outcomes, reading={"dayfirst": True}, **HOW)
    assert cases.table["code"][0] == ["b"]


def hospital(seed):
    """A code in the last three days makes ill. Another is written only once that is known."""
    random = np.random.default_rng(seed)
    cases = pd.DataFrame({"id": range(300), "left": random.integers(20, 30, 300)})
    events = pd.DataFrame(
        {"id": random.integers(0, 300, 3000), "day": random.integers(10, 35, 3000)}
    )
    events["code"] = random.choice(list("abcd"), 3000)
    age = cases["left"].to_numpy()[events["id"]] - events["day"]
    cases["ill"] = cases["id"].isin(events["id"][(events["code"] == "a") & age.between(1, 3)]) * 1
    later = cases[cases["ill"] == 1].assign(code="leak", day=cases["left"])
    return pd.concat([events, later[list(events)]]), cases


def test_features_and_analyses_gather_a_new_log_as_the_first():
    (events, cases), (new_events, new_cases) = hospital(0), hospital(1)
    found = discover(gather(events, outcomes=cases, **HOW), "ill")
    assert str(found[0].formula) == "code_3d has a"
    features = load_features(found.features.to_json().encode())
    with pytest.raises(CorrvizError, match=r"row per event.*like=features"):
        features.transform(new_events)
    for saved in (features, load_analysis(found.to_json().encode())):
        table = gather(new_events, outcomes=new_cases, like=saved)
        assert features.transform(table).iloc[:, 0].tolist() == new_cases["ill"].tolist()
        assert assess(table, "ill", saved)[0].rate_true == 1


def test_features_without_times_refuse_a_log_but_not_cases():
    events, cases = hospital(0)
    table = gather(events, by="id", item="code", outcomes=cases)
    features = discover(table, "ill").features
    with pytest.raises(CorrvizError, match="row per event"):
        features.transform(events)
    written = pd.DataFrame({"id": [1, 1, 2], "code": ["leak", "leak", "a"]})
    assert features.transform(written).iloc[:, 0].tolist() == [1, 1, 0]


def test_the_commands_replay_the_gathering(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, when in enumerate(("old", "new")):
        for name, table in zip(("log", "cases"), hospital(seed), strict=True):
            table.to_csv(f"{when}_{name}.csv", index=False)
    how = "--by id --item code --time day --before left --windows 3,10"
    for command, words in (
        (gather_command, f"old_log.csv --outcomes old_cases.csv {how} --output t.parquet"),
        (search, "t.parquet --target ill --save f.json"),
        (apply, "f.json new_log.csv --outcomes new_cases.csv --output out.csv"),
        (gather_command, "new_log.csv --like f.json --outcomes new_cases.csv --output t.csv"),
        (apply, "f.json t.csv --output again.csv"),
    ):
        result = CliRunner().invoke(command, words.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    table = read_table("out.csv")
    assert table["feature_1"].tolist() == table["ill"].tolist()
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert b"leak" not in Path("out.csv").read_bytes()
    result = CliRunner().invoke(apply, ["f.json", "new_log.csv", "--output", "x.csv"])
    assert "before='left' names no column" in str(result.exception)


def test_features_of_a_gathered_csv_file_doubt_a_raw_log():
    events, cases = hospital(0)
    table = gather(events, by="id", item="code", outcomes=cases)
    written = read_table(table.assign(code=table["code"].str.join(";")).to_csv().encode())
    features = discover(written, "ill").features
    assert features.check(written) == []
    assert "gather the table first" in features.check(events)[0]
