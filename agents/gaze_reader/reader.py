"""The agent, apart from what is particular to a task."""

import abc
import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from caromlab.agents.agent import SCENE_ONLY, Decision
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.dwells import Dwells, GazeEvidence
from caromlab.agents.gaze_reader.fitting import collect_moments
from caromlab.agents.gaze_reader.maps import OFFSETS, GazeTargets, Maps
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.errors import InputError

NO_GAZE = f"no gaze: {SCENE_ONLY}"
UNRELATED_GAZE = f"unrelated gaze: {SCENE_ONLY}"
READING = "reading gaze"

_MAPS_EVERY_S = 0.1
_LEAST_TRUST = 0.05
_LEAST_RESPONSE = 0.1  # Even while no key is expected yet, the belief says which will be next.


class GazeReader(abc.ABC):
    """Call `look` with each new stretch of gaze, then `act`. Without gaze it is its scene model.

    What it learns of the tracker's offset, and of whether gaze follows the scene at all, outlasts
    `reset`. So use one reader for each person.
    """

    Params: ClassVar[type[inference.Params]] = inference.Params
    task: ClassVar[str]
    default_scene_model: ClassVar[str]
    candidates: ClassVar[dict[int, str]]
    """The actions that are answers, with what a note calls each."""

    def __init__(self, params: inference.Params) -> None:
        self.params = params
        self._scene_model = make_agent(params.scene_model or self.default_scene_model, self.task)
        self._carried = self._fits = np.zeros(len(OFFSETS) + 1)
        self.reset(0)

    @abc.abstractmethod
    def layout(self, observation: Observation, decision: Decision, seed: int) -> GazeTargets | None:
        """What there is to look at, given the scene model's decision."""

    def reset(self, seed: int) -> None:
        self._scene_model.reset(seed)
        if self._fits.any():
            self._carried = inference.bounded(inference.CARRY * (self._carried + self._fits))
        self._fits = np.zeros_like(self._fits)
        self._seed, self._now_s, self._maps_s = seed, 0.0, -math.inf
        self._dwells = Dwells()
        self._unread: list[tuple[Floats, Floats, Floats]] = []
        self._scene: tuple[bytes, Decision] | None = None
        self._maps: Maps | None = None
        self._mapped: Decision | None = None
        self.note = NO_GAZE
        self.considering: int | None = None

    def look(self, time_s: Floats, x: Floats, y: Floats, now_s: float | None = None) -> None:
        """Take new samples: seconds from the onset, and scene units, with NaN for missing.

        `now_s` is the present, by which a silent tracker is noticed.
        """
        time_s, x, y = (np.array(values, dtype=float, ndmin=1) for values in (time_s, x, y))
        if not time_s.shape == x.shape == y.shape == (time_s.size,):
            raise InputError(
                "gaze is a time, an x and a y for each sample, "
                f"not arrays of the shapes {time_s.shape}, {x.shape} and {y.shape}"
            )
        self._unread.append((time_s, x, y))
        latest_s = float(time_s.max(initial=0.0, where=np.isfinite(time_s)))
        self._now_s = max(self._now_s, now_s or 0.0, latest_s)

    def act(self, observation: Observation) -> Decision:
        decision = self.scene_decision(observation)
        if self._unread and (maps := self._present_maps(observation, decision)):
            for samples in self._unread:
                self._dwells.add(*samples, maps)
        self._unread.clear()
        self.note, self.considering = NO_GAZE, None
        if not self._dwells.has_gaze(self._now_s):
            return decision
        evidence = self._dwells.evidence(self._now_s)
        return self._read(decision, evidence) if evidence else decision

    def scene_decision(self, observation: Observation) -> Decision:
        """The scene model thinks once about each observation, however often gaze moves."""
        content = np.asarray(observation).tobytes()
        if self._scene is None or self._scene[0] != content:
            self._scene = content, self._scene_model.act(observation)
        return self._scene[1]

    def maps(self, observation: Observation, decision: Decision) -> Maps | None:
        layout = self.layout(observation, decision, self._seed)
        return Maps(layout, self.params.width_radii) if layout else None

    @classmethod
    def residuals_on(
        cls, data: Dataset, params: inference.Params
    ) -> Callable[[inference.Params], Floats]:
        """For `caromlab fit`: the root of the log loss of each response, shortly before it."""
        return collect_moments(cls(params), data).residuals

    def _present_maps(self, observation: Observation, decision: Decision) -> Maps | None:
        if decision is not self._mapped and self._now_s - self._maps_s >= _MAPS_EVERY_S:
            self._maps = self.maps(observation, decision)
            self._mapped, self._maps_s = decision, self._now_s
        return self._maps

    def _read(self, decision: Decision, evidence: GazeEvidence) -> Decision:
        answers, fits = inference.weigh(self.params, evidence, np.zeros(1, dtype=np.int64))
        self._fits = fits[0]
        tracker = inference.tracker_belief(self._carried, fits)
        if tracker[0, -1] > 1 - _LEAST_TRUST:
            self.note = UNRELATED_GAZE
            return decision
        actions = list(self.candidates)
        scene = decision.belief[None, actions]
        coming = inference.answer_belief(self.params, inference.among(scene), answers, tracker)[0]
        responding = max(float(scene.sum()), _LEAST_RESPONSE)
        belief = np.full(len(decision.belief), max(1 - responding, 0.0))  # No key, if that is one.
        belief[actions] = responding * coming
        looked_at = inference.considered(self.params, evidence.densities[-1], tracker[0])
        self.considering = None if looked_at is None else actions[looked_at]
        self.note = READING
        if self.considering is not None:
            self.note = f"considering {self.candidates[self.considering]}"
        return decision._replace(action=int(belief.argmax()), belief=belief)
