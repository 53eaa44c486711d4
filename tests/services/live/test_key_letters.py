"""Real keyboard layouts on an X server. Keys are pressed by their X key codes, which are places."""

import contextlib
import subprocess
import time

import pygame
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.doctor import check_rig
from caromlab.services.live.key_letters import with_key_letters
from caromlab.services.live.resume import resumed_setup
from caromlab.services.live.screen.display import Frame, Key, Typed
from caromlab.services.live.screen.form import Area, Form
from caromlab.services.live.screen.window import Window
from caromlab.services.live.setup import recording_path
from caromlab.services.rig.file import make_rig
from tests.services.live.test_setup import enrol
from tests.services.live_support import Desktop, need_program

US_1, US_2, US_3, US_W, US_Y, US_SEMICOLON = 10, 11, 12, 25, 29, 47
US_Z, US_X, US_N, US_M = 52, 53, 57, 58
SCREEN = {"width_px": 480, "height_px": 270}


@pytest.fixture(scope="module")
def desktop():
    with Desktop(480, 270) as desktop:
        yield desktop


@pytest.fixture
def set_layout(desktop, monkeypatch):
    pygame.quit()  # Another test may have left it on another video driver.
    for name in ("SDL_FRAMEBUFFER_ACCELERATION", "SDL_RENDER_DRIVER"):  # The window sets them.
        monkeypatch.setenv(name, "")
    for name, value in desktop.env.items():
        monkeypatch.setenv(name, value)
    desktop.do("key", "Shift_L")  # The first key brings the test keyboard's own layout with it.
    return lambda name: subprocess.run([need_program("setxkbmap"), *name.split()], check=True)


@pytest.mark.parametrize(
    ("layout", "task", "keys", "places", "names"),
    [
        ("us", "bumper", {}, [US_Z, US_M], "zm"),
        ("de", "bumper", {}, [US_Z, US_M], "ym"),
        ("fr", "bumper", {}, [US_Z, US_N], "wn"),
        ("us dvorak", "bumper", {}, [US_X, US_M], "qm"),
        ("ru", "bumper", {}, [US_Z, US_M], "яь"),
        ("de", "bumper", {"responses": ["z", "m"]}, [US_Y, US_M], "zm"),
        ("fr", "bumper", {"responses": ["z", "m"]}, [US_W, US_SEMICOLON], "zm"),
        ("ru", "bumper", {"responses": ["z", "m"]}, [US_Z, US_M], "zm"),
        ("fr", "plinko", {}, [US_1, US_2, US_3], "123"),
        ("lt", "plinko", {}, [US_1, US_2, US_3], "123"),
    ],
)
def test_the_keys_that_are_named_are_those_that_answer(
    desktop, set_layout, layout, task, keys, places, names
):
    set_layout(layout)
    rig = with_key_letters(make_rig(task, screen=SCREEN, keys=keys), headless=False)
    assert rig.keys.names == list(names)
    with contextlib.closing(Window(rig, has_sound=False)) as window:
        desktop.do("key", *places)
        pressed, deadline = [], time.monotonic() + 20
        while len(pressed) < len(places) and time.monotonic() < deadline:
            pressed += [e.name for e in window.inputs() if isinstance(e, Key) and e.down]
    assert pressed == list(names)


@pytest.mark.parametrize(
    ("layout", "responses", "fails"),
    [("de", "zm", True), ("fr", "mz", True), ("us", "zm", False), ("fr", "fj", False)],
)
def test_doctor_says_when_the_layout_splits_a_pair(set_layout, tmp_path, layout, responses, fails):
    set_layout(layout)
    tables = {"keys": {"responses": list(responses)}, "output": {"folder": str(tmp_path)}}
    stimuli = {"generate": True, "trials": 1}
    rig = make_rig("bumper", screen=SCREEN, stimuli=stimuli, models=[], **tables)
    checks = {check.name: check for check in check_rig(rig)}
    assert checks["window"].ok
    assert ("keyboard" in checks) == fails


def test_a_session_that_began_with_z_and_m_resumes_with_them(set_layout, tmp_path):
    set_layout("de")
    output = {"folder": str(tmp_path)}
    enrol(make_rig("bumper", keys={"responses": ["z", "m"]}, output=output), "p1")
    rig = make_rig("bumper", output=output)
    path = recording_path(rig, "p1")
    rig = with_key_letters(rig, False, path)
    assert resumed_setup(path, rig, "p1", False).keys == {"z": "red", "m": "green"}


def test_a_place_that_is_also_named_by_its_letter_is_refused(set_layout):
    set_layout("de")
    with pytest.raises(InputError, match="must all differ, but here they are y, y"):
        with_key_letters(make_rig("bumper", keys={"responses": ["bottom-left", "y"]}), False)


def test_a_dead_key_composes_a_letter_but_only_while_text_is_asked_for(desktop, set_layout):
    set_layout("de")
    acute, e, field, inputs = 21, 26, Form(typing_at=Area(0, 0, 99, 20)), []
    with contextlib.closing(Window(make_rig("bumper", screen=SCREEN), False)) as window:
        for form, places in (None, [US_X]), (field, [acute, e, US_M]):
            window.flip(Frame(form=form))
            desktop.do("key", *places)
            deadline = time.monotonic() + 60
            while Key("m" if form else "x", False) not in inputs:
                assert time.monotonic() < deadline
                inputs += window.inputs()
    assert [i.text for i in inputs if isinstance(i, Typed) and not i.composing] == ["é", "m"]
