"""How people differ at the bumper table. docs/reference/personal-model.md has the equations."""

import math
from importlib.resources import files
from typing import ClassVar, NamedTuple

import numpy as np

from caromlab.agents.bumper.best_params import relative_speed
from caromlab.agents.bumper.simulator import held_key
from caromlab.agents.personal.agent import Personal
from caromlab.agents.personal.model import PersonModel, logistic
from caromlab.agents.personal.population import Population
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.observation import read_observation
from caromlab.envs.bumper.table import GREEN, NONE, POLL_S, RED

_MOST_EVIDENCE = 4.0  # For a scene model that is certain.
_MARGIN = 0.02  # It bounds the log odds of pressing in the same way.
_TREND_S, _HIDDEN_S = 0.2, 0.45  # The time constants of two running averages.
_LEAST_PROBABILITY = 2e-4


class _Cue(NamedTuple):
    time_s: float
    """The time of the poll that is predicted."""
    evidence: float
    """Half the scene model's log odds of red against green."""
    trend: float
    """How much the evidence has lately changed in a second."""
    pressing: float
    """The scene model's log odds of a key against none."""
    hidden: float
    """From 0 to 1: how much the ball has lately been hidden."""
    speed: float
    """The ball's `relative_speed`, when it was last seen."""


class BumperPerson(PersonModel):
    """A person gets ready, decides whether to press, and chooses a colour."""

    task = "bumper"
    agent = "bumper-best"
    traits: ClassVar = {
        "sharpness": (0.0, 0.3),
        "lag": (0.0, 0.2),
        "caution": (0.0, 1.2),
        "caution when hidden": (0.0, 0.7),
        "urgency": (0.0, 0.5),
        "following the model": (1.0, 0.3),
        "waiting for evidence": (0.3, 0.3),
        "late start": (-0.4, 0.4),
        "regular start": (1.5, 0.3),
        "false starts": (-5.0, 1.5),
        "lapses": (-4.5, 1.0),
    }
    persistence = 0.99
    decision_weight = 0.1
    steady_decisions = 16.0

    def cue(
        self, observation: Observation, belief: Floats, log_effort: float, previous: Floats | None
    ) -> Floats:
        view, any_key = read_observation(observation), 1 - belief[NONE]
        odds = (belief[RED] + 1e-12) / (belief[GREEN] + 1e-12)
        evidence = min(max(0.5 * math.log(odds), -_MOST_EVIDENCE), _MOST_EVIDENCE)
        time_s, last = view.time_s + POLL_S, _Cue(0.0, evidence, 0.0, 0.0, 0.0, 1.0)
        if previous is not None and _Cue(*previous).time_s <= time_s:
            last = _Cue(*previous)
        step_s, speed = max(time_s - last.time_s, 1e-9), last.speed
        if view.ball is not None:
            speed = float(relative_speed(np.hypot(*view.ball[2:]) / view.layout.radius))
        trend = _follow(last.trend, (evidence - last.evidence) / step_s, step_s / _TREND_S)
        hidden = _follow(last.hidden, view.ball is None, step_s / _HIDDEN_S)
        pressing = math.log((any_key + _MARGIN) / (1 - any_key + _MARGIN))
        return np.array(_Cue(time_s, evidence, trend, pressing, hidden, speed))

    def probabilities(self, traits: Floats, cues: Floats) -> Floats:
        person, cue = self.named(traits), _Cue(*cues.T)
        watched = cue.time_s * np.sqrt(cue.speed)  # People start sooner with a faster ball.
        for_red = np.exp(person["sharpness"]) * (cue.evidence - person["lag"] * cue.trend)
        drive = (
            # At first the scene model's own people are not ready, which says nothing of this one.
            person["following the model"] * (cue.pressing * watched**2 / (0.5 + watched**2))
            + person["waiting for evidence"] * np.abs(for_red)
            + person["urgency"] * np.log((1 + cue.time_s) / 4)
            - person["caution"]
            - person["caution when hidden"] * cue.hidden
        )
        started = np.exp(person["regular start"]) * (np.log(watched) - person["late start"])
        early, lapse = logistic(person["false starts"]), logistic(person["lapses"])
        ready = early + (1 - early) * logistic(started)
        any_key = ready * (lapse / 2 + (1 - lapse) * logistic(drive))
        red = any_key * (lapse / 2 + (1 - lapse) * logistic(2 * for_red))
        keys = np.stack([1 - any_key, red, any_key - red], axis=-1)
        return _LEAST_PROBABILITY + (1 - 3 * _LEAST_PROBABILITY) * keys


def _follow(average: float, value: float, time_constants: float) -> float:
    """Update an exponential moving average after this many time constants."""
    return average - math.expm1(-time_constants) * (value - average)


class BumperPersonal(Personal):
    """`personal` for the bumper table, which starts from `bumper-best`."""

    population = Population.read(BumperPerson(), files(__package__) / "population.json")
    choose = staticmethod(held_key)
