"""One table, and ways to save it."""

import csv
import datetime as dt
import io

import numpy as np
import pandas as pd
import xlsxwriter

from corrviz.cells.text import TEXT
from corrviz.files import large_text, parquet_parts
from corrviz.files import rows as splitting
from corrviz.tables import large_column


def customers(n_rows=40, seed=0):
    """Return a table with every kind of column, typed as `read_table` should give it."""
    random = np.random.default_rng(seed)
    days = random.integers(0, 900, n_rows)
    table = pd.DataFrame(
        {
            "zip": random.choice(["01067", "80331", "00420"], n_rows),
            "city": random.choice(["Zürich", "São Paulo", "Paris, TX", "NA", "None"], n_rows),
            "signup": np.datetime64("2022-01-01", "us") + days * np.timedelta64(1, "D"),
            "balance": random.normal(0, 3000, n_rows).round(2),
            "visits": random.integers(0, 5000, n_rows),
            "churn": random.choice(["Yes", "No"], n_rows),
        }
    )
    table.loc[3, ["signup", "balance"]] = None
    return with_text_dtype(table)


def with_text_dtype(table):
    """Type text as pandas 3 does by itself."""
    return table.astype({name: TEXT for name in table if table[name].dtype == object})


def rows_of(table, number=str, date="%Y-%m-%d", missing=""):
    """Return the header and the rows as text."""

    def spell(cell):
        if pd.isna(cell):
            return missing
        if isinstance(cell, dt.datetime):
            return cell.strftime(date)
        return cell if isinstance(cell, str) else number(cell)

    return [list(table.columns), *([spell(c) for c in row] for row in table.astype(object).values)]


def as_csv(rows, separator=",", end="\n", charset="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **dialect).writerows(rows)
    return text.getvalue().encode(charset)


def as_workbook(hidden=(), **sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, [None if pd.isna(cell) else cell for cell in row])
            sheet.hide() if name in hidden else sheet.activate()
    return data.getvalue()


def small_blocks(monkeypatch, n_bytes):
    monkeypatch.setattr(splitting, "_BLOCK", n_bytes)
    monkeypatch.setattr(splitting, "_BLOCK_PER_COLUMN", 1)


def doubts(table):
    return " ".join(table.attrs["corrviz"]["doubts"])


def small_stretches(monkeypatch, n_bytes=300, n_examples=6):
    """Have a small file read as a large one is: in many stretches, and from few examples."""
    monkeypatch.setattr(large_text, "STRETCH_BYTES", n_bytes)
    monkeypatch.setattr(large_column, "MOST_EXAMPLES", n_examples)
    monkeypatch.setattr(parquet_parts, "BATCH_BYTES", n_bytes)
