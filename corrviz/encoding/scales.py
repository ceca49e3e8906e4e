"""The usual worded scales of surveys, from "Strongly disagree" up."""

import re
from collections.abc import Sequence

_STRONG = "strongly|very|extremely|completely|totally|highly"
_WEAK = "somewhat|slightly|fairly|rather|tend to|mostly|mildly|a little"
_STRENGTHS = [_WEAK, "moderately", "", _STRONG]
_MIDDLE = "neutral|neither( .+ nor .+)?|undecided"
_OPPOSITES = [
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied|not satisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("difficult", "easy"),
    ("unhappy", "happy"),
    ("oppose", "support|favor|favour"),
    ("negative", "positive"),
]
_DEGREES = ["not at all|not", "not very|not so|not too", "slightly|a little", "somewhat"]
_DEGREES += ["moderately|fairly|pretty", "quite", "very", "extremely"]
# Each scale is a pattern for each of its levels, lowest first.
_SCALES = [
    *(
        [
            *(f"({how}) ({low})|({low}) ({how})" if how else low for how in _STRENGTHS[::-1]),
            _MIDDLE,
            *(f"({how}) ({high})|({high}) ({how})" if how else high for how in _STRENGTHS),
        ]
        for low, high in _OPPOSITES
    ),
    [f"({degree})( [a-z]+)?" for degree in _DEGREES],
    [
        *("never", "almost never|hardly ever", "rarely|seldom", "occasionally", "sometimes"),
        *("often|frequently", "very often|usually|most of the time", "almost always"),
        "always|all (of )?the time",
    ],
    [
        *("very (poor|bad)|terrible", "poor|bad", "fair", "average|ok|okay|neutral", "good"),
        *("very good", "excellent", "outstanding"),
    ],
]
_NO_ANSWER = re.compile(
    r"(i )?(don ?t|do not|can ?t|can ?not|prefer not|would rather not|rather not) .+|"
    r"not (applicable|sure|answered|known|stated|asked|specified)|does(n t| not) apply|"
    r"no (answer|opinion|response)|unknown|unsure|refused|declined|skipped|missing|other|n ?a|dk"
)
# Every level has one of these words, which spares most columns the patterns.
_WORDS = frozenset(word for scale in _SCALES for word in re.findall("[a-z]+", " ".join(scale)))
_MOST_LABELS = 15


def scale_of(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the labels that are levels of one scale, lowest first, if the rest are no answers.

    A level that is not known would pass no threshold, so then there is no order at all.

    >>> scale_of(["Agree", "Don't know", "Strongly disagree", "Neutral"])
    ('Strongly disagree', 'Neutral', 'Agree')
    >>> scale_of(["Fair", "Good", "Very Good", "Premium"])
    ()
    """
    if len(labels) > _MOST_LABELS:
        return ()
    # The words alone, without the number of "1 - Never".
    spelt = {label: " ".join(re.findall(r"[^\W\d_]+", label.lower())) for label in labels}
    answers = {label: it for label, it in spelt.items() if not _NO_ANSWER.fullmatch(it)}
    if len(answers) < 3 or any(_WORDS.isdisjoint(words.split()) for words in answers.values()):
        return ()
    for scale in _SCALES:
        ranks = {label: _rank(words, scale) for label, words in answers.items()}
        if len(set(ranks.values()) - {-1}) == len(ranks):
            return tuple(sorted(ranks, key=ranks.__getitem__))
    return ()


def _rank(words: str, scale: list[str]) -> int:
    return max((at for at, level in enumerate(scale) if re.fullmatch(level, words)), default=-1)
