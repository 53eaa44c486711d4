"""A bumper table's episode as a film: the ball runs, with the agent's paths ahead of it."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision
from caromlab.agents.bumper.trace import PathTrace
from caromlab.envs.bumper.drawing import picture
from caromlab.envs.bumper.table import ACTIONS, POLL_S, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.graphics.picture import COVER, GREEN, RED, Picture
from caromlab.envs.shapes import trail
from caromlab.services.pictures.film import FPS, Shot

_COLOURS = (COVER, RED, GREEN)
BARS = dict(zip(ACTIONS, _COLOURS, strict=True))
_PATHS = 10


def shots(table: Table, decisions: Sequence[Decision]) -> Iterator[Shot]:
    trajectory, still = true_trajectory(table), picture(table)
    for time_s in np.arange(0, trajectory.duration_s, 1 / FPS):
        ball = trajectory.at(time_s)
        shot = Shot(still, None if ball.hidden else (ball.x, ball.y), f"{time_s:.1f} s")
        if decisions:
            action, belief, _, trace = decisions[min(int(time_s / POLL_S), len(decisions) - 1)]
            shot = shot._replace(picture=_with_paths(still, trace), belief=belief, action=action)
        yield shot
    ball = trajectory.at(trajectory.duration_s)
    status = f"{ACTIONS[trajectory.outcome]} after {trajectory.duration_s:.1f} s"
    if decisions:
        score = TASK.response.score([decision.action for decision in decisions], trajectory.outcome)
        status += f", score {score:.0f}"
    yield shot._replace(
        picture=picture(table, path=True), ball=(ball.x, ball.y), status=status, seconds=1.6
    )


def _with_paths(still: Picture, trace: object) -> Picture:
    lines = [
        replace(line, opacity=0.55)
        for path in (trace.paths(_PATHS) if isinstance(trace, PathTrace) else ())
        for line in trail(path.points, _COLOURS[path.outcome], 0.11 * still.ball_radius)
    ]
    return replace(still, below=(*still.below, *lines))
