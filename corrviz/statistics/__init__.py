"""Tests and fits on plain arrays. Every tail is exact or bounded, never approximated."""
