"""An exported file holds the user's own cells, in their order, with the new columns after them."""

import codecs
import csv
import datetime as dt
import gzip
import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from corrviz import CorrvizError, read_table
from corrviz.export.append import format_of, with_columns
from tests.export.naive import AWKWARD, random_case
from tests.export.test_write import sheet_cells

TYPED = [
    ["zip", " price ", "=1+1", "when", "note", "note", "count", "share", "card"],
    ["007", "1.50", "=SUM(A1)", "13/02/2024", "NA", ' a "b", c', "3", "0.25", "12345678901234567"],
    ["010", "n/a", "+49 30 1", "01/02/2024", "None", "two\nlines", "", "20", "12345678901234568"],
    ["100", "1e3", "@me", "", "größe", "", "-12", "0.30000000000000004", "12345678901234569"],
]
NEW = pd.DataFrame({"flag": [1, 0, 1]}, index=[7, 7, 3])
EXPECTED = [[*row, new] for row, new in zip(TYPED, ["flag", "1", "0", "1"], strict=True)]


def as_csv(rows, separator=",", charset="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(charset)


def csv_cells(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def as_parquet(table):
    out = io.BytesIO()
    pq.write_table(table, out)
    return out.getvalue()


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "written"), [(",", ","), (";", ";"), ("\t", ",")])
def test_csv_keeps_every_cell_as_typed(separator, written, charset):
    data = with_columns(as_csv(TYPED, separator, charset), NEW, format="csv")
    assert csv_cells(data, written) == EXPECTED
    assert data.startswith(codecs.BOM_UTF8) == (charset != "utf-8")


def test_the_name_chooses_tabs_and_compression():
    data = with_columns(as_csv(TYPED), NEW, format=format_of("out.tsv.gz"))
    assert csv_cells(gzip.decompress(data), "\t") == EXPECTED


def test_excel_gets_numbers_and_dates_and_codes_stay_text():
    header, *rows = sheet_cells(with_columns(as_csv(TYPED), NEW, format="xlsx"))
    columns = list(map(list, zip(*rows, strict=True)))
    assert header == EXPECTED[0]
    for at in (0, 2, 4, 5, 8):
        assert columns[at] == [row[at] for row in TYPED[1:]]
    assert columns[1] == [1.5, "n/a", 1000]
    assert columns[3] == [dt.date(2024, 2, 13), dt.date(2024, 2, 1), ""]
    assert columns[6:8] == [[3, "", -12], [0.25, 20, 0.1 + 0.2]]


def test_parquet_gets_numbers_and_dates_and_codes_stay_text():
    table = pq.read_table(io.BytesIO(with_columns(as_csv(TYPED), NEW, format="parquet")))
    columns = table.to_pydict()
    assert (columns["zip"], columns["price"]) == (["007", "010", "100"], [1.5, None, 1000])
    assert columns["card"] == [row[8] for row in TYPED[1:]]
    assert columns["when"] == [dt.date(2024, 2, 13), dt.date(2024, 2, 1), None]
    assert (columns["count"], columns["share"]) == ([3, None, -12], [0.25, 20, 0.1 + 0.2])
    assert table["count"].type == pa.int64()
    assert columns["flag"] == [1, 0, 1]


def test_money_is_written_as_the_file_means_it():
    source = "a;b\n1.234;0,5 €\n2.500;1.001,25 €\n1.001;3 €\n".encode()
    rows = sheet_cells(with_columns(source, NEW, format="xlsx"))
    assert rows[1:] == [[1234, 0.5, 1], [2500, 1001.25, 0], [1001, 3, 1]]


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "03/04/2024", "05/06/2024"],
        ["1,234", "12", "5"],
        ["$5", "€7", "$1"],
        ["2024-01-01 10:00+02:00", "2024-01-02 10:00+02:00", "2024-01-03 10:00+01:00"],
    ],
)
def test_cells_whose_meaning_a_type_would_lose_stay_text(cells):
    source = as_csv([["x", "y"], *([cell, "a"] for cell in cells)])
    assert [row[0] for row in sheet_cells(with_columns(source, NEW, format="xlsx"))[1:]] == cells
    written = pq.read_table(io.BytesIO(with_columns(source, NEW, format="parquet")))
    assert written["x"].to_pylist() == cells


