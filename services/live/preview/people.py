"""Work out each participant's trials and session length, and how well the study is balanced."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from caromlab.envs.labels import Labels, label_text
from caromlab.envs.task import get_task
from caromlab.services.live.enrolment import Enrolled, enrol, enrolled
from caromlab.services.live.experiment.reading import pages_of
from caromlab.services.live.experiment.trial_list import TrialList, make_plan
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.setup import SessionSetup, check_id
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.steps import (
    Ask,
    Instructions,
    PlacedBreak,
    PlacedStep,
    PlacedTrial,
    TextPage,
)
from caromlab.services.rig.words import Words

_RESPONSE_S, _FEEDBACK_S, _ANSWER_S, _PLAY_S, _BREAK_S, _WORD_S = 3.0, 1.5, 3.0, 4.0, 60.0, 0.3
"""Guesses at how long people take. docs/reference/study-file.md states them."""
_MOST_VALUES = 6
"""A label with more values than this is taken to name items, and is left out of the balance."""


class PersonPreview(NamedTuple):
    """One person's setup, trials and estimated session length."""

    setup: SessionSetup
    plan: TrialList
    minutes: float

    @property
    def blocks(self) -> list[str]:
        """The names of the person's blocks, in the order in which they begin."""
        steps = self.plan.steps
        return list(dict.fromkeys(s.block for s in steps if isinstance(s, PlacedTrial) and s.block))

    def summary(self) -> dict[str, Any]:
        setup, steps = self.setup, self.plan.steps
        return {
            "participant": setup.participant,
            "group": setup.group,
            "order": setup.order,
            "keys": setup.keys,
            "blocks": self.blocks,
            "minutes": round(self.minutes, 1),
            "trials": [_trial_summary(step) for step in steps if isinstance(step, PlacedTrial)],
        }


def preview_people(rig: Rig, study: Study, participants: Iterable[str]) -> list[PersonPreview]:
    """Enrol these people in turn, as if they came next.

    Anyone already recorded keeps their group.
    """
    earlier, timer, found = enrolled(rig), _Timer(rig), []
    for participant in map(check_id, participants):
        setup = enrol(rig, study, participant, earlier)
        earlier.append(Enrolled(setup))
        plan = make_plan(rig, setup.place, study)
        found.append(PersonPreview(setup, plan, sum(map(timer.seconds, plan.steps)) / 60))
    return found


def full_round(rig: Rig, study: Study) -> int:
    """How many people it takes to fill every group, order and key mapping equally."""
    groups = study.groups or [""]
    return len(groups) * math.lcm(*map(study.orders, groups)) * (1 + rig.keys.counterbalance)


def balance(people: Sequence[PersonPreview]) -> dict[str, Any]:
    """Counts of people by group, keys and place of each block, and counts of trials by label."""
    places: dict[str, Counter[int]] = {}
    for person in people:
        for place, block in enumerate(person.blocks, 1):
            places.setdefault(block, Counter())[place] += 1
    keys = (", ".join(f"{k} = {v}" for k, v in sorted(c.setup.keys.items())) for c in people)
    pairs = (pair for person in people for pair in itertools.pairwise(person.blocks))
    return {
        "groups": dict(Counter(c.setup.group for c in people if c.setup.group)),
        "keys": dict(Counter(filter(None, keys))),
        "places": {b: [n[k + 1] for k in range(len(places))] for b, n in places.items()},
        "successions": dict(Counter(" > ".join(pair) for pair in pairs)),
        "trials": dict(_trial_counts([t for person in people for t in person.plan.trials])),
    }


def _trial_counts(trials: Sequence[PlacedTrial]) -> Iterator[tuple[str, dict[str, int]]]:
    rows: list[Labels] = [{"block": t.block, "condition": t.condition, **t.labels} for t in trials]
    for name in dict.fromkeys(name for row in rows for name in row):
        counts = Counter(label_text(row.get(name, "")) for row in rows)
        if 1 < len(counts) <= _MOST_VALUES:
            yield name, dict(counts)


def _trial_summary(trial: PlacedTrial) -> dict[str, Any]:
    names = "position", "block", "practice", "condition", "swapped", "labels"
    return {"scene": trial.scene.name} | {name: getattr(trial, name) for name in names}


class _Timer:
    """Estimates how long a step takes."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._task = rig, get_task(rig.task)
        self._presentation, self._words = get_presentation(rig.task), Words(rig.task, rig.words)
        self._scene_s: dict[Any, float] = {}

    def seconds(self, step: PlacedStep) -> float:
        match step:
            case PlacedTrial():
                return self._trial_s(step)
            case Ask(question):
                return _ANSWER_S + (0 if step.trial else _reading_s(question.text))
            case TextPage(text):
                return _reading_s(text)
            case Instructions():
                protocol = self._rig.protocol
                examples = protocol.examples if step.examples is None else step.examples
                pages = pages_of(step, self._rig, self._words)
                return _reading_s(" ".join(pages)) + examples * protocol.example_plays * _PLAY_S
        return _BREAK_S * isinstance(step, PlacedBreak)

    def _trial_s(self, trial: PlacedTrial) -> float:
        protocol, shown_s = self._rig.protocol, self._presentation.watching_s + _RESPONSE_S
        if self._task.response.changes_over_time:
            if trial.scene not in self._scene_s:
                self._scene_s[trial.scene] = float(self._task.episode(trial.scene).time_s[-1])
            shown_s = self._scene_s[trial.scene]
        before_s = protocol.between_trials_s + protocol.fixation_s * (protocol.fixation != "none")
        before_s += _PLAY_S * self._presentation.has_sound(trial.condition)
        return before_s + min(shown_s, trial.time_limit_s or shown_s) + _FEEDBACK_S * trial.feedback


def _reading_s(text: str) -> float:
    return _WORD_S * len(text.split())
