"""`caromlab dataset`, and the dense paths of `simulate`."""

import base64
import json
from pathlib import Path

import av
import numpy as np
import PIL.Image
import polars as pl
import pytest
from msgspec.structs import replace

from caromlab.agents.data.analysis import Suite
from caromlab.envs.bumper import true_trajectory
from caromlab.envs.graphics.picture import BALL, GREEN, RED
from caromlab.envs.sampling import velocities
from caromlab.envs.scene_files import load_scenes, save_scenes
from caromlab.envs.task import get_task
from caromlab.envs.vision import vision_frames
from caromlab.services.pictures.dataset.writing import write_dataset
from tests.services.live_support import short_table
from tests.toy_tasks import TOYS

BUMPER = get_task("bumper")
TABLE = BUMPER.generate(1, seed=4, occluders=2, min_bounces=3, max_duration_s=3)[0]
TABLE = replace(TABLE, name="goes_to_red").with_labels({"set": "pilot", "answer": "mine"})
PLAY = """async ([source, points]) => {
    const video = Object.assign(document.createElement("video"), {src: source, muted: true});
    await new Promise((end, fail) => { video.onended = end; video.onerror = fail; video.play(); });
    // A busy machine drops frames, so the last one is asked for again.
    await new Promise((end) => { video.onseeked = end; video.currentTime -= 0.01; });
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    canvas.drawImage(video, 0, 0);
    return points.map(([x, y]) => [...canvas.getImageData(x, y, 1, 1).data].slice(0, 3));
}"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name):
    return pl.read_csv(f"d/{name}.csv")


def frames():
    return np.array([PIL.Image.open(it) for it in sorted(Path("d/stimuli").rglob("*.png"))])


def test_frames_are_the_vision_observations_and_the_path_is_on_the_ball():
    write_dataset(TABLE, "d", format="png", size=224, fps=20)
    images, path = frames(), table("labels/paths")
    seen = vision_frames(TABLE, history=1)[:, 0]
    np.testing.assert_array_equal(images[table("questions")["last_frame"]], seen)
    true = true_trajectory(TABLE, "pymunk").at(path["time_s"])
    np.testing.assert_allclose(path["x", "y", "vx", "vy"], np.column_stack(true[:4]), atol=0.01)
    assert (path["visible"].to_numpy() != true.hidden).all()
    centres = images[path["frame"], path["y_px"].cast(int), path["x_px"].cast(int)]
    on_ball = (centres == BALL).all(axis=1)
    assert on_ball.mean() > 0.3
    assert not on_ball[true.hidden].any()


def test_only_the_labels_know_the_scene_and_the_answer(cli, monkeypatch):
    save_scenes(BUMPER, [TABLE], "tables")
    monkeypatch.setenv("PATH", "")
    assert cli("dataset", "tables", "--out", "d", "--size", "96x64", "--fps", 29.97).code == 0
    ((stimulus, file, count, *_),) = table("stimuli").rows()
    with av.open(f"d/{file}") as video:
        assert float(video.streams.video[0].average_rate) == pytest.approx(29.97)
        assert [(it.width, it.height) for it in video.decode()] == [(96, 64)] * count
    for path in set(Path("d").rglob("*.*")) - set(Path("d/labels").rglob("*")):
        assert b"goes_to" not in path.read_bytes() + path.name.encode()
        assert b"pilot" not in path.read_bytes()
    answer = BUMPER.response.encode(true_trajectory(TABLE).outcome)
    assert table("labels/answers").rows() == [(stimulus, "goes_to_red", answer, "pilot", "mine")]
    assert load_scenes("d/labels/scenes")[1] == [replace(TABLE, name=stimulus)]
    manifest = json.loads(Path("d/manifest.json").read_text())
    stored = json.loads((Path(__file__).parents[1] / "formats/dataset-v1.json").read_text())
    assert manifest == stored | {"caromlab": manifest["caromlab"]}


@pytest.mark.parametrize(("format", "kind"), [("mp4", "video/mp4"), ("webm", "video/webm")])
def test_chromium_plays_a_video_to_its_end_in_the_right_colours(browser, format, kind):
    write_dataset(short_table("t", 0.2), "d", format=format, size=(524, 334))
    video = base64.b64encode(Path("d", table("stimuli")["file"][0]).read_bytes()).decode()
    points = [table("labels/paths")["x_px", "y_px"].row(-1), (437, 130), (30, 30)]
    with browser.new_page() as page:
        colours = page.evaluate(PLAY, [f"data:{kind};base64,{video}", points])
    np.testing.assert_allclose(colours, [BALL, RED, GREEN], atol=8)


def test_a_suite_of_collisions_has_one_video_and_two_balls_for_three_questions():
    write_dataset(Suite("mine-v1", "", size=1, task="collision"), "d", size=32, fps=5)
    assert table("questions")["question"].n_unique() == len(table("labels/answers")) == 3
    assert table("questions")["last_frame"].to_list() == [50] * 3
    assert table("labels/paths")["ball"].to_list() == ["B", "A"] * 51
    assert "--suite mine-v1" in Path("d/README.md").read_text()


def test_plinko_is_one_picture_and_the_drop_that_led_to_it():
    write_dataset("plinko", "d", split="ood", n=1, size=32)
    path = table("labels/paths")
    assert (len(frames()), path["visible"].sum(), path["frame"].count()) == (1, 1, 1)
    assert path["x"][-1] == pytest.approx(path["x"][0])


@pytest.mark.parametrize("task", TOYS, ids=lambda task: task.name)
def test_a_plug_in_needs_no_code_for_it(task):
    write_dataset(task.name, "d", n=2, size=32)
    assert len(frames()) == len(table("questions")) == len(table("labels/answers")) == 2


def test_overwriting_leaves_no_frame_of_the_earlier_video():
    for fps in (30, 10):
        write_dataset(short_table("t", 0.2), "d", format="png", size=32, fps=fps, overwrite=True)
    assert len(frames()) == table("stimuli")["frames"][0]


def test_a_velocity_next_to_a_bounce_is_that_of_its_own_side():
    times_s = np.arange(10) / 10
    points = np.column_stack([np.abs(times_s - 0.43), 2 * times_s])
    expected = np.column_stack([np.sign(times_s - 0.43), np.full(10, 2)])
    np.testing.assert_allclose(velocities(points, 0.1), expected)


def test_lines_between_the_rows_of_simulate_follow_the_ball_through_bounces():
    path, times_s = BUMPER.true_path(TABLE, "compiled"), np.arange(0, 3, 0.001)
    true = true_trajectory(TABLE, "pymunk").at(times_s)
    for axis in "xy":
        between = np.interp(times_s, path["time_s"], path[axis])
        np.testing.assert_allclose(between, getattr(true, axis), atol=0.2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bumper", "--size", "225"], "sides are even"),
        (["bumper", "--size", "big"], "--size is like"),
        (["bumper", "--fps", "nan"], "fps is from"),
        (["bumper", "--n", "0"], "must be a whole number"),
        (["bumper", "--condition", "sound"], "condition"),
        (["bumper-test", "--n", "3"], "go with a task's name"),
        (["absent.json"], "absent.json: no such file"),
        (["absent"], "no suite 'absent'"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, arguments, cause):
    result = cli("dataset", *arguments, "--out", "d")
    assert (result.code, result.err.count("\n"), Path("d").exists()) == (1, 1, False)
    assert cause in result.err
