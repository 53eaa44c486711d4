"""A recording's trials, with the colour swaps undone."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import Episode, Task
from caromlab.services.records.keys import SessionKeys
from caromlab.services.runtime.keys import NO_RESPONSE, held_actions
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.task import KeyEdge, Scene, Trial

Status = Literal["finished", "redone", "aborted", "unfinished"]

NOT_SHOWN = -1
SLACK_S = 0.1
"""An outside experiment may stamp things that belong together a frame or two apart."""

_MOST_FRAMES = 2**31


@dataclass
class TrialRecord:
    """One presentation of a scene. Its physics is loaded only when something needs it."""

    number: int
    shown: Scene
    events: dict[str, Trial]
    keys: SessionKeys
    start_t: float
    """When it was announced."""
    next_t: float = math.inf
    """When the next presentation was announced."""
    shown_model: str = ""
    """The model whose belief the participant saw, if any."""
    outside: list[str] = field(default_factory=list)
    """Flags for what clients without the right to do so sent meanwhile."""

    @property
    def name(self) -> str:
        return self.shown.name

    @property
    def practice(self) -> bool:
        return self.shown.practice

    @property
    def condition(self) -> str:
        """Seeing a model's belief makes it another condition, so that nothing pools the two."""
        aid = self.shown_model and f"model-shown:{self.shown_model}"
        return "+".join(filter(None, [self.shown.condition, aid]))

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
        return self.status == "finished" and not self.practice and self.response is not None

    @property
    def onset_t(self) -> float:
        return self.events["onset"].t

    @property
    def end_t(self) -> float:
        """When it ended or was aborted. One that did neither lasts until the next."""
        stop = self.events.get("end") or self.events.get("abort")
        return stop.t if stop else self.next_t

    @property
    def cut_off(self) -> bool:
        """Whether it stopped at an unknown time. The `abort` for a crash comes at the restart."""
        return self.status == "unfinished" or (self.status == "aborted" and "crash" in self.flags)

    @property
    def flags(self) -> list[str]:
        flags = [flag for event in self.events.values() for flag in event.flags]
        if self.number != self.shown.trial:
            flags.append("renumbered")
        if self._has_unknown_press:
            flags.append("unknown_action")
        if self.keys.lost_between(self.onset_t, self.end_t):
            flags.append("keys_lost")
        flags += [*self.outside, *(f"invalid_{name}" for name in self._invalid)]
        return list(dict.fromkeys(flags if self.task else [*flags, "unreadable_scene"]))

    @property
    def task(self) -> Task[Any] | None:
        """None if what was sent as the scene is not one."""
        return self._decoded[0]

    @cached_property
    def scene(self) -> Any:
        """The scene under its name, before any swap."""
        _, scene = self._decoded
        swap = self.task and self.task.swap
        return swap.scene(scene) if swap and self.shown.swapped else scene

    def unswapped(self, action: str) -> str:
        """What an action of the participant's is, for the scene before any swap."""
        swap = self.task and self.task.swap
        return str(swap.outcome(action)) if swap and self.shown.swapped else action

    @cached_property
    def episode(self) -> Episode:
        if self.task is None:
            raise InputError(f"the scene of trial {self.number} cannot be read")
        return self.task.episode(self.scene)

    @property
    def time_s(self) -> Floats:
        """The time of each of the episode's decisions."""
        return self.episode.time_s

    @cached_property
    def actions(self) -> Ints:
        """The index of the person's action at each decision; NOT_SHOWN if there was none."""
        assert self.task is not None
        index = {name: i for i, name in enumerate(self.task.response.outcomes)}
        if not isinstance(self.task.response, HeldKeys):
            return np.array([index.get(self.response or "", NOT_SHOWN)])
        times_t = self.onset_t + self.time_s
        # A key that is let go because the trial has ended was held to its end.
        held = held_actions(self._response_edges, np.minimum(times_t, self.end_t))
        actions = [index[self.unswapped(action)] for action in held]
        return np.where(times_t <= self.end_t + SLACK_S, actions, NOT_SHOWN)

    @cached_property
    def presses(self) -> list[KeyEdge]:
        """Each time that a response key went down during the trial."""
        return [edge for edge in self._response_edges if edge.down and edge.t >= self.onset_t]

    @cached_property
    def response(self) -> str | None:
        """The hole chosen, or the key held at contact. The edges tell it if `end` does not."""
        if self.task is None or "end" not in self.events:
            return None
        if "outside_keys" in self.outside:
            return None
        if given := self._given.get("response"):
            return self.unswapped(given)
        if not isinstance(self.task.response, HeldKeys):
            return self.unswapped(self.presses[0].action) if self.presses else None
        shown = self.actions[self.actions != NOT_SHOWN]
        response = self.task.response.outcomes[shown[-1]] if len(shown) else None
        # The person may well have answered, in words that we do not know.
        unclear = self._has_unknown_press or "response" in self._invalid
        return None if unclear and response == NO_RESPONSE else response

    @property
    def answer(self) -> str | None:
        """The correct action."""
        if given := self._given.get("answer"):
            return self.unswapped(given)
        return self.task.response.outcomes[self.episode.answer] if self.task else None

    @property
    def rt_s(self) -> float:
        """To the key press, or to the first poll with a key held."""
        if "rt_s" in self._given or self.task is None or self.response is None:
            return float(self._given.get("rt_s", math.nan))
        if isinstance(self.task.response, HeldKeys):
            return float(next(iter(self.time_s[self.actions > 0]), math.nan))
        if self.presses:
            return self.presses[0].t - self.onset_t
        return math.nan if "rt_s" in self._invalid else self.end_t - self.onset_t

    @property
    def score(self) -> float:
        """As the experiment gave it, or else by the paper's rule."""
        if "score" in self._given or self.task is None or self.response is None:
            return float(self._given.get("score", math.nan))
        if not isinstance(self.task.response, HeldKeys):
            return float(self.response == self.answer)
        if NOT_SHOWN in self.actions:
            return math.nan
        assert self.task is not None
        return self.task.response.score(
            self.actions, self.task.response.outcomes.index(self.answer or "")
        )

    @property
    def frames(self) -> tuple[int | None, int | None]:
        """How many were shown and dropped, if the experiment counted them."""
        if "frames" not in self._given or "dropped_frames" in self._invalid:
            return None, None
        return self._given["frames"], self._given.get("dropped_frames", 0)

    @cached_property
    def _edges(self) -> list[KeyEdge]:
        return self.keys.between(self.events["onset"].source, self.onset_t, self.end_t + SLACK_S)

    @cached_property
    def _response_edges(self) -> list[KeyEdge]:
        responses = self.task.response.keys if self.task else ()
        return [edge for edge in self._edges if edge.action in responses]

    @cached_property
    def _has_unknown_press(self) -> bool:
        pressed = {edge.action for edge in self._edges if edge.down and edge.t <= self.end_t}
        return self.task is not None and not pressed.issubset(self.task.response.outcomes)

    @cached_property
    def _stated(self) -> dict[str, Any]:
        """The fields of `end` that the experiment filled in."""
        if (end := self.events.get("end")) is None:
            return {}
        stated = {"answer": end.answer, "frames": end.frames, "dropped_frames": end.dropped_frames}
        if "outside_keys" in self.outside:
            return {name: value for name, value in stated.items() if value}
        numbers = {"rt_s": end.rt_s, "score": end.score}
        return {
            **{name: v for name, v in (stated | {"response": end.response}).items() if v},
            **{name: value for name, value in numbers.items() if not math.isnan(value)},
        }

    @cached_property
    def _invalid(self) -> list[str]:
        return [name for name, value in self._stated.items() if not self._is_possible(name, value)]

    @cached_property
    def _given(self) -> dict[str, Any]:
        """What is stated and possible. The rest is derived."""
        return {name: value for name, value in self._stated.items() if name not in self._invalid}

    def _is_possible(self, name: str, value: Any) -> bool:
        if name in ("response", "answer"):
            return self.task is None or value in self.task.response.outcomes
        low, high = {
            "rt_s": (0, self.end_t - self.onset_t + SLACK_S),
            "score": self.task.response.score_range if self.task else (-math.inf, math.inf),
        }.get(name, (0, _MOST_FRAMES))
        return bool(low <= value <= high)

    @cached_property
    def _decoded(self) -> tuple[Task[Any] | None, Any]:
        try:
            return decode_scene(self.shown.scene, self.name)
        except InputError:
            return None, None
