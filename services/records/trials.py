"""One recorded trial, with its response, score and flags, and with any colour swap undone."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.labels import label_text
from caromlab.envs.responses.base import SLACK_S, InputEvent, Response, ResponseType, Value
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import Episode, Task
from caromlab.services.records.keys import SessionInput
from caromlab.services.records.stated import is_possible, stated_fields
from caromlab.services.rig.study.settings import NO_HOOK
from caromlab.services.rig.study.steps import CATCH
from caromlab.services.runtime.keys import input_events, is_cut_short, response_until
from caromlab.streaming.gaze.viewings import scene_times_s
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.task import Click, KeyEdge, Label, Scene, Trial, Viewing

Status = Literal["finished", "redone", "aborted", "unfinished"]

NOT_SHOWN = -1
"""Stands for the action at a decision that the person did not make."""

HOOK_DROPPED = "hook_dropped"

_rounded = msgspec.json.Decoder(float_hook=lambda text: round(float(text), 6) + 0.0).decode
"""Read JSON with its numbers rounded. Adding 0.0 turns -0.0 into 0.0."""


def check_trial_number(number: int, known: Collection[int]) -> None:
    """Refuse a trial number that a user gave, unless it is one of a recording's."""
    if number not in known:
        hint = f"its trials are {min(known)} to {max(known)}" if known else "it has none"
        raise InputError(f"there is no trial {number}; {hint}")


