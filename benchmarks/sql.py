"""The exported SQL on DuckDB, with and without the columns' types, beside a query by hand.

python -m benchmarks.sql [--rows 100000000]. It writes a Parquet file to a temporary folder.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb

from corrviz import FeatureSet
from corrviz.encoding import ColumnReader, Encoder
from corrviz.formula import Condition, Formula

COLUMNS = """
    CAST(18 + HASH(i, 1) % 70 AS INTEGER) AS age,
    CASE WHEN HASH(i, 2) % 50 > 0 THEN HASH(i, 3) % 100000 / 100 END AS spend,
    ['basic', 'plus', 'pro', 'gold'][CAST(1 + HASH(i, 4) % 4 AS INTEGER)] AS plan,
    'region ' || HASH(i, 5) % 40 AS region,
    HASH(i, 6) % 3 = 0 AS member,
    DATE '2020-01-01' + CAST(HASH(i, 7) % 1500 AS INTEGER) AS joined,
    ['tag ' || HASH(i, 8) % 500, 'tag ' || HASH(i, 9) % 500] AS tags
"""
OLD, BIG = Condition("age", "number", ">", (60.0,)), Condition("spend", "number", ">", (750.5,))
BASIC = Condition("plan", "category", "in", ("basic",))
NEAR = Condition("region", "category", "in", ("region 3", "region 7"))
MEMBER = Condition("member", "boolean", "in", (True,))
LATE = Condition("joined", "date", ">", ("2023-03-01",))
TAGGED = Condition("tags", "tags", "has", ("tag 1", "tag 2", "tag 3"))
# For each kind of work, its features, each with the test that a person would write.
WORK = {
    "Numbers, text, Booleans and dates": {
        Formula("and", [OLD, BIG, BASIC]): "age > 60 AND spend > 750.5 AND plan = 'basic'",
        Formula("and", [NEAR, MEMBER, LATE]): (
            "region IN ('region 3', 'region 7') AND member AND joined > DATE '2023-03-01'"
        ),
    },
    "Lists of tags": {
        Formula("or", [TAGGED]): " OR ".join(f"LIST_CONTAINS(tags, '{it}')" for it in TAGGED.values)
    },
}


def queries(tests: dict[Formula, str], table: duckdb.DuckDBPyRelation) -> dict[str, str]:
    """Return each way to write the features."""
    texts = [ColumnReader(it.column, it.kind, any_case=True) for it in (BASIC, NEAR, TAGGED)]
    features = FeatureSet({f"f{n}": it for n, it in enumerate(tests)}, encoder=Encoder(texts))
    cases = ", ".join(f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in tests.values())
    return {
        "By hand": f"SELECT {cases} FROM customers",
        "Typed": features.to_sql("customers", dialect="duckdb", types=table),
        "Typed, unchecked": features.to_sql(
            "customers", dialect="duckdb", types=table, check=False
        ),
        "Any type": features.to_sql("customers", dialect="duckdb"),
    }


def timed(database: duckdb.DuckDBPyConnection, query: str, repeats: int) -> tuple[float, tuple]:
    """Return the least time in which the features are summed, and their sums."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        (sums,) = database.execute(f"SELECT SUM(COLUMNS(*)) FROM ({query})").fetchall()
        seconds.append(time.perf_counter() - start)
    return min(seconds), sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        path = str(Path(folder, "customers.parquet"))
        database.sql(f"SELECT {COLUMNS} FROM RANGE({given.rows}) AS rows(i)").write_parquet(path)
        table = database.read_parquet(path)
        table.create_view("customers")
        print(f"| {given.rows:,} rows | SQL | Seconds | Against by hand |\n|---|---|---|---|")
        for work, tests in WORK.items():
            ways = queries(tests, table)
            results = {way: timed(database, query, given.repeats) for way, query in ways.items()}
            base, expected = results["By hand"]
            for way, (seconds, sums) in results.items():
                if sums != expected or not all(sums):
                    raise SystemExit(f"{way} gives {sums}, and the query by hand {expected}.")
                print(f"| {work} | {way} | {seconds:.2f} | {seconds / base:.2f} |")


if __name__ == "__main__":
    main()
