"""Run by check_wheel.sh, in an empty folder, with the Python that corrviz was installed into."""

import csv
import json
import shlex
import shutil
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("corrviz"))


def corrviz(*arguments):
    return subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.PIPE).stdout


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def check_files():
    from corrviz.tables.samples import APP_ROOT, SAMPLES

    assert APP_ROOT.is_relative_to(Path(sys.prefix).resolve()), APP_ROOT
    assert all(sample.path.is_file() for sample in SAMPLES.values() if sample.path)
    assert (APP_ROOT / ".streamlit" / "config.toml").is_file()


def check_search():
    files = ["--save", "features.json", "--report", "report.html"]
    found = json.loads(corrviz("search", "--sample", "spect", "--max-order", "3", "--json", *files))
    first = found["findings"][0]
    assert first["p_adjusted"] < 0.05, first
    assert first["columns"][0] in Path("report.html").read_text(encoding="utf-8")
    corrviz("samples", "spect", "--output", "spect.csv")
    corrviz("apply", "features.json", "spect.csv", "--output", "out.csv")
    with open("out.csv", newline="") as file:
        assert sum(int(row[first["name"]]) for row in csv.DictReader(file)) == first["n_true"]
    print(f"search, report and apply work: {first['formula']}")


def check_readme():
    """Run the README's own search, on a copy of its table."""
    from corrviz.tables.samples import APP_ROOT

    shutil.copytree(APP_ROOT / "sample_data", "sample_data")
    readme = Path("README.md").read_text(encoding="utf-8").replace("\\\n", " ")
    [command] = [line for line in readme.splitlines() if line.startswith("corrviz search")]
    printed = corrviz(*shlex.split(command)[1:])
    with open("with_features.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert b"international_plan" in printed and len(rows) == 5000, printed
    assert sum(int(row["feature_1"]) for row in rows) == 1184
    print("the README's search works")


def check_app():
    from streamlit.proto.BackMsg_pb2 import BackMsg
    from websockets.sync.client import connect

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([COMMAND, "app", "spect.csv", "--port", str(port), "--no-browser"])
    try:
        deadline = time.monotonic() + 120
        while True:
            assert server.poll() is None and time.monotonic() < deadline, "the app did not start"
            try:
                if get(port, "/_stcore/health")[0] == 200:
                    break
            except ConnectionError:
                pass
            time.sleep(0.1)
        assert get(port, "/search")[0] == 200
        # The HTML is only a shell. Pages are run, and their contents sent, over this socket.
        address = f"ws://127.0.0.1:{port}/_stcore/stream"
        with connect(address, subprotocols=["streamlit"], proxy=None, max_size=None) as stream:
            stream.send(BackMsg(rerun_script={"query_string": ""}).SerializeToString())
            page = read_page(stream)
        assert "OVERALL" in page and "DIAGNOSIS" in page, page[:2000]
        print("the dashboard starts, and shows the file that it was given")
    finally:
        server.kill()
        server.wait()


def read_page(stream):
    from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

    parts = []
    while True:
        message = ForwardMsg.FromString(stream.recv(timeout=120))
        element = message.delta.new_element
        assert not element.HasField("exception"), element
        parts.append(str(element))
        is_last = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if message.HasField("script_finished") and is_last:
            return "".join(parts)


if __name__ == "__main__":
    check_files()
    check_search()
    check_readme()
    check_app()
