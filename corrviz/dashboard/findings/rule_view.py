"""The view in which the analyst edits a finding or builds a rule, and keeps it for export."""

from functools import partial
from typing import Any

import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard.findings import detail, editor, overview, own_rules
from corrviz.dashboard.findings.draft import Draft
from corrviz.dashboard.shared import querying, state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError, Message
from corrviz.formula import Formula
from corrviz.views import wording

TITLE = "Your own rules"
VIEW, DRAFT, NAME, CLASS = "findings_view", "own_draft", "own_name", "own_class"


def start(formula: Formula, origin: Formula | None, name: str = "", key: object = None) -> None:
    """Open the editor on a formula; a callback for a button."""
    draft = Draft.of(formula, origin)
    state.current().choices.update({VIEW: TITLE, DRAFT: draft, NAME: name, CLASS: key})


def show() -> None:
    """Show the editor with its rule's figures, and the rules kept so far."""
    _kept(state.current())
    workspace = querying.need_rows()
    draft: Draft = workspace.choices.setdefault(DRAFT, Draft())
    encoded = workspace.problem().encoded
    plans = workspace.memo(
        "usable", encoded, lambda: {plan.name: plan for plan in encoded.columns if plan.conditions}
    )
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**A new rule**" if draft.origin is None else "**Editing a finding**")
            if draft.lines:
                st.button("Start again", key="rule_clear", type="tertiary", on_click=_clear)
        if draft.origin is not None:
            st.caption(widgets.plain(f"It was: {draft.origin}"))
        for line in draft.lines:
            plan = plans.get(line.condition.column)
            if plan is None or plan.kind != line.condition.kind:
                raise CorrvizError(
                    f"The rule reads {line.condition.column!r}, which is no longer an input or is "
                    "now read another way. Undo that on the Encoding page, or start again."
                )
        editor.show(draft, plans)
    if not draft.lines:
        st.info("Add a condition to see its figures, or press Edit on one of the findings.")
        return
    with widgets.mistakes():
        _figures(workspace, draft.formula(), draft.origin)


def _clear() -> None:
    state.current().choices.update({DRAFT: Draft(), NAME: ""})


def _figures(workspace: Workspace, formula: Formula, origin: Formula | None) -> None:
    name = workspace.choices.get(NAME, "").strip() or own_rules.free_name(workspace)
    edited = [] if origin is None else ["rule"]
    source, measure = workspace.source, own_rules.measuring(workspace, edited)
    assert source is not None
    work = partial(measure, rules={"rule": formula})
    found = querying.on_all_rows(source, "own_draft", (workspace.stamp, formula, edited), work)
    if found is None:
        return
    # There is a finding for each class and arm.
    subjects = {subject.key: subject for subject in found.subjects}
    keys, (classes, arms) = list(subjects), found.several

    def called(key: tuple[object, object]) -> str:
        return ", ".join([wording.label(key[0])] * classes + [subjects[key].comparison] * arms)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", placeholder=name, width=230, **state.kept(NAME, ""))
        label = "Replace the kept rule" if name in own_rules.kept(workspace) else "Keep for export"
        pressed = st.button(label, key="rule_keep", type="primary", icon=":material/bookmark:")
        key = keys[0]
        if len(keys) > 1:
            chosen, label = state.kept(CLASS, key, among=keys), "Class" if classes else "Arm"
            key = st.selectbox(label, keys, format_func=called, width=260, **chosen)
    if pressed:
        with widgets.mistakes():
            own_rules.keep(workspace, name, formula, origin)
            workspace.choices[NAME] = name
            st.rerun()  # the list of kept rules stands above

    def title() -> None:
        st.markdown("**Your rule**", width="content")
        if origin is not None:
            st.badge("edited", color="blue")

    overview.picture(found, "rule_effects")
    detail.show(found, source, keys.index(key), "rule_", title)
    st.caption(widgets.plain(f"On all {wording.counted(found.n_rows, 'row')} that have a target."))
    if found.is_sampled:
        overview.warnings(found)
    if origin is None:
        overview.notes(found)


def _kept(workspace: Workspace) -> None:
    rules, origins = own_rules.kept(workspace), own_rules.origins(workspace)
    if not rules:
        return
    st.markdown("**Kept for export**")
    lacks_table = workspace.source is None
    for number, (name, formula) in enumerate(rules.items()):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.text(f"{name}{' (edited)' * (name in origins)}: {formula}", width="stretch")
            for label, action, arguments in (
                ("Edit", start, (formula, origins.get(name), name)),
                ("Remove", own_rules.forget, (workspace, name)),
            ):
                key = f"kept_{label.lower()}_{number}"
                st.button(label, key=key, on_click=action, args=arguments, disabled=lacks_table)
    if found := measured(workspace):
        with st.expander("Their figures", expanded=lacks_table, type="compact"):
            overview.table(found, "kept_rules")


def measured(workspace: Workspace) -> Discovery | None:
    """Return the kept rules' figures, and name any rule that no longer fits the table.

    Without a table, they are those that were saved with the opened analysis.
    """
    rules, edited = own_rules.kept(workspace), own_rules.origins(workspace)
    if (source := workspace.source) is None:
        own = workspace.opened.found.choices.own if workspace.opened else None
        return own if isinstance(own, Discovery) else None
    if not rules:
        return None
    measure, key = own_rules.measuring(workspace, edited), (workspace.stamp, rules, edited)

    def work(table: Any, progress: querying.Reporter) -> tuple[Discovery | None, list[Message]]:
        check = None if source.lazy else workspace.problem
        return own_rules.assessed(rules, partial(measure, table, progress), check)

    with widgets.mistakes():
        if (done := querying.on_all_rows(source, "own_assessed", key, work)) is None:
            st.caption("Your own rules are left out until they have been measured on all rows.")
            return None
        found, skipped = done
        if skipped:
            st.warning(widgets.bullets(skipped))
        return found
    return None
