"""The procedure of Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017)."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision, run_episode
from caromlab.envs import collision
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.collision import clip
from caromlab.envs.collision.clip import DEFAULT_QUESTION, DURATION_S, VIEWINGS, Clip
from caromlab.envs.collision.task import TASK
from caromlab.services.live.presentation import DRAWN_PATHS, FPS, Shot, TaskPresentation
from caromlab.services.live.screen.clip_trial import ClipTrial
from caromlab.services.live.screen.person import RESPONSE_S, Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import BallSample, GazeReading, Path, Thought

_FRAMES_A_POINT = 4


class CollisionPresentation(TaskPresentation):
    paper = "caromlab.services.tasks.collision.paper"
    replayable = "collision2017"
    rig: ClassVar = {
        "protocol": {"condition": DEFAULT_QUESTION, "fixation": "gaze", "fixation_s": 0.5},
        "models": [{"agent": "counterfactual"}, {"agent": "gaze-reader"}],
    }
    instructions = (
        "Two balls come in from the right and collide:\nthe grey ball A and the red ball B.\n"
        "B then goes through the gate on the left, or misses it.\n\n"
        "You will see each clip twice. Look at the cross whenever it appears.",
    )
    words: ClassVar = {
        "instructions_outcome": "After each clip, you will rate how clearly ball B\n"
        "went through the middle of the gate, or missed the gate.",
        "instructions_counterfactual": "After each clip, you will rate whether ball B\n"
        "would have gone through the gate if ball A had not been there.",
        "instructions_causal": "After each clip, you will rate whether ball A\n"
        "caused ball B to go through the gate, or prevented it from going through.",
        "instructions_response": "Say on a slider how much you agree with a statement.\n"
        "Click or drag, and then confirm.",
        "statement_outcome_hit": "Ball B went right through the middle of the gate.",
        "statement_outcome_miss": "Ball B completely missed the gate.",
        "statement_counterfactual": "Ball B would have gone through the gate\n"
        "if ball A had not been there.",
        "statement_causal_hit": "Ball A caused ball B to go through the gate.",
        "statement_causal_miss": "Ball A prevented ball B from going through the gate.",
    }
    watching_s = VIEWINGS * DURATION_S
    practice_trials = 2

    def pages(self, condition: str, words: Words) -> Sequence[str]:
        question = words(f"instructions_{_question(condition)}")
        return *words.instructions, question, words("instructions_response")

    def prepare_trial(self, presenter: Presenter, scene: Clip) -> ClipTrial:
        name = f"statement_{_question(presenter.setup.condition)}"
        if name not in self.words:
            name += "_hit" if collision.clip_facts(scene).through else "_miss"
        return ClipTrial(presenter, scene, presenter.words(name), VIEWINGS)

    def behave(
        self, scene: Clip, condition: str, seed: int, person: int | None = None
    ) -> Behaviour:
        """Look as the study's people do, and draw a rating from the belief of their model."""
        from caromlab.agents.collision.counterfactual import CounterfactualSimulation
        from caromlab.agents.collision.gaze import clip_looks

        episode, response = TASK.episode(scene, condition), TASK.response
        belief = run_episode(CounterfactualSimulation(), episode.observations, seed)[-1].belief
        rating = response.action_of(np.random.default_rng(seed).choice(len(belief), p=belief))
        inputs = ClipTrial.enact(response, [rating], episode.time_s, RESPONSE_S, seed)
        return Behaviour(inputs, clip_looks(scene, _question(condition), seed))

    def observe(self, scene: Clip, condition: str, ball: BallSample | None) -> Observation:
        return collision.observe(scene, _question(condition), ball.time_s if ball else 0.0)

    def warm_up_trial(self) -> tuple[Clip, list[BallSample]]:
        times_s = 0.0, DURATION_S
        return self.example_scene(0), [BallSample(trial=0, time_s=time_s) for time_s in times_s]

    def paths(self, trace: Any) -> Sequence[tuple[str, Floats]]:
        from caromlab.agents.collision.gaze_reader import GazeTrace
        from caromlab.agents.collision.simulation import CounterfactualTrace

        trace = trace.scene if isinstance(trace, GazeTrace) else trace
        if not isinstance(trace, CounterfactualTrace):
            return super().paths(trace)
        return [("", _on_the_way(path)[::_FRAMES_A_POINT]) for path in trace.paths(DRAWN_PATHS)]

    def thoughts(self, trace: Any, blank: Thought) -> Iterator[Thought]:
        """The gaze reader adds its map, and the paths that the eye could be following."""
        from caromlab.agents.collision.gaze_reader import GazeTrace

        if not isinstance(trace, GazeTrace):
            yield from super().thoughts(trace, blank)
            return
        thought = next(super().thoughts(trace, blank), blank)
        named = [
            Path("", xy[:, 0].tolist(), xy[:, 1].tolist(), name) for name, xy in trace.paths.items()
        ]
        levels = np.rint(100 * trace.map / trace.map.max()).astype(int).tolist()
        yield replace(thought, paths=[*thought.paths, *named], gaze_map=levels)

    def gaze_reading(self, trace: Any) -> GazeReading | None:
        from caromlab.agents.collision.gaze_reader import GazeTrace

        if isinstance(trace, GazeTrace):
            return GazeReading(trace.time_s, trace.following, trace.questions)
        return None

    def shots(self, scene: Clip, decisions: Sequence[Decision]) -> Iterator[Shot]:
        """Film the clip. From the collision on, the agent's simulated paths are drawn into it."""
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


def _question(condition: str) -> str:
    return TASK.known_condition(condition) or DEFAULT_QUESTION


def _on_the_way(path: Floats) -> Floats:
    """Cut a path off one second after it first reaches the left wall."""
    arrived = np.flatnonzero(path[:, 0] < clip.INSIDE + clip.RADIUS)
    return path[: arrived[0] + clip.FPS] if len(arrived) else path


PRESENTATION = CollisionPresentation(TASK)
