"""The checks that `doctor` makes of a rig's tracker and LSL streams."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from caromlab.services.runtime.worker import EXPECTED_ERRORS
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.settings import SourceContext, TrackerSettings
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.key_inlet import KeyInlet
from caromlab.streaming.lsl.library import configure, load_pylsl
from caromlab.streaming.lsl.outlets import Outlets
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import ClockFit, Gaze, Tracker
from caromlab.streaming.messages.system import Note

LISTEN_S = 1.2
_RATE_TOLERANCE = 0.05
_OLDEST_S, _RESIDUAL_S = 0.1, 0.001


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def run_checks(name: str, checks: Iterator[Check]) -> Iterator[Check]:
    """A generator's checks, and a failed one of this name if it raises."""
    try:
        yield from checks
    except EXPECTED_ERRORS as error:
        yield Check(name, False, str(error))


def check_tracker(tracker: TrackerSettings, lsl: LslSettings, screen: Screen) -> list[Check]:
    """Record for a moment, as a session would. No file is left on this machine."""
    if not tracker.gives_gaze:
        return [Check("tracker", True, f"{tracker.kind}: no gaze will be recorded")]
    with tempfile.TemporaryDirectory() as folder:
        context = SourceContext(screen, time.perf_counter, Path(folder, "check"), lsl.network)
        return list(run_checks("tracker link", _try_source(tracker, context, lsl)))


def check_lsl(lsl: LslSettings) -> list[Check]:
    return list(run_checks("LSL", _try_lsl(lsl))) if lsl.outlets or lsl.keys_stream else []


def _try_source(
    settings: TrackerSettings, context: SourceContext, lsl: LslSettings
) -> Iterator[Check]:
    source, heard = settings.open(context), []
    try:
        until_s = time.perf_counter() + LISTEN_S
        while time.perf_counter() < until_s:
            heard += source.poll()
            time.sleep(0.001)
    finally:
        source.close()
    tracker = source.tracker
    about = [tracker.kind, tracker.detail, "not a live eye" if tracker.simulated else ""]
    complaints = [message.text for message in heard if isinstance(message, Note)]
    yield Check("tracker link", not complaints, "; ".join(complaints or filter(None, about)))
    yield from _judge_samples(tracker, settings, heard)
    if tracker.edf:
        _, path, problem = settings.fetch_file(tracker, context.recording, lambda: None, settings)
        detail = problem or f"a new file, {tracker.edf}, came back with {path.stat().st_size} bytes"
        yield Check("tracker file", not problem, detail)
    if lsl.outlets:
        outlets = Outlets(load_pylsl(lsl.network), lsl.name, time.perf_counter, only_gaze=True)
        outlets.open_gaze(tracker)
        yield Check("LSL gaze", *_judge_outlets(outlets, lsl))


def _judge_samples(tracker: Tracker, rig: TrackerSettings, heard: list[Message]) -> Iterator[Check]:
    gaze = [message for message in heard if isinstance(message, Gaze)]
    if len(gaze) < 2:
        yield Check("tracker rate", False, f"no stream of samples in {LISTEN_S:g} s")
        return
    samples = np.concatenate([message.array() for message in gaze])
    rate_hz = (len(samples) - 1) / max(np.ptp(samples["time_s"]), 1e-9)
    steady = abs(rate_hz - tracker.rate_hz) <= _RATE_TOLERANCE * tracker.rate_hz
    detail = f"{rate_hz:.0f} Hz measured, {tracker.rate_hz:g} Hz declared"
    yield Check("tracker rate", bool(steady or not tracker.rate_hz), detail)

    seen = float(np.mean(~np.isnan(mean_position(samples)[0])))
    as_asked = rig.required_eye in (None, tracker.eye)  # No one need be sitting there.
    yield Check("tracker eye", as_asked, f"{tracker.eye}, seen in {seen:.0%} of samples")

    age_s = float(np.median([message.t - message.array()["time_s"][-1] for message in gaze]))
    fits = [message for message in heard if isinstance(message, ClockFit)]
    residual_s = fits[-1].residual_s if fits else 0.0
    detail = f"samples arrive {age_s * 1000:.1f} ms after their time"
    detail += f"; the clock fit is good to {residual_s * 1000:.2f} ms" if fits else ""
    sound = -_RESIDUAL_S < age_s < _OLDEST_S and residual_s < _RESIDUAL_S
    yield Check("tracker clock", sound, detail)


def _try_lsl(lsl: LslSettings) -> Iterator[Check]:
    pylsl = load_pylsl(lsl.network)
    reach = "the network" if lsl.network else "this machine only"
    config = configure(lsl.network) or "its own configuration"
    yield Check("LSL", True, f"liblsl {pylsl.library_version() / 100:.2f} with {config}: {reach}")
    if lsl.outlets:
        yield Check(
            "LSL outlets", *_judge_outlets(Outlets(pylsl, lsl.name, time.perf_counter), lsl)
        )
    if lsl.keys_stream:
        KeyInlet(pylsl, lsl.keys_stream, time.perf_counter)
        yield Check("LSL keys", True, f"{lsl.keys_stream!r} answers")


def _judge_outlets(outlets: Outlets, lsl: LslSettings) -> tuple[bool, str]:
    deadline = time.monotonic() + min(lsl.wait_for_recorder_s, 10) + 1
    while outlets.without_consumer() and time.monotonic() < deadline:
        time.sleep(0.05)
    if problem := outlets.hidden_or_doubled():
        return False, problem
    if waiting := outlets.without_consumer():
        detail = f"found, but nothing is recording {', '.join(waiting)}"
        return not lsl.wait_for_recorder_s, detail
    return True, "found, and taken by a consumer"
