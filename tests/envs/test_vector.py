"""The native vector environments, against Gymnasium's own loop over single ones."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from caromlab.envs.errors import InputError
from caromlab.envs.gym.vector import SceneVectorEnv
from tests.envs.playing import BUMPER, PLINKO, each_id, random_action

pytestmark = pytest.mark.filterwarnings("error")
N = 4
PIXELS = {"obs_type": "pixels"}


def run(envs, steps=110):
    random, history = np.random.default_rng(0), []
    single = envs.envs[0] if isinstance(envs, SyncVectorEnv) else envs
    for _ in range(steps):
        history.append(envs.step(np.array([random_action(single, random) for _ in range(N)])))
        ended = history[-1][2] | history[-1][3]
        if ended.any() and envs.autoreset_mode is AutoresetMode.DISABLED:
            history.append(envs.reset(options={"reset_mask": ended}))
    return history


@each_id
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("settings", [{}, {"scenes": 7}, PIXELS, PIXELS | {"max_episode_steps": 3}])
def test_it_equals_single_environments_in_a_loop(env_id, mode, settings):
    native = gymnasium.make_vec(env_id, N, autoreset_mode=mode, **settings)
    looped = gymnasium.make_vec(env_id, N, "sync", {"autoreset_mode": mode}, **settings)
    assert isinstance(native, SceneVectorEnv)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == looped.observation_space
    assert native.action_space == looped.action_space
    steps = 12 if native.game.ends_unchanged else 110  # Such episodes have a single step.
    ours, theirs = (
        [envs.reset(seed=11), *run(envs, steps), envs.reset(), envs.reset(seed=[3, None, 3, 8])]
        for envs in (native, looped)
    )
    for our, their in zip(ours, theirs, strict=True):
        assert data_equivalence(our, their, exact=True)


def test_by_default_no_plinko_transition_is_filler():
    envs = RecordEpisodeStatistics(gymnasium.make_vec(PLINKO, N))
    envs.reset(seed=0)
    for _ in range(5):
        _, rewards, ended, _, info = envs.step(np.ones(N, int))
        assert ended.all()
        assert np.array_equal(rewards, info["final_info"]["answer"] == 1)
    assert envs.episode_count == 5 * N


@each_id
def test_a_pickled_copy_goes_on_identically(env_id):
    envs = gymnasium.make_vec(env_id, N, render_mode="rgb_array")
    envs.reset(seed=0)
    run(envs, 7)
    frames = envs.render()
    twin = pickle.loads(pickle.dumps(envs))
    assert len(frames) == N
    assert np.array_equal(frames, twin.render())
    assert data_equivalence(run(envs), run(twin), exact=True)


def test_a_seed_reaches_the_vector_s_own_generator():
    envs = gymnasium.make_vec(PLINKO, N)
    envs.reset(seed=5)
    assert (envs.np_random_seed, envs.np_random.random()) == (5, np.random.default_rng(5).random())


def test_each_slot_can_be_given_its_scene():
    envs = gymnasium.make_vec(PLINKO, N, scenes=9)
    envs.reset(options={"scene": [8, "train_0", 3, 3]})
    assert envs.step(np.zeros(N, int))[4]["final_info"]["scene"].tolist() == [8, 0, 3, 3]
    with pytest.raises(InputError, match="one for each of the 4"):
        envs.reset(options={"scene": [1, 2]})


@pytest.mark.parametrize("actions", [[0, 1, 2, 3], [0, -1, 0, 0], [0, 1], [0.0] * N, 1, [[0]] * N])
def test_bad_actions_are_refused_before_any_slot_moves(actions):
    envs = gymnasium.make_vec(BUMPER, N)
    before = envs.reset(seed=0)[0]
    with pytest.raises(InputError, match="4 whole numbers, each from 0 to 2"):
        envs.step(actions)
    assert np.array_equal(envs.game.observe(), before)


def test_a_slot_that_was_not_reset_is_not_stepped():
    envs = gymnasium.make_vec(PLINKO, N, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded):
        envs.step([0] * N)
    envs.reset()
    envs.step([0] * N)
    envs.reset(options={"reset_mask": np.array([True, True, False, True])})
    with pytest.raises(ResetNeeded, match="slot 2"):
        envs.step([0] * N)
