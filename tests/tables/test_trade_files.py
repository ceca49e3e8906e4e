"""Baskets, zip archives, JSON Lines, and the files of SPSS, Stata and SAS."""

import datetime as dt
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from corrviz import CorrvizError, read_table
from corrviz.errors import AmbiguityError
from corrviz.export.append import with_columns
from tests.tables.files import as_csv, as_workbook, customers, doubts, rows_of

INPUTS = Path(__file__).parents[1] / "inputs"
BASKETS = [line.split(",") for line in (INPUTS / "ragged_baskets.csv").read_text().split()]
TABLE = customers()
CLEAN = as_csv(rows_of(TABLE))


@pytest.mark.parametrize("start", range(4))
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("is_padded", [False, True])
def test_a_basket_on_each_line(is_padded, separator, start):
    rows = [row + [""] * (12 - len(row)) * is_padded for row in BASKETS[start:]]
    table = read_table(as_csv(rows, separator))
    assert table.to_dict("list") == {"items": BASKETS[start:]}
    assert "read as a basket" in doubts(table)


@pytest.mark.parametrize("separator", ", ")
def test_baskets_of_numbered_items_among_thousands(separator):
    random = np.random.default_rng(0)
    rows = [list(map(str, np.unique(random.zipf(1.3, random.integers(1, 15))))) for _ in range(300)]
    assert read_table(as_csv(rows, separator))["items"].tolist() == rows


@pytest.mark.parametrize("title", [[], [["Visits"]]])
def test_short_rows_under_a_header_or_after_an_id_are_a_table(title):
    names = [f"dx{at}" for at in range(12)]
    assert list(read_table(as_csv([*title, names, *BASKETS]))) == names
    rows = [[f"p{at}", *row] + [""] * (12 - len(row)) for at, row in enumerate(BASKETS)]
    assert read_table(as_csv(rows)).shape[1] == 13


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_baskets_are_exported_as_tags(format):
    new = pd.DataFrame({"n": list(map(len, BASKETS))})
    table = read_table(with_columns(INPUTS / "ragged_baskets.csv", new, format=format))
    lists = table["items"] if format == "parquet" else table["items"].str.split(";")
    assert (lists.tolist(), table["n"].tolist()) == (BASKETS, new["n"].tolist())


def zipped(files):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return held.getvalue()


@pytest.mark.parametrize(
    "data",
    [CLEAN, gzip.compress(CLEAN), TABLE.to_parquet(), as_workbook(data=rows_of(TABLE))],
    ids=["csv", "gz", "parquet", "xlsx"],
)
def test_the_one_table_in_a_zip(data):
    others = dict.fromkeys(["d/", "__MACOSX/d/._t", "d/.DS_Store", "README.txt", "about.pdf"], b"")
    archive = zipped(others | {"d/t": data})
    assert_frame_equal(read_table(archive), TABLE)
    assert read_table(with_columns(archive, None, format="parquet")).shape == TABLE.shape


def test_of_several_tables_in_a_zip_one_is_chosen():
    archive = zipped({"train.csv": CLEAN, "test.csv": b"a,b\n1,2\n"})
    with pytest.raises(AmbiguityError, match=r"sheet='train\.csv'.*sheet='test\.csv'"):
        read_table(archive)
    table = read_table(archive, sheet="test.csv")
    assert (list(table), table.attrs["corrviz"]["sheets"]) == (
        ["a", "b"],
        ["train.csv", "test.csv"],
    )


def test_json_lines_give_the_table_that_was_written():
    data = TABLE.to_json(orient="records", lines=True, date_format="iso").encode()
    for form in (data, gzip.compress(data), b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")):
        assert_frame_equal(read_table(form), TABLE)


def test_json_lines_with_nesting_gaps_and_long_numbers():
    data = b"""{"id": 9007199254740993, "user": {"age": 41}, "tags": ["a"], "ok": true, "v": 1}
    {"tags": [], "v": "2.5", "ok": null, "log": [{"at": 1}]}"""
    table = read_table(data)
    assert list(table) == ["id", "user.age", "tags", "ok", "v", "log"]
    assert table.iloc[0].tolist()[:5] == ["9007199254740993", 41, ["a"], True, 1]
    assert (table["v"][1], table["log"][1]) == (2.5, '[{"at": 1}]')
    written = with_columns(data, None, format="csv").splitlines()
    assert written[1] == b"9007199254740993,41,a,True,1,"


SURVEY = pd.DataFrame(
    {
        "sex": [1, 2, 1, 2],
        "mood": [3, 1, 2, 9],
        "age": [30, 41, 999, 52],
        "trust": [1, 4, 7, 2],
        "zip": ["01067", "", "1.10", "1.1"],
        "day": [dt.date(2024, 3, day) for day in (1, 2, 3, 4)],
    }
)
LABELS = {
    "sex": {1: "Woman", 2: "Man"},
    "mood": {1: "Low", 2: "Fair", 3: "High", 9: "Refused"},
    "trust": {1: "None", 7: "Full"},
}


@pytest.mark.parametrize("format", ["sav", "zsav", "dta", "old dta"])
def test_value_labels_and_declared_missing_values(format, tmp_path):
    path = tmp_path / "survey"
    if "sav" in format:
        declared = {"missing_ranges": {"mood": [9], "age": [{"lo": 990, "hi": 999}]}}
        options = {"variable_measure": {"mood": "ordinal"}, "compress": format == "zsav"}
        pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, **declared, **options)
    else:
        tagged = SURVEY.astype({"mood": object, "age": object}).replace({9: "a", 999: "a"})
        labels = LABELS | {"mood": {1: "Low", 2: "Fair", 3: "High", "a": "Refused"}}
        options = {"missing_user_values": {"mood": ["a"], "age": ["a"]}}
        version = 15 if format == "dta" else 12
        pyreadstat.write_dta(tagged, path, version=version, variable_value_labels=labels, **options)
    for source in (path, path.read_bytes(), zipped({"s": path.read_bytes()})):
        table = read_table(source)
        assert table["sex"].tolist() == ["Woman", "Man"] * 2
        assert table["mood"].dropna().tolist() == ["High", "Low", "Fair"]
        assert table["age"].dropna().tolist() == [30, 41, 52]
        assert table["zip"].dropna().tolist() == ["01067", "1.10", "1.1"]
        assert (table["trust"].tolist(), table["day"][1]) == (
            [1, 4, 7, 2],
            pd.Timestamp("2024-03-02"),
        )
        assert "Only some values of 'trust' have labels" in doubts(table)
    assert "dta" in format or table["mood"].cat.categories.tolist() == ["Low", "Fair", "High"]
    assert (
        with_columns(path, None, format="csv").splitlines()[-1]
        == b"Man,Refused,52,2,1.1,2024-03-04"
    )
    for other in ("xlsx", "parquet"):
        assert read_table(with_columns(path, None, format=other)).shape == SURVEY.shape
    with pytest.raises(CorrvizError, match=r"cannot be read as an? S"):
        read_table(path.read_bytes()[:300])


def test_a_sas_transport_file(tmp_path):
    pyreadstat.write_xport(SURVEY.assign(age=[30, 41, None, 52]), tmp_path / "s.xpt")
    table = read_table(tmp_path / "s.xpt")
    assert (table["sex"].tolist(), table["age"].isna().sum()) == ([1, 2, 1, 2], 1)
    assert table["day"][3] == pd.Timestamp("2024-03-04")
