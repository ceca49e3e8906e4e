"""Save the analysis, download its findings in many forms, or apply saved ones to a new file."""

import streamlit as st

from corrviz.dashboard import analyses
from corrviz.dashboard.export import applying, downloads, picking
from corrviz.dashboard.findings import own_rules, rule_view
from corrviz.dashboard.search.live import search_panel
from corrviz.dashboard.search.searching import JOB
from corrviz.dashboard.shared import reading, state, widgets

top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    widgets.heading("Export", "Take the findings with you: as columns, as code, or as a report.")
run = search_panel()
workspace, features, own = state.current(), None, None
source = run.source if run else workspace.source
if own_rules.kept(workspace):
    job = workspace.jobs[JOB] if run else None
    if job and workspace.is_stale(job.replaced or job):
        st.caption("Your own rules are left out until the search is up to date again.")
    else:
        own = rule_view.measured(workspace)
found = analyses.current(workspace, run.found if run else None, own)
these, new_file = widgets.tabs("export_tab", "These findings", "Apply to a new file")

with these:
    if found is None or not (found or own):
        page = "search" if workspace.source else "data"
        st.info(
            "There are no findings to export yet. "
            + ("Run a search first. " if page == "search" else "Load a table and search it first. ")
            + "If you have saved features, apply them on the next tab."
        )
        widgets.link(page, f"Go to {page.capitalize()}")
    else:
        picking.show(found)
        with widgets.mistakes():
            features = found.features
            if found.options.capacity and features:
                kept = state.kept("one_column", True)
                if st.toggle("As one column, flag, which is 1 where any ticked rule holds", **kept):
                    features = found.flag
            with top:
                downloads.save_button(found)
        if features:
            st.subheader("Your table with the new columns", anchor=False)
            if source is None:
                widgets.ask_for_table("These downloads need")
            else:
                with widgets.mistakes():
                    downloads.table_downloads(features, source, "download")
            st.subheader("Use them elsewhere", anchor=False)
            downloads.code_downloads(found, features, source)
        elif features is not None:
            st.info("Tick at least one finding to download it as a column.")
        st.subheader("Share the findings", anchor=False)
        downloads.report_downloads(found)
        if found.searched:
            st.subheader("Repeat this search", anchor=False)
            downloads.how_to_repeat(found, source)

with new_file, reading.mistakes_of("apply_file"):
    applying.show(features)
