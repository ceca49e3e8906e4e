"""A path gives what its bytes give, whatever stands in the first and the last lines."""

import pandas as pd
import pytest

from corrviz import read_table
from tests.tables.files import as_csv, customers, rows_of, small_blocks


def same_from_a_path(path, data, **options):
    path.write_bytes(data)
    table, twin = read_table(path, **options), read_table(data, **options)
    pd.testing.assert_frame_equal(table, twin)
    assert table.attrs == twin.attrs
    return table


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "data",
    [
        b"a,b\n,1\n2,3\n",
        b"a,b\r,1\r2,3\r",
        b"a,b\r\n,1\r\n2,3",
        b"\n7,1\n2,3\n",
        b'\xef\xbb\xbf"a,","b ""c"""\n,1\n2,3\n',
        b"\xef\xbb\xbf7,1\n2,3\n",
        b'x, "a,", y\n, "q", 1\n2, "r", 3\n',
        b'"a\nb",c\n,1\n2,3\n',
        b'size 5",b\n,1\n2,3\n',
        b"Title\n\na;b\n;1\n2,5;3\n",
    ],
)
def test_the_first_row_survives_whatever_stands_above_it(data, as_text, tmp_path):
    table = same_from_a_path(tmp_path / "plain.csv.zip", data, as_text=as_text)
    assert table.iloc[:, -1].astype(int).tolist() == [1, 3]


@pytest.mark.thorough
@pytest.mark.parametrize("late", ["12", "007", "n/a", "unknown cause", "1.5", "1" * 20])
def test_a_large_file_whose_last_row_changes_a_type(late, tmp_path, monkeypatch):
    small_blocks(monkeypatch, 4000)
    header, *rows = rows_of(customers(1000).drop(columns="zip"))
    data = as_csv([header, *rows, [*rows[0][:3], late, "No"]])
    visits = same_from_a_path(tmp_path / "large.csv", data)["visits"]
    assert len(visits) == 1001
    if late in ("12", "1.5", "n/a"):
        assert str(visits.iloc[-1]) == late.replace("n/a", "nan")
    else:
        assert visits.tolist() == [*(row[3] for row in rows), late]
