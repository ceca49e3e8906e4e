"""Pieces that every page uses: literal text, figures, guidance, and the panel of a job."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NoReturn

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from corrviz.dashboard.shared import answers, loading, state
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.naming import with_labels
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message

POLL_SECONDS = 0.5
MOST_COLUMNS = 200
MOST_LISTED = 1000  # in one list to choose from
ASKED = "asked"  # in the session's state, the questions that this run has shown

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Streamlit makes symbols, emoji and links of these even when escaped. An invisible word joiner
# after the first character keeps them apart.
_LIGATURES = re.compile(r"<(?=[=-])|[>~](?==)|-(?=[>-])|:(?=\S)|@|www(?=\.)", re.IGNORECASE)


def plain(text: object) -> str:
    """Escape text for a place that reads Markdown: alerts, captions, labels, metrics, pills.

    Options that it names are called by their labels.

    ``st.text``, ``st.dataframe`` and the options of select boxes need none.
    """
    apart = _LIGATURES.sub("\\g<0>\u2060", " ".join(with_labels(text).splitlines()).strip())
    return _PUNCTUATION.sub(r"\\\g<0>", apart)


def bullets(lines: Iterable[object]) -> str:
    """Return a Markdown list of `lines`, each shown as typed; a lone line needs no bullet."""
    shown = [plain(line) for line in lines]
    return "\n".join(f"- {line}" if len(shown) > 1 else line for line in shown)


def shortlist(names: Sequence[str], key: str, keep: Iterable[str] = ()) -> list[str]:
    """Return the columns for a list to offer: all, or of very many those that a search box finds.

    Those in `keep`, which are chosen now, stay on the list.
    """
    if len(names) <= MOST_LISTED:
        return list(names)
    hint = f"Part of a name, to find it among {len(names):,}"
    text = st.text_input("Find a column", placeholder=hint, **state.kept(f"find_{key}", ""))
    wanted = text.strip().casefold()
    found = islice((name for name in names if wanted in name.casefold()), MOST_LISTED)
    exact = [text] if text and text in names else []
    return list(dict.fromkeys([*keep, *exact, *found]))


def column(
    label: str,
    table: pd.DataFrame,
    key: str,
    usual: str | None = None,
    *,
    typed: bool = False,
    then: Callable[[], None] | None = None,
    **look: Any,
) -> str | None:
    """Let the user choose a table's column, or something `typed`; at first it is `usual`."""
    chosen = [
        it for it in (state.current().choices.get(key), usual) if it and (typed or it in table)
    ]
    names = list(dict.fromkeys([*shortlist(table.columns.tolist(), key, chosen), *chosen]))
    kept = state.kept(key, usual if usual in names else None, among=[*names, None], then=then)
    return st.selectbox(label, names, index=None, accept_new_options=typed, **look, **kept)


def heading(text: str, purpose: str) -> None:
    """Open a page with its title and a line on what it is for."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.header(text, anchor=False, width="content")
        st.caption(purpose)


def tabs(key: str, *titles: str) -> Sequence[Any]:
    """Show tabs, of which the open one stays open through a reload or a page switch."""
    return st.tabs(titles, **state.kept(key, titles[0], among=titles))


def chart(figure: go.Figure, key: str) -> None:
    """Show a figure of `corrviz.plots` at full width."""
    hidden = ["select2d", "lasso2d", "autoScale2d"]
    st.plotly_chart(
        figure, key=key, config={"displaylogo": False, "modeBarButtonsToRemove": hidden}
    )


def moving_chart(figure: go.Figure, key: str) -> None:
    """Show a figure that changes from run to run, without a blank flash at each change.

    Streamlit rebuilds a chart whenever it changes. So two lie on top of each other and take turns,
    and a rule in frame.py hides the older only once the newer is drawn.
    """
    front, frames = st.session_state.get(f"{key}_frames", (0, [figure, figure]))
    if figure.to_json() != frames[front].to_json():
        front = 1 - front
        frames[front] = figure
    st.session_state[f"{key}_frames"] = front, frames
    with st.container(key=f"frames_{key}"):
        for slot, frame in enumerate(frames):
            chart(frame, f"{key}_{slot}")
        st.html(f'<i class="front-{front}"></i>')


def rows(
    table: pd.DataFrame,
    alt: str,
    *,
    first: Iterable[str] = (),
    numbered: bool = False,
    height: int = 283,
    most: int | None = None,
) -> None:
    """Show up to `most` rows of a user's table, with `first` at the left; `alt` names it."""
    first = (name for name in first if name in table)  # a target may be a rule
    order = list(dict.fromkeys([*first, *table.columns[:MOST_COLUMNS]]))
    shown = table[order[:MOST_COLUMNS]].head(most)
    shown = pd.DataFrame({name: _for_display(column) for name, column in shown.items()})
    height = table_height(len(shown), height)
    st.dataframe(shown, alt=alt, hide_index=not numbered, height=height, placeholder="")
    if table.shape[1] > MOST_COLUMNS:
        st.caption(f"The first {MOST_COLUMNS} of {table.shape[1]:,} columns.")


