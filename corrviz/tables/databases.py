"""A database's table or query as a lazy table. Nothing is written, so reading rights are enough."""

import os
import re
import sqlite3
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from corrviz.cells.text import quote
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.files.address import PASSWORD_VARIABLES, backend_of, parse_address, scheme_of, shown
from corrviz.files.source import open_source
from corrviz.lazy import explained

Result = TypeVar("Result")

_SERVERS = (
    *("postgres", "mysql", "mssql", "oracle", "snowflake", "bigquery", "databricks", "trino"),
    *("clickhouse", "athena", "druid", "exasol", "impala", "risingwave", "singlestoredb"),
)
_CONNECT_SECONDS = 20
_NAME_PART = r'"((?:[^"]|"")+)"|([^."]+)'
_OPENED: dict[int, "_Database"] = {}  # by the id of the lazy table that reads from it


def open_database(source: str | os.PathLike[str], kind: str, table: Any, query: Any) -> Any:
    """Return a database's table or query. `kind` is its URL's scheme, or its file's format."""
    if table is not None and query is not None:
        raise CorrvizError(
            Message("Give ", Mention("table"), " or ", Mention("query"), ", not both.")
        )
    if kind == "duckdb":
        return _DuckDB(source).open(table, query)
    return (_SQLite(source) if kind == "sqlite" else _Server(str(source), kind)).open(table, query)


def name_parts(table: str) -> list[str]:
    """Take ``name`` or ``schema.name`` apart. Double quotes keep a dot within a name.

    >>> name_parts('sales."Orders 2.0"')
    ['sales', 'Orders 2.0']
    """
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(_NAME_PART, table)]


def disconnect(table: Any) -> None:
    """Close the connection behind a table of `open_database`. Any other table is left alone."""
    if database := _OPENED.get(id(table)):
        with suppress(Exception):  # such as a connection that is lost already
            database.close()


class _Database:
    """A database through Ibis. `name` is how messages refer to it."""

    name: str
    dialect: Any
    connection: Any

    def open(self, table: str | None, query: str | None) -> Any:
        if query is not None:
            query = self._one_select(str(query))
            found = self.attempt("run the query on", lambda: self.query(query))
        else:
            found = self._named(table)
        _OPENED[id(found)] = self
        weakref.finalize(found, _OPENED.pop, id(found))
        return explained(found, lambda reason: self.failure("read from", reason))

    def close(self) -> None:
        self.connection.disconnect()

    def attempt(self, action: str, work: Callable[[], Result]) -> Result:
        """Return what `work` does, or raise an error that has no password and leads to none."""
        try:
            return work()
        except CorrvizError:
            raise
        except Exception as error:  # the drivers share no narrower class
            failure = self.failure(action, str(error) or type(error).__name__)
        raise CorrvizError(failure)  # outside the handler, or the driver's error would be chained

    def failure(self, action: str, reason: str) -> str:
        return f"Cannot {action} {self.name}: {' '.join(reason.split())}"

    def tables(self, within: list[str]) -> list[str]:
        return list(self.connection.list_tables(database=_level(within)))

    def table(self, within: list[str], name: str) -> Any:
        return self.connection.table(name, database=_level(within))

    def query(self, query: str) -> Any:
        return self.connection.sql(query)

    def _named(self, table: str | None) -> Any:
        *within, name = name_parts(str(table or "")) or [""]
        if name:
            try:
                return self.attempt("open the table in", lambda: self.table(within, name))
            except CorrvizError as error:
                failure = error
        known = self.attempt("list the tables of", lambda: self.tables(within))
        if name in known:
            raise failure
        # In SQL a name's case does not count. A database with one table needs no name.
        if len(alike := [it for it in known if not name or it.lower() == name.lower()]) == 1:
            return self.attempt("open the table in", lambda: self.table(within, alike[0]))
        if known:
            choices = suggest(name, known)
        elif within:
            choices = f"Check the schema {quote(within[-1:])}, and its case."
        else:
            choices = "Name its schema too, as in sales.orders."
        if name:
            raise CorrvizError(f"{self.name} has no table {quote([str(table)])}. {choices}")
        ways = Mention("table"), " or ", Mention("query")
        raise CorrvizError(
            Message(f"Say what to read from {self.name}, with ", *ways, f". {choices}")
        )

    def _one_select(self, query: str) -> str:
        import sqlglot

        parsed = self.attempt("run the query on", lambda: sqlglot.parse(query, self.dialect))
        statements = [it for it in parsed if it and not isinstance(it, sqlglot.exp.Semicolon)]
        changes = sqlglot.exp.DML, sqlglot.exp.Into
        first = statements[0] if len(statements) == 1 else None
        if not isinstance(first, sqlglot.exp.Query) or first.find(*changes):
            raise CorrvizError(Message(Mention("query"), " must be one SELECT, which only reads."))
        tokens = sqlglot.tokenize(query, self.dialect)
        return query[: max(it.end for it in tokens if it.token_type.name != "SEMICOLON") + 1]