@pytest.mark.parametrize(
    ("lists", "texts"),
    [
        ([["a", "b, c"], [], None], ["a;b, c", "", ""]),
        ([["a;b", "c"], ["d"], ["a;b"]], ["a;b|c", "d", "a;b"]),
        ([[1, 2], [3, None], []], ["1;2", "3", ""]),
    ],
)
def test_lists_are_joined_by_a_mark_that_no_item_holds(lists, texts):
    source = as_parquet(pa.table({"tags": lists}))
    assert read_table(source)["tags"].tolist() == lists
    assert [row[0] for row in csv_cells(with_columns(source, NEW, format="csv"))[1:]] == texts
    assert [row[0] for row in sheet_cells(with_columns(source, NEW, format="xlsx"))[1:]] == texts


def test_a_workbook_keeps_the_type_of_each_cell():
    rows = [
        ["id", "day", "mixed", "ok"],
        ["007", dt.date(2024, 3, 1), 5, True],
        ["=1+1", dt.date(2024, 3, 2), dt.date(2024, 1, 1), False],
        ["12", dt.date(2024, 3, 3), 2.5, True],
    ]
    source = io.BytesIO()
    settings = {"strings_to_formulas": False, "default_date_format": "dd/mm/yyyy"}
    with xlsxwriter.Workbook(source, settings) as book:
        book.add_worksheet("Notes").write(0, 0, "see the next sheet")
        sheet = book.add_worksheet("Data")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)

    def export(format):
        return with_columns(source.getvalue(), NEW, format=format, sheet="Data")

    assert [row[:-1] for row in sheet_cells(export("xlsx"))] == rows
    texts = [[str(cell).replace("=1+1", "'=1+1") for cell in row] for row in rows]
    assert [row[:-1] for row in csv_cells(export("csv"))] == texts
    mixed = pq.read_table(io.BytesIO(export("parquet")))["mixed"]
    assert mixed.to_pylist() == ["5", "2024-01-01", "2.5"]


def test_a_parquet_file_keeps_its_schema_and_its_long_integers():
    source = pa.table(
        {
            "id": pa.array([2**62 + 1, None, 3]),
            "price": pa.array([Decimal("1.50"), None, Decimal("2.00")], pa.decimal128(9, 2)),
            "day": pa.array([dt.date(2024, 3, 1)] * 3),
            "tags": pa.array([["a"], [], None]),
            "small": pa.array([0.1, None, float("inf")], pa.float32()),
        }
    )
    written = pq.read_table(io.BytesIO(with_columns(as_parquet(source), NEW, format="parquet")))
    assert written.drop_columns("flag").equals(source)
    assert written["flag"].to_pylist() == [1, 0, 1]
    first = csv_cells(with_columns(as_parquet(source), NEW, format="csv"))[1]
    assert first[:3] == [str(2**62 + 1), "1.50", "2024-03-01"]
    assert sheet_cells(with_columns(as_parquet(source), NEW, format="xlsx"))[1][0] == str(2**62 + 1)


def test_new_columns_line_up_past_title_blank_and_total_rows():
    source = b"Report\n\nname,amount\na,1\n\nb,20\n,\nc,3\nTotal,24\n"
    new = (read_table(source)[["amount"]] > 2).astype(int).set_axis(["big"], axis=1)
    rows = csv_cells(with_columns(source, new, format="csv"))
    assert list(map(",".join, rows)) == ["name,amount,big", "a,1,0", "b,20,1", "c,3,1", "Total,24,"]


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_totals_and_notes_come_back_with_blank_new_cells(format):
    source = b"firm;sales;town\nEni;1,5;Rome\nBP;2;London\nShell;3;London\nTotal;6,5;\n\nDraft;;\n"
    data = with_columns(source, NEW, format=format)
    if format == "parquet":
        columns = pq.read_table(io.BytesIO(data)).to_pydict()
        assert columns["firm"][3:] == ["Total", "Draft"]
        assert (columns["sales"][3], columns["flag"]) == (6.5, [1, 0, 1, None, None])
    else:
        rows = csv_cells(data, ";") if format == "csv" else sheet_cells(data)
        total = "6,5" if format == "csv" else 6.5
        assert rows[4:] == [["Total", total, "", ""], [""] * 4, ["Draft", "", "", ""]]
        assert read_table(data)["flag"].tolist() == [1, 0, 1]


