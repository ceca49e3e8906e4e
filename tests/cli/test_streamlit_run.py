"""Under both ways of starting it, no other Streamlit settings loosen the dashboard's guards."""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from corrviz.tables.samples import APP_ROOT
from tests.dashboard.server import serve

# Option -> (what a folder's or the home's config.toml says, what must hold).
SETTINGS = {
    "global.developmentMode": (True, False),
    "server.address": ("0.0.0.0", "127.0.0.1"),
    "server.allowedHosts": (["*"], ["127.0.0.1", "localhost"]),
    "server.baseUrlPath": ("other", ""),
    "server.sslCertFile": ("cert.pem", ""),
    "server.sslKeyFile": ("key.pem", ""),
    "server.enableCORS": (False, True),
    "server.corsAllowedOrigins": (["http://other.test"], []),
    "server.enableXsrfProtection": (False, True),
    "server.xsrfCookieSameSite": ("none", "lax"),
    "server.cookieSecret": ("known", ""),
    "server.enableAgentApi": (True, False),
    "server.enableStaticServing": (True, False),
    "browser.serverAddress": ("other.test", "127.0.0.1"),
    "browser.gatherUsageStats": (True, False),
    "client.allowedOrigins": (["http://other.test"], []),
    "theme.base": ("theme.toml", "light"),
}
# Either command, up to the point where it would start to listen.
UNTIL_IT_LISTENS = f"""
import json
from streamlit import get_option
from streamlit.web import bootstrap, cli

def show(*_):
    print(json.dumps({{name: get_option(name) for name in {list(SETTINGS)}}}))

bootstrap.run_asgi_app = bootstrap.run = show
"""
STARTS = {
    "streamlit": f"cli.main(['run', {str(APP_ROOT / 'app.py')!r}])",
    "corrviz": "import os; os.environ['STREAMLIT_SERVER_ENABLE_CORS'] = 'false'\n"
    "from corrviz.cli import main; main(['app', '--no-browser'])",
}
# A server that compiles nothing, and leaves a file where it would have looked up its own address.
NO_LOOK_UPS = """
from pathlib import Path
from streamlit import net_util
from corrviz.dashboard.shared import jobs
net_util.get_external_ip = net_util.get_internal_ip = Path("looked_up").touch
jobs.start_compiling = lambda: None
"""


def loosen(folder, names):
    (folder / ".streamlit").mkdir(parents=True)
    lines = [f"{name} = {json.dumps(SETTINGS[name][0])}" for name in names]
    (folder / ".streamlit" / "config.toml").write_text("\n".join(lines))


@pytest.mark.thorough
@pytest.mark.parametrize("start", STARTS)
def test_the_guards_outrank_the_settings_of_the_folder_and_the_home(tmp_path, start):
    home = tmp_path / "home"
    loosen(home, SETTINGS)
    loosen(tmp_path, SETTINGS)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STREAMLIT_")}
    ran = subprocess.run(
        [sys.executable, "-c", UNTIL_IT_LISTENS + STARTS[start]],
        cwd=tmp_path,
        env=environment | {"HOME": str(home), "USERPROFILE": str(home)},
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {name: held for name, (_, held) in SETTINGS.items()}


def handshake(address, **headers):
    """The status with which the server at `address` answers a request for its WebSocket."""
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with closing(HTTPConnection(address.removeprefix("http://"), timeout=120)) as connection:
        connection.request("GET", "/_stcore/stream", headers=upgrade | headers)
        return connection.getresponse().status


@pytest.mark.thorough
def test_only_its_own_pages_connect_and_a_refusal_looks_nothing_up(tmp_path):
    loosen(tmp_path, ["server.enableCORS", "server.enableXsrfProtection", "server.allowedHosts"])
    with serve(tmp_path, prelude=NO_LOOK_UPS) as address:
        assert handshake(address, Origin=address) == 101
        assert handshake(address, Origin="http://other.test") == 403
        assert not (tmp_path / "looked_up").exists()
        assert handshake(address, Origin="http://localhost:3000") == 403
        assert handshake(address, Origin="http://other.test", Host="other.test") == 403
