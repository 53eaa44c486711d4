"""Publish a session's gaze, keys, markers and predictions as LSL streams."""

from typing import Any

import msgspec

from caromlab.streaming.gaze.channels import OWN_SOURCE_MARK, TRACKER_TIME_LABEL
from caromlab.streaming.gaze.samples import TIME, as_table
from caromlab.streaming.gaze.source import Clock
from caromlab.streaming.lsl.library import clock_offset_s
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, SetupResult, Tracker
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import KeyEdge, Phase, Prediction, Scene, Trial

MARKERS = (Phase, Scene, Trial, EyeEvent, SetupResult, Tracker, Note)
TOPICS = (Gaze, KeyEdge, Prediction, *MARKERS)

_BUFFER_S = 30  # What a stalled consumer can fall behind. liblsl's default holds 12 times as much.
_LEFT_OUT = ("v", "source", "seq", "t", "scene", "address")
_TEXT_TYPES = {"keys": "Markers", "markers": "Markers", "predictions": "Predictions"}
_GAZE_CHANNELS = [
    {"label": TRACKER_TIME_LABEL, "type": "Timestamp", "unit": "seconds"},
    *(
        {"label": f"{eye}_{name}", "eye": eye, "type": kind, "unit": unit}
        for eye in ("left", "right")
        for name, kind, unit in (
            ("x_px", "ScreenX", "pixels"),
            ("y_px", "ScreenY", "pixels"),
            ("pupil", "Size", "arbitrary"),
        )
    ),
]


class Outlets:
    """The session's LSL outlets. Each sample is stamped with its own time, on LSL's clock."""

    def __init__(self, pylsl: Any, name: str, clock: Clock, only_gaze: bool = False) -> None:
        self._pylsl, self._name, self._clock = pylsl, name, clock
        self.streams = {
            part: self._open(part, kind, 0.0, pylsl.cf_string, [{"label": part}], {})
            for part, kind in _TEXT_TYPES.items()
            if not only_gaze
        }

    def open_gaze(self, tracker: Tracker) -> None:
        """Open the gaze stream at the tracker's rate. Later calls do nothing."""
        if "gaze" in self.streams:
            return
        about = {
            # Without this, pyxdf spreads the samples evenly over each pause.
            "synchronization": {"can_drop_samples": "true"},
            "acquisition": {"model": tracker.kind, "simulated": str(tracker.simulated).lower()},
            "display": dict(
                zip(("width_px", "height_px"), map(str, tracker.screen_px), strict=True)
            ),
        }
        numbers = self._pylsl.cf_double64
        self.streams["gaze"] = self._open(
            "gaze", "Gaze", tracker.rate_hz, numbers, _GAZE_CHANNELS, about
        )

    def without_consumer(self) -> list[str]:
        return [
            f"{self._name}-{p}" for p, outlet in self.streams.items() if not outlet.have_consumers()
        ]

    def has_consumers(self) -> bool:
        return len(self.without_consumer()) < len(self.streams)

    def hidden_or_doubled(self) -> str:
        """Look for the outlets as a consumer would, and say what is wrong."""
        seen = [found.name() for found in self._pylsl.resolve_streams(1.0)]
        for name in (f"{self._name}-{part}" for part in self.streams):
            if name not in seen:
                return f"{name} cannot be found even from this machine; check the firewall"
            if seen.count(name) > 1:
                return (
                    f"another program also sends {name}; give this rig its own `name` under [lsl]"
                )
        return ""

    def push(self, messages: list[Message]) -> None:
        offset_s = clock_offset_s(self._pylsl, self._clock)
        for message in messages:
            if isinstance(message, Tracker):
                self.open_gaze(message)
            if not isinstance(message, Gaze):
                part, text = _as_text(message)
                self.streams[part].push_sample([text], message.t - offset_s)
            elif "gaze" in self.streams and message.samples:
                table = as_table(message.array())
                self.streams["gaze"].push_chunk(table[:, 1:], (table[:, TIME] - offset_s).tolist())

    def _open(
        self,
        part: str,
        kind: str,
        rate_hz: float,
        value_format: int,
        channels: list[dict[str, str]],
        about: dict[str, dict[str, str]],
    ) -> Any:
        name = f"{self._name}-{part}"
        info = self._pylsl.StreamInfo(
            name, kind, len(channels), rate_hz, value_format, name + OWN_SOURCE_MARK
        )
        listed = info.desc().append_child("channels")
        nodes = [(listed.append_child("channel"), channel) for channel in channels]
        nodes += [(info.desc().append_child(title), fields) for title, fields in about.items()]
        for node, fields in nodes:
            for key, value in fields.items():
                node.append_child_value(key, value)
        # For a stream without a rate, the buffer counts hundreds of samples.
        return self._pylsl.StreamOutlet(info, max_buffered=_BUFFER_S * (1 if rate_hz else 4))


def _as_text(message: Message) -> tuple[str, str]:
    """The stream that a message goes to, and its sample."""
    if isinstance(message, KeyEdge):
        edge = "pressed" if message.down else "released"
        return "keys", f"{message.key or message.action} {edge}"
    fields = {k: v for k, v in msgspec.structs.asdict(message).items() if k not in _LEFT_OUT}
    text = msgspec.json.encode({"topic": message.topic} | fields).decode()
    return "predictions" if isinstance(message, Prediction) else "markers", text
