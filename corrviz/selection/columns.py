"""The best single condition of one column of the additive model."""

import math

from corrviz.options.search import Options
from corrviz.selection.additive import AdditiveModel, Source
from corrviz.selection.candidate import Candidate
from corrviz.selection.climb import Climb
from corrviz.selection.excess import ResidualTest, residual_gain
from corrviz.selection.judge import Judge
from corrviz.selection.price import Price
from corrviz.selection.thresholds import Thresholds


def best_condition(
    model: AdditiveModel,
    source: Source,
    price: Price,
    cuts: Thresholds,
    options: Options,
    plain: bool = False,
) -> Candidate | None:
    """Return the condition that best sums up a source beside the others.

    With `plain`, it must go the same way when the others are not allowed for.
    """
    fit = model.best_fit
    pull, information = fit.pull_without(fit.contribution(model.positions([source])))
    tests, pulls = [ResidualTest(fit, pull, information)], [pull]
    if plain:
        empty = model.fits[0].regression.empty
        tests, pulls = (
            [*tests, ResidualTest(empty, empty.pull, empty.information)],
            [pull, empty.pull],
        )
    judge = Judge(tests, residual_gain(model, pulls, options.min_support), price, options)
    encoded = model.encoded
    if isinstance(source, str):
        place, plan = encoded.positions[source], encoded.plan(source)
        first = int(encoded.offsets[place, 0])
        indices = range(first, first + len(plan.conditions) - plan.n_rare)
        singles = [Candidate.single(index, encoded) for index in indices]
    else:
        singles = [Candidate.read(source, encoded)]
    estimates = dict(zip(singles, judge.estimates(singles), strict=True))
    ranked = sorted(singles, key=lambda single: -estimates[single])
    # The blanks' own condition cannot be reshaped into one on the values, so both get a start.
    starts = {c.formula.conditions[0].test == "missing": c for c in reversed(ranked)}.values()
    climb = Climb(judge, cuts)
    best = max((climb.settled(start, lambda: False) for start in starts), key=judge.net)
    return best if judge.net(best) > -math.inf else None
