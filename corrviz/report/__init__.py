"""A search's findings as one HTML page that needs no network."""

from corrviz.report.page import render_report

__all__ = ["render_report"]
