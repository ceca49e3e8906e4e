"""`corrviz app`: serve the dashboard to this machine only."""

import os
import socket
import threading
import time
from pathlib import Path
from typing import Any

import click

from corrviz.cli.common import files_of
from corrviz.cli.flags import source_options
from corrviz.cli.terminal import note
from corrviz.dashboard.launch import Launch, new_key, serving
from corrviz.errors import CorrvizError
from corrviz.files.address import scheme_of

HOST = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


@click.command()
@click.argument("file", required=False)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="Port to listen on.  [default: the first free one from 8501]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@source_options
def app(file: str | None, port: int | None, no_browser: bool, reading: dict[str, Any]) -> None:
    """Open the dashboard, with FILE loaded if one is given.

    FILE may also be a folder, a pattern in quotes, or a database's URL, of any size. The key in
    the printed address lets a browser open further paths and databases, so keep it to yourself.
    """
    if file is not None:
        files_of(file)
        file = file if scheme_of(file) else str(Path(file).expanduser().absolute())
    elif reading:
        raise CorrvizError(f"Give the FILE that --{next(iter(reading))} applies to.")
    port, launch = _free_port(port), Launch(file, reading, new_key())

    from streamlit.web.cli import main as streamlit

    from corrviz.tables.samples import APP_ROOT

    threading.Thread(target=_announce, args=(launch, port, not no_browser), daemon=True).start()
    # The other settings are in .streamlit/config.toml, which these variables would outrank.
    for name in [name for name in os.environ if name.startswith("STREAMLIT_")]:
        del os.environ[name]
    flags = [f"--server.port={port}", "--server.headless=true", "--logger.hideWelcomeMessage=true"]
    try:
        with serving(launch):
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


def _announce(launch: Launch, port: int, browse: bool) -> None:
    """Wait until the server answers, then print its address and open it."""
    import webbrowser

    while True:
        try:
            socket.create_connection((HOST, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    address = f"http://{HOST}:{port}/?key="
    note(f"The dashboard is at {address}{launch.key}  (Ctrl-C stops it)")
    if browse:  # anyone can see a browser's command in the list of processes
        webbrowser.open(address + launch.new_ticket())
