"""Compare the online detector with the events that EyeLink trackers wrote in real files.

    python scripts/check_detector.py [FILE...]

By default: the ASC and EDF files of $CAROMLAB_DATA/gaze that last over a second. Both sets of
events label each sample of each eye as fixation, saccade or blink. Pursuit counts as
fixation, as it does for an EyeLink.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.gaze_file import GazeFile
from caromlab.streaming.messages.gaze import EyeEvent, Movement

KINDS: tuple[Movement, ...] = ("fixation", "saccade", "blink")
"""A blink lies inside a saccade, and overrules it."""


class Agreement(NamedTuple):
    saccades: int
    found: float
    """The share of the tracker's saccades that one of ours overlaps."""
    confirmed: float
    """The share of ours that one of the tracker's overlaps."""
    onset_ms: float
    """The median distance between the onsets of those that overlap."""
    same_label: float
    kappa: float


def px_per_deg(gaze: GazeFile) -> float:
    """The file does not store the tracker's own scale, so assume a screen 30 degrees wide."""
    return gaze.screen_px[0] / 30


def labels(events: Sequence[EyeEvent], eye: str, time_s: Floats) -> Ints:
    label = np.full(len(time_s), -1)
    for number, kind in enumerate(KINDS):
        for event in events:
            if (event.kind, event.eye) == (kind, eye):
                start, stop = time_s.searchsorted([event.start_s - 1e-6, event.end_s + 6e-4])
                label[start:stop] = number
    return label


def agreement(gaze: GazeFile) -> Agreement:
    detector = Detector(px_per_deg(gaze), KINDS)
    ours = detector.feed(gaze.samples.tolist()) + detector.finish()
    a, b = (
        np.concatenate([labels(events, eye, gaze.samples["time_s"]) for eye in ("left", "right")])
        for events in (gaze.events, ours)
    )
    a, b = a[a >= 0], b[a >= 0]
    same, chance = np.mean(a == b), sum(np.mean(a == k) * np.mean(b == k) for k in range(3))
    (start, end, eye), (our_start, our_end, our_eye) = (
        np.array([(e.start_s, e.end_s, e.eye == "left") for e in events if e.kind == "saccade"]).T
        for events in (gaze.events, ours)
    )
    overlap = (start[:, None] <= our_end) & (our_start <= end[:, None]) & (eye[:, None] == our_eye)
    onset_ms = 1000 * np.median(np.abs(start[:, None] - our_start)[overlap])
    shares = overlap.any(axis=1).mean(), overlap.any(axis=0).mean()
    return Agreement(len(start), *shares, onset_ms, same, (same - chance) / (1 - chance))


def main(paths: list[Path]) -> None:
    print(f"{'file':28}" + "".join(f"{name:>11}" for name in Agreement._fields))
    for path in paths:
        if len((gaze := read_gaze(path)).samples) > gaze.rate_hz:
            print(f"{path.stem:28}" + "".join(f"{value:11.3g}" for value in agreement(gaze)))


if __name__ == "__main__":
    given = list(map(Path, sys.argv[1:]))
    main(given or sorted(Path(os.environ["CAROMLAB_DATA"], "gaze").glob("*.[ae][sd][cf]")))
