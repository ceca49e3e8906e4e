"""Where does an event come sooner, beyond the columns whose effect is already known?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from corrviz.bits import Floats
from corrviz.questions.adjusted import WithFactors, read_factors
from corrviz.questions.base import Question
from corrviz.questions.roles import Roles
from corrviz.questions.survival import Survival
from corrviz.record import Subject
from corrviz.statistics.cox import CoxTest
from corrviz.statistics.hazards import HazardTest
from corrviz.statistics.projection import Projection
from corrviz.statistics.strata import Strata


@dataclass(frozen=True, eq=False, kw_only=True)
class AdjustedSurvival(WithFactors, Survival):
    """A Cox model, stratified by the factors that are matched exactly, with terms for the rest."""

    needs = ("duration", "adjust_for")

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        more = read_factors(roles, plain[0].n_rows) | cls._read_times(roles, plain[0])
        return [cls.like(question, **more) for question in plain]

    @property
    def effect_name(self) -> str:
        return "adjusted log hazard ratio"

    @property
    def subject(self) -> Subject:
        caveat = f"They do not allow for {', '.join(self.factors)}; the hazard ratio does."
        return replace(super().subject, caveat=caveat)

    def test(self, strata: Strata | None = None) -> HazardTest:
        known = self._known(strata)
        which = "test" if known is self._own_known else "test within"
        if self._fits.get(which, (None,))[0] is not known:
            self._fits[which] = known, self._test_beside(known)
        return self._fits[which][1]

    def sentence(self, details: dict[str, float]) -> str | None:
        said = super().sentence(details)
        return said and f"Allowing for {', '.join(self.factors)}, {said[0].lower()}{said[1:]}"

    @cached_property
    def _to_fit(self) -> tuple[Floats, float]:
        return Survival.test(self).residuals, float(self.values @ self.copies)

    def _fit(self, stop: Callable[[], bool]) -> None:
        super()._fit(stop)
        known = self._fits["known"]
        self._fits["test"] = known, self._test_beside(known, stop)

    def _test_beside(self, known: Projection, stop: Callable[[], bool] = bool) -> HazardTest:
        if known.basis is None:
            return HazardTest(*self._of_test(known.cells))
        return CoxTest(*self._of_test(known.cells), known.basis, stop=stop)
