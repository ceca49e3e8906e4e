"""The papers' tables measured again, and FormulaClassifier beside its peers."""
