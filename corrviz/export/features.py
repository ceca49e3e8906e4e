"""Named formulas that can be applied to new tables, saved, and rendered as SQL or Python."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import truth_of
from corrviz.encoding import ColumnPlan, Encoder, as_table
from corrviz.encoding.frames import from_engine, locate
from corrviz.errors import CorrvizError, Message, suggest
from corrviz.export.lazy import with_features
from corrviz.export.plain import (
    encoder_from_dict,
    encoder_to_dict,
    formula_from_dict,
    formula_to_dict,
)
from corrviz.export.python import render_python
from corrviz.export.schema import (
    VERSION,
    Saved,
    Source,
    check_envelope,
    checked,
    document_text,
    read_document,
)
from corrviz.files.write import FilePath, write_whole
from corrviz.formula import Condition, Formula, as_formula
from corrviz.formula.tree import join
from corrviz.lazy import LazyTable, is_lazy

FORMAT = "corrviz-features"
_CHECKED = 10_000  # rows of a lazy table


class _Feature(Saved, frozen=True):
    name: str
    formula: dict[str, Any]
    description: Any = ""  # for people to read
    question: dict[str, Any] | None = None


class _File(Saved, frozen=True):
    format: str
    version: int
    features: list[_Feature]
    encoder: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    categories: dict[str, list[Any]] = {}  # noqa: RUF012

    def readers(self, conditions: Iterable[Condition]) -> dict[str, dict[str, Any]]:
        """Return `encoder` as the current version has it.

        Versions 1 and 2 list each column's `categories` apart. Version 1 has no encoder, so only
        the conditions say of what kind those are.
        """
        readers = {it.column: {"kind": it.kind} for it in conditions if it.is_match} | self.encoder
        listed = {name: it for name, it in self.categories.items() if name in readers}
        return self.encoder | {
            name: readers[name] | {"categories": listed[name]} for name in listed
        }


class FeatureSet:
    """Named formulas, in order. It never changes: `select` and `rename` return new sets.

    Parameters
    ----------
    formulas
        Each feature's formula, by name.
    encoder
        How the columns were read when the formulas were found.
    questions
        What was asked to find each feature, as plain values, for `corrviz.assess` to ask again.

    Attributes
    ----------
    encoder
        The readers of the columns that the formulas use. They are saved with the features.

    Examples
    --------
    >>> from corrviz.formula import Condition
    >>> features = FeatureSet({"old": Formula("or", (Condition("age", "number", ">", (40.0,)),))})
    >>> features.transform(pd.DataFrame({"age": [35, 41, None]}))["old"].tolist()
    [0, 1, 0]
    >>> features.select("old").rename({"old": "senior"})
    senior: age > 40
    """

    def __init__(
        self,
        formulas: Mapping[str, Formula],
        *,
        encoder: Encoder | None = None,
        questions: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        _check_names(formulas)
        self._formulas = {name: as_formula(rule) for name, rule in formulas.items()}
        self._conditions = _conditions_of(self._formulas)
        self.encoder = (encoder or Encoder()).for_conditions(self._conditions)
        asked = questions or {}
        self.questions = {name: dict(asked[name]) for name in self._formulas if name in asked}

    @classmethod
    def from_formulas(
        cls,
        formulas: Mapping[str, Formula],
        columns: Sequence[ColumnPlan] | Encoder = (),
        questions: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "FeatureSet":
        """Return the set of these formulas, which reads every table as `columns` were read.

        The features select what their text says, even where a new table has the first blanks.
        """
        if not isinstance(encoder := columns, Encoder):
            encoder = Encoder(plan.reader for plan in encoder if plan.reader)
        printed = {name: encoder.as_printed(formula) for name, formula in formulas.items()}
        return cls(printed, encoder=encoder, questions=questions)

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
        return self.encoder.sources(condition.column for condition in self._conditions)

    def __len__(self) -> int:
        return len(self._formulas)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureSet) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        lines = [f"{name}: {formula}" for name, formula in list(self._formulas.items())[:20]]
        more = [f"... and {len(self) - 20:,} more"] if len(self) > 20 else []
        return "\n".join(lines + more) or "No features."

    def transform(self, table: Any, *, warn: bool = True, keep: str | Sequence[str] = ()) -> Any:
        """Return a 0/1 column per feature.

        Parameters
        ----------
        table
            A pandas, polars or Arrow table, or a lazy one as `corrviz.discover` takes. Columns are
            matched by name, and their cells are read as they were when the features were found.
        warn
            Whether to issue what `check` reports, each as a `UserWarning`.
        keep
            Columns of the table to put before the features, such as its key.

        Returns
        -------
        pandas.DataFrame, or a lazy table
            The features in order, on the table's index. A lazy table gives one of the same engine.
            The different cells of its text columns are read now, so call again if they change.
        """
        if taken := [name for name in _several(keep) if name in self._formulas]:
            raise CorrvizError(f"{taken[0]!r} is the name of a feature and of a column to keep.")
        if is_lazy(table):
            features = with_features(table, self._formulas, self.encoder, _several(keep))
            for doubt in self.check(table) if warn else ():
                warnings.warn(doubt, stacklevel=2)
            return features
        table, doubts = as_table(table), list[str]()
        row_of = {condition: number for number, condition in enumerate(self._conditions)}
        truth = self.encoder.evaluate(self._conditions, table, doubts if warn else None)
        # Eight bits keep 100,000 features small; signed, so that subtracting two does not wrap.
        values = np.empty((len(self), len(table)), np.int8)
        for row, formula in zip(values, self._formulas.values(), strict=True):
            row[:] = truth_of(formula, truth[[row_of[c] for c in formula.conditions]])
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)
        features = pd.DataFrame(values.T, index=table.index, columns=self.names, copy=False)
        for at, (name, place) in enumerate(locate(_several(keep), table).items()):
            features.insert(at, name, table.iloc[:, place].array)
        return features

    def check(self, table: Any) -> list[str]:
        """Say how a table differs from the one in which the features were found.

        Parameters
        ----------
        table
            As for `transform`. Of a lazy table, only the first 10,000 rows are looked at.

        Returns
        -------
        list of str
            A sentence for each doubt, such as unseen categories, new blanks or another order of
            day and month.
        """
        if not is_lazy(table):
            return self.encoder.check(self._conditions, table)
        head = from_engine(lazy := LazyTable(table), lazy.head(_CHECKED))
        where = f" That is of the first {_CHECKED:,} rows." * (len(head) == _CHECKED)
        return [Message(doubt, where) for doubt in self.encoder.check(self._conditions, head)]

    def select(self, names: str | Iterable[str]) -> "FeatureSet":
        """Keep some of the features.

        Parameters
        ----------
        names
            One name or several.

        Returns
        -------
        FeatureSet
            Those features, in the order given.
        """
        wanted = _several(names)
        self._require(wanted)
        formulas = {name: self._formulas[name] for name in wanted}
        return FeatureSet(formulas, encoder=self.encoder, questions=self.questions)

    def rename(self, mapping: Mapping[str, str]) -> "FeatureSet":
        """Give some of the features other names.

        Parameters
        ----------
        mapping
            From old name to new.

        Returns
        -------
        FeatureSet
            The same features in the same order.
        """
        self._require(mapping)
        names = [mapping.get(name, name) for name in self._formulas]
        _check_names(names)
        formulas = dict(zip(names, self._formulas.values(), strict=True))
        questions = {mapping.get(name, name): it for name, it in self.questions.items()}
        return FeatureSet(formulas, encoder=self.encoder, questions=questions)

    def union(self, name: str = "flag") -> "FeatureSet":
        """Join the features into one, which is 1 where any of them is.

        Parameters
        ----------
        name
            The name of the one column.

        Returns
        -------
        FeatureSet
            It remembers the features' question, if they all have the same.
        """
        asked = [self.questions.get(each) for each in self._formulas]
        shared = {name: asked[0]} if asked and asked[0] and asked == asked[:1] * len(asked) else {}
        either = join("or", *self._formulas.values())
        return FeatureSet({name: either}, encoder=self.encoder, questions=shared)

    def save(self, path: FilePath) -> None:
        """Write the features and their encoder as JSON, which `load_features` reads.

        Parameters
        ----------
        path
            The file to write. An existing one is replaced only once the new one is whole.
        """
        write_whole(path, self.to_json())

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        return document_text(self.to_dict(), indent=2, allow_nan=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the saved form as plain values."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "features": [
                {"name": name, "description": str(formula), "formula": formula_to_dict(formula)}
                | ({"question": self.questions[name]} if name in self.questions else {})
                for name, formula in self._formulas.items()
            ],
            "encoder": encoder_to_dict(self.encoder),
        }

    @classmethod
    def from_dict(cls, data: object) -> "FeatureSet":
        """Undo `to_dict`, checking every field."""
        check_envelope(data, FORMAT, VERSION)
        saved = checked(data, _File)
        _check_names(it.name for it in saved.features)
        formulas = {it.name: formula_from_dict(it.formula, repr(it.name)) for it in saved.features}
        encoder = encoder_from_dict(saved.readers(_conditions_of(formulas)))
        questions = {it.name: it.question for it in saved.features if it.question is not None}
        return cls(formulas, encoder=encoder, questions=questions)

    def to_sql(
        self,
        table: str | Sequence[str],
        *,
        dialect: str | None = None,
        keep: str | Sequence[str] = (),
        types: Any = None,
        check: bool = True,
    ) -> str:
        """Return one SELECT that gives the same columns as `transform`.

        Comments in it say what type each column must have.

        Parameters
        ----------
        table
            The table's name, or its parts, as in ``("sales", "customers")``.
        dialect
            ``"sqlite"``, ``"duckdb"``, ``"postgres"``, ``"mysql"``, or another of
            `corrviz.export.sql.DIALECTS`. By default, that of the engine in which a lazy table was
            searched, and otherwise SQLite's.
        keep
            Columns of the table to put before the features, such as its key.
        types
            The columns' types in the database: SQL types by name, a schema, or a table that has
            them. A column of known type is compared plainly; the others are read whatever their
            type. By default, those of the lazy table searched, if `dialect` is its engine's.
        check
            Whether the statement stops at a column of another type than that, or at a category
            with padding or in another case, which a plain comparison would miss.

        Examples
        --------
        >>> old = FeatureSet({"old": Condition("age", "number", ">", (40.0,))})
        >>> print(old.to_sql("people", dialect="postgres", types={"age": "INTEGER"}, check=False))
        SELECT
          -- "age" must hold integers
          -- age > 40
          CASE WHEN t."age" > 40 THEN 1 ELSE 0 END AS "old"
        FROM "people" AS t
        """
        from corrviz.export.sql import Statement

        statement = Statement(self._formulas, self.encoder, _several(table), dialect, types)
        return "\n".join(statement.lines(_several(keep), check=check))

    def sql_notes(self, dialect: str | None = None, *, types: Any = None) -> list[str]:
        """Return what to check or convert before running `to_sql`, which has these as comments.

        Parameters
        ----------
        dialect, types
            As in `to_sql`.

        Returns
        -------
        list of str
            A sentence for each column whose name or cells were spelt in a way of their own, and
            one if the dialect's SQL has never been run. Usually there are none.

        Examples
        --------
        >>> FeatureSet({}).sql_notes("snowflake")[0][:39]
        'This SQL has not been run on Snowflake.'
        """
        from corrviz.export.sql import Statement

        return Statement(self._formulas, self.encoder, (), dialect, types).notes()

    def to_python(self) -> str:
        """Return a module that needs only pandas and defines ``transform(table)``."""
        return render_python(self._formulas, self.encoder)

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

    Returns
    -------
    FeatureSet
        The features, which read new tables as the searched one was read.

    Examples
    --------
    >>> load_features(b'{"format": "corrviz-features", "version": 1, "features": []}')
    No features.
    """
    return FeatureSet.from_dict(read_document(source))


def _conditions_of(formulas: Mapping[str, Formula]) -> list[Condition]:
    return list(dict.fromkeys(c for formula in formulas.values() for c in formula.conditions))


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
