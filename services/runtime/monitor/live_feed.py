"""Feed the monitor's server from a running session."""

from concurrent.futures import Executor, Future, wait

import msgspec

from caromlab.services.runtime.monitor.live_trial import LiveTrial
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.services.runtime.monitor.scenes import LoadedScene, load_scene
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.system import Control

_MAX_UNLOADED = 30
_QUICK_LOAD_S = 0.02


class LiveFeed:
    """Follows a bus that subscribes to `TOPICS`, and loads scenes on the `loader`'s thread."""

    period_s = 1 / 30

    def __init__(self, bus: Bus, loader: Executor) -> None:
        self._bus, self._loader = bus, loader
        self._state, self._source = PageState(), bus.source
        self._loading: tuple[PageState, LiveTrial, Future[LoadedScene]] | None = None
        self._wanted = False

    def follow(self, watched: bool) -> None:
        messages = self._bus.poll()
        if self._bus.source != self._source:  # Another session has taken this one's address.
            self._state, self._source = PageState(), self._bus.source
        self._state.update(messages, self._bus.now(), self._bus.answered_t)
        # The first scene loads the physics. So that waits until someone looks, or until the trials
        # that wait for their result would take much memory.
        self._wanted |= watched or len(self._state.unloaded) > _MAX_UNLOADED
        if self._wanted:
            self._load_newest_scene()

    def parts(self) -> dict[str, bytes]:
        return self._state.parts()

    def command(self, request: bytes) -> None:
        asked = msgspec.json.decode(request, type=Control)
        self._bus.send(Control(command=asked.command, trial=asked.trial))

    def _load_newest_scene(self) -> None:
        if not self._loading and self._state.unloaded:
            trial = self._state.unloaded.pop()
            self._loading = self._state, trial, self._loader.submit(load_scene, trial.scene)
            wait([self._loading[2]], _QUICK_LOAD_S)  # Most often, no page sees an empty frame.
        if self._loading and self._loading[2].done():
            (state, trial, loaded), self._loading = self._loading, None
            state.show(trial, loaded.result())
