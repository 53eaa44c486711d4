import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from caromlab.envs.errors import InputError
from tests.toy_tasks import POINT, TOYS

each_toy = pytest.mark.parametrize("task", TOYS, ids=lambda task: task.name)


@each_toy
def test_it_passes_gymnasium_s_checks(task):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # Actions are in scene units, as people's responses are.
        warnings.filterwarnings("ignore", ".*symmetric and normalized space")
        check_env(
            gymnasium.make(task.env_id, render_mode="rgb_array").unwrapped, skip_render_check=True
        )


@each_toy
def test_the_answer_earns_the_whole_score_and_is_told_only_at_the_end(task):
    env = gymnasium.make(task.env_id, scenes=5, render_mode="rgb_array")
    observation, info = env.reset(seed=0)
    episode = task.episode(env.unwrapped.scene)
    assert (observation.tolist(), info) == (episode.observations[0].tolist(), {})
    assert env.render().shape == (640, 640, 3)
    _, reward, ended, _, info = env.step(episode.answer)
    assert (reward, ended) == (1.0, True)
    np.testing.assert_array_equal(info["answer"], task.response.check(episode.answer))


@each_toy
def test_it_runs_as_a_vector(task):
    envs = gymnasium.make_vec(task.env_id, 3)
    envs.reset(seed=0)
    _, rewards, ended, _, info = envs.step(envs.action_space.sample())
    assert (rewards.shape, ended.all(), len(info["answer"])) == ((3,), True, 3)


@pytest.mark.parametrize("action", [(201, 5), (np.nan, 5), 3, "left", (1, 2, 3)])
def test_an_action_outside_the_space_is_refused(action):
    env = gymnasium.make(POINT.env_id).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match=r"an action lies from \(0.0, 0.0\) to \(200.0, 100.0\)"):
        env.step(action)
