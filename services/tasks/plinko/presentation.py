"""Plinko, as a live session sees it."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from caromlab.agents.plinko.trace import DropTrace
from caromlab.envs.arrays import Observation
from caromlab.envs.plinko.drops import Drop
from caromlab.envs.plinko.observation import observe
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import World
from caromlab.services.live.presentation import EXAMPLE_SEED, Adapter
from caromlab.services.tasks.plinko.trial import PlinkoTrial, play_example, stimulus
from caromlab.streaming.messages.task import BallSample, Path, Thought

_PRACTICE = 2
_MOST_THOUGHTS, _DRAWN_PATHS, _DENSITY_POINTS = 8, 12, 80


def _observe(world: World, condition: str, ball: BallSample | None = None) -> Observation:
    return observe(world, condition or "vision")


def _thoughts(trace: object, blank: Thought) -> Iterator[Thought]:
    """The run was over in a moment. This unrolls it, so that the densities are seen to update."""
    if not isinstance(trace, DropTrace):
        return
    total, stride = len(trace.simulations), max(1, len(trace.grid_x) // _DENSITY_POINTS)
    for count in np.linspace(0, total, min(total + 1, _MOST_THOUGHTS)).round().astype(int).tolist():
        yield replace(
            blank,
            paths=[_path(drop) for drop in trace.simulations[:count][-_DRAWN_PATHS:]],
            simulations=count,
            density_x=trace.grid_x[::stride].tolist(),
            densities=dict(
                zip(
                    TASK.response.outcomes,
                    trace.densities[count, :, ::stride].tolist(),
                    strict=True,
                )
            ),
        )


def _path(drop: Drop) -> Path:
    return Path(str(drop.hole), *np.vstack([drop.path[:-1:2], drop.path[-1]]).T.tolist())


ADAPTER = Adapter(
    test_scenes=lambda: TASK.default_scenes()[_PRACTICE:],
    practice_scenes=lambda: TASK.default_scenes()[:_PRACTICE],
    picture=stimulus,
    prepared=PlinkoTrial,
    example=play_example,
    swap=lambda world: world,
    observe=_observe,
    observations=lambda world, condition: _observe(world, condition)[np.newaxis],
    sample=lambda: (TASK.generate(1, EXAMPLE_SEED)[0], [None]),
    thoughts=_thoughts,
    thought_s=0.3,
)
