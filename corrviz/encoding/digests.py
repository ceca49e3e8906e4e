"""Short digests of categories, by which a saved encoder tells a new one without listing the old."""

import re
import zlib
from collections.abc import Iterable

import numpy as np

from corrviz.bits import Mask
from corrviz.cells.values import TRUTHS
from corrviz.formula import Value, show_value

_EXACT_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")  # a float keeps 15 digits


def normal_form(category: Value) -> str:
    """Return the spelling shared by all categories that one cell could stand for.

    >>> [normal_form(category) for category in ("Plus", "007", "1.10", "Yes")]
    ['plus', '7', '1.1', '1']
    """
    text = show_value(category).lower().removesuffix(" 00:00:00")
    if text in TRUTHS:
        return show_value(TRUTHS[text])
    return show_value(float(text)) if _EXACT_NUMBER.fullmatch(text) else text


def digests_of(categories: Iterable[Value]) -> str:
    """Return the digests, sorted, with spaces between them.

    They are just so long that a new category passes for a known one about once in 256 times or
    less. Countless other texts share each digest.
    """
    forms = set(map(normal_form, categories))
    digits = max(4, len(f"{256 * len(forms):x}"))
    return " ".join(sorted({_digest(form, digits) for form in forms}))


def among_digests(categories: Iterable[Value], digests: str) -> Mask:
    """Return which categories have one of the digests."""
    known, digits = set(digests.split()), len(digests.partition(" ")[0])
    return np.array([_digest(normal_form(it), digits) in known for it in categories], bool)


def _digest(form: str, digits: int) -> str:
    return f"{zlib.crc32(form.encode()):08x}"[:digits]
