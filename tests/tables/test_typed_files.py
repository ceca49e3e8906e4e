"""Workbooks and Parquet files as other programs write them, damaged ones included."""

import datetime as dt
import io
import zipfile
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from corrviz import CorrvizError, limits, read_table
from corrviz.export.append import with_columns
from tests.export.test_write import sheet_cells
from tests.tables.files import doubts

ROWS = [["region", "shop", "sales"], *(["", f"s{at}", at + 10] for at in range(6))]
LONG = [10**17 + 1, 10**17 + 2, None]


def workbook(edit=lambda book, sheet: None, corner=(0, 0)):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet("data")
        for at, row in enumerate(ROWS):
            sheet.write_row(corner[0] + at, corner[1], row)
        edit(book, sheet)
    return data.getvalue()


def repacked(data, rename=str, change=bytes):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            member = zipfile.ZipInfo()
            member.filename = rename(name)
            new.writestr(member, change(old.read(name)))
    return out.getvalue()


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def test_merged_cells_are_filled_but_a_merged_title_and_note_are_no_data():
    def merge(book, sheet):
        sheet.merge_range("B2:D2", "Sales by shop")
        sheet.merge_range("B4:B7", "North")
        sheet.merge_range("B8:B9", "South")
        sheet.merge_range("B10:D10", "Source: our tills")

    table = read_table(workbook(merge, corner=(2, 1)))
    assert table["region"].tolist() == ["North"] * 4 + ["South"] * 2


@pytest.mark.parametrize("stored", ["", 0])
def test_formulas_that_were_never_calculated_are_doubted(stored):
    data = workbook(lambda book, sheet: sheet.write_formula("C3", "=1+1", None, stored))
    assert "formulas in 'C3' were never calculated" in doubts(read_table(data))
    assert read_table(data)["sales"].isna().tolist() == [False, True, False, False, False, False]


def test_calculated_formulas_are_values():
    def formulas(book, sheet):
        sheet.write_formula("C2", "=1-1", None, 0)
        sheet.write_formula("C3", "=1+1", None, 2)

    table = read_table(workbook(formulas))
    assert (table["sales"][:2].tolist(), doubts(table)) == ([0, 2], "")


def test_errors_are_missing_and_stay_in_the_export():
    def errors(book, sheet):
        sheet.write_formula("C4", "=NA()", None, "#N/A")
        sheet.write_formula("D8", "=1/0", None, "#DIV/0!")

    data = workbook(errors, corner=(1, 1))
    table = read_table(data)
    assert table[["shop", "sales"]].isna().to_numpy().nonzero()[0].tolist() == [1, 5]
    assert "'C4', 'D8', such as #N/A" in doubts(table)
    rows = sheet_cells(with_columns(data, None, format="xlsx"))
    assert (rows[2][1], rows[6][2]) == ("#N/A", "#DIV/0!")
    assert b",#N/A,11" in with_columns(data, None, format="csv")
    written = pq.read_table(io.BytesIO(with_columns(data, None, format="parquet")))
    assert written["sales"].to_pylist() == [10, 11, 12, 13, 14, None]


def chart_sheet(book, sheet):
    chart = book.add_chart({"type": "bar"})
    chart.add_series({"values": "=data!$C$2:$C$7"})
    book.add_chartsheet().set_chart(chart)


@pytest.mark.parametrize(
    "data",
    [
        workbook(chart_sheet),
        repacked(workbook(), lambda name: name.replace("/", "\\")),
        repacked(
            workbook(), lambda name: name.removeprefix("xl/"), lambda xml: xml.replace(b"xl/", b"")
        ),
    ],
    ids=["chart sheet", "backslashes", "no xl folder"],
)
def test_unusual_workbooks(data):
    table = read_table(data)
    assert (table["sales"].tolist(), doubts(table)) == (list(range(10, 16)), "")


def to_last_row(data):
    """Move row 777 to the end of its sheet, which XlsxWriter takes seconds to reach."""
    return repacked(data, change=lambda xml: xml.replace(b'777"', b'1048576"'))


def test_a_stray_cell_far_away_is_named_before_the_sheet_is_loaded():
    with pytest.raises(CorrvizError, match=r"stray cell .* CQ1048576"):
        read_table(to_last_row(workbook(lambda book, sheet: sheet.write("CQ777", "x"))))


def test_a_far_cell_that_is_empty_or_on_another_sheet_does_no_harm():
    def far(book, sheet):
        sheet.write_blank("CQ777", None, book.add_format({"bold": True}))
        other = book.add_worksheet()
        other.write("A1", "x")
        other.write("CQ777", "x")

    assert len(read_table(to_last_row(workbook(far)))) == 6


