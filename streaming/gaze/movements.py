"""Classify one eye's samples as fixation, saccade or smooth pursuit.

`advance` takes one sample at a time, so the result does not depend on how samples are batched. In a
live session it runs as plain Python, so that the gaze process starts without numba. For long
arrays, numba compiles the same functions for NumPy records with the same fields. They must all stay
in this file, because numba's cache notices changes only here.

Positions and velocities are complex numbers, x + y i, in degrees.
"""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

FIXATION, SACCADE, PURSUIT, BLINK = range(4)

DELAY_S = 0.195
"""A label is final once a sample that is this much later has arrived."""
GAP_S = 0.1
"""A longer step between two samples ends every movement."""
DROPOUT_S = 0.04
"""The eye is taken to stay in place through a shorter loss. A longer one is inside a saccade."""

SPAN_S = 0.008 - 1e-5
"""Speed is measured over this time, or between neighbours if they are further apart."""
SPEED_DEG_S, NOISE_FACTOR = 21.0, 4.0
"""A sample is fast if it beats both that speed and this multiple of the recent median speed."""
NOISE_TIME_S = 0.3
NOISY_DEG_S, SMOOTHING_S_PER_DEG_S, MOST_SMOOTHING_S = 6.0, 0.0005, 0.015
"""Above that median speed, a sample can also be fast by the speed of its smoothed place."""
SMOOTHED_FACTOR = 4.5
"""The smoothed test uses this higher factor, since a second test adds false alarms."""
ACCELERATION_DEG_S2 = 100.0
"""The smooth velocity changes no faster than this, so it follows pursuit and not saccades."""
WOBBLE_DEG_S = 40.0
"""The eye wobbles as it lands. Only a higher speed than this prolongs a saccade."""
SMALLEST_DEG, SETTLE_S = 0.3, 0.02
"""A saccade covers at least that angle, and is over when the eye has been slow for this long."""

STEP_S, PAST_S = 0.02, 0.2
"""Fixation or pursuit is chosen for each step, by a line fitted from this long before it."""
STANDARD_ERRORS = 2.5
"""This many standard errors of the fitted line's speed are treated as noise."""
GLIDE_TIME_S, JUMP_TIME_S = 0.5, 1.5
"""The time constants with which smooth speed, and the angle of saccades, are remembered."""
FAST_GLIDE_DEG_S, FAST_JUMP_DEG_S = 6.0, 500.0
"""Higher speeds are remembered as these."""
STILL_DEG_S, FAR_DEG = 0.5, 1.0
"""A slower eye is fixating. One that has glided that far since it was slower is in pursuit,
and so is one that glides that far in the samples ahead."""
HYSTERESIS = 0.5
"""Pursuit goes on with this much less evidence than it takes to begin."""
SHORT_LINE_S = 0.18
"""The slope of a line of this length gets half weight, since much of it is drift."""
FLOOR_DEG, FLOOR_GLIDE_DEG_S, FLOOR_JUMP_DEG_S = 0.2, 0.5, 2.0
"""What a fixating eye does anyway. Each is added to its measure before the logarithm."""


class Weights(NamedTuple):
    """The evidence for pursuit. `scripts/check_pursuit.py` fits these to hand-labelled gaze."""

    glide: float = 1.0
    """The weight of recent smooth speed, which is evidence for pursuit."""
    jump: float = 0.6
    """The weight of recent saccades, which are evidence against it. The eye drifts after each."""
    threshold: float = -0.5


@dataclass(slots=True)
class TracePoint:
    time_s: float
    place: complex
    """NaN if the eye was not seen."""
    held: complex = 0j
    """The place, kept through a dropout."""
    smoothed: complex = 0j
    movement: int = FIXATION
    """Never BLINK: the eye does one of the other three while it is not seen."""


Trace = Mapping[int, TracePoint]
"""Samples by their number. Those before `oldest_needed` may be forgotten."""


