"""Choose what to look for, and watch the search."""

import streamlit as st

from corrviz.dashboard.findings import overview
from corrviz.dashboard.search import form, live, player, searching
from corrviz.dashboard.shared import querying, settings, widgets
from corrviz.errors import CorrvizError
from corrviz.views import wording

widgets.heading(
    "Search", "The defaults suit most tables. Press Search, and stop whenever you like."
)
workspace = widgets.need_table()
job = workspace.jobs.get(searching.JOB)

# The controls give way to a running search, so that the tree is in view on a laptop.
if not (job and job.running):
    with st.container(), widgets.mistakes():
        form.show(workspace)
        # A large table is searched without waiting for its sample, unless the effort rests on it.
        is_ready = not settings.needs_rows(workspace) or querying.has_rows(workspace)
        try:
            with st.spinner("Encoding the table"):
                extent = form.extent(workspace) if workspace.has_rows else ""
        except CorrvizError:
            form.ways_on(workspace)
            raise
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.button(
                "Search",
                key="search",
                type="primary",
                icon=":material/search:",
                disabled=not is_ready,
            )
            if workspace.source and workspace.source.lazy:
                extent += " A sample is searched, and its findings are measured on all rows."
            st.caption(extent)
        if pressed:
            searching.start(workspace)
            st.rerun()
else:
    st.empty()  # holds their place, so that Streamlit does not leave them greyed out

run = live.search_panel(live.running)
if run is None:
    st.stop()

found = run.found
with st.container(border=True, gap="xsmall"):
    many = wording.counted(len(found.findings), "finding")
    if run.seconds is None:
        st.markdown(f"**From a saved analysis: {many}.**")
    elif found.stopped:
        st.markdown(f"**Stopped after {run.seconds:.1f} s, with the best so far: {many}.**")
    else:
        st.markdown(f"**Finished in {run.seconds:.1f} s with {many}.**")
    for rank, finding in enumerate(found.findings[:3], 1):
        st.text(f"{rank}. {wording.headline(finding)} ({wording.verdict(finding)})")
    st.caption(widgets.plain(f"{overview.extent(found)} {found.proof}"))
    widgets.next_steps(findings="Read the findings")

if found.trace.moments:
    player.show(found)
