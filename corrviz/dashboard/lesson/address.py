"""The lesson's settings, which live in the page's address so that a step can be handed out."""

import json
from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from corrviz.dashboard.shared import state, widgets

_REMEMBERED = "lab_lesson"  # the settings of all steps, for when the address does not have them
_CHANGED = "lesson_changed"  # in the session's state, what a control has just set
# Other pages find their workspace after a reload by the id in their address. Here the browser's tab
# keeps the id, and on a reload puts it back in the address just long enough to be read.
_FIND_WORKSPACE = """<script>{
const id = %s, before = sessionStorage.corrviz;
const [load] = performance.getEntriesByType("navigation"), address = new URL(load.name);
sessionStorage.corrviz = id;
if (before && before !== id && load.type === "reload" && !address.searchParams.has("id")) {
  address.searchParams.set("id", before);
  location.replace(address);
}
}</script>"""


class Address:
    """Reads settings for one run of the page. `publish` then makes the address hold just those."""

    def __init__(self) -> None:
        self._shown = st.query_params.to_dict()
        self._given = self._shown | st.session_state.pop(_CHANGED, {})
        self._remembered: dict[str, str] = state.current().choices.setdefault(_REMEMBERED, {})
        self._remembered.pop("step", None)  # or the browser's Back could not return to the first
        self._used: dict[str, str] = {}
        self._is_outdated = "id" in self._shown

    def value(self, name: str, default: str, among: Collection[str] | None = None) -> str:
        """Return a setting: as the address has it, else as it last was, else its default."""
        value = self._given.get(name, self._remembered.get(name, default))
        if among is not None and value not in among:
            if name in self._given:
                said = f"The address has a {name} that this lesson does not, so {default} is shown."
                st.warning(widgets.plain(said))
            value = default
        self._is_outdated |= value != self._shown.get(name, default)
        self._used[name] = self._remembered[name] = value
        return value

    def kept(self, name: str, default: str, among: Collection[str] | None = None) -> dict[str, Any]:
        """Return the keywords that make a widget show and change a setting."""
        value = self.value(name, default, among)
        return state.bound(f"lesson_{name}", value, lambda new: change(name, new))

    def publish(self) -> str:
        """Return the address of the settings that were read, and update the browser's."""
        if self._is_outdated:  # each change is an entry in the browser's history
            st.query_params.from_dict(self._used)
        workspace = state.current()
        id = json.dumps(workspace.id if workspace.source or workspace.jobs else "")
        st.html(_FIND_WORKSPACE % id, unsafe_allow_javascript=True)
        return f"{st.context.url or ''}?{urlencode(self._used)}"


def change(name: str, value: str) -> None:
    """Change a setting for the next run."""
    st.session_state[_CHANGED] = {name: value}
