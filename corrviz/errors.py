"""The error that a user can cause, and help with wording it."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple, Self


class CorrvizError(ValueError):
    """A mistake in the input or the options. The message names the cause and the remedy."""


class Mention(NamedTuple):
    """An option that a message names, alone or with a value. As text it is the Python keyword."""

    option: str
    value: object = ...

    def __str__(self) -> str:
        return self.option if self.value is ... else f"{self.option}={self.value!r}"


class Message(str):
    """Text that remembers the options that it names, so that each reader can see their own names.

    Build one from parts, which may be messages themselves. An f-string would forget the mentions.

    >>> advice = Message("Read the file with ", Mention("header", 3), ".")
    >>> str(advice), respell(advice, lambda mention: f"--{mention.option} {mention.value}")
    ('Read the file with header=3.', 'Read the file with --header 3.')
    """

    parts: tuple[str | Mention, ...]

    def __new__(cls, *parts: str | Mention) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message


class AmbiguityError(CorrvizError):
    """The input could mean several things, and only the user knows which.

    `answers` maps each meaning, in plain words, to the option that chooses it. The message lists
    them, and the dashboard offers them as a control.

    >>> arms = {"A": Mention("baseline", "A"), "B": Mention("baseline", "B")}
    >>> print(AmbiguityError("Which arm is the control?", arms))
    Which arm is the control? For A, use baseline='A'. For B, use baseline='B'.
    """

    def __init__(self, question: str, answers: Mapping[str, Mention]) -> None:
        ways = (Message(f" For {meaning}, use ", how, ".") for meaning, how in answers.items())
        super().__init__(Message(question, *ways))
        self.question, self.answers = question, dict(answers)

    def __reduce__(self) -> tuple[type, tuple[str, dict[str, Mention]]]:
        return type(self), (self.question, self.answers)


def respell(text: object, spell: Callable[[Mention], str]) -> str:
    """Return a message, or an error's, with each option named as `spell` names it."""
    if isinstance(text, CorrvizError):
        text = text.args[0]
    if isinstance(text, Message):
        return "".join(respell(part, spell) for part in text.parts)
    return spell(text) if isinstance(text, Mention) else str(text)


def folded(name: object) -> str:
    """Return a name as it is matched when typed loosely: without its case or its padding."""
    return str(name).strip().casefold()


def suggest(wanted: object, known: Iterable[object], *, most: int = 12) -> str:
    """Return a sentence that lists the near matches of `wanted`, or else the choices.

    >>> suggest("chrun", ["age", "Churn"])
    "Did you mean 'Churn'?"
    """
    names = [str(name) for name in known]
    by_folded = {folded(name): name for name in names}
    near = get_close_matches(folded(wanted), by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?"
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"Choose from {', '.join(map(repr, names[:most]))}{more}."
