"""A text file that is read in stretches gives the cells that `read_table` gives it whole."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corrviz import CorrvizError, read_table, scan_table
from corrviz.cells.facts import facts_of
from corrviz.files import large_text, trimming
from tests.tables.files import as_csv, customers, rows_of, small_stretches

INPUTS = sorted((Path(__file__).parents[1] / "inputs").iterdir())


def outcome(read):
    try:
        return read()
    except CorrvizError as error:
        return str(error)


def assert_same(path, *, all_doubts=False, **options):
    whole, lazy = (outcome(lambda f=f: f(path, **options)) for f in (read_table, scan_table))
    if isinstance(whole, str) or isinstance(lazy, str):
        assert str(lazy) == str(whole)
        return
    cells = pa.table(lazy)
    assert cells.column_names == list(whole)
    for name, column in whole.items():
        expected = pa.array(column, from_pandas=True)
        assert cells[name].to_pylist() == expected.to_pylist(), name
        if cells[name].type != pa.string() and not pa.types.is_list(expected.type):
            assert cells[name].type == expected.type or column.isna().all(), name
    assert facts_of(lazy).decisions == facts_of(whole).decisions
    about_rows = [it for it in facts_of(whole).doubts if all_doubts or not it.startswith("Column")]
    assert set(about_rows) <= set(facts_of(lazy).doubts)
    assert not all_doubts or len(about_rows) == len(facts_of(lazy).doubts)


@pytest.mark.thorough
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.name)
def test_the_inputs(path, monkeypatch):
    small_stretches(monkeypatch, path.stat().st_size // 3 + 1, 2002)
    assert_same(path, all_doubts=True)


# Each gives a cell from a row's number, and then the cells that may come late and change it all.
COLUMNS = {
    "whole": (lambda n: f"{n}", ["2.6", "", "007", "n/a", "abc", "1,234", "9" * 17, "1e3", " 5"]),
    "decimals": (lambda n: f"{n}.{n % 7}5", ["1,5", "NULL", "inf", "$3.50", "(4.25)", "12%"]),
    "thousands": (lambda n: f"{n + 1}.{n % 9}25", ["800", "1.234,5", "0.5", "1.000.000"]),
    "commas": (lambda n: f"{n + 1},{n % 9}25", ["1,5", "1,234.5", "-", "1,000,000"]),
    "floats": (lambda n: f"{n}.0", ["", "0.5", "NA"]),
    "money": (lambda n: f"${n},000.50", ["€5", "7", "none"]),
    "either order": (
        lambda n: f"{n % 12 + 1:02}/{n // 12 % 12 + 1:02}/2024",
        ["31/01/2024", "01/31/2024", "", "2024-02-30", "01/02/2024 10:30", "soon"],
    ),
    "years": (lambda n: f"13.01.{37 + n % 40}", ["13.01.30", "13.01.33", "13.01.05"]),
    "times": (
        lambda n: f"2024-03-01T{n % 24:02}:{n % 60:02}:00+01:00",
        ["2024-07-01T10:00:00+02:00", "2024-07-01", "?"],
    ),
    "answers": (lambda n: ["Yes", "no"][n % 2], ["YES", "unknown", "", "maybe", "1"]),
    "spellings": (lambda n: "No" if n % 3 else ["yes", "Yes"][n > 20], ["NO"]),
    "truths": (lambda n: ["true", "false"][n % 2], ["", "TRUE", "0"]),
    "digits": (lambda n: f"{n % 2}", ["", "2", "NA", "yes"]),
    "blank": (lambda n: "", ["NA", "3", "word"]),
    "words": (lambda n: f"item {n}", [" x ", "a\nb", 'say "hi", ok', "Zu\u0308rich", "é", "  "]),
    "amount": (lambda n: f"{n * 3}", ["Total", "refused"]),
}


def odd_file(random):
    """Return a file with late surprises in its columns, its rows and its spelling."""
    n_rows = int(random.integers(45, 90))
    names = list(random.choice(list(COLUMNS), random.integers(1, 5), replace=False))
    rows = [[COLUMNS[name][0](n) for name in names] for n in range(n_rows)]
    for at, name in enumerate(names):
        for cell in random.choice(COLUMNS[name][1], random.integers(0, 3)):
            rows[random.integers(n_rows // 2, n_rows)][at] = str(cell)
    sums = ["Total", *[""] * (len(names) - 1)]
    for odd in ([], names, rows[3][:-1], [*rows[3], ""], ["# note"], sums, [*rows[3], "x"]):
        if random.random() < 0.12:
            rows.insert(random.integers(1, len(rows)), odd)
    top = [[], [["Report of May"], []], [["# exported"]]][random.choice([0, 0, 1, 2])]
    other = [[], ["region", "share", "rank", "size", "note"], ["north", "1", "2", "3", "4"]]
    end = [[], [sums], [[], ["Source: us"]], other][random.choice([0, 0, 1, 2, 3])]
    rows = [*top, *[names] * (random.random() < 0.9), *rows, *end]
    if random.random() < 0.15:
        rows = [[*row, ""] for row in rows]
    dialect = {
        "separator": str(random.choice(list(",,;\t|"))),
        "end": str(random.choice(["\n", "\r\n", "\r"])),
        "quoting": int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    text = as_csv(rows, **dialect).decode()
    text = text.replace('","', '", "') if random.random() < 0.3 else text
    charset = str(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    data = text.rstrip("\r\n" * (random.random() < 0.3)).encode(charset, "replace")
    return gzip.compress(data) if random.random() < 0.2 else data


@pytest.mark.thorough
@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(it, marks=pytest.mark.slow) for it in range(8, 60))]
)
def test_late_surprises(seed, tmp_path, monkeypatch):
    random = np.random.default_rng(seed)
    (path := tmp_path / "odd.csv").write_bytes(odd_file(random))
    small_stretches(monkeypatch, int(random.integers(500, 1200)), int(random.choice([12, 2002])))
    options = [{}, {}, {}, {"dayfirst": True}, {"decimal": ","}, {"header": 1}, {"header": None}]
    assert_same(path, **options[random.integers(len(options))])


def sales(label):
    rows, total = [["shop", "units", "price"]], 0
    for n in range(1, 121):
        rows.append([f"shop {n}", n, 2 * n])
        total += n
        if label == "Subtotal" and n % 40 == 0:
            rows, total = [*rows, [label, total, 2 * total]], 0
    return rows + [[label, total, 2 * total]] * (label != "Subtotal")


@pytest.mark.thorough
@pytest.mark.parametrize("label", ["Subtotal", "Total", "Everything", ""])
def test_totals_are_known_by_sums_over_all_stretches(label, tmp_path, monkeypatch):
    small_stretches(monkeypatch)
    monkeypatch.setattr(trimming, "_LAST_ROWS", 30)
    (path := tmp_path / "sales.csv").write_bytes(as_csv(sales(label)))
    assert scan_table(path).shape == (120, 3)
    assert_same(path, all_doubts=True)


def test_what_is_far_below_the_sampled_rows(tmp_path, monkeypatch):
    small_stretches(monkeypatch, 5000, 50)
    monkeypatch.setattr(large_text, "BLOCK", 1000)
    table = customers(500).assign(city="Bern")
    table.loc[450, "city"] = "Zürich"
    rows = [*rows_of(table), [], ["region", "share"], ["north", "0.5"], ["south", "0.5"]]
    (path := tmp_path / "late.csv").write_bytes(as_csv(rows, charset="cp1252"))
    assert scan_table(path).shape == (500, 6)
    assert_same(path)
    assert scan_table(path, header=503).fetchall() == [("north", 0.5), ("south", 0.5)]


@pytest.mark.parametrize("end", [b"1,2,3\n4,5\n", b'1,"2\n3,4\n', b"\xe9,1\n"])
def test_late_faults_get_the_same_message(end, tmp_path, monkeypatch):
    small_stretches(monkeypatch)
    (path := tmp_path / "bad.csv").write_bytes(b"a,b\n" + b"1,2\n" * 400 + end)
    with pytest.raises(CorrvizError, match=r"line 402|not utf-8"):
        scan_table(path, charset="utf-8")
    assert_same(path, charset="utf-8")


def test_too_many_codes_like_numbers_are_refused_by_name(tmp_path, monkeypatch):
    codes = [f"{n}.1" for n in range(40)] + ["39.10"]
    pd.DataFrame({"icd": codes, "n": 1}).to_csv(path := tmp_path / "codes.csv", index=False)
    small_stretches(monkeypatch, 50, 2002)
    assert_same(path)
    codes[-1:] = [*(f"{n}.25" for n in range(40)), "39.10"]
    pd.DataFrame({"icd": codes, "n": 1}).to_csv(path, index=False)
    small_stretches(monkeypatch, 50)
    with pytest.raises(CorrvizError, match=r"'icd' may hold codes such as 1\.1 and 1\.10"):
        scan_table(path)
