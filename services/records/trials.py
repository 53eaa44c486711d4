"""A recording's trials, with the colour swaps undone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.score import score_actions
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import Episode, Task
from caromlab.services.tasks.keys import held_actions
from caromlab.services.tasks.preset import Preset, get_preset
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.task import KeyEdge, Scene, Trial

Status = Literal["finished", "redone", "aborted", "unfinished"]

NOT_SHOWN = -1
_SLACK_S = 0.1  # An outside experiment may stamp `end` a frame or two before the key or contact.


@dataclass
class TrialRecord:
    """One presentation of a scene. Its physics is loaded only when something needs it."""

    number: int
    shown: Scene
    events: dict[str, Trial]
    edges: Sequence[KeyEdge]
    """Those of the whole session, since a key may be down from before the onset."""
    next_t: float = math.inf
    """When the next presentation was announced."""

    @property
    def name(self) -> str:
        return self.shown.name

    @property
    def practice(self) -> bool:
        return self.shown.practice

    @property
    def condition(self) -> str:
        return self.shown.condition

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
        return flags if self.task else [*flags, "unreadable_scene"]

    @property
    def task(self) -> Task[Any] | None:
        """None if what was sent as the scene is not one."""
        return self._decoded[0]

    @cached_property
    def scene(self) -> Any:
        """The scene under its name, before any swap."""
        _, scene = self._decoded
        swaps = self.preset and self.preset.swapped_actions and self.shown.swapped
        return scene.swap_colours() if swaps else scene

    @cached_property
    def preset(self) -> Preset | None:
        return get_preset(self.task.name) if self.task else None

    def unswapped(self, action: str) -> str:
        """What an action of the participant's is, for the scene before any swap."""
        swapped = self.preset.swapped_actions if self.preset and self.shown.swapped else {}
        return swapped.get(action, action)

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
        times_t = self.onset_t + self.time_s
        assert self.task is not None
        assert self.preset is not None
        index = {name: i for i, name in enumerate(self.task.actions)}
        if not self.preset.held:
            return np.array([index.get(self.response or "", NOT_SHOWN)])
        held = [index.get(self.unswapped(a), NOT_SHOWN) for a in held_actions(self.edges, times_t)]
        return np.where(times_t <= self.end_t + _SLACK_S, held, NOT_SHOWN)

    @cached_property
    def presses(self) -> list[KeyEdge]:
        """Each time that a response key went down during the trial."""
        start, stop = self.onset_t, self.end_t + _SLACK_S
        return [
            edge for edge in self.edges if start <= edge.t <= stop and edge.down and edge.action
        ]

    @cached_property
    def response(self) -> str | None:
        """The hole chosen, or the key held at the end. The edges tell it if `end` does not."""
        if self.task is None or self.preset is None or "end" not in self.events:
            return None
        response = self.events["end"].response
        if response is None and self.preset.held:
            (response,) = held_actions(self.edges, [self.end_t])
        elif response is None and self.presses:
            response = self.presses[0].action
        return self.unswapped(response) if response and response in self.task.actions else None

    @property
    def answer(self) -> str | None:
        """The correct action."""
        if "end" in self.events and (answer := self.events["end"].answer):
            return self.unswapped(answer)
        return self.task.actions[self.episode.answer] if self.task else None

    @property
    def rt_s(self) -> float:
        """To the key press, or to the first poll with a key held."""
        given = self.events["end"].rt_s if "end" in self.events else math.nan
        if math.isfinite(given) or self.preset is None or self.response is None:
            return given
        if self.preset.held:
            return float(next(iter(self.time_s[self.actions > 0]), math.nan))
        return (self.presses[0].t if self.presses else self.end_t) - self.onset_t

    @property
    def score(self) -> float:
        """As the experiment gave it, or else by the paper's rule."""
        given = self.events["end"].score if "end" in self.events else math.nan
        if math.isfinite(given) or self.preset is None or self.response is None:
            return given
        if not self.preset.held:
            return float(self.response == self.answer)
        whole = NOT_SHOWN not in self.actions
        return score_actions(self.actions, self.episode.answer) if whole else math.nan

    @cached_property
    def _decoded(self) -> tuple[Task[Any] | None, Any]:
        try:
            return decode_scene(self.shown.scene, self.name)
        except InputError:
            return None, None


def assemble_trials(
    scenes: Sequence[Scene], events: Sequence[Trial], edges: Sequence[KeyEdge]
) -> list[TrialRecord]:
    """Every presentation that had an onset, from messages in order of time.

    An outside experiment that is started again may count from 1 again. A number that is taken
    is then replaced by one above all others, so that no two trials are ever merged.
    """
    announced: dict[int, list[Scene]] = {}
    for scene in scenes:
        announced.setdefault(scene.trial, []).append(scene)
    spare = max((event.trial for event in events), default=0)
    trials: list[TrialRecord] = []
    newest: dict[int, TrialRecord] = {}
    for event in events:
        if event.event == "onset":
            spare += event.trial in newest
            number = spare if event.trial in newest else event.trial
            shown = _scene_at(event, announced.get(event.trial, []))
            if trials:
                trials[-1].next_t = shown.t if shown.t > trials[-1].onset_t else event.t
            trials.append(TrialRecord(number, shown, {}, edges))
            newest[event.trial] = trials[-1]
        if event.trial in newest:
            newest[event.trial].events.setdefault(event.event, event)
    return trials


def _scene_at(onset: Trial, candidates: Sequence[Scene]) -> Scene:
    if not candidates:
        return Scene(t=onset.t, trial=onset.trial, name="", scene={})
    return next((scene for scene in reversed(candidates) if scene.t <= onset.t), candidates[0])
