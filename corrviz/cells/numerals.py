"""Numbers as people type them: decimal commas, thousands marks, currency and accounting signs."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats, Mask
from corrviz.cells.text import Cells, Reading
from corrviz.errors import Mention, Message

_PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))".replace(r"\d", "[0-9]")
_CURRENCY = r"(?:(?:US|R|A|C)?[$€£¥₹]|USD|EUR|GBP|CHF)"
# Leading zeros, or more digits than a float holds: a code and not an amount.
CODE = r"0[0-9]+|-?[0-9]{16,}"
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
_CODE_NAME = re.compile(
    r"(?i:icd|diagnos|(?<![a-z])(code|dx|diag|version|section)s?(?![a-z]))|Code"
)
_NUMBER_PARTS = re.compile(rf"(?:[-+0-9.,' ()%eE]|{_CURRENCY}|(?i:infinity|inf))*")
_AS_ONES = str.maketrans("23456789", "1" * 8)
_THOUSANDS = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"  # or three decimals


def parse_numbers(
    cells: Cells, decimal: str | None = None, *, prefer: str = ".", any_unit: bool = False
) -> Reading:
    """Read cells as numbers, with one decimal mark and one unit for the whole column.

    Without `decimal`, the mark is the one that reads more cells. If both read them all, but
    differently (``1,234``), `prefer` decides and the reading carries a doubt. Unless
    `any_unit`, a cell in another unit than most, as €7 beside $5 or 7 beside 5%, stays unread.
    """
    texts = cells.series
    plain = _floats(texts)
    is_dressed = np.isnan(plain) & ~cells.absent
    if not is_dressed.any() and (decimal or prefer) == ".":
        has_point = (texts.str.contains(".", regex=False) & ~cells.typed & ~cells.absent).any()
        return cells.reading(plain, "." if has_point else None)
    bare = _without_signs(texts)
    read = {mark: np.where(cells.typed, plain, _with_mark(bare, mark)) for mark in ".,"}
    if not any_unit:
        is_odd = _in_odd_unit(cells, np.isfinite(read["."]) | np.isfinite(read[","]))
        read = {mark: np.where(is_odd, np.nan, values) for mark, values in read.items()}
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


def may_be_number(text: str) -> bool:
    """Return False if `parse_numbers` cannot read a text, for a character that no number has.

    >>> [may_be_number(text) for text in ("(US$1,200.50)", "-Inf", "1-2", "<=50K")]
    [True, True, True, False]
    """
    return not text.isascii() or bool(_NUMBER_PARTS.fullmatch(text))


def vote_decimal(cells: Iterable[str], separator: str = ",") -> tuple[str, bool]:
    """Return the decimal mark that a file's cells suggest, and whether they settle it.

    >>> vote_decimal(["1.234", "0,5"]), vote_decimal(["1,234"]), vote_decimal(["1,234"], ";")
    ((',', True), ('.', False), (',', False))
    """
    votes, has_comma = {".": 0, ",": 0}, False
    # Only a number's shape counts, and there are few of those.
    shapes = Counter(cell.translate(_AS_ONES) for cell in set(cells))
    for cell, n in shapes.items():
        digits = re.sub(r"[^\d.,/:]|[eE].*", "", cell)
        if re.fullmatch(_THOUSANDS, digits):
            has_comma |= "," in digits
            continue
        for mark, group in (".,", ",."):
            whole = rf"[1-9]\d{{0,2}}([{group}]\d{{3}})+"
            votes[mark] += n * bool(re.fullmatch(rf"(\d*|{whole})[{mark}]\d+|{whole}", digits))
    if not any(votes.values()):
        return "," if has_comma and separator == ";" else ".", False
    return max(votes, key=votes.__getitem__), not all(votes.values())


def likely_mark(cells: Cells, usual: str = ".", *, is_sure: bool = False) -> str:
    """Return a column's decimal mark: the file's `usual` one, unless that stands for thousands.

    It does in 1.234 beside 800. A column of three decimals would have 800.000, and one with as few
    as are needed would have no 2.500, which counts even if the file's other columns are sure.

    >>> from corrviz.cells.text import of_texts
    >>> likely_mark(of_texts(["1.234", "800"])), likely_mark(of_texts(["1.234", "800", "0.5"]))
    (',', '.')
    """
    texts = cells.series[~cells.absent & ~cells.typed]
    texts = texts.str.replace(rf"{_CURRENCY}|[-+() ]", "", regex=True)
    has_mark = texts.str.contains(usual, regex=False)
    marked, whole = texts[has_mark], texts[~has_mark]
    are_thousands = (
        len(marked)
        and marked.str.fullmatch(_THOUSANDS).all()
        and whole.str.fullmatch("[0-9]{1,3}").all()
        and whole.str.fullmatch("([1-8][0-9]|9[0-8])[0-9]").any()  # 999 may stand for a blank
        and (not is_sure or marked.str.endswith("0").any())
    )
    return {".": ",", ",": "."}[usual] if are_thousands else usual


def are_dotted_codes(cells: Cells, name: object = "") -> bool:
    """Return whether cells such as 1.1 and 1.10 are two codes, and not one number spelt twice.

    They are if the column's name says so, or if what follows the dot counts up: 1.10 follows 1.9,
    but a price of 2.50 has no 2.49 beside it, or else has 2.05 too.

    >>> from corrviz.cells.text import of_texts
    >>> [are_dotted_codes(of_texts(texts)) for texts in (["1.1", "1.10"], ["2.5", "2.50"])]
    [True, False]
    """
    texts = cells.series[~cells.absent]
    padded = texts[texts.str.fullmatch(r"[0-9]+\.[0-9]+0")]
    if not padded.str[:-1].isin(texts).any() or not texts.str.fullmatch(r"[0-9.]+").all():
        return False
    ends = set(texts.str.replace(r"^[0-9]+\.?", "", regex=True)) - {"", "0"}
    counts_up = all(
        not end.startswith("0") and (end == "10" or str(int(end) - 1) in ends)
        for end in ends
        if end.isdecimal() and "0" in (end[0], end[-1])
    )
    return counts_up or bool(_CODE_NAME.search(str(name)))


def mixed_units(cells: Cells) -> list[str]:
    """Return a cell in each of two units, if that alone keeps a column from being numbers."""
    if not cells.series.str.contains(f"%|{_CURRENCY}").any():
        return []
    odd = parse_numbers(cells).unread
    if not odd or parse_numbers(cells, any_unit=True).unread:
        return []
    return [cells.series[~cells.absent & ~cells.among(odd)].iloc[0], odd[0]]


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


def _in_odd_unit(cells: Cells, is_number: Mask) -> Mask:
    """Return which numbers are in another unit than most rows' are.

    A bare number goes with any currency, but only a bare 0 goes with percentages.
    """
    texts = cells.series.str.normalize("NFKC")
    if not texts.str.contains(f"%|{_CURRENCY}").any():
        return np.zeros(len(texts), bool)
    units = texts.str.replace(r"[^A-Z$€£¥₹%]|E[-+]?[0-9]", "", regex=True).replace(_SIGNS)
    is_bare = (units == "").to_numpy(bool)
    fits_any = is_bare & ((texts == "0").to_numpy(bool) | cells.typed | ~(units == "%").any())
    counted = is_number & ~fits_any
    sizes = pd.Series(np.bincount(cells.codes + 1, minlength=len(texts) + 1)[1:])
    totals = sizes[counted].groupby(units[counted]).sum()
    return counted & (units != totals.idxmax()).to_numpy(bool) if len(totals) else counted


def _without_signs(texts: pd.Series) -> pd.Series:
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
