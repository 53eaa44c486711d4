"""The base class of the agents that predict a person's answer from their gaze."""

import abc
import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from caromlab.agents.agent import SCENE_ONLY, Decision
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.gaze_model.filter import Readings
from caromlab.agents.gaze_model.samples import FrameSampler, FrameSamples, check_gaze
from caromlab.agents.gaze_model.spots import OFFSET_STEPS, Spots
from caromlab.agents.gaze_model.targets import Targets, along_paths
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.fitting import collect_probes
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats, Ints, Observation

NO_GAZE = f"no gaze: {SCENE_ONLY}"
UNRELATED_GAZE = f"unrelated gaze: {SCENE_ONLY}"
READING = "reading gaze"

_LEAST_TRUST = 0.05
_LEAST_RESPONSE = 0.1  # Even while no key is expected yet, the belief says which will be next.


class GazeReader(abc.ABC):
    """Predicts a person's answer by combining their gaze with a model of the scene.

    Call `look` with each new stretch of gaze, and then `act`. Without gaze, the reader answers as
    its scene model does.

    Use one reader for each person. What it learns about the tracker's offset, and about whether
    gaze follows the scene at all, is kept after `reset`.
    """

    Params: ClassVar[type[inference.Params]] = inference.Params
    task: ClassVar[str]
    default_scene_model: ClassVar[str]
    candidates: ClassVar[dict[int, str]]
    """The possible answers, with their names in notes. For keys, these are actions."""
    longest_gap_s: ClassVar[float] = 0.5
    """After this long without gaze, the belief is the scene model's."""
    spots_every_s: ClassVar[float] = 0.0
    """The least time between two sets of targets, where they are costly to make."""

    def __init__(self, params: inference.Params) -> None:
        self.params = params
        self._scene_model = make_agent(params.scene_model or self.default_scene_model, self.task)
        self._filter = inference.answer_filter(params, None)
        self.reset(0)
        _load_kernels(params)

    @abc.abstractmethod
    def targets(self, observation: Observation, decision: Decision) -> Targets | None:
        """What there is to look at in one frame, given the scene model's decision."""

    def reset(self, seed: int) -> None:
        self._scene_model.reset(seed)
        self._filter = inference.answer_filter(self.params, self._filter)
        self._sampler = FrameSampler(self.params.units_per_deg)
        self._seed, self._now_s, self._spots_s = seed, 0.0, -math.inf
        self._unread = np.empty((3, 0))
        self._scene: tuple[bytes, Decision] | None = None
        self._spots: tuple[Decision, Callable[[Ints], Spots] | None] | None = None
        self._readings: Readings | None = None
        self._looked_at: int | None = None
        self.note = NO_GAZE
        self.considering: int | None = None

    def look(self, time_s: Floats, x: Floats, y: Floats, now_s: float | None = None) -> None:
        """Take new samples: seconds from the onset, and scene units, with NaN for missing.

        `now_s` is the present, by which a silent tracker is noticed.
        """
        gaze = check_gaze(time_s, x, y)
        self._unread = np.hstack([self._unread, gaze])
        latest_s = float(gaze[0].max(initial=0.0, where=np.isfinite(gaze[0])))
        self._now_s = max(self._now_s, now_s or 0.0, latest_s)

    def act(self, observation: Observation) -> Decision:
        decision = self.scene_decision(observation)
        ready, self._unread = self.divide(observation, self._unread)
        if samples := self._sampler.take(ready):
            self._take(samples, observation, decision)
        self.note, self.considering = NO_GAZE, None
        if not self._readings or self._now_s - self._filter.time_s > self.longest_gap_s:
            return decision
        if self._readings.tracker[0, -1] > 1 - _LEAST_TRUST:
            self.note = UNRELATED_GAZE
            return decision
        self.note = READING
        if self._looked_at is not None:
            self.considering = list(self.candidates)[self._looked_at]
            self.note = f"considering {self.candidates[self.considering]}"
        scene = inference.normalised(decision.belief @ self._support)
        coming = self._readings.belief(inference.log_prior(self.params, scene), scene)[0]
        return self._shifted(decision, self._support, coming)

    def scene_decision(self, observation: Observation) -> Decision:
        """Return the scene model's decision, which is made once for each observation."""
        content = np.asarray(observation).tobytes()
        if self._scene is None or self._scene[0] != content:
            self._scene = content, self._scene_model.act(observation)
            self._support = self.support(observation, len(self._scene[1].belief))
        return self._scene[1]

    def divide(self, observation: Observation, gaze: Floats) -> tuple[Floats, Floats]:
        """Split gaze into the samples to read now, and those for a later observation."""
        return gaze, gaze[:, :0]

    def spots(self, observation: Observation, decision: Decision) -> Callable[[Ints], Spots] | None:
        """Return a function from frames to their spots. By default all frames are alike."""
        if not (targets := self.targets(observation, decision)):
            return None
        spots = inference.answer_spots(self.params, targets)
        return lambda frames: spots.at(np.zeros_like(frames))

    def support(self, observation: Observation, outcomes: int) -> Floats:
        """Return how much each outcome stands for each candidate, as (outcome, candidate)."""
        return np.eye(outcomes)[:, list(self.candidates)]

    @classmethod
    def residuals_on(
        cls, data: Dataset, params: inference.Params
    ) -> Callable[[inference.Params], Floats]:
        """Return the residuals for `caromlab fit`: the root of each probe's log loss."""
        return collect_probes(cls(params), data).residuals

    def _take(self, samples: FrameSamples, observation: Observation, decision: Decision) -> None:
        is_old = not self._spots or self._spots[0] is not decision
        if is_old and self._now_s - self._spots_s >= self.spots_every_s:
            self._spots, self._spots_s = (decision, self.spots(observation, decision)), self._now_s
        if self._spots and (spots_at := self._spots[1]):
            spots = spots_at(samples.frame)
            shares = inference.answer_shares(self.params, spots.targets)
            self._readings = self._filter.update(samples, spots, shares).last()
            answers = [*(target.answer for target in spots.targets.each), None]
            self._looked_at = answers[self._readings.following[0].argmax()]

    def _shifted(self, decision: Decision, support: Floats, coming: Floats) -> Decision:
        """Change the scene model's decision to fit these probabilities of the candidates."""
        responding = max(float((decision.belief @ support).sum()), _LEAST_RESPONSE)
        no_key = max(1 - responding, 0.0) * (1 - support.sum(axis=1))
        belief = no_key + responding * support @ coming
        return decision._replace(action=int(belief.argmax()), belief=belief)


def _load_kernels(params: inference.Params) -> None:
    """Now, while a session's other processes are compiling those of the scene model."""
    paths = along_paths("paths", "counterfactual", [np.eye(2)], 0)
    spots = inference.answer_spots(params, Targets((0, 0, 1, 1), 1, 1, [paths]))
    spots.at(np.zeros(1, int)).densities(np.zeros((1, 2)), OFFSET_STEPS)
