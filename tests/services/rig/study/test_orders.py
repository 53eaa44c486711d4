from collections import Counter
from itertools import pairwise

import pytest

from caromlab.services.rig.study.orders import interleaved, latin_order, latin_rows, spread


@pytest.mark.parametrize("size", range(2, 9))
def test_a_latin_square_balances_places_and_neighbours(size):
    rows = [latin_order(range(size), row) for row in range(latin_rows(size))]
    places = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), len(set(places.values()))) == (size * size, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (size * (size - 1), 1)


def test_interleaving_mixes_lists_and_keeps_the_order_of_each():
    mixes = {"".join(interleaved(["abc", "XY"], seed)) for seed in range(100)}
    assert len(mixes) == 10
    assert {"".join(sorted(mix, key=str.isupper)) for mix in mixes} == {"abcXY"}


def test_catch_trials_are_spread_over_a_block_and_never_first():
    orders = ["".join(spread("XY", "......", seed)) for seed in range(100)]
    assert {order.index("X") for order in orders} == {1, 2, 3}
    assert {order.index("Y") for order in orders} == {5, 6, 7}
