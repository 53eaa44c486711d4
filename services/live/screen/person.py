"""The simulated participant: a script of keys, clicks and looks, played against the clock."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from caromlab.envs.responses.base import InputEvent
from caromlab.services.live.screen.display import Key, Pointer, Press, Typed
from caromlab.streaming.geometry import Placement

_READING_S = 0.6
TAP_S = 0.08
RESPONSE_S = 1.5
"""How long a response takes if nothing else says so."""

Act = Key | Pointer | Press | Typed
Cue = tuple[float, Act]
"""An input, and its time."""


class Behaviour(NamedTuple):
    """What a simulated person does in one trial, with times from the onset."""

    inputs: Sequence[InputEvent] = ()
    looks: Sequence[tuple[float, float, float]] = ()
    """Time, and a place in scene units."""


class Person:
    """Plays a simulated person's script.

    With `presses` off it only looks, so that a rehearsal can have real keys and a synthetic eye.
    """

    def __init__(self, presses: bool) -> None:
        self.presses = presses
        self._script: list[Cue] = []

    def look(self, place: Pointer) -> None:
        self._add(-math.inf, place)

    def read(self, key: str, t: float) -> None:
        """Read a screen that came up at `t`, then press a key."""
        self._add(t + _READING_S, Key(key, True))
        self._add(t + _READING_S + TAP_S, Key(key, False))

    def enter(self, inputs: Sequence[Press | Typed], t: float) -> None:
        """Read a question that came up at `t`, then answer it."""
        for number, event in enumerate(inputs):
            self._add(t + _READING_S + number * TAP_S, event)

    def behave(
        self,
        inputs: Sequence[Cue],
        looks: Sequence[tuple[float, float, float]],
        onset_t: float,
        placement: Placement,
    ) -> None:
        for time_s, event in inputs:
            self._add(onset_t + time_s, event)
        for time_s, x, y in looks:
            self._add(onset_t + time_s, Pointer(*placement.to_screen(float(x), float(y))))

    def rest(self) -> None:
        """Drop what is left of the script, and let go of the keys."""
        keys = {event.name for _, event in self._script if isinstance(event, Key)}
        self._script = [(-math.inf, Key(key, False)) for key in sorted(keys)]

    def due(self, t: float) -> list[Act]:
        count = bisect.bisect_right(self._script, t, key=lambda cue: cue[0])
        cues, self._script[:count] = self._script[:count], []
        return [event for _, event in cues]

    def _add(self, t: float, event: Act) -> None:
        if self.presses or isinstance(event, Pointer):
            bisect.insort(self._script, (t, event), key=lambda cue: cue[0])
