"""A visit to the dashboard of any version of corrviz, with the table in a file.

``python dashboard_job.py FILE`` prints each step's CPU seconds and the edits' result as JSON.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

import corrviz

EDITS = ({"Encoding": "Leave out"}, {"Kind": "Category"}, {"Missing codes": "1"})


def _editor(app: AppTest) -> Any:
    return next(it for it in app.dataframe if (it.key or "").startswith("encoding_rows"))


def _edit(app: AppTest, row: int, cells: dict[str, str]) -> None:
    """AppTest cannot operate a table, so this sends what the browser would."""
    states = app._tree.get_widget_states()
    edit = {"edited_rows": {row: cells}, "added_rows": [], "deleted_rows": []}
    states.widgets.add(id=_editor(app).proto.id, string_value=json.dumps(edit))
    app._run(states)


def visit(file: str) -> dict[str, Any]:
    """Load the file, make three edits on the Encoding page, and run each page again."""
    try:
        from corrviz.dashboard import launch

        launch.current = launch.Launch(file)
    except ImportError:  # an earlier version
        os.environ["CORRVIZ_APP_FILE"] = file
    PagesManager.is_pages_directory_enabled = False  # as on a server
    app = AppTest.from_file(str(Path(corrviz.__file__).parents[1] / "app.py"), default_timeout=3600)

    def seconds(step: Callable[[], object]) -> float:
        started = time.process_time()
        step()
        assert not app.exception and not app.error
        return time.process_time() - started

    taken = {"Load the file": seconds(app.run), "Data page, again": seconds(app.run)}
    app.switch_page("pages/encoding.py").run()
    taken["Encoding page, again"] = seconds(app.run)
    before = {metric.label: metric.value for metric in app.metric}
    taken["An edit, the slowest of three"] = max(
        seconds(partial(_edit, app, row, cells)) for row, cells in enumerate(EDITS)
    )
    after = {metric.label: metric.value for metric in app.metric}
    assert after != before
    shown = _editor(app).value.head(len(EDITS))[["Column", "Kind", "Conditions"]]
    app.switch_page("pages/search.py").run()
    taken["Search page, again"] = seconds(app.run)
    return {"seconds": taken, "answer": [after["Conditions"], shown.values.tolist()]}


if __name__ == "__main__":
    print(json.dumps({"from": corrviz.__file__, "figures": visit(sys.argv[1])}))
