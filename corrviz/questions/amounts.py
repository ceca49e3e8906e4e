"""Targets that are amounts though they are not written as numbers: durations, and scales."""

import numpy as np
import pandas as pd

from corrviz.cells import values
from corrviz.cells.clock import clock_of, read_clock
from corrviz.cells.items import holds_lists
from corrviz.cells.text import distinct, quote
from corrviz.encoding.choices import Choice, split_encoding
from corrviz.encoding.fitting import fit_column
from corrviz.errors import Mention, Message
from corrviz.limits import MAX_CLASSES
from corrviz.questions.roles import Roles


def read_as_amount(roles: Roles) -> None:
    """Replace a target of durations by its seconds, and an ordered one by its ranks from 1.

    A target stays as it is if the user names a class of it, or calls it nominal.
    """
    column, options = roles.columns["target"][0], roles.options
    name = str(column.name)
    is_plain = values.has_own_type(column) or holds_lists(column)
    if is_plain or options.positive is not None or name in options.nominal:
        return
    if clock := clock_of(column):
        amounts = read_clock(column, clock).values
        roles.notes.append(f"The target {name!r} is a duration. Its figures are in seconds.")
    elif len(distinct(column).texts) <= MAX_CLASSES and values.kind_of(column) == "category":
        choice = split_encoding(options.encoding)[1].get(name, Choice("auto"))
        read = fit_column(name, column, choice, named=choice.method == "ordinal")
        if len(np.unique(read.points[~np.isnan(read.points)])) < 3:
            return
        amounts, order = read.points + 1, read.reader.order
        scale = f"1 for {quote(order[:1])} to {len(order)} for {quote(order[-1:])}"
        remark = f"The target {name!r} is ordered, and counts from {scale}. For a list for each "
        roles.notes.append(Message(remark, "answer, use ", Mention("nominal", [name]), "."))
    else:
        return
    roles.columns["target"][0] = pd.Series(amounts, column.index, name=column.name)
    roles.chosen.add(name)  # none of these numbers is a code for missing
