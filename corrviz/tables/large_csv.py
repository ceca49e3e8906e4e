"""Text files of any size as one table, with the cells that `read_table` would give."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.cells.facts import FileFacts
from corrviz.cells.text import TEXT
from corrviz.errors import Message
from corrviz.files.delimited import NoRowsError
from corrviz.files.large_text import LargeText
from corrviz.files.parts import Part, Watcher, require_same_columns
from corrviz.files.trimming import name_columns
from corrviz.files.write import as_strings
from corrviz.options.reading import ReadOptions
from corrviz.tables.large_column import LargeColumn, Typed

_MOST_DOUBTS = 20  # about single parts


class LargeCsv:
    """One text file, or several with the same columns. Call `learn` before `typed` or `facts`.

    Each part has its own character set, separator, header and totals. A column's type is that of
    its cells in all parts together.
    """

    def __init__(self, parts: list[Part], options: ReadOptions, watch: Watcher) -> None:
        self._options, self._order = options, options.dayfirst
        self.texts: list[tuple[Part, LargeText, list[str]]] = []
        self._versions = versions(parts)
        given = {it: getattr(options, it) for it in ("separator", "decimal", "charset", "header")}
        for at, part in enumerate(parts):
            try:
                text = LargeText(part.file, watch=_of_part(watch, at, len(parts)), **given)
            except NoRowsError:
                if self.texts or part is not parts[-1]:
                    continue
                raise
            self._add(part, text)
        part, self.lead, own = self.texts[0]
        grid = self.lead.grid
        self.names = own + [key for key in part.keys if key not in own]
        headers = [grid.headers[at] for at in grid.cells] if grid.headers else own
        self.headers = headers + self.names[len(own) :]
        is_trimmed = any(it.grid.repeats or len(it.grid.left_out) for _, it, _ in self.texts)
        self.columns = [
            LargeColumn(name, replace(grid, headers=[header]), options, is_trimmed)
            for name, header in zip(self.names, self.headers, strict=True)
            if not grid.decisions.get("baskets")
        ]

    def _add(self, part: Part, text: LargeText) -> None:
        names = name_columns(text.grid)
        if self.texts:
            first, lead, known = self.texts[0]
            require_same_columns(part.file, names, first, known)
            text.forget_sample()
            mark = text.grid.decisions.get("decimal")
            if text.grid.is_decimal_sure and not lead.grid.is_decimal_sure:
                lead.grid.decisions["decimal"], lead.grid.is_decimal_sure = mark, True
            if text.grid.is_decimal_sure and mark != lead.grid.decisions["decimal"]:
                fault = (
                    f"has the decimal mark {mark!r}, unlike the parts before it. Save all alike."
                )
                raise part.file.error(fault)
        self.texts.append((part, text, names))

    def rows_of(self, at: int, stage: str) -> Iterator[pd.DataFrame]:
        """Yield a part's cells as typed, under the table's names and with their lines as index."""
        part, text, names = self.texts[at]
        for rows in text.rows(stage):
            rows = rows.set_axis(names, axis="columns")
            for key in self.names[len(names) :]:
                rows[key] = pd.Series(part.keys[key] or None, rows.index, TEXT)
            yield rows[self.names]
        if versions([part]).items() - self._versions.items():
            raise part.file.error("has changed since it was first read. Start again.")

    def left_out(self, at: int) -> pd.DataFrame:
        """Return a part's totals and notes, as `rows_of` would."""
        _, text, names = self.texts[at]
        rows = text.grid.left_out.reindex(columns=text.grid.cells.columns)
        return rows.set_axis(names, axis="columns").reindex(columns=self.names).astype(object)

    def examples(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a few rows that have each column's traits: as typed, and as read."""
        rows = np.arange(max((len(it.examples) for it in self.columns), default=0))
        places = [(it, rows % len(it.examples)) for it in self.columns]
        texts = {it.name: pd.array(it.examples.take(at).to_pandas(), TEXT) for it, at in places}
        values = {it.name: it.typed.cells.array.take(at) for it, at in places}
        return pd.DataFrame(texts), pd.DataFrame(values)

    def learn(self, keep: Callable[[Iterator[pa.Table]], object] | None = None) -> None:
        """Find each column's type, in as many passes as that takes; most files take one.

        `keep` is given each pass's typed rows. Those of the last pass are the whole table.
        """
        self._learn(next(self.rows_of(0, "Typing the columns")))
        self._end_pass()
        while True:
            for column in self.columns:
                column.has_changed = False
            parts = (self.rows_of(at, "Typing the columns") for at in range(len(self.texts)))
            typed = (self._learn(rows) for part in parts for rows in part)
            if keep:
                keep(takewhile(lambda _: not self._has_changed(), typed))
            deque(typed, 0)
            self._end_pass()
            if not self._has_changed():
                return

    def typed(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, FileFacts]:
        """Return some rows as `read_table` gives them, and the facts that go with them."""
        if not self.columns:
            return rows.reset_index(drop=True), self.facts()
        read = {it.name: it.read(as_strings(rows[it.name], pa.string())) for it in self.columns}
        table = pd.DataFrame({name: it.cells.array for name, it in read.items()}, copy=False)
        return table, self.facts(read)

    def facts(self, read: dict[str, Typed] | None = None) -> FileFacts:
        """Return how the table was read."""
        typed = [column.typed for column in self.columns]
        read = read or {column.name: column.typed for column in self.columns}
        doubts = [
            Message(f"In {part.file.name}: ", doubt) if len(self.texts) > 1 else doubt
            for part, text, _ in self.texts
            for doubt in text.grid.doubts
        ][: _MOST_DOUBTS if len(self.texts) > 1 else None]
        places = zip(self.lead.grid.cells, typed, strict=False)
        doubts += self.lead.outline.maybe_thousands(at for at, it in places if it.is_decimal)
        doubts += [doubt for it in typed for doubt in it.doubts]
        decisions = dict(self.lead.grid.decisions)
        if self._order is not None and any("dayfirst" in it.spelling for it in typed):
            decisions["dayfirst"] = self._order
        spellings = {name: it.spelling for name, it in read.items() if it.spelling}
        headers = self.lead.grid.headers and self.headers
        return FileFacts(decisions, doubts, headers, [], spellings)

    def _learn(self, rows: pd.DataFrame) -> pa.Table:
        if not self.columns:
            return pa.table({"items": pa.array(rows["items"], pa.list_(pa.string()))})
        typed = (it.learn(as_strings(rows[it.name], pa.string())).cells for it in self.columns)
        return pa.table([pa.array(cells, from_pandas=True) for cells in typed], names=self.names)

    def _has_changed(self) -> bool:
        return any(column.has_changed for column in self.columns)

    def _end_pass(self) -> None:
        """A column that shows the order of day and month settles it for the others."""
        for column in self.columns:
            column.end_pass()
        if self._options.dayfirst is None:
            shown = {column.shown_order() for column in self.columns} - {None}
            self._order = shown.pop() if len(shown) == 1 else None
            for column in self.columns:
                column.prefer(self._order)


def versions(parts: list[Part]) -> dict[object, object]:
    """Return something of each file that changes when the file does."""
    paths = (it.file.content for it in parts if isinstance(it.file.content, Path))
    found = {os.path.realpath(path): path.stat() for path in paths}
    return {path: (it.st_size, it.st_mtime_ns, it.st_ino) for path, it in found.items()}


def _of_part(watch: Watcher, at: int, n_parts: int) -> Watcher:
    return lambda stage, done: watch(stage, (at + (done or 0)) / n_parts)
