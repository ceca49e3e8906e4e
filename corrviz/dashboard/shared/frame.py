"""What surrounds every page: start-up work, the sidebar, and the last line against tracebacks."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import streamlit as st

from corrviz.dashboard import analyses
from corrviz.dashboard.shared import jobs, loading, state, widgets
from corrviz.dashboard.shared.widgets import mistakes, plain
from corrviz.dashboard.shared.workspace import OPENING
from corrviz.plots.theme import ACCENT, MUTED, TYPE_COLOURS
from corrviz.views.wording import counted

_STYLE = """<style>
[data-testid="stMainBlockContainer"] {padding: 2.5rem 2.5rem 4rem; max-width: 1500px}
[data-testid="stHeader"] {background: transparent; pointer-events: none}
[data-testid="stHeader"] button {pointer-events: auto}
[data-testid="stMetricValue"] {font-size: 1.6rem}
.st-key-headline [data-testid="stText"] * {font-size: 1.15rem; font-weight: 600}
[data-testid="stMain"] h2 {font-size: 1.9rem; padding: 0}
[data-testid="stMain"] h3 {font-size: 1.3rem}
[data-testid="stCaptionContainer"] {opacity: 0.8}
[data-testid="stSidebar"] [data-testid="stText"] * {font-size: 0.875rem; overflow-wrap: anywhere}
/* A view that is redrawn twice a second must not fade between draws. */
[class*="st-key-live_"] [data-stale="true"] {opacity: 1 !important}
/* The two layers of widgets.moving_chart. */
[class*="st-key-frames_"] {display: grid; grid-template-columns: minmax(0, 1fr)}
[class*="st-key-frames_"] > * {grid-area: 1 / 1}
[class*="st-key-frames_"] > :nth-child(3),
[class*="st-key-frames_"]:has(.front-0):has(> :nth-child(1) .main-svg) > :nth-child(2),
[class*="st-key-frames_"]:has(.front-1):has(> :nth-child(2) .main-svg) > :nth-child(1) {
  visibility: hidden;
}
/* Streamlit's own Stop would end the page's script and leave the search running. */
[data-testid="stStatusWidget"] button {display: none}
</style>"""
_LOGO = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 140 32">
<path d="M16 7 7 25M16 7l9 18" stroke="{MUTED}" stroke-width="2"/>
<circle cx="16" cy="7" r="5.5" fill="{TYPE_COLOURS["or"]}"/>
<circle cx="7" cy="25" r="5.5" fill="{TYPE_COLOURS["and"]}"/>
<circle cx="25" cy="25" r="5.5" fill="{TYPE_COLOURS["xor"]}"/>
<text x="38" y="25" font-family="sans-serif" font-size="25" font-weight="bold"
fill="{ACCENT}">corrviz</text></svg>"""


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Start the one-off compile with the server, before anyone visits."""
    jobs.start_compiling()
    yield


def show(page: Callable[[], None], *, is_handed_out: bool = False) -> None:
    """Run `page` inside the frame.

    An address that `is_handed_out` goes without the workspace's id, which would open its table.
    """
    st.html(_STYLE)
    st.logo(_LOGO, size="large")
    if not is_handed_out:
        state.keep_address()
    workspace = state.current()
    st.session_state[widgets.ASKED] = []
    with mistakes():
        loading.finish_opening(workspace)
        analyses.resume(workspace)
    with st.sidebar:
        _summary()
        widgets.answered(workspace.choices, "answered")
        if jobs.compiling():
            with st.container():
                _compile_notice()
    with st.container():  # always there, so that the page below keeps its place
        if workspace.notice:
            st.info(plain(workspace.notice))
            workspace.notice = ""
        if opening := workspace.jobs.get(OPENING):
            widgets.watch(OPENING, opening)
    with mistakes():
        page()


def _summary() -> None:
    workspace = state.current()
    if workspace.source is None:
        if workspace.opened:
            st.text(f"{workspace.opened.name}\nWithout its table\nTarget: {workspace.target}")
        return
    rows, columns = workspace.source.n_rows, workspace.table.shape[1]
    lines = [workspace.source.title, f"{counted(rows, 'row')}, {counted(columns, 'column')}"]
    if workspace.target:
        lines.append(f"Target: {workspace.target}")
    st.text("\n".join(lines))


@st.fragment(run_every=2)
def _compile_notice() -> None:
    if jobs.compiling():
        st.caption(f":material/hourglass_top: {jobs.COMPILING} You can load a table meanwhile.")
