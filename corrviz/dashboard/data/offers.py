"""Doubts about the table that come with a remedy, each of which one click applies."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import streamlit as st

from corrviz.dashboard.data import design
from corrviz.dashboard.encoding import editor
from corrviz.dashboard.shared import widgets
from corrviz.dashboard.shared.workspace import ABOUT_DATA, ROLES, Workspace
from corrviz.encoding.choices import DEFAULT_KEY
from corrviz.errors import Mention, Message
from corrviz.options.domains import Columns, as_names

if TYPE_CHECKING:
    from corrviz.discovery.problem import Problem

_MOST_SHOWN = 5


def show(workspace: Workspace, problem: "Problem") -> None:
    """Show each message that proposes a value for an option of this page or the next."""
    messages = dict.fromkeys([*problem.warnings, *problem.notes])
    offers = [(message, found) for message in messages if (found := list(_remedies(message)))]
    for at, (message, remedies) in enumerate(offers[:_MOST_SHOWN]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/lightbulb: {widgets.plain(message)}", width="stretch")
            for remedy in remedies:
                label = widgets.plain(Message("Use ", remedy)) if remedies[1:] else "Do that"
                key = f"offer_{at}_{remedies.index(remedy)}"
                st.button(label, key=key, on_click=accept, args=(workspace, remedy))
    if len(offers) > _MOST_SHOWN:
        st.caption(f"{len(offers) - _MOST_SHOWN:,} more like these are on the Encoding page.")


def accept(workspace: Workspace, remedy: Mention) -> None:
    """Set an option as proposed. What was chosen for other columns stays."""
    name, value = remedy.option, cast(Any, remedy.value)
    choices = workspace.choices
    if isinstance(ABOUT_DATA[name].domain, Columns):
        value = list(dict.fromkeys([*choices.get(name, ()), *as_names(value)]))
    if name in ROLES:
        design.assign(workspace, name, value)
    elif name == "encoding":
        default, named = editor.split(workspace)
        named |= value if isinstance(value, Mapping) else {DEFAULT_KEY: value}
        editor.join(workspace, named.pop(DEFAULT_KEY, default), named)
    elif isinstance(value, Mapping):
        known = choices.get(name) or {}
        added = {column: [*known.get(column, ()), *codes] for column, codes in value.items()}
        choices[name] = known | added
    else:
        choices[name] = value


def _remedies(message: object) -> Iterator[Mention]:
    if isinstance(message, Message):
        for part in message.parts:
            yield from _remedies(part)
    elif isinstance(message, Mention) and message.option in ABOUT_DATA and message.value is not ...:
        yield message
