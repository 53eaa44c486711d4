"""Judge a calibration or a drift check by the messages that the tracker wrote about it."""

import re
from collections.abc import Container, Iterable

from caromlab.streaming.messages.gaze import Eye, SetupResult
from caromlab.streaming.trackers.eyelink.link import LinkSettings

_VALIDATION = re.compile(r"\b(LEFT|RIGHT)\b.*ERROR\s+(\d+\.?\d*) avg\.\s+(\d+\.?\d*) max")
_DRIFT = re.compile(r"DRIFTCORRECT.*\b(LEFT|RIGHT)\b.*OFFSET\s+(\d+\.?\d*) deg")


def judge_calibration(texts: Iterable[str], eye: Eye, gate: LinkSettings) -> SetupResult:
    """Each tracked eye needs a validation since the last calibration. The newest one counts."""
    errors_deg: dict[str, tuple[float, float]] = {}
    for text in texts:
        if "!CAL CALIBRATION" in text:
            errors_deg.clear()
        elif found := _VALIDATION.search(text):
            errors_deg[found[1].lower()] = float(found[2]), float(found[3])
    if lacking := _lacking(errors_deg, eye):
        text = f"the tracker reported no validation of the {lacking} eye"
        return SetupResult(action="calibrate", ok=False, text=text)
    mean_deg, max_deg = map(max, zip(*(errors_deg[name] for name in _names(eye)), strict=True))
    return SetupResult(
        action="calibrate",
        ok=mean_deg <= gate.max_mean_error_deg and max_deg <= gate.max_error_deg,
        text=f"validation error {mean_deg:.2f} deg on average and {max_deg:.2f} deg at worst;"
        f" the rig allows {gate.max_mean_error_deg:g} and {gate.max_error_deg:g}",
        mean_error_deg=mean_deg,
        max_error_deg=max_deg,
    )


def judge_drift(texts: Iterable[str], eye: Eye, gate: LinkSettings) -> SetupResult:
    """Each tracked eye needs an offset, since the operator can accept any. The worse counts."""
    offsets_deg = {
        found[1].lower(): float(found[2]) for found in map(_DRIFT.search, texts) if found
    }
    if lacking := _lacking(offsets_deg, eye):
        text = f"the tracker reported no drift offset of the {lacking} eye"
        return SetupResult(action="drift_check", ok=False, text=text)
    offset_deg = max(offsets_deg[name] for name in _names(eye))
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
