"""Long work on background threads, with progress and Stop. Nothing here touches Streamlit."""

import copy
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from corrviz.errors import CorrvizError
from corrviz.lazy import Stopped

MAX_RUNNING = 4  # across all visitors; later jobs wait their turn
COMPILING = "Compiling the search engine. This happens once after installing."
QUEUED = "Waiting for another search on this server to finish."

_log = logging.getLogger(__name__)
_places = threading.BoundedSemaphore(MAX_RUNNING)
_compile_begun = threading.Lock()
_compiled = threading.Event()


class Job:
    """Runs ``work(job)`` on a thread of its own, from the moment it is made.

    `work` calls `report` as it goes, returns what it has once `stopping` is true, and never calls
    Streamlit.

    Attributes
    ----------
    stamp, settings
        The data and the settings that it was started with, to tell later whether it is stale.
    replaced
        The earlier job of its name, whose result comes back if this one gives none.
    text, fraction, partial
        The latest `report`.
    result
        What `work` returned. None until then, after an error, or if stopped before its turn.
    error
        What to tell the user, or ask them, if `work` raised.
    """

    def __init__(
        self,
        work: Callable[["Job"], Any],
        *,
        stamp: object = None,
        settings: object = None,
        replaced: "Job | None" = None,
        searches: bool = True,
    ) -> None:
        self.stamp, self.settings = stamp, settings
        self.replaced = replaced
        self.text = "Starting."
        self.fraction: float | None = None
        self.partial: Any = None
        self.result: Any = None
        self.error: CorrvizError | None = None
        self._began: float | None = None
        self._ended: float | None = None
        self._stop = threading.Event()
        self._done = threading.Event()
        threading.Thread(target=self._run, args=(work, searches), daemon=True).start()

    @property
    def running(self) -> bool:
        """Whether the job is at work or waiting its turn."""
        return not self._done.is_set()

    @property
    def stopping(self) -> bool:
        """Whether it was asked to stop."""
        return self._stop.is_set()

    @property
    def seconds(self) -> float:
        """Time spent working, without the wait for a turn."""
        return 0.0 if self._began is None else (self._ended or time.monotonic()) - self._began

    def report(self, text: str, fraction: float | None = None, partial: Any = None) -> bool:
        """Publish progress, and any result so far. Return True if the work should stop."""
        self.text, self.fraction = text, fraction
        if partial is not None:
            self.partial = partial
        return self.stopping

    def stop(self, wait: float = 0) -> None:
        """Ask the work to stop, and give it `wait` seconds to do so."""
        if self.running:
            self._stop.set()
            self.wait(wait)

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the end; return whether it came."""
        return self._done.wait(seconds)

    def _run(self, work: Callable[["Job"], Any], searches: bool) -> None:
        try:
            if searches:
                start_compiling()
                if not self._await(_compiled.wait, COMPILING):
                    return
            if not self._await(_places.acquire, QUEUED):
                return
            try:
                self.text, self._began = "Starting.", time.monotonic()
                self.result = work(self)
                if self.result is not None:
                    self.replaced = None
            finally:
                _places.release()
        except CorrvizError as error:
            if not (isinstance(error, Stopped) and self.stopping):
                self.error = copy.copy(error)  # without the traceback and its tables
        except MemoryError:
            self.error = CorrvizError("This ran out of memory. Try fewer rows or columns.")
        except Exception as error:
            _log.exception("A background job failed")
            failed = f"corrviz failed ({error!r}). The terminal that runs it has the details."
            self.error = CorrvizError(failed)
        finally:
            self._ended = time.monotonic()
            self._done.set()

    def _await(self, ready: Callable[..., bool], text: str) -> bool:
        while not self.stopping:
            if ready(timeout=0.1):
                return True
            self.text = text
        return False


def start_compiling() -> None:
    """Compile or load both engines' kernels in the background, once per process."""
    if _compile_begun.acquire(blocking=False):
        threading.Thread(target=_compile, daemon=True).start()


def compiling() -> bool:
    """Whether `start_compiling` is still at work."""
    return _compile_begun.locked() and not _compiled.is_set()


def _compile() -> None:
    try:
        from corrviz.search import paper, warm_up  # here, since numba is slow to import
        from corrviz.selection import warming

        warm_up()
        warming.warm_up()
        paper.warm_up()
    except Exception:
        # The first search meets the same fault, and shows it to its user.
        _log.exception("Compiling the search engine failed")
    finally:
        _compiled.set()