@dataclass(slots=True)
class EyeState:
    count: int = 0
    final: int = 0
    """How many samples have come, and how many of their labels are final."""

    span_first: int = 0
    """The sample from which speed is measured."""
    seen: int = 0
    seen_s: float = -math.inf
    """The last sample in which the eye was seen."""
    step_s: float = 0.0
    """The usual time between samples."""
    speeds: int = 0
    median_deg_s: float = SPEED_DEG_S / NOISE_FACTOR
    smoothed_median_deg_s: float = SPEED_DEG_S / NOISE_FACTOR
    velocity: complex = 0j
    fast_first: int = -1
    fast_last: int = -1
    fast_last_s: float = 0.0
    origin: complex = 0j
    """The run of fast samples, if there is one, and where the eye was before it."""
    in_saccade: bool = False
    jump_deg_s: float = 0.0
    """The angle that saccades have lately covered in a second."""

    landed: bool = False
    landed_s: float = 0.0
    """Whether a stretch between saccades is being labelled, and when it began."""
    fit_first: int = 0
    fit_stop: int = 0
    sum_t: float = 0.0
    sum_tt: float = 0.0
    sum_z: complex = 0j
    sum_tz: complex = 0j
    sum_zz: float = 0.0
    n: int = 0
    """The samples that the line is fitted to, and the sums of their times t and places z."""
    glide_deg_s: float = 0.0
    glided: complex = 0j
    pursuing: bool = False


def advance(eye: EyeState, trace: Trace, weights: Weights) -> None:
    """Take in the next sample of the trace, and make final the labels that are due."""
    sample, last = trace[eye.count], trace[max(0, eye.count - 1)]
    sample.time_s = max(sample.time_s, last.time_s)  # A new fit of a clock can step back a little.
    if sample.time_s - last.time_s > GAP_S:
        finish(eye, trace, weights)
    while eye.final < eye.count and trace[eye.final].time_s < sample.time_s - DELAY_S:
        _label_step(eye, trace, weights)
    _smooth(eye, sample, last)
    eye.count += 1
    _follow_speed(eye, trace)
    while eye.in_saccade and eye.final <= eye.fast_last:  # Nothing later can change these.
        _label_step(eye, trace, weights)


def finish(eye: EyeState, trace: Trace, weights: Weights) -> None:
    """Make every label final."""
    while eye.final < eye.count:
        _label_step(eye, trace, weights)
    eye.span_first, eye.fast_first, eye.seen_s = eye.count, -1, -math.inf
    eye.in_saccade = eye.landed = False


def follow_all(eye: EyeState, trace: Trace, weights: Weights) -> None:
    for _ in range(len(trace)):
        advance(eye, trace, weights)
    finish(eye, trace, weights)


def oldest_needed(eye: EyeState) -> int:
    return min(eye.span_first, eye.fit_first if eye.landed else eye.final, eye.final - 1)


# Saccades


def _smooth(eye: EyeState, sample: TracePoint, last: TracePoint) -> None:
    sample.held = sample.smoothed = sample.place
    recent = sample.time_s - eye.seen_s < DROPOUT_S + eye.step_s
    if not cmath.isnan(sample.place):
        eye.seen, eye.seen_s = eye.count, sample.time_s
        time_s = min(MOST_SMOOTHING_S, SMOOTHING_S_PER_DEG_S * (eye.median_deg_s - NOISY_DEG_S))
        if recent and time_s > 0:
            kept = time_s / (time_s + sample.time_s - last.time_s)
            sample.smoothed += kept * (last.smoothed - sample.place)
    elif recent:
        sample.held, sample.smoothed = last.held, last.smoothed


def _follow_speed(eye: EyeState, trace: Trace) -> None:
    """Judge the sample in the middle of the newest span."""
    newest = eye.count - 1
    end = trace[newest]
    while eye.span_first + 1 < newest and end.time_s - trace[eye.span_first + 1].time_s > SPAN_S:
        eye.span_first += 1
    start, middle = trace[eye.span_first], (eye.span_first + eye.count) // 2
    if cmath.isnan(end.held + start.held):
        _mark_saccade(eye, trace, min(eye.seen, middle), middle)
    elif end.time_s - start.time_s > SPAN_S and eye.seen == newest:
        _judge(eye, trace, middle, _is_fast(eye, start, end, newest - eye.span_first))


