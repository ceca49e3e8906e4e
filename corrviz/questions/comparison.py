"""Why did a mean or a rate move between two periods or groups?

That is two questions, one for each cause: whose own rate moved, and whose share of the rows did?
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.text import quote, spell
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import AssociationTest, Question
from corrviz.questions.labels import Labels, find_baseline
from corrviz.questions.plain import ClassRate
from corrviz.questions.roles import Roles, codes_of
from corrviz.record import Subject
from corrviz.statistics.means import MeanTest
from corrviz.statistics.moves import Moves, MoveTest
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import UNKNOWN, Effect
from corrviz.statistics.scales import Scale
from corrviz.statistics.strata import Strata

_EARLIER = {
    *("before", "pre", "prior", "previous", "earlier", "lastyear", "lastmonth", "lastweek"),
    *("previousyear", "prioryear", "vorher", "vorjahr", "avant", "antes", "prima"),
}
_TELLING = 0.98  # of each period's rows, that a column must give away to be left out
_FEWEST_REPEATS = 5  # rows to a value, on average, for values of one period only to be no chance


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison(Question):
    """A target in two periods. `arm` is the cause that is asked about: "rate" or "mix".

    Attributes
    ----------
    later
        Which rows are of the second period.
    periods
        The names of both, such as "year = 2024".
    expected, chance
        What its columns tell of each row's value, whatever its period, and of its being `later`.
        They take a search, so `corrviz.discovery.expectations` fills them in.
    is_cut_short
        Whether that was stopped early.
    """

    later: Mask
    periods: tuple[str, str]
    expected: Floats | None = None
    chance: Floats | None = None
    is_cut_short: bool = False
    needs: ClassVar[tuple[str, ...]] = ("compare",)
    accepts: ClassVar[tuple[str, ...]] = ("baseline",)

    @classmethod
    def keep_rows(cls, roles: Roles) -> None:
        roles.require("compare")

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        periods = Labels.read(roles.column("compare"))
        if len(periods) != 2:
            fault = f" needs two periods or groups, but has {len(periods):,}. Name a column of two "
            remedy = "values, or leave the others out with ", Mention("missing_codes"), "."
            raise CorrvizError(Message(Mention("compare", periods.name), fault, *remedy))
        if len(plain) > 1:
            target = Labels.read(roles.column("target"))
            raise target.ask(f"Which class of {target.name!r} is to be compared?", "positive")
        question = f"Which value of {periods.name!r} is the earlier, or the one to compare with?"
        base = find_baseline(periods, roles.options.baseline, "compared column", question, _EARLIER)
        if periods.kind == "category":  # numbers and dates of another table tell their own order
            roles.decided["baseline"] = periods.labels[base]
        # Whatever is no input here must not explain the move in another table either.
        roles.decided["exclude"] = roles.options.exclude or None
        later = periods.codes != base
        _leave_out_calendars(roles, periods.name, later)
        names = tuple(f"{periods.name} = {spell(periods.labels[at])}" for at in (base, 1 - base))
        causes = {"rate": RateMoved, "mix": ShareMoved}.items()
        return [it.like(plain[0], arm=cause, later=later, periods=names) for cause, it in causes]

    @property
    def is_fitted(self) -> bool:
        return not self.is_cut_short

    @property
    def varies(self) -> bool:
        """Whether the target varies, and both periods have rows."""
        return bool(super().varies and self.later.any() and not self.later.all())

    @property
    def subject(self) -> Subject:
        caveat = "This is of both periods together."
        return replace(super().subject, periods=self.periods, caveat=caveat)

    @cached_property
    def period(self) -> ClassRate:
        """The plain question of which rows are `later`."""
        return ClassRate.like(self, positive=True, values=self.later * 1.0)

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the rate or mean on a formula's rows in each period, and their share of it."""
        rates, shares = {}, {}
        for name, rows in (("before", ~self.later), ("after", self.later)):
            rates[name], total = self.rows_and_rate(rows & truth)[1], self.weight[rows].sum()
            shares[f"share_{name}"] = self.weight[rows & truth].sum() / total if total else math.nan
        return rates | shares

    def level_test(self) -> MeanTest:
        """Return the test of whether a formula's rows differ from the others of their period."""
        return MeanTest(self._standard[0], Projection(self.units, self.later * 1))

    def moves(self, segments: Floats) -> Moves:
        """Return the move that like rows share, and that of some (segments, rows) beyond it."""
        ones = np.ones(len(self.values))
        mean = np.average(self.values, weights=self.weight)  # `overall` takes `y`, which takes this
        expected = mean * ones if self.expected is None else self.expected
        chance = self.period.overall * ones if self.chance is None else self.chance
        return Moves(
            self.values, self.units, self.later, expected, chance, segments, not self.numeric
        )


