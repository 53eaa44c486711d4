"""Each environment's own rules, and its splits."""

import numpy as np
import pytest

from caromlab.agents.plinko.search import SearchSampler
from caromlab.agents.plinko.sequential import SequentialParams, SequentialSampler
from caromlab.envs.bumper import load_tables
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.errors import InputError
from caromlab.envs.plinko import search
from caromlab.envs.plinko.difficulty import difficulty
from caromlab.envs.plinko.drops import true_drop
from caromlab.envs.plinko.observation import observe, read
from caromlab.envs.plinko.search_game import Search
from caromlab.envs.splits import split_scenes
from tests.envs.playing import BUMPER, PLINKO, SEARCH, finish, make

NO_NOISE = {"drop_sd": 0, "collision_mean": 1, "collision_sd": 0, "never_rises": False}


def assert_shows_the_task_s_episode(env, first):
    episode = env.game.task.episode(env.scene)
    steps = finish(env, lambda: episode.answer)
    assert np.array_equal([first] + [step[0] for step in steps[:-1]], episode.observations)
    assert steps[-1][4]["answer"] == episode.answer
    return steps[-1][1]


@pytest.mark.parametrize(("env_id", "best"), [(PLINKO, 1), (BUMPER, 120)])
@pytest.mark.parametrize("settings", [{}, {"split": "ood"}, {"scenes": "default"}])
def test_it_shows_the_task_s_episode_and_pays_the_answer_in_full(env_id, best, settings):
    env = make(env_id, **settings)
    for seed in range(40):
        assert assert_shows_the_task_s_episode(env, env.reset(seed=seed)[0]) == best


@pytest.mark.parametrize("study", ["bumper2016/tables", "jtap2025"])
def test_the_published_tables_play(data, study):
    tables = load_tables(data / study)
    env = make(BUMPER, scenes=tables, swap_colours=False)
    for table in tables:
        assert_shows_the_task_s_episode(env, env.reset(options={"scene": table.name})[0])
        assert env.scene == table


def test_the_bumper_table_pays_the_paper_s_score():
    env, random = make(BUMPER), np.random.default_rng(0)
    for seed in range(20):
        env.reset(seed=seed)
        actions = random.integers(3, size=200)
        steps = finish(env, iter(actions).__next__)
        assert steps[-1][1] == TASK.response.score(actions[: len(steps)], steps[-1][4]["answer"])


@pytest.mark.parametrize("env_id", [PLINKO, SEARCH])
@pytest.mark.parametrize("scenes", [None, 10])
@pytest.mark.parametrize("condition", ["vision", "sound", "sound-occluded"])
def test_a_condition_reveals_the_collisions_and_may_hide_the_ball(env_id, scenes, condition):
    env = make(env_id, scenes=scenes, condition=condition)
    for seed in range(10):
        seen = read(env.reset(seed=seed)[0][: search.LAST_HOLE])
        drop = true_drop(env.scene)
        assert seen.heard == (None if condition == "vision" else len(drop.collisions))
        hidden = condition == "sound-occluded"
        assert seen.ball_x == (None if hidden else pytest.approx(drop.final_x, abs=1e-3))


def test_a_simulation_costs_its_collisions_and_shows_its_landing():
    env = make(SEARCH, noise=NO_NOISE, collision_cost=0.05)
    env.reset(seed=4)
    drops = [true_drop(env.scene, hole) for hole in (1, 2, 3)]
    for hole, drop in enumerate(drops):
        row, reward, ended, _, _ = env.step(search.SIMULATE + hole)
        count = len(drop.collisions)
        assert (reward, ended) == (pytest.approx(-0.05 * count), False)
        assert search.last_simulation(row) == pytest.approx((hole, drop.final_x, count), abs=1e-3)
    assert row[search.MATCH + env.scene.hole - 1] == pytest.approx(1)
    _, reward, ended, _, info = env.step(env.scene.hole - 1)
    assert (reward, ended, info["simulations"]) == (1, True, 3)
    assert info["collisions"] == sum(len(drop.collisions) for drop in drops)


def test_a_search_without_an_answer_ends_unpaid():
    env = make(SEARCH)
    env.reset(seed=0)
    steps = finish(env, lambda: 4)
    assert (len(steps), steps[-1][1], steps[-1][4]["simulations"]) == (101, 0, 100)
    assert steps[-1][0] in env.observation_space
    assert len({search.last_simulation(step[0]) for step in steps}) > 50


@pytest.mark.parametrize("condition", ["vision", "sound"])
def test_the_sampler_searches_as_it_does_on_its_own(condition):
    alone, player = SequentialSampler(), SearchSampler()
    alone.reset(3)
    for world in split_scenes("plinko", "test", 60):
        row = observe(world, condition)
        expected, game, holes = alone.act(row), Search(row, seed=3), []
        while (action := player.act(game.observation).action) >= search.SIMULATE:
            holes.append(action - search.SIMULATE)
            game.simulate(holes[-1])
        assert (action, holes) == (expected.action, expected.trace.order.tolist())


def test_the_sampler_refuses_noise_that_the_search_would_ignore():
    with pytest.raises(InputError, match="the environment's"):
        SearchSampler(SequentialParams(drop_sd=0.3))


@pytest.mark.parametrize(
    ("task", "content"),
    [("plinko", lambda it: it.obstacles), ("bumper", lambda it: frozenset([it.red, it.green]))],
)
def test_no_scene_is_in_two_splits(task, content):
    scenes = [it for split in ("train", "test", "ood") for it in split_scenes(task, split, 500)]
    assert len(set(map(content, scenes))) == 1500


def test_out_of_distribution_scenes_could_not_be_training_scenes():
    for task, feature in (
        ("plinko", lambda world: world.obstacles[0].radius),
        ("bumper", lambda table: len(table.walls)),
    ):
        train, ood = (set(map(feature, split_scenes(task, it, 200))) for it in ("train", "ood"))
        assert not train & ood


@pytest.mark.parametrize(
    ("env_id", "measure"),
    [(PLINKO, difficulty), (BUMPER, lambda table: true_trajectory(table).at(1e3).bounces)],
)
def test_the_levels_of_difficulty_follow_one_another(env_id, measure):
    def measured(level):
        env = make(env_id, difficulty=level)
        return [env.reset(seed=seed) and measure(env.scene) for seed in range(15)]

    easy, medium, hard = map(measured, ("easy", "medium", "hard"))
    assert max(easy) < min(medium) <= max(medium) < min(hard)


def test_layout_options_reach_the_generator_and_widen_the_observation():
    env = make(BUMPER, layout={"min_walls": 11, "max_walls": 11, "occluders": 2})
    assert env.reset(seed=0)[0].shape == (18 + 5 * 13,)
    assert (len(env.scene.walls), len(env.scene.occluders)) == (11, 2)
    with pytest.raises(InputError, match="slots"):
        make(BUMPER, slots=3)
