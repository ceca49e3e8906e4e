"""Formulas as one SELECT that selects the same rows as `FeatureSet.transform`."""

from corrviz.export.sql.databases import DIALECTS, DIALECTS_RUN, TITLES, dialect_named
from corrviz.export.sql.notes import sql_notes
from corrviz.export.sql.statement import render_sql

__all__ = ["DIALECTS", "DIALECTS_RUN", "TITLES", "dialect_named", "render_sql", "sql_notes"]
