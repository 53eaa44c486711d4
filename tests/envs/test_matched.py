import json
from pathlib import Path

import numpy as np
import pytest

from caromlab.agents.data.folds import group_scenes
from caromlab.agents.predict import predict
from caromlab.envs.bumper.table import Ball, Box, RecordedPath, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.errors import InputError
from caromlab.envs.labels import read_label
from caromlab.envs.matched import generate_scenes
from caromlab.envs.scene_files import decode_scene, encode_scene, load_scenes, save_scenes
from caromlab.envs.task import get_task

BUMPER, PLINKO = get_task("bumper"), get_task("plinko")
LABELS = {"set": "007", "round": 2, "size": 1.5, "easy": True}


@pytest.mark.parametrize("task", [BUMPER, PLINKO], ids=lambda task: task.name)
def test_labels_are_kept_in_files_and_change_nothing_else(task, tmp_path):
    plain = task.generate(1, seed=3)[0]
    labelled = plain.with_labels(LABELS)
    (file,) = save_scenes(task, [labelled], tmp_path)
    assert load_scenes(file)[1] == [labelled]
    assert json.loads(file.read_text()).keys() - encode_scene(task, plain).keys() == {"labels"}
    assert not encode_scene(task, plain).keys() & {"labels", "speedup"}
    assert hash(labelled) == hash(plain)
    model = "online" if task is BUMPER else "uniform"
    assert np.array_equal(*(predict(model, task, [it], 0).belief for it in (plain, labelled)))


@pytest.mark.parametrize("labels", [["a"], {"a": [1]}, {"a": None}, {"": 1}, {"a": 2**70}])
def test_a_file_with_bad_labels_is_refused(labels):
    document = encode_scene(PLINKO, PLINKO.generate(1)[0]) | {"labels": labels}
    with pytest.raises(InputError, match="labels"):
        decode_scene(document, "world")


def test_the_stored_example_of_a_varied_table_opens_whole():
    (table,) = load_scenes(Path(__file__).parents[1] / "formats" / "bumper-scene-v1-varied.json")[1]
    assert table.labels == {"set": "pilot", "speed": 2}
    assert true_trajectory(table).duration_s == pytest.approx(480 / 600, abs=0.001)


def test_typed_labels_become_numbers_only_if_nothing_is_lost():
    typed = ["2", "0.5", "true", "007", "1.10", "1e3", "null", ""]
    assert [read_label(text) for text in typed] == [2, 0.5, True, *typed[3:]]


@pytest.mark.parametrize("speed", [0.3, 1.7, 3])
def test_a_ball_at_another_speed_follows_the_same_path(speed):
    for table in BUMPER.generate(40, seed=5, min_bounces=8):
        varied = decode_scene(encode_scene(BUMPER, BUMPER.vary(table, speed=speed)), "t")[1]
        before, after = true_trajectory(table), true_trajectory(varied)
        times_s = np.linspace(0, before.duration_s, 50)
        assert np.allclose(before.at(times_s)[:2], after.at(times_s / speed)[:2], atol=1e-4)
        assert (after.outcome, after.duration_s) == pytest.approx(
            (before.outcome, before.duration_s / speed)
        )
        seen = BUMPER.episode(varied).observations[:, 4:6] * table.size
        assert np.allclose(np.hypot(*seen.T), 300 * speed, rtol=1e-4)


def test_a_recorded_path_is_played_faster_and_speeds_do_not_pile_up():
    path = RecordedPath(10, [(10 + 5 * frame, 50) for frame in range(16)])
    targets = Box(90, 40, 100, 60), Box(0, 0, 10, 10)
    table = Table("t", 100, 100, Ball(10, 50, 50, 0, 5), *targets, recording=path)
    varied = BUMPER.vary(BUMPER.vary(table, speed=4), speed=2)
    assert true_trajectory(varied).at(0.5)[:3] == pytest.approx((60, 50, 100))
    assert varied.labels == {"speed": 2}


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        (PLINKO, {"speed": 2}, "cannot vary 'speed'; it can vary nothing"),
        (BUMPER, {"walls": 2}, "it can vary speed and occluders"),
        (BUMPER, {"speed": 600}, "a multiple of the ball's own"),
        (BUMPER, {"speed": 15}, "at most 4000"),
        (BUMPER, {"speed": "fast"}, "speed cannot be 'fast'"),
        (BUMPER, {"occluders": "on"}, "no occluders to show"),
    ],
)
def test_what_cannot_be_varied_is_refused(task, settings, cause):
    with pytest.raises(InputError, match=cause):
        task.vary(task.generate(1)[0], **settings)


def test_a_crossed_set_has_each_version_of_each_layout_in_one_fold():
    scenes = generate_scenes("bumper", 3, vary={"speed": [1, 2], "occluders": ["on", "off"]})
    assert len({tuple(scene.labels.values()) for scene in scenes}) == 12
    assert group_scenes("bumper", scenes).tolist() == [0] * 4 + [1] * 4 + [2] * 4
    for scene in scenes:
        path = true_trajectory(scene)
        assert path.at(np.linspace(0, path.duration_s)).hidden.any() == scene.labels["occluders"]
        assert scene.ball.speed == pytest.approx(300 * scene.labels["speed"])


def test_different_scenes_never_share_a_name():
    runs = [
        {},
        {"seed": 1},
        {"options": {"occluders": 1}},
        {"options": {"occluders": 2}},
        {"labels": {"occluders": 2}},
        {"vary": {"speed": [1, 2]}},
        {"vary": {"occluders": [True, False]}},
        {"vary": {"occluders": [True, False]}, "options": {"occluders": 2}},
    ]
    names = [scene.name for run in runs for scene in generate_scenes("bumper", 2, **run)]
    assert len(set(names)) == len(names)
    assert names[:2] == ["table_0_1", "table_0_2"]
