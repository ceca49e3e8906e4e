"""The question that a search answers: its row weights, scores, tests, shuffles and splits."""

from corrviz.questions.base import Measures, Question
from corrviz.statistics.robust import Effect

__all__ = ["Effect", "Measures", "Question"]
