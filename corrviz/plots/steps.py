"""A finished search, one step at a time."""

import plotly.graph_objects as go

from corrviz.plots.tree import draw
from corrviz.record import Analysis
from corrviz.views.replay import moment


def replay(found: Analysis, step: int, selected: int | None = None) -> go.Figure:
    """Draw a finished search as it stood after some of its recorded steps.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover`, or a saved one.
    step : int
        From 1. The paper's engine has one for each of ``found.steps``.
    selected : int, optional
        The position of a node to shade.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = replay(corrviz.discover(table, "y"), step=1)
    >>> next(trace.text for trace in figure.data if trace.name == "labels")
    ('<b>Best so far</b>', '<b>a</b>')
    """
    now = moment(found, step)
    return draw(now.tree, found.trace.rules, now.best, now.method, now.sign, now.focus, selected)
