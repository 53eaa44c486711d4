from caromlab.envs.errors import count_of


def test_only_one_of_a_thing_is_singular():
    assert [count_of(n, "trial") for n in (0, 1, 2)] == ["0 trials", "1 trial", "2 trials"]
    assert [count_of(n, "person", "people") for n in (1, 2)] == ["1 person", "2 people"]
