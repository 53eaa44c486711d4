"""Turns key presses into recorded edges, and knows which keys are down."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping

from caromlab.services.live.screen.display import Input, Key, Pointer, Typed
from caromlab.services.runtime.keys import DownKeys
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import KeyEdge, KeyState

_STATE_EVERY_S = 0.1
_SILENT_S = 3.0  # A client reports its health each second.


class Keyboard:
    """Records and tracks keys. Only the experiment's own keys are recorded, never other typing."""

    def __init__(
        self, actions: Mapping[str, str], advance: str, send: Callable[[Message], None]
    ) -> None:
        self.actions, self.advance = actions, advance
        self.focus = True
        self.edges: list[KeyEdge] = []
        """The edges of response keys since `forget`, after the presses of keys that were down then.
        """
        self.down: set[str] = set()
        """All the keys of our own window that are down. They are not recorded."""
        self._captured: list[Input | KeyEdge] | None = None
        self._typing = self._composing = False
        self._send = send
        self._down = DownKeys()
        self._heard_t: dict[str, float] = {}
        self._state_due = -math.inf

    @property
    def held(self) -> set[str]:
        return self._down.actions

    def key_of(self, action: str) -> str:
        return next(key for key, meaning in self.actions.items() if meaning == action)

    @contextlib.contextmanager
    def captured(self, typing: bool) -> Iterator[list[Input | KeyEdge]]:
        """For a while, gather all input in a list, with the edges of other sources of keys."""
        self._captured, self._typing, self._composing = [], typing, False
        try:
            yield self._captured
        finally:
            self._captured, self._typing = None, False

    def capture(self, event: Input) -> bool:
        """Follow an input, and say whether it is typing, which nothing else may see or record.

        An input method has all keys while it composes. Otherwise escape stays the operator's.
        """
        if isinstance(event, Typed):
            self._composing = event.composing and bool(event.text)
        pressed = event.name if isinstance(event, Key) and event.down else None
        if isinstance(event, Key):
            (self.down.add if event.down else self.down.discard)(event.name)
        composes = self._composing and pressed is not None
        if self._captured is not None and not (composes or isinstance(event, Pointer)):
            self._captured.append(event)
        return self._typing and (composes or pressed not in (None, "escape"))

    def move(self, key: str, down: bool, t: float, earliest_t: float) -> None:
        """Record a key of our own window. A second press with no release is auto-repeat."""
        if (key in self.actions or key == self.advance) and down != (key in self._keys_of("")):
            action = self.actions.get(key, "")
            self._publish(KeyEdge(t=t, earliest_t=earliest_t, key=key, action=action, down=down))

    def take(self, edge: KeyEdge) -> None:
        """Follow an edge that is already on the bus, such as a button box's."""
        if edge.action and edge.action not in self.actions.values():
            return
        if edge.source and self._captured is not None:
            self._captured.append(edge)
        self._down.take(edge)
        if edge.action:
            self.edges.append(edge)
        self._state_due = -math.inf

    def release(self, keys: list[str], t: float) -> None:
        """Record a forced release of keys whose real release cannot be seen."""
        for key in keys:
            action = self.actions.get(key, "")
            self._publish(KeyEdge(t=t, key=key, action=action, down=False, forced=True))

    def hear(self, message: Message, t: float) -> None:
        """Note a sign of life from a source of keys."""
        self._heard_t[message.source] = t

    def release_lost(self, t: float) -> bool:
        """Release the keys of sources that have fallen silent, and say whether there were any."""
        lost = [e for e in self._down.presses if t - self._heard_t.get(e.source, t) > _SILENT_S]
        for edge in lost:
            self._publish(KeyEdge(t=t, key=edge.key, action=edge.action, down=False, forced=True))
        return bool(lost)

    def set_focus(self, focus: bool, t: float) -> None:
        self.focus, self._state_due = focus, -math.inf
        if not focus:
            self.down.clear()
            self.release(self._keys_of(""), t)

    def forget(self) -> None:
        self.edges = [edge for edge in self._down.presses if edge.action]

    def report(self, t: float) -> None:
        """Send the state, if it has changed or is due."""
        if t >= self._state_due:
            self._state_due = t + _STATE_EVERY_S
            self._send(KeyState(t=t, held=sorted(self.held), focus=self.focus))

    def _keys_of(self, source: str) -> list[str]:
        """List a source's keys that are down. The window's own edges have an empty source."""
        return [edge.key for edge in self._down.presses if edge.source == source]

    def _publish(self, edge: KeyEdge) -> None:
        self._send(edge)
        self.take(edge)
