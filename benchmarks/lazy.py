"""`discover` on Parquet folders that DuckDB reads where they are: time, memory and false alarms.

Run ``python -m benchmarks.lazy SECTION [--scale 0.1]``, on Linux. At full scale the folders take
about 5 GB in benchmarks/.cache, where they are kept for the next run.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import binomtest

import corrviz
from benchmarks.speed.timing import CACHE, duration, header, row, run_process, times
from corrviz.sampled import run

PART_ROWS = 1_000_000
N_TAGS, TAGS_A_ROW = 5_000, 4
CAUSES = range(100, 2_100, 100)  # each in about one row of 1,250
# Each planted segment in SQL, with the conditions that corrviz should print.
SEGMENTS = {
    "plan = 'basic' AND logins > 7 AND abroad": {"plan = basic", "logins > 7", "abroad"},
    "channel = 'phone' AND region = 'region 7'": {"channel = phone", "region = region 7"},
}
COLUMNS = (
    "Rows",
    "Searched",
    "Findings",
    "Full scan",
    "Queries",
    "Search",
    "Queries to scan",
    "Peak",
)


def labels(codes: np.ndarray, names: list[str]) -> pa.Array:
    """Return codes as text. Parquet keeps no more of a dictionary than it would of plain text."""
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), names)


def customers(random: np.random.Generator, n: int) -> pa.Table:
    """Return 12 columns. The rate of `fraud` is 0.1%, and far higher in the two `SEGMENTS`."""
    plan, logins, channel, region = (random.integers(k, size=n) for k in (4, 10, 5, 20))
    abroad = random.random(n) < 0.2
    risk = np.where((channel == 0) & (region == 7), 0.02, 0.0005)
    risk[(plan == 0) & (logins > 7) & abroad] = 0.03
    columns = {
        "age": random.integers(18, 90, n, np.int32),
        "spend": random.lognormal(4, 1, n).round(2),
        "balance": random.normal(1000, 400, n).round(2),
        "tenure": random.integers(0, 120, n, np.int32),
        "logins": logins.astype(np.int32),
        "plan": labels(plan, ["basic", "plus", "pro", "gold"]),
        "channel": labels(channel, ["phone", "web", "app", "shop", "post"]),
        "region": labels(region, [f"region {at}" for at in range(20)]),
        "abroad": abroad,
        "member": random.random(n) < 0.5,
        "score": random.random(n, np.float32),
        "fraud": (random.random(n) < risk).astype(np.int8),
    }
    return pa.table(columns)


def risky_customers(random: np.random.Generator, n: int) -> pa.Table:
    """Return `customers` with further frauds, on which six more columns act separately."""
    table = customers(random, n)
    age, spend, balance, tenure, member, fraud = (
        table[name].to_numpy() for name in ("age", "spend", "balance", "tenure", "member", "fraud")
    )
    signs = age < 25, spend > 200, balance < 500, tenure < 12, table["score"].to_numpy() > 0.9
    more = random.random(n) < 0.00004 * 5.0 ** sum(signs) * (1 + 4 * member)
    return table.set_column(11, "fraud", [(fraud | more).astype(np.int8)])


def baskets(random: np.random.Generator, n: int) -> pa.Table:
    """Return lists of tags. The rate of `y` is 20% with any of the `CAUSES`, and 0.2% without."""
    codes = random.integers(N_TAGS, size=(n, TAGS_A_ROW))
    is_cause = np.isin(np.arange(N_TAGS), CAUSES)
    y = random.random(n) < np.where(is_cause[codes].any(axis=1), 0.2, 0.002)
    items = labels(codes.ravel(), [f"t{at}" for at in range(N_TAGS)])
    starts = np.arange(0, codes.size + 1, TAGS_A_ROW, np.int32)
    return pa.table({"tags": pa.ListArray.from_arrays(starts, items), "y": y.astype(np.int8)})


def parts(make: Callable[[np.random.Generator, int], pa.Table], n_rows: int) -> str:
    """Return the pattern of some Parquet files, which are written unless they are there."""
    folder = CACHE / f"{make.__name__}-{n_rows}"
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        draft.mkdir(parents=True)
        for first in range(0, n_rows, PART_ROWS):
            part = make(np.random.default_rng(first), min(PART_ROWS, n_rows - first))
            path = draft / f"{first:012}.parquet"
            pq.write_table(part, path, row_group_size=125_000, store_schema=False)
        draft.rename(folder)
    return f"{folder}/*.parquet"


def clocks() -> np.ndarray:
    """Return the seconds on the wall clock, and those of the processors for this process."""
    return np.array([time.perf_counter(), time.process_time()])


def timed(function: Callable[..., Any], total: np.ndarray) -> Callable[..., Any]:
    """Return a function that also adds its `clocks` to a total."""

    def counting(*arguments: Any) -> Any:
        start, result = clocks(), function(*arguments)
        total[:] += clocks() - start
        return result

    return counting


def search(pattern: str, target: str) -> None:
    """Print as JSON the findings, the seconds of the search of the sample, and all the others."""
    whole, after_draw, measuring = np.zeros((3, 2))
    run.run_search = timed(run.run_search, after_draw)
    run.Census.recount = timed(run.Census.recount, measuring)
    found = timed(corrviz.discover, whole)(corrviz.scan_table(pattern), target)
    searching = after_draw - measuring
    findings = [
        {"conditions": [*map(str, it.formula.conditions)], "rows": it.n_true, "rate": it.rate_true}
        for it in found
    ]
    seconds = {"engine": [*(whole - searching)], "search": [*searching]}
    print(json.dumps(seconds | {"findings": findings, "sampled": found.sampled}))


def searched(pattern: str, target: str) -> tuple[dict[str, Any], float]:
    """Return what `search` prints in a process of its own, and that one's peak memory in MB."""
    code = "import sys, benchmarks.lazy as it; it.search(*sys.argv[1:])"
    _, megabytes, printed = run_process([sys.executable, "-c", code, pattern, target])
    return json.loads(printed), megabytes


