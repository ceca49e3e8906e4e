"""Where a file can be read in two ways, the reader says so, and an option settles it."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from corrviz.tables import read_table
from tests.tables.files import as_csv, as_workbook, customers, doubts, rows_of

TABLE = customers()
ROWS = rows_of(TABLE)
SUMS = [f"{TABLE['balance'].sum():.2f}", TABLE["visits"].sum()]


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_workbook(data=rows)])
@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([*ROWS, ["Total", "", "", *SUMS, ""]], "42 looks like totals"),
        ([*ROWS, [], ["", "", "", *SUMS, ""]], "43 looks like totals"),
        ([*ROWS, [], ["Figures are provisional"]], "43 looks like a note"),
        ([["```csv"], *ROWS, ["```"]], "43 looks like a note"),
        ([ROWS[0], ["", "", "", "EUR", "per year", ""], *ROWS[1:]], "2 looks like units"),
        ([*ROWS[:9], ROWS[0], *ROWS[9:]], "10 repeats the header"),
        ([["Who", "Who", "When", "Use", "Use", "Use"], *ROWS], "1 ('Who', "),
        ([["Exported", "2024-01-01"], [], *ROWS], "1 ('Exported', "),
    ],
)
def test_rows_that_are_not_data_are_left_out_and_named(rows, said, save):
    table = read_table(save(rows))
    assert_frame_equal(table, TABLE, check_exact=True)
    assert said in doubts(table)
    assert len(table.attrs["corrviz"]["doubts"]) == 1
    assert read_table(save(rows), as_text=True).shape == TABLE.shape


@pytest.mark.parametrize("columns", [slice(None), ["city", "churn"], ["balance", "visits"]])
def test_a_file_without_a_header_keeps_its_first_row(columns):
    wanted = TABLE.loc[:, columns]
    data = as_csv(rows_of(wanted)[1:])
    table = read_table(data)
    assert_frame_equal(
        table.set_axis(wanted.columns, axis=1), wanted.dropna(how="all").reset_index(drop=True)
    )
    assert "no header: line 1" in doubts(table)
    assert doubts(read_table(data, header=None)) == ""
    assert len(read_table(data, header=1)) == len(table) - 1


def test_day_and_month_are_never_swapped_silently():
    data = b"day,x\n01/02/2024,1\n03/04/2024,2\n"
    assert "Column 'day': '01/02/2024' was read with the month first" in doubts(read_table(data))
    for dayfirst, first in ((True, "2024-02-01"), (False, "2024-01-02")):
        table = read_table(data, dayfirst=dayfirst)
        assert (table["day"][0], doubts(table)) == (pd.Timestamp(first), "")


def test_one_cell_or_another_column_settles_the_order():
    table = read_table(b"start,end\n01/02/2024,05/02/2024\n03/04/2024,13/04/2024\n")
    assert table.iloc[0].tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-05")]
    assert doubts(table) == ""


def test_an_order_that_the_dates_contradict_is_reported():
    table = read_table(b"day,x\n01/02/2024,1\n13/04/2024,2\n", dayfirst=False)
    assert "despite dayfirst=False, because of '13/04/2024'" in doubts(table)


@pytest.mark.parametrize(
    ("data", "assumed", "decimal", "other"),
    [
        (b'x,y\n"1,234",a\n12,b\n', 1234, ",", 1.234),
        (b"x;y\n1,234;a\n12;b\n", 1.234, ".", 1234),
        (b"x;y\n1.234;a\n12;b\n", 1.234, ",", 1234),
    ],
)
def test_a_mark_that_may_be_for_thousands_or_decimals(data, assumed, decimal, other):
    table = read_table(data)
    assert table["x"][0] == assumed
    assert "Column 'x'" in doubts(table)
    assert f"decimal={decimal!r}" in doubts(table)
    settled = read_table(data, decimal=decimal)
    assert (settled["x"][0], doubts(settled)) == (other, "")


def test_a_short_row_is_named_by_its_line():
    table = read_table(b'a,b,c\n1,"two\nlines",3\n\n4,5\n7,8,9\n')
    assert table["a"].tolist() == [1, 4, 7]
    assert "Line 5 has fewer than 3 cells" in doubts(table)


def test_a_stray_quote_that_swallows_rows_is_named():
    table = read_table(b'a,b,c\n1,x,3\n2,"y,3\n3,z,3\n4,w",3\n5,v,3\n')
    assert "starts on line 3" in doubts(table)


def test_repeated_and_empty_headers_get_names_of_their_own():
    table = read_table(b"a,a,,a_2,a\n1,2,3,4,5\n6,7,8,9,0\n")
    assert list(table) == ["a", "a_3", "column_3", "a_2", "a_4"]
    assert "'a_3', 'a_4'" in doubts(table)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"plan,x\nBasic,1\nbasic,2\nPro,3\n", "both 'Basic' and 'basic'"),
        (b"area,x\nEU,1\nNA,2\nEU,NA\nEU,4\n", "keeps 'NA' as a category"),
        ("город,x\nМосква,1\nКазань,2\n".encode("cp1251"), "read as Windows-1252"),
        (b"a,b,c\n1,2\n3,4\n", "Line 2 has fewer than 3 cells (as have 1 more)"),
        (b"g,x\na,1\na,2\nTotal a,3\nb,4\nb,1\n", "Line 4 looks like a subtotal"),
        (b"Survey, May\n\ncolour,size\nred,big\nblue,big\nred,small\n", "Line 1 ('Survey', 'May')"),
    ],
)
def test_cells_that_may_mean_something_else(data, said):
    assert said in doubts(read_table(data))


def test_choice_of_sheet():
    data = as_workbook(["old"], old=ROWS[:20], notes=[["Read me"]], north=ROWS, south=ROWS[:15])
    table = read_table(data)
    assert len(table) == 40
    assert "'north' was read, and not 'notes', 'south'" in doubts(table)
    assert table.attrs["corrviz"]["sheets"] == ["old", "notes", "north", "south"]
    for sheet in ("south", "South ", 3, "3"):
        table = read_table(data, sheet=sheet)
        assert (len(table), doubts(table)) == (14, "")


def test_separator_and_charset_can_be_given():
    table = read_table(
        "miasto n\nŁódź  1\nGdańsk 2\n".encode("cp1250"), separator=" ", charset="cp1250"
    )
    assert table.to_dict("list") == {"miasto": ["Łódź", "Gdańsk"], "n": [1, 2]}
