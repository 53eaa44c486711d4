"""Time `caromlab export` and `verify` on a long recording of binocular gaze at 2000 Hz.

The recording is written as a session would: a gaze message each millisecond, 60 flips and ball
states a second, two models that predict at each, and a bumper trial every nine seconds. The
baseline is a loop of msgpack and the csv module over the gaze alone, timed on its first minute.
`--minutes 60` needs 3 GB of disk, and frees it at the end.
"""

import argparse
import csv
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgpack
import numpy as np

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.streaming.codec import encode
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Gaze, Tracker
from caromlab.streaming.messages.task import (
    BallSample,
    Flip,
    KeyEdge,
    Prediction,
    Scene,
    Session,
    Trial,
)
from caromlab.streaming.recorder import Entry, Recorder, create_recording
from caromlab.streaming.recording import Recording

RATE_HZ, TRIAL_S, SHOWN_S = 2000, 9, 7


def one_second(second: int, rng: np.random.Generator) -> Iterator[Message]:
    table = rng.normal(500, 100, (RATE_HZ, 8)).astype(np.float32).astype(float)
    table[:, 0] = second + np.arange(RATE_HZ) / RATE_HZ + 1e-5 * rng.random()
    table[:, 1] = 5000 + second + np.arange(RATE_HZ) / RATE_HZ
    for ms, rows in enumerate(table.reshape(1000, -1)):
        yield Gaze(t=second + ms / 1000, x_px=500.0, y_px=500.0, samples=rows.tobytes())
    for start_s, eye in itertools.product(second + np.arange(3) / 3, ("left", "right")):
        for kind in ("fixation", "saccade"):
            yield EyeEvent(t=start_s, kind=kind, eye=eye, start_s=start_s, end_s=start_s + 0.2)
    trial, within = second // TRIAL_S + 1, second % TRIAL_S
    for frame, (x, y, p) in enumerate(rng.random((60, 3)).tolist()):
        t, time_s = second + frame / 60, within + frame / 60
        yield Flip(t=t, trial=trial * (within < SHOWN_S))
        if within < SHOWN_S:
            yield BallSample(t=t, trial=trial, time_s=time_s, x=x, y=y, vx=x, vy=y)
            belief = {"none": p / 3, "red": 1 - p, "green": 2 * p / 3}
            for model in ("online", "particle"):
                yield Prediction(
                    t=t, model=model, trial=trial, input_t=t, belief=belief, time_s=time_s
                )


def messages(seconds: int) -> Iterator[Message]:
    task, rng = get_task("bumper"), np.random.default_rng(0)
    tables = task.generate(seconds // TRIAL_S + 1, 0)
    yield Session(t=0, participant="p01", task=task.name, screen=Screen())
    yield Tracker(
        t=0, kind="synthetic", simulated=True, rate_hz=RATE_HZ, eye="both", screen_px=(1920, 1080)
    )
    for second in range(seconds):
        trial, within = second // TRIAL_S + 1, second % TRIAL_S
        if within == 0:
            table, place = tables[trial - 1], Placement(160, 44, 1.6, 1.6)
            scene = encode_scene(task, table)
            yield Scene(t=second, trial=trial, name=table.name, scene=scene, placement=place)
            yield Trial(t=second, trial=trial, event="onset")
        elif within in (1, SHOWN_S + 1):
            yield KeyEdge(t=second, action="red", down=within == 1)
        elif within == SHOWN_S:
            yield Trial(t=second, trial=trial, event="end")
        yield from one_second(second, rng)


def write_recording(path: Path, seconds: int) -> None:
    create_recording(path, {})
    recorder, sent, stream = Recorder(path), Counter[str](), messages(seconds)
    while batch := list(itertools.islice(stream, 100_000)):
        entries = []
        for m in batch:
            sent[m.topic] += 1
            m.source, m.seq = "bench#0a1b2c3d", sent[m.topic]
            entries.append(Entry(m.topic, m.source, m.seq, m.t, m.t, encode(m), None, None))
        recorder.append(entries)
    recorder.finish()
    recorder.close()


def plain_loop_s(path: Path, out: Path, seconds: int) -> float:
    start, timed_s = time.perf_counter(), min(60, seconds)
    with Recording(path) as recording, out.open("w", newline="") as file:
        writer = csv.writer(file)
        for row in itertools.islice(recording.rows(["gaze"]), timed_s * 1000):
            writer.writerows(
                np.frombuffer(msgpack.unpackb(row.payload)["samples"], SAMPLE).tolist()
            )
    return (time.perf_counter() - start) * seconds / timed_s


def command_s(*arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "caromlab.services", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = round(60 * parser.parse_args().minutes)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "session.sqlite"), Path(folder, "tables")
        write_recording(path, seconds)
        baseline_s = plain_loop_s(path, Path(folder, "plain.csv"), seconds)
        size_mb = path.stat().st_size / 1e6
        print(f"{seconds / 60:g} minutes, {seconds * RATE_HZ} samples, {size_mb:.0f} MB")
        print(f"{'plain loop, gaze alone':<24}{baseline_s:6.1f} s")
        for format in ("csv", "parquet"):
            took_s = command_s("export", path, "--out", out, "--format", format)
            print(f"{'export, ' + format:<24}{took_s:6.1f} s  {baseline_s / took_s:.1f}x")
            shutil.rmtree(out)
        print(f"{'verify':<24}{command_s('verify', path):6.1f} s")


if __name__ == "__main__":
    main()
