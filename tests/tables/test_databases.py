"""Databases as lazy tables, and passwords that stay private."""

import sqlite3
import sys
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl, unquote_plus, urlparse

import duckdb
import pytest

from corrviz import CorrvizError, discover, read_table, scan_table
from corrviz.files.address import parse_address, shown
from corrviz.lazy import LazyTable
from tests.servers import require

PASSWORDS = [
    "Zq9x",
    "Zq9x@Kv7w",
    "Zq9x/Kv7w",
    "Zq9x#Kv7w?a",
    "Zq9x:Kv7w",
    "[Zq9x] +Kv7w'\\",
    "12/Zq9x",
]
# None of these is ever connected to: they are not well formed, or name no database.
MALFORMED = [
    "postgres://me:Zq9x",
    "postgres://me:Zq9x/shop",
    "postgres://me:Zq9x@127.0.0.1:port/shop",
    "postgres://me:Zq9x@[::1/shop",
    "postgres://127.0.0.1/shop;password=Zq9x",
    "postgres://127.0.0.1/shop&password=Zq9x@Kv7w:",
    "postgres:/me:Zq9x@127.0.0.1/shop",
    "postgres//me:Zq9x@127.0.0.1/shop",
    "postgress://me:Zq9x@127.0.0.1/shop",
    "jdbc:postgresql://127.0.0.1/shop?password=Zq9x",
    "://me:Zq9x@127.0.0.1/shop",
    "me:Zq9x*Kv7w@127.0.0.1/shop",
    "host=127.0.0.1 password=Zq9x dbname=shop",
    "sqlite:///absent.db?key=Zq9x",
    "duckdb://md:shop?motherduck_token=Zq9x",
]


def rows(lazy):
    return [tuple(row.values()) for row in LazyTable(lazy).collect().to_pylist()]


def all_that_is_said(attempt):
    """Return an error's traceback, and each error behind it, even if that is not printed."""
    with pytest.raises(CorrvizError) as caught:
        attempt()
    said, error = traceback.format_exception(caught.value), caught.value
    while error := error.__cause__ or error.__context__:
        said.append(repr(error))
    return "\n".join(said)


@pytest.mark.parametrize("password", PASSWORDS)
def test_any_password_reaches_the_driver_and_nothing_else(password):
    address = parse_address(f"postgresql+psycopg://me:{password}@db:5432/shop?sslmode=require")
    assert repr(address) == "postgresql+psycopg://me@db:5432/shop?sslmode=require"
    url = urlparse(address.with_secrets())
    assert (url.scheme, unquote_plus(url.password), url.hostname) == ("postgres", password, "db")
    assert address.without_secrets(f"bad: {password!r}, {url.password}").count("***") == 2
    address = parse_address(f"trino://db:8080/shop?user=me@work&access_token={password}&role=x")
    assert repr(address) == "trino://db:8080/shop?user=me@work&role=x"
    assert dict(parse_qsl(urlparse(address.with_secrets()).query))["access_token"] == password


@pytest.mark.parametrize("url", MALFORMED)
@pytest.mark.parametrize("read", [scan_table, read_table, lambda url: read_table(Path(url))])
def test_a_malformed_or_misplaced_url_is_not_repeated(url, read):
    said = all_that_is_said(lambda: read(url)) + shown(url)
    assert "Zq9x" not in said and "Kv7w" not in said


def test_read_table_points_a_url_to_scan_table():
    url = "postgres://me:Zq9x@127.0.0.1/shop"
    with pytest.raises(CorrvizError, match=r"'postgres://me@127.0.0.1/shop' is not.*scan_table"):
        read_table(url)


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ibis", None)
    for scheme, extra in (("postgresql", "corrviz[postgres]"), ("mysql", "ibis-framework[mysql]")):
        url = f"{scheme}://me:Zq9x@127.0.0.1/shop"
        said = all_that_is_said(lambda url=url: scan_table(url, table="a"))
        assert f'pip install "{extra}"' in said and "Zq9x" not in said


