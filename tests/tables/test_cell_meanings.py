"""Cells that look like one thing and are another: codes, thousands, units, years and months."""

import datetime as dt
from pathlib import Path

import pandas as pd
import pytest

from corrviz import CorrvizError, discover, read_table
from corrviz.cells.missing import without_codes
from corrviz.encoding import ColumnReader, Encoder
from corrviz.formula import Condition
from tests.tables.files import as_csv, as_workbook, doubts

INPUTS = Path(__file__).parents[1] / "inputs"


def column(cells, name="x", separator=",", beside="a", **options):
    table = read_table(as_csv([[name, "y"], *([it, beside] for it in cells)], separator), **options)
    return table[name].tolist(), doubts(table)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["1.1", "1.10"]),
        ("x", [f"{part}.{n}" for part in (1, 2) for n in range(1, 22)]),
        ("x", ["250.1", "250.10", "401.9", "428.0", "486"]),
        ("icd9", ["250.0", "250.00", "250.01", "401.9"]),
        ("Item code", ["2.5", "2.50"]),
    ],
)
def test_codes_stay_apart(name, cells):
    assert column(cells, name) == (cells, "")
    book = as_workbook(data=[[name, "y"], *([cell, "a"] for cell in cells)])
    assert read_table(book)[name].tolist() == cells


@pytest.mark.parametrize(
    "cells", [["2.5", "2.50", "3"], ["1.1", "1.10", "1.05"], ["1.1", "1.10", "2.5", "2.50"]]
)
def test_numbers_spelt_in_two_ways_stay_numbers(cells):
    assert column(cells) == (list(map(float, cells)), "")


def test_a_finding_tells_two_codes_apart():
    rows = [[code, int(code == "1.10")] for code in ["1.1", "1.10", "1.2", "2.1"] * 20]
    table = read_table(as_csv([["part", "y"], *rows]))
    found = discover(table, "y")
    assert found.features.transform(table).iloc[:, 0].tolist() == table["y"].tolist()


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("dress", ["{}", "{} €"])
def test_thousands_beside_hundreds(dress, mark, separator):
    cells = [dress.format(cell) for cell in ["800"] * 400 + [f"1{mark}234", f"12{mark}345", "15"]]
    assert column(cells, separator=separator)[0][-4:] == [800, 1234, 12345, 15]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["1.234", "800", "0.5"], {}, 1.234),
        (["1.234", "800.000"], {}, 1.234),
        (["1.234", "999"], {}, 1.234),
        (["1.234", "3"], {}, 1.234),
        (["1.234", "800"], {"decimal": "."}, 1.234),
        (["1.234", "800"], {"beside": "0.5"}, 1.234),
        (["1.230", "800"], {"beside": "0.5"}, 1230),
    ],
)
def test_three_decimals_are_thousands_only_where_nothing_else_fits(cells, options, first):
    values, said = column(cells, **options)
    assert (values[0], "could be" in said) == (first, first > 1000)


@pytest.mark.parametrize("cells", [["5%", "7", "8%"], ["$5", "€7", "$1"], ["5 EUR", "£7", "6 €"]])
def test_unlike_units_are_not_compared(cells):
    values, said = column(cells)
    assert values == cells
    assert f"mixes units ({cells[0]!r}, {cells[1]!r})" in said
    encoder, large = Encoder([ColumnReader("x", "number")]), Condition("x", "number", ">", (6.0,))
    with pytest.raises(CorrvizError, match=f"should hold numbers, but has '{cells[1]}'"):
        encoder.evaluate([large], pd.DataFrame({"x": cells}))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["$5", "7", "USD 8"], [5, 7, 8]), (["5%", "0"], [0.05, 0]), (["5 €", "EUR 7"], [5, 7])],
)
def test_one_unit_in_several_spellings(cells, numbers):
    assert column(cells) == (numbers, "")


def test_a_missing_code_among_percentages():
    cells = without_codes(pd.Series(["5%", "-9", "7%"]), [-9])
    assert cells.isna().tolist() == [False, True, False]


NOW = dt.date.today().year


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (1940, 1999),
        (NOW - 99, NOW - 18),
        (NOW - 105, NOW - 60),
        (NOW - 12, NOW + 28),
        (NOW, NOW + 5),
    ],
)
def test_years_of_two_digits(first, last):
    years = list(range(first, last + 1))
    days, said = column([f"25/03/{year % 100:02}" for year in years])
    assert [day.year for day in days] == years
    assert (f"was read as {first}-03-25" in said) == (first < 1969)


@pytest.mark.parametrize(
    "text",
    [
        *("16/ago/24", "16 de agosto de 2024", "16 août 2024", "16. August 2024", "16-AGO-2024"),
        *("16 de ago. de 2024", "16 sierpnia 2024", "16 августа 2024", "16 Ağu 2024"),
    ],
)
def test_months_in_other_languages(text):
    assert column([text, f"{text} 4:27 p. m."]) == (
        [pd.Timestamp("2024-08-16"), pd.Timestamp("2024-08-16 16:27")],
        "",
    )


def test_spanish_dates_are_searched_as_dates():
    table = read_table(INPUTS / "spanish_dates.csv")
    found = discover(table, "Tarde", positive="yes")
    late = (table["Creada"] > "2024-07-15").tolist()
    assert sum(late) == 126
    for form in (table, pd.read_csv(INPUTS / "spanish_dates.csv")):
        assert found.features.transform(form).iloc[:, 0].tolist() == late
