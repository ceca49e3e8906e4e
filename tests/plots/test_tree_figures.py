from collections import Counter
from html import unescape

import numpy as np
import pytest

import corrviz
from corrviz import plots
from corrviz.plots.tree_layout import ancestry, outline
from corrviz.search.task import Node
from corrviz.tables.samples import SAMPLES, noisy_parity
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


def trace(figure, name):
    [own] = [each for each in figure.data if each.name == name]
    return own


@pytest.mark.parametrize("seed", range(3))
def test_an_outline_counts_every_node_once_and_keeps_real_ancestors(seed):
    nodes = random_tree(5000, seed)
    nodes[4000] = nodes[4000]._replace(state="best")
    lines = outline(nodes, 20)
    shown = [line for line in lines if line.at >= 0]
    hidden = sum((line.hidden for line in lines if line.hidden), Counter())
    skipped = ancestry(nodes, [line.at for line in shown]) - {line.at for line in shown}
    assert totals(nodes[at] for at in [*(x.at for x in shown), *skipped]) + hidden == totals(nodes)
    assert len(shown) <= 36 and 4000 in [line.at for line in shown]
    for line in shown[1:]:
        above = line.at
        for _ in range(line.skipped + 1):
            above = nodes[above].parent
        assert (lines[line.parent].at, lines[line.parent].depth) == (above, line.depth - 1)


def test_a_long_path_of_long_names_is_cut_to_fit():
    conditions = [corrviz.col(f"<b>{'very ' * 30}long {at}") > at for at in range(3000)]
    path = [Node(at, "or", 50 * at, "with", "part") for at in range(60)]
    nodes = [Node(-1, "or", -1, "", "part"), *path[:-1], path[-1]._replace(state="best", score=0.5)]
    labels = trace(plots.search_tree(nodes, conditions, 0.5), "labels").text
    plain = [unescape(label.removeprefix("<b>").removesuffix("</b>")) for label in labels]
    assert len(plain) == 12 and max(map(len, plain)) <= 52 and "<b><b>" not in str(labels)
    assert plain[4].startswith("(49 more) OR") and plain[-1].endswith("2950 > 2950")


@pytest.mark.parametrize("engine", ["auto", "paper"])
def test_a_progress_callback_can_draw_the_real_tree(engine):
    seen = []

    def draw(update):
        seen.append(plots.search_tree(update.tree(), update.conditions))

    table = noisy_parity(200, 8)
    corrviz.discover(table, "y", engine=engine, selection="all", top=1, progress=draw)
    hovers = [text.split("<br>")[0] for text in trace(seen[-1], "nodes").hovertext]
    assert set(table.attrs["planted"]) in [set(text.split(" XOR ")) for text in hovers]


def test_a_pruned_branch_is_named_and_shows_its_bound_short_of_the_best():
    found = corrviz.discover(corrviz.load_sample("voting"), SAMPLES["voting"].target, top=1)
    for step in range(1, replay.n_steps(found) + 1):
        now, figure = replay.moment(found, step), plots.replay(found, step)
        places, labels = trace(figure, "nodes").customdata, trace(figure, "labels").text
        for at, label in zip(places, labels, strict=True):
            if (node := now.tree[at]).state == "pruned":
                assert found.trace.rules[node.condition].column[:8] in label
                assert f"≤ {node.bound:.3f}" in trace(figure, "figures").text
                assert node.bound <= now.best == trace(figure, f"best {now.best:.3f}").x[0]
                return
    pytest.fail("Nothing was pruned.")


def test_a_replay_needs_a_search_and_one_of_its_steps():
    table = noisy_parity(60, 5)
    found = corrviz.discover(table, "y")
    with pytest.raises(corrviz.CorrvizError, match=f"from 1 to {replay.n_steps(found)}"):
        plots.replay(found, 0)
    with pytest.raises(corrviz.CorrvizError, match="no search"):
        plots.replay(corrviz.assess(table, "y", found), 1)


def test_the_lines_of_best_and_bound_break_between_rounds():
    bound, best = plots.best_against_bound(
        [(0, 0, 0.2, 1), (1, 0, 0.5, 0.5), (2, 1, 0.1, 0.9)]
    ).data
    assert (bound.y, best.y) == ((1, 0.5, None, 0.9), (0.2, 0.5, None, 0.1))
