"""What the commands share: how they end on a mistake, and how they are told to read a table."""

from __future__ import annotations

import atexit
import functools
import gc
import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import click

from corrviz.cli.terminal import INTERRUPTED, note, plain, with_flags
from corrviz.errors import CorrvizError

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., Any]


class Mistake(click.ClickException):
    """A user's mistake, which click prints without a traceback."""

    exit_code = 2


class Commands(click.Group):
    """A group whose commands may simply raise `CorrvizError`."""

    def __init__(self, name: str, **settings: Any) -> None:
        context = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(name, context_settings=context, **settings)
        click.version_option(package_name="corrviz")(self)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that the terminal's character set lacks is no reason to lose the results.
            sys.stdout.reconfigure(errors="backslashreplace")
        atexit.register(gc.freeze)  # collecting numba's objects at exit takes half a second
        try:
            return super().invoke(ctx)
        except CorrvizError as error:
            raise Mistake(plain(with_flags(str(error)))) from None
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


class WordOr(click.ParamType):
    """One of a few words, each standing for a value, or else a value of another type."""

    def __init__(self, words: Mapping[str, Any], other: click.ParamType, name: str) -> None:
        self.words, self.other, self.name = words, other, name

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "|".join([self.name, *self.words])

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).lower() in self.words:
            return self.words[str(value).lower()]
        try:
            return self.other.convert(value, param, ctx)
        except click.BadParameter:
            self.fail(
                f"{value!r} is not a valid number, nor {' or '.join(self.words)}.", param, ctx
            )


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that applies several, listing their options in the order given."""
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that the user typed, so that defaults have one home: the library."""
    source = click.get_current_context().get_parameter_source
    return {k: v for k, v in values.items() if source(k) is click.core.ParameterSource.COMMANDLINE}


_READING = ("separator", "decimal", "charset", "header", "sheet", "dayfirst")
_reading_options = options(
    click.option("--separator", metavar="CHAR", help="What separates cells; 'tab' for a tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--charset", metavar="NAME", help="The character set, such as utf-8 or cp1251."),
    click.option(
        "--header",
        type=WordOr({"none": None}, click.IntRange(min=1), "LINE"),
        help="The line, counted from 1, that holds the column names.",
    ),
    click.option("--sheet", metavar="NAME", help="The Excel sheet to read."),
    click.option(
        "--dayfirst/--monthfirst", default=None, help="How to read a date such as 01/02/2024."
    ),
)


def reading_options(command: Command) -> Command:
    """Add `read_table`'s overrides to a command, which receives them as the dict `reading`."""

    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        reading = given({name: values.pop(name) for name in _READING})
        return command(reading=reading, **values)

    return _reading_options(gather)


def require_file(path: str) -> None:
    """Refuse a missing file before anything slow is loaded."""
    if not os.path.exists(path):
        raise CorrvizError(f"There is no file {path}. Check the name and the folder.")
    if os.path.isdir(path):
        raise CorrvizError(f"{path} is a folder. Name a file in it.")


def rereadable(path: str) -> str | bytes:
    """Return the path of a file, or the contents of a pipe, which can be read only once."""
    require_file(path)

    from corrviz.files.source import open_source

    return path if os.path.isfile(path) else cast(bytes, open_source(path).content)


def load_table(source: str | bytes, reading: Mapping[str, Any]) -> pd.DataFrame:
    """Read the table that a command was given."""
    from corrviz.tables import read_table

    return read_table(source, **reading)


def column_names(values: Iterable[str], table: pd.DataFrame) -> tuple[str, ...]:
    """Split repeated options at commas, except where the whole is a column's name."""
    names = []
    for value in values:
        whole = value in table.columns
        names += [value] if whole else [part.strip() for part in value.split(",") if part.strip()]
    return tuple(names)


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str]) -> None:
    """Refuse, before the work starts, paths that could not be written after it."""
    from corrviz.files.write import check_output

    taken: dict[str, str] = {}
    sources = list(inputs)
    for flag, path in outputs.items():
        if path is not None:
            check_output(path, inputs=sources)
            if (other := taken.setdefault(os.path.realpath(path), flag)) != flag:
                raise CorrvizError(f"{other} and {flag} both name {path}. Give each its own file.")
