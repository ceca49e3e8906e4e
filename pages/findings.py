"""Read the findings, and look closer at one."""

import streamlit as st

from corrviz import plots
from corrviz.dashboard import findings_view, widgets
from corrviz.discovery import wording

widgets.heading("Findings", "What goes with the target, strongest first. Correlation is not cause.")
run = findings_view.need_run()
found = run.found

if found.warnings:
    # The first few are never folded away: a leak or a misread file changes what findings mean.
    st.warning(widgets.bullets(found.warnings[:4]))
    if more := found.warnings[4:]:
        with st.expander(f"More notes ({len(more)})"):
            st.markdown(widgets.bullets(more))
if not found.findings:
    widgets.send_to("search", "No formula meets these options. Loosen them and search again.")

at = findings_view.table(found)
st.caption(widgets.plain(found.proof))
one, scores, overlap = st.tabs(["The selected finding", "All scores", "Shared columns"])
with one:
    findings_view.closer_look(run, at)
with scores:
    widgets.chart(plots.findings(found), "scores")
    st.caption(
        widgets.plain(
            wording.chance(found)
            or "For a chance level, and checks on unseen rows, see More options on the Search page."
        )
    )
with overlap:
    widgets.chart(plots.overlap(found), "overlap")
    st.caption("Findings that share columns may tell the same story. Hover to read the conditions.")
widgets.next_steps(export="Download them as new columns")
