"""The same facts give the same bits however a new table is typed, spelt or saved."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError
from corrviz.encoding import ColumnReader, Encoder, encode
from corrviz.formula import Condition
from corrviz.tables import read_table
from tests.encoding import naive

ABOVE = Condition("x", "number", ">", (0.1,))
AFTER = Condition("x", "date", ">", ("2024-03-01",))
YES = Condition("x", "boolean", "in", (True,), label="Yes")
BERLIN = pd.to_datetime(["2024-03-01 00:30", "2024-03-01 01:30", None]).tz_localize("Europe/Berlin")


def category(*keys):
    return Condition("x", "category", "in", keys)


def bits(condition, cells, *readers):
    return Encoder(readers).evaluate([condition], pd.DataFrame({"x": cells}))[0].tolist()


def notes(kind, known, cells):
    encoder = Encoder([ColumnReader("x", kind, categories=tuple(known))])
    return " ".join(encoder.check([Condition("x", kind, "missing")], pd.DataFrame({"x": cells})))


@pytest.mark.parametrize(
    ("condition", "cells"),
    [
        (ABOVE, [0.1, 1e9, None]),
        (ABOVE, [-np.inf, np.inf, np.nan]),
        (ABOVE, np.array([0.1, 0.2, np.nan], np.float32)),
        (ABOVE, pd.array([0.1, 0.2, None], "Float32")),
        (ABOVE, [" 0,1 ", "1.000,5", "#N/A"]),
        (ABOVE, ["10%", "Infinity", ""]),
        (ABOVE, [0.1, "0,2", "null"]),
        (ABOVE, pd.Categorical([0, 1, None])),
        (Condition("x", "number", "in", (3.0,)), ["2", "3.0", "NA"]),
        (YES, ["no", " YES ", "n/a"]),
        (YES, ["FALSE", "TRUE", None]),
        (YES, [0.0, 1.0, None]),
        (YES, ["0.00", "1.00", ""]),
        (YES, [False, "y", None]),
        (YES, pd.array([False, True, None], "boolean")),
        (AFTER, pd.to_datetime(["2024-03-01", "2024-03-02", None]).as_unit("s")),
        (AFTER, pd.to_datetime(["2024-03-01 00:00:00.0", "2024-03-01 00:00:00.000000001", None])),
        (AFTER, BERLIN),
        (AFTER, pd.Series(BERLIN).astype("str")),
        (
            AFTER,
            pd.Series(
                [dt.date(1066, 10, 14), dt.date(9999, 12, 31), None], dtype="date32[pyarrow]"
            ),
        ),
        (AFTER, [dt.date(2024, 3, 1), "2 March 2024", None]),
        (AFTER, ["01/03/2024", "13/03/2024", "-"]),
        (AFTER, [20240301, 20240302, None]),
        (category("1"), [2, 1, None]),
        (category("1.50"), [2, 1.5, None]),
        (category("007"), [70, 7, None]),
        (category("007"), ["7", " 007", " "]),
        (category("Yes"), [False, True, None]),
        (category("é"), pd.Categorical(["e", "e\u0301", None])),
    ],
)
def test_false_true_and_missing_in_every_spelling(condition, cells):
    assert bits(condition, cells) == [False, True, False]
    assert bits(~condition, cells) == [True, False, True]
    assert bits(Condition("x", condition.kind, "missing"), cells) == [False, False, True]


@pytest.mark.parametrize("condition", [ABOVE, AFTER, YES, category("a")])
def test_a_column_of_blanks_or_no_rows(condition):
    assert bits(condition, [np.nan, np.nan]) == bits(condition, [None, None]) == [False, False]
    assert bits(condition, []) == []


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_saving_gives_the_same_bits(seed):
    table = naive.mixed_table(seed, 70)
    encoded = encode(table, negation=False, nominal=["count"])
    conditions = [condition for condition in encoded.conditions if not condition.sources]
    wanted = naive.truth(conditions, table)
    workbook = io.BytesIO()
    table.to_excel(workbook, index=False)
    german = table.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")
    for data in (table.to_csv().encode(), german.encode(), workbook.getvalue(), table.to_parquet()):
        assert np.array_equal(Encoder().evaluate(conditions, read_table(data)), wanted)
        assert np.array_equal(
            Encoder().evaluate(conditions, read_table(data, as_text=True)), wanted
        )
    for row in range(4):  # alone, a row gives no hint of its column's type
        alone = read_table(table[row : row + 1].to_csv(index=False).encode())
        assert np.array_equal(Encoder().evaluate(conditions, alone)[:, 0], wanted[:, row])


def test_columns_are_matched_by_name():
    conditions = [ABOVE, Condition("monthly_fee", "number", ">", (5.0,))]
    table = pd.DataFrame({"extra": [9, 9], "Monthly Fee ": [9, 1], "X": [1, 1], "x": [0, 1]})
    assert Encoder().evaluate(conditions, table).tolist() == [[False, True], [True, False]]
    with pytest.raises(CorrvizError, match="no column 'x', 'monthly_fee'"):
        Encoder().evaluate(conditions, table[["extra"]])
    with pytest.raises(CorrvizError, match="Did you mean 'montly_fee'"):
        Encoder().evaluate(conditions, pd.DataFrame({"x": [1], "montly_fee": [1]}))
    with pytest.raises(CorrvizError, match="several columns named 'x'"):
        Encoder().evaluate([ABOVE], table[["x", "x"]])


@pytest.mark.parametrize(
    ("condition", "cells", "message"),
    [
        (ABOVE, ["1", "about 5"], "numbers, but has 'about 5'"),
        (ABOVE, ["1.5", "2.5", "3,5"], "numbers, but has '3,5'"),
        (ABOVE, pd.to_datetime(["2024-01-01"]), "numbers, but has '2024-01-01'"),
        (YES, [0, 1, "maybe"], "yes or no, but has 'maybe'"),
        (AFTER, [45352], "dates, but has '45352'"),
        (AFTER, ["2024-02-30"], "dates, but has '2024-02-30'"),
        (AFTER, ["13/01/2024", "01/13/2024"], "dates, but has '13/01/2024'"),
    ],
)
def test_cells_that_cannot_be_read_are_named(condition, cells, message):
    with pytest.raises(CorrvizError, match=f"'x' should hold {message}"):
        bits(condition, cells)


def test_a_number_stands_for_a_code_only_if_it_is_no_category_itself():
    assert bits(category("007"), [7], ColumnReader("x", "category", categories=("007", "7"))) == [
        False
    ]
    mixed = encode(pd.DataFrame({"x": [7, "007", "a"]}))
    assert mixed.bits[:, 0].tolist() == [0b010, 0b001, 0b100]


def test_what_cannot_be_matched_is_reported():
    assert notes("category", ["a", "b"], ["a", " b", None]) == ""
    assert "3 rows in a category that was not seen before ('A', 'c')" in notes(
        "category", ["a", "b"], ["a", "A", "c", "c"]
    )
    assert "1 row in a category" in notes("number", [1.0, 2.0], ["1", "2.0", "3"])
    assert "month first" in notes("date", [], ["01/02/2024"])
    assert "could be 1.234" in notes("number", [], ["1,234"])
    counts = read_table(b"x,y\n1,a\nNone,b\n")["x"]
    assert "do not match its category 'None'" in notes("category", ["1", "2+", "None"], counts)
