import re
import sqlite3
from contextlib import closing

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from corrviz import CorrvizError
from corrviz.encoding import ColumnReader, Encoder
from corrviz.export.features import FeatureSet
from corrviz.export.sql import DIALECTS, DIALECTS_RUN
from corrviz.formula import ITEM_KINDS, Condition, Formula
from tests.export.naive import AWKWARD, STORES, draw_case
from tests.export.routes import fetch

OLD = Condition("age", "number", ">", (40.0,))


def each(**conditions):
    return FeatureSet({name: Formula("and", (c,)) for name, c in conditions.items()})


@pytest.fixture
def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE people (id INTEGER, age TEXT)")
        rows = enumerate(["9", "100", "", " ", None])
        connection.executemany("INSERT INTO people VALUES (?, ?)", rows)
        yield connection


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_and_values_stay_names_and_values_in_every_dialect(dialect):
    features = each(**{text: Condition(text, "category", "in", (text,)) for text in AWKWARD})
    (select,) = sqlglot.parse(features.to_sql(("my db", "a;b"), dialect=dialect), dialect)
    assert select.named_selects == AWKWARD
    assert [part.find(exp.Column).name for part in select.selects] == AWKWARD
    matches = [part.find(exp.EQ, exp.In) for part in select.selects]
    values = [(it.expression or it.expressions[0]).name for it in matches]
    assert [it.replace("\\u0024", "$") for it in values] == AWKWARD  # which sqlglot leaves
    assert [part.name for part in select.find(exp.Table).parts] == ["my db", "a;b"]


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_says_whether_it_was_run(dialect):
    unsaid = [key for key, it in STORES.items() if it.kind in ITEM_KINDS and not it.spread]
    leave_out = [*unsaid, "clock", "laps", "duration"] * (dialect in ("redshift", "snowflake"))
    features = draw_case(3, leave_out=leave_out, every_test=True).features
    features = features.select(features.names[::3])
    sql = features.to_sql("t", dialect=dialect)
    assert sqlglot.parse_one(sql, dialect).named_selects == features.names
    notes = features.sql_notes(dialect)
    untried = dialect not in DIALECTS_RUN
    assert ("has not been run" in sql) == ("has not been run" in notes[-1]) == untried


@pytest.mark.parametrize("dialect", ["spark", "databricks"])
def test_spark_finds_no_variable_in_a_value_and_no_collation_in_a_column(dialect):
    greeting = Condition("x", "category", "in", ("Hi ${name}", "$name", "007"))
    sql = each(f=greeting).to_sql("t", dialect=dialect)
    assert not re.search(r"\$[\w{]", sql) and r"'Hi \u0024{name}'" in sql
    assert sql.count("CAST(t.`x` AS STRING)") == sql.count("CAST(t.`x` AS STRING) AS BINARY)") > 0
    assert "TYPEOF(t.`x`) LIKE 'string%'" in sql  # as in "string collate UNICODE"
    with pytest.raises(CorrvizError, match="for a variable"):
        each(f=greeting).to_sql("${table}", dialect=dialect)


def test_snowflake_reads_a_time_as_its_instant_and_not_in_the_sessions_zone():
    sql = each(f=Condition("at", "date", ">", ("2024-03-01",))).to_sql("t", dialect="snowflake")
    instant = 'TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, t."at"), 6)'
    assert f"{instant} > CAST('2024-03-01' AS TIMESTAMP_NTZ)" in sql


def test_redshift_casts_no_boolean_to_text():
    member = Condition("member", "boolean", "in", (True,))
    sql = each(f=member, g=Condition("member", "boolean", "missing")).to_sql(
        "t", dialect="redshift"
    )
    casts = sqlglot.parse_one(sql, "redshift").find_all(exp.Cast)
    assert {cast.to.sql("redshift") for cast in casts} == {"INTEGER"}


def test_sqlite_compares_imported_text_as_numbers_and_keeps_the_key(database):
    sql = each(old=OLD, young=~OLD, blank=Condition("age", "number", "missing")).to_sql(
        "people", keep="id"
    )
    assert '"age" must hold numbers' in sql
    assert fetch(database.execute(f"{sql} WHERE id >= 0 ORDER BY id")) == {
        "id": [0, 1, 2, 3, 4],
        "old": [0, 1, 0, 0, 0],
        "young": [1, 0, 1, 1, 1],
        "blank": [0, 0, 1, 1, 1],
    }


def test_sqlite_does_not_take_a_missing_column_for_a_string(database):
    sql = each(f=Condition("plan", "category", "in", ("plan",))).to_sql("people")
    with pytest.raises(sqlite3.OperationalError, match="plan"):
        database.execute(sql)


def test_nan_is_missing_and_not_a_large_number():
    sql = each(old=OLD, blank=Condition("age", "number", "missing")).to_sql("p", dialect="duckdb")
    with duckdb.connect() as database:
        database.execute("CREATE TABLE p AS SELECT 'NaN'::DOUBLE AS age")
        assert fetch(database.execute(sql)) == {"old": [0], "blank": [1]}


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        (each(f=OLD), {"dialect": "postgress"}, "Did you mean 'postgres'"),
        (
            each(f=Condition("a", "tags", "has", ("x",))),
            {"dialect": "snowflake"},
            "tags in column 'a'",
        ),
        (
            FeatureSet(
                each(f=OLD).formulas, encoder=Encoder([ColumnReader("age", "number", clock="m:ss")])
            ),
            {"dialect": "redshift"},
            "durations in column 'age'",
        ),
        (each(), {}, "no features"),
        (each(f=OLD), {"keep": "f"}, "both a kept column and a feature"),
        (each(f=OLD, g=Condition("Age", "number", "missing")), {}, "'age' and 'Age' apart"),
        (each(**{"x" * 63 + n: OLD for n in "12"}), {"dialect": "PostgreSQL"}, "apart"),
        (each(f=Condition("a", "category", "in", ("x\0y",))), {}, "NUL"),
        (each(f=Condition("a", "date", ">", ("2024-03-01 00:00:00.000001",))), {}, "millisecond"),
    ],
)
def test_what_sql_cannot_say_is_refused(features, options, message):
    with pytest.raises(CorrvizError, match=message):
        features.to_sql("t", **options)
