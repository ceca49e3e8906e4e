"""The functions that a generated module reads its columns with, which need only pandas.

`corrviz.export.bundle` copies in those that a module calls, with whatever they use of corrviz.
They read cells as `corrviz.encoding.reader.Column` does, and the tests compare the two. Each takes
a Series, and gives NaN or NaT for a missing cell.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from corrviz.cells.clock import seconds_of
from corrviz.cells.dates import _ISO, _fields, _midnight, full_years
from corrviz.cells.items import (
    _BRACKETED,
    _OPENS_LIST,
    OTHER_SEPARATORS,
    WORD_CHARACTERS,
    as_word,
    printed_list,
)
from corrviz.cells.numerals import _CURRENCY, _PLAIN, _SIGNS, _with_mark, _without_signs
from corrviz.cells.text import MISSING_WORDS, spell, tidy
from corrviz.cells.values import TRUTHS


def _table(source: Any) -> pd.DataFrame:
    """Return a table as pandas has it. A file's cells are left as they were typed."""
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, pd.DataFrame) else source.to_pandas()
    if (path := os.fspath(source)).lower().endswith(".parquet"):
        return pd.read_parquet(path)
    if path.lower().endswith((".xlsx", ".xls")):
        return pd.read_excel(path, dtype=object, keep_default_na=False)
    try:
        mark = max(",;\t|", key=lambda it: pd.read_csv(path, sep=it, nrows=0).shape[1])
        table = pd.read_csv(path, sep=mark, dtype=object, keep_default_na=False, index_col=False)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8. Save it so, or pass a DataFrame.") from None
    table.attrs["is_csv"] = True
    return table


def _column(table: pd.DataFrame, name: str, codes: Collection[str] = ()) -> pd.Series:
    """Return a column, whose name may differ in case and spaces, with blanks for the codes."""
    headers = pd.Series([*map(str, table.columns), name], dtype=object)
    if (headers == name).sum() == 1:
        loose = headers.str.normalize("NFKC").str.casefold().str.strip("\ufeff")
        headers = loose.str.replace("_", " ").str.split().str.join(" ")
    found = headers.index[headers == headers.iloc[-1]][:-1]
    if len(found) != 1:
        raise ValueError(f"The table must have one column {name!r}, but has {len(found)}.")
    cells = table.iloc[:, found[0]].reset_index(drop=True).rename(name)
    if not codes or _holds_lists(cells) or not (is_code := _tidy(cells).isin(codes)).any():
        return cells
    has_type = cells.dtype.kind in "biufM"
    return cells.mask(is_code) if has_type else cells.astype(object).mask(is_code, "")


def _require_cases(table: pd.DataFrame, by: str, item: str) -> None:
    """Refuse the log of events itself, in which an id has several rows of one item each."""
    if by in table and item in table and not _holds_lists(table[item]):
        ids, items = _tidy(table[by]), _tidy(table[item])
        is_log = items[ids != ""].groupby(ids[ids != ""].to_numpy()).nunique().gt(1).any()
        if is_log and not items.str.contains(r"[;|\[]").any():
            raise ValueError(f"Column {item!r} has a row per event. Run corrviz gather first.")


def _tidy(cells: pd.Series) -> pd.Series:
    """Return the cells as trimmed text, which is empty where they are missing."""
    if _holds_lists(cells):  # which cannot be hashed
        cells = pd.Series(list(map(str, cells)), cells.index, object).mask(cells.isna())
    codes, distinct = cells.array.factorize()
    items = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct  # keeps 32 bits
    texts = np.array([*(tidy(spell(item)) for item in items), ""], object)
    return pd.Series(texts[codes], cells.index, "string[python]")


def _is_text(cells: pd.Series) -> pd.Series:
    return pd.Series([isinstance(cell, str) for cell in cells], cells.index, bool)


def _holds_lists(cells: pd.Series) -> bool:
    return any(map(pd.api.types.is_list_like, cells.dropna().head(1).tolist()))


def _require(cells: pd.Series, read: pd.Series, wanted: str) -> pd.Series:
    """Return what was read, unless a cell that does not spell "missing" could not be."""
    texts = _tidy(cells[read.isna()])
    if len(unread := texts[~texts.str.lower().isin(MISSING_WORDS)]):
        raise ValueError(f"Column {cells.name!r} must hold {wanted}, but has {unread.iloc[0]!r}.")
    return read


