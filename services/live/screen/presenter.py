"""The frame loop that every screen runs in: it paces and logs flips, and takes in all input."""

import contextlib
import functools
import math
import statistics
import time
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Literal

import msgspec

from caromlab.envs.graphics.picture import Picture
from caromlab.envs.task import get_task
from caromlab.services.live.screen.display import (
    Backdrop,
    Close,
    Display,
    Drag,
    Focus,
    Frame,
    Input,
    Key,
    Pointer,
    Press,
    place,
)
from caromlab.services.live.screen.keyboard import Keyboard
from caromlab.services.live.screen.newest import LatestInputs
from caromlab.services.live.screen.operator import Operator, StopError
from caromlab.services.live.screen.person import Person
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.services.live.setup import SessionSetup
from caromlab.services.rig.senders import Senders
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.words import Words
from caromlab.services.runtime.tracking.start import GAZE, KEY_LINK_NOTE, KEYS
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze, Look, Tracker
from caromlab.streaming.messages.system import Control, Health, Hindrance, Note
from caromlab.streaming.messages.task import Click, Flip, KeyEdge, Phase, Trial

if TYPE_CHECKING:
    from caromlab.services.live.screen.typeset import Typesetter

_POLL_S = 0.002
_SAMPLE_S = 0.001
_MOST_POLLS = 4
_DRAW_S = 0.006
"""Half a frame at 120 Hz is too short to paint and upload a large screen."""
_GAZE_SILENT_S = 1.0
"""A tracker sends samples even while it sees no eye, so a gap this long is not the person's."""


