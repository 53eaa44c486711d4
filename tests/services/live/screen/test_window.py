"""The real window on a real X server, with real key and mouse events."""

import os
import re
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from caromlab.envs.bumper.task import TASK
from caromlab.envs.graphics import picture as palette
from caromlab.envs.scene_files import decode_scene, save_scenes
from caromlab.services.records.session import read_session
from caromlab.services.rig.file import write_rig
from caromlab.streaming.messages.gaze import Camera, Look, SetupResult, SetupView
from caromlab.streaming.messages.task import Click, Flip, KeyEdge, Phase, Scene, Trial
from caromlab.streaming.recording import Recording
from tests.services.live_support import SCREEN, Command, Desktop, short_table


@pytest.fixture(scope="module")
def desktop():
    """It has twice the rig's pixels, as a desktop with 200% scaling has."""
    with Desktop(1280, 800) as desktop:
        yield desktop


def run(desktop, folder, task, tables):
    rig = f'version = 1\ntask = "{task}"\n{SCREEN}\n{tables}\n[monitor]\nenabled = false'
    (folder / "rig.toml").write_text(rig)
    return Command("run", "rig.toml", "--participant", "007", folder=folder, env=desktop.env)


def centre_of(colour, desktop):
    """Where a colour is on the screen, in the rig's pixels, as soon as it is there."""
    deadline = time.monotonic() + 60
    while not (found := (np.asarray(desktop.photograph()) == colour).all(axis=2)).any():
        assert time.monotonic() < deadline, f"{colour} never came up"
    rows, columns = np.nonzero(found)
    return (columns.mean() + 0.5) / 2, (rows.mean() + 0.5) / 2


def test_plinko_from_the_instructions_through_calibration_to_an_answer(desktop, tmp_path):
    tables = """
        [stimuli]
        generate = true
        trials = 2
        practice = []
        [protocol]
        examples = 0
        [tracker]
        kind = "fake-eyelink"
    """
    with run(desktop, tmp_path, "plinko", tables) as session:
        for _ in range(2):
            session.expect(Phase, name="instructions")
            desktop.do("key", "space")
        session.expect(SetupView)
        desktop.do("key", "Return")
        session.expect(Camera)
        desktop.do(
            "key", "Escape", "c", "space", "Return", "v", "space", "Return", "Escape", "Escape"
        )
        assert session.expect(SetupResult).ok

        scene = session.expect(Scene, trial=1)
        session.expect(Trial, event="onset")
        world = decode_scene(scene.scene, scene.name)[1]
        expected = scene.placement.to_screen(world.ball_x, 125.0)
        assert centre_of(palette.BALL, desktop) == pytest.approx(expected, abs=0.5)
        photograph = desktop.photograph()
        assert photograph.getpixel((1270, 790)) == (255, 255, 255)
        desktop.do("key", "3")
        session.expect(Trial, event="onset", trial=2)
        desktop.do("key", "x", "1")
        assert "2 of 2 trials" in session.finish()
    with Recording(tmp_path / "recordings" / "007.sqlite") as recording:
        record, flips = read_session(recording), recording.read(Flip)
    assert [trial.response for trial in record.counted] == ["3", "1"]
    assert record.counted[0].onset_t == next(flip.t for flip in flips if flip.photodiode)
    assert not record.simulated
    assert record.gaze_simulated

    (tracker_file,) = (tmp_path / "recordings").glob("*.asc")
    name = re.search(r"!V IMGLOAD CENTER (\S+) 320 200", tracker_file.read_text())[1]
    box = (0, 20, 560, 400)  # Without the mark of a simulation, and the photodiode's patch.
    with Image.open(tracker_file.parent / name) as backdrop:
        assert backdrop.crop(box).tobytes() == photograph.reduce(2).crop(box).tobytes()


def test_the_bumper_table_with_held_keys_the_mouse_and_a_lost_focus(desktop, tmp_path):
    save_scenes(TASK, [short_table("straight", 0.6)], tmp_path / "tables")
    tables = """
        [stimuli]
        scenes = "tables"
        repeats = 2
        [protocol]
        instructions = ["Ready?"]
        swap_colours = false
        [tracker]
        kind = "mouse"
    """
    with run(desktop, tmp_path, "bumper", tables) as session:
        session.expect(Phase, name="instructions")
        desktop.do("mousemove", 500, 300)
        session.expect(Look, x_px=250, y_px=150)
        desktop.do("keydown", "z", "key", "space")
        scene = session.expect(Scene)
        assert session.expect(Trial, event="end").score == 120
        session.expect(Phase, name="feedback", text="Score: 120")
        assert centre_of(palette.BALL, desktop)[1] == pytest.approx(
            scene.placement.to_screen(0.0, 300.0)[1], abs=0.5
        )

        window = desktop.do("getwindowfocus")
        desktop.take_focus()
        assert session.expect(KeyEdge, key="z", down=False).forced
        desktop.do("keyup", "z", "windowfocus", window, "keydown", "m")
        session.expect(KeyEdge, key="m", down=True)
        desktop.do("key", "space")
        assert session.expect(Trial, event="end").score == -80
        desktop.do("keyup", "m", "key", "Escape")
        session.expect(Phase, name="paused")
        desktop.do("key", "q")
        assert "2 of 2 trials" in session.finish()
    with Recording(tmp_path / "recordings" / "007.sqlite") as recording:
        trials, edges = read_session(recording).counted, recording.read(KeyEdge)
    assert [set(trial.actions) for trial in trials] == [{1}, {2}]
    assert [(e.key, e.down) for e in edges if e.action][:3] == [
        ("z", True),
        ("z", False),
        ("m", True),
    ]


TOY = """
    [stimuli]
    generate = true
    trials = 1
    [protocol]
    instructions = []
"""


def test_a_click_on_the_ball_is_its_place_in_the_scene(desktop, tmp_path):
    with run(desktop, tmp_path, "toy-point", TOY) as session:
        session.expect(Trial, event="onset", ever=True)
        x_px, y_px = centre_of(palette.BALL, desktop)
        desktop.do("mousemove", 20, 20, "click", 1)
        desktop.do("mousemove", 600, 400, "click", 3)
        desktop.do("mousemove", round(2 * x_px), round(2 * y_px), "click", 1)
        click, end = session.expect(Click), session.expect(Trial, event="end")
        assert "1 of 1 trial in" in session.finish()
    assert click.value == end.response == pytest.approx(end.answer, abs=0.5)


def test_a_slider_is_dragged_and_confirmed(desktop, tmp_path):
    with run(desktop, tmp_path, "toy-rating", TOY) as session:
        session.expect(Trial, event="onset", ever=True)
        centre_of(palette.BALL, desktop)
        desktop.do("mousemove", 400, 744, "mousedown", 1, "mousemove", 800, 700, "mouseup", 1)
        desktop.do("mousemove", 500, 744, "key", "space")
        assert session.expect(Click).value == session.expect(Trial, event="end").response == 75
        assert "1 of 1 trial in" in session.finish()


def test_doctor_refuses_a_screen_of_another_shape_than_the_rig_says(desktop, tmp_path):
    write_rig("bumper", tmp_path / "rig.toml")
    text = (tmp_path / "rig.toml").read_text().partition("[[models]]")[0]
    (tmp_path / "rig.toml").write_text(text)
    command = [sys.executable, "-m", "caromlab.services", "doctor", tmp_path / "rig.toml"]
    result = subprocess.run(command, env=os.environ | desktop.env, capture_output=True, text=True)
    assert result.returncode == 1
    assert "says 1920 x 1080 pixels, but the screen has 1280 x 800" in result.stdout
