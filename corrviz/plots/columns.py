"""One column's values: with the cut points of its conditions, or as the target's balance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from corrviz.cells import dates, values
from corrviz.discovery import wording
from corrviz.encoding.plan import to_point
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import Condition, Kind
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, empty, faded, literal, styled

MOST_BARS = 20
_BINS = 60


def histogram(table: pd.DataFrame, column: str, conditions: Iterable[Condition] = ()) -> go.Figure:
    """Return a histogram of `column` with the cut points of `conditions` drawn on it.

    Conditions on other columns are ignored, so ``found.conditions`` will do. A column of
    categories gets a bar for each of the 20 commonest.

    Examples
    --------
    >>> histogram(pd.DataFrame({"plan": ["pro", "basic", "pro"]}), "plan").data[0].x
    (2, 1)
    """
    if column not in table.columns:
        raise CorrvizError(f"There is no column {column!r}. {suggest(column, table.columns)}")
    own = [condition for condition in conditions if condition.column == column]
    kind = own[0].kind if own else values.kind_of(table[column])
    if kind in ("number", "date") and not any(condition.test == "in" for condition in own):
        cuts = sorted({to_point(c.values[0], kind) for c in own if c.test in (">", "<=")})
        return _spread(table[column], kind, cuts)
    read = values.categories(table[column])
    counts = pd.Series(np.bincount(read.codes + 1, minlength=1), ["(missing)", *read.keys])
    return balance(counts[counts > 0], column)


def balance(counts: pd.Series, column: str, positive: object = None) -> go.Figure:
    """Return a bar for each value of `column`, with the `positive` one picked out."""
    shown = counts.sort_values(ascending=False, kind="stable")[:MOST_BARS]
    rows = shown.tolist()
    figure = go.Figure(
        go.Bar(
            x=rows,
            y=list(range(len(shown))),
            orientation="h",
            marker_color=[ACCENT if positive in (None, key) else MUTED for key in shown.index],
            text=[literal(f"{n:,} ({wording.percent(n / counts.sum())})") for n in rows],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    rest = f" (the {MOST_BARS} commonest of {len(counts):,} values)" * (len(counts) > MOST_BARS)
    styled(figure, x=f"Rows by {column}{rest}", height=max(170, 80 + 24 * len(shown)))
    return figure.update_layout(
        margin_t=10,
        xaxis_range=[0, 1.3 * max(rows, default=1)],
        yaxis={
            "tickvals": list(range(len(shown))),
            "ticktext": [literal(wording.label(key), 30) for key in shown.index],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
    )


def _spread(column: pd.Series, kind: Kind, cuts: list[float]) -> go.Figure:
    numbers = values.read(column, kind).values
    finite = numbers[np.isfinite(numbers)]
    if not len(finite):
        return empty("Every cell is missing", x=str(column.name), y="Rows")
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
        go.Bar(x=on_axis(centres), y=counts, name="Rows", marker_color=faded(ACCENT, 0.75))
    )
    if kind == "number":
        figure.update_traces(width=0.95 * width)
    if cuts:
        figure.add_scatter(
            x=on_axis(np.repeat(cuts, 3)),
            y=[0, 1.05 * counts.max(), None] * len(cuts),
            mode="lines",
            name=f"Cut points ({len(cuts)})",
            line={"color": CONTRAST, "dash": "dash", "width": 1.5},
            hoverinfo="skip",
        )
    blanks = int(np.isnan(numbers).sum())
    styled(figure, x=f"{column.name}{f' ({blanks:,} missing)' if blanks else ''}", y="Rows")
    return figure.update_layout(bargap=0.05)
