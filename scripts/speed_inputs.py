"""The inputs of `speed_commands.py`, in three sizes.

A recording is written as a session would write it: binocular gaze at 2000 Hz, 60 flips and ball
states a second, two models that predict at each, and a bumper trial every nine seconds.
"""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from speed_asc import LONG_FROM, write_long_file

from caromlab import save_scenes, task_names
from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.streaming.codec import encode
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, Tracker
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

RATE_HZ, TRIAL_S, SHOWN_S = 2000, 9, 7
STUDY = """version = 1
task = "bumper"
block_order = "latin-square"
blocks = [
    {{ name = "first", generate = {trials} }},
    {{ name = "second", generate = {trials} }},
]
"""


class Size(NamedTuple):
    scenes: int
    films: int
    """The number of scenes that are filmed."""
    people: int
    seconds: int
    """The length of one session, and also the total length of the `files` recordings."""
    files: int

    def in_words(self) -> str:
        return (
            f"N is {self.scenes} scenes, or {self.films} in a folder named few; {self.people} "
            f"people's responses; {self.seconds} s of a session, in one file or in {self.files}; "
            f"a study of {2 * self.block} trials"
        )

    @property
    def block(self) -> int:
        """The number of trials in each of the study's two blocks."""
        return max(2, self.scenes // 10)


SIZES = {
    "small": Size(scenes=2, films=1, people=2, seconds=18, files=2),
    "usual": Size(scenes=100, films=2, people=20, seconds=90, files=3),
    "tenfold": Size(scenes=1000, films=20, people=200, seconds=900, files=30),
}


def write_inputs(folder: Path, size: Size) -> None:
    (folder / "sessions").mkdir(parents=True)
    for task in map(get_task, task_names()):
        save_scenes(task, task.generate(size.scenes, 77), folder / task.name)
        save_scenes(task, task.generate(size.films, 77), folder / f"few-{task.name}")
    write_recording(folder / "session.sqlite", size.seconds)
    for number in range(size.files):
        write_recording(folder / "sessions" / f"p{number}.sqlite", size.seconds // size.files)
    write_responses(folder, size.people)
    real = Path(os.environ["CAROMLAB_DATA"], "gaze", LONG_FROM)
    write_long_file(real, folder / "gaze.asc", size.seconds // 9)
    (folder / "study.toml").write_text(STUDY.format(trials=size.block))


def write_responses(folder: Path, people: int) -> None:
    """Each person guesses a hole in each of the first 100 Plinko worlds."""
    scenes = sorted(file.stem for file in (folder / "plinko").iterdir())[:100]
    trials = pl.DataFrame({"participant": range(people)}).join(
        pl.DataFrame({"scene": scenes}), how="cross", maintain_order="left_right"
    )
    rng, n = np.random.default_rng(0), len(trials)
    trials = trials.with_columns(response=rng.integers(1, 4, n), rt_ms=rng.lognormal(7.5, 0.4, n))
    trials.write_csv(folder / "responses.csv")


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


def messages(participant: str, seconds: int) -> Iterator[Message]:
    task, rng = get_task("bumper"), np.random.default_rng(0)
    tables = task.generate(seconds // TRIAL_S + 1, 0)
    yield Session(t=0, participant=participant, task=task.name, screen=Screen())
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
    recorder, sent, stream = Recorder(path), Counter[str](), messages(path.stem, seconds)
    while batch := list(itertools.islice(stream, 100_000)):
        entries = []
        for m in batch:
            sent[m.topic] += 1
            m.source, m.seq = "bench#0a1b2c3d", sent[m.topic]
            entries.append(Entry(m.topic, m.source, m.seq, m.t, m.t, encode(m), None, None))
        recorder.append(entries)
    recorder.finish()
    recorder.close()
