"""Add saved features, or the ones just found, to a new file."""

import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard.data import events
from corrviz.dashboard.export import downloads
from corrviz.dashboard.shared import loading, reading, state, widgets
from corrviz.export.features import FeatureSet


def show(picked: FeatureSet | None) -> None:
    """Take the two files and offer the result. `picked` serves when no features are uploaded."""
    left, right = st.columns(2, gap="medium")
    with left:
        saved = widgets.upload("Saved features or an analysis (.json)", "apply_features")
        if saved is None and picked:
            st.caption("Leave this empty to use the findings ticked on the first tab.")
    loaded = picked if saved is None else loading.saved(state.current(), saved[1])
    features = loaded.features if isinstance(loaded, Discovery) else loaded
    with right:
        doubts = features.encoder.file_doubts if features else None
        new = reading.second_table("New file, with the same column names", "apply_file", doubts)
    if not features or new is None:
        wanted = ["saved features"] * (not features) + ["a new file"] * (new is None)
        st.info(f"Upload {' and '.join(wanted)}.")
        return
    new = events.gathered_alike(new, features.encoder.gathering, "apply")

    def try_all_rows() -> list[str]:
        features.transform(new.table, warn=False)
        return features.check(new.table)

    if unmatched := state.current().memo("unmatched", (new.id, features), try_all_rows):
        st.warning(widgets.bullets(unmatched))
    downloads.table_downloads(features, new, "applied")
