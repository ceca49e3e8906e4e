"""Stumps, trees and sparse parities under AdaBoost, on Reyzin's seven properties."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask, unpack
from corrviz.encoding import encode
from corrviz.errors import CorrvizError
from corrviz.studies import ProgressCallback
from corrviz.studies.lab import TEST_ROWS, Experiment, NoisyFunction
from corrviz.tables.samples import SAMPLES, load_sample

LEAVES = 16


class TrainTestSplit(NamedTuple):
    """0/1 inputs and their labels, for training and for testing."""

    train: Mask
    train_labels: Mask
    test: Mask
    test_labels: Mask


class WeakLearnerRun(NamedTuple):
    """One weak learner's run.

    Attributes
    ----------
    errors
        Each round's weighted error.
    train_errors, test_errors
        The error of the vote after each round.
    diversity
        The mean share of rows on which two rounds' hypotheses disagree. It is at most a half,
        since a hypothesis and its negation count as one. NaN with only one round.
    coverage
        The share of the inputs that some hypothesis reads.
    bits
        The base-2 logarithm of the number of hypotheses to choose from; for trees, an upper bound.
    reads
        The mean number of inputs that a hypothesis reads to classify a row.
    seconds
        The time to fit, divided by the rounds.
    """

    name: str
    errors: Floats
    train_errors: Floats
    test_errors: Floats
    diversity: float
    coverage: float
    bits: float
    reads: float
    seconds: float


class _Rounds(NamedTuple):
    errors: Floats
    guesses: Mask  # (rounds, training rows)
    inputs: set[Any]
    reads: float
    hypotheses: int


def function_split(experiment: Experiment) -> TrainTestSplit:
    """Draw noisy training rows and clean test rows of a typed function."""
    target = NoisyFunction(experiment)
    train, test = target.rows(experiment.examples), target.rows(TEST_ROWS)
    return TrainTestSplit(train, target.answer(train), test, target.truth(test))


def sample_split(name: str, seed: int = 0) -> TrainTestSplit:
    """Encode a sample without looking at its target, and keep a third of the rows for testing."""
    sample, table = SAMPLES[name], load_sample(name)
    labels = (table.pop(sample.target) == sample.positive).to_numpy()
    rows = unpack(encode(table).bits, len(table)).T
    test, train = np.split(np.random.default_rng(seed).permutation(len(rows)), [len(rows) // 3])
    return TrainTestSplit(rows[train], labels[train], rows[test], labels[test])


def compare_weak_learners(
    split: TrainTestSplit,
    *,
    n_rounds: int = 100,
    order: int = 3,
    report: ProgressCallback = lambda *_: False,
) -> list[WeakLearnerRun]:
    """Boost stumps, trees of `LEAVES` leaves and parities up to `order` on the same inputs."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    from corrviz.learners import BoostedFormulaClassifier

    if len(np.unique(split.train_labels)) < 2:
        raise CorrvizError(
            "Every example has the same label, so there is nothing to boost. "
            "Draw more examples, or choose another function."
        )
    tree = DecisionTreeClassifier(max_leaf_nodes=LEAVES)
    boosters = {
        "Stumps": BoostedFormulaClassifier(n_rounds=n_rounds, max_order=1),
        f"Trees of {LEAVES} leaves": AdaBoostClassifier(
            tree, n_estimators=n_rounds, random_state=0
        ),
        f"Parities up to {order}": BoostedFormulaClassifier(n_rounds=n_rounds, max_order=order),
    }
    profiles = []
    for done, (name, booster) in enumerate(boosters.items()):
        if report(f"Boosting {name.lower()}", done / len(boosters)):
            break
        is_trees = isinstance(booster, AdaBoostClassifier)
        profiles.append(_profile(name, booster, split, _trees if is_trees else _parities))
    return profiles


def diversity(guesses: Mask) -> float:
    """Return the mean disagreement, up to sign, between pairs of (hypotheses, rows) guesses."""
    if len(guesses) < 2:
        return math.nan
    signs = np.where(guesses, 1.0, -1.0)
    agreement = np.abs(signs @ signs.T)[np.triu_indices(len(signs), 1)] / signs.shape[1]
    return float(1 - agreement.mean()) / 2


def _profile(
    name: str, booster: Any, split: TrainTestSplit, inspect: Callable[[Any, np.ndarray], _Rounds]
) -> WeakLearnerRun:
    train, test = split.train.astype(np.int8), split.test.astype(np.int8)
    start = time.perf_counter()
    booster.fit(train, split.train_labels)
    seconds = time.perf_counter() - start
    rounds = inspect(booster, train)

    def wrong(stages: Iterable[Mask], labels: Mask) -> Floats:
        return np.array([np.mean(guesses != labels) for guesses in stages])

    return WeakLearnerRun(
        name=name,
        errors=rounds.errors,
        train_errors=wrong(booster.staged_predict(train), split.train_labels),
        test_errors=wrong(booster.staged_predict(test), split.test_labels),
        diversity=diversity(rounds.guesses),
        coverage=len(rounds.inputs) / train.shape[1],
        bits=math.log2(rounds.hypotheses),
        reads=rounds.reads,
        seconds=seconds / max(1, len(rounds.errors)),
    )


def _parities(booster: Any, train: np.ndarray) -> _Rounds:
    formulas = [term.formula for term in booster.terms_]
    subsets = sum(math.comb(train.shape[1], order) for order in range(booster.max_order + 1))
    return _Rounds(
        errors=booster.errors_,
        guesses=booster.features_.transform(pd.DataFrame(train).add_prefix("x")).to_numpy(bool).T,
        inputs={column for formula in formulas for column in formula.columns},
        reads=sum(formula.order for formula in formulas) / max(1, len(formulas)),
        hypotheses=2 * subsets,
    )


def _trees(booster: Any, train: np.ndarray) -> _Rounds:
    trees, rows = booster.estimators_, train.astype(np.float32)
    splits = LEAVES - 1
    shapes = math.comb(2 * splits, splits) // LEAVES  # a Catalan number
    return _Rounds(
        errors=booster.estimator_errors_[: len(trees)],
        guesses=np.array([tree.predict(rows) for tree in trees], bool),
        inputs={input for tree in trees for input in tree.tree_.feature if input >= 0},
        reads=float(np.mean([tree.decision_path(rows).nnz / len(rows) - 1 for tree in trees])),
        hypotheses=shapes * train.shape[1] ** splits * 2**LEAVES,
    )
