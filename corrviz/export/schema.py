"""What every saved file shares: its envelope, and the checking of its fields by their types."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import IO, Any, TypeVar

import msgspec

from corrviz.errors import CorrvizError

Source = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]
Checked = TypeVar("Checked")

VERSION = 3  # of features and of models
MAX_DOCUMENT_BYTES = 2**28


class Saved(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An object in a file. A misspelt field is refused, or it would pass for its default."""


def checked(data: object, type: type[Checked], where: str = "") -> Checked:
    """Return JSON values as a struct, a dataclass or another type, if they fit its annotations.

    >>> checked([1, "2"], list[float], "the weights")
    Traceback (most recent call last):
    corrviz.errors.CorrvizError: The saved file is not valid at the weights. Expected `float`, \
got `str` - at `$[1]`. Correct it, or save it again.
    """
    if is_dataclass(type) and isinstance(data, Mapping):  # which msgspec would let pass
        for name in data.keys() - {field.name for field in fields(type)}:
            raise damaged(f"Object contains unknown field `{name}`", where)
    try:
        return msgspec.convert(data, type)
    except msgspec.ValidationError as error:
        raise damaged(error, where) from None


def unlike_defaults(it: object, type: Any) -> dict[str, Any]:
    """Return, as JSON values, those fields of a dataclass that `checked` needs to rebuild it."""
    given = {f.name: value for f in fields(type) if (value := getattr(it, f.name)) != f.default}
    plain = msgspec.to_builtins(given, enc_hook=lambda scalar: scalar.item())  # NumPy's
    return {name: list(it) if isinstance(it, tuple) else it for name, it in plain.items()}


def damaged(fault: object, where: str = "") -> CorrvizError:
    """Return the error for a file that holds the wrong thing."""
    return CorrvizError(
        f"The saved file is not valid{f' at {where}' * bool(where)}. "
        f"{str(fault)[:300].removesuffix('.')}. Correct it, or save it again."
    )


def document_text(document: object, **options: Any) -> str:
    """Return the JSON that `read_document` reads; `options` are those of `json.dumps`."""
    text = json.dumps(document, ensure_ascii=False, **options) + "\n"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        near = text[max(error.start - 20, 0) : error.end + 20]
        raise CorrvizError(
            f"Cannot save {near!r}, which holds half of a surrogate pair. Correct that text."
        ) from None
    return text


def read_document(source: Source) -> object:
    """Return the JSON value in a path, bytes or open file."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The file"
    try:
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                data: bytes | str = file.read(MAX_DOCUMENT_BYTES + 1)
        else:
            data = source if isinstance(source, bytes) else source.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise CorrvizError(f"Cannot open {name}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise CorrvizError(
            f"{name} is over {MAX_DOCUMENT_BYTES // 2**20} MB, the limit for a saved file. "
            "Choose a .json file that corrviz saved."
        )
    try:
        document = json.loads(data)
        json.dumps(document, ensure_ascii=False).encode()  # half of a surrogate pair is no text
    except (ValueError, RecursionError) as error:
        raise CorrvizError(
            f"{name} is not valid JSON ({error}). Choose a .json file that corrviz saved."
        ) from None
    return document


def check_envelope(data: object, format: str, version: int) -> None:
    """Refuse anything but a document of this `format`, in `version` or an earlier one."""
    found = data.get("format") if isinstance(data, Mapping) else None
    if not isinstance(data, Mapping) or found != format:
        actual = f"a {found[:60]!r} file" if isinstance(found, str) else "some other JSON"
        raise CorrvizError(
            f"This is not a {format!r} file but {actual}. Choose the file that corrviz saved."
        )
    saved = data.get("version")
    if type(saved) is not int or saved < 1:
        raise damaged("The version must be a whole number, 1 or more")
    if saved > version:
        raise CorrvizError(
            f"This file has format version {saved}, from a newer corrviz; this one reads up to "
            f"version {version}. Upgrade corrviz to open it."
        )
