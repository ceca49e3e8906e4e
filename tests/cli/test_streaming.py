"""`apply` writes the same file from batches as from a table that it holds whole."""

import gzip
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corrviz import FeatureSet, read_table
from corrviz.encoding import Encoder
from corrviz.encoding.reader import ColumnReader
from corrviz.formula import Condition, Formula
from corrviz.tables import scan
from tests.export.test_write import sheet_cells
from tests.servers import require
from tests.tables.files import as_csv, customers, rows_of, small_stretches
from tests.tables.test_large_csv import odd_file, sales


def save_features(*conditions, readers=()):
    formulas = {f"f{at}": Formula("or", (it,)) for at, it in enumerate(conditions)}
    FeatureSet(formulas, encoder=Encoder(readers)).save("f.json")


def contents(path):
    if path.endswith(".parquet"):
        table = pq.read_table(path)
        return table.schema.types, repr(table.to_pydict())
    data = Path(path).read_bytes()
    return {"xlsx": sheet_cells, "gz": gzip.decompress}.get(path.split(".")[-1], bytes)(data)


@pytest.fixture
def both_ways(run, monkeypatch):
    """Apply f.json whole and in batches, check that both agree, and return the warnings."""

    def apply(source, ending, *flags, n_bytes=700):
        held = run("apply", "f.json", source, "--output", f"held.{ending}", *flags)
        with monkeypatch.context() as patch:
            small_stretches(patch, n_bytes, 12)
            patch.setattr(scan, "_SURE_TO_FIT", 0)
            assert scan.needs_scan(source, is_streamed=True)
            streamed = run("apply", "f.json", source, "--output", f"out.{ending}", *flags)
        whole, parts = contents(f"held.{ending}"), contents(f"out.{ending}")
        if isinstance(whole, bytes):  # batches cannot know that no accent is to come
            whole, parts = (
                it.removeprefix(b"\xef\xbb\xbf" * whole[3:].isascii()) for it in (whole, parts)
            )
        assert parts == whole
        assert held.stderr.splitlines()[-1].split("(")[1] == streamed.stderr.split("(")[-1].strip()
        return held.stderr.splitlines()[:-1], streamed.stderr.splitlines()[:-1]

    return apply


@pytest.mark.thorough
@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_a_csv_file_with_its_own_spelling(ending, both_ways):
    table = customers(60)
    table.loc[50, "visits"] = None
    rows = rows_of(table, lambda it: f"{it:g}".replace(".", ","), "%d.%m.%Y", "n/a")
    rows[55][1], rows[58][2] = "=1+1", "13.01.2024 10:30"
    rows += [["Total", "", "", "", "99", ""], [], ["Source: our tills"]]
    Path("in.csv").write_bytes(as_csv([["Report"], [], *rows], ";", charset="cp1252"))
    known = ColumnReader("city", "category", categories=("Zürich", "NA"), blanks=False)
    save_features(
        Condition("balance", "number", ">", (0.0,)),
        Condition("city", "category", "in", ("Zürich",)),
        readers=[known, ColumnReader("balance", "number", blanks=False)],
    )
    held, streamed = both_ways("in.csv", ending)
    assert [it.split("(")[0] for it in streamed] == [it.split("(")[0] for it in held]
    assert "rows in a category that was not seen" in held[-1]
    assert "a blank in 1 row," in streamed[-2]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(it, marks=pytest.mark.slow) for it in range(3, 24))]
)
def test_odd_files(seed, both_ways):
    Path("in.csv").write_bytes(odd_file(np.random.default_rng(seed)))
    try:
        first = read_table("in.csv").columns[0]
    except ValueError:
        pytest.skip("read_table refuses this file")
    save_features(Condition(first, "category", "missing"))
    both_ways("in.csv", ["parquet", "csv"][seed % 3 == 2])


