"""Declared options as controls. ``choices[name]`` holds the option as `discover` takes it."""

from typing import Any

import streamlit as st

from corrviz.dashboard.shared import state
from corrviz.options import Option
from corrviz.options.domains import Number, SomeOf, Switch

_LARGEST = 2**31
_NONE = ""  # stands for None in a list, where Streamlit would take None for nothing chosen


def control(option: Option, *, disabled: bool = False, empty: str = "No limit") -> None:
    """Show the control that suits the option's domain; `empty` stands for no number."""
    domain, label = option.domain, option.label
    labels: dict[Any, str] = {
        _NONE if value is None else value: text for value, text in domain.labels.items()
    }
    help = option.explain(lambda value: f"\n\n**{labels[value]}**")

    def bind(shown: Any, stored: Any) -> dict[str, Any]:
        """Tie the widget to the choice, given the conversion each way."""
        bound = state.kept(
            option.name,
            option.default,
            shown=lambda value: shown(option.usual if value is None else value),
            stored=lambda value: None if stored(value) == option.usual else stored(value),
        )
        return {"help": help, "disabled": disabled, **bound}

    if isinstance(domain, Switch):
        st.toggle(label, **bind(bool, bool))
    elif isinstance(domain, SomeOf):
        bound = bind(list, lambda chosen: tuple(value for value in labels if value in chosen))
        st.pills(
            label,
            list(labels),
            selection_mode="multi",
            wrap=True,
            format_func=labels.__getitem__,
            **bound,
        )
    elif labels:
        bound = bind(lambda value: value or _NONE, lambda value: value or None)
        st.selectbox(label, list(labels), format_func=labels.__getitem__, **bound)
    elif isinstance(domain, Number):
        kind: Any = int if domain.whole else float
        scale = 100 if domain.is_share else 1
        st.number_input(
            label + " (%)" * domain.is_share,
            kind(domain.low * scale),
            kind(min(domain.high * scale, _LARGEST)),
            value=option.default if option.default is None else "min",
            step=kind(domain.step),
            format="%d" if domain.whole else "%g",
            placeholder=empty,
            **bind(lambda n: n and kind(n * scale), lambda n: n and kind(n / scale)),
        )
    else:
        st.text_input(label, **bind(lambda value: value or "", lambda text: text or None))
