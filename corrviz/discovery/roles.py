"""Find the columns that have a role in the question, read them, and keep the rows that count."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.text import quote, spell
from corrviz.encoding import code_doubt, without_codes
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.options.domains import NO_COLUMN
from corrviz.options.search import Options
from corrviz.questions import Question
from corrviz.questions.adjusted import Adjusted
from corrviz.questions.labels import Labels
from corrviz.questions.survival import Survival
from corrviz.questions.treatment import Treatment, find_baseline

DESIGNS = ("adjust_for", "treatment", "duration")  # each asks another question, so one at most
_MOST_CASES = 10**12  # beyond this, the exact tests' logarithms lose their digits
_MOST_UNEVEN = 1e9  # a weight over the median one; beyond this, sums lose the other rows
_MOST_LEVELS = 100  # of a known factor that needs a term for each
_MOST_FACTORS = 100  # a fit costs the square of their number
_FEW_GROUPS = 20


@dataclass
class Roles:
    """The columns that are not inputs.

    Attributes
    ----------
    columns
        By ``"target"`` or the option's name: the columns, with their missing codes blanked.
    warnings, notes
        What reading them has turned up so far: trouble, and normal remarks.
    decided
        The options that were left open and have been settled, such as the baseline.
    """

    table: pd.DataFrame
    options: Options
    columns: dict[str, list[pd.Series]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    decided: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, table: pd.DataFrame, target: Any, options: Options) -> "Roles":
        """Match the names, and refuse a column with two roles or a question with two designs."""
        if len(asked := designs(options)) > 1:
            first, second = map(Mention, asked[:2])
            fault = " cannot be used together, as each asks another question. Choose one."
            raise CorrvizError(Message(first, " and ", second, fault))
        if options.baseline is not None and options.treatment is None:
            fault = " names the control arm, so it needs "
            raise CorrvizError(Message(Mention("baseline"), fault, Mention("treatment"), "."))
        roles, taken = cls(table, options), dict[str, str]()
        for role, name in _names(target, options):
            if role == "groups" and str(name) == NO_COLUMN and name not in table:
                continue
            column = _column(table, name, role)
            if (other := taken.setdefault(str(column.name), role)) != role:
                both = _called(other), " and ", _called(role)
                raise CorrvizError(Message(f"{column.name!r} cannot be both ", *both, "."))
            codes = (options.missing_codes or {}).get(str(column.name), ())
            roles.columns.setdefault(role, []).append(without_codes(column, codes))
        return roles

    @property
    def names(self) -> tuple[str, ...]:
        """Every column with a role, the target first."""
        return tuple(str(column.name) for each in self.columns.values() for column in each)

    @property
    def design_name(self) -> str | None:
        """The option that changes the question, if one does."""
        return next(iter(designs(self.options)), None)

    def present(self) -> Mask:
        """Return the rows that have a target, and a group, an arm and a time if those are asked."""
        usable = np.ones(len(self.table), bool)
        for role in ("target", "groups", "treatment", "duration"):
            for column in self.columns.get(role, ()):
                lost, what = usable & values.missing(column), f"{role} {column.name!r}"
                if role == "duration":  # what R gives as the latest of no dates
                    lost |= usable & np.isneginf(values.read(column, "number").values)
                usable &= ~lost
                if not usable.any():
                    raise CorrvizError(f"The {what} is empty in every row. Choose another.")
                if n := int(lost.sum()):
                    rows, verb = ("1 row has", "is") if n == 1 else (f"{n:,} rows have", "are")
                    self.warnings.append(f"{rows} no value for the {what} and {verb} left out.")
        return usable

    def amounts(self, option: str, usable: Mask) -> Floats | None:
        """Read the weights, the counts or the durations, if given. Rows not `usable` get 0."""
        given = getattr(self.options, option)
        if given is None:
            return None
        column = self.columns[option][0] if option in self.columns else self._by_row(option, given)
        read = values.read(column, "number").values
        good, wanted = np.isfinite(read) & (read >= 0), "finite and not negative"
        if option == "counts":
            good, wanted = good & (read == np.floor(read)), "whole numbers, 0 or more"
        if option == "duration" and column.dtype.kind == "m":
            read = (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
            good = read >= 0
        if len(bad := np.flatnonzero(usable & ~good)):
            cell = column.iloc[bad[:1]].tolist()[0]
            remedy = Message("Give 0 to leave a row out.")
            if option == "duration":
                codes = Mention("missing_codes", {str(column.name): [cell]})
                remedy = Message("Give the time as a number, or leave such rows out: ", codes, ".")
            fault = f" must be {wanted}, but row {bad[0] + 1:,} has {cell!r}. "
            raise CorrvizError(Message(Mention(option), fault, remedy))
        if option != "duration" and not read[usable].any():
            raise CorrvizError(f"All {option} are 0. Give some rows a positive value.")
        if option == "counts" and read[usable].sum() > _MOST_CASES:
            raise CorrvizError(Message(Mention(option), f" may add up to {_MOST_CASES:,} at most."))
        return np.where(usable, read, 0.0)

    def weights(self, weight: Floats | None, counts: Floats | None) -> Floats | None:
        """Return each row's weight times its count; None if all rows count alike."""
        if weight is None:
            return counts
        if weight.min() == weight.max():
            return counts
        if weight.max() / _MOST_UNEVEN > np.quantile(weight, 0.5, method="lower"):
            fault = f" are too uneven to compute with: {weight.max():.3g} is over a billion times "
            raise CorrvizError(Message(Mention("weights"), fault, "the median. Cap the largest."))
        exponent = math.frexp(weight.max())[1]
        if abs(exponent) > 60:  # into range by a power of two, which is exact
            weight = np.ldexp(weight, -exponent)
        weight = np.maximum(weight, weight.max() * 1e-100)  # so that no square vanishes
        return weight if counts is None else weight * counts

    def offer_counts(self, weight: Floats | None) -> None:
        """Remark on whole weights. This is for classes only: a number may be a cell's average."""
        if weight is not None and "weights" in self.columns and _may_be_counts(weight):
            offer = Mention("counts", self.columns["weights"][0].name)
            remark = "The weights are whole numbers, but only their ratios matter. If each row "
            self.notes.append(Message(remark, "stands for that many cases, use ", offer, "."))

    def groups(self, usable: Mask) -> Ints | None:
        """Number the groups of the `usable` rows, if there are groups."""
        if "groups" not in self.columns:
            return None
        column = self.columns["groups"][0][usable]
        groups = codes_of(column)
        if (n := int(groups.max()) + 1) < 2:
            fault = " puts every row in one group, which leaves nothing to compare."
            raise CorrvizError(Message(Mention("groups", column.name), fault))
        if n < _FEW_GROUPS:
            self.warnings.append(
                Message(
                    f"{column.name!r} has only {n} groups, and the tests rest on their number. To "
                    "compare rows within each, use ",
                    Mention("adjust_for"),
                    " in place of ",
                    Mention("groups"),
                    ".",
                )
            )
        return groups

    def design(self, usable: Mask, plain: tuple[Question, ...]) -> tuple[Question, ...]:
        """Return the design's questions in place of the plain ones."""
        for column in (each for role in DESIGNS for each in self.columns.get(role, ())):
            if doubt := code_doubt(str(column.name), column[usable]):
                self.warnings.append(doubt)
        shared = [(q.positive, q.values, q.sample_weight, q.counts, q.groups) for q in plain]
        if "adjust_for" in self.columns:
            numbers, categories = self._factors(usable, plain[0].n_rows)
            return tuple(Adjusted(*each, numbers=numbers, categories=categories) for each in shared)
        if "treatment" in self.columns:
            arms = Labels.read(self.columns["treatment"][0][usable])
            baseline = find_baseline(arms, self.options.baseline)
            self.decided["baseline"] = arms.labels[baseline]
            names = [f"{arms.name} = {spell(label)}" for label in arms.labels]
            others = [code for code in range(len(arms)) if code != baseline]
            self.notes.append(
                f"Effects are of {' and of '.join(names[code] for code in others)} against "
                f"{names[baseline]}, which are assumed to have been assigned at random. If they "
                "were not, a difference may not be the treatment's doing."
            )
            return tuple(
                Treatment(
                    *each,
                    arm=arms.labels[code],
                    assigned=arms.codes,
                    pair=(baseline, code),
                    arms=(names[baseline], names[code]),
                )
                for each in shared
                for code in others
            )
        times = self.amounts("duration", usable)
        assert times is not None
        return tuple(Survival(*each, times=times[usable]) for each in shared)

    def _factors(self, usable: Mask, n_rows: int) -> tuple[Floats, Ints]:
        """Read the known factors as (rows, columns) of numbers, and of categories."""
        numbers, categories = [], {}
        if (n := len(self.columns["adjust_for"])) > _MOST_FACTORS:
            fault = f" takes up to {_MOST_FACTORS} columns, not {n:,}. Give a model's predictions."
            raise CorrvizError(Message(Mention("adjust_for"), fault))
        for column in (each[usable] for each in self.columns["adjust_for"]):
            name, kind = str(column.name), values.kind_of(column)
            if kind in ("number", "date") and name not in self.options.nominal:
                numbers.append(values.read(column, kind).values)
                if np.abs(np.nan_to_num(numbers[-1])).max() > 1e150:
                    fault = f" names {name!r}, which holds infinity or a number near it."
                    raise CorrvizError(Message(Mention("adjust_for"), fault, " Blank those cells."))
                continue
            categories[name] = codes_of(column)
            if (n := categories[name].max() + 1) > max(0.75 * n_rows, 2):
                fault = f" names {name!r}, whose {n:,} categories seldom recur, so no rows could "
                remedy = "be compared. Leave it out or, if it holds numbers, mend its other cells."
                raise CorrvizError(Message(Mention("adjust_for"), fault, remedy))
        if len(large := [n for n, codes in categories.items() if codes.max() >= _MOST_LEVELS]) > 1:
            fault = f" can take only one column of over {_MOST_LEVELS} categories, not "
            raise CorrvizError(Message(Mention("adjust_for"), fault, f"{quote(large)}."))
        shape = -1, int(usable.sum())
        return np.reshape(numbers, shape).T, np.array([*categories.values()], int).reshape(shape).T

    def _by_row(self, option: str, given: Any) -> pd.Series:
        index = self.table.index
        if np.shape(given) != (len(index),):
            fault = f" has the shape {np.shape(given)}, but the table has {len(index):,} rows. "
            remedy = "Give one number per row, or a column's name."
            raise CorrvizError(Message(Mention(option), fault, remedy))
        is_labelled = isinstance(given, pd.Series) and given.index.is_unique and index.is_unique
        if is_labelled and given.index.isin(index).all():
            return given.reindex(index)
        return pd.Series(given)


