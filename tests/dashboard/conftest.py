"""Fixtures: `visit` and `visitor` drive AppTest; `server` and `page` drive a real browser."""

import functools
import os
import shutil

import pytest
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.pages_manager import PagesManager
from streamlit.runtime.scriptrunner.script_cache import ScriptCache

from tests.dashboard.server import serve
from tests.dashboard.visitor import Visitor

_bytecode = functools.cache(ScriptCache().get_bytecode)


@pytest.fixture
def visit(monkeypatch):
    """Call it for each new user, or with an id for a reload."""
    downloads, visitors = {}, []
    add_deferred = MediaFileManager.add_deferred

    # AppTest cannot fetch a download that is built on click, so note what would build it.
    def note(self, build, *args, element_id="", **kwargs):
        downloads[element_id] = build
        return add_deferred(self, build, *args, element_id=element_id, **kwargs)

    def arrive(id=None):
        visitors.append(Visitor(downloads, id))
        return visitors[-1]

    monkeypatch.setattr(MediaFileManager, "add_deferred", note)
    # As st.App does on a server. Otherwise AppTest skips app.py on every run but the first.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # A server does these once; AppTest would for each visitor, and on each run.
    monkeypatch.setattr(
        BidiComponentManager, "discover_and_register_components", lambda *_, **__: 0
    )
    monkeypatch.setattr(ScriptCache, "get_bytecode", lambda _, path: _bytecode(path))
    yield arrive
    for visitor in visitors:
        for job in list(visitor.workspace.jobs.values()):
            job.stop(wait=30)


@pytest.fixture
def visitor(visit):
    return visit()


@pytest.fixture(scope="module")
def browser():
    """Per module, because Playwright's event loop would get in the way of other tests' loops."""
    chromium = shutil.which("chromium")
    if chromium is None:
        reason = "chromium is not on PATH (on Debian: apt-get install chromium)"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a running dashboard."""
    with serve(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def page(browser):
    """A laptop-sized tab with a profile of its own."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
