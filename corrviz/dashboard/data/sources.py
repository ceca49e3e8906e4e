"""The form that names a table where it lives: a path, a pattern, or a database."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

import streamlit as st

from corrviz.dashboard.shared import access, state, widgets
from corrviz.dashboard.shared.location import Location
from corrviz.dashboard.shared.workspace import LASTING
from corrviz.files.address import parse_address, scheme_of, shown

_NOT_THE_OWNER = (
    "Only whoever started this dashboard may open the machine's files and databases. If that is "
    "you, open the whole address that `corrviz app` printed, with its key."
)
_EXAMPLES = "sales/   or   logs/*.csv.gz   or   postgres://user@host/database"


def form(key: str, then: Callable[[Location], None]) -> None:
    """Show the form, and hand `then` what it names once Open is pressed."""
    if not access.is_owner():
        st.caption(_NOT_THE_OWNER)
        return
    choices, prefix = state.current().choices, f"{LASTING}{key}"

    def forget_password() -> None:
        """One server's password must not be sent to another."""
        st.session_state[f"{prefix}_password"] = ""

    # A password that is pasted with the URL is used, but never sent back to the page.
    st.text_input(
        "A path or a pattern on the machine that runs corrviz, or a database's URL",
        placeholder=_EXAMPLES,
        **state.kept(f"{prefix}_address", "", shown=shown, stored=str.strip, then=forget_password),
    )
    typed, password, reading = choices.get(f"{prefix}_address", ""), "", {}
    if shown(typed) != typed:
        st.caption("What may be a password is kept, but not shown.")
    with st.grid(2, min_column_width=260):
        with st.container():
            hint = "orders, or sales.orders"
            kept = state.kept(f"{prefix}_table", "")
            reading["table"] = st.text_input("A database's table", placeholder=hint, **kept)
            if scheme_of(typed) not in (None, "sqlite", "duckdb"):
                password = st.text_input(
                    "Password",
                    type="password",
                    autocomplete="off",
                    key=f"{prefix}_password",
                    persist_state="session",
                )
        kept = state.kept(f"{prefix}_query", "")
        reading["query"] = st.text_area("Or a query", placeholder="SELECT ...", **kept)
    if st.button("Open", key=f"{key}_open", icon=":material/database:") and typed:
        with widgets.mistakes():
            if password:
                address = replace(parse_address(typed), password=quote(password, safe=""))
                typed = address.with_secrets()
            then(Location(typed, {name: it.strip() for name, it in reading.items() if it.strip()}))
            st.rerun()
