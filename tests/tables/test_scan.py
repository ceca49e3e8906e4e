"""Folders, patterns and large files as lazy tables."""

import datetime as dt
import gzip
import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corrviz import CorrvizError, limits, read_table, scan_table
from corrviz.files import memory
from corrviz.files.parts import source_name
from corrviz.lazy import LazyTable, is_lazy
from corrviz.tables import embedded, scan
from corrviz.tables.scan import needs_scan, open_table
from tests.tables.files import as_csv, as_workbook, customers, rows_of, small_stretches


def save(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            pq.write_table(pa.table(content), path)
    return folder


def test_a_folder_is_its_parts_in_order_with_the_columns_that_folders_name(tmp_path):
    root = tmp_path / "region=above" / "it's [2024]"
    save(
        root,
        {
            "zip=007/day=2024-01-02/n=1/part.10.parquet": {"a": [3], "b": [None]},
            "zip=007/day=2024-01-02/n=1/part.2.parquet": {"b": ["x"], "a": [1.5]},
            "zip=a%2Fb/day=__HIVE_DEFAULT_PARTITION__/n=20/0": {"a": [4], "b": ["y"]},
            **dict.fromkeys(["_SUCCESS", ".part.crc", "_temporary/0/x", "README.md"], b"junk"),
        },
    )
    day = dt.date(2024, 1, 2)
    assert pa.table(scan_table(root)).to_pydict() == {
        "b": ["x", None, "y"],
        "a": [1.5, 3, 4],
        "zip": ["007", "007", "a/b"],
        "day": [day, day, None],
        "n": [1, 1, 20],
    }
    assert scan_table(root / "**" / "*.10.parquet").fetchall() == [(3, None, "007", day, 1)]
    assert source_name(root) == "it's [2024]/"


def test_parquet_has_the_names_that_read_table_gives(tmp_path):
    table = pd.DataFrame({" a ": [1, 2], 'b"c': [3, 4], "": [5, 6]}, pd.Index([9, 7], name="id"))
    table.to_parquet(path := tmp_path / "one.parquet")
    pd.testing.assert_frame_equal(scan_table(path).df(), read_table(path), check_flags=False)
    table.rename_axis(None).to_parquet(path)
    assert scan_table(path).columns == ["a", 'b"c', "column_3"]


def test_parts_of_csv_are_typed_together_and_each_read_in_its_own_way(tmp_path):
    head, *rows = rows_of(table := customers(60))
    rows[50][4] = "2.5"
    files = {
        "a.csv": as_csv([["Sales"], [], head, *rows[:20]], charset="utf-16"),
        "b.csv.gz": gzip.compress(as_csv([row[::-1] for row in [head, *rows[20:40]]], "\t")),
        "c.csv": as_csv([head]),
        "d.csv": b"",
        "e.csv": as_csv([head, *rows[40:]], charset="cp1252"),
    }
    lazy = scan_table(save(tmp_path, files) / "*.csv*")
    whole = pa.table(read_table(as_csv([head, *rows])))
    assert pa.table(lazy).to_pydict() == whole.to_pydict() and len(whole) == len(table)


GOOD = {"a": list(range(5000)), "b": ["x"] * 5000}
WHOLE = pd.DataFrame(GOOD).to_parquet()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1.pq": GOOD, "2.pq": {"a": [1]}}, r"2\.pq' has no column 'b', unlike '.*1\.pq'"),
        ({"1.pq": {"a": [1]}, "2.pq": GOOD}, r"2\.pq' has the column 'b', unlike"),
        ({"1.pq": GOOD, "2.pq": {"a": ["1"], "b": ["x"]}}, r"2\.pq' holds the column 'a' as str"),
        ({"1.pq": GOOD, "2.pq": WHOLE[:-20]}, r"2\.pq' cannot be read as Parquet"),
        ({"1.pq": GOOD, "2.parquet": b""}, r"2\.parquet' cannot be read as Parquet"),
        ({"1.pq": GOOD, "2.csv": b"a,b\n1,x\n"}, r"2\.csv' is a csv file, but"),
        ({"k=1/1.pq": GOOD, "z.pq": GOOD}, r"z\.pq' is in folders that name"),
        ({"1.csv": b"a,b\n1,2\n", "2.csv": b"a,c\n1,2\n"}, r"2\.csv' has no column 'b' and has"),
        ({"1.csv": b"a;b\n1,5;2\n", "2.csv": b"a;b\n1.5;2\n"}, r"2\.csv' has the decimal mark"),
        ({"1.csv.gz": gzip.compress(b"a,b\n" + b"1,2\n" * 9999)[:-9]}, r"1\.csv\.gz' is a damaged"),
        ({"1.xlsx": as_workbook(a=[["a"], [1]])}, "only CSV and Parquet"),
        ({"1.pq": {"a": [1], "A": [2]}}, "'a', 'A' differ only in case"),
        ({"1.pq": GOOD, "_delta_log/0.json": b"{}"}, "Delta table"),
        ({"_SUCCESS": b""}, "no table in it"),
    ],
)
def test_parts_that_do_not_agree_are_named(files, message, tmp_path):
    with pytest.raises(CorrvizError, match=message):
        scan_table(save(tmp_path, files))


