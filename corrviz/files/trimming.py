"""Take out what is not data: empty columns, repeated headers, totals and footnotes.

Every rule gives the same answer on parsed cells as on cells as typed, so that `read_table`
returns the same rows with and without ``as_text``.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from corrviz.bits import Mask
from corrviz.cells.numerals import parse_numbers, widen
from corrviz.cells.text import MISSING_WORDS, TEXT, distinct, quote, spell, tidy
from corrviz.files.headers import Grid, is_value

_SUM = "((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|totale?|totaal|合計|合计|итого)"
_TOTAL = re.compile(rf"({_SUM}|average|mean)( .{{0,20}})?:?", re.IGNORECASE)
_SUBTOTAL = rf"(?i)\s*(.* )?{_SUM}( .*)?:?\s*"
_LABEL_COLUMNS = 3  # the first ones, in which a subtotal's label is looked for
_NOTE = re.compile(r"```|\x1a|# |\* |©|(source|notes?|exported|generated)\b|\(?\d+ rows?\b", re.I)
_MOST_FOOTER_ROWS = 10
_COMPARED_ROWS = 1000  # those above a last row, which show whether it is like data
_MOST_SUMS = 200  # columns in which a last row is checked for being their sum


def trim(grid: Grid) -> None:
    """Drop such rows and columns from the grid, and add a doubt for each row that had content."""
    width = grid.cells.shape[1]
    if grid.headers is not None:
        names = list(map(tidy, grid.headers))
        repeats = _matching(grid.cells, names)
        words = [(at, name) for at, name in enumerate(names) if name and not is_value(name)]
        # A name that is also found in other rows is a category, and the row is data.
        is_apart = (_equal(grid.cells[at], name).sum() == len(repeats) for at, name in words)
        if len(repeats) and len(words) > 1 and all(is_apart):
            grid.doubts.append(
                f"{grid.unit} {grid.cells.index[repeats[0]]} repeats the header. Such rows "
                f"are left out ({len(repeats):,} in all)."
            )
            grid.cells = grid.cells.drop(index=grid.cells.index[repeats])
    unnamed = [at for at in grid.cells if grid.headers is None or not grid.headers[at].strip()]
    empty = [at for at in unnamed if _equal(grid.cells[at], "").all()]
    if grid.headers is None:  # keep the numbering: only a separator at the end of each line goes
        empty = [at for at in empty if at == grid.cells.shape[1] - 1]
    if empty:
        grid.cells = grid.cells.drop(columns=empty)
    _drop_subtotals(grid)
    for _ in range(_MOST_FOOTER_ROWS):
        if len(grid.cells) < 3 or grid.cells.shape[1] < 2 or not _drop_footer(grid):
            break
    if len(short := grid.cells.index.intersection(grid.short)):
        more = f" (as have {len(short) - 1:,} more)" if len(short) > 1 else ""
        grid.doubts.append(
            f"Line {short[0]} has fewer than {width} cells{more}. The last ones count as missing; "
            "check that none was lost further left."
        )


def name_columns(grid: Grid) -> list[str]:
    """Return a tidy and distinct name for each column."""
    if grid.headers is None:
        return [f"column_{at + 1}" for at in grid.cells]
    wanted = [re.sub(r"\s*[\r\n]\s*", " ", tidy(grid.headers[at])) for at in grid.cells]
    taken, uses, names, renamed = set(wanted), Counter[str](), [], []
    for at, header in enumerate(wanted):
        stem = name = header or f"column_{at + 1}"
        uses[stem] += 1
        if not header or uses[stem] > 1:
            while name in taken:
                name = f"{stem}_{max(uses[stem], 2)}"
                uses[stem] += name in taken
            taken.add(name)
            renamed += [name] if header else []
        names.append(name)
    if renamed:
        grid.doubts.append(f"Some columns share a name. The later ones became {quote(renamed, 6)}.")
    return names


def _equal(column: pd.Series, text: str) -> Mask:
    """Return which cells are this text, spaces aside. Missing cells are the empty text."""
    if column.dtype.kind in "biuf":
        return column.isna().to_numpy(bool) & (text == "")
    return distinct(column).equal(text)


def _is_missing(column: pd.Series) -> Mask:
    cells = distinct(column)
    return cells.rows(cells.absent, empty=True)


def _matching(cells: pd.DataFrame, texts: list[str]) -> np.ndarray:
    """Return the positions of the rows that hold exactly these texts."""
    rows = np.arange(len(cells))
    # Numbers first: they rule out most rows at no cost.
    for at in np.argsort([dtype.kind not in "biuf" for dtype in cells.dtypes], kind="stable"):
        if not is_value(texts[at]):
            column = cells[at] if len(rows) == len(cells) else cells[at].iloc[rows]
            rows = rows[_equal(column, texts[at])]
            if not len(rows):
                break
    return rows if not all(map(is_value, texts)) else rows[:0]


def _set_aside(grid: Grid, positions: np.ndarray | list[int]) -> None:
    rows = grid.cells.iloc[positions].astype(object)
    grid.cells, grid.left_out = grid.cells.drop(index=rows.index), pd.concat([rows, grid.left_out])


def _drop_subtotals(grid: Grid) -> None:
    """Drop the rows that are called a total, and mostly hold the sums since the last such row."""
    is_labelled = np.zeros(len(grid.cells), bool)
    for _, column in grid.cells.iloc[:, :_LABEL_COLUMNS].select_dtypes(exclude="number").items():
        is_labelled |= column.astype(TEXT).str.fullmatch(_SUBTOTAL, na=False).to_numpy(bool)
    if not is_labelled[:-1].any():
        return
    columns = grid.cells.iloc[:, :_MOST_SUMS].items()
    numbers = np.column_stack([_numbers(grid, column) for _, column in columns])
    rows, finite = np.flatnonzero(is_labelled), np.nan_to_num(numbers, posinf=0, neginf=0)
    starts = np.append(0, rows[:-1] + 1)
    sums = np.add.reduceat(finite[: rows[-1] + 1], starts) - finite[rows]
    stated = finite[rows] != 0
    are_sums = 2 * (_is_close(finite[rows], sums) & stated).sum(axis=1) > stated.sum(axis=1)
    # If a label amid the rows has no sums beside it, they are all data, such as "Total loss".
    if are_sums[: -1 if is_labelled[-1] else None].all() and (are_sums & (rows - starts > 1)).any():
        grid.doubts.append(
            f"{grid.unit} {grid.cells.index[rows[are_sums][0]]} looks like a subtotal. Such rows "
            f"are left out ({are_sums.sum():,} in all)."
        )
        _set_aside(grid, rows[are_sums])


def _is_close(stated: np.ndarray, total: np.ndarray) -> Mask:
    return np.isclose(stated, total, rtol=1e-6, atol=0.006)  # a total may be rounded to cents


def _drop_footer(grid: Grid) -> bool:
    """Drop the last row if it is a note or a total, and return whether it was."""
    cells, line = grid.cells, grid.cells.index[-1]
    last = {at: spell(cell).strip() for at, cell in cells.iloc[-1].dropna().items()}
    last = {at: text for at, text in last.items() if text.lower() not in MISSING_WORDS}
    words = {at: text for at, text in last.items() if not is_value(text)}
    words = {at: text for at, text in words.items() if text.lower() not in ("true", "false")}
    if any(
        _equal(cells[at].iloc[-_COMPARED_ROWS - 1 : -1], text).any() for at, text in words.items()
    ):
        return False
    label = next(iter(words.values()), "")
    is_apart = line - 1 not in cells.index and line - 1 not in grid.left_out.index
    if list(last) == list(words) == [cells.columns[0]] and (_NOTE.match(label) or is_apart):
        what = f"a note ({quote([label])})"
    elif len(words) <= 2 and _is_total(grid, last, label):
        what = "totals"
    else:
        return False
    _set_aside(grid, [-1])
    grid.doubts.append(
        f"{grid.unit} {line} looks like {what} and is left out. If it is data, move it up."
    )
    return True


def _is_total(grid: Grid, last: dict[int, str], label: str) -> bool:
    """Return whether the last row is labelled as a total, or holds the sums of the rows above."""
    is_labelled = bool(_TOTAL.fullmatch(label))
    if is_labelled and len(label.split()) == 1 and label.lower() not in ("average", "mean"):
        # A firm may be called Total, but not in a column of ids, and its row is filled as others.
        above = grid.cells.iloc[-_COMPARED_ROWS - 1 : -1]
        at = next(at for at, text in last.items() if text == label)
        is_sparse = any(not _is_missing(above[at]).any() for at in above if at not in last)
        if is_sparse or is_value(spell(above[at].iloc[-1])):
            return True
    n_sums = 0
    for at in [at for at, text in last.items() if is_value(text)][:_MOST_SUMS]:
        if not is_labelled:  # a quick look first: a sum stands out from the rows just above it
            tail = np.abs(_numbers(grid, grid.cells[at].iloc[-20:]))
            if len(tail) < 5 or not tail[-1] > 1.5 * np.nanmax(tail[:-1], initial=1):
                continue
        numbers = _numbers(grid, grid.cells[at])
        total = np.nansum(numbers[:-1][np.isfinite(numbers[:-1])])
        is_mean = is_labelled and np.isclose(numbers[-1], total / (len(numbers) - 1), rtol=1e-3)
        n_sums += bool(total and (is_mean or _is_close(numbers[-1], total)))
    return n_sums >= (1 if is_labelled else 2)


def _numbers(grid: Grid, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return widen(column.to_numpy())
    return parse_numbers(distinct(column), prefer=grid.decisions["decimal"]).values
