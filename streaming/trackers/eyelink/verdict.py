"""Judge a calibration or a drift check against the rig's limits."""

import math
import re
from collections.abc import Container, Iterable

import numpy as np

from caromlab.streaming.gaze.samples import EYE_COLUMNS, as_table
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Eye, Samples, SetupResult
from caromlab.streaming.trackers.eyelink.link import LinkSettings

_CALIBRATION = re.compile(r"!CAL CALIBRATION|calibration_result")
_FAILURE = re.compile(r"FAILED|calibration_result:\s*-?[1-9]")
_VALIDATION = re.compile(r"\b(LEFT|RIGHT)\b.*ERROR\s+(\d+\.?\d*) avg\.\s+(\d+\.?\d*) max")
_DRIFT = re.compile(r"DRIFTCORRECT.*\b(LEFT|RIGHT)\b.*OFFSET\s+(\d+\.?\d*) deg")


def judge_calibration(texts: Iterable[str], eye: Eye, gate: LinkSettings) -> SetupResult:
    """Judge the newest validation of each tracked eye since the last calibration."""
    errors_deg: dict[str, tuple[float, float]] = {}
    state = ""
    for text in texts:
        if _CALIBRATION.search(text):
            errors_deg.clear()
            state = "the calibration failed, and " if _FAILURE.search(text) else "calibrated, but "
        elif found := _VALIDATION.search(text):
            errors_deg[found[1].lower()] = float(found[2]), float(found[3])
    if lacking := _lacking(errors_deg, eye):
        text = f"{state}the tracker reported no validation of the {lacking} eye"
        return SetupResult(action="calibrate", ok=False, text=text)
    mean_deg, max_deg = map(max, zip(*(errors_deg[name] for name in _names(eye)), strict=True))
    return _gate_validation(mean_deg, max_deg, gate)


def judge_typed_errors(mean_deg: float, max_deg: float, gate: LinkSettings) -> SetupResult:
    result = _gate_validation(mean_deg, max_deg, gate)
    result.errors_from, result.text = "operator", f"typed in by the operator: {result.text}"
    return result


def _gate_validation(mean_deg: float, max_deg: float, gate: LinkSettings) -> SetupResult:
    return SetupResult(
        action="calibrate",
        ok=mean_deg <= gate.max_mean_error_deg and max_deg <= gate.max_error_deg,
        text=f"validation error {mean_deg:.2f} deg on average and {max_deg:.2f} deg at worst;"
        f" the rig allows {gate.max_mean_error_deg:g} and {gate.max_error_deg:g}",
        mean_error_deg=mean_deg,
        max_error_deg=max_deg,
    )


def judge_drift(texts: Iterable[str], eye: Eye, gate: LinkSettings) -> SetupResult:
    """Judge the worse eye's drift offset. The operator's accepting it is not enough."""
    offsets_deg = {
        found[1].lower(): float(found[2]) for found in map(_DRIFT.search, texts) if found
    }
    if lacking := _lacking(offsets_deg, eye):
        text = f"the tracker reported no drift offset of the {lacking} eye"
        return SetupResult(action="drift_check", ok=False, text=text)
    return _gate_drift(max(offsets_deg[name] for name in _names(eye)), gate)


def judge_gaze(
    samples: Samples, eye: Eye, target_px: tuple[int, int], screen: Screen, gate: LinkSettings
) -> SetupResult:
    """Judge drift by the median distance of the worse eye's gaze from the target."""
    table, offsets_deg = as_table(samples), []
    for column in EYE_COLUMNS[eye]:
        angles_deg = screen.angle_deg(table[:, column], table[:, column + 1], *np.array(target_px))
        seen_deg = angles_deg[~np.isnan(angles_deg)]
        offsets_deg.append(np.median(seen_deg) if seen_deg.size else math.nan)
    result = _gate_drift(float(np.max(offsets_deg)), gate)
    result.errors_from = "caromlab"
    if math.isnan(result.max_error_deg):
        result.text = "an eye was not seen during the drift check"
    return result


def _gate_drift(offset_deg: float, gate: LinkSettings) -> SetupResult:
    return SetupResult(
        action="drift_check",
        ok=offset_deg <= gate.max_drift_deg,
        text=f"drift of {offset_deg:.2f} deg; the rig allows {gate.max_drift_deg:g}",
        mean_error_deg=offset_deg,
        max_error_deg=offset_deg,
    )


def _names(eye: Eye) -> list[str]:
    return ["left", "right"] if eye == "both" else [eye]


def _lacking(reported: Container[str], eye: Eye) -> str:
    return " or ".join(name for name in _names(eye) if name not in reported)
