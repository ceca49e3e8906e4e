"""A classroom tour of the Fourier view of Boolean functions. It needs no table."""

import streamlit as st

from corrviz.dashboard.lab import algorithms, bound, parities, transform
from corrviz.dashboard.shared import state, widgets
from corrviz.studies.lab import FUNCTIONS

# Each takes the typed function, and only those that use it check it.
VIEWS = {
    "Transform": transform.transform,
    "Rebuild": transform.rebuild,
    "Noise and samples": transform.sampling,
    "The bound": bound.view,
    "Four algorithms": algorithms.comparison,
    "Who wins where": algorithms.set_problems,
    "Noisy parities": parities.noisy_parities,
    "Weak learners": algorithms.weak_learners,
}
SYNTAX = (
    "Combine inputs such as `x1` with `NOT`, `AND`, `XOR`, `OR` (which bind in that order) and "
    "brackets, or use `majority(...)`, `parity(...)`, `atleast(2, ...)` and "
    "`mux(address..., data...)`. Or give a truth table of 2ⁿ digits, such as `0110`."
)

widgets.heading(
    "Fourier lab",
    "Every Boolean function is a weighted sum of parities. Find the weights, then try to learn "
    "them without seeing the whole function.",
)
choices = state.current().choices
first = next(iter(FUNCTIONS))
text = choices.get("lab_text", FUNCTIONS[first])
# The list follows the text, so editing a listed function makes it the user's own.
choices["lab_pick"] = next((name for name, known in FUNCTIONS.items() if known == text), None)

left, right = st.columns([1, 3])
left.selectbox(
    "Pick a function",
    list(FUNCTIONS),
    placeholder="Your own",
    **state.kept(
        "lab_pick",
        first,
        then=lambda: choices.update(lab_text=FUNCTIONS.get(choices["lab_pick"], text)),
    ),
)
right.text_input("Or type one", help=SYNTAX, **state.kept("lab_text", text))
view = st.segmented_control(
    "View",
    list(VIEWS),
    required=True,
    label_visibility="collapsed",
    **state.kept("lab_view", "Transform"),
)
with widgets.mistakes():
    VIEWS[view](text)