def test_damage_that_only_a_query_meets_is_named(tmp_path):
    save(tmp_path, {"1.pq": WHOLE, "2.pq": WHOLE[:5] + b"\xff" * 2000 + WHOLE[2005:]})
    with pytest.raises(CorrvizError, match=r"2\.pq' cannot be read as Parquet"):
        LazyTable(scan_table(tmp_path)).collect()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("*.txt", {}, "matches no file"),
        ("2.pq", {}, "does not exist. Did you mean '1.pq'"),
        ("1.pq", {"table": "a"}, "no database. Leave out table"),
        ("1.pq", {"dayfirst": True}, "dayfirst does not apply"),
    ],
)
def test_mistakes(name, options, message, tmp_path):
    with pytest.raises(CorrvizError, match=message):
        scan_table(save(tmp_path, {"1.pq": GOOD}) / name, **options)


def test_duckdb_downloads_nothing_and_keeps_out_of_the_working_folder():
    names = "autoinstall_known_extensions", "temp_directory", "memory_limit"
    settings = ", ".join(f"current_setting('{name}')" for name in names)
    [(downloads, folder, limit)] = embedded.connect().sql(f"SELECT {settings}").fetchall()
    assert downloads is False and folder.startswith(tempfile.gettempdir())
    assert float(limit.split()[0]) * 2 ** {"MiB": 20, "GiB": 30}[limit.split()[1]] < (
        memory.memory_bytes() / 2
    )


def test_progress_can_stop_the_reading_and_no_copy_is_left(tmp_path, monkeypatch):
    small_stretches(monkeypatch, 2000, 2002)
    save(tmp_path, {"a.csv": b"a,b\n" + b"1,x\n" * 2000})
    before, seen = set(os.listdir(embedded._folder().name)), []

    def stop(stage, done):
        seen.append(done)
        if stage.startswith("Typing") and done > 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan_table(tmp_path, progress=stop)
    assert set(os.listdir(embedded._folder().name)) == before
    assert len(set(seen)) > 3 and 0 < min(seen) < max(seen) <= 1


def test_a_copy_is_used_again_until_its_file_changes(tmp_path):
    path, seen = save(tmp_path, {"a.csv": b"a,b\n1,x\n"}) / "a.csv", []
    scan_table(path)
    assert scan_table(path, progress=lambda *it: seen.append(it)).shape == (1, 2) and not seen
    path.write_bytes(b"a,b\n1,x\n2,y\n")
    assert scan_table(path).shape == (2, 2)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_file_is_scanned_by_what_it_takes_once_read(name, tmp_path, monkeypatch):
    table = pd.DataFrame(np.zeros((20_000, 5), int)).add_prefix("c").assign(text="long " * 20)
    (table.to_parquet if "parquet" in name else table.to_csv)(path := tmp_path / name, index=False)
    taken = read_table(path).memory_usage(deep=True).sum()
    monkeypatch.setattr(scan, "_SURE_TO_FIT", 0)
    monkeypatch.setattr(scan, "memory_bytes", lambda: 8 * taken)
    assert isinstance(open_table(path), pd.DataFrame)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_FILE_BYTES", 10**6)
        assert needs_scan(path) and not needs_scan(path.read_bytes())
    monkeypatch.setattr(scan, "memory_bytes", lambda: 2 * taken)
    assert is_lazy(lazy := open_table(path)) and lazy.shape == table.shape


def test_a_container_s_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUPS", save(tmp_path, {"memory.max": b"max\n"}))
    assert memory.memory_bytes() > 2**28
    save(tmp_path, {"memory.max": b"1000000\n"})
    assert memory.memory_bytes() == 10**6


@pytest.mark.slow
def test_a_small_file_loads_no_engine(tmp_path):
    path = save(tmp_path, {"a.csv": b"a,b\n1,x\n"}) / "a.csv"
    code = "import sys, corrviz.tables.scan as it; it.open_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert {"duckdb", "ibis", "psutil"}.isdisjoint(loaded)
