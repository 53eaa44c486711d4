"""Judge a calibration or a drift check by the messages that the tracker wrote about it."""

import math
import re
from collections.abc import Iterable

from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.messages.gaze import Eye, SetupResult

_VALIDATION = re.compile(r"\b(LEFT|RIGHT)\b.*ERROR\s+(\d+\.?\d*) avg\.\s+(\d+\.?\d*) max")
_DRIFT = re.compile(r"DRIFTCORRECT.*OFFSET\s+(\d+\.?\d*) deg")


def judge_calibration(texts: Iterable[str], eye: Eye, gate: TrackerSettings) -> SetupResult:
    """Each tracked eye needs a validation since the last calibration. The newest one counts."""
    errors_deg: dict[str, tuple[float, float]] = {}
    for text in texts:
        if "!CAL CALIBRATION" in text:
            errors_deg.clear()
        elif found := _VALIDATION.search(text):
            errors_deg[found[1].lower()] = float(found[2]), float(found[3])
    eyes = ["left", "right"] if eye == "both" else [eye]
    if lacking := [name for name in eyes if name not in errors_deg]:
        text = f"the tracker reported no validation of the {' or '.join(lacking)} eye"
        return SetupResult(action="calibrate", ok=False, text=text)
    mean_deg, max_deg = map(max, zip(*(errors_deg[name] for name in eyes), strict=True))
    return SetupResult(
        action="calibrate",
        ok=mean_deg <= gate.max_mean_error_deg and max_deg <= gate.max_error_deg,
        text=f"validation error {mean_deg:.2f} deg on average and {max_deg:.2f} deg at worst;"
        f" the rig allows {gate.max_mean_error_deg:g} and {gate.max_error_deg:g}",
        mean_error_deg=mean_deg,
        max_error_deg=max_deg,
    )


def judge_drift(texts: Iterable[str], gate: TrackerSettings) -> SetupResult:
    """For a check that the tracker accepted. Of its last lines, one an eye, the worse counts."""
    offsets_deg = {
        "LEFT" in text: float(found[1]) for text in texts if (found := _DRIFT.search(text))
    }
    offset_deg = max(offsets_deg.values(), default=math.nan)
    measured = f"drift of {offset_deg:.2f} deg; the rig allows {gate.max_drift_deg:g}"
    return SetupResult(
        action="drift_check",
        ok=not offset_deg > gate.max_drift_deg,
        text=measured if offsets_deg else "the tracker accepted the drift check, with no offset",
        mean_error_deg=offset_deg,
        max_error_deg=offset_deg,
    )
