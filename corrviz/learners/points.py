"""Rounding a logistic model to whole points, with a table from their total to a probability."""

import numpy as np
import pandas as pd
from scipy.special import expit

from corrviz.errors import CorrvizError
from corrviz.learners.scorecard import Scale, Scorecard

_N_UNITS = 400  # tried between the smallest allowed and about twice that


def rounded(card: Scorecard, most: int) -> Scorecard:
    """Return the card in whole points from ``-most`` to `most`, without terms that round to 0.

    A point is worth the amount of log-odds for which rounding moves the training rows' scores
    least, taking the terms as unrelated. The start makes up for what it moves them on average.
    """
    start, weights, shares = card.weights[0], card.weights[1:], card.shares()
    largest = np.abs(weights).max(initial=0) or 1.0
    units = largest / np.linspace(most / 2 + 0.01, most + 0.49, _N_UNITS)
    errors = [shares * (1 - shares) @ (weights - it * np.rint(weights / it)) ** 2 for it in units]
    unit = float(units[np.argmin(np.sum(errors, axis=1))])
    points = np.rint(weights / unit) + 0.0
    start = start + shares @ (weights - unit * points)
    if len(start) == 1:  # the table takes care of the start
        start, scale = np.zeros(1), Scale(unit, float(start[0]))
    else:
        start, scale = np.rint(start / unit) + 0.0, Scale(unit, 0.0)
    kept = points.any(axis=1)
    features = card.features.select(np.array(card.features.names, object)[kept])
    return Scorecard(features, np.vstack([start, points[kept]]), "points", (), shares[kept], scale)


def points_table(card: Scorecard, classes: np.ndarray) -> pd.DataFrame:
    """Return each total that some choice of the terms adds up to, and what it predicts."""
    if card.scale is None or len(classes) > 2:
        raise CorrvizError(
            "Only a model of two classes in whole points has a table. Call to_points() first. "
            "With more classes, the one with the highest total is predicted."
        )
    totals = {int(card.weights[0, 0])}
    for points in card.weights[1:, 0]:
        totals |= {total + int(points) for total in totals}
    listed = np.array(sorted(totals))
    log_odds = card.scale.offset + card.scale.unit * listed
    predicted = classes[(log_odds.round(10) >= 0).astype(int)]
    return pd.DataFrame({"total": listed, "probability": expit(log_odds), "prediction": predicted})
