"""Put a file, a sample or a saved analysis into a workspace. Nothing here touches Streamlit."""

import copy
import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from corrviz.api import Discovery, load_analysis
from corrviz.dashboard import launch
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.location import Location
from corrviz.dashboard.shared.workspace import (
    ABOUT_DATA,
    OPENING,
    LoadedFile,
    Opened,
    UnreadFile,
    Workspace,
)
from corrviz.encoding.derived import names_derived_from
from corrviz.errors import CorrvizError
from corrviz.export import FeatureSet, load_features
from corrviz.export.schema import read_document
from corrviz.files.address import shown
from corrviz.files.parts import partition_columns
from corrviz.options import ReadOptions
from corrviz.options.domains import Column, Columns
from corrviz.record.saving import is_analysis
from corrviz.tables import read_table
from corrviz.tables.samples import SAMPLES
from corrviz.tables.scan import file_options, needs_scan

_SAVED = re.compile(rb'\W*\{\s*"format":\s*"corrviz-')  # and not a table in JSON Lines
_PATIENCE = 0.5  # seconds for which a page waits for a table, before it shows the progress
_TARGET_NAMES = ("target", "label", "class", "outcome", "churn", "survived", "y")


def open_file(
    workspace: Workspace, name: str, data: bytes, reading: dict[str, Any] | None = None
) -> None:
    """Load the visitor's own table, with fresh choices, or open a saved analysis."""
    if not _SAVED.match(data):
        _read(workspace, name, data, None, reading or {}, {})
        return
    try:
        workspace.opened, workspace.unread = Opened(name, load_analysis(data)), None
    except CorrvizError as error:
        workspace.unread = UnreadFile(name, b"", copy.copy(error), {})


def saved(workspace: Workspace, data: bytes) -> Discovery | FeatureSet:
    """Return the analysis, or else the features, in a saved file."""

    def load() -> Discovery | FeatureSet:
        return load_analysis(data) if is_analysis(read_document(data)) else load_features(data)

    return workspace.memo("saved", data, load)


def read(name: str, data: bytes, options: dict[str, Any], sample: str | None = None) -> LoadedFile:
    """Return a file with its table."""
    return LoadedFile(name, data, read_table(data, compact=True, **options), sample, options)


def open_sample(workspace: Workspace, name: str) -> None:
    """Load a sample as the file that `corrviz samples` would write, with its usual target."""
    sample = SAMPLES[name]
    if sample.generator:
        data = sample.generator().to_csv(index=False).encode()
    else:
        data = Path(str(sample.path)).read_bytes()
    choices = {"target": sample.target, "positive": sample.positive, **sample.options}
    _read(workspace, f"{name}.csv", data, name, {}, choices)


def open_launch_file(workspace: Workspace) -> None:
    """Load the table named on the command line, if there was one."""
    if source := launch.current.source:
        open_location(workspace, Location(source, dict(launch.current.reading)))


def open_location(workspace: Workspace, location: Location) -> None:
    """Load a file that fits in memory. Open anything else in a job, for `finish_opening`."""
    try:
        if not needs_scan(location.source):
            open_file(workspace, location.name, *_file_at(location))
            return
    except CorrvizError as error:
        workspace.unread = UnreadFile(location.name, b"", copy.copy(error), {})
        return
    workspace.unread = None
    work = partial(fetch, location)
    workspace.start(OPENING, work, settings=location, searches=False).wait(_PATIENCE)


def finish_opening(workspace: Workspace) -> None:
    """Load the table that a job has opened, or note why it could not."""
    if (job := workspace.jobs.get(OPENING)) is None or job.running:
        return
    workspace.jobs.pop(OPENING, None)
    location, old = job.settings, workspace.source
    assert isinstance(location, Location)
    if job.error:
        options = _of_files(location.reading)
        workspace.unread = UnreadFile(location.name, b"", job.error, options, location=location)
    elif (file := job.result) and not job.stopping:
        _load(workspace, file, dict(workspace.choices) if old and old.data == file.data else {})


def fetch(location: Location, job: Job) -> LoadedFile:
    """Return the table at a location, with all its rows if they fit in memory."""
    if not needs_scan(location.source):
        return read(location.name, *_file_at(location))
    table, n_rows, schema = location.fetch(job)
    which = shown(location.source), location.reading.get("table"), location.reading.get("query")
    return LoadedFile(
        location.name,
        repr(which).encode(),
        table,
        read_options=_of_files(location.reading),
        location=location,
        n_unfetched=n_rows - len(table),
        schema=schema,
        partition_columns=partition_columns(location.source),
    )


def read_again(workspace: Workspace, read_options: dict[str, Any]) -> None:
    """Read the same file with other overrides, keeping the choices that still make sense."""
    file = workspace.unread or workspace.source
    assert file is not None
    if location := file.location:
        others = {
            name: it for name, it in location.reading.items() if name not in file.read_options
        }
        open_location(workspace, replace(location, reading=others | read_options))
        return
    is_loaded = workspace.source is not None and file.data is workspace.source.data
    choices = dict(workspace.choices) if is_loaded else {}
    _read(workspace, file.name, file.data, file.sample, read_options, choices)


def _file_at(location: Location) -> tuple[bytes, dict[str, Any]]:
    options = file_options(location.source, location.reading)
    try:
        return Path(location.source).expanduser().read_bytes(), options
    except OSError as error:
        raise CorrvizError(f"{error.strerror}. Check the path, or upload the file.") from None


def _of_files(reading: dict[str, Any]) -> dict[str, Any]:
    return {name: it for name, it in reading.items() if name in ReadOptions.declared()}


def guess_target(table: pd.DataFrame, unlikely: Container[str] = ()) -> str:
    """Return the column with a target's usual name, else the last that is not `unlikely`."""
    columns = table.columns.tolist()
    names = {str(column).casefold(): column for column in columns}
    last = next((column for column in reversed(columns) if column not in unlikely), columns[-1])
    return next((names[name] for name in _TARGET_NAMES if name in names), last)


def _read(
    workspace: Workspace,
    name: str,
    data: bytes,
    sample: str | None,
    read_options: dict[str, Any],
    choices: dict[str, Any],
) -> None:
    try:
        file = read(name, data, read_options, sample)
    except CorrvizError as error:
        workspace.unread = UnreadFile(name, data, copy.copy(error), read_options, sample)
        return
    _load(workspace, file, choices)


def _load(workspace: Workspace, file: LoadedFile, choices: dict[str, Any]) -> None:
    if (old := workspace.source) and old.data == file.data:
        forget_columns(choices, set(old.table.columns) - set(file.table.columns))
    if not choices.get("target"):
        choices |= {"target": guess_target(file.table, file.partition_columns), "positive": None}
    workspace.load(file, **choices)


def forget_columns(choices: dict[str, Any], gone: set[str]) -> None:
    """Drop the choices about some columns, and about what was derived from them."""
    pools = choices.get("pool") or {}
    gone = gone | {name for name, own in pools.items() if gone.intersection(own)}
    gone = gone.union(*map(names_derived_from, gone))
    if choices.get("target") in gone:
        del choices["target"]
    for key, option in ABOUT_DATA.items():
        value = choices.get(key)
        if isinstance(value, dict):
            choices[key] = {name: own for name, own in value.items() if name not in gone}
        elif isinstance(option.domain, Columns):
            choices[key] = [name for name in value or () if name not in gone]
        elif isinstance(option.domain, Column) and value in gone:
            choices[key] = None
