"""Where does an event come sooner, when some rows were not watched until it came?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.text import quote
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import Question
from corrviz.questions.labels import Labels, sole
from corrviz.questions.roles import Roles, read_times
from corrviz.questions.words import ratio_sentence, with_interval
from corrviz.record import Curve, Subject
from corrviz.record.subject import label
from corrviz.statistics.hazards import HazardTest, kaplan_meier
from corrviz.statistics.robust import Effect
from corrviz.statistics.scales import LogHazard, Scale
from corrviz.statistics.scores import rank_correlation
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import Units

_IN_STEP = 0.8  # the rank correlation with the time observed, of a column that builds up over it
_FEWEST_CENSORED = 20  # rows that are enough to tell it from a risk factor
_MOST_OFFERED = 10  # values of a target, of which the user is asked to name the event
_CENSORED = {
    *("censored", "censor", "censoring", "cens", "cnsr", "noevent", "eventfree"),
    *("zensiert", "censure", "censura", "censurado"),
}
_GOING_ON = {
    *("alive", "living", "survived", "active", "retained", "stayed", "current", "working"),
    *("lebend", "aktiv", "vivant", "actif", "vivo", "viva", "activo", "ativo", "attivo"),
}
_NO_EVENT = {*_CENSORED, *_GOING_ON, "still", "free"}  # in a name, such as still_customer
_ENDED = {
    *("event", "dead", "died", "death", "deceased", "relapsed", "failed", "defaulted", "inactive"),
    *("churn", "churned", "cancelled", "canceled", "left", "terminated", "resigned", "closed"),
    *("tot", "verstorben", "gekundigt", "mort", "decede", "resilie", "muerto", "fallecido"),
    *("morto", "obito", "deceduto", "cancelado", "inactivo", "inativo", "inaktiv", "inactif"),
}


def _leave_out_clocks(roles: Roles, times: Floats, censored: Mask) -> None:
    """Leave out the numbers and dates that only measure how long each row was watched.

    A true risk factor can also follow the times closely, but not those of the censored rows.
    """
    names = []
    for name, at in roles.others():
        if name in roles.chosen or name in roles.options.exclude or name in roles.left_out:
            continue
        column = roles.other(at)
        if not holds_lists(column) and (kind := values.kind_of(column)) in ("number", "date"):
            points = values.read(column, kind).values
            if np.count_nonzero(censored & ~np.isnan(points)) >= _FEWEST_CENSORED and all(
                abs(rank_correlation(points[rows], times[rows])) >= _IN_STEP
                for rows in (censored, slice(None))
            ):
                names.append(name)
    if names:
        roles.left_out += names
        roles.warnings.append(
            Message(
                f"Left out, as the time observed all but fixes it: {quote(names)}. What builds up "
                "over that time, such as a total paid, seems to protect from the event. If it was "
                "known at the start, use ",
                *(Mention("encoding", dict.fromkeys(names, "auto")), "."),
            )
        )


def _censored(target: Labels) -> int | None:
    """Return which of two values plainly says that there was no event, if one does."""
    if target.kind != "category":  # 1 and 2 are used both ways, and 1 may mark the censored rows
        return 0 if target.keys[0] == 0 and not target.may_mark(_NO_EVENT) else None
    going_on = target.saying(_GOING_ON)
    if target.saying(_ENDED) or not going_on:  # beside "pending", "active" may be the event
        is_numbered = [key[:2] for key in target.keys] == ["0:", "1:"]  # as in 0:DiseaseFree
        return sole(target.saying(_CENSORED), going_on, target.denials(), [0] * is_numbered)
    return sole(target.saying(_CENSORED))


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Question):
    """Time to an event. `values` is 1 where the event was seen, at the row's entry in `times`."""

    times: Floats
    time: str = "time"  # what the times are called
    needs: ClassVar[tuple[str, ...]] = ("duration",)
    is_of_events, of_outcome = True, ("duration",)

    @classmethod
    def keep_rows(cls, roles: Roles) -> None:
        if "duration" in roles.columns:  # R gives -Inf as the latest of no dates
            cells = roles.column("duration")
            roles.require("duration", values.missing(cells) | np.isneginf(read_times(cells)))

    @classmethod
    def usual_class(cls, target: Labels) -> Any:
        """Return the event, or ask for it. The wrong one does not just mirror the result."""
        if len(target) < 2:
            return None
        if len(target) > _MOST_OFFERED:
            role = "With ", Mention("duration"), " the target says whether the event was seen, but "
            fault = f"{target.name!r} has {len(target):,} values. Name the event's as "
            raise CorrvizError(Message(*role, fault, Mention("positive"), "."))
        if len(target) > 2 or (censored := _censored(target)) is None:
            raise target.ask(f"Which value of {target.name!r} is the event?", "positive")
        return target.labels[1 - censored]

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        times = cls._read_times(roles, plain[0])
        return [cls.like(question, **times) for question in plain]

    @staticmethod
    def _read_times(roles: Roles, plain: Question) -> dict[str, Any]:
        cells = roles.cells("duration")
        times, way_out = read_times(cells), Mention("missing_codes")
        remedy = Message("Give the time as a number, or leave such rows out with ", way_out, ".")
        good = np.isfinite(times) & (times >= 0)
        roles.check("duration", good, "finite and not negative", remedy)
        roles.doubt_codes(cells)
        _leave_out_clocks(roles, times, plain.values == 0)
        return {"times": times, "time": str(cells.name or "time")}

    @cached_property
    def y(self) -> Floats:
        """Each row's event less the hazard that it was exposed to."""
        return self.test().residuals

    @property
    def effect_name(self) -> str:
        return "log hazard ratio"

    @property
    def subject(self) -> Subject:
        event, plain = f"{self.target} = {label(self.positive)}", super().subject
        return replace(plain, outcome=event, time=self.time, ratio="hazard_ratio", in_points=False)

    @property
    def scored(self) -> str:
        return f"the hazard of {self.subject.outcome}"

    @property
    def varies(self) -> bool:
        """Whether some event was seen while a row that outlasted it was watched."""
        return bool(self.values.any() and np.abs(self.y).max() > 1e-9)

    def test(self, strata: Strata | None = None) -> HazardTest:
        return HazardTest(*self._of_test(self._cells(strata)))

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        return self.test(strata).effect(truth)

    def scales(self) -> tuple[Scale, ...]:
        return (LogHazard(self.values, ranks=self._ranks),)

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return the residuals from a hazard of its own for each stratum, as the test has."""
        return self.test(strata).residuals

    def explained(self, strata: Strata) -> bool:
        return bool(np.abs(self.test(strata).residuals).max() <= 1e-9)

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the hazard ratio with its interval."""
        return with_interval("hazard_ratio", self.effect(truth).exp())

    def sentence(self, details: dict[str, float]) -> str | None:
        said = "At any one time the event is {} times as likely for these rows as for the others"
        return ratio_sentence(said, "hazard_ratio", details)

    def pictures(self, truth: Mask) -> dict[str, Any]:
        curves = tuple(self._curve(rows) if rows.any() else None for rows in (truth, ~truth))
        return super().pictures(truth) | {"curves": curves}

    def _curve(self, rows: Mask) -> Curve:
        """Return a curve on a grid of at most 1,000 times, so that it lists no row's own time."""
        times, survival, at_risk = kaplan_meier(
            self.times[rows], self.values[rows], self.weight[rows]
        )
        times = times.round(2 - math.floor(math.log10(self.times.max() or 1)))
        kept = np.append(np.diff(times) > 0, True)
        kept[0] = True
        return Curve(*(tuple(each[kept].tolist()) for each in (times, survival, at_risk)))

    def _of_test(self, cells: Ints) -> tuple[Floats, Ints, Units, Ints, bool]:
        is_plain = not self.is_weighted and self.units.groups is None
        return self.values, self._ranks, self.units, cells, is_plain

    @cached_property
    def _ranks(self) -> Ints:
        return np.unique(self.times, return_inverse=True)[1]
