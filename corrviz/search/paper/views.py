"""What a watcher and the replay see of a search: its tree, its steps, the share ruled out."""

import math

import numpy as np

from corrviz.bits import Ints
from corrviz.formula import TYPES, FormulaType
from corrviz.search.compiling import kernel
from corrviz.search.paper.kernels import AND, FOUND, GLIMPSED, PRUNED, WAITING, Records
from corrviz.search.paper.state import Search
from corrviz.search.space import count_formulas
from corrviz.search.task import Node, NodeState, Step

SHOWN_NODES = 2000  # the first nodes made, and at most as many again on the paths that matter
_STATES: tuple[NodeState, ...] = ("expanded", "waiting", "pruned", "found")


def proven_orders(search: Search) -> dict[FormulaType, int]:
    """For each unfinished type, the order up to which every formula is scored or ruled out."""
    _, lowest = _open_nodes(search)
    n = search.n_conditions
    return {type: order for type, order in zip(TYPES, lowest.tolist(), strict=True) if order < n}


def ruled_out(search: Search) -> float:
    """Return the share of all formulas that are scored, or below a node that cannot win."""
    counts, _ = _open_nodes(search)
    n, most = search.n_conditions, search.inputs.max_order

    def below(depth: int, order: int) -> int:
        return count_formulas(n - depth, types=["xor"], max_order=most - order, negation=False)

    # Each open node has scored one of the formulas below it: its own.
    unscored = sum(
        int(counts[depth, order]) * (below(depth, order) - 1)
        for depth, order in np.argwhere(counts).tolist()
    )
    return 1 - unscored / (below(0, 0) * len(search.task.types))


def _open_nodes(search: Search) -> tuple[Ints, Ints]:
    """Count, by depth and order, the queued inner nodes that could still beat the last leader.

    Also return each type's lowest order among them. Without an order limit, all count as order 0.
    """
    n, most = search.n_conditions, search.inputs.max_order
    counts = np.zeros((n, most if 0 < most < n else 1), np.int64)
    lowest = np.full(len(TYPES), n, np.int64)
    _count_open(search.nodes, search.cut()[0], counts, lowest)
    return counts, lowest


@kernel
def _count_open(nodes: Records, cut: int, counts: Ints, lowest: Ints) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        if node.state == WAITING and node.depth < len(counts) and node.bound > cut:
            counts[node.depth, min(node.order, counts.shape[1] - 1)] += 1
            lowest[node.type] = min(lowest[node.type], node.order)


def tree(search: Search) -> list[Node]:
    """Return the first nodes, the paths to the best formulas and to the front, and summaries.

    The paper leaves a hopeless node in the queue for ever; here it is shown as pruned.
    """
    nodes, cut = search.nodes, search.cut()[0]
    shown = set(np.flatnonzero(nodes["state"][:SHOWN_NODES] != GLIMPSED).tolist())
    found = np.flatnonzero(nodes["state"] == FOUND)[:20]
    front = search.tree.queue[: min(search.count("queued"), 7)]
    for index in np.concatenate([front[:1], found, search.leaders()[:20], front]).tolist():
        path: list[int] = []
        while index not in shown and len(shown) + len(path) <= 2 * SHOWN_NODES:
            path.append(index)
            index = int(nodes["parent"][index])
        if index in shown:
            shown.update(path)
    chosen = np.array(sorted(shown), np.int64)
    places = np.full(len(nodes), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    sizes, bounds = np.zeros((2, len(chosen), len(_STATES)), np.int64)
    _summarise(nodes, places, cut, sizes, bounds)
    listed = []
    for node in nodes[chosen]:
        is_root = node["parent"] < 0
        hopeless = node["state"] == WAITING and node["bound"] < cut
        listed.append(
            Node(
                parent=-1 if is_root else int(places[node["parent"]]),
                type=TYPES[node["type"]],
                condition=int(node["digit"]),
                choice="" if is_root else "with" if node["choice"] else "without",
                state=_STATES[PRUNED if hopeless else node["state"]],
                bound=search.real(node["bound"]),
                needed=search.real(cut) if hopeless else math.nan,
            )
        )
    for place, state in np.argwhere(sizes).tolist():
        bound, size = search.real(bounds[place, state]), int(sizes[place, state])
        listed.append(Node(place, listed[place].type, -1, "", _STATES[state], bound, size))
    return listed


@kernel
def _summarise(nodes: Records, places: Records, cut: int, sizes: Ints, bounds: Ints) -> None:
    """Count each hidden node, by state, under its nearest shown ancestor."""
    for index in range(len(nodes)):
        node = nodes[index]
        if places[index] < 0 and node.state != GLIMPSED:
            place = places[index] = places[node.parent]
            state = PRUNED if node.state == WAITING and node.bound < cut else node.state
            sizes[place, state] += 1
            bounds[place, state] = max(bounds[place, state], node.bound)


def steps(search: Search, n_steps: int) -> tuple[Step, ...]:
    """Return the first `n_steps` nodes taken from the queue, with their labels."""
    nodes = search.nodes
    listed: list[Step] = []
    places = {-1: -1}
    for index, queue_size, digit, *children in search.tree.steps[:n_steps].tolist():
        node = nodes[index]
        parent, places[index] = places[int(node["parent"])], len(listed)
        label = "*" * search.n_conditions
        if parent >= 0:
            label, at = listed[parent].label, node["digit"]
            label = f"{label[:at]}{node['choice']}{label[at + 1 :]}"
        if digit < 0:
            label, left = label.replace("*", "0"), abs(int(node["value"] - node["settled"]))
        else:
            left = int(node["bound"] - search.rank(node["settled"]))
        zero, one = (search.real(nodes["bound"][c]) if c >= 0 else math.nan for c in children)
        listed.append(
            Step(
                type=TYPES[node["type"]],
                label=label,
                bound=search.real(node["bound"]),
                running_count=search.real(node["settled"] * (-1 if node["type"] == AND else 1)),
                # The weight left in average rows: the paper's number of examples if all are equal.
                rows_left=-(-left * int(search.n_weighted) // max(search.total, 1)),
                queue_size=queue_size,
                digit=digit,
                parent=parent,
                children=(zero, one),
            )
        )
    return tuple(listed)
