"""The paper's search, one step at a time."""

import plotly.graph_objects as go

from corrviz.errors import CorrvizError
from corrviz.plots import theme
from corrviz.plots.theme import CONTRAST, literal
from corrviz.plots.tree import draw
from corrviz.plots.tree_layout import lay_out
from corrviz.record import Analysis
from corrviz.search.task import Node
from corrviz.views.replay import TreeNode, entries, formula, short

_LABEL_ROOM = 80  # characters that fit side by side
_LONGEST_LABEL = 13


def replay(found: Analysis, step: int) -> go.Figure:
    """Draw the tree of the paper's engine after some steps.

    The node just taken from the queue is ringed. Labels have a digit per condition: 1 for in,
    0 for out and * for undecided.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` with ``engine="paper"``.
    step : int
        How many steps have been taken, from 1 to ``len(found.steps)``.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = replay(corrviz.discover(table, "y", engine="paper"), step=1)
    >>> figure.data[-1].text[0]
    '**'
    """
    every = entries(found)
    if not 1 <= step <= len(found.steps):
        raise CorrvizError(f"step must be from 1 to {len(found.steps)}, not {step!r}.")
    # Room is set aside up to the next power of two, so that nodes stay put between steps.
    horizon = max(4, 1 << (step - 1).bit_length())
    nodes = [_node(found, entry, step) for entry in every if entry.made < horizon]
    across, depth = lay_out(nodes)
    shown = [entry for entry in every if entry.made < step]
    hovers = [
        f"{literal(short(entry.label))}<br>{literal(formula(entry, found.conditions), 110)}"
        f"<br>bound {entry.bound:.3f}"
        for entry in shown
    ]
    figure = draw(nodes[: len(shown)], across, depth, hovers)

    now = next(at for at, entry in enumerate(shown) if entry.taken == step - 1)
    ring = {"symbol": "circle-open", "size": 24, "color": CONTRAST, "line_width": 2}
    theme.add_markers(figure, [across[now]], [depth[now]], "this step", ring, hoverinfo="skip")
    # Label the newest nodes first, and skip any label that would run into another.
    texts = [_label(found, entry) for entry in shown]
    halves = [(len(text) + 1) / (2 * _LABEL_ROOM) for text in texts]
    labelled: list[int] = []
    reach = max(depth) // 14
    for at in [now, *reversed(range(len(shown)))]:
        near = (other for other in labelled if abs(depth[other] - depth[at]) <= reach)
        if all(abs(across[o] - across[at]) > halves[o] + halves[at] for o in near):
            labelled.append(at)
    return figure.add_scatter(
        x=[min(max(across[at], halves[at] - 0.02), 1.02 - halves[at]) for at in labelled],
        y=[depth[at] for at in labelled],
        text=[literal(texts[at]) for at in labelled],
        mode="markers+text",
        name="labels",
        textposition="bottom center",
        textfont={"family": "monospace", "size": 12},
        marker={"size": 16, "color": "rgba(0,0,0,0)"},  # unseen, to push the text below the node
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )


def _label(found: Analysis, entry: TreeNode) -> str:
    """The node's label, or where labels are too long to draw, its last digit's meaning."""
    if len(entry.label) <= _LONGEST_LABEL:
        return entry.label
    if entry.digit < 0:
        return ""
    condition = str(found.conditions[entry.digit])
    name = condition if len(condition) <= 16 else f"{condition[:15]}…"
    return f"{name} {'in' if entry.label[entry.digit] == '1' else 'out'}"


def _node(found: Analysis, entry: TreeNode, step: int) -> Node:
    node = Node(entry.parent, entry.type, entry.digit, "", "waiting", entry.bound)
    if entry.taken is None or entry.taken >= step:
        return node
    return node._replace(state="found" if found.steps[entry.taken].digit < 0 else "expanded")
