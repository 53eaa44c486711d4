"""`caromlab show`."""

import json
from pathlib import Path

import av
import numpy as np
import PIL.Image
import pytest
from PIL import ImageSequence

from caromlab.envs.bumper.task import TASK as BUMPER
from caromlab.envs.graphics import picture as palette
from caromlab.envs.plinko.task import TASK as PLINKO
from caromlab.envs.scene_files import save_scenes
from caromlab.services.pictures import video
from tests.envs.bumper.tables import table


@pytest.fixture(autouse=True)
def scenes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_scenes(PLINKO, PLINKO.generate(5, 0), "worlds")
    save_scenes(PLINKO, PLINKO.generate(1, 0), "world")
    save_scenes(BUMPER, [table()], "table")


def near(image, colour):
    return abs(np.asarray(image.convert("RGB")).astype(int) - colour).max(axis=-1) < 12


def broken(observation):
    return "left"


def test_a_sheet_has_every_scene_and_by_default_overwrites_nothing(cli):
    outs = [json.loads(cli("show", "worlds", "--width", 200, "--json").out) for _ in range(2)]
    assert outs == [{"scenes": 5, "out": "scenes.png"}, {"scenes": 5, "out": "scenes-2.png"}]
    balls = near(PIL.Image.open("scenes.png"), palette.BALL)
    cells = balls.reshape(2, -1, 3, 200).any(axis=(1, 3))
    assert cells.tolist() == [[True, True, True], [True, True, False]]


def test_a_folder_gets_a_file_for_each_scene_with_its_path_if_asked(cli):
    cli("show", "worlds", "--out", "plain")
    cli("show", "worlds", "--out", "paths", "--path")
    for scene in Path("worlds").iterdir():
        plain, path = (PIL.Image.open(f"{it}/{scene.stem}.png") for it in ("plain", "paths"))
        assert near(path, palette.BALL).sum() > near(plain, palette.BALL).sum() + 1000


@pytest.mark.parametrize("agent", [[], ["--agent", "online"]])
def test_a_gif_plays_the_table_in_real_time(cli, agent):
    assert cli("show", "table", "--out", "a.gif", "--width", 262, *agent).code == 0
    time_s = 0.0
    for frame in ImageSequence.Iterator(PIL.Image.open("a.gif")):
        x = (np.nonzero(near(frame, palette.BALL))[1].mean() + 0.5) * 4 - 24
        assert x == pytest.approx(400 + 300 * time_s, abs=4) or time_s > 1.59
        time_s += frame.info["duration"] / 1000
    assert time_s == pytest.approx(3.2, abs=0.05)


def test_a_film_shows_the_agent_s_simulations_from_each_hole(cli):
    cli("show", "world", "--agent", "uniform", "--width", 400, "--out", "a.gif")
    boxes = [it.crop((0, 0, 400, 400)) for it in ImageSequence.Iterator(PIL.Image.open("a.gif"))]
    for colour in palette.HOLE_COLOURS:
        assert not near(boxes[0], colour).any()
        assert any(near(box, colour).any() for box in boxes)


@pytest.mark.parametrize("name", ["-a b.mp4", "a.webm"])
def test_a_video_needs_no_program_on_the_path(cli, monkeypatch, name):
    monkeypatch.setenv("PATH", "")
    assert cli("show", "table", f"--out={name}", "--width", 201).code == 0
    with av.open(f"./{name}") as video:
        assert video.duration / av.time_base == pytest.approx(3.2, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "a.jpg"], "a.jpg: write to a folder, or to .png"),
        (["--out", "a.png", "--agent", "online"], "a.png: an agent's episode"),
        (["--width", "5"], "the width is from"),
        (["--set", "paths=5"], "no agent"),
        (["--out", "kept.gif"], "kept.gif: too long for a GIF"),
        (["--out", "kept.gif", "--agent", f"{__name__}:broken"], "an action is"),
    ],
)
def test_a_failure_is_one_line_and_harms_no_file(cli, monkeypatch, arguments, cause):
    monkeypatch.setattr(video, "MAX_GIF_PIXELS", 10**6)
    Path("kept.gif").write_text("mine")
    result = cli("show", "table", *arguments, "--overwrite")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert Path("kept.gif").read_text() == "mine"
    assert {path.name for path in Path().iterdir()} == {"kept.gif", "table", "world", "worlds"}
