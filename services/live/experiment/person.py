"""The simulated participant: a script of key presses and looks, played against the clock."""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from caromlab.services.live.experiment.display import Key, Pointer
from caromlab.streaming.geometry import Placement

_READING_S = 0.6
_TAP_S = 0.08


class Behaviour(NamedTuple):
    """What a simulated person does in one trial, with times from the onset."""

    keys: Sequence[tuple[float, str, bool]] = ()
    """Time, action, and whether its key goes down."""
    looks: Sequence[tuple[float, float, float]] = ()
    """Time, and a place in scene units."""


class Person:
    """With `presses` off it only looks, for a rehearsal with real keys and a synthetic eye."""

    def __init__(self, presses: bool) -> None:
        self.presses = presses
        self._script: list[tuple[float, Key | Pointer]] = []

    def look(self, place: Pointer) -> None:
        self._add(-math.inf, place)

    def tap(self, key: str, t: float) -> None:
        self._add(t, Key(key, True))
        self._add(t + _TAP_S, Key(key, False))

    def read(self, key: str, t: float) -> None:
        """Read a screen that came up at `t`, then press a key."""
        self.tap(key, t + _READING_S)

    def behave(
        self,
        behaviour: Behaviour,
        onset_t: float,
        placement: Placement,
        key_of: Callable[[str], str],
    ) -> None:
        for time_s, action, down in behaviour.keys:
            self._add(onset_t + time_s, Key(key_of(action), down))
        for time_s, x, y in behaviour.looks:
            self._add(onset_t + time_s, Pointer(*placement.to_screen(float(x), float(y))))

    def rest(self) -> None:
        """Drop what is left of the script, and let go of the keys."""
        keys = {event.name for _, event in self._script if isinstance(event, Key)}
        self._script = [(-math.inf, Key(key, False)) for key in sorted(keys)]

    def due(self, t: float) -> list[Key | Pointer]:
        count = bisect.bisect_right(self._script, t, key=lambda cue: cue[0])
        cues, self._script[:count] = self._script[:count], []
        return [event for _, event in cues]

    def _add(self, t: float, event: Key | Pointer) -> None:
        if self.presses or isinstance(event, Pointer):
            bisect.insort(self._script, (t, event), key=lambda cue: cue[0])
