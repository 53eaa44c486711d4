"""The procedure of Smith, Dechter, Tenenbaum and Vul (2013)."""

from typing import ClassVar

from caromlab.envs.bumper.task import TASK
from caromlab.services.rig.procedure import TaskProcedure


class BumperProcedure(TaskProcedure):
    paper = "caromlab.services.tasks.bumper.paper"
    rig: ClassVar = {
        "keys": {"responses": ["z", "m"], "counterbalance": True},
        "protocol": {"swap_colours": True},
        "models": [{"agent": "online"}, {"agent": "particle"}, {"agent": "gaze-reader"}],
    }
    instructions = (
        "A ball bounces around a table until it reaches the red or the green target.\n"
        "Which one will it reach first?\n\n"
        "Hold down {red} for red, or {green} for green.\n"
        "If you are unsure, hold neither. If you change your mind, change keys.",
        "While you hold a key, the bar of its colour fills.\n"
        "You win points for the time on the right colour,\n"
        "and lose points for the time on the wrong one.",
    )
    conditions: ClassVar[dict[str, str]] = {}


PRESET = BumperProcedure(TASK)
