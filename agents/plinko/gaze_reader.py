"""`gaze-reader` on Plinko: the coming answer, from which hole's paths the eye follows."""

from typing import ClassVar

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.gaze_model.targets import Targets, along_paths, landmark
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Observation
from caromlab.envs.plinko import world
from caromlab.envs.plinko.drops import sample_drops
from caromlab.envs.plinko.observation import read

_DROPS = 12
_BOUNDS = (world.LEFT, world.FLOOR, world.RIGHT, world.START_Y + world.BALL_RADIUS)
_CENTRE = ((world.LEFT + world.RIGHT) / 2, (world.FLOOR + world.TOP) / 2)


class PlinkoGazeReader(GazeReader):
    """Someone who considers a hole looks at it, at what its ball hits, and along its paths."""

    task = "plinko"
    default_scene_model = "sequential"
    candidates: ClassVar = {0: "hole 1", 1: "hole 2", 2: "hole 3"}

    def targets(self, observation: Observation, decision: Decision) -> Targets:
        seen, drops = read(observation), sample_drops(observation, _DROPS, self._seed)
        ball = _CENTRE if seen.ball_x is None else (seen.ball_x, world.REST_Y)
        obstacles = [(obstacle.x, obstacle.y) for obstacle in seen.obstacles]
        each = [landmark("ball", [ball]), landmark("obstacles", [_CENTRE, *obstacles])]
        for index, name in self.candidates.items():
            own = [drop for drop in drops if drop.hole == index + 1]
            each += [
                along_paths(f"paths from {name}", "counterfactual", [d.path for d in own], index),
                landmark(f"collisions from {name}", np.vstack([d.looks for d in own]), 1, index),
            ]
        return Targets(_BOUNDS, self.params.units_per_deg, world.BALL_RADIUS, each)
