"""Plinko: which hole did the ball fall from? (Beller, Xu, Linderman and Gerstenberg, 2022)"""

from typing import TYPE_CHECKING

from caromlab.envs.lazy import lazy_names

if TYPE_CHECKING:
    from caromlab.envs.plinko.documents import make_world as make_world
    from caromlab.envs.plinko.drops import simulate_drops as simulate_drops
    from caromlab.envs.plinko.drops import true_drop as true_drop
    from caromlab.envs.plinko.generator import generate as generate
    from caromlab.envs.plinko.noise import Noise as Noise
    from caromlab.envs.plinko.observation import observe as observe
    from caromlab.envs.plinko.task import load_worlds as load_worlds
    from caromlab.envs.plinko.world import Obstacle as Obstacle
    from caromlab.envs.plinko.world import World as World

_HOMES = {
    "Noise": "noise",
    "Obstacle": "world",
    "World": "world",
    "generate": "generator",
    "load_worlds": "task",
    "make_world": "documents",
    "observe": "observation",
    "simulate_drops": "drops",
    "true_drop": "drops",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
