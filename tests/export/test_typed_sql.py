"""Where a column's type is known, its SQL is plain. test_databases.py runs such SQL."""

import re

import duckdb
import narwhals as nw
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from click.testing import CliRunner

from corrviz import CorrvizError, FeatureSet, load_features
from corrviz.cli import main
from corrviz.encoding import ColumnReader, Encoder, as_table, encode
from corrviz.export.column_types import with_types
from corrviz.export.sql import DIALECTS
from corrviz.formula import Condition, Formula
from corrviz.lazy import LazyTable
from tests.export.routes import by_transform, fetch
from tests.servers import require

OLD = Condition("x", "number", ">", (40.0,))
BASIC = Condition("x", "category", "in", ("basic",))
LATE = Condition("x", "date", ">", ("2024-03-01",))
YES = Condition("x", "boolean", "in", (True,))
PEOPLE = pa.table(
    {
        "age": [35, 41, None, 70],
        "spend": [0.5, float("nan"), 9.5, 20.0],
        "plan": ["basic", "plus", "basic", None],
        "codes": [["a", "b"], [], ["b"], None],
    }
)
RULES = {
    "old": Condition("age", "number", ">", (40.0,)),
    "big": Condition("spend", "number", ">", (9.0,)),
    "basic": Condition("plan", "category", "in", ("basic",)),
    "coded": Condition("codes", "tags", "has", ("b",)),
}


def comparison(features, dialect, type):
    sql = features.to_sql("t", dialect=dialect, types={"x": type}, check=False)
    return re.search("CASE WHEN (.*) THEN 1", sql)[1].replace('t."x"', "x").replace("t.`x`", "x")


@pytest.mark.parametrize(
    ("condition", "dialect", "type", "expected"),
    [
        (OLD, "duckdb", "bigint", "x > 40"),
        (OLD, "duckdb", "DECIMAL(18, 2)", "x > 40"),
        (OLD, "duckdb", "DOUBLE", "(x > 40 AND NOT ISNAN(x))"),
        (OLD, "sqlite", "REAL", "x > 40"),
        (OLD, "mysql", "DOUBLE", "x > 40"),
        (OLD, "postgres", "float", "(x > 40 AND x <> 'NaN'::numeric)"),
        (~OLD, "spark", "INT", "(x <= 40 OR x IS NULL)"),
        (Condition("x", "number", "<=", (0.1,)), "postgres", "REAL", "x <= CAST('0.1' AS REAL)"),
        (
            Condition("x", "number", "between", (1.0, 2.5)),
            "duckdb",
            "DOUBLE",
            "(x > 1 AND x <= 2.5)",
        ),
        (~Condition("x", "number", "missing"), "duckdb", "INTEGER", "x IS NOT NULL"),
        (BASIC, "postgres", "VARCHAR(20)", "x = 'basic'"),
        (~BASIC, "snowflake", "STRING", "(x <> 'basic' OR x IS NULL)"),
        (Condition("x", "category", "in", ("007", "12")), "duckdb", "INTEGER", "x IN (7, 12)"),
        (Condition("x", "category", "in", ("9" * 17,)), "duckdb", "BIGINT", f"x = {'9' * 17}"),
        (YES, "postgres", "BOOLEAN", "x"),
        (YES, "duckdb", "TINYINT", "x > 0"),
        (Condition("x", "boolean", "in", (True,), label="Yes"), "sqlite", "TEXT", "x = 'Yes'"),
        (LATE, "redshift", "DATE", "x > DATE '2024-03-01'"),
        (LATE, "postgres", "TIMESTAMPTZ", "x > TIMESTAMPTZ '2024-03-01 00:00:00+00:00'"),
        (LATE, "spark", "TIMESTAMP", "x > TIMESTAMP '2024-03-01 00:00:00+00:00'"),
        (Condition("x", "tags", "has", ("a",)), "duckdb", "TEXT[]", "LIST_CONTAINS(x, 'a')"),
        (Condition("x", "tags", "has", ("a",)), "postgres", "TEXT[]", "'a' = ANY(x)"),
    ],
)
def test_a_plain_condition_is_a_plain_comparison(condition, dialect, type, expected):
    assert comparison(FeatureSet({"f": condition}), dialect, type) == expected


def test_a_missing_code_is_named_only_where_it_would_pass():
    encoder = Encoder([ColumnReader("x", "number", missing_codes=(-9.0, 999.0))])
    features = FeatureSet({"f": OLD}, encoder=encoder)
    assert comparison(features, "duckdb", "INTEGER") == "(x > 40 AND x <> 999)"


def test_numbers_stored_as_text_are_still_parsed():
    features = FeatureSet({"f": OLD})
    sql = features.to_sql("t", dialect="duckdb", types={"x": "TEXT", "other": "no type"})
    assert sql == features.to_sql("t", dialect="duckdb")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_typed_sql_parses_in_every_dialect(dialect):
    conditions = [OLD, BASIC, LATE, LATE, YES]
    types = dict(
        zip("abcde", ["FLOAT", "VARCHAR(9)", "DATE", "TIMESTAMPTZ", "BOOLEAN"], strict=True)
    )
    rules = {
        name: Condition(name, it.kind, it.test, it.values)
        for name, it in zip(types, conditions, strict=True)
    }
    sql = FeatureSet(rules).to_sql("t", dialect=dialect, types=types)
    assert sqlglot.parse_one(sql, dialect).named_selects == list(rules)
    assert "REGEXP" not in sql.partition("FROM")[0] and ("REGEXP" in sql) == (dialect == "mysql")


