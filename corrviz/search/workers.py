"""Where independent pieces of work run: on threads, or on Dask under joblib's Dask backend."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from typing import Any, Generic, TypeVar

from corrviz.errors import CorrvizError

Item = TypeVar("Item")
Result = TypeVar("Result")
Tick = Callable[[], bool]  # called ten times a second while waiting; True gives up

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_RESENDS = 3


class Workers(Generic[Item, Result]):
    """Calls one function on many items. The function, with its data, is sent to a cluster once.

    Threads come from a pool of our own, since `joblib.Parallel` polls for results every 10 ms,
    which is longer than many whole searches.
    """

    def __init__(self, function: Callable[[Item], Result], n_jobs: int, tick: Tick | None = None):
        self._function, self._n_jobs, self._tick = function, n_jobs, tick
        self._client = _active_client()
        self._sent: Any = None
        self._threads: ThreadPoolExecutor | None = None

    def map(self, items: Iterable[Item]) -> Generator[Result, None, None]:
        """Yield results in the order of `items`. Closing the generator drops those not begun."""
        items = list(items)
        if len(items) > 1 and self._client:
            yield from self._on_cluster(items)
        elif self._tick or (len(items) > 1 and self._n_jobs != 1):
            self._threads = self._threads or ThreadPoolExecutor(count_threads(self._n_jobs))
            yield from self._results([self._threads.submit(self._function, x) for x in items])
        else:
            yield from map(self._function, items)

    def close(self) -> None:
        """Wait for the calls under way, and free the threads."""
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def _results(self, futures: list[Any]) -> Iterator[Result]:
        try:
            for future in futures:
                while self._tick and not _ends_soon(future):
                    if self._tick():
                        return
                yield future.result()
        finally:
            for future in futures:
                if not future.done():
                    future.cancel()

    def _on_cluster(self, items: list[Item]) -> Iterator[Result]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        client, finished = self._client, 0
        for _ in range(_RESENDS):
            try:
                self._sent = self._sent or self._send_function()
                futures = [
                    client.submit(_call_remotely, self._sent, _Opaque(item), pure=False)
                    for item in items[finished:]
                ]
                for result in self._results(futures):
                    yield result
                    finished += 1
                return
            except KilledWorker:  # the scheduler has tried this item on several already
                break
            except Exception as error:  # a client with no scheduler raises errors of many kinds
                if client.status != "running":
                    raise CorrvizError(
                        "The connection to the Dask scheduler was lost. Check that it is running, "
                        "and try again."
                    ) from error
                if not isinstance(error, CancelledError | CommClosedError):
                    raise
                self._sent = None  # the workers that held the function have gone
        raise CorrvizError(
            "The Dask cluster keeps losing its workers. Check their logs: they may be running out "
            "of memory."
        )

    def _send_function(self) -> Any:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise CorrvizError(
                "The Dask scheduler has no workers. Start one with `dask worker ADDRESS`."
            ) from None
        _check_versions(self._client)
        return self._client.scatter([_Opaque(self._function)], broadcast=True, hash=False)[0]


def _check_versions(client: Any) -> None:
    """Refuse a cluster on which corrviz is missing or another version, before sending it work."""

    # Being nested, this is sent as code, and so runs where corrviz cannot be imported.
    def installed() -> str | None:
        from hashlib import sha256
        from importlib.util import find_spec
        from pathlib import Path

        spec = find_spec("corrviz")
        if not (spec and spec.origin):
            return None
        # The source itself is compared, since two checkouts can share a version number.
        home = Path(spec.origin).parent
        paths = {path.relative_to(home).parts: path for path in home.rglob("*.py")}
        texts = [paths[key].read_text("utf-8") for key in sorted(paths) if key[0] != "_app"]
        return sha256("".join(texts).encode()).hexdigest()

    ours, found = installed(), {"scheduler": client.run_on_scheduler(installed)}
    answers = client.run(installed, on_error="ignore")  # a worker may be just leaving
    found |= {f"worker at {address}": version for address, version in answers.items()}
    for who, version in found.items():
        if version != ours:
            has = "does not have corrviz" if version is None else "has another version of corrviz"
            raise CorrvizError(
                f"The Dask {who} {has}. Install this machine's version for the scheduler and "
                "every worker, and restart them."
            )


def _ends_soon(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=0.1)
    return bool(future.done())


class _Opaque:
    """Keeps Dask from walking into a value and rebuilding its tuples."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call_remotely(function: _Opaque, item: _Opaque) -> Any:
    # Dask may run a task twice, and the function may change its item.
    return function.value(deepcopy(item.value))


def count_threads(n_jobs: int) -> int:
    """Return how many threads `n_jobs` stands for, as in scikit-learn."""
    if n_jobs > 0:
        return n_jobs
    from joblib import cpu_count  # knows of affinity and container limits

    return max(cpu_count() + 1 + n_jobs, 1)


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import get_worker
    from joblib.parallel import get_active_backend

    with suppress(ValueError):  # raised outside a worker's task
        get_worker()
        return None  # a task that waited for other tasks would hold the thread that they need
    return getattr(get_active_backend()[0], "client", None)


def run_each(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    n_jobs: int,
    tick: Tick | None = None,
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` for each item, in order, computing them side by side."""
    with closing(Workers(function, n_jobs, tick)) as workers:
        yield from workers.map(items)


def map_on_threads(
    function: Callable[..., Result], *arguments: Iterable[Any], n_jobs: int
) -> Generator[Result, None, None]:
    """Do as `map`, on this machine's threads. Closing the generator drops the calls not begun."""
    if n_jobs == 1:
        yield from map(function, *arguments)
        return
    with ThreadPoolExecutor(count_threads(n_jobs)) as threads:
        yield from threads.map(function, *arguments)


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Send the shards, shuffles and folds of the calls inside to the Dask scheduler there."""
    try:
        from distributed import Client
    except ImportError:
        raise CorrvizError(
            "A scheduler needs Dask. Install corrviz with its extra: pip install '.[dask]'."
        ) from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise CorrvizError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Check the address, or start one with `dask scheduler`."
        ) from None
    with client, parallel_config(backend="dask"):
        yield
