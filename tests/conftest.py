"""What holds for every test."""

import gc
import os
from itertools import groupby
from zlib import crc32

import pytest
from xdist.scheduler import LoadFileScheduling

from tests import servers

# The workers fill the cores, so a library's idle threads must not spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

MOST_CASES = 8  # of one test, beyond which the others are marked "thorough"
# A test that starts a browser, a dashboard or Spark is slow, whether or not it says so.
SLOW_FIXTURES = {"browser", "server", "spark"}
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
    quick = (item for item in items if not item.get_closest_marker("slow"))
    for _, cases in groupby(quick, lambda item: item.nodeid.partition("[")[0]):
        # By a hash, as evenly spaced ones could all share a parameter.
        for item in sorted(cases, key=lambda item: crc32(item.name.encode()))[MOST_CASES:]:
            item.add_marker(pytest.mark.thorough)


def pytest_collection_finish():
    gc.freeze()  # or every full collection goes through all the libraries and tests again


class Scheduler(LoadFileScheduling):
    """Give a worker whole files, but every test with "spark" in its id to one worker."""

    def _split_scope(self, nodeid):
        return "spark" if "spark" in nodeid.lower() else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return Scheduler(config, log)


@pytest.fixture(scope="session")
def postgres():
    """A `servers.Postgres`. Other tests use it too, so give tables names of their own."""
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def spark():
    """The one Spark session of the run."""
    if "spark" not in os.environ["PYTEST_CURRENT_TEST"].lower():
        pytest.fail('Put "spark" in the id of this test, or a second worker starts its own Spark.')
    with servers.spark() as session:
        yield session


def pytest_terminal_summary(terminalreporter, config):
    if "not thorough" in config.option.markexpr:
        terminalreporter.write_line('Slow and thorough tests were left out: -m "" runs all.')
