"""The two halves of the Scaling page: the paper's tables, and sweeps over any one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import querying, state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.discovery.problem import prepare
from corrviz.formula import TYPES, FormulaType
from corrviz.options.search import Options
from corrviz.plots import growth
from corrviz.studies import scaling
from corrviz.studies.published import FIGURE_4_EXPONENT, TABLE_1, TABLE_2
from corrviz.studies.scaling import (
    MOST_TIMED_INPUTS,
    Measurement,
    SampleScaling,
    TableScaling,
    duration,
)
from corrviz.views.wording import counted

_OWN = "own"
_TYPES: dict[str, tuple[FormulaType, ...]] = {
    "XOR": ("xor",),
    "AND": ("and",),
    "OR": ("or",),
    "All three": TYPES,
}
_EFFORTS = {"About 1 s": 5e9, "About 5 s": 2.5e10}
_WALSH = (
    "The fast Walsh transform scores all 2ⁿ parities in n · 2ⁿ steps. It is timed up to "
    f"{MOST_TIMED_INPUTS} inputs and estimated beyond."
)


class _Sweeps(NamedTuple):
    title: str
    types: str
    sample: str | None
    measured: TableScaling


def samples(workspace: Workspace) -> None:
    """Show Figure 4 and Tables 1 and 2, published beside measured."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Measure", key="measure_samples", type="primary"):
            workspace.start(
                "scaling_samples", lambda job: scaling.measure_samples(job.report), uses_table=False
            )
        wanted = st.radio(
            "Parities wanted",
            (1, 1000),
            format_func=lambda many: "The best parity" if many == 1 else f"The best {many:,}",
            horizontal=True,
            label_visibility="collapsed",
            **state.kept("lab_scaling_wanted", 1),
        )
    result: SampleScaling | None = widgets.job_panel("scaling_samples")
    if "scaling_samples" not in workspace.jobs:
        st.info("Press Measure to repeat the paper's experiment. It takes a few seconds.")
    runs = result.runs[wanted] if result else {}
    if result and runs:
        _fits(list(runs.values()), FIGURE_4_EXPONENT[wanted])
        counts = [(TABLE_1[name].inputs, _published(name, wanted)) for name in runs]
        grid = st.grid(2, min_column_width=380)
        with grid.container():
            figure = growth.nodes_against_inputs(
                list(runs.values()),
                names=[TABLE_1[name].title for name in runs],
                published=[(inputs, nodes) for inputs, nodes in counts if nodes],
            )
            widgets.chart(figure, "figure_4")
            theirs = [(row.inputs, _published(name, wanted)) for name, row in TABLE_1.items()]
            refitted, _ = scaling.fit_growth(*np.array([pair for pair in theirs if pair[1]]).T)
            st.caption(
                "The fits are least squares on the logarithm of the nodes. On the published "
                f"counts, that gives an exponent of {refitted.rate:.1f}."
            )
        with grid.container():
            searches = {"Search": list(runs.values())}
            widgets.chart(growth.time_against_walsh(searches, result.walsh), "sample_times")
            st.caption(_WALSH)
    table = _comparison(result, wanted)
    aligned = {name: st.column_config.Column(alignment="right") for name in table.columns[1:]}
    st.dataframe(table, hide_index=True, height="content", column_config=aligned)
    st.caption(
        "The published times are from 2005. Counts differ where they depend on details "
        "of the encoding that the paper leaves out, such as how categories are numbered."
    )


def one_table(workspace: Workspace) -> None:
    """Show nodes against inputs, rows and formulas wanted, for the user's table or a sample."""
    titles = {name: f"{row.title} (as in the paper)" for name, row in TABLE_1.items()}
    if workspace.source and workspace.target:
        titles = {_OWN: f"Your table: {workspace.source.title}"} | titles
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Table",
            list(titles),
            format_func=titles.__getitem__,
            width=300,
            **state.kept("scaling_table", _OWN if _OWN in titles else "spect", among=titles),
        )
        types = st.selectbox("Type", list(_TYPES), width=130, **state.kept("scaling_types", "XOR"))
        effort = st.selectbox(
            "Longest search", list(_EFFORTS), width=150, **state.kept("scaling_effort", "About 1 s")
        )
        pressed = st.button("Measure", key="measure_table", type="primary")
    if name == _OWN:
        querying.say_which_rows(querying.need_rows(), "The searches are of")
    if pressed:
        _start(workspace, name, titles[name], types, effort)
    sweeps: _Sweeps | None = widgets.job_panel("scaling_table", settings=(name, types, effort))
    if "scaling_table" not in workspace.jobs:
        own = "" if _OWN in titles else " To measure your own table, load it on the Data page."
        st.info(f"Press Measure to search ever larger parts of the table.{own}")
    if sweeps is not None:
        _show(sweeps)


