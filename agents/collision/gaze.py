"""The gaze model of the collision task, with the parameters fitted to the study of 2017."""

import functools
from importlib.resources import files

import msgspec
import numpy as np

from caromlab.agents.collision.gaze_targets import clip_targets
from caromlab.agents.gaze_model.model import TaskGaze
from caromlab.agents.gaze_model.movements import simulate_looks
from caromlab.agents.gaze_model.params import Shares, fitted_eye
from caromlab.agents.gaze_model.spots import Spots
from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import DURATION_S, FRAMES, VIEWINGS, Clip
from caromlab.envs.collision.observation import observe, question_index

_SHARES = msgspec.json.decode(files(__package__).joinpath("gaze.json").read_bytes(), type=Shares)
GAZE = TaskGaze(clip_targets, VIEWINGS * DURATION_S, fitted_eye(), _SHARES)


def clip_looks(
    clip: Clip, question: str, seed: int, model: TaskGaze = GAZE
) -> list[tuple[float, float, float]]:
    """Where a simulated person looks in both viewings: the time, x and y, for an eye to follow."""
    expected = model.expect(clip_targets(observe(clip), np.arange(FRAMES)))
    asked = question_index(question)

    @functools.cache
    def expect(frame: int) -> tuple[Spots, Floats]:
        spots, shares = expected.at(np.array([frame % FRAMES]))
        return spots, shares[0, asked]

    return simulate_looks(model.eye, expect, model.duration_s, np.random.default_rng([seed, 1]))
