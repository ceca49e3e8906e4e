"""The lesson's steps. Each shows one control and one picture, and returns its answer."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import streamlit as st

from corrviz import plots
from corrviz.bits import Mask
from corrviz.dashboard.lab import bound
from corrviz.dashboard.lab.transform import sum_text
from corrviz.dashboard.lesson.address import Address
from corrviz.dashboard.shared import widgets
from corrviz.errors import CorrvizError
from corrviz.formula import TYPES
from corrviz.fourier import Spectrum, parse_function, walsh_transform
from corrviz.plots import comparison, growth, terms
from corrviz.studies import lab, lesson
from corrviz.tables.samples import SAMPLES

_MOST_INPUTS = 4
_FUNCTIONS = (
    "(x1 XOR x2) OR (x3 AND x4)",
    *(lab.FUNCTIONS[name] for name in ("Majority of 3", "Parity of 4", "OR of 4", "AND of 3")),
)
_TABLES = ("spect", "heart_statlog", "pima", "voting")
_MODELLED, _MOST_TERMS = "heart_statlog", 8


class Step(NamedTuple):
    """`show` draws the step, and returns the answer to `question` as Markdown."""

    title: str
    idea: str
    question: str
    show: Callable[[Address], str]


def _truth_table(address: Address) -> str:
    kept = address.kept("function", _FUNCTIONS[0])
    offered = dict.fromkeys([*_FUNCTIONS, address.value("function", _FUNCTIONS[0])])
    label = f"Pick a function, or type one of up to {_MOST_INPUTS} inputs"
    st.selectbox(label, list(offered), accept_new_options=True, **kept)
    table, names = _function(address)
    widgets.chart(terms.truth_grid(table, names), "lesson")
    true, false = table.sum(), (~table).sum()
    return (
        f"({true} - {false}) / {len(table)} = **{(true - false) / len(table):g}**. That is its "
        "first Fourier coefficient: how well it agrees with the constant +1."
    )


def _coefficient(address: Address) -> str:
    table, names = _function(address)
    options = bound.labels(len(names))
    kept = address.kept("parity", "11".ljust(len(names), "0"), options)
    label = st.selectbox("Parity", options, format_func=partial(_reads, names=names), **kept)
    widgets.chart(terms.truth_grid(table, names, label), "lesson")
    coefficient = walsh_transform(table)[int(label, 2)]
    same = round(len(table) * (1 + coefficient) / 2)
    return (
        f"They agree on {same} rows and differ on {len(table) - same}, so it is "
        f"({same} - {len(table) - same}) / {len(table)} = **{coefficient:zg}**. Far below 0 is as "
        "useful as far above: predict the opposite."
    )


def _spectrum(address: Address) -> str:
    table, names = _function(address)
    spectrum = Spectrum.of(table)
    count = _count(address, "Terms kept", "terms", len(spectrum))
    figure = terms.fourier_terms(spectrum, names=names)
    figure.update_traces(marker_opacity=np.where(np.arange(len(spectrum)) < count, 1, 0.25))
    widgets.chart(figure, "lesson")
    sign = "=" if count == len(spectrum) else "≈"
    st.code(f"f {sign} {sum_text(spectrum.top(count), names)}", language=None, wrap_lines=True)
    wrong, left_out = lab.rebuilding_errors(table, spectrum)
    st.caption(
        f"The sign of this sum is wrong on {wrong[count] * len(table):.0f} of {len(table)} rows."
    )
    return (
        f"**{1 - left_out[count]:.1%}**. The squares of all the coefficients add up to 1, and the "
        f"share of wrong signs, here {wrong[count]:.1%}, is never more than what is left out."
    )


def _tree(address: Address) -> str:
    table, _ = _function(address)
    found = lesson.parity_search(address.value("function", _FUNCTIONS[0]))
    taken = _count(address, "Nodes taken from the queue", "taken", len(found.steps), start=3)
    widgets.chart(plots.replay(found, taken), "lesson")
    now, last = found.steps[taken - 1], found.steps[-1]
    split = (
        "Its children have bounds of {:g} and {:g}.".format(*now.children)
        if now.digit >= 0
        else "It is a leaf."
    )
    st.caption(f"The node just taken is `{now.label}`, with a bound of {now.bound:g}. {split}")
    return (
        f"At the first leaf that it takes: `{last.label}`, whose coefficient has size "
        f"{last.bound:g}. No waiting node has a higher bound, so nothing below one can beat it. It "
        f"has then opened **{found.nodes} of the {len(table) - 1}** inner nodes."
    )


def _bound(address: Address) -> str:
    table, names = _function(address)
    left, right = st.columns([1, 2])
    kept = address.kept("type", "xor", TYPES)
    type = left.segmented_control(
        "Function type", TYPES, format_func=bound.word, required=True, **kept
    )
    options = bound.labels(len(names))
    label = right.selectbox(
        "Follow the path to",
        options,
        format_func=partial(bound.described, names=names, type=type),
        **address.kept("label", bound.usual_label(len(names)), options),
    )
    return bound.draw(table, names, type, label)


def _types(address: Address) -> str:
    best = lesson.best_of_each_type(_table(address, "table", _TABLES))
    widgets.chart(comparison.best_of_each_type(best), "lesson")
    said = "Each is proven the best of its type, on the rows that it was chosen on."
    if not all(formula.conditions for formula, _ in best.values()):
        said += " A constant means that none of its type beats always giving the commoner answer."
    st.caption(said)
    leader = max(("or", "and"), key=lambda type: best[type][1])
    gain = 100 * (best[leader][1] - best["xor"][1])
    if round(gain, 1) <= 0:
        return "**No.** On this table no OR or AND beats the best parity. Try another."
    return (
        f"**Yes**: the best {bound.word(leader)}, by {gain:.1f} points. A second sign of an "
        "illness seldom undoes the first, as it would in a parity."
    )


def _growth(address: Address) -> str:
    runs = lesson.node_counts(_table(address, "inputs_of", (*_TABLES, lesson.COIN_TOSSES)))
    widgets.chart(growth.nodes_against_inputs(runs), "lesson")
    last = runs[-1]
    return (
        f"With {last.inputs} inputs it opened {'' if last.finished else 'over '}{last.nodes:,} of "
        f"{2**last.inputs - 1:,} inner nodes: **{100 * last.nodes / (2**last.inputs - 1):.2g}%**. "
        "Only rows that are nearly alike can cancel early. A real table has many, and coin tosses "
        "have few."
    )


def _model(address: Address) -> str:
    tested = lesson.tested_model(_MODELLED, _count(address, "Most terms", "size", _MOST_TERMS, 3))
    widgets.chart(plots.scorecard(tested.model), "lesson")
    st.caption(widgets.plain(f"{SAMPLES[_MODELLED].title}. {tested.model.how_to_read()}"))
    error = np.sqrt(tested.accuracy * (1 - tested.accuracy) / tested.n_tested)
    return (
        f"**{tested.accuracy:.0%}** of {tested.n_tested} rows, give or take {100 * error:.0f} "
        f"points (one standard error). Always giving the commoner answer gets "
        f"{tested.baseline:.0%}."
    )


def _function(address: Address) -> tuple[Mask, tuple[str, ...]]:
    function = parse_function(address.value("function", _FUNCTIONS[0]))
    if not 2 <= function.n_inputs <= _MOST_INPUTS or not np.ptp(function.truth_table().astype(int)):
        raise CorrvizError(
            f"The lesson needs a function of 2 to {_MOST_INPUTS} inputs that is sometimes true and "
            "sometimes false. Change it in step 1."
        )
    st.markdown(f"**f** = {widgets.plain(function.text)}")
    return function.truth_table(), function.names


def _reads(label: str, names: Sequence[str]) -> str:
    return f"{label}: reads {', '.join(compress(names, map(int, label))) or 'no input'}"


def _count(address: Address, label: str, name: str, most: int, start: int = 1) -> int:
    options = [str(count) for count in range(1, most + 1)]
    kept = address.kept(name, str(min(start, most)), options)
    return int(st.segmented_control(label, options, required=True, **kept))


def _table(address: Address, name: str, options: Sequence[str]) -> str:
    def title(sample: str) -> str:
        return SAMPLES[sample].title if sample in SAMPLES else "Coin tosses"

    return st.selectbox(
        "Table", options, format_func=title, **address.kept(name, options[0], options)
    )


STEPS = (
    Step(
        "A function is a table",
        "A Boolean function gives each row of 0s and 1s an answer. Write true as +1 and false as "
        "-1, and the answers become numbers that can be multiplied and averaged. The picture "
        "is on its side: each row of the table is a column.",
        "What is the mean of f?",
        _truth_table,
    ),
    Step(
        "A coefficient measures agreement",
        "A parity χ reads some inputs, and is +1 where an even number of them are 1. Its label has "
        "a 1 for each input that it reads. Its coefficient is the mean of f times χ.",
        "What is this parity's coefficient?",
        _coefficient,
    ),
    Step(
        "The spectrum rebuilds the function",
        "Add up every parity times its coefficient, and you have f again. The largest few often "
        "get nearly every sign right, so to learn a function it is enough to find those.",
        "Square the coefficients kept and add them up. What share of the whole is that?",
        _spectrum,
    ),
    Step(
        "A tree finds the largest",
        "With n inputs there are 2ⁿ parities, soon too many to try. So decide one input at a time: "
        "in (1 in the label) or out (0), with \\* for undecided. Each node has a bound, which "
        "no parity below it can pass, and the search always opens the node with the highest.",
        "When can the search stop, and be sure?",
        _tree,
    ),
    Step(
        "Rows that cancel give the bound",
        bound.IDEA,
        "A search gives up a path whose bound falls below the best score. Where is that here?",
        _bound,
    ),
    Step(
        "ORs and ANDs fit real tables",
        "Parities can add up to any function, but one alone is seldom how the world works. The "
        "same search finds the best OR (any of these) and the best AND (all of these).",
        "Does an OR or an AND beat the best parity on this table?",
        _types,
    ),
    Step(
        "How the work grows",
        "Each further input doubles the tree. The search visits only the nodes that its bound "
        "cannot rule out, and how many those are depends on the table.",
        "With all the inputs, what share of the tree did the search open?",
        _growth,
    ),
    Step(
        "A model from what was found",
        "Find the best formula and give it points. Then search again for what it leaves "
        "unexplained, and so on. The sum is a model that can be worked by hand.",
        "A third of the rows were kept out of the fit. How many of those does it get right?",
        _model,
    ),
)
