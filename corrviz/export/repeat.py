"""The command and the Python call that repeat a search."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from corrviz.cells.text import spell
from corrviz.encoding import parse_choice
from corrviz.encoding.choices import DEFAULT_KEY
from corrviz.formula import TYPES

# This layer lies below `discover` and cannot ask it; a test holds these to its signature.
DEFAULTS: dict[str, Any] = {
    "positive": None,
    "types": TYPES,
    "top": 10,
    "max_order": None,
    "score": "balanced",
    "direction": "both",
    "selection": None,
    "encoding": "auto",
    "nominal": (),
    "exclude": (),
    "negation": None,
    "min_support": 0,
    "weights": None,
    "engine": "auto",
    "budget": "auto",
    "time_limit": None,
    "permutations": 0,
    "holdout": 0,
    "bootstrap": 0,
    "n_jobs": -1,
    "random_state": 0,
}
_SWITCHES = {
    "negation": ("--no-negation", "--negation"),
    "dayfirst": ("--monthfirst", "--dayfirst"),
}


def command_line(
    file_name: str,
    target: str,
    options: Mapping[str, Any],
    read_options: Mapping[str, Any] | None = None,
    *,
    sample: str | None = None,
) -> str:
    """Return the `corrviz search` command for a POSIX shell, without options left at the default.

    >>> print(command_line("my data.csv", "churn", {"types": ("or", "xor"), "budget": None}))
    corrviz search 'my data.csv' --target churn --types or,xor --budget none
    """
    path = f"./{file_name}" if file_name.startswith("-") else file_name
    words = ["corrviz", "search", *(["--sample", sample] if sample else [path]), "--target", target]
    for name, value in {**_changed(options), **_overrides(read_options)}.items():
        if name in _SWITCHES:
            words.append(_SWITCHES[name][bool(value)])
        else:
            for argument in _arguments(name, value):
                words += [f"--{name.replace('_', '-')}", argument]
    return shlex.join(words)


def python_call(
    file_name: str,
    target: str,
    options: Mapping[str, Any],
    read_options: Mapping[str, Any] | None = None,
    *,
    sample: str | None = None,
) -> str:
    """Return the Python lines that run the same search.

    >>> print(python_call("churn.csv", "churn", {"max_order": 3, "top": 10}, {"separator": ";"}))
    import corrviz
    <BLANKLINE>
    table = corrviz.read_table('churn.csv', separator=';')
    found = corrviz.discover(table, 'churn', max_order=3)
    """
    if sample:
        read = _call("table = corrviz.load_sample", [repr(sample)], {})
    else:
        read = _call("table = corrviz.read_table", [repr(file_name)], _overrides(read_options))
    search = _call("found = corrviz.discover", ["table", repr(target)], _changed(options))
    return f"import corrviz\n\n{read}\n{search}"


def _changed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from their defaults, as plain literals."""
    changed = {}
    for name, default in DEFAULTS.items():
        value = options.get(name, default)
        if name == "weights" and not isinstance(value, str | None):
            value = "COLUMN_OF_WEIGHTS"  # an array cannot be spelt out
        elif name == "encoding" and isinstance(value, Mapping):
            value = {str(column): str(parse_choice(choice)) for column, choice in value.items()}
            value = value or "auto"
        elif name == "encoding":
            value = str(parse_choice(value))
        elif isinstance(default, tuple):
            value = (value,) if isinstance(value, str) else tuple(map(str, value or ()))
        elif isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if name == "positive" and not isinstance(value, str | int | float | None):
            value = spell(value)
        if value != default:
            changed[name] = value
    return changed


def _overrides(read_options: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        name: value
        for name, value in (read_options or {}).items()
        if value != ("auto" if name == "header" else None)
    }


def _arguments(name: str, value: Any) -> Iterable[str]:
    if name == "types":
        return [",".join(value)]
    if isinstance(value, tuple):
        return value
    if isinstance(value, dict):
        return [v if column == DEFAULT_KEY else f"{column}={v}" for column, v in value.items()]
    if name == "separator" and value == "\t":
        return ["tab"]
    return ["none" if value is None else spell(value)]


def _call(start: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= 88 else "\n".join([f"{start}(", *(f"    {p}," for p in parts), ")"])
