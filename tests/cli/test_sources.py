"""The commands on folders, large files and databases, and passwords that stay private."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from corrviz import FeatureSet, col, load_analysis, read_table
from corrviz.export import applying, repeat
from corrviz.files import memory
from corrviz.tables import scan
from tests import servers
from tests.tables.test_databases import MALFORMED

QUICK = ["--target", "churn", "--top", "1", "--max-order", "2", "--json"]
NOWHERE = "postgres://me:Zq9x@127.0.0.1/shop"  # each use is refused before any connection


def first(result):
    [found] = json.loads(result.stdout)["findings"]
    return found["formula"], found["score"]


@pytest.fixture
def parts(customers):
    os.mkdir("parts")
    for at in range(3):
        customers[at * 100 : at * 100 + 100].to_csv(f"parts/{at}.csv.gz", index=False)


def repeated(analysis):
    source = (found := load_analysis(analysis)).source
    arguments = source.name, found.target, vars(found.options), source.reading
    return shlex.split(repeat.command_line(*arguments))[1:], repeat.python_call(*arguments)


@pytest.mark.thorough
@pytest.mark.parametrize("source", ["parts", "parts/*.gz", "customers.csv"])
def test_each_source_gives_what_the_file_in_memory_gives(source, run, parts, monkeypatch):
    expected = first(run("search", "customers.csv", *QUICK, "--output", "held.csv"))
    monkeypatch.setattr(scan, "_SURE_TO_FIT", 0)
    monkeypatch.setattr(scan, "memory_bytes", lambda: 1000)
    files = ["--output", "out.csv", "--save-analysis", "a.json"]
    assert first(run("search", source, *QUICK, *files)) == expected
    assert Path("out.csv").read_bytes() == Path("held.csv").read_bytes()
    assert first(run("assess", "a.json", source, "--json")) == expected
    command, code = repeated("a.json")
    assert first(run(*command, "--json")) == expected
    exec(code, names := {})
    assert str(names["found"][0].formula) == expected[0]


def test_a_pattern_that_the_shell_expanded_is_explained(run, parts):
    said = run("search", "parts/0.csv.gz", "parts/1.csv.gz", *QUICK, status=2).stderr
    assert "quote a pattern" in said
    assert "pattern" not in run("search", "customers.csv", "churn", status=2).stderr


@pytest.mark.thorough
def test_a_query_that_fails_on_a_late_row_says_why(run, postgres):
    servers.require("ibis")
    query = "SELECT n % 2 AS y, 1 / (n - 900) AS x FROM generate_series(1, 1000) AS n"
    said = run("search", postgres.url, "--query", query, "--target", "y", status=2).stderr
    assert "division by zero" in said


def test_commands_that_need_all_rows_say_so(run, parts, monkeypatch):
    gather = ["--by", "zip", "--item", "plan", "--output", "out.csv"]
    assert "must be one file that fits" in run("gather", "parts", *gather, status=2).stderr
    evaluate = ["evaluate", "parts", "--target", "churn", "--folds", "2", "--baselines", "none"]
    assert json.loads(run(*evaluate, "--max-terms", "1", "--json").stdout)["rows"] == 300
    monkeypatch.setattr(memory, "memory_bytes", lambda: 1000)
    assert "300 rows, too many for `corrviz evaluate`" in run(*evaluate, status=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        *(["search", url, "--target", "y"] for url in MALFORMED),
        [NOWHERE],
        [f"--url={NOWHERE}"],
        ["search", "customers.csv", NOWHERE],
        ["search", "customers.csv", "postgres://me:Zq9x\\'\n@127.0.0.1/shop"],
        ["search", "customers.csv", f"--top={NOWHERE}"],
        ["search", "customers.csv", "--target", NOWHERE],
        ["search", "customers.csv", "--target", "churn", "--exclude", NOWHERE],
        ["search", "customers.csv", "--target", "churn", "--within", NOWHERE],
        ["search", "customers.csv", "--target", "churn", "--output", NOWHERE],
        ["search", "--sample", NOWHERE],
        ["apply", NOWHERE, "customers.csv", "--output", "out.csv"],
        ["assess", NOWHERE, "customers.csv"],
        ["show", NOWHERE],
        ["gather", NOWHERE, "--by", "a", "--item", "b", "--output", "out.csv"],
        ["gather", "customers.csv", "--outcomes", NOWHERE, "--output", "out.csv"],
        ["app", "--port", NOWHERE],
    ],
    ids=" ".join,
)
def test_no_mistake_repeats_a_password(command, run, customers):
    said = run(*command, status=2).output.lower()
    assert "error" in said and "zq9x" not in said and "kv7w" not in said


@pytest.mark.thorough
def test_nothing_that_is_made_from_postgres_holds_its_password(
    run, customers, postgres, monkeypatch
):
    servers.require("ibis")
    postgres.owner.execute(
        "CREATE TABLE cli_customers (age int, plan text, zip text, spend numeric, churn text)"
    )
    with postgres.owner.cursor().copy("COPY cli_customers FROM STDIN (FORMAT csv)") as copy:
        long = customers.replace({"spend": {"9.90": "12345678901234567890.25"}})
        copy.write(long.to_csv(index=False, header=False))
    expected = first(run("search", "customers.csv", *QUICK))
    source = [postgres.url, "--query", "SELECT * FROM cli_customers"]
    files = ["--save", "f.json", "--save-analysis", "a.json", "--report", "r.html"]
    results = [
        run("search", *source, *QUICK, *files, "--output", "out.csv"),
        run("assess", "f.json", *source, "--json", "--report", "again.html"),
        run("apply", "f.json", postgres.url, "--table", "cli_customers", "--output", "out.parquet"),
    ]
    assert first(results[0]) == first(results[1]) == expected
    assert read_table("out.csv", as_text=True)["spend"].tolist() == long["spend"].tolist()
    command, code = repeated("a.json")
    made = [path.read_bytes().decode("latin-1") for path in Path().iterdir()]
    for text in (*(it.output for it in results), *made, *command, code):
        assert "s3cr3t" not in text and "w0rd" not in text
    assert "PGPASSWORD" in run(*command, status=2).stderr
    assert "PGPASSWORD" in Path("r.html").read_text("utf-8")
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    assert first(run(*command, "--json")) == expected


@pytest.mark.slow
def test_a_server_that_dies_in_mid_stream_leaves_no_output(run, monkeypatch):
    servers.require("ibis")
    FeatureSet({"high": col("n") > 5}).save("f.json")
    with servers.postgres() as own:
        [(backend,)] = own.owner.execute("SELECT pg_backend_pid()")
        server, write = psutil.Process(backend).parent(), applying.TableWriter.write

        def write_then_kill(*arguments):
            write(*arguments)
            assert any(name.endswith(".tmp") for name in os.listdir())
            for process in (server, *server.children()):
                process.kill()

        monkeypatch.setattr(applying.TableWriter, "write", write_then_kill)
        query = ["--query", "SELECT n FROM generate_series(1, 900000) AS n"]
        said = run("apply", "f.json", own.url, *query, "--output", "out.parquet", status=2).output
    assert "connection was lost" in said and "s3cr3t" not in said and "Traceback" not in said
    assert os.listdir() == ["f.json"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(
    ("command", "kind", "ending"),
    [
        ("apply f.json db --output out.csv", "duckdb", signal.SIGINT),
        ("apply f.json db --output out.csv", "sqlite", signal.SIGINT),
        ("apply f.json db --output out.csv", "duckdb", signal.SIGTERM),
        ("assess f.json db --target y", "duckdb", signal.SIGINT),
        ("assess f.json db --target y", "sqlite", signal.SIGINT),
        ("search db --target y", "duckdb", signal.SIGINT),
    ],
)
def test_a_signal_ends_an_endless_query_and_leaves_nothing(command, kind, ending, tmp_path):
    servers.require("ibis")
    own = {"duckdb": "duckdb", "sqlite": "sqlite3"}[kind]
    pytest.importorskip(own).connect(tmp_path / "db").execute("CREATE TABLE t (a INT)").close()
    FeatureSet({"high": col("n") > 5}).save(tmp_path / "f.json")
    (scratch := tmp_path / "scratch").mkdir()
    query = (
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "
        "SELECT n, n % 2 AS y FROM r WHERE n < 3"
    )
    # Says when the query is about to start. A test run in the background ignores Ctrl-C.
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "import corrviz.api, corrviz.cli as cli, corrviz.lazy as lazy\n"
        "made = lazy.LazyTable.__init__\n"
        "lazy.LazyTable.__init__ = lambda *it: made(*it) or print(flush=True)\n"
        "cli.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, *command.split(), "--query", query],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(ending)
            said = process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert (process.returncode, b"Traceback" in said) == (128 + ending, False), said
    assert {it.name for it in tmp_path.rglob("*")} == {"db", "f.json", "scratch"}
