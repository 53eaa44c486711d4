"""The procedure of Beller, Xu, Linderman and Gerstenberg (2022)."""

from caromlab.services.tasks.preset import Preset

_LISTEN = "Before each picture the box is covered,\nand you hear the ball fall and what it hits."

PRESET = Preset(
    responses=("1", "2", "3"),
    held=False,
    score_range=(0, 1),
    rig={
        "keys": {"responses": ["1", "2", "3"]},
        "protocol": {"examples": 6, "fixation": "gaze", "break_every": 30},
        "models": [{"agent": "sequential"}, {"agent": "uniform"}, {"agent": "gaze-reader"}],
    },
    instructions=(
        "A ball is dropped into a box through one of three holes.\n"
        "It slides off whatever is in its way, and comes to rest on the floor.",
        "In each trial you see the box after the ball has landed.\n"
        "Which hole did it fall through?\n\n"
        "Press {1} for the left hole, {2} for the middle one and {3} for the right one.\n\n"
        "Before each trial, look at the cross in the middle.",
    ),
    conditions={
        "vision": "",
        "sound": _LISTEN,
        "sound-occluded": f"{_LISTEN}\nThe place where it has landed stays hidden.",
    },
)
