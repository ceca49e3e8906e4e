"""The functions that a generated module reads its columns with, which need only pandas.

`corrviz.export.python` copies in the source of those that a module calls, and the values of the
constants that they use. They read cells as `corrviz.encoding.reader.Column` does, and the tests
compare the two. Each takes a Series, and gives NaN or NaT for a missing cell.
"""

import pandas as pd

from corrviz.cells import dates, items, numerals, text, values

PADDING = text._PADDING
MISSING_WORDS = sorted(text.MISSING_WORDS)
TRUTHS = values.TRUTHS
PLAIN_NUMBER = numerals._PLAIN
CURRENCY = numerals._CURRENCY
MONTHS = dates._MONTHS
DATE_SHAPES = [shape.pattern for shape in dates._SHAPES]
ISO_DATE, TIME, WEEKDAY = dates._ISO, dates._TIME.pattern, dates._WEEKDAY.pattern
WORD = f"[{items.WORD_CHARACTERS}]+"


def _column(table: pd.DataFrame, name: str, codes: list | tuple = ()) -> pd.Series:
    """Return a column, whose name may differ in case and spaces, with blanks for the codes."""
    headers = pd.Series([*map(str, table.columns), name], dtype=object)
    if (headers == name).sum() == 1:
        loose = headers.str.normalize("NFKC").str.casefold().str.strip("\ufeff")
        headers = loose.str.replace("_", " ").str.split().str.join(" ")
    found = headers.index[headers == headers.iloc[-1]][:-1]
    if len(found) != 1:
        raise ValueError(f"The table must have one column {name!r}, but has {len(found)}.")
    cells = table.iloc[:, found[0]].reset_index(drop=True).rename(name)
    return cells.mask(_tidy(cells).isin(codes)) if codes else cells


def _tidy(cells: pd.Series) -> pd.Series:
    """Return the cells as trimmed text, which is empty where they are missing."""
    if cells.dtype == object:  # among text, 1.0 is the category "1"
        cells = pd.Series(
            [int(cell) if type(cell) is float and cell % 1 == 0 else cell for cell in cells],
            cells.index,
            object,
        )
    texts = cells.astype("string").fillna("").astype(object)
    if cells.dtype.kind == "f":
        texts = texts.str.removesuffix(".0")
    texts = texts.str.strip(PADDING).str.normalize("NFC")
    return texts.str.replace("\r\n", "\n").str.replace("\xa0", " ")


def _is_text(cells: pd.Series) -> pd.Series:
    return pd.Series([isinstance(cell, str) for cell in cells], cells.index, bool)


def _require(cells: pd.Series, read: pd.Series, wanted: str) -> pd.Series:
    """Return what was read, unless a cell that does not spell "missing" could not be."""
    texts = _tidy(cells[read.isna()])
    if len(unread := texts[~texts.str.lower().isin(MISSING_WORDS)]):
        raise ValueError(f"Column {cells.name!r} must hold {wanted}, but has {unread.iloc[0]!r}.")
    return read


