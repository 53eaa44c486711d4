"""Group a recording's scene, trial and key messages into one record for each trial shown."""

import bisect
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from caromlab.envs.responses.base import SLACK_S
from caromlab.services.records.keys import SessionInput
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.senders import is_part_of
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Click, KeyEdge, Scene, Trial

Events = dict[str, Trial]


def assemble_trials(
    scenes: Sequence[Scene],
    events: Sequence[Trial],
    edges: Sequence[KeyEdge],
    health: Iterable[Message] = (),
    clicks: Sequence[Click] = (),
) -> list[TrialRecord]:
    """Every presentation that had an onset, from messages in order of time.

    A trial belongs to the client that sent its onset. An outside experiment that is started again
    may count from 1 again. A number that is taken is then replaced by one above all others, so
    that no two trials are ever merged.
    """
    groups = _group_events(events, scenes)
    onsets = [group["onset"] for group in groups]
    starters = {onset.source for onset in onsets}
    keys = SessionInput(edges, starters, [onset.t for onset in onsets], health, clicks)
    announced: dict[tuple[str | None, int], _Announced] = defaultdict(_Announced)
    for scene in scenes:
        announced[scene.source if scene.source in starters else None, scene.trial].add(scene)
    spare = itertools.count(max((event.trial for event in events), default=0) + 1)
    trials: list[TrialRecord] = []
    taken: set[int] = set()
    for onset, group in zip(onsets, groups, strict=True):
        candidates = announced.get((onset.source, onset.trial)) or announced[None, onset.trial]
        shown, start_t = candidates.take(group)
        number = next(spare) if onset.trial in taken else onset.trial
        taken.add(number)
        if trials:
            trials[-1].next_t = start_t if start_t > trials[-1].onset_t else onset.t
        trials.append(TrialRecord(number, shown, group, keys, start_t))
    return trials


def _group_events(events: Sequence[Trial], scenes: Sequence[Scene]) -> list[Events]:
    groups: list[Events] = []
    of_source: dict[tuple[str, int], Events] = {}
    of_sender: dict[tuple[str, int], Events] = {}
    others = []
    messages: list[Iterable[Trial | Scene]] = [events, scenes]
    for event in heapq.merge(*messages, key=lambda message: message.t):
        if isinstance(event, Scene):
            # From here on, the number of a trial that is over stands for the next one.
            if len(of_source.get((event.source, event.trial), ())) > 1:
                del of_source[event.source, event.trial]
            continue
        if event.event == "onset":
            groups.append({})
            of_source[event.source, event.trial] = of_sender[event.sender, event.trial] = groups[-1]
        if (event.source, event.trial) in of_source:
            of_source[event.source, event.trial].setdefault(event.event, event)
        elif (event.sender, event.trial) in of_sender:
            others.append((event, of_sender[event.sender, event.trial]))
    # Another client only closes what was left open, as a restarted window aborts its last trial.
    starters = defaultdict(set)
    for source, number in [*of_source, *((scene.source, scene.trial) for scene in scenes)]:
        starters[number].add(source)
    for event, group in others:
        if len(group) == 1 and is_part_of(event, group["onset"], starters[event.trial]):
            group[event.event] = event
    return groups


class _Announced:
    """The scenes that one client sent under one trial number, in order of time."""

    def __init__(self) -> None:
        self._scenes: list[Scene] = []
        self._used = 0

    def add(self, scene: Scene) -> None:
        self._scenes.append(scene)

    def take(self, events: Events) -> tuple[Scene, float]:
        """The scene of the next trial, and when that trial was first heard of.

        It is the newest before the onset, unless one that is stamped during the trial fits better.
        """
        onset, scenes = events["onset"], self._scenes
        if not scenes:
            return Scene(t=onset.t, trial=onset.trial, name="", scene={}), onset.t
        stop = events.get("end") or events.get("abort")
        count = bisect.bisect_right(scenes, onset.t, key=lambda scene: scene.t)
        latest_t = stop.t if stop else math.inf
        if count > self._used:
            early_s = onset.t - scenes[count - 1].t
            latest_t = min(latest_t, onset.t + min(early_s, SLACK_S)) if stop else onset.t
        count += count == 0 or (count < len(scenes) and scenes[count].t < latest_t)
        is_new, self._used = count > self._used, count
        shown = scenes[count - 1]
        return shown, min(shown.t, onset.t) if is_new else onset.t
