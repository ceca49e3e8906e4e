"""Separators, character sets and quoting, with Python's `csv` and `float` as the slow twins."""

import csv
import gzip
import io
import tarfile
from pathlib import Path

import numpy as np
import pytest

from corrviz import CorrvizError, read_table
from corrviz.cells.text import spell
from corrviz.export.append import with_columns
from tests.tables.files import as_csv, doubts, small_blocks

INPUTS = Path(__file__).parents[1] / "inputs"
PIECES = ["a", "é", " ", ",", ";", '"', "\n", "\r\n", "7", "'", "\t"]


@pytest.mark.parametrize("seed", range(30))
def test_cells_are_those_that_were_written_wherever_blocks_end(seed, monkeypatch):
    random = np.random.default_rng(seed)
    small_blocks(monkeypatch, int(random.choice([50, 97, 10_000])))
    pieces = random.choice(PIECES, random.integers(2, 8))

    def cell():
        return "".join(random.choice(pieces, random.integers(0, 5)))

    rows = [[cell(), f"row{at}", cell()] for at in range(60)]
    typed = [
        row[: 2 + bool(row[2] or random.integers(2))] + [""] * (at % 9 == 4)
        for at, row in enumerate(rows)
    ]
    separator, quoting = random.choice([*",;\t"]), random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    data = as_csv([["a", "b", "c"], *typed], str(separator), "\r\n", quoting=int(quoting))
    table = read_table(data, separator=str(separator), header=1, as_text=True)
    assert table.fillna("").values.tolist() == rows


@pytest.mark.parametrize("cell", ['"never closed', "x" * 500])
def test_a_row_that_outgrows_a_block_is_named(cell, monkeypatch):
    small_blocks(monkeypatch, 100)
    with pytest.raises(CorrvizError, match=r"line 72 that is never closed.*longer than the limit"):
        read_table(b"a,b\n" + b"1,2\n" * 70 + f"1,{cell}\n".encode() + b"1,2\n" * 200)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("name,n\nZoë,1\nBo,2\n".encode("utf-16-le"), {}),
        ("name\x01n\nZoë\x011\nBo\x012\n".encode(), {"separator": "\x01"}),
        ("\x1b[1mname\x1b[0m,n\nZoë,1\nBo,2\n".encode(), {}),
        ("MZ,n\nZoë,1\nBo,2\n".encode(), {}),
        ("ID3,n\nZoë,1\nBo,2\n".encode("cp1252"), {}),
    ],
)
def test_text_that_resembles_binary_data(data, options):
    assert read_table(data, **options).values.tolist() == [["Zoë", 1], ["Bo", 2]]


def test_lines_are_counted_across_blocks_and_cells_of_several_lines(monkeypatch):
    small_blocks(monkeypatch, 23)
    data = b"a,b\n" + b'1,x\n2,"y\nz\nw"\n\n' * 50 + b"3,x\n" * 400 + b"1,2,3\n"
    with pytest.raises(CorrvizError, match="3 cells on line 652"):
        read_table(data)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_floats_are_read_to_the_last_digit(separator, decimal):
    random = np.random.default_rng(0)
    numbers = (random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)).tolist()
    rows = [["x", "y"], *([repr(x).replace(".", decimal), "a"] for x in numbers)]
    assert read_table(as_csv(rows, separator))["x"].tolist() == numbers


def test_a_column_has_one_type_whatever_stands_beside_it():
    columns = {
        "whole": (["1", "+2", "-3"], "i"),
        "pointed": (["1.0", "2.0", "3.0"], "f"),
        "gap": (["1", "NA", " 3"], "f"),
        "words": (["NA", "None", "NA"], "O"),
        "hex": (["0x1F", "0x20", "12"], "O"),
        "code": (["1.5", "007", "2"], "O"),
    }
    for names in (list(columns), list(columns)[:4], ["whole", "pointed"], ["hex", "whole"]):
        rows = zip(*(columns[name][0] for name in names), strict=True)
        table = read_table(as_csv([names, *rows]), header=1)
        assert [dtype.kind for dtype in table.dtypes] == [columns[name][1] for name in names]


def test_a_doubled_quote_costs_no_other_cell_its_spaces():
    rows = [["note", "name"], ['he said, "hi"', "  Ann"], ["x", " Bo"]]
    written = with_columns(as_csv(rows), None, format="csv").decode()
    assert list(csv.reader(io.StringIO(written))) == rows


def test_quotes_inside_a_cell_that_starts_with_a_space_are_kept():
    table = read_table(b'a,b\n1, "big" one\n2, "x, y"\n', as_text=True)
    assert table["b"].tolist() == [' "big" one', "x, y"]


@pytest.mark.parametrize("ragged", [b"", b"3\n4,c\n"])
def test_very_long_cells_leave_the_csv_module_alone(ragged):
    limit, long = csv.field_size_limit(), "gene;" * 60_000 + "x"
    table = read_table(as_csv([["y", "tags"], [1, long], [2, f'"{long}']]) + ragged)
    assert table["tags"][:2].tolist() == [long, f'"{long}']
    assert csv.field_size_limit() == limit < len(long)


