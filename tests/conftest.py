"""What holds for every test."""

import pytest

# A test that starts a browser or a dashboard is slow, whether or not it says so.
SLOW_FIXTURES = {"browser", "server"}
# Each of these takes a quarter of a minute or more, for what other files check in less depth.
SLOW_FILES = {
    "cli/test_process.py",
    "dashboard/test_mistakes_cost_nothing.py",
    "dashboard/test_sessions.py",
    "discovery/test_trust.py",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        file = f"{item.path.parent.name}/{item.path.name}"
        if file in SLOW_FILES or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
