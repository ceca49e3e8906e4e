"""Real PostgreSQL and MySQL or MariaDB servers, on loopback and in a temporary folder.

The first ``postgres`` and ``mysqld`` on PATH are used, or else Debian's.
"""

import importlib.util
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from glob import glob
from pathlib import Path

import pytest

# The servers refuse to run as root.
USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def require(driver, *programs):
    """Return the first program found. Without it or the driver, skip; but in CI, fail."""
    debian = [*glob("/usr/lib/postgresql/*/bin"), "/usr/sbin"]
    path = os.pathsep.join([os.environ.get("PATH", ""), *debian])
    found = next(filter(None, (shutil.which(name, path=path) for name in programs)), None)
    if found and importlib.util.find_spec(driver):
        return Path(found).resolve()
    reason = f"needs the program {' or '.join(programs)}, and the Python package {driver}"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@contextmanager
def postgres():
    """Yield a connection whose time zone is five hours behind UTC."""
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

    with _folder() as folder, _running(folder, create, start, connect, psycopg.Error) as database:
        yield database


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
def _running(folder, create, start, connect, not_ready):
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
        server.terminate()
        server.wait(120)
