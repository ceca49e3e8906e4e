"""Add saved features, or the ones just found, to a new file."""

import streamlit as st

from corrviz.dashboard.export import downloads
from corrviz.dashboard.shared import reading, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.export import load_features
from corrviz.export.features import FeatureSet
from corrviz.tables import read_table


def show(picked: FeatureSet | None) -> None:
    """Take the two files and offer the result. `picked` serves when no features are uploaded."""
    workspace = state.current()
    left, right = st.columns(2, gap="medium")
    with left:
        saved = widgets.upload("Saved features (.json)", "apply_features")
        if saved is None and picked:
            st.caption("Leave this empty to use the findings ticked on the first tab.")
    with right:
        label = "New file, with the same column names"
        new = widgets.upload(label, "apply_file", then=lambda: reading.forget("apply_read"))
    features = picked if saved is None else load_features(saved[1])
    if not features or new is None:
        wanted = ["saved features"] * (not features) + ["a new file"] * (new is None)
        st.info(f"Upload {' and '.join(wanted)}.")
        return

    options, table = reading.chosen("apply_read"), None
    with widgets.mistakes():
        table = workspace.memo("new_table", (new, options), lambda: read_table(new[1], **options))
    reading.panel(
        "apply_read", table, doubts=None if table is None else features.encoder.file_doubts(table)
    )
    if table is None:
        return

    def try_all_rows() -> list[str]:
        features.transform(table, warn=False)
        return features.check(table)

    if unmatched := workspace.memo("unmatched", (new, options, features), try_all_rows):
        st.warning(widgets.bullets(unmatched))
    downloads.table_downloads(features, LoadedFile(*new, table, read_options=options), "applied")
