"""A search keeps matrix products on one thread, and leaves the caller's setting as it was."""

from threadpoolctl import threadpool_info, threadpool_limits

from corrviz import discover, load_sample
from corrviz.statistics.blas import one_blas_thread


def fewest_threads():
    return min(it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas")


def test_the_limit_holds_during_a_search_and_until_the_last_of_two_has_ended():
    seen, first, second = set(), one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        discover(load_sample("pima"), "class", top=1, progress=lambda _: seen.add(fewest_threads()))
        assert (seen, fewest_threads()) == ({1}, 2)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest_threads() == 1
        second.__exit__(None, None, None)
        assert fewest_threads() == 2
