import streamlit as st

from corrviz.dashboard.learn import learning, models
from corrviz.dashboard.shared import querying, state, widgets

widgets.heading(
    "Learn",
    "Predict the target with a short list of formulas, and see how that compares with the usual "
    "models on rows that none of them has seen.",
)
workspace = state.current()
if workspace.source is None or not workspace.target:
    st.info("To fit a model, load a table and choose its target on the Data page.")
    widgets.link("data", "Go to Data")
    with st.expander("Predict with a saved model"):
        models.predictions(None)
    st.stop()

querying.need_rows()
querying.say_which_rows(workspace, "The models are fitted and tested on")
settings = learning.controls(workspace)
learnt = widgets.job_panel("learn", settings=settings)

if learnt is None:
    if "learn" not in workspace.jobs:
        st.info("Press Compare to fit and test the models.")
    with st.expander("Predict with a saved model"):
        models.predictions(None)
    st.stop()

learning.summary(learnt.comparison)
compared, model, features, predict = widgets.tabs(
    "learn_tab", "Comparison", "The model", "Do features help?", "Predict"
)
with compared:
    learning.comparison(learnt.comparison)
with model:
    chosen = models.scorecard(learnt)
with features:
    learning.features(learnt.comparison)
with predict:
    models.predictions(chosen)
