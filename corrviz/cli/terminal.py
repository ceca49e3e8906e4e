"""What the command line prints besides its result: notes, warnings and a progress bar.

Names and values come from users' files, so nothing printed is parsed as markup or passed on as an
escape sequence.
"""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import click

from corrviz.cli.flags import as_flag
from corrviz.errors import respell

INTERRUPTED = 130  # the status by which shells know that Ctrl-C ended a command

# Control characters, and those that reverse the direction of the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    r"""Return text with options named as flags, and whatever a terminal would act on spelt out.

    >>> print(plain("\x1b[31mred\n"))
    \x1b[31mred\n
    """
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], respell(text, as_flag))


def note(text: str) -> None:
    """Print a line on standard error."""
    click.echo(plain(text), err=True)


def warn(text: str) -> None:
    """Print a warning on standard error."""
    click.echo(f"{click.style('Warning:', fg='yellow')} {plain(text)}", err=True)


class Bar:
    """A progress bar on standard error that leaves no trace. It is drawn only on a terminal."""

    def __init__(self, stage: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
        from rich.table import Column

        console = Console(stderr=True)
        stage_column = Column(
            no_wrap=True, overflow="ellipsis", max_width=max(console.width - 36, 8)
        )
        self._display = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=stage_column),
            BarColumn(bar_width=12),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            disable=not console.is_interactive,
        )
        self._task = self._display.add_task(plain(stage), total=None, detail="")

    def __enter__(self) -> "Bar":
        if not self._display.disable:
            self._display.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._display.disable:
            self._display.stop()

    def show(self, stage: str, fraction: float | None = None, detail: str = "") -> None:
        """Name the work in hand. Without a `fraction` the bar only pulses."""
        self._display.tasks[0].total = None if fraction is None else 1
        done = min(fraction or 0, 0.999)  # at 1 the clock would stop for good
        self._display.update(
            self._task, description=plain(stage), completed=done, detail=plain(detail)
        )

    def note(self, text: str) -> None:
        """Print a line that stays, above the bar."""
        if self._display.disable:
            note(text)
        else:
            self._display.console.out(plain(text), highlight=False)


@contextmanager
def announcing_compile(bar: Bar) -> Iterator[None]:
    """Say so if a kernel has to be compiled, which loading one from the cache does not count as."""
    from numba.core import event

    first = threading.Lock()

    class Announcer(event.Listener):
        def on_start(self, _: object) -> None:
            if first.acquire(blocking=False):
                bar.note("Compiling the search for this machine. Later runs skip this step.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@contextmanager
def catching_interrupt() -> Iterator[threading.Event]:
    """Let a first Ctrl-C only set the event, so that work can end in order. A second aborts."""
    pressed = threading.Event()

    def handle(number: int, frame: FrameType | None) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    if threading.current_thread() is not threading.main_thread():
        yield pressed  # only the main thread receives signals
        return
    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
