"""See and change how each column becomes yes-or-no conditions."""

import streamlit as st

from corrviz.dashboard.encoding import browsing, deriving, editor
from corrviz.dashboard.shared import querying, settings, state, widgets
from corrviz.errors import AmbiguityError, CorrvizError, Message
from corrviz.views import wording

DEFAULTS = {"auto": "Automatic", "paper": "As in the paper"}

widgets.heading(
    "Encoding",
    "Each column becomes yes-or-no conditions for the search to combine. Double-click a cell with "
    "a pencil above it to change how.",
)
workspace = querying.need_rows()
choices = workspace.choices
st.session_state.setdefault("encoding_version", 0)


def redraw() -> None:
    """Give the editor a new key, which drops the edits that it lays over the rows."""
    st.session_state["encoding_version"] += 1


def store_edits(key: str, names: list[str]) -> None:
    edits = st.session_state[key]["edited_rows"]
    try:
        choices["encoding_warnings"] = editor.edit(workspace, names, edits)
    except AmbiguityError as question:
        choices["encoding_error"] = question
    except CorrvizError as error:
        choices["encoding_error"] = CorrvizError(Message(error.args[0], " Nothing was changed."))
    rows = editor.rows(workspace, names)
    if any(rows.at[int(n), name] != cell for n, row in edits.items() for name, cell in row.items()):
        redraw()


def store_target_codes() -> None:
    editor.set_codes(workspace, workspace.target, choices["target_codes"])


def store_default() -> None:
    editor.join(workspace, choices["encoding_default"], editor.split(workspace)[1])
    redraw()


def reset() -> None:
    editor.reset(workspace)
    redraw()


if sampled := workspace.sampled:
    st.caption(
        f"The table is too large to load whole. The conditions and notes are of the "
        f"{len(sampled.weighted):,} rows that a search samples; its findings are measured on all."
    )
controls, totals = st.columns([4, 5], gap="medium", vertical_alignment="bottom")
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

remarks: list[str] = []
with st.container(), widgets.mistakes():
    if refusal := choices.pop("encoding_error", None):
        raise refusal
with st.container(), widgets.mistakes():
    if caused := choices.pop("encoding_warnings", None):
        st.warning(widgets.bullets(caused))
    with st.spinner("Encoding the table"):
        encoded = settings.problem(workspace).encoded
    remarks = [*encoded.warnings, *encoded.notes]
    n_used = workspace.memo("n_used", encoded, lambda: editor.count_used(encoded))
    formulas = settings.formulas(workspace)
    with totals.grid(3, min_column_width=130):
        st.metric("Columns used", f"{n_used:,} of {encoded.inputs.shape[1]:,}")
        st.metric("Conditions", f"{len(encoded.conditions):,}")
        st.metric(
            "Formulas",
            "Very many" if formulas is None else wording.count(formulas),
            help="Of the types and length chosen on the Search page.",
        )

plans = editor.plans(workspace)
deriving.switches(workspace, plans, then=redraw)
names = browsing.page_of(plans)
rows = editor.rows(workspace, names)
key = f"encoding_rows_{st.session_state['encoding_version']}_{hash(tuple(names))}"
st.data_editor(
    rows,
    key=key,
    on_change=store_edits,
    args=(key, names),
    hide_index=True,
    column_order=["Column", "Kind", "Encoding", "Setting", "Yields", "Conditions", "Missing codes"],
    height=widgets.table_height(len(rows), 353),
    disabled=["Column", "Conditions", "Yields"],
    column_config={
        "Column": st.column_config.TextColumn(width=130, pinned=True),
        "Kind": st.column_config.SelectboxColumn(
            options=list(editor.KINDS.values()),
            required=True,
            width=90,
            help="Set number codes to Category, or numbers with stray text to Number.",
        ),
        "Encoding": st.column_config.SelectboxColumn(
            options=list(editor.METHODS.values()), required=True, width=130
        ),
        "Setting": st.column_config.TextColumn(
            width=100,
            help="Cut points, such as 18, 65 or 2024-03-01; how many quantiles; the order of "
            "categories, such as low, mid, high; or what separates tags.",
        ),
        "Missing codes": st.column_config.TextColumn(
            width=115, help="Values that mean missing, such as -9, 999."
        ),
        "Conditions": st.column_config.NumberColumn(width=85),
        "Yields": st.column_config.TextColumn("What it yields, or why it is left out", width=310),
    },
)
if workspace.target in workspace.table:  # and is no rule
    choices["target_codes"] = editor.codes(workspace, workspace.target)
    with st.expander("Missing codes of the target", type="compact"):
        st.text_input(
            widgets.plain(
                f"Values of {workspace.target} that mean missing. Their rows are left out."
            ),
            placeholder="Such as -9, 999",
            **state.kept("target_codes", "", then=store_target_codes),
        )
with st.expander("Pool columns into one, or give codes their groups", type="compact"):
    deriving.forms(workspace, plans)
if remarks:
    with st.expander(f"Notes on the encoding ({len(remarks):,})"):
        st.markdown(widgets.bullets(remarks[: widgets.MOST_LISTED]))

if names:
    browsing.look_at(workspace, {name: plans[name] for name in names})
widgets.next_steps(search="Search this table")
