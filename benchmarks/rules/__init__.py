"""Checklists and ORs of ANDs beside RIPPER, a shallow tree and an integer program."""