class _Server(_Database):
    def __init__(self, url: str, scheme: str) -> None:
        self._kind = backend_of(scheme)
        if self._kind not in _SERVERS:
            raise CorrvizError(
                f"Cannot open {scheme}://..., which is no database that Ibis reaches. Download a "
                f"file first. For a database: {suggest(scheme, [*_SERVERS, 'sqlite', 'duckdb'])}"
            )
        self._address = address = parse_address(url)
        self.name, ibis = repr(address), _ibis(self._kind)
        # Ibis does not decode a user's name, and PostgreSQL's driver would wait for minutes.
        is_encoded = not re.fullmatch(r"(?a)[\w.-]*", address.user)
        given: dict[str, Any] = {"user": unquote(address.user)} if is_encoded else {}
        if self._kind == "postgres" and "connect_timeout" not in dict(address.parameters):
            given["connect_timeout"] = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)
        self.connection = self.attempt(
            "connect to", lambda: ibis.connect(address.with_secrets(), **given)
        )
        self.dialect = self.connection.dialect
        if self._kind == "postgres":
            self.connection.con.read_only = True

    def failure(self, action: str, reason: str) -> str:
        reason = self._address.without_secrets(reason)
        if action != "connect to" and re.search(r"(?i)\bconnection\b|gone away", reason):
            return super().failure(action, f"the connection was lost ({reason}). Try again.")
        if re.search(r"too (large|small) \((after|before) year", reason):
            reason += ". Give a query that leaves out that column, or makes such cells NULL."
        if action == "connect to" and "password" in reason and self._kind in PASSWORD_VARIABLES:
            reason += f". Give the password in the URL or in {PASSWORD_VARIABLES[self._kind]}."
        return super().failure(action, reason)

    def query(self, query: str) -> Any:
        if self._kind != "postgres":
            return super().query(query)
        # Ibis would find the types by making a view, which an account may not be allowed to.
        raw, mapper, schema = self.connection.con, self.connection.compiler.type_mapper, {}
        with raw.transaction():
            described = raw.execute(f"SELECT * FROM ({query}) AS q LIMIT 0").pgresult
            for at in range(described.nfields):
                [type] = raw.execute(
                    "SELECT CASE typtype WHEN 'e' THEN 'text' ELSE format_type(oid, %s) END "
                    "FROM pg_type WHERE oid = %s",
                    [described.fmod(at), described.ftype(at)],
                ).fetchone()
                if (name := described.fname(at).decode()) in schema:
                    raise CorrvizError(
                        f"The query has several columns named {name!r}. Rename them."
                    )
                schema[name] = mapper.from_string(type)
        return self.connection.sql(query, schema=schema)


class _SQLite(_Database):
    dialect = "sqlite"

    def __init__(self, source: str | os.PathLike[str]) -> None:
        ibis, path = _ibis("sqlite"), _file_of(source)
        self.name, uri = repr(str(path)), f"{path.absolute().as_uri()}?mode=ro"
        self.connection = self.attempt(
            "open",
            lambda: ibis.sqlite.from_connection(
                sqlite3.connect(uri, uri=True, check_same_thread=False)
            ),
        )


class _DuckDB(_Database):
    """DuckDB's own file needs no Ibis."""

    dialect = "duckdb"

    def __init__(self, source: str | os.PathLike[str]) -> None:
        from corrviz.tables.embedded import connect, literal, quoted

        path, self.connection, self._quoted = _file_of(source), connect(), quoted
        self.name = repr(str(path))
        attach = (
            f"ATTACH {literal(str(path.absolute()))} AS file (TYPE duckdb, READ_ONLY); USE file"
        )
        self.attempt("open", lambda: self.connection.execute(attach))

    def close(self) -> None:
        self.connection.close()

    def tables(self, within: list[str]) -> list[str]:
        listed = self.connection.execute(
            "SELECT table_name FROM information_schema.tables "
            "WHERE table_catalog = 'file' AND table_schema = ? ORDER BY 1",
            within[-1:] or ["main"],
        )
        return [name for (name,) in listed.fetchall()]

    def table(self, within: list[str], name: str) -> Any:
        return self.query(f"FROM {'.'.join(map(self._quoted, ['file', *within[-1:], name]))}")


def _level(within: list[str]) -> tuple[str, ...] | str | None:
    """Return the schema, or the catalog and the schema, as Ibis takes them."""
    return tuple(within) if len(within) > 1 else "".join(within) or None


def _file_of(source: str | os.PathLike[str]) -> Path:
    """Return the file, which must be there: a driver would create it."""
    if scheme_of(source):
        source = shown(source).partition("://")[2]
        if source.startswith("/") and not os.path.exists(source) and os.path.exists(source[1:]):
            source = source[1:]  # as SQLAlchemy writes a relative path
    return Path(str(open_source(source, any_size=True).content))


def _ibis(backend: str) -> Any:
    """Return Ibis, once it is sure to have this backend's driver."""
    try:
        import ibis

        getattr(ibis, backend)
    except (ImportError, AttributeError):
        extra = "corrviz[postgres]" if backend == "postgres" else f"ibis-framework[{backend}]"
        raise CorrvizError(
            f'Reading from {backend} needs Ibis and its driver. Install them: pip install "{extra}"'
        ) from None
    return ibis
