"""Time the collision task's compiled engine against pymunk, and its agent and environment.

    python scripts/speed_collision.py

Both engines run the paper's noisy simulation of B without A, and stop a path once its outcome is
certain. pymunk reuses its space, is given its noise ready drawn, and takes only one step in each
frame, which is too coarse for exact bounces. Figures are medians of alternating rounds, in CPU
time.
"""

import math
import statistics
import time
from collections.abc import Callable

import gymnasium
import numpy as np

from caromlab.agents.collision.simulation import CounterfactualTrace, simulate_without_a
from caromlab.agents.registry import make_agent
from caromlab.envs.collision import BallStart, clip_paths, generate, observe
from caromlab.envs.collision.clip import FPS, FRAMES
from caromlab.envs.collision.reference import room

NOISE_DEG, ROUNDS = 0.5, 7


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def pymunk_loop(trace: CounterfactualTrace, turns: list[list[float]]) -> Callable[[], float]:
    """Make a function that gives the share of paths through the gate. `turns` is their noise."""
    x, y, vx, vy = trace.start
    space, (body,) = room([BallStart(x, y, vx * FPS, vy * FPS)])
    speed = math.hypot(vx, vy)

    def goes_through(angles: list[float]) -> bool:
        body.position, body.velocity = (x, y), (vx * FPS, vy * FPS)
        for frame in range(trace.first_frame, FRAMES):
            if not 0 <= (at := body.position.x) <= speed * (FRAMES - frame):
                return at < 0
            body.velocity = body.velocity.rotated(angles[frame])
            space.step(1 / FPS)
        return False

    return lambda: statistics.mean(map(goes_through, turns))


def path_times_us(reference_n: int = 5, compiled_n: int = 1000, **options: object) -> list[float]:
    """Return the time of one noisy path in pymunk and in the compiled engine, and the ratio."""
    paths = [clip_paths(clip) for clip in generate(30, seed=71, **options)]
    turns = np.random.default_rng(0).normal(0, math.radians(NOISE_DEG), (reference_n, FRAMES))
    loops = [pymunk_loop(simulate_without_a(it, NOISE_DEG, 1), turns.tolist()) for it in paths]

    def compiled() -> object:
        return [simulate_without_a(each, NOISE_DEG, compiled_n).through for each in paths]

    compiled()
    to_us = 1e6 / len(paths)
    rounds = [
        (
            seconds(lambda: [loop() for loop in loops]) * to_us / reference_n,
            seconds(compiled) * to_us / compiled_n,
        )
        for _ in range(ROUNDS)
    ]
    ratio = statistics.median(slow / fast for slow, fast in rounds)
    return [*map(statistics.median, zip(*rounds, strict=True)), ratio]


def steps_a_second(**settings: object) -> float:
    envs, actions = gymnasium.make_vec("caromlab/Collision-v0", 64, **settings), np.zeros((64, 1))
    envs.reset(seed=0)
    return 64 * 50 / seconds(lambda: [envs.step(actions) for _ in range(50)])


def main() -> None:
    print(f"{'one noisy path':24}{'pymunk us':>11}{'compiled us':>13}{'ratio':>8}")
    for name, options in {"the study's kinds": {}, "faster balls": {"speed": 225}}.items():
        slow, fast, ratio = path_times_us(**options)
        print(f"{name:24}{slow:11.0f}{fast:13.2f}{ratio:7.0f}x")
    agent, rows = make_agent("counterfactual", "collision"), [*map(observe, generate(100))]
    agent.act(rows[0])
    print(f"\none decision: {10 * seconds(lambda: [*map(agent.act, rows)]):.2f} ms\n")
    for settings in ({}, {"scenes": 100}, {"scenes": 100, "obs_type": "pixels"}):
        print(f"{settings!s:40}{steps_a_second(**settings):10,.0f} steps a second")


if __name__ == "__main__":
    main()
