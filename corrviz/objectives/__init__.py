"""The question that a search answers: its row weights, scores, tests, shuffles and splits."""

from corrviz.objectives.base import Measures, Objective

__all__ = ["Measures", "Objective"]
