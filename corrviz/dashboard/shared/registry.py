"""Keeps workspaces across reloads, and stops and frees those that their visitor has left."""

import threading
import time

from corrviz.dashboard.shared.workspace import Workspace

STOP_AFTER = 120.0  # seconds with no tab open; long enough for a reload or a dropped connection
FREE_AFTER = 1800.0
MAX_LEFT = 8  # tables kept for visitors who have left; the oldest go first
_SWEEP_EVERY = 10.0


class Registry:
    """The workspaces of one server, by id."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workspaces: dict[str, Workspace] = {}
        self._tabs: dict[str, int] = {}
        self._left_at: dict[str, float] = {}
        self._sweeping = False

    def find(self, id: str) -> Workspace | None:
        """Return the workspace with this id, if it is still kept."""
        return self._workspaces.get(id)

    def enter(self, workspace: Workspace) -> None:
        """Note that a tab shows `workspace`."""
        with self._lock:
            self._workspaces[workspace.id] = workspace
            self._tabs[workspace.id] = self._tabs.get(workspace.id, 0) + 1
            self._left_at.pop(workspace.id, None)
            if not self._sweeping:
                self._sweeping = True
                threading.Thread(target=self._keep_sweeping, daemon=True).start()

    def leave(self, id: str) -> None:
        """Note that a tab was closed or lost its connection."""
        with self._lock:
            self._tabs[id] -= 1
            if not self._tabs[id]:
                del self._tabs[id]
                self._left_at[id] = time.monotonic()

    def sweep(self, now: float) -> None:
        """Stop the jobs of workspaces left a while ago, and forget those left long ago."""
        with self._lock:
            tables = 0
            for id, left_at in reversed(list(self._left_at.items())):
                workspace = self._workspaces[id]
                tables += workspace.source is not None
                if now - left_at < STOP_AFTER:
                    continue
                for job in list(workspace.jobs.values()):
                    job.stop()
                if now - left_at >= FREE_AFTER or tables > MAX_LEFT:
                    del self._workspaces[id], self._left_at[id]

    def _keep_sweeping(self) -> None:
        while True:
            time.sleep(_SWEEP_EVERY)
            self.sweep(time.monotonic())


REGISTRY = Registry()
