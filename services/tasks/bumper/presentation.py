"""The bumper table, as a live session sees it."""

from collections.abc import Iterator

from msgspec.structs import replace

from caromlab.agents.bumper.trace import PathTrace
from caromlab.envs.arrays import Observation
from caromlab.envs.bumper.drawing import picture
from caromlab.envs.bumper.observation import observe
from caromlab.envs.bumper.table import ACTIONS, POLL_S, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.services.live.experiment.presenter import Presenter
from caromlab.services.live.presentation import EXAMPLE_SEED, Adapter
from caromlab.services.tasks.bumper.trial import BumperTrial
from caromlab.streaming.messages.task import BallSample, Path, Thought

_DRAWN_PATHS = 12


def _example(presenter: Presenter, number: int) -> None:
    prepared = BumperTrial(presenter, TASK.generate(1, EXAMPLE_SEED, first=number)[0], 0)
    presenter.phase("example")
    for _ in range(presenter.rig.protocol.example_plays):
        prepared.play_example()


def _observe(table: Table, condition: str, ball: BallSample | None) -> Observation | None:
    return observe(table, ball.time_s, ball.x, ball.y, ball.vx, ball.vy) if ball else None


def _sample() -> tuple[Table, list[BallSample]]:
    """Two polls in view, and then one behind an occluder."""
    table = TASK.generate(1, EXAMPLE_SEED, occluders=2)[0]
    path = true_trajectory(table)
    hidden_s = float(path.poll_times_s[path.at(path.poll_times_s).hidden.argmax()])
    balls = []
    for time_s in (0.0, hidden_s - POLL_S):
        x, y, vx, vy = path.at(time_s)[:4]
        balls.append(BallSample(trial=0, time_s=time_s, x=x, y=y, vx=vx, vy=vy))
    return table, [*balls, BallSample(trial=0, time_s=hidden_s)]


def _thoughts(trace: object, blank: Thought) -> Iterator[Thought]:
    if isinstance(trace, PathTrace):
        drawn = trace.paths(_DRAWN_PATHS)
        paths = [Path(ACTIONS[path.outcome], *path.points.T.tolist()) for path in drawn]
        yield replace(blank, paths=paths)


ADAPTER = Adapter(
    test_scenes=TASK.default_scenes,
    practice_scenes=list,
    picture=lambda table, condition: picture(table),
    prepared=BumperTrial,
    example=_example,
    swap=Table.swap_colours,
    observe=_observe,
    observations=lambda table, condition: TASK.episode(table).observations,
    sample=_sample,
    thoughts=_thoughts,
)
