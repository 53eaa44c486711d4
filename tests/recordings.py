"""A small bumper session whose every number is known, for tests of what recordings give."""

import math

from msgspec.structs import replace

from caromlab.envs.bumper.table import Ball as TableBall
from caromlab.envs.bumper.table import Box, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.scene_files import encode_scene
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.task import (
    BallSample,
    Flip,
    KeyEdge,
    Prediction,
    Scene,
    Session,
    Trial,
)

PARTICIPANT = '=<b onclick="x">007</b>'
PLACEMENT = Placement(100, 50, 2, 2)
DURATION_S = 1.05
TABLE = Table(
    "<i>$one$</i>",
    1000,
    620,
    TableBall(100, 300, 300, 0, 20),
    red=Box(435, 250, 535, 350),
    green=Box(800, 20, 900, 120),
)
"""The ball rolls straight to red, and touches it after `DURATION_S`."""


def record(path, messages):
    with running_hub(path) as address, Bus(address, "test") as bus:
        for message in messages:
            bus.send(message)
    return path


def sent_by(source, *messages):
    return [replace(message, source=source) for message in messages]


def scene(number, t, swapped=False, **fields):
    document = encode_scene(TASK, TABLE.swap_colours() if swapped else TABLE)
    fields = {"placement": PLACEMENT, "name": TABLE.name, "scene": document} | fields
    return Scene(t=t, trial=number, swapped=swapped, **fields)


def trial(number, onset_t, swapped=False, ending=("end",), **fields):
    """The correct key goes down after 0.35 s. `good` says so from 0.2 s; `bad` never does."""
    right, wrong = ("green", "red") if swapped else ("red", "green")
    yield scene(number, onset_t - 0.2, swapped, **fields)
    yield Trial(t=onset_t, trial=number, event="onset")
    yield Flip(t=onset_t, trial=number, dropped=2)
    yield BallSample(t=onset_t, trial=number, time_s=0.0, x=100.0, y=300.0, vx=300.0, vy=0.0)
    for model, time_s, favoured in (
        ("bad", -0.1, wrong),
        ("good", -0.1, wrong),
        ("good", 0.2, right),
    ):
        belief = {"none": 0.1, "red": 0.1, "green": 0.1} | {favoured: 0.8}
        t = onset_t + time_s
        yield Prediction(
            t=t, model=model, trial=number, input_t=t - 0.002, belief=belief, action=favoured
        )
    yield KeyEdge(t=onset_t + 0.35, action=right, down=True, key="z")
    for later_s, event in enumerate(ending):
        yield Trial(t=onset_t + DURATION_S + later_s / 10, trial=number, event=event)
    yield KeyEdge(t=onset_t + 1.3, action=right, down=False, key="z")


def gaze(start_t, stop_t, blink=(0, 0), hole=(0, 0)):
    """1000 Hz at pixel (300, 450), which is (100, 200) in the scene."""
    rows = []
    for t in (ms / 1000 + 0.0005 for ms in range(start_t * 1000, stop_t * 1000)):
        eyes = (math.nan,) * 6 if blink[0] < t < blink[1] else (290, 450, 900, 310, 450, 900)
        if not hole[0] < t < hole[1]:
            rows.append((t, 50 + t - 0.0005, *eyes))
    for start in range(0, len(rows), 50):
        yield gaze_message(rows[start : start + 50], rows[start : start + 50][-1][0])
    for eye in ("left", "right") if blink[1] else ():
        yield EyeEvent(t=blink[1], kind="blink", eye=eye, start_s=blink[0], end_s=blink[1])


def session(hole=(0, 0)):
    """Trials 2 and 3 count, and 3 is swapped. Trial 2 has a blink of 100 samples."""
    yield Session(t=0, participant=PARTICIPANT, task="bumper", screen=Screen(), keys={"z": "red"})
    yield Tracker(
        t=0, kind="synthetic", simulated=True, rate_hz=1000, eye="both", screen_px=(1920, 1080)
    )
    yield from trial(1, 1.0, practice=True)
    yield from trial(2, 3.0, position=1)
    yield from trial(3, 5.0, swapped=True, position=2)
    yield from trial(4, 7.0, ending=("end", "abort"))
    yield from trial(5, 9.0, ending=("abort",))
    yield from trial(6, 11.0, ending=())
    yield from gaze(0, 12, blink=(3.4, 3.5), hole=hole)
    fixation = {"start_s": 4.9, "end_s": 5.2, "x_px": 300.0, "y_px": 450.0}
    yield EyeEvent(t=5.2, kind="fixation", eye="left", **fixation)