def designs(options: Options) -> list[str]:
    """Return which of the `DESIGNS` are asked for."""
    given = {name: getattr(options, name) for name in DESIGNS}
    return [name for name, value in given.items() if value is not None and np.size(value)]


def codes_of(column: pd.Series) -> Ints:
    """Number a column's values from 0, as they come. Missing cells share a number."""
    cells = column if values.has_own_type(column) else values.categories(column).codes
    return np.asarray(pd.factorize(cells, use_na_sentinel=False)[0], np.int64)


def _names(target: Any, options: Options) -> Iterator[tuple[str, Any]]:
    yield "target", target
    for role in ("weights", "counts", "groups", "treatment", "duration"):
        given = getattr(options, role)
        if given is not None and (np.ndim(given) == 0 or role in ("groups", "treatment")):
            yield role, given
    yield from (("adjust_for", name) for name in options.adjust_for)


def _called(role: str) -> str | Mention:
    return {"target": "the target", "weights": "the weights"}.get(role, Mention(role))


def _column(table: pd.DataFrame, name: Any, role: str) -> pd.Series:
    """Return the column of that name or, failing that, the only one that differs just in case."""
    names = [str(label) for label in table.columns]
    if not isinstance(name, Hashable):
        raise CorrvizError(f"The {role} must be a column's name, not a {type(name).__name__}.")
    found = [at for at, each in enumerate(names) if each == str(name)]
    if len(found) > 1:
        raise CorrvizError(f"The table has several columns named {name!r}. Rename them.")
    loose = str(name).strip().casefold()
    found = found or [at for at, each in enumerate(names) if each.strip().casefold() == loose]
    if len(found) != 1:
        hint = f"Did you mean {' or '.join(repr(names[at]) for at in found)}?"
        raise CorrvizError(
            f"The table has no {role} column {name!r}. {hint if found else suggest(name, names)}"
        )
    column = table.iloc[:, found[0]].rename(names[found[0]])
    if holds_lists(column):
        raise CorrvizError(
            f"The {role} column {column.name!r} holds lists, but needs one value in each row. "
            "Choose another, or make a column that says whether a row has one of the items."
        )
    return column


def _may_be_counts(weight: Floats) -> bool:
    return bool(1 < weight.max() <= _MOST_CASES and (weight == np.floor(weight)).all())
