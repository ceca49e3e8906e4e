"""The Learn page's fitted model: read it, save it, and predict a new file with it."""

from typing import Any

import streamlit as st

from corrviz.dashboard.data import events
from corrviz.dashboard.learn.learning import LearnResult
from corrviz.dashboard.shared import code, downloading, reading, state, widgets
from corrviz.export.append import check_new_names
from corrviz.learners.predictions import prediction_columns
from corrviz.learners.saved import load_model
from corrviz.plots import points
from corrviz.views.wording import counted

_PREVIEW_ROWS = 200
_WHOLE = "Round the points, to be added up by hand. The comparison is of the model unrounded."
_REASONS = "A reason's points are what its term adds on this row, less what it adds on average."
_WHOLE_REASONS = (
    "A reason's points are its term's on the card, counted towards the row's prediction. "
    "Those that set the row furthest from the average come first."
)


def scorecard(learnt: LearnResult) -> Any:
    """Show one of the fitted models, and return it; None if the run was stopped before any."""
    titles = list(learnt.models)
    if not titles:
        st.info("The run was stopped before a model was fitted on all rows. Press Compare again.")
        return None
    title = titles[0]
    if len(titles) > 1:
        kept = state.kept("learn_model", title, among=titles)
        title = st.radio("Model", titles, horizontal=True, **kept)
    model = learnt.models[title]
    can_round = hasattr(model, "to_points")
    whole = can_round and st.toggle("Whole points", help=_WHOLE, **state.kept("learn_whole", False))
    if whole:
        model = state.current().memo("learn_rounded", model, model.to_points)
    if title in learnt.from_before:
        st.info("This model is from the run before, as the last one was stopped before fitting it.")
    n_terms = len(model.card_.features)
    sample = " of the sample" * bool(state.current().sampled)
    st.markdown(widgets.plain(f"Fitted on all rows{sample}. {model.how_to_read()}"))
    widgets.chart(points.scorecard(model), "learn_scorecard")
    if n_terms > points.MOST_TERMS:
        st.caption(f"The first {points.MOST_TERMS} of {n_terms:,} terms. The table has them all.")
    if whole and len(model.classes_) == 2:
        st.markdown("**From the total to a probability**")
        chance = st.column_config.NumberColumn(
            f"Probability of {model.classes_[1]}", format="percent"
        )
        totals = model.points_table().rename(columns=str.capitalize)
        st.dataframe(totals, alt="Totals", hide_index=True, column_config={"Probability": chance})
    with st.expander(f"All {counted(n_terms, 'term')} as a table"):
        st.dataframe(points.as_text(model), hide_index=True, key="learn_terms_table")
    _downloads(model)
    return model


def _downloads(model: Any) -> None:
    """Offer the model as a saved file, as Python and as SQL."""
    with st.container(horizontal=True):
        use = "For `corrviz apply model.json new.csv --output out.csv`, or `corrviz.load_model`."
        downloading.button(
            "Download the model", model.to_json, "model.json", key="learn_save", help=use
        )
        use = "A module that needs only pandas, and defines `predict(table)`."
        downloading.button("As Python", model.to_python, "model.py", key="learn_python", help=use)
    with st.expander("As SQL"), widgets.mistakes():
        code.sql(model, state.current().table, ["new_rows"], "model.sql", "learn_sql")


def predictions(model: Any) -> None:
    """Take a new file, and a saved model in place of `model`; offer the file with predictions."""
    workspace = state.current()
    if model is not None:
        st.caption('Add the predictions of the model on "The model" tab to a file of new rows.')
    left, right = st.columns(2)
    with left:
        new = reading.second_table("A file to predict", "learn_new_file")
    with right:
        label = "A saved model" if model is None else "A saved model to use instead (optional)"
        saved = widgets.upload(label, "learn_saved_model")
    with reading.mistakes_of("learn_new_file"):
        if saved:
            model = workspace.memo("learn_loaded", saved, lambda: load_model(saved[1]))
        if new is None or model is None:
            return
        new = events.gathered_alike(new, model.features_.encoder.gathering, "learn")
        table, key = new.table, (model, new.id)
        added, notes = workspace.memo(
            "learn_predicted", key, lambda: prediction_columns(model, table)
        )
        if st.checkbox("Add each row's main reasons", **state.kept("learn_reasons", False)):
            added = added.join(workspace.memo("learn_reasons", key, lambda: model.reasons(table)))
            st.caption(_WHOLE_REASONS if model.card_.scale else _REASONS)
        check_new_names(list(table.columns), list(added.columns))
        if notes:
            st.warning(widgets.bullets(notes))
        widgets.rows(added.head(_PREVIEW_ROWS).join(table), "The new rows with their predictions")
        with st.container(horizontal=True, vertical_alignment="center"):
            stem = f"{new.stem}_predictions"
            downloading.table_buttons(new, stem, "learn_download", lambda: added, added.shape[1])
            st.caption(f"Your {counted(len(table), 'row')} as given, with the predictions.")
