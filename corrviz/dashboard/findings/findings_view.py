"""The ranked table of findings, and the closer look at one of them."""

import pandas as pd
import streamlit as st

from corrviz.dashboard.search import searching
from corrviz.dashboard.search.searching import Run
from corrviz.dashboard.shared import state, widgets
from corrviz.discovery import wording
from corrviz.discovery.explain import Explanation, explain
from corrviz.discovery.result import Discovery
from corrviz.plots import cells, parts, split

CHOSEN = "result_finding"
_MATCHING_ROWS = 1000
_ROOM = 940  # pixels for the table's columns in a window of 1,280; a wider one stretches them
_WIDTHS = {
    "#": 36,
    "Class": 90,
    "Where true": 84,
    "Otherwise": 80,
    "Rows": 64,
    "Score": 56,
    "Evidence": 112,
    "Search": 82,
    "Unseen rows": 102,
    "Comes back": 88,
}


def need_run() -> Run:
    """Return the finished search; else show it running or say what to do, and end the page."""
    workspace = state.current()
    run = widgets.job_panel(searching.JOB)
    if run is not None:
        return run
    if (job := workspace.jobs.get(searching.JOB)) and job.running:
        widgets.send_to("search", "The findings will appear here when the search ends.")
    widgets.need_table()
    widgets.send_to("search", "There are no findings yet. Run a search first.")


def ranked(found: Discovery) -> pd.DataFrame:
    """Return the findings as the page shows them."""
    several = len({finding.positive for finding in found.findings}) > 1
    rows = []
    for rank, finding in enumerate(found.findings, 1):
        row = {"#": rank, "Class": wording.label(finding.positive), "Finding": str(finding.formula)}
        row |= {
            "Where true": wording.rate(finding.rate_true, finding.positive),
            "Otherwise": wording.rate(finding.rate_false, finding.positive),
            "Rows": finding.n_true,
            "Score": finding.score,
            "Evidence": wording.verdict(finding),
            "Search": wording.standing(finding),
        }
        if found.options.holdout:
            row["Unseen rows"] = "confirmed" if wording.confirmed(finding) else "not confirmed"
        if finding.stability is not None:
            row["Comes back"] = wording.percent(finding.stability)
        rows.append(row)
    return pd.DataFrame(rows).drop(columns=[] if several else ["Class"])


def table(found: Discovery) -> int:
    """Show the ranked table, and return the position of the finding selected in it."""
    choices, shown = state.current().choices, ranked(found)

    def select() -> None:
        selection = st.session_state["ranked"]["selection"]
        clicked = [cell[0] for cell in selection.get("cells", ())] or selection["rows"]
        choices[CHOSEN] = clicked[0] if clicked else 0

    at = choices.get(CHOSEN, 0)
    st.session_state["ranked"] = {"selection": {"rows": [at]}}
    first = found.findings[0]
    what = wording.outcome(found.target, first.positive)
    what = "the class" if "Class" in shown else what
    rates = what if first.positive is None else f"the rate of {what}"
    st.caption(
        f"*Where true* and *Otherwise* give {widgets.plain(rates)}. Click a finding to look closer."
    )
    room = _ROOM - sum(_WIDTHS[name] for name in shown if name != "Finding")
    # Cells wrap only in rows over 64 pixels high. A character takes about 6.3.
    row_height = 66 if shown["Finding"].str.len().max() * 6.3 > room else 35
    config = st.column_config
    st.dataframe(
        shown,
        key="ranked",
        hide_index=True,
        on_select=select,
        selection_mode=["single-row-required", "single-cell"],
        row_height=row_height,
        height=min(row_height * len(shown) + 38, 405),  # half a row shows that there are more
        column_config={name: config.Column(width=width) for name, width in _WIDTHS.items()}
        | {
            "Finding": config.TextColumn(width=room),
            "Where true": config.TextColumn(width=_WIDTHS["Where true"], alignment="right"),
            "Otherwise": config.TextColumn(width=_WIDTHS["Otherwise"], alignment="right"),
            "Rows": config.NumberColumn(width=_WIDTHS["Rows"], format="localized"),
            "Score": config.NumberColumn(width=_WIDTHS["Score"], format="%.3f"),
        },
    )
    return at


def closer_look(run: Run, at: int) -> None:
    """Show one finding in words, figures and rows."""
    found, finding = run.found, run.found.findings[at]
    explanation = state.current().memo(
        "explanation",
        (state.current().jobs[searching.JOB], at),
        lambda: explain(found, run.source.table, finding.name),
    )
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Finding {at + 1}**", width="content")
            st.badge(wording.verdict(finding), color="green" if finding.significant else "orange")
            st.badge(wording.standing(finding), color="green" if finding.proven else "gray")
        with st.container(key="headline"):
            st.text(wording.headline(finding, found.target))
        sentences = [wording.meaning(finding.formula), *wording.evidence(finding, found)]
        st.markdown(widgets.bullets(sentences))

    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown("**How it splits the rows**")
        widgets.chart(split.draw(explanation), "two_by_two")
    if finding.formula.order > 1:  # with one condition, the split says it all
        with right:
            st.markdown("**What each condition adds**")
            widgets.chart(parts.draw(explanation), "contributions")
        st.markdown("**Truth table**")
        st.caption(
            "Each bar is one combination of answers; the dots below it say which conditions hold. "
            f"Pale bars rest on fewer than {cells.FEW_ROWS} rows."
        )
        widgets.chart(cells.draw(explanation), "truth_table")
    if finding.formula.order > cells.WHOLE_UP_TO:
        widgets.chart(cells.draw_tallies(explanation), "tallies")
    _matching(run, explanation)


def _matching(run: Run, explanation: Explanation) -> None:
    positions = explanation.rows[explanation.truth]
    cut = f", of which the first {_MATCHING_ROWS:,}" if len(positions) > _MATCHING_ROWS else ""
    st.markdown(f"**Matching rows** ({len(positions):,}{cut})")
    positions = positions[:_MATCHING_ROWS]
    rows = run.source.table.iloc[positions].set_axis(positions + 1)
    first = [run.found.target, *explanation.finding.formula.columns]
    widgets.rows(rows, "Matching rows", first=first, numbered=True)