def _is_fast(eye: EyeState, start: TracePoint, end: TracePoint, steps: int) -> bool:
    """Return whether the eye is fast between two samples, and update its running medians.

    The speed must be high both in itself and relative to the smooth velocity. So neither fast
    pursuit nor its sudden end counts as a saccade.
    """
    span_s = max(end.time_s - start.time_s, eye.step_s)  # A late stamp makes a short step.
    raw, smoothed = (end.held - start.held) / span_s, (end.smoothed - start.smoothed) / span_s
    beyond, smoothed_beyond = abs(raw - eye.velocity), abs(smoothed - eye.velocity)
    least_deg_s = WOBBLE_DEG_S if eye.in_saccade else SPEED_DEG_S
    limit_deg_s = max(least_deg_s, NOISE_FACTOR * eye.median_deg_s)
    smoothed_limit_deg_s = max(least_deg_s, SMOOTHED_FACTOR * eye.smoothed_median_deg_s)
    speed_deg_s = min(abs(raw), beyond)
    fast = speed_deg_s > limit_deg_s or min(abs(smoothed), smoothed_beyond) > smoothed_limit_deg_s

    step_s = (end.time_s - start.time_s) / steps
    eye.step_s += (step_s - eye.step_s) * 0.1
    most_deg_s = ACCELERATION_DEG_S2 * step_s
    eye.velocity += (raw - eye.velocity) * (most_deg_s / max(beyond, most_deg_s))
    eye.speeds += 1
    factor = 1 + max(step_s / NOISE_TIME_S, 2 / (eye.speeds + 1))
    eye.median_deg_s = _toward(eye.median_deg_s, beyond, factor)
    eye.smoothed_median_deg_s = _toward(eye.smoothed_median_deg_s, smoothed_beyond, factor)
    jump_deg_s = min(speed_deg_s, FAST_JUMP_DEG_S) if fast else 0.0
    eye.jump_deg_s += (jump_deg_s - eye.jump_deg_s) * step_s / JUMP_TIME_S
    return fast


def _toward(median_deg_s: float, speed_deg_s: float, factor: float) -> float:
    """Update a running median by one step of a fixed ratio, which outliers hardly affect."""
    return median_deg_s * factor if speed_deg_s > median_deg_s else max(1.0, median_deg_s / factor)


def _judge(eye: EyeState, trace: Trace, index: int, fast: bool) -> None:
    if fast:
        if eye.fast_first < 0:
            eye.fast_first, eye.origin = index, trace[index - 1].held
        if eye.in_saccade or abs(trace[index].held - eye.origin) >= SMALLEST_DEG:
            _mark_saccade(eye, trace, index, index)
    elif not eye.in_saccade or trace[index].time_s - eye.fast_last_s >= SETTLE_S:
        eye.in_saccade, eye.fast_first = False, -1


def _mark_saccade(eye: EyeState, trace: Trace, first: int, last: int) -> None:
    """Label these samples as a saccade, with the run of fast samples that led to them."""
    eye.fast_first = first if eye.fast_first < 0 else min(first, eye.fast_first)
    for index in range(max(eye.fast_first, eye.final), last + 1):
        trace[index].movement = SACCADE
    eye.in_saccade, eye.fast_last, eye.fast_last_s = True, last, trace[last].time_s


# Fixation or pursuit


