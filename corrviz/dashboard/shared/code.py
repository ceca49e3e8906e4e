"""Generated code on a page: the controls, notes and download of SQL, and a preview."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.cells.facts import facts_of
from corrviz.dashboard.shared import downloading, state, widgets
from corrviz.dashboard.shared.sql_types import declared_types
from corrviz.export.sql import DIALECTS, TITLES, searched_dialect

_PREVIEW_CHARACTERS = 20_000


def sql(subject: Any, table: pd.DataFrame, usual: list[str], file_name: str, key: str) -> None:
    """Offer the SQL of features or of a model, for `table` in a database.

    `usual` is its name there unless the user gives another, after its schema's if that is known.
    """
    *_, schema, name = "", *usual
    workspace, features = state.current(), getattr(subject, "features_", subject)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    schema = row.text_input("Schema", placeholder="Optional", **state.kept("sql_schema", schema))
    name = row.text_input("Table name", **state.kept("sql_table", name))
    chosen = state.kept("sql_dialect", searched_dialect(features.encoder))
    dialect = row.selectbox("Database", DIALECTS, format_func=TITLES.__getitem__, **chosen)
    with row:
        known = [column for column in workspace.choices.get("sql_keep", ()) if column in table]
        columns = widgets.shortlist(table.columns.tolist(), "sql_keep", known)
    keep = row.multiselect(
        "Also select",
        columns,
        placeholder="Such as a key column",
        **state.kept("sql_keep", [], among=columns),
    )
    types = declared_types(features, table, key)
    # Written now, since a download that fails can show no reason.
    path = (schema, name) if schema else name
    write = partial(subject.to_sql, path, dialect=dialect, keep=keep, types=types)
    query = workspace.memo(key, (subject, path, dialect, keep, types), write)
    with row:
        downloading.button("SQL", lambda: query, file_name, key=key)
    if notes := features.sql_notes(dialect, types=types) + _conversions(features.columns, table):
        st.warning(widgets.bullets(notes))
    preview(query, "sql")


def preview(text: str, language: str) -> None:
    """Show the beginning of some code."""
    if len(text) > _PREVIEW_CHARACTERS:
        st.caption("This is the beginning; the download is whole.")
    st.code(text[:_PREVIEW_CHARACTERS], language, height=260)


def _conversions(columns: list[str], table: pd.DataFrame) -> list[str]:
    """Name the columns whose numbers the file held as text, which only its reader made plain."""
    spellings = facts_of(table).spellings
    return [
        f"Column {name!r} holds more than plain numbers in the file. Convert it first: the SQL "
        "needs 2062.15 for $2,062.15, and 0.33 for 33%."
        for name in columns
        if "marked" in spellings.get(name, ())
    ]
