"""Named formulas that can be applied to new tables, saved, and rendered as SQL or Python."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import combine
from corrviz.encoding import ColumnPlan, evaluate, unmatched
from corrviz.encoding.plan import Value
from corrviz.errors import CorrvizError, suggest
from corrviz.export.inputs import columns_read
from corrviz.export.python import render_python
from corrviz.export.schema import (
    Source,
    check_envelope,
    formula_from_dict,
    formula_to_dict,
    invalid,
    read_document,
    require_fields,
    values_from_list,
    values_to_list,
)
from corrviz.files.write import FilePath, write_whole
from corrviz.formula import Formula, Kind

FORMAT = "corrviz-features"
VERSION = 1


class FeatureSet:
    """Named formulas, in order. It never changes: `select` and `rename` return new sets.

    Examples
    --------
    >>> from corrviz.formula import Condition
    >>> features = FeatureSet({"old": Formula("or", (Condition("age", "number", ">", (40.0,)),))})
    >>> features.transform(pd.DataFrame({"age": [35, 41, None]}))["old"].tolist()
    [0, 1, 0]
    """

    def __init__(
        self,
        formulas: Mapping[str, Formula],
        categories: Mapping[str, Iterable[Value]] | None = None,
    ) -> None:
        _check_names(formulas)
        self._formulas = dict(formulas)
        self._matched = _matched_columns(formulas)
        self._categories = {
            column: tuple(seen)
            for column, seen in (categories or {}).items()
            if column in self._matched
        }

    @classmethod
    def from_formulas(
        cls, formulas: Mapping[str, Formula], columns: Sequence[ColumnPlan] = ()
    ) -> "FeatureSet":
        """Return the set of these formulas, which remembers the categories that `columns` saw."""
        return cls(formulas, {plan.name: plan.categories for plan in columns if plan.categories})

    @property
    def formulas(self) -> dict[str, Formula]:
        """Each feature's formula, by name."""
        return dict(self._formulas)

    @property
    def names(self) -> list[str]:
        """The features' names, in order."""
        return list(self._formulas)

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs to have."""
        return list(dict.fromkeys(c for f in self._formulas.values() for c in f.columns))

    def __len__(self) -> int:
        return len(self._formulas)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureSet) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        lines = [f"{name}: {formula}" for name, formula in list(self._formulas.items())[:20]]
        more = [f"... and {len(self) - 20:,} more"] if len(self) > 20 else []
        return "\n".join(lines + more) or "No features."

    def transform(self, table: pd.DataFrame, *, warn: bool = True) -> pd.DataFrame:
        """Return a 0/1 column per feature, in order, on the table's index.

        Columns are matched by name, and their cells are read as they were when the features were
        found. With `warn`, whatever `check` reports is issued as a `UserWarning`.
        """
        _require_table(table)
        conditions = dict.fromkeys(c for f in self._formulas.values() for c in f.conditions)
        place = {condition: number for number, condition in enumerate(conditions)}
        truth = evaluate(list(conditions), table, self._categories)
        # Eight bits keep 100,000 features small; signed, so that subtracting two does not wrap.
        values = np.empty((len(self), len(table)), np.int8)
        for row, formula in zip(values, self._formulas.values(), strict=True):
            row[:] = combine(formula.type, truth[[place[c] for c in formula.conditions]])
        for message in self.check(table) if warn else ():
            warnings.warn(message, stacklevel=2)
        return pd.DataFrame(values.T, index=table.index, columns=self.names, copy=False)

    def check(self, table: pd.DataFrame) -> list[str]:
        """Return what `table` leaves in doubt: unseen categories, and ambiguous spellings."""
        _require_table(table)
        notes = []
        for name, kind in columns_read(self._formulas):
            seen = self._categories.get(name, ()) if self._matched.get(name) == kind else ()
            notes += unmatched(name, kind, seen, table)
        return notes

    def select(self, names: str | Iterable[str]) -> "FeatureSet":
        """Return the named features, in the order given."""
        wanted = _several(names)
        self._require(wanted)
        return FeatureSet({name: self._formulas[name] for name in wanted}, self._categories)

    def rename(self, mapping: Mapping[str, str]) -> "FeatureSet":
        """Return the same features with some of them renamed, from old name to new."""
        self._require(mapping)
        names = [mapping.get(name, name) for name in self._formulas]
        _check_names(names)
        return FeatureSet(dict(zip(names, self._formulas.values(), strict=True)), self._categories)

    def save(self, path: FilePath) -> None:
        """Write the features as JSON, which `load_features` reads."""
        write_whole(path, self.to_json())

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        text = json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)
        # Half of a surrogate pair has no UTF-8 form, but JSON has the same escape for it as Python.
        return text.encode(errors="backslashreplace").decode() + "\n"

    def to_dict(self) -> dict[str, Any]:
        """Return the saved form as plain values."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "features": [
                {"name": name, "description": str(formula), "formula": formula_to_dict(formula)}
                for name, formula in self._formulas.items()
            ],
            "categories": {
                column: values_to_list(seen, self._matched[column])
                for column, seen in self._categories.items()
            },
        }

    @classmethod
    def from_dict(cls, data: object) -> "FeatureSet":
        """Undo `to_dict`, checking every field."""
        check_envelope(data, FORMAT, VERSION)
        fields = require_fields(data, "the file", ("format", "version", "features"), ["categories"])
        if not isinstance(fields["features"], list):
            raise invalid("'features'", "a list", fields["features"])
        items = [
            require_fields(item, f"feature {number}", ("name", "formula"), ["description"])
            for number, item in enumerate(fields["features"], 1)
        ]
        _check_names(item["name"] for item in items)
        categories = fields.get("categories", {})
        if not isinstance(categories, Mapping):
            raise invalid("'categories'", "an object", categories)
        formulas = {i["name"]: formula_from_dict(i["formula"], repr(i["name"])) for i in items}
        seen = {
            column: values_from_list(categories[column], kind, f"the categories of {column!r}")
            for column, kind in _matched_columns(formulas).items()
            if column in categories
        }
        return cls(formulas, seen)

    def to_sql(
        self, table: str | Sequence[str], *, dialect: str = "sqlite", keep: str | Sequence[str] = ()
    ) -> str:
        """Return one SELECT that gives the same columns as `transform`.

        Comments in it say what type each column must have.

        Parameters
        ----------
        table
            The table's name, or its parts, as in ``("sales", "customers")``.
        dialect
            ``"sqlite"``, ``"duckdb"``, ``"postgres"``, or another of `corrviz.export.sql.DIALECTS`.
        keep
            Columns of the table to put before the features, such as its key.
        """
        from corrviz.export.sql import render_sql

        return render_sql(self._formulas, _several(table), dialect, _several(keep))

    def to_python(self) -> str:
        """Return a module that needs only pandas and defines ``transform(table)``."""
        return render_python(self._formulas)

    def _require(self, names: Iterable[str]) -> None:
        for name in names:
            if not isinstance(name, str) or name not in self._formulas:
                raise CorrvizError(f"There is no feature {name!r}. {suggest(name, self._formulas)}")


def load_features(source: Source) -> FeatureSet:
    """Return the features that `FeatureSet.save` wrote.

    Parameters
    ----------
    source
        A path, the file's bytes, or an open file. It is only ever read as data.

    Examples
    --------
    >>> load_features(b'{"format": "corrviz-features", "version": 1, "features": []}')
    No features.
    """
    return FeatureSet.from_dict(read_document(source))


def _matched_columns(formulas: Mapping[str, Formula]) -> dict[str, Kind]:
    """Return the columns whose cells are matched with categories, and how they are read."""
    return {c.column: c.kind for f in formulas.values() for c in f.conditions if c.test == "in"}


def _several(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_names(names: Iterable[object]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise CorrvizError(f"A feature cannot be named {name!r}. Give it some text as a name.")
        if name in seen:
            raise CorrvizError(f"Two features are named {name!r}. Give each a name of its own.")
        seen.add(name)


def _require_table(table: object) -> None:
    if not isinstance(table, pd.DataFrame):
        raise CorrvizError(
            f"Features apply to a pandas DataFrame, not to {type(table).__name__}. "
            "Read a file with corrviz.read_table first."
        )
