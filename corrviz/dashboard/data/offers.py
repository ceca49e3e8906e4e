"""Doubts about the table that come with a remedy, each of which one click applies."""

from collections.abc import Iterator

import streamlit as st

from corrviz.cells.text import quote
from corrviz.dashboard.shared import answers, widgets
from corrviz.dashboard.shared.workspace import ABOUT_DATA, Workspace
from corrviz.discovery.problem import Problem
from corrviz.encoding.deriving import notes_on, with_derived
from corrviz.errors import Mention, Message

_MOST_SHOWN = 5


def show(workspace: Workspace, problem: Problem) -> None:
    """Show each message that proposes a value for an option of this page or the next."""
    plans = workspace.memo("deriving", problem, lambda: with_derived(problem.encoded.columns))
    on_derived = {note for plan in plans for note in notes_on(plan)}
    messages = [
        it for it in dict.fromkeys([*problem.warnings, *problem.notes]) if it not in on_derived
    ]
    if on_derived:
        derived = [
            plan.name for plan in plans if plan.conditions and plan.reader and plan.reader.sources
        ]
        said = quote(derived, 6) or "families of codes"
        st.caption(widgets.plain(f"Derived from your columns: {said}. See the Encoding page."))
    offers = [(message, found) for message in messages if (found := list(_remedies(message)))]
    for at, (message, remedies) in enumerate(offers[:_MOST_SHOWN]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/lightbulb: {widgets.plain(message)}", width="stretch")
            for remedy in remedies:
                label = widgets.plain(Message("Use ", remedy)) if remedies[1:] else "Do that"
                key = f"offer_{at}_{remedies.index(remedy)}"
                st.button(label, key=key, on_click=answers.accept, args=(workspace.choices, remedy))
    if offers and workspace.sampled:
        st.caption("Any count in these remarks is of a sample of the rows.")
    if len(offers) > _MOST_SHOWN:
        st.caption(f"{len(offers) - _MOST_SHOWN:,} more like these are on the Encoding page.")


def _remedies(message: object) -> Iterator[Mention]:
    if isinstance(message, Message):
        for part in message.parts:
            yield from _remedies(part)
    elif isinstance(message, Mention) and message.option in ABOUT_DATA and message.value is not ...:
        yield message
