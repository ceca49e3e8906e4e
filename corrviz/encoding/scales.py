"""The usual worded scales of surveys, from "Strongly disagree" up."""

import re
from collections.abc import Sequence

_STRONG = "strongly|very|extremely|completely|totally|highly"
_WEAK = "somewhat|slightly|fairly|rather|tend to|mostly"
_MIDDLE = "neutral|neither( .+ nor .+)?|undecided"
_OPPOSITES = [
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("difficult", "easy"),
    ("unhappy", "happy"),
    ("oppose", "support|favou?r"),
    ("negative", "positive"),
]
_DEGREES = ["not at all|not", "not very|not so|not too", "slightly|a little", "somewhat"]
_DEGREES += ["moderately|fairly", "quite", "very", "extremely"]
# Each scale is a pattern for each of its levels, lowest first.
_SCALES = [
    *(
        [
            *(f"({_STRONG}) ({low})|({low}) strongly", low, f"({_WEAK}) ({low})", _MIDDLE),
            *(f"({_WEAK}) ({high})", high, f"({_STRONG}) ({high})|({high}) strongly"),
        ]
        for low, high in _OPPOSITES
    ),
    [f"({degree})( [a-z]+)?" for degree in _DEGREES],
    [
        *("never", "almost never|hardly ever", "rarely|seldom", "occasionally", "sometimes"),
        *("often|frequently", "very often|usually|most of the time", "almost always", "always"),
    ],
    ["very (poor|bad)|terrible", "poor|bad", "fair", "average", "good", "very good", "excellent"],
]
_MOST_OUTSIDE = 2  # answers such as "Don't know"


def scale_of(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the labels that are levels of one scale, lowest first; nothing if most are not.

    >>> scale_of(["Agree", "Don't know", "Strongly disagree", "Neutral"])
    ('Strongly disagree', 'Neutral', 'Agree')
    """
    for scale in _SCALES if len(labels) <= max(map(len, _SCALES)) + _MOST_OUTSIDE else ():
        ranks = {label: rank for label in labels if (rank := _rank(label, scale)) is not None}
        are_distinct = len(set(ranks.values())) == len(ranks)
        if are_distinct and len(ranks) >= max(3, len(labels) - _MOST_OUTSIDE):
            return tuple(sorted(ranks, key=ranks.__getitem__))
    return ()


def _rank(label: str, scale: list[str]) -> int | None:
    words = " ".join(re.findall("[a-z]+", label.lower()))  # without the number of "1 - Never"
    if words in ("not applicable", "not sure", "not answered", "not known"):
        return None
    fitting = (rank for rank, level in enumerate(scale) if re.fullmatch(level, words))
    return max(fitting, default=None)
