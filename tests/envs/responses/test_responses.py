import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import InputEvent
from caromlab.envs.responses.keys import Choice, HeldKeys
from caromlab.envs.responses.pointer import Point, Rating

CHOICE, HELD = Choice(["a", "b", "c", "d"]), HeldKeys(["red", "green"])
POINT, RATING = Point(x=(-50, 150), y=(0, 100), bins=10), Rating(0, 100)
LINE = Point(x=(0, 100), y=(5, 5), bins=4)
GRIDS = POINT, LINE, RATING, Rating(1e7, 1e7 + 1), Point(x=(0, 1e-6), y=(-1, 0), bins=7)
POLLS_S = np.array([0.1, 0.2, 0.3, 0.4])

every_type = pytest.mark.parametrize("kind", [CHOICE, HELD, *GRIDS], ids=repr)
seeds = given(seed=st.integers(0, 2**31))


def actions_of(kind, seed, count=5):
    space = kind.space()
    space.seed(seed)
    return [kind.check(space.sample()) for _ in range(count)]


def beliefs_of(kind, seed, count=5):
    return np.random.default_rng(seed).dirichlet(np.ones(len(kind.outcomes)), count)


@every_type
@seeds
def test_an_action_survives_a_message_and_a_table(kind, seed):
    actions = actions_of(kind, seed)
    values = [kind.encode(action) for action in actions]
    assert np.array_equal([kind.decode(v) for v in json.loads(json.dumps(values))], actions)
    assert np.array_equal(kind.check_batch(actions, 5), actions)
    columns = kind.columns("response", [*values, None])
    assert list(columns) == list(kind.column_types("response"))
    *rows, missing = zip(*columns.values(), strict=True)
    assert rows == [value if isinstance(value, tuple) else (value,) for value in values]
    assert set(missing) == {None}


@every_type
def test_each_outcome_has_its_own_name_and_holds_the_action_that_stands_for_it(kind):
    count = len(kind.outcomes)
    actions = [kind.action_of(i) for i in range(count)]
    assert len(set(kind.outcomes)) == count
    assert kind.outcomes_of(actions).tolist() == list(range(count))
    assert kind.means(np.eye(count)) == pytest.approx(kind.coordinates(actions))
    assert kind.coordinates(actions).shape[1] == len(kind.mean_names)


@seeds
def test_cells_are_those_of_a_histogram(seed):
    points = np.array([*actions_of(POINT, seed, 30), (-50, 0), (150, 100), (10, 50)])
    counts, _, _ = np.histogram2d(*points.T, bins=10, range=[(-50, 150), (0, 100)])
    assert POINT.belief_from(points) == pytest.approx(counts.ravel() / len(points))


@every_type
@seeds
def test_no_action_scores_above_the_answer(kind, seed):
    *actions, answer = actions_of(kind, seed)
    answer = 1 if kind is HELD else answer
    low, high = kind.score_range
    assert kind.score([answer], answer) == high
    assert kind.is_correct(answer, answer)
    assert all(low <= kind.score([action], answer) <= high for action in actions)


@every_type
@seeds
def test_an_expected_score_is_the_mean_over_outcomes(kind, seed):
    belief, (answer,) = beliefs_of(kind, seed, 1), actions_of(kind, seed, 1)
    scores = [kind.score([kind.action_of(i)], answer) for i in range(len(kind.outcomes))]
    assert kind.expected_score(belief, answer) == pytest.approx(belief[0] @ scores)


def test_scores_worked_by_hand():
    assert HELD.score([0, 2, 1, 1, 1], answer=1) == 20 + 100 * (3 - 1) / 5
    answer = POINT.check((0, 0))
    near, far = POINT.check((12, 16)), POINT.check((24, 32))
    assert (POINT.score([near], answer), POINT.score([far], answer)) == (0.5, 1 / 16)
    assert (POINT.is_correct(near, answer), POINT.is_correct(far, answer)) == (True, False)


@every_type
@seeds
def test_a_likelihood_is_finite_and_is_that_of_the_outcome(kind, seed):
    actions, count = actions_of(kind, seed), len(kind.outcomes)
    outcomes = kind.outcomes_of(actions)
    belief = 0.5 * beliefs_of(kind, seed) + 0.5 / count
    expected = np.log(0.99 * belief[range(5), outcomes] + 0.01 / count)
    assert kind.log_likelihood(belief, actions) == pytest.approx(expected)
    missed = kind.log_likelihood(np.eye(count)[(outcomes + 1) % count], actions)
    assert np.isfinite(missed).all()
    assert (missed < math.log(1 / count)).all()


