"""Numbers as people type them: decimal commas, thousands marks, currency and accounting signs."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats
from corrviz.cells.text import Cells, Reading
from corrviz.errors import Mention, Message

_PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))".replace(r"\d", "[0-9]")
_CURRENCY = r"(?:(?:US|R|A|C)?[$€£¥₹]|USD|EUR|GBP|CHF)"
# Leading zeros, or more digits than a float holds: a code and not an amount.
CODE = r"0[0-9]+|-?[0-9]{16,}"


def parse_numbers(cells: Cells, decimal: str | None = None, *, prefer: str = ".") -> Reading:
    """Read cells as numbers, with one decimal mark for the whole column.

    Without `decimal`, the mark is the one that reads more cells. If both read them all, but
    differently (``1,234``), `prefer` decides and the reading carries a doubt.
    """
    texts = cells.series
    plain = _floats(texts)
    is_dressed = np.isnan(plain) & ~cells.absent
    if not is_dressed.any() and (decimal or prefer) == ".":
        has_point = (texts.str.contains(".", regex=False) & ~cells.typed & ~cells.absent).any()
        return cells.reading(plain, "." if has_point else None)
    bare = _undress(texts)
    read = {mark: np.where(cells.typed, plain, _with_mark(bare, mark)) for mark in ".,"}
    if decimal:
        return cells.reading(read[decimal], decimal)
    reading, other = cells.either(read, prefer), "," if prefer == "." else "."
    if reading.other is None or (at := cells.first_difference(read)) is None:
        return reading
    doubt = Message(
        f"{cells.texts[at]!r} was read as {read[prefer][at]:.15g}, but could be "
        f"{read[other][at]:.15g}. If so, read the file with ",
        Mention("decimal", other),
        ".",
    )
    return replace(reading, doubt=doubt)


def vote_decimal(cells: Iterable[str], separator: str = ",") -> tuple[str, bool]:
    """Return the decimal mark that a file's cells suggest, and whether they settle it.

    >>> vote_decimal(["1.234", "0,5"]), vote_decimal(["1,234"]), vote_decimal(["1,234"], ";")
    ((',', True), ('.', False), (',', False))
    """
    votes, has_comma = {".": 0, ",": 0}, False
    for cell in set(cells):
        digits = re.sub(r"[^\d.,/:]|[eE].*", "", cell)
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
            has_comma |= "," in digits
            continue
        for mark, group in (".,", ",."):
            whole = rf"[1-9]\d{{0,2}}([{group}]\d{{3}})+"
            votes[mark] += bool(re.fullmatch(rf"(\d*|{whole})[{mark}]\d+|{whole}", digits))
    if not any(votes.values()):
        return "," if has_comma and separator == ";" else ".", False
    return max(votes, key=votes.__getitem__), not all(votes.values())


def mixed_units(cells: Cells) -> list[str]:
    """Return a cell for each unit, if a column has several currencies or only some percentages."""
    texts = cells.series
    texts = texts[~cells.absent & ~cells.typed & (texts != "0")]
    if not texts.str.contains(f"%|{_CURRENCY}").any():
        return []
    units = texts.str.replace(r"[-+−()\d.,' ]", "", regex=True)
    examples = texts[~units.duplicated() & ((units != "") | (units == "%").any())].tolist()
    return examples if len(examples) > 1 else []


def widen(values: np.ndarray) -> Floats:
    """Return float64s; a float32 0.1 becomes 0.1, as it would by way of a CSV file."""
    is_narrow = values.dtype.kind == "f" and values.dtype.itemsize < 8
    if is_narrow and not np.array_equal(values, np.rint(values), equal_nan=True):
        as_text = pa.array(values.astype(np.float32)).cast(pa.string())
        return as_text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.ascontiguousarray(values, np.float64)


def _floats(texts: pd.Series) -> Floats:
    """Read plain numbers, correctly rounded; anything else is NaN."""
    valid = texts.where(texts.str.fullmatch(_PLAIN))
    return np.array(pa.array(valid, pa.large_string()).cast(pa.float64()), np.float64)


def _undress(texts: pd.Series) -> pd.Series:
    """Reduce signs, currency and percentages to a leading minus and an exponent."""
    if texts.str.contains(r"[^ -~]").any():
        # Only full-width forms and spaces: NFKC on all text would read 10² as 102.
        wide = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
        marks = str.maketrans("−–‒’\u2009\u202f\u2007", "---'   ")
        texts = texts.str.translate(wide | marks).str.replace("∞", "inf", regex=False)
    for pattern, replacement in (
        (rf"^([-+(]?) ?{_CURRENCY} *", r"\1"),
        (rf" ?{_CURRENCY}([-)]?)$", r"\1"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([^-+].*)-$", r"-\1"),
        (r"^([-+]) ", r"\1"),
        (r" ?%$", "e-2"),
    ):
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _with_mark(texts: pd.Series, decimal: str) -> Floats:
    """Read with this decimal mark. Thousands marks must stand where thousands are."""
    group = "," if decimal == "." else "."
    lakh = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    whole = rf"[1-9][0-9]{{0,2}}([{group} '][0-9]{{3}})+{lakh}"
    grouped = texts.str.fullmatch(rf"[+-]?({whole})([{decimal}][0-9]*)?(e-2)?")
    texts = texts.mask(grouped, texts.str.replace(f"[{group} ']", "", regex=True))
    if decimal == ",":
        texts = texts.mask(texts.str.contains(".", regex=False), "")
        texts = texts.str.replace(",", ".", regex=False)
    return _floats(texts)
