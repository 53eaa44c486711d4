"""Compare the online detector, and REMoDNaV, with gaze that people labelled by hand.

    python scripts/check_pursuit.py [FOLDER]

By default: $CAROMLAB_DATA/lund2013 (Larsson, Nyström and Stridh, 2013; Andersson, Larsson,
Holmqvist, Stridh and Nyström, 2017). Kappa is Cohen's, against the coder MN, pooled over the
samples that MN calls fixation, saccade (with its wobble) or pursuit. It needs
`pip install remodnav`.
"""

import importlib
import itertools
import logging
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io

from caromlab.envs.arrays import Floats, Ints
from caromlab.streaming.gaze.labels import find_movements, label_gaze, places
from caromlab.streaming.gaze.movements import BLINK, FIXATION, PURSUIT, SACCADE, Weights
from caromlab.streaming.geometry import Screen

SCREEN = Screen(1024, 768, 38, 30, 67)
PAD = 25
CODED = np.array([BLINK, FIXATION, SACCADE, SACCADE, PURSUIT, BLINK, BLINK])
"""Our label for each of the coders' numbers. BLINK stands for all that is not scored."""
CANDIDATES = [
    Weights(glide, jump, round(glide / 2 - 2 * jump + offset / 5, 2))
    for glide, jump, offset in itertools.product((0.6, 1.0, 1.4), (0.4, 0.6, 0.8), range(6))
]
"""The thresholds lie around the evidence that a usual eye gives with those weights."""


class Coded(NamedTuple):
    person: str
    time_s: Floats
    x_px: Floats
    y_px: Floats
    labels: Ints
    other_coder: Ints


def read_coded(path: Path) -> Coded:
    """Read one labelled file. Its time stamps are often missing, so they only give the rate."""
    rows, other = (
        scipy.io.loadmat(file)["ETdata"]["pos"][0, 0]
        for file in (path, path.with_name(path.name.replace("_MN", "_RA")))
    )
    steps_us = np.diff(rows[:, 0])
    step_s = 0.005 if np.mean(steps_us > 4000) > 0.5 else 0.002
    x_px, y_px = np.where(rows[:, 3:5].any(axis=1), rows[:, 3:5].T, np.nan)
    labels, second = CODED[rows[:, 5].astype(int)], CODED[other[:, 5].astype(int)]
    time_s = step_s * np.arange(len(rows))
    return Coded(path.name[:4], time_s, x_px, y_px, labels, np.resize(second, len(rows)))


def ours(coded: Coded, weights: Weights | None = None) -> Ints:
    place = places(*SCREEN.to_degrees(coded.x_px, coded.y_px))
    return np.where(np.isnan(place), BLINK, find_movements(coded.time_s, place, weights))


def remodnav(coded: Coded, rate_hz: float = 500) -> Ints:
    """Label a file with REMoDNaV, offline and with its defaults, at the files' stated rate."""
    logging.getLogger("remodnav").setLevel(logging.ERROR)
    classifier = importlib.import_module("remodnav").EyegazeClassifier(
        1 / SCREEN.px_per_deg, rate_hz
    )
    # SciPy's filter refuses a lost eye at either end, so the nearest place goes on beyond it.
    padded = [
        np.pad(px, PAD, constant_values=px[~np.isnan(px)][[0, -1]])
        for px in (coded.x_px, coded.y_px)
    ]
    data = np.rec.fromarrays(padded, names=["x", "y"])
    labels = np.full(len(data), BLINK)
    for event in classifier(classifier.preproc(data)):
        span = slice(round(event["start_time"] * rate_hz), round(event["end_time"] * rate_hz))
        labels[span] = {"FIXA": FIXATION, "PURS": PURSUIT}.get(event["label"], SACCADE)
    return labels[PAD:-PAD]


def confusion(recordings: Sequence[Coded], detect: Callable[[Coded], Ints]) -> Ints:
    pairs = [(4 * r.labels + detect(r))[r.labels != BLINK] for r in recordings]
    return np.bincount(np.concatenate(pairs), minlength=16).reshape(4, 4)


def kappa(counts: Any) -> Any:
    """Return Cohen's kappa of a confusion matrix, or of each matrix in a stack."""
    shares = counts / counts.sum(axis=(-1, -2), keepdims=True)
    chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    return (np.trace(shares, axis1=-2, axis2=-1) - chance) / (1 - chance)


def cross_validate(recordings: Sequence[Coded]) -> None:
    """Label each person with the weights that are best for all the others."""
    people = [list(own) for _, own in itertools.groupby(recordings, lambda r: r.person)]
    counts = np.array(
        [[confusion(own, partial(ours, weights=w)) for own in people] for w in CANDIDATES]
    )
    totals = counts.sum(axis=1)
    held_out = np.array([own[kappa(totals - own).argmax()] for own in counts.swapaxes(0, 1)])
    draws = np.random.default_rng(0).integers(len(people), size=(2000, len(people)))
    low, high = np.percentile(kappa(held_out[draws].sum(axis=1)), [2.5, 97.5])
    print(f"{kappa(held_out.sum(axis=0)):.3f}  ours, cross-validated over {len(people)} people")
    print(f"       95% interval, by resampling people: {low:.2f} to {high:.2f}")
    print(f"       best for all: {CANDIDATES[kappa(totals).argmax()]}")


def worsened(coded: Coded, rate_hz: float, noise_deg: float) -> Coded:
    """Return the gaze as a slower and noisier tracker would have recorded it."""
    step = max(1, round(1 / (rate_hz * coded.time_s[1])))
    time_s, x_px, y_px, labels, other = (column[::step] for column in coded[1:])
    noise_px = np.random.default_rng(0).normal(0, noise_deg * SCREEN.px_per_deg, (2, len(time_s)))
    return Coded(coded.person, time_s, x_px + noise_px[0], y_px + noise_px[1], labels, other)


def time_an_hour(recordings: Sequence[Coded]) -> None:
    time_s = np.arange(3_600_000) / 1000
    degrees = np.hstack([SCREEN.to_degrees(r.x_px, r.y_px) for r in recordings])
    x_deg, y_deg = (np.resize(np.repeat(axis, 2), len(time_s)) for axis in degrees)
    for call in ("first", "second"):
        started_s = time.process_time()
        label_gaze(time_s, x_deg, y_deg)
        print(f"An hour at 1000 Hz, {call} call: {time.process_time() - started_s:.1f} s of CPU")


def main(folder: Path) -> None:
    recordings = [read_coded(path) for path in sorted(folder.glob("*_MN.mat"))]
    detectors: dict[str, Callable[[Coded], Ints]] = {
        "the other coder, RA": lambda r: r.other_coder,
        "REMoDNaV": remodnav,
        f"ours, with {Weights()}": ours,
    }
    for name, detect in detectors.items():
        print(f"{kappa(confusion(recordings, detect)):.3f}  {name}", flush=True)
    for rate_hz, noise_deg in [(125, 0), (60, 0), (30, 0), (500, 0.15), (125, 0.15), (60, 0.3)]:
        worse = [worsened(recording, rate_hz, noise_deg) for recording in recordings]
        print(f"{kappa(confusion(worse, ours)):.3f}  near {rate_hz} Hz, {noise_deg} deg more noise")
    cross_validate(recordings)
    time_an_hour(recordings)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(os.environ["CAROMLAB_DATA"], "lund2013"))
