"""Encode a whole table, one column at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz import limits
from corrviz.bits import Floats, Mask, Words, pack
from corrviz.cells import values
from corrviz.cells.text import quote
from corrviz.encoding.choices import split_encoding
from corrviz.encoding.columns import Context, fit_column, plan_column
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.frames import as_table
from corrviz.encoding.plan import ColumnPlan, Encoded
from corrviz.encoding.reader import Column
from corrviz.errors import CorrvizError, Mention, Message, suggest

EXCLUDED = "it is excluded"


def encode(
    inputs: Any,
    *,
    encoding: object = "auto",
    nominal: Iterable[str] = (),
    exclude: Iterable[str] = (),
    negation: bool = True,
    weights: Floats | None = None,
    labels: Mask | None = None,
    encoder: Encoder | None = None,
) -> Encoded:
    """Turn the columns of a table into conditions and their packed bits.

    Parameters
    ----------
    inputs
        The table, without its target: pandas, polars or Arrow.
    encoding
        One choice (see `parse_choice`) for all columns, or a dict of choices by column, in which
        ``"*"`` stands for the columns not named.
    nominal, exclude
        Number columns to treat as categories, and columns to leave out.
    negation
        Whether the search may use NOT. If not, the other side of each cut is a condition too.
    weights
        Positive row weights. Weight 2 acts as a repeated row in cut points.
    labels
        The two-class target, read only by the choices ``"paper"`` and ``"best"``.
    encoder
        That of a larger table, if `inputs` holds some of its rows. The columns are then read as
        they were there, and only the conditions are chosen afresh.

    Returns
    -------
    Encoded
        The conditions, their bits, and the encoder that evaluates them on other tables.

    Examples
    --------
    >>> table = pd.DataFrame({"term": [12, 24, 36], "plan": ["basic", "pro", "pro"]})
    >>> [str(condition) for condition in encode(table).conditions]
    ['term > 12', 'term > 24', 'plan = pro']
    """
    inputs = as_table(inputs)
    names = _column_names(inputs)
    default, named = split_encoding(encoding)
    nominal, exclude = _known("nominal", nominal, names), _known("exclude", exclude, names)
    _known("encoding", named, names)
    context = Context(negation, weights, labels, [])
    plans: list[ColumnPlan] = []
    rows: list[Words] = []
    for name, (_, series) in zip(names, inputs.items(), strict=True):
        choice = named.get(name, default)
        if name in exclude or choice.method == "skip":
            plans.append(ColumnPlan(name, values.kind_of(series[:1000]), "skip", reason=EXCLUDED))
            continue
        is_nominal = name in nominal or isinstance(series.dtype, pd.CategoricalDtype)
        if encoder and name in encoder.readers:
            column = Column(encoder.readers[name], series)
        else:
            column = fit_column(name, series, choice, nominal=is_nominal, named=name in named)
        plan = plan_column(column, choice, context, nominal=is_nominal, named=name in named)
        if len(rows) + len(plan.conditions) > limits.MAX_CONDITIONS:
            raise CorrvizError(
                f"The encoding passes the limit of {limits.MAX_CONDITIONS:,} conditions at column "
                f"{name!r}. Exclude columns, or choose fewer cuts, such as 'quantiles:4'."
            )
        plans.append(plan)
        rows.extend(pack(column.holds(condition)) for condition in plan.conditions)
    left_out = _left_out(plans)
    if not rows:
        raise CorrvizError(
            " ".join(["No column can be used.", *left_out])
            + " A search needs a column, besides the target, whose values vary and recur."
        )
    conditions = tuple(condition for plan in plans for condition in plan.conditions)
    warnings = left_out + context.warnings
    return Encoded(conditions, np.stack(rows), len(inputs), tuple(plans), warnings, inputs)


def _column_names(inputs: pd.DataFrame) -> list[str]:
    if inputs.shape[1] > limits.MAX_COLUMNS:
        raise CorrvizError(
            f"The table has {inputs.shape[1]:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Keep fewer columns."
        )
    names = [str(name) for name in inputs.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise CorrvizError(f"The table has several columns named {quote(repeated)}. Rename them.")
    return names


def _known(option: str, given: Iterable[str], names: Sequence[str]) -> set[str]:
    wanted = {given} if isinstance(given, str) else set(map(str, given))
    if unknown := sorted(wanted.difference(names)):
        fault = f" names {unknown[0]!r}, which is not an input column. "
        raise CorrvizError(Message(Mention(option), fault, suggest(unknown[0], names)))
    return wanted


def _left_out(plans: Sequence[ColumnPlan]) -> list[str]:
    """Return one sentence for each reason, since a table may have hundreds of constant columns."""
    by_reason: dict[str, list[str]] = {}
    for plan in plans:
        if plan.reason and plan.reason != EXCLUDED:
            by_reason.setdefault(plan.reason, []).append(plan.name)
    return [
        f"Column {names[0]!r} is left out: {reason}."
        if len(names) == 1
        else f"Columns {quote(names, 8)} are left out: each {reason.removeprefix('it ')}."
        for reason, names in by_reason.items()
    ]
