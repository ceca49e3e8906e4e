"""Choosing among the formulas that a search proposes, for `discover` and for the learners."""