@pytest.mark.parametrize("late", ["1", "12", "x", "", "/", ":"])
@pytest.mark.parametrize("compact", [False, True])
def test_single_digits_survive_whatever_follows_them(late, compact, monkeypatch):
    small_blocks(monkeypatch, 100)
    cells = [*"0123456789" * 20, late]
    data = as_csv([["a", "b"], *([cell, 9] for cell in cells)])
    table = read_table(data, compact=compact)
    assert list(map(spell, table["a"].fillna(-1 if late == "" else ""))) == [
        *cells[:-1],
        late or "-1",
    ]
    assert table["b"].tolist() == [9] * 201
    assert late != "1" or table["a"].dtype == (np.int8 if compact else np.int64)
    assert read_table(data, as_text=True)["a"].fillna("").tolist() == cells


@pytest.mark.parametrize(
    ("rows", "n_rows"),
    [(b"NA,NA\n5,6\n", 22), (b"-,\n5,6\n", 22), (b" ,\xc2\xa0\n5,6\n", 21), (b"Total,-\n", 20)],
)
def test_typed_and_untyped_reading_agree_on_rows_of_missing_values(rows, n_rows):
    data = b"a,b\n" + b"1,2\n3,-\n" * 10 + rows
    assert len(read_table(data)) == len(read_table(data, as_text=True)) == n_rows


def test_dates_that_nanoseconds_cannot_hold():
    table = read_table(b"until,x\n9999-12-31,1\n1066-10-14 09:30,2\n2024-03-01,3\n")
    assert table["until"].dt.year.tolist() == [9999, 1066, 2024]


def test_a_wide_table():
    cells = np.random.default_rng(0).integers(0, 3, (12, 5000))
    rows = [[f"g{at}" for at in range(5000)], *cells.tolist()]
    rows[3][4000], rows[4][4500] = "NA", "007"
    table = read_table(as_csv(rows))
    assert np.array_equal(table.iloc[:, :4000], cells[:, :4000])
    assert (table["g4000"].isna().sum(), table["g4500"][3], doubts(table)) == (1, "007", "")


@pytest.mark.parametrize("title", [[], [["Sales, May"], []]])
@pytest.mark.parametrize("inner", ",;| ")
@pytest.mark.parametrize("separator", ",;\t|")
def test_equally_many_tags_in_each_cell_are_not_columns(separator, inner, title):
    rows = [[inner.join(f"C{at + k}" for k in range(12)), "yes"] for at in range(20)]
    table = read_table(as_csv([*title, ["codes", "y"], *rows], separator))
    assert table.values.tolist() == rows


def test_columns_apart_by_spaces():
    table = read_table(INPUTS / "genotypes.raw")
    lines = [line.split() for line in (INPUTS / "genotypes.raw").read_text().splitlines()]
    assert table.shape[1] == 9
    assert [list(table), *table.astype(str).values.tolist()] == lines
    aligned = read_table(b'  id  town        n \n   1  "New York"  5 \n  20  Bonn       17 \n')
    assert aligned.to_dict("list") == {"id": [1, 20], "town": ["New York", "Bonn"], "n": [5, 17]}


@pytest.mark.parametrize("notes", [["see you at five", "call me", "ok"], ["Ann B. Lee"] * 20])
def test_spaces_in_text_are_no_separator(notes):
    assert read_table("\n".join(["the note", *notes]).encode())["the note"].tolist() == notes


def tar_of(data, format):
    held = io.BytesIO()
    with tarfile.open(fileobj=held, mode="w", format=format) as archive:
        member = tarfile.TarInfo("table.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return held.getvalue()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ((INPUTS / "small.arff").read_bytes(), "ARFF"),
        (gzip.compress(tar_of(b"a,b\n1,2\n", tarfile.PAX_FORMAT)), "x-tar"),
        (tar_of(b"a,b\n1,2\n", tarfile.GNU_FORMAT), "x-tar"),
        (gzip.compress(gzip.compress((INPUTS / "european.csv").read_bytes())), "gzip"),
        (b"$FL2@(#) SPSS DATA FILE" + bytes(range(200)), "an SPSS file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(data, name):
    with pytest.raises(CorrvizError, match=name):
        read_table(data)


@pytest.mark.parametrize("n_before", [0, 200_000])
def test_a_guessed_character_set_is_named_with_a_word_as_read(n_before):
    data = ("city,n\n" + "Radom,1\n" * n_before + "Łódź,2\nRadom,3\n").encode("cp1250")
    assert "(cp1252), which gives '£ódŸ'" in doubts(read_table(data))
    table = read_table(data, charset="cp1250")
    assert (table["city"][n_before], doubts(table)) == ("Łódź", "")


@pytest.mark.parametrize("word", ["€5", "±½", "µg", "²", "Łódź", "東京", "😀", "×", "№"])
def test_valid_utf_8_is_never_taken_for_another_character_set(word):
    assert read_table(f"a,b\n{word}x,1\n".encode())["a"][0] == f"{word}x"
