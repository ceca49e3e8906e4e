"""The bound of the paper's search, along the path to one formula. The lesson shows it too."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from corrviz.bits import Mask
from corrviz.dashboard.lab.transform import truth_table
from corrviz.dashboard.shared import state, widgets
from corrviz.formula import OPERATORS, TYPES, FormulaType
from corrviz.fourier.bound import descend
from corrviz.fourier.transform import digits, every_value, signs
from corrviz.plots.cancelling import cancelling

MOST_INPUTS = 5
IDEA = (
    "A score is the rows called right less those called wrong. Once an input is in or out, its "
    "effect on each row is applied. Every formula below then treats alike the rows that agree on "
    "the undecided inputs, so they merge. A positive and a negative one cancel, since one of them "
    "will be wrong. No formula below can score more than what is left."
)
_DECIDES = (
    "In an {}, putting an input in decides the rows where it is {}: they are all called {}. The "
    "size of their sum is added to the bound. At the leaf the rest get the other verdict, so the "
    "score is the gap between the two sums."
)
_RULES = {
    "xor": "In an XOR, putting an input in first flips the sign of the rows where it is 1.",
    "and": _DECIDES.format("AND", 0, "false"),
    "or": _DECIDES.format("OR", 1, "true"),
}


def view(text: str) -> None:
    """Let the user choose a formula, and draw the path to it."""
    table, names = truth_table(text, MOST_INPUTS)
    left, right = st.columns([1, 2])
    type = left.segmented_control(
        "Function type", TYPES, format_func=word, required=True, **state.kept("lab_type", "xor")
    )
    options = labels(len(names))
    label = right.selectbox(
        "Follow the path to",
        options,
        format_func=lambda label: described(label, names, type),
        **state.kept("lab_label", usual_label(len(names)), among=options),
    )
    st.markdown(draw(table, names, type, label))
    st.caption(IDEA)


def draw(table: Mask, names: Sequence[str], type: FormulaType, label: str) -> str:
    """Draw the rows on the way to a label. Return a sentence on where a search would give it up."""
    rows = digits(np.arange(len(table)), len(names))
    stages = descend(rows, table, type, label)
    widgets.chart(cancelling(stages, names), "cancelling")
    best = round(np.abs(every_value(type, rows, signs(table, "The function"))).max())
    scale = f"The best {word(type)} scores {best}, a coefficient of size {best}/{len(table)}."
    st.caption(f"{_RULES[type]} {scale}")
    beaten = next((stage for stage in stages if stage.bound < best), None)
    if beaten is None:
        return f"The path is never given up: it ends at {best}, which no {word(type)} beats."
    n_below = 2 ** beaten.label.count("*")
    saved = f"That rules out {n_below} formulas at once." if n_below > 1 else "That is the leaf."
    return (
        f"The path is given up at `{beaten.label}`, which can reach {beaten.bound}, while the best "
        f"{word(type)} scores {best}. {saved}"
    )


def word(type: FormulaType) -> str:
    """Return what a function type is called."""
    return OPERATORS[type].word


def labels(n_inputs: int) -> list[str]:
    """Return every label, in counting order."""
    return [format(place, f"0{n_inputs}b") for place in range(2**n_inputs)]


def usual_label(n_inputs: int) -> str:
    """Return a label that has digits of both kinds."""
    return "0".rjust(n_inputs, "1")


def described(label: str, names: Sequence[str], type: FormulaType = "xor") -> str:
    """Return a label with its formula.

    >>> described("101", ["a", "b", "c"], "or")
    '101: a OR c'
    """
    read = [name for name, digit in zip(names, label, strict=True) if digit == "1"]
    return f"{label}: {f' {word(type)} '.join(read) or 'no input, a constant'}"
