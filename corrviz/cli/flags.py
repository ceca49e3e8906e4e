"""Declared options as flags of a command, and as a message names them there."""

import functools
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import click

from corrviz.errors import Mention
from corrviz.options import DECLARED, Option, ReadOptions
from corrviz.options.domains import Switch

Command = Callable[..., Any]


def flags(into: str, options: Mapping[str, Option]) -> Callable[[Command], Command]:
    """Give a command a flag for each option.

    It receives those that were typed, checked, as a dict named `into`. The others are left out,
    so that defaults have one home: the library.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            texts = {name: values.pop(name) for name in options}
            values[into] = {
                name: options[name].check(options[name].domain.parse(text))
                for name, text in texts.items()
                if text not in (None, ())
            }
            return command(**values)

        flagged: Command = gather
        return functools.reduce(_with_flag, reversed(list(options.values())), flagged)

    return decorate


def _with_flag(command: Command, option: Option) -> Command:
    domain, default = option.domain, option.usual or option.default
    shown = f"  [default: {option.words(default)[-1].removeprefix('--')}]" if default else ""
    settings: dict[str, Any] = {"metavar": domain.metavar, "multiple": domain.repeats}
    name = option.flag
    if isinstance(domain, Switch):
        name, settings = f"{name}/{option.words(False)[0]}", {"default": None}
    return click.option(name, option.name, help=option.help + shown, **settings)(command)


reading_options = flags("reading", ReadOptions.declared())


def source_options(command: Command) -> Command:
    """Do as `reading_options` does, with the flags that say what to read from a database."""

    @click.option("--table", metavar="NAME", help="A database's table: orders, or sales.orders.")
    @click.option("--query", metavar="SQL", help="A SELECT to run on the database.")
    @reading_options
    @functools.wraps(command)
    def gather(reading: dict[str, Any], **values: Any) -> Any:
        typed = {name: values.pop(name) for name in ("table", "query")}
        given = {name: text for name, text in typed.items() if text is not None}
        return command(reading=given | reading, **values)

    return gather


def as_flag(mention: Mention) -> str:
    """Return an option that a message names, as it is typed.

    >>> as_flag(Mention("dayfirst", False)), as_flag(Mention("max_order", 3))
    ('--monthfirst', '--max-order 3')
    """
    flag = f"--{mention.option.replace('_', '-')}"
    if mention.value is ...:
        return flag
    option = DECLARED.get(mention.option)
    return shlex.join(option.words(mention.value) if option else [flag, str(mention.value)])
