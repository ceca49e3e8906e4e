"""Remedies that were accepted and questions that were answered. Nothing here touches Streamlit.

Both come as a `Mention` of an option with a value, and are kept in a dict of choices.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from corrviz.encoding.choices import DEFAULT_KEY
from corrviz.errors import Mention
from corrviz.options import DECLARED
from corrviz.options.domains import CodesByColumn, Columns, as_names, as_values

Choices = dict[str, Any]
KEY = "answers"


class Answered(NamedTuple):
    """The meanings that a question offered, and the one that was chosen."""

    answers: dict[str, Mention]
    chosen: str


def given(choices: Choices) -> dict[str, Answered]:
    """Return the questions whose answers stand: no other control has changed them since."""
    return {
        question: answered
        for question, answered in choices.get(KEY, {}).items()
        if _holds(choices, answered.answers[answered.chosen])
    }


def answer(choices: Choices, question: str, new: Answered) -> None:
    """Apply the answer to a question, in place of any earlier one."""
    if old := given(choices).get(question):
        _withdraw(choices, old.answers[old.chosen])
    accept(choices, new.answers[new.chosen])
    choices[KEY] = choices.get(KEY, {}) | {question: new}


def accept(choices: Choices, remedy: Mention) -> None:
    """Set an option as proposed. What was chosen for other columns stays."""
    name, value = remedy
    held: Any = choices.get(name)
    if isinstance(value, Mapping):
        held = {DEFAULT_KEY: held} if isinstance(held, str) else held or {}
        if _is(name, CodesByColumn):
            value = {column: _union(held.get(column), codes) for column, codes in value.items()}
        choices[name] = held | value
    elif isinstance(held, Mapping):
        choices[name] = {**held, DEFAULT_KEY: value}
    else:
        choices[name] = _union(held, as_names(value)) if _is(name, Columns) else value


def _withdraw(choices: Choices, remedy: Mention) -> None:
    name, value = remedy
    held = choices.pop(name)
    if isinstance(value, Mapping):
        choices[name] = {column: own for column, own in held.items() if column not in value}
        if _is(name, CodesByColumn):
            left = {column: _without(held[column], codes) for column, codes in value.items()}
            choices[name] |= {column: codes for column, codes in left.items() if codes}
    elif _is(name, Columns):
        choices[name] = _without(held, as_names(value))


def _holds(choices: Choices, remedy: Mention) -> bool:
    again = dict(choices)
    accept(again, remedy)
    return bool(again[remedy.option] == choices.get(remedy.option))


def _is(name: str, domain: type) -> bool:
    return name in DECLARED and isinstance(DECLARED[name].domain, domain)


def _union(held: Any, values: object) -> list[Any]:
    return list(dict.fromkeys([*(held or ()), *as_values(values)]))


def _without(held: Any, values: object) -> list[Any]:
    return [each for each in held if each not in as_values(values)]
