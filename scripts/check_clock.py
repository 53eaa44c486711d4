"""Measure the error of the tracker-to-session clock against a fake EyeLink that drifts.

    python scripts/check_clock.py [--seconds 30] [--drift-ppm 50]

It runs in real time, on this machine's clock and scheduler. Each reading of the fake's clock has
0.2 ms of noise. The error is each sample's mapped time against the time at which the fake took it.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import ClockFit, Gaze
from caromlab.streaming.trackers.fake_eyelink.faults import Faults
from caromlab.streaming.trackers.fake_eyelink.settings import FakeEyeLinkSettings


def main(seconds: float, drift_ppm: float) -> None:
    tracker = FakeEyeLinkSettings(kind="fake-eyelink", faults=Faults(drift_ppm=drift_ppm))
    with tempfile.TemporaryDirectory() as folder:
        context = SourceContext(Screen(), time.perf_counter, Path(folder, "clock"))
        source, heard = tracker.open(context), []
        while source.host.elapsed_s < seconds:
            heard += source.poll()
            time.sleep(0.001)
        source.close()
    samples = np.concatenate([m.array() for m in heard if isinstance(m, Gaze)])
    error_ms = 1000 * np.abs(samples["time_s"] - source.host.true_time_s(samples["tracker_time_s"]))
    fit = [m for m in heard if isinstance(m, ClockFit)][-1]
    print(f"samples               {len(samples)} in {seconds:g} s")
    print(
        f"error                 median {np.median(error_ms):.3f} ms, worst {error_ms.max():.3f} ms"
    )
    print(f"drift                 {drift_ppm:g} ppm, fitted as {fit.drift_ppm:.1f}")
    print(f"with one fixed offset {abs(drift_ppm) * seconds / 1000:.3f} ms by the end, computed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--drift-ppm", type=float, default=50)
    main(**vars(parser.parse_args()))