def test_spark_times_beyond_2262():
    times = [dt.datetime(9999, 12, 31, 3), dt.datetime(1600, 1, 1), None]
    data = parquet({"until": times}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(data)["until"][:2].tolist() == times[:2]
    written = pq.read_table(io.BytesIO(with_columns(data, None, format="parquet")))
    assert written["until"].to_pylist() == times
    assert b"9999-12-31 03:00:00" in with_columns(data, None, format="csv")


def test_declared_types_hold():
    columns = {
        "version": ["1.1", "1.10", "2"],
        "amount": pa.array([Decimal("1.50"), Decimal("2.25"), None]),
        "nullable": LONG,
        "decimal": pa.array([it and Decimal(it) for it in LONG], pa.decimal128(18, 0)),
    }
    table = read_table(parquet(columns))
    assert list(table) == list(columns)
    assert table["version"].tolist() == columns["version"]
    assert table["amount"][:2].tolist() == [1.5, 2.25]
    for name in ("nullable", "decimal"):
        assert [int(cell) for cell in table[name].dropna()] == LONG[:2]


def test_repeated_text_is_measured_before_it_is_unpacked():
    text = pa.DictionaryArray.from_arrays(np.zeros(6000, np.int32), ["x" * 10**6])
    data = parquet({"note": text}, store_schema=False, dictionary_pagesize_limit=2**24)
    assert len(data) < 10**6 and limits.MAX_FILE_BYTES < 6 * 10**9
    with pytest.raises(CorrvizError, match="GiB once decompressed"):
        read_table(data)


@pytest.mark.parametrize("type", [pa.timestamp("ms"), pa.timestamp("us", "UTC"), pa.date32()])
def test_a_year_past_9999_is_named(type):
    far = pa.array([0, 4_000_000], pa.int32()).cast(pa.date32()).cast(type)
    with pytest.raises(CorrvizError, match="years 1 to 9999 in the column 'until'"):
        read_table(parquet({"until": far}))


def test_a_duration_that_python_cannot_hold():
    def far(book, sheet):
        sheet.write("C2", 1e20, book.add_format({"num_format": "[h]:mm"}))

    with pytest.raises(CorrvizError, match="cannot be read as a workbook"):
        read_table(workbook(far))


@pytest.mark.parametrize("format", ["xlsx", "parquet"])
def test_damage_anywhere_gives_a_table_or_a_clear_error(format):
    random, n_read = np.random.default_rng(0), 0
    whole = repacked(workbook()) if format == "xlsx" else read_table(workbook()).to_parquet()

    def damaged(data):
        data = bytearray(data)
        data[random.integers(5, len(data))] = random.integers(256)
        return bytes(data)

    def at_times(data):
        return damaged(data) if random.random() < 0.3 else data

    for turn in range(80):
        data = repacked(whole, change=at_times) if format == "xlsx" and turn % 2 else damaged(whole)
        with suppress(CorrvizError):
            n_read += len(read_table(data)) > 0
    assert 0 < n_read < 80


@pytest.mark.parametrize("writer", ["arrow", "pandas", "polars"])
def test_lists_dictionaries_and_nanoseconds(writer):
    words = pa.array(["b", "a", None]).dictionary_encode()
    table = pa.table(
        {
            "tags": [["a", "b"], [], None],
            "small": words.cast(pa.dictionary(pa.int8(), pa.string())),
            "unsigned": words.cast(pa.dictionary(pa.uint32(), pa.string())),
            "moment": pa.array([1, 10**18 + 1, None], pa.timestamp("ns")),
            "clock": pa.array([1, 3600 * 10**9 + 1, None], pa.time64("ns")),
            "span": pa.array([1, 2, None], pa.duration("ns")),
        }
    )
    out = io.BytesIO()
    if writer == "pandas":
        table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(out)
    else:
        pq.write_table(table, out) if writer == "arrow" else pl.from_arrow(table).write_parquet(out)
    read = read_table(out.getvalue())
    assert read["tags"].tolist() == [["a", "b"], [], None]
    assert read["small"][:2].tolist() == read["unsigned"][:2].tolist() == ["b", "a"]
    assert (read["moment"][1].value, read["clock"][1]) == (10**18 + 1, "01:00:00")
    for format in ("csv", "xlsx", "parquet"):
        assert read_table(with_columns(out.getvalue(), None, format=format)).shape[1] == 6


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 8, name="id"), pd.Index([5, 6, 7], name="id")])
def test_only_a_named_index_is_a_column(index):
    table = pd.DataFrame({"x": [1, 2, 4]}, index)
    assert read_table(table.to_parquet()).to_dict("list") == {"id": [5, 6, 7], "x": [1, 2, 4]}
    assert list(read_table(table.set_axis([9, 2, 4]).to_parquet())) == ["x"]


def test_two_parquet_columns_with_one_name():
    out = io.BytesIO()
    pq.write_table(pa.table([["x", "y"], [1, 2]], names=["a", "a"]), out)
    assert read_table(out.getvalue()).to_dict("list") == {"a": ["x", "y"], "a_2": [1, 2]}


def test_an_opendocument_sheet():
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = "".join(f"<table:table-row>{cell(at)}{cell(7)}</table:table-row>" for at in (4, 2, 9))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert read_table(out.getvalue()).values.tolist() == [[4, 7], [2, 7], [9, 7]]
