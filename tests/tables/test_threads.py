"""A text file that is split on several threads is read as it is on one."""

import random

import pandas as pd
import pyarrow as pa
import pytest

from corrviz import read_table
from corrviz.errors import CorrvizError
from corrviz.files import rows

ODD_LINES = ["", ",,", "1,x", "2,y,3,", "\ufeff4,z,5", "a,b,c", "5,w,6,7", '6,"p\nq",7']


def outcome(text):
    try:
        table = read_table(text)
    except CorrvizError as error:
        return str(error)
    return table.to_csv(), list(map(str, table.dtypes)), table.attrs["corrviz"]


@pytest.mark.parametrize("seed", range(12))
def test_spans_give_the_same_table_doubts_and_errors(seed, monkeypatch):
    pick = random.Random(seed)
    lines = [f"{pick.randrange(9)},{pick.choice('xyz')},{at}" for at in range(30)]
    for odd in pick.sample(ODD_LINES, 2) * 2:
        lines.insert(pick.randrange(5, 30), odd)
    end = pick.choice(["\n", "\r\n"])
    text = (end.join(["a,b,c", *lines]) + end * (seed % 2)).encode()
    whole = outcome(text)
    monkeypatch.setattr(rows, "_LEAST_SPAN", 1)
    monkeypatch.setattr(pa, "cpu_count", lambda: 2 if seed % 3 else 40)
    assert (len(rows._spans(text)) > 1) == (b'"' not in text)
    assert outcome(text) == whole


def test_a_row_that_is_too_long_is_named_by_its_line(monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK", 200)
    monkeypatch.setattr(rows, "_BLOCK_PER_COLUMN", 1)
    table = pd.DataFrame({"a": range(600), "b": ["x"] * 550 + ["y" * 900] + ["x"] * 49})
    whole = outcome(text := table.to_csv(index=False).encode())
    monkeypatch.setattr(rows, "_LEAST_SPAN", 1)
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    assert "on line 552" in whole and outcome(text) == whole
