"""How the paper's search scales, measured on this machine."""

import streamlit as st

from corrviz.dashboard import scaling
from corrviz.dashboard.shared import state, widgets

widgets.heading(
    "Scaling",
    "The paper's search could have to expand all 2ⁿ nodes of its tree. See how many it does, "
    "measured on this machine.",
)
VIEWS = {"The paper's nine tables": scaling.samples, "One table": scaling.one_table}
view = st.segmented_control(
    "View",
    list(VIEWS),
    required=True,
    label_visibility="collapsed",
    **state.kept("lab_scaling_view", next(iter(VIEWS))),
)
VIEWS[view](state.current())
