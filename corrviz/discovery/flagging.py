"""The search under `capacity`: fit the rules, list them, and try the whole fit on unseen rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.discovery.measure import measure
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.discovery.tall import fitted_rows
from corrviz.encoding import Encoded, Encoder
from corrviz.errors import CorrvizError
from corrviz.formula import Condition, Formula
from corrviz.questions.asking import Study
from corrviz.questions.capacity import Capacity
from corrviz.questions.sampling import Stream
from corrviz.record import Finding
from corrviz.record.gains import Gains
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import in_table_order, without_nots
from corrviz.selection.covering import Covering
from corrviz.selection.pool import Pool

_MOST_CONDITIONS = 4  # of a rule, unless `max_order` says otherwise
_OWN_OUTCOME = 0.1  # the part of a row's risk that is its own outcome; the rest is the model's
_TREES, _TREES_AT_ONCE = 60, 20


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """List the rules, whatever their p-values."""
    picks = []
    for rule in _fit(search, "Choosing the rules"):
        pick = measure(rule.formula, rule.truth, search.question, search.options.score)
        picks.append(replace(pick, log_p=pick.log_p + search.price.of_formula(rule.formula)))
    return Listing(tuple(picks), is_open=search.monitor.stop())


def cross_validate(problem: Problem, monitor: Monitor) -> Gains | None:
    """Choose conditions and rules afresh in each fold, and pool what they flag outside it.

    Returns None for any other question, if there are too few cases, or if it was stopped.
    """
    question = problem.questions[0]
    if not (isinstance(question, Capacity) and question.n_folds):
        return None
    random = np.random.default_rng([problem.options.random_state, Stream.FOLDS])
    folds, flagged = list(question.folds(random)), []
    for number, (fitted, tried) in enumerate(folds, 1):
        stage = f"Cross-validating: fold {number} of {len(folds)}"
        if monitor.tick(stage):
            return None
        try:
            fold = problem.on(problem.take(*fitted), monitor.tick)
        except CorrvizError:  # no column varies on these rows
            flagged.append(np.zeros((0, len(tried.rows)), bool))
            continue
        rules = _fit(ClassSearch(fold, fold.questions[0], None, monitor), stage)
        formulas = [rule.formula for rule in rules]
        flagged.append(_truths(formulas, fold.encoded.encoder, problem.take(*tried)))
    if monitor.stop():
        return None
    most = max(1, *map(len, flagged))
    truths = np.hstack([np.pad(each, ((0, most - len(each)), (0, 0))) for each in flagged])
    rows = np.concatenate([tried.rows for _, tried in folds])
    counts = [tried.counts for _, tried in folds if tried.counts is not None]
    pooled = question.take(rows, counts=np.concatenate(counts) if counts else None)
    return pooled.gains(truths, len(folds))


def with_catches(
    findings: Sequence[Finding], study: Study
) -> tuple[tuple[Finding, ...], Gains | None]:
    """Give each rule the figures of the list down to it, and return those of the whole list.

    The findings of any other question are returned as they are.
    """
    question = study.questions[0]
    if not (isinstance(question, Capacity) and findings):
        return tuple(findings), None
    gains = question.gains(_truths([it.formula for it in findings], findings[0].encoder, study))
    figures = ({f"cumulative_{k}": v for k, v in it._asdict().items()} for it in gains.curve)
    pairs = zip(findings, figures, strict=True)
    return tuple(replace(it, details=it.details | more) for it, more in pairs), gains


def _truths(formulas: Sequence[Formula], encoder: Encoder, study: Study) -> Mask:
    truths = [encoder.truth(it, study.table) for it in formulas]
    return np.array(truths, bool).reshape(len(formulas), len(study.table))


def _fit(search: ClassSearch, stage: str) -> list[Candidate]:
    """Return rules that are within the capacity on the search's rows, in the order to use them."""
    question, options, monitor = search.question, search.options, search.monitor
    assert isinstance(question, Capacity)
    if not question.varies:
        return []

    def stop() -> bool:
        return monitor.tick(stage)

    sample, _ = fitted_rows(search)
    outcome, weight = sample.question.values, sample.question.weight
    weight = weight * (sample.question.n_rows / weight.sum())
    rate = np.average(outcome, weights=weight)
    pool = Pool(sample.encoded, weight * (outcome - rate), weight, options.negates)
    risk = _risk(pool.inputs(), outcome, weight, stop)
    pool.add_sets(weight * (risk - rate))
    most = options.max_order or _MOST_CONDITIONS
    covering = Covering(pool, risk, weight, options.top, most, stop)
    covering.fill(question.capacity)
    monitor.nodes += covering.n_scored
    while True:  # rules that fit a sample of a tall table may hold a little more of all its rows
        rules = [
            Candidate.read(
                _spelt([pool.conditions[at] for at in rule], sample.encoded), search.encoded
            )
            for rule in covering.rules
        ]
        share = question.catches(np.array([it.truth for it in rules]))[-1].support if rules else 0
        if share <= question.capacity * (1 + 1e-9):
            return _in_order(rules, question)
        covering.shrink(question.capacity / share)


def _risk(inputs: Floats, outcome: Floats, weight: Floats, stop: Callable[[], bool]) -> Floats:
    """Return each row's chance of being a case, mostly by a small boosted model.

    Rules that are fitted to the outcomes alone chase the few cases that lie just past a cut.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    # Leaves are held back by a penalty and not by their rows, which may each stand for many.
    model = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_depth=4,
        min_samples_leaf=1,
        l2_regularization=3,
        early_stopping=False,
        warm_start=True,
        random_state=0,
    )
    with threadpool_limits(1, "openmp"):  # so that the sums do not depend on the machine
        for n_trees in range(_TREES_AT_ONCE, _TREES + 1, _TREES_AT_ONCE):
            model.set_params(max_iter=n_trees).fit(inputs, outcome, sample_weight=weight)
            if stop():
                break
        chances: Floats = model.predict_proba(inputs)[:, 1]
    return (1 - _OWN_OUTCOME) * chances + _OWN_OUTCOME * outcome


def _spelt(conditions: list[Condition], encoded: Encoded) -> Formula:
    """Return an AND as it is read, with two thresholds on one column as a range."""
    for low in [it for it in conditions if it.test == ">" and not it.negated]:
        ends = (
            it for it in conditions if (it.column, it.test, it.negated) == (low.column, "<=", 0)
        )
        if (high := next(ends, None)) is not None:
            conditions = [it for it in conditions if it not in (low, high)]
            conditions.append(encoded.span(low.column, low.values[0], high.values[0]))
    return in_table_order(without_nots(Formula("and", conditions), encoded), encoded)


def _in_order(rules: list[Candidate], question: Capacity) -> list[Candidate]:
    """Put next the rule whose further rows have the highest rate; drop those that add no case."""
    free, listed = np.ones(len(question.values), bool), []
    while rules := [it for it in rules if question.values[it.truth & free].any()]:
        further = [question.rows_and_rate(it.truth & free)[::-1] for it in rules]
        listed.append(rules[further.index(max(further))])
        free &= ~listed[-1].truth
    return listed
