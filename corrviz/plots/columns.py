"""One column's values: with the cut points of its conditions, or as the target's balance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from corrviz.cells import dates, values
from corrviz.cells.values import to_point
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import Condition, Kind
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, literal
from corrviz.views import wording

MOST_BARS = 20
_BINS = 60


def histogram(table: pd.DataFrame, column: str, conditions: Iterable[Condition] = ()) -> go.Figure:
    """Draw a column's histogram, with the cut points of some conditions.

    A column of categories gets a bar for each of the 20 commonest.

    Parameters
    ----------
    table : DataFrame
        Any table.
    column : str
        The column to draw.
    conditions : iterable of Condition, optional
        Those on other columns are ignored, so ``found.conditions`` will do.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> histogram(pd.DataFrame({"plan": ["pro", "basic", "pro"]}), "plan").data[0].x
    (2, 1)
    """
    if column not in table.columns:
        raise CorrvizError(f"There is no column {column!r}. {suggest(column, table.columns)}")
    own = [condition for condition in conditions if condition.column == column]
    kind = own[0].kind if own else values.kind_of(table[column])
    thresholds = [condition for condition in own if condition.is_threshold]
    # A number that is only matched against values is a code, and is drawn as categories are.
    if kind in ("number", "date") and (thresholds or not any(c.values for c in own)):
        cuts = sorted({to_point(value, kind) for c in thresholds for value in c.values})
        return _binned(table[column], kind, cuts)
    read = values.categories(table[column])
    counts = pd.Series(np.bincount(read.codes + 1, minlength=1), ["(missing)", *read.keys])
    return balance(counts[counts > 0], column)


def balance(counts: pd.Series, column: str, positive: object = None) -> go.Figure:
    """Draw how many rows have each value of a column, for the 20 commonest values.

    Parameters
    ----------
    counts : Series
        Rows by value, as ``table[column].value_counts()`` gives them.
    column : str
        The column's name, for the axis.
    positive : optional
        A value to pick out by colour.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> balance(pd.Series({"yes": 25, "no": 75}), "churn", "yes").data[0].text
    ('75 (75%)', '25 (25%)')
    """
    shown = counts.sort_values(ascending=False, kind="stable")[:MOST_BARS]
    rows = shown.tolist()
    figure = go.Figure()
    colours = [ACCENT if positive in (None, key) else MUTED for key in shown.index]
    texts = [literal(f"{n:,} ({wording.percent(n / counts.sum())})") for n in rows]
    theme.add_row_bars(figure, rows, range(len(rows)), "", colours, text=texts, hoverinfo="skip")
    theme.label_rows(figure, [literal(wording.label(key), 30) for key in shown.index])
    rest = f" (the {MOST_BARS} commonest of {len(counts):,} values)" * (len(counts) > MOST_BARS)
    theme.styled(figure, x=f"Rows by {column}{rest}", height=max(170, 80 + 24 * len(shown)))
    return figure.update_layout(margin_t=10, xaxis_range=[0, 1.3 * max(rows, default=1)])


def _binned(column: pd.Series, kind: Kind, cuts: list[float]) -> go.Figure:
    numbers = values.read(column, kind).values
    finite = numbers[np.isfinite(numbers)]
    if not len(finite):
        return theme.empty("Every cell is missing", x=str(column.name), y="Rows")
    centres, counts = np.unique(finite, return_counts=True)
    span = float(centres[-1]) - float(centres[0]) or 1.0
    gap = float(np.diff(centres).min(initial=span))
    if span > 2 * _BINS * gap:
        # By hand, since np.histogram refuses a range that is narrow beside the values' size.
        low, width = centres[0], span / _BINS
        bins = np.minimum((finite - low) / width, _BINS - 1).astype(int)
        centres, counts = low + width * (np.arange(_BINS) + 0.5), np.bincount(bins, minlength=_BINS)
    else:
        # A bar for each value. A cut at a value puts it on the left, so the line clears its bar.
        width = min(gap, span / 25)
        cuts = [cut + width / 2 if cut in centres else cut for cut in cuts]

    def on_axis(points: object) -> np.ndarray:
        array = np.asarray(points, float)
        return dates.to_stamps(array) if kind == "date" else array

    figure = go.Figure(
        go.Bar(x=on_axis(centres), y=counts, name="Rows", marker_color=theme.faded(ACCENT, 0.75))
    )
    if kind == "number":
        figure.update_traces(width=0.95 * width)
    if cuts:
        x, y = on_axis(np.repeat(cuts, 3)), [0, 1.05 * counts.max(), None] * len(cuts)
        name = f"Cut points ({len(cuts)})"
        theme.add_line(figure, x, y, name, CONTRAST, "dash", line_width=1.5, hoverinfo="skip")
    blanks = int(np.isnan(numbers).sum())
    theme.styled(figure, x=f"{column.name}{f' ({blanks:,} missing)' if blanks else ''}", y="Rows")
    return figure.update_layout(bargap=0.05)