def _label_step(eye: EyeState, trace: Trace, weights: Weights) -> None:
    """Make final the next sample of a saccade, or the next step of a stretch between two."""
    first = trace[eye.final]
    if first.movement == SACCADE:
        eye.final, eye.landed = eye.final + 1, False
        return
    if not eye.landed:
        _land(eye, first.time_s)
    _move_fit(eye, trace, max(first.time_s - PAST_S, eye.landed_s + SETTLE_S))
    ahead_s = trace[eye.fit_stop - 1].time_s - first.time_s
    if ahead_s > 2 * STEP_S or first.time_s == eye.landed_s:  # A short end is no event of its own.
        eye.pursuing = _is_pursuit(eye, weights, ahead_s)
    while eye.final < eye.fit_stop and trace[eye.final].time_s < first.time_s + STEP_S - 1e-5:
        if trace[eye.final].movement == SACCADE:
            break
        trace[eye.final].movement = PURSUIT if eye.pursuing else FIXATION
        eye.final += 1


def _land(eye: EyeState, time_s: float) -> None:
    eye.landed, eye.landed_s, eye.fit_first, eye.fit_stop = True, time_s, eye.final, eye.final
    eye.n, eye.sum_t, eye.sum_tt, eye.sum_z, eye.sum_tz, eye.sum_zz = 0, 0.0, 0.0, 0j, 0j, 0.0
    eye.glided = 0j


def _move_fit(eye: EyeState, trace: Trace, from_s: float) -> None:
    """The fit reaches the newest sample, unless a saccade begins, or may be beginning, before."""
    stop = eye.count if eye.fast_first <= eye.final else eye.fast_first
    while eye.fit_stop < stop and trace[eye.fit_stop].movement != SACCADE:
        _add_to_fit(eye, trace[eye.fit_stop], 1)
        eye.fit_stop += 1
    while eye.fit_first < eye.fit_stop and trace[eye.fit_first].time_s < from_s - 1e-5:
        _add_to_fit(eye, trace[eye.fit_first], -1)
        eye.fit_first += 1


def _add_to_fit(eye: EyeState, sample: TracePoint, sign: int) -> None:
    t, z = sample.time_s - eye.landed_s, sample.place
    if not cmath.isnan(z):
        eye.n += sign
        eye.sum_t += sign * t
        eye.sum_tt += sign * t * t
        eye.sum_z += sign * z
        eye.sum_tz += sign * t * z
        eye.sum_zz += sign * (z.real * z.real + z.imag * z.imag)


def _fitted_line(eye: EyeState) -> tuple[complex, float]:
    """Return the fitted line's velocity, shrunk for noise, and the time that it spans."""
    n = max(eye.n, 1)
    tt = eye.sum_tt - eye.sum_t * eye.sum_t / n
    if n < 3 or tt < 1e-6:
        return 0j, 0.0
    velocity = (eye.sum_tz - eye.sum_t * eye.sum_z / n) / tt
    explained = abs(velocity) ** 2 * tt
    unexplained = eye.sum_zz - abs(eye.sum_z) ** 2 / n - explained
    noise = STANDARD_ERRORS**2 * max(0.0, unexplained) / (n - 2)
    share = math.sqrt(1 - noise / explained) if explained > noise else 0.0
    return share * velocity, math.sqrt(12 * tt / n)


def _is_pursuit(eye: EyeState, weights: Weights, ahead_s: float) -> bool:
    velocity, span_s = _fitted_line(eye)
    speed_deg_s, step_s = abs(velocity), max(STEP_S, eye.step_s)
    trust = span_s**3 / (span_s**3 + SHORT_LINE_S**3)
    gap_deg_s = min(speed_deg_s, FAST_GLIDE_DEG_S) - eye.glide_deg_s
    eye.glide_deg_s += gap_deg_s * trust * step_s / GLIDE_TIME_S
    if speed_deg_s < STILL_DEG_S:
        eye.glided = 0j
        return False
    eye.glided += velocity * step_s
    evidence = (
        math.log(speed_deg_s * span_s + FLOOR_DEG)
        + weights.glide * math.log(eye.glide_deg_s + FLOOR_GLIDE_DEG_S)
        - weights.jump * math.log(eye.jump_deg_s + FLOOR_JUMP_DEG_S)
    )
    far = max(abs(eye.glided), speed_deg_s * ahead_s) > FAR_DEG
    return far or evidence + HYSTERESIS * eye.pursuing > weights.threshold
