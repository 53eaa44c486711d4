"""Send a recording's messages to a hub as they fall due, from any place and at any speed."""

import math
from collections import deque

import msgspec

from caromlab.services.records.timeline import Timed, Timeline
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages import gaze, hook, questions, system, task
from caromlab.streaming.messages.base import Message

# Commands and requests are left out: played again, they would steer whoever listens.
PLAYED: tuple[type[Message], ...] = (
    *(task.Session, task.Phase, task.Scene, task.Trial, task.KeyEdge, task.KeyState, task.Flip),
    *(task.Click, task.BallSample, task.Prediction, task.Thought, hook.HookStep, questions.Answer),
    *(
        task.Viewing,
        gaze.Gaze,
        gaze.EyeEvent,
        gaze.Tracker,
        gaze.SetupResult,
        system.Note,
        task.Traits,
    ),
)
_CLOCK_FIELDS = ("t", "input_t", "earliest_t", "start_s", "end_s")
_READ_AHEAD_S = 0.1


class Player:
    """Replays a recording. `t` is its position, which moves on whenever `advance` is called."""

    def __init__(self, timeline: Timeline, bus: Bus, start_t: float) -> None:
        self._timeline, self._bus = timeline, bus
        self._standing = timeline.all_of((task.Session, gaze.Tracker, task.Scene, task.Trial))
        self.playing, self.speed = False, 1.0
        self._from = (0.0, 0.0)
        """The play time and the bus's time at which it last began to play."""
        self.seek(start_t)

    @property
    def done(self) -> bool:
        """Whether the last message has been sent."""
        return self._read_t >= self.t >= self._timeline.end_t

    def seek(self, t: float) -> None:
        self.t = min(max(t, self._timeline.start_t), self._timeline.end_t)
        self._read_t = math.nextafter(self.t, -math.inf)
        self._due = deque(self._context())
        self.play(self.playing, self.speed)

    def play(self, playing: bool, speed: float) -> None:
        self.playing, self.speed = playing, speed
        self._from = self._timeline.play_s(self.t), self._bus.now()

    def advance(self) -> None:
        """Send what is due, with its times moved onto the bus's clock."""
        self._bus.poll()
        if not self.playing:
            return
        timeline, (from_s, from_t) = self._timeline, self._from
        self.t = max(self.t, timeline.session_t(from_s + self.speed * (self._bus.now() - from_t)))
        if self._read_t < self.t:
            self._due += timeline.between(self._read_t, self.t + _READ_AHEAD_S)
            self._read_t = self.t + _READ_AHEAD_S
        while self._due and self._due[0][0] <= self.t:
            t, message = self._due.popleft()
            sent_t = from_t + (timeline.play_s(t) - from_s) / self.speed
            if not _is_end(message):
                self._bus.send(_as_replayed(message, sent_t - t))
        self.playing = not self.done

    def _context(self) -> list[Timed]:
        """List what a client needs after a jump: the session, and any running trial."""
        newest = {type(m): (t, m) for t, m in self._standing if t < self.t}
        scene, step = newest.pop(task.Scene, None), newest.pop(task.Trial, None)
        context = list(newest.values())
        if scene and (step is None or step[0] < scene[0]):
            context += [scene]
        elif scene and step and isinstance(step[1], task.Trial) and step[1].event == "onset":
            context += [scene, step]
        return context


def _is_end(message: Message) -> bool:
    """Whether a message ends the recorded session. It is not sent, since the replay stays open."""
    return isinstance(message, system.Note) and message.kind == system.END_NOTE


def _as_replayed(message: Message, shift_s: float) -> Message:
    fields = [name for name in _CLOCK_FIELDS if hasattr(message, name)]
    changes = {name: getattr(message, name) + shift_s for name in fields}
    match message:
        case gaze.Gaze():
            samples = message.array().copy()
            samples["time_s"] += shift_s
            changes["samples"] = samples.tobytes()
        case gaze.Tracker():
            changes |= {"kind": "replay", "simulated": True}
    return msgspec.structs.replace(message, **changes)