class RateMoved(Comparison):
    """Where did like rows move by more, or less, than the move that all share?"""

    @cached_property
    def y(self) -> Floats:
        return self.test().contrasts

    @property
    def effect_name(self) -> str:
        return "move beyond that of the other rows"

    @property
    def scored(self) -> str:
        return f"the move in {super().scored}"

    def test(self, strata: Strata | None = None) -> MoveTest:
        if strata is None or not strata.rows.any():
            return self._alone.test
        return self.moves(strata.patterns[strata.rows, 1:].T).test

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        others = () if strata is None else strata.patterns[strata.rows, 1:].T
        return self.moves(np.array([*others, truth], float)).effect_of_last(truth, not self.numeric)

    def scales(self) -> tuple[Scale, ...]:
        moves = self._alone
        spread = np.average(moves.surprise**2, weights=self.weight)
        return (Scale(self.y / (spread or 1), unit=moves.unit),)

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        return self.test(strata).contrasts

    def explained(self, strata: Strata) -> bool:
        return not self.test(strata).contrasts.any()

    @cached_property
    def _alone(self) -> Moves:
        return self.moves(np.zeros(0))


class ShareMoved(Comparison):
    """Which rows are commoner, or rarer, in the later period?"""

    @property
    def y(self) -> Floats:
        return self.period.values

    @property
    def effect_name(self) -> str:
        return "change in share"

    @property
    def subject(self) -> Subject:
        return replace(super().subject, in_points=True)

    @property
    def scored(self) -> str:
        return self.periods[1]

    def test(self, strata: Strata | None = None) -> AssociationTest:
        return self.period.test(strata)

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        if self.later.all() or not self.later.any():
            return UNKNOWN
        return replace(self.period, values=truth.astype(float)).effect(self.later, strata)

    def scales(self) -> tuple[Scale, ...]:
        return self.period.scales()


def _leave_out_calendars(roles: Roles, compared: str, later: Mask) -> None:
    """Leave out the columns that give the period away, since they leave no like rows to compare."""
    names = [
        name
        for name, at in roles.others()
        if not (name in roles.chosen or name in roles.options.exclude or name in roles.left_out)
        if _gives_away(roles.other(at), later)
    ]
    if names:
        roles.left_out += names
        roles.notes.append(f"Left out, as it all but gives {compared!r} away: {quote(names)}.")


def _gives_away(column: pd.Series, later: Mask) -> bool:
    """Tell whether the periods have next to no value in common, or lie apart on a number."""
    if holds_lists(column):
        return False
    codes = codes_of(column)
    if (codes.max() + 1) * _FEWEST_REPEATS <= len(codes):
        is_shared = np.isin(codes, codes[later]) & np.isin(codes, codes[~later])
        if max(is_shared[later].mean(), is_shared[~later].mean()) <= 1 - _TELLING:
            return True
    if codes.max() < 2 or (kind := values.kind_of(column)) not in ("number", "date"):
        return False
    points = values.read(column, kind).values
    sides = [points[rows & ~np.isnan(points)] for rows in (later, ~later)]
    if not all(map(len, sides)):
        return False
    ends = np.array([np.quantile(it, [1 - _TELLING, _TELLING], method="nearest") for it in sides])
    return bool(ends[:, 0].max() > ends[:, 1].min())
