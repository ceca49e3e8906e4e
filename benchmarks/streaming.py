"""The peak memory and time of `corrviz apply` at two sizes, beside DuckDB's COPY of the same rule.

python -m benchmarks.streaming [--rows 2000000] [--times 10]. It writes to a temporary folder, and
runs on Linux and macOS. DuckDB is told the columns' types, which corrviz has to find.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import corrviz

COLUMNS = """
    i AS id,
    LPAD(CAST(HASH(i, 0) % 90000 AS VARCHAR), 5, '0') AS zip,
    CAST(18 + HASH(i, 1) % 70 AS INTEGER) AS age,
    CASE WHEN HASH(i, 2) % 50 > 0 THEN HASH(i, 3) % 100000 / 100 END AS spend,
    ['basic', 'plus', 'pro', 'gold'][CAST(1 + HASH(i, 4) % 4 AS INTEGER)] AS plan,
    'region ' || HASH(i, 5) % 40 AS region,
    CAST(HASH(i, 6) % 2 AS INTEGER) AS member,
    DATE '2020-01-01' + CAST(HASH(i, 7) % 1500 AS INTEGER) AS joined
"""
RULE = (corrviz.col("age") > 60) & (corrviz.col("spend") > 750) & (corrviz.col("plan") == "basic")
BY_HAND = "CAST(COALESCE(age > 60 AND spend > 750 AND plan = 'basic', false) AS TINYINT)"
# Each source and output, with how DuckDB reads that source.
ROUTES = [
    ("in.csv", "out.csv", "read_csv('in.csv', types = {zip: 'VARCHAR'})"),
    ("in.csv", "out.parquet", "read_csv('in.csv', types = {zip: 'VARCHAR'})"),
    ("in.parquet", "out.csv", "'in.parquet'"),
    ("in.parquet", "out.parquet", "'in.parquet'"),
    ("in.duckdb", "out.parquet", "db.customers"),
]


def measured(*arguments: str) -> tuple[str, float, float]:
    """Run Python, and return what it printed, its seconds and its peak memory in MB."""
    start, command = time.perf_counter(), [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return printed, time.perf_counter() - start, usage.ru_maxrss * unit / 1e6


def duckdb(sql: str) -> tuple[str, float, float]:
    """Run SQL in a process of its own, since a child's peak starts from its parent's."""
    code = (
        "import duckdb, sys; db = duckdb.connect(config={'memory_limit': '1GB'}); "
        "db.execute('SET enable_progress_bar = false'); print(db.execute(sys.argv[1]).fetchall())"
    )
    return measured("-c", code, f"ATTACH 'in.duckdb' AS db; {sql}")


def answer(path: str) -> str:
    """Return sums that depend on the features and on the user's own cells."""
    rows = f"read_csv('{path}', types = {{zip: 'VARCHAR'}})" if ".csv" in path else f"'{path}'"
    return duckdb(f"SELECT COUNT(*), SUM(id * hit), SUM(HASH(zip, joined, plan)) FROM {rows}")[0]


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()
    print("| Source | Output | Rows | Peak MB | To the smaller | Seconds | To DuckDB's |")
    print("|---|---|--:|--:|--:|--:|--:|")
    first: dict[tuple[str, str], float] = {}
    for n_rows in (given.rows, given.rows * given.times):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            corrviz.FeatureSet({"hit": RULE}).save("features.json")
            duckdb(
                f"CREATE TABLE db.customers AS SELECT {COLUMNS} FROM range({n_rows}) AS t(i);"
                "COPY db.customers TO 'in.csv'; COPY db.customers TO 'in.parquet'"
            )
            for source, output, read in ROUTES:
                command = ["-m", "corrviz", "apply", "features.json", source, "--output", output]
                _, seconds, peak = measured(*command)
                peer = duckdb(f"COPY (SELECT *, {BY_HAND} AS hit FROM {read}) TO 'peer-{output}'")
                if answer(output) != answer(f"peer-{output}"):
                    raise SystemExit(f"{output} of {source} differs from DuckDB's.")
                growth = peak / first.setdefault((source, output), peak)
                print(
                    f"| {Path(source).suffix[1:]} | {Path(output).suffix[1:]} | {n_rows:,} "
                    f"| {peak:.0f} | {growth:.2f} | {seconds:.1f} | {seconds / peer[1]:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