@pytest.mark.thorough
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_subtotals_stay_in_their_places(ending, both_ways):
    Path("in.csv").write_bytes(as_csv(sales("Subtotal")))
    save_features(Condition("units", "number", ">", (50.0,)))
    both_ways("in.csv", ending, n_bytes=300)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_parquet_keeps_its_types(ending, both_ways):
    columns = {
        "id": pa.array([2**62 + 1] * 59 + [None]),
        "kind": pa.array(["a", "=b"] * 30).dictionary_encode(),
        "tags": [["x", "y"]] * 58 + [None, ["a;b"]],  # the last item rules out semicolons
        "late": [None] * 50 + [1.5] * 10,
    }
    pq.write_table(pa.table(columns), "in.parquet", row_group_size=25)
    save_features(
        Condition("late", "number", ">", (1.0,)), Condition("tags", "tags", "has", ("x",))
    )
    assert both_ways("in.parquet", ending, n_bytes=300) == ([], [])


def test_an_index_that_counts_up_is_kept(both_ways):
    pd.DataFrame({"a": range(60)}, pd.RangeIndex(100, 160, name="id")).to_parquet("in.parquet")
    save_features(Condition("a", "number", ">", (1.0,)))
    both_ways("in.parquet", "csv", n_bytes=100)


def test_dates_as_text_are_not_read_in_two_ways(run):
    os.mkdir("parts")
    for name, day in (("1", "01/02/2024"), ("2", "31/01/2024")):
        pq.write_table(pa.table({"day": [day]}), f"parts/{name}.parquet")
    reader = ColumnReader("day", "date", dayfirst=False)
    save_features(Condition("day", "date", ">", ("2024-01-15",)), readers=[reader])
    said = run("apply", "f.json", "parts", "--output", "out.csv", status=2).stderr
    assert "only some rows" in said and not os.path.exists("out.csv")
    run("apply", "f.json", "parts", "--output", "out.csv", "--dayfirst")
    assert Path("out.csv").read_text().split() == ["day,f0", "01/02/2024,1", "31/01/2024,1"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_s_own_columns_are_written_too(format, run):
    for year in (2023, 2024):
        os.makedirs(f"parts/year={year}")
        write = getattr(pd.DataFrame({"zip": ["007"]}), f"to_{format}")
        write(f"parts/year={year}/0.{format}", index=False)
    save_features(Condition("year", "number", ">", (2023.0,)))
    run("apply", "f.json", "parts", "--output", "out.csv")
    assert Path("out.csv").read_text().split() == ["zip,year,f0", "007,2023,0", "007,2024,1"]
    for source in ("parts", f"parts/*/*.{format}", f"parts/**/*.{format}"):
        output = f"parts/year=2024/out.{format}"
        assert "a part of" in run("apply", "f.json", source, "--output", output, status=2).stderr
    run("apply", "f.json", f"parts/*/*.{format}", "--output", "parts/out.csv")


@pytest.mark.parametrize("driver", [sqlite3, duckdb])
def test_a_database_s_file(driver, run):
    if driver is sqlite3:
        require("ibis")
    with closing(driver.connect("shop.db")) as own:
        own.execute("CREATE TABLE t (n BIGINT, zip TEXT)")
        own.execute("INSERT INTO t VALUES (9007199254740993, '007'), (NULL, '=1')")
        own.commit()
    save_features(Condition("n", "number", ">", (1.0,)))
    run("apply", "f.json", "shop.db", "--output", "out.csv")
    assert Path("out.csv").read_text().split() == ["n,zip,f0", "9007199254740993,007,1", ",'=1,0"]
    none = ["--query", "SELECT * FROM t WHERE n < 0", "--output", "out.csv"]
    assert "gives no rows" in run("apply", "f.json", "shop.db", *none, status=2).stderr


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "xlsx"])
def test_a_damaged_part_leaves_the_old_output(ending, run):
    os.mkdir("parts")
    data = pd.DataFrame({"a": range(5000)}).to_parquet()
    Path("parts/1.parquet").write_bytes(data)
    Path("parts/2.parquet").write_bytes(data[:5] + b"\xff" * 2000 + data[2005:])
    Path(output := f"out.{ending}").write_text("old")
    save_features(Condition("a", "number", ">", (1.0,)))
    said = run("apply", "f.json", "parts", "--output", output, status=2).stderr
    assert "2.parquet' cannot be read as Parquet" in said
    assert Path(output).read_text() == "old" and set(os.listdir()) == {"f.json", "parts", output}
