"""The procedure of Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017)."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision
from caromlab.envs import collision
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.collision import clip
from caromlab.envs.collision.clip import DEFAULT_QUESTION, DURATION_S, Clip
from caromlab.envs.collision.task import TASK
from caromlab.services.live.presentation import DRAWN_PATHS, FPS, Shot, TaskPresentation
from caromlab.streaming.messages.task import BallSample

_FRAMES_A_POINT = 4


class CollisionPresentation(TaskPresentation):
    paper = "caromlab.services.tasks.collision.paper"
    rig: ClassVar = {"models": [{"agent": "counterfactual"}, {"agent": "gaze-reader"}]}
    instructions = (
        "Two balls come in from the right and collide: the grey ball A and the red ball B.\n"
        "B then goes through the gate on the left, or misses it.\n\n"
        "After each clip, say how much you agree with a statement about it.",
    )
    practice_trials = 2

    def observe(self, scene: Clip, condition: str, ball: BallSample | None) -> Observation:
        time_s = ball.time_s if ball else DURATION_S
        return collision.observe(scene, condition or DEFAULT_QUESTION, time_s)

    def paths(self, trace: Any) -> Sequence[tuple[str, Floats]]:
        from caromlab.agents.collision.gaze_reader import GazeTrace
        from caromlab.agents.collision.simulation import CounterfactualTrace

        trace = trace.scene if isinstance(trace, GazeTrace) else trace
        if not isinstance(trace, CounterfactualTrace):
            return super().paths(trace)
        return [("", _on_the_way(path)[::_FRAMES_A_POINT]) for path in trace.paths(DRAWN_PATHS)]

    def shots(self, scene: Clip, decisions: Sequence[Decision]) -> Iterator[Shot]:
        """The clip plays. From the collision on, the agent's paths are drawn into it."""
        trace, paths = decisions[-1].trace if decisions else None, collision.clip_paths(scene)
        still = collision.drawing.frame_picture(scene, 0)
        imagined = self.with_paths(replace(still, below=()), trace).below
        for time_s in np.arange(0, DURATION_S, 1 / FPS):
            frame = int(time_s * clip.FPS)
            marks = imagined if frame > paths.collision_frame else ()
            picture = collision.drawing.frame_picture(scene, frame, marks)
            yield Shot(picture, picture.ball_at, f"{time_s:.1f} s")
        picture = collision.drawing.picture(scene, path=True, marks=imagined)
        status = "".join(f"causal rating {it.action[0]:.2f}, " for it in decisions)
        status += f"the answer is {TASK.episode(scene).answer[0]:.2f}"
        yield Shot(picture, picture.ball_at, status, seconds=2.4)


def _on_the_way(path: Floats) -> Floats:
    """A path until a second after it first comes to the left wall."""
    arrived = np.flatnonzero(path[:, 0] < clip.INSIDE + clip.RADIUS)
    return path[: arrived[0] + clip.FPS] if len(arrived) else path


PRESENTATION = CollisionPresentation(TASK)
