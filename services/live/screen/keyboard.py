"""Turns key presses into recorded edges, and knows which keys are down."""

import math
from collections.abc import Callable, Mapping

from caromlab.services.runtime.keys import DownKeys
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import KeyEdge, KeyState

_STATE_EVERY_S = 0.1
_SILENT_S = 3.0  # A client reports its health each second.


class Keyboard:
    """Only the keys that the experiment uses are recorded, so typing elsewhere leaves no trace."""

    def __init__(
        self, actions: Mapping[str, str], advance: str, send: Callable[[Message], None]
    ) -> None:
        self.actions, self.advance = actions, advance
        self.focus = True
        self.edges: list[KeyEdge] = []
        """The response edges since `forget`, after those of the keys that were down then."""
        self._send = send
        self._down = DownKeys()
        self._heard_t: dict[str, float] = {}
        self._state_due = -math.inf

    @property
    def held(self) -> set[str]:
        return self._down.actions

    def key_of(self, action: str) -> str:
        return next(key for key, meaning in self.actions.items() if meaning == action)

    def move(self, key: str, down: bool, t: float, earliest_t: float) -> None:
        """Record a key of our own window. A second press with no release is auto-repeat."""
        if (key in self.actions or key == self.advance) and down != (key in self._keys_of("")):
            action = self.actions.get(key, "")
            self._publish(KeyEdge(t=t, earliest_t=earliest_t, key=key, action=action, down=down))

    def take(self, edge: KeyEdge) -> None:
        """Follow an edge that is already on the bus, such as a button box's."""
        if edge.action and edge.action not in self.actions.values():
            return
        self._down.take(edge)
        if edge.action:
            self.edges.append(edge)
        self._state_due = -math.inf

    def release(self, keys: list[str], t: float) -> None:
        """Count keys as up whose release we cannot see."""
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
            self.release(self._keys_of(""), t)

    def forget(self) -> None:
        self.edges = [edge for edge in self._down.presses if edge.action]

    def report(self, t: float) -> None:
        """Send the state, if it has changed or is due."""
        if t >= self._state_due:
            self._state_due = t + _STATE_EVERY_S
            self._send(KeyState(t=t, held=sorted(self.held), focus=self.focus))

    def _keys_of(self, source: str) -> list[str]:
        """Those that are down. Our own edges have no source until they are sent."""
        return [edge.key for edge in self._down.presses if edge.source == source]

    def _publish(self, edge: KeyEdge) -> None:
        self._send(edge)
        self.take(edge)
