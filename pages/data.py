"""Load a table, check how it was read, and choose the target."""

from functools import partial

import streamlit as st

from corrviz.dashboard.data import design, events, offers, sources, target
from corrviz.dashboard.shared import goals, loading, reading, settings, state, widgets
from corrviz.dashboard.shared.workspace import LASTING
from corrviz.tables.samples import SAMPLES
from corrviz.views import wording

PREVIEW_ROWS = 100
workspace = state.current()


def ways_in() -> None:
    own, paper = st.columns([3, 2], gap="medium")
    with own:
        label = "Upload a table (CSV, Excel, Parquet, SPSS, Stata and more), or a saved analysis"
        widgets.table_upload(label, "upload")
    with paper.container(border=True, gap="xsmall"):
        if st.button("As in the paper", key="paper", icon=":material/school:"):
            settings.use_paper_preset(workspace)
            st.switch_page("pages/search.py", query_params={"id": workspace.id})
        st.caption(
            "Sets the options of Drake and Ventura (2005) "
            + ("for this table." if workspace.source else "and loads their SPECT heart scans.")
        )


def source_form() -> None:
    sources.form("source", partial(loading.open_location, workspace))


def samples() -> None:
    grid = st.grid(4, min_column_width=220, border=True)
    for name, sample in SAMPLES.items():
        with grid.cell(), st.container(gap="xsmall"):
            st.button(
                sample.title,
                key=f"sample_{name}",
                help=widgets.plain(f"Source: {sample.credit}"),
                on_click=loading.open_sample,
                args=(workspace, name),
                width="stretch",
                wrap=True,
            )
            st.caption(widgets.plain(sample.description))


def go_back() -> None:
    if earlier := workspace.earlier:
        st.button(
            widgets.plain(f"Go back to {earlier.title}"),
            key="go_back",
            type="tertiary",
            icon=":material/undo:",
            help="It comes back with the choices that you had made.",
            on_click=workspace.load,
            args=(earlier,),
        )


def read_again() -> None:
    loading.read_again(workspace, reading.chosen("read"))


widgets.heading(
    "Data", "Find the OR, AND and XOR combinations of columns that go with an outcome you choose."
)
ways_in()
# Always there, so that the form below keeps its place, and stays open, when its source fails.
with st.container():
    if unread := workspace.unread:
        widgets.unread_file()
        if unread.data or (unread.location and unread.location.has_files):
            reading.show_as("read", unread.read_options)
            reading.panel("read", None, read_again)
        if workspace.source:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    "Dismiss", key="dismiss", on_click=setattr, args=(workspace, "unread", None)
                )
                st.caption("Your table and your choices are as they were.")
if workspace.source is None:
    if opened := workspace.opened:
        its_table = opened.found.source.title or "its table"
        said = f"The analysis {opened.name} is open. To see rows or search again, load {its_table}."
        st.success(widgets.plain(said))
        widgets.next_steps(findings="Read the findings")
        go_back()
    with st.expander("Open a folder, a large file or a database", key="sources"):
        source_form()
    st.markdown("**Or start from a sample**")
    samples()
    st.stop()

# A new key for each table folds these away again once they have served.
with st.expander(
    "Samples, folders, large files and databases", key=f"samples_{workspace.source.digest}"
):
    ready_made, own = widgets.tabs(f"{LASTING}ways_tab", "A sample", "A path or a database")
    with ready_made:
        samples()
    with own:
        source_form()

table, location = workspace.table, workspace.source.location
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    st.subheader(widgets.plain(workspace.source.title), anchor=False, width="content")
    go_back()
with st.container():
    if workspace.source.events:
        events.downloads(workspace.source)
    elif not unread and (location is None or location.has_files):
        reading.show_as("read", workspace.source.read_options)
        reading.panel("read", table, read_again)
with st.container(), widgets.mistakes():
    target.panel(workspace)
remarks = st.container()
widgets.next_steps(search="Search this table", encoding="Check the encoding first")
with st.expander("Is a row not simply one case? Weights, repeated people, events to gather"):
    of_rows, gathering = widgets.tabs("rows_tab", "Weights and groups", "A row per event")
    with of_rows:
        design.rows(workspace)
    with gathering, reading.mistakes_of(events.OUTCOMES):
        events.form(workspace, workspace.source)
design.summary(workspace)

n_rows = workspace.source.n_rows
size = f"{wording.counted(n_rows, 'row')} and {wording.counted(table.shape[1], 'column')}"
st.caption(size + f"; the first {PREVIEW_ROWS} rows are shown" * (n_rows > PREVIEW_ROWS) + ".")
widgets.rows(table, "Preview", first=[workspace.target], most=PREVIEW_ROWS)

# This comes last, so that the page is usable while a very wide table is encoded.
if workspace.target and goals.is_ready(workspace.choices, workspace.data_options()):
    with remarks, widgets.mistakes():
        if workspace.has_rows:
            with st.spinner("Checking the columns"):
                problem = settings.problem(workspace)
            offers.show(workspace, problem)
