"""A column of classes or arms, and what its labels say of their meaning."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.text import spell
from corrviz.errors import AmbiguityError, CorrvizError, Mention, suggest
from corrviz.formula import Kind

_FILLERS = {"group", "grp", "arm", "page", "version", "condition", "is", "flag", "groupe", "grupo"}
_NEGATIONS = {"no", "not", "non", "without", "kein", "keine", "nicht", "ohne", "sans", "sin", "sem"}
_CONTROLS = {
    *("control", "controls", "ctrl", "ctl", "placebo", "sham", "baseline", "holdout", "untreated"),
    *("notreatment", "nottreated", "usualcare", "standardcare", "standardofcare"),
    *("kontrolle", "kontrollgruppe", "controle", "temoin", "controllo", "kontroll", "kontrola"),
    *("контроль", "плацебо", "对照", "对照组", "対照", "対照群"),
}
_UNCHANGED = {"none", "nothing", "no", "old", "original"}  # a baseline if no arm is a control


@dataclass(frozen=True)
class Labels:
    """Row ``i`` has the value numbered ``codes[i]``, or -1 if missing. Values are sorted."""

    cells: pd.Series
    kind: Kind
    codes: Ints
    keys: list[Any]  # numbers, or text for categories

    @classmethod
    def read(cls, column: pd.Series) -> Self:
        """Number the values of a column, however they are typed or spelt."""
        kind = values.kind_of(column)
        if kind == "category":
            found = values.categories(column)
            keys = sorted(found.keys)
            codes = np.append(pd.Index(keys).get_indexer(found.keys), -1)[found.codes]
            return cls(column, kind, codes, keys)
        codes, points = pd.factorize(_points(column, kind), sort=True)
        return cls(column, kind, codes, points.tolist())

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def name(self) -> str:
        """The column's name."""
        return str(self.cells.name)

    @cached_property
    def labels(self) -> list[Any]:
        """Each value as the table first has it."""
        codes, first = np.unique(self.codes, return_index=True)
        cells = self.cells.iloc[first[codes >= 0]].tolist()
        plain = (cell.item() if isinstance(cell, np.generic) else cell for cell in cells)
        return [cell.strip() if isinstance(cell, str) else cell for cell in plain]

    def sizes(self, weight: Floats | None = None) -> Floats:
        """Return the rows, or the weight, that each value has."""
        return np.bincount(self.codes + 1, weight, len(self) + 1)[1:].astype(np.float64)

    def find(self, wanted: Any, role: str) -> int:
        """Return the number of a value, however it is spelt."""
        asked = pd.Series([wanted])
        if self.kind == "category":
            key = next(iter(values.categories(asked).keys), None)
        else:
            key = _points(asked, self.kind)[0].item()
        if key not in self.keys:
            hint = suggest(wanted, self.labels[:1000])
            raise CorrvizError(f"The {role} {self.name!r} has no value {wanted!r}. {hint}")
        return self.keys.index(key)

    def saying(self, phrases: Collection[str]) -> list[int]:
        """Return the values whose label is one of `phrases`, as `gist` spells them."""
        return [code for code, key in enumerate(self.keys) if gist(str(key)) in phrases]

    def may_mark(self, phrases: Collection[str]) -> bool:
        """Tell whether the column's name suggests that its 1s, not its 0s, are one of `phrases`.

        So it is with a flag that has one in its name, as in_holdout does, or that is a denial, as
        no_email is.
        """
        words = _words(self.name)
        said = {gist(self.name), *words, *map("".join, pairwise(words))}
        is_denial = len(words) > 1 and words[0] in _NEGATIONS
        return len(self) == 2 and (is_denial or not said.isdisjoint(phrases))

    def denials(self) -> list[int]:
        """Return the values that deny all the others, as "No e-mail" does "Men's e-mail"."""
        words = [_words(str(key)) for key in self.keys]
        return [
            code
            for code, own in enumerate(words)
            if own[1:] and own[0] in _NEGATIONS
            if all("".join(own[1:]) in "".join(other) for other in words)
        ]

    def ask(self, question: str, option: str) -> AmbiguityError:
        """Return a question that any one of the values answers."""
        return AmbiguityError(question, {spell(x): Mention(option, x) for x in self.labels})


def find_baseline(
    values: Labels, given: Any, role: str, question: str, plain: Collection[str] = ()
) -> int:
    """Return the value that the others are set against: that `given`, or one beyond doubt.

    `plain` has further words that mark it. If nothing does, the user is asked the `question`.
    """
    if given is not None:
        return values.find(given, role)
    words = {*_CONTROLS, *plain}
    if values.kind == "category":
        code = sole(values.saying(words), values.saying(_UNCHANGED), values.denials())
    else:  # false, the smallest or the earliest, unless the column marks the baseline's rows
        code = None if values.may_mark(words) else 0
    if code is None:
        raise values.ask(question, "baseline")
    return code


def gist(text: str) -> str:
    """Return a label or a name without case, accents, marks, digits and words that say nothing.

    >>> gist("Groupe Témoin"), gist("0:LIVING"), gist("isCensored"), gist("A (control)")
    ('temoin', 'living', 'censored', 'control')
    """
    words = [word for word in _words(text) if word not in _FILLERS]
    return "".join(word for word in words if len(word) > 1 or not word.isascii())


def sole(*candidates: Sequence[int]) -> int | None:
    """Return the value in the first list that has any; None if it has several, or none has."""
    found = next(filter(None, candidates), ())
    return found[0] if len(found) == 1 else None


def _words(text: str) -> list[str]:
    spaced = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    plain = "".join(letter for letter in spaced if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", re.sub(r"\be-", "e", plain))


def _points(column: pd.Series, kind: Kind) -> np.ndarray:
    """Return the cells as numbers. Whole ones stay whole, since floats merge those past 2**53."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return np.asarray(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    return values.read(column, kind).values
