"""Time the Plinko paper's grid of 2,240 settings x 150 worlds x 30 runs, as a whole command.

    python scripts/speed_fit.py

The grid's baseline is the authors' way: a fresh pymunk space and an FFT density estimate for each
simulation, with nothing shared. It is timed on a sample, on one core, and multiplied by the
simulations that a sample of the grid's settings makes. It needs the data of plinko2022.
"""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence

import numpy as np
from scipy.signal import fftconvolve

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import load_study
from caromlab.agents.plinko.sequential import SequentialSampler
from caromlab.agents.predict import play
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.plinko import simulate_drops
from caromlab.envs.plinko.world import World, image_x


def run(command: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds with children, and the largest process's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        arguments = [sys.executable, "-m", "caromlab.services", *command.split()]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(arguments, cwd=folder, **quiet) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"caromlab {command} failed")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb


def authors_simulation_s(worlds: Sequence[World]) -> float:
    kernel = np.exp(-0.5 * (np.arange(-93, 94) / 30) ** 2)
    simulate_drops(worlds[0], 1, 1, engine="pymunk")
    start = time.process_time()
    for world, hole in itertools.product(worlds, (1, 2, 3)):
        (x,) = simulate_drops(world, hole, 1, engine="pymunk").final_x
        weights = 1 + 950 * np.histogram(image_x(x), 522, (39, 561))[0]
        density = fftconvolve(weights / weights.sum(), kernel / kernel.sum(), "same")
        density @ np.log(density)
    return (time.process_time() - start) / (3 * len(worlds))


def simulations_in_grid(study: Dataset) -> float:
    grid = SequentialSampler.fitting.grid
    settings = list(itertools.product(*grid.values()))
    episodes, total = [study.task.episode(world) for world in study.scenes], 0
    for values in (sample := random.Random(0).sample(settings, 20)):
        agent = SequentialSampler(SequentialSampler.Params(**dict(zip(grid, values, strict=True))))
        for episode in episodes:
            play(agent, episode, 0)
            total += agent.simulations * agent.params.runs
    return total * len(settings) / len(sample)


def main() -> None:
    study = load_study("plinko2022")
    each_s, simulations = authors_simulation_s(study.scenes), simulations_in_grid(study)
    wall_s, cpu_s, peak_mb = run("fit sequential plinko2022")
    print(f"The grid on {usable_cores()} cores: {wall_s:.1f} s, in {peak_mb:.0f} MB.")
    baseline_s = each_s * simulations
    print(
        f"The authors' way: {simulations / 1e6:.0f} million simulations at {each_s * 1e3:.2f} ms "
        f"is {baseline_s / 3600:.1f} core hours, {baseline_s / cpu_s:,.0f} times the grid's CPU."
    )


if __name__ == "__main__":
    main()
