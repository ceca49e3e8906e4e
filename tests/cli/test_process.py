"""What only a real process shows: imports, signals, terminals, pipes and the launcher."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time

import click
import pytest

import corrviz
from corrviz.cli.terminal import Bar, announcing_compile
from corrviz.dashboard import launch

COMMAND = [sys.executable, "-m", "corrviz"]
ROOT = os.path.dirname(os.path.dirname(corrviz.__file__))
posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and /dev/stdin")


def imported_by(*arguments, **settings):
    command = [sys.executable, "-X", "importtime", "-m", "corrviz", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **settings)
    assert result.returncode == 0, result.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_loads_nothing_heavy():
    loaded = imported_by("--help")
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "rich", "streamlit"}


@posix
def test_a_piped_table_is_searched_and_exported_without_needless_imports(customers, tmp_path):
    options = ["--target", "churn", "--top", "1", "--output", str(tmp_path / "out.csv")]
    loaded = imported_by("search", "/dev/stdin", *options, input=customers.to_csv(index=False))
    assert "numba" in loaded
    assert not loaded & {"streamlit", "plotly", "sklearn", "sqlglot", "jinja2", "distributed"}
    assert corrviz.read_table(tmp_path / "out.csv").shape == (300, 6)


@posix
def test_files_are_written_though_nobody_reads_the_table(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    options = ["--sample", "spect", "--max-order", "1", "--save", str(tmp_path / "f.json")]
    ended = subprocess.run(
        [*COMMAND, "search", *options], stdout=writer, stderr=subprocess.PIPE, cwd=ROOT
    )
    os.close(writer)
    assert b"Error" not in ended.stderr
    assert len(corrviz.load_features(tmp_path / "f.json")) > 0


@posix
def test_ctrl_c_ends_an_endless_search_with_the_best_so_far(tmp_path):
    import pty

    screen, terminal = pty.openpty()
    endless = ["--sample", "planted_or", "--budget", "none", "--selection", "distinct", "--json"]
    process = subprocess.Popen(
        [*COMMAND, "search", *endless, "--save", str(tmp_path / "f.json")],
        stdout=subprocess.PIPE,
        stderr=terminal,
        cwd=ROOT,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "120"},
    )
    os.close(terminal)
    try:
        drawn, deadline = b"", time.monotonic() + 180
        while not any(b"best 0.%d" % digit in drawn for digit in range(1, 10)):
            assert time.monotonic() < deadline, drawn[-2000:]
            if select.select([screen], [], [], 1)[0]:
                drawn += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        threading.Thread(target=drain, args=(os.dup(screen),), daemon=True).start()
        printed = json.loads(process.communicate(timeout=120)[0])
    finally:
        process.kill()
        os.close(screen)
    assert process.returncode == 130
    assert printed["stopped"] and not printed["exact"]
    assert len(corrviz.load_features(tmp_path / "f.json")) == len(printed["findings"]) > 0


def drain(descriptor):
    """Keep reading, since a process blocks on a terminal that is full."""
    try:
        while os.read(descriptor, 4096):
            pass
    except OSError:
        pass
    finally:
        os.close(descriptor)


def test_a_compile_is_announced_once_and_a_compiled_kernel_is_not(capsys):
    import numba

    kernel = numba.njit(lambda x: x + 1)
    with Bar("") as bar, announcing_compile(bar):
        kernel(1), kernel(1.0)
    assert capsys.readouterr().err.count("Compiling") == 1
    with Bar("") as bar, announcing_compile(bar):
        kernel(2)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("browse", [True, False])
def test_the_app_is_announced_once_it_listens_on_a_free_port(run, customers, monkeypatch, browse):
    opened, seen = [], {}
    before = set(threading.enumerate())

    def streamlit(arguments, standalone_mode):
        seen.update(flag.removeprefix("--").split("=") for flag in arguments[2:])
        seen["script"], seen["launch"] = arguments[1], launch.current
        seen["inherited"] = str(os.environ)
        assert opened == []
        with socket.create_server(("127.0.0.1", int(seen["server.port"]))):
            for thread in set(threading.enumerate()) - before:
                thread.join(10)
        raise click.Abort

    monkeypatch.setattr("streamlit.web.cli.main", streamlit)
    monkeypatch.setattr("webbrowser.open", opened.append)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        taken = busy.getsockname()[1]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            free = probe.getsockname()[1]
        monkeypatch.setattr(sys.modules["corrviz.cli.app"], "USUAL_PORTS", [taken, free])
        result = run("app", "customers.csv", *([] if browse else ["--no-browser"]), status=130)
    key, address = seen["launch"].key, f"http://127.0.0.1:{free}/?key="
    assert len(key) >= 32 and address + key in result.stderr
    assert opened == [address + ticket for ticket in seen["launch"].tickets]
    assert len(opened) == browse and key not in str(opened) + seen["inherited"]
    assert "customers.csv" not in seen["inherited"] and not launch.current.key
    assert os.path.isfile(seen["script"])
    assert seen["launch"].source == os.path.abspath("customers.csv")
