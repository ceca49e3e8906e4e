"""The Search page's controls."""

from dataclasses import replace

import streamlit as st

from corrviz.dashboard.shared import settings, state, widgets
from corrviz.dashboard.shared.controls import control
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.options import Option
from corrviz.views import wording

_EFFORT_HELP = (
    "Normal takes a few seconds. More effort proves more, and may find better formulas. "
    "Until proven may never end on a wide table, but Stop keeps the best so far."
)


def show(workspace: Workspace) -> None:
    """Show the main controls, and the rest folded away."""
    fixed, has_capacity = settings.fixed(workspace), bool(workspace.data_options()["capacity"])
    declared = settings.on_search(workspace).values()
    shown = [option for option in declared if not (has_capacity and option.name in fixed)]

    def grid(options: list[Option]) -> None:
        with st.grid(4, min_column_width=190):
            for option in options:
                if option.name == "budget":  # chosen as a multiple of what suits the table
                    kept = state.kept("effort", "Normal")
                    st.selectbox(option.label, list(settings.EFFORTS), help=_EFFORT_HELP, **kept)
                else:
                    control(option, disabled=option.name in fixed)

    grid([option for option in shown if option.prominent])
    with st.expander("More options: number of findings, engine, checks against chance"):
        grid([each for each in shown if each.label and not each.prominent])
        if workspace.source and workspace.source.lazy:
            with st.container(width=260):
                sample_size = replace(settings.ON_SEARCH["sample_size"], label="Rows to search")
                control(sample_size, empty="Automatic")
        st.button("Reset the options", key="reset", on_click=settings.reset, args=(workspace,))
        if fixed and not has_capacity:
            st.caption("The paper's engine always lists the raw top scores, without NOT.")


def extent(workspace: Workspace) -> str:
    """Say how many conditions and formulas the present choices make."""
    conditions = len(settings.problem(workspace).encoded.conditions)
    formulas = settings.formulas(workspace)
    many = "very many" if formulas is None else wording.count(formulas)
    paper = " in the paper's encoding" * (workspace.choices.get("encoding") == "paper")
    return f"{conditions:,} conditions{paper} make {many} possible formulas."


def ways_on(workspace: Workspace) -> None:
    """Offer what can be done about a table that cannot be encoded as chosen."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if workspace.choices.get("encoding") == settings.PAPER["encoding"]:
            label = "Use the defaults, not the paper's options"
            st.button(label, key="defaults", on_click=settings.reset, args=(workspace,))
        widgets.link("data", "Change the target")
        widgets.link("encoding", "Change the encoding")
