"""Measures the display's lag: flash the rig's patch, and time what a photodiode reports."""

import math
import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.services.live.screen.display import Close, Display, Frame, Key
from caromlab.services.rig.settings import Rig
from caromlab.services.runtime.tracking.checks import Check
from caromlab.streaming.lsl.inlets import Inlet
from caromlab.streaming.lsl.library import load_pylsl

BY_KEY = "key"
_WHITE_S = 0.25
"""How long a flash lasts, and so the longest lag that can be measured."""
_DARK_S = 0.35, 0.5
"""The range of the pauses between flashes. They are random, so no rhythm can pass for a signal."""
_QUIET_S, _EARLY_S = 0.1, 0.02
"""No signal may come between these two times before a flip.

A later one is allowed, since a flip can return late.
"""
_JITTER_S = 0.005
"""A steady lag differs from the median by at most one frame plus this."""
_SHARE = 0.9
"""The share of the flashes that must be seen at a steady lag."""
_POLL_S = 0.001


class PhotodiodeCheck:
    """Measures the lag. `source` is an LSL stream's name, or "key" for a box that types a key."""

    def __init__(
        self,
        rig: Rig,
        source: str,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        if rig.window.photodiode == "none":
            raise InputError('window.photodiode is "none"; name the corner for the patch')
        self._rig, self._clock, self._sleep = rig, clock, sleep
        self._inlet = None
        if source != BY_KEY:
            self._inlet = Inlet(load_pylsl(rig.lsl.network), "name", source, clock)
        self._times_s: list[float] = []
        self._samples: list[Any] = []

    def run(self, display: Display, flashes: int = 20) -> Check:
        corner = self._rig.window.photodiode.replace("-", " ")
        self._page(
            display,
            f"Fix the photodiode on the black square in the {corner} corner,\n"
            "and shield it from the room's light.\n\n"
            f"The square will flash {flashes} times. Leave the keyboard alone meanwhile.",
            "Press SPACE to start, or ESC to cancel.",
        )
        self._times_s, self._samples, flips_s = [], [], []
        for number in range(1, flashes + 1):
            frame = Frame(f"Flash {number} of {flashes}", "Press ESC to cancel.")
            self._hold(display, frame, random.uniform(*_DARK_S))
            flips_s.append(self._hold(display, frame._replace(photodiode=True), _WHITE_S))
        self._hold(display, Frame(), _WHITE_S)  # A sender may hold samples back for a while.
        check = self._judge(np.array(flips_s), 1 / display.refresh_hz)
        text = "\n".join(part[0].upper() + part[1:] for part in check.detail.split("; "))
        self._page(display, text, "Press SPACE to finish.", may_cancel=False)
        return check

    def _page(self, display: Display, text: str, footer: str, may_cancel: bool = True) -> None:
        while True:
            display.flip(Frame(text, footer))
            self._sleep(0.02)
            keys = self._poll(display, may_cancel)
            if "space" in keys or "escape" in keys:
                return

    def _hold(self, display: Display, frame: Frame, seconds: float) -> float:
        """Show a frame and return the flip's time.

        It flips only once, as a flip would block key timing.
        """
        display.flip(frame)
        flip_s = self._clock()
        while self._clock() < flip_s + seconds:
            self._poll(display)
            self._sleep(_POLL_S)
        return flip_s

    def _poll(self, display: Display, may_cancel: bool = True) -> list[str]:
        """Take in the photodiode's signal, and give the keys that were pressed."""
        inputs = [Key("escape", True) if isinstance(e, Close) else e for e in display.inputs()]
        keys = [event.name for event in inputs if isinstance(event, Key) and event.down]
        if may_cancel and "escape" in keys:
            raise InputError("it was cancelled")
        if self._inlet is None:
            self._times_s += [self._clock()] * len(keys)
        elif may_cancel:
            values, times_s, _ = self._inlet.pull()
            self._times_s += times_s.tolist()
            self._samples += list(np.array(values))
        return keys

    def _judge(self, flips_s: Floats, frame_s: float) -> Check:
        times_s = np.array(self._times_s)
        signals = [times_s]
        if self._inlet and self._samples and not self._inlet.describe().is_text:
            channels = np.array(self._samples, dtype=float).T
            rises = [_rises_s(times_s, channel, flips_s) for channel in channels]
            signals = rises + signals * (not self._inlet.info.nominal_srate())
        if not any(map(len, signals)):
            advice = "check that the photodiode is on the square, switched on and connected"
            return Check("photodiode", False, f"nothing was seen; {advice}")
        lags_s = max((_steady_lags_s(seen_s, flips_s, frame_s) for seen_s in signals), key=len)
        count = f"{len(lags_s)} of {len(flips_s)}"
        if len(lags_s) < _SHARE * len(flips_s):
            detail = f"the signal does not follow the flashes: {count} were seen at a steady lag"
            advice = "check the photodiode's place and threshold, and the sender's time stamps"
            return Check("photodiode", False, f"{detail}; {advice}")
        least, median, most = np.percentile(1000 * lags_s, [0, 50, 100])
        detail = (
            f"light follows a flip by a median of {median:.1f} ms; {count} flashes were between"
            f" {least:.1f} and {most:.1f} ms, with an SD of {1000 * lags_s.std():.1f} ms;"
            f" write under [window] in the rig: display_lag_ms = {max(median, 0):.1f}"
        )
        return Check("photodiode", True, detail)


def _rises_s(times_s: Floats, values: Floats, flips_s: Floats) -> Floats:
    """Return the times at which a channel passes halfway from dark to a flash's usual peak."""
    known = np.isfinite(values)
    times_s, values = times_s[known], values[known]
    if not len(values):
        return values
    change = values - np.median(values[np.searchsorted(times_s[1:], flips_s - _EARLY_S)])
    bounds = np.searchsorted(times_s, [flips_s, flips_s + _WHITE_S]).T
    peaks = [max(change[start:end], key=abs) for start, end in bounds if end > start]
    if not (peak := np.median(peaks) if peaks else 0):
        return np.empty(0)
    lit = change / peak > 0.5
    rises_s: Floats = times_s[1:][lit[1:] & ~lit[:-1]]
    return rises_s


def _steady_lags_s(seen_s: Floats, flips_s: Floats, frame_s: float) -> Floats:
    """The lag of the first event at each flash, if it is near that of the others."""
    seen_s = np.append(np.sort(seen_s), math.inf)
    lags_s: Floats = seen_s[np.searchsorted(seen_s, flips_s - _QUIET_S)] - flips_s
    lags_s = lags_s[(lags_s > -_EARLY_S) & (lags_s < _WHITE_S - _EARLY_S)]
    if len(lags_s):
        lags_s = lags_s[abs(lags_s - np.median(lags_s)) <= frame_s + _JITTER_S]
    return lags_s
