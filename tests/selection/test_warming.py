"""What is compiled ahead of need is what a search then needs."""

from corrviz import discover, load_sample
from corrviz.selection import cells, gain, pairs, sums, warming
from corrviz.statistics import bins


def test_a_default_search_calls_each_kernel_with_the_types_that_it_was_warmed_up_for():
    warming.warm_up()
    kernels = {
        name: it
        for module in (bins, cells, gain, pairs, sums)
        for name, it in vars(module).items()
        if hasattr(it, "signatures") and name != "_add_listed"  # which only tags need
    }
    assert len(kernels) > 10 and all(it.signatures for it in kernels.values())
    discover(load_sample("telco_churn"), "churn", budget=1e8)
    assert [name for name, it in kernels.items() if len(it.signatures) != 1] == []
