"""The SQL is run on each database, and gives the rows that `transform` gives."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrviz import read_table
from corrviz.encoding import ColumnReader, Encoder, encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula
from tests.export.databases import opened
from tests.export.naive import stored_case
from tests.export.routes import by_python, by_transform
from tests.learners.tables import fitted_models

INPUTS = Path(__file__).parents[1] / "inputs"
# The kind of fact in each of the random tables' columns, which is text unless it is listed.
FACTS = {"float": "float", "integer": "short", "short": "short", "date": "date", "list": "list"}
FACTS |= dict.fromkeys(["bool", "bit", "yes/no"], "boolean")
SERVERS = [pytest.param(name, marks=pytest.mark.slow) for name in ("postgres", "mysql")]


@pytest.fixture(scope="module", params=["sqlite", "duckdb", *SERVERS])
def database(request):
    with opened(request.param) as database:
        yield database


def test_random_formulas_select_the_same_rows_under_any_column_type(database):
    for seed in range(12):
        _, features, expected, stored = stored_case(seed, n_rows=30)
        rng, columns = random.Random(seed), {}
        for name, (store, cells) in stored.items():
            type, put = rng.choice(database.types[FACTS.get(store, "text")])
            # Words are split as they stand, so a loose accent would make another word.
            columns[name] = type, cells if store == "words" else list(map(put, cells))
        database.store(columns)
        result = database.run(features)
        for name, formula in features.formulas.items():
            types = [columns[column][0] for column in formula.columns]
            assert result[name] == expected[name], (seed, str(formula), types)


def every_condition(table, **options):
    encoded = encode(table, negation=False, **options)
    formulas = {f"f{n}": Formula("or", (it,)) for n, it in enumerate(encoded.conditions)}
    return FeatureSet.from_formulas(formulas, encoded.columns)


@pytest.mark.parametrize(
    ("file", "layout", "options", "notes"),
    [
        ("day_first.csv", {}, {}, ["day first"]),
        ("european.csv", {"sep": ";", "skiprows": 1, "encoding": "cp1252"}, {}, ["comma", "day"]),
        (
            "nearly_numbers.csv",
            {},
            {"encoding": {"age": "number"}},
            ["'income' had spaces", "'age' counts cells that are not numbers as missing"],
        ),
    ],
)
def test_the_searched_file_loaded_as_text_gives_the_searched_rows(
    database, file, layout, options, notes
):
    table = read_table(INPUTS / file)
    features = every_condition(table, **options)
    expected = by_transform(features, table[:120])
    text = pd.read_csv(INPUTS / file, dtype=str, keep_default_na=False, **layout)[:120]
    database.store({name.strip(): ("TEXT", list(text[name])) for name in text})
    assert database.run(features) == expected
    if database.dialect == "sqlite":
        assert by_python(features, text) == expected
    said = " ".join(features.sql_notes(database.dialect))
    assert all(words in said for words in notes), said


def one(reader, test, *values):
    condition = Condition(reader.name, reader.kind, test, values)
    formulas = {"is": Formula("or", (condition,)), "not": Formula("or", (~condition,))}
    formulas["blank"] = Formula("or", (Condition(reader.name, reader.kind, "missing"),))
    return FeatureSet(formulas, encoder=Encoder([reader]))


@pytest.mark.parametrize(
    ("features", "type", "cells", "selected"),
    [
        (one(ColumnReader("x", "number"), "<=", 0.0), "TEXT", ["NA", "#DIV/0!", "", " 0 "], "0001"),
        (one(ColumnReader("x", "number", decimal=","), ">", 2.0), "TEXT", ["1.234", "1,9"], "10"),
        (one(ColumnReader("x", "number", decimal=","), ">", 2.0), "REAL", [1.234, 2.5], "01"),
        (
            one(ColumnReader("x", "number", missing_codes=(99.0, "code 7")), ">", 2.0),
            "TEXT",
            ["99.0", "code 7", "7"],
            "001",
        ),
        (one(ColumnReader("x", "boolean"), "in", True), "INTEGER", [0, 1, 2, -1, None], "01100"),
        (one(ColumnReader("x", "boolean"), "in", True), "TEXT", ["Ja", "nein", "?"], "100"),
        (one(ColumnReader("x", "category"), "in", "007"), "INTEGER", [7, 70], "10"),
        (one(ColumnReader("x", "category"), "in", "1.10"), "REAL", [1.1, 1.2], "10"),
        (one(ColumnReader("x", "category"), "in", "007"), "TEXT", ["7", "007"], "01"),
        (one(ColumnReader("x", "category"), "in", "a\nb"), "TEXT", ["a\r\nb", "a b"], "10"),
        (
            one(ColumnReader("x", "category", missing_codes=(-9.0, "refused")), "in", "a"),
            "TEXT",
            ["a", "refused ", "-9"],
            "100",
        ),
        (
            one(ColumnReader("x", "date", dayfirst=False), ">", "2024-02-01 09:00:00"),
            "TEXT",
            ["2/1/2024 09:30", "01/02/2024", "2024-02-02", "n/a"],
            "1010",
        ),
        (
            one(ColumnReader("x", "date", missing_codes=("1900-01-01", 0.0)), "<=", "2024-01-01"),
            "TEXT",
            ["1900-01-01 00:00:00", "0", "1969-12-31"],
            "001",
        ),
    ],
)
def test_odd_cells_are_read_as_transform_reads_them(database, features, type, cells, selected):
    table = pd.DataFrame({"x": cells})
    expected = by_transform(features, table)
    assert "".join(map(str, expected["is"])) == selected
    database.store({"x": (type, cells)})
    assert database.run(features) == expected == by_python(features, table)


@pytest.mark.parametrize(
    ("features", "cell"),
    [
        (one(ColumnReader("x", "number"), ">", 2.0), "$1,234"),
        (one(ColumnReader("x", "date"), ">", "2024-01-01"), "01/02/2024"),
        (one(ColumnReader("x", "date", dayfirst=True), ">", "2024-01-01"), "01/02/24"),
        (one(ColumnReader("x", "date", dayfirst=True), ">", "2024-01-01"), "01/17/2024"),
    ],
)
def test_a_spelling_that_the_sql_cannot_read_stops_it(database, features, cell):
    database.store({"x": ("TEXT", [cell])})
    with pytest.raises(Exception, match=r"cannot read|out of range|[Cc]onver|invalid input"):
        database.run(features)


def test_a_whole_model_gives_its_own_predictions_and_probabilities(database):
    X, models = fitted_models()
    X = X[:150].set_axis([7] * 150)
    types = ["DOUBLE PRECISION", "TEXT", "TEXT", "TEXT", "INTEGER"]
    cells = X.astype({"signup": "string"}).astype(object).where(X.notna(), None)
    database.store({name: (type, list(cells[name])) for name, type in zip(X, types, strict=True)})
    for name, model in models.items():
        module = {}
        exec(model.to_python(), module)
        in_python, in_sql = module["predict"](X), pd.DataFrame(database.run(model), X.index)
        assert in_python.index.equals(X.index) and list(in_python) == list(in_sql)
        for result in (in_python, in_sql):
            if name == "number":
                np.testing.assert_allclose(result["prediction"], model.predict(X), rtol=1e-12)
            else:
                assert result["prediction"].tolist() == model.predict(X).tolist(), name
            chances = result.filter(like="probability_")
            if hasattr(model, "predict_proba"):
                np.testing.assert_allclose(
                    chances, model.predict_proba(X), rtol=1e-10, err_msg=name
                )
            else:
                assert chances.empty
        np.testing.assert_allclose(
            *(it.filter(like="score") for it in (in_python, in_sql)), atol=1e-9
        )
