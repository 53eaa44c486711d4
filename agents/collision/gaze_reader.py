"""`gaze-reader` on the collision task: the question in mind, and the coming rating."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from caromlab.agents.agent import Decision, Free
from caromlab.agents.collision.gaze import GAZE
from caromlab.agents.collision.gaze_targets import GATE, UNITS_PER_DEG, clip_targets, to_the_edge
from caromlab.agents.collision.simulation import CounterfactualTrace
from caromlab.agents.gaze_model.model import ExpectedGaze
from caromlab.agents.gaze_model.samples import FrameSamples, frame_at
from caromlab.agents.gaze_model.spots import Spots
from caromlab.agents.gaze_model.targets import Target, Targets, along_paths, held, landmark
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.collision.clip import FRAMES, WALL, B
from caromlab.envs.collision.observation import read
from caromlab.envs.collision.paths import goes_through
from caromlab.envs.collision.task import TASK

_PATHS = 24
_TRACE_CELLS = 40
_BESIDE_THE_GATE = [(WALL, y) for y in (100, 200, 550, 650)]
_NEUTRAL = ("ball A", "ball B", "both balls", "ahead of B", "where B will end")


@dataclass(frozen=True, eq=False)
class GazeTrace:
    """What the reader made of the gaze, up to its newest sample."""

    scene: Any
    """The scene model's trace, such as B's noisy paths without A. It may be None."""
    time_s: float
    following: str
    """The name of the likeliest target."""
    questions: dict[str, float]
    """The probability of each question, as `interpret_gaze` gives it."""
    expected: ExpectedGaze

    @property
    def paths(self) -> dict[str, Floats]:
        """Each path that the eye could be following now, as rows of x and y."""
        each = self.expected.spots.targets.each
        return {it.name: it.points[-1] for it in each if it.kind in ("ahead", "counterfactual")}

    @functools.cached_property
    def map(self) -> Floats:
        """Where this person is expected to look now, on a coarse grid with rows from the top."""
        return GAZE.map(self.expected, np.array([*self.questions.values()]), _TRACE_CELLS)


class CollisionParams(inference.Params, frozen=True):
    """Each look is weak but lasting evidence, since everyone looks at the gate."""

    on_paths: inference.OnPaths = 0.2
    loyalty: Annotated[inference.Share, Free(0.3, 0.99)] = 0.52
    memory_s: Annotated[inference.Positive, Free(2, 1000, log=True)] = 1000.0
    units_per_deg: inference.UnitsPerDegree = UNITS_PER_DEG


class CollisionGazeReader(GazeReader):
    """Predicts a rating from which of B's counterfactual paths a person looks along.

    Someone who thinks that B would have gone through without A is taken to look along the paths
    that do. Once the eye has been seen, the trace is a `GazeTrace`. Its probabilities of the
    questions come from gaze alone.
    """

    Params = CollisionParams
    task = "collision"
    default_scene_model = "counterfactual"
    candidates: ClassVar = {0: "a miss without A", 1: "a hit without A"}
    longest_gap_s = math.inf

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._question_filter = GAZE.new_filter()
        self._answers: list[Target] = []
        self._trace: GazeTrace | None = None

    def act(self, observation: Observation) -> Decision:
        decision = super().act(observation)
        return decision._replace(trace=self._trace or decision.trace)

    def divide(self, observation: Observation, gaze: Floats) -> tuple[Floats, Floats]:
        """A sample waits until its frame is shown. Those after the second viewing are dropped."""
        shown, during = len(read(observation).frames), gaze[:, gaze[0] <= GAZE.duration_s]
        waits = np.logical_or.accumulate(frame_at(during[0]) >= shown) & (shown < FRAMES)
        return during[:, ~waits], during[:, waits]

    def targets(self, observation: Observation, decision: Decision) -> Targets:
        return self._with_answers(clip_targets(observation, np.zeros(1, int)), decision)

    def spots(self, observation: Observation, decision: Decision) -> Callable[[Ints], Spots]:
        return lambda frames: inference.answer_spots(
            self.params, self._with_answers(clip_targets(observation, frames), decision)
        )

    def support(self, observation: Observation, outcomes: int) -> Floats:
        """A rating is read as the share of a person's simulations that agree with the statement."""
        seen, agree = read(observation), (np.arange(outcomes) + 0.5) / outcomes
        if seen.question == "outcome":
            return np.zeros((outcomes, 2))
        hit = seen.question == "causal" and goes_through(seen.paths.together[:, B])
        return np.column_stack([agree, 1 - agree] if hit else [1 - agree, agree])

    def _take(self, samples: FrameSamples, observation: Observation, decision: Decision) -> None:
        super()._take(samples, observation, decision)
        expected = GAZE.expect(clip_targets(observation, samples.frame))
        readings = self._question_filter.update(samples, *expected).last()
        questions = GAZE.questions(readings)[0].tolist()
        self._trace = GazeTrace(
            decision.trace,
            float(samples.time_s[-1]),
            expected.spots.targets.names[readings.following[0].argmax()],
            dict(zip(GAZE.shares.questions, questions, strict=True)),
            expected.at(np.array([-1])),
        )

    def _with_answers(self, targets: Targets, decision: Decision) -> Targets:
        self._answers = self._answers or _answer_targets(decision.trace)
        answers = [held(target, len(targets.cues)) for target in self._answers]
        each = [*(target for target in targets.each if target.name in _NEUTRAL), *answers]
        return targets._replace(each=each, units_per_deg=self.params.units_per_deg)

    def _shifted(self, decision: Decision, support: Floats, coming: Floats) -> Decision:
        if not support.any():
            return decision
        belief = inference.normalised(
            decision.belief * (support @ (coming / (decision.belief @ support)))
        )
        return decision._replace(action=TASK.response.means(belief), belief=belief)


def _answer_targets(trace: Any) -> list[Target]:
    """Make the targets for a miss and a hit: a part of the wall, and the paths to it."""
    paths = [*trace.paths(_PATHS)] if isinstance(trace, CounterfactualTrace) else []
    each = []
    for answer, points in enumerate((_BESIDE_THE_GATE, GATE)):
        place = landmark(("wall", "gate")[answer], points, answer=answer)
        own = [to_the_edge(path) for path in paths if goes_through(path) == answer]
        name = f"paths to the {place.name}"
        each += [place, along_paths(name, "counterfactual", own, answer) if own else place]
    return each
