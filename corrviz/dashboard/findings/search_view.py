"""The view of the search's findings: all of them, and then the one that is selected."""

import streamlit as st

from corrviz import plots
from corrviz.dashboard.findings import detail, overview, rule_view
from corrviz.dashboard.search import searching
from corrviz.dashboard.search.live import search_panel
from corrviz.dashboard.search.searching import FinishedSearch
from corrviz.dashboard.shared import state, widgets
from corrviz.views import wording

TITLE = "From the search"


def show() -> None:
    """Show the findings; if there are none, say what to do and end the page."""
    run = _finished_search()
    found = run.found
    overview.warnings(found)
    if not len(found):
        overview.notes(found)
        widgets.send_to("search", "No formula meets these options. Loosen them and search again.")
    overview.picture(found, "effects")
    at = overview.selecting_table(found)
    st.caption(widgets.plain(" ".join(filter(None, [wording.ranking(found), found.proof]))))
    overview.notes(found)

    def title() -> None:
        st.markdown(f"**Finding {at + 1}**", width="content")
        finding, source = found[at], state.current().source
        st.button(
            "Edit",
            key="edit_finding",
            icon=":material/edit:",
            help="Round a threshold, change a set, drop or add a condition.",
            disabled=source is None or run.source is None or source.id != run.source.id,
            on_click=rule_view.start,
            args=(finding.formula, finding.formula, "", finding.subject.key),
        )

    titles = "The selected finding", "All scores", "Shared columns"
    one, scores, overlap = widgets.tabs("result_tab", *titles)
    with one:
        detail.show(found, at, "", title)
    with scores:
        widgets.chart(plots.findings(found), "scores")
        more = "For a chance level, and checks on unseen rows, see More options on the Search page."
        st.caption(widgets.plain(wording.chance(found) or more))
    with overlap:
        widgets.chart(plots.overlap(found), "overlap")
        st.caption("Findings that share columns may tell the same story. Hover to read them.")
    widgets.next_steps(export="Download them as new columns")


def _finished_search() -> FinishedSearch:
    if (run := search_panel()) is not None:
        return run
    if (job := state.current().jobs.get(searching.JOB)) and job.running:
        widgets.send_to("search", "The findings will appear here when the search ends.")
    widgets.need_table()
    widgets.send_to("search", "There are no findings yet. Run a search first.")
