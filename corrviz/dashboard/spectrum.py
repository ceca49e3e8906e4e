"""The parts of the Spectrum page."""

import textwrap

import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.options.search import Options
from corrviz.plots import spectra
from corrviz.studies.spectrum import MOST_WHOLE, SHUFFLES, TableSpectrum, measure_spectrum
from corrviz.views import wording

_EFFORTS = {"Quick": 3e8, "Thorough": 3e9}
_SCORES = {"balanced": "Balanced", "coefficient": "The paper's coefficient"}


def controls(workspace: Workspace) -> object:
    """Show the options and the button that starts the measurement; return them as set."""
    problem = workspace.problem()
    chosen = workspace.data_options()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        classes = list(dict.fromkeys(question.positive for question in problem.questions))
        if len(classes) > 1:
            chosen["positive"] = st.selectbox(
                "Class",
                classes,
                width=170,
                **state.kept("spectrum_class", classes[0], among=classes),
            )
        first = problem.questions[0]
        scores = list(_SCORES)[: 2 if first.is_plain and not first.numeric else 1]
        chosen["score"] = st.selectbox(
            "Score",
            scores,
            format_func=_SCORES.__getitem__,
            width=220,
            help="The paper's coefficient is the share of rows that a formula gets right, less "
            "the share it gets wrong. Balanced weights the two classes equally first.",
            **state.kept("spectrum_score", "balanced", among=scores),
        )
        top = st.selectbox(
            "Strongest to keep", (20, 200, 1000), width=140, **state.kept("spectrum_top", 200)
        )
        max_order, effort = 4, "Quick"
        if len(problem.encoded.conditions) > MOST_WHOLE:
            max_order = st.number_input(
                "Highest order", 1, 12, width=140, **state.kept("spectrum_order", max_order)
            )
            effort = st.selectbox(
                "Effort", list(_EFFORTS), width=130, **state.kept("spectrum_effort", effort)
            )
        settings = chosen["positive"], chosen["score"], top, max_order, effort
        if st.button("Measure", key="measure_spectrum", type="primary"):
            table, target, options = workspace.rows, workspace.target, Options(**chosen)
            workspace.start(
                "spectrum",
                lambda job: measure_spectrum(
                    table,
                    target,
                    options,
                    top=top,
                    max_order=max_order,
                    budget=_EFFORTS[effort],
                    report=job.report,
                ),
                settings=settings,
            )
    return settings


def show(spectrum: TableSpectrum) -> None:
    """Show a measured spectrum."""
    subject = spectrum.subject
    st.markdown(widgets.plain(_extent(spectrum, subject)))
    for column, part in zip(st.columns(3), spectrum.types, strict=True):
        formula, score = part.strongest[0] if part.strongest else ("", 0.0)
        with column:
            st.metric(f"Strongest {part.type.upper()}", f"{score:z.3f}")
            notes = [textwrap.shorten(str(formula), 130)]
            if round(score, 3) < 0:
                notes.append(f"Negative: it goes against {subject}")
            if part.chance is not None:
                every = part.n_above_chance == len(part.strongest) and not spectrum.whole
                many = f"{'At least ' * every}{part.n_above_chance:,}"
                notes.append(f"{many} above the chance level of {part.chance:.3f}")
            st.caption("  \n".join(map(widgets.plain, notes)))
    scores, parities, listed = widgets.tabs(
        "spectrum_tab", "Scores", "XOR energy and influence", "The formulas"
    )
    with scores:
        widgets.chart(spectra.scores_by_rank(spectrum), "by_rank")
        widgets.chart(spectra.scores_by_order(spectrum), "by_order")
        chance = (
            f"The chance level is the best score on any of {SHUFFLES} shuffled targets, which a "
            "target unrelated to the columns beats one time in twenty."
            if spectrum.types[0].chance is not None
            else "There is no chance level, because the shuffles were stopped."
        )
        st.caption(
            f"{chance} As in the paper, formulas here have no NOT, and near-copies of a good one "
            "all count. Scores are drawn without their sign: hover to read it, and the formula."
        )
    with parities:
        grid = st.grid(2, min_column_width=380)
        with grid.container():
            widgets.chart(spectra.parity_energy(spectrum), "energy")
            st.caption(
                "Energy is the squared score. Even noise puts it at the orders with the most "
                f"formulas, here {'the middle ones' if spectrum.whole else 'the highest'}, so "
                "look for what departs from that."
            )
        with grid.container():
            widgets.chart(spectra.column_influence(spectrum), "influence")
            st.caption(
                "A column's influence is the share of the energy in the XORs that read it. "
                f"At most {spectra.MOST_COLUMNS} columns are shown."
                + " Over all XORs, noise gives each condition a half."
                * spectrum.whole
            )
    with listed:
        rows = [
            (part.type.upper(), rank, str(formula), formula.order, score)
            for part in spectrum.types
            for rank, (formula, score) in enumerate(part.strongest, 1)
        ]
        rows.sort(key=lambda row: (-round(abs(row[-1]), 12), row[-2]))
        names = ("Type", "Rank in type", "Formula", "Order", "Score")
        st.dataframe(
            dict(zip(names, zip(*rows, strict=True), strict=False)),
            hide_index=True,
            column_config={
                "Formula": st.column_config.TextColumn(width=640),
                "Score": st.column_config.NumberColumn(format="%+.3f"),
            },
        )
        st.caption("True counts as +1, so an XOR's score is minus its Fourier coefficient.")


def _extent(spectrum: TableSpectrum, subject: str) -> str:
    many, conditions = (
        wording.count(spectrum.n_formulas),
        wording.counted(spectrum.n_conditions, "condition"),
    )
    if spectrum.whole:
        return (
            f"The whole spectrum of {subject}: all {many} formulas of each type, on {conditions}."
        )
    kept = max(len(part.strongest) for part in spectrum.types)
    unproven = [part.type.upper() for part in spectrum.types if not part.exact]
    standing = (
        f"For {' and '.join(unproven)} they are only the best found: true scores may be higher, "
        "most of all at late ranks, and an order may be missing. More effort helps."
        if unproven
        else "They are proven the best."
    )
    return (
        f"The top {kept:,} of each type for {subject}, out of {many} formulas up to order "
        f"{spectrum.max_order}: {conditions} are too many for the whole spectrum. {standing}"
    )
