"""Columns of single digits are held in less room, whether they are tried alone or together."""

import random

import pyarrow as pa
import pytest

from corrviz.files import plain_numbers
from corrviz.files.plain_numbers import shrink, shrink_all, spelt


@pytest.mark.parametrize("seed", range(20))
def test_columns_shrink_together_as_they_do_alone(seed, monkeypatch):
    pick = random.Random(seed)
    monkeypatch.setattr(plain_numbers, "_GROUP", pick.choice([1, 12, 1000]))
    cells = [pick.choices("0123456789", k=5) for _ in range(11)]
    for odd in pick.sample([None, "10", "x", "-", "é"], pick.randrange(3)):
        pick.choice(cells)[pick.randrange(5)] = odd
    columns = [pa.array(own, pa.string())[1:] for own in cells]
    if seed % 2:
        columns[3] = shrink(columns[3])
    shrunk = shrink_all(columns)
    assert shrunk == list(map(shrink, columns))
    assert [spelt(it).to_pylist() for it in shrunk] == [own[1:] for own in cells]
