"""A real dashboard on a free loopback port, started as a user starts it."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def serve(folder, *arguments, prelude=""):
    """`prelude` is Python to run in the server first, such as a shorter time limit."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-c", f"{prelude}\nfrom corrviz.cli import main; main()"]
    command = [*launch, "app", *arguments, "--port", str(port), "--no-browser"]
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 120
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
