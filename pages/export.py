"""Download the findings as columns, code or a report, or apply saved ones to a new file."""

import streamlit as st

from corrviz.dashboard.export import applying, downloads, picking
from corrviz.dashboard.findings import own_rules
from corrviz.dashboard.search.live import search_panel
from corrviz.dashboard.search.searching import JOB
from corrviz.dashboard.shared import state, widgets

widgets.heading("Export", "Take the findings with you: as new columns, as code, or as a report.")
run = search_panel()
workspace, features = state.current(), None
results, source = ([run.found], run.source) if run else ([], workspace.source)
if own_rules.kept(workspace):
    job = workspace.jobs[JOB] if run else None
    if job and workspace.is_stale(job.replaced or job):
        st.caption("Your own rules are left out until the search is up to date again.")
    else:
        with widgets.mistakes():
            results += filter(None, [own_rules.assessed(workspace)])
these, new_file = widgets.tabs("export_tab", "These findings", "Apply to a new file")

with these:
    if source is None or not any(results):
        page = "search" if workspace.source else "data"
        st.info(
            "There are no findings to export yet. "
            + ("Run a search first. " if page == "search" else "Load a table and search it first. ")
            + "If you have saved features, apply them on the next tab."
        )
        widgets.link(page, f"Go to {page.capitalize()}")
    else:
        with widgets.mistakes():
            features = picking.pick(results)
        if features:
            st.subheader("Your table with the new columns", anchor=False)
            with widgets.mistakes():
                downloads.table_downloads(features, source, "download")
            st.subheader("Use them elsewhere", anchor=False)
            downloads.code_downloads(features, source)
        elif features is not None:
            st.info("Tick at least one finding to download it as a column.")
        st.subheader("Share the findings", anchor=False)
        downloads.report_downloads(results, source)
        if run:
            st.subheader("Repeat this search", anchor=False)
            downloads.how_to_repeat(run)

with new_file, widgets.mistakes():
    applying.show(features, source)
