import numpy as np
import pytest

from caromlab.agents.agent import run_episode
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.documents import make_world
from caromlab.envs.plinko.observation import observe
from caromlab.envs.plinko.world import HOLE_X, Obstacle
from caromlab.envs.task import get_task
from tests.recordings import TABLE

WORLD = make_world("bare", (Obstacle(4, 350, 225, 0.3),), 2)
STEP_S = 0.002


def down_hole(hole, offset=0.0):
    """0.2 s at the centre, then three looks of 0.4 s, as people make, down the fall from a hole."""
    places = [(350, 350), *((HOLE_X[hole - 1], y) for y in (620, 480, 330))]
    x, y = np.repeat(np.array(places, dtype=float) + offset, [100, 200, 200, 200], axis=0).T
    return np.arange(len(x)) * STEP_S, x, y


def read(*gaze, reader=None, parts=1):
    reader = reader or make_agent("gaze-reader", "plinko")
    reader.reset(0)
    for part in np.array_split(np.stack(gaze), parts, axis=1):
        reader.look(*part)
        belief = reader.act(observe(WORLD)).belief
    return reader, belief


@pytest.fixture(scope="module")
def scene_only():
    return run_episode(make_agent("sequential", "plinko"), [observe(WORLD)], 0)[0].belief


@pytest.mark.parametrize(("name", "model"), [("plinko", "sequential"), ("bumper", "online")])
def test_without_gaze_it_is_its_scene_model_and_says_so(name, model):
    task, reader = get_task(name), make_agent("gaze-reader", name)
    observations = task.episode(task.generate(1, 3)[0]).observations
    reader.reset(5)
    for seen, expected in zip(
        observations, run_episode(make_agent(model, name), observations, 5), strict=True
    ):
        reader.look([1.0], [np.nan], [np.nan])
        assert (reader.act(seen).belief == expected.belief).all()
        assert reader.note == "no gaze: scene only"


@pytest.mark.parametrize("offset", [0, -30, 30])
@pytest.mark.parametrize("hole", [1, 3])
def test_looking_down_a_hole_raises_it_despite_an_offset(scene_only, hole, offset):
    reader, belief = read(*down_hole(hole, offset))
    assert 1 - belief[hole - 1] < 0.9 * (1 - scene_only[hole - 1])
    assert belief.sum() == pytest.approx(1)
    assert reader.note == f"considering hole {hole}"


def test_the_belief_does_not_depend_on_how_the_samples_are_divided():
    assert read(*down_hole(1), parts=131)[1] == pytest.approx(read(*down_hole(1))[1])


def test_a_blink_is_bridged_and_a_silent_tracker_falls_back(scene_only):
    reader, before = read(*down_hole(1))
    reader.look(1.1 + np.arange(100) * STEP_S, *np.full((2, 100), np.nan))
    assert reader.act(observe(WORLD)).belief == pytest.approx(before, abs=0.1)
    assert reader.note == "considering hole 1"
    reader.look([], [], [], now_s=2.0)
    assert (reader.act(observe(WORLD)).belief == scene_only).all()
    assert reader.note == "no gaze: scene only"


def test_a_long_stare_counts_for_less_than_following_the_path():
    time_s = 0.2 + np.arange(5000) * STEP_S
    _, stare = read(time_s, np.full(5000, HOLE_X[0]), np.full(5000, 620.0))
    assert stare[0] < read(*down_hole(1))[1][0]


@pytest.mark.parametrize("value", [1e300, -1e9, np.inf])
def test_wild_positions_leave_a_probability(value):
    time_s, x, y = down_hole(1)
    x[300:] = value
    assert read(time_s, x, y)[1].sum() == pytest.approx(1)


def test_it_learns_over_trials_that_gaze_is_unrelated_and_recovers(scene_only):
    reader, (time_s, x, y) = make_agent("gaze-reader", "plinko"), down_hole(1)
    for _ in range(10):
        _, belief = read(time_s, x - 400, y, reader=reader)
    assert (reader.note, belief.tolist()) == ("unrelated gaze: scene only", scene_only.tolist())
    for _ in range(10):
        read(time_s, x, y, reader=reader)
    assert reader.note == "considering hole 1"


@pytest.mark.parametrize(("colour", "action"), [("red", 1), ("green", 2)])
def test_a_look_at_a_target_names_the_next_key_before_any_is_expected(colour, action):
    reader, target = make_agent("gaze-reader", "bumper"), getattr(TABLE, colour)
    reader.reset(0)
    for step, seen in enumerate(get_task("bumper").episode(TABLE).observations[:6]):
        place = (target.left + 50, target.top + 50) if step > 2 else (100 + 30 * step, 300)
        reader.look(step / 10 - np.arange(50)[::-1] * STEP_S, *np.tile(place, (50, 1)).T)
        belief = reader.act(seen).belief
    assert belief[action] > 1.3 * belief[3 - action]
    assert (reader.note, belief.sum()) == (f"considering {colour}", pytest.approx(1))


def test_a_scene_model_without_paths_is_refused_on_the_table():
    with pytest.raises(InputError, match="'nearest' has no simulated paths"):
        make_agent("gaze-reader", "bumper", {"scene_model": "nearest"})


def test_gaze_of_unequal_lengths_is_refused():
    with pytest.raises(InputError, match="for each sample"):
        make_agent("gaze-reader", "plinko").look([0.1, 0.2], 300, 300)
