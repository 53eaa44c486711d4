"""How people differ at Plinko. docs/reference/personal-model.md has the equations."""

import math
from importlib.resources import files
from typing import ClassVar

import numpy as np

from caromlab.agents.personal.agent import Personal
from caromlab.agents.personal.model import PersonModel, logistic
from caromlab.agents.personal.population import Population
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.plinko.observation import Seen, read
from caromlab.envs.plinko.world import HOLE_X

_SHORTCUTS = (
    "nearest hole",
    "distance",
    "straight drop",
    "obstacle below",
    "obstacle below nearest",
    "middle hole",
    "right hole",
)
_HOLES = len(HOLE_X)
_EFFORT, _LOG_BELIEF, _SHORTCUT_CUES = 0, slice(1, 1 + _HOLES), slice(1 + _HOLES, None)
_STRAIGHT_UNITS = 35.0  # A ball this far from under a hole looks a third as much like its drop.
_LEAST_BELIEF, _LEAST_LAPSE = 0.005, 0.003


class PlinkoPerson(PersonModel):
    """A person sharpens or blurs the scene model's belief, and adds shortcuts to it."""

    task = "plinko"
    agent = "plinko-best"
    traits: ClassVar = {
        "sharpness": (0.0, 0.5),
        "sharpness when hard": (0.0, 0.2),
        **dict.fromkeys(_SHORTCUTS, (0.0, 0.4)),
        "lapses": (-4.5, 1.5),
        "slowness": (0.7, 0.5),
        "slowing when hard": (0.4, 0.2),
        "spread of times": (-1.2, 0.2),
    }
    persistence = 0.998
    usual_log_effort: ClassVar[float] = 2.1  # On plinko2022, where its SD is 1.

    def cue(
        self, observation: Observation, belief: Floats, log_effort: float, previous: Floats | None
    ) -> Floats:
        effort = 0.0 if math.isnan(log_effort) else log_effort - self.usual_log_effort
        log_belief = np.log(np.maximum(belief, _LEAST_BELIEF))
        return np.concatenate([[effort], log_belief, _shortcuts(read(observation)).ravel()])

    def probabilities(self, traits: Floats, cues: Floats) -> Floats:
        person = self.named(traits)
        sharpness = np.exp(person["sharpness"] + person["sharpness when hard"] * cues[:, _EFFORT])
        weights = np.hstack([person[name] for name in _SHORTCUTS])
        shortcuts = cues[:, _SHORTCUT_CUES].reshape(len(cues), -1, _HOLES)
        bonus = (weights @ shortcuts).swapaxes(0, 1)
        log_odds = sharpness[..., None] * cues[:, _LOG_BELIEF] + bonus
        odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
        lapse = _LEAST_LAPSE + (1 - _LEAST_LAPSE) * logistic(person["lapses"])[..., None]
        return np.asarray((1 - lapse) * odds / odds.sum(axis=-1, keepdims=True) + lapse / _HOLES)

    def log_rt(self, traits: Floats, cues: Floats) -> tuple[Floats, Floats]:
        person = self.named(traits)
        median = person["slowness"] + person["slowing when hard"] * cues[:, _EFFORT]
        return median, np.exp(person["spread of times"])


def _shortcuts(seen: Seen) -> Floats:
    """What speaks for each hole without any simulation, in the order of `_SHORTCUTS`."""
    cues = np.zeros((len(_SHORTCUTS), _HOLES))
    cues[-2:] = [0, 1, 0], [-1, 0, 1]
    if seen.ball_x is not None:
        distance = np.abs(np.array(HOLE_X) - seen.ball_x)
        nearest = distance == distance.min()
        straight = np.exp(-np.square(distance / _STRAIGHT_UNITS))
        blocked = np.array([any(abs(o.x - x) < o.radius for o in seen.obstacles) for x in HOLE_X])
        cues[:-2] = nearest, -distance / 100, straight, blocked, blocked & nearest
    return cues


class PlinkoPersonal(Personal):
    """`personal` for Plinko, which starts from `plinko-best`."""

    population = Population.read(PlinkoPerson(), files(__package__) / "population.json")
