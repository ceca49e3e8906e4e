"""Work on a table that is not in memory: started by itself, shown with Stop, and kept once done."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from corrviz.dashboard.search.searching import JOB as SEARCH
from corrviz.dashboard.shared import answers, state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import SAMPLING, LoadedFile, Workspace
from corrviz.discovery.progress import Progress
from corrviz.options import Options

T = TypeVar("T")
Reporter = Callable[[Progress], None] | None

_PATIENCE = 0.3  # seconds for which a page waits, so that a quick query shows no progress


def result(
    name: str, key: object, work: Callable[[Job], T], choices: answers.Choices | None = None
) -> T | None:
    """Return what `work` gave, running it again only when `key` changes.

    Until then return None, and show its progress, or why it ended and a way to try again. A
    question that it raises is answered in `choices`.
    """
    workspace = state.current()
    job = workspace.jobs.get(name)
    if job is None or job.settings != key:
        job = workspace.start(name, work, settings=key, searches=False)
        job.wait(_PATIENCE)
    if job.running:
        widgets.watch(name, job)
        return None
    if job.result is not None and not job.stopping:
        found: T = job.result
        return found
    with widgets.mistakes(choices):
        if job.error:
            raise copy.copy(job.error)
        st.info("Stopped before the table had been read.")

    def forget() -> None:
        workspace.jobs.pop(name, None)

    st.button("Try again", key=f"again_{name}", on_click=forget)
    return None


def on_all_rows(
    source: LoadedFile,
    name: str,
    key: object,
    work: Callable[[Any, Reporter], T],
    choices: answers.Choices | None = None,
) -> T | None:
    """Return ``work(table, progress)``: at once for a table in memory, and else as a `result`."""
    if (location := source.lazy) is None:
        return state.current().memo(name, key, lambda: work(source.table, None))

    def in_job(job: Job) -> T:
        def report(update: Progress) -> None:
            if job.report(update.stage):
                update.stop()

        with location.connected(job) as table:
            return work(table, report)

    return result(name, key, in_job, choices)


def has_rows(workspace: Workspace) -> bool:
    """Tell whether there are rows to encode. Of a large table, draw a sample if there is none."""
    assert workspace.source is not None
    if (location := workspace.source.lazy) is None or workspace.has_rows:
        return True
    if (search := workspace.jobs.get(SEARCH)) and search.running:  # which a query would slow down
        st.caption("A sample of the rows will be drawn once the search has ended.")
        widgets.watch(SEARCH, search)
        return False
    key = _, target, options = workspace.sampling
    drawn = result(SAMPLING, key, lambda job: location.sample(job, target, Options(**options)))
    return drawn is not None


def need_rows() -> Workspace:
    """Do as `widgets.need_table` does, and end the page until a large table's sample is drawn."""
    workspace = widgets.need_table()
    with st.container():  # always there, so that the page below keeps its place
        if not has_rows(workspace):
            st.stop()
    return workspace


def say_which_rows(workspace: Workspace, what: str) -> None:
    """Say that `what` uses `Workspace.rows`, if those are not all of the table's."""
    if workspace.source and workspace.source.lazy:
        st.info(
            f"{what} a random sample of {len(workspace.rows):,} of the table's "
            f"{workspace.source.n_rows:,} rows, as it is too large to load whole."
        )
