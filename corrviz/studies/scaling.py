"""How the work of the paper's search grows: with inputs (Figure 4), rows and formulas wanted."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrviz.bits import Floats, Ints, pack, unpack
from corrviz.discovery.problem import Problem, prepare
from corrviz.formula import FormulaType
from corrviz.fourier import walsh_transform
from corrviz.options.search import Options
from corrviz.search.paper import search_paper
from corrviz.search.task import Task
from corrviz.studies import ProgressCallback, Stopped
from corrviz.studies.dense import dense_bits
from corrviz.studies.published import TABLE_1
from corrviz.tables.samples import SAMPLES, load_sample

MOST_TIMED_INPUTS = 22  # a longer transform is estimated from this one
_SAMPLE_BUDGET = 5e10
_INPUTS = (*range(2, 24, 2), 24, 28, 32, 40, 48, 64, 96, 128, 256, 512)
_WANTED = (1, 3, 10, 30, 100, 300, 1000)


class Measurement(NamedTuple):
    """One search. If not `finished`, its nodes and seconds are lower bounds."""

    inputs: int
    rows: int
    wanted: int
    nodes: int
    seconds: float
    finished: bool
    work: int = 0


class GrowthCurve(NamedTuple):
    """``scale * inputs**rate`` if `power`, else ``scale * rate**inputs``."""

    power: bool
    scale: float
    rate: float
    r_squared: float

    def __call__(self, inputs: Floats) -> Floats:
        return self.scale * (inputs**self.rate if self.power else self.rate**inputs)


@dataclass
class SampleScaling:
    """The paper's Tables 1 and 2, measured: runs by formulas wanted and then by sample."""

    runs: dict[int, dict[str, Measurement]] = field(default_factory=lambda: {1: {}, 1000: {}})
    walsh: dict[int, float] = field(default_factory=dict)  # seconds by number of inputs


@dataclass
class TableScaling:
    """Three sweeps over one table."""

    by_inputs: list[Measurement] = field(default_factory=list)
    by_rows: list[Measurement] = field(default_factory=list)
    by_wanted: list[Measurement] = field(default_factory=list)
    walsh: dict[int, float] = field(default_factory=dict)


def fit_growth(inputs: ArrayLike, nodes: ArrayLike) -> tuple[GrowthCurve, GrowthCurve]:
    """Fit a power law and an exponential, by least squares on the logarithm of `nodes`.

    >>> power, exponential = fit_growth([2, 4, 8], [12, 48, 192])
    >>> round(power.rate, 6), power.r_squared > exponential.r_squared
    (2.0, True)
    """
    sizes, logs = np.asarray(inputs, float), np.log(np.asarray(nodes, float))

    def fit(power: bool) -> GrowthCurve:
        x = np.log(sizes) if power else sizes
        slope, intercept = np.polyfit(x, logs, 1).tolist()
        residual = np.var(logs - slope * x)
        r_squared = float(1 - residual / np.var(logs)) if np.ptp(logs) else 1.0
        return GrowthCurve(
            power, math.exp(intercept), slope if power else math.exp(slope), r_squared
        )

    return fit(True), fit(False)


def fit_runs(runs: Sequence[Measurement]) -> tuple[GrowthCurve, GrowthCurve] | None:
    """Return `fit_growth` of the finished runs, if they have three or more numbers of inputs."""
    usable = [run for run in runs if run.finished and run.nodes]
    if len({run.inputs for run in usable}) < 3:
        return None
    return fit_growth([run.inputs for run in usable], [run.nodes for run in usable])


def table_task(problem: Problem, types: tuple[FormulaType, ...]) -> Task:
    """Return the search for a table's best formula: by the paper's Eq. 4, for its first class."""
    question = problem.questions[0]
    weights, _ = question.signal("balanced" if question.numeric else "coefficient")
    return Task(dense_bits(problem.encoded), weights, types)


def sample_task(name: str, types: tuple[FormulaType, ...] = ("xor",)) -> Task:
    """Return the same for a sample, encoded as in the paper."""
    sample = SAMPLES[name]
    options = Options(
        engine="paper", encoding="paper", positive=sample.positive, nominal=sample.nominal
    )
    return table_task(prepare(load_sample(name), sample.target, options), types)


def measure_samples(
    report: ProgressCallback, names: Sequence[str] = tuple(TABLE_1)
) -> SampleScaling:
    """Find the best parity and the best 1,000 on the paper's tables. A stop keeps what is done."""
    result = SampleScaling()
    with suppress(Stopped):
        for done, name in enumerate(names):
            task = sample_task(name)
            result.walsh |= walsh_seconds([len(task.bits)], result.walsh)
            for wanted, runs in result.runs.items():
                if wanted <= 2 ** len(task.bits):
                    step = (f"{TABLE_1[name].title}: the best {wanted:,}", done / len(names))
                    runs[name] = _measure(replace(task, top=wanted), _SAMPLE_BUDGET, report, step)
    return result


