"""Read the findings, edit them or write your own, and check them on a new file."""

import streamlit as st

from corrviz.dashboard.findings import checking, rule_view, search_view
from corrviz.dashboard.shared import state, widgets

widgets.heading("Findings", "What goes with the target. Correlation is not cause.")
VIEWS = {view.TITLE: view.show for view in (search_view, rule_view, checking)}
chosen = st.segmented_control(
    "View",
    list(VIEWS),
    required=True,
    label_visibility="collapsed",
    **state.kept(rule_view.VIEW, search_view.TITLE),
)
VIEWS[chosen]()
