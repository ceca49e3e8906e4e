"""Why a finding is of its kind: a column's steps, a combination's excess, a hidden effect."""

from collections.abc import Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from corrviz.errors import CorrvizError
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, literal
from corrviz.record import Analysis, Breakdown, Finding
from corrviz.views import kinds, wording


class _Bars(NamedTuple):
    name: str
    colour: str
    values: Sequence[float]
    texts: Sequence[str]


def column_steps(found: Analysis, name: str | None = None) -> go.Figure:
    """Draw a column's few bands or groups of categories, each with the target's rate or mean.

    Beside it stands the rate that all rows would have in that step, other things equal.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover`.
    name : str, optional
        The name of a finding of the kind ``"column"``. By default, the first such.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> column_steps(corrviz.discover(table, "ill")).data[0].x
    (0.0, 1.0)
    """
    return draw_steps(_with(found, name, "steps", "is a single column"))


def excess(found: Analysis, name: str | None = None) -> go.Figure:
    """Draw a combination's observed rates beside those that the separate effects would give.

    As for `column_steps`, but `name` is of a combination that claims an excess.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 50, "b": [0, 1] * 100, "y": [0, 1, 1, 0] * 50})
    >>> [bars.text for bars in excess(corrviz.discover(table, "y")).data]
    [('0%', '100%', '100%', '0%'), ('50%', '50%', '50%', '50%')]
    """
    return draw_excess(_with(found, name, "excess", "tells more than its parts"))


def hidden_effect(found: Analysis, name: str | None = None) -> go.Figure:
    """Draw a finding's two sides on all rows, and within bands of the column that hides its effect.

    As for `column_steps`, but `name` is of a finding that has `hidden_by`.

    Examples
    --------
    >>> import corrviz, numpy as np, pandas as pd
    >>> old, luck, fate = np.random.default_rng(0).random((3, 4000))
    >>> table = pd.DataFrame({"old": old > 0.5, "treated": luck < 0.2 + 0.6 * (old > 0.5)})
    >>> table["died"] = fate < 0.25 + 0.5 * table.old - 0.2 * table.treated
    >>> len(hidden_effect(corrviz.discover(table, "died", max_order=1)).data)
    2
    """
    return draw_layers(_with(found, name, "layers", "is hidden by another column"))


def _with(found: Analysis, name: str | None, field: str, what: str) -> Finding:
    for finding in found if name is None else [found[name]]:
        if getattr(finding, field):
            return finding
    raise CorrvizError(
        f"This figure needs a finding that {what}, and {name or 'each here'} is not one."
    )


def draw_steps(finding: Finding) -> go.Figure:
    """Return `column_steps` of one finding."""
    subject, steps, series = finding.subject, finding.steps, []
    is_adjusted = kinds.shows_adjusted(finding)
    plain, other = (MUTED, ACCENT) if is_adjusted else (ACCENT, MUTED)
    if subject.rates_matter or not is_adjusted:
        rates = [step.rate for step in steps]
        texts = [wording.rate(rate, subject.positive) for rate in rates]
        series.append(_Bars("As seen", plain, rates, texts))
    if is_adjusted or (subject.is_plain and kinds.is_adjustable(finding)):
        texts = [kinds.adjusted(step, subject) for step in steps]
        series.append(_Bars("Other things equal", other, [it.adjusted for it in steps], texts))
    title = subject.measured
    if is_adjusted and not subject.rates_matter:
        title = (finding.ratio or finding.sides[0]).label + f" of {subject.outcome}" * bool(
            subject.ratio
        )
    return _draw([(step.label, step.rows) for step in steps], series, title)


def draw_excess(finding: Finding) -> go.Figure:
    """Return `excess` of one finding."""
    assert finding.excess
    subject, cells = finding.subject, finding.excess.cells
    series = [
        _Bars(name, colour, values, [kinds.level(value, subject) for value in values])
        for name, colour, values in (
            ("As seen", theme.look_of(finding.formula)[1], [cell.rate for cell in cells]),
            ("If the effects only added up", MUTED, [cell.expected for cell in cells]),
        )
    ]
    title = finding.sides[0].label
    return _draw([(kinds.rows_of(cell, finding), cell.rows) for cell in cells], series, title)


def draw_layers(finding: Finding) -> go.Figure:
    """Return `hidden_effect` of one finding."""
    whole = "All rows", finding.n_true, finding.rate_true, finding.n_false, finding.rate_false
    labels, trues, inside, falses, outside = zip(whole, *finding.layers, strict=True)
    series = [
        _Bars(name, colour, rates, [wording.rate(rate, finding.positive) for rate in rates])
        for name, colour, rates in (("Where true", ACCENT, inside), ("Otherwise", MUTED, outside))
    ]
    rows = [(it, true + false) for it, true, false in zip(labels, trues, falses, strict=True)]
    return _draw(rows, series, finding.subject.measured).add_hline(
        0.5, line_color=MUTED, line_width=1
    )


def draw_summary(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return the rate under each of a summary's conditions alone, and under the whole."""
    pairs = zip(finding.formula.conditions, breakdown.alone, strict=True)
    groups = [("All rows", finding.n_true + finding.n_false, finding.subject.overall)]
    groups += [(str(condition), group.rows, group.rate) for condition, group in pairs]
    groups.append(("The whole formula", finding.n_true, finding.rate_true))
    rates = [rate for _, _, rate in groups]
    bars = _Bars("", ACCENT, rates, [wording.rate(rate, finding.positive) for rate in rates])
    figure = _draw([group[:2] for group in groups], [bars], finding.subject.measured)
    part, whole = theme.faded(ACCENT, 0.45), theme.look_of(finding.formula)[1]
    return figure.update_traces(marker_color=[MUTED, *[part] * finding.formula.order, whole])


def _draw(rows: Sequence[tuple[str, int]], series: Sequence[_Bars], title: str) -> go.Figure:
    """Return a bar of each series for each of some labelled groups of rows."""
    figure = go.Figure()
    for name, colour, values, texts in series:
        shown = {"text": list(map(literal, texts)), "hoverinfo": "text+name"}
        theme.add_row_bars(figure, list(values), range(len(rows)), name, colour, **shown)
    labels = [[*theme.wrapped(it, 44, most=3), f"({wording.counted(n, 'row')})"] for it, n in rows]
    pitch = max(12 + 17 * max(map(len, labels)), 12 + 18 * len(series))
    theme.label_rows(figure, ["<br>".join(lines) for lines in labels])
    theme.styled(figure, x=f"{title[0].upper()}{title[1:]}", height=90 + pitch * len(rows))
    # Each bar has its figure written at its end, so the axis needs none.
    figure.update_xaxes(showticklabels=False, showgrid=False)
    return figure.update_layout(showlegend=len(series) > 1, margin_r=60)