def measure_table(
    task: Task, report: ProgressCallback, *, budget: float, seed: int = 0
) -> TableScaling:
    """Search ever more of a task's conditions, then of its rows, then for ever more formulas.

    Conditions and rows are added in a seeded random order. A sweep ends where a search outgrows
    `budget`, and the last two sweeps use the most conditions that took under a tenth of it.
    """
    generator = np.random.default_rng(seed)
    result, n_rows = TableScaling(), len(task.weights)
    order = generator.permutation(len(task.bits))
    with suppress(Stopped):
        for run in measure_inputs(task, order, budget, lambda text, done: report(text, done / 3)):
            result.by_inputs.append(run)
            result.walsh |= walsh_seconds([run.inputs], result.walsh)
        easy = [run.inputs for run in result.by_inputs if run.work <= budget / 10]
        base = _narrowed(task, order[: max(easy, default=result.by_inputs[0].inputs)])
        for done, part in enumerate(_fewer_rows(base, generator)):
            step = (f"Searching {len(part.weights):,} of {n_rows:,} rows", (1 + done / 7) / 3)
            result.by_rows.append(_measure(part, budget, report, step))
        for done, wanted in enumerate(_WANTED):
            if wanted > len(base.types) * 2 ** len(base.bits):
                break
            step = (f"Searching for the best {wanted:,}", (2 + done / len(_WANTED)) / 3)
            result.by_wanted.append(_measure(replace(base, top=wanted), budget, report, step))
            if not result.by_wanted[-1].finished:
                break
    return result


def measure_inputs(
    task: Task, order: Ints, budget: float, report: ProgressCallback = lambda *_: False
) -> Iterator[Measurement]:
    """Search ever more of a task's conditions, added in `order`, until one outgrows `budget`."""
    sizes = [size for size in _INPUTS if size < len(order)] + [len(order)]
    for done, size in enumerate(sizes):
        step = (f"Searching {size:,} conditions", done / len(sizes))
        yield (run := _measure(_narrowed(task, order[:size]), budget, report, step))
        if not run.finished:
            return


def walsh_seconds(sizes: Sequence[int], known: dict[int, float]) -> dict[int, float]:
    """Time the fast Walsh transform; past `MOST_TIMED_INPUTS`, extend it as n 2^n."""
    seconds = dict(known)
    for size in sizes:
        timed = min(size, MOST_TIMED_INPUTS)
        if timed not in seconds:
            values = np.random.default_rng(0).random(2**timed)
            laps = []
            for _ in range(2):
                start = time.perf_counter()
                walsh_transform(values)
                laps.append(time.perf_counter() - start)
            seconds[timed] = min(laps)
        seconds[size] = seconds[timed] * size / timed * 2.0 ** min(size - timed, 1000)
    return {size: seconds[size] for size in sorted(seconds)}


def duration(seconds: float) -> str:
    """Return a time in the unit that suits it.

    >>> duration(0.0123), duration(7200), duration(1e12)
    ('12 ms', '2 h', '3.2e+04 years')
    """
    units = (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))
    name, size = next((unit for unit in units if seconds >= unit[1]), ("ms", 1e-3))
    amount = seconds / size
    return f"{amount:.0f} {name}" if 10 <= amount < 1e4 else f"{amount:.2g} {name}"


def _narrowed(task: Task, conditions: Ints) -> Task:
    # A subset keeps the table's order, so the whole gives the same count as any other search.
    return replace(task, bits=task.bits[np.sort(conditions)], top=1)


def _fewer_rows(task: Task, generator: np.random.Generator) -> Iterator[Task]:
    n_rows = len(task.weights)
    order, truth = generator.permutation(n_rows), unpack(task.bits, n_rows)
    for size in np.unique(np.geomspace(min(n_rows, max(10, n_rows / 64)), n_rows, 7).round()):
        rows = order[: int(size)]
        yield replace(
            task, bits=pack(truth[:, rows]), weights=task.weights[rows], sample_weight=None
        )


def _measure(
    task: Task, budget: float, report: ProgressCallback, step: tuple[str, float]
) -> Measurement:
    if report(*step):
        raise Stopped
    start = time.perf_counter()
    outcome = search_paper(task, budget=budget, watch=lambda _: report(*step))
    seconds = time.perf_counter() - start
    if outcome.stopped == "caller":
        raise Stopped
    shape = len(task.bits), len(task.weights), task.top
    return Measurement(*shape, outcome.nodes, seconds, outcome.exact, outcome.work)
