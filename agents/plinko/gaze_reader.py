"""`gaze-reader` on Plinko: the coming answer, from which hole's paths the eye follows."""

from typing import ClassVar

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.gaze_reader.maps import GazeTargets, evenly_along
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Observation
from caromlab.envs.plinko import world
from caromlab.envs.plinko.drops import sample_drops
from caromlab.envs.plinko.observation import read

_DROPS = 12
_BOUNDS = (world.LEFT, world.FLOOR, world.RIGHT, world.START_Y + world.BALL_RADIUS)
_CENTRE = ((world.LEFT + world.RIGHT) / 2, (world.FLOOR + world.TOP) / 2)
_ALONG = world.BALL_RADIUS * np.arange(2.0, 40.0, 4.0)


class PlinkoGazeReader(GazeReader):
    """Someone who considers a hole looks at it, at what its ball hits, and along its paths."""

    task = "plinko"
    default_scene_model = "sequential"
    candidates: ClassVar = {0: "hole 1", 1: "hole 2", 2: "hole 3"}

    def layout(self, observation: Observation, decision: Decision, seed: int) -> GazeTargets:
        seen, drops = read(observation), sample_drops(observation, _DROPS, seed)
        candidates = [
            np.vstack(
                [
                    points
                    for drop in drops
                    if drop.hole == index + 1
                    for points in (drop.looks, evenly_along(drop.path, _ALONG))
                ]
            )
            for index in self.candidates
        ]
        ball = [] if seen.ball_x is None else [(seen.ball_x, world.REST_Y)]
        landmarks = [_CENTRE, *ball * 3, *((obstacle.x, obstacle.y) for obstacle in seen.obstacles)]
        return GazeTargets(_BOUNDS, world.BALL_RADIUS, candidates, np.array(landmarks))
