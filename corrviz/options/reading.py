"""The options of `read_table`, which override what it would work out from the file."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

from corrviz.options.declaration import Declared, option
from corrviz.options.domains import Domain, Number, OneOf, Refused, Switch

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_CHARSETS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (gb18030)",
}
_HEADERS = {None: "No header"} | {line: f"Line {line}" for line in range(1, 51)}


class Separator(Domain):
    """One character, or its name."""

    def check(self, value: Any) -> str:
        value = _SEPARATORS.get(str(value).lower(), value)
        if isinstance(value, str) and len(value) == 1 and value.isascii() and value not in '"\r\n':
            return value
        raise Refused(f"must be one ASCII character such as ';', or 'tab', not {value!r}.")

    def arguments(self, value: Any) -> list[str]:
        return ["tab" if value == "\t" else value]


class Charset(Domain):
    """The name of a character set that Python knows."""

    def check(self, value: Any) -> Any:
        try:
            "a".encode(str(value))
        except (LookupError, ValueError):
            raise Refused(f"{value!r} is not known. Try 'utf-8', 'utf-16' or 'cp1252'.") from None
        return value


class HeaderLine(Number):
    """A line number. As in pandas, 0 and True are the first line, and False is no line."""

    def check(self, value: Any) -> Any:
        if value is False:
            return None
        return super().check(int(value) or 1 if isinstance(value, Integral) else value)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Declared):
    """The options of `corrviz.read_table`, checked and in their standard form."""

    separator: str | None = option(
        None,
        Separator(metavar="CHAR", labels={",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}),
        "Separator",
        "The character between cells, or 'tab'.",
    )
    decimal: str | None = option(
        None,
        OneOf(labels={".": "Point (1.5)", ",": "Comma (1,5)"}),
        "Decimal mark",
        "The decimal mark: a point or a comma.",
    )
    charset: str | None = option(
        None,
        Charset(metavar="NAME", labels=_CHARSETS),
        "Character set",
        "The text's character set, such as utf-8 or cp1251.",
    )
    header: int | Literal["auto"] | None = option(
        "auto",
        HeaderLine(
            "auto, none or a line number counted from 1",
            whole=True,
            words={"auto": "auto", "none": None},
            labels=_HEADERS,
        ),
        "Header",
        "The line or sheet row with the column names, counted from 1; none if there are no names.",
    )
    sheet: str | int | None = option(
        None,
        Domain(metavar="NAME"),
        "Sheet",
        "The Excel sheet to read.",
        "In Python, also its position counted from 0.",
    )
    dayfirst: bool | None = option(
        None,
        Switch("--monthfirst", labels={True: "Day first (31/01)", False: "Month first (01/31)"}),
        "Dates",
        "Whether a date such as 01/02/2024 gives the day first.",
    )
