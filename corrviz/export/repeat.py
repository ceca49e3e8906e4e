"""The command and the Python call that repeat a search."""

import shlex
from collections.abc import Mapping
from typing import Any

from corrviz.options import DECLARED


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
    for name, value in (_changed(options) | _changed(read_options or {})).items():
        words += DECLARED[name].words(value)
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
        read = _call("table = corrviz.read_table", [repr(file_name)], _changed(read_options or {}))
    search = _call("found = corrviz.discover", ["table", repr(target)], _changed(options))
    return f"import corrviz\n\n{read}\n{search}"


def _changed(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from their defaults, as plain literals."""
    given = (option for option in DECLARED.values() if option.name in values)
    literals = {option.name: option.domain.literal(values[option.name]) for option in given}
    return {name: value for name, value in literals.items() if value != DECLARED[name].default}


def _call(start: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= 88 else "\n".join([f"{start}(", *(f"    {p}," for p in parts), ")"])
