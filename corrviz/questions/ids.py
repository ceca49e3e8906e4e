"""Recognise a column that says who each row is about, where several rows are about each."""

import re
from itertools import compress, count

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.text import distinct
from corrviz.encoding.choices import Choice
from corrviz.encoding.fitting import fit_column
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS
from corrviz.options.domains import NO_COLUMN
from corrviz.questions.base import Question
from corrviz.questions.roles import DRAWN, Roles, codes_of

_ID_WORDS = {"id", "uid", "uuid", "guid"}
_OWNERS = "patient|subject|participant|respondent|person|student|customer|client|user|household"
_ID_NAME = re.compile(rf"({_OWNERS})(id|no|nr|num|number|key)?|(cust|account|order|session)id")
_ID_HINT = re.compile(f"id|{_OWNERS}")  # a quick first look, for very wide tables
_FEWEST_NAMED = 12  # values of a column with the name of an id; fewer are plain categories
_FEWEST_UNNAMED = 30
_REPEATED = 0.1  # the share of rows whose id an earlier row has, at least
_MOST_REPEATS = 20  # rows to a value, on average, of an id that lacks the name
_ALIKE = 0.8  # the share of the target's variance that lies between its values, at least
_MOST_EXAMINED = 300  # inputs; in a wider table only their names are looked at
_SAMPLE = 2_000  # rows that are enough to rule out most columns


def use_ids(roles: Roles, question: Question) -> Ints | None:
    """Leave out the repeated ids, and return the groups that one gives, unless that is declined.

    Of several, it is the one whose groups add the most to the variance of the target's mean.
    """
    ids, groups, best = _repeated_ids(roles, question), {}, None
    if ids and roles.options.groups is None:
        residuals = question.weight * (question.values - question.overall)
        for name, column in ids.items():  # a row without an id stands alone
            own = len(column) + np.arange(len(column))
            groups[name] = np.where(values.missing(column), own, codes_of(column))
        best = max(ids, key=lambda name: np.linalg.norm(np.bincount(groups[name], residuals)))
        if groups[best].max() < len(residuals):  # or naming the column would leave rows out
            roles.decided["groups"] = best
    roles.left_out += ids
    roles.notes += [_note(name, name == best) for name in ids]
    return None if best is None else groups[best]


def _note(name: str, gives_groups: bool) -> Message:
    use = " The tests take rows that share one as a group. If they are independent, use "
    return Message(
        f"Column {name!r} looks like a repeated id, and is no input.",
        Message(use, Mention("groups", NO_COLUMN), ".") if gives_groups else "",
        *(" To search the column, give it an ", Mention("encoding"), "."),
    )


def _repeated_ids(roles: Roles, question: Question) -> dict[str, pd.Series]:
    """Return the columns that seem to name who each row is about, several rows to each.

    They have the name of an id, even if they are excluded. Failing that, one input within whose
    many small groups the target hardly varies is taken for one, unless it is the only input.
    """
    named, unnamed, alike = {}, {}, _ALIKE
    inputs = set(roles.labels)
    inputs.difference_update(roles.names, roles.options.exclude)
    is_examined = 1 < len(inputs) <= _MOST_EXAMINED
    hinted = compress(count(), map(_ID_HINT.search, map(str.lower, roles.labels)))
    for name, at in roles.others(None if is_examined else hinted):
        has_name = _is_id_name(name)
        if not (has_name or (is_examined and name in inputs)) or name in roles.chosen:
            continue
        column = roles.other(at)
        if column.dtype.kind in "bMmc" or not (has_name or _may_be_id(column)):
            continue
        rows = np.flatnonzero(~values.missing(column))
        codes = codes_of(column.iloc[rows])
        copies = question.copies[rows]
        n_values = codes.max(initial=-1) + 1
        repeats = n_values <= (1 - _REPEATED) * copies.sum()
        if DRAWN in roles.columns and has_name:
            repeats = repeats or _repeats_in_source(codes, roles.column(DRAWN).to_numpy()[rows])
        if not repeats:  # the encoder knows an id that does not
            continue
        if has_name and n_values >= _FEWEST_NAMED and _is_whole(column):
            named[name] = column
        elif name in inputs and is_examined and n_values >= _FEWEST_UNNAMED:
            if not 2 <= copies.sum() / n_values <= _MOST_REPEATS:
                continue
            share = _share_between(column.iloc[rows], codes, question.values[rows], copies)
            if share > alike:
                unnamed, alike = {name: column}, share
    if inputs and inputs.issubset(named):
        raise CorrvizError(Message(_note(min(inputs), False), " There is no other input."))
    return named or unnamed


def _repeats_in_source(codes: Ints, drawn: Floats) -> bool:
    """Tell whether an id repeats among all rows, though it seldom does in a small sample."""
    pairs = (np.bincount(codes, drawn) @ np.bincount(codes, drawn) - drawn @ drawn) / 2
    return bool(pairs > _REPEATED * drawn.sum())


def _is_id_name(name: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return bool(_ID_WORDS & {*words[:1], *words[-1:]} or _ID_NAME.fullmatch("".join(words)))


def _is_whole(column: pd.Series) -> bool:
    """Tell whether a column holds no fractions."""
    if column.dtype.kind != "f":
        return True
    numbers = column.to_numpy(float, na_value=np.nan)
    return bool(np.array_equal(numbers, np.rint(numbers), equal_nan=True))


def _may_be_id(column: pd.Series) -> bool:
    """Rule out quickly what cannot be an id with few rows to each value."""
    if holds_lists(column):
        return False
    first = column.array[:_SAMPLE]
    fewest = max(_FEWEST_UNNAMED, len(first) / (2 * _MOST_REPEATS))
    if isinstance(first.dtype, pd.StringDtype) and len(first.unique()) < fewest:
        return False  # before its cells are tidied, which can only make them fewer
    head = column.iloc[:_SAMPLE]
    n_values = head.nunique() if values.has_own_type(head) else len(distinct(head).texts)
    return _is_whole(head) and n_values >= fewest


def _share_between(column: pd.Series, codes: Ints, target: Floats, copies: Floats) -> float:
    """Return the share of the target's variance that lies between the values of a possible id.

    It is 0 for what is plainly a measurement: tags, ordered labels, and numbers whose neighbours
    have like targets. Only values that repeat count: the far ends of a skewed measurement occur
    once each, and would pass for groups that hold all the variance.
    """
    repeats = np.bincount(codes, copies)[codes] > 1
    column, target, copies = column[repeats], target[repeats], copies[repeats]
    codes = np.unique(codes[repeats], return_inverse=True)[1]
    sizes = np.bincount(codes, copies)
    means = np.bincount(codes, copies * target) / sizes
    total = copies @ (target - np.average(target, weights=copies)) ** 2 / (copies.sum() - 1)
    within = copies @ (target - means[codes]) ** 2 / (copies.sum() - len(sizes))
    if len(sizes) < 2 or not within < (1 - _ALIKE) * total:
        return 0.0
    read = fit_column(str(column.name), column, Choice("auto"), counts=copies)
    if read.kind in ITEM_KINDS or read.reader.order:
        return 0.0
    if read.kind in ("number", "date"):
        points = np.empty(len(sizes))
        points[codes] = read.points
        if np.mean(np.diff(means[np.argsort(points)]) ** 2) < total:  # unrelated ones give twice it
            return 0.0
    return float(1 - within / total)
