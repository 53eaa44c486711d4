"""The monitor's page for a recording. It shows any moment, and takes play and seek commands."""

import functools
import itertools
import math
import time
from collections.abc import Iterator
from typing import Annotated

import msgspec

from caromlab.services.records.assembly import assemble_trials
from caromlab.services.records.player import Player
from caromlab.services.records.timeline import Timed, Timeline
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.services.runtime.monitor.scenes import LoadedScene, load_scene
from caromlab.streaming.messages import gaze, hook, questions, system, task
from caromlab.streaming.messages.base import Message

_RARE = (
    *(task.Session, task.Phase, task.Scene, task.Trial, task.KeyEdge, task.Click, task.Traits),
    *(gaze.Tracker, gaze.SetupResult, system.Note, system.Control, questions.Answer),
)
_OF_A_TRIAL = (task.BallSample, task.Prediction, task.Thought, hook.HookStep, task.Viewing)
_FLEETING = (gaze.Gaze, task.KeyState)
_FLEETING_S = 2.5  # The page shows nothing of these that is older.
_UPDATE_S = 0.05
_SCORING_S = 0.005


class ReviewCommand(msgspec.Struct, forbid_unknown_fields=True):
    """A command from the page. Settings that it leaves out stay as they are."""

    playing: bool | None = None
    speed: Annotated[float, msgspec.Meta(ge=0.05, le=8)] | None = None
    to_s: float | None = None
    """Go to this play time."""
    by_s: float | None = None
    """Go forward by this many seconds, or back if it is negative."""


class Review:
    """A `PageFeed` that shows a player's position. With `waits`, it plays once a page is open."""

    period_s = 0.002

    def __init__(self, timeline: Timeline, player: Player, mark: system.Note, waits: bool) -> None:
        self._timeline, self._player, self._mark, self._waits = timeline, player, mark, waits
        self._rare = timeline.all_of(_RARE)
        self._scenes = [(t, m) for t, m in self._rare if isinstance(m, task.Scene)]
        self._trials = msgspec.json.encode(self._list_trials())
        self._loaded = functools.lru_cache(8)(self._load)
        self._state, self._shown_t = PageState(), math.inf
        self._whole = PageState()
        self._scoring = self._score_trials()
        self._sent = False
        for _, scene in self._scenes[:1]:
            load_scene(scene)  # The first loads the physics, during which no page would be served.

    def follow(self, watched: bool) -> None:
        if self._waits and self._sent:
            self._waits = False
            self._player.play(True, self._player.speed)
        self._player.advance()

    def parts(self) -> dict[str, bytes]:
        player, timeline = self._player, self._timeline
        if not 0 <= player.t - self._shown_t < _FLEETING_S or (
            player.t != self._shown_t and not player.playing
        ):
            self._rebuild(player.t)
        elif player.t > self._shown_t:
            self._show(timeline.between(self._shown_t, player.t, _RARE + _OF_A_TRIAL + _FLEETING))
        until = time.perf_counter() + _SCORING_S
        while time.perf_counter() < until and next(self._scoring, False):
            pass
        self._sent = True
        replay = {
            "playing": player.playing,
            "speed": player.speed,
            "at_s": timeline.play_s(player.t),
            "length_s": timeline.play_s(timeline.end_t),
        }
        return self._state.parts() | {
            "results": self._whole.parts()["results"],
            "replay": msgspec.json.encode(replay),
            "trials": self._trials,
        }

    def command(self, request: bytes) -> None:
        asked, player = msgspec.json.decode(request, type=ReviewCommand), self._player
        self._waits &= asked.playing is None
        if asked.by_s is not None:
            asked.to_s = self._timeline.play_s(player.t) + asked.by_s
        elif asked.playing and player.t >= self._timeline.end_t and asked.to_s is None:
            asked.to_s = 0.0
        if asked.to_s is not None:
            player.seek(self._timeline.session_t(asked.to_s))
        playing = player.playing if asked.playing is None else asked.playing
        player.play(playing, asked.speed or player.speed)

    def _list_trials(self) -> list[tuple[float, str]]:
        """Each trial's play time and name. The time is just after its scene, despite rounding."""
        events = [message for _, message in self._rare if isinstance(message, task.Trial)]
        records = assemble_trials([scene for _, scene in self._scenes], events, [])
        of_scene = {id(record.shown): record for record in reversed(records)}
        taken = {record.number for record in records}
        trials = []
        for t, scene in self._scenes:
            record = of_scene.get(id(scene))
            name = f"{scene.label}: {scene.name}"
            name += ", not counted" * (record is None or record.status != "finished")
            # `--trial` takes the export's number. A scene with no onset may have lost its own.
            number = record.number if record else scene.trial
            differs = scene.practice or number != (scene.position or scene.trial)
            if differs and (record or number not in taken):
                name += f" [--trial {number}]"
            trials.append((self._timeline.play_s(t) + 1e-6, name))
        return trials

    def _rebuild(self, t: float) -> None:
        """Build the page's state at time `t`.

        Of earlier trials, only the lasting messages are read.
        """
        scene_t = max((start_t for start_t, _ in self._scenes if start_t <= t), default=t)
        before_t = math.nextafter(scene_t, -math.inf)
        earlier = [
            m
            for at_t, m in self._rare
            if at_t < scene_t and not isinstance(m, task.Scene | task.Trial)
        ]
        self._state = PageState()
        self._state.update([self._mark, *earlier], before_t)
        messages = [
            *(timed for timed in self._rare if scene_t <= timed[0] <= t),
            *self._timeline.between(before_t, t, _OF_A_TRIAL),
            *self._timeline.between(t - _FLEETING_S, t, _FLEETING),
        ]
        self._show(sorted(messages, key=lambda timed: timed[0]))

    def _show(self, messages: list[Timed]) -> None:
        """Feed the messages to the page's state in short steps of time, to draw the time course."""
        for _, group in itertools.groupby(messages, lambda timed: timed[0] // _UPDATE_S):
            times_t, batch = zip(*group, strict=True)
            self._state.update(batch, times_t[-1])
        self._shown_t = self._player.t
        self._state.results.models |= self._whole.results.models
        self._state.update([], self._shown_t, self._shown_t)
        self._draw(self._state)

    def _score_trials(self) -> Iterator[bool]:
        """Work out the session's chart, a trial at each step."""
        kinds: tuple[type[Message], ...] = (*_RARE, task.Prediction)
        starts_t = [t for t, _ in self._scenes]
        for after_t, until_t in itertools.pairwise([-math.inf, *starts_t, math.inf]):
            messages = [message for _, message in self._timeline.between(after_t, until_t, kinds)]
            self._whole.update(messages, self._timeline.start_t)
            self._draw(self._whole)
            yield True

    def _draw(self, state: PageState) -> None:
        while state.unloaded:
            trial = state.unloaded.pop()
            state.show(trial, self._loaded(msgspec.msgpack.encode(trial.scene)))

    @staticmethod
    def _load(scene: bytes) -> LoadedScene:
        return load_scene(msgspec.msgpack.decode(scene, type=task.Scene))
