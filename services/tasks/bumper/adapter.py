"""The bumper table, as a live session sees it."""

from collections.abc import Iterator

from msgspec.structs import replace

from caromlab.agents.bumper.trace import Trace
from caromlab.envs.arrays import Observation
from caromlab.envs.bumper.drawing import picture
from caromlab.envs.bumper.observation import observe
from caromlab.envs.bumper.table import ACTIONS, Table
from caromlab.envs.bumper.task import TASK
from caromlab.services.experiment.stage import Stage
from caromlab.services.tasks.adapter import EXAMPLE_SEED, Adapter
from caromlab.services.tasks.bumper.showing import BumperShowing
from caromlab.streaming.messages.task import Ball, Path, Thought

_DRAWN_PATHS = 12


def _example(stage: Stage, number: int) -> None:
    showing = BumperShowing(stage, TASK.generate(1, EXAMPLE_SEED, first=number)[0], 0)
    stage.phase("example")
    for _ in range(stage.rig.protocol.example_plays):
        showing.play_example()


def _observe(table: Table, condition: str, ball: Ball | None) -> Observation | None:
    return observe(table, ball.time_s, ball.x, ball.y, ball.vx, ball.vy) if ball else None


def _sample() -> tuple[Table, Ball]:
    table = TASK.generate(1, EXAMPLE_SEED)[0]
    ball = table.ball
    return table, Ball(trial=0, time_s=0.0, x=ball.x, y=ball.y, vx=ball.vx, vy=ball.vy)


def _thoughts(trace: object, blank: Thought) -> Iterator[Thought]:
    if isinstance(trace, Trace):
        drawn = trace.paths(_DRAWN_PATHS)
        paths = [Path(ACTIONS[path.outcome], *path.points.T.tolist()) for path in drawn]
        yield replace(blank, paths=paths)


ADAPTER = Adapter(
    test_scenes=TASK.default_scenes,
    practice_scenes=list,
    picture=lambda table, condition: picture(table),
    showing=BumperShowing,
    example=_example,
    swap=Table.swap_colours,
    observe=_observe,
    observations=lambda table, condition: TASK.episode(table).observations,
    sample=_sample,
    thoughts=_thoughts,
)
