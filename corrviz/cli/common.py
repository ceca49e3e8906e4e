"""What the commands share: how they end on a mistake, and how they find their files."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, cast

import click

from corrviz.cli.terminal import INTERRUPTED, note, plain
from corrviz.errors import CorrvizError
from corrviz.files.address import holds_password, scheme_of, shown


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

    def make_context(self, info_name: str | None, args: list[str], *more: Any, **extra: Any) -> Any:
        typed = list(args)
        with _without_passwords(typed):
            context = super().make_context(info_name, args, *more, **extra)
        context.meta["typed"] = typed
        return context

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that the terminal's character set lacks is no reason to lose the results.
            sys.stdout.reconfigure(errors="backslashreplace")
        gc.set_threshold(20_000)  # importing makes half a million objects, and none is garbage
        atexit.register(gc.freeze)  # collecting numba's objects at exit takes half a second
        try:
            with _without_passwords(ctx.meta["typed"]), _ending_in_order():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


@contextmanager
def _without_passwords(typed: list[str]) -> Iterator[None]:
    """Turn an error into a `Mistake`, and take any password out of the words that it repeats."""
    try:
        try:
            yield
        except CorrvizError as error:
            raise Mistake(plain(error)) from None
    except click.ClickException as error:
        said = error.format_message()
        values = [word.partition("=")[2] for word in typed if word.startswith("--")]
        for word in sorted(filter(holds_password, typed + values), key=len, reverse=True):
            for spelt in (word, plain(word), repr(word)[1:-1]):
                said = said.replace(spelt, plain(shown(word)))
        if said.startswith("Got unexpected extra") and _has_files_in_a_row(typed):
            said += ". To read several files as one table, name their folder, or quote a pattern."
        if said == error.format_message():
            raise
        raise click.UsageError(said, getattr(error, "ctx", None)) from None


def _has_files_in_a_row(typed: list[str]) -> bool:
    """Tell whether the shell may have expanded a pattern."""
    return any(all(map(os.path.isfile, pair)) for pair in pairwise(typed))


@contextmanager
def _ending_in_order() -> Iterator[None]:
    """Let `kill` or a closed terminal end a command as an error does: with its drafts removed."""
    numbers = [getattr(signal, name, signal.SIGTERM) for name in ("SIGTERM", "SIGHUP")]
    is_main = threading.current_thread() is threading.main_thread()
    caught = [it for it in numbers if is_main and signal.getsignal(it) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def files_of(source: str) -> list[str]:
    """Return the files that a table is read from. Refuse a missing one before slow imports."""
    if scheme := scheme_of(source):
        path = shown(source).partition("://")[2]
        return [path, path[1:]] if scheme in ("sqlite", "duckdb") else []
    if os.path.isdir(source) or not (os.path.exists(source) or set(source).isdisjoint("*?[")):
        from corrviz.files.parts import part_paths

        return list(map(str, part_paths(source)))
    require_file(source)
    return [source]


def require_file(path: str) -> None:
    """Refuse a missing file before anything slow is loaded."""
    if not os.path.exists(path):
        raise CorrvizError(f"There is no file {shown(path)}. Check the name and the folder.")
    if os.path.isdir(path):
        raise CorrvizError(f"{path} is a folder. Name a file in it.")


def rereadable(source: str) -> str | bytes:
    """Return the name of a table, or the contents of a pipe, which can be read only once."""
    if not os.path.exists(source) or os.path.isfile(source) or os.path.isdir(source):
        return source

    from corrviz.files.source import open_source

    return cast(bytes, open_source(source).content)


def check_outputs(
    outputs: Mapping[str, str | None], inputs: Iterable[str], table: str | None = None
) -> None:
    """Refuse, before the work starts, paths that could not be written, or would spoil the table."""
    from corrviz.files.parts import has_parts, would_be_part
    from corrviz.files.write import check_output

    taken: dict[str, str] = {}
    sources = list(inputs)
    for flag, path in outputs.items():
        if path is not None:
            check_output(path, inputs=sources)
            if table and has_parts(table) and would_be_part(path, table):
                raise CorrvizError(f"{path} would become a part of {table}. Write it elsewhere.")
            if (other := taken.setdefault(os.path.realpath(path), flag)) != flag:
                raise CorrvizError(f"{other} and {flag} both name {path}. Give each its own file.")
