"""Moved."""

from corrviz.objectives.target import classes, default_positive

__all__ = ["classes", "default_positive"]
