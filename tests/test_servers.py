"""The servers are what the tests that use them take them for."""

import pytest

from tests.servers import require


def test_the_reader_needs_its_password_and_can_only_read(postgres):
    import psycopg

    postgres.owner.execute("CREATE TABLE readable AS SELECT 7 AS x")
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(postgres.url, password="another")
    with psycopg.connect(postgres.url, autocommit=True) as reader:
        assert reader.execute("SELECT x FROM readable").fetchall() == [(7,)]
        reader.execute("SET default_transaction_read_only = off")
        for writing in ("DELETE FROM readable", "CREATE TEMPORARY VIEW v AS SELECT 1"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(writing)


def test_spark_has_two_executors(spark):
    assert spark.range(10, numPartitions=4).count() == 10
    context = spark.sparkContext._jsc.sc()
    assert context.getExecutorMemoryStatus().size() == 3  # with the driver


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_what_is_absent_is_named_and_fails_only_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome.Exception, match="package no_such and the program no-such"):
        require("no_such", "no-such")
