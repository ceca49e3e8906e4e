import csv
import datetime as dt
import io
import os
import stat
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from corrviz import CorrvizError
from corrviz.files.write import table_bytes, write_whole

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", "{=1+1}", "<r><t>x</t></r>", "http://a.b"]


def sheet_cells(data):
    return CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()


def test_csv_defuses_our_text_and_leaves_the_users_alone():
    table = pd.DataFrame({"=own": FORMULAS[:5], "=new": FORMULAS[:5]})
    rows = list(csv.reader(io.StringIO(table_bytes(table, "csv", verbatim=[0]).decode())))
    assert rows == [
        [text, "'" + new]
        for text, new in [("=own", "=new"), *zip(*[FORMULAS[:5]] * 2, strict=True)]
    ]
    assert table.columns[1] == "=new"


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_is_what_pandas_writes(separator):
    moments = pd.to_datetime(["2024-03-01", None, "2024-03-01 10:30:00.5"], format="ISO8601")
    columns = {
        'a "name", long': pd.array(['say "hi"', None, "a,b;c\td"], "string"),
        "lines": pd.array(["a\rb", "é\n", ""], "string[pyarrow]"),
        "objects": [dt.date(2024, 3, 1), b"x", 1.5],
        "floats": [1e-7, None, 1e16],
        "narrow": np.array([0.1, np.nan, np.inf], np.float32),
        "whole": pd.array([2**62 + 1, None, -3], "Int64"),
        "flags": np.array([0, 1, 0], np.int8),
        "truths": pd.array([True, None, False]),
        "kinds": pd.Categorical(["x", None, "y,z"]),
        "moments": moments,
        "days": moments.normalize(),
        "zoned": moments.tz_localize("Europe/Paris"),
        "lengths": moments - moments[0],
    }
    whole = pd.DataFrame(columns)
    for table in (whole, whole[1:], whole[:0], *(whole[[name]] for name in whole)):
        expected = table.to_csv(sep=separator, index=False, lineterminator="\r\n")
        assert table_bytes(table, "csv", separator=separator).decode() == expected


def test_csv_leaves_signs_and_numbers_as_they_are():
    cells = ["-1", "+", "-", "-2.5e-3", "a=b", "line\rbreak"]
    data = table_bytes(pd.DataFrame({"label": cells}), "csv")
    assert list(csv.reader(io.StringIO(data.decode(), newline="")))[1:] == [[c] for c in cells]


def test_excel_text_is_never_a_formula_a_link_or_markup():
    data = table_bytes(pd.DataFrame({"=1+1": FORMULAS}), "xlsx")
    assert sheet_cells(data) == [[text] for text in ["=1+1", *FORMULAS]]
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_excel_cells_keep_their_type_and_every_digit():
    kept = [0.1 + 0.2, 7, True, "007", dt.date(2024, 3, 1), dt.datetime(2024, 3, 1, 14, 30)]
    as_text = [12345678901234567, float("inf"), dt.date(1850, 1, 2)]
    data = table_bytes(pd.DataFrame({"x": [None, *kept, *as_text]}), "xlsx")
    assert [row[0] for row in sheet_cells(data)] == ["x", "", *kept, *map(str, as_text)]


@pytest.mark.parametrize("cells", [["x" * 32_768], range(1_048_576)])
def test_excel_refuses_what_it_would_cut_short(cells):
    with pytest.raises(CorrvizError, match="CSV or Parquet"):
        table_bytes(pd.DataFrame({"x": cells}), "xlsx")


def test_parquet_takes_a_column_of_mixed_cells():
    data = table_bytes(pd.DataFrame({"x": [1, "n/a", None]}), "parquet")
    assert pd.read_parquet(io.BytesIO(data))["x"].fillna("-").tolist() == ["1", "n/a", "-"]


@pytest.mark.parametrize("link", [os.link, os.symlink, None])
def test_an_input_is_not_overwritten_under_any_name(tmp_path, link):
    source = tmp_path / "in.csv"
    source.write_text("mine")
    other = tmp_path / "other.csv" if link else tmp_path / ".." / tmp_path.name / "in.csv"
    if link:
        link(source, other)
    with pytest.raises(CorrvizError, match="never overwritten"):
        write_whole(other, "new", inputs=[source])
    assert source.read_text() == "mine"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CorrvizError, match="No space left"):
        write_whole(path, "new")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "old")]


def test_replacing_a_file_keeps_its_permissions_and_links_to_it(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_whole(link, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)
    assert link.is_symlink()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    write_whole(pipe, "new")
    reader.join(10)
    assert received == ["new"]
    assert pipe.is_fifo()


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_half_a_character_is_named_by_its_column(format, tmp_path):
    table = pd.DataFrame({"n": [1, 2], "note": pd.Series(["fine", "cut \ud83d"], dtype=object)})
    with pytest.raises(CorrvizError, match="column 'note' holds"):
        table_bytes(table, format)
    with pytest.raises(CorrvizError, match=r"The text 'cut .* half of a character"):
        write_whole(tmp_path / "rule.sql", table["note"][1])
