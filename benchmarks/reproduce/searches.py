"""Drake & Ventura's Tables 1 and 2 and Figure 4: the work of finding the best parities."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.reproduce import markdown, store, tables
from corrviz.encoding import encode
from corrviz.search import search
from corrviz.search.paper import search_paper
from corrviz.search.task import Task
from corrviz.studies import published, scaling

_LAPS = 3
_WANTED = (1, 1000)


def _tasks(folder: Path, name: str) -> dict[int, Task]:
    X, y = tables.load(folder, name)
    nominal = tables.NINE[name].nominal
    bits = encode(X, encoding="paper", nominal=nominal, negation=False, labels=y == 1).bits
    task = Task(bits, 2.0 * y - 1, ("xor",))
    return {top: replace(task, top=top) for top in _WANTED if top <= 2 ** len(bits)}


def _count(folder: Path, name: str) -> store.Record:
    tasks = _tasks(folder, name)
    nodes = {str(top): search_paper(task, budget=None).nodes for top, task in tasks.items()}
    return {"inputs": len(tasks[1].bits), **nodes}


def _time(folder: Path, name: str) -> store.Record:
    tasks = _tasks(folder, name)
    n_inputs = len(tasks[1].bits)
    record: store.Record = {"inputs": n_inputs, "hardware": markdown.hardware()}
    for top, task in tasks.items():
        answers = []
        for label, engine in (("paper", search_paper), ("tuned", search)):
            laps = []
            for _ in range(1 + _LAPS):  # the first loads or compiles the kernels
                started = time.perf_counter()
                outcome = engine(task, budget=None)
                laps.append(time.perf_counter() - started)
            assert outcome.exact
            answers.append([abs(subset.value) for subset in outcome.subsets])
            record[f"{label} {top}"] = min(laps[1:])
        np.testing.assert_allclose(*answers, err_msg=f"The engines disagree on {name}")
    return record | {"transform": scaling.walsh_seconds([n_inputs], {})[n_inputs]}


def nodes(folder: Path, _: Any) -> str:
    """Return the section on Table 1 and Figure 4."""
    for name in tables.NINE:
        store.ensure("nodes", "paper", name, 0, partial(_count, folder, name))
    ours = {name: store.records("nodes", "paper", name)[0] for name in tables.NINE}

    def count(value: int | None) -> str:
        return "" if value is None else f"{value:,}"

    rows = [
        [
            *(theirs.title, theirs.inputs, ours[name]["inputs"]),
            *map(count, (theirs.best_1, ours[name]["1"], theirs.best_1000, ours[name].get("1000"))),
        ]
        for name, theirs in published.TABLE_1.items()
    ]
    fits = []
    for top, exponent in published.FIGURE_4_EXPONENT.items():
        theirs = [
            (t.inputs, t.best_1 if top == 1 else t.best_1000) for t in published.TABLE_1.values()
        ]
        refitted, _ = scaling.fit_growth(*zip(*(p for p in theirs if p[1]), strict=True))
        points = [(r["inputs"], r[str(top)]) for r in ours.values() if str(top) in r]
        power, exponential = scaling.fit_growth(*zip(*points, strict=True))
        figures = (refitted.rate, power.rate, power.r_squared, exponential.r_squared)
        fits.append([f"Best {top:,}", exponent, *(f"{figure:.2f}" for figure in figures)])
    header = ["Table", "Inputs, published", "measured", "Best 1, published", "measured"]
    return "\n\n".join(
        [
            "Nodes that the paper's engine expands to find the best parity and the best 1,000.",
            markdown.table([*header, "Best 1,000, published", "measured"], rows),
            markdown.paragraph(
                """The paper gives only the number of bits for each table. Which columns are
                nominal is inferred from that number. It does not say how categories were
                numbered, how ties between thresholds were broken or how blanks were read, and the
                counts are sensitive to all three. Here categories are numbered in sorted order and
                a condition on a blank is false."""
            ),
            markdown.paragraph(
                """Figure 4 fits nodes against inputs. Each fit here is by least squares on
                logarithms, which does not give the paper's exponents from its own counts either.
                Nine scattered points say little about the shape, as the low R² shows."""
            ),
            markdown.table(
                [
                    *("Parities", "Exponent, published", "From the published counts", "measured"),
                    *("R², power law", "R², exponential"),
                ],
                fits,
            ),
        ]
    )


def speed(folder: Path, _: Any) -> str:
    """Return the section on Table 2."""
    rows = []
    for name, theirs in published.TABLE_2.items():
        store.ensure("speed", "both", name, 0, partial(_time, folder, name))
        ours = store.records("speed", "both", name)[0]
        row = [tables.NINE[name].title]
        for top, printed in zip(_WANTED, theirs, strict=False):
            times = (ours.get(f"{engine} {top}") for engine in ("paper", "tuned"))
            row += [printed or "", *(scaling.duration(t) if t else "" for t in times)]
        estimated = "*" * (ours["inputs"] > scaling.MOST_TIMED_INPUTS)
        rows.append([*row, theirs.walsh_transform, scaling.duration(ours["transform"]) + estimated])
    engines = ["paper's engine", "tuned"]
    header = ["Table", "Best 1, published", *engines, "Best 1,000, published", *engines]
    return "\n\n".join(
        [
            markdown.paragraph(
                f"""Time for the same searches, each run until proven, on one thread. Each is the
                least of {_LAPS} warm runs on {ours["hardware"]}. The benchmark checks that both
                engines return the same coefficients. The published times are from a workstation
                of 2005, so compare our two engines with each other, not with them."""
            ),
            markdown.table([*header, "Transform, published", "measured"], rows),
            markdown.paragraph(
                f"""\\* Extended as n 2^n from a timed transform of {scaling.MOST_TIMED_INPUTS}
                inputs. The paper's three longest are estimates too."""
            ),
        ]
    )
