import gc
import threading
import time
import weakref

import pandas as pd

from corrviz.dashboard.shared import jobs, registry
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import LoadedFile, Workspace
from corrviz.errors import CorrvizError


def until_stopped(job):
    while not job.report("working", 0.5, partial="so far"):
        time.sleep(0.005)
    return "best so far"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def loaded(data=b""):
    workspace = Workspace()
    workspace.load(LoadedFile("t.csv", data, pd.DataFrame({"a": [0, 1], "y": [0, 1]})), target="y")
    return workspace


def test_stop_keeps_the_best_so_far():
    job = Job(until_stopped, searches=False)
    eventually(lambda: job.partial)
    assert (job.running, job.text, job.fraction, job.partial) == (True, "working", 0.5, "so far")
    job.stop(wait=30)
    assert (job.running, job.result, job.error) == (False, "best so far", None)


def test_errors_become_messages():
    def mistake(job):
        raise CorrvizError("Choose another column.")

    first, second = Job(mistake, searches=False), Job(lambda job: 1 / 0, searches=False)
    assert first.wait(30) and second.wait(30)
    assert str(first.error) == "Choose another column."
    assert "ZeroDivisionError" in str(second.error)


def test_jobs_past_the_cap_wait_their_turn_and_can_be_stopped_meanwhile():
    running = [Job(until_stopped, searches=False) for _ in range(jobs.MAX_RUNNING)]
    eventually(lambda: all(job.partial for job in running))
    late, given_up = (Job(lambda job: "ran", searches=False) for _ in range(2))
    eventually(lambda: late.text == given_up.text == jobs.QUEUED)
    given_up.stop(wait=30)
    assert late.running and not given_up.running and given_up.result is None
    for job in running:
        job.stop(wait=30)
    assert late.wait(30) and late.result == "ran"


def test_a_search_says_that_it_waits_for_the_compile(monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(jobs, "_compiled", compiled)
    monkeypatch.setattr(jobs, "start_compiling", lambda: None)
    job = Job(lambda job: "ran")
    eventually(lambda: job.text == jobs.COMPILING)
    compiled.set()
    assert job.wait(30) and job.result == "ran"


def test_abandoned_jobs_are_stopped_then_freed():
    kept, workspace = registry.Registry(), loaded()
    job = workspace.start("search", until_stopped, searches=False)
    id, table = workspace.id, weakref.ref(workspace.table)
    kept.enter(workspace)
    kept.enter(workspace)
    del workspace

    kept.leave(id)
    kept.sweep(time.monotonic() + 10 * registry.FREE_AFTER)
    assert not job.stopping, "a second tab is still open"
    kept.leave(id)
    kept.sweep(time.monotonic() + registry.STOP_AFTER / 2)
    assert not job.stopping, "this may be a reload"
    kept.sweep(time.monotonic() + registry.STOP_AFTER)
    assert job.stopping and job.wait(30) and kept.find(id) is not None
    kept.sweep(time.monotonic() + registry.FREE_AFTER)
    gc.collect()
    assert kept.find(id) is None and table() is None


def test_only_the_latest_abandoned_tables_are_kept():
    kept, workspaces = registry.Registry(), [loaded() for _ in range(registry.MAX_LEFT + 2)]
    for workspace in workspaces:
        kept.enter(workspace)
        kept.leave(workspace.id)
    kept.sweep(time.monotonic() + registry.STOP_AFTER)
    assert [w for w in workspaces if kept.find(w.id)] == workspaces[2:]


def test_a_new_job_or_table_stops_the_one_it_replaces():
    workspace = loaded()
    first = workspace.start("search", until_stopped, searches=False)
    second = workspace.start("search", until_stopped, searches=False)
    lab = workspace.start("lab", until_stopped, searches=False, uses_table=False)
    assert first.stopping and not second.stopping
    workspace.load(loaded(b"another file").source, target="y")
    assert second.stopping and workspace.is_stale(second)
    assert not lab.stopping and not workspace.is_stale(lab)
    lab.stop(wait=30)
