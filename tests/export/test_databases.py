"""The SQL is run on each database, and gives the rows that `transform` gives."""

import datetime as dt
import random
import re
import sqlite3
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrviz import FormulaClassifier, FormulaRegressor, gather, load_model, read_table
from corrviz.encoding import ColumnReader, Encoder, encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula
from corrviz.limits import MAX_DEPTH
from tests.export.databases import TABLE, opened, untidy, yes_no
from tests.export.naive import CODES, STORES, draw_case, in_any_case, printed
from tests.export.routes import as_arrow, by_python, by_saved_file, by_transform
from tests.learners.tables import fitted_models

INPUTS = Path(__file__).parents[1] / "inputs"
SERVERS = [pytest.param(name, marks=pytest.mark.slow) for name in ("postgres", "mysql", "spark")]


@pytest.fixture(scope="module", params=["sqlite", "duckdb", *SERVERS])
def database(request):
    with opened(request.param, request) as database:
        yield database


@cache
def case_for(seed, *leave_out):
    return draw_case(seed, leave_out=["rejoined", *leave_out], every_test=True)


@pytest.mark.thorough
@pytest.mark.parametrize("typed", [False, True], ids=["any type", "declared"])
def test_random_formulas_select_the_same_rows_under_any_column_type(database, typed):
    for seed in range(3):
        case = case_for(seed, *["printed"] * (database.dialect == "spark"))  # it needs arrays
        rng, columns, respelt = random.Random(seed), {}, set()
        for name, arrow in zip(case.table, as_arrow(case.table).columns, strict=True):
            store = case.stores.get(name, STORES["text"])  # or else it is one of a pool
            types = database.types[store.held]
            type, put = types[(seed + rng.randrange(2)) % len(types)]
            cells = case.facts[name] if store.held == "date" else arrow.to_pylist()
            is_spelt = store.kind in ("number", "date") and store.held == "text"
            is_spelt |= store.later is printed
            columns[name] = type, cells if is_spelt else list(map(put, cells))
            if put in (untidy, yes_no) or store.later is in_any_case:
                respelt.add(name)
        database.store(columns)
        half = case.features.select(case.features.names[seed % 2 :: 2])
        declared = {name: it for name, it in database.declared.items() if name not in respelt}
        result = database.run(half, declared if typed else None)
        for name, formula in half.formulas.items():
            types = [columns[column][0] for column in case.features.select(name).columns]
            assert result[name] == case.expected(name), (seed, str(formula), types)


