"""What recording a trace adds to a default search."""

import time
import warnings
from unittest.mock import patch

import corrviz
from benchmarks.speed.timing import duration, header, row, times
from corrviz.discovery.tracing import Recorder
from corrviz.tables.samples import SAMPLES


def recording(rounds: int = 3) -> None:
    """Print the least CPU time of a search with and without its trace. They take turns."""
    header("Sample", "Without", "With", "Ratio")
    for name in ("spect", "telco_churn", "diagnoses"):
        table, taken, findings = corrviz.load_sample(name), {False: [], True: []}, {}
        for is_traced in [False, True] * rounds:
            room = Recorder.room if is_traced else lambda *_: 0
            with patch.object(Recorder, "room", room), warnings.catch_warnings(action="ignore"):
                started = time.process_time()
                findings[is_traced] = corrviz.discover(table, SAMPLES[name].target).findings
                taken[is_traced].append(time.process_time() - started)
        assert [it.formula for it in findings[False]] == [it.formula for it in findings[True]]
        plain, traced = min(taken[False]), min(taken[True])
        row(name, duration(plain), duration(traced), times(traced / plain))
