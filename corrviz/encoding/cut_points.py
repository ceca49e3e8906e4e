"""Cut points as people type them. A comma may part two of them, or belong to one."""

import datetime as dt
import math
import re
from collections.abc import Iterable

from corrviz.cells import dates
from corrviz.cells.clock import seconds_of
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import of_texts
from corrviz.errors import CorrvizError

Cut = float | str  # a number, or a date as ISO text

USUAL_PAIR = re.compile(r"-?\d\d?,\d\d")  # 18,65 is far more often two cuts than 18.65
_ZERO_LED = re.compile(r"\d[, ']0\d")  # no number starts so: the mark is within one


def read_cuts(text: str) -> tuple[Cut, ...]:
    """Return the cut points in a text, or ask what is meant.

    >>> read_cuts("18,65"), read_cuts("25,000"), read_cuts("0,5; 1.250,5"), read_cuts("15.09.2024")
    ((18.0, 65.0), (25000.0,), (0.5, 1250.5), ('2024-09-15',))
    """
    if ";" in text:
        return as_cuts(text.split(";"))
    if re.search("[a-z]", text.lower()) and not dates.parse_dates(of_texts([text.strip()])).unread:
        return as_cuts([text])  # Sep 15, 2024
    pieces = re.split(r",\s+", text.strip())
    return as_cuts(point for piece in pieces for point in _points(piece, alone=len(pieces) == 1))


def as_one_number(text: str) -> float | None:
    """Return the number that digits with commas among them spell, if they can be one.

    >>> as_one_number("12,500"), as_one_number("2,5"), as_one_number("1,2,3")
    (12500.0, 2.5, None)
    """
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        return float(text.replace(",", ""))
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+,\d+", text) else None


def as_cuts(points: Iterable[object]) -> tuple[Cut, ...]:
    """Return numbers or dates, or texts that hold one each, as sorted cut points."""
    texts = [p.isoformat() if isinstance(p, dt.date) else str(p).strip() for p in points]
    texts = [text for text in texts if text]
    dayfirst = dates.parse_dates(of_texts(texts))
    settled = None if dayfirst.doubt else dayfirst.style
    cuts = {_cut(text, None if settled is None else bool(settled)) for text in texts}
    if len({type(cut) for cut in cuts}) != 1:
        raise CorrvizError(
            "Cut points must be one or more numbers, or one or more dates, as in 'cuts:18,65'."
        )
    return tuple(sorted(cuts))


def _points(piece: str, *, alone: bool) -> list[str]:
    """Part a piece at its commas, unless they belong to one number."""
    parts = piece.split(",")
    numbers = parse_numbers(of_texts(parts), any_unit=True)
    is_one = not parse_numbers(of_texts([piece])).unread
    if _ZERO_LED.search(piece) and not numbers.unread:
        if is_one:
            return [piece]
        raise CorrvizError(
            f"Which cut points are meant by {piece!r}? Put semicolons between them, as in "
            "'25,000; 50,000'."
        )
    # Of $42,500, two cuts would have two signs. In 1.250,5 the point parts the thousands.
    has_other_marks = re.search(r"[^-\d,.]|\.\d{3},\d*$", piece)
    return [piece] if is_one and (has_other_marks or not alone) else parts


def _cut(text: str, dayfirst: bool | None) -> Cut:
    is_duration = text.count(":") == 2 or "day" in text  # 12:30 alone could be hours or minutes
    if is_duration and math.isfinite(seconds := seconds_of(text, "")):
        return seconds
    cell = of_texts([text])
    number = parse_numbers(cell)
    if math.isfinite(number.values[0]):
        is_round = re.search(r"[1-9]\d*([.,])000$", text)  # nobody writes 25 as 25.000
        if (is_round and is_round[1] == ",") or re.match(r"-?[$£¥₹]\s?\d+,\d{3}", text):
            return float(number.values[0])
        if number.doubt or (is_round and len(text) <= 7) or re.search(r"^\d+ [1-9]\d\d$", text):
            raise CorrvizError(
                f"Which number is the cut point {text!r}? Write it with a decimal point and no "
                "thousands marks, and put semicolons between cut points."
            )
        return float(number.values[0])
    moment = dates.parse_dates(cell, dayfirst)
    if moment.doubt and "." not in text[:3]:
        raise CorrvizError(
            f"Does the cut point {text!r} have the day or the month first? Write the year first, "
            "as in 2024-03-01."
        )
    try:
        point = moment.values[0] if math.isfinite(moment.values[0]) else dates.from_text(text)
    except ValueError:
        raise CorrvizError(
            f"The cut point {text!r} is neither a number nor a date like 2024-03-01."
        ) from None
    return dates.to_text(point)
