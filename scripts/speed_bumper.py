"""Time the bumper table's physics against pymunk, and its models against the display.

    python scripts/speed_bumper.py

pymunk runs with the same noise, in steps that end at a contact or after 50 ms. It reuses one space
for all paths of a table.
Times are CPU time on one core, but for the row about cores.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from caromlab.agents.registry import make_agent
from caromlab.envs.bumper import generate, simulate_paths, true_trajectory
from caromlab.envs.bumper.generator import generate_episodes
from caromlab.envs.bumper.observation import observe
from caromlab.envs.bumper.table import Table
from caromlab.envs.engine.threads import usable_cores

PATHS, TABLES, SEED = 500, 8, 77

Row = tuple[str, float, str, float]
"""The work and its ms, then the baseline and its ms."""


def mean_ms(
    work: Callable[[Any], object],
    items: list[Any],
    repeats: int = 1,
    clock: Callable[[], float] = time.process_time,
) -> float:
    work(items[0])
    start = clock()
    for item in items * repeats:
        work(item)
    return (clock() - start) / (len(items) * repeats) * 1e3


def with_polygons(table: Table) -> Table:
    """Each wall as the diamond inside it."""
    diamonds = []
    for box in table.walls:
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        diamonds.append(((x, box.top), (box.right, y), (x, box.bottom), (box.left, y)))
    return msgspec.structs.replace(table, walls=(), polygons=tuple(diamonds))


def against_pymunk() -> Iterator[Row]:
    usual = generate(TABLES, SEED)
    kinds = {
        "1-5 walls": usual,
        "15 walls": generate(TABLES, SEED, min_walls=15, max_walls=15),
        "polygons": [with_polygons(table) for table in usual],
        "one target sealed": generate(TABLES, SEED, qualitative=True),
    }
    for kind, tables in kinds.items():
        ours = mean_ms(lambda table: simulate_paths(table, 0.0, PATHS), tables, 20)
        theirs = mean_ms(lambda table: simulate_paths(table, 0.0, PATHS, engine="pymunk"), tables)
        yield f"{PATHS} paths, {kind}", ours, "pymunk", theirs
    theirs = mean_ms(lambda table: true_trajectory(table, "pymunk"), usual)
    yield "a true trajectory", mean_ms(true_trajectory, usual, 100), "pymunk", theirs
    made = mean_ms(lambda seed: generate_episodes(5000, seed), [1, 2, 3]) / 5000
    yield "a generated episode", made, "a pymunk trajectory", theirs


def by_paths() -> Iterator[Row]:
    tables = generate(TABLES, SEED)

    def one_core_ms(n: int) -> float:
        return mean_ms(lambda table: simulate_paths(table, 0.0, n, threads=1), tables, 5)

    for n in (50, 5000, 50_000):
        yield f"{n:,} paths", one_core_ms(n), f"{PATHS} paths", one_core_ms(PATHS)


def on_cores() -> Iterator[Row]:
    tables = generate(2, SEED)

    def wall_ms(threads: int | None) -> float:
        def work(table: Table) -> None:
            simulate_paths(table, 0.0, 500_000, threads=threads)

        return min(mean_ms(work, tables, clock=time.perf_counter) for _ in range(2))

    yield f"500,000 paths, {usable_cores()} cores", wall_ms(None), "one core", wall_ms(1)


def live_models() -> Iterator[Row]:
    (table,) = generate(1, SEED, occluders=2, min_duration_s=9)
    times_s = np.arange(9 * 120) / 120
    ball = true_trajectory(table).at(times_s)
    states = zip(times_s, np.where(ball.hidden, np.nan, ball.x), *ball[1:4], strict=True)
    observations = [observe(table, *state) for state in states]
    for name in ("online", "particle", "bumper-best"):
        spent = mean_ms(make_agent(name, "bumper").act, observations)
        yield f"a decision of {name}", spent, "a frame at 120 Hz", 1000 / 120


def main() -> None:
    print(f"{'work':32}{'ms':>10}  {'baseline':21}{'ms':>9}{'ratio':>9}")
    for rows in (against_pymunk(), by_paths(), on_cores(), live_models()):
        for work, ours, baseline, theirs in rows:
            print(f"{work:32}{ours:10.4f}  {baseline:21}{theirs:9.2f}{theirs / ours:8.1f}x")


if __name__ == "__main__":
    main()
