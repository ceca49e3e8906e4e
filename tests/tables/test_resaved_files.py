"""A file as people save it gives the same table as the clean one."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from corrviz.tables import read_table
from tests.tables.files import as_csv, as_workbook, customers, doubts, rows_of

TABLE = customers()
ROWS = rows_of(TABLE)
CLEAN = as_csv(ROWS)
TYPED = [list(TABLE.columns), *TABLE.astype(object).values.tolist()]
GERMAN = str.maketrans(",.", ".,")

NUMBERS = {
    "thousands": lambda x: f"{x:,}",
    "german": lambda x: f"{x:,}".translate(GERMAN),
    "french": lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ","),
    "swiss": lambda x: f"{x:,}".replace(",", "'"),
    "decimal comma": lambda x: str(x).replace(".", ","),
    "exponent": lambda x: f"{x:.10E}" if isinstance(x, float) else str(x),
    "accounts": lambda x: f"(${-x:,})" if x < 0 else f"${x:,}",
    "euros": lambda x: f"{x:,} €".translate(GERMAN),
    "trailing minus": lambda x: f"{-x}-" if x < 0 else f"+{x}",
    "typeset": lambda x: str(x).replace("-", "−").replace("1", "１"),
}
DATES = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d-%b-%y", "%A, %B %d, %Y"]
DATES += ["%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00:00 AM", "%Y-%m-%d 02:00+02:00"]

FILES = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN),
    "workbook": as_workbook(data=TYPED),
    "workbook of text": as_workbook(data=rows_of(TABLE, NUMBERS["german"], "%d.%m.%Y")),
    "workbook with a title": as_workbook(data=[[], [None, "Q1"], *([None, *r] for r in TYPED)]),
    "parquet": TABLE.to_parquet(),
    "parquet with an index": TABLE.set_index("zip").to_parquet(),
    "quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "no last line end": CLEAN.rstrip(),
    "title": b"Customers\n\n" + CLEAN,
    "padded title": b"Customers,,,,,\n,,,,,\n" + CLEAN,
    "comments": b"# Exported: 2024-01-01\n# By: sales, north\n" + CLEAN,
    "sep line": b"sep=;\n" + as_csv(ROWS, ";"),
    "blank rows": as_csv([[], *ROWS[:5], [], [""] * 6, ["  "], *ROWS[5:], [""] * 6, []]),
    "trailing separators": as_csv([[*row, ""] for row in ROWS]),
    "trailing separators below the header": as_csv([ROWS[0], *([*r, ""] for r in ROWS[1:])]),
    "spaces": as_csv([[f" {cell}\u00a0" for cell in row] for row in ROWS]),
    "spaces before quotes": "\n".join(", ".join(f'"{c}"' for c in r) for r in ROWS).encode(),
    "padded with NUL": CLEAN.replace(b"rich,", b"rich\0\0,", 2),
    "loose accents": unicodedata.normalize("NFD", CLEAN.decode()).encode(),
    "yes in many ways": CLEAN.replace(b"Yes", b"YES", 2).replace(b"No\n", b"n\n", 3),
    **{f"separator {mark!r}": as_csv(ROWS, mark) for mark in ";\t|"},
    **{f"line end {end!r}": as_csv(ROWS, end=end) for end in ("\r\n", "\r")},
    **{name: as_csv(ROWS, charset=name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "utf-16 big-endian": b"\xfe\xff" + as_csv(ROWS, "\t", "\r\n", "utf-16-be"),
    **{f"missing {w}": as_csv(rows_of(TABLE, missing=w)) for w in ("n/a", "NULL", "?", "-", " ")},
    **{f"{n}{s}": as_csv(rows_of(TABLE, f), s) for n, f in NUMBERS.items() for s in ",;"},
    **{date: as_csv(rows_of(TABLE, date=date)) for date in DATES},
}


@pytest.mark.parametrize("name", FILES)
def test_same_table_and_no_doubts(name):
    table = read_table(FILES[name])
    assert_frame_equal(table, TABLE, check_exact=True)
    assert ("'Zürich'" in doubts(table)) if name == "cp1252" else doubts(table) == ""
    as_text = read_table(FILES[name], as_text=True)
    assert (len(as_text), list(as_text)) == (len(TABLE), list(TABLE))


@pytest.mark.parametrize("seed", range(40))
def test_changes_combine(seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    names = ["balance", *random.permutation(["zip", "city", "signup", "visits", "churn"])]
    table = customers(pick(12, 60), seed)[list(random.permutation(names[: pick(3, 4, 6)]))]
    table = table.dropna(how="all").reset_index(drop=True)
    rows = rows_of(table, pick(str, *list(NUMBERS.values())[:5]), pick(*DATES), pick("", "n/a"))
    data = as_csv(
        pick([], [["Sales report"], []], [["Sales"], ["All regions"]]) + rows,
        pick(*",;\t|"),
        pick("\n", "\r\n"),
        pick("utf-8", "utf-8-sig", "utf-16"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    assert_frame_equal(read_table(data), table, check_exact=True)


def test_paths_and_file_objects(tmp_path):
    path = tmp_path / "données (2).TXT"
    path.write_bytes(CLEAN)
    with path.open("rb") as stream:
        for source in (path, str(path), stream, io.BytesIO(CLEAN), io.StringIO(CLEAN.decode())):
            assert_frame_equal(read_table(source), TABLE)


def test_decisions_are_recorded():
    data = as_csv(
        [["Umsätze"], *rows_of(TABLE, NUMBERS["german"], "%d.%m.%Y")], ";", "\n", "cp1252"
    )
    assert read_table(data).attrs["corrviz"]["decisions"] == {
        "format": "csv",
        "charset": "cp1252",
        "separator": ";",
        "decimal": ",",
        "header": 2,
        "dayfirst": True,
    }


def test_as_text_keeps_cells_as_typed():
    table = read_table(b'a ,a,b\n 1.50,007,"x\r\ny"\nNA,,TRUE\n', as_text=True)
    assert table.fillna("blank").values.tolist() == [
        [" 1.50", "007", "x\r\ny"],
        ["NA", "blank", "TRUE"],
    ]
    assert table.attrs["corrviz"]["headers"] == ["a ", "a", "b"]
    assert read_table(FILES["workbook"], as_text=True).iloc[0].tolist() == TYPED[1]


def test_what_comes_late_in_a_long_file_still_counts():
    n = 270_000  # past the first block of bytes, and past pandas' first chunk
    data = b"zip,version,city,x\n" + b"80331,1.10,Bonn,NA\n80331,1.10,Bonn,2\n" * (n // 2)
    table = read_table(data + "01067,beta,Köln,2.5\n".encode("cp1252"))
    assert table.iloc[-1].tolist() == ["01067", "beta", "Köln", 2.5]
    assert table.iloc[1].tolist() == ["80331", "1.10", "Bonn", 2.0]
    assert table["x"].isna().sum() == n // 2


def test_a_column_that_turns_to_text_keeps_na_as_a_category():
    table = read_table(b"grade,x\n" + b"1,0\nNA,0\n2,1\n" * 200 + b"top,1\n")
    assert set(table["grade"]) == {"1", "2", "NA", "top"}


def test_long_codes_keep_every_digit():
    table = read_table(b"card,x\n12345678901234567891,1\n,2\n9007199254740993,3\n")
    assert table["card"].dropna().tolist() == ["12345678901234567891", "9007199254740993"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_codes_side_by_side_and_after_a_quoted_separator(quoting):
    rows = [list("abcde"), ["01", "x, y", "02", "03", "04"], ["11", "z", "12", "13", "14"]]
    assert read_table(as_csv(rows, quoting=quoting)).values.tolist() == rows[1:]


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_text_that_is_unlike_prose_keeps_its_characters(charset):
    rows = [["y0", "u2"], ["no", "€uro"], ["yes", "Ærø|±½"]]
    assert read_table(as_csv(rows, charset=charset)).values.tolist() == rows[1:]


def test_true_and_false_are_booleans():
    table = read_table(b"a,b,c\nTRUE,true,Yes\nFALSE,,No\nTRUE,False,None\n")
    assert table["a"].dtype == bool
    assert table["b"].tolist() == [True, pd.NA, False]
    assert table["c"].tolist() == ["Yes", "No", "None"]


def test_percentages_are_shares_as_in_a_spreadsheet():
    assert read_table(b"rate,x\n7%,1\n12.5 %,2\n")["rate"].tolist() == [0.07, 0.125]


def test_awkward_names_stay_as_typed():
    names = ["a-b", "len (cm)", "1st", "x AND y", 'it\'s "so"', "<b>", "$x$", "=1+1", "a;b"]
    assert list(read_table(as_csv([names, range(9), range(1, 10), [0] * 9]))) == names


@pytest.mark.parametrize(
    ("data", "names", "n_rows"),
    [
        (b"x\n1\n2\n3\n", ["x"], 3),
        (b"full name\nAnn Lee\nBo Chan\n", ["full name"], 2),
        (b"who,likes\nAnn,a;b;c\nBo,c;d;e\nCy,a;b\n", ["who", "likes"], 3),
        (b"size, cm;n\n1,5;2\n2,5;3\n3,5;4\n", ["size, cm", "n"], 3),
        (b"price\n21,47\n3\n7,25\n", ["price"], 3),
        (b'x\n""\n1\n""\n', ["x"], 3),
        (b"name,town\n\nAnn,Bonn\nBo,Linz\nCy,Graz\n", ["name", "town"], 3),
        (b'tags;size, cm\n"c;d";70,6\n"a;b";57,81\n', ["tags", "size, cm"], 2),
        (b"Sales, May, 2024\n\n\nx;y;z;w\n1,5;2;3,5;4\n2,5;3;4,5;5\n", list("xyzw"), 2),
        (b"a,b\n1,2\n", ["a", "b"], 1),
        (b"0,1,2\n1,0,1\n0,0,1\n1,1,0\n", ["0", "1", "2"], 3),
        (b"land,2019,2020\nA,5,7\nB,3,1\nC,4,4\n", ["land", "2019", "2020"], 3),
        (b",value\n0,5\n1,7\n2,3\n", ["column_1", "value"], 3),
        (b"a,b,c,d,e\n1,,,,\n,2,,,\n,,3,,\n,,,4,5\n", list("abcde"), 4),
        (b"plan,n\nBasic,1\nPro,5\nTotal,2\n", ["plan", "n"], 3),
        (b"plan,n\nTotal,1\nPro,5\nTotal,6\n", ["plan", "n"], 3),
        (b'note,n\n"one\ntwo",1\n5" nail,2\nx,3\n', ["note", "n"], 3),
        (b"name,x,y\nAnn,NA,NA\nBo,1,2\nCy,3,4\nDi,5,6\n", ["name", "x", "y"], 4),
    ],
)
def test_small_and_odd_tables_lose_nothing(data, names, n_rows):
    table = read_table(data)
    assert (list(table), len(table), doubts(table)) == (names, n_rows, "")
