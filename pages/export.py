"""Download the findings as columns, code or a report, or apply saved ones to a new file."""

import streamlit as st

from corrviz.dashboard.export import applying, downloads, picking
from corrviz.dashboard.search.live import search_panel
from corrviz.dashboard.shared import state, widgets

widgets.heading("Export", "Take the findings with you: as new columns, as code, or as a report.")
run = search_panel()
features = None
these, new_file = widgets.tabs("export_tab", "These findings", "Apply to a new file")

with these:
    if run is None or not run.found.findings:
        page = "search" if state.current().source else "data"
        st.info(
            "There are no findings to export yet. "
            + ("Run a search first. " if page == "search" else "Load a table and search it first. ")
            + "If you have saved features, apply them on the next tab."
        )
        widgets.link(page, f"Go to {page.capitalize()}")
    else:
        with widgets.mistakes():
            features = picking.pick(run)
        if features:
            st.subheader("Your table with the new columns", anchor=False)
            with widgets.mistakes():
                downloads.table_downloads(features, run.source, "download")
            st.subheader("Use them elsewhere", anchor=False)
            downloads.code_downloads(features, run.source)
        elif features is not None:
            st.info("Tick at least one finding to download it as a column.")
        st.subheader("Share the findings", anchor=False)
        downloads.report_downloads(run)
        st.subheader("Repeat this search", anchor=False)
        downloads.how_to_repeat(run)

with new_file, widgets.mistakes():
    applying.show(features)
