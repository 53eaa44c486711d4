"""Key presses from an LSL stream, such as a button box's."""

from collections.abc import Mapping
from typing import Any

from caromlab.streaming.gaze.source import Clock
from caromlab.streaming.lsl.inlets import Inlet
from caromlab.streaming.messages.task import KeyEdge

_EDGE_WORDS = {"pressed": True, "down": True, "released": False, "up": False}


class KeyInlet:
    """Takes text such as "Z pressed" and "z up", or a channel of numbers for each key.

    A key's name alone is a press and a release at once. A channel is its label's key, or else "1",
    "2" and so on, and is down while it is not 0.
    """

    def __init__(self, pylsl: Any, stream: str, clock: Clock) -> None:
        self._inlet = Inlet(pylsl, "name", stream, clock)
        _, count, channels, self._is_text = self._inlet.describe()
        labels = dict(enumerate(channel["label"].lower() for channel in channels))
        self._names = [labels.get(index) or str(index + 1) for index in range(count)]
        self._held: set[str] = set()

    @property
    def connected(self) -> bool:
        return self._inlet.connected

    def poll(self, actions: Mapping[str, str], timeout_s: float = 0.0) -> list[KeyEdge]:
        """The edges since the last call. `actions` is each response key's meaning."""
        breaks = self._inlet.breaks
        values, times_s, _ = self._inlet.pull(timeout_s)
        edges = []
        for sample, time_s in zip(values, times_s.tolist(), strict=True):
            for key, down in self._states(sample):
                if down != (key in self._held):  # Auto-repeat sends "pressed" again.
                    self._held ^= {key}
                    edges.append(KeyEdge(t=time_s, key=key, down=down, action=actions.get(key, "")))
        if self._inlet.breaks > breaks:
            lost, self._held = sorted(self._held), set()
            edges += [
                KeyEdge(key=k, down=False, action=actions.get(k, ""), forced=True) for k in lost
            ]
        return edges

    def _states(self, sample: Any) -> list[tuple[str, bool]]:
        if not self._is_text:
            return [(name, bool(abs(v) > 0)) for name, v in zip(self._names, sample, strict=True)]
        text = sample[0][:100].decode(errors="replace").strip().lower()
        key, _, edge = text.rpartition(" ")
        if key and edge in _EDGE_WORDS:
            return [(key, _EDGE_WORDS[edge])]
        return [(text, True), (text, False)] if text else []
