"""Nothing gives the answer away before the episode ends."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from msgspec.structs import replace
from scipy.stats import chi2_contingency, chisquare

from caromlab.envs.bumper.table import Ball, Box
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task
from tests.envs.bumper.tables import table
from tests.envs.playing import BUMPER, PLINKO, SEARCH, each_id, each_obs_type, finish, make, play


def all_that_is_shown(env, actions):
    history = [env.reset(seed=0), env.render()]
    for action in actions:
        history += [env.step(action), env.render()]
    return history


def assert_look_alike(env_id, scenes, actions, **settings):
    envs = [make(env_id, scenes=it, render_mode="rgb_array", **settings) for it in scenes]
    assert data_equivalence(*(all_that_is_shown(env, actions) for env in envs), exact=True)
    assert len({finish(env, lambda: 0)[-1][4]["answer"] for env in envs}) == 2


@each_obs_type
@pytest.mark.parametrize(("env_id", "actions"), [(PLINKO, []), (SEARCH, [3, 4, 5, 3])])
def test_worlds_that_differ_only_in_their_hole_look_alike(env_id, actions, obs_type):
    world = split_scenes("plinko", "train", 1)[0]
    twin = replace(world, hole=world.hole % 3 + 1)
    assert_look_alike(env_id, [world, twin], actions, obs_type=obs_type)


@each_obs_type
def test_a_covered_plinko_ball_shows_nowhere(obs_type):
    world = split_scenes("plinko", "train", 1)[0]
    bare = [replace(world, obstacles=(), hole=hole, ball_x=180 * hole) for hole in (1, 2)]
    assert_look_alike(PLINKO, bare, [], obs_type=obs_type, condition="sound-occluded")


@each_obs_type
def test_tables_that_differ_only_in_a_hidden_ball_look_alike(obs_type):
    cover = (Box(150, 200, 850, 420),)
    twins = [table(ball=Ball(500 + vx / 10, 310, vx, 0, 20), occluders=cover) for vx in (200, -300)]
    assert_look_alike(BUMPER, twins, [1, 2, 0, 1], obs_type=obs_type)


@each_id
def test_until_the_end_info_is_empty_and_nothing_is_paid(env_id):
    env = make(env_id)
    env.reset(seed=0)
    for _, *rest, info in play(env, 20):
        reward, ended, _ = rest or (0, False, False)
        assert ended or (info == {} and (reward == 0 or (env_id == SEARCH and reward < 0)))


@pytest.mark.parametrize("env_id", [SEARCH, BUMPER])
def test_a_vector_s_info_says_nothing_of_slots_that_go_on(env_id):
    envs = gymnasium.make_vec(env_id, 64)
    envs.reset(seed=0), envs.action_space.seed(0)
    steps = [envs.step(envs.action_space.sample()) for _ in range(60)]
    assert any(info for *_, info in steps)
    for _, _, ended, _, info in steps:
        assert not any(values[~ended].any() for values in info.values())


def assert_unpredictable(answers):
    """Neither earlier answers nor the place in the series tell the next."""
    answers = np.unique(answers, return_inverse=True)[1]
    place = np.arange(len(answers))
    for clue in (*(np.roll(answers, lag) for lag in (1, 2, 3)), place % 6, 4 * place // len(place)):
        counts = np.zeros((clue.max() + 1, answers.max() + 1))
        np.add.at(counts, (clue, answers), 1)
        assert chi2_contingency(counts).pvalue > 1e-3


@pytest.mark.parametrize("name", ["plinko", "bumper"])
def test_the_order_of_the_default_scenes_tells_nothing(name):
    task = get_task(name)
    assert_unpredictable([task.episode(scene).answer for scene in task.default_scenes()])


@pytest.mark.parametrize("env_id", [PLINKO, BUMPER])
@pytest.mark.parametrize("scenes", [None, "default"])
def test_the_order_of_episodes_tells_nothing(env_id, scenes):
    env = make(env_id, scenes=scenes)
    env.reset(seed=0)
    answers = [env.reset() and finish(env, lambda: 0)[-1][4]["answer"] for _ in range(900)]
    assert_unpredictable(answers)
    assert scenes or chisquare(np.unique(answers, return_counts=True)[1]).pvalue > 1e-3


def test_always_red_gains_nothing_on_a_table_that_ends_in_red():
    env = make(BUMPER, scenes=table())
    ends = [env.reset(seed=seed) and finish(env, lambda: 1)[-1] for seed in range(400)]
    assert {(end[1], end[4]["swapped"]) for end in ends} == {(120, False), (-80, True)}
    assert np.mean([end[1] for end in ends]) == pytest.approx(20, abs=15)