def test_a_firm_called_total_is_a_row_like_any_other():
    source = b"id,firm,sales,note\n1,Eni,5,\n2,BP,7,x\n9,Total,4,\n"
    assert csv_cells(with_columns(source, NEW, format="csv"))[-1] == ["9", "Total", "4", "", "1"]


@pytest.mark.parametrize("origin", ["xlsx", "parquet", "pandas", "arrow dtypes"])
def test_text_does_not_become_a_formula_in_csv(origin):
    table = pd.DataFrame({"=a": ["=1+1", "@me", "-5%"], "b": pd.Categorical(["+A1", "--", "x"])})
    source = {
        "pandas": table,
        "arrow dtypes": table.astype({"=a": pd.ArrowDtype(pa.string())}),
    }.get(origin)
    source = with_columns(table, None, format=origin) if source is None else source
    rows = csv_cells(with_columns(source, NEW, format="csv"))
    assert [row[:2] for row in rows] == [
        ["'=a", "b"],
        ["'=1+1", "'+A1"],
        ["'@me", "--"],
        ["-5%", "x"],
    ]


def test_a_new_name_cannot_become_a_formula_in_csv():
    new = NEW.set_axis(["=cmd()"], axis=1)
    assert csv_cells(with_columns(as_csv(TYPED), new, format="csv"))[0] == [*TYPED[0], "'=cmd()"]


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:.*which is taken for the category")
@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("seed", range(3))
def test_features_give_the_same_rows_on_the_file_that_was_exported(format, seed):
    table, features, expected = random_case(seed)
    features = features.rename({name: f"new {AWKWARD.index(name)}" for name in features.names})
    source = with_columns(table, None, format="csv", as_typed=list(table))
    again = read_table(with_columns(source, features.transform(table), format=format))
    assert again[features.names].T.to_numpy().tolist() == list(expected.values())
    assert features.transform(again).T.to_numpy().tolist() == list(expected.values())


@pytest.mark.parametrize(
    ("new", "message"),
    [(NEW.set_axis(["price"], axis=1), "already has a column named 'price'"), (NEW[:2], "3 rows")],
)
def test_new_columns_that_do_not_fit_are_refused(new, message):
    with pytest.raises(CorrvizError, match=message):
        with_columns(as_csv(TYPED), new, format="csv")


@pytest.mark.parametrize("label", ["Total {}", "{} Total", "Subtotal"])
def test_subtotals_are_not_searched_and_come_back_in_place(label):
    rows = [["area", "sales"], ["a", "1"], ["a", "2.5"], [label.format("a"), "3.5"], ["b", "4"]]
    rows += [[label.format("b"), "4"], ["Grand Total", "7.5"]]
    assert read_table(as_csv(rows))["sales"].tolist() == [1, 2.5, 4]
    written = csv_cells(with_columns(as_csv(rows), NEW, format="csv"))
    assert [row[:2] for row in written] == rows
    assert [row[2] for row in written[1:]] == ["1", "0", "", "1", "", ""]


def test_a_category_with_total_in_its_name_is_data():
    kinds = ["Minor", "Minor", "Total loss"] * 20
    rows = [["kind", "cars"], *([kind, 1 + (at % 7 == 2)] for at, kind in enumerate(kinds))]
    assert len(read_table(as_csv(rows))) == 60
