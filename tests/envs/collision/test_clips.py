"""The collision task's engines, generator and files."""

import itertools
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from caromlab.envs.collision import BallStart, Clip, clip_facts, clip_paths, generate, observe
from caromlab.envs.collision.clip import FRAMES, KINDS, QUESTIONS, RADIUS, WALLS, A, B, StoredPaths
from caromlab.envs.collision.observation import read
from caromlab.envs.collision.paths import goes_through
from caromlab.envs.collision.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import load_scenes, save_scenes

STORED = Path(__file__).parents[2] / "formats" / "collision-scene-v1.json"
velocities = st.floats(-420, 420)


def balls(low_x, high_x):
    return st.builds(BallStart, st.floats(low_x, high_x), st.floats(62.5, 687.5), *[velocities] * 2)


def test_a_ball_that_is_struck_from_behind_takes_the_other_s_speed():
    (clip,) = load_scenes(STORED)[1]
    paths, contact_s = clip_paths(clip), (250 - 75) / 120
    assert paths.collision_frame == int(30 * contact_s)
    assert paths.together[90, B] == pytest.approx(
        [1050 - 90 * contact_s - 210 * (3 - contact_s), 375]
    )
    assert tuple(clip_facts(clip)) == (True, False, "hit", "miss")
    assert [TASK.episode(clip, question).answer[0] for question in QUESTIONS] == [1, 0, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_the_engine_agrees_with_pymunk(kind):
    (clip,) = generate(1, seed=3, actual=kind, counterfactual=kind)
    ours, theirs = (np.array(clip_paths(clip, engine)) for engine in ("compiled", "pymunk"))
    assert np.abs(ours - theirs).max() < (3 if kind == "close" else 0.5)


@given(balls(62.5, 400), balls(480, 1100))
def test_no_ball_enters_a_wall_or_the_other_ball(a, b):
    frames = clip_paths(Clip("any", a, b)).together
    assert np.linalg.norm(frames[:, A] - frames[:, B], axis=1).min() > 2 * RADIUS - 1e-6
    for wall in WALLS:
        nearest = np.clip(frames, wall[:2], wall[2:])
        assert np.linalg.norm(frames - nearest, axis=2).min() > RADIUS - 1e-6
    energies = np.square(np.diff(frames, axis=0) * 30).sum(axis=(1, 2))
    assert np.median(energies) == pytest.approx(a.vx**2 + a.vy**2 + b.vx**2 + b.vy**2, abs=1e-3)


@pytest.mark.parametrize("speed", [130, 300])
def test_each_pair_of_kinds_is_generated_with_a_collision_in_view(speed):
    for kinds in itertools.product(KINDS, repeat=2):
        for clip in generate(5, actual=kinds[0], counterfactual=kinds[1], speed=speed):
            paths = clip_paths(clip)
            assert clip_facts(clip)[2:] == kinds
            assert 200 < paths.together[paths.collision_frame, B, 0] < 800


def test_the_default_clips_cross_the_kinds_and_no_answer_is_much_the_commoner():
    facts = [clip_facts(clip)[2:] for clip in TASK.default_scenes()[2:]]
    assert sorted(facts) == sorted([*itertools.product(KINDS, repeat=2)] * 2)
    for question in ("causal", "counterfactual"):
        assert 0.35 < np.mean([TASK.episode(it, question).answer for it in generate(200)]) < 0.65


def test_options_that_no_clip_can_meet_are_refused():
    with pytest.raises(InputError, match="no clip of these kinds has 0 close calls"):
        generate(1, actual="close", close_calls=0)


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_environment_asks_the_question_and_pays_for_its_answer(question):
    env = gymnasium.make(TASK.env_id, question=question)
    for seed in range(4):
        observation = env.reset(seed=seed)[0]
        episode = TASK.episode(env.unwrapped.scene, question)
        assert read(observation).question == question
        assert observation == pytest.approx(episode.observations[0], abs=1e-6)
        assert env.step(episode.answer)[1] == pytest.approx(1)


def test_an_observation_holds_no_frame_that_is_still_to_come():
    (clip,) = generate(1)
    row = observe(clip, "causal", time_s=2.0)
    assert read(row).frames == pytest.approx(clip_paths(clip).together[:61], abs=1e-3)
    assert not row[-4 * (FRAMES - 61) :].any()


def test_stored_paths_are_played_and_survive_a_file(tmp_path):
    (clip,) = generate(1, actual="hit")
    still = [((ball.x, ball.y),) * FRAMES for ball in (clip.a, clip.b)]
    stored = replace(clip, stored=StoredPaths(*still, *still))
    assert load_scenes(save_scenes(TASK, [stored], tmp_path))[1] == [stored]
    assert not goes_through(clip_paths(stored, "pymunk").together[:, B])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": {"x": 1050, "y": 400, "vx": 0, "vy": 0}}, "overlap"),
        ({"a": {"x": 500, "y": 10, "vx": 0, "vy": 0}}, "y from 62.5 to 687.5"),
        ({"a": {"x": 500, "y": 100, "vx": "nan", "vy": 0}}, "speed is at most"),
        ({"stored": dict.fromkeys(StoredPaths.__struct_fields__, ((0, 0),))}, "300 frames"),
    ],
)
def test_a_clip_that_cannot_be_played_is_refused(tmp_path, change, cause):
    (file := tmp_path / "bad.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        load_scenes(file)
