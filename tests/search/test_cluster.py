"""A real Dask cluster on loopback gives the single-machine answer, even when a worker dies."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import joblib
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from corrviz import CorrvizError, discover
from corrviz.learners import FormulaClassifier
from corrviz.search import search, workers
from tests.discovery.tables import coins
from tests.rules.test_search import PLANTED, task_for

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as local, local.get_client() as client:
        yield client


def noise():
    table, random = coins(2000, 40)
    return table.assign(y=random.normal(size=2000))


@pytest.mark.thorough
def test_shuffles_run_under_joblibs_dask_backend(client):
    options = {"permutations": 6, "budget": 1e7}
    alone = discover(noise(), "y", **options)
    with client.as_current(), joblib.parallel_config(backend="dask"):
        spread = discover(noise(), "y", **options)
        processes = set(workers.run_each(lambda _: os.getpid(), range(4), n_jobs=1))
    assert os.getpid() not in processes
    assert spread.chance_level == alone.chance_level
    pd.testing.assert_frame_equal(spread.to_frame(), alone.to_frame(), check_exact=True)


def test_scans_of_checklists_are_the_same_on_a_cluster(client):
    task = task_for(PLANTED["three ANDs"][2], types=("m_of_n",), max_order=3)
    alone = search(task, budget=None)
    with workers.cluster(client.scheduler.address):
        assert search(task, budget=None) == alone
        assert alone.work > 1e8  # so there were several shards to send


@pytest.mark.slow
def test_folds_that_fill_every_worker_search_where_they_are(client):
    X, random = coins(300, 8)
    y = X.iloc[:, 0] ^ X.iloc[:, 1] ^ (random.random(300) < 0.1)
    model = FormulaClassifier(max_terms=1, max_order=2)
    alone = cross_val_score(model, X, y, cv=2)
    client.wait_for_workers(2, timeout=60)  # with one, joblib would run everything here
    with client.as_current(), joblib.parallel_config(backend="dask"):
        # First by a route that fails, and does not hang, if the work leaves its worker.
        stays = joblib.delayed(lambda: workers._active_client() is None)
        assert joblib.Parallel(2)([stays(), stays()]) == [True, True]
        assert cross_val_score(model, X, y, cv=2, n_jobs=-1).tolist() == alone.tolist()


def test_an_error_in_the_work_itself_comes_back_as_it_is(client):
    with workers.cluster(client.scheduler.address), pytest.raises(FileNotFoundError):
        list(workers.run_each(os.stat, ["no such file"] * 2, n_jobs=1))


# The last to use `client`: on a busy machine the cluster gives up on the worker that restarts.
@pytest.mark.thorough
def test_killing_a_worker_mid_search_changes_nothing(client):
    options = {"selection": "distinct", "types": ["and", "xor"], "budget": 4e9}
    alone, killed = discover(noise(), "y", n_jobs=1, **options), []

    def kill_one(update):
        # Only a worker that has been given the bits and has run shards is worth killing.
        if not killed and len(client.cluster.scheduler.task_prefixes) > 1:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)
            killed.append(update.nodes)

    with workers.cluster(client.scheduler.address):
        spread = discover(noise(), "y", progress=kill_one, **options)
    assert killed and killed[1] < spread.nodes == alone.nodes
    pd.testing.assert_frame_equal(spread.to_frame(), alone.to_frame(), check_exact=True)


@contextmanager
def dask_process(prelude, make):
    """Run a scheduler or a worker of our own on loopback, after `prelude`; yield its address."""
    script = (
        f"import asyncio, sys, distributed\n{prelude}\n"
        "async def main():\n"
        "    local = dict(host='127.0.0.1', dashboard_address='127.0.0.1:0')\n"
        f"    async with distributed.{make}, **local) as node:\n"
        "        print(node.address, flush=True)\n"
        "        await node.finished()\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as node:
        try:
            yield node.stdout.readline().strip()
        finally:
            node.kill()


@pytest.mark.slow
@pytest.mark.parametrize("odd_one", ["scheduler", "worker"])
def test_a_missing_or_different_corrviz_is_named(tmp_path, odd_one):
    (tmp_path / "corrviz").mkdir()
    (tmp_path / "corrviz" / "__init__.py").write_text("")
    missing, different = "sys.modules['corrviz'] = None", f"sys.path.insert(0, {str(tmp_path)!r})"
    words = {"scheduler": "scheduler does not have", "worker": "worker at .* another version"}
    with (
        dask_process(missing * (odd_one == "scheduler"), "Scheduler(port=0") as address,
        dask_process(different * (odd_one == "worker"), f"Worker({address!r}, nthreads=1"),
        workers.cluster(address),
        pytest.raises(CorrvizError, match=words[odd_one]),
    ):
        list(workers.run_each(abs, [1, 2], n_jobs=1))


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["scheduler", "worker"])
def test_losing_the_scheduler_or_the_last_worker_is_named(monkeypatch, victim):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 3)
    words = {"scheduler": "scheduler was lost", "worker": "keeps losing its workers"}
    # The scheduler gives up on a task at the first death, as it does by default at the fourth.
    strict = "import dask; dask.config.set({'distributed.scheduler.allowed-failures': 0})"
    with (
        dask_process(strict, "Scheduler(port=0") as address,
        dask_process("", f"Worker({address!r}, nthreads=1"),
        pytest.raises(CorrvizError, match=words[victim]),
        workers.cluster(address),
    ):
        client = distributed.get_client()
        [worker] = client.run(os.getpid).values()
        pid = worker if victim == "worker" else client.run_on_scheduler(os.getpid)
        for _ in workers.run_each(time.sleep, [0, 20, 20], n_jobs=1):
            os.kill(pid, signal.SIGKILL)


@pytest.mark.thorough
def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(CorrvizError, match=f"answers at {address}"), workers.cluster(address):
            pass
