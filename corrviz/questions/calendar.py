"""Take rows that share a day as a group, so that one stormy day is no pattern."""

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.encoding.choices import Choice
from corrviz.encoding.derived import FEWEST_DAYS, days_of
from corrviz.encoding.fitting import fit_column
from corrviz.errors import Mention, Message
from corrviz.options.domains import NO_COLUMN
from corrviz.questions.base import Question
from corrviz.questions.roles import Roles

# In standard errors. It is low: groups cost little, while days that differ unseen are false alarms.
_DAYS_DIFFER = 1.5
_TRIAL = 20  # filled cells that show whether a text column may hold dates


def group_by_day(roles: Roles, questions: list[Question], groups: Ints | None) -> Ints | None:
    """Return each row's day, if the days of some input differ beyond chance; else `groups`."""
    if groups is None and roles.options.groups is not None:  # the user has declined groups
        return groups
    texts = [at for at, dtype in enumerate(roles.table.dtypes.tolist()) if dtype.kind in "MOU"]
    excluded = set(roles.options.exclude)
    days = {
        name: codes
        for name, at in roles.others(texts)
        if name not in excluded and (codes := _days(roles, name, at)) is not None
    }
    excess = {name: max(_excess(it, codes) for it in questions) for name, codes in days.items()}
    if not excess or excess[name := max(excess, key=excess.__getitem__)] < _DAYS_DIFFER:
        return groups
    if groups is None:
        remark = f"The days of {name!r} differ, so the tests take rows that share one as a group. "
        roles.notes.append(
            Message(remark, "If they are independent, use ", Mention("groups", NO_COLUMN), ".")
        )
        return days[name]
    if excess[name] > 2 * _DAYS_DIFFER:
        roles.warnings.append(
            f"The days of {name!r} differ, but the tests already take other groups. A finding on "
            "its dates, weekdays or months may be the work of a few days."
        )
    return groups


def _days(roles: Roles, name: str, at: int) -> Ints | None:
    """Return a number for each row's day, if an input has many dates that several rows share."""
    column = roles.other(at)
    first = column.array[0]
    if isinstance(first, str) and not values.may_hold_date(first):
        return None
    if values.kind_of(column.head(50 * _TRIAL).dropna().head(_TRIAL)) != "date":
        return None
    if (read := fit_column(name, column, Choice("auto"))).kind != "date":
        return None
    codes, days = pd.factorize(days_of(read))
    if not FEWEST_DAYS <= len(days) < np.count_nonzero(codes >= 0):
        return None
    return np.where(codes < 0, len(days) + np.arange(len(codes)), codes)  # a blank stands alone


def _excess(question: Question, days: Ints) -> float:
    """Return how much alike the rows of a day are, in standard errors of what chance gives."""
    copies = question.copies
    residuals: Floats = question.weight / copies * (question.values - question.overall)
    residuals /= np.abs(residuals).max() or 1
    sums, squares, fourths = (np.bincount(days, copies * residuals**k) for k in (1, 2, 4))
    # Over the pairs of rows that share a day: their products, and the variance of that sum.
    return float((sums**2 - squares).sum() / np.sqrt(2 * (squares**2 - fourths).sum() + 1e-300))
