"""The error that a user can cause, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class CorrvizError(ValueError):
    """A mistake in the input or the options. The message names the cause and the remedy."""


def suggest(wanted: object, known: Iterable[object], *, most: int = 12) -> str:
    """Return a sentence that lists the near matches of `wanted`, or else the choices.

    >>> suggest("chrun", ["age", "Churn"])
    "Did you mean 'Churn'?"
    """
    names = [str(name) for name in known]
    folded = {name.strip().casefold(): name for name in names}
    near = get_close_matches(str(wanted).strip().casefold(), folded, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(folded[name]) for name in near)}?"
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"Choose from {', '.join(map(repr, names[:most]))}{more}."
