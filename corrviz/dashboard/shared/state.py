"""Ties a browser tab to its workspace, and widgets to the choices kept there."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from corrviz.dashboard.shared import loading
from corrviz.dashboard.shared.registry import REGISTRY
from corrviz.dashboard.shared.workspace import Workspace


def current() -> Workspace:
    """Return this tab's workspace: the one it had, else the one its address names, else a new one.

    An id that the server does not know is never adopted, so nobody can choose a guessable one.
    """
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = REGISTRY.find(st.query_params.get("id", "")) or _new()
    workspace: Workspace = st.session_state["workspace"]
    _presence(workspace.id, workspace)
    return workspace


def _new() -> Workspace:
    workspace = Workspace()
    if st.query_params.get("id"):
        workspace.notice = (
            "The work at this address is no longer kept: corrviz was restarted, or the page was "
            "closed for a long time. This is a fresh start."
        )
    loading.open_launch_file(workspace)
    return workspace


def keep_address() -> None:
    """Put the workspace's id in the address, which a page switch clears, for a reload to find."""
    if st.query_params.get("id") != current().id:
        st.query_params["id"] = current().id


@st.cache_resource(scope="session", on_release=REGISTRY.leave, show_spinner=False)
def _presence(id: str, _workspace: Workspace) -> str:
    """Count this tab as open; Streamlit releases the entry when its connection ends."""
    REGISTRY.enter(_workspace)
    return id


def kept(
    key: str,
    default: Any,
    *,
    among: Any = None,
    then: Callable[[], None] | None = None,
    shown: Callable[[Any], Any] = lambda value: value,
    stored: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """Return the keywords that make a widget show and set ``choices[key]``.

    Its value then survives page switches and reloads, and code can change it through `choices`.
    Give the widget no default of its own: ``st.slider("Rounds", 1, 9, **kept("rounds", 3))``.

    Parameters
    ----------
    among
        The widget's options, if they can change. A choice that has left them gives way.
    then
        Called after the user has changed the value.
    shown, stored
        Convert the choice to the widget's value and back, if the two differ.
    """
    workspace = current()
    value = workspace.choices.get(key, default)
    if among is not None and isinstance(value, list):
        value = [item for item in value if item in among]
    elif among is not None and value not in among:
        value = default

    def store(new: Any) -> None:
        workspace.choices[key] = stored(new)
        if then:
            then()

    return bound(key, shown(value), store)


def bound(key: str, value: Any, store: Callable[[Any], None]) -> dict[str, Any]:
    """Return the keywords that make a widget show `value`, and hand any change to `store`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}
