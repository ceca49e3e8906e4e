"""See and change how each column becomes yes-or-no conditions."""

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.dashboard.encoding import editor
from corrviz.dashboard.shared import settings, state, widgets
from corrviz.discovery import wording
from corrviz.errors import CorrvizError, Message

DEFAULTS = {"auto": "Automatic", "paper": "As in the paper"}

widgets.heading(
    "Encoding",
    "Each column becomes yes-or-no conditions for the search to combine. Double-click a cell with "
    "a pencil above it to change how.",
)
workspace = widgets.need_table()
choices = workspace.choices
key = f"encoding_rows_{st.session_state.setdefault('encoding_version', 0)}"


def redraw() -> None:
    """Give the editor a new key, which drops the edits that it lays over the rows."""
    st.session_state["encoding_version"] += 1


def store_edits() -> None:
    edits = st.session_state[key]["edited_rows"]
    try:
        editor.edit(workspace, edits)
    except CorrvizError as error:
        choices["encoding_error"] = Message(error.args[0], " The change was not made.")
    rows = editor.rows(workspace)
    if any(rows.at[int(n), name] != cell for n, row in edits.items() for name, cell in row.items()):
        redraw()


def store_default() -> None:
    editor.join(workspace, choices["encoding_default"], editor.split(workspace)[1])
    redraw()


def reset() -> None:
    editor.reset(workspace)
    redraw()


controls, totals = st.columns([2, 3], gap="large", vertical_alignment="bottom")
with controls.container(horizontal=True, vertical_alignment="bottom"):
    choices["encoding_default"] = editor.split(workspace)[0]
    st.selectbox(
        "Encoding of the other columns" if editor.split(workspace)[1] else "Encode every column",
        list(DEFAULTS),
        format_func=DEFAULTS.__getitem__,
        help="Automatic never looks at the target: it cuts numbers in several places and gives "
        "each category a condition. The paper gives a number its one best threshold, and packs "
        "categories into the fewest bits.",
        **state.kept("encoding_default", "auto", among=DEFAULTS, then=store_default),
    )
    st.button("Reset", key="encoding_reset", on_click=reset)

warnings: list[str] = []
with st.container(), widgets.mistakes():
    if error := choices.pop("encoding_error", None):
        st.error(widgets.plain(error))
    with st.spinner("Encoding the table"):
        encoded = settings.problem(workspace).encoded
    warnings, used = encoded.warnings, sum(bool(plan.conditions) for plan in encoded.columns)
    with totals.grid(3, min_column_width=120):
        st.metric("Columns used", f"{used:,} of {len(encoded.columns):,}")
        st.metric("Conditions", f"{len(encoded.conditions):,}")
        st.metric(
            "Formulas",
            wording.count(settings.formulas(workspace)),
            help="Of the types and length chosen on the Search page.",
        )

rows = editor.rows(workspace)
st.data_editor(
    rows,
    key=key,
    on_change=store_edits,
    hide_index=True,
    height=min(35 * len(rows) + 38, 353),
    disabled=["Column", "Conditions", "Yields"],
    column_config={
        "Column": st.column_config.TextColumn(width=160),
        "Kind": st.column_config.SelectboxColumn(
            options=list(editor.KINDS.values()),
            required=True,
            width=90,
            help="Set a column of number codes to Category.",
        ),
        "Encoding": st.column_config.SelectboxColumn(
            options=list(editor.METHODS.values()), required=True, width=130
        ),
        "Setting": st.column_config.TextColumn(
            width=100, help="Cut points, such as 18, 65 or 2024-03-01; or how many quantiles."
        ),
        "Conditions": st.column_config.NumberColumn(width=85),
        "Yields": st.column_config.TextColumn("What it yields, or why it is left out", width=470),
    },
)
if warnings:
    with st.expander(f"Notes on the encoding ({len(warnings)})"):
        st.markdown(widgets.bullets(warnings))

plans = editor.plans(workspace)
if plans:
    most_cut = max(plans, key=lambda name: sum(c.is_threshold for c in plans[name].conditions))
    listing, figure = st.columns([1, 2], gap="large")
    name = listing.selectbox(
        "Look at a column",
        list(plans),
        **state.kept("histogram_column", most_cut, among=plans),
    )
    if conditions := plans[name].conditions:
        texts = pd.DataFrame({"Conditions": map(str, conditions)})
        listing.dataframe(texts, hide_index=True, height=min(35 * len(texts) + 38, 250))
    elif plans[name].reason:
        listing.text(f"Left out: {plans[name].reason}.")
    with figure:
        widgets.chart(plots.histogram(workspace.table, name, conditions), "histogram")
widgets.next_steps(search="Search this table")
