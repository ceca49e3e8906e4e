"""Take out what is not data: empty columns, repeated headers, totals and footnotes.

Every rule gives the same answer on parsed cells as on cells as typed, so that `read_table`
returns the same rows with and without ``as_text``.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from corrviz.bits import Ints, Mask
from corrviz.cells.numerals import parse_numbers, widen
from corrviz.cells.text import MISSING_WORDS, TEXT, distinct, quote, spell, tidy
from corrviz.files.headers import Grid, is_value

_SUM = "((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|totale?|totaal|合計|合计|итого)"
_SUM_STEMS = "tot|sum|gesamt|合|итого"  # each spelling of `_SUM` holds one
_TOTAL = re.compile(rf"({_SUM}|average|mean)( .{{0,20}})?:?", re.IGNORECASE)
_SUBTOTAL = rf"(?i)\s*(.* )?{_SUM}( .*)?:?\s*"
_LABEL_COLUMNS = 3  # the first ones, in which a subtotal's label is looked for
_NOTE = re.compile(r"```|\x1a|# |\* |©|(source|notes?|exported|generated)\b|\(?\d+ rows?\b", re.I)
_MOST_FOOTER_ROWS = 10
_COMPARED_ROWS = 1000  # those above a last row, which show whether it is like data
_MOST_SUMS = 200  # columns in which a last row is checked for being their sum
_LAST_ROWS = 2 * _COMPARED_ROWS  # of a large file, which are held

Stretches = Callable[[], Iterable[pd.DataFrame]]


def trim(grid: Grid, stretches: Stretches | None = None) -> None:
    """Drop such rows and columns from the grid, and add a doubt for each row that had content.

    Of a file that is too large to hold, `stretches` gives all rows, as often as it is asked. The
    grid then gets only the last rows as its cells, and its `data_in` trims the others.
    """
    names = list(map(tidy, grid.headers or []))
    repeats: list[int] = []
    empty, has_labels = None, False
    for cells in stretches() if stretches else [grid.cells]:
        if empty is None:
            # Without names, keep the numbering: only a separator at the end of each line goes.
            unnamed = [at for at, name in enumerate(grid.headers or []) if not name.strip()]
            empty = list(cells.columns[-1:]) if grid.headers is None else unnamed
        empty = [at for at in empty if _equal(cells[at], "").all()]
        repeats += cells.index[_matching(cells, names)].tolist() if names else []
        has_labels = has_labels or bool(_are_labelled(cells, _LABEL_COLUMNS + len(empty)).any())
        if stretches:
            last = [grid.cells] * len(grid.cells.columns[:1]) + [cells.iloc[-_LAST_ROWS:]]
            grid.cells = pd.concat(last).iloc[-_LAST_ROWS:]

    def data() -> Iterable[pd.DataFrame]:
        return filter(len, map(grid.data_in, stretches())) if stretches else [grid.cells]

    width = grid.cells.shape[1]
    _drop_repeats(grid, data, repeats, names)
    if empty:
        grid.cells = grid.cells.drop(columns=empty)
    if has_labels:
        _drop_subtotals(grid, data)
    for _ in range(_MOST_FOOTER_ROWS):
        if len(grid.cells) < 3 or grid.cells.shape[1] < 2 or not _drop_footer(grid, data):
            break
    short = grid.cells.index.intersection(grid.short)
    grid.doubts += doubt_short(short, len(short), width)


def doubt_short(lines: Sequence[int], count: int, width: int) -> list[str]:
    """Doubt the rows that had too few cells, of which `lines` has at least the first."""
    more = f" (as have {count - 1:,} more)" if count > 1 else ""
    return [
        f"Line {line} has fewer than {width} cells{more}. The last ones count as missing; "
        "check that none was lost further left."
        for line in lines[:1]
    ]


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
    # Tidying is slow, and leaves a run of ASCII letters as it is. Few cells have that run.
    if isinstance(column.dtype, pd.StringDtype) and (run := re.search("[A-Za-z0-9]+", text)):
        is_equal = np.array(column.str.contains(run[0], regex=False, na=False), bool)
        is_equal[is_equal] = distinct(column[is_equal]).equal(text)
        return is_equal
    return distinct(column).equal(text)


def _is_missing(column: pd.Series) -> Mask:
    cells = distinct(column)
    return cells.rows(cells.absent, empty=True)


def _matching(cells: pd.DataFrame, texts: list[str]) -> np.ndarray:
    """Return the positions of the rows that hold exactly these texts."""
    rows = np.arange(len(cells))
    # Numbers first, then named columns: they rule out most rows at little cost.
    is_text = [dtype.kind not in "biuf" for dtype in cells.dtypes]
    for at in np.lexsort([[not text for text in texts], is_text]):
        if not is_value(texts[at]):
            column = cells[at] if len(rows) == len(cells) else cells[at].iloc[rows]
            rows = rows[_equal(column, texts[at])]
            if not len(rows):
                break
    return rows if not all(map(is_value, texts)) else rows[:0]


def _drop_repeats(grid: Grid, data: Stretches, lines: list[int], names: list[str]) -> None:
    words = [(at, name) for at, name in enumerate(names) if name and not is_value(name)]
    if not lines or len(words) < 2:
        return
    # A name that is also found in other rows is a category, and the row is data.
    n_found = sum(_equal(cells[at], name).sum() for cells in data() for at, name in words)
    if n_found == len(lines) * len(words):
        grid.doubts.append(
            f"{grid.unit} {lines[0]} repeats the header. Such rows are left out "
            f"({len(lines):,} in all)."
        )
        grid.cells, grid.repeats = grid.cells.drop(index=lines, errors="ignore"), lines


def _set_aside(grid: Grid, rows: pd.DataFrame) -> None:
    grid.cells = grid.cells.drop(index=rows.index, errors="ignore")
    grid.left_out = pd.concat([rows.astype(object), grid.left_out])


def _are_labelled(cells: pd.DataFrame, n_columns: int) -> Mask:
    """Return which rows are called a total in one of the first columns."""
    is_labelled = np.zeros(len(cells), bool)
    for _, column in cells.iloc[:, :n_columns].select_dtypes(exclude="number").items():
        texts = column.astype(TEXT)
        rows = np.flatnonzero(texts.str.contains(_SUM_STEMS, case=False, na=False))  # far quicker
        is_labelled[rows] |= texts.iloc[rows].str.fullmatch(_SUBTOTAL).to_numpy(bool)
    return is_labelled


def _drop_subtotals(grid: Grid, data: Stretches) -> None:
    """Drop the rows that are called a total, and mostly hold the sums since the last such row."""
    found, has_rows, has_inner = [], False, False
    for rows, are_sums, n_summed in _labelled_rows(grid, data):
        is_inner = rows.index != grid.cells.index[-1]
        # If a label amid the rows has no sums beside it, they are all data, such as "Total loss".
        if not are_sums[is_inner].all():
            return
        found.append(rows[are_sums])
        has_rows |= bool((n_summed[are_sums] > 1).any())
        has_inner |= bool(is_inner.any())
    if has_rows and has_inner:
        subtotals = pd.concat(found)
        grid.doubts.append(
            f"{grid.unit} {subtotals.index[0]} looks like a subtotal. Such rows "
            f"are left out ({len(subtotals):,} in all)."
        )
        _set_aside(grid, subtotals)


def _labelled_rows(grid: Grid, data: Stretches) -> Iterator[tuple[pd.DataFrame, Mask, Ints]]:
    """Yield the rows called a total, whether each holds sums, and how many rows it would sum."""
    carried, n_carried = 0.0, 0  # of the rows since the last label, in earlier stretches
    for cells in data():
        rows = np.flatnonzero(_are_labelled(cells, _LABEL_COLUMNS))
        columns = cells.iloc[:, :_MOST_SUMS].items()
        finite = _finite(np.column_stack([_numbers(grid, column) for _, column in columns]))
        starts = np.append(0, rows + 1)
        sums = np.add.reduceat(np.vstack([finite, np.zeros_like(finite[:1])]), starts)
        sizes = np.append(rows, len(cells)) - starts
        sums[0], sizes[0] = sums[0] + carried, sizes[0] + n_carried
        carried, n_carried, stated = sums[-1], sizes[-1], finite[rows] != 0
        are_close = _is_close(finite[rows], sums[:-1] - finite[rows]) & stated
        yield cells.iloc[rows], 2 * are_close.sum(axis=1) > stated.sum(axis=1), sizes[:-1]


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.nan_to_num(numbers, posinf=0, neginf=0)


def _is_close(stated: np.ndarray, total: np.ndarray) -> Mask:
    return np.isclose(stated, total, rtol=1e-6, atol=0.006)  # a total may be rounded to cents


def _drop_footer(grid: Grid, data: Stretches) -> bool:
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
    elif len(words) <= 2 and _is_total(grid, data, last, label):
        what = "totals"
    else:
        return False
    _set_aside(grid, cells.iloc[-1:])
    grid.doubts.append(
        f"{grid.unit} {line} looks like {what} and is left out. If it is data, move it up."
    )
    return True


def _is_total(grid: Grid, data: Stretches, last: dict[int, str], label: str) -> bool:
    """Return whether the last row is labelled as a total, or holds the sums of the rows above."""
    is_labelled = bool(_TOTAL.fullmatch(label))
    if is_labelled and len(label.split()) == 1 and label.lower() not in ("average", "mean"):
        # A firm may be called Total, but not in a column of ids, and its row is filled as others.
        above = grid.cells.iloc[-_COMPARED_ROWS - 1 : -1]
        at = next(at for at, text in last.items() if text == label)
        is_sparse = any(not _is_missing(above[at]).any() for at in above if at not in last)
        if is_sparse or is_value(spell(above[at].iloc[-1])):
            return True
    columns, least = [], 1 if is_labelled else 2
    for at in [at for at, text in last.items() if is_value(text)][:_MOST_SUMS]:
        if not is_labelled:  # a quick look first: a sum stands out from the rows just above it
            tail = np.abs(_numbers(grid, grid.cells[at].iloc[-20:]))
            if len(tail) < 5 or not tail[-1] > 1.5 * np.nanmax(tail[:-1], initial=1):
                continue
        columns.append(at)
    if len(columns) < least:
        return False
    totals, n_rows = np.zeros(len(columns)), 0
    for cells in data():
        numbers = np.array([_numbers(grid, cells[at]) for at in columns])
        totals, n_rows = totals + _finite(numbers).sum(axis=1), n_rows + len(cells)
    stated = numbers[:, -1]
    totals -= _finite(stated)
    are_means = is_labelled & np.isclose(stated, totals / (n_rows - 1), rtol=1e-3)
    return bool(((totals != 0) & (are_means | _is_close(stated, totals))).sum() >= least)


def _numbers(grid: Grid, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return widen(column.to_numpy())
    return parse_numbers(distinct(column), prefer=grid.decisions["decimal"]).values
