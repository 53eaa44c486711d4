"""Vision observations, against the participant's window and between the ways to get them."""

import pickle
from unittest.mock import MagicMock

import gymnasium
import numpy as np
import pygame
import pytest

from caromlab.envs.canvas import Canvas
from caromlab.envs.collision.drawing import frame_picture
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.envs.vision import SceneVision, vision_frames
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import place
from caromlab.services.live.screen.painter import Painter
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.services.rig.file import make_rig
from tests.toy_tasks import TOYS

IDS = [f"caromlab/{name}-v0" for name in ("Plinko", "BumperTable", "Collision")]
SCREEN = {"width_px": 400, "height_px": 400, "width_cm": 30, "height_cm": 30}
SCENE_AREA = np.s_[40:360, 40:360]


@pytest.fixture
def window(monkeypatch):
    """Gives the pixels that a task's own trial paints at some times."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.set_mode((1, 1))

    def pixels(task, scene, condition, times_s):
        rig = make_rig(task.name, screen=SCREEN, window={"photodiode": "none"})
        presenter = MagicMock(task=task, setup=TrialSetup(condition))
        presenter.rig.window, presenter.rig.screen = rig.window, rig.screen
        presenter.prepare = lambda picture: place(picture, rig)
        trial = get_presentation(task.name).prepare_trial(presenter, scene)
        painter = Painter(surface := pygame.Surface((400, 400)), rig.window)
        for trial._time_s in times_s:
            painter.paint(trial.frame())
            yield pygame.surfarray.array3d(surface).swapaxes(0, 1)[SCENE_AREA]

    yield pixels
    pygame.display.quit()


@pytest.mark.parametrize(
    ("name", "condition", "options"),
    [("plinko", "vision", {}), ("plinko", "sound-occluded", {}), ("bumper", "", {"occluders": 2})],
)
def test_vision_is_the_participant_s_window(window, name, condition, options):
    task = get_task(name)
    scene = task.generate(1, seed=4, **options)[0]
    vision = SceneVision(scene, condition, size=320, history=1)
    for step, shown in enumerate(window(task, scene, condition, vision.times_s[:-1, 0])):
        assert np.abs(vision[step][0] - shown.astype(np.int16)).max() <= 1


def test_a_clip_s_vision_is_the_participant_s_window(window):
    task = get_task("collision")
    clip = task.generate(1, seed=4)[0]
    vision = SceneVision(clip, "causal", size=320, history=6)
    for ours, shown in zip(vision[0], window(task, clip, "causal", vision.times_s[0]), strict=True):
        assert np.abs(ours - shown.astype(np.int16)).max() <= 1


def test_a_collision_is_seen_from_its_first_frame_to_its_last():
    clip = get_task("collision").generate(1, seed=2)[0]
    (images,) = vision_frames(clip, size=96, history=24)
    for frame, image in zip(range(0, 300, 13), images, strict=True):
        picture = frame_picture(clip, frame)
        drawn = Canvas(picture, 96, 96).frame(picture.ball_at)
        assert np.abs(image - drawn.astype(np.int16)).max() <= 1


def test_a_table_s_history_ends_where_the_state_is_and_a_hidden_ball_leaves_no_trace():
    task = get_task("bumper")
    table = task.generate(1, seed=4, occluders=2)[0]
    rows, images = task.episode(table).observations, vision_frames(table, size=64)
    np.testing.assert_allclose(SceneVision(table).times_s[:-1, -1], 120 * rows[:, 0], atol=1e-5)
    assert (images[1:, :-1] == images[:-1, 1:]).all()
    assert (images[0] == images[0, 0]).all()
    hidden = images[rows[:, 1] == 0, -1]
    assert len(hidden) > 4
    assert (hidden == Canvas(task.draw(table), 64, 64).still).all()


@pytest.mark.parametrize("env_id", [*IDS, *(toy.env_id for toy in TOYS)])
def test_an_environment_and_its_copy_show_the_frames_of_its_scene(env_id):
    env = gymnasium.make(env_id, obs_type="vision", size=48, history=2).unwrapped
    for seed in range(2):
        seen, ended = [env.reset(seed=seed)[0]], False
        env = pickle.loads(pickle.dumps(env))
        while not ended:
            observation, _, ended, _, _ = env.step(env.game.response.action_of(0))
            seen.append(observation)
        assert observation in env.observation_space
        np.testing.assert_array_equal(seen[:-1], vision_frames(env.scene, size=48, history=2))


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_the_vector_environment_shows_what_single_ones_do(env_id, mode):
    settings = {"obs_type": "vision", "size": 32, "history": 2}
    if "Bumper" in env_id:
        settings["layout"] = {"min_duration_s": 0.1, "max_duration_s": 0.4}
    ours = gymnasium.make_vec(env_id, 2, autoreset_mode=mode, **settings)
    theirs = gymnasium.make_vec(env_id, 2, "sync", {"autoreset_mode": mode}, **settings)
    np.testing.assert_array_equal(ours.reset(seed=1)[0], theirs.reset(seed=1)[0])
    for _ in range(5):
        actions = np.zeros(ours.action_space.shape, ours.action_space.dtype)
        (seen, *_, info), (wanted, *_, wanted_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_array_equal(seen, wanted)
        np.testing.assert_equal([*info.get("final_obs", ())], [*wanted_info.get("final_obs", ())])


@pytest.mark.parametrize(
    ("env_id", "settings", "cause"),
    [
        (IDS[0], {"size": 5}, "size must be"),
        (IDS[1], {"history": 0}, "history must be"),
        (IDS[1], {"interval_s": float("nan")}, "interval_s is"),
        (IDS[2], {"size": 4096, "history": 100}, "over 1 GB"),
        (IDS[0], {"obs_type": "pixels", "size": 224}, "apply only to"),
        ("caromlab/PlinkoSearch-v0", {}, "a search has no vision"),
    ],
)
def test_bad_settings_are_refused(env_id, settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(env_id, **{"obs_type": "vision"} | settings)
