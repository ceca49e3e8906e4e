"""The questions that a visitor can pick, and the options of each. Nothing here touches Streamlit.

A question goes by the name of its leading option, whose `asks` puts it in plain words.
"""

from collections.abc import Mapping
from typing import Any

from corrviz.options import Options
from corrviz.options.domains import Column, Columns
from corrviz.questions.asking import DESIGN_OPTIONS, DESIGNS

KEY, PLAIN = "goal", ""
_DECLARED = Options.declared("question")
ROLES = {name: it for name, it in _DECLARED.items() if isinstance(it.domain, Column | Columns)}


def _options_by_goal() -> dict[str, tuple[str, ...]]:
    goals: dict[str, tuple[str, ...]] = {}
    for design in DESIGNS:
        lead = design.needs[0] if design.needs else PLAIN
        goals[lead] = tuple(dict.fromkeys((*goals.get(lead, ()), *design.needs, *design.accepts)))
    # An option may also change what is wanted of the plain question, and need no design.
    others = (name for name, it in _DECLARED.items() if it.asks and name not in ROLES)
    return goals | {name: (name,) for name in others if name not in DESIGN_OPTIONS}


GOALS = _options_by_goal()
OF_GOALS = {name for names in GOALS.values() for name in names}


def wording(goal: str) -> str:
    """Return the question in plain words."""
    return _DECLARED[goal].asks if goal else "What goes with the target?"


def current(choices: Mapping[str, Any]) -> str:
    """Return the question that was picked, unless options set in another way ask another."""
    given = {name for name in OF_GOALS if _is_set(choices.get(name))}
    picked: str = choices.get(KEY, PLAIN)
    fitting = (goal for goal in GOALS if goal in given and given <= set(GOALS[goal]))
    return picked if given <= set(GOALS[picked]) else next(fitting, picked)


def pick(choices: dict[str, Any], goal: str) -> None:
    """Ask another question, without what was set for the last."""
    for name in OF_GOALS:
        choices.pop(name, None)
    choices[KEY] = goal


def is_ready(choices: Mapping[str, Any], options: Mapping[str, Any]) -> bool:
    """Tell whether the question has its leading option."""
    goal = current(choices)
    return not goal or _is_set(options[goal])


def _is_set(value: object) -> bool:
    return value is not None and value not in ((), [])
