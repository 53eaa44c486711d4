"""A Plinko episode as a film: the agent's simulations, its answer, then the true drop."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision
from caromlab.agents.plinko.trace import DropTrace
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.plinko.drawing import imagined, picture
from caromlab.envs.plinko.drops import true_drop
from caromlab.envs.plinko.world import World
from caromlab.services.live.presentation import FPS, Shot

_MOST_STAGES = 12


def shots(world: World, decisions: Sequence[Decision]) -> Iterator[Shot]:
    still = picture(world)
    shot = Shot(still, still.ball_at, "which hole?", seconds=1.0)
    yield shot
    status = f"from hole {world.hole}"
    for action, belief, _, trace in decisions:
        if isinstance(trace, DropTrace):
            yield from _simulations(still, trace)
        shot = shot._replace(status=f"answers {action + 1}", belief=belief, action=action)
        yield shot
        status += ": correct" if action + 1 == world.hole else ": wrong"
    drop = true_drop(world)
    for time_s in np.arange(0, drop.time_s[-1], 1 / FPS):
        x, y = (float(np.interp(time_s, drop.time_s, axis)) for axis in drop.path.T)
        yield shot._replace(ball=(x, y), status=status, seconds=1 / FPS)
    yield shot._replace(picture=picture(world, path=True), status=status, seconds=1.6)


def _simulations(still: Picture, trace: DropTrace) -> Iterator[Shot]:
    total = len(trace.simulations)
    stages = min(total, _MOST_STAGES)
    for count in (math.ceil(total * stage / stages) for stage in range(1, stages + 1)):
        seen = replace(still, below=(*still.below, *imagined(trace.simulations[:count])))
        yield Shot(seen, still.ball_at, f"simulation {count}", trace.beliefs[count], seconds=0.48)