def _altered(cells: pd.Series, fault: str) -> ValueError:
    return ValueError(
        f"Column {cells.name!r} {fault}. Pass the file's path, or read it with "
        "pd.read_csv(path, dtype=str, keep_default_na=False), which makes each blank ''."
    )


def _floats(texts: pd.Series) -> np.ndarray:
    """Read plain numbers; anything else is NaN."""
    return texts.where(texts.str.fullmatch(_PLAIN), "nan").to_numpy(object).astype(float)


def _number(cells: pd.Series, decimal: str = ".", lenient: bool = False) -> pd.Series:
    """Read numbers, with or without thousands marks, and with one currency or percent sign."""
    if cells.dtype.kind in "biu" or cells.dtype == "float64":
        return cells.astype("float64")
    texts = _tidy(cells)  # going through text makes a float32 0.1 the number 0.1
    is_text = _is_text(cells)
    read = pd.Series(_with_mark(_without_signs(texts), decimal)).where(is_text, _floats(texts))
    units = texts[read.notna() & is_text & (texts != "0")].str.extract(f"(%|{_CURRENCY})")[0]
    units = units.replace(_SIGNS).fillna("") if units.isin(["%"]).any() else units.replace(_SIGNS)
    if units.nunique() > 1:
        read[units.dropna().index[units.dropna() != units.mode()[0]]] = np.nan
    wanted = f"numbers such as 1234{decimal}5, in one unit"
    return read if lenient else _require(cells, read, wanted)


def _flag(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """Read yes and no as 1 and 0. Any other number counts as the nearer of the two."""
    read = _number(cells, decimal, lenient=True).clip(0, 1).round()
    if cells.dtype.kind not in "biuf":
        read = _tidy(cells).str.lower().map(TRUTHS).astype("float64").fillna(read)
    return _require(cells, read, "Booleans, 0 and 1, or yes and no")


def _date(cells: pd.Series, dayfirst: bool | None = None) -> pd.Series:
    """Read dates and times, in UTC. Without `dayfirst`, one such as 01/02/2024 is refused."""
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells.astype(object), utc=True)
    texts = _tidy(cells).astype(object)
    iso = texts.where(texts.str.fullmatch(_ISO).astype(bool))
    read = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce")
    others = {text: _fields(text.lower()) for text in texts[iso.isna()].unique()}
    years = full_years(part["y"] for part, _ in others.values() if part)
    microseconds = {}
    for text, (part, clock) in others.items():
        if part and ("m" in part or dayfirst is not None):
            month = part.get("m") or part["b" if dayfirst else "a"]
            day = part.get("d") or part.get("a" if dayfirst else "b", "1")
            microseconds[text] = _midnight(years[part["y"]], month, day) + clock
    respelt = texts.map(microseconds).astype(float).astype("Int64")
    read = read.where(iso.notna(), pd.to_datetime(respelt, unit="us", utc=True))
    order = {None: "", True: ", or with the day first", False: ", or with the month first"}
    return _require(cells, read, f"dates such as 2024-03-01{order[dayfirst]}")


def _part(
    times: pd.Series, part: str, zone: str = "UTC", names: list[str] | None = None
) -> pd.Series:
    """Return the weekday, month or hour of times in UTC, as the clocks of a zone show it."""
    field = "day_of_week" if part == "weekday" else part
    numbers = getattr(times.dt.tz_convert(zone).dt, field).astype("float64")
    return numbers.map(dict(enumerate(names, part == "month"))) if names else numbers


def _duration(cells: pd.Series, clock: str) -> pd.Series:
    """Read durations, or text such as 1:04:35, as seconds. `clock` says what 12:30 means."""
    if cells.dtype.kind == "m":
        return (cells.astype("timedelta64[ns]").dt.total_seconds() * 1e6).round() / 1e6
    texts = _tidy(cells).astype(object)
    read = texts.map({text: seconds_of(text, clock) for text in texts.unique()}).astype("float64")
    return _require(cells, read, "durations such as 1:04:35")


