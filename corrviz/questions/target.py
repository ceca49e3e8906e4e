"""From the target column to what is searched for: one or more classes, or numbers."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln

from corrviz.bits import Floats, Mask
from corrviz.cells.text import quote, spell
from corrviz.encoding.recognition import count_apart
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message
from corrviz.limits import MAX_CLASSES
from corrviz.questions.base import Question
from corrviz.questions.labels import Labels
from corrviz.questions.plain import ClassRate, Mean
from corrviz.questions.roles import Roles
from corrviz.statistics.multiplicity import ALPHA
from corrviz.views.wording import counted

_LARGEST = 1e250  # of a numeric target, so that its weighted sums stay finite
_FAR = 1.5  # times the largest other value, beyond which a code sways the means
_STRAYS = 0.1  # the largest share of the rows that stray labels can make up


def classes(column: pd.Series, counts: Floats | None = None) -> pd.Series:
    """Return how many rows have each value, in sorted order. Each cell may stand for `counts`."""
    target = Labels.read(column)
    sizes = target.sizes(counts).round().astype(np.int64)
    return pd.Series(sizes, index=pd.Index(target.labels, dtype=object))


def default_positive(column: pd.Series, counts: Floats | None = None) -> Any:
    """Return the class that is searched for unless another is named; None if there are not two."""
    target = Labels.read(column)
    return target.labels[_usual_class(target, counts)] if len(target) == 2 else None


def read_target(roles: Roles, counts: Floats) -> Labels:
    """Read the target on the usable rows, less those of stray classes; `counts` is of all rows."""
    target = Labels.read(roles.column("target"))
    name, sizes = target.name, target.sizes(counts[roles.usable])
    is_named = roles.options.positive is not None
    if target.kind == "number" and name not in roles.chosen:
        if not is_named:
            _ask_about_codes(target, sizes)
        roles.doubt_codes(target.cells)
    if is_named or (target.kind == "number" and name not in roles.options.nominal):
        return target
    if not (n := int(sizes @ (is_stray := _are_strays(sizes)))):
        return target
    strays = [spell(target.labels[code]) for code in np.flatnonzero(is_stray)]
    roles.warnings.append(
        f"The target {name!r} has {quote(strays, 8)} in only {counted(n, 'row')}, too few "
        f"for any finding, so {'they are' if n > 1 else 'it is'} left out."
    )
    codes = dict(roles.options.missing_codes or {})
    roles.decided["missing_codes"] = codes | {name: (*codes.get(name, ()), *strays)}
    roles.drop(is_stray[target.codes])
    return Labels.read(roles.column("target"))  # without them, it may be just yes and no


def _are_strays(sizes: Floats) -> Mask:
    """Tell which classes are too small for any finding to be significant.

    None is, unless two classes, and nearly all the rows, would be left.
    """
    # A formula that picks out just its rows, paying the least that any search charges.
    log_ways = -betaln(sizes + 1, sizes.sum() - sizes + 1) - np.log(sizes.sum() + 1)
    is_stray: Mask = (sizes == 1) | (log_ways < np.log(4 * len(sizes) / ALPHA))
    is_stray &= np.count_nonzero(~is_stray) > 1 and sizes @ is_stray <= _STRAYS * sizes.sum()
    return is_stray


def _ask_about_codes(target: Labels, sizes: Floats) -> None:
    """Ask what is meant by numbers that look like codes: taken as amounts, they sway every mean."""
    levels = np.array(target.keys, float)
    n_low, n_high = count_apart(levels, sizes)
    if n_high and levels[-n_high] < _FAR * levels[-n_high - 1]:  # 99 after 90 may top a scale
        n_high = 0
    codes = [*levels[:n_low], *levels[len(levels) - n_high :]] or _beside_a_pair(levels, sizes)
    if not codes or not np.isfinite(levels).all():
        return
    name, listed = target.name, " and ".join(map(spell, codes))
    plain = [int(code) if code.is_integer() else float(code) for code in codes]
    answers = {
        "a missing value": Mention("missing_codes", {name: plain}),
        "a real amount": Mention("encoding", {name: "number"}),
    }
    if len(target) <= len(codes) + 5:  # few enough to be classes
        answers["a class of its own"] = Mention("nominal", [name])
    n_rows = int(sizes[np.isin(levels, codes)].sum())
    raise AmbiguityError(
        f"The target {name!r} has {listed} in {counted(n_rows, 'row')}, apart from "
        "its other values. What does that stand for?",
        answers,
    )


def _beside_a_pair(levels: Floats, sizes: Floats) -> list[float]:
    """Return up to three odd values among the 0s and 1s, or the 1s and 2s, of nearly all rows.

    A few 2s or 3s among 0s and 1s are not odd: that is a count.
    """
    for low in (0, 1):
        paired = np.isin(levels, (low, low + 1))
        odd = levels[~paired]
        are_few = len(odd) <= 3 and sizes[~paired].sum() <= _STRAYS * sizes.sum()
        if paired.sum() == 2 and are_few and ((odd < 0) | (odd > 5)).all():
            return list(odd)
    return []


def plain_questions(
    target: Labels, positive: Any, nominal: bool, weight: Floats | None, counts: Floats | None
) -> list[Question]:
    """Return the plain questions about a target without missing cells."""
    name = target.name
    if len(target) < 2:
        raise CorrvizError(
            f"The target {name!r} has only one value, {target.labels[0]!r}, so nothing can "
            "correlate with it. Choose a target that varies."
        )
    if positive is not None:
        chosen = [target.find(positive, "target")]
    elif len(target) == 2:
        chosen = [_usual_class(target, weight)]
    elif target.kind == "number" and not nominal:
        numbers = np.array(target.keys, float)[target.codes]
        if not np.isfinite(numbers).all():
            raise CorrvizError(f"The target {name!r} holds infinity. Blank or replace those cells.")
        if (largest := np.abs(numbers).max()) > _LARGEST:
            raise CorrvizError(
                f"The target {name!r} reaches {largest:.3g}, which is too large to add up. Blank "
                "such cells, or divide the column by a power of ten."
            )
        return [Mean(None, numbers, weight, counts, target=name)]
    elif len(target) > MAX_CLASSES:
        fault = f"The target {name!r} has {len(target):,} classes, and the limit is {MAX_CLASSES}. "
        remedy = "Name the one of interest as ", Mention("positive"), ", or choose another target."
        raise CorrvizError(Message(fault, *remedy))
    else:
        chosen = list(range(len(target)))
    other = target.labels[1 - chosen[0]] if len(target) == 2 else None
    members = ((target.labels[code], (target.codes == code) * 1.0) for code in chosen)
    return [ClassRate(*each, weight, counts, target=name, other=other) for each in members]


def _usual_class(target: Labels, weight: Floats | None = None) -> int:
    """Of two classes: true, yes or the larger number, else the rarer, else the last."""
    first, second = target.sizes(weight)
    return 0 if target.kind == "category" and first < second else 1