def table_height(n_rows: int, most: int) -> int:
    """Return the pixels for a table's heading and rows, or `most` if it has to scroll."""
    return min(35 * n_rows + 38, most)


def _for_display(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M" and column.equals(column.dt.normalize()):
        return column.dt.strftime("%Y-%m-%d")  # dates without a time of day
    if column.dtype == object:
        # Arrow needs one type per column, and a sheet's column may mix several.
        return column.map(_as_text, na_action="ignore")
    return column


def _as_text(cell: Any) -> str:
    return "; ".join(map(str, cell)) if pd.api.types.is_list_like(cell) else str(cell)


def upload(
    label: str, key: str, then: Callable[[], None] | None = None
) -> tuple[str, bytes] | None:
    """Show an uploader, and return its file's name and bytes even after a page switch."""
    choices = state.current().choices

    def store() -> None:
        file = st.session_state[key]
        choices[key] = file and (file.name, file.getvalue())
        if then:
            then()

    if st.file_uploader(label, key=key, on_change=store) is None and choices.get(key):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Using {choices[key][0]}")
            st.button("Remove", key=f"remove_{key}", type="tertiary", on_click=store)
    return choices.get(key)


def send_to(page: str, message: str) -> NoReturn:
    """End the page with what to do next, and a link to the page (``"data"``) where to do it."""
    st.info(message)
    link(page, f"Go to {page.capitalize()}")
    st.stop()


def link(page: str, label: str) -> None:
    """Show a link to another page."""
    st.page_link(
        f"pages/{page}.py",
        label=label,
        icon=":material/arrow_forward:",
        query_params={"id": state.current().id},
    )


def next_steps(**pages: str) -> None:
    """Show a button for each page named, with the label given; the first stands out."""
    with st.container(horizontal=True):
        for at, (page, label) in enumerate(pages.items()):
            style: dict[str, Any] = (
                {"type": "primary", "icon": ":material/arrow_forward:"} if at == 0 else {}
            )
            if st.button(label, key=f"to_{page}", **style):
                st.switch_page(f"pages/{page}.py", query_params={"id": state.current().id})


def ask_for_table(what_needs: str) -> None:
    """Say that a view of an opened analysis needs its table, and take it on the spot."""
    opened = state.current().opened
    name = f", {opened.found.source.title}" if opened and opened.found.source.name else ""
    st.info(plain(f"{what_needs} the table that was searched{name}. A saved analysis has no rows."))
    if opened and (opened.found.is_sampled or "/" in name):  # a folder or a database
        link("data", "Open it on the Data page")
        return
    table_upload("Upload that table", "upload_searched")
    unread_file()


def unread_file() -> None:
    """Say why the last file could not be read, or ask what it takes to read it."""
    if unread := state.current().unread:
        if isinstance(error := unread.error, AmbiguityError):

            def read(meaning: str) -> None:
                answer = dict([error.answers[meaning]])
                loading.read_again(state.current(), unread.read_options | answer)

            _ask(error, state.bound("question_file", None, read))
        elif unread.location and unread.name in str(error):
            st.error(plain(error))
        else:
            st.error(plain(Message(f"{unread.name}: ", unread.error.args[0])))


def table_upload(label: str, key: str) -> None:
    """Show an uploader whose file becomes the workspace's table, or its analysis."""

    def load() -> None:
        if (file := st.session_state[key]) is not None:
            loading.open_file(state.current(), file.name, file.getvalue())

    st.file_uploader(label, key=key, on_change=load)


def need_table() -> Workspace:
    """Return the workspace if it has a table and a target; else say what to do and end the page."""
    workspace = state.current()
    if workspace.source is None and workspace.opened:
        ask_for_table("This needs")
        st.stop()
    if workspace.source is None:
        send_to("data", "Start by uploading a table or picking a sample on the Data page.")
    if not workspace.target:
        send_to("data", "Choose the column to explain on the Data page.")
    return workspace


@contextmanager
def mistakes(choices: answers.Choices | None = None) -> Iterator[None]:
    """Show a `CorrvizError` as a message, or a question as a control; carry on below the block.

    An answer is set in `choices`, which are by default the workspace's. An error that no block
    catches is shown the same way by app.py, and ends the page.
    """
    try:
        yield
    except CorrvizError as error:
        _explain(error, state.current().choices if choices is None else choices)


def _explain(error: CorrvizError, choices: answers.Choices) -> None:
    if not isinstance(error, AmbiguityError):
        st.error(plain(error))
        return
    asked = st.session_state.setdefault(ASKED, [])
    if error.question not in asked:  # several parts of a page may come upon the same one
        _ask(error, _answering(choices, error.question, error.answers, f"question_{len(asked)}"))
        asked.append(error.question)


def _ask(error: AmbiguityError, bound: dict[str, Any]) -> None:
    with st.container(border=True):
        label = f":orange[:material/help:] **{plain(error.question)}**"
        st.radio(label, list(error.answers), index=None, format_func=plain, **bound)


def answered(choices: answers.Choices, key: str) -> None:
    """Show the questions that were answered in `choices`, so that an answer can be changed."""
    for at, (question, given) in enumerate(answers.given(choices).items()):
        bound = _answering(choices, question, given.answers, f"{key}_{at}", given.chosen)
        st.selectbox(plain(question), list(given.answers), **bound)


def _answering(
    choices: answers.Choices,
    question: str,
    offered: dict[str, Mention],
    key: str,
    chosen: str | None = None,
) -> dict[str, Any]:
    def store(meaning: str) -> None:
        answers.answer(choices, question, answers.Answered(offered, meaning))

    return state.bound(key, chosen, store)


def job_panel(
    name: str, live: Callable[[Job], None] | None = None, *, settings: object = None
) -> Any:
    """Show the job started under `name`, and return its result once there is one.

    While it runs this shows progress, Stop and ``live(job)``, and refreshes them alone. This is
    the one place that marks a result as stopped early, or as stale: made from other data than the
    present, or with other `settings`. A job that gives nothing leaves the result before it.
    """
    workspace = state.current()
    job = workspace.jobs.get(name)
    if job is None:
        return None
    if not job.running and job.result is None:
        if not job.error:
            st.info("Stopped before there was anything to show.")
        elif not workspace.is_stale(job, settings):
            _explain(job.error, workspace.choices)
        if (job := job.replaced) is None:
            return None
        st.caption("These are the results from before.")
    with st.container():  # always there, so that what follows keeps its place
        if workspace.is_stale(job, settings):
            changed = (
                "the table, the target or the encoding" if workspace.is_stale(job) else "a setting"
            )
            st.warning(
                f"These results are stale: {changed} has changed since they were started. "
                "Run again to bring them up to date.",
                icon=":material/history:",
            )
        if job.stopping and not job.running:
            st.warning("Stopped early: these results are partial.", icon=":material/stop:")
    if job.running:
        watch(name, job, live)
    return None if job.running else job.result


@st.fragment(run_every=POLL_SECONDS)
def watch(name: str, job: Job, live: Callable[[Job], None] | None = None) -> None:
    """Show a running job's progress, Stop and ``live(job)``; run the page again when it ends."""
    state.current()  # after a dropped connection, this is what tells the registry we are back
    if not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = "Stopping." if job.stopping else job.text
        clock = f" ({job.seconds:.0f} s)" if job.seconds >= 1 else ""
        st.progress(min(max(job.fraction or 0.0, 0.0), 1.0), plain(text + clock))
        # Waiting in the callback lets the very next run show the finished page.
        st.button("Stop", key=f"stop_{name}", icon=":material/stop:", on_click=job.stop, args=(1,))
    if live:
        with st.container(key=f"live_{name}"):
            live(job)