def _text(
    cells: pd.Series,
    caseless: Collection[str] = (),
    spellings: Mapping[str, str] = {},
    typed: Mapping[str, str | None] = {},
    lost: Collection[str] = (),
) -> pd.Series:
    """Read categories, which may come in any case, in other spellings, or typed, as 7 for 007.

    A typed cell that stands for None could be either of two. pd.read_csv makes blanks of `lost`.
    """
    if cells.dtype.kind == "f" and (cells.abs() >= 2**53).any():
        raise _altered(cells, "has lost digits")
    texts, is_typed = _tidy(cells).astype(object), ~_is_text(cells)
    if lost and cells.isna().any() and not texts.isin(lost).any():
        raise _altered(cells, f"has blanks, which may be the category {next(iter(lost))!r}")
    known = {text: category for text, category in typed.items() if category is not None}
    if cells.dtype.kind in "iuf" and texts.isin(typed.keys() - known).any():
        raise _altered(cells, "has numbers that could be either of two categories")
    if cells.attrs.get("is_csv") and texts.str.fullmatch(r"(-?(0|[1-9]\d*)(\.\d+)?)?").all():
        known |= {f"{text}.0": category for text, category in known.items()}
        is_typed[:] = True  # a file of numbers may have lost their zeros before it was saved
    texts = texts.mask(is_typed & texts.isin(known), texts.map(known))
    texts = _recased(texts.mask(texts.isin(spellings), texts.map(spellings)), caseless)
    return texts.mask(texts == "")


def _recased(texts: pd.Series, caseless: Collection[str]) -> pd.Series:
    cases = {it.lower(): it for it in caseless}
    return texts.map({text: cases.get(text.lower(), text) for text in texts.unique()})


def _tags(
    cells: pd.Series, named: list[str], separator: str | None = None, caseless: Collection[str] = ()
) -> pd.Series:
    """Read each cell, a list or some text with a separator, as a set."""
    if cells.dtype.kind in "iuf" and (
        (separator == "," and (cells % 1 > 0).any()) or any(re.match(r"0\d", it) for it in named)
    ):
        raise _altered(cells, "holds tags, which were read as numbers")
    lists, blank = pd.Series(cells.tolist(), dtype=object), None
    if not _holds_lists(cells):
        texts = _tidy(cells).astype(object)
        distinct = texts[texts != ""].unique()
        mark = separator or ("|" if any("|" in it for it in distinct) else ";")
        opens = separator is None or all(map(_OPENS_LIST.match, distinct))
        if opens and all(map(_BRACKETED.fullmatch, distinct)):
            lists = texts.map(printed_list)
        else:
            lists, blank = texts.str.split(mark, regex=False), texts == ""
            _require_separator(cells, distinct, mark, named)
    tags = _recased(_tidy(lists.explode()).astype(object), caseless)
    sets = tags.groupby(level=0).agg(set).astype(object)
    return sets.mask(sets.map({""}.issuperset).astype(bool) if blank is None else blank)


def _require_separator(cells: pd.Series, texts: np.ndarray, mark: str, named: list[str]) -> None:
    """Refuse a column in which the tags are there, but with something else between them."""
    if any(mark in text for text in texts):
        return
    others, wanted = f"[{''.join(OTHER_SEPARATORS).strip(' ')}]", {it.lower() for it in named}
    for text in texts:
        parts = [tidy(it).lower() for it in re.split(others, text)]
        if text.lower() not in wanted and not wanted.isdisjoint(parts):
            raise ValueError(f"Column {cells.name!r} must have {mark!r} between tags: {text!r}.")


def _words(cells: pd.Series) -> pd.Series:
    """Read each cell as the set of its words, in lower case."""
    word = re.compile(f"[{WORD_CHARACTERS}]+")
    sets = [set(word.findall(as_word(text))) if text else None for text in _tidy(cells)]
    return pd.Series(sets, dtype=object)


def _pool(columns: Iterable[pd.Series]) -> pd.Series:
    """Return the set of each row's codes, which stand in several columns."""
    texts = map(_tidy, columns)
    codes = (it.mask(it.str.lower().isin(MISSING_WORDS), "").tolist() for it in texts)
    return pd.Series([set(row) - {""} or None for row in zip(*codes, strict=True)], dtype=object)


def _ticked(cells: pd.Series) -> pd.Series:
    """Return the column's name where a cell is filled, and does not say no."""
    unticked = MISSING_WORDS | {word for word in TRUTHS if not TRUTHS[word]}
    return _tidy(cells).str.lower().isin(unticked).map({True: "", False: cells.name})


def _has(cells: pd.Series, wanted: list[str], prefixes: tuple[str, ...] = ()) -> pd.Series:
    """Return which sets of tags or words hold any of these, or one that starts like a prefix."""
    if prefixes:
        known = set().union(*cells.dropna())
        wanted = [*wanted, *(it for it in known if it.lower().startswith(prefixes))]
    found = set(wanted)
    return cells.map(lambda cell: type(cell) is set and not cell.isdisjoint(found)).astype(bool)
