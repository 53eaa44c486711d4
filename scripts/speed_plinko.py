"""Time Plinko's compiled engine against pymunk, and its agents.

    python scripts/speed_plinko.py

Both engines drop the ball with the paper's noise from each hole of generated worlds. pymunk reuses
its space, and is spared the cap on upward velocity, which would cost it a call into Python in each
step. One-core figures are medians of alternating rounds, in CPU time.
"""

import statistics
import time
from collections.abc import Callable

from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Observation
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.plinko import DropNoise, generate, observe, simulate_drops
from caromlab.envs.plinko.reference import Reference
from caromlab.envs.plinko.world import World

WORLDS = {
    "the paper's worlds": {},
    "crowded worlds": {"radius": 60, "jitter": 30},
    "small obstacles": {"radius": 25},
}
ROUNDS, LARGE_BATCH = 7, 500_000


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def drop_times_us(
    worlds: list[World], reference_n: int = 4, compiled_n: int = 1000
) -> tuple[float, ...]:
    """Return the time of one drop in pymunk and in the compiled engine, and their ratio."""
    spaces = [Reference(world.obstacles, DropNoise(never_rises=False)) for world in worlds]

    def reference() -> object:
        return [space.land_all(hole, reference_n) for space in spaces for hole in range(3)]

    def compiled() -> object:
        return [simulate_drops(world, hole, compiled_n) for world in worlds for hole in (1, 2, 3)]

    compiled()
    to_us = 1e6 / (3 * len(worlds))
    rounds = [
        (seconds(reference) * to_us / reference_n, seconds(compiled) * to_us / compiled_n)
        for _ in range(ROUNDS)
    ]
    ratio = statistics.median(slow / fast for slow, fast in rounds)
    return *map(statistics.median, zip(*rounds, strict=True)), ratio


def batch_s(world: World, threads: int) -> float:
    def work() -> None:
        simulate_drops(world, 1, LARGE_BATCH, threads=threads)

    return min(seconds(work, time.perf_counter) for _ in range(3))


def decision_ms(name: str, rows: list[Observation]) -> float:
    agent = make_agent(name, "plinko")
    agent.act(rows[0])
    return 1e3 * seconds(lambda: [agent.act(row) for row in rows]) / len(rows)


def main() -> None:
    print(f"{'one noisy drop':24}{'pymunk us':>11}{'compiled us':>13}{'ratio':>8}")
    for name, options in WORLDS.items():
        slow, fast, ratio = drop_times_us(generate(60, seed=71, **options))
        print(f"{name:24}{slow:11.0f}{fast:13.2f}{ratio:7.0f}x")

    worlds, cores = generate(100, seed=72), usable_cores()
    one, many = batch_s(worlds[0], 1), batch_s(worlds[0], cores)
    print(f"\n{LARGE_BATCH:,} drops: {one:.2f} s on 1 core, {many:.2f} s on {cores}", end="")
    print(f" ({one / many:.2f}x)\n\n{'one decision':24}{'ms':>11}")
    rows = [observe(world) for world in worlds]
    for name in ("uniform", "sequential", "plinko-best"):
        print(f"{name:24}{decision_ms(name, rows):11.2f}")


if __name__ == "__main__":
    main()
