"""One finding in words, figures and rows."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from corrviz.bits import truth_of
from corrviz.dashboard.shared import state, widgets
from corrviz.discovery import wording
from corrviz.discovery.coverage import Coverage, coverage
from corrviz.discovery.result import Discovery, Finding
from corrviz.plots import panels
from corrviz.report import tables

_MATCHING_ROWS = 1000
_LEAST_WIDTH = 380  # pixels for a figure; in a narrower window two no longer share a row


def show(found: Discovery, at: int, key: str, title: Callable[[], None]) -> None:
    """Show finding `at`. `title` fills the start of its first line; `key` starts those of parts."""
    finding = found[at]
    covered = state.current().memo(
        f"{key}coverage", (found, at), lambda: coverage(found, name=finding.name)
    )
    by_part = panels.reads_by_part(covered)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            title()
            st.badge(wording.verdict(finding), color="green" if finding.significant else "orange")
            if found.searched:
                st.badge(wording.standing(finding), color="green" if finding.proven else "gray")
        with st.container(key="headline"):
            st.text(wording.headline(finding, found.target))
        sentences = [wording.meaning(finding.formula), *wording.evidence(finding, found)]
        sentences += [] if by_part else tables.stand_in_sentences(covered)
        st.markdown(widgets.bullets(sentences))

    listed = panels.panels(covered)
    with st.grid(2, min_column_width=_LEAST_WIDTH):
        for panel in (panel for panel in listed if not panel.wide):
            _panel(panel, key)
    for panel in (panel for panel in listed if panel.wide):
        _panel(panel, key)
    if by_part:
        _parts(covered)
    _matching(found, finding)


def _panel(panel: panels.Panel, key: str) -> None:
    with st.container(gap="xsmall"):
        st.markdown(f"**{panel.title}**")
        widgets.chart(panel.figure, key + panel.key)
        if panel.caption:
            st.caption(widgets.plain(panel.caption))


def _parts(covered: Coverage) -> None:
    st.markdown("**Part by part**")
    table, config = tables.parts_table(covered), st.column_config
    columns = {name: config.Column(alignment="right") for name in table.columns[1:5]}
    columns |= {name: config.NumberColumn(format="localized") for name in ("Rows", "Only this")}
    st.dataframe(table, alt="Parts of the formula", hide_index=True, column_config=columns)
    st.caption(tables.parts_legend(covered))


def _matching(found: Discovery, finding: Finding) -> None:
    """Show the rows of the whole table on which the formula is true, searched or not."""
    formula, table = finding.formula, found.table
    truth = state.current().memo(
        "matching",
        (found, finding.name),
        lambda: truth_of(formula, found.features.encoder.evaluate(formula.conditions, table)),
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
