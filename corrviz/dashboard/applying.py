"""Add saved features, or the ones just found, to a new file."""

import streamlit as st

from corrviz.dashboard import downloads, reading, state, widgets
from corrviz.dashboard.workspace import Source
from corrviz.export import load_features
from corrviz.export.features import FeatureSet
from corrviz.tables import read_table


def show(picked: FeatureSet | None) -> None:
    """Take the two files and offer the result. `picked` serves when no features are uploaded."""
    workspace = state.current()
    left, right = st.columns(2, gap="medium")
    with left:
        saved = _upload("Saved features (.json)", "apply_features")
        if saved is None and picked:
            st.caption("Leave this empty to use the findings ticked on the first tab.")
    with right:
        new = _upload("New file, with the same column names", "apply_file")
    features = picked if saved is None else load_features(saved[1])
    if not features or new is None:
        wanted = ["saved features"] * (not features) + ["a new file"] * (new is None)
        st.info(f"Upload {' and '.join(wanted)}.")
        return

    options, table = reading.chosen("apply_read"), None
    with widgets.mistakes():
        table = workspace.memo("new_table", (new, options), lambda: read_table(new[1], **options))
    reading.panel("apply_read", table)
    if table is None:
        return

    def try_all_rows() -> list[str]:
        features.transform(table, warn=False)
        return features.check(table)

    if unmatched := workspace.memo("unmatched", (new, options, features), try_all_rows):
        st.warning(widgets.bullets(unmatched))
    downloads.table_downloads(features, Source(*new, table, read_options=options), "applied")


def _upload(label: str, key: str) -> tuple[str, bytes] | None:
    """An uploader whose file outlasts a page switch, which empties the widget itself."""
    choices = state.current().choices

    def store() -> None:
        file = st.session_state[key]
        choices[key] = file and (file.name, file.getvalue())
        if key == "apply_file":
            reading.forget("apply_read")

    if st.file_uploader(label, key=key, on_change=store) is None and choices.get(key):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Using {choices[key][0]}")
            st.button("Remove", key=f"remove_{key}", type="tertiary", on_click=store)
    return choices.get(key)
