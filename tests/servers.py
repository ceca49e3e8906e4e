"""Real PostgreSQL, MySQL or MariaDB, and Spark, on loopback and in temporary folders.

The first ``postgres`` and ``mysqld`` on PATH are used, or else Debian's. Tests reach PostgreSQL and
Spark through the fixtures of conftest.py, which start each once.
"""

import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import pytest

# The servers refuse to run as root.
USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def require(package, *programs):
    """Skip without the Python package, or without any of the programs; but in CI, fail.

    Return the first of the programs that is found.
    """
    debian = [*glob("/usr/lib/postgresql/*/bin"), "/usr/sbin"]
    path = os.pathsep.join([os.environ.get("PATH", ""), *debian])
    found = next(filter(None, (shutil.which(name, path=path) for name in programs)), None)
    absent = [] if importlib.util.find_spec(package) else [f"the Python package {package}"]
    if programs and not found:
        absent.append(f"the program {' or '.join(programs)}")
    if absent:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {' and '.join(absent)}")
    return found and Path(found).resolve()


@dataclass(frozen=True)
class Postgres:
    """A running server, whose time zone is five hours behind UTC.

    ``owner`` is a psycopg connection that may do anything. ``url`` is that of an account that needs
    ``password``, may read every table, and may write nothing, not even a temporary view.
    """

    owner: object
    port: int
    user = "reader"
    password = "s3cr3t:p@ss/w0rd"

    @property
    def url(self):
        account = f"{self.user}:{quote(self.password, safe='')}"
        return f"postgresql://{account}@127.0.0.1:{self.port}/postgres"


@contextmanager
def postgres():
    """Yield a new `Postgres`."""
    server = require("psycopg", "postgres")
    import psycopg

    port = _free_port()
    create = [server.with_name("initdb"), "-D", "data", "-U", "test", "-A", "trust", "-N"]
    create += ["-E", "UTF8", "--no-locale"]
    start = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
    start += ["-c", "timezone=America/Bogota"]

    def connect():
        address = {"host": "127.0.0.1", "port": port, "user": "test", "dbname": "postgres"}
        return psycopg.connect(**address, autocommit=True)

    with _folder() as folder:
        logins = Path(folder, "logins")
        logins.write_text("host all test 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n")
        start += ["-c", f"hba_file={logins}"]
        # After SIGTERM it would wait for any connection that Python has not yet collected.
        with _running(folder, create, start, connect, psycopg.Error, signal.SIGINT) as owner:
            owner.execute(
                f"CREATE ROLE {Postgres.user} LOGIN PASSWORD '{Postgres.password}' "
                "IN ROLE pg_read_all_data;"
                f"ALTER ROLE {Postgres.user} SET default_transaction_read_only = on;"
                "REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC;"
                "REVOKE CREATE ON SCHEMA public FROM PUBLIC"
            )
            yield Postgres(owner, port)


@contextmanager
def spark():
    """Yield a session with two executors, each a process, whose zone is five hours behind UTC."""
    require("pyspark", "java")
    from pyspark.sql import SparkSession

    variables = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
    variables["PYSPARK_PYTHON"] = sys.executable
    # Queries this short end before Java's optimising compiler would pay.
    java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    with tempfile.TemporaryDirectory(prefix="corrviz-", ignore_cleanup_errors=True) as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": java,
            "spark.executor.extraJavaOptions": java,
            "spark.master.rest.enabled": "false",
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
            "spark.sql.session.timeZone": "America/Bogota",
            "spark.sql.shuffle.partitions": "2",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with mock.patch.dict(os.environ, variables):
            session = builder.getOrCreate()
        try:
            yield session
        finally:
            session.stop()


@contextmanager
def mysql():
    """Yield a connection whose time zone is five hours behind UTC."""
    server = require("pymysql", "mysqld", "mariadbd")
    import pymysql

    port = _free_port()

    def connect():
        return pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True)

    with _folder() as folder:
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        if server.name == "mariadbd":
            create = [server.parents[1] / "bin" / "mariadb-install-db", *shared, "--skip-test-db"]
            create += ["--auth-root-authentication-method=normal", "--skip-name-resolve"]
        else:
            create = [server, *shared, "--initialize-insecure"]
        start = [server, *shared, "--bind-address=127.0.0.1", f"--port={port}"]
        start += [f"--socket={folder}/socket", "--loose-mysqlx=OFF", "--default-time-zone=-05:00"]
        with _running(folder, create, start, connect, pymysql.Error) as database:
            database.cursor().execute("CREATE DATABASE test CHARACTER SET utf8mb4")
            database.select_db("test")
            yield database


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="corrviz-") as folder:
        if USER:
            shutil.chown(folder, USER)
        yield folder


@contextmanager
def _running(folder, create, start, connect, not_ready, ending=signal.SIGTERM):
    log = Path(folder, "log")
    with log.open("w") as output:
        options = {"cwd": folder, "user": USER, "stdout": output, "stderr": output}
        assert subprocess.run(create, **options).returncode == 0, log.read_text()
        server = subprocess.Popen(start, **options)
    try:
        deadline, database = time.monotonic() + 120, None
        while database is None:
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            try:
                database = connect()
            except not_ready:
                time.sleep(0.2)
        with closing(database):
            yield database
    finally:
        server.send_signal(ending)
        server.wait(120)
