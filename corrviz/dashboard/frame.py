"""What surrounds every page: start-up work, the sidebar, and the last line against tracebacks."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import streamlit as st

from corrviz.dashboard import jobs, state
from corrviz.dashboard.widgets import mistakes

_STYLE = """<style>
[data-testid="stMainBlockContainer"] {padding: 2.5rem 2.5rem 4rem; max-width: 1500px}
[data-testid="stHeader"] {background: transparent; pointer-events: none}
[data-testid="stHeader"] button {pointer-events: auto}
[data-testid="stMetricValue"] {font-size: 1.6rem}
.st-key-headline [data-testid="stText"] * {font-size: 1.15rem; font-weight: 600}
</style>"""


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Start the one-off compile with the server, before anyone visits."""
    jobs.start_compiling()
    yield


def show(page: Callable[[], None]) -> None:
    """Run `page` inside the frame."""
    st.html(_STYLE)
    state.keep_address()
    with st.sidebar:
        _summary()
        if jobs.compiling():
            _compile_notice()
    with mistakes():
        page()


def _summary() -> None:
    workspace = state.current()
    if workspace.source is None:
        return
    rows, columns = workspace.table.shape
    lines = [workspace.source.name, f"{rows:,} rows, {columns:,} columns"]
    if workspace.target:
        lines.append(f"Target: {workspace.target}")
    st.text("\n".join(lines))


@st.fragment(run_every=2)
def _compile_notice() -> None:
    if jobs.compiling():
        st.caption(f":material/hourglass_top: {jobs.COMPILING} You can load a table meanwhile.")
