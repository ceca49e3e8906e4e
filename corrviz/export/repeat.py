"""The command and the Python call that repeat a search."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from corrviz.files.address import PASSWORD_VARIABLES, backend_of, scheme_of, shown
from corrviz.options import DECLARED
from corrviz.options.search import defaults_beside

SHELLS = {"posix": "Linux and macOS", "powershell": "PowerShell", "cmd": "Command Prompt"}

# What every shell leaves alone: bare, and between double quotes.
_BARE = re.compile(r"--[a-z-]+|-[0-9]+|[\w./][\w./:=+-]*")
_QUOTABLE = re.compile(r'[^"$`\\%!\u201c-\u201e\x00-\x1f]*')


def command_line(
    file_name: str,
    target: str,
    options: Mapping[str, Any],
    read_options: Mapping[str, Any] | None = None,
    *,
    sample: str | None = None,
    within: bool = False,
    shell: str | None = None,
) -> str:
    """Return the `corrviz search` command, without options left at the default.

    It runs in any of `SHELLS`, unless a name holds a character such as ``$`` or ``%``. Then it is
    quoted for `shell`, by default this system's usual one. A search `within` a rule gets a blank to
    fill in, since a rule is not typed.

    >>> print(command_line("my data.csv", "churn", {"types": ("or", "xor"), "budget": None}))
    corrviz search "my data.csv" --target churn --types "or,xor" --budget none
    """
    words = ["corrviz", "search", *(["--sample", sample] if sample else [_path(file_name)])]
    words += ["--target", target, *_flags(options, read_options or {})]
    words += ["--within", "SAVED:NAME"] * within
    return " ".join(_quote(word, shell or usual_shell()) for word in words)


def apply_line(saved: str, file_name: str, read_options: Mapping[str, Any], output: str) -> str:
    """Return the `corrviz apply` command that writes a table with its saved features.

    >>> print(apply_line("f.json", "postgres://me:secret@db/shop", {"table": "t"}, "out.csv"))
    corrviz apply f.json "postgres://me@db/shop" --table t --output out.csv
    """
    words = ["corrviz", "apply", _path(saved), _path(file_name), *_flags({}, read_options)]
    return " ".join(_quote(word, usual_shell()) for word in [*words, "--output", _path(output)])


def _path(file_name: str) -> str:
    return f"./{file_name}" if file_name.startswith("-") else _safe(file_name)


def _flags(options: Mapping[str, Any], read_options: Mapping[str, Any]) -> list[str]:
    words = [it for name, text in _in_database(read_options).items() for it in (f"--{name}", text)]
    for name, value in (_changed(options) | _changed(read_options)).items():
        words += DECLARED[name].words(value)
    return words


def password_note(file_name: str) -> str:
    """Return how to give a database the password that a repeat leaves out; for a file, nothing.

    >>> password_note("postgresql://me@db/shop"), password_note("shop.csv")
    ('If the database asks for a password, set the environment variable PGPASSWORD.', '')
    """
    if not (scheme := scheme_of(file_name)):
        return ""
    if variable := PASSWORD_VARIABLES.get(backend_of(scheme)):
        return f"If the database asks for a password, set the environment variable {variable}."
    return "If the database asks for a password or a token, add it to the URL."


def _safe(file_name: str) -> str:
    return shown(file_name) if scheme_of(file_name) else file_name


def _in_database(read_options: Mapping[str, Any]) -> dict[str, str]:
    return {it: str(read_options[it]) for it in ("table", "query") if read_options.get(it)}


def usual_shell() -> str:
    """Return the key in `SHELLS` of the shell that this system opens by default."""
    return "powershell" if os.name == "nt" else "posix"


def _quote(word: str, shell: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if _QUOTABLE.fullmatch(word):
        return f'"{word}"'
    if shell == "powershell":  # which takes curly quotes for straight ones
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    if shell == "cmd":
        # Quoted as a Windows program splits its arguments, then hidden from cmd by carets.
        escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', r"\"")
        return re.sub(r'["%!^&|<>()]', r"^\g<0>", f'"{escaped}"')
    return shlex.quote(word)


def python_call(
    file_name: str,
    target: str,
    options: Mapping[str, Any],
    read_options: Mapping[str, Any] | None = None,
    *,
    sample: str | None = None,
    within: bool = False,
    lazy: bool = False,
) -> str:
    """Return the Python lines that run the same search. A file was scanned if it is `lazy`.

    >>> print(python_call("churn.csv", "churn", {"max_order": 3, "top": 10}, {"separator": ";"}))
    import corrviz
    <BLANKLINE>
    table = corrviz.read_table('churn.csv', separator=';')
    found = corrviz.discover(table, 'churn', max_order=3)
    """
    if sample:
        read = _call("table = corrviz.load_sample", [repr(sample)], {})
    else:
        reading = _in_database(read_options or {}) | _changed(read_options or {})
        # By its name alone, as the table may be gone: a folder, a pattern, a URL or a database.
        has_parts = re.search(r"[*?]|/$|://|\.(db|duckdb|sqlite3?)$", file_name)
        is_scanned = lazy or has_parts or _in_database(read_options or {})
        function = "scan_table" if is_scanned else "read_table"
        read = _call(f"table = corrviz.{function}", [repr(_safe(file_name))], reading)
    given = ["table", repr(target), *["within=FINDING"] * within]
    search = _call("found = corrviz.discover", given, _changed(options))
    return f"import corrviz\n\n{read}\n{search}"


def _changed(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from their defaults, as plain literals."""
    given = (option for option in DECLARED.values() if option.name in values)
    literals = {option.name: option.domain.literal(values[option.name]) for option in given}
    defaults = {name: DECLARED[name].default for name in literals} | defaults_beside(literals)
    return {name: value for name, value in literals.items() if value != defaults[name]}


def _call(start: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= 88 else "\n".join([f"{start}(", *(f"    {p}," for p in parts), ")"])
