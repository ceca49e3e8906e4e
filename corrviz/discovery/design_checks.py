"""Signs that a table has a design that was not declared, or lacks the one that was."""

import math
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, unpack
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.text import distinct, quote
from corrviz.discovery.roles import codes_of
from corrviz.encoding import Encoded
from corrviz.encoding.choices import Choice
from corrviz.encoding.fitting import fit_column
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS
from corrviz.questions import Question
from corrviz.questions.plain import ClassRate
from corrviz.questions.survival import Survival
from corrviz.questions.treatment import Treatment

_ID_WORDS = {"id", "uid", "uuid", "guid"}
_OWNERS = "patient|subject|participant|respondent|person|student|customer|client|user|household"
_ID_NAME = re.compile(rf"({_OWNERS})(id|no|nr|num|number|key)?|(cust|account|order|session)id")
_ID_HINT = re.compile(f"id|{_OWNERS}")  # a quick first look, for very wide tables
_FEWEST_NAMED = 12  # values of a column with the name of an id; fewer are plain categories
_FEWEST_UNNAMED = 30
_MOST_REPEATS = 20  # rows to a value, on average, of an id that lacks the name
_ALIKE = 0.8  # the share of the target's variance that lies between its values, at least
_MOST_EXAMINED = 300  # inputs; in a wider table only their names are looked at
_SAMPLE = 2_000  # rows that are enough to rule out most columns
_UNEVEN = 0.01  # the p-value, corrected for all conditions, at which arms look unequal
_GROWS = 0.8  # a column's rank correlation with the duration, at least
_CHUNK = 2**22  # cells unpacked at a time


def repeated_ids(
    table: pd.DataFrame,
    roles: Collection[str],
    excluded: Collection[str],
    chosen: Collection[str],
    question: Question,
) -> list[str]:
    """Return the columns that seem to name who each row is about, several rows to each.

    They have the name of an id, `excluded` or not. Failing that, one input within whose many small
    groups the target hardly varies is taken for one, unless it is the only input. Columns whose
    encoding the analyst has `chosen` never are.
    """
    named, unnamed, skipped = [], {}, {*roles, *chosen}
    inputs = set(map(str, table.columns.tolist())).difference(roles, excluded)
    for at, name in enumerate(map(str, table.columns.tolist())):
        has_name = _is_id_name(name)
        if name in skipped or not (has_name or (name in inputs and len(inputs) <= _MOST_EXAMINED)):
            continue
        column = table.iloc[:, at]
        if column.dtype.kind in "bMmc" or not (has_name or _may_be_id(column)):
            continue
        rows = np.flatnonzero(~values.missing(column))
        codes = codes_of(column.iloc[rows])
        copies = np.ones(len(rows)) if question.counts is None else question.counts[rows]
        n_values = codes.max(initial=-1) + 1
        if n_values > 0.9 * copies.sum():  # an id that does not repeat, which the encoder knows
            continue
        repeats = copies.sum() / max(n_values, 1)
        if has_name and n_values >= _FEWEST_NAMED and _is_whole(column):
            named.append(name)
        elif name in inputs and n_values >= _FEWEST_UNNAMED and 2 <= repeats <= _MOST_REPEATS:
            unnamed[name] = _share_between(column.iloc[rows], codes, question.values[rows], copies)
    best = max(unnamed, key=lambda name: unnamed[name], default="")
    if inputs and inputs.issubset(named):
        raise CorrvizError(Message(note_id(min(inputs)), " There is no other input."))
    return named or ([best] if len(inputs) > 1 and unnamed.get(best, 0) >= _ALIKE else [])


def note_id(name: str) -> Message:
    """Say that a repeated id is left out, and how to search it."""
    said = f"Column {name!r} looks like a repeated id, and is left out. To search it, give it an "
    return Message(said, Mention("encoding"), ".")


def design_warnings(question: Question, encoded: Encoded) -> list[str]:
    """Return what in the inputs speaks against the design that was declared."""
    if isinstance(question, Treatment):
        return _uneven_arms(question, encoded)
    if isinstance(question, Survival):
        return _growing_columns(question, encoded)
    return []


def _is_id_name(name: str) -> bool:
    if not _ID_HINT.search(name.lower()):
        return False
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
    first = column.iloc[:_SAMPLE]
    if not _is_whole(first) or holds_lists(first):
        return False
    n_values = first.nunique() if values.has_own_type(first) else len(distinct(first).texts)
    return n_values >= max(_FEWEST_UNNAMED, len(first) / (2 * _MOST_REPEATS))


def _share_between(column: pd.Series, codes: Ints, target: Floats, copies: Floats) -> float:
    """Return the share of the target's variance that lies between the values of a possible id.

    It is 0 for what is plainly a measurement: tags, ordered labels, and numbers whose neighbours
    have like targets.
    """
    sizes = np.bincount(codes, copies)
    means = np.bincount(codes, copies * target) / sizes
    total = copies @ (target - np.average(target, weights=copies)) ** 2 / (copies.sum() - 1)
    within = copies @ (target - means[codes]) ** 2 / (copies.sum() - len(sizes))
    if not within < (1 - _ALIKE) * total:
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


def _uneven_arms(question: Treatment, encoded: Encoded) -> list[str]:
    """Test the condition that best predicts the arm."""
    rows, treated = np.flatnonzero(np.isin(question.assigned, question.pair)), question.treated
    arm = ClassRate(True, treated * 1.0, question.sample_weight, question.counts, question.groups)
    arm = arm.take(rows)
    amounts = np.array([arm.signal("balanced")[0], arm.weight / arm.weight.sum()]).T
    n_conditions, step = len(encoded.conditions), max(_CHUNK // encoded.n_rows, 1)
    strengths = []
    for first in range(0, n_conditions, step):
        bits = encoded.packed(range(first, min(first + step, n_conditions)))
        excess, share = (unpack(bits, encoded.n_rows)[:, rows] @ amounts).T
        strengths.append(excess**2 / np.maximum(share * (1 - share), 1e-12))
    best = int(np.argmax(np.concatenate(strengths)))
    truth = unpack(encoded.packed([best])[0], encoded.n_rows)[rows]
    if arm.test().log_p(truth) >= math.log(_UNEVEN / n_conditions):
        return []
    measures = arm.measure(truth, "balanced")
    return [
        f"The columns predict the arm: {measures.rate_true:.0%} of the rows with "
        f"{encoded.conditions[best]} have {question.arms[1]}, against {measures.rate_false:.0%} "
        "of the others. Either the treatment was not randomised, and the effects may be biased, "
        "or that column was recorded afterwards, and should be left out."
    ]


def _growing_columns(question: Survival, encoded: Encoded) -> list[str]:
    """Name the numbers and dates that rise or fall in step with the time observed."""
    times = pd.Series(question.times).rank()
    names = []
    for plan in encoded.columns:
        if plan.kind in ("number", "date") and plan.movable:
            ranks = pd.Series(encoded.numbers(plan.name)).rank()
            if times[ranks.notna()].nunique() > 1 and abs(ranks.corr(times)) >= _GROWS:
                names.append(plan.name)
    if not names:
        return []
    return [
        Message(
            f"The time observed all but fixes {quote(names)}. A column that builds up over that "
            "time, such as a total paid, seems to protect from the event. Leave out what was not "
            "known at the start: ",
            Mention("exclude", names),
            ".",
        )
    ]
