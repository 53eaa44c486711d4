"""The procedure of Beller, Xu, Linderman and Gerstenberg (2022)."""

from typing import ClassVar

from caromlab.envs.plinko.task import TASK
from caromlab.services.rig.procedure import TaskProcedure

_LISTEN = "Before each picture the box is covered,\nand you hear the ball fall and what it hits."


class PlinkoProcedure(TaskProcedure):
    paper = "caromlab.services.tasks.plinko.paper"
    rig: ClassVar = {
        "keys": {"responses": ["1", "2", "3"]},
        "protocol": {"examples": 6, "fixation": "gaze", "break_every": 30},
        "models": [{"agent": "sequential"}, {"agent": "uniform"}, {"agent": "gaze-reader"}],
    }
    instructions = (
        "A ball is dropped into a box through one of three holes.\n"
        "It slides off whatever is in its way, and comes to rest on the floor.",
        "In each trial you see the box after the ball has landed.\n"
        "Which hole did it fall through?\n\n"
        "Press {1} for the left hole, {2} for the middle one and {3} for the right one.\n\n"
        "Before each trial, look at the cross in the middle.",
    )
    conditions: ClassVar = {
        "vision": "",
        "sound": _LISTEN,
        "sound-occluded": f"{_LISTEN}\nThe place where it has landed stays hidden.",
    }


PRESET = PlinkoProcedure(TASK)
