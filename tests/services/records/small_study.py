"""Recordings of a made-up study with two blocks. `SECRET` stands wherever a person could show."""

import math

from msgspec.structs import replace

from caromlab.envs.bumper.task import TASK
from caromlab.envs.scene_files import encode_scene
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.geometry import Screen
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.hook import HookStep, Mark
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import (
    BallSample,
    KeyEdge,
    Path,
    Prediction,
    Session,
    Thought,
    Trial,
)
from tests.recordings import DURATION_S, TABLE, scene

SECRET, WALL_CLOCK = "Zq7mark", 1799076492
PEOPLE = {f"{SECRET}-1": 0.15, f"{SECRET}_1": 0.25, f"=Åsa {SECRET}": 0.55}
"""Each person's id, and when they press the correct key in the first block."""
PLAIN = replace(TABLE, name="straight")


def shown(number, block, key, key_s, length_s=DURATION_S, flags=(), table=PLAIN, **labels):
    t, document = 2.0 * number, encode_scene(TASK, table)
    labels |= {"aid": block, "response": "mine", "*": 1, "list": f"/home/{SECRET}/list.csv"}
    yield scene(number, t - 0.2, name=table.name, scene=document, block=block, labels=labels)
    yield Trial(t=t, trial=number, event="onset")
    yield BallSample(t=t, trial=number, time_s=0.0, x=100.0, y=300.0, vx=300.0, vy=0.0)
    yield BallSample(t=t + 0.2, trial=number, time_s=0.2)
    belief = {"none": 0.0, "red": 1.0, "green": 0.0}
    yield Prediction(t=t, model="good", trial=number, input_t=t, belief=belief, note=SECRET)
    yield Thought(t=t, model="good", trial=number, paths=[Path("red", [100, 900], [550, 550])])
    yield KeyEdge(t=t + key_s, action=key, down=True, key=SECRET)
    yield Trial(t=t + length_s, trial=number, event="end", flags=list(flags))
    yield KeyEdge(t=t + 1.3, action=key, down=False, key=SECRET)
    yield Answer(
        t=t + 1.4,
        name="confidence",
        value=number + key_s,
        response="rating",
        trial=number,
        block=block,
    )
    yield Answer(t=t + 1.5, name="why", value=f'=1+"{SECRET}\t\n', response="text", trial=number)


def messages(person, key_s, eyes, screen):
    yield Session(t=0, participant=person, task="bumper", screen=screen, labels={"group": "a"})
    yield Answer(t=0.1, name="sex", value="rather not say", response="choice", text=SECRET)
    yield Answer(t=0.2, name="age", value=20 + 20 * key_s, response="number")
    yield Answer(t=0.3, name="born", value=19870312.0, response="number")
    yield Note(t=0.4, kind=SECRET, text=SECRET, data={SECRET: [1, b"\xff"], "t": WALL_CLOCK})
    yield from shown(1, "plain", "red", key_s)
    yield from shown(2, "window", "green", 2 * key_s - 0.15, hook="spot", hook_size=0)
    for time_s in (0.0, 0.5):
        values = {"gap": 1 + time_s, "score": SECRET, "clock": WALL_CLOCK}
        mark = Mark("disc", [(900, 300)], (0, 0, 0), 30)
        yield HookStep(
            t=4 + time_s,
            trial=2,
            name="spot",
            time_s=time_s,
            values=values,
            mask=[(100, 300, 80)],
            marks=[mark],
        )
    yield from shown(3, "plain", "green", 0.05, catch=True)
    yield Answer(t=7.9, name="effort", value=2.0, response="rating", block="window")
    if eyes:
        yield Tracker(
            t=0,
            kind="replay",
            simulated=True,
            rate_hz=100,
            eye=eyes,
            screen_px=(1920, 1080),
            detail=SECRET,
            address=SECRET,
            edf=SECRET,
        )
        right = (310, 450, 900) if eyes == "both" else (math.nan,) * 3
        for start in (4, 1):  # The later samples arrive first.
            times_t = [start + n / 100 for n in range(300)]
            yield gaze_message([(t, WALL_CLOCK + t, 290, 450, 900, *right) for t in times_t], 8)
        yield EyeEvent(t=3, kind="fixation", eye="left", start_s=2, end_s=2.5, x_px=290, y_px=450)


def record_study(folder):
    """The first person comes twice. The files have two eyes, one, none, and no screen."""
    people = [*PEOPLE.items(), next(iter(PEOPLE.items()))]
    setups = [("both", Screen()), ("left", Screen()), ("", Screen()), ("left", None)]
    settings = {"rig": {"output": {"folder": f"/data/{SECRET}"}}, "study": {"text": SECRET}}
    for number, (person, setup) in enumerate(zip(people, setups, strict=True)):
        path = folder / f"{SECRET}{number}.sqlite"
        with running_hub(path, settings) as address, Bus(address, SECRET) as bus:
            for message in messages(*person, *setup):
                bus.send(message)
            bus.publish(f"pulse/{SECRET}", t=2.5, bpm=61 + number, trial="x", at={1: SECRET})
    return folder
