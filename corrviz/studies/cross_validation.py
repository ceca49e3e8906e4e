"""Repeated stratified cross-validation of corrviz's learners beside the usual models."""

import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import ThreadpoolController

from corrviz.bits import Floats, Ints
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.learners.inputs import require_count
from corrviz.learners.transformer import CorrelationFeatures
from corrviz.search.workers import run_each
from corrviz.studies import ProgressCallback, learner_registry
from corrviz.studies.comparison import WITH_FEATURES, Comparison, Curve, ModelResult
from corrviz.studies.dataset import Dataset
from corrviz.studies.learner_registry import BASELINES, LEARNERS, TAKE_FEATURES
from corrviz.studies.paired import paired_p_value

_THREAD_POOLS = ThreadpoolController()  # once, since it scans every loaded library
_FEATURES = "features"  # the job that finds features once, for all the baselines that use them


@dataclass(frozen=True, kw_only=True)
class ComparisonPlan:
    """What to compare, and on which folds.

    Attributes
    ----------
    learners, baselines
        Names in `learner_registry`. All are tested against the first learner.
    parameters
        Set on each learner that has them.
    features
        Parameters of `CorrelationFeatures`, to try baselines again with its columns added. The
        features are found afresh in each fold, since they look at the target.
    """

    learners: Sequence[str] = ("formula",)
    baselines: Sequence[str] = tuple(BASELINES)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    features: Mapping[str, Any] | None = None
    folds: int = 10
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        for what, known in (("learners", LEARNERS), ("baselines", BASELINES)):
            object.__setattr__(self, what, tuple(dict.fromkeys(getattr(self, what))))
            for name in getattr(self, what):
                if name not in known:
                    raise CorrvizError(
                        Message(Mention(what), f" cannot hold {name!r}. ", suggest(name, known))
                    )
        if not self.learners:
            raise CorrvizError(f"Choose at least one learner: {', '.join(LEARNERS)}.")
        if self.features is not None and not self.featured_baselines:
            raise CorrvizError(
                f"To try the features, choose one of the baselines {', '.join(TAKE_FEATURES)}."
            )
        require_count("folds", self.folds, 2, 1_000)
        require_count("repeats", self.repeats, 1, 1_000)
        require_count("random_state", self.seed, 0, 2**31)

    @property
    def featured_baselines(self) -> list[str]:
        """The baselines that are also tried with features."""
        wanted = () if self.features is None else TAKE_FEATURES
        return [name for name in self.baselines if name in wanted]

    def model(self, name: str, data: Dataset) -> Any:
        """Return one of the learners, unfitted."""
        given = {"random_state": self.seed, **data.options, **self.parameters}
        return learner_registry.learner(name, data.numeric, given)

    def fitted(self, name: str, data: Dataset) -> Any:
        """Return one of the learners fitted on all rows, with the classes as the table has them."""
        return self.model(name, data).fit(data.inputs, data.labels, data.sample_weight)


class _Trial(NamedTuple):
    """One model's predictions for one fold. The rest is known only for corrviz's learners."""

    predicted: np.ndarray
    seconds: float
    orders: list[int] | None = None
    curve: Curve | None = None
    margins: Floats | None = None


class _Fold(NamedTuple):
    test: Ints
    trials: dict[str, _Trial]


