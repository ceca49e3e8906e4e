"""The scores of all ORs, ANDs and XORs of the table, beside what chance gives."""

import streamlit as st

from corrviz.dashboard import spectrum
from corrviz.dashboard.shared import querying, widgets

widgets.heading(
    "Spectrum",
    "Which kind of formula suits this table, how long the good ones are, and how far they stand "
    "above chance.",
)
workspace = querying.need_rows()
querying.say_which_rows(workspace, "The spectrum is of")

settings = None
with widgets.mistakes():
    settings = spectrum.controls(workspace)
measured = widgets.job_panel("spectrum", settings=settings)
if measured is not None:
    spectrum.show(measured)
elif "spectrum" not in workspace.jobs:
    st.info("Press Measure to score the formulas. It takes a few seconds.")
