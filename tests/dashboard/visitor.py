"""One user of the dashboard, driven through AppTest."""

import base64
import json
import re
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.tables import read_table

APP = Path(__file__).parents[2] / "app.py"
PATIENCE = 240  # seconds; the first job of a run may wait for a cold compile


def unescaped(markdown):
    """What Markdown escaped by `widgets.plain` reads as."""
    return re.sub(r"\\(.)", r"\1", markdown).replace("\u2060", "")


def _arrays(item):
    """Plotly sends NumPy arrays as base64."""
    if "bdata" not in item:
        return item
    values = np.frombuffer(base64.b64decode(item["bdata"]), item["dtype"])
    shape = [int(size) for size in item.get("shape", "-1").split(",")]
    return values.reshape(shape).tolist()


class Visitor:
    """`at` is the AppTest. Every step fails the test if the page shows a traceback."""

    def __init__(self, downloads, id=None):
        self._downloads = downloads
        self.at = AppTest.from_file(str(APP), default_timeout=PATIENCE)
        if id:
            self.at.query_params["id"] = id
        self.run()

    @property
    def workspace(self):
        return self.at.session_state["workspace"]

    def run(self):
        self.at.run()
        return self._checked()

    def _checked(self):
        for error in self.at.exception:
            raise AssertionError("\n".join([*error.stack_trace, error.message]))
        return self

    def open(self, page):
        self.at.switch_page(f"pages/{page}.py")
        return self.run()

    def load(self, table, target, *, name="table.csv", sample=None, **choices):
        """Skip the Data page: put a DataFrame in the workspace as if uploaded."""
        data = table.to_csv(index=False).encode()
        self.workspace.load(
            LoadedFile(name, data, read_table(data), sample), target=target, **choices
        )
        self.workspace.choices.update(target=target, **choices)  # over any that were remembered
        return self.run()

    def set(self, key, value):
        self.at.get_by_key(key).set_value(value)
        return self.run()

    def click(self, key):
        self.at.button(key=key).click()
        return self.run()

    def finish(self, job):
        """Wait for a background job, then show the page again."""
        assert self.workspace.jobs[job].wait(PATIENCE)
        return self.run()

    def settle(self):
        """Wait for the jobs that pages start by themselves, one of which may lead to another."""
        while True:
            for job in list(self.workspace.jobs.values()):
                assert job.wait(PATIENCE)
            if not self.run().at.get("progress"):
                return self

    def upload(self, key, name, data):
        return self.set(key, (name, data, "application/octet-stream"))

    def search(self, **choices):
        """Set choices of the Search page, press Search, and wait for the end."""
        self.workspace.choices.update(choices)
        return self.open("search").click("search").finish("search")

    @property
    def found(self):
        return self.workspace.jobs["search"].result.found

    def table(self, key):
        """The table whose key, or else whose alt text, starts with `key`."""
        (shown,) = [t for t in self.at.dataframe if (t.key or t.proto.alt).startswith(key)]
        return shown.value

    def edit(self, key, rows):
        """Change cells of the editor whose key starts with `key`."""
        return self._send(key, {"edited_rows": rows, "added_rows": [], "deleted_rows": []})

    def select(self, key, row):
        return self._send(key, {"selection": {"rows": [row], "columns": [], "cells": []}})

    def _send(self, key, value):
        """AppTest cannot operate a table, so send what the browser would."""
        (table,) = [table for table in self.at.dataframe if (table.key or "").startswith(key)]
        states = self.at._tree.get_widget_states()
        states.widgets.add(id=table.proto.id, string_value=json.dumps(value))
        self.at._run(states)
        return self._checked()

    def figure(self, key):
        """The figure shown under `key`, as a dict with plain lists."""
        charts = {chart.proto.id.split("-", 2)[2]: chart for chart in self.at.get("plotly_chart")}
        if key not in charts:  # a moving chart has two layers
            key += f"_{self.at.session_state[f'{key}_frames'][0]}"
        chart = charts[key]
        return json.loads(chart.proto.spec, object_hook=_arrays)

    def download(self, key):
        """What the download button `key` builds when clicked."""
        return self._downloads[self.at.download_button(key=key).id]()

    @property
    def metrics(self):
        return {unescaped(metric.label): unescaped(metric.value) for metric in self.at.metric}

    @property
    def text(self):
        """All the prose on the page, as the user reads it."""
        at = self.at.main
        marked = [*at.markdown, *at.caption, *at.info, *at.success, *at.warning, *at.error]
        literal = [*at.text, *at.code]
        return "\n".join([unescaped(e.value) for e in marked] + [e.value for e in literal])

    @property
    def sent(self):
        """All that the last run sent to the browser, with the page's address."""
        return unescaped("\n".join(map(str, [self.at.query_params, *self.at._last_run_msgs])))
