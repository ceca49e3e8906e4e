"""Put a file, a sample or a saved analysis into a workspace. Nothing here touches Streamlit."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from corrviz.api import Discovery, load_analysis
from corrviz.dashboard.shared.naming import with_labels
from corrviz.dashboard.shared.workspace import ABOUT_DATA, LoadedFile, Opened, UnreadFile, Workspace
from corrviz.encoding.choices import DEFAULT_KEY
from corrviz.errors import CorrvizError
from corrviz.export import FeatureSet, load_features
from corrviz.export.schema import read_document
from corrviz.options.domains import NO_COLUMN, Column, Columns
from corrviz.record.saving import is_analysis
from corrviz.tables import read_table
from corrviz.tables.samples import SAMPLES

FILE_VARIABLE = "CORRVIZ_APP_FILE"  # set by `corrviz app FILE`
_TARGET_NAMES = ("target", "label", "class", "outcome", "churn", "survived", "y")


def open_file(workspace: Workspace, name: str, data: bytes) -> None:
    """Load the visitor's own table, with fresh choices, or open a saved analysis."""
    if not name.lower().endswith(".json"):
        _read(workspace, name, data, None, {}, {})
        return
    try:
        workspace.opened, workspace.unread = Opened(name, load_analysis(data)), None
    except CorrvizError as error:
        workspace.unread = UnreadFile(name, b"", with_labels(error), {})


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
    """Load the file named on the command line, if there was one."""
    if name := os.environ.get(FILE_VARIABLE):
        path = Path(name)
        try:
            open_file(workspace, path.name, path.read_bytes())
        except OSError as error:
            problem = f"{error.strerror}. Upload the file instead."
            workspace.unread = UnreadFile(path.name, b"", problem, {})


def read_again(workspace: Workspace, read_options: dict[str, Any]) -> None:
    """Read the same file with other overrides, keeping the choices that still make sense."""
    file = workspace.unread or workspace.source
    assert file is not None
    is_loaded = workspace.source is not None and file.data is workspace.source.data
    choices = dict(workspace.choices) if is_loaded else {}
    _read(workspace, file.name, file.data, file.sample, read_options, choices)


def guess_target(table: pd.DataFrame) -> str:
    """Return the column with a target's usual name, else the last."""
    names = {str(column).casefold(): column for column in table.columns}
    return next((names[name] for name in _TARGET_NAMES if name in names), table.columns[-1])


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
        workspace.unread = UnreadFile(name, data, with_labels(error), read_options, sample)
        return
    columns = set(file.table.columns)
    if choices.get("target") not in columns:
        choices |= {"target": guess_target(file.table), "positive": None}
    for key, option in ABOUT_DATA.items():  # a choice about a column goes with the column
        value = choices.get(key)
        if isinstance(value, dict):
            choices[key] = {k: v for k, v in value.items() if k in columns or k == DEFAULT_KEY}
        elif isinstance(option.domain, Columns):
            choices[key] = [column for column in value or () if column in columns]
        elif isinstance(option.domain, Column) and value not in (*columns, NO_COLUMN):
            choices[key] = None
    workspace.load(file, **choices)
