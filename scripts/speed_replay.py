"""Replay one trial of a published person at 120 Hz, and time the live models. It takes about 35 s.

An age runs from a prediction's newest input, a frame or a gaze sample, until a subscriber has
decoded the prediction. The baseline is the age of the `ball` message itself. Ages need an idle
computer, but the CPU times hold on a busy one too. It needs the data of collision2017.
"""

import argparse
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil

from caromlab.agents.gaze_model.interpret import interpret_gaze
from caromlab.agents.gaze_model.samples import frame_at
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats
from caromlab.envs.collision import observe
from caromlab.services.live.model import warm_up
from caromlab.services.live.published.person import PublishedTrial, published_trials
from caromlab.services.live.published.study import REFRESH_HZ, person_demo
from caromlab.services.live.session import Live, run_tryout
from caromlab.services.records.loading import load_recording
from caromlab.services.rig.settings import Rig
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.task import BallSample, Phase, Prediction

VIEWED_S = 20
FRAME_MS = 1000 / REFRESH_HZ


class Listener:
    """Notes ages during the viewings, and the CPU time that the session's processes take."""

    def __init__(self) -> None:
        self.ages_s: dict[str, list[float]] = defaultdict(list)
        self.cpu_s: dict[str, float] = defaultdict(float)

    def start(self, live: Live) -> None:
        bus = Bus(live.supervisor.address, "bench", [BallSample, Phase, Prediction])
        pids = live.supervisor.pids()
        threading.Thread(target=self._listen, args=(bus, pids), daemon=True).start()

    def _listen(self, bus: Bus, pids: dict[str, int]) -> None:
        phase = ""
        while phase != "response":
            for message in bus.poll(1):
                if isinstance(message, Phase):
                    self._count_cpu(pids, (phase == "stimulus") - (message.name == "stimulus"))
                    phase = message.name
                elif isinstance(message, BallSample):
                    self.ages_s["ball"].append(bus.now() - message.t)
                elif isinstance(message, Prediction) and phase == "stimulus":
                    self.ages_s[message.model].append(bus.now() - message.input_t)
        bus.close()

    def _count_cpu(self, pids: dict[str, int], sign: int) -> None:
        for name, pid in pids.items():
            self.cpu_s[name] += sign * sum(psutil.Process(pid).cpu_times()[:2])


def largest_difference(file: Path, trial: PublishedTrial) -> float:
    """Between the recorded probabilities of the questions, and those of `interpret_gaze`."""
    live = load_recording(file).predictions.drop_nulls("gaze_time_s")
    offline = interpret_gaze(trial.scene, *trial.gaze.T)[frame_at(live["gaze_time_s"])]
    names = ["p_outcome", "p_counterfactual", "p_causal"]
    return float(np.abs((live[names] - offline[names]).to_numpy()).max())


def reader_cpu_ms(rig: Rig, trial: PublishedTrial) -> Floats:
    """The CPU time of `gaze-reader` in each frame, without a hub."""
    reader, times_s = make_agent("gaze-reader", "collision"), []
    warm_up(reader, rig, trial.condition)
    reader.reset(0)
    due = np.rint(trial.gaze[:, 0] * REFRESH_HZ)
    for frame in range(VIEWED_S * REFRESH_HZ):
        start_s = time.thread_time()
        reader.look(*trial.gaze[due == frame].T)
        reader.act(observe(trial.scene, trial.condition, frame / REFRESH_HZ))
        times_s.append(time.thread_time() - start_s)
    return 1000 * np.array(times_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--person", default="22")
    person, listener = parser.parse_args().person, Listener()
    rig, study = person_demo("collision", person, trials=1, tell=parser.error)
    trial = next(it for it in published_trials("collision2017", person) if not it.practice)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "replay.sqlite")
        run_tryout(rig, study, file, simulated=True, headless=True, on_ready=listener.start)
        print(f"live against offline: at most {largest_difference(file, trial):.0e} apart")
    baseline_ms = 1000 * np.percentile(listener.ages_s["ball"], 99)
    for name, ages_s in listener.ages_s.items():
        median_ms, p99_ms = 1000 * np.percentile(ages_s, [50, 99])
        print(
            f"{name}: {len(ages_s) / VIEWED_S:.0f} Hz; age median {median_ms:.2f} ms, p99"
            f" {p99_ms:.2f} ms = {p99_ms / FRAME_MS:.2f} frames = {p99_ms / baseline_ms:.1f} x ball"
        )
    for name, cpu_s in listener.cpu_s.items():
        print(f"CPU of {name}: {cpu_s / VIEWED_S:.0%} of a core")
    median_ms, p99_ms = np.percentile(reader_cpu_ms(rig, trial), [50, 99])
    print(f"CPU of gaze-reader in a frame: median {median_ms:.2f} ms, p99 {p99_ms:.2f} ms")


if __name__ == "__main__":
    main()
