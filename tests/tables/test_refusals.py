"""What cannot be read gets an error that names the cause."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from corrviz import CorrvizError, limits
from corrviz.tables import read_table
from tests.tables.files import as_workbook

GOOD = b"a,b\n" + b"1,2\n" * 400
BOOK = as_workbook(data=[["a", "b"], *[[1, 2]] * 2000], blank=[])
PARQUET = pd.DataFrame({"a": [1] * 20_000, "b": 2}).to_parquet()


def zipped(name, data):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return held.getvalue()


CASES = [
    (b"", {}, "is empty"),
    (b"\xef\xbb\xbf \n\n", {}, "is empty"),
    (b"a,b\n", {}, "no rows"),
    (b"a,b\n,\n", {}, "no rows"),
    (b"a,b\n1,2,3\n4,5\n6,7\n", {}, "3 cells on line 2"),
    (GOOD + b"1,2,3\n", {}, "3 cells on line 402"),
    (GOOD + b"1,2,3\n4\n", {}, "3 cells on line 402"),
    (GOOD + b'1,"2\n3,4\n', {}, "quote on line 402"),
    (b"%PDF-1.7 ...", {}, "but application/pdf"),
    (b'[{"a": 1, "b": 2}]', {}, "JSON"),
    (bytes(range(256)) * 20, {}, "text"),
    (gzip.compress(GOOD)[:-9], {}, "incomplete gzip"),
    (zipped("README.md", GOOD), {}, "no table in it, only 'README.md'"),
    (zipped("a.zip", zipped("a.csv", GOOD)), {}, "archive within an archive"),
    (b'{\n"a": 1\n}', {}, "line 1 is not one whole object"),
    (b'{"a": 1}\n\n[2]\n', {}, "line 3 is not one whole object"),
    (BOOK[:-40], {}, "cannot be read as a workbook or a zip archive"),
    (zipped("xl/nothing", b""), {}, "cannot be read as a workbook"),
    (PARQUET[:-9], {}, "cannot be read as Parquet"),
    (BOOK, {"sheet": "dta"}, "Did you mean 'data'"),
    (BOOK, {"sheet": "blank"}, "nothing on the sheet 'blank'"),
    (GOOD, {"sheet": "data"}, "not a workbook"),
    (GOOD, {"header": 999}, "line 999"),
    (GOOD, {"header": "top"}, "header must be"),
    (GOOD, {"separator": ";;"}, "separator must be"),
    (GOOD, {"decimal": "x"}, "decimal cannot be 'x'"),
    (GOOD, {"dayfirst": "no"}, "dayfirst must be"),
    (GOOD, {"charset": "klingon"}, "not known"),
    (GOOD + b"\xe9,1\n", {"charset": "utf-8"}, "not utf-8 text throughout"),
    (42, {}, "takes a path, bytes or a file object"),
]


@pytest.mark.parametrize(("data", "options", "message"), CASES, ids=[case[2] for case in CASES])
def test_bad_files_and_options(data, options, message):
    with pytest.raises(CorrvizError, match=message):
        read_table(data, **options)


def test_a_wrong_path_suggests_the_file_beside_it(tmp_path):
    (tmp_path / "churn.csv").write_bytes(GOOD)
    with pytest.raises(CorrvizError, match=r"does not exist\. Did you mean 'churn\.csv'"):
        read_table(tmp_path / "chrun.csv")
    with pytest.raises(CorrvizError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "data",
    [gzip.compress(GOOD * 100), zipped("a.csv", GOOD * 100), BOOK, PARQUET],
    ids=["gz", "zip", "xl", "pq"],
)
def test_the_size_limit_holds_before_and_after_decompression(data, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(data))
    with pytest.raises(CorrvizError, match="GiB once decompressed"):
        read_table(data)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(data) - 1)
    (tmp_path / "file").write_bytes(data)
    for source in (data, io.BytesIO(data), tmp_path / "file"):
        with pytest.raises(CorrvizError, match=r"GiB\. Keep fewer"):
            read_table(source)


@pytest.mark.parametrize("data", [GOOD, BOOK, PARQUET], ids=["csv", "xl", "pq"])
def test_the_column_limit(data, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 1)
    with pytest.raises(CorrvizError, match="2 columns, and the limit is 1"):
        read_table(data)