def _number(cells: pd.Series, decimal: str = ".", lenient: bool = False) -> pd.Series:
    """Read numbers, with or without thousands marks, a currency or a percent sign."""
    if cells.dtype.kind in "biu" or cells.dtype == "float64":
        return cells.astype("float64")
    texts = _tidy(cells)  # going through text makes a float32 0.1 the number 0.1
    wide = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    bare = texts.str.translate(wide | str.maketrans("−–‒’\u2009\u202f\u2007", "---'   "))
    for pattern, replacement in (
        ("∞", "inf"),
        (rf"^([-+(]?) ?{CURRENCY} *", r"\1"),
        (rf" ?{CURRENCY}([-)]?)$", r"\1"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([^-+].*)-$", r"-\1"),
        (r"^([-+]) ", r"\1"),
        (r" ?%$", "e-2"),
    ):
        bare = bare.str.replace(pattern, replacement, regex=True)
    group = "[, ']" if decimal == "." else "[. ']"
    lakh = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    whole = f"[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+{lakh}"
    is_grouped = bare.str.fullmatch(f"[+-]?({whole})([{decimal}][0-9]*)?(e-2)?").astype(bool)
    bare = bare.mask(is_grouped, bare.str.replace(group, "", regex=True))
    if decimal == ",":  # a point that is left is no decimal mark, except in a cell that is a number
        bare = bare.str.translate(str.maketrans(",.", ".,")).where(_is_text(cells), texts)
    read = bare.where(bare.str.fullmatch(PLAIN_NUMBER).astype(bool)).astype("float64")
    return read if lenient else _require(cells, read, f"numbers such as 1234{decimal}5")


def _flag(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """Read yes and no as 1 and 0. Any other number counts as the nearer of the two."""
    read = _number(cells, decimal, lenient=True).clip(0, 1).round()
    if cells.dtype.kind not in "biuf":
        read = _tidy(cells).str.lower().map(TRUTHS).astype("float64").fillna(read)
    return _require(cells, read, "Booleans, 0 and 1, or yes and no")


def _date(cells: pd.Series, dayfirst: bool | None = None) -> pd.Series:
    """Read dates and times, in UTC."""
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True)
    texts = _tidy(cells)
    is_iso = texts.str.fullmatch(ISO_DATE).astype(bool)
    distinct = pd.Series(texts[~is_iso].unique(), dtype=object)
    respelt = dict(zip(distinct, _as_iso(distinct.str.lower(), dayfirst), strict=True))
    iso = texts.where(is_iso, texts.map(respelt))
    read = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce")
    order = {None: "", True: ", or with the day first", False: ", or with the month first"}
    return _require(cells, read, f"dates such as 2024-03-01{order[dayfirst]}")


def _as_iso(texts: pd.Series, dayfirst: bool | None) -> list[str | None]:
    """Respell lower-case dates. Without `dayfirst`, one such as 01/02/2024 stays unread."""
    days = texts.str.replace(TIME, "", regex=True).str.replace(WEEKDAY, "", regex=True)
    parts = pd.DataFrame("", texts.index, ["y", "m", "d", "a", "b"], object)
    for shape in DATE_SHAPES[::-1]:  # so that the first to fit has the last word
        found = days.str.extract(f"^{shape}$").dropna(how="all")
        parts.loc[found.index] = found.reindex(columns=parts.columns).astype(object).to_numpy()
    clocks = texts.str.extract(TIME)
    respelt: list[str | None] = []
    for fields in pd.concat([parts, clocks], axis=1).to_numpy(object, na_value=""):
        year, month, day, a, b, hour, minute, second, half, sign, zone_hour, zone_minute = fields
        if a and dayfirst is not None:
            month, day = (b, a) if dayfirst else (a, b)
        if len(year) == 2:
            year = ("19" if int(year) >= 69 else "20") + year
        if half:
            hour = int(hour) % 12 + 12 * (half == "p") if int(hour) <= 12 else 99
        clock = f"{hour:0>2}:{minute:0>2}:{second.replace(',', '.') or '00'}"
        zone = f"{sign}{zone_hour:0>2}:{zone_minute:0>2}" if sign else "Z"
        date = f"{year}-{MONTHS.get(month, month):0>2}-{day or 1:0>2}"
        respelt.append(f"{date}T{clock}{zone}" if month else None)
    return respelt


def _text(cells: pd.Series, caseless: list | tuple = (), numbers: dict | None = None) -> pd.Series:
    """Read categories. Some match in any case, and some a number, as 007 matches 7."""
    if cells.dtype.kind == "f" and (cells.abs() >= 2**53).any():
        raise ValueError(f"Column {cells.name!r} has lost digits. Read it with dtype=str.")
    texts = _tidy(cells)
    if numbers:
        texts = texts.where(_is_text(cells) | ~texts.isin(numbers), texts.map(numbers))
    cases = {category.lower(): category for category in caseless}
    texts = texts.where(~texts.str.lower().isin(cases), texts.str.lower().map(cases))
    return texts.mask(texts == "")


def _tags(cells: pd.Series, separator: str | None = None) -> pd.Series:
    """Read each cell, a list or some text with a separator, as a set."""
    if cells.dtype.kind in "iuf" and separator == "," and (cells % 1 > 0).any():
        raise ValueError(f"Column {cells.name!r} must hold text. Read it with dtype=str.")
    lists = pd.Series(cells.tolist(), dtype=object)
    if lists.map(pd.api.types.is_list_like).any():
        tags = _tidy(lists.explode())
        present = tags.index[tags != ""]
    else:
        texts = _tidy(cells)
        separator = separator or ("|" if texts.str.contains("|", regex=False).any() else ";")
        tags = _tidy(texts.str.split(separator, regex=False).explode())
        present = texts.index[texts != ""]
    return tags.groupby(level=0).agg(set).where(cells.index.isin(present))


def _words(cells: pd.Series) -> pd.Series:
    """Read each cell as the set of its words, in lower case."""
    texts = cells.astype("string").fillna("").astype(object)
    # Python alone gives these two capitals a lower case that depends on their neighbours.
    lowered = texts.str.replace("Σ", "σ").str.replace("İ", "i").str.lower()
    return lowered.str.findall(WORD).map(set).mask(_tidy(cells) == "")


def _has(cells: pd.Series, wanted: list[str]) -> pd.Series:
    """Return which sets of tags or words hold any of these."""
    return cells.map(lambda cell: type(cell) is set and not cell.isdisjoint(wanted)).astype(bool)
