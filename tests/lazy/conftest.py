"""`lazily` hands an Arrow table to each engine in turn."""

from functools import partial

import pytest

from tests.lazy.engines import ENGINES, hand_to


@pytest.fixture(params=ENGINES)
def lazily(request):
    return partial(hand_to, request.param, request)
