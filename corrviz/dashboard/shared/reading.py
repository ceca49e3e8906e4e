"""How a file was read, its doubts, and the controls that override each decision."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.cells.facts import FileFacts, facts_of
from corrviz.dashboard.shared import loading, state
from corrviz.dashboard.shared.widgets import answered, bullets, mistakes, plain, upload
from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.options import ReadOptions

AUTO = "Automatic"
_OVERRIDES = ReadOptions.declared()
_TYPED_IN = ("separator", "charset")  # these also take a value that is not on the list
_OF_CELLS = ("decimal", "dayfirst")  # which apply to a file of any format
_APPLY_TO = {"csv": [n for n in _OVERRIDES if n != "sheet"], "xlsx": ["header", *_OF_CELLS]}


def second_table(
    label: str, key: str, doubts: Callable[[pd.DataFrame], list[str]] | None = None
) -> LoadedFile | None:
    """Take a table beside the loaded one, and show how it was read; see `panel` for `doubts`."""
    prefix, file = f"{key}_read", None
    if (given := upload(label, key, lambda: forget(prefix))) is None:
        return None
    options = {name: it for name, it in answers_about(key).items() if name in _OVERRIDES}
    options |= chosen(prefix)
    with mistakes_of(key):
        file = state.current().memo(key, (given, options), lambda: loading.read(*given, options))
    table = file.table if file else None
    panel(prefix, table, doubts=doubts(file.table) if file and doubts else None)
    answered(answers_about(key), f"{key}_answered")
    return file


def answers_about(key: str) -> dict[str, Any]:
    """Return the options that answer questions about the `second_table` under `key`."""
    answers: dict[str, Any] = state.current().choices.setdefault(f"{key}_read_answers", {})
    return answers


def mistakes_of(key: str) -> AbstractContextManager[None]:
    """Do as `widgets.mistakes` does, for questions about the `second_table` under `key`."""
    return mistakes(answers_about(key))


def chosen(prefix: str) -> dict[str, Any]:
    """Return the options of `read_table` that the controls under `prefix` are set to."""
    choices = state.current().choices
    labels = {name: choices.get(f"{prefix}_{name}") or AUTO for name in _OVERRIDES}
    return {name: _value(name, label) for name, label in labels.items() if label != AUTO}


def show_as(prefix: str, read_options: dict[str, Any]) -> None:
    """Set the controls under `prefix` to the overrides that a file was read with."""
    forget(prefix)
    for name, value in read_options.items():
        state.current().choices[f"{prefix}_{name}"] = _OVERRIDES[name].domain.labels.get(
            value, value
        )


def forget(prefix: str) -> None:
    """Set the controls under `prefix` back to automatic."""
    for name in (*_OVERRIDES, "answers"):
        state.current().choices.pop(f"{prefix}_{name}", None)


def panel(
    prefix: str,
    table: pd.DataFrame | None,
    then: Callable[[], None] | None = None,
    doubts: list[str] | None = None,
) -> None:
    """Show the doubts about `table`, or about a file that gave none, and the overrides.

    `doubts` replace the table's own, where a saved encoder has settled some of them.
    """
    facts = FileFacts() if table is None else facts_of(table)
    decisions, sheets = facts.decisions, facts.sheets
    doubts = facts.doubts if doubts is None else doubts
    if doubts:
        st.warning(f"Check how the file was read:\n\n{bullets(doubts)}")
    apply = _APPLY_TO.get(decisions.get("format", "csv"), _OF_CELLS)
    names = list(dict.fromkeys([*["sheet"] * bool(sheets), *apply, *chosen(prefix)]))
    said = [
        f"{_OVERRIDES[name].label.lower()}: {_OVERRIDES[name].domain.labels.get(value, value)}"
        for name in names
        if name in decisions and ((value := decisions[name]) is not None or name == "header")
    ]
    with st.expander(
        "How the file was read", expanded=bool(table is None or doubts or len(sheets) > 1)
    ):
        if said:
            st.caption(plain(f"Read as {decisions['format'].upper()}; {'; '.join(said)}."))
        with st.grid(len(names), min_column_width=150):
            for name in names:
                title, options = _OVERRIDES[name].label, _OVERRIDES[name].domain.labels.values()
                kept = state.kept(f"{prefix}_{name}", AUTO, then=then)
                now = st.session_state[kept["key"]] or AUTO
                listed = dict.fromkeys([AUTO, *(sheets if name == "sheet" else options), now])
                st.selectbox(title, listed, accept_new_options=name in _TYPED_IN, **kept)


def _value(name: str, label: str) -> Any:
    listed = _OVERRIDES[name].domain.labels.items()
    return next((value for value, text in listed if text == label), label)