def full_scan(pattern: str) -> np.ndarray:
    """Return the `clocks` of DuckDB reading each cell once: the least of two runs."""
    taken = []
    for _ in range(2):
        start = clocks()
        duckdb.connect().execute(
            "SELECT bit_xor(hash(COLUMNS(*))) FROM read_parquet(?)", [pattern]
        ).fetchall()
        taken.append(clocks() - start)
    return np.min(taken, axis=0)


def check(
    result: dict[str, Any], conditions: set[str], pattern: str, where: str, target: str
) -> None:
    """Stop unless a finding has just these conditions, and the figures that plain SQL gives."""
    query = f"SELECT count(*), avg({target}) FROM read_parquet(?) WHERE {where}"
    [(n_rows, rate)] = duckdb.connect().execute(query, [pattern]).fetchall()
    alike = (it for it in result["findings"] if set(it["conditions"]) == conditions)
    if not any(it["rows"] == n_rows and abs(it["rate"] - rate) < 1e-12 for it in alike):
        raise SystemExit(f"{where} has {n_rows} rows and the rate {rate}, unlike any of {result}.")


def report(n_rows: int, result: dict[str, Any], scan: np.ndarray, megabytes: float) -> None:
    """Print a row under `COLUMNS`. Processor time is in brackets."""
    both = (
        f"{duration(wall)} ({duration(cpu)})"
        for wall, cpu in (scan, result["engine"], result["search"])
    )
    wall, cpu = map(times, result["engine"] / scan)
    counts = f"{n_rows:,}", f"{result['sampled']:,}", len(result["findings"])
    row(*counts, *both, f"{wall} ({cpu})", f"{megabytes:,.0f} MB")


def segments(scale: float) -> None:
    """Time 100 million rows of 12 columns, with a short list of findings and with a long one."""
    header(*COLUMNS)
    for make in (customers, risky_customers):
        pattern = parts(make, n_rows := round(100_000_000 * scale))
        scan, (result, megabytes) = full_scan(pattern), searched(pattern, "fraud")
        report(n_rows, result, scan, megabytes)
        for where, conditions in SEGMENTS.items():
            check(result, conditions, pattern, where, "fraud")


def tags(scale: float) -> None:
    """Time an OR of 20 rare tags in 20 million rows, and in ten times as many."""
    header(*COLUMNS)
    planted = [f"t{at}" for at in CAUSES]
    for n_rows in (round(20_000_000 * scale), round(200_000_000 * scale)):
        pattern = parts(baskets, n_rows)
        scan, (result, megabytes) = full_scan(pattern), searched(pattern, "y")
        report(n_rows, result, scan, megabytes)
        conditions = {f"tags has {it}" for it in planted}
        where = " OR ".join(f"list_contains(tags, '{it}')" for it in planted)
        check(result, conditions, pattern, where, "y")


def noise(random: np.random.Generator, n: int, target: str) -> pa.Table:
    """Return six columns, and a target that has nothing to do with them."""
    y = {
        "A class of 1%": lambda: (random.random(n) < 0.01).astype(np.int8),
        "A class of 30%": lambda: (random.random(n) < 0.3).astype(np.int8),
        "A skewed number": lambda: random.lognormal(0, 1, n),
    }[target]()
    inputs = customers(random, n).select(["age", "spend", "logins", "plan", "abroad", "member"])
    return inputs.append_column("y", [y])


def alarms(scale: float) -> None:
    """Count the searches of noise, 5,000 rows of 50,000, that call any finding significant."""
    header("Target", "File", "False alarms", "Share", "95% interval")
    n_runs = round(100 * scale)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "noise.parquet")
        for case, target in enumerate(("A class of 1%", "A class of 30%", "A skewed number")):
            for is_sorted in (False, True):
                n_alarms = 0
                for seed in range(n_runs):
                    table = noise(np.random.default_rng([case, is_sorted, seed]), 50_000, target)
                    pq.write_table(table.sort_by("y") if is_sorted else table, path, 5_000)
                    lazy = duckdb.read_parquet(str(path))
                    found = corrviz.discover(lazy, "y", sample_size=5_000, random_state=seed)
                    n_alarms += any(it.significant for it in found)
                low, high = binomtest(n_alarms, n_runs).proportion_ci()
                order = "Sorted by the target" if is_sorted else "In any order"
                shares = f"{n_alarms / n_runs:.1%}", f"{low:.1%} to {high:.1%}"
                row(target, order, f"{n_alarms} of {n_runs}", *shares)


def main() -> None:
    """Print one section as a Markdown table."""
    sections = {it.__name__: it for it in (segments, tags, alarms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=sections)
    parser.add_argument("--scale", type=float, default=1.0, help="of the rows, or of the runs")
    given = parser.parse_args()
    sections[given.section](given.scale)


if __name__ == "__main__":
    main()
