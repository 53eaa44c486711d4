"""Compare the bumper table's two engines on seeded tables whose walls are awkward.

    python scripts/check_engines.py [TABLES_OF_EACH_KIND] [PATHS]

Each line gives one kind of table. A leak is a ball that reached a sealed target. z compares the
engines' mean outcome, duration and bounces over all noisy paths. Each disagreement is then listed
with the table's seed. A nudge shows whether the table is chaotic enough to magnify rounding.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from tests.envs.bumper.awkward import (
    KINDS,
    awkward_table,
    compare_paths,
    compare_trajectories,
    nudged_parting_s,
)


def main(count: int = 1000, paths: int = 10) -> None:
    print("kind         tables  same path  same outcome  leaks  noisy leaks  z of the means")
    for kind in KINDS:
        tables = [awkward_table(kind, seed) for seed in range(count)]
        true = [compare_trajectories(each) for each in tables]
        noisy = [compare_paths(each, paths) for each in tables]
        differences = np.array([each.differences for each in noisy])
        z = differences.mean(axis=0) / (differences.std(axis=0) / count**0.5 + 1e-12)
        print(
            f"{kind:12}{count:7}{sum(each.parted_s is None for each in true):11}"
            f"{sum(each.same_outcome for each in true):14}{sum(each.leaks for each in true):7}"
            f"{sum(each.leaks for each in noisy):13}  {z.round(1)}",
            flush=True,
        )
        for seed, (one, many) in enumerate(zip(true, noisy, strict=True)):
            if one.parted_s is not None or one.leaks or many.leaks:
                print(f"  {seed}: {one}, noisy leaks {many.leaks}")
                print(f"    nudged, the compiled ball parts at {nudged_parting_s(tables[seed])} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
