"""The view that checks findings on a new file that has the outcome."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from corrviz.api import Discovery, assess
from corrviz.cells.text import quote
from corrviz.dashboard import analyses
from corrviz.dashboard.data import events
from corrviz.dashboard.data.sources import form
from corrviz.dashboard.findings import overview, rule_view
from corrviz.dashboard.search.searching import JOB
from corrviz.dashboard.shared import loading, querying, reading, state, widgets
from corrviz.dashboard.shared.location import Location
from corrviz.dashboard.shared.workspace import ABOUT_DATA, LoadedFile, Workspace
from corrviz.discovery.same_question import searched_target
from corrviz.export.features import FeatureSet
from corrviz.formula.text import is_rule_text
from corrviz.options import ReadOptions
from corrviz.questions.target import classes

TITLE = "Check on a new file"
_FILE, _LOCATION = "check_file", "check_location"
_MOST_CLASSES = 20  # a target with more values gets no list of them to choose from


def show() -> None:
    """Take a new file, and show how this session's findings, or saved ones, do on it."""
    workspace = state.current()
    st.caption("Rows that the search never saw are the fairest test. The file needs the outcome.")
    with st.grid(2, min_column_width=300):
        with st.container():
            label = "A new file, with the same column names"
            # `assess` reports those of the file's doubts that still matter.
            new = reading.second_table(label, _FILE, lambda table: [])
        with st.container():
            label = "Saved features or an analysis (.json), if not this session's"
            saved = widgets.upload(label, "check_saved")
    if not workspace.choices.get(_FILE):
        new = _from_location(workspace)
    found = _of_this_session(workspace) if saved is None else loading.saved(workspace, saved[1])
    sources: list[Any] = analyses.renamed(found) if isinstance(found, Discovery) else [found]
    sources = list(filter(None, sources))
    if wanted := ["a new file"] * (new is None) + ["saved features"] * (not sources):
        st.info(f"Upload {' and '.join(wanted)}.")
    if wanted or new is None:
        return

    with reading.mistakes_of(_FILE):
        _show(workspace, sources, new)


def _from_location(workspace: Workspace) -> LoadedFile | None:
    """Take a table from where it lives, in place of an upload."""

    def choose(location: Location) -> None:
        workspace.choices[_LOCATION] = location
        workspace.jobs.pop(_LOCATION, None)

    with st.expander("Or open a folder, a large file or a database"):
        form("check", choose)
    if (location := workspace.choices.get(_LOCATION)) is None:
        return None
    answered = reading.answers_about(_FILE)
    options = {name: it for name, it in answered.items() if name in ReadOptions.declared()}
    location = replace(location, reading=location.reading | options)
    return querying.result(_LOCATION, location, partial(loading.fetch, location), answered)


def _show(workspace: Workspace, sources: list[Any], new: LoadedFile) -> None:
    gathered = (_features(source).encoder.gathering for source in sources)
    new = events.gathered_alike(new, next(filter(None, gathered), None), "check")
    if (chosen := _outcome(workspace, new, _features(sources[0]))) is None:
        return
    for number, source in enumerate(sources):
        is_own = isinstance(source, Discovery) and not source.searched
        title = "Your own rules" if is_own else "The findings"
        st.subheader(widgets.plain(f"{title} on {new.title}"), anchor=False)
        with reading.mistakes_of(_FILE):
            _results(source, new, *chosen, f"check_{number}")


def _of_this_session(workspace: Workspace) -> Discovery | None:
    job = workspace.jobs.get(JOB)
    found = job.result.found if job and job.result else None
    return analyses.current(workspace, found, rule_view.measured(workspace))


def _features(source: Discovery | FeatureSet) -> FeatureSet:
    return source.features if isinstance(source, Discovery) else source


def _outcome(
    workspace: Workspace, new: LoadedFile, features: FeatureSet
) -> tuple[str, dict[str, Any]] | None:
    """Ask for the target, and for its class unless the features remember theirs."""
    searched, table = searched_target(features), new.table
    answered = {name: it for name, it in reading.answers_about(_FILE).items() if name in ABOUT_DATA}
    with st.grid(3, min_column_width=220):
        usual = searched or workspace.target
        is_rule = usual not in table and is_rule_text(usual)
        target = widgets.column("Target in this file", table, "check_target", usual, typed=is_rule)
        if target is None:
            st.info("Choose the column that holds the outcome.")
            return None
        is_open = not searched and target in table and not new.lazy  # whose classes are unknown
        if is_open and len(values := list(classes(table[target]).index)) <= _MOST_CLASSES:
            kept = state.kept("check_positive", None, among=values)
            look: dict[str, Any] = {"index": None, "placeholder": "Automatic"}
            if (positive := st.selectbox("Value of interest", values, **look, **kept)) is not None:
                answered["positive"] = positive
    return target, answered


def _is_same_table(source: Discovery, checked: Discovery, new: LoadedFile) -> bool:
    """Go by the figures. A large table has no fingerprint, and next month's may share its name."""
    if source.options.holdout or source.stopped:  # then they are of some rows, or estimates
        return new.origin == source.source
    return _counts(checked) == _counts(source)


def _counts(found: Discovery) -> tuple[int, list[tuple[int, str]]]:
    return found.n_rows, sorted((it.n_true, f"{it.rate_true:.9g}") for it in found)


def _results(
    source: Discovery | FeatureSet, new: LoadedFile, target: str, options: dict[str, Any], key: str
) -> None:
    features, columns = _features(source), set(new.table.columns)
    usable = [name for name, rule in features.formulas.items() if columns >= set(rule.columns)]
    rules: Any = source
    if 0 < len(usable) < len(features):
        skipped = [name for name in features.names if name not in usable]
        absent = [name for name in features.columns if name not in columns]
        st.warning(widgets.plain(f"Skipped, as the file lacks {quote(absent)}: {quote(skipped)}."))
        is_features = isinstance(source, FeatureSet)
        rules = features.select(usable) if is_features else [rules[name] for name in usable]

    def check(table: Any, progress: querying.Reporter) -> tuple[Discovery, bool]:
        # Tested afresh on their own rows, findings and edited rules would seem surer than they are.
        is_asked = isinstance(source, Discovery) and source.target == target
        if not (isinstance(source, Discovery) and is_asked):
            return assess(table, target, rules, progress=progress, **options), False
        is_large = bool(new.lazy) or source.is_sampled
        if not (is_large or source.differences(new.table)):
            return source, True
        checked = assess(table, target, rules, progress=progress, **options)
        is_same = is_large and _is_same_table(source, checked, new)
        return (source if is_same else checked), is_same

    # A renamed result is a new object on every run, so it is told by its features.
    asked, answers = (features, new.id, target, dict(options)), reading.answers_about(_FILE)
    if (done := querying.on_all_rows(new, key, asked, check, answers)) is None:
        return
    checked, is_searched = done
    if is_searched:
        st.warning("This is the table that was searched, so it is no check. Nothing has changed.")
    overview.warnings(checked)
    overview.picture(checked, f"{key}_effects")
    overview.table(checked, f"{key}_table", alt="Figures on the new file")
    overview.notes(checked)
