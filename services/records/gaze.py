"""Read a recording's gaze samples, cut them into trials, and count those that are missing."""

import itertools
import math
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.trials import TrialRecord
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Gaze, Samples
from caromlab.streaming.recording import Recording

FEW_MESSAGES = 300
"""Batches this small are freed before the garbage collector spends time on them."""

_BATCH_BYTES = 2**22
_CLOCK_STEP_S = 0.001  # A new fit of the tracker's clock can move the next sample by a little.


class Track(NamedTuple):
    """All samples in order of time, averaged over the eyes that were seen."""

    time_s: Floats
    x_px: Floats
    y_px: Floats

    def during(self, trial: TrialRecord) -> "Track":
        start, stop = np.searchsorted(self.time_s, [trial.onset_t, trial.end_t])
        return Track(*(column[start:stop] for column in self))


class TrialGaze(NamedTuple):
    """Gaze from a trial's onset to its end, in scene units. It is NaN while no eye is seen."""

    time_s: Floats
    x: Floats
    y: Floats


class GazeCounts(msgspec.Struct):
    """How many samples were expected, received and missing in one trial."""

    trial: int
    expected: int
    received: int
    missing: int
    """Samples that were due and never arrived: the link lost them, or the source was down."""
    no_eye: int
    """Samples that arrived without a position, as in a blink."""
    blinks: int


def sample_batches(recording: Recording) -> Iterator[Samples]:
    """All samples, in bounded memory."""
    gathered = bytearray()
    for batch in recording.batches(Gaze, FEW_MESSAGES):
        gathered += b"".join([message.samples for message in batch])
        if len(gathered) >= _BATCH_BYTES:
            yield np.frombuffer(gathered, SAMPLE)
            gathered = bytearray()
    yield np.frombuffer(gathered, SAMPLE)


def samples_in_order(recording: Recording) -> Iterator[Samples]:
    """Like `sample_batches`, but sorted by time.

    The recorded order can differ, since sources may overlap and a new fit of the tracker's clock
    can step back.
    """
    with tempfile.TemporaryFile() as file:
        file.writelines(batch.data for batch in sample_batches(recording))
        file.flush()
        samples = np.memmap(file, SAMPLE, "r") if file.tell() else np.empty(0, SAMPLE)
        order, size = np.argsort(samples["time_s"], kind="stable"), _BATCH_BYTES // SAMPLE.itemsize
        for start in range(0, max(1, len(order)), size):
            yield np.asarray(samples).take(order[start : start + size])


def read_track(recording: Recording) -> Track:
    return track_of([np.stack([s["time_s"], *mean_position(s)]) for s in sample_batches(recording)])


def track_of(parts: Sequence[Floats]) -> Track:
    """Join parts of a track. Each part is an array with the rows time, x and y."""
    columns = np.concatenate([np.empty((3, 0)), *parts], axis=1)
    if not (np.diff(columns[0]) >= 0).all():
        columns = columns[:, np.argsort(columns[0], kind="stable")]
    return Track(*columns)


def trial_gaze(recording: Recording, trials: Sequence[TrialRecord]) -> list[TrialGaze]:
    """The gaze on each trial's scene, in the scene's own time, so without pauses between viewings.

    It is empty for a trial whose place on the screen is not known.
    """
    track = read_track(recording)
    return [_while_shown(track, trial) for trial in trials]


def _while_shown(track: Track, trial: TrialRecord) -> TrialGaze:
    gaze = in_scene_units(track, trial)
    if not (trial.viewings and trial.placement):
        return gaze
    time_s = trial.scene_times_s(track.during(trial).time_s)
    return TrialGaze(*(column[np.isfinite(time_s)] for column in (time_s, gaze.x, gaze.y)))


def in_scene_units(track: Track, trial: TrialRecord) -> TrialGaze:
    if trial.placement is None:
        return TrialGaze(*np.empty((3, 0)))
    time_s, x_px, y_px = track.during(trial)
    return TrialGaze(time_s - trial.onset_t, *trial.placement.to_scene(x_px, y_px))


def count_gaze(
    session: SessionRecord, track: Track, events: Sequence[EyeEvent]
) -> list[GazeCounts]:
    """Count the samples of each trial that ran to its end."""
    if not (session.trackers or len(track.time_s)):
        return []
    blinks = _merged([(e.start_s, e.end_s) for e in events if e.kind == "blink"])
    losses = sorted((e for e in events if e.kind == "lost"), key=lambda loss: loss.start_s)
    loss_starts_t = np.array([loss.start_s for loss in losses])
    loss_ends_t = np.fmax.accumulate([loss.end_s for loss in losses])
    changes_t = np.sort([tracker.t for tracker in session.trackers])
    counts = []
    for trial in session.trials:
        if "end" not in trial.events:
            continue
        time_s, x_px, _ = track.during(trial)
        near = losses[_overlapping(loss_starts_t, loss_ends_t, trial)]
        reported = sum(_samples_within(loss, trial) for loss in near)
        blink_starts_t = blinks[0, _overlapping(blinks[0], blinks[1], trial)]
        within_t = changes_t[slice(*changes_t.searchsorted([trial.onset_t, trial.end_t]))]
        in_gaps = sum(
            _samples_in_gaps(time_s, start_t, end_t, session.gaze_rate_hz(start_t))
            for start_t, end_t in itertools.pairwise([trial.onset_t, *within_t, trial.end_t])
        )
        missing = max(reported, in_gaps)
        counts.append(
            GazeCounts(
                trial=trial.number,
                expected=len(time_s) + missing,
                received=len(time_s),
                missing=missing,
                no_eye=int(np.isnan(x_px).sum()),
                blinks=int((blink_starts_t < trial.end_t).sum()),
            )
        )
    return counts


def _overlapping(starts_t: Floats, ends_t: Floats, trial: TrialRecord) -> slice:
    """Select the spans that touch a trial. Their starts and their ends must both be sorted."""
    return slice(ends_t.searchsorted(trial.onset_t), starts_t.searchsorted(trial.end_t, "right"))


def _samples_in_gaps(time_s: Floats, start_t: float, end_t: float, rate_hz: float) -> int:
    """Count the samples missing between two times.

    Jitter in the time stamps also makes gaps, so the count is limited by how far the total falls
    short.
    """
    if not rate_hz:
        return 0
    time_s, half_s = time_s[slice(*time_s.searchsorted([start_t, end_t]))], 0.5 / rate_hz
    steps_s = np.diff(time_s, prepend=start_t - half_s, append=end_t + half_s)
    gaps_s = steps_s[steps_s > 3 * half_s + _CLOCK_STEP_S]
    short = math.ceil((end_t - start_t) * rate_hz) - len(time_s)
    return max(0, min(int(np.rint(gaps_s * rate_hz - 1).sum()), short))


def _samples_within(loss: EyeEvent, trial: TrialRecord) -> int:
    overlap_s = min(loss.end_s, trial.end_t) - max(loss.start_s, trial.onset_t)
    if not overlap_s >= 0:
        return 0
    length_s = loss.end_s - loss.start_s
    return round(loss.lost_samples * overlap_s / length_s) if length_s > 0 else loss.lost_samples


def _merged(spans: list[tuple[float, float]]) -> Floats:
    """Merge overlapping spans, such as the two eyes' blinks. Return a row of starts and of ends."""
    merged: list[list[float]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return np.array(merged).reshape(-1, 2).T.copy()
