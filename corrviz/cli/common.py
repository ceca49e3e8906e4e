"""What the commands share: how they end on a mistake, and how they find their files."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import click

from corrviz.cli.terminal import INTERRUPTED, note, plain
from corrviz.errors import CorrvizError

if TYPE_CHECKING:
    import pandas as pd


class Mistake(click.ClickException):
    """A user's mistake, which click prints without a traceback."""

    exit_code = 2


class Commands(click.Group):
    """A group whose commands may simply raise `CorrvizError`."""

    def __init__(self, name: str, **settings: Any) -> None:
        context = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(name, context_settings=context, **settings)
        click.version_option(package_name="corrviz")(self)

    def main(self, *arguments: Any, **settings: Any) -> Any:
        # On Windows click would expand ?, *, ~ and %name% even in a quoted column name.
        settings["windows_expand_args"] = False
        return super().main(*arguments, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that the terminal's character set lacks is no reason to lose the results.
            sys.stdout.reconfigure(errors="backslashreplace")
        gc.set_threshold(20_000)  # importing makes half a million objects, and none is garbage
        atexit.register(gc.freeze)  # collecting numba's objects at exit takes half a second
        try:
            return super().invoke(ctx)
        except CorrvizError as error:
            raise Mistake(plain(error)) from None
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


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

    return read_table(source, compact=True, **reading)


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
