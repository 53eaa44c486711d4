"""Read a recording without the messages that their senders were not allowed to send."""

import bisect
from collections.abc import Iterator
from typing import Any

from caromlab.services.rig.senders import EXPERIMENT, Senders, is_plan, key_sources
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Trial
from caromlab.streaming.recording import M, Recording


class Accepted:
    """A view of an open recording that gives only the messages that `Senders` accepts.

    The rule is applied to each run of the recording with the settings that this run stored.
    """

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
        """Like `Recording.read`, but give only the accepted messages."""
        return list(filter(self.accepts, self._recording.read(kind)))

    def batches(self, kind: type[M], size: int) -> Iterator[list[M]]:
        """Like `Recording.batches`, but give only the accepted messages."""
        return (list(filter(self.accepts, batch)) for batch in self._recording.batches(kind, size))

    def window_settings(self, t: float) -> dict[str, Any]:
        """Return the rig's `[window]` table at time `t`. It is empty if an outside script ran."""
        return dict((self._rigs[self._run_at(t)] or {}).get("window", {}))

    def obeyed_any_key(self, source: str) -> bool:
        """Whether `source` is the window of an old release, which took keys from any client."""
        return source in self._plans and "key_sources" not in self._plans[source].data

    def _run_at(self, t: float) -> int:
        return max(0, bisect.bisect_right(self._starts_t, t) - 1)
