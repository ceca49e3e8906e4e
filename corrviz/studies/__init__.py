"""Experiments on the search and the learners: cross-validation, scaling, the lab."""
