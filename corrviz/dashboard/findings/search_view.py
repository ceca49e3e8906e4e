"""The view of the search's findings: all of them, and then the one that is selected."""

import streamlit as st

from corrviz import plots
from corrviz.api import Discovery
from corrviz.dashboard.findings import detail, overview, rule_view
from corrviz.dashboard.search import searching
from corrviz.dashboard.search.live import search_panel
from corrviz.dashboard.search.searching import FinishedSearch
from corrviz.dashboard.shared import settings, state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.record import Finding
from corrviz.views import kinds, wording

TITLE = "From the search"
_OUTER = "result_outer"  # the search that the present one looks inside, and what was chosen in it


def show() -> None:
    """Show the findings; if there are none, say what to do and end the page."""
    run = _finished_search()
    found = run.found
    _way_back(found)
    overview.warnings(found)
    if not len(found):
        overview.notes(found)
        widgets.send_to("search", "No formula meets these options. Loosen them and search again.")
    if said := " ".join(filter(None, [overview.extent(found), kinds.overview(found)])):
        st.markdown(widgets.plain(said))
    overview.picture(found, "effects")
    at = overview.selecting_table(found)
    st.caption(widgets.plain(" ".join(filter(None, [wording.ranking(found), found.proof]))))
    overview.notes(found)

    def title() -> None:
        st.markdown(f"**Finding {at + 1}**", width="content")
        finding, workspace = found[at], state.current()
        source, feature = workspace.source, finding.feature
        st.button(
            "Edit",
            key="edit_finding",
            icon=":material/edit:",
            help="Round a threshold, change a set, drop or add a condition.",
            disabled=not (source and run.source and source.id == run.source.id)
            or not (feature.is_flat or feature.operator.part_type),
            on_click=rule_view.start,
            args=(feature, feature, "", finding.subject.key),
        )
        is_stale = workspace.is_stale(_shown_job(), settings.chosen(workspace))
        lacks_budget = settings.needs_rows(workspace) and not workspace.has_rows
        is_pure = finding.positive is not None and finding.rate_true in (0, 1)
        st.button(
            "Look inside",
            key="look_inside",
            icon=":material/zoom_in:",
            help="All of its rows have the same outcome."
            if is_pure
            else "Search again, among only the rows of this finding.",
            disabled=is_pure or is_stale or run.source is None or lacks_budget,
            on_click=_look_inside,
            args=(finding,),
        )

    titles = "The selected finding", "All scores", "Shared columns"
    one, scores, overlap = widgets.tabs("result_tab", *titles)
    with one:
        detail.show(found, run.source, at, "", title)
    with scores:
        widgets.chart(plots.findings(found), "scores")
        more = "For a chance level, and checks on unseen rows, see More options on the Search page."
        if not found.options.capacity:  # which has neither
            st.caption(widgets.plain(wording.chance(found) or more))
    with overlap:
        widgets.chart(plots.overlap(found), "overlap")
        st.caption("Findings that share columns may tell the same story. Hover to read them.")
    widgets.next_steps(export="Download them as new columns")


def _shown_job() -> Job:
    """Return the job whose results are on the page; one that gave none leaves those before it."""
    job = state.current().jobs[searching.JOB]
    return job.replaced if job.result is None and job.replaced else job


def _look_inside(finding: Finding) -> None:
    workspace = state.current()
    about_results = {key: it for key, it in workspace.choices.items() if key.startswith("result_")}
    outer = _shown_job(), about_results
    searching.start(workspace, within=finding)
    workspace.choices[_OUTER] = outer  # which the next search of all rows forgets


def _way_back(found: Discovery) -> None:
    workspace = state.current()

    def go_back() -> None:
        job, about_results = workspace.choices[_OUTER]
        kept = {key: it for key, it in workspace.choices.items() if not key.startswith("result_")}
        workspace.jobs[searching.JOB], workspace.choices = job, kept | about_results

    if inside := wording.inside(found):
        with st.container(horizontal=True, vertical_alignment="center"):
            if _OUTER in workspace.choices:
                st.button("Back", key="look_back", icon=":material/arrow_back:", on_click=go_back)
            st.markdown(f"**{widgets.plain(inside)}**")


def _finished_search() -> FinishedSearch:
    if (run := search_panel()) is not None:
        return run
    if (job := state.current().jobs.get(searching.JOB)) and job.running:
        widgets.send_to("search", "The findings will appear here when the search ends.")
    widgets.need_table()
    widgets.send_to("search", "There are no findings yet. Run a search first.")
