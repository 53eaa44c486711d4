"""How soon `demo` predicts, and how old a prediction is when a subscriber gets it.

Start-up runs from launching the command to the first prediction in its recording. Ages run from
before a ball is sent to after its prediction is decoded, in one outside process, while 1000 Hz
gaze, the recorder and the monitor run. `--cold` also starts each demo with an empty numba cache.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support import virtual_screen

from caromlab.envs.bumper.table import Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.scene_files import encode_scene
from caromlab.services.live.session import serving
from caromlab.services.rig.file import make_rig
from caromlab.streaming.bus import Bus
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.task import BallSample, Prediction, Scene, Trial
from caromlab.streaming.recording import Recording

PAPER_POLL_MS = 100


def first_prediction_s(
    task: str, options: list[str], cold: bool, python: str = sys.executable
) -> float:
    """`python` is the interpreter of the installation to time."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "demo.sqlite")
        command = [python, "-m", "caromlab.services", "demo", "--task", task, *options]
        env = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        start = time.perf_counter()
        command += ["--out", str(path)]
        with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as demo:
            address = next(line for line in demo.stdout if line.startswith(b"Hub:")).split()[1]
            with Bus(address.decode(), "bench", [Prediction]) as bus:
                while not bus.poll(1):
                    pass
            demo.send_signal(signal.SIGINT)
            demo.communicate()
        with Recording(path) as recording:
            return recording.read(Prediction)[0].t - bus.clock_offset_s - start


def import_numba_s() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numba"], check=True)
    return time.perf_counter() - start


def play_table(bus: Bus, trial: int, table: Table, rate_hz: float) -> tuple[int, list[float]]:
    """Send a table's balls at a steady rate. Gives their number, and each prediction's age."""
    path, ages_s = true_trajectory(table), []
    document, placement = encode_scene(TASK, table), Placement(0, 0, 1, 1)
    bus.send(Scene(trial=trial, name=table.name, scene=document, placement=placement))
    bus.poll(0.1)
    times_s, onset_t = np.arange(0, path.duration_s, 1 / rate_hz).tolist(), bus.now()
    bus.send(Trial(t=onset_t, trial=trial, event="onset"))
    for time_s in times_s:
        x, y, vx, vy = path.at(time_s)[:4]
        bus.send(BallSample(trial=trial, time_s=time_s, x=x, y=y, vx=vx, vy=vy))
        while (left_s := onset_t + time_s + 1 / rate_hz - bus.now()) > 0:
            ages_s += [bus.now() - heard.input_t for heard in bus.poll(left_s)]
    bus.send(Trial(trial=trial, event="end"))
    return len(times_s), ages_s + [bus.now() - heard.input_t for heard in bus.poll(0.1)]


def prediction_ages(model: str, rate_hz: float, seconds: float) -> None:
    rig = make_rig("bumper", models=[{"agent": model}], tracker={"kind": "synthetic"})
    balls, ages_s = 0, []
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(rig, "bench", Path(folder, "a.sqlite")) as live,
        Bus(live.supervisor.address, "bench", [Prediction]) as bus,
    ):
        for trial, table in enumerate(TASK.generate(1000, seed=77), 1):
            sent, more_s = play_table(bus, trial, table, rate_hz)
            balls, ages_s = balls + sent, ages_s + more_s
            live.supervisor.check()
            if balls >= seconds * rate_hz:
                break
    median_ms, p99_ms = np.percentile(ages_s, [50, 99]) * 1000
    print(
        f"{model} at {rate_hz:g} Hz: {len(ages_s)} predictions for {balls} balls;"
        f" age median {median_ms:.2f} ms, p99 {p99_ms:.2f} ms"
        f" = {p99_ms * rate_hz / 1000:.2f} frames = {p99_ms / PAPER_POLL_MS:.3f} x 100 ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--window", action="store_true", help="open demo's window, on Xvfb")
    parser.add_argument("--model", default="online")
    parser.add_argument("--seconds", type=float, default=12)
    arguments = parser.parse_args()
    options = [] if arguments.window else ["--headless"]
    baseline_s = min(import_numba_s() for _ in range(2))
    print(f"python -c 'import numba': {baseline_s:.2f} s")
    with virtual_screen() if arguments.window else contextlib.nullcontext():
        for task in ("plinko", "bumper"):
            warm_s = min(first_prediction_s(task, options, cold=False) for _ in range(2))
            print(f"demo --task {task}, warm: {warm_s:.2f} s = {warm_s / baseline_s:.1f} imports")
            if arguments.cold:
                cold_s = first_prediction_s(task, options, cold=True)
                print(f"demo --task {task}, cold: {cold_s:.1f} s")
    prediction_ages(arguments.model, 120, arguments.seconds)


if __name__ == "__main__":
    main()
