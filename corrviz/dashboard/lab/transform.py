"""The Fourier lab's views of a whole truth table: transform it, rebuild it, sample it."""

import numpy as np
import streamlit as st

from corrviz.bits import Mask
from corrviz.dashboard.shared import state, widgets
from corrviz.fourier import Spectrum, parse_function, walsh_stages, walsh_transform
from corrviz.fourier.spectra import estimate
from corrviz.fourier.transform import digits, signs
from corrviz.plots import butterflies, terms
from corrviz.studies import lab

MOST_INPUTS = 10
_TERMS_WRITTEN = 12
_EXAMPLES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 100_000)


def transform(text: str) -> None:
    """Step through the fast Walsh transform, and show the spectrum that it ends on."""
    table, names = truth_table(text)
    stages, size, n = walsh_stages(table), len(table), len(names)
    stage = _stepper("Stage", "lab_stage", n, start=0)
    if stage == 0:
        story = f"The function on all {size:,} inputs, with true as +1 and false as -1."
    else:
        bit, before = size >> stage, stages[stage - 1]
        low, high = int(before[0]), int(before[bit])
        story = (
            f"Each two entries that differ only in {names[stage - 1]} become their sum and their "
            f"difference (a dotted wire subtracts). The first pair, {low} and {high}, gives "
            f"{low + high} and {low - high}."
        )
    if stage == n:
        story += (
            f" Divide this row by {size:,} for the coefficients: the digits now say which inputs "
            "each parity reads."
        )
    st.markdown(widgets.plain(story))
    widgets.chart(butterflies.walsh_butterfly(table, stage=stage, names=names), "butterfly")

    spectrum, coefficients = Spectrum.of(table), stages[-1] / size
    every = digits(np.arange(size), n)
    by_definition = estimate(every, signs(table, "The function"), every)
    _metrics(
        {
            "Additions in all stages": f"{n * size:,}",
            "Additions by the definition": f"{size * (size - 1):,}",
            "Difference from the definition": f"{np.abs(coefficients - by_definition).max():g}",
            "Sum of squares (Parseval)": f"{coefficients @ coefficients:g}",
        }
    )
    first, second, third = st.columns([2, 1, 1])
    with first:
        widgets.chart(terms.fourier_terms(spectrum, names=names), "terms")
    with second:
        widgets.chart(terms.fourier_energy(spectrum), "energy")
    with third:
        widgets.chart(terms.fourier_influence(spectrum, names=names), "influence")
    st.caption(
        "A parity χ is +1 where an even number of its inputs are 1, and -1 elsewhere. Energy is "
        "the squared coefficient. An input's influence is the energy of the parities that read "
        "it, and also the chance that flipping it flips the function."
    )


def rebuild(text: str) -> None:
    """Add the terms one at a time, largest first."""
    table, names = truth_table(text)
    spectrum = Spectrum.of(table)
    wrong, left_out = lab.rebuilding_errors(table, spectrum)
    count = _stepper("Terms", "lab_terms", len(spectrum), start=1)
    kept = spectrum.top(count)
    sign = "=" if count == len(spectrum) else "≈"
    st.code(f"f {sign} {sum_text(kept, names)}", language=None, wrap_lines=True)
    left, right = st.columns([2, 1])
    with left:
        widgets.chart(terms.partial_sum(table, kept), "partial_sum")
    with right:
        widgets.chart(terms.rebuilding(wrong, left_out, count), "rebuilding")
    _metrics(
        {
            "Terms": f"{count:,} of {len(spectrum):,}",
            "Energy captured": f"{1 - left_out[count]:.1%}",
            "Inputs with the wrong sign": f"{round(wrong[count] * len(table)):,} of {len(table):,}",
        }
    )
    st.caption(
        "The sum predicts true where it is 0 or more. The share of wrong signs never exceeds the "
        "energy left out, which is why a few large coefficients are enough to learn a function."
    )


def sampling(text: str) -> None:
    """Estimate the coefficients from a few noisy examples."""
    table, names = truth_table(text)
    choices = state.current().choices
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        examples = st.select_slider(
            "Random examples", _EXAMPLES, format_func="{:,}".format, **state.kept("lab_drawn", 200)
        )
        flipped = st.slider(
            "Labels flipped", 0, 50, step=5, format="%d%%", **state.kept("lab_flipped", 10)
        )
        if st.button("Draw again", key="lab_draw", icon=":material/casino:"):
            choices["lab_draws"] = choices.get("lab_draws", 0) + 1
    noise, true = flipped / 100, walsh_transform(table)
    seed = choices.get("lab_draws", 0)
    estimated = lab.sampled_coefficients(table, examples=examples, noise=noise, seed=seed)
    figure = terms.estimates(true, estimated, noise=noise, examples=examples, names=names)
    widgets.chart(figure, "estimates")
    real = np.flatnonzero(true)
    clear = np.sum(np.abs(estimated[real]) > 2 * examples**-0.5)
    _metrics(
        {
            "Noise shrinks each coefficient to": f"{1 - 2 * noise:.0%}",
            "Sampling error, 1/√examples": f"{examples**-0.5:.3f}",
            "Error measured": f"{np.sqrt(np.mean((estimated - (1 - 2 * noise) * true) ** 2)):.3f}",
            "True terms clear of the grey band": f"{clear} of {len(real)}",
        }
    )
    st.caption(
        "Each estimate is the mean of the label times the parity. Noise shrinks all coefficients "
        "alike, so it keeps their order, and more examples make up for any noise below 50%."
    )


def sum_text(kept: Spectrum, names: tuple[str, ...]) -> str:
    """Write a sum. In a long one the middle gives way, so that the newest term stays in view."""
    if len(kept) <= _TERMS_WRITTEN:
        return kept.text(names, most=_TERMS_WRITTEN)
    newest = Spectrum(kept.labels[-1:], np.abs(kept.coefficients[-1:])).text(names)
    sign = "-" if kept.coefficients[-1] < 0 else "+"
    return f"{kept.text(names, most=_TERMS_WRITTEN - 1)} {sign} {newest}"


def truth_table(text: str, most: int = MOST_INPUTS) -> tuple[Mask, tuple[str, ...]]:
    """Return a function's values and its inputs' names, or end the page if it has too many."""
    function = parse_function(text)
    if function.n_inputs > most:
        st.info(
            f"This view draws the whole truth table, so it takes up to {most} inputs, and "
            f"the function has {function.n_inputs}. Shorten it, or open Four algorithms."
        )
        st.stop()
    return function.truth_table(), function.names


def _stepper(label: str, key: str, most: int, *, start: int) -> int:
    """Show a slider from 0 to `most`, with buttons for a step back and forward."""
    choices = state.current().choices
    value = choices[key] = min(choices.get(key, start), most)
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, step in (("Back", -1), ("Next", 1)):
            st.button(
                name,
                key=f"{key}_{name.lower()}",
                type="primary" if step > 0 else "secondary",
                disabled=not 0 <= value + step <= most,
                on_click=choices.update,
                args=({key: value + step},),
            )
        return st.slider(label, 0, most, **state.kept(key, start))


def _metrics(values: dict[str, str]) -> None:
    with st.container(horizontal=True, gap="large"):  # wraps in a narrow window
        for label, value in values.items():
            st.metric(label, value, width="content")
