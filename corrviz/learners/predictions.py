"""A model's predictions as columns to add to a user's file."""

import warnings
from typing import Any

import pandas as pd

from corrviz.cells.text import spell


def prediction_columns(model: Any, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return ``prediction`` and any ``probability_CLASS`` columns, and what was not matched."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        columns = {"prediction": model.predict(table)}
        if hasattr(model, "predict_proba"):
            chances = model.predict_proba(table).round(6)
            for label, chance in zip(model.classes_, chances.T, strict=True):
                columns[f"probability_{spell(label)}"] = chance
    notes = [*model.features_.encoder.file_doubts(table), *(str(w.message) for w in caught)]
    return pd.DataFrame(columns, index=table.index), list(dict.fromkeys(notes))
