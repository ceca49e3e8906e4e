"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrviz.files.headers import Grid
from corrviz.files.source import InputFile


def read_json_lines(source: InputFile) -> Grid:
    """Read every cell as its own object. An object within another gives ``outer.inner``.

    Arrow's and pandas' readers are not used: one refuses a key that changes its type, and the other
    rounds long whole numbers.
    """
    rows = {}
    with source.parsed_as("JSON Lines"), source.open() as stream:
        for number, line in enumerate(stream, 1):
            try:
                if line.strip():
                    rows[number] = dict(_cells(json.loads(line), ""))
            except (ValueError, AttributeError):
                raise source.error(
                    f"holds JSON, but line {number} is not one whole object. Save the table as "
                    "JSON Lines, CSV, Excel or Parquet."
                ) from None
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    source.check_width(len(names))
    source.check_size(len(names) * len(rows), " once each row has every column")
    cells = {
        at: pd.Series([row.get(it) for row in rows.values()], dtype=object)
        for at, it in enumerate(names)
    }
    return Grid(
        pd.DataFrame(cells, range(len(rows))).set_axis(list(rows)), names, {"format": "jsonl"}
    )


def _cells(record: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif isinstance(value, list) and any(isinstance(it, dict | list) for it in value):
            yield prefix + key, json.dumps(value, ensure_ascii=False)  # these are no tags
        else:
            yield prefix + key, value
