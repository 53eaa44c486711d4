"""A recording's messages, without those of clients that had no right to send them."""

import bisect
from collections.abc import Iterator
from typing import Any

from caromlab.services.rig.senders import EXPERIMENT, Senders, is_plan, key_sources
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Trial
from caromlab.streaming.recording import M, Recording


class Accepted:
    """Applies the rule of `Senders` to each run of an open recording, by its stored settings."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._starts_t = [run.start_s for run in recording.runs]
        self._rigs = [
            run.settings.get("rig", {}) if run.settings.get("sitting") else None
            for run in recording.runs
        ]
        self._plans = {note.source: note for note in recording.read(Note) if is_plan(note)}
        # A recording that was cut short may lack the plan. Then only the name is left to go by.
        windows = self._plans or [
            EXPERIMENT,
            *(step.source for step in recording.read(Trial) if step.sender == EXPERIMENT),
        ]
        self._senders = [
            Senders()
            if rig is None
            else Senders(windows, key_sources(rig.get("keys", {}), rig.get("lsl", {})))
            for rig in self._rigs
        ]

    def accepts(self, message: Message) -> bool:
        return self._senders[self._run_at(message.t)].accepts(message)

    def read(self, kind: type[M]) -> list[M]:
        """As `Recording.read`."""
        return list(filter(self.accepts, self._recording.read(kind)))

    def batches(self, kind: type[M], size: int) -> Iterator[list[M]]:
        """As `Recording.batches`."""
        return (list(filter(self.accepts, batch)) for batch in self._recording.batches(kind, size))

    def window_settings(self, t: float) -> dict[str, Any]:
        """The rig's `[window]` table at a time; empty if our window did not run the trials."""
        return dict((self._rigs[self._run_at(t)] or {}).get("window", {}))

    def obeyed_any_key(self, source: str) -> bool:
        """Whether a source is the window of a release that took keys from any client."""
        return source in self._plans and "key_sources" not in self._plans[source].data

    def _run_at(self, t: float) -> int:
        return max(0, bisect.bisect_right(self._starts_t, t) - 1)
