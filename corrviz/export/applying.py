"""Write a table of any size with new columns, a batch at a time, and whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from corrviz.encoding.doubts import DoubtTotals
from corrviz.errors import CorrvizError, Message
from corrviz.export.append import ListMarkError, TableWriter, format_of
from corrviz.files.write import FilePath, is_stream, writing_whole
from corrviz.tables.batches import Batches


class Written(NamedTuple):
    """How many rows were written, with how many new columns, and the doubts about them."""

    n_rows: int
    n_columns: int
    doubts: list[str]


def write_with(
    path: FilePath,
    batches: Batches,
    new_columns: Callable[[pd.DataFrame], tuple[pd.DataFrame, list[str]]],
    *,
    inputs: Sequence[FilePath] = (),
    is_style_given: bool = False,
) -> Written:
    """Write each batch with the columns that `new_columns` makes of it, and add up its doubts.

    Parquet and databases may hold dates or numbers as text. If some batches show that these are
    spelt otherwise than in the search, the rest would be misread, unless the style is given.
    """
    marks_in_items: dict[int, set[str]] = defaultdict(set)
    while True:
        totals = DoubtTotals()
        try:
            with (
                writing_whole(path, inputs=inputs) as out,
                TableWriter(out, format_of(path)) as writer,
            ):
                writer.marks_in_items = marks_in_items
                for batch in batches():
                    columns, doubts = new_columns(batch.table())
                    totals.add(doubts, len(columns))
                    writer.write(batch, columns)
                if not is_style_given and (doubt := totals.restyled_in_part()):
                    said = " That shows in only some rows, so say how the cells are spelt."
                    raise CorrvizError(Message(doubt, said))
            return Written(totals.n_rows, columns.shape[1], totals.sentences())
        except ListMarkError:
            if is_stream(path):
                raise