def test_a_belief_over_a_grid_has_its_mean_and_spread():
    columns = LINE.belief_columns(np.array([[0.5, 0, 0, 0.5]]))
    assert {name: values[0] for name, values in columns.items()} == {
        "mean_x": 50,
        "mean_y": 5,
        "sd_x": 37.5,
        "sd_y": 0,
    }


def test_agreement_is_among_the_keys_or_within_the_tolerance():
    assert HELD.agreement(np.array([[0.8, 0.15, 0.05], [1, 0, 0]]), 1).tolist() == [1, 0.5]
    belief = np.array([[0.5, 0, 0, 0.5], [1, 0, 0, 0]])
    assert LINE.agreement(belief, LINE.check((58, 5))).tolist() == [1, 0]


def test_the_first_input_after_the_onset_answers_unless_the_experiment_said_otherwise():
    events = [InputEvent(-1, "a"), InputEvent(0.2, "a", False), InputEvent(0.5, "c")]
    assert CHOICE.derive([*events, InputEvent(0.6, "d")], np.zeros(1)) == ([2], 0.5)
    assert CHOICE.derive(events[:2], np.zeros(1)).actions == []
    assert CHOICE.reconstruct(events, np.zeros(1), 0.9, "b") == ([1], 0.5)
    assert CHOICE.reconstruct([], np.zeros(1), 0.9, "b") == ([1], 0.9)


def test_held_keys_are_read_at_each_poll_until_the_end():
    events = [InputEvent(1.1 - 1.0, "red"), InputEvent(0.25, "green")]
    events.append(InputEvent(0.35, "red", down=False))
    assert HELD.derive(events, POLLS_S) == ([1, 1, 0, 2], 0.1)
    assert HELD.reconstruct(events, POLLS_S, 0.22, "green") == ([1, 1, 1], 0.1)


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        *((CHOICE, bad) for bad in (-1, 4, 1.0, "a", None, [1], 2**70)),
        *((POINT, bad) for bad in (5, (1, 2, 3), (151, 0), (0, math.nan), "ab", None, {})),
        *((RATING, bad) for bad in (-1, math.inf, (1, 2), "high", None, 10**400)),
    ],
    ids=lambda value: f"{value!r:.20}",
)
def test_a_bad_action_is_refused_in_one_short_line(kind, bad):
    with pytest.raises(InputError, match=r"\A.{,160}\Z"):
        kind.check(bad)
    with pytest.raises(InputError):
        kind.check_batch([bad, bad], 2)


@every_type
@pytest.mark.parametrize("bad", [None, "blue", "", math.nan, 1e300, 10**400, (1e9, 1e9)], ids=type)
def test_a_bad_value_or_belief_is_refused(kind, bad):
    count = len(kind.outcomes)
    with pytest.raises(InputError):
        kind.decode(bad)
    for belief in (bad, [bad] * count, [1.0] * count, [2, -1] + [0] * (count - 2)):
        with pytest.raises(InputError):
            kind.check_belief(belief)


@pytest.mark.parametrize(
    "make",
    [
        *(lambda o=o: Choice(o) for o in (["a"], ["a", "a"], ["A", "b"], ["", "b"], [1, 2])),
        lambda: HeldKeys(["none", "red"]),
        lambda: Rating(1, 1),
        lambda: Rating(0, math.inf),
        lambda: Rating(bins=2.5),
        lambda: Rating(tolerance=-1),
        lambda: Point(x=(1, 0), y=(0, 1)),
        *(lambda b=b: Point(x=(0, 1), y=(0, 1), bins=b) for b in (1, -3, 101, 2**32)),
    ],
)
def test_a_type_that_makes_no_sense_is_refused(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize("follow", [0.0, 0.4, 1.0])
def test_held_keys_have_a_proper_likelihood_from_which_they_are_drawn(follow):
    belief = np.array([[1, 0, 0], [0.2, 0.8, 0], [0.3, 0.1, 0.6], [0, 0, 1]])
    rates = {"lapse": 0.1, "redraw": 0.2, "follow": follow}
    series = np.indices((3,) * 4).reshape(4, -1).T
    rows = np.arange(4)
    chances = np.array(
        [HELD.probabilities(belief, rows, np.r_[-1, s[:-1]], rates)[rows, s].prod() for s in series]
    )
    assert chances.min() > 0
    assert chances.sum() == pytest.approx(1)
    shares = np.einsum("s,spo->po", chances, np.eye(3)[series])
    assert np.allclose(shares, 0.9 * belief + 0.1 / 3) == (follow == 1)
    random = np.random.default_rng(0)
    drawn = np.array([HELD.draw(belief, random, rates) for _ in range(1000)])
    found = np.bincount(drawn @ [27, 9, 3, 1], minlength=81) / 1000
    assert found == pytest.approx(chances, abs=0.04)
