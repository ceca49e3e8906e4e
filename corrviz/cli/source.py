"""The table that a command works on: a file or a sample, its target, and how it is read."""

from __future__ import annotations

import functools
import gc
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import files_of, rereadable
from corrviz.cli.flags import Command, source_options
from corrviz.cli.terminal import Bar
from corrviz.errors import CorrvizError, suggest
from corrviz.files.address import shown
from corrviz.options import DECLARED, ReadOptions
from corrviz.options.domains import Columns

if TYPE_CHECKING:
    from corrviz.api import Discovery


@dataclass
class TableSource:
    """What the user typed about the table. A sample supplies its own file and target."""

    file: str | None = field(repr=False)  # a URL may hold a password
    target: str | None
    sample: str | None
    reading: dict[str, Any]

    def __post_init__(self) -> None:
        self.usual: dict[str, Any] = {}  # options that come with a sample
        if (self.file is None) == (self.sample is None):
            raise CorrvizError(
                "Give either a FILE, or --sample with a name from `corrviz samples`."
            )
        self.name = self.sample or shown(self.file)  # for messages
        if self.file is None:
            from corrviz.tables.samples import find_sample

            sample = find_sample(str(self.sample))
            self.file = str(sample.path) if sample.path else None  # None for a generated one
            if self.target in (None, sample.target):
                # A command that names its target, as a repeat does, also states its own design.
                design = sample.options if self.target is None else {}
                self.target, self.usual = sample.target, {"positive": sample.positive, **design}
        self.paths = files_of(self.file) if self.file else []

    @functools.cached_property
    def cells(self) -> str | bytes | None:
        """The source, in a form that can be read more than once."""
        return self.file and rereadable(self.file)

    def load(self, typed: dict[str, Any], bar: Bar) -> tuple[Any, str, dict[str, Any]]:
        """Return the table, lazy or not, the target, and the options `typed` as they apply."""
        from corrviz.tables.samples import load_sample
        from corrviz.tables.scan import open_table

        if self.cells is None:
            table = load_sample(str(self.sample))
        else:
            table = open_table(self.cells, compact=True, progress=bar.show, **self.reading)
        columns = list(table.columns)
        if self.target is None:
            choices = suggest("", columns, most=30)
            raise CorrvizError(f"Name the column to explain with --target. {choices}")
        options = self.usual | typed
        for name, texts in typed.items():
            if isinstance(DECLARED[name].domain, Columns):
                # A list is split at commas, except where the whole is a column's name.
                lists = ([t] if t in columns else map(str.strip, t.split(",")) for t in texts)
                options[name] = tuple(column for names in lists for column in names if column)
        return table, self.target, options

    def named(self, found: Discovery) -> Discovery:
        """Return findings with where their table came from, for the report and the saved file."""
        from corrviz.files.parts import source_name
        from corrviz.record import Source

        name = source_name(self.file) if self.file else ""
        return replace(found, source=Source(name, self.sample, self.reading))


def table_source(command: Command) -> Command:
    """Give a command FILE, --target, --sample and the reading flags, as `source`."""

    @click.argument("file", required=False)
    @click.option(
        "--target", metavar="COLUMN", help='The column to explain, or a rule: "delay > 15".'
    )
    @click.option("--sample", metavar="NAME", help="Use a sample, in place of FILE and --target.")
    @source_options
    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        # Importing and compiling make many objects that stay. At Python's usual pace, looking
        # through them for garbage takes a tenth of a short search.
        gc.set_threshold(50_000)
        typed = [values.pop(name) for name in ("file", "target", "sample", "reading")]
        return command(source=TableSource(*typed), **values)

    # --help lists these in reverse, and the reading flags belong at its end.
    vars(gather)["__click_params__"].sort(key=lambda flag: flag.name not in ReadOptions.declared())
    return gather


def load_saved(path: str) -> Any:
    """Return the model in a saved file, or else its features."""
    from corrviz.export.schema import read_document
    from corrviz.record import saving

    document = read_document(path)
    if isinstance(document, dict) and document.get("format") == "corrviz-model":
        from corrviz.learners import load_model

        return load_model(path)
    return saving.features_in(document)
