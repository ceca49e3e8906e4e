"""`gather` on ten million events, against a plain pandas join and group-by."""

import json
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.speed.timing import duration, header, row, run_process, times
from corrviz import gather

N_EVENTS, N_CASES, N_CODES, WINDOWS = 10_000_000, 500_000, 5_000, (30, 365)


def against_a_join() -> None:
    """Each way runs in a process of its own, which also holds the two tables."""
    header("Way", "Processor time", "Peak memory", "Ratio")
    runs = {way: run_process([sys.executable, "-m", __name__, way]) for way in ("pandas", "gather")}
    (theirs, expected), (_, found) = (json.loads(output) for _, _, output in runs.values())
    assert found == expected
    for way, (_, megabytes, output) in runs.items():
        seconds = json.loads(output)[0]
        row(way, duration(seconds), f"{megabytes:,.0f} MB", times(seconds / theirs))


def _tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    random, start = np.random.default_rng(0), np.datetime64("2022-01-01", "us")
    codes, day = pd.array([f"C{at}" for at in range(N_CODES)], "string"), np.timedelta64(1, "D")
    events = pd.DataFrame(
        {
            "id": random.integers(0, N_CASES, N_EVENTS),
            "code": codes.take(random.zipf(1.2, N_EVENTS) % N_CODES),
            "day": start + day * random.integers(0, 1000, N_EVENTS),
        }
    )
    cuts = start + day * random.integers(700, 1000, N_CASES)
    return events, pd.DataFrame({"id": np.arange(N_CASES), "left": cuts})


def _with_pandas(events: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    joined = events.merge(cases, on="id")
    joined["age"] = (joined["left"] - joined["day"]).dt.days
    joined = joined[joined["age"] > 0].astype({"code": object})  # grouped faster than Arrow's text
    ages = joined.groupby("id")["age"]
    columns = {"n_events": ages.size(), "days_since_last": ages.min()}
    columns["code"] = joined.groupby("id")["code"].agg(set)
    for days in WINDOWS:
        columns[f"code_{days}d"] = joined[joined["age"] <= days].groupby("id")["code"].agg(set)
    return cases.join(pd.DataFrame(columns), on="id")


def _with_gather(events: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    return gather(
        events, by="id", item="code", outcomes=cases, time="day", before="left", windows=WINDOWS
    )


def _answers(table: pd.DataFrame) -> list[object]:
    """Return the totals of every column, and the tags of every thousandth case."""
    answers: list[object] = [table[name].sum().item() for name in ("n_events", "days_since_last")]
    for name in ("code", *(f"code_{days}d" for days in WINDOWS)):
        tags = [cell if isinstance(cell, list | set) else [] for cell in table[name]]
        answers += [sum(map(len, tags)), list(map(sorted, tags[::1000]))]
    return answers


if __name__ == "__main__":
    tables, started = _tables(), time.process_time()
    result = {"pandas": _with_pandas, "gather": _with_gather}[sys.argv[1]](*tables)
    print(json.dumps([time.process_time() - started, _answers(result)]))
