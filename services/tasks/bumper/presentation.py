"""The procedure of Smith, Dechter, Tenenbaum and Vul (2013)."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.envs import bumper
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.table import ACTIONS, POLL_S, Table
from caromlab.envs.bumper.task import TASK
from caromlab.services.live.presentation import (
    DRAWN_PATHS,
    EXAMPLE_SEED,
    FPS,
    Shot,
    TaskPresentation,
)
from caromlab.services.live.screen.display import Frame
from caromlab.services.live.screen.held_keys_trial import HeldKeysTrial
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import BallSample


class BumperTrial(HeldKeysTrial):
    """A trial in which the participant watches the ball move along its true path."""

    def __init__(self, presenter: Presenter, table: Table) -> None:
        super().__init__(presenter, table)
        self._path = bumper.true_trajectory(table)
        self.duration_s = self._path.duration_s

    def ball(self, time_s: float) -> tuple[float, float, float, float] | None:
        ball = self._path.at(time_s)
        return None if ball.hidden else (ball.x, ball.y, ball.vx, ball.vy)


class BumperPresentation(TaskPresentation):
    paper = "caromlab.services.tasks.bumper.paper"
    rig: ClassVar = {
        "keys": {"responses": ["bottom-left", "bottom-right"], "counterbalance": True},
        "protocol": {"swap_colours": True},
        "models": [{"agent": "online"}, {"agent": "particle"}, {"agent": "gaze-reader"}],
    }
    instructions = (
        "A ball bounces around a table until it reaches the red or the green target.\n"
        "Which one will it reach first?\n\n"
        "Hold down {red} for red, or {green} for green.\n"
        "If you are unsure, hold neither. If you change your mind, change keys.",
        "While you hold a key, the bar of its colour fills.\n"
        "You win points for the time on the right colour,\n"
        "and lose points for the time on the wrong one.",
    )
    shows_feedback = True

    def pages(self, condition: str, words: Words) -> Sequence[str]:
        return words.instructions

    def prepare_trial(self, presenter: Presenter, scene: Table) -> BumperTrial:
        return BumperTrial(presenter, scene)

    def play_example(self, presenter: Presenter, number: int) -> None:
        """Let the ball run, with no keys and no score."""
        trial = BumperTrial(presenter, self.example_scene(number))
        title = presenter.words("example")
        presenter.phase("example")
        for _ in range(presenter.rig.protocol.example_plays):
            start_t = presenter.next_frame()
            while (time_s := presenter.next_frame() - start_t) < trial.duration_s + 0.5:
                at = ball[:2] if (ball := trial.ball(time_s)) else None
                presenter.flip(Frame(title, backdrop=trial.backdrop, ball=at))

    def behave(
        self, scene: Table, condition: str, seed: int, person: int | None = None
    ) -> Behaviour:
        from caromlab.services.tasks.bumper.person import behave

        return behave(scene, seed, person=person)

    def observe(self, scene: Table, condition: str, ball: BallSample | None) -> Observation | None:
        from caromlab.envs.bumper.observation import observe

        return observe(scene, ball.time_s, ball.x, ball.y, ball.vx, ball.vy) if ball else None

    def warm_up_trial(self) -> tuple[Table, list[BallSample]]:
        """Make a very short trial: the ball is in view for two polls, and hidden for one."""
        # This table takes so few attempts that a demo need not compile the generator for it.
        table = TASK.generate(1, EXAMPLE_SEED, first=2, occluders=2)[0]
        path = bumper.true_trajectory(table)
        hidden_s = float(path.poll_times_s[path.at(path.poll_times_s).hidden.argmax()])
        balls = []
        for time_s in (0.0, hidden_s - POLL_S):
            x, y, vx, vy = path.at(time_s)[:4]
            balls.append(BallSample(trial=0, time_s=time_s, x=x, y=y, vx=vx, vy=vy))
        return table, [*balls, BallSample(trial=0, time_s=hidden_s)]

    def paths(self, trace: Any) -> Sequence[tuple[str, Floats]]:
        from caromlab.agents.bumper.trace import PathTrace

        if not isinstance(trace, PathTrace):
            return super().paths(trace)
        return [(ACTIONS[path.outcome], path.points) for path in trace.paths(DRAWN_PATHS)]

    def shots(self, scene: Table, decisions: Sequence[Decision]) -> Iterator[Shot]:
        """Film the moving ball, with the agent's simulated paths ahead of it."""
        path, still = bumper.true_trajectory(scene), TASK.draw(scene)
        drawn = functools.lru_cache(1)(lambda poll: self.with_paths(still, decisions[poll].trace))
        for time_s in np.arange(0, path.duration_s, 1 / FPS):
            ball = path.at(time_s)
            shot = Shot(still, None if ball.hidden else (ball.x, ball.y), f"{time_s:.1f} s")
            if decisions:
                poll = min(int(time_s / POLL_S), len(decisions) - 1)
                action, belief, *_ = decisions[poll]
                shot = shot._replace(picture=drawn(poll), belief=belief, action=action)
            yield shot
        ball = path.at(path.duration_s)
        status = f"{ACTIONS[path.outcome]} after {path.duration_s:.1f} s"
        if decisions:
            score = TASK.response.score([decision.action for decision in decisions], path.outcome)
            status += f", score {score:.0f}"
        picture = TASK.draw(scene, path=True)
        yield shot._replace(picture=picture, ball=(ball.x, ball.y), status=status, seconds=1.6)


PRESENTATION = BumperPresentation(TASK)
