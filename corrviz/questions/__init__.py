"""The question that a search answers: its row weights, scores, tests, shuffles and splits."""

from corrviz.questions.base import Measures, Question

__all__ = ["Measures", "Question"]