def cross_validate(
    data: Dataset,
    plan: ComparisonPlan,
    *,
    n_jobs: int = -1,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Fit and score every model of `plan` on each fold.

    `progress` hears of each fit, and returns True to stop after it.
    """
    for name in plan.learners:
        plan.model(name, data)  # refuses a classifier for a number before any work
    tests, n_folds, notes = _test_rows(data, plan)
    names = [*plan.learners, *plan.baselines, *([_FEATURES] if plan.featured_baselines else [])]
    jobs = [(test, name) for test in tests for name in names]
    folds: list[_Fold] = []
    trials: dict[str, _Trial] = {}
    outputs = run_each(partial(_run, data.for_folds(), plan), jobs, n_jobs=n_jobs)
    # Folds meet unseen categories and classes by design, and each would say so.
    with warnings.catch_warnings(action="ignore"), closing(outputs):
        for done, ((test, name), output) in enumerate(zip(jobs, outputs, strict=True), 1):
            trials |= output
            if name == names[-1]:
                folds.append(_Fold(test, trials))
                trials = {}
            stage = f"Fold {min(len(folds) + 1, len(tests))} of {len(tests)}"
            if progress and progress(stage, done / len(jobs)):
                break
    return Comparison(
        target=data.target,
        numeric=data.numeric,
        n_rows=data.n_cases,
        folds=n_folds,
        repeats=plan.repeats,
        folds_done=len(folds),
        results=_results(data, plan, folds, n_folds) if len(folds) > 1 else {},
        warnings=[*data.warnings, *notes],
    )


def _test_rows(data: Dataset, plan: ComparisonPlan) -> tuple[list[Ints], int, list[str]]:
    """Return every fold's test rows, the folds to a repeat, and notes on having to use fewer."""
    notes = []
    unit, units = ("row", np.arange(len(data.y))) if data.groups is None else ("group", data.groups)
    n_units = int(units.max()) + 1
    if data.numeric:
        most, short = n_units // 2, f"There are only {n_units} {unit}s"
    else:
        counts = np.bincount(np.unique(data.y * n_units + units) // n_units)
        second = np.argsort(counts, kind="stable")[-2]
        most = int(counts[second])
        short = f"Class {data.class_name(second)} has only {most} {unit}{'s' * (most > 1)}"
    if most < 2:
        raise CorrvizError(f"{short}, too few to both learn from and test on. Add more {unit}s.")
    n_folds = min(plan.folds, most)
    if n_folds < plan.folds:
        notes.append(f"{short}, so there are {n_folds} folds instead of {plan.folds}.")
    if not data.numeric and (rare := np.flatnonzero(counts < n_folds)).size:
        listed = ", ".join(map(data.class_name, rare[:5])) + ", ..." * (len(rare) > 5)
        notes.append(f"Some classes have fewer {unit}s than there are folds ({listed}).")
    seeds = range(plan.seed, plan.seed + plan.repeats)
    return [test for seed in seeds for test in _deal(data, n_folds, seed)], n_folds, notes


def _deal(data: Dataset, n_folds: int, seed: int) -> list[Ints]:
    """Share the rows among the folds, with each class spread evenly and each group kept whole."""
    if data.groups is None:
        splitter = (KFold if data.numeric else StratifiedKFold)(
            n_folds, shuffle=True, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):
            return [test for _, test in splitter.split(data.y, data.y)]
    # scikit-learn's StratifiedGroupKFold takes minutes over many groups. Here they are sorted by
    # the rarest class that each holds, and dealt round.
    rarest = np.full(data.groups.max() + 1, np.inf)
    if not data.numeric:
        np.minimum.at(rarest, data.groups, np.argsort(np.argsort(np.bincount(data.y)))[data.y])
    order = np.random.default_rng(seed).permutation(len(rarest))
    folds = np.argsort(order[np.argsort(rarest[order], kind="stable")]) % n_folds
    return [np.flatnonzero(folds[data.groups] == fold) for fold in range(n_folds)]


def _run(data: Dataset, plan: ComparisonPlan, job: tuple[Ints, str]) -> dict[str, _Trial]:
    test_rows, name = job
    train = data.take(np.setdiff1d(np.arange(len(data.y)), test_rows))
    test = data.take(test_rows)
    if name in LEARNERS:
        return {name: _try_learner(plan.model(name, data), train, test)}
    started = time.perf_counter()
    encoding = data.options.get("encoding", "auto")
    numbers = learner_registry.preparation(train.inputs, encoding).fit(train.inputs)
    steps = [numbers]
    if name == _FEATURES:
        finder = learner_registry.configured(
            CorrelationFeatures(target_type="numeric" if data.numeric else "classes"),
            {"random_state": plan.seed, **data.options, **(plan.features or {})},
        )
        steps.append(finder.fit(train.inputs, train.y, train.sample_weight))
    known, new = (np.hstack([step.transform(d.inputs) for step in steps]) for d in (train, test))
    shared = time.perf_counter() - started
    trials = {}
    for baseline in plan.featured_baselines if name == _FEATURES else [name]:
        started = time.perf_counter()
        # The folds already fill the cores.
        with _THREAD_POOLS.limit(limits=1, user_api="openmp"):
            model = learner_registry.baseline(baseline, data.numeric, plan.seed)
            matrix = learner_registry.training_matrix(baseline, known)
            model.fit(matrix, train.y, sample_weight=train.sample_weight)
            seconds = shared + time.perf_counter() - started
            trials[baseline + WITH_FEATURES * (name == _FEATURES)] = _Trial(
                model.predict(new), seconds
            )
    return trials


def _try_learner(model: Any, train: Dataset, test: Dataset) -> _Trial:
    started = time.perf_counter()
    model.fit(train.inputs, train.y, train.sample_weight)
    seconds = time.perf_counter() - started
    scores = []
    for predicted in model.staged_predict(test.inputs):
        scores.append(test.score(predicted))
    return _Trial(
        predicted,
        seconds,
        [term.formula.order for term in model.terms_],
        Curve(model.stage_sizes_, scores),
        None if train.numeric else model.margins(test.inputs, test.y),
    )


def _results(
    data: Dataset, plan: ComparisonPlan, folds: list[_Fold], per_repeat: int
) -> dict[str, ModelResult]:
    results = {name: _result(data, name, folds, per_repeat) for name in folds[0].trials}
    rows = np.concatenate([fold.test for fold in folds])
    units = rows if data.groups is None else data.groups[rows]

    def by_unit(name: str) -> Floats:
        # A row's or a group's results in all repeats form one pair, which adds no false certainty.
        predicted = np.concatenate([fold.trials[name].predicted for fold in folds])
        return np.bincount(units, data.take_target(rows).credits(predicted)).astype(float)

    for name, result in list(results.items())[1:]:
        against = (
            name.removesuffix(WITH_FEATURES) if name.endswith(WITH_FEATURES) else plan.learners[0]
        )
        results[name] = replace(
            result,
            against=against,
            difference=result.score - results[against].score,
            p_value=paired_p_value(by_unit(name) - by_unit(against), seed=plan.seed),
        )
    return results


def _result(data: Dataset, name: str, folds: list[_Fold], per_repeat: int) -> ModelResult:
    trials = [fold.trials[name] for fold in folds]
    scores = [data.take_target(f.test).score(f.trials[name].predicted) for f in folds]
    tested = data.take_target(np.concatenate([fold.test for fold in folds]))
    result = ModelResult(
        name,
        learner_registry.title(name, data.numeric),
        score=float(np.mean(scores)),
        error=float(np.std(scores, ddof=1) / np.sqrt(min(per_repeat, len(folds)))),
        balanced=tested.balanced(np.concatenate([trial.predicted for trial in trials])),
        seconds=float(np.mean([trial.seconds for trial in trials])),
    )
    if name not in LEARNERS:
        return result
    margins = [trial.margins for trial in trials[:per_repeat] if trial.margins is not None]
    return replace(
        result,
        terms=float(np.mean([len(trial.orders or ()) for trial in trials])),
        conditions=float(np.mean([sum(trial.orders or ()) for trial in trials])),
        curve=_mean_curve([trial.curve for trial in trials if trial.curve]),
        margins=np.concatenate(margins) if margins else None,
    )


def _mean_curve(curves: list[Curve]) -> Curve:
    """Average the folds; one whose model has no stage of a size counts with the last before."""
    least = max(curve.sizes[0] for curve in curves)
    sizes = sorted({size for curve in curves for size in curve.sizes if size >= least})
    scores = [np.take(c.scores, np.searchsorted(c.sizes, sizes, side="right") - 1) for c in curves]
    return Curve(sizes, np.mean(scores, axis=0).tolist())
