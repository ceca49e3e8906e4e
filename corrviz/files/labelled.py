"""SPSS, Stata and SAS files, which label their values and declare those that are missing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from corrviz.cells.text import TEXT, quote, spell
from corrviz.files.headers import Grid
from corrviz.files.source import InputFile

_NAMES = {"spss": "an SPSS file", "stata": "a Stata file", "sas": "a SAS file"}
_READERS = {
    "spss": pyreadstat.read_sav,
    "stata": pyreadstat.read_dta,
    "sas": pyreadstat.read_sas7bdat,
}


def read_labelled(source: InputFile, format: str, *, charset: str | None, as_text: bool) -> Grid:
    """Put labels in place of numbers where every value has one.

    A value that is declared missing is blank, unless `as_text`.
    """
    with source.parsed_as(_NAMES[format]):
        about = _read(source, format, encoding=charset, metadataonly=True)[1]
        source.check_width(about.number_columns)
        source.check_size(2 * (about.number_rows or 0) * about.number_columns, " once decompressed")
        table, about = _read(source, format, encoding=charset)
        shown = _read(source, format, encoding=charset, user_missing=True)[0] if as_text else table
        labels = about.variable_value_labels | _catalogue(source, about)
    columns, partly = {}, []
    for at, (name, cells) in enumerate(shown.items()):
        own, used = labels.get(name, {}), set(table[name].dropna()) - {""}
        if used and used <= own.keys():
            cells = _labelled(cells, own, is_ordered=about.variable_measure.get(name) == "ordinal")
        elif pd.api.types.infer_dtype(cells) == "string":
            cells = cells.astype(TEXT).replace("", None)  # these formats have no other blank text
        elif cells.dtype.kind == "f" and (as_text or not cells.hasnans):
            cells = cells.convert_dtypes()  # whole numbers are stored as floats
            cells = cells if cells.hasnans else cells.astype(cells.dtype.numpy_dtype)
        if used & own.keys() and used - own.keys():
            partly.append(name)
        columns[at] = cells
    said = (
        f"Only some values of {quote(partly, 6)} have labels, so they stay numbers. Check whether "
        "a label, such as 'Refused', means missing."
    )
    cells = pd.DataFrame(columns).set_axis(pd.RangeIndex(1, len(table) + 1))
    return Grid(cells, list(table.columns), {"format": format}, [said] if partly else [])


def _read(source: InputFile, format: str, **options: Any) -> tuple[pd.DataFrame, Any]:
    read: Any = _READERS[format]
    if source.head(6) == b"HEADER":  # SAS's transport format
        read = pyreadstat.read_xport
        options.pop("user_missing", None)
    with source.open() as stream:
        return read(stream, **options)


def _catalogue(source: InputFile, about: Any) -> dict[str, Mapping[Any, str]]:
    """Return the labels of a SAS file's columns, which are in a file beside it if anywhere."""
    path = source.content
    if not isinstance(path, Path) or about.file_format not in ("sas7bdat", "xport"):
        return {}
    for beside in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if beside.is_file():
            sets = pyreadstat.read_sas7bcat(str(beside))[1].value_labels
            return {name: sets[it] for name, it in about.variable_to_label.items() if it in sets}
    return {}


def _labelled(cells: pd.Series, labels: Mapping[Any, str], *, is_ordered: bool) -> pd.Series:
    texts = {value: labels.get(value) or spell(value) or None for value in cells.dropna().unique()}
    named = cells.map(texts).astype(TEXT)
    if not is_ordered:
        return named
    order = dict.fromkeys(texts[value] for value in sorted(texts) if texts[value])
    return named.astype(pd.CategoricalDtype(list(order), ordered=True))
