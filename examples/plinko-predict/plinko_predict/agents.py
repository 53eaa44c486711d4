"""A model that imagines noisy drops, and a baseline that imagines none."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import caromlab as cl
from caromlab.envs.plinko import DropNoise
from caromlab.envs.plinko.drops import sample_drops, simulate_drops
from caromlab.envs.plinko.observation import OBSTACLES, read
from caromlab.envs.plinko.world import CENTRE, HOLE_X, World
from plinko_predict.task import FLOOR

SHOWN_DROPS = 12
LAPSE = 0.02
"""The share of clicks that have nothing to do with the scene."""


def clicks_near(landings_x: NDArray[Any], click_sd: float) -> NDArray[Any]:
    """The belief of someone who aims at one of these places, with an unsteady hand."""
    distances = FLOOR.centres[:, 0] - landings_x[:, None]
    density = np.exp(-0.5 * (distances / click_sd) ** 2).sum(axis=0)
    belief: NDArray[Any] = (1 - LAPSE) * density / density.sum() + LAPSE / len(density)
    return belief


class NoisySimulation:
    """Drops the ball many times with noisy physics, and clicks where one of the drops landed."""

    def __init__(
        self,
        drop_sd: Annotated[float, cl.Free(0.0, 0.6)] = 0.2,
        collision_sd: Annotated[float, cl.Free(0.0, 0.8)] = 0.2,
        click_sd: Annotated[float, cl.Free(5.0, 100.0, log=True)] = 20.0,
        drops: int = 300,
    ) -> None:
        if click_sd < 1 or drops < 1:
            raise cl.InputError("click_sd and drops must be at least 1")
        self.noise = DropNoise(drop_sd=drop_sd, collision_sd=collision_sd)
        self.click_sd, self.simulations, self.seed = click_sd, drops, 0

    def reset(self, seed: int) -> None:
        self.seed = seed

    def act(self, observation: NDArray[Any]) -> cl.Decision:
        hole = int(observation[:OBSTACLES].argmax()) + 1
        box = np.r_[np.zeros(OBSTACLES), observation[OBSTACLES:]]
        world = World("imagined", read(box).obstacles, hole, CENTRE)
        drops = simulate_drops(world, hole, self.simulations, self.seed, self.noise)
        belief = clicks_near(drops.final_x, self.click_sd)

        def paths() -> list[NDArray[Any]]:
            shown = sample_drops(box, SHOWN_DROPS, self.seed, self.noise)
            return [drop.path for drop in shown if drop.hole == hole]

        click = FLOOR.sample(belief, np.random.default_rng(self.seed))
        # Paths cost more than landings, so they are made only when a display asks for them.
        return cl.Decision(click, belief, float(np.log(drops.collisions).mean()), trace=paths)


def straight_down(
    observation: NDArray[Any], click_sd: Annotated[float, cl.Free(5.0, 300.0, log=True)] = 60.0
) -> NDArray[Any]:
    """Ignores the obstacles, and clicks below the hole."""
    return clicks_near(np.array([HOLE_X[observation[:OBSTACLES].argmax()]]), click_sd)
