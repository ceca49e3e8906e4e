"""What `corrviz app` hands to the dashboard, which runs in the same process.

It is kept out of the environment, from which the browser that is opened would inherit a database's
password. This module imports nothing slow.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, repr=False)
class Launch:
    """How the dashboard was started.

    Attributes
    ----------
    source, reading
        The table that each visitor starts with, if any, and how it is read.
    key
        What lets a browser open other paths and databases. Without one, no browser may.
    tickets
        Stand-ins for the key, each of which works once.
    """

    source: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    tickets: list[str] = field(default_factory=list)

    def new_ticket(self) -> str:
        """Return a stand-in for the key, for where the machine's other users could read it."""
        self.tickets.append(new_key())
        return self.tickets[-1]


current = Launch()


def new_key() -> str:
    """Return a secret that suits an address."""
    return secrets.token_urlsafe(24)


@contextmanager
def serving(launch: Launch) -> Iterator[None]:
    """Make `launch` the `current` one, for as long as its server runs."""
    global current
    before, current = current, launch
    try:
        yield
    finally:
        current = before
