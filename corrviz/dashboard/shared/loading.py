"""Put a file, a sample or a saved analysis into a workspace. Nothing here touches Streamlit."""

import copy
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from corrviz.api import Discovery, load_analysis
from corrviz.dashboard.shared.workspace import ABOUT_DATA, LoadedFile, Opened, UnreadFile, Workspace
from corrviz.encoding.derived import names_derived_from
from corrviz.errors import CorrvizError
from corrviz.export import FeatureSet, load_features
from corrviz.export.schema import read_document
from corrviz.options.domains import Column, Columns
from corrviz.record.saving import is_analysis
from corrviz.tables import read_table
from corrviz.tables.samples import SAMPLES

FILE_VARIABLE = "CORRVIZ_APP_FILE"  # set by `corrviz app FILE`
_SAVED = re.compile(rb'\W*\{\s*"format":\s*"corrviz-')  # and not a table in JSON Lines
_TARGET_NAMES = ("target", "label", "class", "outcome", "churn", "survived", "y")


def open_file(workspace: Workspace, name: str, data: bytes) -> None:
    """Load the visitor's own table, with fresh choices, or open a saved analysis."""
    if not _SAVED.match(data):
        _read(workspace, name, data, None, {}, {})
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
    """Load the file named on the command line, if there was one."""
    if name := os.environ.get(FILE_VARIABLE):
        path = Path(name)
        try:
            open_file(workspace, path.name, path.read_bytes())
        except OSError as error:
            problem = CorrvizError(f"{error.strerror}. Upload the file instead.")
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
    names = {str(column).casefold(): column for column in table.columns.tolist()}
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
        workspace.unread = UnreadFile(name, data, copy.copy(error), read_options, sample)
        return
    if (old := workspace.source) and old.data is data:
        forget_columns(choices, set(old.table.columns) - set(file.table.columns))
    if not choices.get("target"):
        choices |= {"target": guess_target(file.table), "positive": None}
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
