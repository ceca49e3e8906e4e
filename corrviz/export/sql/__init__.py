"""Formulas as one SELECT that selects the same rows as `FeatureSet.transform`."""

from corrviz.export.sql.databases import DIALECTS, DIALECTS_RUN, TITLES
from corrviz.export.sql.declared import searched_dialect
from corrviz.export.sql.statement import Statement

__all__ = ["DIALECTS", "DIALECTS_RUN", "TITLES", "Statement", "searched_dialect"]
