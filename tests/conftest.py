"""What holds for every test."""

import pytest

# A test that starts a browser or a dashboard is slow, whether or not it says so.
SLOW_FIXTURES = {"browser", "server"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