def polars_schema():
    require("polars")
    import polars

    return polars.from_arrow(PEOPLE).schema


def ibis_schema():
    require("ibis")
    import ibis

    return ibis.Schema.from_pyarrow(PEOPLE.schema)


@pytest.mark.parametrize(
    "types",
    [
        lambda: PEOPLE,
        lambda: PEOPLE.schema,
        lambda: nw.from_native(PEOPLE).schema,
        lambda: PEOPLE.to_pandas().astype({"age": "Int64"}),
        lambda: duckdb.from_arrow(PEOPLE),
        polars_schema,
        ibis_schema,
    ],
)
def test_a_table_or_its_schema_says_what_a_declaration_does(types):
    declared = {"AGE": "BIGINT", "spend": "DOUBLE", "plan": "TEXT", "codes": "VARCHAR[]"}
    sql = FeatureSet(RULES).to_sql("t", dialect="duckdb", types=types())
    assert sql == FeatureSet(RULES).to_sql("t", dialect="duckdb", types=declared)
    assert "REGEXP" not in sql


def test_a_spark_schema_says_what_a_declaration_does(spark):
    frame, features = spark.createDataFrame(PEOPLE), FeatureSet(RULES)
    queries = {features.to_sql("t", dialect="spark", types=it) for it in (frame, frame.schema)}
    assert len(queries) == 1 and "REGEXP" not in queries.pop()


def remembering(table):
    rows = as_table(table)
    encoder = with_types(encode(rows).encoder, LazyTable(duckdb.from_arrow(table)), rows)
    return load_features(FeatureSet(RULES, encoder=encoder).to_json().encode())


def run(sql, table):
    with duckdb.connect() as database:
        database.register("people", table)
        return fetch(database.execute(sql))


def test_saved_features_remember_types_for_the_engine_that_reported_them():
    features = remembering(PEOPLE)
    sql = features.to_sql("people")
    assert sql == features.to_sql("people", dialect="duckdb", types=PEOPLE)
    assert run(sql, PEOPLE) == by_transform(features, PEOPLE)
    assert "REGEXP" in features.to_sql("people", dialect="postgres")
    assert "REGEXP" in features.to_sql("people", types={})


@pytest.mark.parametrize(
    ("column", "cells", "found"),
    [
        ("age", [float("nan")] * 4, "DOUBLE"),
        ("spend", pa.array([9.0] * 4, pa.float32()), "FLOAT"),
        ("plan", ["plus", "Basic", None, "basic"], "Basic"),
        ("codes", [None, ["a", "b\t"], [], []], "a tag with padding"),
    ],
)
def test_remembered_types_stop_at_a_table_that_has_changed(column, cells, found):
    features = remembering(PEOPLE)
    table = PEOPLE.drop_columns(column).append_column(column, pa.array(cells))
    with pytest.raises(duckdb.Error, match=f'cannot read t."{column}", which has {found}'):
        run(features.to_sql("people"), table)
    assert run(features.to_sql("people", types={}), table) == by_transform(features, table)


def test_text_that_is_untidy_where_it_is_seen_is_tidied():
    table = pa.table(PEOPLE.to_pydict() | {"plan": [" basic"] * 3 + ["x"], "codes": [["b "]] * 4})
    handed = FeatureSet(RULES).to_sql("people", dialect="duckdb", types=duckdb.from_arrow(table))
    for sql in (remembering(table).to_sql("people"), handed):
        assert run(sql, table) == by_transform(FeatureSet(RULES), table)
        assert 't."age" > 40' in sql


def test_the_check_keeps_every_row_and_lets_a_where_follow():
    sql = remembering(PEOPLE).to_sql("people", keep="age")
    assert run(f"{sql} WHERE age > 40 ORDER BY age DESC", PEOPLE)["age"] == [70, 41]
    assert len(run(sql, PEOPLE)["age"]) == 4


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"x": "whole number"}, "'x' cannot have the type 'whole number' in DuckDB"),
        ({"x": int}, "cannot have the type"),
        ("INTEGER", "types cannot be a str"),
    ],
)
def test_what_is_no_type_is_refused(types, message):
    with pytest.raises(CorrvizError, match=message):
        FeatureSet({"f": OLD}).to_sql("t", dialect="duckdb", types=types)


def test_a_column_of_mixed_cells_has_no_type():
    features = FeatureSet({"f": Formula("or", [OLD])})
    assert features.to_sql("t", types=pd.DataFrame({"x": [1, "NA"]})) == features.to_sql("t")


def test_the_command_prints_the_same_sql(tmp_path):
    features = remembering(PEOPLE)
    features.save(tmp_path / "saved.json")

    def command(*words):
        return CliRunner().invoke(main, ["sql", str(tmp_path / "saved.json"), "--table=t", *words])

    assert command().stdout == features.to_sql("t") + "\n"
    assert command("--any-type").stdout == features.to_sql("t", types={}) + "\n"
    options = {"dialect": "postgres", "keep": "id", "types": {"age": "INT"}, "check": False}
    result = command(
        "--schema=s", "--dialect=postgres", "--keep=id", "--type=age=INT", "--no-check"
    )
    assert result.stdout == features.to_sql(("s", "t"), **options) + "\n"
    assert "has not been run" in command("--dialect=databricks").stderr
    for word, message in [("--type=agee=INT", "Did you mean 'age'"), ("--type=age", "age=INTEGER")]:
        assert command(word).exit_code and message in command(word).stderr
