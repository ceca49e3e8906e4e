"""Fourier learning in eight steps. It needs no table."""

import streamlit as st

from corrviz.dashboard.lesson.address import Address, change
from corrviz.dashboard.lesson.steps import STEPS
from corrviz.dashboard.shared import widgets

widgets.heading("Lesson", "From a truth table to a model, in eight steps.")
address, numbers = Address(), [str(number) for number in range(1, len(STEPS) + 1)]
with st.container(horizontal=True, vertical_alignment="center"):
    kept = address.kept("step", "1", numbers)
    number = int(
        st.segmented_control("Step", numbers, required=True, label_visibility="collapsed", **kept)
    )
    for name, to in (("Back", number - 1), ("Next", number + 1)):
        st.button(
            name,
            key=f"lesson_{name.lower()}",
            type="primary" if to > number else "secondary",
            disabled=str(to) not in numbers,
            on_click=change,
            args=("step", str(to)),
        )

step = STEPS[number - 1]
st.subheader(f"{number}. {step.title}", anchor=False)
st.markdown(step.idea)
with widgets.mistakes():
    with st.spinner("Searching. The first search after installing also compiles the engine."):
        answer = step.show(address)
    st.markdown(f"**{step.question}**")
    # Keyed by step, so that one step's answer being open does not give away the next.
    with st.container(key=f"lesson_answer_{number}"), st.expander("Show the answer"):
        st.markdown(answer)
st.caption("This step's address holds its settings, and nothing of any table that you have loaded.")
st.code(address.publish(), language=None, wrap_lines=True)