@pytest.fixture(params=["sqlite", "duckdb"])
def database(request, tmp_path):
    if request.param == "sqlite":
        require("ibis")
    path = tmp_path / "it's a #shop.db"
    with closing({"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(path)) as own:
        own.execute("CREATE TABLE Orders (n INTEGER, kind TEXT)")
        own.execute("INSERT INTO Orders VALUES (1, 'a'), (2, NULL)")
        own.execute('CREATE VIEW "a.b" AS SELECT kind FROM Orders WHERE n = 1')
        own.commit()
    return request.param, path


def test_a_database_s_file(database):
    kind, path = database
    before = path.read_bytes()
    assert rows(scan_table(path, table="orders")) == [(1, "a"), (2, None)]
    assert rows(scan_table(f"{kind}://{path}", table='main."a.b"')) == [("a",)]
    query = "SELECT n * 2 AS twice FROM Orders WHERE kind = 'a'; -- a note"
    assert rows(scan_table(path, query=query)) == [(2,)]
    for options, message in [
        ({}, "Say what to read .* 'Orders'"),
        ({"table": "order"}, "no table 'order'. Did you mean 'Orders'"),
        ({"table": "Orders", "query": "SELECT 1"}, "not both"),
        ({"table": "Orders", "separator": ";"}, "separator applies to files"),
        ({"query": "DELETE FROM Orders"}, "one SELECT"),
        ({"query": "SELECT 1; DROP TABLE Orders"}, "one SELECT"),
        ({"query": "SELECT absent FROM Orders"}, "Cannot run the query .*absent"),
    ]:
        with pytest.raises(CorrvizError, match=message):
            scan_table(path, **options)
    with pytest.raises(CorrvizError, match=f"is a {kind} database"):
        read_table(path)
    assert path.read_bytes() == before


@pytest.fixture(scope="module")
def shop(postgres):
    require("ibis")
    postgres.owner.execute(
        "CREATE SCHEMA scanned; CREATE TYPE scanned.size AS ENUM ('S', 'M');"
        "CREATE TABLE scanned.orders (n int, price numeric(6, 2), size scanned.size, tags text[]);"
        "INSERT INTO scanned.orders VALUES (1, 2.5, 'S', '{a,b}'), (2, NULL, NULL, NULL)"
    )
    return postgres


@pytest.mark.thorough
def test_postgres_needs_only_an_account_that_reads(shop, monkeypatch):
    expected, place = [(1, 2.5, "S", ["a", "b"]), (2, None, None, None)], f"127.0.0.1:{shop.port}"
    lazy = scan_table(shop.url, table="scanned.orders")
    assert rows(lazy) == expected and "s3cr3t" not in repr(lazy)
    query = "SELECT * FROM scanned.orders WHERE 'a%' LIKE 'a%' ORDER BY n;"
    assert rows(scan_table(shop.url, query=query)) == expected
    for url in (
        f"postgres://reader:{shop.password}@{place}/postgres",
        f"postgres://{place}/postgres?user=reader&password={shop.password}",
    ):
        assert rows(scan_table(url, table="scanned.orders")) == expected
    monkeypatch.setenv("PGPASSWORD", shop.password)
    assert rows(scan_table(shown(shop.url), table="scanned.orders")) == expected
    shop.owner.execute(f"CREATE ROLE \"a@b\" LOGIN PASSWORD '{shop.password}' IN ROLE reader")
    for user in ("a@b", "a%40b"):
        assert rows(scan_table(f"postgres://{user}@{place}/postgres", query=query)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [
        "CASE WHEN k = 0 THEN 'NaN' ELSE k::numeric END",
        "k::money",
        "make_interval(secs => k / 4.0)",
        "make_interval(years => k)",
        "json_build_object('k', k)",
        "chr(65 + k)::bpchar",
        "('10.0.0.' || k)::inet",
        "ARRAY[md5(k::text)::uuid]",
        "ARRAY[k / 3.0]",
    ],
)
def test_postgres_counts_the_rows_of_any_type(shop, cell):
    query = f"SELECT {cell} AS x, k = 0 AS y FROM (SELECT generate_series(1, 900) % 3 AS k) AS s"
    lazy = scan_table(shop.url, query=query)
    found = discover(lazy, "y", sample_size=300, top=1, n_jobs=1)
    assert not any("estimates" in it for it in found.warnings)
    assert (found[0].rate_true, found[0].n_true) in ((1, 300), (0, 600))
    flagged = found.features.transform(lazy, keep="x")
    assert flagged.feature_1.sum().execute() == found[0].n_true
    assert flagged.x.type() == lazy.x.type()


def test_postgres_s_refusals_hold_no_password(shop):
    place = f"127.0.0.1:{shop.port}/postgres"
    for url, options, message in [
        (f"postgres://reader:Zq9x@{place}", {}, "password authentication failed"),
        (f"postgres://reader@{place}", {}, "PGPASSWORD"),
        (f"postgres://reader@{place}?password=a&Zq9x=b", {}, "Cannot connect"),
        (shop.url, {"table": "scanned.order"}, "Did you mean 'orders'"),
        (shop.url, {"table": "Scanned.orders"}, "Check the schema 'Scanned'"),
        (shop.url, {"query": "SELECT n, n FROM scanned.orders"}, "several columns named 'n'"),
        (shop.url, {"query": "SELECT * FROM absent"}, '"absent" does not exist'),
    ]:
        said = all_that_is_said(lambda url=url, options=options: scan_table(url, **options))
        assert message in said and "Zq9x" not in said and "s3cr3t" not in said
