"""The editor in which a user declares the columns' types in a database, for plainer SQL."""

from typing import Any

import narwhals as nw
import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.export.column_types import type_of, types_in
from corrviz.export.features import FeatureSet

_ANY = "Any type or spelling"
_TYPES: dict[str, nw.dtypes.DType] = {
    _ANY: nw.Unknown(),
    "Integer": nw.Int64(),
    "Double": nw.Float64(),
    "32-bit float": nw.Float32(),
    "Decimal, up to 6 places": nw.Decimal(38, 6),
    "Decimal, any places": nw.Decimal(38, 18),
    "Boolean": nw.Boolean(),
    "Text": nw.String(),
    "Array of text": nw.List(nw.String()),
    "Date": nw.Date(),
    "Timestamp": nw.Datetime(),
    "Timestamp with zone": nw.Datetime(time_zone="UTC"),
}
_LABELS = {type_of(dtype): label for label, dtype in _TYPES.items()}


def declared_types(features: FeatureSet, table: pd.DataFrame, key: str) -> dict[str, Any] | None:
    """Offer to declare the types, which start as those of `table`; return `to_sql`'s `types`."""
    if not st.toggle(
        "Declare the columns' types",
        help="A column of known type is compared plainly, which is quicker to read and to run. "
        "The SQL stops if the database has another type.",
        **state.kept("sql_typed", False),
    ):
        return None
    workspace, columns, editor = state.current(), features.columns, f"{key}_types"
    readers = [it for it in features.encoder.readers.values() if it.name in columns]
    found = workspace.memo(editor, (features, len(table)), lambda: types_in(table, readers))
    chosen = workspace.choices.setdefault("sql_types", {})
    labels = [chosen.get(name) or _LABELS.get(found.get(name), _ANY) for name in columns]

    def store() -> None:
        edits = st.session_state[editor]["edited_rows"]
        chosen.update({columns[int(at)]: it["Type"] for at, it in edits.items() if "Type" in it})

    st.data_editor(
        pd.DataFrame({"Column": columns, "Type": labels}),
        key=editor,
        on_change=store,
        hide_index=True,
        height=widgets.table_height(len(columns), 250),
        disabled=["Column"],
        column_config={
            "Type": st.column_config.SelectboxColumn(options=list(_TYPES), required=True)
        },
    )
    return {name: _TYPES[label] for name, label in zip(columns, labels, strict=True)}
