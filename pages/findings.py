"""Read the findings, and look closer at one."""

import re

import streamlit as st

from corrviz import plots
from corrviz.dashboard.findings import findings_view
from corrviz.dashboard.shared import widgets
from corrviz.discovery import wording

widgets.heading("Findings", "What goes with the target. Correlation is not cause.")
run = findings_view.need_run()
found = run.found

# Why a list ends and which columns are left out are routine. A leak or a misread file changes
# what the findings mean, and goes above them.
notes = [text for text in found.warnings if re.match("The list |Columns? .* left out: ", text)]
if alarms := [text for text in found.warnings if text not in notes]:
    st.warning(widgets.bullets(alarms))
if not found.findings:
    widgets.send_to("search", "No formula meets these options. Loosen them and search again.")

at = findings_view.table(found)
st.caption(widgets.plain(" ".join(filter(None, [wording.ranking(found), found.proof, *notes]))))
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
