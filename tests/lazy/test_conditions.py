"""Each engine selects the rows that the encoder does, whatever a column's type and spelling."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from corrviz import CorrvizError, FeatureSet, at_least
from corrviz.encoding import ColumnReader, Encoder, encode
from corrviz.formula import Condition, Formula, as_formula
from corrviz.lazy import LazyTable
from tests.lazy.tables import messy


def answers(lazily, table, encoder, rules):
    native = lazily(table.append_column("key", [np.arange(len(table))]))
    formulas = {f"t{at}": as_formula(rule) for at, rule in enumerate(rules)}
    lazy = FeatureSet(formulas, encoder=encoder).transform(native, warn=False, keep="key")
    assert type(lazy) is type(native)
    rows = LazyTable(lazy).collect().sort_by("key")  # a database's rows have no order
    return np.array([column.to_pylist() for column in rows.columns[1:]], bool)


@pytest.mark.slow
def test_conditions_mean_what_they_mean_in_memory(lazily):
    table = messy(2400).drop_columns("y")
    # Fitted on a few rows, so that the others hold cells that the encoder has not seen.
    encoded = encode(
        table[:400],
        missing_codes={"age": -9, "fee": 7, "ratio": 0.3},
        pool={"dx": ["dx1", "dx2"]},
        encoding={"note": "words", "tags": "tags"},
    )
    random, by_column = np.random.default_rng(0), {}
    for condition in encoded.conditions:
        by_column.setdefault(condition.column, []).append(condition)
    assert {"weekday of sent", "month of born", "hour of logged", "dx"} <= by_column.keys()
    conditions = []
    for own in by_column.values():
        conditions += [own[at] for at in random.permutation(len(own))[:2]]
        conditions.append(Condition(own[0].column, own[0].kind, "missing"))
    conditions += [
        *(Condition("ratio", "number", test, (0.7,)) for test in (">", ">=", "in")),
        Condition("ratio", "number", ">", (0.69999999,)),
        Condition("price", "number", "between", (1.1, 7.07)),
        Condition("tags", "tags", "has", ("E11*", "a")),
        Condition("note", "words", "has", ("café", "x")),
    ]
    zones = {"hour of sent": "America/New_York", "weekday of sent": "+05:30"}
    readers = encoded.encoder.readers
    encoder = Encoder(replace(it, zone=zones.get(name)) for name, it in readers.items())
    wrong = answers(lazily, table, encoder, conditions) != encoder.evaluate(conditions, table)
    assert [str(it) for it, rows in zip(conditions, wrong, strict=True) if rows.any()] == []


@pytest.mark.slow
def test_formulas_of_every_type_and_of_many_parts(lazily):
    table = pa.table({"n": [None, *range(700)]})
    low, odd, high = (
        Condition("n", "number", *it)
        for it in (("<=", (300.0,)), ("in", tuple(map(float, range(1, 700, 2)))), (">", (200.0,)))
    )
    many = Formula("or", [Condition("n", "number", "in", (float(n),)) for n in range(0, 600, 3)])
    rules = [low ^ ~odd ^ high, ~(low & odd) | high, at_least(2, low, ~odd, high), many]
    found = answers(lazily, table, Encoder(), rules)
    assert np.array_equal(found, [Encoder().truth(rule, table) for rule in rules])


def test_a_cell_that_cannot_be_read_is_refused_wherever_it_is(lazily):
    table = pa.table({"fee": [*["12"] * 1500, "twelve"]})
    encoder = Encoder([ColumnReader("fee", "number")])
    with pytest.raises(CorrvizError, match="should hold numbers, but has 'twelve'"):
        answers(lazily, table, encoder, [Condition("fee", "number", ">", (5.0,))])
