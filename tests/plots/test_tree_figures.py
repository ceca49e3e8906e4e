from collections import Counter

import numpy as np
import pytest

import corrviz
from corrviz import plots
from corrviz.plots.tree_layout import lay_out, summarise
from corrviz.search.task import Node
from corrviz.tables.samples import noisy_parity
from corrviz.views import replay


def random_tree(size, seed):
    random = np.random.default_rng(seed)
    nodes = [Node(-1, "or", -1, "", "expanded", 1.0)]
    for at in range(1, size):
        state = "found" if at % 997 == 0 else str(random.choice(["expanded", "waiting", "pruned"]))
        nodes.append(Node(int(random.integers(at)), "or", at, "with", state, random.random()))
    return nodes


def totals(nodes):
    return sum((Counter({node.state: node.size}) for node in nodes), Counter())


@pytest.mark.parametrize("seed", range(3))
def test_folding_keeps_every_count_every_find_and_real_parents(seed):
    nodes = random_tree(5000, seed)
    folded = summarise(nodes, 200)
    assert totals(folded) == totals(nodes)
    real = [node for node in folded if node.condition >= 0]
    assert len(real) < 200
    assert sum(node.state == "found" for node in real) == 5
    for node in real:
        assert max(folded[node.parent].condition, 0) == nodes[node.condition].parent


def test_no_two_nodes_share_a_place():
    nodes = random_tree(300, 0)
    parents, (across, depth) = [node.parent for node in nodes], lay_out(nodes)
    assert len(set(zip(across, depth, strict=True))) == 300
    assert all(depth[at] == depth[parent] + 1 for at, parent in enumerate(parents) if at)


@pytest.mark.parametrize("engine", ["auto", "paper"])
def test_a_progress_callback_can_draw_the_real_tree(engine):
    seen = []

    def draw(update):
        seen.append((update.tree(), plots.search_tree(update.tree(), update.conditions)))

    table = noisy_parity(200, 8)
    corrviz.discover(table, "y", engine=engine, selection="all", top=1, progress=draw)
    nodes, figure = [pair for pair in seen if pair[0]][-1]
    legend = {trace.name for trace in figure.data}
    assert {f"{state} {total:,}" for state, total in totals(nodes).items()} <= legend
    hovers = [
        text for trace in figure.data if trace.name == "xor found" for text in trace.hovertext
    ]
    assert any(text.startswith(" XOR ".join(table.attrs["planted"])) for text in hovers)


@pytest.mark.parametrize("max_order", [None, 2])
def test_the_replayed_queue_is_the_engines(max_order):
    table = noisy_parity(60, 5)
    found = corrviz.discover(table, "y", engine="paper", top=8, max_order=max_order)
    nodes = replay.entries(found)
    for at, step in enumerate(found.steps):
        before = replay.queue(nodes, at)
        assert before[0].taken == at
        assert step.bound == pytest.approx(max(entry.bound for entry in before))
        assert len(replay.queue(nodes, at + 1)) == step.queue_size
    assert "real score" in replay.reason(found, nodes, len(found.steps) - 1)
    assert "*****" in plots.replay(found, 1).data[-1].text


def test_a_replay_needs_the_papers_engine():
    with pytest.raises(corrviz.CorrvizError, match="engine='paper'"):
        plots.replay(corrviz.discover(noisy_parity(60, 5), "y"), 1)


def test_the_lines_of_best_and_bound_break_between_rounds():
    bound, best = plots.best_against_bound(
        [(0, 0, 0.2, 1), (1, 0, 0.5, 0.5), (2, 1, 0.1, 0.9)]
    ).data
    assert (bound.y, best.y) == ((1, 0.5, None, 0.9), (0.2, 0.5, None, 0.1))