@dataclass
class TrialRecord:
    """One presentation of a scene. Its physics is loaded only when something needs it."""

    number: int
    shown: Scene
    events: dict[str, Trial]
    keys: SessionInput
    start_t: float
    """The time at which its `scene` message was sent."""
    next_t: float = math.inf
    """When the next presentation was announced."""
    shown_model: str = ""
    """The model whose belief the participant saw, if any."""
    outside: list[str] = field(default_factory=list)
    """Flags for messages that other clients sent during the trial without being allowed to."""
    session_labels: dict[str, Label] = field(default_factory=dict)
    viewings: list[Viewing] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.shown.name

    @property
    def practice(self) -> bool:
        return self.shown.practice

    @cached_property
    def labels(self) -> dict[str, Label]:
        """The labels of its scene, its session and the trial itself. Later ones take precedence."""
        return {
            **(self.scene.labels if self.task else {}),
            **self.session_labels,
            **self.shown.labels,
        }

    @property
    def catch(self) -> bool:
        return self.labels.get(CATCH) is True

    @property
    def condition(self) -> str:
        """The trial's condition.

        Showing a model's belief is added to it, so that nothing pools the two.
        """
        aid = self.shown_model and f"model-shown:{self.shown_model}"
        return "+".join(filter(None, [self.shown.condition, aid]))

    @property
    def hook(self) -> str:
        """The name of the hook that it ran under, if any."""
        return "" if (name := self.labels.get("hook", NO_HOOK)) == NO_HOOK else str(name)

    @property
    def intervention(self) -> str:
        """The trial's hook, the hook's settings and the time limit, written like a condition."""
        hook = ("hook", *sorted(name for name in self.labels if name.startswith("hook_")))
        names = [*(hook if self.hook else ()), "time_limit_s"]
        return "+".join(f"{n}:{label_text(self.labels[n])}" for n in names if n in self.labels)

    @property
    def placement(self) -> Placement | None:
        return self.shown.placement

    @property
    def status(self) -> Status:
        if "abort" in self.events:
            return "redone" if "end" in self.events else "aborted"
        return "finished" if "end" in self.events else "unfinished"

    @property
    def counted(self) -> bool:
        """Whether analyses should use it."""
        return self.is_test and self.response is not None

    @property
    def is_test(self) -> bool:
        """Whether it ran as planned, and is neither practice nor a catch trial."""
        return self.ran_as_planned and not (self.practice or self.catch)

    @property
    def ran_as_planned(self) -> bool:
        """Whether it finished with its hook working.

        After a hook is dropped, the plain scene is shown.
        """
        return self.status == "finished" and HOOK_DROPPED not in self.events["end"].flags

    @property
    def stopped(self) -> bool:
        """Whether the study itself ended it, by a time limit or a hook."""
        return "end" in self.events and is_cut_short(self.events["end"])

    @property
    def onset_t(self) -> float:
        return self.events["onset"].t

    @property
    def end_t(self) -> float:
        """The time of its end or abort.

        Without either, it lasts until the next trial is announced.
        """
        stop = self.events.get("end") or self.events.get("abort")
        return stop.t if stop else self.next_t

    def scene_times_s(self, times_t: Floats) -> Floats:
        """The scene's own time at these session times, or NaN outside its viewings."""
        return scene_times_s(times_t, self.onset_t, self.viewings)

    @property
    def cut_off(self) -> bool:
        """Whether it stopped at an unknown time.

        After a crash, `abort` is sent only at the restart.
        """
        return self.status == "unfinished" or (self.status == "aborted" and "crash" in self.flags)

    @property
    def ended_early(self) -> bool:
        """Whether its `end` came before the last of the decisions that make up its response."""
        return self.status == "finished" and 0 < len(self.series) < len(self.time_s)

    @property
    def flags(self) -> list[str]:
        flags = [flag for event in self.events.values() for flag in event.flags]
        if self.number != self.shown.trial:
            flags.append("renumbered")
        if self.ended_early:
            flags.append("ended_early")
        if self._has_unknown_input:
            flags.append("unknown_action")
        if self.keys.lost_between(self.onset_t, self.end_t):
            flags.append("keys_lost")
        flags += [*self.outside, *(f"invalid_{name}" for name in self._invalid)]
        return list(dict.fromkeys(flags if self.task else [*flags, "unreadable_scene"]))

    @property
    def task(self) -> Task[Any] | None:
        """The trial's task, or None if its scene is invalid or its task is not installed."""
        return self._decoded[0]

    @property
    def problem(self) -> str:
        """The reason why `task` is None, or else empty."""
        return self._decoded[2]

    @property
    def response_type(self) -> ResponseType:
        return self.readable_task.response

    @property
    def shown_scene(self) -> Any:
        return self._decoded[1]

    @cached_property
    def scene(self) -> Any:
        """The scene as it was before any colour swap."""
        scene = self.shown_scene
        swap = self.task and self.task.swap
        return swap.scene(scene) if swap and self.shown.swapped else scene

    @cached_property
    def scene_key(self) -> bytes:
        """A hash of the scene's name and content, since two stimulus sets may share names.

        Numbers are rounded, because one seed gives other last digits on another operating system.
        """
        content = msgspec.json.encode([self.name, self.task and self.task.to_document(self.scene)])
        return hashlib.sha256(msgspec.json.encode(_rounded(content))).digest()

    def unswapped(self, value: Any) -> Any:
        """Convert a response between the shown colours and those of the original scene."""
        swap = self.task and self.task.swap
        return swap.outcome(value) if swap and self.shown.swapped else value

    @cached_property
    def episode(self) -> Episode:
        task = self.readable_task
        return task.episode(self.scene, task.known_condition(self.condition))

    @property
    def time_s(self) -> Floats:
        """The time of each of the episode's decisions."""
        return self.episode.time_s

    @cached_property
    def actions(self) -> NDArray[Any]:
        """The person's action at each decision, or NOT_SHOWN where there was none."""
        made = self._made.actions
        return np.array(made + [NOT_SHOWN] * (len(self.time_s) - len(made)))

    @property
    def decisions(self) -> int:
        """How many of the episode's decisions the person made. They are the first ones."""
        return len(self._made.actions)

    @cached_property
    def series(self) -> list[tuple[float, Value]]:
        """The response over time, if it is of a type that can change during a trial."""
        return self.response_type.series(self._made, self.time_s) if self.task else []

    @property
    def answers(self) -> list[InputEvent]:
        """Each time that the person gave an answer or changed it."""
        if self.series or self.response is None:
            return self.response_type.answers(self._events)
        rt_s = self.rt_s if math.isfinite(self.rt_s) else self.end_t - self.onset_t
        return [InputEvent(rt_s, self.response)]

    @cached_property
    def response(self) -> Value | None:
        """The person's last action, as messages hold it.

        If `end` lacks it, the keys or clicks give it.
        """
        if self.task is None or "end" not in self.events or "outside_keys" in self.outside:
            return None
        if (given := self._given_action("response")) is not None or not self.decisions:
            return given
        response = self.response_type.encode(self._made.actions[-1])
        # The person may well have answered, in words that we do not know.
        unclear = self._has_unknown_input or "response" in self._invalid
        return None if unclear and response == self.response_type.no_input else response

    @cached_property
    def answer(self) -> Value | None:
        """The correct action, as messages hold it."""
        if (given := self._given_action("answer")) is not None or self.task is None:
            return given
        return self.response_type.encode(self.episode.answer)

    @property
    def correct(self) -> bool | None:
        if self.response is None:
            return None
        kind = self.response_type
        return kind.is_correct(kind.decode(self.response), kind.decode(self.answer))

    @property
    def rt_s(self) -> float:
        """The time from the onset to the key or click, or to the first poll with a key held."""
        if "rt_s" in self._given or self.response is None:
            return float(self._given.get("rt_s", math.nan))
        # If the experiment's own time is impossible, that of its `end` is not trusted either.
        timed = self.series or self.response_type.answers(self._events)
        return self._made.rt_s if timed or "rt_s" not in self._invalid else math.nan

    @property
    def score(self) -> float:
        """The score that the experiment stated, or else the one that the response type computes."""
        if "score" in self._given or self.response is None or not self._can_be_scored:
            return float(self._given.get("score", math.nan))
        return self.response_type.score(self._made.actions, self.response_type.decode(self.answer))

    @property
    def frames(self) -> tuple[int | None, int | None]:
        """The numbers of frames shown and dropped, if the experiment counted them."""
        if "frames" not in self._given or "dropped_frames" in self._invalid:
            return None, None
        return self._given["frames"], self._given.get("dropped_frames", 0)

    @property
    def _can_be_scored(self) -> bool:
        return self.decisions >= (1 if self.stopped else len(self.time_s))

    @property
    def readable_task(self) -> Task[Any]:
        if self.task is None:
            raise InputError(f"the scene of trial {self.number} cannot be read: {self.problem}")
        return self.task

    @cached_property
    def _messages(self) -> list[KeyEdge | Click]:
        return self.keys.between(self.events["onset"].source, self.onset_t, self.end_t + SLACK_S)

    @cached_property
    def _events(self) -> list[InputEvent]:
        events = input_events(self._messages, self.onset_t, self.response_type)
        return [event._replace(value=self.unswapped(event.value)) for event in events]

    @cached_property
    def _made(self) -> Response:
        end_s, stated = self.end_t - self.onset_t, self._given_action("response")
        if self.stopped:
            return response_until(self.response_type, self._events, self.time_s, end_s)
        return self.response_type.reconstruct(self._events, self.time_s, end_s, stated)

    @cached_property
    def _has_unknown_input(self) -> bool:
        """Whether a key or a click meant something that the task lacks."""
        if self.task is None:
            return False
        kind = self.response_type
        given = [
            message
            for message in self._messages
            if isinstance(message, Click) or (message.down and message.action != kind.no_input)
            if message.t <= self.end_t
        ]
        return len(input_events(given, self.onset_t, kind)) < len(given)

    def _given_action(self, name: str) -> Value | None:
        value: Value | None = self._given.get(name)
        if value is not None and self.task:
            value = self.unswapped(self.response_type.encode(self.response_type.decode(value)))
        return value

    @cached_property
    def _stated(self) -> dict[str, Any]:
        end = self.events.get("end")
        return stated_fields(end, "outside_keys" not in self.outside) if end else {}

    @cached_property
    def _invalid(self) -> list[str]:
        kind, length_s = self.task.response if self.task else None, self.end_t - self.onset_t
        return [k for k, value in self._stated.items() if not is_possible(k, value, kind, length_s)]

    @cached_property
    def _given(self) -> dict[str, Any]:
        """The stated values that are valid. All other values are derived from the input."""
        return {name: value for name, value in self._stated.items() if name not in self._invalid}

    @cached_property
    def _decoded(self) -> tuple[Task[Any] | None, Any, str]:
        try:
            return *decode_scene(self.shown.scene, self.name), ""
        except InputError as error:
            return None, None, str(error)
