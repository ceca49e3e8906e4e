"""Where do events come more often, for the time or the number that was at risk?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import Question
from corrviz.questions.labels import Labels
from corrviz.questions.plain import Mean
from corrviz.questions.roles import Roles, read_times
from corrviz.questions.words import ratio_sentence, with_interval
from corrviz.record import Subject
from corrviz.statistics.rates import rate_ratio
from corrviz.statistics.robust import Effect
from corrviz.statistics.scales import LogMean, Scale
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import Units

_MOST_TOTALS, _FEWEST_EVENTS = 300, 5  # rows, and events expected of the median one
_RANGE = 1e-50, 1e50  # of an exposure, so that the rates and their squares stay finite


@dataclass(frozen=True, eq=False, kw_only=True)
class Exposure(Mean):
    """Counts over exposures. `values` is each row's own rate, and its weight includes its exposure.

    So a weighted mean is a sum of counts over a sum of exposures, and the test of means is the
    robust score test of a Poisson regression.

    Attributes
    ----------
    exposures
        Of one copy of each row.
    rate_of
        Such as "claims per unit of years".
    """

    exposures: Floats
    rate_of: str = ""
    needs = ("exposure",)
    is_of_events = True

    @classmethod
    def keep_rows(cls, roles: Roles) -> None:
        if "exposure" in roles.columns:
            roles.require("exposure")
        exposures = read_times(roles.cells("exposure"))
        good = (exposures == 0) | ((exposures >= _RANGE[0]) & (exposures <= _RANGE[1]))
        remedy = "Give it as a number, or leave such rows out with ", Mention("missing_codes"), "."
        roles.check("exposure", good, "finite and not negative", Message(*remedy))
        if not exposures.any():
            raise CorrvizError(Message(Mention("exposure"), " is 0 in every row. Choose another."))
        roles.leave_out(exposures == 0, "an exposure of 0, so no rate,")

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        (events, counted), cells = _events(roles, plain), roles.cells("exposure")
        exposures, first = read_times(cells), plain[0]
        roles.doubt_codes(cells)
        unit = "day" if cells.dtype.kind == "m" else "unit"
        question = cls.like(
            first,
            positive=None,
            values=events / exposures,
            sample_weight=first.weight * exposures,
            exposures=exposures,
            rate_of=f"{counted} per {unit} of {cells.name or 'exposure'}",
        )
        return [question]

    @cached_property
    def units(self) -> Units:
        """The independent units behind the rows, which may be a few large totals."""
        units = super().units
        is_few = units.groups is None and units.counts is None and self.n_rows <= _MOST_TOTALS
        if not (is_few and self.n_rows):
            return units
        is_large = self.overall * np.median(self.weight) >= _FEWEST_EVENTS * self._one_event
        return replace(units, are_totals=bool(is_large))

    @property
    def effect_name(self) -> str:
        return "log rate ratio"

    @property
    def subject(self) -> Subject:
        own = replace(super().subject, outcome=self.rate_of, ratio="rate_ratio")
        return replace(own, is_weighted=self._has_weights)

    @property
    def scored(self) -> str:
        return self.rate_of

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        return rate_ratio(self.values, self.units, self._cells(strata), truth, self._one_event)

    def scales(self) -> tuple[Scale, ...]:
        return LogMean(self.values / self.overall, unit=self.overall), super().scales()[0]

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the rate ratio with its interval."""
        return with_interval("rate_ratio", self.effect(truth).exp())

    def sentence(self, details: dict[str, float]) -> str | None:
        said = "For the same exposure, these rows have {} times the rate of the others"
        return ratio_sentence(said, "rate_ratio", details)

    def pictures(self, truth: Mask) -> dict[str, Any]:
        """Return none: the quantiles of single rows' rates are mostly 0."""
        return {}

    def _estimate(self, rows: Mask) -> Effect:
        """Return the rate with an interval on the log scale; without events, Poisson's bound."""
        rate, _, high = super()._estimate(rows)
        if rate == 0:
            return Effect(0.0, 0.0, -math.log(0.025) * self._one_event / self.weight[rows].sum())
        reach = high / rate - 1
        return Effect(0.0, -reach, reach).exp().times(rate)

    @cached_property
    def _one_event(self) -> float:
        """The weight of one event, or of the least amount if the target is not whole."""
        if not (has := self.values > 0).any():
            return 0.0
        amounts = self.values[has] * self.exposures[has]
        one = 1 if np.allclose(amounts, amounts.round(), atol=0) else amounts.min()
        return float(one * np.mean(self._own_weight[has] / self.exposures[has]))

    @cached_property
    def _has_weights(self) -> bool:
        given = self._own_weight / self.exposures
        return not np.allclose(given, given[0], atol=0)


def _events(roles: Roles, plain: list[Question]) -> tuple[Floats, str]:
    """Return each row's count, and what it is of. A class is one event in each of its rows."""
    target, role = Labels.read(roles.column("target")), ("With ", Mention("exposure"))
    if target.kind in ("number", "boolean") and roles.options.positive is None:
        roles.decided.pop("positive", None)  # counts of 0 and 1 may reach 2 in another table
        if (least := target.keys[0]) < 0:
            fault = f" the target is a count, but {target.name!r} has {least:g}. Choose another, "
            remedy = "or leave such rows out with ", Mention("missing_codes"), "."
            raise CorrvizError(Message(*role, fault, *remedy))
        return np.array(target.keys, float)[target.codes], target.name
    if len(plain) > 1:
        raise target.ask(f"Which value of {target.name!r} is the event to count?", "positive")
    return plain[0].values, plain[0].subject.outcome