def _start(workspace: Workspace, name: str, title: str, types: str, effort: str) -> None:
    own = (workspace.rows, workspace.target, workspace.data_options()) if name == _OWN else None

    def work(job: Job) -> _Sweeps | None:
        if own:
            table, target, chosen = own
            problem = prepare(table, target, Options(**chosen))
            task = scaling.table_task(problem, _TYPES[types])
        else:
            task = scaling.sample_task(name, _TYPES[types])
        measured = scaling.measure_table(task, job.report, budget=_EFFORTS[effort])
        return (
            _Sweeps(title, types, None if own else name, measured) if measured.by_inputs else None
        )

    workspace.start(
        "scaling_table", work, settings=(name, types, effort), uses_table=own is not None
    )


def _show(sweeps: _Sweeps) -> None:
    measured, last = sweeps.measured, sweeps.measured.by_inputs[-1]
    reach = (
        f"the best of {counted(last.inputs, 'condition')} took {counted(last.nodes, 'node')}."
        if last.finished
        else f"at {last.inputs:,} conditions the search had not finished after {last.nodes:,} "
        "nodes (the open triangle, which the fits leave out). The tuned engine goes further."
    )
    st.markdown(widgets.plain(f"{sweeps.title}, {sweeps.types}: {reach}"))
    _fits(measured.by_inputs)
    row = TABLE_1[sweeps.sample] if sweeps.sample and sweeps.types == "XOR" else None
    grid = st.grid(2, min_column_width=380)
    with grid.container():
        figure = growth.nodes_against_inputs(
            measured.by_inputs,
            published=[(row.inputs, row.best_1)] if row else [],
            trees=len(_TYPES[sweeps.types]),
        )
        widgets.chart(figure, "by_inputs")
    with grid.container():
        figure = growth.time_against_walsh(
            {"Search": measured.by_inputs}, measured.walsh, joined=True
        )
        widgets.chart(figure, "table_times")
    st.caption(
        f"Conditions are added in a random order, and classes are scored as in the paper. {_WALSH}"
    )
    grid = st.grid(2, min_column_width=380)
    used = f"On {counted(measured.by_rows[0].inputs, 'condition')}. " if measured.by_rows else ""
    with grid.container():
        widgets.chart(growth.nodes_against(measured.by_rows, "rows"), "by_rows")
        st.caption(f"{used}{_trend(measured.by_rows)}")
    with grid.container():
        widgets.chart(growth.nodes_against(measured.by_wanted, "wanted"), "by_wanted")
        st.caption(f"{used}Each further formula lowers the score that a branch has to beat.")
    if not all(run.finished for run in measured.by_rows + measured.by_wanted):
        st.caption("An open triangle is a search that was cut short: its true count is higher.")


def _trend(by_rows: Sequence[Measurement]) -> str:
    """Say what the sweep over rows measured, which differs from table to table."""
    ends = [
        "over " * (not run.finished) + f"{counted(run.nodes, 'node')} on {counted(run.rows, 'row')}"
        for run in [*by_rows[:1], *by_rows[1:][-1:]]
    ]
    return f"The search took {', and '.join(ends)}." if ends else ""


def _fits(runs: Sequence[Measurement], published: float | None = None) -> None:
    if (fits := scaling.fit_runs(runs)) is None:
        return
    power, exponential = fits
    shown = {"Exponent of the power law": f"{power.rate:z.1f}"}
    if published is not None:
        shown["Published exponent"] = f"{published}"
    shown["Fit of the power law (R²)"] = f"{power.r_squared:z.2f}"
    shown["Fit of the exponential (R²)"] = f"{exponential.r_squared:z.2f}"
    grid = st.grid(4, min_column_width=200)
    for label, value in shown.items():
        grid.metric(label, value)


def _published(name: str, wanted: int) -> int | None:
    return TABLE_1[name].best_1 if wanted == 1 else TABLE_1[name].best_1000


def _comparison(result: SampleScaling | None, wanted: int) -> pd.DataFrame:
    rows = []
    for name, row in TABLE_1.items():
        run, times = result.runs[wanted].get(name) if result else None, TABLE_2[name]
        nodes, more = _published(name, wanted), "over " if run and not run.finished else ""
        walsh = ""
        if run and result:
            walsh = "about " * (run.inputs > MOST_TIMED_INPUTS) + duration(result.walsh[run.inputs])
        rows.append(
            {
                "Table": row.title,
                "Inputs": row.inputs,
                "Nodes here": f"{more}{run.nodes:,}" if run else "",
                "Nodes published": f"{nodes:,}" if nodes else "",
                "Search here": f"{more}{duration(run.seconds)}" if run else "",
                "Search published": (times.best_1 if wanted == 1 else times.best_1000) or "",
                "Transform here": walsh,
                "Transform published": times.walsh_transform,
            }
        )
    return pd.DataFrame(rows)