class Presenter:
    """One participant's screen, keys and mouse. Each poll asks `running` whether to go on."""

    def __init__(
        self,
        rig: Rig,
        bus: Bus,
        display: Display,
        setup: SessionSetup,
        running: Callable[[], bool],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.rig, self.bus, self.display = rig, bus, display
        self.task = get_task(rig.task)
        self.keyboard = Keyboard(setup.keys, rig.keys.advance.lower(), bus.send)
        self.words = Words(rig.task, rig.words, setup.keys, self.keyboard.advance)
        self.person = Person(presses=setup.simulated)
        self.operator = Operator(bus.send)
        self.tracker: Tracker | None = None
        self.gaze_t = math.inf
        """When gaze last arrived, or was first expected."""
        self.keys_lost, self._key_link_t = False, -math.inf
        """Whether the LSL stream of keys has broken off."""
        self.presses: list[str] = []
        """The keys that have gone down on this screen."""
        self.gestures: list[tuple[Key | Press | Drag, float, float]] = []
        """The presses and drags that surely came after the onset, with `t` and `earliest_t`."""
        self.clicks: list[Click] = []
        """The `click` messages since the onset."""
        self.setup = TrialSetup(rig.protocol.condition)
        """The setup of the trial that is being prepared or run."""
        self.newest = LatestInputs(rig.screen)
        self.label = ""
        """The name that notes give to the trial that was announced last."""
        self.trial = self.frames_shown = self.frames_dropped = 0
        """The number of the trial on screen, or 0, and the frame counts of the newest trial."""
        self.flags: set[str] = set()
        self._running, self._sleep, self._participant = running, sleep, setup.participant
        self._key_sources = rig.key_sources
        self._senders = Senders([bus.source], self._key_sources)
        self._outsiders: set[str] = set()
        self._listener: Callable[[Message], None] | None = None
        self._polled_t = self._onset_t = self._due_t = self._drawing_t = bus.now()
        self._drawings_s = deque([0.0], maxlen=15)
        """How long the last frames took to draw and flip."""
        self._fresh = True

    @functools.cached_property
    def typesetter(self) -> "Typesetter":
        """Loaded on first use, since the models' processes import this module too."""
        from caromlab.services.live.screen.typeset import Typesetter

        return Typesetter(self.rig.window.font, self.rig.screen.size_px)

    def phase(self, name: str, text: str = "") -> None:
        """Turn to another screen."""
        self.bus.send(Phase(name=name, text=text))
        self.presses.clear()
        self.resync()

    def resync(self) -> None:
        """Count dropped frames from the next flip on, since a still screen drops none."""
        self._fresh = True

    def note(
        self, kind: str, text: str, level: Literal["info", "warning", "alarm"] = "info"
    ) -> None:
        self.bus.send(Note(kind=kind, text=text, level=level))

    def seed(self, purpose: int | str) -> int:
        """Return the simulated person's seed for a trial's number, or for a named purpose."""
        return zlib.crc32(f"{self.rig.stimuli.seed} {self._participant} {purpose}".encode())

    def next_frame(self, fresh_gaze: bool = False) -> float:
        """Take in input until it is time to draw, and say when that frame will be up.

        With `fresh_gaze` and a fast tracker, drawing begins as a sample arrives.
        """
        fresh_gaze &= self.tracker is not None and self.tracker.rate_hz >= 1 / _SAMPLE_S
        self.wait_until(self._due_t - self._lead_s - _SAMPLE_S * fresh_gaze)
        if fresh_gaze:
            self._await_sample()
        self._drawing_t = self.bus.now()
        return max(self._due_t, self._drawing_t)

    def _await_sample(self) -> None:
        """Wait for new gaze, for about two samples' time at most. Other messages do not count."""
        before_t, until_t = self.gaze_t, self.bus.now() + 1.5 * _SAMPLE_S
        for _ in range(_MOST_POLLS):
            self.poll(_SAMPLE_S)
            if self.gaze_t != before_t or self.bus.now() > until_t:
                return

    @property
    def _lead_s(self) -> float:
        """How long before a frame is due its drawing starts.

        A synced flip blocks until the refresh. Any other is up at once, so it is started as much
        earlier as drawing usually takes.
        """
        half_s = 0.5 / self.display.refresh_hz
        if self.display.synced:
            return max(half_s, _DRAW_S)
        return min(half_s, statistics.median(self._drawings_s))

    def wait_until(self, t: float) -> None:
        """Take in input until this time. The last thing that it does is a poll."""
        self.poll()
        while self._polled_t < t:
            self._sleep(min(max(t - self.bus.now(), 0), _POLL_S))
            self.poll()

    def flip(self, frame: Frame) -> float:
        """Put a frame up, log the flip, and give its time."""
        self.display.flip(frame._replace(photodiode=self.trial > 0, mark=self._mark()))
        t, period_s = self.bus.now(), 1 / self.display.refresh_hz
        self._drawings_s.append(t - self._drawing_t)
        dropped = 0 if self._fresh else max(0, round((t - self._due_t) / period_s))
        on_grid = not (self.display.synced or self._fresh)
        self._due_t = (self._due_t + dropped * period_s if on_grid else t) + period_s
        self._fresh = False
        if self.trial:
            self.frames_shown += 1
            self.frames_dropped += dropped
        lit = self.trial > 0 and self.rig.window.photodiode != "none"
        self.bus.send(Flip(t=t, trial=self.trial, dropped=dropped, photodiode=lit))
        return t

    def show(self, frame: Frame) -> float:
        self.next_frame()
        return self.flip(frame)

    def hold(self, frame: Frame, seconds: float) -> None:
        until_t = self.show(frame) + seconds
        while self.next_frame() < until_t:
            self.flip(frame)

    def prompt(self, frame: Frame, keys: Collection[str]) -> str:
        """Show a frame until one of some keys is pressed. A simulated person takes the first."""
        self.person.read(next(iter(keys)), self.show(frame))
        while not (pressed := [key for key in self.presses if key in keys]):
            self.show(frame)
        return pressed[0]

    def page(self, phase: str, text: str) -> None:
        """Show some text until the participant goes on. A long text takes several pages."""
        for part in self.typesetter.pages(text):
            self.phase(phase, part)
            self.person.look(Pointer(*self.rig.screen.centre_px))
            self.prompt(Frame(part, footer=self.how_to_go_on), [self.keyboard.advance])

    @property
    def how_to_go_on(self) -> str:
        return self.words("go_on")

    def prepare(self, picture: Picture) -> Backdrop:
        """Place a scene on the screen and draw it, ready to be shown."""
        backdrop = place(picture, self.rig)
        self.display.prepare(backdrop)
        return backdrop

    def onset(self, trial: int, frame: Frame) -> float:
        """Put a trial's stimulus up at once, and give the time of that flip."""
        self.keyboard.forget()
        self.gestures, self.clicks = [], []
        self.trial, self.frames_shown, self.frames_dropped = trial, 0, 0
        self.resync()
        self._onset_t = t = self.flip(frame)
        self.bus.send(Trial(t=t, trial=trial, event="onset"))
        self.bus.send(Phase(t=t, name="stimulus"))
        if self.keyboard.held:
            self.flags.add("key_at_onset")
        return t

    def offset(self) -> None:
        """The stimulus is over."""
        self.operator.running = self.trial = 0
        self.person.rest()

    @contextlib.contextmanager
    def listening(self, listener: Callable[[Message], None]) -> Iterator[None]:
        """For a while, hand on each message that the presenter itself has no use for."""
        self._listener = listener
        try:
            yield
        finally:
            self._listener = None

    def poll(self, wait_s: float = 0.0) -> None:
        """Take in keys and messages. Raises if the operator or the supervisor breaks in."""
        real = self.display.inputs()
        t = self.bus.now()
        for event in filter(self._is_meant, real):
            self._take_input(event, t)
        for event in self.person.due(t):
            if not isinstance(event, Pointer) or self._follows_person:
                self._take_input(event, t)
        self._polled_t = t
        messages = self.bus.poll(wait_s)
        self._senders.learn(messages)  # The snapshot may hold messages from before a restart.
        self.operator.can_calibrate = self.rig.tracker.calibrates and not self._unplugged
        for message in messages:
            if not self._senders.accepts(message):
                self._report_outsider(message)
            elif message.source != self.bus.source:
                self._take_message(message, t)
        if self.keyboard.release_lost(t) and self.trial:
            self.flags.add("keys_lost")
        self.keyboard.report(t)
        self._flag_trial()
        if not self._running():
            raise StopError("interrupted")
        self.operator.report()
        self.operator.check()

    @property
    def tracker_fault(self) -> Hindrance:
        """Whether the tracker's link is down or its gaze is not arriving, as of the last poll."""
        if self._unplugged:
            return "tracker"
        return "gaze" if self._polled_t - self.gaze_t > _GAZE_SILENT_S else ""

    @property
    def needs_behaviour(self) -> bool:
        """Whether anything is done by the simulated person."""
        return self.person.presses or self._follows_person

    @property
    def _unplugged(self) -> bool:
        return self.tracker is not None and not self.tracker.connected

    @property
    def _follows_person(self) -> bool:
        return self.rig.tracker.follows_looks and not self.rig.tracker.follows_mouse

    def _is_meant(self, event: Input) -> bool:
        match event:
            case Pointer():
                return self.rig.tracker.follows_mouse
            case Key(name):
                return not (self.person.presses and name in self.keyboard.actions)
            case Focus() | Press() | Drag():
                return not self.person.presses
        return True

    def _take_input(self, event: Input, t: float) -> None:
        if self.keyboard.capture(event):
            return
        match event:
            case Key(name, down):
                self.keyboard.move(name, down, t, self._polled_t)
                if down:
                    self.presses.append(name)
                    self.operator.press(name)
                    self._gesture(event, t, self._polled_t)
            case Press() | Drag():
                self._gesture(event, t, self._polled_t)
            case Pointer(x_px, y_px):
                self.bus.send(Look(t=t, x_px=x_px, y_px=y_px))
            case Focus(held) if held != self.keyboard.focus:
                self.keyboard.set_focus(held, t)
                state = "has the keyboard again" if held else "has lost the keyboard: click on it"
                self.note("focus", f"the task window {state}", "info" if held else "alarm")
            case Close():
                raise StopError("operator")

    def _gesture(self, event: Key | Press | Drag, t: float, earliest_t: float) -> None:
        if self.trial and t > self._onset_t and not earliest_t < self._onset_t:
            self.gestures.append((event, t, earliest_t))

    def _report_outsider(self, message: Message) -> None:
        if message.sender not in self._outsiders:
            self._outsiders.add(message.sender)
            text = f"{message.topic} messages from the client {message.sender!r} are ignored"
            answers = isinstance(message, KeyEdge | Click)
            hint = "; to let it answer, name it in keys.sources" * answers
            self.note("outsider", text + hint, "alarm")

    def _take_message(self, message: Message, t: float) -> None:
        self.newest.take(message)
        if isinstance(message, Gaze):
            self.gaze_t = t
        match message:
            case Health() if message.sender in self._key_sources:
                self.keyboard.hear(message, t)
            case KeyEdge():
                self.keyboard.hear(message, t)
                self.keyboard.take(message)
                if message.down:
                    self.presses.append(message.key)
                    self._gesture(Key(message.key, True), message.t, message.earliest_t)
                if message.forced and self.trial:  # Its sender was replaced too fast for an alarm.
                    self.flags.add("keys_lost")
            case Click() if self.trial:
                self.clicks.append(message)
            case Control():
                self.operator.obey(message.command, message.trial)
            case Tracker():
                self.tracker = message
            case Note(kind=kind) if kind in ("crash", KEY_LINK_NOTE):
                self._follow_links(message)
            case _ if self._listener:
                self._listener(message)

    def _follow_links(self, note: Note) -> None:
        """Track lost links. A crash counts as one, but an old note from a snapshot does not."""
        worker = note.data.get("worker")
        if worker == GAZE and self.tracker and note.t > self.tracker.t:
            self.tracker = msgspec.structs.replace(self.tracker, connected=False)
        if (worker == KEYS or note.kind == KEY_LINK_NOTE) and note.t > self._key_link_t:
            self._key_link_t = note.t
            self.keys_lost = bool(self.rig.lsl.keys_stream) and note.level == "alarm"

    def _flag_trial(self) -> None:
        if not self.trial:
            return
        if len(self.keyboard.held) > 1:
            self.flags.add("both_keys")
        if not self.keyboard.focus:
            self.flags.add("focus_lost")
        if self.keys_lost:
            self.flags.add("keys_lost")
        if self._unplugged:
            self.flags.add("tracker_lost")

    def _mark(self) -> str:
        if self.rig.tracker.replayed and self.person.presses:
            return self.words("simulated_replay", person=self.rig.tracker.replayed)
        marks = [self.words("simulated_participant")] if self.person.presses else []
        if self.tracker and self.tracker.simulated:
            marks.append(self.words("simulated_gaze", tracker=self.tracker.kind.upper()))
        return ", ".join(marks)
