"""Tests and fits on plain arrays."""