def every_condition(table, **options):
    encoded = encode(table, negation=False, **options)
    formulas = {f"f{n}": Formula("or", (it,)) for n, it in enumerate(encoded.conditions)}
    return FeatureSet.from_formulas(formulas, encoded.columns)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("file", "layout", "options", "notes"),
    [
        ("day_first.csv", {}, {}, ["day first"]),
        ("european.csv", {"sep": ";", "skiprows": 1, "encoding": "cp1252"}, {}, ["comma", "day"]),
        (
            "nearly_numbers.csv",
            {},
            {"encoding": {"age": "number"}},
            ["'income' had spaces"],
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
        (
            one(ColumnReader("x", "number", lenient=True), ">", 2.0),
            "TEXT",
            ["65+", "18-24", "about $5", "7"],
            "0001",
        ),
        (
            one(ColumnReader("x", "tags", separator="|"), "has", "salt"),
            "TEXT",
            ["salt, coarse", "[salt]", "oil|salt"],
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
        (one(ColumnReader("x", "number", lenient=True), ">", 2.0), "$1,234"),
        (one(ColumnReader("x", "number", lenient=True), ">", 2.0), "35%"),
        (one(ColumnReader("x", "tags", separator="|"), "has", "a"), "a;b"),
        (one(ColumnReader("x", "tags", separator=","), "has", "a"), "['a', 'b']"),
        (one(ColumnReader("x", "tags"), "has", "a"), "a;b"),
        (one(ColumnReader("x", "date"), ">", "2024-01-01"), "01/02/2024"),
        (one(ColumnReader("x", "date", dayfirst=True), ">", "2024-01-01"), "01/02/24"),
        (one(ColumnReader("x", "date", dayfirst=True), ">", "2024-01-01"), "01/17/2024"),
    ],
)
def test_a_spelling_that_the_sql_cannot_read_stops_it(database, features, cell):
    database.store({"x": ("TEXT", [cell])})
    with pytest.raises(Exception, match=r"cannot read t..+x|out of range|[Cc]onver|malformed"):
        database.run(features)


@pytest.mark.parametrize("searched", ["float32", "float64"])
def test_32_bit_floats_are_read_as_they_were_searched(database, searched):
    """Once widened, 0.1 is 0.10000000149, and above a threshold of 0.1."""
    cells = np.float32([0.1, 0.2, 0.3, 0.7, 1234.566, 1234.567, 1234.568, 7654321, 7654322])
    table = pd.DataFrame({"x": cells.astype(searched)})
    reader = encode(table).encoder.readers["x"]
    rules = {f"{test} {it!s}": (test, float(str(it))) for it in cells for test in (">", ">=", "in")}
    formulas = {
        n: Formula("or", [Condition("x", "number", t, (v,))]) for n, (t, v) in rules.items()
    }
    features = FeatureSet(formulas, encoder=Encoder([reader]))
    for type in ["DOUBLE PRECISION", *["FLOAT(24)"] * (searched == "float32")]:
        database.store({"x": (type, cells.tolist())})
        assert database.run_both(features) == by_transform(features, table), type


@pytest.mark.thorough
@pytest.mark.parametrize("type", ["or", "xor"])
def test_a_formula_of_1200_parts_runs(database, type):
    parts = [Condition("x", "category", "in", (f"c{n}",)) for n in range(0, 2400, 2)]
    features = FeatureSet({"f": Formula(type, parts)})
    database.store({"x": ("TEXT", cells := ["c0", "c1", "c1202", "c2398", "c2400"])})
    assert database.run_both(features) == {"f": [1, 0, 1, 1, 0]}
    assert by_python(features, pd.DataFrame({"x": cells})) == {"f": [1, 0, 1, 1, 0]}


def test_the_deepest_formula_that_can_be_made_runs(database):
    if database.dialect == "sqlite" and sqlite3.sqlite_version_info < (3, 46):
        pytest.skip("this SQLite's parser has a stack of 100")
    rule = above = Condition("x", "number", ">", (1.0,))
    for depth in range(MAX_DEPTH):
        rule = Formula("and" if depth % 2 else "or", [~above if depth < 1 else above, rule])
    features, table = FeatureSet({"f": rule}), pd.DataFrame({"x": [0, 2]})
    database.store({"x": ("INTEGER", [0, 2])})
    assert database.run(features) == by_python(features, table) == {"f": [0, 1]}
    assert by_saved_file(features, table) == {"f": [0, 1]}


def test_postgres_works_out_each_term_of_a_model_once_however_many_classes(database):
    if database.dialect != "postgres":
        pytest.skip("the plan is read as PostgreSQL writes it")
    X = pd.DataFrame({"plan": [f"plan{n}" for n in range(10)] * 30})
    model = FormulaClassifier(max_order=1).fit(X, X["plan"].str.replace("plan", "class"))
    database.store({"plan": ("TEXT", list(X["plan"][:100]))})
    assert database.run(model)["prediction"] == model.predict(X[:100]).tolist()
    sql = model.to_sql(TABLE, dialect="postgres")
    plan = str(database.cursor.execute(f"EXPLAIN VERBOSE {sql}").fetchall()).upper()
    assert len(model.terms_) >= 9 and database.cursor.execute("SHOW jit").fetchone() == ("on",)
    assert plan.count("REGEXP_REPLACE") <= 2 * sql.count("REGEXP_REPLACE")
    assert plan.count("EXP(") <= 4 * sql.count("EXP(")  # a plan repeats what it passes on


def test_redshifts_floats_and_times_are_right_on_its_ancestor(database):
    if database.dialect != "postgres":
        pytest.skip("Redshift's SQL is closest to PostgreSQL's")
    rules = {"x": ("number", ">", (0.1,)), "at": ("date", ">", ("2024-03-01",))}
    features = FeatureSet({n: Formula("or", [Condition(n, *it)]) for n, it in rules.items()})
    times = ["2024-03-01 00:00:00+00", "2024-03-01 00:00:01+00"]
    for types, cells in [
        (["REAL", "TIMESTAMPTZ"], [0.1, 0.2]),
        (["FLOAT8", "TIMESTAMP"], [0.1, 0.10000000149011612]),
    ]:
        database.store({"x": (types[0], cells), "at": (types[1], times)})
        database.cursor.execute(features.to_sql(TABLE, dialect="redshift").replace("(MAX)", ""))
        assert database.cursor.fetchall() == [(0, 0), (1, 1)], types


@cache
def derived_model():
    """Return a table, and a model that needs a family in pooled codes, a weekday and an hour."""
    rng = np.random.default_rng(0)
    seconds = pd.to_timedelta(rng.integers(0, 400 * 86_400, 1500), "s")
    X = pd.DataFrame({f"dx{n}": rng.choice([*CODES, None], 1500) for n in (1, 2, 3)})
    has_family = X.apply(lambda codes: codes.str.startswith("I10", na=False)).any(axis=1)
    X["at"] = (pd.Timestamp("2023-06-01", tz="UTC") + seconds).tz_convert("America/New_York")
    y = 1.0 * has_family + 2 * (X["at"].dt.day_of_week > 4) + 4 * (X["at"].dt.hour >= 18)
    return X, FormulaRegressor(max_order=1, max_terms=5).fit(X, y)


def test_a_model_derives_its_columns_from_the_table_as_it_is(database):
    X, model = derived_model()
    assert all(words in str(model) for words in ("I10*", "weekday", "hour")), str(model)
    X, module = X[:200], {}
    cells = {name: ("TEXT", column) for name, column in as_arrow(X).to_pydict().items()}
    type, put = database.types["date"][1]  # which has a zone
    database.store(
        cells | {"at": (type, list(map(put, as_arrow(X)["at"].cast("timestamp[us]").to_pylist())))}
    )
    exec(model.to_python(), module)
    routes = (database.run_both(model), module["predict"](X))
    for predicted in (
        load_model(model.to_json().encode()).predict(X),
        *(it["prediction"] for it in routes),
    ):
        np.testing.assert_allclose(predicted, model.predict(X), atol=1e-9)


@pytest.mark.parametrize("year", [1969, 2070])
def test_a_year_whose_summer_time_the_sql_does_not_list_stops_it(database, year):
    if database.dialect not in ("sqlite", "mysql"):
        pytest.skip("the database knows time zones itself")
    database.store(
        {
            "at": ("TEXT", [f"{year}-07-01 12:00:00"]),
            **{f"dx{n}": ("TEXT", ["a"]) for n in (1, 2, 3)},
        }
    )
    with pytest.raises(Exception, match=r"cannot read t..at|out of range.*`at`"):
        database.run(derived_model()[1])


def test_features_of_gathered_cases_take_the_cases_and_refuse_the_log(database):
    log = pd.DataFrame({"patient": [n // 3 for n in range(90)], "code": list("abcde") * 18})
    cases = gather(log, by="patient", item="code")
    formulas = {"f": Formula("or", [Condition("code", "tags", "has", ("a",))])}
    features = FeatureSet.from_formulas(formulas, encode(cases).columns)
    assert "gathered from events" in features.sql_notes(database.dialect)[0]

    def by_database(features, table):
        type, put = (
            ("TEXT", str) if isinstance(table["code"][0], str) else database.types["list"][0]
        )
        codes = list(map(put, as_arrow(table)["code"].to_pylist()))
        database.store(
            {"patient": ("TEXT", list(map(str, table["patient"]))), "code": (type, codes)}
        )
        return database.run_both(features)

    for route in (by_database, by_python):
        assert route(features, cases) == by_transform(features, cases)
        with pytest.raises(Exception, match=r"cannot read t..code|range.*`code`|'code' has a row"):
            route(features, log)


@pytest.mark.thorough
def test_a_whole_model_gives_its_own_predictions_and_probabilities(database):
    X, models = fitted_models()
    X = X[:150].set_axis([7] * 150)
    types = ["DOUBLE PRECISION", "TEXT", "TEXT", "TEXT", "INTEGER"]
    cells = X.astype({"signup": "string"}).astype(object).where(X.notna(), None)
    database.store({name: (type, list(cells[name])) for name, type in zip(X, types, strict=True)})
    for name, model in models.items():
        module = {}
        exec(model.to_python(), module)
        in_python, in_sql = module["predict"](X), pd.DataFrame(database.run_both(model), X.index)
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


def every_test(reader, values):
    """Return each test of one column against each of some values, with its negation."""
    tests = [(test, (it,)) for it in values for test in (">", ">=", "<", "<=", "in")]
    tests += [(test, (values[0], values[-2])) for test in ("between", "outside", "in")]
    plain = [Condition(reader.name, reader.kind, *it) for it in [*tests, ("missing", ())]]
    conditions = [*plain, *(~it for it in plain[::3]), *(~it for it in plain[-4:])]
    formulas = {f"{reader.name}{n}": Formula("or", [it]) for n, it in enumerate(conditions)}
    return FeatureSet(formulas, encoder=Encoder([reader]))


def test_plain_comparisons_agree_at_the_edges_of_each_type(database):
    """Thresholds that a type cannot hold, cells that a double cannot, NaN, and missing codes."""
    nan = None if database.dialect in ("sqlite", "mysql") else "NaN"
    big, long, third = 2**53, 2345.6777, Decimal(1) / 3
    days = [dt.date(2024, 2, 29), dt.date(2024, 3, 1), dt.date(9999, 12, 31)]
    cases = {
        "i": ("BIGINT", [-9, 0, 3, 99, big, big + 1, big + 2], [0.0, 2.5, 99.0, float(big)]),
        "d": ("DOUBLE PRECISION", [-9.0, 0.1, 0.1 + 0.2, 99.0, nan], [0.1, 0.3, 0.1 + 0.2]),
        "f": ("FLOAT(24)", [0.1, 0.7, long, 99.0, nan], [0.1, 0.1 + 1e-11, 0.7 - 1e-11, long]),
        "m": ("DECIMAL(9, 2)", [Decimal("0.1"), Decimal("29.85")], [0.1, 29.85 - 3e-15, 29.85]),
        "q": ("DECIMAL(38, 20)", [round(third, 20), Decimal("29.85")], [1 / 3, 29.85]),
        "t": ("DATE", days, ["2024-02-29", "2024-02-29 12:00:00", "2024-03-01"]),
    }
    columns, table, formulas, readers = {}, {}, {}, []
    for name, (type, cells, values) in cases.items():
        cells = cells + [None] * (8 - len(cells))
        if name == "t":
            reader = ColumnReader(name, "date", missing_codes=("9999-12-31",))
            table[name] = pd.Series(cells, dtype="datetime64[us]")
        else:
            reader = ColumnReader(name, "number", missing_codes=(-9.0, 99.0))
            table[name] = np.array([it and float(it) for it in cells], float)
        if database.dialect == "sqlite":  # which has neither decimals nor dates
            cells = [it and (str(it) if name == "t" else float(it)) for it in cells]
        columns[name] = type, cells
        formulas |= every_test(reader, values).formulas
        readers.append(reader)
    features = FeatureSet(formulas, encoder=Encoder(readers))
    database.store(columns)
    result, expected = (
        database.run(features, database.declared),
        by_transform(features, pd.DataFrame(table)),
    )
    assert [str(formulas[name]) for name in formulas if result[name] != expected[name]] == []


STOPPED = r"cannot read t..x|range.*`x`|operator does not exist|Binder|[Cc]onver|CAST_INVALID"
STOPPED += "|invalid input syntax"
NUMBER = one(ColumnReader("x", "number"), ">", 0.1)
PLAN = one(
    ColumnReader("x", "category", any_case=True, categories=("São Tomé",)),
    "in",
    "basic",
    "São Tomé",
)
MEMBER = FeatureSet({"f": Condition("x", "boolean", "in", (True,), label="Yes")})


@pytest.mark.parametrize(
    ("features", "declared", "type", "cells"),
    [
        (NUMBER, "DOUBLE PRECISION", "TEXT", ["0.05", "1e-3", "NA"]),
        (NUMBER, "DOUBLE PRECISION", "FLOAT(24)", [0.1, None]),
        (NUMBER, "FLOAT(24)", "DOUBLE PRECISION", [0.1000000001]),
        (NUMBER, "INTEGER", "DOUBLE PRECISION", [float("nan")]),
        (one(ColumnReader("x", "date"), ">", "2024-03-01"), "DATE", "TEXT", ["1 Mar 24"]),
        (one(ColumnReader("x", "category"), "in", "007"), "TEXT", "INTEGER", [7]),
        (PLAN, "TEXT", "TEXT", ["basic", " basic"]),
        (PLAN, "TEXT", "TEXT", ["BASIC"]),
        (PLAN, "TEXT", "TEXT", ["SÃO TOMÉ"]),
        (PLAN, "TEXT", "TEXT", [untidy("São Tomé").strip()]),
        (PLAN, "TEXT", "TEXT", ["\u3000"]),
        (PLAN, "TEXT", "text", ["Sao Tome"]),
        (MEMBER, "TEXT", "TEXT", ["Yes", "No", "y"]),
        (one(ColumnReader("x", "tags"), "has", "a"), "list", "list", [["b"], ["b", "a "]]),
        (
            one(ColumnReader("x", "date"), ">", "2024-03-01"),
            "date",
            "zoned",
            ["2024-03-01 02:00:00+00"],
        ),
    ],
)
def test_a_table_that_is_not_as_declared_never_gives_other_rows(
    database, features, declared, type, cells
):
    """The statement stops, by its own check or the database's, unless its rows are right."""
    if database.dialect in ("sqlite", "mysql"):
        if type in ("list", "zoned") or cells[0] != cells[0]:
            pytest.skip("the database has no arrays, no NaN, and no times with an offset")
        if database.dialect == "sqlite" and "FLOAT(24)" in (type, declared):
            pytest.skip("SQLite's floats all have 64 bits")
    own = {key: types[0][0] for key, types in database.types.items()}
    own |= {"zoned": database.types["date"][1][0], "TEXT": "TEXT"}
    database.store({"x": (own.get(declared, declared), [None])})
    types, expected = database.declared, None
    database.store({"x": (own.get(type, type), cells)})
    if cells != ["1 Mar 24"]:  # which no SQL reads
        expected = database.run(features)
    try:
        result = database.run(features, types)
    except Exception as error:
        assert re.search(STOPPED, str(error))
    else:
        assert result == expected
