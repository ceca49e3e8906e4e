"""The Learn page's fitted model: read it, save it, and predict a new file with it."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from corrviz.dashboard.learn.learning import LearnResult
from corrviz.dashboard.shared import code, reading, state, widgets
from corrviz.export.append import FileFormat, check_new_names, with_columns
from corrviz.learners.predictions import prediction_columns
from corrviz.learners.saved import load_model
from corrviz.plots import points
from corrviz.tables import read_table

_PREVIEW_ROWS = 200
_WHOLE = "Round the points, to be added up by hand. The comparison is of the model unrounded."
_REASONS = "A reason's points are what its term adds on this row, less what it adds on average."
_WHOLE_REASONS = (
    "A reason's points are its term's on the card, counted towards the row's prediction. "
    "Those that set the row furthest from the average come first."
)
_FORMATS: dict[str, FileFormat] = {"CSV": "csv", "Excel": "xlsx", "Parquet": "parquet"}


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
    st.markdown(widgets.plain(f"Fitted on all rows. {model.how_to_read()}"))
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
    with st.expander(f"All {widgets.counted(n_terms, 'term')} as a table"):
        st.dataframe(points.as_text(model), hide_index=True, key="learn_terms_table")
    _downloads(model)
    return model


def _downloads(model: Any) -> None:
    """Offer the model as a saved file, as Python and as SQL."""
    download = partial(st.download_button, icon=":material/download:", on_click="ignore")
    with st.container(horizontal=True):
        use = "For `corrviz apply model.json new.csv --output out.csv`, or `corrviz.load_model`."
        download("Download the model", model.to_json, "model.json", key="learn_save", help=use)
        use = "A module that needs only pandas, and defines `predict(table)`."
        download("As Python", model.to_python, "model.py", key="learn_python", help=use)
    with st.expander("As SQL"), widgets.mistakes():
        code.sql(model, state.current().table, "new_rows", "model.sql", "learn_sql")


def predictions_name(name: str, format: str) -> str:
    """Return what to call a file once its predictions are added.

    >>> predictions_name("new.2026.q1.csv.gz", "xlsx")
    'new.2026.q1_predictions.xlsx'
    """
    return f"{Path(name.removesuffix('.gz')).stem}_predictions.{format}"


def predictions(model: Any) -> None:
    """Take a new file, and a saved model in place of `model`; offer the file with predictions."""
    workspace = state.current()
    if model is not None:
        st.caption('Add the predictions of the model on "The model" tab to a file of new rows.')
    left, right = st.columns(2)
    with left:
        new = widgets.upload(
            "A file to predict", "learn_new_file", lambda: reading.forget("learn_read")
        )
    with right:
        label = "A saved model" if model is None else "A saved model to use instead (optional)"
        saved = widgets.upload(label, "learn_saved_model")
    with widgets.mistakes():
        if saved:
            model = workspace.memo("learn_loaded", saved, lambda: load_model(saved[1]))
        if new is None or model is None:
            return
        name, data = new
        options, table = reading.chosen("learn_read"), None
        with widgets.mistakes():
            table = workspace.memo(
                "learn_table", (new, options), lambda: read_table(data, **options)
            )
        reading.panel("learn_read", table)
        if table is None:
            return
        added, notes = workspace.memo(
            "learn_predicted", (model, new, options), lambda: prediction_columns(model, table)
        )
        if st.checkbox("Add each row's main reasons", **state.kept("learn_reasons", False)):
            key = model, new, options
            added = added.join(workspace.memo("learn_reasons", key, lambda: model.reasons(table)))
            st.caption(_WHOLE_REASONS if model.card_.scale else _REASONS)
        check_new_names(list(table.columns), list(added.columns))
        if notes:
            st.warning(widgets.bullets(notes))
        widgets.rows(added.head(_PREVIEW_ROWS).join(table), "The new rows with their predictions")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind = st.radio(
                "Format", _FORMATS, horizontal=True, **state.kept("learn_format", "CSV")
            )
            st.download_button(
                f"Download {widgets.counted(len(table), 'row')} with predictions",
                partial(with_columns, data, added, format=_FORMATS[kind], **options),
                predictions_name(name, _FORMATS[kind]),
                key="learn_download",
                type="primary",
                icon=":material/download:",
                on_click="ignore",
            )
