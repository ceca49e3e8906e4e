"""`corrviz app`: serve the dashboard to this machine only."""

import os
import socket
import threading
import time
from pathlib import Path

import click

from corrviz.cli.common import require_file
from corrviz.cli.terminal import note
from corrviz.errors import CorrvizError

HOST = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
FILE_VARIABLE = "CORRVIZ_APP_FILE"

# Left to itself, Streamlit listens on every interface, reports usage and asks for an e-mail.
SETTINGS = {
    "server.address": HOST,
    "server.headless": "true",
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 1024,  # megabytes; an upload is held in memory
    # A full collection after every poll holds the GIL long enough to starve background jobs.
    "runner.postScriptGC": "false",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": "true",
    "theme.light.primaryColor": "#007A5A",
    "theme.dark.primaryColor": "#12A37C",
}


@click.command()
@click.argument("file", required=False)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="Port to listen on.  [default: the first free one from 8501]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def app(file: str | None, port: int | None, no_browser: bool) -> None:
    """Open the dashboard, with FILE loaded if one is given."""
    if file is not None:
        require_file(file)
        os.environ[FILE_VARIABLE] = str(Path(file).absolute())
    port = _free_port(port)

    from streamlit.web.cli import main as streamlit

    from corrviz.tables.samples import APP_ROOT

    threading.Thread(target=_announce, args=(port, not no_browser), daemon=True).start()
    flags = [f"--{name}={value}" for name, value in {**SETTINGS, "server.port": port}.items()]
    # A web page must not reach the dashboard by pointing a name of its own at this address.
    flags += [f"--server.allowedHosts={name}" for name in (HOST, "localhost")]
    try:
        streamlit(["run", str(APP_ROOT / "app.py"), *flags], standalone_mode=False)
    except click.Abort:  # Ctrl-C, as Streamlit's own command reports it
        raise KeyboardInterrupt from None


def _free_port(wanted: int | None) -> int:
    for port in USUAL_PORTS if wanted is None else [wanted]:
        try:
            socket.create_server((HOST, port)).close()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else str(error)
        else:
            return port
    raise CorrvizError(f"Cannot listen on port {port}: {reason}. Choose another with --port.")


def _announce(port: int, browse: bool) -> None:
    """Wait until the server answers, then print its address and open it."""
    import webbrowser

    while True:
        try:
            socket.create_connection((HOST, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    address = f"http://{HOST}:{port}"
    note(f"The dashboard is at {address}  (Ctrl-C stops it)")
    if browse:
        webbrowser.open(address)
