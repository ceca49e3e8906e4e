"""One finding in words, figures and rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard.findings import overview
from corrviz.dashboard.shared import querying, state, widgets
from corrviz.dashboard.shared.location import Location
from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.plots import panels
from corrviz.record import Finding, NeedsTable
from corrviz.views import evidence, kinds, parts, wording

_MATCHING_ROWS = 1000
_LEAST_WIDTH = 380  # pixels for a figure; in a narrower window two no longer share a row


def show(
    found: Discovery, source: LoadedFile | None, at: int, key: str, title: Callable[[], None]
) -> None:
    """Show finding `at`. `title` fills the start of its first line; `key` starts those of parts."""
    finding = found[at]
    try:
        breakdown, lacking = found.explain(finding.name)[1], ""
    except NeedsTable as error:
        breakdown, lacking = None, str(error)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            title()
            if kind := kinds.name(finding):
                st.badge(kind, color="violet" if finding.kind == "combination" else "blue")
            st.badge(
                wording.verdict(finding), color="green" if wording.holds(finding) else "orange"
            )
        with st.container(key="headline"):
            st.text(wording.headline(finding))
        st.markdown(widgets.plain(kinds.sentence(finding, found) or finding.formula.meaning))
        listed = list(panels.panels(finding, breakdown))
        for panel in listed[:1]:
            _panel(panel, key)
        if lacking:
            way = "Search again for it." if found.is_sampled else "Load it on the Data page."
            st.info(widgets.plain(f"{lacking} {way}"))

    with st.expander("Evidence, and more pictures"):
        sentences = evidence.sentences(finding, found)
        sentences += parts.stand_in_sentences(finding, breakdown) if breakdown else []
        st.markdown(widgets.bullets(sentences))
        with st.grid(2, min_column_width=_LEAST_WIDTH):
            for panel in (panel for panel in listed[1:] if not panel.wide):
                _panel(panel, key)
        for panel in (panel for panel in listed[1:] if panel.wide):
            _panel(panel, key)
        if breakdown and parts.reads_by_part(finding, breakdown):
            st.markdown("**Part by part**")
            table, config = overview.frame(parts.parts_table(finding, breakdown))
            st.dataframe(table, alt="Parts of the formula", hide_index=True, column_config=config)
            st.caption(parts.parts_legend(breakdown))
    with st.expander("Its rows"):
        if source and source.lazy:
            _first_matching(found, finding, source.lazy, key)
        else:
            _matching(found, finding)


def _panel(panel: panels.Panel, key: str) -> None:
    with st.container(gap="xsmall"):
        st.markdown(f"**{widgets.plain(panel.title)}**")
        widgets.chart(panel.figure, key + panel.key)
        if panel.caption:
            st.caption(widgets.plain(panel.caption))


def _first_matching(found: Discovery, finding: Finding, location: Location, key: str) -> None:
    """Fetch some rows of a table that is not in memory, but only when asked: it can take long."""
    formula, job = finding.feature, state.current().jobs.get("matching")
    wanted = location, formula
    if not (job and job.settings == wanted) and not st.button("Fetch them", key=f"{key}fetch"):
        return
    work = partial(location.matching, formula=formula, encoder=found.encoder, most=_MATCHING_ROWS)
    if (rows := querying.result("matching", wanted, work)) is not None:
        which = "the first " * (len(rows) == _MATCHING_ROWS)
        st.markdown(f"**Matching rows** ({which}{len(rows):,})")
        widgets.rows(rows, "Matching rows", first=[found.target, *formula.columns])


def _matching(found: Discovery, finding: Finding) -> None:
    """Show the rows of the whole table on which the formula is true, searched or not."""
    formula, table = finding.feature, found.table
    if table is None:
        widgets.ask_for_table("The matching rows need")
        return
    truth = state.current().memo(
        "matching",
        (found, finding.name),
        lambda: found.encoder.truth(formula, table),
    )
    positions = np.flatnonzero(truth)
    cut = f", of which the first {_MATCHING_ROWS:,}" if len(positions) > _MATCHING_ROWS else ""
    st.markdown(f"**Matching rows** ({len(positions):,}{cut})")
    if others := len(positions) - int(truth[found.rows].sum()):
        why = "kept aside or left out" if found.options.holdout else "left out"
        st.caption(f"In the whole table. The figures above do not count {others:,} of them: {why}.")
    positions = positions[:_MATCHING_ROWS]
    rows = table.iloc[positions].set_axis(positions + 1)
    widgets.rows(rows, "Matching rows", first=[found.target, *formula.columns], numbered=True)
