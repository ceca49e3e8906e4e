"""`streamlit run app.py` is as private as `corrviz app`."""

import os
import subprocess
import sys

from corrviz.tables.samples import APP_ROOT

# Streamlit's own command, from another folder, up to the point where it would start to listen.
PROGRAM = """
import sys
from streamlit import get_option
from streamlit.web import bootstrap, cli

names = "server.address", "server.allowedHosts", "browser.gatherUsageStats"
bootstrap.run_asgi_app = bootstrap.run = lambda *_: print(*map(get_option, names))
cli.main(["run", sys.argv[1]])
"""


def test_it_keeps_to_this_machine_and_sends_no_statistics(tmp_path):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STREAMLIT_")}
    command = [sys.executable, "-c", PROGRAM, APP_ROOT / "app.py"]
    ran = subprocess.run(
        command,
        cwd=tmp_path,
        env=environment,
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.stdout.strip() == "127.0.0.1 ['127.0.0.1', 'localhost'] False", ran.stderr
