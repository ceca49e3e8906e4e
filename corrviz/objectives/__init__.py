"""The question that a search answers: its row weights, scores, tests, shuffles and splits."""

from corrviz.objectives.base import Measures, Objective
from corrviz.statistics.robust import Effect

__all__ = ["Effect", "Measures", "Objective"]
