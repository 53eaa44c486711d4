"""What holds for every registered id."""

import copy
import json
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from caromlab.envs.errors import InputError
from caromlab.envs.pixels import to_pixels
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.splits import split_scenes
from scripts import golden_episodes
from tests.envs.playing import (
    BUILT_IN,
    COLLISION,
    PLINKO,
    action,
    each_id,
    each_obs_type,
    finish,
    make,
    play,
)

pytestmark = pytest.mark.filterwarnings("error")


@each_id
@each_obs_type
def test_gymnasium_s_checker_has_nothing_to_say(env_id, obs_type, monkeypatch):
    env = make(env_id, obs_type=obs_type)
    monkeypatch.setitem(env.metadata, "render_fps", 1000)
    check_env(env, skip_render_check=obs_type == "pixels")


@each_id
@pytest.mark.parametrize("case", golden_episodes.CASES)
def test_episodes_are_those_that_pin_the_version(env_id, case):
    golden = json.loads(golden_episodes.FILE.read_text())[f"{env_id} {case}"]
    for now, then in zip(golden_episodes.record(env_id, case), golden, strict=True):
        assert now.pop("info") == then.pop("info")
        for key in then:
            assert now[key] == pytest.approx(then[key], abs=1e-4)


@each_id
@each_obs_type
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_goes_on_identically(env_id, obs_type, clone):
    env = gymnasium.make(env_id, obs_type=obs_type)
    env.reset(seed=1)
    for _ in range(0 if env_id in (PLINKO, COLLISION) else 3):
        env.step(action(env, -1))
    twin = clone(env)
    ours, theirs = ([finish(each, lambda: 1), play(each, 2)] for each in (env, twin))
    assert data_equivalence(ours, theirs, exact=True)


@each_id
def test_the_window_shows_the_rgb_frame_and_does_not_hinder_a_copy(env_id):
    import pygame

    shown, drawn = make(env_id, render_mode="human"), make(env_id, render_mode="rgb_array")
    shown.metadata = shown.metadata | {"render_fps": 1000}
    for env in (shown, drawn):
        env.reset(seed=2)
        env.step(action(env, -1))
    twin = pickle.loads(pickle.dumps(shown))
    twin.render()
    for env in (shown, twin):
        window = pygame.surfarray.array3d(env._viewer._window.get_surface())
        assert np.array_equal(window.transpose(1, 0, 2), drawn.render())
        env.close()


@each_id
def test_a_seed_gives_the_same_episodes_on_a_used_environment(env_id):
    fresh, used = make(env_id), make(env_id)
    play(used, 3)
    assert data_equivalence(*([env.reset(seed=5), play(env, 3)] for env in (fresh, used)), True)
    assert not np.array_equal(fresh.reset(seed=5)[0], fresh.reset(seed=6)[0])
    assert not np.array_equal(fresh.reset()[0], fresh.reset()[0])


@each_id
def test_a_generator_that_is_set_is_obeyed(env_id):
    env = make(env_id)
    expected = env.reset(seed=7)[0]
    env.np_random = np.random.default_rng(7)
    assert np.array_equal(env.reset()[0], expected)


@each_id
@pytest.mark.parametrize("settings", [{}, {"split": "ood"}, {"scenes": "default"}])
def test_observations_are_flat_and_within_their_space(env_id, settings):
    env = make(env_id, **settings)
    env.reset(seed=0)
    assert env.observation_space == make(env_id).observation_space
    assert len(env.observation_space.shape) == 1
    assert all(event[0] in env.observation_space for event in play(env, 30))


@each_id
def test_pixels_are_a_function_of_the_state_observation(env_id):
    state, pixels = make(env_id), make(env_id, obs_type="pixels")
    state.reset(seed=3), pixels.reset(seed=3)
    rows, images = ([event[0] for event in play(env, 3)] for env in (state, pixels))
    assert np.array_equal(to_pixels(state.game.task.name, rows), images)


