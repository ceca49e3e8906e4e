"""What goes with the target beyond the columns whose effect is already known?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.text import quote
from corrviz.cells.values import kind_of, read
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import AssociationTest, Question
from corrviz.questions.roles import Roles, codes_of
from corrviz.record import Subject
from corrviz.statistics.adjustment import adjust
from corrviz.statistics.counts import CountTest
from corrviz.statistics.means import MeanTest, is_rounding
from corrviz.statistics.projection import Projection
from corrviz.statistics.regression import Known
from corrviz.statistics.robust import Effect
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import cross

_BANDS = 20  # of the expected target, within which a shuffle moves rows
_MOST_FACTORS = 100  # a fit costs the square of their number
_MOST_LEVELS = 100  # of a known factor that needs a term for each


@dataclass(frozen=True, eq=False, kw_only=True)
class WithFactors(Question):
    """A question with known factors. Every subset or shuffle of the rows fits them afresh.

    Attributes
    ----------
    numbers
        (rows, columns): the factors that are numbers or dates, with NaN for missing.
    categories
        (rows, columns): the other factors, as numbers from 0.
    factors
        The names of all of them.
    """

    numbers: Floats
    categories: Ints
    factors: tuple[str, ...] = ()

    def fit(self, stop: Callable[[], bool]) -> None:
        if "known" not in self._fits:
            self._fit(stop)
            self._fits["is_cut_short"] = stop()

    @property
    def is_fitted(self) -> bool:
        return not self._fits.get("is_cut_short")

    @property
    def scored(self) -> str:
        return f"{super().scored}, beyond {' and '.join(self.factors)}"

    @property
    def blocks(self) -> Ints:
        """Rows that are alike in the known factors, whose ties to the inputs a shuffle keeps."""
        known, values = self._own_known, self._to_fit[0]
        if known.basis is None:
            return known.cells
        expected = values - known.residuals(values)
        edges = np.quantile(expected, np.arange(1, _BANDS) / _BANDS)
        return cross(known.cells, np.searchsorted(edges, expected))

    def known(self) -> Known:
        return Known(self._own_known.cells, self._own_known.basis)

    @property
    def _to_fit(self) -> tuple[Floats, float]:
        """The values by which the fit's terms are chosen, and the cases that pay for them."""
        return self._standard[0], self.n_rows

    def _fit(self, stop: Callable[[], bool]) -> None:
        values, n_cases = self._to_fit
        known = adjust(values, self.units, self.numbers, self.categories, n_cases, stop)
        self._fits["known"] = Projection(self.units, known.cells) if stop() else known

    @property
    def _own_known(self) -> Projection:
        self.fit(stop=bool)
        return self._fits["known"]

    def _known(self, strata: Strata | None) -> Projection:
        if strata is None or not strata.rows.any():
            return self._own_known
        if self._fits.get("strata") is not strata:
            cells, terms, _ = self.known()
            known = Projection(self.units, cross(cells, strata.rows), terms)
            self._fits.update(strata=strata, within=known)
        return self._fits["within"]

    @cached_property
    def _fits(self) -> dict[str, Any]:
        """The fit, and that within the latest strata, which a round asks for many times."""
        return {}


@dataclass(frozen=True, eq=False, kw_only=True)
class Adjusted(WithFactors):
    """A target's rate or mean, beyond its known factors."""

    needs = ("adjust_for",)

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        factors = read_factors(roles, plain[0].n_rows)
        return [cls.like(question, **factors) for question in plain]

    @cached_property
    def y(self) -> Floats:
        """The target less what the known factors predict."""
        return self._residuals(self._own_known)

    @property
    def effect_name(self) -> str:
        return f"adjusted difference in {'means' if self.numeric else 'rates'}"

    @property
    def subject(self) -> Subject:
        caveat = f"These are plain rates, before allowing for {', '.join(self.factors)}."
        return replace(super().subject, caveat=caveat)

    @property
    def varies(self) -> bool:
        """Whether the known factors leave anything to explain."""
        return super().varies and bool(self.y.any())

    def test(self, strata: Strata | None = None) -> AssociationTest:
        known = self._known(strata)
        if known.basis is None and self._is_countable(known.cells):
            return CountTest(self.values > 0, known.cells, self.counts)
        return MeanTest(self._standard[0], known)

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        test = MeanTest(self._standard[0], self._known(strata))
        return test.effect(truth, not self.numeric).times(self._standard[1])

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return the residuals from a fit on the known factors and the formulas together."""
        if interactions:
            return self._residuals(self._known(strata))
        cells, terms, _ = self.known()
        formulas = strata.patterns[strata.rows].T
        terms = formulas if terms is None else np.vstack([terms, formulas])
        return self._residuals(Projection(self.units, cells, terms))

    def explained(self, strata: Strata) -> bool:
        return not self.unexplained(strata, True).any()

    def _residuals(self, known: Projection) -> Floats:
        values = self._standard[0]
        residuals = known.residuals(values)
        return np.zeros(len(values)) if is_rounding(residuals, values, self.weight) else residuals


def read_factors(roles: Roles, n_rows: int) -> dict[str, Any]:
    """Read the known factors, as the fields of `WithFactors`."""

    def refusal(fault: str) -> CorrvizError:
        return CorrvizError(Message(Mention("adjust_for"), fault))

    numbers, categories = [], {}
    if (n := len(roles.columns["adjust_for"])) > _MOST_FACTORS:
        raise refusal(f" takes up to {_MOST_FACTORS} columns, not {n:,}. Try a model's output.")
    for column in (each[roles.usable] for each in roles.columns["adjust_for"]):
        name, kind = str(column.name), kind_of(column)
        roles.doubt_codes(column)
        if kind in ("number", "date") and name not in roles.options.nominal:
            numbers.append(read(column, kind).values)
            if np.abs(np.nan_to_num(numbers[-1])).max() > 1e150:
                raise refusal(
                    f" names {name!r}, which holds infinity or a number near it. Blank those cells."
                )
            continue
        categories[name] = codes_of(column)
        if (n := categories[name].max() + 1) > max(0.75 * n_rows, 2):
            raise refusal(
                f" names {name!r}, whose {n:,} categories seldom recur, so no rows could be "
                "compared. Leave it out or, if it holds numbers, mend its other cells."
            )
    if len(large := [it for it, codes in categories.items() if codes.max() >= _MOST_LEVELS]) > 1:
        raise refusal(f" takes only one column of over {_MOST_LEVELS} categories: {quote(large)}.")
    shape = -1, int(roles.usable.sum())
    return {
        "numbers": np.reshape(numbers, shape).T,
        "categories": np.array([*categories.values()], int).reshape(shape).T,
        "factors": tuple(str(column.name) for column in roles.columns["adjust_for"]),
    }
