"""The lesson's small experiments. They read no user's table, so a class shares their results."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrviz.api import Discovery, discover
from corrviz.bits import pack
from corrviz.formula import TYPES, Formula
from corrviz.fourier import parse_function
from corrviz.fourier.transform import digits
from corrviz.search.task import Task
from corrviz.studies.scaling import Measurement, measure_inputs, sample_task
from corrviz.tables.samples import SAMPLES, load_sample

COIN_TOSSES = "coins"  # in place of a sample's name: a table with no pattern at all
_COIN_ROWS, _COIN_INPUTS = 100, 16
_BUDGET = 5e9  # about a second
_AS_PUBLISHED: dict[str, Any] = {"engine": "paper", "score": "coefficient", "top": 1}
_remembered = lru_cache(maxsize=32)


class TestedModel(NamedTuple):
    """A fitted model, its accuracy on `n_tested` unseen rows, and that of the commoner class."""

    model: Any
    accuracy: float
    baseline: float
    n_tested: int


@_remembered
def parity_search(text: str) -> Discovery:
    """Return the paper's search of a function's truth table for its largest coefficient."""
    function = parse_function(text)
    rows = digits(np.arange(2**function.n_inputs), function.n_inputs)
    table = pd.DataFrame(rows, columns=list(function.names)).assign(**{"f(x)": function(rows)})
    return discover(table, "f(x)", types=["xor"], **_AS_PUBLISHED)


@_remembered
def best_of_each_type(name: str) -> dict[str, tuple[Formula, float]]:
    """Return a sample's best OR, AND and XOR, each with the share of rows that it calls right."""
    sample, table = SAMPLES[name], load_sample(name)
    options: dict[str, Any] = _AS_PUBLISHED | {
        "encoding": "paper",
        "positive": sample.positive,
        "nominal": sample.nominal,
    }
    best = {t: discover(table, sample.target, types=[t], **options) for t in TYPES}
    return {type: (found[0].formula, (1 + abs(found[0].score)) / 2) for type, found in best.items()}


@_remembered
def node_counts(name: str) -> list[Measurement]:
    """Return the search for the best parity of ever more of a sample's inputs."""
    random = np.random.default_rng(0)
    if name == COIN_TOSSES:
        bits = pack(random.integers(2, size=(_COIN_INPUTS, _COIN_ROWS), dtype=bool))
        task = Task(bits, random.choice([-1.0, 1.0], _COIN_ROWS), ("xor",))
    else:
        task = sample_task(name)
    return list(measure_inputs(task, random.permutation(len(task.bits)), _BUDGET))


@_remembered
def tested_model(name: str, max_terms: int) -> TestedModel:
    """Fit a model to two thirds of a sample, and test it on every third row."""
    from corrviz.learners import FormulaClassifier

    X = load_sample(name)
    y, is_test = X.pop(SAMPLES[name].target), np.arange(len(X)) % 3 == 0
    model = FormulaClassifier(max_terms=max_terms, max_order=2).fit(X[~is_test], y[~is_test])
    baseline = float(np.mean(y[is_test] == y[~is_test].mode()[0]))
    return TestedModel(model, model.score(X[is_test], y[is_test]), baseline, int(is_test.sum()))