@each_id
def test_a_set_is_the_same_as_a_count_as_values_and_as_files(env_id, tmp_path):
    task = make(env_id).game.task
    scenes = split_scenes(task.name, "test", 5)
    files = save_scenes(task, scenes, tmp_path)
    envs = [make(env_id, scenes=each) for each in (scenes, tmp_path, str(tmp_path), files)]
    counted = make(env_id, scenes=np.int64(5), split="test")
    expected = [counted.reset(seed=0), play(counted, 8)]
    assert all(data_equivalence([env.reset(seed=0), play(env, 8)], expected) for env in envs)


@each_id
def test_a_scene_is_chosen_by_number_or_name_and_an_endless_one_comes_back(env_id):
    fixed, endless = make(env_id, scenes=4), make(env_id)
    expected = fixed.reset(seed=0, options={"scene": "train_2"})[0]
    assert np.array_equal(fixed.reset(seed=0, options={"scene": 2})[0], expected)
    assert np.array_equal(endless.reset(seed=0, options={"scene": 2})[0], expected)
    drawn = endless.reset(seed=9)[0]
    number = finish(endless, lambda: 0)[-1][4]["scene"]
    assert np.array_equal(endless.reset(seed=9, options={"scene": number})[0], drawn)


@each_id
def test_a_step_outside_an_episode_is_refused(env_id):
    env = make(env_id)
    with pytest.raises(ResetNeeded):
        env.step(0)
    play(env, 1)
    with pytest.raises(ResetNeeded):
        env.step(0)


@each_id
@pytest.mark.parametrize("bad", [-1, 6, 1.5, "one", None, [1, 1]])
def test_a_bad_action_is_refused_and_changes_nothing(env_id, bad):
    env, other = make(env_id), make(env_id)
    env.reset(seed=0), other.reset(seed=0)
    with pytest.raises(InputError, match=r"from 0(\.0)? to"):
        env.step(bad)
    assert data_equivalence(env.step(np.array(1)), other.step(1), exact=True)


@pytest.mark.parametrize("bad", ["1", [1]])
def test_a_choice_is_a_plain_whole_number(bad):
    env = make(PLINKO)
    env.reset(seed=0)
    with pytest.raises(InputError, match="whole number from 0 to"):
        env.step(bad)


@each_id
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"obs": "pixels"}, "no option 'obs'; choose .*obs_type"),
        ({"obs_type": "rgb"}, "'rgb'"),
        ({"split": "dev"}, "train, test, ood"),
        ({"difficulty": "tough"}, "easy, medium, hard"),
        ({"layout": {"wals": 3}}, "layout: there is no option 'wals'"),
        ({"scenes": 0}, "1 to 100,000"),
        ({"scenes": []}, "no scene files"),
        ({"scenes": 2.5}, "scenes is a count"),
        ({"scenes": "nowhere"}, "no such file"),
        ({"scenes": "default", "split": "test"}, "only to generated scenes"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(env_id, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(env_id, **settings)


@pytest.mark.parametrize("options", [{"scene": 4}, {"scene": -1}, {"scene": "x"}, {"trial": 1}])
def test_a_bad_reset_option_is_refused(options):
    with pytest.raises(InputError, match="scene"):
        make(PLINKO, scenes=4).reset(options=options)


@each_id
def test_a_spec_saved_as_json_makes_the_same_environment(env_id):
    env = gymnasium.make(env_id, scenes=3, split="ood", difficulty="easy")
    again = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert np.array_equal(env.reset(seed=0)[0], again.reset(seed=0)[0])


def test_a_new_process_finds_the_ids_and_loads_no_window_or_pymunk():
    script = f"""
import sys, gymnasium, caromlab.envs
assert "numba" not in sys.modules
for env_id in {BUILT_IN}:
    env = gymnasium.make("caromlab.envs:" + env_id, render_mode="rgb_array")
    env.reset(), env.step(0)
assert not {{"pygame", "pymunk", "matplotlib", "polars"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
